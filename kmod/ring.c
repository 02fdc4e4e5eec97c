// SPDX-License-Identifier: GPL-2.0
/*
 * The ring's memory, its writer and the waking of its readers. The barriers are set out at
 * gputap_ring_push(), and Documentation/ring.md describes the whole protocol.
 */
#include <linux/device.h>
#include <linux/log2.h>
#include <linux/poll.h>
#include <linux/sched/mm.h>
#include <linux/sizes.h>
#include <linux/timekeeping.h>
#include <linux/uuid.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "ring.h"

/* Keeps a batch's length within 32 bits, whatever the parameters say. */
#define MAX_READ_BYTES SZ_1G

/* The memory that a ring occupies. The data is mapped twice, but counts once. */
static u64 ring_bytes(const struct gputap_ring *ring)
{
	return ring->params.data_offset + ring->params.data_bytes;
}

/* Check the sizes and lay out a ring for @gpu. The calling task is to pay for it. */
int gputap_ring_init(struct gputap_ring *ring, const struct gputap_ioc_attach *args,
		     const struct device *gpu)
{
	struct gputap_ring_params *params = &ring->params;

	if (hweight64(args->data_bytes) != 1 || !args->read_max ||
	    !IS_ALIGNED(args->read_max, PAGE_SIZE) || args->read_max > MAX_READ_BYTES ||
	    args->read_max > args->data_bytes / 2)
		return -EINVAL;
	if (!is_power_of_2(args->batch_count) || args->batch_count < GPUTAP_MIN_BATCHES ||
	    args->batch_count > GPUTAP_MAX_BATCHES)
		return -EINVAL;
	if (args->interval_ns < GPUTAP_MIN_INTERVAL_NS ||
	    args->interval_ns > GPUTAP_MAX_INTERVAL_NS)
		return -EINVAL;
	if (args->data_bytes > gputap_quota_max_ring_bytes() ||
	    args->data_bytes > (u64)(INT_MAX / 4) * PAGE_SIZE)
		return -E2BIG;

	generate_random_uuid(params->uuid);
	params->start_ns = ktime_get_ns();
	strscpy(params->device, dev_name(gpu), sizeof(params->device));
	params->batch_offset = PAGE_SIZE;
	params->data_offset = PAGE_SIZE + PAGE_ALIGN(args->batch_count * sizeof(*ring->batches));
	params->data_bytes = args->data_bytes;
	params->map_bytes = params->data_offset + 2 * params->data_bytes;
	params->read_max = args->read_max;
	params->interval_ns = args->interval_ns;
	params->batch_count = args->batch_count;
	params->desc = args->desc;

	/* dev_to_node() only reads, but its parameter is not const. */
	ring->node = dev_to_node((struct device *)gpu);
	spin_lock_init(&ring->lock);
	INIT_LIST_HEAD(&ring->waiters);
	gputap_quota_init(&ring->quota);
	return 0;
}

static int ring_alloc_pages(struct gputap_ring *ring)
{
	size_t mapped_pages = ring->params.map_bytes >> PAGE_SHIFT;
	size_t owned_pages = ring_bytes(ring) >> PAGE_SHIFT;
	size_t i;

	ring->pages = kvcalloc(mapped_pages, sizeof(*ring->pages), GPUTAP_GFP);
	if (!ring->pages)
		return -ENOMEM;

	for (i = 0; i < owned_pages; i++) {
		if (READ_ONCE(ring->cancelled))
			return -ECANCELED;
		ring->pages[i] = alloc_pages_node(ring->node, GFP_MAPPABLE(GPUTAP_GFP), 0);
		if (!ring->pages[i])
			return -ENOMEM;
		cond_resched();
	}
	/* List the data pages a second time, so that a batch that wraps is contiguous. */
	for (; i < mapped_pages; i++)
		ring->pages[i] = ring->pages[i - (mapped_pages - owned_pages)];
	return 0;
}

