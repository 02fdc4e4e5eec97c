#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: check-log.sh FILE
# Prints the lines of a kernel log that report a fault, and fails if there is one. The taint mask
# cannot tell: the parameters that xe needs here taint the kernel by themselves.
set -euo pipefail

faults=(
	'\bWARNING\b' '\bBUG\b' '\bOops\b' 'Kernel panic' 'general protection fault'
	'\[ cut here \]' 'Call Trace:'
	'INFO: task .* blocked' 'INFO: rcu.* stall' 'hard LOCKUP'
	'INFO: trying to register non-static key' 'turning off the locking correctness validator'
	'\b(KASAN|KCSAN|KFENCE|UBSAN):' 'kmemleak: .* suspected memory leak'
	'\*ERROR\*'
)

if [[ ! -s ${1:-} ]]; then
	echo "check-log.sh: the kernel log '${1:-}' is missing or empty" >&2
	exit 2
fi
status=0
grep --text --extended-regexp "${faults[@]/#/--regexp=}" -- "$1" | tr -d '\r' || status=$?
case $status in
0) exit 1 ;;
1) exit 0 ;;
*) exit "$status" ;;
esac
