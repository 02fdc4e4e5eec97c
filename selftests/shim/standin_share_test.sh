#!/bin/bash
# SPDX-License-Identifier: MIT
# A program that knows only the driver of Ponte Vecchio shares its streams.
source selftests/common/standin.sh

readonly TOOL=$O/selftests/shim/stall_tool

test_a_program_under_record_gets_the_records_of_its_tile() {
	expect_status 0 gputap record -D "$PVC" -- \
		"$TOOL" 1 80 "echo 5 >$STANDIN/tile0/burst; echo 10 >$STANDIN/tile1/burst"
	expect_eq "$(<stdout)" '80 records, 0 missing, 0 bad'
	expect_totals gputap.data 120
	# This driver has no query through which the program could learn the period.
	expect_grep '^gputap: .* every 1757 cycles, as the other readers do, and not every 1004$' stderr
}

test_record_joins_a_program_that_came_first() {
	expect_status 0 gputap share "$TOOL" 0 80 \
		"gputap record -D $PVC -- sh -c 'echo 10 >$STANDIN/tile0/burst'"
	expect_eq "$(<stdout)" '80 records, 0 missing, 0 bad'
	expect_totals gputap.data 80
	expect_grep 'joined the stream of .* every 1,004 cycles' stderr
}

# Engines 1 and 6 are on tiles 0 and 1, which run 64 and 48 clocks in a tick.
test_a_program_under_record_gets_the_oa_reports_of_its_tile() {
	expect_status 0 gputap record -D "$PVC" -e oa:ComputeBasic --ring-size 32M \
		--metrics "$TOP/selftests/data/pvc-sets.xml" -- sh -ec "
		id=\$(cat $I915/$PVC/drm/card*/metrics/70766300-*/id)
		for engine in 1 6; do $O/selftests/shim/pvc_oa_tool \$engine \$id; done"
	expect_eq "$(<stdout)" "8388608 bytes, 65536 ticks, $((64 * 65536)) clocks
8388608 bytes, 65536 ticks, $((48 * 65536)) clocks"
}

run_tests
