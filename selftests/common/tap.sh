# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# For shell tests: define functions named test_*, and end the file with `run_tests`. Each runs in a
# subshell of its own under `set -e`, in an empty folder that is removed afterwards. Its output is
# shown only if it fails. If the file defines `setup` or `teardown`, they run around each test.

: "${O:?set O to the absolute path of the build folder}"
# shellcheck source=/dev/null
source "$O/selftests/include/kselftest/ktap_helpers.sh"

# shellcheck disable=SC2034 # For the tests.
TOP=$PWD GPUTAP_KO=$O/selftests/kmod-$(uname -r)/gputap.ko

fail() {
	echo "$*" >&2
	exit 1
}

# Only for a feature that a real GPU lacks: `make check` takes a skip for a failure.
skip() {
	echo "$*" >"$folder.skip"
	exit "$KSFT_SKIP"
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

run_one_test() {
	set -eEuo pipefail
	trap 'echo "${BASH_SOURCE[0]}:$LINENO: $BASH_COMMAND failed" >&2' ERR
	cd "$2"
	! declare -F teardown >/dev/null || trap teardown EXIT
	! declare -F setup >/dev/null || setup
	"$1"
}

# Runs every test, or those whose names match the pattern in $ONLY.
run_tests() {
	local tests test folder status

	mapfile -t tests < <(compgen -A function test_ | grep -E -- "${ONLY:-.}")
	ktap_print_header
	ktap_set_plan "${#tests[@]}"
	for test in "${tests[@]}"; do
		folder=$(mktemp -d)
		# Not as a condition, where the shell would ignore `set -e`.
		(run_one_test "$test" "$folder") >"$folder.log" 2>&1 </dev/null
		status=$?
		if ((status == 0)); then
			ktap_test_pass "${test#test_}"
		elif ((status == KSFT_SKIP)) && [[ -e $folder.skip ]]; then
			ktap_test_skip "${test#test_} ($(<"$folder.skip"))"
		else
			sed 's/^/# /' "$folder.log"
			ktap_test_fail "${test#test_}"
		fi
		rm -rf "$folder" "$folder".{log,skip}
	done
	ktap_finished
}
