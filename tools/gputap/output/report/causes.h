/* SPDX-License-Identifier: MIT */
/* What the rows by cause say beside their samples: who waits, or all that can be the cause. */
#ifndef GPUTAP_OUTPUT_REPORT_CAUSES_H
#define GPUTAP_OUTPUT_REPORT_CAUSES_H

#include "output/report/report.h"

/* The instruction of a row by cause that can wait for several others; NULL for any other row. */
const struct gputap_instruction *undecided_waiter(const struct report *report,
						  const struct gputap_breakdown_row *row);
/* Escaped text to free(): the hottest waiter of @row, and how many others it has. */
char *waiters_cell(const struct report *report, const struct gputap_breakdown_row *row);
/* For each row of a dependent load, names the load that gives its address. */
void print_address_sources(const struct report *report);
/* Lists the possible causes of each row that has several, under the numbers (1), (2) and so on. */
void print_candidates(const struct report *report);

/* To free(): the offsets of what @instruction waits for, with spaces between. It may be NULL. */
char *awaited_offsets(const struct gputap_instruction *instruction);

/* Adds the field `address_from`. @source may be NULL. */
void describe_address_source(struct fields *fields, const struct gputap_instruction *source);

/* The texts that describe_cause() makes. Free both once the fields are written. */
struct cause_texts {
	char *waiters, *candidates;
};

void describe_cause(struct fields *fields, const struct report *report,
		    const struct gputap_breakdown_row *row, struct cause_texts *texts);

#endif /* GPUTAP_OUTPUT_REPORT_CAUSES_H */
