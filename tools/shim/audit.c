// SPDX-License-Identifier: MIT
/*
 * For LD_AUDIT. A program that opens Level Zero's loader itself gets its functions from dlsym(),
 * past the preloaded shim. This gives it the shim's wrappers there too. It lives in a namespace of
 * its own, so it does without libc, of which every process would otherwise load a second copy.
 */
#include <link.h>

#include "shim.h"

static const struct link_map *shim;

static bool is_named(const struct link_map *map, const char *prefix)
{
	const char *name = map->l_name, *at;

	for (at = name; *at; at++)
		if (*at == '/')
			name = at + 1;
	while (*prefix && *prefix == *name)
		prefix++, name++;
	return !*prefix;
}

SHIM_EXPORT unsigned int la_version(unsigned int version)
{
	return version < LAV_CURRENT ? version : LAV_CURRENT;
}

SHIM_EXPORT unsigned int la_objopen(struct link_map *map, Lmid_t lmid, uintptr_t *cookie)
{
	*cookie = (uintptr_t)map;
	if (lmid == LM_ID_BASE && is_named(map, SHIM_FILE))
		shim = map;
	return lmid == LM_ID_BASE && is_named(map, "libze_loader.so") ? LA_FLG_BINDTO : 0;
}

SHIM_EXPORT uintptr_t la_symbind64(Elf64_Sym *sym, unsigned int ndx __attribute__((unused)),
				   uintptr_t *refcook, uintptr_t *defcook __attribute__((unused)),
				   unsigned int *flags, const char *symname)
{
	typeof(shim_find_wrapper) *find;

	/* The shim itself asks for the real one. */
	if (!shim || !(*flags & LA_SYMB_DLSYM) || *refcook == (uintptr_t)shim)
		return sym->st_value;
	find = (typeof(find))(shim->l_addr + ((const Elf64_Ehdr *)shim->l_addr)->e_entry);
	return (uintptr_t)find(symname) ?: sym->st_value;
}
