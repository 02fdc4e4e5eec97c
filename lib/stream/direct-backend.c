// SPDX-License-Identifier: MIT
/*
 * Direct mode: reads the driver's stream file, with no module. Each read() takes the driver's whole
 * buffer, because the driver copies core by core and a short read would starve the last cores. The
 * batches wait in a queue until the caller reads them.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/util.h"
#include "stream/running.h"
#include "stream/watchdog.h"

/*
 * read() returns only records that the driver's worker has noticed. It polls every 5 ms, or at
 * every kernel tick if that is longer, up to 10 ms.
 */
#define DRIVER_POLL_NS (5 * NSEC_PER_MSEC)
/*
 * A flush sleeps this many times and does not wait for a deadline. After a VM pause a deadline
 * would have passed before the driver's worker had a chance to run.
 */
#define FLUSH_POLLS 8
/* Repeated flushes with no read in between may queue this many of the driver's buffers. */
#define MAX_QUEUED_BUFFERS 16
/*
 * The driver wakes its reader by the records of all XeCores together, and not at an overflow. One
 * core may make them all, so wait for half of its buffer at most.
 */
#define MAX_STALL_WAIT_RECORDS (GPUTAP_XECORE_RECORDS / 2)

struct queued_batch {
	struct queued_batch *next;
	struct gputap_batch unread;
	bool full_size; /* @data can hold the driver's whole buffer, so it can be reused */
	unsigned char data[] __attribute__((aligned(16)));
};

struct direct_backend {
	struct stream_backend backend;
	const struct gputap_source *source;
	struct sampler sampler;
	struct stream_watchdog watchdog;
	int stream;
	int queue_fd; /* an eventfd, readable if enough is queued or the stream has ended */
	bool signalled; /* whether @queue_fd is readable */
	int error; /* the error that ended the stream, or 0 */
	bool unbound;

	struct queued_batch *first, *last;
	struct queued_batch *spare; /* the buffer for the next read() */
	uint64_t queued_records;
	uint64_t head; /* the records read from the driver so far */
	struct sampler_loss loss;
	uint64_t drained_ns;
};

static struct direct_backend *to_direct(struct stream_backend *backend)
{
	return container_of(backend, struct direct_backend, backend);
}

static void update_signal(struct direct_backend *direct)
{
	bool ready = direct->error || direct->queued_records >= direct->backend.notify_records;
	eventfd_t count;

	if (ready && !direct->signalled)
		eventfd_write(direct->queue_fd, 1);
	else if (!ready && direct->signalled)
		eventfd_read(direct->queue_fd, &count);
	direct->signalled = ready;
}

/* Move the spare batch to the queue. Behind other batches it is shrunk to the @bytes in use. */
static void enqueue_spare(struct direct_backend *direct, size_t bytes)
{
	struct queued_batch *batch = direct->spare;

	direct->spare = NULL;
	batch->full_size = !direct->first;
	if (direct->first) {
		struct queued_batch *shrunk = realloc(batch, sizeof(*batch) + bytes);

		if (shrunk)
			batch = shrunk;
		direct->last->next = batch;
	} else {
		direct->first = batch;
	}
	direct->last = batch;
	batch->next = NULL;
	batch->unread.data = batch->data;
	direct->queued_records += batch->unread.records;
	direct->head += batch->unread.records;
}

/*
 * Read into the spare batch, and return the number of records. An error is stored, to be reported
 * after the queued records.
 */
