#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: run-tests.sh [--sanitized] [--insmod] TEST...
# Runs each test on this machine, which is the host or a guest, and frames its TAP for tally.awk.
# --sanitized makes `gputap` the command with sanitizers, and --insmod loads the module first.
set -uo pipefail

if [[ ${1-} == --sanitized ]]; then
	[[ -x $O/sanitized-bin/gputap ]] || { echo "run 'make sanitized' first" && exit 1; }
	PATH=$O/sanitized-bin:$PATH
	shift
fi
if [[ ${1-} == --insmod ]]; then
	insmod "$O/selftests/kmod-$(uname -r)/gputap.ko" || exit 1
	shift
fi

for test in "$@"; do
	name=${test#*selftests/}
	echo "=== begin $name"
	start=$SECONDS
	if [[ $test == *.sh ]]; then
		bash "$test"
	else
		"$test"
	fi 2>&1 </dev/null
	echo "=== end $name: status $?, $((SECONDS - start)) s"
done
