#!/bin/bash
# SPDX-License-Identifier: MIT
# top names the code of a program that was running before it, and not that of one with no log.
# shellcheck source=selftests/shim/common.sh
source selftests/shim/common.sh
source selftests/common/screen.sh

readonly ROW='^ +[0-9.]+%  [a-z_]+ [0-9]+% +' LOAD='^ +[0-9.]+% +'

test_names_processes_and_lines_and_marks_what_is_in_doubt() {
	local logged stranger line

	ln -s "$APP-linked" $'a\e[2J%s'
	LD_PRELOAD=$O/lib/gputap/libgputap-shim.so ./$'a\e[2J%s' start load "$PAIR" \
		shell 'touch loaded' loop run gather 1 drain &
	logged=$!
	mkfifo go
	"$APP-linked" start load "$PAIR" shell 'touch waiting; read -r line <go' \
		loop run gather 1 drain &
	stranger=$!
	wait_for test -e loaded -a -e waiting
	start_top 80 30 -D "$GPU0" -e stall

	wait_for_screen "$ROW"'a\\x1b\[2J%s \('"$logged"'\) +[a-z.]+:[0-9]+ in gather$'
	cat shown
	expect_grep "$LOAD$logged +"'a\\x1b\[2J%s$' shown
	expect_no_grep 'contended|no log' shown
	line=$(grep -Eom1 '[a-z.]+:[0-9]+ in' shown | tr : ' ')
	grep -Eq "^gather [0-9]+ ${line% in}$" <<<"$LINE_TABLE"

	echo >go
	wait_for_screen "$ROW.*\[contended\] [a-z.]+:[0-9]+ in gather$"
	cat shown
	wait_for_screen "$LOAD$stranger  no log  app-linked$"
	expect_grep "^  (To give a process a log.* )?LD_PRELOAD=/" shown

	kill "$logged"
	wait_for_screen "$ROW\[other\] app-linked \($stranger\)$"
	cat shown
	expect_no_grep gather shown
	screen send-keys q
	wait_for_screen '^ended'
	expect_eq "$(<status)" 0
}

run_tests
