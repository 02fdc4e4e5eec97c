// SPDX-License-Identifier: MIT
/* Times the summing of OA deltas, compared with only reading the reports and with IGT's library. */
#include <dlfcn.h>
#include <err.h>
#include <gputap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "measure.h"

/* About what a reader gets at once. */
#define BATCH_REPORTS 256
/* IGT's function takes a pointer to a header of this size, which precedes the report. */
#define IGT_HEADER_BYTES 8

struct input {
	struct buffer buffer;
	struct format {
		enum gputap_oa_format ours;
		uint32_t igt; /* IGT's number for the format */
		size_t deltas;
	} format;
	size_t report_bytes, reports;
	struct gputap_oa_deltas sums, igt_sums;
	void (*igt)(uint64_t *deltas, const void *gpu, const void *set, const void *from,
		    const void *to);
};

static const char *report_at(const struct input *input, size_t index)
{
	return (const char *)input->buffer.words + index * input->report_bytes;
}

/* Both begin with the second report, as the first has no room for a header. */
static void sum_all(void *context)
{
	struct input *input = context;
	size_t at;

	input->sums = (struct gputap_oa_deltas){};
	for (at = 2; at < input->reports; at += BATCH_REPORTS)
		if (gputap_oa_accumulate(input->format.ours, report_at(input, at - 1),
					 report_at(input, at), BATCH_REPORTS * input->report_bytes,
					 &input->sums))
			errx(EXIT_FAILURE, "%s", gputap_last_error());
}

/*
 * Debian has no header for IGT's structures. Its function reads only the format from the set, so
 * every word of the stand-in set holds the format.
 */
static void sum_with_igt(void *context)
{
	static const uint64_t gpu[1024];
	struct input *input = context;
	uint64_t deltas[256];
	uint32_t set[64];
	size_t at, i;

	for (i = 0; i < sizeof(set) / sizeof(*set); i++)
		set[i] = input->format.igt;
	input->igt_sums = (struct gputap_oa_deltas){};
	for (at = 2; at < input->reports; at++) {
		input->igt(deltas, gpu, set, report_at(input, at - 1) - IGT_HEADER_BYTES,
			   report_at(input, at) - IGT_HEADER_BYTES);
		for (i = 0; i < input->format.deltas; i++)
			input->igt_sums.delta[i] += deltas[i];
	}
}

static void run_case(struct input *input)
{
	double ours, igt;

	input->report_bytes = gputap_oa_report_bytes(input->format.ours);
	input->reports = 2 + (input->buffer.bytes / input->report_bytes - 2) / BATCH_REPORTS *
				     BATCH_REPORTS;
	printf("%-20s ", gputap_oa_format_name(input->format.ours));
	ours = compare_with_reading(sum_all, input, &input->buffer, input->report_bytes, 1);
	igt = measure(sum_with_igt, input, input->reports).best_ns;
	printf(" %6.1f %9.1f\n", igt, igt / ours);
	if (memcmp(input->sums.delta, input->igt_sums.delta, sizeof(input->sums.delta)) != 0)
		errx(EXIT_FAILURE, "IGT has other sums");
}

int main(void)
{
	static const struct format formats[] = {
		{ GPUTAP_OA_A32U40_A4U32_B8_C8, 4, 54 },
		{ GPUTAP_OA_A24U40_A14U32_B8_C8, 6, 56 },
		{ GPUTAP_OA_PEC64U64, 11, 66 },
	};
	void *library = dlopen("libxe_oa.so", RTLD_LAZY);
	struct input input = { .buffer = uncached_buffer() };
	size_t i;

	input.igt = library ? dlsym(library, "intel_xe_perf_accumulate_reports") : NULL;
	if (!input.igt)
		errx(EXIT_FAILURE, "cannot use IGT's library: %s", dlerror());
	printf("OA deltas, ns of CPU time a report\n");
	printf("%-20s " COMPARE_HEADING "    IGT  IGT/ours\n", "format");
	for (i = 0; i < sizeof(formats) / sizeof(*formats); i++) {
		input.format = formats[i];
		run_case(&input);
	}
	free(input.buffer.words);
	return EXIT_SUCCESS;
}
