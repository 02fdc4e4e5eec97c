#!/bin/bash
# SPDX-License-Identifier: MIT
# xe crashes if it opens or closes a stream during an unbind. The test machine fails the run on any
# kernel warning. UNBINDS sets the number of rounds.
source selftests/common/guest.sh

# Usage: keep_recording NAME. Each recording may fail, as it can meet a GPU that has no driver.
keep_recording() {
	until [[ -e finished ]]; do
		gputap record -D "$GPU0" -e stall,oa:ComputeBasic --ring-size 1M -d 100ms -o "$1.data" \
			2>>"$1.log" || true
	done
}

count_recordings() {
	awk '/gputap: wrote/ { count++ } END { print count + 0 }' one.log two.log
}

# Usage: has_recorded COUNT
has_recorded() {
	(($(count_recordings) >= $1))
}

test_unbinds_meet_readers_that_open_and_reopen() {
	local round recordings

	touch one.log two.log
	gputap serve -e stall,oa --ring-size 1M -D "$GPU0" --listen 0 2>serve.log &
	keep_recording one &
	keep_recording two &
	for ((round = 0; round < ${UNBINDS:-4}; round++)); do
		recordings=$(count_recordings)
		wait_for has_recorded $((recordings + 2))
		unbind "$XE" "$GPU0"
		echo "$GPU0" >"$XE/bind"
	done
	touch finished
	expect_grep 'driver was unbound' serve.log
	expect_no_grep 'direct mode' <(cat ./*.log)
}

run_tests
