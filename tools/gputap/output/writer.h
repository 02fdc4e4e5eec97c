/* SPDX-License-Identifier: MIT */
/*
 * The formats for programs, CSV and JSON. The views of report, diff and stat describe their output
 * once, as objects, lists and fields, and the writer of the chosen format prints that. The format
 * for people is in table.h.
 */
#ifndef GPUTAP_OUTPUT_WRITER_H
#define GPUTAP_OUTPUT_WRITER_H

#include <gputap-capture.h>
#include <stdio.h>

#include "output/fields.h"

/* The member "version" of each JSON document. It rises if a member changes its meaning. */
#define OUTPUT_VERSION 1
/* As many digits as a double holds for certain, so that 0.1 prints as 0.1. */
#define REAL_DIGITS 15

struct writer;

struct writer_format {
	const char *name;
	/* @columns has the names of the fields of the rows that will follow. */
	void (*begin_list)(struct writer *writer, const char *name, const struct fields *columns);
	void (*row)(struct writer *writer, const struct fields *row);
	void (*end_list)(struct writer *writer); /* may be NULL */
	/* These three are NULL in a flat format, which has rows only and leaves out summaries. */
	void (*begin_object)(struct writer *writer, const char *name);
	void (*members)(struct writer *writer, const struct fields *members);
	void (*end_object)(struct writer *writer);
};

extern const struct writer_format csv_format, json_format;

/* The caller sets `file` and `format`, and checks the file for errors. The rest starts as zero. */
struct writer {
	FILE *file;
	const struct writer_format *format;
	int depth; /* how many objects and lists are open */
	bool has_items; /* the next item needs a separator before it */
};

/* Finds the *@format with @name, in any letter case. It is NULL for "table". */
bool writer_find_format(const char *name, const struct writer_format **format);
/* The same for the value of --format. Returns 0 or EXIT_USAGE. */
int writer_parse_format(const char *name, const struct writer_format **format);

/* In a flat format all rows must have the same fields. In any other, a row may have more. */
static inline bool writer_is_flat(const struct writer *writer)
{
	return !writer->format->begin_object;
}

/* Opens an object, whose first member is the version. The outermost one has no use for @name. */
void writer_begin_object(struct writer *writer, const char *name);
void writer_members(struct writer *writer, const struct fields *members);
void writer_end_object(struct writer *writer);

/* The list "rows" of the open object. */
void writer_begin_rows(struct writer *writer, const struct fields *columns);
void writer_row(struct writer *writer, const struct fields *row);
void writer_end_rows(struct writer *writer);

/* The list "gaps" of the open object. It is part of the summary, so a flat format leaves it out. */
void writer_gaps(struct writer *writer, const struct gputap_gap *const *gaps, size_t count);

static inline struct value value_tile(uint32_t tile)
{
	return value_if(tile != GPUTAP_TILE_UNKNOWN, value_count(tile));
}

#endif /* GPUTAP_OUTPUT_WRITER_H */
