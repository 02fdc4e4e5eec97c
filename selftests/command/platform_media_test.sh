#!/bin/bash
# SPDX-License-Identifier: MIT
# The command on GPUs with a media GT, whose clock runs at 1,200 MHz beside the main GT's 1,950.
# shellcheck source=selftests/common/guest.sh
source selftests/common/guest.sh

readonly PTL=0000:00:02.0 BMG=0000:00:03.0 MTL=0000:00:05.0 MTL_INDEX=3
readonly OWN_SETS=$TOP/selftests/data/meteor-lake-sets.xml

# Usage: expect_true CSV CONDITION. The condition is awk's, and has each value in v[METRIC].
expect_true() {
	awk -F, "function near(a, b, share) { return (a / b - 1) ^ 2 < share ^ 2 }
		function zero(metric) { return v[metric] ~ /^[0.]+\$/ }
		{ v[\$1] = \$2 } END { exit !(${2//$'\n'/ }) }" "$1" || fail "not $2: $(<"$1")"
}

# Counter N rises by N + 1 in a tick of 19.2 MHz, which has 101.5625 cycles. So GpuBusy, which is A0
# over the cycles, is 0.985%. A36 and A37 count units of 32 bytes, and C7 is counter 53.
# The 128 EUs have 8 threads each, and A9 counts these in eights.
test_meteor_lake_gives_the_values_of_the_model() {
	on_exit 'gpuctl -g mtl reset'
	gpuctl -g mtl oa-rate 9 6500
	gputap record -D $MTL -e oa:RenderBasic --ring-size 32M -d 200ms
	gputap report --format csv >totals
	expect_true totals 'near(v["AvgGpuCoreFrequency"], 1.95e9, 1e-5) &&
		near(v["XveThreadOccupancy"], 50, 1e-4) && near(v["GpuBusy"], 0.984615, 1e-4) &&
		near(v["SamplersBusy"], 53.1692, 1e-4) &&
		near(v["VsThreads"], 2 * 0.0192 * v["GpuTime"], 1e-5) &&
		near(v["GtiReadThroughput"], 32 * 37 * 0.0192 * v["GpuTime"], 1e-5) &&
		near(v["GtiWriteThroughput"], 32 * 38 * 0.0192 * v["GpuTime"], 1e-5)'
}

# Mesa has media sets only for Arrow Lake, whose media GT is the same.
test_a_published_media_set_gives_the_values_of_the_model() {
	gputap stat -D $MTL --metrics "$GPUTAP_METRICS/oa-arlgt1.xml" -e oa:MediaSet1 --direct -d 200ms \
		--format csv -o totals
	expect_true totals 'near(v["AvgGpuCoreFrequency"], 1.2e9, 1e-5) &&
		near(v["VIDEO_DECODE_BOX0_READ_REQUEST"], 101 * 0.0192 * v["GpuTime"], 1e-5)'
}

test_xe_counts_each_gt_apart() {
	gputap stat -D $PTL --format csv -o totals -- gpu-spin -g 0 -v 100
	expect_true totals 'v["vcs0-busy"] > 0 && zero("rcs0-busy") && zero("vecs0-busy") &&
		v["actual-frequency-gt0"] == 1950 && v["actual-frequency-gt1"] == 1200'
}

# The open file keeps both GTs awake. i915 samples their frequencies at the same moments.
test_i915_counts_each_gt_apart() {
	gputap stat -D $MTL -e counters,i915/vcs0-busy/ --format csv -o totals -- \
		gpu-spin -g $MTL_INDEX -v 200 3<"/sys/kernel/debug/dri/$MTL/i915_forcewake_user"
	expect_true totals 'v["i915/vcs0-busy/"] >= 2e8 && v["vcs0-busy"] > 0 &&
		zero("rcs0-busy") && zero("vcs1-busy") && "rc6-residency-gt1" in v &&
		near(v["actual-frequency-gt1"] / v["actual-frequency-gt0"], 1200 / 1950, 0.1)'
}

test_a_name_with_no_gt_means_the_main_one() {
	gputap stat -D $BMG -D $MTL -e actual-frequency,actual-frequency-gt0 -d 50ms >totals
	expect_words "on $BMG 1,950.00 MHz actual-frequency-gt0 Totals on $MTL [0-9,.]+ MHz actual-frequency-gt0 [0-9.]+ seconds" totals
}

test_doctor_and_list_tell_what_meteor_lake_has() {
	expect_status 0 gputap doctor -D $MTL --metrics "$OWN_SETS"
	expect_words 'stall cannot be sampled cause this GPU has no EU stall sampler.* oa can be sampled in ring mode counters can be sampled' stdout
	expect_status 0 gputap list -D $MTL --metrics "$OWN_SETS"
	expect_words 'tiles 1 .* layout A24u40_A14u32_B8_C8 .* at 38,400,000 Hz group Main.* group Media' stdout
	expect_words 'actual-frequency-gt0 .* actual-frequency-gt1 .* vcs1-busy' stdout
}

# Battlemage's media GT has version 13, which as a graphics version would mean other stall records.
test_a_media_gt_is_no_tile_and_has_no_stall_sampler() {
	expect_status 0 gputap list -D $BMG stall
	expect_words 'tiles 1 .* layout xe2 .* at up to 1,950 MHz' stdout
}

has_reported() {
	(($(gpuctl -g "$1" oa-produced) > $2))
}

test_a_reset_of_the_media_gt_leaves_no_gap_in_the_main_one() {
	on_exit 'gpuctl -g ptl reset'
	gpuctl -g ptl rate 0
	start a -D $PTL -e stall -e oa:RenderBasic
	gpuctl -g ptl burst 10
	echo 1 >"/sys/kernel/debug/dri/$PTL/gt1/force_reset_sync"
	gpuctl -g ptl burst 10
	wait_for has_reported ptl $(($(gpuctl -g ptl oa-produced) + 100))
	gpu-spin -g 0 -v 1
	stop a
	gputap report --format json a.data >document
	expect_eq "$(jq -sc 'map(.gaps[]?)' document)" '[]'
	expect_eq "$(gputap report --only stall --format json a.data | jq .records)" 240
}

# IGT's recorder states the doubled clock, and its reader expects the engines'.
test_meteor_lakes_recordings_go_to_and_from_igt() {
	local cards=("/sys/bus/pci/devices/$MTL"/drm/card*) recorder

	gputap record -D $MTL -e oa:RenderBasic --raw --direct -d 200ms -o ours
	gputap export --to i915-perf -o exported ours
	i915-perf-reader -c AvgGpuCoreFrequency exported >values
	expect_grep 'AvgGpuCoreFrequency: 19(49|50)[0-9]{6}$' values

	env --default-signal=INT i915-perf-recorder -d "${cards[0]##*card}" -m RenderBasic -p 0.001 -o theirs &
	recorder=$!
	wait_for is_sampling mtl
	wait_for has_reported mtl 100
	kill -INT $recorder
	wait $recorder
	gputap import --from i915-perf -o imported theirs
	gputap report --format csv imported >totals
	expect_true totals 'near(v["AvgGpuCoreFrequency"], 1.95e9, 1e-5)'
}

is_sampling() {
	[[ $(gpuctl -g "$1" oa-enabled) == 1 ]]
}

only_in_full_run a_published_media_set_gives_the_values_of_the_model \
	a_reset_of_the_media_gt_leaves_no_gap_in_the_main_one meteor_lakes_recordings_go_to_and_from_igt
run_tests
