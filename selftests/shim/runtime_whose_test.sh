#!/bin/bash
# SPDX-License-Identifier: MIT
# A recorded program and a stranger run different kernels at one address. The model says whose
# each sample was.
# shellcheck source=selftests/shim/whose.sh
source selftests/shim/whose.sh

readonly PARANOID=/proc/sys/kernel/perf_event_paranoid
# The model's numbers for the two, in order of first launch.
readonly RECORDED=0 STRANGER=1
readonly SURE='attribution=certain|address'

# Makes the first instruction that `gather` runs a barrier, which it otherwise lacks.
make_other_kernel() {
	local offset

	offset=0x$(readelf -SW "$PAIR" | sed -n 's/.* \.text\.gather *PROGBITS *0* \([0-9a-f]*\).*/\1/p')
	AT=$((offset + PROLOGUE_BYTES)) perl -0777 -pe \
		'substr($_, $ENV{AT}, 16) = pack "V4", 0x80000001, 0x14200, 0xe0000000, 0' "$PAIR"
}

# Usage: start_with_perfmon NAME PARANOID_LEVEL
start_with_perfmon() {
	set_for_test $PARANOID "$2"
	"${NOBODY[@]}" "${PERFMON[@]}" gputap record -D "$GPU0" "${SMALL_RING[@]}" -o "$1.data" \
		2>"$1.log" &
	recorders[$1]=$!
	wait_for has_begun "$1"
}

# Usage: reach FILE...
reach() {
	local file

	for file in "$@"; do
		wait_for test -e "$file.awaited"
	done
}

is_drained() {
	[[ $(gpuctl unread) == 0 ]]
}

# Usage: check_alone CAPTURE SAMPLES
check_alone() {
	load_rows --by line --phase alone "$1.data"
	expect_rows "$(sum samples attribution=certain kernel=gather 'line=[0-9]+') == $2"
}

# The stranger's barrier shows its samples. Each pass over its kernel has one.
check_no_barrier_is_sure() {
	load_rows --by kernel "$1.data"
	expect_rows "$(sum samples) == $own + $foreign && $(sum sync) > 0"
	expect_rows "$(sum sync "$SURE") == 0 && $(sum samples "$SURE") <= $own"
}

test_a_stranger_in_turn_and_at_once_as_root_and_with_perfmon() {
	local own foreign alone stranger

	# The runtime starts sooner with one GPU.
	export ZE_AFFINITY_MASK=0
	admit_nobody "$GPU0"
	make_other_kernel >other.zebin
	"$APP-linked" start load other.zebin await s1 run gather 2 await s2 run gather 4 await s3 &
	stranger=$!
	start_with_perfmon sighted 2
	start_with_perfmon blind 3
	reach s1
	# A launch then lasts 0.1 s, so neither program is a negligible part of the load.
	gpuctl pace 1500000
	start root -D "$GPU0" "${SMALL_RING[@]}" -- "${NOBODY[@]}" "$APP-linked" start load "$PAIR" \
		mark alone run gather 2 await r1 mark turn await r2 \
		mark together await r3 run gather 4 await r4 mark ''

	reach r1
	wait_for is_drained
	alone=$(made 0 $RECORDED)
	touch r1
	reach r2
	touch s1
	reach s2
	wait_for is_drained
	touch r2
	reach r3
	touch r3 s2
	reach r4 s3
	wait_for is_drained
	touch r4
	expect_end root 0
	stop sighted
	stop blind
	touch s3
	wait $stranger

	own=$(made 0 $RECORDED) foreign=$(made 0 $STRANGER)
	expect_eq "$(gpuctl sampled $STRANGER | cut -d' ' -f1,2 | uniq)" \
		"1 $(gpuctl sampled $RECORDED | cut -d' ' -f2 | uniq)"
	check_no_barrier_is_sure root
	expect_grep "app-linked \($stranger\) has no log" report.log
	check_no_barrier_is_sure sighted
	expect_grep 'could not name' report.log
	check_no_barrier_is_sure blind
	expect_rows "$(sum samples "$SURE") == 0"
	expect_grep 'unwatched' report.log
	check_alone root "$alone"
	check_alone sighted "$alone"
}

run_tests
