// SPDX-License-Identifier: MIT
/*
 * Times what the recorder does with batches of stall records, from a ring to a file: for a record,
 * on one core and on two, and against the clock of a GPU.
 */
#include <sched.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "records.h"
#include "writing.h"

#define IPS 30000
#define MIB (1UL << 20)
#define DRAIN_NS 5000000ULL
/* A run lasts for at least this many drains, which is 10 slices, and for whole laps of the buffer. */
#define MIN_DRAINS 200

/* A Data Center GPU Max 1550, and the default ring for each of its tiles. */
#define TILES 2
#define LARGEST_BATCH_BYTES (32 * MIB)
#define RING_CAPACITY_BYTES (3 * LARGEST_BATCH_BYTES)
#define PACED_DRAINS 400
#define PACED_STEP_BYTES (4 * MIB)

struct recording {
	struct buffer ring;
	size_t tiles, batch_bytes;
	FILE *file;
	struct gputap_writer *writer;
	struct gputap_stream_info streams[TILES];
};

static void begin_recording(struct recording *r)
{
	struct gputap_writer_opts opts = { .size = sizeof(opts), .sink = write_to_file };
	uint32_t tile;

	r->file = tmpfile();
	if (!r->file)
		err(EXIT_FAILURE, "cannot make a file");
	opts.context = r->file;
	exit_on_error(gputap_writer_open(&opts, &r->writer));
	for (tile = 0; tile < r->tiles; tile++) {
		r->streams[tile] = (struct gputap_stream_info){
			.size = sizeof(struct gputap_stream_info),
			.uuid = { tile },
			.tile = tile,
			.unit = GPUTAP_UNIT_STALL,
			.layout = GPUTAP_LAYOUT_XE2,
			.record_bytes = GPUTAP_STALL_RECORD_BYTES,
			.mode = GPUTAP_MODE_RING,
			.ring_bytes = RING_CAPACITY_BYTES + LARGEST_BATCH_BYTES,
			.capacity = RING_CAPACITY_BYTES / GPUTAP_STALL_RECORD_BYTES,
		};
		exit_on_error(gputap_writer_add_stream(r->writer, &r->streams[tile]));
	}
}

static void end_recording(struct recording *r)
{
	exit_on_error(gputap_writer_finish(r->writer));
	gputap_writer_close(r->writer);
	if (fclose(r->file))
		err(EXIT_FAILURE, "cannot write the capture");
}

static void stage(const struct recording *r, uint64_t drain, size_t tile)
{
	const size_t place = (drain * r->tiles + tile) % (r->ring.bytes / r->batch_bytes);
	const uint64_t records = r->batch_bytes / GPUTAP_STALL_RECORD_BYTES;
	const struct gputap_batch batch = {
		.size = sizeof(batch),
		.stream = &r->streams[tile],
		.data = (const char *)r->ring.words + place * r->batch_bytes,
		.records = records,
		.position = drain * records,
		.prev_time_ns = drain * DRAIN_NS,
		.time_ns = (drain + 1) * DRAIN_NS,
	};

	exit_on_error(gputap_writer_stage(r->writer, &batch));
}

static size_t count_laps(const struct recording *r)
{
	return howmany(MIN_DRAINS * r->tiles * r->batch_bytes, r->ring.bytes);
}

static void record_at_full_speed(void *context)
{
	struct recording *r = context;
	uint64_t i;

	begin_recording(r);
	for (i = 0; i < count_laps(r) * (r->ring.bytes / r->batch_bytes); i++) {
		stage(r, i / r->tiles, i % r->tiles);
		exit_on_error(gputap_writer_commit(r->writer));
	}
	end_recording(r);
}

static void sleep_until(uint64_t time_ns)
{
	uint64_t now_ns;

	while ((now_ns = gputap_clock_ns()) < time_ns)
		nanosleep(&(struct timespec){ .tv_nsec = (long)(time_ns - now_ns) }, NULL);
}

