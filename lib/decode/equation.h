/* SPDX-License-Identifier: MIT */
/* The reverse Polish equations of metric sets. Documentation/metrics.md has their rules. */
#ifndef GPUTAP_DECODE_EQUATION_H
#define GPUTAP_DECODE_EQUATION_H

#include <stdbool.h>

#include "decode/oa.h"

#define EQUATION_MAX_DEPTH 64
#define EQUATION_MAX_STEPS 1024

enum equation_op {
	/* These push a value. */
	EQUATION_CONSTANT,
	EQUATION_UNKNOWN, /* a device variable that no driver reports */
	EQUATION_DELTA,
	EQUATION_COUNTER,
	/* These pop two values and push the result. */
	EQUATION_ADD,
	EQUATION_SUB,
	EQUATION_MUL,
	EQUATION_DIV,
	EQUATION_MIN,
	EQUATION_MAX,
	EQUATION_GT,
	EQUATION_GTE,
	EQUATION_LT,
	EQUATION_LTE,
	EQUATION_EQ,
	EQUATION_LOGICAL_AND,
	EQUATION_AND,
	EQUATION_OR,
	EQUATION_SHL,
	EQUATION_SHR,
};

/* Every type is known once the equation is compiled. "Real" is double, and all else is u64. */
struct equation_step {
	enum equation_op op;
	bool real; /* the type of the result */
	bool left_real, right_real;
	bool combine_as_real; /* convert both operands to double first */
	uint64_t operand; /* the constant, or the index of the delta or counter */
};

struct equation {
	struct equation_step *steps; /* to be freed */
	uint32_t count;
	bool real; /* the type that the result is converted to */
};

struct equation_scope {
	const struct oa_layout *layout; /* NULL if there are no reports to read */
	/* Make the step that pushes $@name; false if there is no such name. */
	bool (*resolve)(const void *context, const char *name, struct equation_step *step);
	const void *context;
};

/* @real is the wanted type of the result. Returns 0, or a negative errno with a message. */
int equation_compile(const char *text, const struct equation_scope *scope, bool real,
		     struct equation *equation);
/* @counters has the values of the set's counters; those that the equation names must be set. */
union gputap_value equation_evaluate(const struct equation *equation, const uint64_t *deltas,
				     const union gputap_value *counters);

/* Parses a decimal number, or a hexadecimal one after 0x. False unless that is all of @text. */
bool parse_literal(const char *text, uint64_t *value);

#endif /* GPUTAP_DECODE_EQUATION_H */
