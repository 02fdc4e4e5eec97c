// SPDX-License-Identifier: GPL-2.0
/* Counts the memory of rings against the module's limit and the publisher's RLIMIT_MEMLOCK. */
#include <linux/capability.h>
#include <linux/cred.h>
#include <linux/memcontrol.h>
#include <linux/moduleparam.h>
#include <linux/sched/signal.h>
#include <linux/sched/user.h>
#include <linux/sizes.h>

#include "quota.h"

static unsigned int max_ring_mib = 1024;
module_param(max_ring_mib, uint, 0644);
MODULE_PARM_DESC(max_ring_mib, "Largest ring, in MiB (default: 1024)");

static unsigned int max_total_mib = 4096;
module_param(max_total_mib, uint, 0644);
MODULE_PARM_DESC(max_total_mib, "Most memory for all rings together, in MiB (default: 4096)");

/* The pages of all rings. Those of an ended stream count until its last file is released. */
static atomic_long_t total_pages;

u64 gputap_quota_max_ring_bytes(void)
{
	return (u64)READ_ONCE(max_ring_mib) * SZ_1M;
}

static u64 max_total_bytes(void)
{
	return (u64)READ_ONCE(max_total_mib) * SZ_1M;
}

void gputap_quota_describe(struct gputap_ioc_info *info)
{
	info->max_ring_bytes = gputap_quota_max_ring_bytes();
	info->max_total_bytes = max_total_bytes();
	info->total_bytes = (u64)atomic_long_read(&total_pages) << PAGE_SHIFT;
}

void gputap_quota_init(struct gputap_quota *quota)
{
	*quota = (struct gputap_quota){
		.cred = get_current_cred(),
		.memcg = get_mem_cgroup_from_mm(current->mm),
		.counts_as_locked = !perfmon_capable() && !capable(CAP_IPC_LOCK),
		.max_locked_pages = rlimit(RLIMIT_MEMLOCK) >> PAGE_SHIFT,
	};
}

/* Add @pages to @count, unless that would take it above @limit. */
static bool add_within_limit(atomic_long_t *count, long pages, u64 limit)
{
	long old = atomic_long_read(count);

	do {
		if ((u64)old + pages > limit)
			return false;
	} while (!atomic_long_try_cmpxchg(count, &old, old + pages));
	return true;
}

static void uncharge_user(struct gputap_quota *quota, long pages)
{
	if (quota->counts_as_locked)
		atomic_long_sub(pages, &quota->cred->user->locked_vm);
}

/* The user's limit comes first, so that a refused user never takes from the total of all. */
int gputap_quota_charge(struct gputap_quota *quota, u64 bytes)
{
	long pages = bytes >> PAGE_SHIFT;

	if (quota->counts_as_locked &&
	    !add_within_limit(&quota->cred->user->locked_vm, pages, quota->max_locked_pages))
		return -EPERM;
	if (!add_within_limit(&total_pages, pages, max_total_bytes() >> PAGE_SHIFT)) {
		uncharge_user(quota, pages);
		return -EDQUOT;
	}
	WRITE_ONCE(quota->bytes, bytes);
	return 0;
}

void gputap_quota_release(struct gputap_quota *quota)
{
	long pages = quota->bytes >> PAGE_SHIFT;

	atomic_long_sub(pages, &total_pages);
	uncharge_user(quota, pages);
	mem_cgroup_put(quota->memcg);
	put_cred(quota->cred);
}
