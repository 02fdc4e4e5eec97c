// SPDX-License-Identifier: GPL-2.0
/* Reads the ring for a client. What differs between the drivers is in a struct gputap_protocol. */
#include <linux/poll.h>
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "client.h"
#include "compat.h"
#include "driver.h"
#include "protocol/protocol.h"

/* The first word of an OA report says why it was written, except on Haswell. */
#define OA_REASON_TIMER BIT(19)
#define OA_REASON_EVENTS GENMASK(24, 20)

/**
 * struct gputap_client - one client's place in a stream
 * @protocol: how the stream's driver would answer
 * @drainer: the stream's drainer
 * @ring: the stream's ring
 * @waiter: the reader's entry in @ring
 * @stride: the client gets one of this many periodic OA reports
 * @lock: guards the fields below; poll() reads the first two without it
 * @enabled: the client is a started reader
 * @end_told: the stream has ended, and the client has been told of that as of a loss
 * @at: the next byte to read, its batch, and the hardware's losses that are known so far
 * @end_batch: the first batch that came after DISABLE; U64_MAX while enabled
 * @untold_loss: the GPUTAP_BATCH_* flags of a loss just before @at that is still to be told
 * @reports_to_skip: the periodic reports to leave out before the next one is handed on
 * @state: what @protocol needs
 */
struct gputap_client {
	const struct gputap_protocol *protocol;
	struct gputap_drainer *drainer;
	struct gputap_ring *ring;
	struct gputap_waiter *waiter;
	u32 stride;

	struct mutex lock; /* see above */
	bool enabled;
	bool end_told;
	struct gputap_ring_position at;
	u64 end_batch;
	u32 untold_loss;
	u32 reports_to_skip;
	struct gputap_protocol_state state;
};

static const struct gputap_protocol *const protocols[] = {
	&gputap_xe_stall_protocol,
	&gputap_xe_oa_protocol,
	&gputap_i915_stall_protocol,
	&gputap_i915_oa_protocol,
};

static const struct gputap_protocol *protocol_of(const struct gputap_driver *driver)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(protocols); i++)
		if (protocols[i]->feature == driver->feature)
			return protocols[i];
	return NULL;
}

struct gputap_client *gputap_client_create(const struct gputap_ioc_driver_protocol *args,
					   struct gputap_drainer *drainer,
					   struct gputap_waiter *waiter)
{
	const struct gputap_protocol *protocol = protocol_of(drainer->driver);
	struct gputap_ring *ring = drainer->ring;
	u32 record_bytes = ring->params.desc.record_bytes;
	struct gputap_client *client;
	u64 wait_records;

	if (!protocol)
		return ERR_PTR(-EOPNOTSUPP);
	if (!args->wait_records || !args->stride ||
	    (args->stride > 1 && ring->params.desc.unit != GPUTAP_DESC_UNIT_OA))
		return ERR_PTR(-EINVAL);

	client = kzalloc_obj(*client, GFP_KERNEL_ACCOUNT);
	if (!client)
		return ERR_PTR(-ENOMEM);
	client->protocol = protocol;
	client->drainer = drainer;
	client->ring = ring;
	client->waiter = waiter;
	client->stride = args->stride;
	client->state.record_bytes = record_bytes;
	client->state.buffer_bytes = args->buffer_bytes;
	mutex_init(&client->lock);

	/* A client that waited for more than half the ring would have no time left to read it. */
	wait_records = min((u64)args->wait_records * args->stride,
			   div_u64(gputap_ring_capacity(ring) / 2, record_bytes));
	gputap_waiter_configure(ring, waiter, wait_records * record_bytes, NULL);
	return client;
}

static int client_stop(struct gputap_client *client)
{
	WRITE_ONCE(client->enabled, false);
	gputap_waiter_stop(client->ring, client->waiter);
	return gputap_drainer_stop(client->drainer);
}

void gputap_client_destroy(struct gputap_client *client)
{
	if (client->enabled)
		client_stop(client);
	mutex_destroy(&client->lock);
	kfree(client);
}

/* Tell the ring how far the client has read, which decides when it is woken. */
static void client_store_cursor(struct gputap_client *client)
{
	WRITE_ONCE(client->waiter->page->cursor, client->at.pos);
}

