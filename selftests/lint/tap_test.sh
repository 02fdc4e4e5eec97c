#!/bin/bash
# SPDX-License-Identifier: MIT
# Every shell test relies on common/tap.sh, so it must not let a failure through.
# shellcheck disable=SC2016 # The quoted code is for the inner test.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

# Usage: expect_verdict 'ok'|'not ok' CODE. Runs CODE as a test, and leaves its TAP in "tap".
expect_verdict() {
	printf '%s\n' 'source selftests/common/tap.sh' \
		'crash() { sh -c "echo right; kill -SEGV \$\$"; }' "test_inner() { $2; }" run_tests >inner.sh
	env -u ONLY -C "$TOP" bash "$PWD/inner.sh" >tap || true
	expect_grep "^$1 1 inner" tap
}

test_a_crash_after_the_right_output_fails() {
	expect_verdict ok 'expect_eq "$(echo right)" right'
	expect_verdict 'not ok' 'expect_eq "$(crash)" right'
	expect_grep '^# .*inner.sh:[0-9]+: status 139' tap
	expect_verdict 'not ok' 'expect_eq "$(crash 2>/dev/null | cat)" right'
	expect_verdict 'not ok' 'expect_eq "$(cat <(crash))" right'
	expect_verdict 'not ok' 'local output=$(crash)'
	expect_verdict 'not ok' '[[ $(crash; echo) == right ]]'
}

test_a_failed_expectation_in_a_subshell_fails() {
	expect_verdict 'not ok' 'echo "$(expect_eq 1 2)"'
	expect_grep "^# got '1', expected '2'" tap
}

test_a_condition_may_fail_and_a_reader_may_stop_early() {
	expect_verdict ok 'expect_eq "$(false || echo caught)" caught; if crash; then false; fi'
	expect_verdict ok 'expect_eq "$(env --default-signal=PIPE yes | head -n 1)" y'
}

test_a_sanitizers_report_fails_even_in_a_condition() {
	cc -fsanitize=address,undefined -fno-sanitize-recover=all -x c -o faulty - <<-'PROGRAM'
		#include <stdlib.h>
		int main(int argc, char **argv)
		{
			return argc > 1 ? 0x7fffffff + argc : ((char *)malloc(argc))[1];
		}
	PROGRAM
	expect_verdict 'not ok' "$PWD/faulty 2>/dev/null || true"
	expect_grep '^# .*AddressSanitizer: heap-buffer-overflow' tap
	# UBSan's own status is 1, which a test of a refusal would take for the command's.
	expect_verdict 'not ok' "expect_status 1 $PWD/faulty overflow"
	expect_grep '^# .*signed integer overflow' tap
}

run_tests
