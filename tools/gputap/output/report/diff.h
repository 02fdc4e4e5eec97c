/* SPDX-License-Identifier: MIT */
/* The view of gputap diff. */
#ifndef GPUTAP_OUTPUT_REPORT_DIFF_H
#define GPUTAP_OUTPUT_REPORT_DIFF_H

#include <gputap-capture.h>

#include "output/writer.h"

/* Prints the result of gputap_breakdown_compare() on standard output. A NULL @format is a table. */
void diff_print(const struct gputap_breakdown *changes, const struct writer_format *format);

#endif /* GPUTAP_OUTPUT_REPORT_DIFF_H */
