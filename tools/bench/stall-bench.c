// SPDX-License-Identifier: MIT
/* Times the summing of stall records by IP, compared with only reading them and with a tree map. */
#include <err.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>

#include "records.h"

struct input {
	struct buffer buffer;
	enum gputap_layout layout;
	size_t ips;
	double sort_ns;
};

/* Sums all records, and sorts the rows. It also keeps the best time of the sort alone. */
static void sum_all(void *context)
{
	struct input *input = context;
	struct gputap_sums *sums;
	double sort_ns;
	size_t rows;

	if (gputap_sums_create(input->layout, &sums) ||
	    gputap_sums_add_records(sums, input->buffer.words, input->buffer.bytes))
		errx(EXIT_FAILURE, "%s", gputap_last_error());
	sort_ns = -thread_ns();
	gputap_sums_rows(sums, &rows);
	sort_ns += thread_ns();
	if (!input->sort_ns || sort_ns < input->sort_ns)
		input->sort_ns = sort_ns;
	if (rows != input->ips)
		errx(EXIT_FAILURE, "%zu IPs gave %zu rows", input->ips, rows);
	gputap_sums_destroy(sums);
}

static int compare_ips(const void *left, const void *right)
{
	const uint64_t *a = left, *b = right;

	return (*a > *b) - (*a < *b);
}

/* For comparison: glibc's red-black tree, with a node for each IP. It is slow, so it runs once. */
static double tree_ns(const struct input *input)
{
	const size_t records = input->buffer.bytes / GPUTAP_STALL_RECORD_BYTES;
	const unsigned int bits = ip_bits_of(input->layout);
	const double begin = thread_ns();
	struct gputap_stall_row *spare = NULL, **row;
	void *tree = NULL;
	size_t i, count;

	for (i = 0; i < records; i++) {
		const uint64_t *record = input->buffer.words + i * RECORD_WORDS;
		const unsigned char *bytes = (const unsigned char *)record + bits / 8;

		spare = spare ?: calloc(1, sizeof(*spare));
		if (spare)
			spare->ip = record[0] & ((1ULL << bits) - 1);
		row = spare ? tsearch(spare, &tree, compare_ips) : NULL;
		if (!row)
			err(EXIT_FAILURE, "cannot grow the tree");
		if (*row == spare)
			spare = NULL;
		for (count = 0; count < GPUTAP_STALL_COUNTS; count++)
			(*row)->count[count] += (uint8_t)((bytes[count] | bytes[count + 1] << 8) >>
							  bits % 8);
	}
	free(spare);
	tdestroy(tree, free);
	return (thread_ns() - begin) / (double)records;
}

static void run_case(struct input *input, size_t ips, enum spread spread)
{
	static const char *const names[SPREADS] = { "uniform", "skewed", "clustered", "scattered" };

	input->ips = ips;
	input->sort_ns = 0;
	fill_with_ips(&input->buffer, input->layout, ips, spread);
	printf("%-6s %-9s %7zu ", gputap_layout_name(input->layout), names[spread], ips);
	compare_with_reading(sum_all, input, &input->buffer, GPUTAP_STALL_RECORD_BYTES, 1);
	printf(" %7.1f", input->sort_ns / 1e6);
	if (input->layout == GPUTAP_LAYOUT_XE2 && spread == UNIFORM)
		printf(" %5.0f", tree_ns(input));
	putchar('\n');
}

int main(void)
{
	struct input input = { .buffer = uncached_buffer() };
	enum spread spread;

	print_cpu_model();
	printf("Stall summing and sorting, ns of CPU time a record: %d runs over %zu MiB\n",
	       MEASURE_RUNS, input.buffer.bytes >> 20);
	printf("layout spread        IPs " COMPARE_HEADING " sort ms  tree\n");
	for (input.layout = GPUTAP_LAYOUT_PVC; gputap_layout_name(input.layout); input.layout++) {
		for (spread = UNIFORM; spread < SPREADS; spread++) {
			/* The spread has the same effect on all layouts. */
			if (spread != UNIFORM && input.layout != GPUTAP_LAYOUT_XE2)
				continue;
			run_case(&input, 1000, spread);
			run_case(&input, 30000, spread);
			run_case(&input, 1000000, spread);
		}
	}
	free(input.buffer.words);
	return EXIT_SUCCESS;
}
