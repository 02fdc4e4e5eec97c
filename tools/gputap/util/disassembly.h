/* SPDX-License-Identifier: MIT */
/* A kernel's instructions, as Intel's iga64 prints them. */
#ifndef GPUTAP_DISASSEMBLY_H
#define GPUTAP_DISASSEMBLY_H

#include <gputap-capture.h>

struct instruction {
	uint64_t offset;
	char *text;
	uint32_t sets, awaits; /* a bit for each scoreboard token */
};

struct disassembly {
	struct instruction *items; /* by rising offset */
	size_t count;
};

/* It stays empty if iga64 is absent or fails, with a notice. */
void disassemble(struct disassembly *code, const struct gputap_kernel *kernel);
/* The nearest earlier instruction that sets @token, going round as a loop would; or NULL. */
const struct instruction *find_setter(const struct disassembly *code, size_t index,
				      unsigned int token);
void disassembly_free(struct disassembly *code);

#endif /* GPUTAP_DISASSEMBLY_H */
