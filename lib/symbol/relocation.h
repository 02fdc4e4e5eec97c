/* SPDX-License-Identifier: MIT */
/* Reads the relocations of a zebin. */
#ifndef GPUTAP_SYMBOL_RELOCATION_H
#define GPUTAP_SYMBOL_RELOCATION_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

struct relocation_reader {
	Elf *elf;
	Elf_Data *entries, *symbols;
	size_t names; /* the index of the section with the symbols' names */
	size_t target_bytes;
	bool has_addends;
	bool damaged; /* set when the reading ends early */
	int next;
};

/* A place in a section where the runtime writes the address of a symbol, or half of it. */
struct relocation {
	uint64_t offset;
	unsigned int type;
	GElf_Sym symbol;
	const char *name; /* of the symbol; "" if it has none */
	int64_t addend;
};

/* @section is of type SHT_REL or SHT_RELA, and applies to a section of @target_bytes. */
void relocation_reader_init(struct relocation_reader *reader, Elf *elf, Elf_Scn *section,
			    size_t target_bytes);
/* False at the end. Relocations of other things than addresses are passed over. */
bool relocation_next(struct relocation_reader *reader, struct relocation *relocation);
/* Write @value to the relocation's place in @target, the data of its section. */
void relocation_write(const struct relocation *relocation, void *target, uint64_t value);

#endif /* GPUTAP_SYMBOL_RELOCATION_H */
