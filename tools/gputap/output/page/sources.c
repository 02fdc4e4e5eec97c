// SPDX-License-Identifier: MIT
/* The page's source files: the lines that have samples, and a few around each. */
#include <inttypes.h>
#include <string.h>

#include "base/util.h"
#include "output/page/lists.h"
#include "output/page/parts.h"
#include "util/alloc.h"
#include "util/profile/source.h"
#include "util/text.h"

/* How many lines of source come before and after each line that has samples. */
#define CONTEXT_LINES 3

/* A value of page.sources, whose keys are paths. */
struct page_file {
	size_t index;
	struct vector lines; /* uint32_t: those that have samples */
};

size_t page_source(struct page *page, const char *path, uint32_t line)
{
	struct page_file *file;

	if (xalloc_check(map_add(&page->sources, path, strlen(path), sizeof(*file), &file)))
		file->index = map_count(&page->sources) - 1;
	xalloc_check(vector_push(&file->lines, &line));
	return file->index;
}

/* Adds the text of @line and of the lines around it to the object @texts, by their numbers. */
static void add_context(json_t *texts, const struct source *source, uint64_t line)
{
	const uint64_t last = MIN(line + CONTEXT_LINES, vector_count(&source->lines));
	char key[24];

	for (line = line > CONTEXT_LINES ? line - CONTEXT_LINES : 1; line <= last; line++) {
		snprintf(key, sizeof(key), "%" PRIu64, line);
		if (!json_object_get(texts, key))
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

static void free_file(void *value)
{
	struct page_file *file = value;

	vector_free(&file->lines);
}

void page_add_sources(struct page *page)
{
	json_t *files = add_list(page->data, "files");
	const struct page_file *file;

	set_member(page->data, "contextLines", json_integer(CONTEXT_LINES));
	map_for_each(file, &page->sources)
		append_element(files, describe_file(page->report, file));
	map_free(&page->sources, free_file);
}
