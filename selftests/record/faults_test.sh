#!/bin/bash
# SPDX-License-Identifier: MIT
# Each fault ends in complete data or a named cause.
source selftests/record/common.sh

# Usage: check_survives FAULT [OPTION]... The function FAULT ends the stream of GPU 0.
check_survives() {
	start a -D "$GPU0" "${@:2}"
	gpuctl burst 100
	wait_for has_records a.data 800
	"$1"
	wait_for_message a "$GPU0 is back; the capture marks a gap"
	gpuctl burst 10
	stop a
	expect_grep "warning: $GPU0 is not being sampled" a.log
	expect_totals a.data 880
	expect_grep "warning: .*$GPU0" report.log
}

reset_gt() {
	echo 1 >"/sys/kernel/debug/dri/$GPU0/gt0/force_reset_sync"
	# The driver notices a reset only while it looks for data.
	wait_for_message a 'not being sampled'
}

suspend_system() {
	set_for_test /sys/module/suspend/parameters/pm_test_delay 0
	on_exit 'echo none >/sys/power/pm_test'
	echo devices >/sys/power/pm_test
	echo mem >/sys/power/state
}

test_gt_reset_leaves_a_marked_gap() {
	check_survives reset_gt
}

test_gt_reset_leaves_a_marked_gap_in_direct_mode() {
	check_survives reset_gt --direct
}

# The recorder sleeps through a reset and the 2 s after it. The 3 s before it were idle, and no gap.
test_a_gap_begins_when_the_stream_ended() {
	local before after

	start a -D "$GPU0"
	wait_for_message a 'in ring mode'
	kill -STOP "${recorders[a]}"
	sleep 3
	before=$(machine_time_ns)
	echo 1 >"/sys/kernel/debug/dri/$GPU0/gt0/force_reset_sync"
	wait_for no_stream_runs
	after=$(machine_time_ns)
	sleep 2
	kill -CONT "${recorders[a]}"
	wait_for_message a 'is back'
	stop a
	expect_eq "$(query ".gaps[0] | .from_ns > $before - 2e9 and .from_ns <= $after" a.data)" true
}

test_suspend_leaves_a_marked_gap() {
	check_survives suspend_system
	expect_grep 'not being sampled: .*(sleep|suspend)' a.log
}

test_unbinding_one_gpu_leaves_the_other_running() {
	gpuctl -g 0 table - <<<"$TABLE"
	gpuctl -g 1 table - <<<"$TABLE"
	start a
	start b -D "$GPU1"
	gpuctl -g 1 burst 4
	unbind "$XE" "$GPU1"
	wait_for_message a "warning: $GPU1 is not being sampled"
	gpuctl -g 0 burst 40
	wait_for has_records a.data $((44 * XECORES))

	stop b
	expect_grep "$GPU1 did not come back" b.log
	expect_totals b.data $((4 * XECORES))
	expect_grep "warning: .*$GPU1" report.log

	expect_status 0 gputap doctor
	expect_words "$GPU1 .*no driver .*cannot be sampled cause .*(modprobe|bind)" stdout
	expect_grep '^1 of 2 GPUs' stdout
	expect_status 1 gputap doctor -D "$GPU1"
	expect_status 0 gputap list
	expect_words "$GPU1 .* problem .*driver" stdout

	echo "$GPU1" >"$XE/bind"
	wait_for_message a "$GPU1 is back"
	gpuctl -g 1 burst 400
	stop a
	expect_no_grep "$GPU0 is not" a.log
	expect_table_sums a.data "$GPU0" $((10 * XECORES))
	expect_table_sums a.data "$GPU1" $((101 * XECORES))
	expect_grep "warning: .*$GPU1" report.log
}

test_killed_recorder_leaves_a_truncated_capture() {
	gpuctl table - <<<"$TABLE"
	start a -D "$GPU0"
	gpuctl burst 100
	wait_for has_records a.data 800
	kill -KILL "${recorders[a]}"
	expect_end a $((128 + 9))
	expect_eq "$(query .truncated a.data)" true
	expect_table_sums a.data "$GPU0" 200
}

test_rmmod_is_refused_while_recording() {
	start a -D "$GPU0"
	expect_status 1 rmmod gputap
	gpuctl burst 1
	stop a
	expect_totals a.data 8
	unload_module
}

# Usage: expect_cut_short CAPTURE. What it holds has no gap.
expect_cut_short() {
	expect_eq "$(query '.truncated and .records > 0' "$1")" true
	gputap export --to raw -o raw "$1" || [[ -s raw ]]
	expect_eq "$("$NUMBERING" <raw)" "$(query .records "$1") 0"
}

check_full_disk() {
	mkdir disk
	mount -t tmpfs -o size=64k none disk
	on_exit "umount $PWD/disk"
	mkfifo go
	gpuctl rate 80000
	gputap record -D "$GPU0" --raw -o disk/a -- sh -c 'read -r line <go; touch survived' \
		2>a.log &
	recorders[a]=$!
	wait_for_message a "waiting for 'sh'"
	echo >go
	expect_end a 1
	[[ -e survived ]]
	expect_grep 'error: cannot write disk/a: No space left on device; free' a.log
	expect_cut_short disk/a

	# With no room even to begin, the program does not run and the capture stays.
	expect_status 1 gputap record -o disk/a -- touch ran
	expect_eq "$(ls -A disk)" a
	[[ ! -e ran ]]
}

test_full_disk_spares_the_program() {
	check_full_disk
}

test_full_disk_without_io_uring() {
	set_for_test /proc/sys/kernel/io_uring_disabled 2
	check_full_disk
}

test_file_size_limit() {
	gpuctl rate 80000
	expect_status 1 prlimit --fsize=65536 gputap record -D "$GPU0" --raw
	expect_grep 'File too large; raise the limit' stderr
	expect_cut_short gputap.data
}

test_closed_pipe() {
	gpuctl rate 80000
	mkfifo pipe
	head -c 65536 pipe >piped &
	expect_status 1 gputap record -D "$GPU0" --raw -o pipe
	expect_grep 'cannot write pipe: Broken pipe; ' stderr
	expect_cut_short piped
}

interrupt_until_given_up() {
	kill -INT "${recorders[a]}"
	grep -q 'takes no more data' a.log
}

test_stuck_pipe_does_not_trap_the_recorder() {
	mkfifo a.data
	exec 7<>a.data
	start a -D "$GPU0" --raw
	wait_for_message a 'in ring mode'
	gpuctl rate 80000
	let_produce 160000
	wait_for interrupt_until_given_up
	expect_end a 1
}

only_in_full_run full_disk_without_io_uring
run_tests
