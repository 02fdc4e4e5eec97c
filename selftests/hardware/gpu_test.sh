#!/bin/bash
# SPDX-License-Identifier: MIT
# For a real GPU: it uses no control of the model, and changes nothing on the machine. Run it as
# root, with gputap.ko loaded. GPUTAP_DEVICE is the GPU's address (default: the first), and
# GPUTAP_WORKLOAD a shell command that keeps it busy for a second or more.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

LISTING=$(gputap list --json |
	jq -c --arg wanted "${GPUTAP_DEVICE-}" '[.devices[] | select(.address | endswith($wanted))][0]')
GPU=$(jq -r .address <<<"$LISTING")
readonly LISTING GPU WORKLOAD=(sh -c "${GPUTAP_WORKLOAD:-sleep 1}")

setup() {
	[[ $GPU != null ]] || skip 'there is no such GPU'
}

teardown() {
	local job

	for job in $(jobs -p); do
		kill "$job"
	done
	wait
}

needs() {
	local problem

	problem=$(jq -r --arg name "$1" '(.sources[] | select(.name == $name) | .problem) //
		(select($name == "counters") | .counters_problem) // ""' <<<"$LISTING")
	[[ -z $problem ]] || skip "$problem"
}

# Usage: expect_report FILTER [OPTION]... CAPTURE...
expect_report() {
	gputap report --format json "${@:2}" >report.json
	jq -e "$1" report.json || fail "not $1: $(head -n 30 report.json)"
}

expect_stalls() {
	needs stall
	gputap record -D "$GPU" "$@" -- "${WORKLOAD[@]}"
	expect_report '.records > 0 and .rows[0].samples > 0 and .lost_records == 0 and (.truncated | not)'
}

test_stalls_come_through_the_ring() {
	[[ -e /dev/gputap ]] || skip 'gputap.ko is not loaded'
	expect_stalls
}

test_stalls_come_in_direct_mode() {
	expect_stalls --direct
}

test_a_second_reader_gets_the_same_records() {
	needs stall
	[[ -e /dev/gputap ]] || skip 'gputap.ko is not loaded'
	gputap record -D "$GPU" -o outer -- gputap record -D "$GPU" -o inner -- "${WORKLOAD[@]}"
	expect_report '.records > 0' inner
	expect_report '.records > 0' outer
	expect_report ".records == $(jq .records report.json) and .lost_records == 0" inner outer
}

# The GPU's timestamps, taken at the frequency that the driver states, keep to the CPU's clock.
test_oa_time_agrees_with_the_cpus() {
	needs oa
	gputap record -D "$GPU" -e oa:RenderBasic -- sh -c '"$@" && sleep 2' - "${WORKLOAD[@]}"
	# shellcheck disable=SC2016 # For jq.
	expect_report '.lost_buffers == 0 and (.rows | map({(.metric): .value}) | add) as $values |
		($values.GpuTime / .duration_ns - 1 | fabs) < 0.25 and $values.GpuCoreClocks > 0' --only totals
}

test_counters_are_within_their_range() {
	needs counters
	gputap record -D "$GPU" -e counters -- "${WORKLOAD[@]}"
	expect_report '.rows != [] and all(.rows[]; .value != null and .value >= 0 and
		(.unit != "%" or .value <= 105) and (.unit != "MHz" or .value < 5000))' --only totals
}

{
	gputap --version
	uname -rm
	jq -c '{address, name, pci_id, driver, tiles}' <<<"$LISTING"
	echo "workload: ${WORKLOAD[2]}"
} | sed 's/^/# /'
run_tests
