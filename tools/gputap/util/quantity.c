// SPDX-License-Identifier: MIT
/* Times, sizes and periods, from text and to text. */
#include <ctype.h>
#include <gputap.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/quantity.h"

#define DIGITS "0123456789"
#define BLANKS " \t"
/* So that a time can be added to a clock, and a size be rounded up. */
#define MAX_VALUE (1ULL << 62)

struct unit {
	const char *names; /* each between spaces; the first is for printing */
	uint64_t scale;
};

static const struct unit time_units[] = {
	{ " ns nsec ", 1 },
	{ " us usec \xc2\xb5s \xce\xbcs ", 1000 },
	{ " ms msec ", NSEC_PER_MSEC },
	{ " s sec secs second seconds ", NSEC_PER_SEC },
	{ " min m mins minute minutes ", 60 * NSEC_PER_SEC },
	{ " h hour hours ", 3600 * NSEC_PER_SEC },
	{},
};

static const struct unit size_units[] = {
	{ " B byte bytes ", 1 },      { " KiB K KB ", 1ULL << 10 }, { " MiB M MB ", 1ULL << 20 },
	{ " GiB G GB ", 1ULL << 30 }, { " TiB T TB ", 1ULL << 40 }, {},
};

static const struct unit cycle_units[] = {
	{ " cycles cycle ", 1 },
	{},
};

static const char *skip_number(const char *text)
{
	text += strspn(text, DIGITS);
	return *text == '.' ? text + 1 + strspn(text + 1, DIGITS) : text;
}

/* The unit after the number in @text, or NULL. */
static const struct unit *find_unit(const struct unit *unit, const char *text)
{
	const char *name = skip_number(text + strspn(text, BLANKS));
	char *word;
	int length;

	name += strspn(name, BLANKS);
	length = (int)strcspn(name, BLANKS);
	if (name[length + strspn(name + length, BLANKS)])
		return NULL;
	word = xasprintf(" %.*s ", length, name);
	while (unit->names && !strcasestr(unit->names, word))
		unit++;
	free(word);
	return unit->names ? unit : NULL;
}

/* @number times @scale, to the nearest whole; more than MAX_VALUE if it is too large. */
static uint64_t scale_number(const char *number, uint64_t scale)
{
	const char *point = number + strspn(number, DIGITS), *digit = skip_number(number);
	uint64_t whole = point > number ? strtoull(number, NULL, 10) : 0;
	uint64_t halves = 0;

	if (whole > MAX_VALUE / scale)
		return UINT64_MAX;
	while (--digit > point)
		halves = (halves + (uint64_t)(*digit - '0') * 2 * scale) / 10;
	return whole * scale + (halves + 1) / 2;
}

static int parse(const char *option, const char *text, const struct unit *units, const char *hint,
		 bool zero_ok, uint64_t *value)
{
	const char *number = text + strspn(text, BLANKS), *rest = skip_number(number);
	const struct unit *unit = find_unit(units, text);
	bool zero = strspn(number, "0.") >= (size_t)(rest - number);

	if (*number == '-')
		return usage_error("%s: '%s' is negative", option, text);
	if (!isdigit((unsigned char)number[*number == '.']))
		return usage_error("%s: '%s' is not a number with a unit; %s", option, text, hint);
	if (*rest == ',')
		return usage_error(
			"%s: '%s' has a comma; write a fraction with a point, as in 1.5, and thousands with no separator",
			option, text);
	rest += strspn(rest, BLANKS);
	if (!unit && *rest)
		return usage_error("%s: '%s' has an unknown unit; %s", option, text, hint);
	if (zero && !zero_ok)
		return usage_error("%s: '%s' must be more than zero", option, text);
	if (!unit && !zero)
		return usage_error("%s: '%s' has no unit; %s", option, text, hint);

	*value = unit ? scale_number(number, unit->scale) : 0;
	if (*value > MAX_VALUE)
		return usage_error("%s: '%s' is too large", option, text);
	if (!*value && !zero_ok)
		return usage_error("%s: '%s' is too small", option, text);
	return 0;
}

