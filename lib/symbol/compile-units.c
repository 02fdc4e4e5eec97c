// SPDX-License-Identifier: MIT
/*
 * Decides which DWARF compile unit (CU) describes which section of code. The CUs come in no fixed
 * order, sections can be of equal size, and the compiler often misnames the symbol that should tie
 * a CU to its section, so that the runtime leaves the CU at address 0. The evidence, best first:
 *
 * 1. The CU defines a function with the name of a kernel, at the place of that kernel.
 * 2. The CU's first function and one kernel have the same full key (see name-key.c).
 * 3. The CU's addresses are relocated by the symbol of the section.
 * 4. Of what is left, one CU and one kernel have the same short key.
 * 5. One CU and one section are left.
 *
 * A CU that does not span the section exactly is never paired with it.
 */
#include <dwarf.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/symbol.h"

#define DAMAGED "its debug data is damaged"

struct compile_unit {
	Dwarf_Die die;
	Dwarf_Off end;
	bool has_code, has_entry, paired;
	Dwarf_Die entry; /* the function at its very start, where only a kernel can be */
};

/* A kernel or a CU, under its key. */
struct candidate {
	char *key;
	struct kernel *kernel;
	struct compile_unit *cu;
};

struct pairing {
	struct gputap_binary *binary;
	struct object *object;
	struct kernel *kernels;
	size_t kernel_count;
	struct vector by_name; /* pointers to the kernels, sorted */
	struct debug_relocations relocations;
	struct vector cus;
	bool damaged;
};

static void report_damage(struct pairing *pairing, const char *problem, const char *detail)
{
	binary_note_problem(pairing->binary, problem, detail);
	pairing->damaged = true;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp((*(struct kernel *const *)left)->public.name,
		      (*(struct kernel *const *)right)->public.name);
}

static int index_names(struct pairing *pairing)
{
	struct kernel *kernel, *end = pairing->kernels + pairing->kernel_count;
	int err = 0;

	for (kernel = pairing->kernels; !err && kernel < end; kernel++)
		err = vector_push(&pairing->by_name, &kernel);
	vector_sort(&pairing->by_name, compare_names);
	return err;
}

/* NULL unless exactly one kernel has that name. */
static struct kernel *find_kernel(const struct pairing *pairing, const char *name)
{
	const struct kernel wanted = { .public.name = name }, *key = &wanted;
	struct kernel **first = vector_items(&pairing->by_name),
		      **last = first + pairing->kernel_count - 1;
	struct kernel **found;

	if (!name)
		return NULL;
	found = bsearch(&key, first, pairing->kernel_count, sizeof(void *), compare_names);
	if (!found || (found > first && !compare_names(found - 1, found)) ||
	    (found < last && !compare_names(found + 1, found)))
		return NULL;
	return *found;
}

static Dwarf_Addr address_in_debug_data(const struct pairing *pairing,
					const struct code_section *section)
{
	return pairing->relocations.applied ? 0 : section->address;
}

static bool spans(const struct pairing *pairing, struct compile_unit *cu,
		  const struct code_section *section)
{
	const Dwarf_Addr start = address_in_debug_data(pairing, section);
	Dwarf_Addr base, from, to;
	ptrdiff_t next = 0;

	while ((next = dwarf_ranges(&cu->die, next, &base, &from, &to)) > 0)
		if (from == start && to - from == section->bytes)
			return true;
	return false;
}

static void pair(const struct pairing *pairing, struct compile_unit *cu,
		 struct code_section *section)
{
	if (section->has_cu || !spans(pairing, cu, section))
		return;
	section->has_cu = true;
	section->cu = cu->die;
	section->cu_address = address_in_debug_data(pairing, section);
	cu->paired = true;
}

struct name_search {
	struct pairing *pairing;
	struct compile_unit *cu;
	struct kernel *shared; /* a shared function that the CU defines */
};

static int pair_by_name(Dwarf_Die *function, void *context)
{
	struct name_search *search = context;
	struct pairing *pairing = search->pairing;
	struct compile_unit *cu = search->cu;
	struct kernel *kernel;
	Dwarf_Addr address;

	if (dwarf_lowpc(function, &address))
		return DWARF_CB_OK;
	cu->has_code = true;

	kernel = find_kernel(pairing, function_linkage_name(function));
	if (!kernel)
		kernel = find_kernel(pairing, dwarf_diename(function));
	if (kernel && address == address_in_debug_data(pairing, kernel->section) + kernel->offset) {
		if (kernel->offset)
			search->shared = kernel;
		else
			pair(pairing, cu, kernel->section);
	}
	if (address)
		return DWARF_CB_OK;
	cu->has_entry = true;
	cu->entry = *function;
	return DWARF_CB_ABORT;
}