/* A batch of each tile arrives at each drain. Returns whether the ring would have kept them all. */
static bool keeps_up(struct recording *r)
{
	const uint64_t lifetime_ns = RING_CAPACITY_BYTES / r->batch_bytes * DRAIN_NS;
	uint64_t start_ns, i;
	bool intact = true;

	begin_recording(r);
	start_ns = gputap_clock_ns();
	for (i = 0; i < PACED_DRAINS * r->tiles && intact; i++) {
		const uint64_t arrival_ns = start_ns + i / r->tiles * DRAIN_NS;

		sleep_until(arrival_ns);
		stage(r, i / r->tiles, i % r->tiles);
		intact = gputap_clock_ns() < arrival_ns + lifetime_ns;
		exit_on_error(gputap_writer_commit(r->writer));
	}
	end_recording(r);
	return intact;
}

/* In millions of records a second. */
static double rate_of(const struct recording *r)
{
	return (double)(r->tiles * r->batch_bytes) / GPUTAP_STALL_RECORD_BYTES * 1e3 / DRAIN_NS;
}

/* Keeps this process on the first @count CPUs of @allowed. Returns false if that has too few. */
static bool use_cores(const cpu_set_t *allowed, int count)
{
	cpu_set_t some;
	int cpu;

	CPU_ZERO(&some);
	for (cpu = 0; cpu < CPU_SETSIZE && CPU_COUNT(&some) < count; cpu++)
		if (CPU_ISSET(cpu, allowed))
			CPU_SET(cpu, &some);
	if (sched_setaffinity(0, sizeof(some), &some))
		err(EXIT_FAILURE, "cannot choose the CPUs");
	return CPU_COUNT(&some) == count;
}

/* This is the CPU time of the reading thread. On one core the writer starts no other. */
static void print_cost(struct recording *r, size_t batch_bytes)
{
	r->tiles = 1;
	r->batch_bytes = batch_bytes;
	printf("%8zu %9.1f ", batch_bytes >> 10, rate_of(r));
	compare_with_reading(record_at_full_speed, r, &r->ring, GPUTAP_STALL_RECORD_BYTES,
			     count_laps(r));
	putchar('\n');
}

/* The most millions of records in a second of wall time. */
static double best_rate(struct recording *r)
{
	uint64_t best_ns = UINT64_MAX, begin_ns;
	int i;

	r->batch_bytes = LARGEST_BATCH_BYTES;
	for (i = 0; i < MEASURE_RUNS; i++) {
		begin_ns = gputap_clock_ns();
		record_at_full_speed(r);
		begin_ns = gputap_clock_ns() - begin_ns;
		best_ns = MIN(best_ns, begin_ns);
	}
	return (double)(count_laps(r) * r->ring.bytes) / GPUTAP_STALL_RECORD_BYTES * 1e3 /
	       (double)best_ns;
}

static void print_first_loss(struct recording *r)
{
	double kept = 0;

	for (r->batch_bytes = PACED_STEP_BYTES; r->batch_bytes <= LARGEST_BATCH_BYTES;
	     r->batch_bytes += PACED_STEP_BYTES) {
		if (!keeps_up(r)) {
			printf(" %8.0f %10.0f\n", kept, rate_of(r));
			return;
		}
		kept = rate_of(r);
	}
	printf(" %8.0f %10s\n", kept, "none");
}

int main(void)
{
	struct recording r = { .ring = uncached_buffer() };
	double rate, one_core_rate = 0;
	cpu_set_t allowed;
	int cores;

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		err(EXIT_FAILURE, "cannot list the CPUs");
	fill_with_ips(&r.ring, GPUTAP_LAYOUT_XE2, IPS, UNIFORM);

	use_cores(&allowed, 1);
	printf("From ring to file, %d IPs, ns of CPU time a record\n", IPS);
	printf("KiB/5 ms million/s " COMPARE_HEADING "\n");
	print_cost(&r, LARGEST_BATCH_BYTES);
	print_cost(&r, 4 * MIB);
	print_cost(&r, MIB / 4);

	if (use_cores(&allowed, 2)) {
		printf("The same on the reading thread, when a second core compresses\n");
		print_cost(&r, 4 * MIB);
		print_cost(&r, MIB / 4);
	}

	r.tiles = TILES;
	printf("Two tiles, millions of records in a second of wall time\n");
	printf("cores full speed  ratio lossless first loss\n");
	for (cores = 1; cores <= 4 && use_cores(&allowed, cores); cores *= 2) {
		rate = best_rate(&r);
		one_core_rate = one_core_rate ?: rate;
		printf("%5d %10.0f %6.2f", cores, rate, rate / one_core_rate);
		print_first_loss(&r);
	}
	free(r.ring.words);
	return EXIT_SUCCESS;
}
