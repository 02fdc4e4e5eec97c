#!/bin/bash
# SPDX-License-Identifier: MIT
# IGT's recorders run on the model, and its readers find the model's clock in what they record.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

has_sampled() {
	[[ $(gpuctl -g "$1" oa-enabled) == 1 ]] && (($(gpuctl -g "$1" oa-produced) >= 5))
}

# Usage: record_and_read GPU xe|i915
record_and_read() {
	local cards=("/sys/bus/pci/devices/$(gpuctl -g "$1" address)"/drm/card*) recorder

	# IGT's readers can abort if the timestamp's low half wraps, as it does every 223 s.
	gpuctl -g "$1" timestamp $((5 << 32))
	env --default-signal=INT "$2-perf-recorder" -d "${cards[0]##*card}" -m RenderBasic \
		-p 0.001 -o recording &
	recorder=$!
	wait_for has_sampled "$1"
	kill -INT $recorder
	wait $recorder
	"$2-perf-reader" -r -c AvgGpuCoreFrequency recording >values
	expect_grep 'AvgGpuCoreFrequency: 19(49|50)[0-9]{6}$' values
}

test_xe_perf_shows_the_gpu_clock() {
	record_and_read 0 xe
}

test_i915_perf_shows_the_gpu_clock() {
	record_and_read 1 i915
}

run_tests
