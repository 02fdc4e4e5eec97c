#!/bin/bash
# SPDX-License-Identifier: MIT
# The installed collections, under kselftest's own runner. The model stands for a real GPU.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

# Usage: run_collection RUNNER_OPTION...
run_collection() {
	# The runner opens its output anew, which would empty a file.
	env -u O -u GPUTAP_METRICS PATH=/usr/sbin:/usr/bin "$O/kselftest/run_kselftest.sh" "$@" | cat >stdout
}

# This machine lacks Intel's runtime.
test_the_test_for_a_real_gpu_does_not_pass_with_checks_left_out() {
	GPUTAP_DEVICE=0000:00:02.0 run_collection -c gputap/hardware
	expect_grep '^# +oa-time +passed ' stdout
	expect_grep '^# 1 passed, 5 not run\.$' stdout
	expect_grep '^ok 1 selftests: gputap/hardware.* # SKIP' stdout
}

test_the_other_collections_run() {
	run_collection -t gputap:decode-stall_vectors_test -t gputap/model:stream-inside_test
	expect_eq "$(grep -c '^ok [0-9]* selftests: gputap[^#]*$' stdout)" 2
	expect_no_grep 'not ok|SKIP' stdout
}

only_in_full_run the_other_collections_run
run_tests
