#!/bin/bash
# SPDX-License-Identifier: MIT
# gputap record --last, on the streams of a service.
# shellcheck source=selftests/common/service.sh
source selftests/common/service.sh

readonly RECORDS="gputap_records_total{$ON0,source=\"stall\"}"

# Usage: burst_and_wait PER_XECORE TOTAL
burst_and_wait() {
	gpuctl burst "$1"
	wait_for shows "$RECORDS" "$2"
}

test_returns_a_burst_that_ended_before_it_began() {
	serve -D "$GPU0" -e stall,oa:RenderBasic
	burst_and_wait 10 80
	expect_status 0 gputap record --last 1h -e stall,oa
	expect_grep "skipping .*$GPU1.*no stream runs on its OA unit" stderr
	expect_grep 'stall on .* has only the last .* of the 1 h asked for: the stream had not yet begun' stderr
	expect_totals gputap.data 80
	expect_eq "$(query '"\(.rows[0].ip) \(.rows[0].sbid) \(.gaps[0].cause)"')" \
		'0x2028 9600 the stream had not yet begun'
	expect_eq "$(query '.totals.rows[] | select(.metric == "AvgGpuCoreFrequency") | .value / 1e6 | round')" 1950
}

# However slow the start of the recorder is, the first burst is older than 8 s.
test_leaves_out_what_is_older_and_can_go_on() {
	serve -D "$GPU0" -e stall
	burst_and_wait 2 16
	sleep 8
	gpuctl burst 4
	expect_status 0 gputap record -D "$GPU0" --last 8s -- gpuctl burst 8
	expect_no_grep 'warning' stderr
	expect_grep 'wrote 96 records \(0 lost\)' stderr
	expect_totals gputap.data 96
	expect_eq "$(query '.gaps | length')" 0
	expect_eq "$(query .records --time 0s-8s)" 32
}

# Both the namespace that is ahead of the machine's clock and the one that is behind it.
test_a_time_namespace_changes_nothing() {
	local offset uptime

	serve -D "$GPU0" -e stall
	burst_and_wait 2 16
	uptime=$(cut -d. -f1 /proc/uptime)
	for offset in 100000 $((5 - uptime)); do
		expect_status 0 unshare --time --monotonic="$offset" --fork \
			gputap record -D "$GPU0" --last 1min -d 100ms
		expect_totals gputap.data 16
		expect_eq "$(query '.gaps[0].to_ns / 1e9 | . <= '"$uptime"' + 1 and . > '"$uptime"' - 60')" true
	done
}

# The ring holds 65,536 records.
test_says_so_if_the_ring_holds_less() {
	serve -D "$GPU0" -e stall --ring-size 8M
	burst_and_wait 5000 40000
	burst_and_wait 5000 80000
	expect_status 0 gputap record -D "$GPU0" --last 1h
	expect_grep 'has only the last .*: the ring no longer held that time; .*--ring-size' stderr
	expect_eq "$(query '.records >= 40000 and .records <= 65536 and .lost_records == 0')" true
	expect_grep 'no longer held' report.log

	expect_status 1 gputap record -D "$GPU0" --last 1s -o /sys/last.data
	expect_grep 'cannot write /sys/last.data: Permission denied; choose a folder' stderr
}

test_starts_no_stream_of_its_own() {
	expect_status 1 gputap record -D "$GPU0" --last 5s
	expect_grep "no stream runs on its stall sampler; 'gputap serve -e EVENT' keeps one" stderr
	[[ ! -e gputap.data ]]
	unload_module
	expect_status 1 gputap record -D "$GPU0" --last 5s
	expect_grep 'module is not loaded' stderr
}

run_tests
