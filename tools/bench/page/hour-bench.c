// SPDX-License-Identifier: MIT
/*
 * Usage: hour-bench BINARY >CAPTURE
 * For page-bench.sh: writes an hour of a program that launches the kernels of BINARY in turn, a
 * million times in all. Each launch is timed, and has samples at 20 of its kernel's instructions.
 */
#include <time.h>

#include "../records.h"
#include "../writing.h"

#define SLICE_NS 100000000ULL
#define SLICES 36000
#define SLICE_LAUNCHES 28
#define SLICE_KERNELS 4
#define KERNEL_IPS 20
#define PHASE_SLICES 50
#define MAX_BINARY_BYTES (64 << 20)
#define DEVICE "0000:03:00.0"

struct hour {
	struct gputap_writer *writer;
	struct gputap_binary *binary;
	struct gputap_stream_info stream;
	size_t kernel_count;
	uint64_t now_ns;
};

static void add_event(const struct hour *hour, struct gputap_event event)
{
	event.size = sizeof(event);
	event.process = 1;
	event.from_ns = event.to_ns = hour->now_ns;
	exit_on_error(gputap_writer_add_event(hour->writer, &event));
}

/* The task of a kernel is its index plus one. */
static void add_program(struct hour *hour, const char *path)
{
	struct gputap_event load = { .kind = GPUTAP_EVENT_LOAD, .number = 1 };
	static char data[MAX_BINARY_BYTES];
	const struct gputap_kernel *kernel;
	const size_t bytes = read_file(path, data, sizeof(data));

	exit_on_error(gputap_binary_open(data, bytes, &hour->binary));
	exit_on_error(gputap_writer_add_binary(hour->writer, data, bytes, load.binary));
	add_event(hour, (struct gputap_event){ .kind = GPUTAP_EVENT_PROCESS,
					       .number = 100,
					       .id = { 1 },
					       .text = "solver" });
	add_event(hour, load);
	while ((kernel = gputap_binary_kernel(hour->binary, hour->kernel_count)))
		add_event(hour, (struct gputap_event){ .kind = GPUTAP_EVENT_KERNEL_TASK,
						       .number = ++hour->kernel_count,
						       .module = 1,
						       .device = { DEVICE },
						       .text = kernel->name,
						       .phase = "" });
	if (!hour->kernel_count)
		errx(EXIT_FAILURE, "%s has no kernel", path);
}

static size_t kernel_index(const struct hour *hour, uint64_t slice, size_t turn)
{
	return (slice * SLICE_KERNELS + turn % SLICE_KERNELS) % hour->kernel_count;
}

static void add_samples(const struct hour *hour, uint64_t slice)
{
	uint64_t records[SLICE_KERNELS * KERNEL_IPS][RECORD_WORDS] = {};
	const size_t count = sizeof(records) / sizeof(*records);
	const struct gputap_batch batch = { .size = sizeof(batch),
					    .stream = &hour->stream,
					    .data = records,
					    .records = count,
					    .position = slice * count,
					    .prev_time_ns = hour->now_ns,
					    .time_ns = hour->now_ns + SLICE_NS };
	uint64_t state = slice + 1;
	size_t i;

	for (i = 0; i < count; i++) {
		const struct gputap_kernel *kernel =
			gputap_binary_kernel(hour->binary, kernel_index(hour, slice, i));
		const uint64_t offset = kernel->bytes * (i / SLICE_KERNELS) / KERNEL_IPS;

		records[i][0] = next_random(&state) << ip_bits_of(GPUTAP_LAYOUT_XE2) |
				(kernel->address + offset + 7) / 8;
	}
	exit_on_error(gputap_writer_stage(hour->writer, &batch));
	exit_on_error(gputap_writer_commit(hour->writer));
}

static void add_launches(const struct hour *hour, uint64_t slice)
{
	const uint64_t turn_ns = SLICE_NS / SLICE_LAUNCHES;
	struct gputap_launch launches[SLICE_LAUNCHES];
	uint64_t state = slice + 1;
	size_t i;

	for (i = 0; i < SLICE_LAUNCHES; i++) {
		const uint64_t from_ns = hour->now_ns + i * turn_ns;

		launches[i] =
			(struct gputap_launch){ .task = kernel_index(hour, slice, i) + 1,
						.queue = 1,
						.from_ns = from_ns,
						.to_ns = from_ns + next_random(&state) % turn_ns };
	}
	exit_on_error(gputap_writer_add_launches(hour->writer, launches, SLICE_LAUNCHES));
}

int main(int argc, char **argv)
{
	const struct gputap_writer_opts opts = { .size = sizeof(opts),
						 .sink = write_to_file,
						 .context = stdout };
	struct hour hour = { .stream = { .size = sizeof(hour.stream),
					 .device = { DEVICE },
					 .unit = GPUTAP_UNIT_STALL,
					 .layout = GPUTAP_LAYOUT_XE2,
					 .record_bytes = GPUTAP_STALL_RECORD_BYTES,
					 .mode = GPUTAP_MODE_RING } };
	struct timespec start;
	uint64_t slice;

	if (argc != 2)
		errx(EXIT_FAILURE, "usage: hour-bench BINARY >CAPTURE");
	exit_on_error(gputap_writer_open(&opts, &hour.writer));
	clock_gettime(CLOCK_MONOTONIC, &start);
	hour.now_ns = (start.tv_sec + 1) * 1000000000ULL;
	exit_on_error(gputap_writer_add_stream(hour.writer, &hour.stream));
	add_program(&hour, argv[1]);
	for (slice = 0; slice < SLICES; slice++, hour.now_ns += SLICE_NS) {
		if (slice % PHASE_SLICES == 0)
			add_event(&hour, (struct gputap_event){ .kind = GPUTAP_EVENT_MARK,
								.text = slice / PHASE_SLICES % 2 ?
										"solve" :
										"assemble" });
		add_samples(&hour, slice);
		add_launches(&hour, slice);
	}
	exit_on_error(gputap_writer_finish(hour.writer));
	gputap_writer_close(hour.writer);
	gputap_binary_close(hour.binary);
	return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
