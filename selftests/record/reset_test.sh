#!/bin/bash
# SPDX-License-Identifier: MIT
# A reset that xe does not notice. What it then replays depends on where each XeCore's pointer stood
# in its two laps of 8,192 records.
source selftests/record/common.sh

reset_gt() {
	echo 1 >"/sys/kernel/debug/dri/$GPU0/gt0/force_reset_sync"
}

all_is_read() {
	[[ $(gpuctl unread) == 0 ]]
}

# Usage: sample RECORDS. Makes so many on each XeCore, in bursts that fit its buffer.
sample() {
	local left

	for ((left = $1; left > 0; left -= 6000)); do
		gpuctl burst $((left < 6000 ? left : 6000))
		wait_for all_is_read
	done
}

has_resumed() {
	(($(sed -n '/is back; the capture marks a gap/p' a.log | wc -l) == $1))
}

# Usage: start_unwarned [OPTION]... The first reset sets the pointers to 0.
start_unwarned() {
	reset_gt
	gpuctl hide-resets
	start a -D "$GPU0" "$@"
}

# Usage: check_replay_is_dropped [OPTION]...
check_replay_is_dropped() {
	local records total=0 resets=0

	gpuctl table - <<<"$TABLE"
	start_unwarned "$@"
	# The replay has blank records; those of the first lap; in the full run, those of the second.
	for records in 100 12000 ${FULL_RUN:+20000}; do
		sample "$records"
		reset_gt
		wait_for has_resumed $((++resets))
		total=$((total + records))
	done
	sample 4
	stop a
	expect_grep "$GPU0 is not being sampled: .*a reset of the GPU" a.log
	expect_totals a.data $(((total + 4) * XECORES))
	expect_table_sums a.data "$GPU0" $(((total + 4) * XECORES / 4))
	expect_eq "$(query '.gaps | length' a.data)" $resets
}

test_the_replay_is_dropped_and_sampling_resumes() {
	check_replay_is_dropped
}

test_the_replay_is_dropped_and_sampling_resumes_in_direct_mode() {
	check_replay_is_dropped --direct
}

# Usage: check_tight_loop [OPTION]... Nothing tells this replay from the records before it.
check_tight_loop() {
	gpuctl table - <<<'0x10 255 0 0 128 0 0 0 0 0 0'
	gpuctl omit-signatures
	start_unwarned "$@"
	sample 17000
	# Neither records that repeat nor a pause after them may pass for a reset.
	sleep 0.3
	expect_no_grep 'not being sampled' a.log
	reset_gt
	wait_for has_resumed 1
	stop a
	expect_eq "$(query '.gaps | length' a.data)" 1
}

test_a_reset_in_a_tight_loop_is_a_gap() {
	check_tight_loop
}

test_a_reset_in_a_tight_loop_is_a_gap_in_direct_mode() {
	check_tight_loop --direct
}

only_in_full_run a_reset_in_a_tight_loop_is_a_gap
run_tests
