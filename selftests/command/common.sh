# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For the command's tests, which run as root in a guest with two GPUs and gputap.ko.
source selftests/common/tap.sh

# shellcheck disable=SC2034 # For the tests.
readonly GPU0=0000:00:02.0 GPU1=0000:00:03.0 XE=/sys/bus/pci/drivers/xe XECORES=8 \
	NUMBERING=$O/selftests/command/numbering_tool

# Lines for `gpuctl table`: no two counts are alike, and one IP has the full width.
readonly TABLE='0x10 1 2 3 4 5 6 7 8 9 10
0x12 255 0 13 14 15 16 17 18 19 20
0x2040 0 22 23 24 25 26 27 128 29 30
0x1fffffff 31 32 33 34 35 36 37 38 39 254'

declare -A recorders
undo=()

# Both GPUs begin idle, so that a test knows of every record.
setup() {
	gpuctl -g 0 rate 0
	gpuctl -g 1 rate 0
}

# Usage: on_exit 'SHELL CODE'. The last one given runs first.
on_exit() {
	undo=("$1" "${undo[@]}")
}

teardown() {
	local job code

	set +e
	trap - ERR
	for job in $(jobs -p); do
		kill -KILL "$job"
	done
	wait
	# The kernel lets go of a killed process's io_uring, and so of its stream, a moment later.
	wait_for module_is_unused
	for code in "${undo[@]}"; do
		eval "$code" || fail "could not undo a change with '$code'"
	done
	gpuctl -g 0 reset
	gpuctl -g 1 reset
}

module_is_unused() {
	[[ ! -e /sys/module/gputap || $(</sys/module/gputap/refcnt) == 0 ]]
}

# Usage: set_for_test FILE VALUE
set_for_test() {
	on_exit "echo $(<"$1") >$1"
	echo "$2" >"$1"
}

unload_module() {
	on_exit "[[ -e /sys/module/gputap ]] || insmod $GPUTAP_KO"
	rmmod gputap
}

# Usage: unbind ADDRESS
unbind() {
	on_exit "[[ -e $XE/$1 ]] || echo $1 >$XE/bind"
	echo "$1" >"$XE/unbind"
}

# Usage: start NAME [OPTION]... Records to NAME.data, with messages in NAME.log.
start() {
	gputap record -o "$1.data" "${@:2}" 2>"$1.log" &
	recorders[$1]=$!
	wait_for has_begun "$1"
}

has_begun() {
	[[ -e $1.data ]] && return
	kill -0 "${recorders[$1]}" || [[ -e $1.data ]] || fail "$1 has ended: $(<"$1.log")"
	return 1
}

# Usage: expect_end NAME STATUS
expect_end() {
	local status=0

	wait "${recorders[$1]}" || status=$?
	((status == $2)) || fail "$1 gave status $status, not $2: $(<"$1.log")"
}

# Usage: stop NAME [SIGNAL]
stop() {
	kill "-${2:-INT}" "${recorders[$1]}"
	expect_end "$1" 0
}

# Usage: wait_for_message NAME PATTERN
wait_for_message() {
	wait_for grep -Eq -- "$2" "$1.log"
}

# Usage: query FILTER CAPTURE... Applies a jq filter to the report.
query() {
	gputap report --format json "${@:2}" 2>report.log | jq -r "$1"
}

# Usage: expect_totals CAPTURE RECORDS. The capture is whole, and has lost nothing.
expect_totals() {
	expect_eq "$(query '"\(.records) \(.lost_records) \(.hardware_overflows) \(.truncated)"' \
		"$1")" "$2 0 0 false"
}

# Usage: has_records CAPTURE RECORDS
has_records() {
	[[ $(query .records "$1") == "$2" ]]
}

# Usage: expect_table_sums CAPTURE ADDRESS TIMES. Each line of TABLE was sampled so many times.
expect_table_sums() {
	local -a line
	local count expected

	expected=$(while read -ra line; do
		printf '%s' "${line[0]}"
		for count in "${line[@]:1}"; do
			printf ' %d' $((count * $3))
		done
		echo
	done <<<"$TABLE" | sort)
	expect_eq "$(query ".rows[] | select(.device == \"$2\") | [.ip, .active, .tdr, .other,
		.control, .pipe, .send, .dist, .sbid, .sync, .inst_fetch] | join(\" \")" "$1" |
		sort)" "$expected"
}

has_produced() {
	(($(gpuctl produced) >= $1))
}

# Usage: let_produce RECORDS. Waits for so many more from GPU 0.
let_produce() {
	wait_for has_produced $(($(gpuctl produced) + $1))
}

# Usage: expect_words PATTERN FILE. As expect_grep, for text that may be wrapped.
expect_words() {
	tr -s ' \n' ' ' <"$2" >words
	expect_grep "$1" words
}

expect_narrow() {
	expect_no_grep '^.{81}' "$1"
}