/* A driver's stream starts out empty, so pass over all that was sampled before this call. */
static int client_enable(struct gputap_client *client)
{
	struct gputap_ring_position unused;
	int ret;

	if (client->enabled)
		return 0;
	ret = gputap_drainer_start(client->drainer, client->waiter, false, &unused);
	if (ret)
		return ret == -EPIPE ? -ENODEV : ret;

	ret = gputap_drainer_flush(client->drainer);
	if (ret) {
		client_stop(client);
		return ret;
	}

	client->at = gputap_ring_head(client->ring);
	client->end_batch = U64_MAX;
	client->untold_loss = 0;
	client->reports_to_skip = 0;
	client->state.overrun = false;
	client_store_cursor(client);
	WRITE_ONCE(client->enabled, true);
	/* A poll() may have missed the end of the stream, while the client was disabled. */
	wake_up_interruptible_all(&client->waiter->queue);
	return 0;
}

static int client_disable(struct gputap_client *client)
{
	int ret;

	if (!client->enabled)
		return 0;
	/* If a disabled stream can be read, it must have all that was sampled before this call. */
	if (!client->protocol->disabled_error) {
		ret = gputap_drainer_flush(client->drainer);
		if (ret)
			return ret;
	}
	client->end_batch = gputap_ring_head(client->ring).batch;
	return client_stop(client);
}

int gputap_client_ioctl(struct gputap_client *client, unsigned int command, void __user *arg)
{
	int ret = -EINVAL;

	if (mutex_lock_killable(&client->lock))
		return -EINTR;
	if (command == GPUTAP_DRIVER_ENABLE)
		ret = client_enable(client);
	else if (command == GPUTAP_DRIVER_DISABLE)
		ret = client_disable(client);
	else if (client->protocol->ioctl)
		ret = client->protocol->ioctl(&client->state, command, arg);
	mutex_unlock(&client->lock);
	return ret;
}

/* The drivers know no hang-up. As xe does after a reset, an ended stream counts as readable. */
bool gputap_client_ready(struct gputap_client *client)
{
	return READ_ONCE(client->enabled) && !READ_ONCE(client->end_told) &&
	       gputap_waiter_poll(client->ring, client->waiter);
}

/* Overruns with no record between them are one gap, which is told once. */
static void client_note_overrun(struct gputap_client *client)
{
	if (!client->state.overrun)
		client->untold_loss |= GPUTAP_BATCH_OVERFLOW | GPUTAP_BATCH_BUFFER_LOST;
	client->state.overrun = true;
}

/* Find the batch to read next, and note any loss before it. Returns false if none waits. */
static bool client_find_batch(struct gputap_client *client, struct gputap_ring_batch *batch)
{
	int ret;

	for (;;) {
		if (client->at.batch >= client->end_batch)
			return false;
		ret = gputap_ring_peek(client->ring, &client->at, batch);
		if (ret != -EOVERFLOW)
			break;
		client_note_overrun(client);
	}
	if (ret)
		return false;

	if (batch->hw_events != client->at.hw_events)
		client->untold_loss |= batch->flags;
	client->at.hw_events = batch->hw_events;
	return true;
}

/* Whether to hand on this OA report. Those that an event caused are never left out. */
static bool client_wants_report(struct gputap_client *client, const void *report)
{
	u32 reasons = READ_ONCE(*(const u32 *)report) & (OA_REASON_TIMER | OA_REASON_EVENTS);

	if (reasons != OA_REASON_TIMER &&
	    client->ring->params.desc.layout != GPUTAP_DESC_OA_A45_B8_C8)
		return true;
	if (client->reports_to_skip) {
		client->reports_to_skip--;
		return false;
	}
	client->reports_to_skip = client->stride - 1;
	return true;
}

/* What one record takes of the client's buffer. */
static size_t client_record_bytes(const struct gputap_client *client)
{
	return client->protocol->header_bytes + client->state.record_bytes;
}

static int client_put_records(struct gputap_client *client, char __user *to, const void *records,
			      size_t count)
{
	if (client->protocol->put_records)
		return client->protocol->put_records(&client->state, to, records, count);
	return copy_to_user(to, records, count * client->state.record_bytes) ? -EFAULT : 0;
}

/*
 * Hand on what fits of *@count @records, and return the bytes written. *@count becomes the number
 * of those that were handed on or left out.
 */
