// SPDX-License-Identifier: MIT
/* One page that needs nothing else: its style, its data, d3, and the script that draws. */
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "output/format-text.h"
#include "output/format.h"
#include "page/parts.h"
#include "util/alloc.h"
#include "util/text.h"
#include "util/timeline.h"

/* Lines shown before and after each that has samples. */
#define CONTEXT_LINES 3

#define EMBED(name, path) \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(page_frame, "tools/gputap/page/frame.html");
EMBED(page_style, "tools/gputap/page/style.css");
EMBED(page_script, "tools/gputap/page/page.js");
EMBED(page_d3, D3_FILE);

/* The place of @text in the array @texts, which stays short. It is added if it is new. */
static size_t text_index(json_t *texts, const char *text)
{
	json_t *each;
	size_t i;

	json_array_foreach(texts, i, each)
		if (!strcmp(json_string_value(each), text))
			return i;
	format_append(texts, json_string(text));
	return i;
}

/* Each is [parent, label], and for a leaf also file and line, or null, null and why it has none. */
static json_t *describe_nodes(const struct stacks *stacks, json_t *files, json_t *why_no_lines)
{
	json_t *nodes = xalloc(json_array());
	size_t i;

	for (i = 0; i < stacks->count; i++) {
		const struct node *node = stacks->nodes[i];
		char *label = node_label(node);
		json_t *item = json_pack("[I, o]",
					 node->parent ? (json_int_t)node->parent->index : -1,
					 text_to_json(label));

		if (node->kind == NODE_LINE) {
			json_t *file = json_object_get(files, node->text);

			if (!file) {
				file = json_pack("{s:o, s:[]}", "index",
						 format_number(json_object_size(files)), "wanted");
				json_object_set_new_nocheck(files, node->text, file);
			}
			format_append(json_object_get(file, "wanted"), format_number(node->number));
			format_append(item, json_incref(json_object_get(file, "index")));
			format_append(item, format_number(node->number));
		} else if (node->why_no_line) {
			format_append(item, json_null());
			format_append(item, json_null());
			format_append(item,
				      format_number(text_index(why_no_lines, node->why_no_line)));
		}
		format_append(nodes, item);
		free(label);
	}
	return nodes;
}

static json_t *describe_file(const struct report *report, const char *path, json_t *wanted)
{
	json_t *lines = xalloc(json_object()), *number, *file;
	json_int_t highest = 0, line;
	struct source source;
	char key[24];
	size_t i;

	json_array_foreach(wanted, i, number)
		highest = MAX(highest, json_integer_value(number));
	source_read(&source, report->request, path, highest, report->info->start_ns);
	json_array_foreach(wanted, i, number) {
		const json_int_t last = MIN(json_integer_value(number) + CONTEXT_LINES,
					    (json_int_t)source.count);

		for (line = MAX(json_integer_value(number) - CONTEXT_LINES, 1); line <= last;
		     line++) {
			snprintf(key, sizeof(key), "%" JSON_INTEGER_FORMAT, line);
			format_set(lines, key, text_to_json(source_line(&source, line)));
		}
	}
	file = json_pack("{s:o, s:o, s:o}", "path", text_to_json(path), "problem",
			 format_string(source.problem), "lines", lines);
	source_free(&source);
	return file;
}

/* As one text of numbers, since a value for each would take far more memory: bin, node and counts. */
static json_t *describe_cells(const struct timeline *timeline)
{
	const struct cell *cell, *end = timeline->cells + timeline->cell_count;
	char *text = NULL;
	size_t bytes = 0;
	FILE *file = xalloc(open_memstream(&text, &bytes));
	unsigned int i;
	json_t *cells;

	for (cell = timeline->cells; cell < end; cell++) {
		fprintf(file, "%s%u,%u", cell == timeline->cells ? "" : ",", cell->bin, cell->node);
		for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
			fprintf(file, ",%llu", (unsigned long long)cell->counts[i]);
	}
	cells = fclose(file) ? NULL : json_stringn(text, bytes);
	free(text);
	return cells;
}

static void add_series(void *page, const struct series *series)
{
	json_t *values = xalloc(json_array());
	json_int_t bin;

	for (bin = 0; bin < json_integer_value(json_object_get(page, "bins")); bin++)
		format_append(values, isfinite(series->values[bin]) ?
					      json_real(series->values[bin]) :
					      json_null());
	format_append(json_object_get(page, "series"),
		      json_pack("{s:o, s:o, s:o, s:o}", "name", text_to_json(series->name), "unit",
				text_to_json(series->unit), "place", text_to_json(series->place),
				"values", values));
}

static void describe_lists(json_t *page, const struct report *report)
{
	const struct timeline *timeline = report->timeline;
	json_t *files = xalloc(json_object()), *file;
	const char *text;
	size_t i;

	format_set(page, "whyNoLine", json_array());
	format_set(page, "nodes",
		   describe_nodes(&timeline->stacks, files, json_object_get(page, "whyNoLine")));
	json_object_foreach(files, text, file)
		format_append(json_object_get(page, "files"),
			      describe_file(report, text, json_object_get(file, "wanted")));
	json_decref(files);

	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		format_append(json_object_get(page, "reasons"),
			      json_pack("[s, s]", gputap_stall_name(i), stall_advice(i)));
	for (i = 0; i < timeline->incident_count; i++) {
		const struct incident *each = &timeline->incidents[i];

		format_append(json_object_get(page, "incidents"),
			      json_pack("{s:o, s:o, s:o, s:b}", "from",
					format_number(each->from_ns), "to",
					format_number(each->to_ns), "text",
					text_to_json(each->text), "phase", each->is_phase));
	}
	for (i = 0; (text = gputap_profile_note(report->profile, i)); i++)
		format_append(json_object_get(page, "notes"), text_to_json(text));
	timeline_walk_series(timeline, add_series, page);
}

/* In JSON a '<' can only be within a string, where its escape cannot end the script element. */
static int write_data(const char *text, size_t bytes, void *unused __attribute__((unused)))
{
	for (; bytes--; text++) {
		if (*text == '<')
			fputs("\\u003c", stdout);
		else
			putchar_unlocked(*text);
	}
	return 0;
}

void format_html(const struct report *report)
{
	const struct gputap_profile_info *info = report->info;
	json_t *page = xalloc(json_pack("{s:i, s:b, s:[], s:[], s:[], s:[], s:[]}", "version",
					REPORT_VERSION, "truncated", !!info->truncated_count,
					"files", "reasons", "incidents", "notes", "series"));

	timeline_finish(report->timeline);
	format_set(page, "records", format_number(info->records));
	format_set(page, "lost", format_number(info->lost_records + info->oa.lost_records));
	format_set(page, "overflows",
		   format_number(info->hardware_overflows + info->oa.hardware_overflows));
	format_set(page, "binNs", format_number(report->timeline->bin_ns));
	format_set(page, "bins", format_number(MAX(report->timeline->bins, 1)));
	report->timeline->bins = MAX(report->timeline->bins, 1);
	format_set(page, "cells", describe_cells(report->timeline));
	describe_lists(page, report);

	printf("%s<style>%s</style>\n<script type=\"application/json\" id=\"data\">", page_frame,
	       page_style);
	json_dump_callback(page, write_data, NULL,
			   JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
	printf("</script>\n<script>%s</script>\n<script>%s</script>\n", page_d3, page_script);
	json_decref(page);
}
