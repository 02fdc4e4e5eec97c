/* SPDX-License-Identifier: MIT */
/* A kernel's instructions, as Intel's iga64 prints them. */
#ifndef GPUTAP_UTIL_PROFILE_DISASSEMBLY_H
#define GPUTAP_UTIL_PROFILE_DISASSEMBLY_H

#include <gputap-capture.h>

#include "base/vector.h"

struct instruction {
	uint64_t offset;
	char *text;
	uint32_t sets, awaits; /* a bit for each scoreboard token */
};

/* Fills the empty @code with a struct instruction for each offset, or says why it cannot. */
void disassemble(struct vector *code, const struct gputap_kernel *kernel);
/*
 * The nearest instruction before number @index that sets @token, or NULL. The search wraps around
 * from the start to the end, as the setter can be later in a loop.
 */
const struct instruction *find_setter(const struct vector *code, size_t index, unsigned int token);
void disassembly_free(struct vector *code);

#endif /* GPUTAP_UTIL_PROFILE_DISASSEMBLY_H */
