// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "client.h"

#define load_acquire(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)

const struct shape tiny;

struct shape roomy(void)
{
	return (struct shape){
		.data_bytes = 32 * MIB,
		.read_max = CAPACITY * RECORD,
		.batch_count = 8192,
	};
}

int tap_open(void)
{
	return must(or_errno(open("/dev/gputap", O_RDWR | O_CLOEXEC)));
}

int tap_call(int fd, unsigned long command, void *arg)
{
	return or_errno(ioctl(fd, command, arg));
}

struct gputap_ioc_info tap_info(void)
{
	struct gputap_ioc_info info;
	int fd = tap_open();

	must(tap_call(fd, GPUTAP_IOC_INFO, &info));
	close(fd);
	return info;
}

int tap_members(unsigned int unit)
{
	struct gputap_ioc_join name = join_args(unit);
	struct gputap_ioc_list list = {};
	int fd = tap_open(), members = 0;

	for (; !tap_call(fd, GPUTAP_IOC_LIST, &list); list.pid_count = 0)
		if (!strcmp(list.params.device, name.device) &&
		    list.params.desc.instance == name.instance)
			members += (int)list.pid_count;
	close(fd);
	return members;
}

static struct gputap_ioc_attach ring_args(unsigned int unit, struct shape shape)
{
	return (struct gputap_ioc_attach){
		.stream_fd = -1,
		.drm_fd = must(unit_open_device(unit)),
		.data_bytes = shape.data_bytes ?: TINY_DATA_BYTES,
		.read_max = shape.read_max ?: TINY_READ_MAX,
		.interval_ns = shape.interval_ns ?: DEFAULT_INTERVAL_NS,
		.batch_count = shape.batch_count ?: TINY_BATCHES,
		.desc.unit = GPUTAP_DESC_UNIT_STALL,
		.desc.instance = driver->tiles ? unit : 0,
		.desc.tile = driver->tiles ? unit : 0,
		.desc.record_bytes = RECORD,
		.desc.layout = driver->layout,
	};
}

struct gputap_ioc_open open_args(unsigned int unit, struct shape shape, struct open_ioctl *call)
{
	driver->prepare_open(unit, call);
	return (struct gputap_ioc_open){
		.request = call->request,
		.argument = (uintptr_t)call->argument,
		.attach = ring_args(unit, shape),
	};
}

int attach_args(struct gputap_ioc_attach *args, unsigned int unit, struct shape shape)
{
	*args = ring_args(unit, shape);
	args->stream_fd = unit_open_stream_on(unit, args->drm_fd);
	if (args->stream_fd >= 0)
		return 0;
	close(args->drm_fd);
	return args->stream_fd;
}

void attach_args_close(const struct gputap_ioc_attach *args)
{
	close(args->stream_fd);
	close(args->drm_fd);
}

struct gputap_ioc_join join_args(unsigned int unit)
{
	struct gputap_ioc_join args = {
		.unit = GPUTAP_DESC_UNIT_STALL,
		.instance = driver->tiles ? unit : 0,
		.drm_fd = -1,
	};

	snprintf(args.device, sizeof(args.device), "%s", driver->addresses[unit]);
	return args;
}

static void *map(int fd, size_t bytes, int protection, off_t offset)
{
	void *address = mmap(NULL, bytes, protection, MAP_SHARED, fd, offset);

	must(address == MAP_FAILED ? -errno : 0);
	return address;
}

/* Finishes PUBLISH or JOIN, whose result is given. */
static int admit(struct client *client, int ret)
{
	if (ret) {
		client_close(client);
		return ret;
	}
	must(tap_call(client->fd, GPUTAP_IOC_PARAMS, &client->params));
	client->header = map(client->fd, client->params.map_bytes, PROT_READ, GPUTAP_MMAP_RING);
	client->page = map(client->fd, PAGE_BYTES, PROT_READ | PROT_WRITE, GPUTAP_MMAP_READER);
	return 0;
}

int client_publish_args(struct client *client, unsigned int unit, struct gputap_ioc_attach *args)
{
	int ret;

	*client = (struct client){ .fd = tap_open(), .unit = unit };
	ret = tap_call(client->fd, GPUTAP_IOC_ATTACH, args);
	attach_args_close(args);
	return admit(client, ret ?: tap_call(client->fd, GPUTAP_IOC_PUBLISH, NULL));
}

int client_publish(struct client *client, unsigned int unit, struct shape shape)
{
	struct gputap_ioc_attach args;

	return attach_args(&args, unit, shape) ?: client_publish_args(client, unit, &args);
}

int client_join_with(struct client *client, unsigned int unit, int drm_fd)
{
	struct gputap_ioc_join args = join_args(unit);

	args.drm_fd = drm_fd;
	*client = (struct client){ .fd = tap_open(), .unit = unit };
	return admit(client, tap_call(client->fd, GPUTAP_IOC_JOIN, &args));
}

