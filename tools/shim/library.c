// SPDX-License-Identifier: MIT
/* Which library some code lies in. */
#include <link.h>
#include <string.h>

#include "shim.h"

struct search {
	uintptr_t address;
	const char *name;
	uintptr_t bias;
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
			search->bias = library->dlpi_addr;
			return 1;
		}
	}
	return 0;
}

/* Not dladdr(), which waits for any dlopen() while the runtime holds its own locks. */
const char *library_name_at(const void *address)
{
	struct search search = { (uintptr_t)address, .name = "" };

	dl_iterate_phdr(search_library, &search);
	return search.name;
}

static int has_name(struct dl_phdr_info *library, size_t size __attribute__((unused)), void *name)
{
	return !!strstr(basename(library->dlpi_name), name);
}

bool library_is_loaded(const char *name)
{
	return dl_iterate_phdr(has_name, (void *)name);
}

bool library_bias_at(const void *address, uintptr_t *bias)
{
	struct search search = { .address = (uintptr_t)address };
	const bool is_found = dl_iterate_phdr(search_library, &search);

	*bias = search.bias;
	return is_found;
}