/* Allocate and map the pages, in any task. Call gputap_ring_free() even after a failure. */
int gputap_ring_alloc(struct gputap_ring *ring)
{
	const struct gputap_ring_params *params = &ring->params;
	struct mem_cgroup *own_memcg;
	void *base;
	int ret;

	ret = gputap_quota_charge(&ring->quota, ring_bytes(ring));
	if (ret)
		return ret;

	own_memcg = set_active_memcg(ring->quota.memcg);
	ret = ring_alloc_pages(ring);
	set_active_memcg(own_memcg);
	if (ret)
		return ret;

	base = vmap(ring->pages, params->map_bytes >> PAGE_SHIFT, VM_MAP, PAGE_KERNEL);
	if (!base)
		return -ENOMEM;
	ring->header = base;
	ring->batches = base + params->batch_offset;
	ring->data = base + params->data_offset;
	ring->header->params = *params;
	return 0;
}

void gputap_ring_free(struct gputap_ring *ring)
{
	size_t owned_pages = ring_bytes(ring) >> PAGE_SHIFT;
	size_t i;

	vunmap(ring->header);
	for (i = 0; ring->pages && i < owned_pages && ring->pages[i]; i++) {
		put_page(ring->pages[i]);
		cond_resched();
	}
	kvfree(ring->pages);
	gputap_quota_release(&ring->quota);
}

static struct gputap_ring_batch *ring_batch(struct gputap_ring *ring, u64 number)
{
	return &ring->batches[number & (ring->params.batch_count - 1)];
}

/*
 * A reader is ready when its watermark is reached, or when half of the descriptors are unread.
 * Without the second test, many small batches could be overwritten before they reach the watermark.
 */
static bool waiter_ready(const struct gputap_ring *ring, const struct gputap_waiter *waiter)
{
	u64 cursor = READ_ONCE(waiter->page->cursor);

	lockdep_assert_held(&ring->lock);
	return cursor < ring->head.pos &&
	       (ring->head.pos - cursor >= waiter->watermark || cursor < ring->backlog_pos);
}

static void waiter_wake(struct gputap_ring *ring, struct gputap_waiter *waiter, bool overflowed)
{
	bool ready = waiter_ready(ring, waiter);

	if (ready)
		wake_up_interruptible_poll(&waiter->queue, EPOLLIN | EPOLLRDNORM);
	if ((ready || overflowed) && waiter->started && waiter->eventfd)
		eventfd_signal(waiter->eventfd);
}

static void waiter_hang_up(struct gputap_waiter *waiter)
{
	wake_up_interruptible_all(&waiter->queue);
	if (waiter->eventfd)
		eventfd_signal(waiter->eventfd);
}

/*
 * Publish the @len bytes that the driver has written at the head as one batch.
 *
 * The writer never waits for a reader. A reader uses a batch first, and checks afterwards that it
 * was not overwritten meanwhile. Barriers with the same letter form a pair:
 *
 *   kernel                               reader (lib/stream/ring-backend.c)
 *
 *   STORE data and descriptor            LOAD-ACQUIRE state              (D)
 *   STORE-RELEASE data_head       (A)    LOAD-ACQUIRE batch_head         (B)
 *   STORE-RELEASE batch_head      (B)    LOAD descriptor
 *   smp_wmb()                     (C)    acquire fence                   (C)
 *   STORE the next batch, which may      LOAD batch_head; retry if the descriptor was reused
 *     overwrite an old one               LOAD data
 *   ...                                  acquire fence                   (C)
 *   STORE error                          LOAD data_head; discard the data if it was overwritten
 *   STORE-RELEASE state           (D)
 *
 * (A) The data is complete before data_head covers it. Only a reader that finds data by data_head
 *     needs the matching acquire; libgputap finds it by batch_head.
 * (B) A batch is complete before batch_head counts it.
 * (C) The heads are visible before anything is overwritten, so a reader that saw a new byte in an
 *     old batch also sees a head that tells it so.
 * (D) The last batch and the error are visible before the state says that the stream has ended.
 */
