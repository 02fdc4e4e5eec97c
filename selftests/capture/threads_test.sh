#!/bin/bash
# SPDX-License-Identifier: MIT
# The threads of a writer and of a profile under ThreadSanitizer.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

# The sanitizer cannot cope with the widest address randomization.
test_a_lapped_writer_has_no_data_race() {
	TSAN_OPTIONS=halt_on_error=1 expect_status 0 setarch -R "$O/selftests/capture/lapping-tsan" -v xe2
	expect_eq "$(<stderr)" ''
	expect_grep 'pass:2 fail:0' stdout
}

test_compression_on_a_thread_has_no_data_race() {
	TSAN_OPTIONS=halt_on_error=1 expect_status 0 setarch -R "$O/selftests/capture/slices-tsan" -f large
	expect_eq "$(<stderr)" ''
	expect_grep 'pass:4 fail:0' stdout
}

test_a_profile_on_all_cores_has_no_data_race() {
	TSAN_OPTIONS=halt_on_error=1 expect_status 0 setarch -R "$O/selftests/capture/cores-tsan" -v all
	expect_eq "$(<stderr)" ''
	expect_grep 'pass:3 fail:0' stdout
}

run_tests
