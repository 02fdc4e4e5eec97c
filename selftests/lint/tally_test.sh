#!/bin/bash
# SPDX-License-Identifier: MIT
# Every test result passes through tally.awk, so it must not let a bad run through.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

# Usage: expect_tally STATUS TOTALS LINE...
expect_tally() {
	printf '%s\n' '=== machine m' '=== begin a_test' "${@:3}" >tap
	expect_status "$1" awk -f "$TOP/selftests/tally.awk" tap
	expect_eq "$(tail -n 1 stdout)" "$2"
}

readonly GOOD_END='=== end a_test: status 0, 1 s' BAD_END='=== end a_test: status 1, 1 s'

test_passes_are_counted() {
	expect_tally 0 '2 passed, 0 failed' 1..2 'ok 1 a' '# not ok' 'ok 2 b' "$GOOD_END" \
		'=== left m: status 0, 1 s'
}

test_a_failure_counts_once() {
	expect_tally 1 '1 passed, 1 failed' 1..2 'ok 1 a' 'not ok 2 b' "$BAD_END"
}

test_a_skip_fails() {
	expect_tally 1 '0 passed, 1 failed' 1..1 'ok 1 a # SKIP no device' "$GOOD_END"
}

test_a_broken_or_missing_plan_fails() {
	expect_tally 1 '1 passed, 1 failed' 1..2 'ok 1 a' "$GOOD_END"
	expect_tally 1 '0 passed, 1 failed' 1..0 "$GOOD_END"
	expect_tally 1 '0 passed, 1 failed' "$GOOD_END"
}

test_a_bad_status_fails() {
	expect_tally 1 '1 passed, 1 failed' 1..1 'ok 1 a' "$BAD_END"
}

test_a_kernel_fault_fails() {
	expect_tally 1 '1 passed, 1 failed' 1..1 'ok 1 a' "$GOOD_END" '=== left m: status 125, 1 s'
}

test_output_that_breaks_off_fails() {
	expect_tally 1 '1 passed, 1 failed' 1..1 'ok 1 a'
}

run_tests
