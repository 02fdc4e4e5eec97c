// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <search.h>
#include <string.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/stacks.h"
#include "util/text.h"

static int compare_nodes(const void *left, const void *right)
{
	const struct node *a = left, *b = right;
	int result = ORDER((uintptr_t)a->parent, (uintptr_t)b->parent) ?: ORDER(a->kind, b->kind);

	return result ?: ORDER(a->number, b->number) ?: compare_texts(a->text, b->text);
}

static struct node *child(struct stacks *stacks, struct node *parent, enum node_kind kind,
			  const char *text, uint64_t number)
{
	const struct node key = { .parent = parent,
				  .kind = kind,
				  .text = text,
				  .number = number,
				  .index = stacks->count };
	struct node **found = tfind(&key, &stacks->tree, compare_nodes), *node;

	if (found)
		return *found;
	node = xalloc(malloc(sizeof(*node)));
	*node = key;
	xalloc(tsearch(node, &stacks->tree, compare_nodes));
	stacks->nodes = cli_grow(stacks->nodes, stacks->count, sizeof(void *));
	stacks->nodes[stacks->count++] = node;
	return node;
}

static struct node *find_leaf(struct stacks *stacks, const struct gputap_profile_row *row)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	struct node *node;
	size_t count;

	if (!row->kernel) {
		node = child(stacks, NULL, NODE_KERNEL,
			     row->ambiguous ? AMBIGUOUS_NAME : UNKNOWN_NAME, 0);
		node = child(stacks, node, NODE_ADDRESS, NULL, row->stalls.ip);
		node->why_no_line = "in no known kernel";
		return node;
	}

	node = child(stacks, NULL, NODE_KERNEL, shown_name(stacks->request, row->kernel->name), 0);
	count = shown_frames(stacks->request, row->kernel, row->offset, frames);
	if (!count) {
		if (!is_runtime_code(row->kernel))
			node = child(stacks, node, NODE_ADDRESS, NULL, row->offset);
		node->why_no_line = why_no_line(row->kernel->why_no_lines);
		return node;
	}
	while (--count)
		node = child(stacks, node, NODE_FUNCTION,
			     shown_name(stacks->request, frames[count - 1].function), 0);
	return child(stacks, node, NODE_LINE, frames[0].file, frames[0].line);
}

struct node *stacks_add(struct stacks *stacks, const struct gputap_profile_row *row)
{
	struct node *leaf = request_wants(stacks->request, row) ? find_leaf(stacks, row) : NULL;
	unsigned int i;

	for (i = 0; leaf && i < GPUTAP_STALL_COUNTS; i++)
		leaf->counts[i] += row->stalls.count[i];
	return leaf;
}

void stacks_add_profile(struct stacks *stacks, const struct gputap_profile *profile)
{
	const struct gputap_profile_row *row;
	size_t i;

	for (i = 0; (row = gputap_profile_row(profile, i)); i++)
		stacks_add(stacks, row);
}

char *node_label(const struct node *node)
{
	if (node->kind == NODE_ADDRESS)
		return xasprintf("0x%" PRIx64, node->number);
	if (node->kind == NODE_LINE)
		return xasprintf("%s:%" PRIu64, basename(node->text), node->number);
	return xstrdup(node->text);
}

void stacks_free(struct stacks *stacks)
{
	tdestroy(stacks->tree, free);
	free(stacks->nodes);
}
