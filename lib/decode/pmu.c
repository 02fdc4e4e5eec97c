// SPDX-License-Identifier: MIT
/* Parses the numbers, CPU lists and bit ranges that a perf PMU shows in sysfs. */
#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "decode/pmu.h"

#define FIELD_BITS 64

char *pmu_trim(char *text)
{
	size_t length = strlen(text);

	while (length && isspace((unsigned char)text[length - 1]))
		text[--length] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* strtoull() alone would take a sign and leading blanks. */
static bool consume_number(const char **text, uint64_t *number)
{
	const char *at = *text;
	char *end;

	if (!isdigit((unsigned char)at[0]))
		return false;
	errno = 0;
	*number = strtoull(at, &end,
			   at[0] == '0' && tolower((unsigned char)at[1]) == 'x' ? 16 : 10);
	*text = end;
	return !errno;
}

/* "5" or "0-7". */
static bool consume_range(const char **text, uint64_t *first, uint64_t *last)
{
	if (!consume_number(text, first))
		return false;
	*last = *first;
	if (**text != '-')
		return true;
	++*text;
	return consume_number(text, last) && *first <= *last;
}

bool pmu_parse_number(const char *text, uint64_t *number)
{
	return consume_number(&text, number) && !*text;
}

bool pmu_parse_first_cpu(const char *text, int *cpu)
{
	uint64_t first, last;

	if (!consume_range(&text, &first, &last) || first > INT_MAX || (*text && *text != ','))
		return false;
	*cpu = (int)first;
	return true;
}

static bool find_field(const char *text, size_t length, unsigned int *field)
{
	static const char *const names[PMU_FIELDS] = { "config", "config1", "config2" };

	for (*field = 0; *field < PMU_FIELDS; ++*field)
		if (strlen(names[*field]) == length && !strncasecmp(text, names[*field], length))
			return true;
	return false;
}

bool pmu_parse_field(const char *text, struct pmu_format *format)
{
	format->mask = UINT64_MAX;
	return find_field(text, strlen(text), &format->field);
}

bool pmu_parse_format(const char *text, struct pmu_format *format)
{
	const char *at = strchr(text, ':');
	uint64_t first, last;

	if (!at || !find_field(text, at - text, &format->field))
		return false;

	format->mask = 0;
	do {
		at++;
		if (!consume_range(&at, &first, &last) || last >= FIELD_BITS)
			return false;
		format->mask |= UINT64_MAX >> (FIELD_BITS - 1 - last) & UINT64_MAX << first;
	} while (*at == ',');
	return !*at;
}

bool pmu_format_place(const struct pmu_format *format, uint64_t value, uint64_t *bits)
{
	uint64_t mask;

	*bits = 0;
	for (mask = format->mask; mask; mask &= mask - 1, value >>= 1)
		if (value & 1)
			*bits |= mask & -mask;
	return !value;
}
