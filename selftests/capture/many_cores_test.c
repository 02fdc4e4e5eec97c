// SPDX-License-Identifier: MIT
/* A profile on a machine with hundreds of cores that gives it no thread. Both are mocked here. */
#include <pthread.h>
#include <sched.h>

#include "kselftest_harness.h"
#include "scratch.h"

#define CORES 208
/* Together they are enough for 20 threads, and few enough to be summed at once. */
#define CAPTURES 20UL
#define SLICES 32

static unsigned int wanted_threads;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter) */
int sched_getaffinity(pid_t pid __attribute__((unused)), size_t bytes, cpu_set_t *cpus)
{
	int cpu;

	CPU_ZERO_S(bytes, cpus);
	for (cpu = 0; cpu < CORES; cpu++)
		CPU_SET_S(cpu, bytes, cpus);
	return 0;
}

int pthread_create(pthread_t *thread __attribute__((unused)),
		   const pthread_attr_t *attributes __attribute__((unused)),
		   void *(*start)(void *)__attribute__((unused)),
		   void *argument __attribute__((unused)))
{
	wanted_threads++;
	return EAGAIN;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name, readability-non-const-parameter) */

/* Each slice has one sample at the IP @number. */
static void write_capture(struct scratch *file, uint32_t number)
{
	const struct gputap_stream_info stream = make_stream(number + 1);
	const struct record record = make_record(stream.layout, number, 1);
	struct gputap_writer *writer = scratch_writer(file, &stream, 0, MS);
	uint64_t slice;

	for (slice = 0; slice < SLICES; slice++)
		must(add_batch(writer, &(struct gputap_batch){ .stream = &stream,
							       .data = &record,
							       .records = 1,
							       .position = slice,
							       .prev_time_ns = slice * MS,
							       .time_ns = (slice + 1) * MS }));
	must(gputap_writer_finish(writer));
	gputap_writer_close(writer);
}

TEST(a_load_asks_for_seven_threads_and_is_exact_without_them)
{
	const struct gputap_profile_row *row;
	struct scratch files[CAPTURES];
	struct gputap_profile *profile;
	size_t i;

	for (i = 0; i < CAPTURES; i++)
		write_capture(&files[i], i);
	wanted_threads = 0;
	ASSERT_EQ(0, scratch_load(files, CAPTURES, &profile));
	EXPECT_EQ(7, wanted_threads);
	for (i = 0; (row = gputap_profile_row(profile, i)); i++) {
		EXPECT_EQ(i, row->stalls.ip);
		EXPECT_EQ(SLICES, row->samples);
	}
	EXPECT_EQ(CAPTURES, i);
	gputap_profile_destroy(profile);
	for (i = 0; i < CAPTURES; i++)
		fclose(files[i].file);
}

TEST_HARNESS_MAIN
