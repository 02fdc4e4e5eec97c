// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>

#include "measure.h"

#define MIN_UNCACHED_BYTES (256L << 20)

static double thread_ns(void)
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

size_t uncached_bytes(void)
{
	return MAX(MIN_UNCACHED_BYTES, 2 * sysconf(_SC_LEVEL3_CACHE_SIZE));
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
