// SPDX-License-Identifier: MIT
/*
 * Takes the code of a kernel on standard input, and prints what the model finds in it: for each
 * instruction its offset, its stall reason, and "loop" if it is in one.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/model.h"

static uint32_t code[MIB];
static size_t code_words;

/* In place of the guest's memory. */
uint32_t memory_load(uint64_t space __attribute__((unused)), uint64_t address)
{
	return address / 4 < code_words ? code[address / 4] : 0;
}

int main(void)
{
	static const char *const names[MODEL_COUNTS] = {
		[MODEL_ACTIVE] = "active", [MODEL_CONTROL] = "control", [MODEL_SEND] = "send",
		[MODEL_DIST] = "dist",	   [MODEL_SBID] = "sbid",	[MODEL_SYNC] = "sync",
	};
	const struct instruction *instruction;
	struct kernel kernel;
	size_t i;

	code_words = fread(code, sizeof(code[0]), ARRAY_SIZE(code), stdin);
	if (!feof(stdin))
		errx(1, "cannot read all of the code");
	kernel = kernel_read(GGTT, 0, 0);
	for (i = 0; i < kernel.count; i++) {
		instruction = &kernel.instructions[i];
		printf("%04X %s%s\n", instruction->offset, names[instruction->reason],
		       instruction->in_loop ? " loop" : "");
	}
	free(kernel.instructions);
	return 0;
}
