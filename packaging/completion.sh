# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Completion of gputap in bash. Commands and options come from its help, and names from its list.

_gputap_events() {
	echo stall counters
	"$1" list --json 2>/dev/null | jq -r '.devices[] | (.counters[]?.name),
		(.sources[] | select(.name == "oa") | "oa:" + .groups[]?.name)' 2>/dev/null
}

# Usage: _gputap_words PROGRAM COMMAND PREVIOUS CURRENT. None leaves it to the names of files.
_gputap_words() {
	case $2:$3 in
	:* | help:*) "$1" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p' ;;
	*:-e | *:--event) _gputap_events "$1" ;;
	*:-D | *:--device) "$1" list stall 2>/dev/null | grep -Eo '^[0-9a-f]+:[0-9a-f:.]+' ;;
	diff:--by) echo kernel line ;;
	*:--by) echo ip kernel line cause caller process phase ;;
	report:--format) echo table csv json folded html ;;
	*:--format) echo table csv json ;;
	*:--from) echo stall-raw level-zero xe-perf i915-perf ;;
	*:--to) echo raw perfetto pprof xe-perf i915-perf ;;
	*:--layout) echo pvc xe2 xe3p ;;
	*:--sum) echo host device tile all ;;
	report:--only) echo stall totals ;;
	*:--only) echo stall oa ;;
	validate:validate) echo samples ring direct slowdown oa-time oa-frequency --device --duration --metrics --output ;;
	list:list) echo stall oa counters --json ;;
	*) [[ $4 != -* ]] || "$1" "$2" --help | grep -Eo -- '^ +(-., )?--[a-z-]+' | grep -Eo -- '--.*' ;;
	esac
}

# bash cuts words at colons, which events and addresses hold, so this cuts the line itself.
_gputap() {
	local line=${COMP_LINE:0:COMP_POINT} current kept word words

	read -ra words <<<"${line% *}"
	current=${line##* }
	kept=${current%"$2"}
	COMPREPLY=()
	if [[ ${words[-1]} == -- ]]; then
		mapfile -t COMPREPLY < <(compgen -c -- "$current")
	elif [[ " ${words[*]} " != *' -- '* ]]; then
		# Not compgen -W, which would expand the names in a file of metrics.
		while read -r word; do
			[[ $word != "$current"* ]] || COMPREPLY+=("$(printf %q "${word#"$kept"}")")
		done < <(_gputap_words "$1" "${words[1]-}" "${words[-1]}" "$current" |
			tr ' ' '\n' | sort -u)
	fi
}

complete -o default -F _gputap gputap
