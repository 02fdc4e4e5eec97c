// SPDX-License-Identifier: MIT
/*
 * Which unit of debug data describes which kernel. The compiler often misnames a relocation's
 * symbol, and the runtime then leaves that unit at address 0. So neither names nor addresses decide:
 * unit n is for the n-th section of code, if their sizes agree.
 */
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/symbol.h"

enum {
	RELOCATE_64 = 1,
	RELOCATE_LOW = 2,
	RELOCATE_HIGH = 3
};

static bool apply(Elf_Data *target, Elf_Data *symbols, const GElf_Rela *relocation)
{
	const unsigned int type = GELF_R_TYPE(relocation->r_info);
	const size_t bytes = type == RELOCATE_64 ? sizeof(uint64_t) : sizeof(uint32_t);
	GElf_Sym symbol;
	uint64_t value;

	if (type < RELOCATE_64 || type > RELOCATE_HIGH)
		return true;
	if (!gelf_getsym(symbols, (int)GELF_R_SYM(relocation->r_info), &symbol) ||
	    target->d_size < bytes || relocation->r_offset > target->d_size - bytes)
		return false;

	value = symbol.st_value + relocation->r_addend;
	value = htole64(type == RELOCATE_HIGH ? value >> 32 : value);
	memcpy((char *)target->d_buf + relocation->r_offset, &value, bytes);
	return true;
}

static bool relocate(Elf *elf, Elf_Scn *section, const GElf_Shdr *header)
{
	Elf_Data *target = elf_getdata(elf_getscn(elf, header->sh_info), NULL);
	Elf_Data *symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
	Elf_Data *list = elf_getdata(section, NULL);
	GElf_Rela relocation;
	int i;

	if (!target || !target->d_buf || !symbols || !list)
		return false;
	for (i = 0; gelf_getrela(list, i, &relocation); i++)
		if (!apply(target, symbols, &relocation))
			return false;
	return true;
}

/* Returns whether there is debug data that can be read. */
static bool prepare(struct gputap_binary *binary, Elf *elf, bool loaded)
{
	Elf_Scn *section = NULL;
	bool found = false;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section))) {
		const char *name = section_name(elf, section, &header);

		found |= !strcmp(name, ".debug_info");
		if (!loaded && !strncmp(name, ".rela.debug_", strlen(".rela.debug_")) &&
		    !relocate(elf, section, &header)) {
			binary_degrade(binary, "its relocations are damaged", name);
			return false;
		}
	}
	return found;
}

static bool fits(Dwarf_Die *unit, const struct kernel *kernel)
{
	Dwarf_Addr low, high;

	return !dwarf_lowpc(unit, &low) && !dwarf_highpc(unit, &high) &&
	       high - low == kernel->public.bytes;
}

static int compare_sections(const void *left, const void *right)
{
	return order(((const struct kernel *)left)->section,
		     ((const struct kernel *)right)->section);
}

void units_attach(struct gputap_binary *binary, struct object *object, struct kernel *kernels,
		  size_t count)
{
	struct kernel *kernel = kernels, *end = kernels + count;
	Dwarf_CU *cu = NULL;
	size_t place;
	Dwarf_Die unit;

	if (!prepare(binary, object->elf, kernels->public.loaded))
		return;
	object->dwarf = dwarf_begin_elf(object->elf, DWARF_C_READ, NULL);
	qsort(kernels, count, sizeof(*kernels), compare_sections);

	for (place = 0; object->dwarf && kernel < end; place++) {
		if (dwarf_get_units(object->dwarf, cu, &cu, NULL, NULL, &unit, NULL))
			break;
		if (kernel->section != place)
			continue;
		kernel->unit = unit;
		kernel->public.has_lines = fits(&unit, kernel);
		kernel++;
	}

	for (kernel = kernels; kernel < end; kernel++)
		kernel->public.why_no_lines = kernel->public.has_lines ?
						      0 :
						      GPUTAP_NO_LINES_BAD_DEBUG_DATA;

	/* That one is the compiler's holder for shared functions, which often has no lines. */
	for (kernel = kernels; kernel < end; kernel++)
		if (!kernel->public.has_lines &&
		    strcmp(kernel->public.name, "Intel_Symbol_Table_Void_Program") != 0)
			binary_degrade(binary,
				       "its debug data is damaged, or does not fit a kernel",
				       kernel->public.name);
}