static uint64_t read_spare(struct direct_backend *direct)
{
	const struct sampler *sampler = &direct->sampler;
	const uint64_t overflows = direct->loss.overflows;
	const struct gpu *gpu = direct->backend.gpu;
	void *data = direct->spare->data;
	ssize_t bytes = gpu_stream_read(gpu, sampler, direct->stream, data, &direct->loss);
	uint64_t records, reread = 0;

	if (bytes < 0) {
		direct->error = (int)bytes;
		return 0;
	}
	records = bytes / sampler->record_bytes;
	if (sampler->unit != GPUTAP_UNIT_STALL || !records)
		return records;

	if (direct->loss.overflows == overflows)
		reread = gpu_stream_reread(gpu, sampler, direct->stream, data, bytes,
					   &direct->loss) /
			 sampler->record_bytes;
	records += reread;
	if (gputap_replay_found(direct->watchdog.replay, data, records, reread,
				gputap_clock_ns())) {
		direct->error = -ENODEV;
		return 0;
	}
	direct->loss.overflows += stall_source_overflows(direct->source, data, records);
	return records;
}

/*
 * Reads the driver's buffer into the queue. Returns 0 or -ENOMEM. An error of the stream is stored
 * for direct_error().
 */
static int drain(struct direct_backend *direct)
{
	const uint64_t overflows = direct->loss.overflows;
	uint64_t records, now_ns;

	if (direct->error)
		return 0;
	if (!direct->spare)
		direct->spare = malloc(sizeof(*direct->spare) + direct->sampler.buffer_bytes);
	if (!direct->spare)
		return gputap_fail_memory();

	records = read_spare(direct);
	/* Take the time after the read, so that no record is newer than its batch. */
	now_ns = gputap_clock_ns();
	if (records || direct->loss.overflows != overflows) {
		direct->spare->unread = (struct gputap_batch){
			.records = records,
			.position = direct->head,
			.time_ns = now_ns,
			.prev_time_ns = direct->drained_ns,
			.overflow_total = direct->loss.overflows,
			.lost_buffer_total = direct->loss.lost_buffers,
		};
		enqueue_spare(direct, records * direct->sampler.record_bytes);
		watchdog_reset(&direct->watchdog);
	} else if (!direct->error) {
		direct->unbound = watchdog_driver_unbound(&direct->watchdog);
		if (direct->unbound || watchdog_timed_out(&direct->watchdog, now_ns))
			direct->error = -ENODEV;
	}
	if (direct->error)
		direct->backend.end_ns = watchdog_end_ns(&direct->watchdog, direct->drained_ns);
	direct->drained_ns = now_ns;
	update_signal(direct);
	return 0;
}

static int direct_error(const struct direct_backend *direct)
{
	if (direct->unbound)
		return backend_fail_unbound(&direct->backend);
	return direct->error ? backend_fail_read(&direct->backend, direct->error) : 0;
}

static int direct_peek(struct stream_backend *backend, struct gputap_batch *batch)
{
	struct direct_backend *direct = to_direct(backend);

	if (!direct->first) {
		int err = drain(direct);

		if (err)
			return err;
	}
	if (!direct->first)
		return direct_error(direct);
	*batch = direct->first->unread;
	return 1;
}

static bool direct_consume(struct stream_backend *backend, uint64_t records)
{
	struct direct_backend *direct = to_direct(backend);
	struct queued_batch *batch = direct->first;

	batch->unread.data = (const char *)batch->unread.data +
			     records * backend->info.record_bytes;
	batch->unread.position += records;
	batch->unread.records -= records;
	direct->queued_records -= records;
	update_signal(direct);

	if (!batch->unread.records) {
		direct->first = batch->next;
		if (batch->full_size && !direct->spare)
			direct->spare = batch;
		else
			free(batch);
	}
	return true;
}

static uint64_t direct_head(struct stream_backend *backend)
{
	return to_direct(backend)->head;
}

static int drain_for_flush(struct direct_backend *direct)
{
	if (direct->queued_records > MAX_QUEUED_BUFFERS * direct->backend.info.capacity)
		return gputap_fail(
			-ENOSPC,
			"direct mode holds too many unread records; read before you flush again");
	return drain(direct);
}

