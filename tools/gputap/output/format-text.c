// SPDX-License-Identifier: MIT
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "output/format-text.h"
#include "util/alloc.h"
#include "util/text.h"

/* A spreadsheet would run a cell that begins with one of these, unless an apostrophe leads. */
#define FORMULA_STARTS "=+-@"

void format_cell(FILE *file, const char *text)
{
	char *safe = text_escape(text ?: "");
	const char *quote = strpbrk(safe, "\",") ? "\"" : "";
	const char *at;

	fputs(quote, file);
	if (strspn(safe, FORMULA_STARTS))
		fputc('\'', file);
	for (at = safe; *at; at++) {
		if (*at == '"')
			fputc('"', file);
		fputc(*at, file);
	}
	fputs(quote, file);
	free(safe);
}

void format_set(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value))
		xalloc(NULL);
}

json_t *format_string(const char *text)
{
	return text && *text ? text_to_json(text) : json_null();
}

json_t *format_number(uint64_t value)
{
	/* Jansson's integers are signed. */
	return value > INT64_MAX ? json_real((double)value) : json_integer((json_int_t)value);
}

void format_set_place(json_t *object, const char *host, const char *device, uint32_t tile)
{
	format_set(object, "host", format_string(host));
	format_set(object, "device", format_string(device));
	format_set(object, "tile", tile == GPUTAP_TILE_UNKNOWN ? json_null() : format_number(tile));
}

void format_array_begin(FILE *file, int indent, const char *key)
{
	fprintf(file, ",\n%*s\"%s\": [", indent, "", key);
}

void format_array_element(FILE *file, int indent, size_t index, json_t *element)
{
	/* Escaping all but ASCII keeps a terminal safe from C1 controls. */
	char *text = json_dumps(element, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(REAL_DIGITS));

	fprintf(file, "%s\n%*s%s", index ? "," : "", indent + 2, "", (char *)xalloc(text));
	free(text);
	json_decref(element);
}

void format_array_end(FILE *file, int indent, size_t count)
{
	if (count)
		fprintf(file, "\n%*s", indent, "");
	fputc(']', file);
}

void format_gaps(FILE *file, int indent, const struct gputap_gap *const *gaps, size_t count)
{
	size_t i;

	format_array_begin(file, indent, "gaps");
	for (i = 0; i < count; i++) {
		json_t *object = xalloc(json_object());

		format_set(object, "host", format_string(gaps[i]->host));
		format_set(object, "device", format_string(gaps[i]->device.text));
		format_set(object, "from_ns", format_number(gaps[i]->from_ns));
		format_set(object, "to_ns", format_number(gaps[i]->to_ns));
		format_set(object, "cause", format_string(gaps[i]->cause));
		format_array_element(file, indent, i, object);
	}
	format_array_end(file, indent, count);
}

void format_append(json_t *array, json_t *value)
{
	xalloc(json_array_append_new(array, value) ? NULL : array);
}
