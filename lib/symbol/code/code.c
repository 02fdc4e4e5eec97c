// SPDX-License-Identifier: MIT
/* The code of a kernel as an object: the steps that make it, a lookup, and its end. */
#include <stdlib.h>

#include "symbol/code/code.h"

int code_read(struct code *code, const struct gputap_kernel *kernel)
{
	FILE *listing;
	int err = iga_disassemble(kernel, &listing);

	if (err)
		return err;
	err = listing_read(code, listing);
	fclose(listing);
	if (!err)
		err = mark_dependent_loads(code);
	vector_free(&code->operands);
	if (!err)
		err = find_awaited(code);
	if (err)
		code_free(code);
	return err;
}

struct instruction *code_find(const struct code *code, uint64_t offset)
{
	const struct vector *all = &code->instructions;
	struct instruction *instruction = vector_at(all, vector_count_below(all, offset));

	return instruction && instruction->offset == offset ? instruction : NULL;
}

void code_free(struct code *code)
{
	struct instruction *instruction;

	vector_for_each(instruction, &code->instructions)
		free((char *)instruction->public.text);
	vector_free(&code->instructions);
	vector_free(&code->operands);
	vector_free(&code->awaited);
}

const char *gputap_cause_name(enum gputap_cause cause)
{
	static const char *const names[] = {
		[GPUTAP_CAUSE_UNKNOWN] = "",
		[GPUTAP_CAUSE_LOAD] = "load",
		[GPUTAP_CAUSE_DEPENDENT_LOAD] = "dependent load",
		[GPUTAP_CAUSE_STORE] = "store",
		[GPUTAP_CAUSE_ATOMIC] = "atomic",
		[GPUTAP_CAUSE_LOCAL_MEMORY] = "local memory",
		[GPUTAP_CAUSE_SCRATCH] = "scratch",
		[GPUTAP_CAUSE_ARGUMENTS] = "arguments",
		[GPUTAP_CAUSE_FENCE] = "fence",
		[GPUTAP_CAUSE_MESSAGE] = "message",
		[GPUTAP_CAUSE_MATH] = "math",
		[GPUTAP_CAUSE_DPAS] = "dpas",
		[GPUTAP_CAUSE_SEVERAL] = "several",
	};

	return (unsigned int)cause < ARRAY_SIZE(names) ? names[cause] : "";
}
