#!/bin/bash
# SPDX-License-Identifier: MIT
# Level Zero's own streamer, and programs that only start its metrics, beside gputap.
# shellcheck source=selftests/shim/common.sh
source selftests/shim/common.sh

readonly STREAMER=$O/selftests/stream/ze-streamer TOOL=$O/selftests/shim/stall_tool
readonly BURST=100
readonly RECORDS=$((2 * BURST * XECORES))
export ZET_ENABLE_METRICS=1

# Usage: start_streamer NAME. Once the file `go` is there, it reads its sums into NAME.sums.
start_streamer() {
	timeout 300 gputap share "$STREAMER" $RECORDS \
		"touch $1.open; until [ -e go ]; do sleep 0.1; done" >"$1.sums" 2>"$1.log" &
	recorders[$1]=$!
	wait_for test -e "$1.open"
}

# Usage: check_order NAME NAME NAME. The one called `record` is gputap, and the others streamers.
check_order() {
	local name

	for name in "$@"; do
		if [[ $name == record ]]; then
			start record -D "$GPU0"
			wait_for_message record 'in ring mode'
		else
			start_streamer "$name"
		fi
	done
	expect_eq "$(gputap list stall --json | jq -c '[.devices[0].streams[].readers[].command] | sort')" \
		'["gputap","ze-streamer","ze-streamer"]'
	gpuctl burst $BURST
	wait_for module_has_read $((RECORDS / 2))
	gpuctl overflow
	gpuctl burst $BURST
	wait_for module_has_read $RECORDS
	touch go
	stop record

	expect_eq "$(query '"\(.records) \(.lost_records) \(.hardware_overflows)"' record.data)" "$RECORDS 0 1"
	query '.rows[] | [.ip, .active, .tdr, .control, .pipe, .send, .dist, .sbid, .sync,
		.inst_fetch, .other] | join(" ")' record.data |
		while read -r ip counts; do
			echo "$((ip)) $counts"
		done | sort >expected
	for name in one two; do
		expect_end $name 0
		tail -n +2 $name.sums | sort | diff expected -
		expect_eq "$(grep -c dropped $name.log)" 1
		expect_no_grep gputap $name.log
	done
}

test_two_streamers_join_record() {
	check_order record one two
}

test_record_comes_between_two_streamers() {
	check_order one record two
}

test_record_joins_two_streamers() {
	check_order one two record
}

# The runtime counts 52 ns for a cycle. Left to itself, it would take 1,757 cycles.
test_a_streamer_learns_the_period_of_the_running_stream() {
	expect_status 0 gputap record -D "$GPU0" --period 502cycles -- \
		timeout 300 "$STREAMER" $XECORES 'gpuctl burst 1'
	expect_grep "^period $((502 * 52))$" stderr
}

test_programs_that_start_level_zeros_metrics_end_with_a_profile() {
	record timeout 300 "$APP-linked" start load "$PAIR" run gather 1
	expect_lines 0 gather
	forget_samples
	record timeout 60 "$APP-linked" opencl start load "$PAIR" run reduce 1
	expect_lines 0 reduce
}

test_such_a_program_runs_untouched_beside_the_default_service() {
	gputap serve 2>serve.log &
	wait_for grep -q 'serving http' serve.log
	expect_status 0 timeout 300 "$APP-linked" start load "$PAIR" run gather 1
}

is_listed_as_waiting() {
	[[ $(gputap list stall --json | jq -c '[.devices[0].streams[].waiting[].pid]') == "[$1]" ]]
}

test_list_and_doctor_name_a_program_that_waits_for_the_sampler() {
	local program

	start record -D "$GPU0"
	"$APP-linked" start &
	program=$!
	wait_for is_listed_as_waiting $program
	expect_status 0 gputap doctor -e stall -D "$GPU0"
	expect_words "program $program app-linked may be waiting: .*gputap share" stdout
	stop record
	wait $program
}

test_such_a_program_ends_in_direct_mode_too() {
	gputap record --direct -- timeout 300 "$APP-linked" start >stdout 2>stderr || (($? == 1))
	expect_grep '^gputap: .* which gputap holds in direct mode' stderr
}

test_a_refused_join_is_eacces_and_the_modules_group_may_join() {
	admit_nobody "$GPU0"
	start record -D "$GPU0"
	wait_for_message record 'in ring mode'
	expect_status 1 "${NOBODY[@]}" gputap share "$TOOL" 0 0 true
	expect_grep 'open: Permission denied' stderr

	set_for_test /proc/sys/dev/xe/observation_paranoid 0
	expect_status 1 "${NOBODY[@]}" gputap share "$TOOL" 0 0 true
	expect_grep '^gputap: .* no right to join' stderr
	expect_grep 'open: Permission denied' stderr

	echo 1 >/proc/sys/dev/xe/observation_paranoid
	set_for_test /sys/module/gputap/parameters/group 65534
	expect_status 0 "${NOBODY[@]}" gputap share "$TOOL" 0 0 true
	stop record
}

test_with_no_ring_to_be_had_the_program_gets_the_drivers_stream() {
	set_for_test /sys/module/gputap/parameters/max_ring_mib 1
	expect_status 0 gputap share "$TOOL" 0 80 'gpuctl burst 10'
	expect_eq "$(<stdout)" '80 records, 0 missing, 0 bad'
	expect_grep '^gputap: .* is not shared: .*max_ring_mib' stderr
}

test_share_passes_on_the_status_and_needs_the_module() {
	expect_status 3 gputap share -- sh -c 'exit 3'
	expect_status 127 gputap share no-such-program
	unload_module
	expect_status 1 gputap share touch ran
	expect_grep 'cannot share: the gputap module is not loaded' stderr
	[[ ! -e ran ]]
}

run_tests
