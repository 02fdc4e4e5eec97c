#!/bin/bash
# SPDX-License-Identifier: MIT
# The manual's example, and queries under ThreadSanitizer.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

# Two of the library's commands lie between the reports, and the model gives each 100 clocks.
test_the_example_prints_the_metrics_of_its_batch() {
	expect_status 0 "$O/examples/query" "$(gpuctl node)" ComputeBasic
	expect_grep '^ +100200 cycles +GpuCoreClocks$' stdout
}

# The sanitizer cannot cope with the widest address randomization.
test_eight_threads_cause_no_data_race_and_no_leak() {
	expect_status 0 setarch -R "$O/selftests/query/threads"
	expect_eq "$(<stderr)" ''
	expect_eq "$(<stdout)" '0 references, 0 streams, 0 further sets'
}

run_tests
