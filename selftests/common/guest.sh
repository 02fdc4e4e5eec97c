# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For shell tests that run as root in a guest with gputap.ko: changes to the machine that are undone
# afterwards, recorders in the background, and what their captures hold.
source selftests/common/tap.sh

# shellcheck disable=SC2034 # For the tests.
readonly GPU0=0000:00:02.0 GPU1=0000:00:03.0 XE=/sys/bus/pci/drivers/xe XECORES=8
# shellcheck disable=SC2034
readonly NOBODY=(setpriv --reuid 65534 --regid 65534 --clear-groups) \
	PERFMON=(--inh-caps +perfmon --ambient-caps +perfmon)

declare -A recorders
undo=()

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
	# The kernel may let go of a killed process's stream a moment later.
	wait_for module_is_unused
	for code in "${undo[@]}"; do
		eval "$code" || fail "could not undo a change with '$code'"
	done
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

# Usage: unbind DRIVER_FOLDER ADDRESS
unbind() {
	on_exit "[[ -e $1/$2 ]] || echo $2 >$1/bind"
	echo "$2" >"$1/unbind"
}

# Usage: admit_nobody ADDRESS. Lets the user "nobody" open the render node. The guest has no udev,
# which would give the node to a group.
admit_nobody() {
	local nodes=("/sys/bus/pci/devices/$1"/drm/renderD*)

	on_exit "chmod 600 /dev/dri/${nodes[0]##*/}"
	chmod 777 "/dev/dri/${nodes[0]##*/}" .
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

# Usage: expect_values CSV METRIC=VALUE... To four digits. METRIC/tick is its rise in a tick.
# A METRIC may begin with SET: if the file has several sets.
expect_values() {
	awk -F, -v wanted="${*:2}" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == "set") set = i }
		{ value[(set ? $set ":" : "") $1] = $2 }
		END {
			for (i = split(wanted, pairs, " "); i; i--) {
				split(pairs[i], pair, "=")
				name = time = pair[1]
				per_tick = sub("/tick$", "", name)
				sub("[^:]*$", "GpuTime", time)
				got = per_tick ? value[name] / (value[time] * 0.0192) : value[name]
				if (!((got / pair[2] - 1) ^ 2 < 1e-8))
					print pair[1], "is", got + 0, "and not", pair[2]
			}
		}' "$1" >wrong
	expect_eq "$(<wrong)" ''
}

# Usage: has_records CAPTURE RECORDS
has_records() {
	[[ $(query .records "$1") == "$2" ]]
}

# Usage: module_has_read RECORDS. The module has taken so many stall records from the drivers.
module_has_read() {
	[[ $(gputap list stall --json | jq '[.devices[].streams[].records] | add') == "$1" ]]
}

no_stream_runs() {
	[[ $(gputap list stall --json | jq '[.devices[].streams[]] | length') == 0 ]]
}

# CLOCK_MONOTONIC, as Linux itself prints it.
machine_time_ns() {
	awk '$1 == "now" { print $3; exit }' /proc/timer_list
}

# Usage: expect_words PATTERN FILE. As expect_grep, for text that may be wrapped.
expect_words() {
	tr -s ' \n' ' ' <"$2" >words
	expect_grep "$1" words
}

expect_narrow() {
	expect_no_grep '^.{81}' "$1"
}

# Usage: expect_diagnosis ADDRESS PATTERN [LAUNCHER]... Both doctor and record fail, and say that.
expect_diagnosis() {
	expect_status 1 "${@:3}" gputap doctor -e stall -D "$1"
	expect_words "cannot be sampled cause .*$2" stdout
	expect_narrow stdout
	expect_status 1 "${@:3}" gputap record -D "$1" -- touch ran
	expect_grep "error: cannot sample $1 .*$2" stderr
	[[ ! -e ran && ! -e gputap.data ]]
}

# Usage: expect_all_blamed_on ADDRESS CAUSE [LAUNCHER]... doctor says so of stalls, OA and counters.
expect_all_blamed_on() {
	expect_status 1 "${@:3}" gputap doctor -D "$1"
	expect_words "(cannot be sampled cause [^;]*$2.*){3}" stdout
}

# Usage: with_mount 'ARGUMENTS OF MOUNT' CMD... Only CMD sees that mount.
with_mount() {
	unshare --mount sh -ec "mount $1; exec \"\$@\"" sh "${@:2}"
}

# Usage: stat_until PATTERN FILE [OPTION]... Counts until two lines of the output FILE match.
stat_until() {
	# shellcheck disable=SC2016 # For the inner shell.
	gputap stat -o "$2" "${@:3}" -- timeout 60 sh -c \
		'until [ "$(grep -sc "$0" "$1")" -ge 2 ] 2>/dev/null; do sleep 0.1; done' "$1" "$2"
}
