/* SPDX-License-Identifier: MIT */
/* GPU binaries: their kernels, and the source of each instruction. */
#ifndef GPUTAP_SYMBOL_SYMBOL_H
#define GPUTAP_SYMBOL_SYMBOL_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <gputap-capture.h>
#include <stdbool.h>

#include "capture/buffer.h"
#include "core/error.h"
#include "core/util.h"

/* The size of a compacted instruction, and the unit of an IP. */
#define SLOT_BYTES 8

struct kernel {
	struct gputap_kernel public;
	struct gputap_binary *binary;
	uint64_t code_hash;
	size_t section; /* its place among the code sections of its ELF file */
	Dwarf_Die unit; /* if public.has_lines */

	/* Made at the first lookup. */
	struct buffer scopes;
	uint32_t *scope_at; /* for each slot, its innermost scope plus 1 */
};

/* One ELF file, of the several that an archive has. */
struct object {
	Elf *elf;
	Dwarf *dwarf;
};

struct gputap_binary {
	char *bytes; /* relocated, which can be done again to the same effect */
	size_t length;
	Elf *archive;
	struct buffer objects;
	struct buffer kernels;
	void *paths; /* the tidy form of each name in the line tables, by its address */
	char problem[GPUTAP_MESSAGE_BYTES];
};

static inline struct kernel *to_kernel(const struct gputap_kernel *kernel)
{
	return container_of(kernel, struct kernel, public);
}

/*
 * binary.c. A binary with one loaded kernel, "[runtime copy/fill]", which stands for all the code
 * that the runtime itself keeps in @bytes from @address. It has no code and no lines, and every such
 * kernel has the same code_hash. Close it with gputap_binary_close().
 */
int binary_of_runtime_code(uint64_t address, uint64_t bytes, struct gputap_binary **binary);

/* The first problem is kept. */
void binary_degrade(struct gputap_binary *binary, const char *problem, const char *detail);

/* "" if it has none, or @header cannot be read. */
const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header);

/* units.c. Give each of @count kernels, which are all of @object, its unit of debug data. */
void units_attach(struct gputap_binary *binary, struct object *object, struct kernel *kernels,
		  size_t count);

#endif /* GPUTAP_SYMBOL_SYMBOL_H */
