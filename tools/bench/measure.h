/* SPDX-License-Identifier: MIT */
/* What the benchmarks share. Times are the thread's CPU time, so other load adds no waiting. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stddef.h>

#define MEASURE_RUNS 7

struct timing {
	double best_ns;
	double median_ns;
	double worst_ns;
};

/* Times MEASURE_RUNS calls of @run, and divides by the @items that one call handles. */
struct timing measure(void (*run)(void *context), void *context, size_t items);

/* The size of a buffer that the caches cannot hold. */
size_t uncached_bytes(void);
void print_cpu_model(void);

#endif
