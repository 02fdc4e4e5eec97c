#!/bin/bash
# SPDX-License-Identifier: MIT
# Each sample of a program lands on its line, wherever the runtime has put its instruction heap.
# This runs with 5-level and with 4-level paging.
# shellcheck source=selftests/shim/common.sh
source selftests/shim/common.sh

# Usage: decoys COUNT. Sets `steps` to load so many modules of other kernels, which never run.
decoys() {
	perl -0777 -pe 's/gather/decoy1/g; s/reduce/decoy2/g' "$PAIR" >decoy
	steps=()
	while ((${#steps[@]} < 2 * $1)); do
		steps+=(load decoy)
	done
}

# Usage: check_among_other_modules API
check_among_other_modules() {
	decoys 6
	record "$APP-linked" "$1" start "${steps[@]}" load "$PAIR" run gather 3 run reduce 2 \
		"${steps[@]}" load "$PAIR" run gather 1
	expect_lines 0 gather reduce gather
	expect_eq "$(query '[.rows[] | "\(.kernel) \(.launches)"] | sort | join(" ")' --by kernel)" \
		'gather 4 reduce 2'
}

# Usage: check_both_runtimes FIRST SECOND. Their heaps have the same offsets, so code overlaps.
check_both_runtimes() {
	decoys 6
	record "$APP-linked" "$1" start "${steps[@]}" "$2" start "${steps[@]}" \
		"$1" load "$PAIR" run gather 2 drain unload "$2" load "$PAIR" run reduce 1
	expect_lines 0 gather reduce
}

test_level_zero_among_a_dozen_other_modules() {
	check_among_other_modules level-zero
}

test_opencl_among_a_dozen_other_modules() {
	check_among_other_modules opencl
}

test_level_zero_and_then_opencl() {
	check_both_runtimes level-zero opencl
}

test_opencl_and_then_level_zero() {
	check_both_runtimes opencl level-zero
}

# Only so does Level Zero's heap come second, as it can with older runtimes.
test_opencl_that_does_not_start_level_zero() {
	NEOReadDebugKeys=1 EnableLEO=0 check_both_runtimes opencl level-zero
}

# Usage: check_each_gpu API. Both GPUs have their code at the same addresses.
check_each_gpu() {
	perl -0777 -pe 's/gather/decoy1/g' "$PAIR" >decoy
	record "$APP-linked" "$1" start load "$PAIR" run gather 1 gpu 1 load decoy run reduce 2
	expect_lines 0 gather
	expect_lines 1 reduce
}

test_two_gpus_with_level_zero() {
	check_each_gpu level-zero
}

test_two_gpus_with_opencl() {
	check_each_gpu opencl
}

test_a_machine_with_one_gpu() {
	unbind "$XE" "$GPU1"
	record_options=(-D "$GPU0")
	check_among_other_modules opencl
	forget_samples
	check_both_runtimes level-zero opencl
	forget_samples
	check_both_runtimes opencl level-zero
}

run_tests
