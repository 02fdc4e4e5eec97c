// SPDX-License-Identifier: MIT
/*
 * Reads the module's ring. Documentation/ring.md describes the protocol.
 *
 * The kernel never waits for a reader. So a reader uses a batch first, and checks afterwards that
 * it was not overwritten meanwhile. Barriers with the same letter form a pair:
 *
 *   kernel (kmod/ring.c)                 reader
 *
 *   STORE data and descriptor            LOAD-ACQUIRE state       (D)  load_batch()
 *   STORE-RELEASE data_head              LOAD-ACQUIRE batch_head  (B)
 *   STORE-RELEASE batch_head      (B)    LOAD descriptor               copy_descriptor()
 *   smp_wmb()                     (C)    acquire fence            (C)
 *   STORE the next batch, which may      LOAD batch_head
 *     overwrite an old one               LOAD data                     the library's caller
 *   ...                                  acquire fence            (C)  ring_consume()
 *   STORE error and end_ns               LOAD data_head
 *   STORE-RELEASE state           (D)
 */
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/together.h"
#include "base/util.h"
#include "stream/running.h"

#define load_acquire(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define load_relaxed(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define acquire_fence() __atomic_thread_fence(__ATOMIC_ACQUIRE)

/* A stream can end between JOIN and START. Then open the unit again, this many times at most. */
#define MAX_OPEN_TRIES 8
/* After this many overwritten batches in a row, the reader counts as slower than the writer. */
#define OVERRUN_LIMIT 2

struct ring_backend {
	struct stream_backend backend;
	int fd;
	struct gputap_ring_params params;
	const struct gputap_ring_header *header;
	const struct gputap_ring_batch *batches;
	const unsigned char *data;
	struct gputap_reader_page *page;

	uint64_t seq; /* the batch to read next */
	struct gputap_ring_batch current; /* the unread part of that batch */
	bool loaded; /* whether @current is valid */
	unsigned int overruns; /* consecutive batches that were overwritten while in use */
};

static struct ring_backend *to_ring(struct stream_backend *backend)
{
	return container_of(backend, struct ring_backend, backend);
}

/* 0 for a running stream; else the error that ended it, with a message. */
static int ring_error(struct ring_backend *ring, uint32_t state)
{
	const char *device = ring->backend.info.device.text;
	int err = load_relaxed(ring->header->error) ?: -EPIPE;

	if (state == GPUTAP_STATE_RUNNING)
		return 0;
	ring->backend.end_ns = load_relaxed(ring->header->end_ns);
	switch (state) {
	case GPUTAP_STATE_UNBOUND:
		return backend_fail_unbound(&ring->backend);
	case GPUTAP_STATE_SUSPENDED:
		return gputap_fail(err, "%s: the stream ended because the system went to sleep",
				   device);
	default:
		return backend_fail_read(&ring->backend, err);
	}
}

static bool descriptor_overwritten(const struct ring_backend *ring, uint64_t seq, uint64_t head)
{
	return head - seq >= ring->params.batch_count;
}

/* Copy descriptor @seq. False if the kernel may have overwritten it during the copy. */
static bool copy_descriptor(const struct ring_backend *ring, uint64_t seq,
			    struct gputap_ring_batch *copy)
{
	*copy = ring->batches[seq & (ring->params.batch_count - 1)];
	/* (C) Finish the copy before loading the head again. Pairs with the kernel's smp_wmb(). */
	acquire_fence();
	return !descriptor_overwritten(ring, seq, load_relaxed(ring->header->batch_head));
}

/* Make @current valid. Returns 1, 0 if no batch waits, or the error of a stream that has ended. */
static int load_batch(struct ring_backend *ring)
{
	while (!ring->loaded) {
		/* (D) Pairs with the release of state. If it has ended, the head below is final. */
		uint32_t state = load_acquire(ring->header->state);
		/* (B) Pairs with the release of batch_head. All batches before it are complete. */
		uint64_t head = load_acquire(ring->header->batch_head);

		if (ring->seq == head)
			return ring_error(ring, state);
		if (descriptor_overwritten(ring, ring->seq, head))
			ring->seq = head - ring->params.batch_count + 1;
		ring->loaded = copy_descriptor(ring, ring->seq, &ring->current);
	}
	return 1;
}

/* How far the writer is ahead of the next unread byte. */
static uint64_t lag_bytes(const struct ring_backend *ring)
{
	return load_relaxed(ring->header->data_head) - ring->current.pos;
}

static uint64_t capacity_bytes(const struct ring_backend *ring)
{
	return ring->params.data_bytes - ring->params.read_max;
}

static void advance(struct ring_backend *ring, uint64_t records)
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
 * The lag in bytes beyond which batches are skipped. A reader that is slower than the writer would
 * always read the oldest batch, and lose each one while using it. Such a reader skips the older
 * half of the ring once, which gives it time to read batches intact.
 */
static uint64_t tolerated_lag(const struct ring_backend *ring)
{
	if (ring->overruns < OVERRUN_LIMIT)
		return capacity_bytes(ring);
	return MAX(capacity_bytes(ring) / 2, ring->current.len);
}

