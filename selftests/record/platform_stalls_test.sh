#!/bin/bash
# SPDX-License-Identifier: MIT
# One recording of Panther Lake, Battlemage and Nova Lake P, against the tables of their models.
source selftests/record/common.sh

readonly -A CORES=([ptl]=12 [bmg]=20 [nvl]=12) LAYOUTS=([ptl]=xe2 [bmg]=xe2 [nvl]=xe3p)
# Xe3p's IP has 61 bits, where Xe2's has 29.
readonly -A TABLES=([ptl]=$TABLE [bmg]=$TABLE [nvl]=${TABLE/0x1fffffff/0x1fedcba987654321})
declare -A addresses

setup() {
	local model

	for model in "${!CORES[@]}"; do
		on_exit "gpuctl -g $model reset"
		gpuctl -g "$model" table - <<<"${TABLES[$model]}"
		addresses[$model]=$(gpuctl -g "$model" address)
	done
}

is_drained() {
	(($(gpuctl -g "$1" unread) == 0))
}

# Usage: check_exact_sums MODE BURSTS RECORDS [OPTION]... Each burst has RECORDS for each XeCore.
check_exact_sums() {
	local model burst

	start a -D "${addresses[ptl]}" -D "${addresses[bmg]}" -D "${addresses[nvl]}" "${@:4}"
	for ((burst = 0; burst < $2; burst++)); do
		for model in "${!CORES[@]}"; do
			((burst == 0)) || wait_for is_drained "$model"
			gpuctl -g "$model" burst "$3"
		done
	done
	stop a
	expect_no_grep warning a.log
	expect_totals a.data $(($2 * $3 * (CORES[ptl] + CORES[bmg] + CORES[nvl])))
	gputap report a.data >summary
	for model in "${!CORES[@]}"; do
		expect_grep "recording ${addresses[$model]} in $1 mode" a.log
		expect_grep "^Device: +${addresses[$model]} .*, ${LAYOUTS[$model]}, " summary
		expect_table_sums a.data "${addresses[$model]}" $(($2 * $3 * ${CORES[$model]} / 4)) \
			"${TABLES[$model]}"
	done
}

test_ring_mode_gives_exact_sums() {
	check_exact_sums ring 1 1000
}

test_direct_mode_gives_exact_sums() {
	check_exact_sums direct 1 1000 --direct --raw
}

# An XeCore's buffer holds 8,192 records.
test_sums_are_exact_when_the_buffers_wrap() {
	check_exact_sums ring 3 4000
	rm a.data
	check_exact_sums direct 3 4000 --direct
}

only_in_full_run sums_are_exact_when_the_buffers_wrap
run_tests
