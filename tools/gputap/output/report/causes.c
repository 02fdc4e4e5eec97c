// SPDX-License-Identifier: MIT
/* Words the waiters and the possible causes of a row, for the table and for a writer. */
#include <inttypes.h>
#include <string.h>

#include "output/report/causes.h"
#include "util/alloc.h"
#include "util/profile/request.h"
#include "util/text.h"

#define FILE_WIDTH 16
#define KERNEL_WIDTH 20

const struct gputap_instruction *undecided_waiter(const struct report *report,
						  const struct gputap_breakdown_row *row)
{
	if (report->key != GPUTAP_BY_CAUSE || !row->cause || row->is_moved)
		return NULL;
	return profile_instruction(report->profile, row->code, row->offset);
}

/* Escaped text to free(): "line 12" in the file of @row, "mix.h:8" in another, or NULL for no line. */
static char *line_name(const struct report *report, const struct gputap_breakdown_row *row,
		       uint64_t offset)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	char *file, *text;

	if (!gputap_profile_locate(report->profile, row->code, offset, frames))
		return NULL;
	if (row->file && !strcmp(row->file, frames[0].file))
		return xasprintf("line %" PRIu32, frames[0].line);
	file = text_fit(basename(frames[0].file), FILE_WIDTH);
	text = xasprintf("%s:%" PRIu32, file, frames[0].line);
	free(file);
	return text;
}

/* As line_name(), but "+0x1a0" for no line. */
static char *place_name(const struct report *report, const struct gputap_breakdown_row *row,
			uint64_t offset)
{
	return line_name(report, row, offset) ?: xasprintf("+0x%" PRIx64, offset);
}

/* NULL unless @row is that of a dependent load, and only one load gives its address. */
static const struct gputap_instruction *address_source(const struct report *report,
						       const struct gputap_breakdown_row *row)
{
	if (!row->is_moved || row->cause != GPUTAP_CAUSE_DEPENDENT_LOAD)
		return NULL;
	return profile_instruction(report->profile, row->code, row->offset)->address_from;
}

char *waiters_cell(const struct report *report, const struct gputap_breakdown_row *row)
{
	char *first, *text;

	if (!row->waiter_count)
		return xstrdup("");
	first = place_name(report, row, row->waiters[0].offset);
	if (row->waiter_count == 1)
		return first;
	text = xasprintf("%s (+%zu)", first, row->waiter_count - 1);
	free(first);
	return text;
}

void print_address_sources(const struct report *report)
{
	size_t printed = 0, i;

	for (i = 0; i < report->row_count; i++) {
		const struct gputap_breakdown_row *row = gputap_breakdown_row(report->breakdown, i);
		const struct gputap_instruction *source = address_source(report, row);
		char *kernel, *place;

		if (!source)
			continue;
		kernel = text_fit(row->kernel, KERNEL_WIDTH);
		place = place_name(report, row, source->offset);
		printf("%s%s+0x%" PRIx64 " has its address from the load at %s.\n",
		       printed++ ? "" : "\n", kernel, row->offset, place);
		free(place);
		free(kernel);
	}
}

void print_candidates(const struct report *report)
{
	size_t number = 0, i, j;

	for (i = 0; i < report->row_count; i++) {
		const struct gputap_breakdown_row *row = gputap_breakdown_row(report->breakdown, i);
		const struct gputap_instruction *waiter = undecided_waiter(report, row);

		if (!waiter)
			continue;
		printf("%s(%zu) stays where it waits, since each of these can be the cause:\n",
		       number ? "" : "\n", number + 1);
		number++;
		for (j = 0; j < waiter->awaited_count; j++) {
			const struct gputap_instruction *cause = waiter->awaited[j];
			char *line = line_name(report, row, cause->offset);

			printf("    %s at +0x%" PRIx64 "%s%s\n", gputap_cause_name(cause->kind),
			       cause->offset, line ? ", " : "", line ?: "");
			free(line);
		}
		if (waiter->awaits_more)
			puts("    and more");
	}
}

char *awaited_offsets(const struct gputap_instruction *instruction)
{
	char *text = NULL;
	size_t bytes, i;
	FILE *file = xalloc(open_memstream(&text, &bytes));

	for (i = 0; instruction && i < instruction->awaited_count; i++)
		fprintf(file, "%s0x%" PRIx64, i ? " " : "", instruction->awaited[i]->offset);
	if (instruction && instruction->awaits_more)
		fputs(" ...", file);
	xalloc_check(fclose(file));
	return text;
}

static char *list_waiters(const struct gputap_breakdown_row *row)
{
	char *text = NULL;
	size_t bytes, i;
	FILE *file = xalloc(open_memstream(&text, &bytes));

	for (i = 0; i < row->waiter_count; i++)
		fprintf(file, "%s0x%" PRIx64 ":%" PRIu64, i ? " " : "", row->waiters[i].offset,
			row->waiters[i].samples);
	xalloc_check(fclose(file));
	return text;
}

void describe_address_source(struct fields *fields, const struct gputap_instruction *source)
{
	fields_add(fields, "address_from",
		   value_if(source, value_address(source ? source->offset : 0)));
}

void describe_cause(struct fields *fields, const struct report *report,
		    const struct gputap_breakdown_row *row, struct cause_texts *texts)
{
	const struct gputap_instruction *undecided = undecided_waiter(report, row);
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];

	if (!row->waiter_count ||
	    !gputap_profile_locate(report->profile, row->code, row->waiters[0].offset, frames))
		frames[0] = (struct gputap_frame){};
	texts->waiters = row->waiter_count ? list_waiters(row) : NULL;
	texts->candidates = undecided ? awaited_offsets(undecided) : NULL;

	fields_add(fields, "cause", value_text(gputap_cause_name(row->cause)));
	fields_add(fields, "waiters", value_text(texts->waiters));
	fields_add(fields, "waiter_file", value_text(frames[0].file));
	fields_add(fields, "waiter_line", value_if(frames[0].file, value_count(frames[0].line)));
	fields_add(fields, "candidates", value_text(texts->candidates));
	describe_address_source(fields, address_source(report, row));
}
