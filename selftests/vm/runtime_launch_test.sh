#!/bin/bash
# SPDX-License-Identifier: MIT
# Intel's unmodified runtime completes its work on the model, which samples the launched kernels.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly ZEBIN=$PWD/selftests/data/zebin/pair-lnl.zebin XECORES=8
# What iga64 shows for `reduce`, from 0x80, where the runtime starts it, to the end of the thread.
readonly INSTRUCTIONS=136 LAST_OFFSET=$((0x870 - 0x80))

setup() {
	gpuctl reset
}

# Usage: launch PROGRAM [ARGUMENT]... Leaves its output in `output`, and the ledger in `ledger`.
launch() {
	with-stalls timeout 300 "$1" "$ZEBIN" "${@:2}" >output
	gpuctl sampled >ledger
	expect_eq "$(gpuctl dropped)" 0
}

# Usage: expect_reduce_first PASSES
expect_reduce_first() {
	expect_eq "$(grep -c '^0 ' ledger)" $INSTRUCTIONS
	# The last instruction is a send, whose record counts 1 as active and 4 as stalled.
	expect_grep "^0 [0-9]+ $LAST_OFFSET $(($1 * XECORES * 5))$" ledger
}

# Usage: expect_only_reduce PASSES
expect_only_reduce() {
	expect_reduce_first "$1"
	expect_eq "$(gpuctl produced)" $(($1 * XECORES * INSTRUCTIONS))
}

test_an_idle_gpu_gives_no_samples() {
	with-stalls sleep 0.5
	expect_eq "$(gpuctl produced)" 0
}

test_the_cpu_has_five_level_paging() {
	expect_grep ' la57' /proc/cpuinfo
}

test_queue() {
	launch ze-launch queue 2 3
	expect_only_reduce 6
}

test_immediate_list() {
	launch ze-launch immediate 5 1
	expect_only_reduce 5
}

test_in_order_list() {
	launch ze-launch in-order 3 2
	expect_only_reduce 6
}

test_timestamps() {
	local before start end after

	before=$(gpuctl timestamp)
	launch ze-launch timestamps 1 1
	read -r start end after <output
	((before < start && start < end && end < after && after < $(gpuctl timestamp)))
}

test_copies_and_fills_are_kernels_of_the_runtime() {
	launch ze-launch copy 1 1
	expect_grep '^0 ' ledger
	expect_no_grep '^1 ' ledger
	launch ze-launch fill 1 1
	expect_grep '^1 ' ledger
}

test_opencl_with_profiling_and_a_blocking_read() {
	local start end

	launch cl-launch
	expect_reduce_first 3
	read -r start end <output
	((0 < start && start < end))
}

test_the_disassembler_is_installed() {
	echo nop >nop.asm
	iga64 -a -p=xe2 -o nop.bin nop.asm
	[[ -s nop.bin ]]
}

run_tests
