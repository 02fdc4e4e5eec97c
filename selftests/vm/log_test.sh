#!/bin/bash
# SPDX-License-Identifier: MIT
# Runs on the host. Shows that check-log.sh fails on each kind of fault, and on nothing else.
set -u

here=$(dirname "$(realpath "$0")")
root=$("$here/root.sh") || exit
# The helpers read variables that they never set.
set +u
# shellcheck source=/dev/null
source "$root/usr/src/linux-tools/tools/testing/selftests/kselftest/ktap_helpers.sh"

faults=(
	'WARNING: kernel/exit.c:912 at do_exit+0x81f/0xa80, CPU#0: busybox/1'
	'WARNING: CPU: 1 PID: 93 at mm/page_alloc.c:4727 __alloc_pages_noprof+0x2ae/0x350'
	'------------[ cut here ]------------'
	'Call Trace:'
	'kernel BUG at mm/slub.c:553!'
	'BUG: kernel NULL pointer dereference, address: 0000000000000008'
	'BUG: sleeping function called from invalid context at kernel/locking/mutex.c:562'
	'Oops: 0002 [#1] SMP NOPTI'
	'Kernel panic - not syncing: Attempted to kill init! exitcode=0x00000100'
	'INFO: task rmmod:214 blocked for more than 120 seconds.'
	'rcu: INFO: rcu_preempt self-detected stall on CPU'
	'rcu: INFO: rcu_preempt detected stalls on CPUs/tasks:'
	'watchdog: BUG: soft lockup - CPU#1 stuck for 26s! [cat:190]'
	'WARNING: possible circular locking dependency detected'
	'INFO: trying to register non-static key.'
	'BUG: KASAN: slab-use-after-free in vfs_read+0x1a4/0x910'
	'UBSAN: shift-out-of-bounds in lib/bitmap.c:120:14'
	'kmemleak: 2 new suspected memory leaks (see /sys/kernel/debug/kmemleak)'
	'xe 0000:00:02.0: [drm] *ERROR* Driver-FLR-teardown wait completion failed! -110'
)
harmless=(
	'Kernel command line: console=ttyS0 panic=-1 mitigations=off'
	'tsc: Fast TSC calibration failed'
	'rcu: Preemptible hierarchical RCU implementation.'
	'Setting dangerous option gsc_firmware_path - tainting kernel'
	'loading out-of-tree module taints kernel.'
	'PM: suspend debug: Waiting for 1 second(s).'
	'DEBUG: a word that merely ends like a fault'
	'xe 0000:00:02.0: [drm] Tile0: GT0: reset done'
)

log=$(mktemp) || exit
trap 'rm -f "$log"' EXIT

# As the serial console writes them.
write_log() {
	printf '[    1.234567] %s\r\n' "$@" >"$log"
}

# Usage: expect NAME STATUS OUTPUT
expect() {
	local output status

	output=$("$here/check-log.sh" "$log" 2>/dev/null)
	status=$?
	if [[ $status == "$2" && $output == "$3" ]]; then
		ktap_test_pass "${1//#/}"
	else
		ktap_print_msg "status $status, output '$output'"
		ktap_test_fail "${1//#/}"
	fi
}

ktap_print_header
ktap_set_plan $((${#faults[@]} + 4))

for fault in "${faults[@]}"; do
	write_log "${harmless[@]}" "$fault" "${harmless[@]}"
	expect "fails on: $fault" 1 "[    1.234567] $fault"
done

write_log "${harmless[@]}"
expect "a clean log passes" 0 ""

printf '\0\377\nBUG: last' >>"$log"
expect "binary noise and an unfinished line hide nothing" 1 "BUG: last"

: >"$log"
expect "an empty log fails" 2 ""

rm "$log"
expect "a missing log fails" 2 ""

ktap_finished
