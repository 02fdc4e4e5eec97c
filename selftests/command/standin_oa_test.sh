#!/bin/bash
# SPDX-License-Identifier: MIT
# OA on the two tiles of Ponte Vecchio. PVC_SETS may name IGT's oa-pvc.xml, whose set ComputeBasic
# has the metrics of our own but for WriteRate.
#
# A tick takes 40 ns. In it, tile 0 runs 64 clocks and its counter An rises by n + 1. Tile 1 runs 48
# clocks, and its counters rise twice as fast. Each tile has 64 EUs.
source selftests/common/standin.sh

readonly OWN_SETS=$TOP/selftests/data/pvc-sets.xml
readonly OA=(-D "$PVC" -e oa:ComputeBasic --metrics "${PVC_SETS:-$OWN_SETS}")

# Usage: expect_values JSON TILE CONDITION. That is in jq, on an object with each metric's value.
expect_values() {
	jq -e --argjson tile "$2" 'def near(b): (. / b - 1 | fabs) < 1e-6;
		[.rows[] | select(.tile == $tile) | {(.metric): .value}] | add | '"$3" "$1" >/dev/null ||
		fail "tile $2 breaks '$3': $(jq -c '.rows[] | [.tile, .metric, .value]' "$1")"
}

expect_tile_0() {
	expect_values "$1" 0 '.AvgGpuCoreFrequency == 1600e6 and (.GpuBusy | near(100 / 64)) and
		(.EU_ACTIVE_CYCLES | near(100 * 8 / 64 / 64)) and
		.GtiWriteThroughput == .GpuTime / 40 * 38 * 128'
}

expect_tile_1() {
	expect_values "$1" 1 '.AvgGpuCoreFrequency == 1200e6 and (.GpuBusy | near(100 * 2 / 48)) and
		(.EU_ACTIVE_CYCLES | near(100 * 16 / 64 / 48)) and
		.GtiWriteThroughput == .GpuTime / 40 * 76 * 128'
}

test_stat_has_a_block_for_each_tile() {
	expect_status 0 gputap stat "${OA[@]}" --direct --format json -- sleep 0.1
	expect_tile_0 stdout
	expect_tile_1 stdout
}

test_one_tile_is_counted_alone() {
	expect_status 0 gputap stat "${OA[@]}" --direct --tile 1 --format json -o json -- \
		sh -c "cat $STANDIN/tile?/oa_period; sleep 0.1"
	expect_eq "$(xargs <stdout)" '0 32768'
	expect_tile_1 json
	expect_eq "$(jq -c '[.rows[].tile] | unique' json)" '[1]'
}

# Tile 1 loses a buffer, so the tiles' times differ.
test_a_capture_has_each_tile_and_their_sum_is_one_gpu() {
	local a b

	expect_status 0 gputap record "${OA[@]}" --ring-size 32M -- timeout 30 sh -c "sleep 0.1
		echo 1 >$STANDIN/tile1/oa_overflow
		until grep -qx 0 $STANDIN/tile1/oa_overflow; do sleep 0.05; done; sleep 0.1"
	expect_grep 'in ring mode' stderr
	gputap report --format json >tiles
	expect_tile_0 tiles
	expect_tile_1 tiles
	expect_eq "$(jq .lost_buffers tiles)" 1

	read -r a b < <(jq -r '[.rows[] | select(.metric == "GpuTime").value / 40] | @tsv' tiles)
	gputap report --format json --sum tile >sum
	expect_values sum null "(.GpuTime | near(40 * ($a + $b) / 2)) and
		(.AvgGpuCoreFrequency | near((1600e6 * $a + 1200e6 * $b) / ($a + $b))) and
		(.GpuBusy | near(100 * ($a + 2 * $b) / (64 * $a + 48 * $b))) and
		(.EU_ACTIVE_CYCLES | near(100 * (8 * $a + 16 * $b) / 64 / (64 * $a + 48 * $b))) and
		.GtiWriteThroughput == 128 * (38 * $a + 76 * $b)"
	[[ -n ${PVC_SETS-} ]] ||
		expect_values sum null ".WriteRate | near(128 * (38 * $a + 76 * $b) / (20 * ($a + $b)))"
}

test_card_with_one_tile() {
	pose tiles=1
	expect_status 0 gputap stat "${OA[@]}" --direct --format json -- sleep 0.1
	expect_tile_0 stdout
	expect_eq "$(jq -c '[.rows[].tile] | unique' stdout)" '[0]'
}

test_the_second_tile_is_no_media_unit() {
	expect_status 1 gputap stat -D "$PVC" -e oa:Video --metrics "$OWN_SETS" -- true
	expect_grep 'for a media unit, and the driver offers none' stderr
}

only_in_full_run card_with_one_tile
run_tests
