// SPDX-License-Identifier: MIT
/*
 * Samples a GPU's EU stalls, and prints its five hottest instructions.
 * Usage: stream [DEVICE]
 */
#include <gputap.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>

#define ENOUGH_RECORDS 10000
#define TIMEOUT_MS 20000
#define HOTTEST 5

static int fail(const char *message)
{
	fprintf(stderr, "stream: %s\n", message);
	return EXIT_FAILURE;
}

/* A row is an IP and then its counts. Replace the first count with the sum of all, to sort by. */
static void add_up(union gputap_value *row, size_t width)
{
	size_t column;

	for (column = 2; column < width; column++)
		row[1].u64 += row[column].u64;
}

static int hotter_first(const void *left, const void *right)
{
	const union gputap_value *a = left, *b = right;

	return (a[1].u64 < b[1].u64) - (a[1].u64 > b[1].u64);
}

static int print_hottest(struct gputap_group *group, const void *data, size_t bytes)
{
	size_t width = gputap_group_info(group)->metric_count, count = 0, i;
	union gputap_value *values;

	/* With a count of 0, the call only tells how many values there are. */
	if (gputap_group_calculate(group, NULL, data, bytes, &count, NULL))
		return fail(gputap_last_error());
	if (!count)
		return fail("no samples; did a kernel run on the GPU?");
	values = calloc(count, sizeof(*values));
	if (!values)
		return fail("out of memory");
	if (gputap_group_calculate(group, NULL, data, bytes, &count, values)) {
		free(values);
		return fail(gputap_last_error());
	}

	for (i = 0; i < count; i += width)
		add_up(&values[i], width);
	qsort(values, count / width, width * sizeof(*values), hotter_first);
	for (i = 0; i < count && i < HOTTEST * width; i += width)
		printf("IP 0x%" PRIx64 ": %" PRIu64 " samples\n", values[i].u64, values[i + 1].u64);
	free(values);
	return EXIT_SUCCESS;
}

static int wait_and_read(struct gputap_streamer *streamer, struct gputap_group *group)
{
	const struct gputap_streamer_info *info = gputap_streamer_info(streamer);
	struct pollfd watch = { .fd = gputap_streamer_fd(streamer), .events = POLLIN };
	int records, status;
	size_t size = 0;
	void *data;

	if (poll(&watch, 1, TIMEOUT_MS) < 0)
		return fail("cannot wait for samples");

	/* Without a flush, the newest records would stay in the driver. */
	if (gputap_streamer_flush(streamer, NULL))
		return fail(gputap_last_error());
	/* With no buffer, a read only tells the size that it needs. */
	if (gputap_streamer_read_data(streamer, UINT32_MAX, &size, NULL))
		return fail(gputap_last_error());
	data = malloc(size);
	if (!data)
		return fail("out of memory");
	records = gputap_streamer_read_data(streamer, UINT32_MAX, &size, data);
	if (records < 0) {
		free(data);
		return fail(gputap_last_error());
	}

	printf("%d records from %s in %s mode\n", records, info->streams[0]->device.text,
	       info->mode == GPUTAP_MODE_RING ? "ring" : "direct");
	if (info->lost_records || info->hardware_overflows)
		printf("loss: %" PRIu64 " records overwritten, %" PRIu64 " hardware overflows\n",
		       info->lost_records, info->hardware_overflows);
	status = print_hottest(group, data, size);
	free(data);
	return status;
}

static int sample(struct gputap_device *device)
{
	const struct gputap_streamer_opts opts = {
		.size = sizeof(opts),
		.notify_records = ENOUGH_RECORDS,
		.tile_mask = 1, /* one tile gives bare records, and several give chunks */
	};
	struct gputap_streamer *streamer;
	struct gputap_group *group;
	int status;

	if (gputap_device_find_group(device, GPUTAP_STALL_GROUP, GPUTAP_SAMPLING_TIME, &group))
		return fail(gputap_last_error());
	if (gputap_device_activate(device, 1, &group))
		return fail(gputap_last_error());
	if (gputap_streamer_open(device, group, &opts, &streamer))
		return fail(gputap_last_error());

	status = wait_and_read(streamer, group);
	return gputap_streamer_close(streamer) ? fail(gputap_last_error()) : status;
}

int main(int argc, char **argv)
{
	struct gputap_address first;
	struct gputap_device *device;
	uint32_t count = 1;
	int status;

	if (gputap_device_list(&count, &first))
		return fail(gputap_last_error());
	if (!count)
		return fail("this machine has no Intel GPU");
	if (gputap_device_open(argc > 1 ? argv[1] : first.text, &device))
		return fail(gputap_last_error());

	status = sample(device);
	gputap_device_close(device);
	return fflush(stdout) ? fail("cannot write the output") : status;
}
