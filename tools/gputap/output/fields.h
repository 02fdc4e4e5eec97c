/* SPDX-License-Identifier: MIT */
/* Named values that a view hands to a writer: the cells of one row, or the numbers of a summary. */
#ifndef GPUTAP_OUTPUT_FIELDS_H
#define GPUTAP_OUTPUT_FIELDS_H

#include <assert.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MAX_FIELDS 64

enum field_type {
	FIELD_EMPTY, /* unknown, or not measured */
	FIELD_TEXT,
	FIELD_COUNT,
	FIELD_ADDRESS, /* a count that is written in hexadecimal */
	FIELD_SIGNED,
	FIELD_REAL,
	FIELD_FLAG,
};

struct value {
	enum field_type type;
	union {
		const char *text; /* not escaped, and not copied */
		uint64_t count;
		int64_t integer;
		double real;
		bool flag;
	};
};

struct field {
	const char *name;
	struct value value;
};

struct fields {
	size_t count;
	struct field items[MAX_FIELDS];
};

/* NULL and "" give an empty value. */
static inline struct value value_text(const char *text)
{
	return (struct value){ text && *text ? FIELD_TEXT : FIELD_EMPTY, .text = text };
}

static inline struct value value_count(uint64_t count)
{
	return (struct value){ FIELD_COUNT, .count = count };
}

static inline struct value value_address(uint64_t address)
{
	return (struct value){ FIELD_ADDRESS, .count = address };
}

static inline struct value value_signed(int64_t integer)
{
	return (struct value){ FIELD_SIGNED, .integer = integer };
}

static inline struct value value_real(double real)
{
	return (struct value){ FIELD_REAL, .real = real };
}

static inline struct value value_flag(bool flag)
{
	return (struct value){ FIELD_FLAG, .flag = flag };
}

/* @value if it is @known, and otherwise an empty value. */
static inline struct value value_if(bool known, struct value value)
{
	return known ? value : (struct value){ .type = FIELD_EMPTY };
}

static inline void fields_add(struct fields *fields, const char *name, struct value value)
{
	assert(fields->count < MAX_FIELDS);
	fields->items[fields->count++] = (struct field){ name, value };
}

#endif /* GPUTAP_OUTPUT_FIELDS_H */