/* Keep draining during the wait, since a busy GPU fills its buffer in less time than that. */
static int direct_flush(struct stream_backend *const *backends, uint32_t count, uint64_t *positions)
{
	uint32_t polls, i;
	int err = 0;

	for (polls = 0; polls < FLUSH_POLLS && !err; polls++) {
		struct timespec rest = { .tv_nsec = DRIVER_POLL_NS };

		TEMP_FAILURE_RETRY(nanosleep(&rest, &rest));
		for (i = 0; i < count && !err; i++)
			err = drain_for_flush(to_direct(backends[i]));
	}
	for (i = 0; i < count; i++) {
		positions[i] = direct_head(backends[i]);
		if (!err)
			err = direct_error(to_direct(backends[i]));
	}
	return err;
}

/*
 * Drains the driver, so that queue_fd shows whether notify_records are waiting. The driver's own fd
 * cannot show it if some of the records are in our queue, and an OA stream's fd may ignore the
 * count altogether.
 */
static void direct_refresh(struct stream_backend *backend)
{
	struct direct_backend *direct = to_direct(backend);

	if ((direct->queued_records || backend->info.unit == GPUTAP_UNIT_OA) && !direct->signalled)
		drain(direct);
}

static void direct_free(struct direct_backend *direct)
{
	while (direct->first) {
		struct queued_batch *batch = direct->first;

		direct->first = batch->next;
		free(batch);
	}
	if (direct->stream >= 0)
		close(direct->stream);
	if (direct->queue_fd >= 0)
		close(direct->queue_fd);
	watchdog_close(&direct->watchdog);
	free(direct->spare);
	free(direct);
}

static int direct_close(struct stream_backend *backend)
{
	struct direct_backend *direct = to_direct(backend);
	int err = gpu_stream_enable(backend->gpu, direct->stream, false);

	if (!err)
		err = direct_error(direct);
	direct_free(direct);
	return err;
}

static const struct backend_ops direct_ops = {
	.peek = direct_peek,
	.consume = direct_consume,
	.head = direct_head,
	.flush = direct_flush,
	.refresh = direct_refresh,
	.close = direct_close,
};

static int direct_start(struct direct_backend *direct, const struct backend_request *request)
{
	struct stream_backend *backend = &direct->backend;
	int err;

	err = watchdog_open(&direct->watchdog, request);
	if (err)
		return err;

	direct->queue_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (direct->queue_fd < 0)
		return gputap_fail(-errno, "cannot make an eventfd: %s", strerror(errno));

	direct->stream = gpu_stream_open(backend->gpu, &direct->sampler, backend->notify_records);
	if (direct->stream == -EBUSY)
		return running_fail_busy(request);
	if (direct->stream < 0)
		return direct->stream;

	err = backend_watch(request, direct->stream);
	if (err)
		return err;
	err = backend_watch(request, direct->queue_fd);
	if (err)
		return err;

	watchdog_reset(&direct->watchdog);
	direct->drained_ns = gputap_clock_ns();
	return gpu_stream_enable(backend->gpu, direct->stream, true);
}

int direct_backend_open(const struct backend_request *request, struct stream_backend **backend)
{
	struct direct_backend *direct = calloc(1, sizeof(*direct));
	int err;

	if (!direct)
		return gputap_fail_memory();

	backend_init(&direct->backend, &direct_ops, request);
	backend_set_capacity(&direct->backend, request, request->sampler.buffer_bytes);
	if (request->sampler.unit == GPUTAP_UNIT_STALL)
		direct->backend.notify_records = MIN(direct->backend.notify_records,
						     MAX_STALL_WAIT_RECORDS);
	direct->backend.info.mode = GPUTAP_MODE_DIRECT;
	random_bytes(direct->backend.info.uuid, sizeof(direct->backend.info.uuid));
	direct->backend.info.start_ns = gputap_clock_ns();
	direct->source = request->source;
	direct->sampler = request->sampler;
	direct->stream = -1;
	direct->queue_fd = -1;

	err = direct_start(direct, request);
	if (err)
		direct_free(direct);
	else
		*backend = &direct->backend;
	return err;
}
