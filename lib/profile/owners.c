// SPDX-License-Identifier: MIT
/* Decides whose code a sampled IP is, from what was loaded at the time. */
#include <string.h>

#include "profile/programs.h"
#include "symbol/symbol.h"

#define FIRST_XE2_VERSION 2000

#define GPU_ADDRESS_MASK ((1ULL << 48) - 1)
#define TIB (1ULL << 40)
#define FIRST_HEAPS (1ULL << 47)
#define SECOND_HEAPS_OFFSET (64ULL << 10)

/* An IP of 29 bits is an offset in a heap of 4 GiB. Above bit 47, addresses repeat their sign. */
static uint64_t key_mask(enum gputap_layout layout)
{
	return (1ULL << (layout == GPUTAP_LAYOUT_XE3P ? 48 : 32)) - 1;
}

uint64_t offset_in_kernel(enum gputap_layout layout, uint64_t ip, uint64_t base)
{
	return (ip * SLOT_BYTES - base) & key_mask(layout);
}

/*
 * For code that comes with no heap base. With 5-level paging, a process's second runtime has its
 * heaps some TiB above the first one's, and 64 KiB off the alignment of 4 GiB.
 */
static uint64_t assume_heap_offset(uint64_t address)
{
	return (address & GPU_ADDRESS_MASK) >= FIRST_HEAPS + TIB ? SECOND_HEAPS_OFFSET : 0;
}

/* What the IP of the instruction at @address is, in bytes. */
static uint64_t key_of(enum gputap_layout layout, const struct mapping *mapping, uint64_t address)
{
	if (layout != GPUTAP_LAYOUT_XE3P)
		address -= mapping->heap_base ?: assume_heap_offset(address);
	return address & key_mask(layout);
}

/* A recorder writes an unload after a flush, which takes from the event's first time to its last. */
static bool is_live(const struct mapping *mapping, const struct scene *scene)
{
	const char *device = scene->stream->info->device.text;

	if (!mapping->process)
		return !mapping->capture_id || mapping->capture_id == scene->capture_id;
	if (*mapping->device.text && *device && strcmp(mapping->device.text, device) != 0)
		return false;
	return mapping->load_ns < scene->to_ns &&
	       (scene->from_ns < mapping->unload_from_ns || scene->to_ns <= mapping->unload_to_ns);
}

static bool same_shape(const struct gputap_kernel *a, const struct gputap_kernel *b)
{
	return a->bytes == b->bytes && !strcmp(a->name, b->name);
}

/* A capture with no heap bases does not tell of each unload, so a later load there implies one. */
static bool has_replaced(const struct mapping *later, const struct mapping *earlier)
{
	return earlier->process && !earlier->heap_base && earlier != later &&
	       earlier->process == later->process && earlier->capture_id == later->capture_id;
}

/* Later loads come first. Code that was never launched gives way to code that was. */
static void contest(struct owner *owner, const struct owner *rival)
{
	if (!owner->mapping || (rival->may_have_run && !owner->may_have_run)) {
		*owner = *rival;
		return;
	}
	if (owner->ambiguous || (owner->may_have_run && !rival->may_have_run) ||
	    has_replaced(owner->mapping, rival->mapping))
		return;

	if (owner->base != rival->base || !same_shape(owner->kernel, rival->kernel) ||
	    to_kernel(owner->kernel)->code_hash != to_kernel(rival->kernel)->code_hash)
		*owner = (struct owner){ .mapping = owner->mapping,
					 .may_have_run = owner->may_have_run,
					 .ambiguous = true };
	else if (rival->kernel->has_lines && !owner->kernel->has_lines)
		owner->kernel = rival->kernel;
}

/* A binary that the user names lends its lines to a kernel that was loaded without any. */
static const struct gputap_kernel *with_lines(const struct programs *programs,
					      const struct gputap_kernel *kernel)
{
	struct mapping *const *given = programs->given.data;
	const struct gputap_kernel *other;
	size_t i, j;

	for (i = 0; !kernel->has_lines && i < buffer_count(&programs->given, void *); i++)
		for (j = 0; (other = gputap_binary_kernel(given[i]->binary, j)); j++)
			if (other->has_lines && same_shape(kernel, other) &&
			    to_kernel(other)->code_hash == to_kernel(kernel)->code_hash)
				return other;
	return kernel;
}

struct claim {
	const struct programs *programs;
	const struct scene *scene;
	const struct buffer *rows;
	struct owner *owners;
};

static void claim_range(const struct claim *c, struct owner rival, uint64_t address)
{
	const size_t step = sizeof(struct gputap_stall_row);
	const uint64_t first = address / SLOT_BYTES;
	size_t i = buffer_count_below(c->rows, step, first);
	const size_t end = buffer_count_below(c->rows, step,
					      first + howmany(rival.kernel->bytes, SLOT_BYTES));

	if (i < end)
		rival.kernel = with_lines(c->programs, rival.kernel);
	for (; i < end; i++)
		contest(&c->owners[i], &rival);
}

static void claim_for(const struct claim *c, const struct mapping *mapping)
{
	const enum gputap_layout layout = c->scene->stream->info->layout;
	struct owner rival = {
		.mapping = mapping,
		.may_have_run = !mapping->heap_base || mapping->first_launch_ns < c->scene->to_ns,
	};
	size_t i;

	for (i = 0; (rival.kernel = gputap_binary_kernel(mapping->binary, i)); i++) {
		const uint32_t version = rival.kernel->graphics_version;

		/* An archive has the same kernels for several GPUs. */
		if (!rival.kernel->loaded && version &&
		    (version < FIRST_XE2_VERSION) != (layout == GPUTAP_LAYOUT_PVC))
			continue;
		rival.base = key_of(layout, mapping, rival.kernel->address);
		claim_range(c, rival, rival.base);
		if (layout == GPUTAP_LAYOUT_XE3P && rival.base >> 47)
			claim_range(c, rival, rival.base | ~key_mask(layout));
	}
}

static void claim_for_each(const struct claim *c, const struct buffer *list)
{
	struct mapping *const *mappings = list->data;
	size_t i = buffer_count(list, void *);

	while (i--)
		if (is_live(mappings[i], c->scene))
			claim_for(c, mappings[i]);
}

void find_owners(struct programs *programs, const struct scene *scene,
		 const struct gputap_stall_row *rows, size_t count, struct owner *owners)
{
	const struct buffer list = { .data = (void *)rows, .bytes = count * sizeof(*rows) };
	const struct host *host = programs_host(programs, scene->stream->host);
	const struct claim claim = { programs, scene, &list, owners };

	memset(owners, 0, count * sizeof(*owners));
	if (host)
		claim_for_each(&claim, &host->mappings);
	claim_for_each(&claim, &programs->given);
}
