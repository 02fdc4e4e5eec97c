// SPDX-License-Identifier: MIT
/* Joins the events of a machine's captures into lists by time, and finds what a slice falls in. */
#include "profile/programs/programs.h"

static int compare_times(const void *left, const void *right)
{
	return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* At an exec(), one log ends and the next can begin at the same time, and come first. */
static int compare_changes(const void *left, const void *right)
{
	const struct change *a = left, *b = right;
	int order = ORDER(a->ns, b->ns);

	if (!order)
		order = ORDER(b->kind == GPUTAP_EVENT_LOG_END, a->kind == GPUTAP_EVENT_LOG_END);
	return order ?: ORDER(a->order, b->order);
}

static int compare_loads(const void *left, const void *right)
{
	const struct mapping *a = ((const struct mapping_span *)left)->mapping;
	const struct mapping *b = ((const struct mapping_span *)right)->mapping;
	int order = ORDER(a->load_ns, b->load_ns);

	if (!order)
		order = ORDER(a->member->capture->serial, b->member->capture->serial);
	return order ?: ORDER(a->serial, b->serial);
}

static int add_logs(struct member *member)
{
	struct log_span log = { .from_ns = NEVER };
	const struct change *change;
	int err = 0;

	vector_truncate(&member->log_ends, 0);
	vector_for_each(change, &member->changes) {
		if (change->kind == GPUTAP_EVENT_LOG_BEGIN)
			log.from_ns = MIN(log.from_ns, change->ns);
		if (change->kind != GPUTAP_EVENT_LOG_END)
			continue;
		log.to_ns = change->ns;
		err = vector_push(&member->log_ends, change);
		if (!err && log.from_ns != NEVER)
			err = vector_push(&member->process->logs, &log);
		if (err)
			return err;
		log.from_ns = NEVER;
	}
	log.to_ns = member->capture->to_ns;
	log.is_cut = true;
	return log.from_ns == NEVER ? 0 : vector_push(&member->process->logs, &log);
}

static void find_end(struct mapping *mapping)
{
	const struct vector *log_ends = &mapping->member->log_ends;
	const struct change *log_end =
		vector_at(log_ends, vector_count_below(log_ends, mapping->load_ns + 1));

	mapping->end_to_ns = log_end ? log_end->ns : mapping->member->capture->to_ns;
	mapping->end_from_ns = log_end ? log_end->flush_ns : mapping->end_to_ns;
	if (mapping->unload_to_ns <= mapping->end_to_ns) {
		mapping->end_from_ns = mapping->unload_from_ns;
		mapping->end_to_ns = mapping->unload_to_ns;
	}
}

static int add_mapping(struct machine *machine, struct mapping *mapping)
{
	const struct mapping_span item = { .span.from_ns = mapping->load_ns,
					   .span.to_ns = mapping->end_to_ns + 1,
					   .mapping = mapping };
	const uint64_t by_end[] = { mapping->load_ns, mapping->first_launch_ns,
				    mapping->end_to_ns };
	int err = vector_push(&machine->mappings, &item);

	if (!err && !mapping->binary)
		err = vector_push(&machine->unknown_mappings, &item);
	if (!err)
		err = vector_append(&machine->changes_by_end, by_end, ARRAY_SIZE(by_end),
				    sizeof(*by_end));
	if (!err)
		err = vector_push(&machine->changes_by_start, &mapping->end_from_ns);
	return err;
}

static int add_capture(const struct programs *programs, struct capture *capture)
{
	struct mapping *mapping;
	struct member *member;
	int err = 0;

	map_for_each(member, &capture->members) {
		vector_sort(&member->changes, compare_changes);
		err = add_logs(member);
		if (!err)
			err = phases_add_member(programs, member);
		if (err)
			return err;
	}
	map_for_each(mapping, &capture->mappings) {
		/* Code that is unknown matters from its first launch on, as it can be anywhere. */
		const bool is_unknown = !mapping->binary && mapping->first_launch_ns != NEVER;

		if (is_unknown)
			mapping->load_ns = mapping->first_launch_ns;
		if (mapping->member)
			find_end(mapping);
		if (!err && mapping->member && (mapping->binary || is_unknown))
			err = add_mapping(capture->machine, mapping);
	}
	return err;
}

static int add_phase_edges(struct machine *machine)
{
	vector_sort(&machine->phase_edges, compare_times);
	return vector_append(&machine->changes_by_end, vector_items(&machine->phase_edges),
			     vector_count(&machine->phase_edges), sizeof(uint64_t));
}

static void clear_lists(struct machine *machine)
{
	struct capture *const *capture;
	const struct member *member;

	vector_truncate(&machine->mappings, 0);
	vector_truncate(&machine->unknown_mappings, 0);
	code_index_free(&machine->of_offsets);
	code_index_free(&machine->of_addresses);
	vector_truncate(&machine->phases, 0);
	vector_truncate(&machine->wanted_phases, 0);
	vector_truncate(&machine->phase_edges, 0);
	vector_truncate(&machine->changes_by_end, 0);
	vector_truncate(&machine->changes_by_start, 0);
	vector_for_each(capture, &machine->captures) {
		map_for_each(member, &(*capture)->members) {
			vector_truncate(&member->process->logs, 0);
			vector_truncate(&member->process->phases, 0);
		}
	}
}

int machine_prepare(struct programs *programs, struct machine *machine)
{
	struct capture *const *capture;
	int err = 0;

	if (machine->is_prepared)
		return 0;
	clear_lists(machine);
	vector_for_each(capture, &machine->captures)
		if (!err)
			err = add_capture(programs, *capture);
	if (!err)
		err = add_phase_edges(machine);
	if (err)
		return err;

	vector_sort(&machine->mappings, compare_loads);
	spans_link(&machine->mappings);
	vector_sort(&machine->unknown_mappings, compare_loads);
	spans_link(&machine->unknown_mappings);
	spans_sort(&machine->phases);
	spans_sort(&machine->wanted_phases);
	vector_sort(&machine->changes_by_end, compare_times);
	vector_sort(&machine->changes_by_start, compare_times);
	machine->is_prepared = true;
	return 0;
}

struct epoch epoch_of(const struct slice_context *context)
{
	const struct machine *machine = context->capture->machine;

	return (struct epoch){
		.by_end = vector_count_below(&machine->changes_by_end, context->to_ns),
		.by_start = vector_count_below(&machine->changes_by_start, context->from_ns + 1),
	};
}

static bool is_on_tile(const struct mapping *mapping, uint32_t tile)
{
	if (!mapping->tile_mask || tile == GPUTAP_TILE_UNKNOWN)
		return true;
	return tile < 8 * sizeof(mapping->tile_mask) && (mapping->tile_mask >> tile & 1);
}

bool mapping_is_live(const struct mapping *mapping, const struct slice_context *context)
{
	const char *device = context->stream->device.text;

	if (!mapping->member)
		return true;
	if (*mapping->device.text && *device && strcmp(mapping->device.text, device) != 0)
		return false;
	if (!is_on_tile(mapping, context->stream->tile) || mapping->load_ns >= context->to_ns)
		return false;
	/* Slices that began before the last flush, or ended within it, can hold samples of the code. */
	return context->from_ns < mapping->end_from_ns || context->to_ns <= mapping->end_to_ns;
}
