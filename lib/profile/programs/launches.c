// SPDX-License-Identifier: MIT
/* Counts launches, each once however many captures tell of it, and finds their kernels. */
#include "capture/event.h"
#include "profile/programs/programs.h"
#include "profile/programs/ranges.h"

/* A counter with an id belongs to its machine. Any other is known by what it counts. */
struct counter_key {
	const void *owner; /* the machine, or a struct launched */
	uint8_t id[ID_BYTES];
	struct gputap_address device;
	const char *phase;
	struct gputap_shape shape;
	uint64_t stack;
};

struct counter {
	struct launch_origin origin;
	struct gputap_shape shape;
	uint32_t stack; /* its number in the capture of `origin` */
	struct vector values; /* a set of ranges: the values that it passed while it was recorded */
	uint64_t count; /* in their place, if it has no id */
};

int launch_counters_add(struct programs *programs, const struct member *member,
			const struct launched *launched, const struct gputap_event *event)
{
	const bool has_id = id_is_set(event->id) && event->total >= event->number;
	struct counter_key key = { .owner = member->capture->machine };
	const char *phase = NULL;
	struct counter *counter;
	int result = 0;

	if (!programs->counts_launches)
		return 0;
	if (member->process->is_introduced)
		result = programs_keep_phase(programs, event->phase, &phase);
	if (result)
		return result;
	if (has_id)
		memcpy(key.id, event->id, sizeof(key.id));
	else
		key = (struct counter_key){ launched, .device = event->device, .phase = phase,
					    .shape = event->shape, .stack = event->stack };

	result = map_add(&programs->launch_counters, &key, sizeof(key), sizeof(*counter), &counter);
	if (result < 0)
		return result;
	if (result)
		*counter = (struct counter){ { member, launched, event->device, phase },
					     .shape = event->shape,
					     .stack = event->stack };
	if (has_id)
		return ranges_add(&counter->values, event->total - event->number, event->total);
	counter->count = MIN(counter->count + event->number, INT64_MAX);
	return 0;
}

/* Launches with no module have every kernel of their name as a candidate, and keep what all share. */
static void offer_kernel(const struct map *kernels, const struct mapping *mapping,
			 const struct gputap_kernel *kernel)
{
	struct launched *launched = map_find(kernels, kernel->name, strlen(kernel->name));

	if (!launched)
		return;
	if (!launched->is_found)
		*launched = (struct launched){ kernel, mapping->device.text, .is_found = true };
	if (launched->kernel && launched->kernel->identity != kernel->identity)
		launched->kernel = NULL;
	if (strcmp(launched->device, mapping->device.text) != 0)
		launched->device = "";
	launched->tile_mask |= mapping->tile_mask ?: UINT32_MAX;
}

static void find_kernels(const struct mapping *mapping)
{
	const struct gputap_kernel *kernel;
	size_t i;

	if (!mapping->member || !mapping->binary ||
	    (!map_count(&mapping->launched) && !map_count(&mapping->member->launched)))
		return;
	for (i = 0; (kernel = gputap_binary_kernel(mapping->binary, i)); i++) {
		offer_kernel(&mapping->launched, mapping, kernel);
		offer_kernel(&mapping->member->launched, mapping, kernel);
	}
}

void launches_find_kernels(const struct programs *programs)
{
	const struct capture *capture;
	const struct mapping *mapping;

	map_for_each(capture, &programs->captures)
		map_for_each(mapping, &capture->mappings)
			find_kernels(mapping);
}

static const char *device_of(const struct launch_origin *origin)
{
	const struct map *sampled = &origin->member->capture->machine->sampled_devices;

	if (*origin->device.text)
		return origin->device.text;
	if (origin->launched->is_found && *origin->launched->device)
		return origin->launched->device;
	/* Code with no device counts as loaded on any, so with one GPU it names that one's samples. */
	return map_count(sampled) == 1 ? map_key(map_first(sampled)) : "";
}

struct launch_sum launch_sum_of(const struct launch_origin *origin, uint32_t tile_mask)
{
	const uint32_t tiles = tile_mask ?: origin->launched->tile_mask;

	return (struct launch_sum){
		.machine = origin->member->capture->machine,
		.process = origin->member->process,
		.device = device_of(origin),
		.tile = __builtin_popcount(tiles) == 1 ? (uint32_t)__builtin_ctz(tiles) :
							 GPUTAP_TILE_UNKNOWN,
		.phase = origin->phase,
		.name = map_key(origin->launched),
		.kernel = origin->launched->kernel,
	};
}

int launch_counters_sum(struct programs *programs, struct vector *sums)
{
	struct counter *counter;
	int err = 0;

	map_for_each(counter, &programs->launch_counters) {
		struct launch_sum sum = launch_sum_of(&counter->origin, 0);

		sum.count = counter->count + ranges_union(&counter->values);
		sum.shape = counter->shape;
		sum.caller = cpu_stacks_find(counter->origin.member->capture, counter->stack);
		if (!err)
			err = vector_push(sums, &sum);
	}
	return err;
}

static void free_counter(void *value)
{
	struct counter *counter = value;

	vector_free(&counter->values);
}

void launch_counters_free(struct programs *programs)
{
	map_free(&programs->launch_counters, free_counter);
}