static int ring_peek(struct stream_backend *backend, struct gputap_batch *batch)
{
	struct ring_backend *ring = to_ring(backend);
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

static bool ring_consume(struct stream_backend *backend, uint64_t records)
{
	struct ring_backend *ring = to_ring(backend);
	bool intact;

	/*
	 * (C) Finish the caller's reads before loading the head. Pairs with the kernel's smp_wmb().
	 */
	acquire_fence();
	intact = lag_bytes(ring) <= capacity_bytes(ring);
	ring->overruns = intact ? 0 : ring->overruns + 1;
	advance(ring, records);
	return intact;
}

static uint64_t ring_head(struct stream_backend *backend)
{
	const struct ring_backend *ring = to_ring(backend);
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

/* The tiles can be flushed one by one, since the module keeps draining all of them. */
struct tile_flushes {
	struct stream_backend *const *backends;
	uint64_t *positions;
	int errors[GPUTAP_MAX_TILES];
};

static void flush_tile(void *context, size_t tile)
{
	struct tile_flushes *flushes = context;
	struct stream_backend *backend = flushes->backends[tile];
	struct gputap_ioc_cut cut = {};

	if (ioctl(to_ring(backend)->fd, GPUTAP_IOC_FLUSH, &cut)) {
		flushes->errors[tile] = errno;
		cut.at.record = ring_head(backend);
	}
	flushes->positions[tile] = cut.at.record;
}

/* Each flush waits for a fixed time from its call. */
static int ring_flush(struct stream_backend *const *backends, uint32_t count, uint64_t *positions)
{
	struct tile_flushes flushes = { .backends = backends };
	int err = 0;
	uint32_t i;

	flushes.positions = positions;
	run_together(flush_tile, &flushes, count);
	for (i = 0; i < count; i++) {
		struct ring_backend *ring = to_ring(backends[i]);

		if (flushes.errors[i])
			err = gputap_fail(-flushes.errors[i], "cannot flush the stream: %s",
					  strerror(flushes.errors[i]));
		if (!err)
			err = ring_error(ring, load_acquire(ring->header->state));
	}
	return err;
}

static int ring_set_eventfd(struct stream_backend *backend, int eventfd)
{
	struct gputap_ioc_notify args = {
		.watermark = (uint64_t)backend->notify_records * backend->info.record_bytes,
		.eventfd = eventfd,
	};

	if (ioctl(to_ring(backend)->fd, GPUTAP_IOC_NOTIFY, &args))
		return gputap_fail(-errno, "cannot signal fd %d, which must be an eventfd: %s",
				   eventfd, strerror(errno));
	return 0;
}

/* LEAVE frees the unit even if a forked child still has the file open, which close() would not. */
static int ring_free(struct ring_backend *ring)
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

static int ring_close(struct stream_backend *backend)
{
	struct ring_backend *ring = to_ring(backend);
	const struct gpu *gpu = backend->gpu;
	int ended = ring_error(ring, load_acquire(ring->header->state));
	int err = ring_free(ring);

	return err ? gpu_fail_call(gpu, err, "stop sampling") : ended;
}

static const struct backend_ops ring_ops = {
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

static int ring_map(struct ring_backend *ring)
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

static int ring_start(struct ring_backend *ring, const struct backend_request *request)
{
	struct gputap_ioc_cut start = { .flags = request->history ? GPUTAP_START_HISTORY : 0 };
	struct stream_backend *backend = &ring->backend;
	int err;

	err = ring_map(ring);
	if (err)
		return err;
	err = running_check_stream(request, &ring->params, &backend->info);
	if (err)
		return err;

	backend_set_capacity(backend, request, capacity_bytes(ring));
	err = ring_set_eventfd(backend, -1);
	if (err)
		return err;
	err = backend_watch(request, ring->fd);
	if (err)
		return err;

	if (ioctl(ring->fd, GPUTAP_IOC_START, &start))
		return gpu_fail_call(backend->gpu, -errno, "start sampling");
	ring->seq = start.at.batch;
	backend->start = (struct stream_position){ start.at.record, start.at.hw_events,
						   start.at.lost_buffers };
	return 0;
}

static int ring_try_open(const struct backend_request *request, struct stream_backend **backend)
{
	const struct module_request join = {
		.gpu = &request->source->device->gpu,
		.sampler = request->sampler,
		.metric_set = request->oa ? request->oa->uuid : NULL,
		.ring_bytes = request->ring_bytes,
		.join_only = request->join_only,
	};
	struct ring_backend *ring = calloc(1, sizeof(*ring));
	int err;

	if (!ring)
		return gputap_fail_memory();

	backend_init(&ring->backend, &ring_ops, request);
	ring->fd = module_join(&join, &ring->backend.joined);
	if (ring->fd < 0) {
		err = ring->fd;
		free(ring);
		return err;
	}

	err = ring_start(ring, request);
	if (err)
		ring_free(ring);
	else
		*backend = &ring->backend;
	return err;
}

int ring_backend_open(const struct backend_request *request, struct stream_backend **backend)
{
	int tries, err = -EPIPE;

	for (tries = 0; tries < MAX_OPEN_TRIES && err == -EPIPE; tries++)
		err = ring_try_open(request, backend);
	return err;
}
