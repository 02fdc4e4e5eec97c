#!/bin/bash
# SPDX-License-Identifier: MIT
# What is private stays so: the modes of outputs, the source that is shown, and formulas in CSV.
# record/privileges_test.sh has the checks that need several users.
source selftests/symbol/common.sh

umask 022

# Usage: capture_naming FOLDER FILE. The hot line is line 8 of FOLDER/FILE, of 4 and 5 characters.
capture_naming() {
	rename pair /src "$1" | rename - mix.h "$2" >binary
	import_at binary "$(printf %x $((MIX << 3)))"
}

write_marker() {
	mkdir -p "$(dirname "$1")"
	seq -f MARKER%g 20 >"$1"
}

# Usage: expect_left_out REASON [OPTION]...
expect_left_out() {
	expect_status 0 gputap report --format html "${@:2}" "$test_folder/capture"
	expect_no_grep 'MARKER|:x:[0-9]+:' stdout
	expect_grep "is left out: $1" stdout
	expect_grep "warning: the source file .* is left out: $1" stderr
	PATH=${PATH%%:*} expect_status 0 gputap annotate "${@:2}" reduce "$test_folder/capture"
	expect_no_grep 'MARKER|:x:[0-9]+:' stdout
	expect_grep "is left out: $1" stderr
}

test_outputs_are_as_private_as_their_inputs() {
	head -c 64 /dev/zero >records
	gputap import --from stall-raw --layout xe2 --raw -o open records
	gputap import --from stall-raw --layout xe2 --binary pair -o code records
	gputap import --from stall-raw --layout xe2 -o piped <(cat records)
	install -m 600 open closed
	install -m 640 open group
	install -m 600 pair closed.zebin
	expect_eq "$(stat -c %a open code piped | xargs)" '644 600 600'

	gputap export --to raw -o 1 open
	gputap export --to raw -o 2 closed
	gputap export --to raw -o - closed >./3
	gputap export --to pprof -o 4 open group
	gputap export --to perfetto -o 5 open closed group
	gputap export --to pprof --binary closed.zebin -o 6 open
	gputap merge -o 7 open closed
	expect_eq "$(stat -c %a {1..7} | xargs)" '644 600 600 640 600 600 600'

	gputap report open >a
	gputap report --format html closed >b
	gputap report --format csv - <group >c
	gputap diff open closed >d
	import_at pair "$(printf %x $((MIX << 3)))"
	gputap annotate reduce capture >e
	expect_eq "$(stat -c %a {a..e} | xargs)" '644 600 640 600 600'

	echo earlier >log
	gputap report closed >>log 2>stderr
	expect_grep 'its mode is now 0600' stderr
}

test_source_in_the_working_folder_goes_in_and_is_named() {
	capture_naming proj mix.h
	chmod 644 capture
	write_marker proj/mix.h
	chmod 600 proj/mix.h
	expect_status 0 gputap report --format html capture
	expect_grep MARKER stdout
	expect_grep "including lines of $(realpath proj/mix.h)$" stderr
	expect_eq "$(stat -c %a stdout)" 600
}

test_a_file_that_is_no_source_code_is_left_out() {
	capture_naming /etc group
	expect_left_out 'it is not named as source code' --source-dir /etc
	capture_naming proj mix.h
	write_marker proj/token
	ln -s token proj/mix.h
	expect_left_out 'it is not named as source code'
	rm proj/mix.h
	mkfifo proj/mix.h
	expect_left_out 'it is not a regular file'
	capture_naming .ssh mix.h
	write_marker .ssh/mix.h
	expect_left_out 'it is hidden'
}

# The name of the other folder begins with that of the working folder.
test_neither_dots_nor_links_lead_out_of_the_folder() {
	write_marker w2/mix.h
	mkdir w
	capture_naming ../o mix.h
	ln -s w2 o
	(cd w && expect_left_out 'it lies outside the working folder and' --source-dir .)
	capture_naming proj mix.h
	ln -s ../w2 w/proj
	cd w
	expect_left_out 'it lies outside the working folder;'
	expect_status 0 gputap report --format html --source-dir ../w2 ../capture
	expect_grep MARKER stdout
}

test_csv_guards_each_place_where_a_formula_can_begin() {
	local -A cells=(['  =1+1']="  '=1+1" ['a;=1+1']="a;'=1+1" ['a; -11']="a; '-11"
		['a;"@11']="\"a;\"\"'@11\"" ['a =1+1']="a '=1+1" ['f< -1>']='f< -1>')
	local name

	for name in "${!cells[@]}"; do
		rename pair reduce "$name" >binary
		import_at binary "$(printf %x $((MIX << 3)))"
		expect_eq "$(gputap report --format csv capture | tail -1 | cut -d, -f5)" "${cells[$name]}"
	done
}

run_tests
