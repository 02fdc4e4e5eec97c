# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For shell tests: define functions named test_*, and end the file with `run_tests`. Each runs in a
# subshell of its own under `set -e`, in an empty folder that is removed afterwards. Its output is
# shown only if it fails. If the file defines `setup` or `teardown`, they run around each test.
#
# A command that fails also fails the test from inside $(...) or <(...), where the shell would drop
# its status. As with `set -e`, a condition may fail (`if`, `||`, wait_for). So check a program's
# output with expect_eq "$(program)" VALUE, and not with [[ $(program) == VALUE ]] || fail.
# A sanitizer's report fails the test wherever it comes from.

: "${O:?set O to the absolute path of the build folder}"
# shellcheck source=/dev/null
source "$O/selftests/include/kselftest/ktap_helpers.sh"

# shellcheck disable=SC2034 # For the tests.
TOP=$PWD GPUTAP_KO=$O/selftests/kmod-$(uname -r)/gputap.ko
# `gputap` may be the build with sanitizers. This one never is, so its memory can be measured and
# strace can trace it.
# shellcheck disable=SC2034
PLAIN_GPUTAP=$O/bin/gputap

# Usage: note_failure MESSAGE. A file holds it, since a subshell cannot end the test, and its
# standard error may be redirected.
note_failure() {
	echo "$*" >>"$test_folder.failures"
}

# Usage: fail MESSAGE
fail() {
	note_failure "$*"
	exit 1
}

# Usage: expect_eq ACTUAL EXPECTED
expect_eq() {
	[[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# Usage: expect_status STATUS CMD... Leaves CMD's output in the files stdout and stderr.
expect_status() {
	local status=0

	"${@:2}" >stdout 2>stderr || status=$?
	((status == $1)) || fail "'${*:2}' gave status $status, not $1: $(<stderr)"
}

# Usage: expect_grep PATTERN FILE, with an extended regular expression
expect_grep() {
	grep -Eq -- "$1" "$2" || fail "no '$1' in $2: $(<"$2")"
}

expect_no_grep() {
	[[ -r $2 ]] || fail "there is no $2"
	! grep -Eq -- "$1" "$2" || fail "unwanted '$1' in $2: $(<"$2")"
}

# Usage: wait_for CMD... Repeats CMD until it succeeds, for a minute at most.
wait_for() {
	local deadline=$((SECONDS + 60))

	until "$@"; do
		((SECONDS < deadline)) || fail "timed out waiting for '$*'"
		sleep 0.05
	done
}

# Usage: on_error STATUS COMMAND. The trap for a command that failed outside any condition.
on_error() {
	# The writer of a pipe dies of SIGPIPE if the reader, such as head, has seen enough.
	(($1 != 128 + 13 || BASH_SUBSHELL == test_depth)) || return 0
	note_failure "${BASH_SOURCE[1]}:${BASH_LINENO[0]}: status $1 from $2"
}

# Usage: run_one_test FUNCTION, in a subshell
run_one_test() {
	local sanitizer_options=exitcode=99:log_path=$test_folder.sanitizer

	export ASAN_OPTIONS=$sanitizer_options:handle_abort=1
	export UBSAN_OPTIONS=$sanitizer_options:print_stacktrace=1
	test_depth=$BASH_SUBSHELL
	set -eEuo pipefail
	trap 'on_error $? "$BASH_COMMAND"' ERR
	cd "$test_folder"
	! declare -F teardown >/dev/null || trap teardown EXIT
	! declare -F setup >/dev/null || setup
	"$1"
}

# Usage: report_test NAME STATUS
report_test() {
	local file failures=()

	for file in "$test_folder".{failures,sanitizer.*}; do
		[[ ! -e $file ]] || failures+=("$file")
	done
	if ((${#failures[@]} == 0 && $2 == 0)); then
		ktap_test_pass "$1"
	else
		sed 's/^/# /' "$test_folder.log" "${failures[@]}"
		ktap_test_fail "$1"
	fi
}

# Usage: only_in_full_run NAME... Leaves these tests to `make check-full`, as CI has no time for them.
only_in_full_run() {
	local name

	for name in "$@"; do
		declare -F "test_$name" >/dev/null || { echo "Bail out! There is no test $name." && exit 1; }
		[[ -n ${FULL_RUN-} ]] || unset -f "test_$name"
	done
}

# Runs every test, or those whose names match the pattern in $ONLY.
run_tests() {
	local tests test test_folder

	mapfile -t tests < <(compgen -A function test_ | grep -E -- "${ONLY:-.}")
	ktap_print_header
	ktap_set_plan "${#tests[@]}"
	for test in "${tests[@]}"; do
		test_folder=$(mktemp -d)
		# Not as a condition, where the shell would ignore `set -e`.
		(run_one_test "$test") >"$test_folder.log" 2>&1 </dev/null
		report_test "${test#test_}" $?
		rm -rf "$test_folder" "$test_folder".*
	done
	ktap_finished
}
