#!/bin/bash
# SPDX-License-Identifier: MIT
# Programs that were built against the stored interface keep working. Additions are free.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly STORED=$TOP/selftests/data/abi

# Usage: describe [INCLUDE], into the current folder
describe() {
	local folder=$PWD

	(cd "$TOP" && selftests/abi/interface.sh "$folder" "$@")
}

lost_constants() {
	grep -vxFf constants.txt "$STORED/constants.txt" || true
}

test_the_libraries_keep_their_abi() {
	local name

	describe
	for name in libgputap libgputap-capture; do
		abidiff --no-added-syms "$STORED/$name.abi" $name.abi
	done
	expect_eq "$(lost_constants)" ''

	# What is inside an opaque object may change.
	expect_eq "$(grep -hE "name='gputap_(profile|streamer)' size" ./*.abi "$STORED"/*.abi || true)" ''
	# A member that moves is seen, also behind a pointer.
	sed "/name='gputap_batch'/,/<\/class-decl/s/layout-offset-in-bits='192'/layout-offset-in-bits='160'/" \
		libgputap.abi >moved.abi
	expect_status 4 abidiff --no-added-syms "$STORED/libgputap.abi" moved.abi
}

test_a_changed_uapi_or_constant_is_seen() {
	cp -R "$TOP/include" .
	sed -i 's/__aligned_u64 start_ns;/__u32 start_ns;/' include/uapi/linux/gputap.h
	sed -i 's/GPUTAP_MODE_RING = 1/GPUTAP_MODE_RING = 3/' include/gputap/streamer.h
	describe "$PWD/include"
	expect_eq "$(lost_constants | xargs)" 'GPUTAP_MODE_RING 0x1 struct gputap_ring_params.start_ns 88 8'
}

test_the_libraries_and_the_command_are_tested_with_sanitizers() {
	local name

	for name in libgputap libgputap-capture; do
		nm -D "$O/sanitized/lib/$name.so" >symbols
		expect_grep ' U __asan_report_load8$' symbols
		expect_grep ' U __ubsan_handle_.*_abort$' symbols
	done
	objdump --disassemble=main "$(command -v gputap)" >code
	expect_grep 'call .*<__asan_report_load' code
	expect_grep 'call .*<__ubsan_handle_.*_abort>' code
}

run_tests
