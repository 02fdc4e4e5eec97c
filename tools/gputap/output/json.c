// SPDX-License-Identifier: MIT
/* The JSON writer. It prints each row as it comes, on a line of its own, and keeps no tree. */
#include <inttypes.h>

#include "output/json-document.h"
#include "output/json.h"
#include "output/writer.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define INDENT 2

void set_member(json_t *object, const char *key, json_t *value)
{
	xalloc_check(json_object_set_new(object, key, value));
}

void append_element(json_t *array, json_t *value)
{
	xalloc_check(json_array_append_new(array, value));
}

json_t *text_or_null(const char *text)
{
	return text && *text ? text_to_json(text) : json_null();
}

json_t *count_to_json(uint64_t count)
{
	/* Jansson's integers are signed. */
	return count > INT64_MAX ? json_real((double)count) : json_integer((json_int_t)count);
}

static json_t *value_to_json(const struct value *value)
{
	switch (value->type) {
	case FIELD_EMPTY:
		break;
	case FIELD_TEXT:
		return text_to_json(value->text);
	case FIELD_COUNT:
		return count_to_json(value->count);
	case FIELD_ADDRESS:
		return json_sprintf("0x%" PRIx64, value->count);
	case FIELD_SIGNED:
		return json_integer(value->integer);
	case FIELD_REAL:
		return json_real(value->real);
	case FIELD_FLAG:
		return json_boolean(value->flag);
	}
	return json_null();
}

/* Begins the line of the next member, or with a @name of NULL that of the next element. */
static void begin_item(struct writer *writer, const char *name)
{
	fprintf(writer->file, "%s\n%*s", writer->has_items ? "," : "", writer->depth * INDENT, "");
	if (name)
		fprintf(writer->file, "\"%s\": ", name);
	writer->has_items = true;
}

/* Prints @value on one line, and frees it. If memory runs out, none of the line is printed. */
static void print_item(struct writer *writer, const char *name, json_t *value)
{
	/* Escaping all but ASCII keeps a terminal safe from C1 control characters. */
	const size_t flags = JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(REAL_DIGITS);
	char *text = xalloc(json_dumps(value, flags));

	begin_item(writer, name);
	fputs(text, writer->file);
	free(text);
	json_decref(value);
}

static void open_bracket(struct writer *writer, const char *name, char bracket)
{
	if (writer->depth)
		begin_item(writer, name);
	fputc(bracket, writer->file);
	json_document_opened(writer->file, bracket);
	writer->depth++;
	writer->has_items = false;
}

static void close_bracket(struct writer *writer, char bracket)
{
	json_document_closed();
	writer->depth--;
	if (writer->has_items)
		fprintf(writer->file, "\n%*s", writer->depth * INDENT, "");
	fprintf(writer->file, "%c%s", bracket, writer->depth ? "" : "\n");
	writer->has_items = true;
}

static void begin_list(struct writer *writer, const char *name,
		       const struct fields *columns __attribute__((unused)))
{
	open_bracket(writer, name, '[');
}

static void print_row(struct writer *writer, const struct fields *row)
{
	json_t *object = xalloc(json_object());
	size_t i;

	for (i = 0; i < row->count; i++)
		set_member(object, row->items[i].name, value_to_json(&row->items[i].value));
	print_item(writer, NULL, object);
}

static void end_list(struct writer *writer)
{
	close_bracket(writer, ']');
}

static void begin_object(struct writer *writer, const char *name)
{
	open_bracket(writer, name, '{');
}

static void print_members(struct writer *writer, const struct fields *members)
{
	size_t i;

	for (i = 0; i < members->count; i++)
		print_item(writer, members->items[i].name, value_to_json(&members->items[i].value));
}

static void end_object(struct writer *writer)
{
	if (writer->depth == 1 && first_error())
		print_item(writer, "error", text_to_json(first_error()));
	close_bracket(writer, '}');
}

const struct writer_format json_format = {
	.name = "json",
	.begin_list = begin_list,
	.row = print_row,
	.end_list = end_list,
	.begin_object = begin_object,
	.members = print_members,
	.end_object = end_object,
};
