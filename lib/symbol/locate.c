// SPDX-License-Identifier: MIT
/* From an offset in a kernel to its line, and the chain of calls that were inlined there. */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/symbol.h"

/* How deeply DWARF's debugging information entries (DIEs) may nest. It bounds the recursion. */
#define MAX_NESTING 512

/* A function, or an inlined call of one, whose code lies in the section. */
struct scope {
	uint32_t caller; /* the scope that it was inlined into, plus 1; else 0 */
	uint32_t call_line;
	const char *call_file; /* as the line table has it */
	const char *function;
	uint64_t offset; /* in the section, unless it was inlined */
};

struct walk {
	struct gputap_binary *binary;
	struct code_section *section;
	Dwarf_Files *files;
};

const char *function_linkage_name(Dwarf_Die *function)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
}

Dwarf_Word die_number(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

/* Adds @scope and assigns the DIE's slots to it. Inner scopes come later, and overwrite that. */
static uint32_t add_scope(const struct walk *walk, Dwarf_Die *die, struct scope *scope)
{
	struct code_section *section = walk->section;
	Dwarf_Addr base, from, to;
	ptrdiff_t next = 0;
	uint32_t number;

	scope->function = dwarf_diename(die);
	if (!scope->function)
		scope->function = function_linkage_name(die);
	if (vector_push(&section->scopes, scope)) {
		binary_note_problem(walk->binary, "out of memory", NULL);
		return 0;
	}
	number = vector_count(&section->scopes);
	while ((next = dwarf_ranges(die, next, &base, &from, &to)) > 0) {
		to = MIN(to - section->cu_address, section->bytes);
		for (from -= section->cu_address; from < to; from += SLOT_BYTES)
			section->scope_at[from / SLOT_BYTES] = number;
	}
	return number;
}

/* Sets *@scope to that of the DIE's children. Returns false if they have no code in the section. */
static bool enter(const struct walk *walk, Dwarf_Die *die, uint32_t *scope)
{
	struct scope inner = {};
	Dwarf_Addr address;

	switch (dwarf_tag(die)) {
	case DW_TAG_inlined_subroutine:
		inner.caller = *scope;
		inner.call_file = dwarf_filesrc(walk->files, die_number(die, DW_AT_call_file), NULL,
						NULL);
		inner.call_line = die_number(die, DW_AT_call_line);
		break;
	case DW_TAG_subprogram:
		/* A function with no code can contain a local class whose methods have code. */
		if (dwarf_lowpc(die, &address))
			return true;
		inner.offset = address - walk->section->cu_address;
		if (inner.offset >= walk->section->bytes)
			return false;
		break;
	default:
		return true;
	}
	*scope = add_scope(walk, die, &inner);
	return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static void walk_children(const struct walk *walk, Dwarf_Die *die, uint32_t scope, int nesting)
{
	Dwarf_Die child;
	int result;

	for (result = nesting < MAX_NESTING ? dwarf_child(die, &child) : 1; !result;
	     result = dwarf_siblingof(&child, &child)) {
		uint32_t inner = scope;

		if (enter(walk, &child, &inner))
			walk_children(walk, &child, inner, nesting + 1);
	}
	if (result < 0)
		binary_note_problem(walk->binary, "its debug data is damaged", dwarf_errmsg(-1));
}

static void index_scopes(struct kernel *kernel)
{
	struct code_section *section = kernel->section;
	struct walk walk = { .binary = kernel->binary, .section = section };
	size_t file_count;

	section->scope_at = calloc(section->bytes / SLOT_BYTES + 1, sizeof(*section->scope_at));
	if (!section->scope_at) {
		binary_note_problem(kernel->binary, "out of memory", NULL);
		return;
	}
	if (dwarf_getsrcfiles(&section->cu, &walk.files, &file_count)) {
		binary_note_problem(kernel->binary, "its line table is damaged", dwarf_errmsg(-1));
		return;
	}
	find_sycl_headers(kernel, walk.files, file_count);
	walk_children(&walk, &section->cu, 0, 0);
}

static Dwarf_Addr row_address(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

bool kernel_has_line(const struct kernel *kernel, Dwarf_Lines *rows, size_t count)
{
	const Dwarf_Addr start = kernel->section->cu_address + kernel->offset;
	size_t first = 0, end = count;

	while (first < end) {
		const size_t middle = first + (end - first) / 2;

		if (row_address(rows, middle) < start)
			first = middle + 1;
		else
			end = middle;
	}
	for (; first < count && row_address(rows, first) - start < kernel->public.bytes; first++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, first);
		bool ends_sequence;
		int line;

		if (!dwarf_lineendsequence(row, &ends_sequence) && !ends_sequence &&
		    !dwarf_lineno(row, &line) && line > 0)
			return true;
	}
	return false;
}

/*
 * Adds a frame, unless it has no line and would be the first: the compiler gives line 0 to code
 * that it merged from several lines. In a chain that is too long, it replaces the last frame.
 */
static size_t add_frame(struct gputap_frame *frames, size_t count, const struct gputap_frame *frame)
{
	if (!count && (!frame->file || !frame->line))
		return 0;
	count = MIN(count, GPUTAP_MAX_FRAMES - 1);
	frames[count] = *frame;
	return count + 1;
}

size_t gputap_kernel_locate(const struct gputap_kernel *public, uint64_t offset,
			    struct gputap_frame frames[GPUTAP_MAX_FRAMES])
{
	struct kernel *kernel = to_kernel(public);
	struct code_section *section = kernel->section;
	const struct scope *scopes, *scope;
	struct gputap_frame frame;
	size_t count = 0;
	Dwarf_Line *row;
	int line;

	if (!public->has_lines || offset >= public->bytes)
		return 0;
	offset += kernel->offset;
	if (!section->scope_at)
		index_scopes(kernel);
	/* The last row of the line table also covers the compiler's built-in functions after it. */
	if (!section->scope_at || !section->scope_at[offset / SLOT_BYTES])
		return 0;
	row = dwarf_getsrc_die(&section->cu, section->cu_address + offset);
	if (!row || dwarf_lineno(row, &line))
		return 0;

	frame.file = source_path(kernel, dwarf_linesrc(row, NULL, NULL));
	frame.line = MAX(line, 0);
	scopes = vector_items(&section->scopes);
	for (scope = &scopes[section->scope_at[offset / SLOT_BYTES] - 1]; scope->caller;
	     scope = &scopes[scope->caller - 1]) {
		frame.function = scope->function ?: "?";
		count = add_frame(frames, count, &frame);
		frame.file = source_path(kernel, scope->call_file);
		frame.line = scope->call_line;
	}
	/* For a function that was not inlined, the call site is unknown. */
	if (scope->offset != kernel->offset) {
		frame.function = scope->function ?: "?";
		count = add_frame(frames, count, &frame);
		frame = (struct gputap_frame){};
	}
	frame.function = public->name;
	return add_frame(frames, count, &frame);
}
