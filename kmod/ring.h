/* SPDX-License-Identifier: GPL-2.0 */
/* The memory that readers map, the writer's half of the protocol, and wake-ups. */
#ifndef GPUTAP_RING_H
#define GPUTAP_RING_H

#include <linux/gfp.h>
#include <linux/gputap.h>
#include <linux/list.h>
#include <linux/spinlock.h>
#include <linux/wait.h>

#include "quota.h"

struct device;

/* Charge the publisher's cgroup. At its limit, fail with ENOMEM and do not run the OOM killer. */
#define GPUTAP_GFP (GFP_KERNEL_ACCOUNT | __GFP_ZERO | __GFP_RETRY_MAYFAIL | __GFP_NOWARN)

/**
 * struct gputap_ring - one stream's samples
 * @params: the kernel's own copy of @header->params
 * @quota: who pays for the pages
 * @node: the GPU's NUMA node, which the pages come from while it has any; or NUMA_NO_NODE
 * @cancelled: tells gputap_ring_alloc() to give up
 * @pages: every page of the mapping in order, so each data page is listed twice
 * @header: the kernel's mapping of @pages; the kernel never reads the header back
 * @batches: the batch descriptors in that mapping, which user space cannot write
 * @data: the records in that mapping
 * @lock: guards the fields below; the innermost lock of the module
 * @head: the end of the last batch
 * @backlog_pos: a reader whose cursor is below this has half of all descriptors unread
 * @state: GPUTAP_STATE_*
 * @waiters: a struct gputap_waiter for each reader
 */
struct gputap_ring {
	struct gputap_ring_params params;
	struct gputap_quota quota;
	int node;
	bool cancelled;
	struct page **pages;
	struct gputap_ring_header *header;
	struct gputap_ring_batch *batches;
	void *data;

	spinlock_t lock; /* see above */
	struct gputap_ring_position head;
	u64 backlog_pos;
	u32 state;
	struct list_head waiters;
};

/**
 * struct gputap_waiter - how one reader is woken
 * @page: holds the reader's cursor; user space can write it, so it is never trusted
 * @queue: for poll()
 * @node: in the ring's list. The ring's lock guards this field and those below.
 * @watermark: wake the reader when this many bytes are unread; at least 1
 * @eventfd: signalled as well as @queue, or NULL
 * @started: the reader wants samples now
 */
struct gputap_waiter {
	struct gputap_reader_page *page;
	wait_queue_head_t queue;
	struct list_head node;
	u64 watermark;
	struct eventfd_ctx *eventfd;
	bool started;
};

int gputap_ring_init(struct gputap_ring *ring, const struct gputap_ioc_attach *args,
		     const struct device *gpu);
int gputap_ring_alloc(struct gputap_ring *ring);
void gputap_ring_free(struct gputap_ring *ring);

/* Make a gputap_ring_alloc() that is running, or is still to run, fail soon. */
static inline void gputap_ring_cancel(struct gputap_ring *ring)
{
	WRITE_ONCE(ring->cancelled, true);
}

/* Where the next drain writes, as an offset into the data. For the writer alone. */
static inline size_t gputap_ring_write_offset(const struct gputap_ring *ring)
{
	return ring->head.pos & (ring->params.data_bytes - 1);
}

/* The bytes of history: all data but the part that the next drain may be overwriting. */
static inline u64 gputap_ring_capacity(const struct gputap_ring *ring)
{
	return ring->params.data_bytes - ring->params.read_max;
}

void gputap_ring_push(struct gputap_ring *ring, u32 len, u32 overflows, u32 lost_buffers,
		      u64 prev_ns, u64 now_ns);
void gputap_ring_end(struct gputap_ring *ring, u32 state, int error, u64 end_ns);
struct gputap_ring_position gputap_ring_head(struct gputap_ring *ring);
int gputap_ring_peek(struct gputap_ring *ring, struct gputap_ring_position *at,
		     struct gputap_ring_batch *batch);
bool gputap_ring_intact(struct gputap_ring *ring, u64 pos);

void gputap_waiter_add(struct gputap_ring *ring, struct gputap_waiter *waiter);
void gputap_waiter_remove(struct gputap_ring *ring, struct gputap_waiter *waiter);
bool gputap_waiter_removed(struct gputap_ring *ring, struct gputap_waiter *waiter);
void gputap_waiter_configure(struct gputap_ring *ring, struct gputap_waiter *waiter, u64 watermark,
			     struct eventfd_ctx *eventfd);
struct gputap_ring_position gputap_waiter_start(struct gputap_ring *ring,
						struct gputap_waiter *waiter, bool history);
void gputap_waiter_stop(struct gputap_ring *ring, struct gputap_waiter *waiter);
__poll_t gputap_waiter_poll(struct gputap_ring *ring, struct gputap_waiter *waiter);

#endif /* GPUTAP_RING_H */
