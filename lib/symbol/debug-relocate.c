// SPDX-License-Identifier: MIT
/*
 * Makes each address in the debug data an offset in its section of code. A loaded file is relocated
 * again too: the runtime goes by the names of the symbols, which the compiler often gets wrong.
 */
#include <string.h>

#include "symbol/relocation.h"
#include "symbol/symbol.h"

#define RELOCATIONS_PREFIX ".rela"
#define DEBUG_PREFIX ".debug_"

/* The section of code that the symbol is defined in, or NULL. */
static const struct code_section *section_of(const struct object *object, const GElf_Sym *symbol)
{
	if (symbol->st_shndx >= object->section_count || !object->sections[symbol->st_shndx].name)
		return NULL;
	return &object->sections[symbol->st_shndx];
}

/* Intel's compiler defines the symbol in the debug section, and only names it after the code's. */
static int add_reference(struct debug_relocations *result, const struct relocation *relocation,
			 const struct code_section *code)
{
	struct code_reference reference = { .offset = relocation->offset };

	if (code)
		reference.section = code->name;
	else if (!strncmp(relocation->name, CODE_PREFIX, strlen(CODE_PREFIX)))
		reference.section = relocation->name + strlen(CODE_PREFIX);
	else
		return 0;
	return vector_push(&result->references, &reference);
}

static int relocate(const struct object *object, Elf_Scn *section, Elf_Scn *target,
		    const char *name, struct debug_relocations *result)
{
	const bool is_info = !strcmp(name, RELOCATIONS_PREFIX DEBUG_PREFIX "info");
	Elf_Data *data = elf_rawdata(target, NULL);
	struct relocation_reader reader;
	struct relocation relocation;
	GElf_Shdr header;
	int err = 0;

	if (!data || !data->d_buf ||
	    strcmp(section_name(object->elf, target, &header), name + strlen(RELOCATIONS_PREFIX)) !=
		    0) {
		result->damaged = name;
		return 0;
	}
	result->applied |= is_info;
	relocation_reader_init(&reader, object->elf, section, data->d_size);
	while (!err && relocation_next(&reader, &relocation)) {
		const struct code_section *code = section_of(object, &relocation.symbol);
		const uint64_t offset = code ? relocation.symbol.st_value - code->address : 0;

		relocation_write(&relocation, data->d_buf, offset + relocation.addend);
		if (is_info)
			err = add_reference(result, &relocation, code);
	}
	if (reader.damaged)
		result->damaged = name;
	return err;
}

static int compare_references(const void *left, const void *right)
{
	const struct code_reference *a = left, *b = right;

	return ORDER(a->offset, b->offset);
}

int debug_relocate(const struct object *object, struct debug_relocations *result)
{
	static const char prefix[] = RELOCATIONS_PREFIX DEBUG_PREFIX;
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	int err = 0;

	while (!err && (section = elf_nextscn(object->elf, section))) {
		const char *name = section_name(object->elf, section, &header);

		if (!strncmp(name, prefix, strlen(prefix)))
			err = relocate(object, section, elf_getscn(object->elf, header.sh_info),
				       name, result);
	}
	vector_sort(&result->references, compare_references);
	return err;
}
