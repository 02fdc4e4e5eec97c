// SPDX-License-Identifier: MIT
/* Compiles an equation's text to steps, and settles the type of each. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "decode/equation.h"

#define SPACE " \t\r\n"
/* The 44-bit PERFCNT registers are not in reports, so a stream reads 0 for them. */
#define PERFCNT_REGISTERS 2

/* The type in which an operator combines its operands. */
enum operand_type {
	AS_WIDER, /* double if either is, as in C */
	AS_INTEGER,
	AS_REAL,
	INTEGERS_ONLY, /* a double is refused */
};

static const struct operation {
	const char *name;
	enum equation_op op;
	enum operand_type operand_type;
	bool real;
} operations[] = {
	{ "UADD", EQUATION_ADD, AS_WIDER, false },
	{ "USUB", EQUATION_SUB, AS_WIDER, false },
	{ "UMUL", EQUATION_MUL, AS_WIDER, false },
	{ "UDIV", EQUATION_DIV, AS_INTEGER, false },
	{ "UMIN", EQUATION_MIN, AS_WIDER, false },
	{ "FADD", EQUATION_ADD, AS_WIDER, true },
	{ "FSUB", EQUATION_SUB, AS_WIDER, true },
	{ "FMUL", EQUATION_MUL, AS_WIDER, true },
	{ "FDIV", EQUATION_DIV, AS_REAL, true },
	{ "FMAX", EQUATION_MAX, AS_REAL, true },
	{ "UGT", EQUATION_GT, AS_WIDER, false },
	{ "UGTE", EQUATION_GTE, AS_WIDER, false },
	{ "ULT", EQUATION_LT, AS_WIDER, false },
	{ "ULTE", EQUATION_LTE, AS_WIDER, false },
	{ "==", EQUATION_EQ, AS_WIDER, false },
	{ "&&", EQUATION_LOGICAL_AND, AS_WIDER, false },
	{ "AND", EQUATION_AND, INTEGERS_ONLY, false },
	{ "OR", EQUATION_OR, INTEGERS_ONLY, false },
	{ "<<", EQUATION_SHL, INTEGERS_ONLY, false },
	{ ">>", EQUATION_SHR, INTEGERS_ONLY, false },
};

static const char *const banks[OA_BANKS] = {
	[OA_BANK_TIME] = "GPU_TIME", [OA_BANK_CLOCK] = "GPU_CLOCK",
	[OA_BANK_A] = "A",	     [OA_BANK_B] = "B",
	[OA_BANK_C] = "C",	     [OA_BANK_PEC] = "PEC",
};

struct compiler {
	const struct equation_scope *scope;
	char *rest; /* of the text */
	uint32_t count, depth;
	bool is_real[EQUATION_MAX_DEPTH]; /* the types on the stack */
	struct equation_step steps[EQUATION_MAX_STEPS];
};

bool parse_literal(const char *text, uint64_t *value)
{
	char *end;

	if (!isdigit((unsigned char)text[0]))
		return false;

	errno = 0;
	*value = strtoull(text, &end, text[1] == 'x' || text[1] == 'X' ? 16 : 10);
	return !errno && !*end;
}

static const char *next_token(struct compiler *c)
{
	return strtok_r(NULL, SPACE, &c->rest);
}

/* @bank is OA_BANKS for PERFCNT. */
static int compile_read(struct compiler *c, const char *name, enum oa_bank bank,
			struct equation_step *step)
{
	const struct oa_layout *layout = c->scope->layout;
	const char *number = next_token(c);
	const char *verb = next_token(c);
	uint64_t index;
	int delta;

	if (!number || !verb || !parse_literal(number, &index) || strcmp(verb, "READ"))
		return gputap_fail(-EINVAL, "%s must be followed by an index and READ", name);
	if (!layout)
		return gputap_fail(-EINVAL, "there is no report to READ here");
	if (bank == OA_BANKS && index < PERFCNT_REGISTERS)
		return 0;

	delta = oa_delta_index(layout, bank, index);
	if (delta < 0)
		return gputap_fail(-EINVAL, "%s %s is out of range for the format %s", name, number,
				   layout->name);
	step->op = EQUATION_DELTA;
	step->operand = delta;
	return 0;
}

static int compile_operation(struct compiler *c, const struct operation *operation,
			     struct equation_step *step)
{
	bool has_real;

	if (c->depth < 2)
		return gputap_fail(-EINVAL, "%s needs two operands", operation->name);

	step->right_real = c->is_real[--c->depth];
	step->left_real = c->is_real[--c->depth];
	has_real = step->left_real || step->right_real;
	if (has_real && operation->operand_type == INTEGERS_ONLY)
		return gputap_fail(-EINVAL, "%s takes integers only", operation->name);

	step->op = operation->op;
	step->real = operation->real;
	step->combine_as_real = operation->operand_type == AS_REAL ||
				(operation->operand_type == AS_WIDER && has_real);
	return 0;
}

static int compile_token(struct compiler *c, const char *token, struct equation_step *step)
{
	size_t i;

	*step = (struct equation_step){ .op = EQUATION_CONSTANT };
	if (token[0] == '$') {
		if (!c->scope->resolve(c->scope->context, token + 1, step))
			return gputap_fail(-EINVAL, "unknown name '%.64s'", token);
		return 0;
	}
	if (parse_literal(token, &step->operand))
		return 0;
	for (i = 0; i < ARRAY_SIZE(operations); i++)
		if (!strcmp(token, operations[i].name))
			return compile_operation(c, &operations[i], step);
	for (i = 0; i < OA_BANKS; i++)
		if (!strcmp(token, banks[i]))
			return compile_read(c, token, i, step);
	if (!strcmp(token, "PERFCNT"))
		return compile_read(c, token, OA_BANKS, step);
	if (strcmp(token, "true"))
		return gputap_fail(-EINVAL, "unknown token '%.64s'", token);
	step->operand = 1;
	return 0;
}

static int compile_tokens(struct compiler *c)
{
	const char *token;
	int err;

	while ((token = next_token(c))) {
		if (c->count == EQUATION_MAX_STEPS)
			return gputap_fail(-E2BIG,
					   "more operands and operators than the limit of %d",
					   EQUATION_MAX_STEPS);
		err = compile_token(c, token, &c->steps[c->count]);
		if (err)
			return err;
		if (c->depth == EQUATION_MAX_DEPTH)
			return gputap_fail(-E2BIG, "deeper than the limit of %d operands",
					   EQUATION_MAX_DEPTH);
		c->is_real[c->depth++] = c->steps[c->count++].real;
	}
	if (c->depth != 1)
		return gputap_fail(-EINVAL, "%u values remain, where exactly one must", c->depth);
	return 0;
}

int equation_compile(const char *text, const struct equation_scope *scope, bool real,
		     struct equation *equation)
{
	char *copy = strdup(text);
	struct compiler c;
	int err;

	if (!copy)
		return gputap_fail_memory();

	c.scope = scope;
	c.rest = copy;
	c.count = 0;
	c.depth = 0;
	err = compile_tokens(&c);
	free(copy);
	if (err)
		return err;

	equation->steps = reallocarray(NULL, c.count, sizeof(c.steps[0]));
	if (!equation->steps)
		return gputap_fail_memory();
	memcpy(equation->steps, c.steps, c.count * sizeof(c.steps[0]));
	equation->count = c.count;
	equation->real = real;
	return 0;
}
