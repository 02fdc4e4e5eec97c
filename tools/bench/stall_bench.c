// SPDX-License-Identifier: MIT
/* The cost of summing stall records by IP, beside that of only reading them from memory. */
#include <err.h>
#include <gputap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "measure.h"

#define RECORD_WORDS (GPUTAP_STALL_RECORD_BYTES / sizeof(uint64_t))
#define FIRST_IP 0x1000
#define IP_STEP 2 /* an instruction has 16 bytes */

struct input {
	uint64_t *words;
	size_t records;
	enum gputap_layout layout;
	size_t ips;
};

/* Each record takes an IP at random, which leaves the sums no locality to gain from. */
static void fill(struct input *input)
{
	const unsigned int ip_bits = input->layout == GPUTAP_LAYOUT_XE3P ? 61 : 29;
	uint64_t *record = input->words, state = 1;
	size_t i;

	for (i = 0; i < input->records; i++, record += RECORD_WORDS) {
		state = state * 6364136223846793005ULL + 1;
		record[0] = state << ip_bits | (FIRST_IP + IP_STEP * ((state >> 32) % input->ips));
		record[1] = state;
		record[2] = ~state;
	}
}

static void read_all(void *context)
{
	const struct input *input = context;
	const uint64_t *record = input->words;
	volatile uint64_t sink;
	uint64_t sum = 0;
	size_t i;

	for (i = 0; i < input->records; i++, record += RECORD_WORDS)
		sum += record[0] + record[1] + record[2] + record[3] + record[4] + record[5] +
		       record[6] + record[7];
	sink = sum;
	(void)sink;
}

/* From empty sums to sorted rows. */
static void sum_all(void *context)
{
	const struct input *input = context;
	struct gputap_sums *sums;
	size_t rows;

	if (gputap_sums_create(input->layout, &sums) ||
	    gputap_sums_add_records(sums, input->words, input->records * GPUTAP_STALL_RECORD_BYTES))
		errx(EXIT_FAILURE, "%s", gputap_last_error());
	gputap_sums_rows(sums, &rows);
	if (rows != input->ips)
		errx(EXIT_FAILURE, "%zu IPs gave %zu rows", input->ips, rows);
	gputap_sums_destroy(sums);
}

static void run_case(struct input *input, size_t ips)
{
	struct timing sum, read;

	input->ips = ips;
	fill(input);
	read = measure(read_all, input, input->records);
	sum = measure(sum_all, input, input->records);
	printf("%-6s %6zu %7.1f %7.1f %7.1f %10.1f %6.2f\n", gputap_layout_name(input->layout), ips,
	       sum.best_ns, sum.median_ns, sum.worst_ns, read.best_ns, sum.best_ns / read.best_ns);
}

int main(void)
{
	struct input input = { .records = uncached_bytes() / GPUTAP_STALL_RECORD_BYTES };

	input.words = aligned_alloc(GPUTAP_STALL_RECORD_BYTES,
				    input.records * GPUTAP_STALL_RECORD_BYTES);
	if (!input.words)
		err(EXIT_FAILURE, "cannot hold %zu records", input.records);
	memset(input.words, 0, input.records * GPUTAP_STALL_RECORD_BYTES);

	print_cpu_model();
	printf("Stall summing, ns of CPU time a record: %d runs over %zu MiB\n", MEASURE_RUNS,
	       uncached_bytes() >> 20);
	printf("layout    IPs    best  median   worst  read only  ratio\n");
	for (input.layout = GPUTAP_LAYOUT_PVC; gputap_layout_name(input.layout); input.layout++) {
		run_case(&input, 1000);
		run_case(&input, 30000);
	}
	free(input.words);
	return EXIT_SUCCESS;
}
