// SPDX-License-Identifier: MIT
/*
 * Usage: launches-bench FILE
 *
 * Writes a capture of a million timed launches for command-bench.sh, and prints its size. They are
 * of 200 kernels in random order on 4 queues, with random times of up to 1 ms and pauses of up to 65 us.
 */
#include "measure.h"
#include "writing.h"

#define LAUNCHES 1000000
#define KERNELS 200
#define QUEUES 4

static void add_tasks(struct gputap_writer *writer)
{
	char name[32];
	struct gputap_event event = { .size = sizeof(event),
				      .kind = GPUTAP_EVENT_KERNEL_TASK,
				      .process = 1,
				      .device = { "0000:03:00.0" },
				      .text = name };

	for (event.number = 1; event.number <= KERNELS; event.number++) {
		snprintf(name, sizeof(name), "kernel_%u", (unsigned int)event.number);
		exit_on_error(gputap_writer_add_event(writer, &event));
	}
}

int main(int argc, char **argv)
{
	FILE *file = argc == 2 ? fopen(argv[1], "we") : NULL;
	const struct gputap_writer_opts opts = { .size = sizeof(opts),
						 .sink = write_to_file,
						 .context = file };
	struct gputap_launch launch = { .to_ns = gputap_clock_ns() };
	struct gputap_writer *writer;
	uint64_t state = 1;
	int i;

	if (!file)
		errx(EXIT_FAILURE, "usage: launches-bench FILE");
	exit_on_error(gputap_writer_open(&opts, &writer));
	add_tasks(writer);
	for (i = 0; i < LAUNCHES; i++) {
		launch.task = 1 + next_random(&state) % KERNELS;
		launch.queue = 1 + next_random(&state) % QUEUES;
		launch.from_ns = launch.to_ns + next_random(&state) % (1 << 16);
		launch.to_ns = launch.from_ns + next_random(&state) % (1 << 20);
		exit_on_error(gputap_writer_add_launches(writer, &launch, 1));
	}
	exit_on_error(gputap_writer_finish(writer));
	gputap_writer_close(writer);
	printf("A timed launch takes %.1f bytes of a capture\n", (double)ftell(file) / LAUNCHES);
	return fclose(file) ? EXIT_FAILURE : EXIT_SUCCESS;
}
