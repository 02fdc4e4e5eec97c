/* SPDX-License-Identifier: MIT */
/* What the benchmarks share. Times are the thread's CPU time, so other load adds no waiting. */
#ifndef BENCH_MEASURE_H
#define BENCH_MEASURE_H

#include <stddef.h>
#include <stdint.h>

#define MEASURE_RUNS 5
#define COMPARE_HEADING "   best  median   worst  read only  ratio"

struct buffer {
	uint64_t *words;
	size_t bytes;
};

struct timing {
	double best_ns;
	double median_ns;
	double worst_ns;
};

double thread_ns(void);
/* Times MEASURE_RUNS calls of @run, and divides by the @items that one call handles. */
struct timing measure(void (*run)(void *context), void *context, size_t items);

/*
 * Times @run, which goes through @buffer @laps times, and a pass that only reads it. Prints the
 * columns of COMPARE_HEADING, and returns the best time.
 */
double compare_with_reading(void (*run)(void *context), void *context, struct buffer *buffer,
			    size_t item_bytes, size_t laps);

/* Random bytes. The caller frees the words. */
struct buffer random_buffer(size_t bytes);
/* The same, with more than the CPU's caches hold. */
struct buffer uncached_buffer(void);
uint64_t next_random(uint64_t *state);
void print_cpu_model(void);

#endif
