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
	const char *call_file;
	const char *function;
	uint64_t offset; /* in the section, unless it was inlined */
};

/* A row of the line table. It holds for the code up to the next. */
struct line {
	uint64_t offset; /* in the section; first, for vector_count_below() */
	const char *file;
	uint32_t number;
	bool is_end; /* of a sequence, so that the code after it is not described */
};

struct walk {
	struct kernel *kernel;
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
		binary_note_problem(walk->kernel->binary, "out of memory", NULL);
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
		inner.call_file = source_path(walk->kernel,
					      dwarf_filesrc(walk->files,
							    die_number(die, DW_AT_call_file), NULL,
							    NULL));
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
		binary_note_problem(walk->kernel->binary, "its debug data is damaged",
				    dwarf_errmsg(-1));
}

static Dwarf_Addr row_address(Dwarf_Lines *rows, size_t index)
{
	Dwarf_Addr address = 0;

	dwarf_lineaddr(dwarf_onesrcline(rows, index), &address);
	return address;
}

static size_t count_rows_below(Dwarf_Lines *rows, size_t count, Dwarf_Addr address)
{
	size_t first = 0, end = count;

	while (first < end) {
		const size_t middle = first + (end - first) / 2;

		if (row_address(rows, middle) < address)
			first = middle + 1;
		else
			end = middle;
	}
	return first;
}

bool kernel_has_line(const struct kernel *kernel, Dwarf_Lines *rows, size_t count)
{
	const Dwarf_Addr start = kernel->section->cu_address + kernel->offset;
	size_t first = count_rows_below(rows, count, start);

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

/* Copies the rows of the kernel's section, from the one that covers its start. */
static int copy_lines(struct kernel *kernel)
{
	struct code_section *section = kernel->section;
	const Dwarf_Addr start = section->cu_address;
	size_t count, first, end;
	Dwarf_Lines *rows;
	int err;

	if (dwarf_getsrclines(&section->cu, &rows, &count))
		return 0;
	first = count_rows_below(rows, count, start);
	first -= first > 0;
	end = MAX(count_rows_below(rows, count, start + section->bytes), first);
	err = vector_reserve(&section->lines, end - first, sizeof(struct line));
	for (; !err && first < end; first++) {
		Dwarf_Line *row = dwarf_onesrcline(rows, first);
		struct line line = { .offset = MAX(row_address(rows, first), start) - start };
		int number = 0;

		dwarf_lineendsequence(row, &line.is_end);
		dwarf_lineno(row, &number);
		line.number = MAX(number, 0);
		line.file = source_path(kernel, dwarf_linesrc(row, NULL, NULL));
		err = vector_push(&section->lines, &line);
	}
	return err;
}

static void index_section(struct kernel *kernel)
{
	struct code_section *section = kernel->section;
	struct walk walk = { .kernel = kernel, .section = section };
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
	if (copy_lines(kernel)) {
		vector_free(&section->lines);
		binary_note_problem(kernel->binary, "out of memory", NULL);
	}
}

int kernel_detach_lines(struct kernel *kernel)
{
	struct code_section *section = kernel->section;
	struct scope *scope;
	int err = 0;

	if (!kernel->public.has_lines || section->scope_at)
		return 0;
	index_section(kernel);
	if (!section->scope_at)
		return gputap_fail_memory();
	vector_for_each(scope, &section->scopes)
		if (!err)
			err = binary_keep_text(kernel->binary, &scope->function);
	return err;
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
	const struct line *line;
	size_t begun;

	if (!public->has_lines || offset >= public->bytes)
		return 0;
	offset += kernel->offset;
	if (!section->scope_at)
		index_section(kernel);
	/* The last row of the line table also covers the compiler's built-in functions after it. */
	if (!section->scope_at || !section->scope_at[offset / SLOT_BYTES])
		return 0;
	begun = vector_count_below(&section->lines, offset + 1);
	line = begun ? vector_at(&section->lines, begun - 1) : NULL;
	if (!line || line->is_end)
		return 0;

	frame.file = line->file;
	frame.line = line->number;
	scopes = vector_items(&section->scopes);
	for (scope = &scopes[section->scope_at[offset / SLOT_BYTES] - 1]; scope->caller;
	     scope = &scopes[scope->caller - 1]) {
		frame.function = scope->function ?: "?";
		count = add_frame(frames, count, &frame);
		frame.file = scope->call_file;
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
