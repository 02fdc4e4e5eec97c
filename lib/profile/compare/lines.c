// SPDX-License-Identifier: MIT
/*
 * A capture has no source text, and by the time of a comparison the old text is gone. So the lines
 * of one file in one kernel are matched by their code. They keep their order, a pair of lines scores
 * by the opcodes that they share, and a change in the distance between the two numbers has a cost.
 * An edited line thus stays matched if its neighbours are.
 */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/compare/lines.h"
#include "profile/compare/moved-files.h"
#include "symbol/encoding.h"

/* In a kernel with more lines of one file than this, each of them keeps its number. */
#define MAX_LINES 1000
#define PAIR_SCORE 5
#define EQUAL_CODE_SCORE 100
/* So a line alone is taken to have moved only if it has more than half of its code still. */
#define NEW_SHIFT_COST 30

enum side {
	BEFORE,
	AFTER,
	SIDES
};

struct source_line {
	uint64_t number; /* first, for vector_count_below() */
	uint32_t partner; /* its number on the other side; 0 if it has none */
	uint32_t instructions;
	uint16_t opcodes[OPCODES]; /* how many of its instructions have each */
};

/* One build of a kernel. A map has it by the kernel's name. */
struct build {
	struct map files; /* from each path to a vector of struct source_line, in order */
};

struct matcher {
	const struct gputap_profile *profiles[SIDES];
	struct map builds[SIDES];
	/* A set: the addresses of the later vectors of lines that are matched. */
	struct map aligned;
};

static int add_instruction(struct build *build, const struct gputap_frame *frame,
			   unsigned int opcode)
{
	struct source_line *line;
	struct vector *lines;
	size_t index, count;
	int result = map_add(&build->files, frame->file, strlen(frame->file), sizeof(*lines),
			     &lines);

	if (result < 0)
		return result;
	index = vector_count_below(lines, frame->line);
	line = vector_at(lines, index);
	if (!line || line->number != frame->line) {
		count = vector_count(lines);
		if (count > MAX_LINES)
			return 0;
		result = vector_resize(lines, count + 1, sizeof(*line));
		if (result)
			return result;
		line = vector_at(lines, index);
		memmove(line + 1, line, (count - index) * sizeof(*line));
		*line = (struct source_line){ .number = frame->line };
	}
	if (line->opcodes[opcode] < UINT16_MAX) {
		line->opcodes[opcode]++;
		line->instructions++;
	}
	return 0;
}

static int add_build(struct build *build, const struct gputap_profile *profile,
		     const struct gputap_kernel *kernel)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	uint64_t offset, word;
	int err = 0;

	for (offset = 0; !err && offset + sizeof(word) <= kernel->bytes;
	     offset += instruction_bytes(word)) {
		word = read_word((const char *)kernel->code + offset);
		if (gputap_profile_locate(profile, kernel, offset, frames))
			err = add_instruction(build, &frames[0], word & FIRST_OPCODE);
	}
	return err;
}

/* The rows come hottest first, so of several kernels with one name it is the hottest that counts. */
static int add_builds(struct matcher *matcher, enum side side, const struct vector *rows)
{
	const struct gputap_breakdown_row *row;
	struct build *build;
	int result;

	vector_for_each(row, rows) {
		if (!row->file)
			continue;
		result = map_add(&matcher->builds[side], row->code->name, strlen(row->code->name),
				 sizeof(*build), &build);
		if (result > 0)
			result = add_build(build, matcher->profiles[side], row->code);
		if (result < 0)
			return result;
	}
	return 0;
}

/* NULL if that side has no such kernel or file. */
static struct vector *find_lines(const struct matcher *matcher, enum side side, const char *kernel,
				 const char *file)
{
	const struct build *build = map_find(&matcher->builds[side], kernel, strlen(kernel));

	return build ? map_find(&build->files, file, strlen(file)) : NULL;
}

/* The share is squared, since any two lines can have a move or an addition in common. */
static int pair_score(const struct source_line *a, const struct source_line *b)
{
	const uint64_t all = MAX(a->instructions, b->instructions);
	uint64_t shared = 0;
	int opcode;

	for (opcode = 0; opcode < OPCODES; opcode++)
		shared += MIN(a->opcodes[opcode], b->opcodes[opcode]);
	return PAIR_SCORE + (int)(EQUAL_CODE_SCORE * shared * shared / (all * all));
}

/* The best matching of the first i lines before with the first j lines after. */
struct cell {
	int32_t score;
	int32_t shift; /* of its last pair */
};

