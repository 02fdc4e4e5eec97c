#!/bin/bash
# SPDX-License-Identifier: MIT
# The tests of captures that need another path of the code, or no sanitizer.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

test_slices_are_the_same_without_avx2() {
	GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 "$O/selftests/capture/slices_test"
}

test_millions_of_ips() {
	"$O/selftests/capture/limits_tool"
}

run_tests
