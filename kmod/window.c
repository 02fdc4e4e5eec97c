// SPDX-License-Identifier: GPL-2.0
/*
 * The drivers' stream files have ->read and no ->read_iter, so they copy to user addresses only,
 * and a module cannot create an address space. This file takes one from a helper process that is
 * killed before its first instruction. Once the drivers have ->read_iter, kernel_read() replaces
 * all of it.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/anon_inodes.h>
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/kthread.h>
#include <linux/mman.h>
#include <linux/module.h>
#include <linux/sched/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/umh.h>

#include "compat.h"
#include "ring.h"
#include "window.h"

#define DONOR_EXIT_TIMEOUT (10 * HZ)

static char donor[256] = "/bin/true";
module_param_string(donor, donor, sizeof(donor), 0644);
MODULE_PARM_DESC(donor,
		 "A program to load, and never run, for its address space (default: /bin/true)");

/* Runs in the helper, before its exec. The stop takes effect on the way to user mode. */
static int donor_init(struct subprocess_info *info, struct cred *cred)
{
	struct task_struct **task = info->data;

	*task = get_task_struct(current);
	return send_sig(SIGSTOP, current, 1);
}

/* A donor that is still exiting would make the thread mm->owner, which dangles after the thread. */
static int donor_wait(struct mm_struct *mm)
{
	unsigned long deadline = jiffies + DONOR_EXIT_TIMEOUT;

	while (atomic_read(&mm->mm_users) > 1) {
		if (fatal_signal_pending(current))
			return -EINTR;
		if (time_after(jiffies, deadline))
			return -ETIMEDOUT;
		usleep_range(500, 1000);
	}
	return 0;
}

static int donor_take_mm(struct mm_struct **mm)
{
	char path[sizeof(donor)];
	char *argv[2] = { path, NULL };
	char *envp[1] = { NULL };
	struct task_struct *task = NULL;
	struct subprocess_info *info;
	int ret;

	kernel_param_lock(THIS_MODULE);
	strscpy(path, donor, sizeof(path));
	kernel_param_unlock(THIS_MODULE);
	/* echo leaves a newline in the parameter. */
	path[strcspn(path, "\n")] = '\0';

	info = call_usermodehelper_setup(path, argv, envp, GFP_KERNEL, donor_init, NULL, &task);
	if (!info)
		return -ENOMEM;

	/* With helpers compiled out this succeeds, and the callback never runs. */
	ret = call_usermodehelper_exec(info, UMH_WAIT_EXEC);
	if (task) {
		if (!ret)
			*mm = get_task_mm(task);
		send_sig(SIGKILL, task, 1);
		put_task_struct(task);
	}
	if (*mm)
		return donor_wait(*mm);
	if (ret == -ENOMEM)
		return ret;

	pr_warn_ratelimited("cannot load the donor %s: %pe\n", path, ERR_PTR(ret ?: -EPERM));
	return -ENOEXEC;
}

/* Every page is present from the start, so the driver's copy never faults under its locks. */
static int window_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct gputap_ring *ring = file->private_data;
	unsigned long count = vma_pages(vma);

	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP, VM_MAYEXEC);
	return vm_insert_pages(vma, vma->vm_start,
			       ring->pages + (ring->params.data_offset >> PAGE_SHIFT), &count);
}

static const struct file_operations window_fops = {
	.owner = THIS_MODULE,
	.mmap = window_mmap,
};

int gputap_window_open(struct gputap_window *window)
{
	return donor_take_mm(&window->mm);
}

void gputap_window_close(struct gputap_window *window)
{
	if (window->mm)
		mmput(window->mm);
	*window = (struct gputap_window){};
}

/*
 * A read that begins near the end of the data runs on into its second mapping. The thread makes the
 * file, since the publisher would be killed for it if the ring has just filled its cgroup.
 */
int gputap_window_enter(struct gputap_window *window, struct gputap_ring *ring)
{
	unsigned long address;
	struct file *file;

	kthread_use_mm(window->mm);
	file = anon_inode_getfile("[gputap_window]", &window_fops, ring, O_RDWR);
	if (IS_ERR(file))
		return PTR_ERR(file);

	address = vm_mmap(file, 0, ring->params.data_bytes + ring->params.read_max,
			  PROT_READ | PROT_WRITE, MAP_SHARED, 0);
	fput(file);
	if (IS_ERR_VALUE(address))
		return (long)address;
	window->data = (char __user *)address;
	return 0;
}

/* The pretended signal ends the wait of a driver that ignores O_NONBLOCK. */
ssize_t gputap_window_read(struct file *stream, char __user *to, size_t bytes)
{
	loff_t pos = 0;
	ssize_t ret;

	set_thread_flag(TIF_NOTIFY_SIGNAL);
	ret = stream->f_op->read(stream, to, bytes, &pos);
	clear_notify_signal();
	return ret;
}

void gputap_window_leave(struct gputap_window *window)
{
	kthread_unuse_mm(window->mm);
}