static struct cell best_cell(const struct cell *cell, size_t width,
			     const struct source_line *before, const struct source_line *after)
{
	const struct cell *diagonal = cell - width - 1, *up = cell - width, *left = cell - 1;
	struct cell paired = { .shift = (int32_t)(after->number - before->number) };
	const struct cell *skipped = up->score >= left->score ? up : left;

	paired.score = diagonal->score + pair_score(before, after) -
		       (paired.shift != diagonal->shift ? NEW_SHIFT_COST : 0);
	return paired.score > skipped->score ? paired : *skipped;
}

/* Sets the partners, by dynamic programming as for a longest common subsequence. */
static int align(struct vector *before_lines, struct vector *after_lines)
{
	struct source_line *before = vector_items(before_lines), *after = vector_items(after_lines);
	const size_t height = vector_count(before_lines) + 1, width = vector_count(after_lines) + 1;
	struct cell *cells = calloc(height * width, sizeof(*cells));
	size_t i, j;

	if (!cells)
		return gputap_fail_memory();
	for (i = 1; i < height; i++)
		for (j = 1; j < width; j++)
			cells[i * width + j] = best_cell(&cells[i * width + j], width,
							 &before[i - 1], &after[j - 1]);
	for (i = height - 1, j = width - 1; i && j;) {
		const struct cell *cell = &cells[i * width + j];

		if (cell->score == (cell - width)->score) {
			i--;
		} else if (cell->score == (cell - 1)->score) {
			j--;
		} else {
			before[--i].partner = after[--j].number;
			after[j].partner = before[i].number;
		}
	}
	free(cells);
	return 0;
}

/* 0 if the line has no partner. One that is not among @lines keeps its number. */
static uint32_t partner_of(const struct vector *lines, uint32_t number)
{
	const struct source_line *line = vector_at(lines, vector_count_below(lines, number));

	return line && line->number == number ? line->partner : number;
}

static void keep_numbers(struct vector *lines)
{
	struct source_line *line;

	vector_for_each(line, lines)
		line->partner = line->number;
}

/* Does nothing if either is NULL, or if @after is matched already. */
static int match_file(struct matcher *matcher, struct vector *before, struct vector *after)
{
	void *entry;
	int result;

	if (!before || !after)
		return 0;
	result = map_add(&matcher->aligned, &after, sizeof(void *), 0, &entry);
	if (result <= 0)
		return result;
	if (MAX(vector_count(before), vector_count(after)) <= MAX_LINES)
		return align(before, after);
	keep_numbers(after);
	return 0;
}

/* @row has its later path already, and had @old_file. */
static int match_row_before(struct matcher *matcher, struct gputap_breakdown_row *row,
			    const char *old_file)
{
	struct vector *before = find_lines(matcher, BEFORE, row->code->name, old_file);
	struct vector *after = find_lines(matcher, AFTER, row->code->name, row->file);
	const int err = match_file(matcher, before, after);

	row->line_before = row->line;
	if (before)
		row->line = partner_of(before, row->line) ?: row->line;
	return err;
}

/* The earlier build can have the file although it had no samples in it. */
static int match_row_after(struct matcher *matcher, struct gputap_breakdown_row *row)
{
	struct vector *before = find_lines(matcher, BEFORE, row->code->name, row->file);
	struct vector *after = find_lines(matcher, AFTER, row->code->name, row->file);
	const int err = match_file(matcher, before, after);

	row->line_before = after ? partner_of(after, row->line) : row->line;
	return err;
}

static void free_lines(void *lines)
{
	vector_free(lines);
}

static void free_build(void *value)
{
	struct build *build = value;

	map_free(&build->files, free_lines);
}

static int match_rows(struct matcher *matcher, struct vector *before, struct vector *after)
{
	struct gputap_breakdown_row *row;
	struct vector old_files = {};
	size_t i;
	int err = 0;

	vector_for_each(row, before)
		if (!err)
			err = vector_append(&old_files, &row->file, 1, sizeof(void *));
	if (!err)
		err = rename_moved_files(before, after);
	for (i = 0; !err && (row = vector_at(before, i)); i++)
		if (row->file)
			err = match_row_before(matcher, row,
					       *(const char **)vector_at(&old_files, i));
	vector_free(&old_files);
	vector_for_each(row, after)
		if (!err && row->file)
			err = match_row_after(matcher, row);
	return err;
}

int match_lines(const struct gputap_profile *profile_before, struct vector *before,
		const struct gputap_profile *profile_after, struct vector *after)
{
	struct matcher matcher = { .profiles = { profile_before, profile_after } };
	int err = add_builds(&matcher, BEFORE, before);

	if (!err)
		err = add_builds(&matcher, AFTER, after);
	if (!err)
		err = match_rows(&matcher, before, after);
	map_free(&matcher.builds[BEFORE], free_build);
	map_free(&matcher.builds[AFTER], free_build);
	map_free(&matcher.aligned, NULL);
	return err;
}
