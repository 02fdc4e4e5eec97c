/* SPDX-License-Identifier: MIT */
/* What the compiler made of each kernel: its SIMD width, registers, spills and local memory. */
#ifndef GPUTAP_OUTPUT_REPORT_PROPERTIES_H
#define GPUTAP_OUTPUT_REPORT_PROPERTIES_H

#include "output/report/report.h"

/* @kernel may be NULL. */
void describe_properties(struct fields *fields, const struct gputap_kernel *kernel);
/* Prints those of the row's kernel as a sentence, if they are known, and points out a spill. */
void print_kernel_properties(const struct gputap_breakdown_row *row);
/* Prints a table of the kernels in the rows that @report shows, if any has properties. */
void print_properties_table(const struct report *report);
/* Points out each kernel in those rows that spills registers. */
void print_spills(const struct report *report);

#endif /* GPUTAP_OUTPUT_REPORT_PROPERTIES_H */
