// SPDX-License-Identifier: MIT
/* Samples as a tree: kernel, each inlined function, line. A node stands for the path to it. */
#include <string.h>

#include "base/error.h"
#include "profile/profile.h"
#include "profile/sum.h"

struct node_key {
	uint64_t kind;
	uint64_t number;
	const struct gputap_node *parent;
	const char *text; /* from stacks.texts, so the pointer stands for the text */
};

/* Replaces *@node, which is NULL for the root, with its child. The child is added if it is new. */
static int descend(struct stacks *stacks, struct gputap_node **node, enum gputap_node_kind kind,
		   const char *text, uint64_t number)
{
	struct node_key key = { .kind = kind, .number = number, .parent = *node };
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
		.number = number,
		.index = vector_count(&stacks->nodes),
		.kind = kind,
	};
	return vector_push(&stacks->nodes, node);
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

static int find_leaf(struct gputap_profile *profile, const struct gputap_profile_row *row,
		     struct gputap_node **node)
{
	const char *kernel = row->ambiguous ? GPUTAP_AMBIGUOUS_NAME : GPUTAP_UNKNOWN_NAME;
	int err;

	if (row->kernel)
		kernel = shown_name(profile, row->kernel->name);
	*node = NULL;
	err = descend(&profile->stacks, node, GPUTAP_NODE_KERNEL, kernel, 0);
	if (err || (profile->opts.flags & GPUTAP_PROFILE_KERNEL_STACKS))
		return err;
	if (row->kernel)
		return descend_in_kernel(profile, row, node);
	return descend(&profile->stacks, node, GPUTAP_NODE_IP, NULL, row->stalls.ip);
}

int stacks_add(struct gputap_profile *profile, const struct gputap_profile_row *row,
	       struct gputap_node **leaf)
{
	const int err = find_leaf(profile, row, leaf);

	if (err)
		return err;
	(*leaf)->is_leaf = 1;
	(*leaf)->samples += row->samples;
	sum_stalls((*leaf)->counts, row->stalls.count, GPUTAP_STALL_SLOTS);
	return 0;
}

int stacks_finish(struct gputap_profile *profile)
{
	const uint32_t flags = GPUTAP_PROFILE_STACKS | GPUTAP_PROFILE_KERNEL_STACKS;
	const struct gputap_profile_row *row;
	struct gputap_node *leaf;
	int err = 0;

	if ((profile->opts.flags & flags) && !profile->opts.max_bins)
		vector_for_each(row, &profile->rows)
			if (!err)
				err = stacks_add(profile, row, &leaf);
	profile->info.node_count = vector_count(&profile->stacks.nodes);
	return err;
}

void stacks_free(struct stacks *stacks)
{
	vector_free(&stacks->nodes);
	map_free(&stacks->tree, NULL);
	map_free(&stacks->texts, NULL);
}

const struct gputap_node *gputap_profile_node(const struct gputap_profile *profile, size_t index)
{
	struct gputap_node *const *node = vector_at(&profile->stacks.nodes, index);

	return node ? *node : NULL;
}
