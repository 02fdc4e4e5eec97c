#!/bin/bash
# SPDX-License-Identifier: MIT
# What a program's log makes possible: names for programs that the recorder did not start or cannot
# reach. record/host_logs_test.c has the logs' own rules.
# shellcheck source=selftests/shim/common.sh
source selftests/shim/common.sh

readonly WITH_SHIM=(env "LD_PRELOAD=$O/lib/gputap/libgputap-shim.so")

# Usage: launches [OPTION]...
launches() {
	query '[.rows[] | "\(.kernel) \(.launches)"] | sort | join(" ")' --by kernel "$@"
}

# The first recorder only keeps the stream open. It reads other logs, so the program waits for nobody.
test_a_running_process_and_then_its_history() {
	local program

	mkdir logs
	GPUTAP_LOGS=$PWD/logs start keeper -D "$GPU0"
	export GPUTAP_LOGS=$PWD
	mkfifo go
	"${WITH_SHIM[@]}" "$APP-linked" start load "$PAIR" run gather 2 drain \
		shell 'touch ready; read -r line <go' mark solve run reduce 3 drain die &
	program=$!
	wait_for test -e ready
	wait_for has_records keeper.data "$(gpuctl produced)"
	start late -D "$GPU0" -p $program
	echo >go
	expect_end late 0
	expect_no_grep warning late.log
	expect_eq "$(reported_lines late.data --phase solve)" \
		"$(expected_lines 0 gather reduce | grep ^reduce)"
	expect_eq "$(launches late.data)" 'reduce 3'

	# With so long a slice, only the cut at the mark can keep the phases apart.
	expect_status 0 gputap record -D "$GPU0" --last 1h --slice 1h
	expect_eq "$(reported_lines --phase solve)" "$(reported_lines late.data --phase solve)"
	expect_eq "$(reported_lines)" "$(expected_lines 0 gather reduce)"
	expect_eq "$(launches)" 'gather 2 reduce 3'
}

test_a_daemon_in_other_namespaces_is_followed() {
	record "$APP-linked" daemon start load "$PAIR" close-logs mark solve run gather 1
	expect_grep 'the command has ended; recording until' stderr
	expect_lines 0 gather
	expect_eq "$(reported_lines --phase solve)" "$(<expected)"
}

# The holder reads other logs, as if the rank were another user's.
test_a_rank_that_finds_the_unit_taken_records_its_code() {
	unload_module
	mkdir logs
	GPUTAP_LOGS=$PWD/logs start holder -D "$GPU0"
	expect_status 0 gputap record -D "$GPU0" -- "$APP-linked" start load "$PAIR" run gather 1 drain
	expect_words "warning: recording only the command's code" stderr
	stop holder
	expect_eq "$(reported_lines holder.data gputap.data)" "$(expected_lines 0 gather)"
}

test_a_full_or_read_only_folder_does_not_harm_the_program() {
	export GPUTAP_LOGS=$PWD/logs
	mkdir logs
	mount -t tmpfs -o size=8k none logs
	on_exit "umount $PWD/logs"
	expect_status 0 gputap record -- "$APP-linked" start load "$PAIR" mark-often 100 run gather 1
	expect_words 'cannot copy a module to its log' stderr

	mount -o remount,ro logs
	expect_status 0 gputap record -- "$APP-linked" mark solve
	expect_words 'cannot write their logs .*read-only' stderr
}

run_tests
