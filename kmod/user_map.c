// SPDX-License-Identifier: GPL-2.0
/*
 * Maps the ring at a user address, so that a kernel thread can read a driver's file into it.
 *
 * The drivers' stream files have ->read and no ->read_iter, so they copy to user addresses only,
 * and a module cannot create an address space. This file takes one from a usermode helper, which is
 * killed before its first instruction. The parameter "donor" names the helper's program. Once the
 * drivers have ->read_iter, kernel_read() replaces all of this.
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
#include "user_map.h"

#define HELPER_EXIT_TIMEOUT (10 * HZ)

static char donor[256] = "/bin/true";
module_param_string(donor, donor, sizeof(donor), 0644);
MODULE_PARM_DESC(donor,
		 "A program to load, and never run, for its address space (default: /bin/true)");

/* Runs in the helper before its exec. SIGSTOP stops it before it first enters user mode. */
static int helper_init(struct subprocess_info *info, struct cred *cred)
{
	struct task_struct **task = info->data;

	*task = get_task_struct(current);
	return send_sig(SIGSTOP, current, 1);
}

/*
 * Wait until the helper has left @mm. If it exited later, our thread would become mm->owner, and
 * that pointer would dangle once the thread exits.
 */
static int helper_wait_for_exit(struct mm_struct *mm)
{
	unsigned long deadline = jiffies + HELPER_EXIT_TIMEOUT;

	while (atomic_read(&mm->mm_users) > 1) {
		if (time_after(jiffies, deadline))
			return -ETIMEDOUT;
		usleep_range(500, 1000);
	}
	return 0;
}

/* Start the helper, take a reference to its address space, and kill it. */
static int take_helper_mm(struct mm_struct **mm)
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

	info = call_usermodehelper_setup(path, argv, envp, GFP_KERNEL, helper_init, NULL, &task);
	if (!info)
		return -ENOMEM;

	/* If the kernel has usermode helpers disabled, this succeeds and @task stays NULL. */
	ret = call_usermodehelper_exec(info, UMH_WAIT_EXEC);
	if (task) {
		if (!ret)
			*mm = get_task_mm(task);
		send_sig(SIGKILL, task, 1);
		put_task_struct(task);
	}
	if (*mm)
		return helper_wait_for_exit(*mm);
	if (ret == -ENOMEM)
		return ret;

	pr_warn_ratelimited("cannot load the donor %s: %pe\n", path, ERR_PTR(ret ?: -EPERM));
	return -ENOEXEC;
}

/* Every page is present from the start, so the driver's copy never faults under its locks. */
static int user_map_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct gputap_ring *ring = file->private_data;
	unsigned long count = vma_pages(vma);

	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP, VM_MAYEXEC);
	return vm_insert_pages(vma, vma->vm_start,
			       ring->pages + (ring->params.data_offset >> PAGE_SHIFT), &count);
}

static const struct file_operations user_map_fops = {
	.owner = THIS_MODULE,
	.mmap = user_map_mmap,
};

/*
 * Let go of the donor and of its dynamic loader. Else their file system would stay busy, and the
 * donor could not be written, with no process to show for it.
 */
static int drop_donor_files(struct mm_struct *mm)
{
	unsigned long start, end = 0;
	struct vm_area_struct *vma;
	struct file *program;
	bool has_file;
	int ret;

	/* Modules lack set_mm_exe_file(). Nobody else can reach this address space. */
	program = rcu_replace_pointer(mm->exe_file, NULL, true);
	if (program) {
		exe_file_allow_write_access(program);
		fput(program);
	}

	/* One area at a time, because the vDSO can be sealed. */
	for (;;) {
		mmap_read_lock(mm);
		vma = find_vma(mm, end);
		if (!vma)
			break;
		start = vma->vm_start;
		end = vma->vm_end;
		has_file = vma->vm_file;
		mmap_read_unlock(mm);

		ret = has_file ? vm_munmap(start, end - start) : 0;
		if (ret)
			return ret;
	}
	mmap_read_unlock(mm);
	return 0;
}

/* Get an address space, and adopt it. */
int gputap_user_map_enter(struct gputap_user_map *user_map)
{
	int ret = take_helper_mm(&user_map->mm);

	if (ret)
		return ret;
	kthread_use_mm(user_map->mm);
	return drop_donor_files(user_map->mm);
}

/*
 * Map the ring's data. The mapping is read_max longer than the data, because a read near the end
 * continues into the second copy.
 */
int gputap_user_map_add_ring(struct gputap_user_map *user_map, struct gputap_ring *ring)
{
	unsigned long address;
	struct file *file;

	file = anon_inode_getfile("[gputap_user_map]", &user_map_fops, ring, O_RDWR);
	if (IS_ERR(file))
		return PTR_ERR(file);

	address = vm_mmap(file, 0, ring->params.data_bytes + ring->params.read_max,
			  PROT_READ | PROT_WRITE, MAP_SHARED, 0);
	fput(file);
	if (IS_ERR_VALUE(address))
		return (long)address;
	user_map->data = (char __user *)address;
	return 0;
}

/* Read without blocking. Some drivers ignore O_NONBLOCK, so make a signal appear pending. */
ssize_t gputap_user_map_read(struct file *stream, char __user *to, size_t bytes)
{
	loff_t pos = 0;
	ssize_t ret;

	set_thread_flag(TIF_NOTIFY_SIGNAL);
	ret = stream->f_op->read(stream, to, bytes, &pos);
	clear_notify_signal();
	return ret;
}

void gputap_user_map_leave(struct gputap_user_map *user_map)
{
	if (current->mm)
		kthread_unuse_mm(user_map->mm);
}

void gputap_user_map_free(struct gputap_user_map *user_map)
{
	if (user_map->mm)
		mmput(user_map->mm);
	*user_map = (struct gputap_user_map){};
}
