// SPDX-License-Identifier: MIT
/* Finds the kernel at each sampled IP, from the code that was loaded at the time. */
#include <string.h>

#include "profile/programs.h"
#include "symbol/symbol.h"

#define FIRST_XE2_VERSION 2000

#define GPU_ADDRESS_MASK ((1ULL << 48) - 1)
#define TIB (1ULL << 40)
#define FIRST_HEAPS (1ULL << 47)
#define SECOND_HEAPS_OFFSET (64ULL << 10)

/*
 * The bits of an address that an IP keeps. Before Xe3p, an IP is an offset in a heap of 4 GiB. From
 * then on it is a whole address, whose bits above 47 only repeat that bit.
 */
static uint64_t address_mask(enum gputap_layout layout)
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

/* The IP that the hardware reports for the instruction at @address, times SLOT_BYTES. */
static uint64_t ip_in_bytes(enum gputap_layout layout, const struct mapping *mapping,
			    uint64_t address)
{
	if (layout != GPUTAP_LAYOUT_XE3P)
		address -= mapping->heap_base ?: assume_heap_offset(address);
	return address & address_mask(layout);
}

/*
 * A recorder flushes the stream before it writes an unload. Slices that began before that flush, or
 * ended within it, can still hold samples of the code.
 */
bool mapping_is_live(const struct mapping *mapping, const struct slice_context *context)
{
	const char *device = context->stream->info->device.text;

	if (!mapping->process)
		return !mapping->capture_id || mapping->capture_id == context->capture_id;
	if (*mapping->device.text && *device && strcmp(mapping->device.text, device) != 0)
		return false;
	if (mapping->load_ns >= context->to_ns)
		return false;
	return context->from_ns < mapping->unload_from_ns ||
	       context->to_ns <= mapping->unload_to_ns;
}

static bool is_same_code(const struct gputap_kernel *a, const struct gputap_kernel *b)
{
	return a->bytes == b->bytes && !strcmp(a->name, b->name) &&
	       to_kernel(a)->code_hash == to_kernel(b)->code_hash;
}

/*
 * A capture with no heap bases does not have every unload. In it, a later load by the same process
 * at the same address implies one.
 */
static bool has_replaced(const struct mapping *later, const struct mapping *earlier)
{
	return earlier->process && !earlier->heap_base && earlier != later &&
	       earlier->process == later->process && earlier->capture_id == later->capture_id;
}

/*
 * Updates @symbol with another kernel that covers its IP. Candidates come from the latest load to
 * the earliest. Code that may have run wins over code that was never launched. Two different
 * kernels that may both have run make the IP ambiguous.
 */
static void merge_candidate(struct ip_symbol *symbol, const struct ip_symbol *candidate)
{
	if (!symbol->mapping || (candidate->may_have_run && !symbol->may_have_run)) {
		*symbol = *candidate;
		return;
	}
	if (symbol->ambiguous || (symbol->may_have_run && !candidate->may_have_run) ||
	    has_replaced(symbol->mapping, candidate->mapping))
		return;

	if (symbol->base != candidate->base || !is_same_code(symbol->kernel, candidate->kernel))
		*symbol = (struct ip_symbol){ .mapping = symbol->mapping,
					      .may_have_run = symbol->may_have_run,
					      .ambiguous = true };
	else if (candidate->kernel->has_lines && !symbol->kernel->has_lines)
		symbol->kernel = candidate->kernel;
}

/* For a kernel that was loaded without lines, the same code with lines in a binary of the user's. */
static const struct gputap_kernel *with_lines(const struct programs *programs,
					      const struct gputap_kernel *kernel)
{
	const struct gputap_kernel *other;
	struct mapping *const *mapping;
	size_t i;

	if (kernel->has_lines)
		return kernel;
	vector_for_each(mapping, &programs->user_mappings)
		for (i = 0; (other = gputap_binary_kernel((*mapping)->binary, i)); i++)
			if (other->has_lines && is_same_code(kernel, other))
				return other;
	return kernel;
}

/* The arguments of resolve_ips(). */
struct resolver {
	const struct programs *programs;
	const struct slice_context *context;
	const struct gputap_stall_row *rows;
	size_t count;
	struct ip_symbol *symbols;
};

static size_t count_rows_below(const struct resolver *resolver, uint64_t ip)
{
	size_t low = 0, high = resolver->count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (resolver->rows[middle].ip < ip)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* Makes @candidate, loaded at @address, a possible kernel of each sampled IP inside it. */
static void resolve_range(const struct resolver *resolver, struct ip_symbol candidate,
			  uint64_t address)
{
	const uint64_t first_ip = address / SLOT_BYTES;
	const uint64_t end_ip = first_ip + howmany(candidate.kernel->bytes, SLOT_BYTES);
	const size_t end = count_rows_below(resolver, end_ip);
	size_t i = count_rows_below(resolver, first_ip);

	if (i < end)
		candidate.kernel = with_lines(resolver->programs, candidate.kernel);
	for (; i < end; i++)
		merge_candidate(&resolver->symbols[i], &candidate);
}

/* An archive from the compiler has the same kernels for several GPUs. */
static bool is_for_another_gpu(const struct gputap_kernel *kernel, enum gputap_layout layout)
{
	const uint32_t version = kernel->graphics_version;

	return !kernel->loaded && version &&
	       (version < FIRST_XE2_VERSION) != (layout == GPUTAP_LAYOUT_PVC);
}

static void resolve_mapping(const struct resolver *resolver, const struct mapping *mapping)
{
	const enum gputap_layout layout = resolver->context->stream->info->layout;
	struct ip_symbol candidate = {
		.mapping = mapping,
		.may_have_run = !mapping->heap_base ||
				mapping->first_launch_ns < resolver->context->to_ns,
	};
	size_t i;

	for (i = 0; (candidate.kernel = gputap_binary_kernel(mapping->binary, i)); i++) {
		if (is_for_another_gpu(candidate.kernel, layout))
			continue;
		candidate.base = ip_in_bytes(layout, mapping, candidate.kernel->address);
		resolve_range(resolver, candidate, candidate.base);
		/* The hardware may also report the address with bit 47 repeated above it. */
		if (layout == GPUTAP_LAYOUT_XE3P && candidate.base >> 47)
			resolve_range(resolver, candidate, candidate.base | ~address_mask(layout));
	}
}

static void resolve_latest_first(const struct resolver *resolver, const struct vector *list)
{
	struct mapping *const *mappings = vector_items(list);
	size_t i = vector_count(list);

	while (i--)
		if (mapping_is_live(mappings[i], resolver->context))
			resolve_mapping(resolver, mappings[i]);
}

void resolve_ips(struct programs *programs, const struct slice_context *context,
		 const struct gputap_stall_row *rows, size_t count, struct ip_symbol *symbols)
{
	const struct host *host = programs_host(programs, context->stream->host);
	const struct resolver resolver = { programs, context, rows, count, symbols };

	memset(symbols, 0, count * sizeof(*symbols));
	if (host)
		resolve_latest_first(&resolver, &host->mappings);
	resolve_latest_first(&resolver, &programs->user_mappings);
}
