// SPDX-License-Identifier: MIT
/* The list of writers, and the calls that pass a view's output to one of them. */
#include <string.h>

#include "base/util.h"
#include "output/writer.h"
#include "util/message.h"

static const struct writer_format *const formats[] = { &csv_format, &json_format };

bool writer_find_format(const char *name, const struct writer_format **format)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(formats); i++) {
		*format = formats[i];
		if (!strcasecmp(name, formats[i]->name))
			return true;
	}
	*format = NULL;
	return !strcasecmp(name, "table");
}

int writer_parse_format(const char *name, const struct writer_format **format)
{
	if (writer_find_format(name, format))
		return 0;
	return usage_error("unknown format '%s'; use table, csv or json", name);
}

void writer_begin_object(struct writer *writer, const char *name)
{
	struct fields version = {};

	if (writer_is_flat(writer))
		return;
	writer->format->begin_object(writer, name);
	fields_add(&version, "version", value_count(OUTPUT_VERSION));
	writer_members(writer, &version);
}

void writer_members(struct writer *writer, const struct fields *members)
{
	if (!writer_is_flat(writer))
		writer->format->members(writer, members);
}

void writer_end_object(struct writer *writer)
{
	if (!writer_is_flat(writer))
		writer->format->end_object(writer);
}

void writer_begin_rows(struct writer *writer, const struct fields *columns)
{
	writer->format->begin_list(writer, "rows", columns);
}

void writer_row(struct writer *writer, const struct fields *row)
{
	writer->format->row(writer, row);
}

void writer_end_rows(struct writer *writer)
{
	if (writer->format->end_list)
		writer->format->end_list(writer);
}

static struct fields describe_gap(const struct gputap_gap *gap)
{
	struct fields fields = {};

	fields_add(&fields, "host", value_text(gap->host));
	fields_add(&fields, "device", value_text(gap->device.text));
	fields_add(&fields, "from_ns", value_count(gap->from_ns));
	fields_add(&fields, "to_ns", value_count(gap->to_ns));
	fields_add(&fields, "cause", value_text(gap->cause));
	return fields;
}

void writer_gaps(struct writer *writer, const struct gputap_gap *const *gaps, size_t count)
{
	const struct gputap_gap no_gap = {};
	struct fields fields = describe_gap(&no_gap);
	size_t i;

	if (writer_is_flat(writer))
		return;
	writer->format->begin_list(writer, "gaps", &fields);
	for (i = 0; i < count; i++) {
		fields = describe_gap(gaps[i]);
		writer_row(writer, &fields);
	}
	writer_end_rows(writer);
}
