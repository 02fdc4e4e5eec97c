#!/bin/bash
# SPDX-License-Identifier: MIT
# gputap's privileges do not open source files to the maker of a capture, or outputs to a group.
source selftests/symbol/common.sh

readonly USER_ID=65534

umask 022

make_project() {
	chmod 755 .
	rename pair /src proj >binary
	import_at binary "$(printf %x $((MIX << 3)))"
	mkdir proj
	seq -f MARKER%g 20 >proj/mix.h
}

# Usage: expect_page included|REASON GPUTAP...
expect_page() {
	expect_status 0 "${@:2}" report --format html capture
	if [[ $1 == included ]]; then
		expect_grep MARKER stdout
	else
		expect_no_grep MARKER stdout
		expect_grep "is left out: $1" stderr
	fi
}

# One project serves all checks, since making it is slow in a guest.
test_source_is_what_each_user_could_read_alone() {
	make_project
	chmod 644 capture
	chmod 700 proj
	expect_page 'the user who ran sudo may not' env SUDO_UID=$USER_ID gputap
	chmod 600 proj/mix.h
	chown $USER_ID proj
	expect_page 'the user who ran sudo may not' env SUDO_UID=$USER_ID gputap

	cp "$PLAIN_GPUTAP" .
	setcap cap_dac_read_search=ep gputap
	expect_page 'it cannot be read: Permission denied' \
		setpriv --reuid $USER_ID --regid $USER_ID --clear-groups ./gputap

	chown $USER_ID capture
	expect_page "user $USER_ID owns the capture" gputap
	chown $USER_ID proj/mix.h
	expect_page included env SUDO_UID=$USER_ID gputap
	chmod 700 .
	expect_page "user $USER_ID owns the capture" gputap
}

test_the_rights_of_one_group_do_not_go_to_another() {
	install -m 640 -g $USER_ID /dev/null records
	gputap import --from stall-raw --layout xe2 -o capture records
	expect_eq "$(stat -c %a capture)" 600
}

run_tests