void gputap_ring_push(struct gputap_ring *ring, u32 len, u32 overflows, u32 lost_buffers,
		      u64 prev_ns, u64 now_ns)
{
	struct gputap_ring_position *head = &ring->head;
	u32 records = len / ring->params.desc.record_bytes;
	u32 half = ring->params.batch_count / 2;
	struct gputap_waiter *waiter;

	spin_lock(&ring->lock);
	*ring_batch(ring, head->batch) = (struct gputap_ring_batch){
		.pos = head->pos,
		.record = head->record,
		.time_ns = now_ns,
		.prev_time_ns = prev_ns,
		.hw_events = head->hw_events + overflows,
		.len = len,
		.records = records,
		.flags = (overflows ? GPUTAP_BATCH_OVERFLOW : 0) |
			 (lost_buffers ? GPUTAP_BATCH_BUFFER_LOST : 0),
		.lost_buffers = head->lost_buffers + lost_buffers,
	};
	head->batch++;
	head->pos += len;
	head->record += records;
	head->hw_events += overflows;
	head->lost_buffers += lost_buffers;
	if (head->batch >= half)
		ring->backlog_pos = ring_batch(ring, head->batch - half + 1)->pos;

	/* (A) The data is complete before data_head moves. Pairs with a reader's acquire. */
	smp_store_release(&ring->header->data_head, head->pos);
	/* (B) The batch is complete before it is counted. Pairs with a reader's acquire. */
	smp_store_release(&ring->header->batch_head, head->batch);
	/*
	 * (C) Both heads are visible before the next drain overwrites anything. Pairs with the
	 * fence between a reader's use of a batch and its second load of the heads.
	 */
	smp_wmb();

	list_for_each_entry(waiter, &ring->waiters, node)
		waiter_wake(ring, waiter, overflows);
	spin_unlock(&ring->lock);
}

/* Publish the end of the stream, and wake every reader. */
void gputap_ring_end(struct gputap_ring *ring, u32 state, int error, u64 end_ns)
{
	struct gputap_waiter *waiter;

	spin_lock(&ring->lock);
	ring->state = state;
	WRITE_ONCE(ring->header->error, error);
	WRITE_ONCE(ring->header->end_ns, end_ns);
	/* (D) The last batch and these two are visible first. Pairs with a reader's acquire. */
	smp_store_release(&ring->header->state, state);

	list_for_each_entry(waiter, &ring->waiters, node)
		waiter_hang_up(waiter);
	spin_unlock(&ring->lock);
}

struct gputap_ring_position gputap_ring_head(struct gputap_ring *ring)
{
	struct gputap_ring_position head;

	spin_lock(&ring->lock);
	head = ring->head;
	spin_unlock(&ring->lock);
	return head;
}

/* The start of the oldest batch that a reader would find intact, by binary search. */
static struct gputap_ring_position ring_oldest(struct gputap_ring *ring)
{
	u64 high = ring->head.batch;
	u64 low = high - min_t(u64, high, ring->params.batch_count - 1);
	const struct gputap_ring_batch *batch;

	while (low < high) {
		u64 middle = low + (high - low) / 2;

		if (ring->head.pos - ring_batch(ring, middle)->pos > gputap_ring_capacity(ring))
			low = middle + 1;
		else
			high = middle;
	}
	if (low == ring->head.batch)
		return ring->head;

	/*
	 * The totals before this batch are in the previous descriptor. A reader could not trust
	 * that one, as it is the next to be reused, but under the lock it cannot change.
	 */
	batch = ring_batch(ring, low);
	return (struct gputap_ring_position){
		.batch = low,
		.pos = batch->pos,
		.record = batch->record,
		.hw_events = low ? ring_batch(ring, low - 1)->hw_events : 0,
		.lost_buffers = low ? ring_batch(ring, low - 1)->lost_buffers : 0,
	};
}

/*
 * For a reader in the kernel: copy the descriptor of the batch that @at lies in. Returns -EAGAIN if
 * that batch is still to come. Returns -EOVERFLOW if the writer has overrun @at, and then moves @at
 * to the oldest intact batch.
 */
