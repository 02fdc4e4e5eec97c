#!/bin/bash
# SPDX-License-Identifier: MIT
# The installed collections, under kselftest's own runner. The model stands for a real GPU.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

# Usage: expect_passes TESTS RUNNER_OPTION...
expect_passes() {
	# The runner opens its output anew, which would empty a file.
	env -u O -u GPUTAP_METRICS PATH=/usr/sbin:/usr/bin "$O/kselftest/run_kselftest.sh" "${@:2}" | cat >stdout
	expect_eq "$(grep -c '^ok [0-9]* selftests: gputap[^#]*$' stdout)" "$1"
	expect_no_grep 'not ok|SKIP' stdout
}

test_the_tests_for_a_real_gpu_pass_and_name_it() {
	expect_passes 1 -c gputap/hardware
	expect_grep '^# # .*"name":"Lunar Lake".*"driver":"xe"' stdout
	expect_grep '^# # Totals: pass:5 ' stdout
}

test_the_other_collections_run() {
	expect_passes 2 -t gputap:decode-stall_vectors_test -t gputap/model:stream-inside_test
}

only_in_full_run the_other_collections_run
run_tests
