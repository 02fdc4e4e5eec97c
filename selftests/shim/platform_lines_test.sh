#!/bin/bash
# SPDX-License-Identifier: MIT
# Each sample of a program lands on its line on Battlemage, whose code lies in VRAM, and on Panther
# Lake.
# shellcheck source=selftests/shim/common.sh
source selftests/shim/common.sh

# The runtime then counts the GPUs by address, as the models do, and not cards first.
export ZE_ENABLE_PCI_ID_DEVICE_ORDER=1

# Usage: check_lines MODEL API [OPTION]...
check_lines() {
	local zebin=${PAIR/-lnl./-$1.}

	LINE_TABLE=$(line_table "$zebin")
	record_options=(-D "$(gpuctl -g "$1" address)" "${@:3}")
	ZE_AFFINITY_MASK=$(gpuctl -g "$1" index) \
		record "$APP-linked" "$2" start load "$zebin" run gather 3 run reduce 2
	expect_lines "$1" gather reduce
	expect_eq "$(query '[.rows[] | "\(.kernel) \(.launches)"] | sort | join(" ")' --by kernel)" \
		'gather 3 reduce 2'
}

test_level_zero_on_battlemage() {
	check_lines bmg level-zero
}

test_opencl_on_battlemage_in_direct_mode() {
	check_lines bmg opencl --direct
}

test_level_zero_on_panther_lake() {
	check_lines ptl level-zero
}

test_opencl_on_panther_lake_in_direct_mode() {
	check_lines ptl opencl --direct
}

run_tests
