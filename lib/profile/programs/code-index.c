// SPDX-License-Identifier: MIT
/*
 * Where loaded code lies among the IPs. A JIT has thousands of modules loaded at once, and another
 * program reloads one thousands of times, so each page of code has a list that is searched by time.
 */
#include "profile/programs/programs.h"
#include "symbol/symbol.h"

/* Pages that are this many apart share a list, which bounds the lists that one kernel is in. */
#define PAGE_LISTS 4096

#define GPU_ADDRESS_MASK ((1ULL << 48) - 1)
#define TIB (1ULL << 40)
#define FIRST_HEAPS (1ULL << 47)
#define SECOND_HEAPS_OFFSET (64ULL << 10)

/*
 * Before Xe3p, an IP is an offset in a heap of 4 GiB. From then on it is a whole address, whose bits
 * above 47 only repeat that bit.
 */
uint64_t address_mask(enum gputap_layout layout)
{
	return (1ULL << (layout == GPUTAP_LAYOUT_XE3P ? 48 : 32)) - 1;
}

uint64_t offset_in_kernel(enum gputap_layout layout, uint64_t ip, uint64_t base)
{
	return (ip * SLOT_BYTES - base) & address_mask(layout);
}

/*
 * For code that comes with no heap base. With 5-level paging, a process's second runtime has its
 * heaps some TiB above the first one's, and 64 KiB off the alignment of 4 GiB.
 */
static uint64_t assume_heap_offset(uint64_t address)
{
	return (address & GPU_ADDRESS_MASK) >= FIRST_HEAPS + TIB ? SECOND_HEAPS_OFFSET : 0;
}

uint64_t ip_in_bytes(enum gputap_layout layout, const struct mapping *mapping, uint64_t address)
{
	if (layout != GPUTAP_LAYOUT_XE3P)
		address -= mapping->heap_base ?: assume_heap_offset(address);
	return address & address_mask(layout);
}

static int add_to_page(struct code_index *index, uint64_t page, const struct code_span *added)
{
	const uint64_t number = page % PAGE_LISTS;
	struct code_span *last;
	struct vector *list;
	const int result = map_add(&index->pages, &number, sizeof(number), sizeof(*list), &list);

	if (result < 0)
		return result;
	last = vector_count(list) ? vector_at(list, vector_count(list) - 1) : NULL;
	if (!last || last->mapping != added->mapping || last->end_kernel != added->first_kernel)
		return vector_push(list, added);
	last->end_kernel = added->end_kernel;
	return 0;
}

static int add_mapping(struct code_index *index, enum gputap_layout layout,
		       const struct mapping_span *item)
{
	const struct gputap_kernel *kernel;
	int err = 0;
	size_t i;

	for (i = 0; !err && (kernel = gputap_binary_kernel(item->mapping->binary, i)); i++) {
		const struct code_span added = { item->span, item->mapping, i, i + 1 };
		const uint64_t ip = ip_in_bytes(layout, item->mapping, kernel->address) /
				    SLOT_BYTES;
		const uint64_t first = ip >> PAGE_IP_BITS;
		const uint64_t last = (ip + kernel->bytes / SLOT_BYTES) >> PAGE_IP_BITS;
		uint64_t page;

		for (page = first; !err && page <= last && page < first + PAGE_LISTS; page++)
			err = add_to_page(index, page, &added);
	}
	return err;
}

int code_index_get(struct machine *machine, enum gputap_layout layout,
		   const struct code_index **index)
{
	struct code_index *own = layout == GPUTAP_LAYOUT_XE3P ? &machine->of_addresses :
								&machine->of_offsets;
	const struct mapping_span *item;
	struct vector *list;
	int err = 0;

	*index = own;
	if (own->is_built)
		return 0;
	vector_for_each(item, &machine->mappings)
		if (!err && item->mapping->binary)
			err = add_mapping(own, layout, item);
	map_for_each(list, &own->pages)
		spans_link(list);
	own->is_built = true;
	if (err)
		code_index_free(own);
	return err;
}

const struct vector *code_index_find(const struct code_index *index, uint64_t ip)
{
	const uint64_t number = (ip >> PAGE_IP_BITS) % PAGE_LISTS;

	return map_find(&index->pages, &number, sizeof(number));
}

static void free_list(void *list)
{
	vector_free(list);
}

void code_index_free(struct code_index *index)
{
	map_free(&index->pages, free_list);
	index->is_built = false;
}
