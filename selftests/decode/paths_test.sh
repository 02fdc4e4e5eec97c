#!/bin/bash
# SPDX-License-Identifier: MIT
# Each path of the decoders passes the property tests, whichever this CPU would take.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly PROPERTIES=$O/selftests/decode/stall_property_test

# Usage: emulated CPU. Only the test of every alignment, for the longest and the shortest counts.
emulated() {
	qemu-x86_64 -cpu "$1" "$PROPERTIES" -r property.pvc.any_alignment_gives_the_same_sums \
		-r property.xe3p.any_alignment_gives_the_same_sums >out
	expect_grep 'pass:2 fail:0' out
}

test_portable_path() {
	GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 "$PROPERTIES"
}

test_portable_path_of_oa_reports() {
	GLIBC_TUNABLES=glibc.cpu.hwcaps=-AVX2 "$O/selftests/decode/oa_delta_test"
}

test_a_cpu_without_avx2() {
	emulated Nehalem
}

test_a_cpu_with_avx2() {
	emulated max
}

run_tests
