// SPDX-License-Identifier: MIT
/* The reader's half of the ring protocol. Documentation/ring.md has it, and the lettered pairs. */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "stream/module.h"

#define load_acquire(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define load_relaxed(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define acquire_fence() __atomic_thread_fence(__ATOMIC_ACQUIRE)

/* A stream can end between the join and the start. Its successor will do, within reason. */
#define MAX_OPEN_TRIES 8
/* Overwritten batches in a row that show a reader to be slower than the writer. */
#define OVERRUN_LIMIT 2

struct ring_feed {
	struct feed feed;
	int fd;
	struct gputap_ring_params params;
	const struct gputap_ring_header *header;
	const struct gputap_ring_batch *batches;
	const unsigned char *data;
	struct gputap_reader_page *page;

	uint64_t seq; /* the batch to read next */
	struct gputap_ring_batch current; /* its unread rest */
	bool loaded; /* whether @current is valid */
	unsigned int overruns;
};

static struct ring_feed *to_ring(struct feed *feed)
{
	return container_of(feed, struct ring_feed, feed);
}

static int ring_error(const struct ring_feed *ring, uint32_t state)
{
	const char *device = ring->feed.info.device.text;
	int err = load_relaxed(ring->header->error) ?: -EPIPE;

	switch (state) {
	case GPUTAP_STATE_RUNNING:
		return 0;
	case GPUTAP_STATE_UNBOUND:
		return feed_fail_unbound(&ring->feed);
	case GPUTAP_STATE_SUSPENDED:
		return gputap_fail(err, "%s: the stream ended because the system went to sleep",
				   device);
	default:
		return feed_fail_read(&ring->feed, err);
	}
}

static bool descriptor_lapped(const struct ring_feed *ring, uint64_t seq, uint64_t head)
{
	return head - seq >= ring->params.batch_count;
}

/* False if the copy may be torn. */
static bool copy_descriptor(const struct ring_feed *ring, uint64_t seq,
			    struct gputap_ring_batch *copy)
{
	*copy = ring->batches[seq & (ring->params.batch_count - 1)];
	/* (C) The copy precedes the second look. Pairs with the writer's barrier after the heads. */
	acquire_fence();
	return !descriptor_lapped(ring, seq, load_relaxed(ring->header->batch_head));
}

/* 1 if there is a batch, as peek. */
static int load_batch(struct ring_feed *ring)
{
	while (!ring->loaded) {
		/* (D) Pairs with the release of state: an ended stream's last batch shows below. */
		uint32_t state = load_acquire(ring->header->state);
		/* (B) Pairs with the release of batch_head: batches before it are whole. */
		uint64_t head = load_acquire(ring->header->batch_head);

		if (ring->seq == head)
			return ring_error(ring, state);
		if (descriptor_lapped(ring, ring->seq, head))
			ring->seq = head - ring->params.batch_count + 1;
		ring->loaded = copy_descriptor(ring, ring->seq, &ring->current);
	}
	return 1;
}

/* How far the writer is ahead of the next unread byte. */
static uint64_t lag_bytes(const struct ring_feed *ring)
{
	return load_relaxed(ring->header->data_head) - ring->current.pos;
}

static uint64_t capacity_bytes(const struct ring_feed *ring)
{
	return ring->params.data_bytes - ring->params.read_max;
}

static void advance(struct ring_feed *ring, uint64_t records)
{
	struct gputap_ring_batch *batch = &ring->current;

	batch->pos += records * ring->params.desc.record_bytes;
	batch->record += records;
	batch->records -= records;
	if (!batch->records) {
		ring->loaded = false;
		ring->seq++;
	}
	__atomic_store_n(&ring->page->cursor, batch->pos, __ATOMIC_RELAXED);
}

/*
 * A reader that is slower than the writer would stay at the ring's edge, and lose every batch while
 * it holds it. So it gives up the older half, once, and gets whole batches again.
 */
static uint64_t tolerated_lag(const struct ring_feed *ring)
{
	if (ring->overruns < OVERRUN_LIMIT)
		return capacity_bytes(ring);
	return MAX(capacity_bytes(ring) / 2, ring->current.len);
}

static int ring_peek(struct feed *feed, struct gputap_batch *batch)
{
	struct ring_feed *ring = to_ring(feed);
	const struct gputap_ring_batch *current = &ring->current;
	int ret;

	while ((ret = load_batch(ring)) > 0 && lag_bytes(ring) > tolerated_lag(ring))
		advance(ring, current->records);
	if (ret <= 0)
		return ret;

	batch->data = ring->data + (current->pos & (ring->params.data_bytes - 1));
	batch->records = current->records;
	batch->position = current->record;
	batch->time_ns = current->time_ns;
	batch->prev_time_ns = current->prev_time_ns;
	batch->overflow_total = current->hw_events;
	batch->lost_buffer_total = current->lost_buffers;
	return 1;
}

static bool ring_consume(struct feed *feed, uint64_t records)
{
	struct ring_feed *ring = to_ring(feed);
	bool intact;

	/* (C) The caller's reads precede the second look. Pairs with the writer's barrier. */
	acquire_fence();
	intact = lag_bytes(ring) <= capacity_bytes(ring);
	ring->overruns = intact ? 0 : ring->overruns + 1;
	advance(ring, records);
	return intact;
}

