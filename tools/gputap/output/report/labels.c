// SPDX-License-Identifier: MIT
/*
 * A label that is too wide loses its middle. Labels that then look the same are rebuilt from the
 * pieces in which they differ, and any that still look the same get numbers.
 */
#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "output/report/labels.h"
#include "util/alloc.h"
#include "util/text.h"

#define DOTS_COLUMNS 3
/* Each round tells names apart at one more place where they differ. Numbers do the rest. */
#define MAX_ROUNDS 4
#define MIN_PIECE_COLUMNS 8

struct label {
	char *full; /* escaped, as are the next two */
	char *base; /* without the namespaces or folders that are not needed to tell it apart */
	char *shown;
	size_t number; /* from 1, in the order of adding */
	size_t differences[MAX_ROUNDS]; /* rising offsets in `base` where others differ from it */
	size_t difference_count;
};

void labels_add(struct labels *labels, const char *text)
{
	struct label *label;

	if (!xalloc_check(map_add(&labels->items, text, strlen(text), sizeof(*label), &label)))
		return;
	label->full = text_escape(text);
	label->number = map_count(&labels->items);
}

static void replace(char **text, char *with)
{
	free(*text);
	*text = with;
}

/* Bytes beyond ASCII count as letters, so that a word never begins within a UTF-8 character. */
static bool is_in_word(char c)
{
	return isalnum((unsigned char)c) || !isascii(c);
}

/* "a::b::Kernel<c::Field>" becomes "Kernel<Field>". The function that holds a lambda stays. */
static char *without_namespaces(const char *name)
{
	char *result = xstrdup(name), *to = result, *word = result;

	while (*name) {
		if (to > word && !strncmp(name, "::", 2) && name[2] != '{') {
			to = word;
			name += 2;
			continue;
		}
		*to++ = *name;
		if (!is_in_word(*name) && *name != '_')
			word = to;
		name++;
	}
	*to = '\0';
	return result;
}

static char *without_middle(const char *text, int columns)
{
	const int tail = (columns - DOTS_COLUMNS) / 2;
	char *head, *result;

	if (text_columns(text) <= columns)
		return xstrdup(text);
	head = text_fit(text, columns - tail);
	result = xasprintf("%s%s", head, text_tail(text, tail));
	free(head);
	return result;
}

/* Where to begin a piece that shows the byte @at: at its word, unless that is over @most bytes back. */
static const char *piece_start(const char *text, const char *at, int most)
{
	const char *start = at;

	while (start > text && is_in_word(start[-1]) && at - start < most)
		start--;
	while (start > text && (*start & 0xc0) == 0x80)
		start--;
	return start;
}

/* The start of the label, and a piece from each of its differences on, with dots between them. */
static char *join_pieces(const struct label *label, int columns)
{
	const char *text = label->base, *from = text;
	char *result = xstrdup(""), *piece;
	size_t i;

	for (i = 0; i < label->difference_count; i++) {
		const int pieces = (int)(label->difference_count - i) + 1;
		const int share = (columns - text_columns(result)) / pieces;
		const char *next = piece_start(text, text + label->differences[i], share / 3);

		/* The last piece can begin earlier, if there is room for all that follows it. */
		if (pieces == 2)
			next = MIN(next, text_tail(text, columns - text_columns(result) - share));
		if (next - from <= share)
			continue;
		piece = text_fit(from, share);
		replace(&result, xasprintf("%s%s", result, piece));
		free(piece);
		from = next;
	}
	piece = text_fit(from, columns - text_columns(result));
	replace(&result, xasprintf("%s%s", result, piece));
	free(piece);
	return result;
}

static int compare_shown(const void *left, const void *right)
{
	const struct label *a = *(struct label *const *)left, *b = *(struct label *const *)right;
	const int result = strcmp(a->shown, b->shown);

	return result ? result : ORDER(a->number, b->number);
}

typedef void (*separate_fn)(struct label **equal, size_t count, int columns);

/* Calls @separate for each set of labels that look the same. Returns whether there was one. */
static bool separate_equal(struct labels *labels, separate_fn separate, int columns)
{
	const size_t count = map_count(&labels->items);
	struct label **sorted = xalloc(calloc(count + 1, sizeof(void *))), *label;
	size_t first, end;
	bool found = false;

	map_for_each(label, &labels->items)
		sorted[label->number - 1] = label;
	qsort(sorted, count, sizeof(void *), compare_shown);
	for (first = 0; first < count; first = end) {
		end = first + 1;
		while (end < count && !strcmp(sorted[end]->shown, sorted[first]->shown))
			end++;
		if (end > first + 1) {
			separate(sorted + first, end - first, columns);
			found = true;
		}
	}
	free(sorted);
	return found;
}

