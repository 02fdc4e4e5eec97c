// SPDX-License-Identifier: MIT
/*
 * Usage: read-bench RECORDS_PER_CORE
 *
 * Runs in the test machine, and prints the CPU time in ns that read() takes for each stall record.
 * Direct mode reads the file that the driver's ioctl gave, so under `gputap share` it is a client.
 */
#include <err.h>
#include <gputap.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "measure.h"

#define ROUNDS 9
/* Long enough for the driver and the module to notice a burst. */
#define SETTLE_US 300000

static void check(int err)
{
	if (err < 0)
		errx(EXIT_FAILURE, "%s", gputap_last_error());
}

static double time_one_burst(struct gputap_streamer *streamer, const char *burst_command)
{
	const struct gputap_batch *batch;
	double begin_ns, ns;

	if (system(burst_command)) /* NOLINT(cert-env33-c) */
		errx(EXIT_FAILURE, "'%s' failed", burst_command);
	usleep(SETTLE_US);
	begin_ns = thread_ns();
	if (gputap_streamer_acquire(streamer, &batch) <= 0)
		errx(EXIT_FAILURE, "the burst did not arrive");
	ns = (thread_ns() - begin_ns) / (double)batch->records;
	check(gputap_streamer_release(streamer));
	return ns;
}

int main(int argc, char **argv)
{
	const struct gputap_streamer_opts opts = { .size = sizeof(opts),
						   .mode = GPUTAP_MODE_DIRECT };
	struct gputap_streamer *streamer;
	struct gputap_device *device;
	struct gputap_source *source;
	struct gputap_group *group;
	double best_ns = 0;
	char command[64];
	int round;

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: read-bench RECORDS_PER_CORE");
	snprintf(command, sizeof(command), "gpuctl burst %s", argv[1]);
	check(gputap_device_open("renderD128", &device));
	check(gputap_device_find_source(device, GPUTAP_STALL_SOURCE, &source));
	check(gputap_source_find_group(source, GPUTAP_STALL_GROUP, GPUTAP_SAMPLING_TIME, &group));
	check(gputap_device_activate(device, 1, &group));
	check(gputap_streamer_open(device, group, &opts, &streamer));

	for (round = 0; round < ROUNDS; round++) {
		const double ns = time_one_burst(streamer, command);

		if (!round || ns < best_ns)
			best_ns = ns;
	}
	printf("%.0f\n", best_ns);
	return EXIT_SUCCESS;
}
