/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The module is written for the newest kernel. This header fills the gaps of older ones, which
 * probe.sh finds.
 */
#ifndef GPUTAP_COMPAT_H
#define GPUTAP_COMPAT_H

#include <linux/eventfd.h>
#include <linux/fdtable.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/version.h>

/* Unnecessary from Linux 5.11. */
#ifdef LACKS_CLOSE_FD
#define close_fd(fd) __close_fd(current->files, fd)
#endif

/* Unnecessary from Linux 5.11. The module's threads get no signals, so this flag is free too. */
#ifndef TIF_NOTIFY_SIGNAL
#define TIF_NOTIFY_SIGNAL TIF_SIGPENDING
#endif

/* Unnecessary from Linux 5.11. Before, a page that is charged to a cgroup cannot be mapped. */
#ifdef PG_kmemcg
#define GFP_MAPPABLE(gfp) ((gfp) & ~__GFP_ACCOUNT)
#else
#define GFP_MAPPABLE(gfp) (gfp)
#endif

/* Unnecessary from Linux 5.14. Before, modules lack a variable that it needs in an interrupt. */
#if defined(LACKS_SET_ACTIVE_MEMCG) && defined(CONFIG_MEMCG)
static inline struct mem_cgroup *gputap_set_active_memcg(struct mem_cgroup *memcg)
{
	struct mem_cgroup *old = current->active_memcg;

	current->active_memcg = memcg;
	return old;
}

#define set_active_memcg gputap_set_active_memcg
#endif

/* Unnecessary from Linux 5.18. */
#ifdef LACKS_CLEAR_NOTIFY_SIGNAL
static inline void clear_notify_signal(void)
{
	clear_thread_flag(TIF_NOTIFY_SIGNAL);
}
#endif

/* Unnecessary from Linux 6.3. */
#ifdef LACKS_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

/*
 * Unnecessary from Linux 6.6. Before, only a kernel thread could call it, and before 5.18 no module.
 * No header shows who may call it, so the version decides; what is done here is safe with a backport
 * too. Any other task releases the file on its way back to user mode.
 */
#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0)
static inline void gputap_fput_sync(struct file *file)
{
	if (!(current->flags & PF_KTHREAD)) {
		fput(file);
		return;
	}
#ifdef LACKS_FPUT_SYNC
	fput(file);
	flush_delayed_fput();
#else
	__fput_sync(file);
#endif
}

#define __fput_sync gputap_fput_sync
#endif

/* Unnecessary from Linux 6.8. */
#ifdef EVENTFD_TAKES_COUNT
#define eventfd_signal(ctx) eventfd_signal(ctx, 1)
#endif

/*
 * Unnecessary from Linux 6.14. Before 5.15, it is the mappings of a program that keep its file from
 * being written, and not mm->exe_file. To allow writes once more would keep it from ever running.
 */
#if defined(VM_DENYWRITE)
#define exe_file_allow_write_access(file) ((void)(file))
#elif defined(LACKS_EXE_FILE_ALLOW_WRITE_ACCESS)
#define exe_file_allow_write_access allow_write_access
#endif

/* Unnecessary from Linux 7.0. */
#ifndef kzalloc_obj
#define kzalloc_obj(obj, gfp) kzalloc(sizeof(obj), gfp)
#define kvmalloc_obj(obj, gfp) kvmalloc(sizeof(obj), gfp)
#endif

#endif /* GPUTAP_COMPAT_H */
