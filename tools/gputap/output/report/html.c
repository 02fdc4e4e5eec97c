// SPDX-License-Identifier: MIT
/* One web page that needs no other file: its style, its data, D3, and the script that draws. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/map.h"
#include "base/util.h"
#include "output/captions.h"
#include "output/json.h"
#include "output/report/report.h"
#include "output/totals.h"
#include "page/parts.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/profile/hints.h"
#include "util/profile/source.h"
#include "util/stalls.h"
#include "util/text.h"

/* How many lines of source come before and after each line that has samples. */
#define CONTEXT_LINES 3

#define EMBED(name, path) \
	__asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection")

EMBED(page_frame, "tools/gputap/page/frame.html");
EMBED(page_style, "tools/gputap/page/style.css");
EMBED(page_script, "tools/gputap/page/page.js");
EMBED(page_d3, D3_FILE);

/* One source file of the page. page.files maps each path to one of these. */
struct page_file {
	size_t index;
	struct vector lines; /* uint32_t: those that have samples */
};

struct page {
	const struct report *report;
	json_t *data; /* what page.js reads */
	struct map files;
	struct map causes; /* from each text of "whyNoLine" to its index, a size_t */
};

static void append_to(const struct page *page, const char *list, json_t *element)
{
	append_element(json_object_get(page->data, list), element);
}

/* Takes over @text. */
static json_t *take_text(char *text)
{
	json_t *string = text_to_json(text);

	free(text);
	return string;
}

/* Notes that @line of @path has samples, and returns the index of the file. */
static size_t add_line(struct page *page, const char *path, uint32_t line)
{
	struct page_file *file;

	if (xalloc_check(map_add(&page->files, path, strlen(path), sizeof(*file), &file)))
		file->index = map_count(&page->files) - 1;
	xalloc_check(vector_push(&file->lines, &line));
	return file->index;
}

/* Returns the index in "whyNoLine" of the reason why @leaf is no line. */
static size_t add_cause(struct page *page, const struct gputap_node *leaf)
{
	const char *text = why_no_line(leaf->why_no_lines);
	size_t *index;

	if (leaf->kind == GPUTAP_NODE_IP || leaf->kind == GPUTAP_NODE_PROCESS)
		text = "in no known kernel";
	if (xalloc_check(map_add(&page->causes, text, strlen(text), sizeof(*index), &index))) {
		*index = map_count(&page->causes) - 1;
		append_to(page, "whyNoLine", json_string(text));
	}
	return *index;
}

/* A node is [parent, label]. A line adds its file and number; any other leaf null, null and a cause. */
static json_t *describe_node(struct page *page, const struct gputap_node *node)
{
	const json_int_t parent = node->parent ? (json_int_t)node->parent->index : -1;
	json_t *item = xalloc(json_pack("[I, o]", parent, take_text(node_caption(node))));

	if (node->is_contended || node->kind == GPUTAP_NODE_PROCESS)
		append_to(page, "inDoubt", count_to_json(node->index));
	if (node->cause)
		append_to(page, "waits",
			  json_pack("[I, s]", (json_int_t)node->index, cause_advice(node->cause)));
	if (node->kind == GPUTAP_NODE_LINE) {
		append_element(item, count_to_json(add_line(page, node->text, node->number)));
		append_element(item, count_to_json(node->number));
	} else if (node->is_leaf) {
		append_element(item, json_null());
		append_element(item, json_null());
		append_element(item, count_to_json(add_cause(page, node)));
	}
	return item;
}

/* Adds the text of @line and of the lines around it to the object @texts, by their numbers. */
static void add_context(json_t *texts, const struct source *source, uint64_t line)
{
	const uint64_t last = MIN(line + CONTEXT_LINES, vector_count(&source->lines));
	char key[24];

	for (line = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1; line <= last; line++) {
		snprintf(key, sizeof(key), "%" PRIu64, line);
		set_member(texts, key, text_to_json(source_line(source, line)));
	}
}

static json_t *describe_file(const struct report *report, const struct page_file *file)
{
	json_t *texts = xalloc(json_object()), *description;
	const char *path = map_key(file);
	uint32_t highest = 0, *line;
	struct source source;

	vector_for_each(line, &file->lines)
		highest = MAX(highest, *line);
	source_read(&source, report->source_dir, path, highest, report->info->start_ns);
	vector_for_each(line, &file->lines)
		add_context(texts, &source, *line);
	description = json_pack("{s:o, s:o, s:o}", "path", text_to_json(path), "problem",
				text_or_null(source.problem), "lines", texts);
	source_free(&source);
	return description;
}

