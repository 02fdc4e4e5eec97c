// SPDX-License-Identifier: MIT
/*
 * Direct mode: the driver's own file, with no module. Each read of it takes the whole buffer, since
 * a short one would starve the last cores, and the records wait here until the caller wants them.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/util.h"
#include "stream/module.h"
#include "stream/sentry.h"

/* A read sees only what the driver last saw. It looks every 5 ms, or every tick of up to 10 ms. */
#define DRIVER_POLL_NS (5 * NSEC_PER_MSEC)
/* Sleeps and not a deadline: if the CPUs were taken away, its worker is as overdue as we are. */
#define SETTLE_POLLS 8
/* Flushes with no read in between can stage this many of the driver's buffers. */
#define MAX_STAGED_BUFFERS 16

struct staged {
	struct staged *next;
	struct gputap_batch rest;
	bool whole; /* it has room for the driver's whole buffer, and can be used again */
	unsigned char data[] __attribute__((aligned(16)));
};

struct direct_feed {
	struct feed feed;
	const struct gputap_source *source;
	struct sampler sampler;
	struct sentry sentry;
	int stream;
	int staged_fd; /* an eventfd: readable while enough is staged, or the stream has ended */
	bool signalled;
	int error; /* that ended the stream */
	bool unbound;

	struct staged *first, *last, *spare;
	uint64_t staged_records;
	uint64_t head;
	struct sampler_loss loss;
	uint64_t drained_ns;
};

static struct direct_feed *to_direct(struct feed *feed)
{
	return container_of(feed, struct direct_feed, feed);
}

static void update_signal(struct direct_feed *direct)
{
	bool due = direct->error || direct->staged_records >= direct->feed.notify_records;
	eventfd_t count;

	if (due && !direct->signalled)
		eventfd_write(direct->staged_fd, 1);
	else if (!due && direct->signalled)
		eventfd_read(direct->staged_fd, &count);
	direct->signalled = due;
}

/* A batch that waits behind another gives back the room that it does not need. */
static void enqueue_spare(struct direct_feed *direct, size_t bytes)
{
	struct staged *batch = direct->spare;

	direct->spare = NULL;
	batch->whole = !direct->first;
	if (direct->first) {
		batch = realloc(batch, sizeof(*batch) + bytes) ?: batch;
		direct->last->next = batch;
	} else {
		direct->first = batch;
	}
	direct->last = batch;
	batch->next = NULL;
	batch->rest.data = batch->data;
	direct->staged_records += batch->rest.records;
	direct->head += batch->rest.records;
}

/* Returns the records that it put into the spare batch. A failure is kept for after them. */
static uint64_t read_spare(struct direct_feed *direct)
{
	ssize_t bytes = gpu_stream_read(direct->feed.gpu, &direct->sampler, direct->stream,
					direct->spare->data, &direct->loss);
	uint64_t records;

	if (bytes < 0) {
		direct->error = (int)bytes;
		return 0;
	}
	records = bytes / direct->sampler.record_bytes;
	if (direct->sampler.unit == GPUTAP_UNIT_STALL)
		direct->loss.overflows += stall_source_overflows(direct->source,
								 direct->spare->data, records);
	return records;
}

/* A failure of the driver is not returned. */
static int drain(struct direct_feed *direct)
{
	const uint64_t now_ns = monotonic_ns(), overflows = direct->loss.overflows;
	uint64_t records;

	if (direct->error)
		return 0;
	if (!direct->spare)
		direct->spare = malloc(sizeof(*direct->spare) + direct->sampler.buffer_bytes);
	if (!direct->spare)
		return gputap_fail_memory();

	records = read_spare(direct);
	if (records || direct->loss.overflows != overflows) {
		direct->spare->rest = (struct gputap_batch){
			.records = records,
			.position = direct->head,
			.time_ns = now_ns,
			.prev_time_ns = direct->drained_ns,
			.overflow_total = direct->loss.overflows,
			.lost_buffer_total = direct->loss.lost_buffers,
		};
		enqueue_spare(direct, records * direct->sampler.record_bytes);
		sentry_reset(&direct->sentry);
	} else if (!direct->error) {
		direct->unbound = sentry_saw_unbind(&direct->sentry);
		if (direct->unbound || sentry_saw_silence(&direct->sentry, now_ns))
			direct->error = -ENODEV;
	}
	direct->drained_ns = now_ns;
	update_signal(direct);
	return 0;
}

static int direct_error(const struct direct_feed *direct)
{
	if (direct->unbound)
		return feed_fail_unbound(&direct->feed);
	return direct->error ? feed_fail_read(&direct->feed, direct->error) : 0;
}

static int direct_peek(struct feed *feed, struct gputap_batch *batch)
{
	struct direct_feed *direct = to_direct(feed);
	int err = direct->first ? 0 : drain(direct);

	if (!direct->first)
		return err ?: direct_error(direct);
	*batch = direct->first->rest;
	return 1;
}

