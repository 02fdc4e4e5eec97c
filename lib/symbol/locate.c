// SPDX-License-Identifier: MIT
/* From an offset in a kernel to its line, and the chain of calls that were inlined there. */
#include <dwarf.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/symbol.h"

/* Of DIEs within each other; it bounds the recursion. */
#define MAX_NESTING 512

/* A function whose code lies within the kernel's. */
struct scope {
	uint32_t parent; /* plus 1 */
	const char *function;
	const char *call_file; /* as the line table has it; NULL unless it was inlined */
	uint32_t call_line;
};

struct path {
	const char *raw;
	char tidy[];
};

static int compare_paths(const void *left, const void *right)
{
	return order((uintptr_t)((const struct path *)left)->raw,
		     (uintptr_t)((const struct path *)right)->raw);
}

/* Drop each "./" and repeated slash. ".." stays, since it may follow a link. */
static void tidy(char *path)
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

static const char *path_of(struct kernel *kernel, const char *raw)
{
	const struct path key = { .raw = raw };
	struct path *made, **found;
	Dwarf_Attribute attribute;
	const char *folder;
	size_t bytes;

	if (!raw)
		return NULL;
	found = tfind(&key, &kernel->binary->paths, compare_paths);
	if (found)
		return (*found)->tidy;

	folder = dwarf_formstring(dwarf_attr(&kernel->unit, DW_AT_comp_dir, &attribute));
	if (!folder || *raw == '/' || *folder != '/')
		folder = "";
	bytes = strlen(folder) + strlen(raw) + 2;
	made = malloc(sizeof(*made) + bytes);
	if (!made)
		return raw;
	made->raw = raw;
	snprintf(made->tidy, bytes, "%s%s%s", folder, *folder ? "/" : "", raw);
	tidy(made->tidy);
	if (tsearch(made, &kernel->binary->paths, compare_paths))
		return made->tidy;
	free(made);
	return raw;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

struct walk {
	struct kernel *kernel;
	Dwarf_Addr low;
	Dwarf_Files *files;
};

/* Inner scopes come later, and so paint over the outer. */
static void paint(const struct walk *walk, Dwarf_Die *die, uint32_t scope)
{
	const uint64_t bytes = walk->kernel->public.bytes;
	Dwarf_Addr base, from, to;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(die, next, &base, &from, &to)) > 0)
		for (from -= walk->low; from < MIN(to - walk->low, bytes); from += SLOT_BYTES)
			walk->kernel->scope_at[from / SLOT_BYTES] = scope;
}

/* Returns the scope of the DIE's children. The kernel's own function is no scope. */
static uint32_t enter(const struct walk *walk, Dwarf_Die *die, uint32_t parent)
{
	struct scope scope = { .parent = parent, .function = dwarf_diename(die) };
	const int tag = dwarf_tag(die);
	Dwarf_Addr low;

	if (tag == DW_TAG_inlined_subroutine) {
		scope.call_file = dwarf_filesrc(walk->files, number_of(die, DW_AT_call_file), NULL,
						NULL);
		scope.call_line = number_of(die, DW_AT_call_line);
	} else if (tag != DW_TAG_subprogram || dwarf_lowpc(die, &low) || low == walk->low) {
		return parent;
	}
	if (buffer_append(&walk->kernel->scopes, &scope, sizeof(scope)))
		return parent;
	paint(walk, die, buffer_count(&walk->kernel->scopes, scope));
	return buffer_count(&walk->kernel->scopes, scope);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void walk_children(const struct walk *walk, Dwarf_Die *die, uint32_t scope, int nesting)
{
	Dwarf_Die child;
	int result;

	for (result = nesting < MAX_NESTING ? dwarf_child(die, &child) : 1; !result;
	     result = dwarf_siblingof(&child, &child))
		walk_children(walk, &child, enter(walk, &child, scope), nesting + 1);
	if (result < 0)
		binary_degrade(walk->kernel->binary, "its debug data is damaged", dwarf_errmsg(-1));
}

static void index_scopes(struct kernel *kernel, Dwarf_Addr low)
{
	struct walk walk = { .kernel = kernel, .low = low };

	kernel->scope_at = calloc(kernel->public.bytes / SLOT_BYTES + 1, sizeof(*kernel->scope_at));
	if (!kernel->scope_at)
		binary_degrade(kernel->binary, "out of memory", NULL);
	else if (dwarf_getsrcfiles(&kernel->unit, &walk.files, NULL))
		binary_degrade(kernel->binary, "its line table is damaged", dwarf_errmsg(-1));
	else
		walk_children(&walk, &kernel->unit, 0, 0);
}

size_t gputap_kernel_locate(const struct gputap_kernel *public, uint64_t offset,
			    struct gputap_frame frames[GPUTAP_MAX_FRAMES])
{
	struct kernel *kernel = to_kernel(public);
	const struct scope *scopes;
	size_t count = 0;
	Dwarf_Line *line;
	Dwarf_Addr low;
	uint32_t scope;
	int number;

	if (!public->has_lines || offset >= public->bytes || dwarf_lowpc(&kernel->unit, &low))
		return 0;
	if (!kernel->scope_at)
		index_scopes(kernel, low);
	line = dwarf_getsrc_die(&kernel->unit, low + offset);
	if (!kernel->scope_at || !line || dwarf_lineno(line, &number) || number <= 0)
		return 0;

	scopes = kernel->scopes.data;
	frames[0].file = path_of(kernel, dwarf_linesrc(line, NULL, NULL));
	frames[0].line = number;
	for (scope = kernel->scope_at[offset / SLOT_BYTES]; scope;
	     scope = scopes[scope - 1].parent) {
		/* Of a chain that is too long, the middle goes. */
		if (count < GPUTAP_MAX_FRAMES - 1)
			frames[count++].function = scopes[scope - 1].function ?: "?";
		frames[count].file = path_of(kernel, scopes[scope - 1].call_file);
		frames[count].line = scopes[scope - 1].call_line;
	}
	frames[count].function = public->name;
	return frames[0].file ? count + 1 : 0;
}
