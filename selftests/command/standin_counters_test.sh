#!/bin/bash
# SPDX-License-Identifier: MIT
# The counters of Ponte Vecchio. Its compute engine N is busy for 10 * (N + 1) percent of the time.
source selftests/common/standin.sh

# Usage: expect_value NAME VALUE UNIT, in the CSV of the file "stdout". A frequency counts in whole
# MHz * seconds, and perf reads its clock apart from the event, so 3% is allowed.
expect_value() {
	awk -F, -v name="$1" -v value="$2" -v unit="$3" '$1 == name && $3 == unit && $2 != "" &&
		($2 - value) ^ 2 <= (value * 0.03) ^ 2 { found = 1 } END { exit !found }' stdout ||
		fail "$1 is not $2 $3: $(<stdout)"
}

expect_overview() {
	expect_status 0 gputap stat -D "$PVC" --format csv -d 1s
	expect_value ccs0-busy 10 %
	expect_value ccs3-busy 40 %
	expect_value bcs0-busy 0 %
}

test_the_overview_has_the_engines_and_clocks_of_both_tiles() {
	expect_overview
	expect_value ccs7-busy 80 %
	expect_value actual-frequency-gt0 1600 MHz
	expect_value actual-frequency-gt1 1200 MHz
	# 14 engines, and the frequency and the sleep of each tile.
	expect_eq "$(tail -n +2 stdout | wc -l)" 18
}

test_every_event_of_the_driver_is_explained() {
	expect_status 0 gputap list counters -D "$PVC" --json
	expect_no_grep 'newer than this release' stdout
	expect_eq "$(jq -r '.devices[].counters[] | select(.name == "render-group-busy-gt1").unit' \
		stdout)" %
}

# The driver then has only the events in ticks. With one tile, those of a GT have no "-gt0".
test_engines_are_counted_on_a_physical_function() {
	pose pf=1 tiles=1
	expect_overview
	expect_value actual-frequency 1600 MHz
	expect_no_grep group-busy stdout
}

only_in_full_run every_event_of_the_driver_is_explained
run_tests
