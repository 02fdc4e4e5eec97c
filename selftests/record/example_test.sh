#!/bin/bash
# SPDX-License-Identifier: MIT
# The manual's example of a recorder.
source selftests/record/common.sh

readonly EXAMPLE=$O/examples/record

# Usage: start_example [SECONDS]. It records to e.data until stop_example.
start_example() {
	mkfifo keys
	exec 7<>keys
	"$EXAMPLE" "$@" <keys >e.data 2>e.log &
	recorders[e]=$!
	wait_for grep -sq "sampling $GPU1" e.log
}

stop_example() {
	echo >&7
	expect_end e 0
}

test_records_every_gpu_and_goes_on_after_a_gap() {
	gpuctl -g 0 table - <<<"$TABLE"
	gpuctl -g 1 table - <<<"$TABLE"
	start_example
	gpuctl -g 0 burst 4
	unbind "$XE" "$GPU1"
	wait_for_message e "$GPU1 is not being sampled"
	echo "$GPU1" >"$XE/bind"
	wait_for_message e "$GPU1 is back"
	gpuctl -g 1 burst 40
	stop_example
	expect_totals e.data $((44 * XECORES))
	expect_table_sums e.data "$GPU0" $XECORES
	expect_table_sums e.data "$GPU1" $((10 * XECORES))
	expect_eq "$(query '[.gaps[].device] | join(" ")' e.data)" "$GPU1"
}

test_takes_the_history_of_running_streams() {
	start a
	gpuctl burst 10
	wait_for has_records a.data 80
	start_example 3600
	gpuctl burst 1
	stop_example
	expect_totals e.data 88
	expect_grep "$GPU0 lacks the start of the history" e.log
}

test_prints_the_librarys_error() {
	expect_status 1 "$EXAMPLE" 10
	expect_grep "^record: skipping $GPU0.*no stream runs" stderr
	expect_grep '^record: none of the 2 GPUs can be sampled' stderr
}

run_tests