static int read_cu(struct pairing *pairing, struct compile_unit *cu)
{
	struct name_search search = { .pairing = pairing, .cu = cu };

	if (dwarf_getfuncs(&cu->die, pair_by_name, &search, 0) < 0)
		report_damage(pairing, DAMAGED, dwarf_errmsg(-1));
	/* A kernel can have a copy of its own of a shared function. */
	if (search.shared && !cu->has_entry)
		pair(pairing, cu, search.shared->section);
	return vector_push(&pairing->cus, cu);
}

static int read_cus(struct pairing *pairing)
{
	Dwarf *dwarf = pairing->object->dwarf;
	Dwarf_Off offset = 0, end;
	size_t header_bytes;
	int result, err = 0;

	while (!err &&
	       !(result = dwarf_nextcu(dwarf, offset, &end, &header_bytes, NULL, NULL, NULL))) {
		struct compile_unit cu = { .end = end };

		if (end <= offset || !dwarf_offdie(dwarf, offset + header_bytes, &cu.die)) {
			result = -1;
			break;
		}
		err = read_cu(pairing, &cu);
		offset = end;
	}
	if (result < 0)
		report_damage(pairing, DAMAGED, dwarf_errmsg(-1));
	return err;
}

/* Takes over the key, which may be NULL. */
static int add_candidate(struct vector *candidates, const struct candidate *candidate)
{
	int err = candidate->key ? vector_push(candidates, candidate) : 0;

	if (err)
		free(candidate->key);
	return err;
}

static int list_candidates(const struct pairing *pairing, enum key_form form,
			   struct vector *candidates)
{
	struct compile_unit *cus = vector_items(&pairing->cus);
	int err = 0;
	size_t i;

	for (i = 0; !err && i < pairing->kernel_count; i++) {
		struct candidate candidate = { .kernel = &pairing->kernels[i] };

		if (!candidate.kernel->section->has_cu && !candidate.kernel->offset)
			err = key_of_symbol(candidate.kernel->public.name, form, &candidate.key);
		if (!err)
			err = add_candidate(candidates, &candidate);
	}
	for (i = 0; !err && i < vector_count(&pairing->cus); i++) {
		struct candidate candidate = { .cu = &cus[i] };
		const char *name = cus[i].has_entry ? dwarf_diename(&cus[i].entry) : NULL;

		if (name && !cus[i].paired)
			err = key_of_function(name, die_number(&cus[i].entry, DW_AT_decl_line),
					      form, &candidate.key);
		if (!err)
			err = add_candidate(candidates, &candidate);
	}
	return err;
}

/* By key, and then kernels before CUs. */
static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;
	const int result = strcmp(a->key, b->key);

	return result ? result : ORDER(!a->kernel, !b->kernel);
}

/* Pairs where a key belongs to exactly one kernel and one CU of those that are left. */
static int pair_by_key(const struct pairing *pairing, enum key_form form)
{
	struct vector list = {};
	const int err = list_candidates(pairing, form, &list);
	const size_t count = vector_count(&list);
	struct candidate *all = vector_items(&list);
	size_t first, end;

	vector_sort(&list, compare_candidates);
	for (first = 0; !err && first < count; first = end) {
		for (end = first + 1; end < count && !strcmp(all[end].key, all[first].key); end++)
			;
		if (end == first + 2 && all[first].kernel && all[first + 1].cu)
			pair(pairing, all[first + 1].cu, all[first].kernel->section);
	}
	for (first = 0; first < count; first++)
		free(all[first].key);
	vector_free(&list);
	return err;
}

static void pair_by_reference(const struct pairing *pairing)
{
	const struct vector *list = &pairing->relocations.references;
	const struct code_reference *references = vector_items(list);
	struct compile_unit *cus = vector_items(&pairing->cus);
	size_t i;

	for (i = 0; i < vector_count(&pairing->cus); i++) {
		const size_t first = vector_count_below(list, dwarf_dieoffset(&cus[i].die));
		const struct kernel *kernel;

		if (cus[i].paired || first == vector_count(list) ||
		    references[first].offset >= cus[i].end)
			continue;
		kernel = find_kernel(pairing, references[first].section);
		if (kernel)
			pair(pairing, &cus[i], kernel->section);
	}
}

