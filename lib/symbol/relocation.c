// SPDX-License-Identifier: MIT
#include <endian.h>
#include <string.h>

#include "symbol/relocation.h"

enum {
	RELOCATE_64 = 1,
	RELOCATE_LOW_32 = 2,
	RELOCATE_HIGH_32 = 3
};

static size_t bytes_of(const struct relocation *relocation)
{
	return relocation->type == RELOCATE_64 ? sizeof(uint64_t) : sizeof(uint32_t);
}

void relocation_reader_init(struct relocation_reader *reader, Elf *elf, Elf_Scn *section,
			    size_t target_bytes)
{
	GElf_Shdr header, symbols;

	*reader = (struct relocation_reader){ .elf = elf, .target_bytes = target_bytes };
	if (gelf_getshdr(section, &header) &&
	    gelf_getshdr(elf_getscn(elf, header.sh_link), &symbols)) {
		reader->entries = elf_getdata(section, NULL);
		reader->symbols = elf_getdata(elf_getscn(elf, header.sh_link), NULL);
		reader->names = symbols.sh_link;
		reader->has_addends = header.sh_type == SHT_RELA;
	}
	reader->damaged = !reader->entries || !reader->symbols;
}

static bool next_entry(struct relocation_reader *reader, GElf_Rela *entry)
{
	GElf_Rel plain;

	if (reader->has_addends)
		return gelf_getrela(reader->entries, reader->next++, entry);
	if (!gelf_getrel(reader->entries, reader->next++, &plain))
		return false;
	*entry = (GElf_Rela){ .r_offset = plain.r_offset, .r_info = plain.r_info };
	return true;
}

bool relocation_next(struct relocation_reader *reader, struct relocation *relocation)
{
	GElf_Rela entry;

	do {
		if (reader->damaged || !next_entry(reader, &entry))
			return false;
		relocation->type = GELF_R_TYPE(entry.r_info);
	} while (relocation->type < RELOCATE_64 || relocation->type > RELOCATE_HIGH_32);

	if (!gelf_getsym(reader->symbols, (int)GELF_R_SYM(entry.r_info), &relocation->symbol) ||
	    reader->target_bytes < bytes_of(relocation) ||
	    entry.r_offset > reader->target_bytes - bytes_of(relocation)) {
		reader->damaged = true;
		return false;
	}
	relocation->offset = entry.r_offset;
	relocation->addend = entry.r_addend;
	relocation->name = elf_strptr(reader->elf, reader->names, relocation->symbol.st_name) ?: "";
	return true;
}

void relocation_write(const struct relocation *relocation, void *target, uint64_t value)
{
	value = htole64(relocation->type == RELOCATE_HIGH_32 ? value >> 32 : value);
	memcpy((char *)target + relocation->offset, &value, bytes_of(relocation));
}
