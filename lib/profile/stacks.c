// SPDX-License-Identifier: MIT
/* Samples as a tree: callers, kernel, inlined functions, line. A node stands for the path to it. */
#include <string.h>

#include "base/error.h"
#include "profile/causes/causes.h"
#include "profile/sum.h"

struct node_key {
	uint64_t kind;
	uint64_t number;
	const struct gputap_node *parent;
	const char *text; /* from stacks.texts, so the pointer stands for the text */
	uint64_t is_contended;
	uint64_t identity; /* of a kernel */
	const struct gputap_caller *caller;
};

/* Sets *@node to the one with @key and @text, which is added if it is new. */
static int find_node(struct stacks *stacks, struct node_key key, const char *text,
		     struct gputap_node **node)
{
	void *entry;
	int result;

	if (text) {
		result = map_add(&stacks->texts, text, strlen(text), 0, &entry);
		if (result < 0)
			return result;
		key.text = map_key(entry);
	}
	result = map_add(&stacks->tree, &key, sizeof(key), sizeof(**node), node);
	if (result <= 0)
		return result;

	**node = (struct gputap_node){
		.size = sizeof(**node),
		.parent = key.parent,
		.text = key.text,
		.number = key.number,
		.index = vector_count(&stacks->nodes),
		.kind = key.kind,
		.is_contended = key.is_contended,
		.caller = key.caller,
	};
	return vector_push(&stacks->nodes, node);
}

/* Replaces *@node with its child. */
static int descend(struct stacks *stacks, struct gputap_node **node, enum gputap_node_kind kind,
		   const char *text, uint64_t number)
{
	const struct node_key key = { .kind = kind, .number = number, .parent = *node };

	return find_node(stacks, key, text, node);
}

/* From the node of a known kernel to the leaf of @row. */
static int descend_in_kernel(struct gputap_profile *profile, const struct gputap_profile_row *row,
			     struct gputap_node **node)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	size_t count = gputap_profile_locate(profile, row->kernel, row->offset, frames);
	struct stacks *stacks = &profile->stacks;
	int err = 0;

	if (!count) {
		if (!is_runtime_code(row->kernel))
			err = descend(stacks, node, GPUTAP_NODE_OFFSET, NULL, row->offset);
		if (!err)
			(*node)->why_no_lines = row->kernel->why_no_lines;
		return err;
	}
	/* The last frame is the kernel itself. */
	while (--count) {
		err = descend(stacks, node, GPUTAP_NODE_FUNCTION,
			      shown_name(profile, frames[count - 1].function), 0);
		if (err)
			return err;
	}
	return descend(stacks, node, GPUTAP_NODE_LINE, frames[0].file, frames[0].line);
}

struct offset_key {
	const struct gputap_node *kernel_node;
	const struct gputap_kernel *kernel;
	uint64_t offset;
};

/* The same for a timeline, which meets an instruction again in each slice. */
static int descend_again(struct gputap_profile *profile, const struct gputap_profile_row *row,
			 struct gputap_node **node)
{
	const struct offset_key key = { *node, row->kernel, row->offset };
	struct gputap_node **leaf;
	int result = map_add(&profile->stacks.of_offsets, &key, sizeof(key), sizeof(void *), &leaf);

	if (result > 0) {
		*leaf = *node;
		result = descend_in_kernel(profile, row, leaf);
	}
	if (!result)
		*node = *leaf;
	return result;
}

/* Sets *@node to that of @caller, or to NULL if that is NULL. */
static int find_caller(struct stacks *stacks, const struct gputap_caller *caller,
		       struct gputap_node **node)
{
	const struct gputap_caller *missing[GPUTAP_MAX_CALLERS];
	struct gputap_node **known = NULL;
	size_t count = 0;
	int err = 0;

	for (; caller && !(known = map_find(&stacks->of_callers, &caller, sizeof(void *)));
	     caller = caller->outer)
		missing[count++] = caller;
	*node = known ? *known : NULL;
	while (!err && count--) {
		const struct node_key key = { .kind = GPUTAP_NODE_CALLER,
					      .parent = *node,
					      .caller = missing[count] };

		err = find_node(stacks, key, key.caller->function, node);
		if (!err && map_add(&stacks->of_callers, &key.caller, sizeof(void *),
				    sizeof(void *), &known) < 0)
			return -ENOMEM;
		if (!err)
			*known = *node;
	}
	return err;
}

/* Replaces *@node, which is that of the caller or NULL, with that of the kernel. */
static int find_kernel(struct gputap_profile *profile, const struct gputap_profile_row *row,
		       struct gputap_node **node)
{
	const char *name = row->ambiguous ? GPUTAP_AMBIGUOUS_NAME : GPUTAP_UNKNOWN_NAME;
	const struct node_key key = {
		.kind = GPUTAP_NODE_KERNEL,
		.parent = *node,
		.is_contended = row->attribution == GPUTAP_ATTRIBUTION_CONTENDED,
		.identity = row->kernel ? row->kernel->identity : 0,
	};
	int err;

