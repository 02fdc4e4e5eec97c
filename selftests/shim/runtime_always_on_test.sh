#!/bin/bash
# SPDX-License-Identifier: MIT
# Programs that gputap did not start, with the shim on by the administrator's step or the user's.
# shellcheck source=selftests/shim/common.sh
source selftests/shim/common.sh

readonly TOOL=$O/selftests/shim/stall_tool

turn_on_for_all() {
	on_exit 'rm /etc/ld.so.preload'
	echo "$O/lib/gputap/\$PLATFORM/libgputap-shim.so" >/etc/ld.so.preload
}

# Usage: launches [OPTION]...
launches() {
	query '[.rows[] | "\(.kernel) \(.launches)"] | sort | join(" ")' --by kernel "$@"
}

test_the_past_has_the_lines_and_launches_of_a_program_that_has_ended() {
	# The programs of other tests have launched within the hour too.
	export GPUTAP_LOGS=$PWD
	turn_on_for_all
	start holder --no-shim
	wait_for_message holder "$GPU1.*in ring mode"
	expect_status 0 "$APP-linked" start load "$PAIR" list regular append plain reduce \
		list regular append plain gather execute 3 wait drain unload \
		opencl start binary "$PAIR" build gpu 1 build run reduce 2 drain
	expect_eq "$(cat stdout stderr)" 'done'

	expect_status 0 gputap record --last 1h
	expect_eq "$(reported_lines -D "$GPU0")" "$(expected_lines 0 gather)"
	expect_eq "$(reported_lines -D "$GPU1")" "$(expected_lines 1 reduce)"
	expect_eq "$(query '.records > 0' -D "$GPU1")" true
	expect_eq "$(launches -D "$GPU0")" 'gather 3'
	expect_eq "$(launches -D "$GPU1")" 'reduce 2'
	stop holder
}

test_a_running_program_has_the_lines_of_code_that_it_loaded_before() {
	LD_PRELOAD=$O/lib/gputap/libgputap-shim.so "$APP-opened" start load "$PAIR" \
		shell 'touch loaded; until [ -e go ]; do sleep 0.1; done' run gather 2 drain &
	wait_for test -e loaded
	start gputap -D "$GPU0" -p $!
	wait_for_message gputap 'in ring mode'
	touch go
	expect_end gputap 0
	expect_lines 0 gather
	expect_eq "$(launches)" 'gather 2'
}

test_other_profilers_share_but_not_direct_mode_or_a_set_id_program() {
	turn_on_for_all
	expect_status 0 "$TOOL" 0 80 "$TOOL 0 80 'gpuctl burst 10'"
	expect_eq "$(cat stdout stderr | uniq -c | xargs)" '2 80 records, 0 missing, 0 bad'

	expect_status 0 gputap record --direct -D "$GPU0" -- cat /sys/module/gputap/refcnt
	expect_eq "$(<stdout)" 0

	install -m 2755 -g 65534 "$TOOL" set-id
	expect_status 0 ./set-id 0 0 'cat /sys/module/gputap/refcnt'
	expect_eq "$(head -1 stdout)" 0

	unload_module
	expect_status 0 "$TOOL" 0 80 'gpuctl burst 10'
	expect_eq "$(cat stdout stderr)" '80 records, 0 missing, 0 bad'
}

run_tests