static void restore_namespaces(struct label **equal, size_t count,
			       int columns __attribute__((unused)))
{
	while (count--)
		replace(&equal[count]->shown, xstrdup(equal[count]->full));
}

/* The bytes at the end of @a that @b ends with too. */
static size_t common_end(const char *a, const char *b)
{
	const size_t a_bytes = strlen(a), b_bytes = strlen(b);
	size_t bytes = 0;

	while (bytes < MIN(a_bytes, b_bytes) && a[a_bytes - bytes - 1] == b[b_bytes - bytes - 1])
		bytes++;
	return bytes;
}

/* Shows each path from the last folder in which they are not all equal. */
static void restore_folders(struct label **equal, size_t count, int columns __attribute__((unused)))
{
	size_t common = SIZE_MAX, i;

	for (i = 1; i < count; i++)
		common = MIN(common, common_end(equal[0]->full, equal[i]->full));
	for (i = 0; i < count; i++) {
		const char *full = equal[i]->full;
		const size_t different = strlen(full) - common;
		const char *slash = different ? memrchr(full, '/', different - 1) : NULL;

		replace(&equal[i]->shown, xstrdup(slash ? slash + 1 : full));
	}
}

/* Shows each label with a further piece, from the first byte in which they are not all equal. */
static void show_difference(struct label **equal, size_t count, int columns)
{
	size_t common = SIZE_MAX, bytes, i;

	for (i = 1; i < count; i++) {
		for (bytes = 0;
		     equal[0]->base[bytes] && equal[0]->base[bytes] == equal[i]->base[bytes];)
			bytes++;
		common = MIN(common, bytes);
	}
	for (i = 0; i < count; i++) {
		struct label *label = equal[i];
		const size_t known = label->difference_count;

		if ((known && common <= label->differences[known - 1]) ||
		    (int)(known + 2) * MIN_PIECE_COLUMNS > columns + 1)
			continue;
		label->differences[label->difference_count++] = common;
		replace(&label->shown, join_pieces(label, columns));
	}
}

static void add_numbers(struct label **equal, size_t count, int columns)
{
	while (count--) {
		struct label *label = equal[count];
		char *number = xasprintf("[%zu]", label->number);
		char *start = text_fit(label->base, columns - (int)strlen(number));

		replace(&label->shown, xasprintf("%s%s", start, number));
		free(start);
		free(number);
	}
}

static void separate_in_rounds(struct labels *labels, separate_fn separate, int columns)
{
	int round = 0;

	while (round++ < MAX_ROUNDS && separate_equal(labels, separate, columns))
		;
}

/* Leaves in `shown` what each label is before any cut. */
static void choose_bases(struct labels *labels, int columns)
{
	struct label *label;

	map_for_each(label, &labels->items) {
		if (labels->kind == LABEL_PATH)
			replace(&label->shown, xstrdup(basename(label->full)));
		else if (text_columns(label->full) > columns)
			replace(&label->shown, without_namespaces(label->full));
		else
			replace(&label->shown, xstrdup(label->full));
	}
	separate_in_rounds(labels,
			   labels->kind == LABEL_PATH ? restore_folders : restore_namespaces,
			   columns);
}

int labels_fit(struct labels *labels, int columns)
{
	struct label *label;
	int widest = 0;

	choose_bases(labels, columns);
	labels->shortened = false;
	map_for_each(label, &labels->items) {
		const char *whole;

		replace(&label->base, label->shown);
		label->difference_count = 0;
		label->shown = without_middle(label->base, columns);
		/* A file's name without its folders does not count as shortened. */
		whole = labels->kind == LABEL_NAME ? label->full : label->base;
		labels->shortened |= strcmp(label->shown, whole) != 0;
	}
	separate_in_rounds(labels, show_difference, columns);
	separate_equal(labels, add_numbers, columns);

	map_for_each(label, &labels->items)
		widest = MAX(widest, text_columns(label->shown));
	return widest;
}

const char *labels_get(const struct labels *labels, const char *text)
{
	const struct label *label = map_find(&labels->items, text, strlen(text));

	return label->shown;
}

static void free_label(void *value)
{
	struct label *label = value;

	free(label->full);
	free(label->base);
	free(label->shown);
}

void labels_free(struct labels *labels)
{
	map_free(&labels->items, free_label);
}
