/* SPDX-License-Identifier: GPL-2.0 */
/* The module is written for the newest kernel. This header fills the gaps of older ones. */
#ifndef GPUTAP_COMPAT_H
#define GPUTAP_COMPAT_H

#include <linux/eventfd.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "gputap needs Linux 6.1 or later"
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

/* Only a kernel thread could call it. No driver of those kernels minds a deferred release. */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
#define __fput_sync (current->flags & PF_KTHREAD ? __fput_sync : fput)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 8, 0)
#define eventfd_signal(ctx) eventfd_signal(ctx, 1)
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 14, 0)
#define exe_file_allow_write_access allow_write_access
#endif

/* Unnecessary from Linux 7.0. Some stable series have it too, hence no version test. */
#ifndef kzalloc_obj
#define kzalloc_obj(obj, gfp) kzalloc(sizeof(obj), gfp)
#endif

#endif /* GPUTAP_COMPAT_H */
