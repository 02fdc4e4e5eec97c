#!/bin/bash
# SPDX-License-Identifier: MIT
# What a recording holds, against the model's own tables and numbering.
source selftests/record/common.sh

# Usage: check_exact_sums MODE [OPTION]... The burst is the last thing before the end.
check_exact_sums() {
	gpuctl table - <<<"$TABLE"
	start a -D "$GPU0" "${@:2}"
	gpuctl burst 1000
	stop a
	expect_grep "recording $GPU0 in $1 mode" a.log
	expect_grep 'wrote 8,000 records \(0 lost\) from 1 GPU in .* to a.data' a.log
	expect_no_grep warning a.log
	expect_totals a.data 8000
	expect_table_sums a.data "$GPU0" $((1000 * XECORES / 4))
}

test_ring_mode_gives_exact_sums() {
	check_exact_sums ring
	expect_eq "$(stat -c %a a.data)" 600
}

test_direct_mode_gives_exact_sums() {
	check_exact_sums direct --direct --raw
}

test_sums_are_exact_where_io_uring_is_forbidden() {
	set_for_test /proc/sys/kernel/io_uring_disabled 2
	check_exact_sums ring
}

trace_recording() {
	gpuctl rate 8000
	strace -y -o trace -e trace=io_uring_enter,write \
		"$PLAIN_GPUTAP" record -D "$GPU0" -d 300ms
	expect_eq "$(query '.records > 0 and (.truncated | not)' gputap.data)" true
}

test_writes_go_through_io_uring() {
	trace_recording
	expect_grep '^io_uring_enter' trace
	expect_no_grep '^write\([0-9]+<[^>]*gputap[.-]' trace

	set_for_test /proc/sys/kernel/io_uring_disabled 2
	trace_recording
	expect_no_grep '^io_uring_enter' trace
	expect_grep '^write\([0-9]+<[^>]*gputap.data' trace
}

has_more_records_than() {
	(($(query .records a.data) > $1))
}

# Usage: record_with_pause BURSTS [OPTION]... Stops the recorder for so many bursts of 40,000 records,
# of which the hardware's buffer holds one but not two. Records before and after frame any gap.
# Sets produced, dropped, records and missing.
record_with_pause() {
	local burst

	start a -D "$GPU0" --raw "${@:2}"
	gpuctl burst 1
	wait_for has_records a.data $XECORES

	kill -STOP "${recorders[a]}"
	for ((burst = 1; burst <= $1; burst++)); do
		gpuctl burst 5000
		[[ $* == *--direct* ]] || wait_for module_has_read $((XECORES + burst * 40000))
	done
	kill -CONT "${recorders[a]}"

	wait_for has_more_records_than $XECORES
	gpuctl burst 1
	produced=$(gpuctl produced)
	dropped=$(gpuctl dropped)
	stop a
	gputap export --to raw -o a.raw a.data
	"$NUMBERING" <a.raw >counts
	read -r records missing <counts
}

test_pause_loses_nothing_through_the_ring() {
	record_with_pause 2
	expect_eq "$records $missing" "$produced 0"
	expect_totals a.data "$produced"
}

test_same_pause_loses_records_with_plain_read() {
	record_with_pause 2 --direct
	((missing > 0)) || fail "nothing is missing"
	expect_eq "$records" $((produced - dropped))
	expect_eq "$(query '.hardware_overflows > 0' a.data)" true
	expect_grep 'warning: .* hardware overflow.*gputap.ko' a.log
}

test_lost_records_equal_the_gaps_when_the_ring_is_too_small() {
	record_with_pause 3 --ring-size 8M
	((missing > 0)) || fail "nothing is missing"
	expect_eq $((records + missing)) "$produced"
	expect_eq "$(query '"\(.records) \(.lost_records)"' a.data)" "$records $missing"
	tr -d , <a.log >plain.log
	expect_grep "warning: $GPU0: $missing records were lost.*--ring-size" plain.log
}

test_overflow_without_records_is_reported() {
	start a -D "$GPU0"
	start b -D "$GPU1" --direct
	gpuctl -g 0 overflow
	gpuctl -g 1 overflow
	for name in a b; do
		stop $name
		expect_grep 'warning: .* hardware overflow.*--period' $name.log
		expect_eq "$(query '.records == 0 and .hardware_overflows > 0' $name.data)" true
	done
}

wake_ups() {
	awk '$1 == "voluntary_ctxt_switches:" { print $2 }' "/proc/${recorders[$1]}/status"
}

# Its CPU time stands still too, so it does not spin.
sleeps_for_a_second() {
	local before

	before=$(<"/proc/${recorders[$1]}/schedstat")
	sleep 1
	[[ $(<"/proc/${recorders[$1]}/schedstat") == "$before" && $before != '0 0 0' ]]
}

test_idle_recorder_sleeps_and_holds_nothing_back() {
	start a -D "$GPU0"
	start b -D "$GPU1" --direct
	gpuctl -g 0 burst 1
	gpuctl -g 1 burst 1
	for name in a b; do
		wait_for has_records $name.data $XECORES
		wait_for sleeps_for_a_second $name
		stop $name
	done
}

# The module makes a batch every 5 ms.
test_busy_recorder_does_not_wake_for_every_batch() {
	local from_us before count

	start a -D "$GPU0" --slice 1s
	before=$(wake_ups a)
	from_us=${EPOCHREALTIME/./}
	gpuctl rate 80000
	let_produce 80000
	count=$(($(wake_ups a) - before))
	((count > 0 && count < (${EPOCHREALTIME/./} - from_us) / 15000)) || fail "$count wake-ups"
	stop a
}

test_progress_shows_only_on_a_terminal() {
	gpuctl rate 8000
	script -qec "gputap record -D $GPU0 -d 600ms" /dev/null >terminal
	expect_grep $'\r\e''\[K +[0-9.]+ s  [0-9,]+ records  0 lost' terminal
	expect_grep $'\r\e''\[Kgputap: wrote' terminal
	expect_status 0 gputap record -D "$GPU0" -d 600ms
	expect_no_grep $'\r|\e' stderr
	expect_eq "$(wc -l <stderr) $(wc -c <stdout)" '2 0'
}

test_two_gpus_record_at_once_and_each_row_names_its_own() {
	gpuctl -g 0 table - <<<"$TABLE"
	gpuctl -g 1 table - <<<"$TABLE"
	start a
	gpuctl -g 0 burst 400
	gpuctl -g 1 burst 1200
	stop a TERM
	expect_totals a.data $((1600 * XECORES))
	expect_table_sums a.data "$GPU0" $((100 * XECORES))
	expect_table_sums a.data "$GPU1" $((300 * XECORES))
}

test_four_overlapping_captures_merge_to_one_that_spans_them() {
	local previous=a produced

	start whole -D "$GPU0"
	start a -D "$GPU0"
	gpuctl rate 20000
	for name in b c d; do
		let_produce 3000
		start $name -D "$GPU0"
		let_produce 3000
		stop $previous HUP
		previous=$name
	done
	gpuctl rate 0
	produced=$(gpuctl produced)
	stop d
	stop whole
	expect_grep "joined the stream of $GPU0" d.log
	expect_totals whole.data "$produced"
	expect_eq "$(query '.records, .rows' {a,b,c,d}.data)" "$(query '.records, .rows' whole.data)"
}

test_no_samples_says_why() {
	expect_status 0 gputap record -D "$GPU0" -d 50ms
	expect_grep "warning: $GPU0 gave no samples.*perhaps no kernel ran" stderr
	expect_totals gputap.data 0
}

run_tests
