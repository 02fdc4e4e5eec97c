#!/bin/bash
# SPDX-License-Identifier: MIT
# gputap record leaves the program that it runs unharmed.
source selftests/record/common.sh

record() {
	gputap record -D "$GPU0" "$@"
}

test_sampling_spans_the_whole_program() {
	record -- gpuctl burst 100
	expect_totals gputap.data 800
}

test_program_keeps_its_streams_and_status() {
	expect_status 42 record -- sh -c 'cat; echo err >&2; exit 42' <<<in
	expect_eq "$(<stdout)" in
	expect_grep '^err$' stderr
	expect_status $((128 + 9)) record sh -c 'gpuctl burst 1; kill -KILL $$'
	expect_totals gputap.data 8
}

test_program_inherits_no_fd() {
	local expected

	expected=$(ls /proc/self/fd 7</dev/null)
	expect_eq "$(record -- ls /proc/self/fd 7</dev/null)" "$expected"
	expect_eq "$(record --direct -- ls /proc/self/fd 7</dev/null)" "$expected"
}

test_program_keeps_signal_mask_and_dispositions() {
	local show=(grep -E '^Sig(Blk|Ign)' /proc/self/status) with

	for with in --default-signal --ignore-signal=CHLD,PIPE,INT,HUP --block-signal=USR1,TERM; do
		expect_eq "$(env "$with" gputap record -D "$GPU0" -- "${show[@]}")" \
			"$(env "$with" "${show[@]}")"
	done
	expect_status 3 env --ignore-signal=CHLD gputap record -D "$GPU0" -- sh -c 'exit 3'
}

test_duration_ends_the_recording_and_not_the_program() {
	mkfifo go
	start a -D "$GPU0" -d 50ms -- sh -c 'read -r line <go; exit 5'
	wait_for_message a "waiting for 'sh' to end"
	expect_totals a.data 0
	expect_eq "$(gpuctl enabled)" 0
	echo >go
	expect_end a 5
}

test_signal_is_passed_on_and_the_capture_is_whole() {
	start a -D "$GPU0" -- sleep 100
	gpuctl burst 3
	kill -TERM "${recorders[a]}"
	expect_end a $((128 + 15))
	expect_totals a.data 24
}

test_a_running_process_with_no_log_is_told_and_ends_the_recording() {
	local pid

	sleep 100 &
	pid=$!
	start a -D "$GPU0" -p $pid
	gpuctl burst 1
	kill $pid
	expect_end a 0
	expect_words "process $pid .* has no log.* LD_PRELOAD=/.*/libgputap-shim.so" a.log
	expect_totals a.data 8
}

test_in_direct_mode_the_program_runs_though_the_unit_is_taken() {
	start holder -D "$GPU0" --direct
	expect_status 7 record --direct -- sh -c 'gpuctl burst 1; exit 7'
	stop holder
	expect_eq "$(query '"\(.records) \(.gaps | length)"' holder.data gputap.data)" '8 0'
}

test_nohup_holds() {
	trap '' HUP
	start a -D "$GPU0"
	kill -HUP "${recorders[a]}"
	gpuctl burst 1
	wait_for has_records a.data 8
	gpuctl burst 1
	stop a
	expect_totals a.data 16
}

run_tests
