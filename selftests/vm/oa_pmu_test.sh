#!/bin/bash
# SPDX-License-Identifier: MIT
# The PMUs of both drivers show the model's work and its clock.
# shellcheck source=selftests/common/tap.sh
source selftests/common/tap.sh

readonly XE=xe_0000_00_02.0

# Usage: count GPU EVENT... Leaves the events' counts over 200 ms of work in $counts.
count() {
	local events=("${@:2}")

	perf stat -a -x ';' -o result "${events[@]/#/-e}" -- gpu-spin -g "$1" 200
	mapfile -t counts < <(sed -n 's/^\([0-9]\+\).*/\1/p' result)
	cat result
	expect_eq "${#counts[@]}" "${#events[@]}"
}

test_xe_counts_ticks_and_frequency() {
	count 0 $XE/engine-{active,total}-ticks,engine_class=0/ \
		$XE/engine-active-ticks,engine_class=4/ $XE/gt-actual-frequency/
	((counts[0] >= 19200000 / 5 && counts[0] < counts[1]))
	expect_eq "${counts[2]}" 0
	((counts[3] && counts[3] % 1950 == 0))
}

test_i915_counts_time_and_frequency() {
	count 1 i915/{rcs0-busy,bcs0-busy,software-gt-awake-time,actual-frequency}/
	((counts[0] >= 200000000 && counts[1] < counts[0] && counts[2] >= counts[0]))
	((counts[3] > 0))
}

sleeps_on() {
	(($(<"$1") > $2))
}

test_an_idle_gt_sleeps() {
	local file

	for file in /sys/bus/pci/devices/0000:00:0{2.0/tile0/gt0/gtidle/idle,3.0/drm/card*/gt/gt0/rc6}_residency_ms; do
		wait_for sleeps_on "$file" "$(<"$file")"
	done
}

run_tests