int client_join(struct client *client, unsigned int unit)
{
	return client_join_with(client, unit, -1);
}

static bool open_once(struct client *client, unsigned int unit, struct shape shape, int *ret)
{
	*ret = client_join(client, unit);
	if (*ret == -ENOENT)
		*ret = client_publish(client, unit, shape);
	return *ret != -EBUSY && *ret != -EAGAIN;
}

int client_join_or_publish(struct client *client, unsigned int unit, struct shape shape)
{
	int ret;

	return eventually(open_once(client, unit, shape, &ret)) ? ret : -ETIMEDOUT;
}

void client_close(struct client *client)
{
	if (client->header) {
		munmap((void *)client->header, client->params.map_bytes);
		munmap(client->page, PAGE_BYTES);
	}
	close(client->fd);
	client->header = NULL;
	client->fd = -1;
}

static int cut(struct client *client, unsigned long command, uint32_t flags)
{
	struct gputap_ioc_cut args = { .flags = flags };
	int ret = tap_call(client->fd, command, &args);

	client->at = args.at;
	return ret;
}

int client_start(struct client *client, uint32_t flags)
{
	int ret = cut(client, GPUTAP_IOC_START, flags);

	if (ret)
		return ret;
	client->seq = client->at.batch;
	client->record = client->at.record;
	client->hw_events = client->at.hw_events;
	client->lost = 0;
	client->flagged = 0;
	client->tally = (struct tally){};
	return 0;
}

int client_flush(struct client *client)
{
	return cut(client, GPUTAP_IOC_FLUSH, 0);
}

int client_stop(struct client *client)
{
	return cut(client, GPUTAP_IOC_STOP, 0);
}

int client_leave(struct client *client)
{
	return tap_call(client->fd, GPUTAP_IOC_LEAVE, NULL);
}

int client_notify(struct client *client, uint64_t watermark, int eventfd)
{
	struct gputap_ioc_notify args = { .watermark = watermark, .eventfd = eventfd };

	return tap_call(client->fd, GPUTAP_IOC_NOTIFY, &args);
}

uint32_t client_state(const struct client *client)
{
	return load_acquire(client->header->state);
}

uint64_t client_data_head(const struct client *client)
{
	return load_acquire(client->header->data_head);
}

uint64_t client_batch_head(const struct client *client)
{
	return load_acquire(client->header->batch_head);
}

bool client_next(struct client *client, struct gputap_ring_batch *batch)
{
	const struct gputap_ring_batch *batches = (const void *)client->header +
						  client->params.batch_offset;
	uint64_t count = client->params.batch_count, head;

	do {
		head = client_batch_head(client);
		if (client->seq == head)
			return false;
		if (head - client->seq >= count)
			client->seq = head - count + 1;
		*batch = batches[client->seq % count];
		__atomic_thread_fence(__ATOMIC_ACQUIRE);
	} while (client_batch_head(client) - client->seq >= count);

	client->lost += batch->record - client->record;
	client->record = batch->record + batch->records;
	client->hw_events = batch->hw_events;
	client->flagged += !!(batch->flags & GPUTAP_BATCH_OVERFLOW);
	client->seq++;
	return true;
}

const void *client_data(const struct client *client, const struct gputap_ring_batch *batch)
{
	return (const void *)client->header + client->params.data_offset +
	       batch->pos % client->params.data_bytes;
}

bool client_intact(const struct client *client, const struct gputap_ring_batch *batch)
{
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return client_data_head(client) - batch->pos <=
	       client->params.data_bytes - client->params.read_max;
}

static bool use_batch(struct client *client, const struct gputap_ring_batch *batch)
{
	struct tally tally = client->tally;

	if (!client_intact(client, batch))
		return false;
	tally_add(&tally, client->unit, client_data(client, batch), batch->len);
	if (!client_intact(client, batch))
		return false;
	client->tally = tally;
	return true;
}

uint64_t client_drain(struct client *client)
{
	struct gputap_ring_batch batch;

	while (client_next(client, &batch)) {
		if (!use_batch(client, &batch))
			client->lost += batch.records;
		__atomic_store_n(&client->page->cursor, batch.pos + batch.len, __ATOMIC_RELAXED);
	}
	return client->tally.records;
}

bool client_collect(struct client *client, uint64_t records)
{
	return eventually(client_drain(client) >= records);
}

bool client_feed(struct client *client, uint32_t records_per_core)
{
	uint64_t head = client_data_head(client) + (uint64_t)records_per_core * CORES * RECORD;

	must(driver->burst(client->unit, records_per_core));
	return eventually(client_data_head(client) >= head);
}

bool unit_streams(unsigned int unit)
{
	struct client client;
	bool ok;

	must(driver->set_rate(unit, 0));
	if (client_publish(&client, unit, tiny))
		return false;
	ok = !client_start(&client, 0) && client_feed(&client, 1) &&
	     client_drain(&client) == CORES && !client.tally.gaps && !client.tally.bad;
	client_close(&client);
	return ok;
}