static uint64_t ring_head(struct feed *feed)
{
	const struct ring_feed *ring = to_ring(feed);
	struct gputap_ring_batch last;
	uint64_t head;

	do {
		/* (B) As in load_batch(). */
		head = load_acquire(ring->header->batch_head);
		if (!head)
			return 0;
	} while (!copy_descriptor(ring, head - 1, &last));
	return last.record + last.records;
}

/* The other tiles' pumps run on while one tile is waited for. */
static int ring_flush(struct feed *const *feeds, uint32_t count, uint64_t *positions)
{
	int err = 0;
	uint32_t i;

	for (i = 0; i < count; i++) {
		struct ring_feed *ring = to_ring(feeds[i]);
		struct gputap_ioc_cut cut = {};

		if (ioctl(ring->fd, GPUTAP_IOC_FLUSH, &cut)) {
			err = gputap_fail(-errno, "cannot flush the stream: %s", strerror(errno));
			cut.at.record = ring_head(feeds[i]);
		}
		positions[i] = cut.at.record;
		err = err ?: ring_error(ring, load_acquire(ring->header->state));
	}
	return err;
}

static int ring_set_eventfd(struct feed *feed, int eventfd)
{
	struct gputap_ioc_notify args = {
		.watermark = (uint64_t)feed->notify_records * feed->info.record_bytes,
		.eventfd = eventfd,
	};

	if (ioctl(to_ring(feed)->fd, GPUTAP_IOC_NOTIFY, &args))
		return gputap_fail(-errno, "cannot signal fd %d, which must be an eventfd: %s",
				   eventfd, strerror(errno));
	return 0;
}

/* Leaving does not wait for a forked child to let go of the file. */
static int ring_free(struct ring_feed *ring)
{
	int err = ioctl(ring->fd, GPUTAP_IOC_LEAVE, 0) ? -errno : 0;

	if (ring->header)
		munmap((void *)ring->header, ring->params.map_bytes);
	if (ring->page)
		munmap(ring->page, sizeof(*ring->page));
	close(ring->fd);
	free(ring);
	return err;
}

static int ring_close(struct feed *feed)
{
	struct ring_feed *ring = to_ring(feed);
	const struct gpu *gpu = feed->gpu;
	int ended = ring_error(ring, load_acquire(ring->header->state));
	int err = ring_free(ring);

	return err ? gpu_fail_call(gpu, err, "stop sampling") : ended;
}

static const struct feed_ops ring_ops = {
	.peek = ring_peek,
	.consume = ring_consume,
	.head = ring_head,
	.flush = ring_flush,
	.set_eventfd = ring_set_eventfd,
	.close = ring_close,
};

static void *map(int fd, size_t bytes, int protection, off_t offset)
{
	void *address = mmap(NULL, bytes, protection, MAP_SHARED, fd, offset);

	return address == MAP_FAILED ? NULL : address;
}

static int ring_map(struct ring_feed *ring)
{
	const struct gputap_ring_params *params = &ring->params;

	if (ioctl(ring->fd, GPUTAP_IOC_PARAMS, &ring->params))
		return gputap_fail(-errno, "cannot learn the ring's size: %s", strerror(errno));

	ring->page = map(ring->fd, sizeof(*ring->page), PROT_READ | PROT_WRITE, GPUTAP_MMAP_READER);
	if (ring->page)
		ring->header = map(ring->fd, params->map_bytes, PROT_READ, GPUTAP_MMAP_RING);
	if (!ring->header)
		return gputap_fail(-errno,
				   "cannot map the ring's %llu bytes: %s; check 'ulimit -v'",
				   params->map_bytes, strerror(errno));

	ring->batches = (const void *)((const char *)ring->header + params->batch_offset);
	ring->data = (const unsigned char *)ring->header + params->data_offset;
	return 0;
}

static int ring_start(struct ring_feed *ring, const struct feed_request *request)
{
	struct gputap_ioc_cut start = { .flags = request->history ? GPUTAP_START_HISTORY : 0 };
	struct feed *feed = &ring->feed;
	int err;

	err = ring_map(ring) ?: module_adopt(request, &ring->params, &feed->info);
	if (err)
		return err;

	feed_set_capacity(feed, request, capacity_bytes(ring));
	err = ring_set_eventfd(feed, -1) ?: feed_watch(request, ring->fd);
	if (err)
		return err;

	if (ioctl(ring->fd, GPUTAP_IOC_START, &start))
		return gpu_fail_call(feed->gpu, -errno, "start sampling");
	ring->seq = start.at.batch;
	feed->first = (struct mark){ start.at.record, start.at.hw_events, start.at.lost_buffers };
	return 0;
}

static int ring_try_open(const struct feed_request *request, struct feed **feed)
{
	struct ring_feed *ring = calloc(1, sizeof(*ring));
	int err;

	if (!ring)
		return gputap_fail_memory();

	feed_init(&ring->feed, &ring_ops, request);
	ring->fd = module_join(request, &ring->feed.joined);
	if (ring->fd < 0) {
		err = ring->fd;
		free(ring);
		return err;
	}

	err = ring_start(ring, request);
	if (err)
		ring_free(ring);
	else
		*feed = &ring->feed;
	return err;
}

int ring_feed_open(const struct feed_request *request, struct feed **feed)
{
	int tries, err = -EPIPE;

	for (tries = 0; tries < MAX_OPEN_TRIES && err == -EPIPE; tries++)
		err = ring_try_open(request, feed);
	return err;
}