/* The section that has kernels and no CU, if there is exactly one. */
static struct code_section *only_unpaired_section(const struct pairing *pairing)
{
	struct code_section *last = NULL;
	size_t i;

	for (i = 0; i < pairing->kernel_count; i++) {
		struct code_section *section = pairing->kernels[i].section;

		if (section->has_cu)
			continue;
		if (last && last != section)
			return NULL;
		last = section;
	}
	return last;
}

/* Returns whether a CU that describes code is left over. */
static bool pair_by_elimination(const struct pairing *pairing)
{
	struct compile_unit *cus = vector_items(&pairing->cus), *last = NULL;
	struct code_section *section;
	size_t left = 0, i;

	for (i = 0; i < vector_count(&pairing->cus); i++) {
		if (!cus[i].paired && cus[i].has_code) {
			last = &cus[i];
			left++;
		}
	}
	section = only_unpaired_section(pairing);
	if (left != 1 || !section || pairing->damaged)
		return left;
	pair(pairing, last, section);
	return !last->paired;
}

/* Returns an enum gputap_no_lines, or 0. */
static uint32_t why_no_lines(const struct pairing *pairing, const struct kernel *kernel,
			     bool cus_left)
{
	struct code_section *section = kernel->section;
	Dwarf_Lines *rows;
	size_t count;

	if (!section->has_cu) {
		/* A program can be linked from files that were compiled with and without -g. */
		if (!cus_left && !pairing->damaged)
			return GPUTAP_NO_LINES_NO_DEBUG_DATA;
		binary_note_problem(pairing->binary,
				    "nothing shows which part of its debug data describes a kernel",
				    kernel->public.name);
		return GPUTAP_NO_LINES_BAD_DEBUG_DATA;
	}
	if (!dwarf_hasattr(&section->cu, DW_AT_stmt_list))
		return GPUTAP_NO_LINES_NOT_DESCRIBED;
	if (dwarf_getsrclines(&section->cu, &rows, &count)) {
		binary_note_problem(pairing->binary, "its line table is damaged", dwarf_errmsg(-1));
		return GPUTAP_NO_LINES_BAD_DEBUG_DATA;
	}
	return kernel_has_line(kernel, rows, count) ? 0 : GPUTAP_NO_LINES_NOT_DESCRIBED;
}

static bool has_debug_data(Elf *elf)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(elf, section)))
		if (!strcmp(section_name(elf, section, &header), ".debug_info") && header.sh_size)
			return true;
	return false;
}

static int pair_cus(struct pairing *pairing)
{
	struct object *object = pairing->object;
	bool cus_left;
	size_t i;
	int err;

	err = debug_relocate(object, &pairing->relocations);
	if (err)
		return err;
	if (pairing->relocations.damaged)
		report_damage(pairing, "its relocations are damaged", pairing->relocations.damaged);
	else
		object->dwarf = dwarf_begin_elf(object->elf, DWARF_C_READ, NULL);
	if (object->dwarf)
		err = read_cus(pairing);
	else
		report_damage(pairing, DAMAGED, dwarf_errmsg(-1));
	if (!err)
		err = pair_by_key(pairing, KEY_FULL);
	if (err)
		return err;
	pair_by_reference(pairing);
	err = pair_by_key(pairing, KEY_SHORT);
	if (err)
		return err;

	cus_left = pair_by_elimination(pairing);
	for (i = 0; i < pairing->kernel_count; i++) {
		struct kernel *kernel = &pairing->kernels[i];

		kernel->public.why_no_lines = why_no_lines(pairing, kernel, cus_left);
		kernel->public.has_lines = !kernel->public.why_no_lines;
	}
	return 0;
}

int compile_units_pair(struct gputap_binary *binary, struct object *object, struct kernel *kernels,
		       size_t count)
{
	struct pairing pairing = {
		.binary = binary, .object = object, .kernels = kernels, .kernel_count = count
	};
	int err;

	if (!has_debug_data(object->elf))
		return 0;
	err = index_names(&pairing);
	if (!err)
		err = pair_cus(&pairing);

	vector_free(&pairing.by_name);
	vector_free(&pairing.relocations.references);
	vector_free(&pairing.cus);
	return err;
}
