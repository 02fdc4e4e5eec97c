// SPDX-License-Identifier: MIT
/* Runs compiled equations. Every input has a defined result. */
#include "base/util.h"
#include "decode/equation.h"

#define TWO_TO_THE_64 18446744073709551616.0

/*
 * An integer product keeps its upper 64 bits, for a UDIV that may follow. Metric files multiply by
 * 10^9 before they divide; in 64 bits, the GPU's frequency would overflow after 9 s at 2 GHz.
 */
struct operand {
	union gputap_value value;
	uint64_t upper;
};

/* Truncates. What is out of range becomes the nearest end, and NaN becomes 0. */
static uint64_t to_integer(union gputap_value value, bool real)
{
	if (!real)
		return value.u64;
	if (value.f64 >= TWO_TO_THE_64)
		return UINT64_MAX;
	return value.f64 > 0 ? (uint64_t)value.f64 : 0;
}

static double to_real(union gputap_value value, bool real)
{
	return real ? value.f64 : (double)value.u64;
}

static union gputap_value convert(union gputap_value value, bool from_real, bool to)
{
	if (to)
		value.f64 = to_real(value, from_real);
	else
		value.u64 = to_integer(value, from_real);
	return value;
}

static double combine_reals(enum equation_op op, double a, double b)
{
	switch (op) {
	case EQUATION_ADD:
		return a + b;
	case EQUATION_SUB:
		return a - b;
	case EQUATION_MUL:
		return a * b;
	case EQUATION_DIV:
		return b != 0 ? a / b : 0;
	case EQUATION_MIN:
		return MIN(a, b);
	case EQUATION_MAX:
		return MAX(a, b);
	case EQUATION_GT:
		return a > b;
	case EQUATION_GTE:
		return a >= b;
	case EQUATION_LT:
		return a < b;
	case EQUATION_LTE:
		return a <= b;
	case EQUATION_EQ:
		return a == b;
	default:
		return a != 0 && b != 0;
	}
}

static uint64_t divide(uint64_t upper, uint64_t lower, uint64_t divisor)
{
	if (!divisor)
		return 0;
	if (!upper)
		return lower / divisor;
	return upper < divisor ? ((__uint128_t)upper << 64 | lower) / divisor : UINT64_MAX;
}

static uint64_t combine_integers(enum equation_op op, uint64_t upper, uint64_t a, uint64_t b)
{
	switch (op) {
	case EQUATION_ADD:
		return a + b;
	case EQUATION_SUB:
		return a - b;
	case EQUATION_MUL:
		return a * b;
	case EQUATION_DIV:
		return divide(upper, a, b);
	case EQUATION_MIN:
		return MIN(a, b);
	case EQUATION_GT:
		return a > b;
	case EQUATION_GTE:
		return a >= b;
	case EQUATION_LT:
		return a < b;
	case EQUATION_LTE:
		return a <= b;
	case EQUATION_EQ:
		return a == b;
	case EQUATION_AND:
		return a & b;
	case EQUATION_OR:
		return a | b;
	case EQUATION_SHL:
		return b < 64 ? a << b : 0;
	case EQUATION_SHR:
		return b < 64 ? a >> b : 0;
	default:
		return a && b;
	}
}

static struct operand combine(const struct equation_step *step, struct operand left,
			      struct operand right)
{
	struct operand result = {};

	if (step->combine_as_real) {
		result.value.f64 = combine_reals(step->op, to_real(left.value, step->left_real),
						 to_real(right.value, step->right_real));
	} else {
		uint64_t a = to_integer(left.value, step->left_real);
		uint64_t b = to_integer(right.value, step->right_real);

		result.value.u64 = combine_integers(step->op, left.upper, a, b);
		if (step->op == EQUATION_MUL && !step->real)
			result.upper = (__uint128_t)a * b >> 64;
	}
	result.value = convert(result.value, step->combine_as_real, step->real);
	return result;
}

union gputap_value equation_evaluate(const struct equation *equation, const uint64_t *deltas,
				     const union gputap_value *counters)
{
	const struct equation_step *step, *end = equation->steps + equation->count;
	struct operand stack[EQUATION_MAX_DEPTH], top = {};
	size_t depth = 0;

	for (step = equation->steps; step < end; step++) {
		if (step->op >= EQUATION_ADD) {
			/* NOLINTNEXTLINE(clang-analyzer-core.*): the parser has checked the depth. */
			top = combine(step, stack[--depth], top);
			continue;
		}

		stack[depth++] = top;
		top.upper = 0;
		if (step->op == EQUATION_COUNTER)
			top.value = counters[step->operand];
		else if (step->op == EQUATION_DELTA)
			top.value.u64 = deltas[step->operand];
		else
			top.value.u64 = step->operand;
	}
	return convert(top.value, end[-1].real, equation->real);
}
