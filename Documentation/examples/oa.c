// SPDX-License-Identifier: MIT
/*
 * Measures one metric of an OA metric set for a second. It makes a user group of that metric,
 * borrows each batch of reports without a copy, and evaluates their summed differences once.
 * Usage: oa DEVICE SET METRIC, for example: oa card0 RenderBasic GpuBusy
 */
#include <err.h>
#include <errno.h>
#include <gputap.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

static void add_batches(struct gputap_streamer *streamer, struct gputap_oa_deltas *total)
{
	const struct gputap_batch *batch;
	int result;

	while ((result = gputap_streamer_acquire(streamer, &batch)) > 0) {
		const struct gputap_stream_info *stream = batch->stream;
		/* The batch can be overwritten while it is read, so add it to a copy. */
		struct gputap_oa_deltas copy = *total;

		check(gputap_oa_accumulate(stream->layout, batch->previous, batch->data,
					   batch->records * stream->record_bytes, &copy));
		result = gputap_streamer_release(streamer);
		if (result == -ESTALE)
			continue;
		check(result);
		*total = copy;
	}
	check(result);
}

int main(int argc, char **argv)
{
	const struct gputap_metric_info *info;
	struct gputap_oa_deltas total = { 0 };
	struct gputap_streamer *streamer;
	struct gputap_group *set, *group;
	struct gputap_device *device;
	struct gputap_metric *metric;
	union gputap_value value;

	if (argc != 4)
		errx(2, "usage: oa DEVICE SET METRIC");
	check(gputap_device_open(argv[1], &device));
	check(gputap_device_find_group(device, argv[2], GPUTAP_SAMPLING_TIME, &set));
	check(gputap_group_find_metric(set, argv[3], &metric));

	check(gputap_source_create_group(gputap_group_source(set), "mine", GPUTAP_SAMPLING_TIME,
					 &group));
	check(gputap_group_add_metric(group, metric));
	check(gputap_group_close(group));
	check(gputap_device_activate(device, 1, &group));

	check(gputap_streamer_open(device, group, NULL, &streamer));
	sleep(1);
	check(gputap_streamer_flush(streamer, NULL));
	add_batches(streamer, &total);
	if (gputap_streamer_info(streamer)->lost_records ||
	    gputap_streamer_info(streamer)->lost_buffers)
		warnx("reports were lost, so the value covers less than the second");
	check(gputap_streamer_close(streamer));

	check(gputap_group_evaluate(group, &total, &value));
	info = gputap_metric_info(metric);
	if (info->value_type == GPUTAP_VALUE_DOUBLE)
		printf("%s: %g %s\n", info->name, value.f64, info->unit);
	else
		printf("%s: %" PRIu64 " %s\n", info->name, value.u64, info->unit);
	gputap_device_close(device);
	return 0;
}
