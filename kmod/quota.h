/* SPDX-License-Identifier: GPL-2.0 */
/* The limits on the memory of rings: the module's parameters, and those of the publisher. */
#ifndef GPUTAP_QUOTA_H
#define GPUTAP_QUOTA_H

#include <linux/gputap.h>

/**
 * struct gputap_quota - who pays for one ring
 * @cred: the publisher's credentials, which name its user
 * @memcg: the publisher's memory cgroup, which the pages are charged to
 * @counts_as_locked: the publisher is unprivileged, so the ring counts as the user's locked memory
 * @max_locked_pages: the publisher's RLIMIT_MEMLOCK
 * @bytes: what has been charged; 0 before that
 */
struct gputap_quota {
	const struct cred *cred;
	struct mem_cgroup *memcg;
	bool counts_as_locked;
	unsigned long max_locked_pages;
	u64 bytes;
};

u64 gputap_quota_max_ring_bytes(void);
void gputap_quota_describe(struct gputap_ioc_info *info);

/* The publisher calls the first. Any task may then charge once, and one must release. */
void gputap_quota_init(struct gputap_quota *quota);
int gputap_quota_charge(struct gputap_quota *quota, u64 bytes);
void gputap_quota_release(struct gputap_quota *quota);

#endif /* GPUTAP_QUOTA_H */