int parse_time(const char *option, const char *text, bool zero_ok, uint64_t *ns)
{
	return parse(option, text, time_units, "use ns, us, ms, s, min or h, as in 500ms", zero_ok,
		     ns);
}

int parse_size(const char *option, const char *text, uint64_t *bytes)
{
	return parse(option, text, size_units, "use B, K, M or G, as in 64M", false, bytes);
}

/* A copy of @text to free(), without commas if its number has them as format_count() puts them. */
static char *without_separators(const char *text)
{
	char *copy = xstrdup(text), *number = copy + strspn(copy, BLANKS);
	const size_t leading_digits = strspn(number, DIGITS);
	char *comma = number + leading_digits;

	if (*number == '0' || leading_digits < 1 || leading_digits > 3)
		return copy;
	/* A group of another length keeps its comma, for parse() to refuse. */
	for (; *comma == ',' && (strspn(comma + 1, DIGITS) == 3); comma += 3)
		memmove(comma, comma + 1, strlen(comma));
	return copy;
}

int parse_period(const char *option, const char *text, struct period *period)
{
	const char *hint = "use cycles, ns or us, as in 1004cycles";
	/* Cycles are whole, so a comma in them separates thousands. In a time, it could be a point. */
	char *cycles = without_separators(text);
	int status;

	*period = (struct period){};
	if (find_unit(cycle_units, cycles))
		status = parse(option, cycles, cycle_units, hint, false, &period->cycles);
	else
		status = parse(option, text, time_units, hint, false, &period->ns);
	free(cycles);
	return status;
}

int parse_folder(const char *option, const char *text, const char **folder)
{
	*folder = text;
	return *text ? 0 : usage_error("%s needs the name of a folder", option);
}

/* In the largest unit that fits, with one decimal unless that is 0. */
static struct quantity scaled(uint64_t value, const struct unit *unit)
{
	struct quantity result;
	uint64_t tenths;
	int length;

	while (unit[1].names && value >= unit[1].scale)
		unit++;
	tenths = (uint64_t)((double)value * 10 / (double)unit->scale + 0.5);
	length = 1 + (int)strcspn(unit->names + 1, " ");
	snprintf(result.text, sizeof(result.text), "%.*f%.*s", tenths % 10 ? 1 : 0,
		 (double)tenths / 10, length, unit->names);
	return result;
}

struct quantity format_time(uint64_t ns)
{
	return scaled(ns, time_units);
}

struct quantity format_size(uint64_t bytes)
{
	return scaled(bytes, size_units);
}

struct quantity format_count(uint64_t count)
{
	struct quantity result = {};
	char digits[24], *end = result.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count), i;

	for (i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return result;
}

int parse_pid(const char *option, const char *text, pid_t *pid)
{
	char *rest;
	const long number = strtol(text, &rest, 10);

	if (*rest || number <= 0 || number > INT_MAX)
		return usage_error("%s: '%s' is not a PID", option, text);
	*pid = (pid_t)number;
	return 0;
}

int parse_percent(const char *option, const char *text, double *percent)
{
	const char *digits = text + strspn(text, " +");
	char *end;

	*percent = strtod(digits, &end);
	if (end > digits && (size_t)(end - digits) == strspn(digits, "0123456789.")) {
		end += strspn(end, " ");
		if (!*end || !strcmp(end, "%"))
			return 0;
	}
	return usage_error("%s takes a percentage from 0 up, such as 5 or 2.5%%, not '%s'", option,
			   text);
}

int parse_tile(const char *text, uint32_t *tile)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || number >= GPUTAP_MAX_TILES)
		return usage_error("--tile takes a number from 0 to %d, not '%s'",
				   GPUTAP_MAX_TILES - 1, text);
	*tile = number;
	return 0;
}
