#!/bin/bash
# SPDX-License-Identifier: MIT
# Usage: debug.sh KDIR
# Runs the module's suite on the kernel that was built in KDIR, and then has kmemleak look.
set -euo pipefail

# In the guest. kmemleak reports an object only if it is 5 s old, and two scans have missed it.
if [[ $1 == --guest ]]; then
	selftests/run-tests.sh --insmod "${@:2}"
	rmmod gputap xe
	selftests/run-tests.sh selftests/kmod/bare_*_test.sh
	[[ ! -e /sys/module/gputap ]] || rmmod gputap
	sleep 6
	echo scan >/sys/kernel/debug/kmemleak
	echo scan >/sys/kernel/debug/kmemleak
	leaks=$(</sys/kernel/debug/kmemleak)
	echo "kmemleak: ${leaks:-no leak}"
	exit $((${#leaks} > 0))
fi

O=$(realpath "${O:-build}")
export O
if [[ ! -f $1/.config || ! -f $1/vmlinux ]]; then
	echo "debug.sh: set KDIR to a kernel that you have built; see Documentation/testing.md" >&2
	exit 2
fi
if missing=$(grep '^CONFIG' selftests/config | grep -vxFf "$1/.config"); then
	echo "debug.sh: the kernel in $1 lacks ${missing//$'\n'/ }" >&2
	exit 2
fi

make -s kmod KDIR="$1" KMOD_OUT="$O/selftests/kmod-$(<"$1/include/config/kernel.release")"
tests=()
for source in selftests/kmod/*_test.c; do
	[[ $source == */standin_* ]] || tests+=("$O/${source%.c}")
done
mkdir -p "$O/logs"
{
	status=0
	echo '=== machine debug'
	selftests/vm/run.sh --kernel-dir "$1" --gpus 2 --timeout 7200 -- \
		selftests/debug.sh --guest "${tests[@]}" || status=$?
	echo "=== left debug: status $status"
} 2>&1 | tee "$O/logs/debug"
awk -f selftests/tally.awk "$O/logs/debug"