	if (row->kernel)
		name = shown_name(profile, row->kernel->name);
	err = find_node(&profile->stacks, key, name, node);
	if (!err && row->kernel && (!(*node)->code || row->kernel->module < (*node)->module)) {
		(*node)->code = row->kernel;
		(*node)->module = row->kernel->module;
	}
	return err;
}

static int find_leaf(struct gputap_profile *profile, const struct row *row,
		     struct gputap_node **node)
{
	const struct gputap_process *process = row->process ? &row->process->public : NULL;
	int err;

	*node = NULL;
	if (row->public.attribution == GPUTAP_ATTRIBUTION_OTHER)
		return descend(&profile->stacks, node, GPUTAP_NODE_PROCESS,
			       process ? process->command : "", process ? process->pid : 0);

	err = find_caller(&profile->stacks, row->caller ? &row->caller->public : NULL, node);
	if (!err)
		err = find_kernel(profile, &row->public, node);
	if (!err)
		(*node)->split = MAX((*node)->split, row->split);
	if (err || (profile->opts.flags & GPUTAP_PROFILE_KERNEL_STACKS))
		return err;
	if (row->public.kernel && profile->opts.max_bins)
		return descend_again(profile, &row->public, node);
	if (row->public.kernel)
		return descend_in_kernel(profile, &row->public, node);
	return descend(&profile->stacks, node, GPUTAP_NODE_IP, NULL, row->public.stalls.ip);
}

/* In samples of the profile's common period, if it has one. */
static uint64_t weigh(const struct gputap_profile *profile, const struct row *row, uint64_t count)
{
	const uint64_t common = profile->info.common_period_cycles;

	return common ? (count * row->period_cycles + common / 2) / common : count;
}

int stacks_add(struct gputap_profile *profile, const struct row *row, struct gputap_cell *added)
{
	struct gputap_node *leaf;
	const int err = find_leaf(profile, row, &leaf);
	unsigned int stall;

	if (err)
		return err;
	added->node = leaf->index;
	added->samples = 0;
	for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++) {
		added->counts[stall] = weigh(profile, row, row->public.stalls.count[stall]);
		added->samples += added->counts[stall];
	}
	leaf->is_leaf = 1;
	leaf->samples += added->samples;
	sum_stalls(leaf->counts, added->counts, GPUTAP_STALL_COUNTS);
	return 0;
}

/* @tallies leads from the index of a leaf to its struct cause_tally. */
static int tally_cause(struct gputap_profile *profile, struct map *tallies, const struct row *row)
{
	struct cause_tally *tally;
	struct gputap_node *leaf;
	int err = find_leaf(profile, row, &leaf);

	if (!err)
		err = map_add(tallies, &leaf->index, sizeof(leaf->index), sizeof(*tally), &tally);
	if (err < 0)
		return err;
	err = cause_tally_add(tally, profile, row);
	leaf->cause = tally->leader;
	return err;
}

static int find_causes(struct gputap_profile *profile)
{
	struct map tallies = {};
	const struct row *row;
	int err = 0;

	rows_for_each(row, profile)
		if (!err && row->public.kernel && sbid_samples(row))
			err = tally_cause(profile, &tallies, row);
	map_free(&tallies, NULL);
	return err;
}

/* The nodes of the hottest rows come first. */
static int add_rows(struct gputap_profile *profile)
{
	struct gputap_cell added;
	struct vector rows = {};
	const struct row *row;
	int err = rows_list(profile, &rows);

	vector_for_each(row, &rows)
		if (!err)
			err = stacks_add(profile, row, &added);
	vector_free(&rows);
	return err;
}

int stacks_finish(struct gputap_profile *profile)
{
	const uint32_t flags = GPUTAP_PROFILE_STACKS | GPUTAP_PROFILE_KERNEL_STACKS;
	struct gputap_node *const *node;
	int err = 0;

	if ((profile->opts.flags & flags) && !profile->opts.max_bins)
		err = add_rows(profile);
	if (!err && (profile->opts.flags & GPUTAP_PROFILE_CAUSES) &&
	    vector_count(&profile->stacks.nodes))
		err = find_causes(profile);
	vector_for_each(node, &profile->stacks.nodes)
		if ((*node)->kind == GPUTAP_NODE_KERNEL)
			(*node)->has_namesake = names_has_namesake(profile, (*node)->text);
	profile->info.node_count = vector_count(&profile->stacks.nodes);
	return err;
}

void stacks_free(struct stacks *stacks)
{
	vector_free(&stacks->nodes);
	map_free(&stacks->tree, NULL);
	map_free(&stacks->texts, NULL);
	map_free(&stacks->of_callers, NULL);
	map_free(&stacks->of_offsets, NULL);
}

const struct gputap_node *gputap_profile_node(const struct gputap_profile *profile, size_t index)
{
	struct gputap_node *const *node = vector_at(&profile->stacks.nodes, index);

	return node ? *node : NULL;
}
