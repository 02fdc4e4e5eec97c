// SPDX-License-Identifier: MIT
/* Which library some code lies in. */
#include <link.h>
#include <string.h>

#include "shim.h"

struct search {
	uintptr_t address;
	const char *name;
};

static int search_library(struct dl_phdr_info *library, size_t size __attribute__((unused)),
			  void *context)
{
	const Elf64_Phdr *segment, *end = library->dlpi_phdr + library->dlpi_phnum;
	struct search *search = context;

	for (segment = library->dlpi_phdr; segment < end; segment++) {
		if (segment->p_type == PT_LOAD &&
		    search->address - (library->dlpi_addr + segment->p_vaddr) < segment->p_memsz) {
			search->name = basename(library->dlpi_name);
			return 1;
		}
	}
	return 0;
}

/* Not dladdr(), which waits for any dlopen() while the runtime holds its own locks. */
const char *library_name_at(const void *address)
{
	struct search search = { (uintptr_t)address, "" };

	dl_iterate_phdr(search_library, &search);
	return search.name;
}
