// SPDX-License-Identifier: MIT
/*
 * Runs in the test machine, while its GPU gives a few records. Prints what it costs a recorder to
 * watch the GPU's clients among 1,000 processes: its CPU time, less that of one that does not watch.
 */
#include <err.h>
#include <gputap-capture.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "measure.h"

#define PROCESSES 1000
#define NS_PER_S 1000000000ULL
/* At first, the watch may spend more than its share. */
#define WARM_UP_NS (5 * NS_PER_S)
#define RUN_NS (15 * NS_PER_S)

struct cost {
	double start_ns; /* of CPU time, until it samples */
	double share; /* of a core, after the warm-up */
	unsigned int intervals; /* in that time */
};

static void check(int err)
{
	if (err < 0)
		errx(EXIT_FAILURE, "%s", gputap_last_error());
}

static void add_idle_processes(void)
{
	int i;

	for (i = 0; i < PROCESSES; i++) {
		const pid_t pid = fork();

		if (pid < 0)
			err(EXIT_FAILURE, "cannot start process %d", i);
		if (pid)
			continue;
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (;;)
			pause();
	}
}

static int count_interval(void *context, const struct gputap_event *event)
{
	((struct cost *)context)->intervals += event->kind == GPUTAP_EVENT_WATCHED;
	return 0;
}

static void dispatch_for(struct gputap_recorder *recorder, uint64_t ns)
{
	const uint64_t end_ns = gputap_clock_ns() + ns;

	while (gputap_clock_ns() < end_ns)
		check(gputap_recorder_dispatch(recorder, 1000));
}

static struct cost record(int watches)
{
	struct cost cost = { .start_ns = -thread_ns() };
	const struct gputap_recorder_consumer consumer = {
		.size = sizeof(consumer),
		.context = &cost,
		.event = watches ? count_interval : NULL,
	};
	const struct gputap_recorder_opts opts = { .size = sizeof(opts),
						   .flags = GPUTAP_RECORDER_NO_CAPTURE,
						   .consumer = &consumer };
	struct gputap_recorder *recorder;
	double begin_ns;

	check(gputap_recorder_open(&opts, &recorder));
	check(gputap_recorder_start(recorder, -1));
	while (gputap_recorder_info(recorder)->state != GPUTAP_RECORDER_RUNNING)
		check(gputap_recorder_dispatch(recorder, -1));
	cost.start_ns += thread_ns();
	dispatch_for(recorder, WARM_UP_NS);
	cost.intervals = 0;
	begin_ns = thread_ns();
	dispatch_for(recorder, RUN_NS);
	cost.share = (thread_ns() - begin_ns) / RUN_NS;
	gputap_recorder_close(recorder);
	return cost;
}

int main(void)
{
	struct cost without, with;

	add_idle_processes();
	without = record(0);
	with = record(1);
	if (!with.intervals)
		errx(EXIT_FAILURE, "the recorder watched nothing");
	printf("%.2f%% of a core (%.2f%% less %.2f%%), a reading every %.0f ms, and %.0f ms at the start\n",
	       100 * (with.share - without.share), 100 * with.share, 100 * without.share,
	       RUN_NS / 1e6 / with.intervals, (with.start_ns - without.start_ns) / 1e6);
	return EXIT_SUCCESS;
}
