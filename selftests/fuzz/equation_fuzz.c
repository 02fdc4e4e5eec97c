// SPDX-License-Identifier: MIT
/* An equation of a metric set, for each report format and type of result. */
#include "decode/equation.h"
#include "fuzz.h"

/* $U and $F are counters of either type, $C is a device variable, and $X one that is unknown. */
static bool resolve(const void *context __attribute__((unused)), const char *name,
		    struct equation_step *step)
{
	*step = (struct equation_step){ .op = EQUATION_COUNTER,
					.real = *name == 'F',
					.operand = *name == 'F' };
	if (*name == 'C' || *name == 'X')
		*step = (struct equation_step){ .op = *name == 'C' ? EQUATION_CONSTANT :
								     EQUATION_UNKNOWN,
						.operand = 7 };
	return *name && strchr("UFCX", *name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	const union gputap_value counters[] = { { .u64 = UINT64_MAX }, { .f64 = -1e300 } };
	struct equation_scope scope = { .resolve = resolve };
	uint64_t deltas[GPUTAP_OA_DELTAS];
	char *text = as_text(data, bytes);
	struct equation equation;
	unsigned int i;

	for (i = 0; i < GPUTAP_OA_DELTAS; i++)
		deltas[i] = i % 3 ? UINT64_MAX >> i % 64 : 0;
	for (i = 0; i <= 2 * GPUTAP_OA_PEC64U64 + 1; i++) {
		scope.layout = oa_layout_get(i / 2);
		forget_error();
		if (!succeeded(equation_compile(text, &scope, i % 2, &equation)))
			continue;
		require(equation.count && equation.count <= EQUATION_MAX_STEPS);
		equation_evaluate(&equation, deltas, counters);
		free(equation.steps);
	}
	free(text);
	return 0;
}
