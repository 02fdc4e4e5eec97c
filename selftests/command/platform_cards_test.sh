#!/bin/bash
# SPDX-License-Identifier: MIT
# OA metrics on Battlemage, and the counters of engines on each further model of xe's.
# shellcheck source=selftests/common/guest.sh
source selftests/common/guest.sh

# A tick of the timestamp has 101.5625 cycles, so 160 EUs have 16,250 cycles and 20 XeCores 2,031.25.
# The other counters keep their rates: in a tick, PEC12 rises by 13, PEC43 by 44 and PEC49 by 50.
test_battlemage_gives_the_values_of_the_model() {
	local address values=(XVE_ACTIVE=50 XVE_STALL=20 XVE_THREADS_OCCUPANCY_ALL=60
		GPGPU_DISPATCH=0.64 COMMAND_PARSER_COMPUTE_ENGINE_BUSY=49.2308
		GPU_MEMORY_BYTE_READ/tick=88 GPU_MEMORY_BYTE_READ_RATE=1.6896
		AvgGpuCoreFrequency=1.95e9)

	address=$(gpuctl -g bmg address)
	on_exit 'gpuctl -g bmg reset'
	gpuctl -g bmg oa-rate 4 8125
	gpuctl -g bmg oa-rate 8 9750
	gpuctl -g bmg oa-rate 23 3250
	gputap stat -D "$address" -e oa:ComputeBasic -d 150ms --format csv -o totals
	expect_values totals "${values[@]}"

	gputap record -D "$address" -e oa:ComputeBasic --direct -d 150ms
	gputap report --format csv >totals
	expect_values totals "${values[@]}"
}

# Usage: check_counters MODEL. The GPU's clock ticks 1,920,000 times in 100 ms.
check_counters() {
	local address ticks

	address=$(gpuctl -g "$1" address)
	ticks=xe_${address//:/_}/engine-active-ticks/
	gputap stat -D "$address" -e "counters,$ticks" --format csv -o totals -- \
		gpu-spin -g "$(gpuctl -g "$1" index)" 100
	(($(awk -F, -v name="$ticks" '$1 == name { print $2 }' totals) >= 1900000))
	expect_grep '^rcs0-busy,[0-9.]*[1-9][0-9.]*,%$' totals
	expect_grep '^ccs0-busy,0(\.0*)?,%$' totals
	expect_grep '^vcs0-busy,0(\.0*)?,%$' totals
	expect_values totals actual-frequency-gt0=1950 actual-frequency-gt1=1200
}

test_counters_of_panther_lake() {
	check_counters ptl
}

test_counters_of_battlemage() {
	check_counters bmg
}

test_counters_of_nova_lake() {
	check_counters nvl
}

run_tests
