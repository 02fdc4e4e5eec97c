// SPDX-License-Identifier: MIT
/*
 * Where a loaded zebin's code lies. This reads only section headers, and does so without libelf,
 * since each library of the shim would be loaded into every program, beside its own copy.
 */
#include <ar.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>

#include "shim.h"

#define CODE_PREFIX ".text."

struct bytes {
	const char *data;
	size_t size;
};

struct range_list {
	struct range *ranges;
	size_t capacity, count;
};

/* A member of an archive is not aligned, so everything is copied out. */
static bool read_at(struct bytes file, uint64_t offset, void *to, size_t size)
{
	if (offset > file.size || size > file.size - offset)
		return false;
	memcpy(to, file.data + offset, size);
	return true;
}

static bool read_section(struct bytes file, const Elf64_Ehdr *header, unsigned int index,
			 Elf64_Shdr *section)
{
	return read_at(file, header->e_shoff + index * sizeof(*section), section, sizeof(*section));
}

static bool add_elf(struct bytes file, struct range_list *list)
{
	char prefix[sizeof(CODE_PREFIX) - 1];
	Elf64_Shdr names, section;
	Elf64_Ehdr header;
	unsigned int i;

	if (!read_at(file, 0, &header, sizeof(header)) ||
	    memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
	    header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_type != ET_EXEC ||
	    !read_section(file, &header, header.e_shstrndx, &names))
		return false;

	for (i = 0; i < header.e_shnum; i++) {
		if (!read_section(file, &header, i, &section))
			return false;
		if (!section.sh_size ||
		    !read_at(file, names.sh_offset + section.sh_name, prefix, sizeof(prefix)) ||
		    memcmp(prefix, CODE_PREFIX, sizeof(prefix)) != 0)
			continue;
		section.sh_addr &= GPU_ADDRESS_MASK;
		if (list->count < list->capacity)
			list->ranges[list->count] = (struct range){
				section.sh_addr, section.sh_addr + section.sh_size
			};
		list->count++;
	}
	return true;
}

/* Members that are no zebins, such as the archive's table of names, are passed over. */
static bool add_archive(struct bytes file, struct range_list *list)
{
	char size_text[sizeof(((struct ar_hdr *)NULL)->ar_size) + 1] = "";
	struct ar_hdr header;
	struct bytes member;
	size_t at = SARMAG;
	bool found = false;

	if (file.size < SARMAG || memcmp(file.data, ARMAG, SARMAG) != 0)
		return false;
	while (read_at(file, at, &header, sizeof(header))) {
		at += sizeof(header);
		memcpy(size_text, header.ar_size, sizeof(header.ar_size));
		member = (struct bytes){ file.data + at, strtoull(size_text, NULL, 10) };
		if (member.size > file.size - at)
			return false;
		found |= add_elf(member, list);
		at += member.size + member.size % 2;
	}
	return found;
}

ssize_t zebin_code_ranges(const void *data, size_t bytes, struct range *ranges, size_t capacity)
{
	const struct bytes file = { data, bytes };
	struct range_list list = { ranges, capacity, 0 };

	if (!add_elf(file, &list) && !add_archive(file, &list))
		return -1;
	return (ssize_t)list.count;
}
