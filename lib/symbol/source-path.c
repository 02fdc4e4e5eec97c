// SPDX-License-Identifier: MIT
/* The paths of source files: how they are shown, and which of them are the user's own. */
#include <dwarf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/symbol.h"

/* What Intel's OpenCL compiler calls a compile unit that it was given as a string. */
#define STRING_CU_NAME "<stdin>"
#define INCLUDE_FOLDER "/include/"

/* Drop each "./" and repeated slash. ".." stays, since it may follow a link. */
static void normalize_path(char *path)
{
	const char *from = path;
	char *to = path;

	while (*from) {
		if ((to == path || to[-1] == '/') && from[0] == '.' && from[1] == '/')
			from += 1 + strspn(from + 1, "/");
		else if (*from == '/' && to > path && to[-1] == '/')
			from++;
		else
			*to++ = *from++;
	}
	*to = '\0';
}

/* Source that was given as a string appears as a file in the current folder, named by a number. */
static bool is_source_string(Dwarf_Die *cu, const char *folder, const char *raw)
{
	const char *cu_name = dwarf_diename(cu), *name = raw;

	if (!cu_name || strcmp(cu_name, STRING_CU_NAME) != 0)
		return false;
	if (!strncmp(raw, folder, strlen(folder)))
		name += strlen(folder) + strspn(raw + strlen(folder), "/");
	return !strcmp(name, STRING_CU_NAME) || (*name && !name[strspn(name, "0123456789")]);
}

const char *source_path(struct kernel *kernel, const char *raw)
{
	Dwarf_Die *cu = &kernel->section->cu;
	struct map *paths = &kernel->binary->paths;
	Dwarf_Attribute attribute;
	const char *folder;
	size_t bytes;
	char *path;

	if (!raw)
		return NULL;
	path = map_find(paths, &raw, sizeof(raw));
	if (path)
		return path;

	folder = dwarf_formstring(dwarf_attr(cu, DW_AT_comp_dir, &attribute)) ?: "";
	if (is_source_string(cu, folder, raw))
		return GPUTAP_SOURCE_STRING;
	if (*raw == '/' || *folder != '/')
		folder = "";
	bytes = strlen(folder) + strlen(raw) + 2;
	if (map_add(paths, &raw, sizeof(raw), bytes, &path) < 0) {
		binary_note_problem(kernel->binary, "out of memory", NULL);
		return NULL;
	}
	snprintf(path, bytes, "%s%s%s", folder, *folder ? "/" : "", raw);
	normalize_path(path);
	return path;
}

/* Tries each of @parts, a list that ends with NULL. Returns the first match in @path, or NULL. */
static const char *find_any(const char *path, const char *const *parts)
{
	const char *found = NULL;

	while (*parts && !found)
		found = strstr(path, *parts++);
	return found;
}

/*
 * A SYCL compiler can be installed anywhere, and a project may have an include/sycl/ of its own. So
 * the compiler's folder is known by files that only it has.
 */
void find_sycl_headers(struct kernel *kernel, Dwarf_Files *files, size_t count)
{
	static const char *const marks[] = { INCLUDE_FOLDER "sycl/__spirv/",
					     INCLUDE_FOLDER "CL/__spirv/",
					     INCLUDE_FOLDER "sycl/ext/oneapi/",
					     INCLUDE_FOLDER "sycl/ext/intel/",
					     INCLUDE_FOLDER "sycl/handler.hpp",
					     INCLUDE_FOLDER "sycl/access/access.hpp",
					     NULL };
	size_t i;

	for (i = 0; i < count; i++) {
		const char *path = source_path(kernel, dwarf_filesrc(files, i, NULL, NULL));
		const char *mark = path ? find_any(path, marks) : NULL;

		if (mark) {
			kernel->section->sycl_headers = path;
			kernel->section->sycl_folder_bytes = mark - path + strlen(INCLUDE_FOLDER);
			return;
		}
	}
}

static bool is_user_source(const struct code_section *section, const char *path)
{
	/* Anywhere in a path, since a toolchain can have a root of its own. */
	static const char *const system_parts[] = { "/usr/include/",	"/usr/local/include/",
						    "/include/c++/",	"/lib/gcc/",
						    "/lib/clang/",	"/opencl-c.h",
						    "/opencl-c-base.h", NULL };

	if (section->sycl_headers &&
	    !strncmp(path, section->sycl_headers, section->sycl_folder_bytes))
		return false;
	return !find_any(path, system_parts);
}

size_t gputap_kernel_user_frame(const struct gputap_kernel *kernel,
				const struct gputap_frame *frames, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++)
		if (frames[i].file && is_user_source(to_kernel(kernel)->section, frames[i].file))
			break;
	return i;
}