/* The bin, node and counts of each cell, in one string: a JSON value for each would be far larger. */
static json_t *describe_cells(const struct gputap_profile *profile)
{
	const struct gputap_cell *cell;
	size_t bytes = 0, i, stall;
	char *text = NULL;
	FILE *file = xalloc(open_memstream(&text, &bytes));
	json_t *cells;

	for (i = 0; (cell = gputap_profile_cell(profile, i)); i++) {
		fprintf(file, "%s%" PRIu32 ",%" PRIu32, i ? "," : "", cell->bin, cell->node);
		for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++)
			fprintf(file, ",%" PRIu64, cell->counts[stall]);
	}
	xalloc_check(fclose(file));
	cells = json_stringn(text, bytes);
	free(text);
	return cells;
}

static void add_series(void *context, const struct gputap_series *series)
{
	json_t *values = xalloc(json_array()), *item = xalloc(json_object());
	const struct page *page = context;
	size_t bin;

	for (bin = 0; bin < page->report->info->bin_count; bin++) {
		const double value = series->values[bin];

		append_element(values, isnan(value) ? json_null() : json_real(value));
	}
	set_member(item, "name", text_to_json(series->name));
	set_member(item, "unit", text_to_json(series->unit));
	set_member(item, "place", take_text(series_place(series)));
	set_member(item, "state", json_string(total_state_name(series->state)));
	set_member(item, "values", values);
	append_to(page, "series", item);
}

static void add_annotation(const struct page *page, const struct gputap_annotation *annotation)
{
	json_t *item = xalloc(json_object());

	set_member(item, "from", count_to_json(annotation->from_ns));
	set_member(item, "to", count_to_json(annotation->to_ns));
	set_member(item, "text", take_text(annotation_caption(annotation)));
	if (annotation->kind == GPUTAP_ANNOTATION_PHASE)
		append_to(page, "phases", item);
	else if (annotation->kind == GPUTAP_ANNOTATION_IDLE)
		append_to(page, "idle", item);
	else
		append_to(page, "losses", item);
}

static void add_attribution_notes(const struct page *page)
{
	struct vector notes = attribution_notes(page->report->profile);
	char *const *note;

	vector_for_each(note, &notes)
		append_to(page, "notes", text_to_json(*note));
	vector_free_each(&notes);
}

static void add_lists(struct page *page)
{
	static const char *const lists[] = { "nodes",  "whyNoLine", "files", "reasons",
					     "phases", "losses",    "idle",  "notes",
					     "series", "inDoubt",   "waits" };
	struct gputap_profile *profile = page->report->profile;
	const struct gputap_annotation *annotation;
	const struct gputap_node *node;
	const struct page_file *file;
	const char *note;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(lists); i++)
		set_member(page->data, lists[i], json_array());
	for (i = 0; (node = gputap_profile_node(profile, i)); i++)
		append_to(page, "nodes", describe_node(page, node));
	map_for_each(file, &page->files)
		append_to(page, "files", describe_file(page->report, file));
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		append_to(page, "reasons",
			  json_pack("[s, s]", gputap_stall_name(i), stall_advice(i)));
	for (i = 0; (annotation = gputap_profile_annotation(profile, i)); i++)
		add_annotation(page, annotation);
	add_attribution_notes(page);
	for (i = 0; (note = gputap_profile_note(profile, i)); i++)
		append_to(page, "notes", text_to_json(note));
	xalloc_check(gputap_profile_series(profile, add_series, page));
}

static void add_summary(json_t *data, const struct gputap_profile_info *info)
{
	set_member(data, "version", json_integer(OUTPUT_VERSION));
	set_member(data, "truncated", json_boolean(info->truncated_count));
	set_member(data, "records", count_to_json(info->records));
	set_member(data, "lost", count_to_json(info->lost_records + info->oa.lost_records));
	set_member(data, "overflows",
		   count_to_json(info->hardware_overflows + info->oa.hardware_overflows));
	set_member(data, "binNs", count_to_json(info->bin_ns));
	set_member(data, "bins", count_to_json(info->bin_count));
}

/* Escapes each '<', which JSON has only within strings, so that no name can end the script element. */
static int print_data(const char *text, size_t bytes, void *context __attribute__((unused)))
{
	for (; bytes--; text++) {
		if (*text == '<')
			fputs("\\u003c", stdout);
		else
			putchar_unlocked(*text);
	}
	return 0;
}

static void free_file(void *value)
{
	struct page_file *file = value;

	vector_free(&file->lines);
}

void report_print_html(const struct report *report)
{
	struct page page = { .report = report, .data = xalloc(json_object()) };

	add_summary(page.data, report->info);
	set_member(page.data, "cells", describe_cells(report->profile));
	add_lists(&page);

	printf("%s<style>%s</style>\n<script type=\"application/json\" id=\"data\">", page_frame,
	       page_style);
	json_dump_callback(page.data, print_data, NULL,
			   JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(6));
	printf("</script>\n<script>%s</script>\n<script>%s</script>\n", page_d3, page_script);
	json_decref(page.data);
	map_free(&page.files, free_file);
	map_free(&page.causes, NULL);
}
