#!/bin/bash
# SPDX-License-Identifier: MIT
# Level Zero's own streamer and gputap agree on what the same records hold.
source selftests/common/guest.sh

readonly IPS=200 BURST=700

# Each line has an IP of the full width, and ten counts.
random_table() {
	awk -v lines=$IPS 'BEGIN {
		srand(11)
		while (lines--) {
			printf "%d", rand() * 2 ^ 29
			for (i = 0; i < 10; i++)
				printf " %d", rand() * 256
			print ""
		}
	}'
}

test_the_sums_of_a_burst_are_equal() {
	local columns='IP Active PSDepStall ControlStall PipeStall SendStall DistStall SbidStall'
	local ip counts

	on_exit 'gpuctl reset'
	random_table | gpuctl table -
	ZET_ENABLE_METRICS=1 timeout 120 "$O/selftests/stream/ze-streamer" $((BURST * XECORES)) \
		"gpuctl burst $BURST" >peer
	expect_eq "$(head -n 1 peer)" "$columns SyncStall InstrFetchStall OtherStall"
	expect_eq "$(wc -l <peer)" $((IPS + 1))

	gputap record -D "$GPU0" -- gpuctl burst $BURST
	query '.rows[] | [.ip, .active, .tdr, .control, .pipe, .send, .dist, .sbid, .sync,
		.inst_fetch, .other] | join(" ")' |
		while read -r ip counts; do
			echo "$((ip)) $counts"
		done | sort >ours
	tail -n +2 peer | sort | diff - ours
}

run_tests