static ssize_t client_copy(struct gputap_client *client, char __user *to, size_t room,
			   const void *records, size_t *count)
{
	size_t out_bytes = client_record_bytes(client), done = 0, i;
	int ret;

	if (client->stride == 1) {
		*count = min(*count, room / out_bytes);
		ret = *count ? client_put_records(client, to, records, *count) : 0;
		return ret ? ret : (ssize_t)(*count * out_bytes);
	}

	for (i = 0; i < *count && room - done >= out_bytes; i++) {
		const void *report = records + i * client->state.record_bytes;

		if (!client_wants_report(client, report))
			continue;
		ret = client_put_records(client, to + done, report, 1);
		if (ret)
			return ret;
		done += out_bytes;
	}
	*count = i;
	return done;
}

/* Hand on what fits of the rest of @batch, and return the bytes written. */
static ssize_t client_read_batch(struct gputap_client *client, char __user *to, size_t room,
				 const struct gputap_ring_batch *batch)
{
	struct gputap_ring *ring = client->ring;
	const void *records = ring->data + (client->at.pos & (ring->params.data_bytes - 1));
	u64 end_pos = batch->pos + batch->len;
	size_t count = (u32)(end_pos - client->at.pos) / client->state.record_bytes;
	ssize_t bytes;

	bytes = client_copy(client, to, room, records, &count);
	if (bytes < 0)
		return bytes;

	/* A client that loses the race for the oldest batch would lose the next one too. */
	if (!gputap_ring_intact(ring, client->at.pos)) {
		client->at = gputap_ring_head(ring);
		client_note_overrun(client);
		return 0;
	}

	if (bytes)
		client->state.overrun = false;
	client->at.pos += count * client->state.record_bytes;
	if (client->at.pos == end_pos)
		client->at.batch++;
	return bytes;
}

/* Read until the buffer is full, the ring is empty, or the next loss. Returns the bytes written. */
static ssize_t client_read_batches(struct gputap_client *client, char __user *to, size_t room)
{
	const struct gputap_protocol *protocol = client->protocol;
	struct gputap_ring_batch batch;
	ssize_t done = 0, ret = 0;
	bool found;

	while (room - done >= client_record_bytes(client)) {
		found = client_find_batch(client, &batch);
		if (client->untold_loss && protocol->put_loss) {
			if (done)
				break;
			ret = protocol->put_loss(&client->state, to, client->untold_loss);
			if (ret != -EFAULT)
				client->untold_loss = 0;
		} else if (found) {
			ret = client_read_batch(client, to + done, room - done, &batch);
		} else {
			break;
		}
		if (ret < 0)
			break;
		done += ret;
		cond_resched();
	}
	client_store_cursor(client);
	return done ? done : ret;
}

/* Where the driver would fall silent, its clients know no error. They get one loss, and no more. */
static ssize_t client_tell_end(struct gputap_client *client, char __user *to)
{
	ssize_t ret;

	if (!client->protocol->ends_in_silence)
		return -ENODEV;
	if (client->end_told)
		return -EAGAIN;
	ret = client->protocol->put_loss(&client->state, to, GPUTAP_BATCH_BUFFER_LOST);
	WRITE_ONCE(client->end_told, ret != -EFAULT);
	return ret;
}

/* Returns -EAGAIN if there is nothing to read, or if a blocking read must wait for more. */
static ssize_t client_try_read(struct gputap_client *client, char __user *to, size_t room,
			       bool nonblock)
{
	/* Look before reading: the last batch comes before the end. */
	__poll_t events = gputap_waiter_poll(client->ring, client->waiter);
	ssize_t ret;

	if (!client->enabled && client->protocol->disabled_error)
		return client->protocol->disabled_error;
	if (client->enabled && !nonblock && !events)
		return -EAGAIN;

	client->state.status = 0;
	ret = client_read_batches(client, to, room);
	if (ret)
		return ret;
	return events & EPOLLHUP ? client_tell_end(client, to) : -EAGAIN;
}

ssize_t gputap_client_read(struct gputap_client *client, char __user *to, size_t room,
			   bool nonblock)
{
	ssize_t ret;

	if (room < client_record_bytes(client))
		return client->protocol->no_room_error;

	for (;;) {
		if (mutex_lock_killable(&client->lock))
			return -EINTR;
		ret = client_try_read(client, to, room, nonblock);
		mutex_unlock(&client->lock);
		if (ret != -EAGAIN || nonblock)
			return ret;

		if (signal_pending(current) ||
		    wait_event_interruptible(client->waiter->queue, gputap_client_ready(client)))
			return client->protocol->signal_error;
	}
}
