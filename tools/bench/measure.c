// SPDX-License-Identifier: MIT
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "measure.h"

#define MIN_UNCACHED_BYTES (256L << 20)
#define LINE_WORDS 8

double thread_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static int compare_times(const void *left, const void *right)
{
	const double *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

struct timing measure(void (*run)(void *context), void *context, size_t items)
{
	double ns[MEASURE_RUNS], begin;
	size_t i;

	for (i = 0; i < MEASURE_RUNS; i++) {
		begin = thread_ns();
		run(context);
		ns[i] = (thread_ns() - begin) / (double)items;
	}
	qsort(ns, MEASURE_RUNS, sizeof(*ns), compare_times);
	return (struct timing){ ns[0], ns[MEASURE_RUNS / 2], ns[MEASURE_RUNS - 1] };
}

static void read_all(void *context)
{
	const struct buffer *buffer = context;
	const uint64_t *line = buffer->words, *end = line + buffer->bytes / sizeof(*line);
	volatile uint64_t sink;
	uint64_t sum = 0;

	for (; line < end; line += LINE_WORDS)
		sum += line[0] + line[1] + line[2] + line[3] + line[4] + line[5] + line[6] +
		       line[7];
	sink = sum;
	(void)sink;
}

double compare_with_reading(void (*run)(void *context), void *context, struct buffer *buffer,
			    size_t item_bytes, size_t laps)
{
	const struct timing read = measure(read_all, buffer, buffer->bytes / item_bytes);
	const struct timing work = measure(run, context, laps * buffer->bytes / item_bytes);

	printf("%7.1f %7.1f %7.1f %10.1f %6.2f", work.best_ns, work.median_ns, work.worst_ns,
	       read.best_ns, work.best_ns / read.best_ns);
	return work.best_ns;
}

uint64_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005ULL + 1;
	return *state ^ *state >> 32;
}

struct buffer random_buffer(size_t bytes)
{
	uint64_t *words = aligned_alloc(LINE_WORDS * sizeof(*words), bytes), state = 1;
	size_t i;

	if (!words)
		err(EXIT_FAILURE, "cannot hold %zu bytes", bytes);
	for (i = 0; i < bytes / sizeof(*words); i++)
		words[i] = next_random(&state);
	return (struct buffer){ words, bytes };
}

struct buffer uncached_buffer(void)
{
	return random_buffer(MAX(MIN_UNCACHED_BYTES, 2 * sysconf(_SC_LEVEL3_CACHE_SIZE)));
}

void print_cpu_model(void)
{
	FILE *file = fopen("/proc/cpuinfo", "re");
	char line[256], model[128] = "unknown";

	while (file && fgets(line, sizeof(line), file))
		if (sscanf(line, "model name : %127[^\n]", model) == 1)
			break;
	if (file)
		fclose(file);
	printf("CPU: %s\n", model);
}
