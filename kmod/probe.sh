#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Usage: probe.sh KERNEL_SOURCE KERNEL_BUILD
# Prints a compiler flag for each gap of this kernel that compat.h must fill, or TOO_OLD if it has
# one that cannot be filled. A kernel's version cannot tell, since vendors backport.
headers=$1/include/linux
exports=$2/Module.symvers

# Usage: has FILE PATTERN
has() {
	grep -qswE "$2" "$1"
}

if ! has "$headers/kthread.h" kthread_use_mm || ! has "$headers/mm.h" vm_insert_pages ||
	! has "$headers/mmap_lock.h" mmap_read_lock; then
	echo TOO_OLD
fi
has "$headers/fdtable.h" close_fd || echo -DLACKS_CLOSE_FD
has "$exports" int_active_memcg || echo -DLACKS_SET_ACTIVE_MEMCG
has "$headers/sched/signal.h" clear_notify_signal || echo -DLACKS_CLEAR_NOTIFY_SIGNAL
has "$exports" __fput_sync || echo -DLACKS_FPUT_SYNC
has "$headers/mm.h" vm_flags_mod || echo -DLACKS_VM_FLAGS_MOD
! has "$headers/eventfd.h" 'eventfd_signal\(struct eventfd_ctx \*ctx,' || echo -DEVENTFD_TAKES_COUNT
has "$headers/fs.h" exe_file_allow_write_access || echo -DLACKS_EXE_FILE_ALLOW_WRITE_ACCESS
