/* SPDX-License-Identifier: MIT */
/*
 * Parsers for the sysfs files of a perf PMU (performance monitoring unit). They take trimmed text,
 * return false if it is malformed, and set no error message. A term is one NAME=VALUE of an event
 * in perf's syntax.
 */
#ifndef GPUTAP_DECODE_PMU_H
#define GPUTAP_DECODE_PMU_H

#include <stdbool.h>
#include <stdint.h>

/* config, config1 and config2 of struct perf_event_attr. */
#define PMU_FIELDS 3

/* The bits of a config field that hold a term's value. */
struct pmu_format {
	unsigned int field;
	uint64_t mask;
};

/* Cut the white space from both ends, in place. */
char *pmu_trim(char *text);
/* Decimal, or hex after 0x. A leading zero does not mean octal. */
bool pmu_parse_number(const char *text, uint64_t *number);
/* The first of a list such as "0-3,8". */
bool pmu_parse_first_cpu(const char *text, int *cpu);
/* Parses "config", "config1" or "config2". As a term, such a name sets the whole field. */
bool pmu_parse_field(const char *text, struct pmu_format *format);
/* Such as "config:0-7", "config1:5" or "config:0-7,32-35". */
bool pmu_parse_format(const char *text, struct pmu_format *format);
/* Spread @value over the format's bits, lowest first. False if it is too wide. */
bool pmu_format_place(const struct pmu_format *format, uint64_t value, uint64_t *bits);

#endif /* GPUTAP_DECODE_PMU_H */