static bool direct_consume(struct feed *feed, uint64_t records)
{
	struct direct_feed *direct = to_direct(feed);
	struct staged *batch = direct->first;

	batch->rest.data = (const char *)batch->rest.data + records * feed->info.record_bytes;
	batch->rest.position += records;
	batch->rest.records -= records;
	direct->staged_records -= records;
	update_signal(direct);

	if (!batch->rest.records) {
		direct->first = batch->next;
		if (batch->whole && !direct->spare)
			direct->spare = batch;
		else
			free(batch);
	}
	return true;
}

static uint64_t direct_head(struct feed *feed)
{
	return to_direct(feed)->head;
}

static int drain_for_flush(struct direct_feed *direct)
{
	if (direct->staged_records > MAX_STAGED_BUFFERS * direct->feed.info.capacity)
		return gputap_fail(
			-ENOSPC,
			"direct mode holds too many unread records; read before you flush again");
	return drain(direct);
}

/* Draining goes on during the wait, which is longer than a busy GPU needs to fill its buffer. */
static int direct_flush(struct feed *const *feeds, uint32_t count, uint64_t *positions)
{
	uint32_t polls, i;
	int err = 0;

	for (polls = 0; polls < SETTLE_POLLS && !err; polls++) {
		struct timespec rest = { .tv_nsec = DRIVER_POLL_NS };

		TEMP_FAILURE_RETRY(nanosleep(&rest, &rest));
		for (i = 0; i < count && !err; i++)
			err = drain_for_flush(to_direct(feeds[i]));
	}
	for (i = 0; i < count; i++) {
		positions[i] = direct_head(feeds[i]);
		err = err ?: direct_error(to_direct(feeds[i]));
	}
	return err;
}

/*
 * The driver's fd knows only of its own records, and ours only of the staged ones. That of an OA
 * stream may not heed the count at all.
 */
static void direct_refresh(struct feed *feed)
{
	struct direct_feed *direct = to_direct(feed);

	if ((direct->staged_records || feed->info.unit == GPUTAP_UNIT_OA) && !direct->signalled)
		drain(direct);
}

static void direct_free(struct direct_feed *direct)
{
	while (direct->first) {
		struct staged *batch = direct->first;

		direct->first = batch->next;
		free(batch);
	}
	if (direct->stream >= 0)
		close(direct->stream);
	if (direct->staged_fd >= 0)
		close(direct->staged_fd);
	sentry_close(&direct->sentry);
	free(direct->spare);
	free(direct);
}

static int direct_close(struct feed *feed)
{
	struct direct_feed *direct = to_direct(feed);
	int err = gpu_stream_enable(feed->gpu, direct->stream, false) ?: direct_error(direct);

	direct_free(direct);
	return err;
}

static const struct feed_ops direct_ops = {
	.peek = direct_peek,
	.consume = direct_consume,
	.head = direct_head,
	.flush = direct_flush,
	.refresh = direct_refresh,
	.close = direct_close,
};

static int direct_start(struct direct_feed *direct, const struct feed_request *request)
{
	struct feed *feed = &direct->feed;
	int err;

	err = sentry_open(&direct->sentry, request);
	if (err)
		return err;

	direct->staged_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (direct->staged_fd < 0)
		return gputap_fail(-errno, "cannot make an eventfd: %s", strerror(errno));

	direct->stream = gpu_stream_open(feed->gpu, &direct->sampler, feed->notify_records);
	if (direct->stream == -EBUSY)
		return module_fail_busy(request);
	if (direct->stream < 0)
		return direct->stream;

	err = feed_watch(request, direct->stream) ?: feed_watch(request, direct->staged_fd);
	sentry_reset(&direct->sentry);
	direct->drained_ns = monotonic_ns();
	return err ?: gpu_stream_enable(feed->gpu, direct->stream, true);
}

int direct_feed_open(const struct feed_request *request, struct feed **feed)
{
	struct direct_feed *direct = calloc(1, sizeof(*direct));
	int err;

	if (!direct)
		return gputap_fail_memory();

	feed_init(&direct->feed, &direct_ops, request);
	feed_set_capacity(&direct->feed, request, request->sampler.buffer_bytes);
	direct->feed.info.mode = GPUTAP_MODE_DIRECT;
	random_bytes(direct->feed.info.uuid, sizeof(direct->feed.info.uuid));
	direct->feed.info.start_ns = monotonic_ns();
	direct->source = request->source;
	direct->sampler = request->sampler;
	direct->stream = -1;
	direct->staged_fd = -1;

	err = direct_start(direct, request);
	if (err)
		direct_free(direct);
	else
		*feed = &direct->feed;
	return err;
}
