// SPDX-License-Identifier: MIT
/* The CSV writer. Each list is a header and its rows, and an empty line comes between two lists. */
#include <inttypes.h>
#include <string.h>

#include "output/writer.h"
#include "util/alloc.h"
#include "util/text.h"

/*
 * A spreadsheet runs a cell that begins with = + - or @, unless an apostrophe comes first. It may
 * drop spaces and quotes before that, and begin a new cell at a semicolon or a space. A minus after
 * a space within the text is left alone, since names such as "f<1, -1>" have it.
 */
static bool begins_formula(const char *text, const char *at)
{
	bool after_space = false;
	const char *before;

	if (!strchr("=+-@", *at))
		return false;
	for (before = at; before > text; before--) {
		if (before[-1] == ' ')
			after_space = true;
		else if (before[-1] != '"')
			return before[-1] == ';' || (after_space && *at != '-');
	}
	return true;
}

static void print_text(FILE *file, const char *text)
{
	char *safe = text_escape(text);
	const char *quote = strpbrk(safe, "\",") ? "\"" : "";
	const char *at;

	fputs(quote, file);
	for (at = safe; *at; at++) {
		if (begins_formula(safe, at))
			fputc('\'', file);
		if (*at == '"')
			fputc('"', file);
		fputc(*at, file);
	}
	fputs(quote, file);
	free(safe);
}

static void print_value(FILE *file, const struct value *value)
{
	switch (value->type) {
	case FIELD_EMPTY:
		break;
	case FIELD_TEXT:
		print_text(file, value->text);
		break;
	case FIELD_COUNT:
		fprintf(file, "%" PRIu64, value->count);
		break;
	case FIELD_ADDRESS:
		fprintf(file, "0x%" PRIx64, value->count);
		break;
	case FIELD_SIGNED:
		fprintf(file, "%" PRId64, value->integer);
		break;
	case FIELD_REAL:
		fprintf(file, "%.*g", REAL_DIGITS, value->real);
		break;
	case FIELD_FLAG:
		fputs(value->flag ? "true" : "false", file);
		break;
	}
}

static void print_header(struct writer *writer, const char *name __attribute__((unused)),
			 const struct fields *columns)
{
	size_t i;

	if (writer->has_items)
		fputc('\n', writer->file);
	writer->has_items = true;
	for (i = 0; i < columns->count; i++)
		fprintf(writer->file, "%s%s", i ? "," : "", columns->items[i].name);
	fputc('\n', writer->file);
}

static void print_row(struct writer *writer, const struct fields *row)
{
	size_t i;

	for (i = 0; i < row->count; i++) {
		if (i)
			fputc(',', writer->file);
		print_value(writer->file, &row->items[i].value);
	}
	fputc('\n', writer->file);
}

const struct writer_format csv_format = {
	.name = "csv",
	.begin_list = print_header,
	.row = print_row,
};