int gputap_ring_peek(struct gputap_ring *ring, struct gputap_ring_position *at,
		     struct gputap_ring_batch *batch)
{
	int ret = 0;

	spin_lock(&ring->lock);
	if (at->batch == ring->head.batch) {
		ret = -EAGAIN;
	} else if (ring->head.batch - at->batch >= ring->params.batch_count ||
		   ring->head.pos - at->pos > gputap_ring_capacity(ring)) {
		*at = ring_oldest(ring);
		ret = -EOVERFLOW;
	} else {
		*batch = *ring_batch(ring, at->batch);
	}
	spin_unlock(&ring->lock);
	return ret;
}

/* Whether the data from @pos on, which the caller has just read, cannot have been overwritten. */
bool gputap_ring_intact(struct gputap_ring *ring, u64 pos)
{
	/* (C) Finish those reads before loading the head. Pairs with the writer's smp_wmb(). */
	smp_rmb();
	return gputap_ring_head(ring).pos - pos <= gputap_ring_capacity(ring);
}

void gputap_waiter_add(struct gputap_ring *ring, struct gputap_waiter *waiter)
{
	spin_lock(&ring->lock);
	waiter->watermark = 1;
	WRITE_ONCE(waiter->page->cursor, ring->head.pos);
	list_add_tail(&waiter->node, &ring->waiters);
	spin_unlock(&ring->lock);
}

void gputap_waiter_remove(struct gputap_ring *ring, struct gputap_waiter *waiter)
{
	gputap_waiter_configure(ring, waiter, 1, NULL);

	spin_lock(&ring->lock);
	list_del_init(&waiter->node);
	waiter_hang_up(waiter);
	spin_unlock(&ring->lock);
}

bool gputap_waiter_removed(struct gputap_ring *ring, struct gputap_waiter *waiter)
{
	bool removed;

	spin_lock(&ring->lock);
	removed = list_empty(&waiter->node);
	spin_unlock(&ring->lock);
	return removed;
}

/* Takes over the reference to @eventfd. A reader that is ready already is woken at once. */
void gputap_waiter_configure(struct gputap_ring *ring, struct gputap_waiter *waiter, u64 watermark,
			     struct eventfd_ctx *eventfd)
{
	spin_lock(&ring->lock);
	waiter->watermark = watermark;
	swap(waiter->eventfd, eventfd);
	if (ring->state == GPUTAP_STATE_RUNNING)
		waiter_wake(ring, waiter, false);
	else
		waiter_hang_up(waiter);
	spin_unlock(&ring->lock);

	if (eventfd)
		eventfd_ctx_put(eventfd);
}

/* Put the reader's cursor at the head, or with @history at the oldest batch, and return that. */
struct gputap_ring_position gputap_waiter_start(struct gputap_ring *ring,
						struct gputap_waiter *waiter, bool history)
{
	struct gputap_ring_position at;

	spin_lock(&ring->lock);
	at = history ? ring_oldest(ring) : ring->head;
	WRITE_ONCE(waiter->page->cursor, at.pos);
	waiter->started = true;
	waiter_wake(ring, waiter, false);
	spin_unlock(&ring->lock);
	return at;
}

void gputap_waiter_stop(struct gputap_ring *ring, struct gputap_waiter *waiter)
{
	spin_lock(&ring->lock);
	waiter->started = false;
	spin_unlock(&ring->lock);
}

__poll_t gputap_waiter_poll(struct gputap_ring *ring, struct gputap_waiter *waiter)
{
	__poll_t events = 0;

	spin_lock(&ring->lock);
	if (waiter_ready(ring, waiter))
		events |= EPOLLIN | EPOLLRDNORM;
	if (ring->state != GPUTAP_STATE_RUNNING || list_empty(&waiter->node))
		events |= EPOLLHUP;
	spin_unlock(&ring->lock);
	return events;
}
