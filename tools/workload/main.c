// SPDX-License-Identifier: MIT
/*
 * The workload of `gputap validate`: an ordinary OpenCL program that keeps one GPU busy. It is not
 * part of the command, because the dynamic loader gives no shim to a program with file capabilities.
 */
#include <gputap.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/util.h"
#include "workload.h"

/*
 * A launch takes from once to twice this. That hides the time between launches, lets a desktop draw
 * each frame, and is far below the 640 ms after which a driver may take a context for hung.
 */
#define LAUNCH_NS (4 * NSEC_PER_MSEC)
/* With fewer, the code outside the loop would have a notable share. More take no GPU under 0.1 s. */
#define MIN_TRIPS 4
#define MAX_TRIPS 65536
/* The first launch pages the buffers in, and any other may meet a delay. */
#define LONG_LAUNCHES_IN_A_ROW 3
/* A GPU that was idle takes some time to reach its frequency. */
#define WARM_UP_NS (250 * NSEC_PER_MSEC)
#define POLL_US 500

static struct runner runners[GPUTAP_MAX_TILES];
static unsigned int runner_count;

/* One launch on each device. */
struct launch {
	cl_event events[GPUTAP_MAX_TILES];
};

static struct launch begin_launch(void)
{
	struct launch launch = {};
	unsigned int i;

	for (i = 0; i < runner_count; i++)
		launch.events[i] = runner_launch(&runners[i], status.trips);
	return launch;
}

/* The runtime's own wait spins, and would take a CPU from the recorder and power from the GPU. */
static void await_event(cl_event event)
{
	cl_int state;

	for (;;) {
		CALL(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(state),
		     &state, NULL);
		if (state <= CL_COMPLETE)
			break;
		usleep(POLL_US);
	}
	CALL(clWaitForEvents, 1, &event);
	CALL(clReleaseEvent, event);
}

static void await_launch(struct launch launch)
{
	unsigned int i;

	for (i = 0; i < runner_count; i++)
		await_event(launch.events[i]);
	status.launches++;
	status.time_ns = gputap_clock_ns();
}

/* By the CPU's clock, which can make a launch seem longer than it was, but never shorter. */
static void choose_trips(void)
{
	const uint64_t warm_ns = gputap_clock_ns() + WARM_UP_NS;
	unsigned int long_launches = 0;

	status.trips = MIN_TRIPS;
	while (status.trips < MAX_TRIPS &&
	       (long_launches < LONG_LAUNCHES_IN_A_ROW || status.time_ns < warm_ns)) {
		const uint64_t start_ns = gputap_clock_ns();

		await_launch(begin_launch());
		long_launches++;
		if (status.time_ns - start_ns < LAUNCH_NS) {
			long_launches = 0;
			status.trips *= 2;
		}
	}
}

/* The next launch always waits in the queue, so that the GPU neither sleeps nor slows down. */
static void keep_busy(void)
{
	struct launch running = begin_launch(), next;

	report_status();
	do {
		next = begin_launch();
		await_launch(running);
		running = next;
	} while (answer_request());
	await_launch(running);
}

int main(int argc, char **argv)
{
	cl_device_id devices[GPUTAP_MAX_TILES];
	unsigned int i;

	if (argc != 3) {
		fputs("gputap-workload is a part of 'gputap validate'; run that\n", stderr);
		return 2;
	}
	report_to((int)strtol(argv[2], NULL, 10));
	load_opencl();
	runner_count = find_devices(argv[1], devices, ARRAY_SIZE(devices));
	for (i = 0; i < runner_count; i++)
		runner_init(&runners[i], devices[i]);
	choose_trips();
	keep_busy();
	return EXIT_SUCCESS;
}
