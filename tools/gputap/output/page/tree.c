// SPDX-License-Identifier: MIT
/* The tree of the flame graph, and the reasons and causes below its leaves. */
#include "output/captions.h"
#include "output/page/lists.h"
#include "output/page/parts.h"
#include "util/alloc.h"
#include "util/profile/hints.h"
#include "util/stalls.h"

struct tree {
	struct numbers nodes;
	json_t *texts;
	struct map text_indexes;
};

static void add_text(struct tree *tree, const char *text)
{
	numbers_add(&tree->nodes, (int64_t)index_of_text(tree->texts, &tree->text_indexes, text));
}

/* Ends the sentence "The samples are ...". */
static const char *why_leaf_has_no_line(const struct gputap_node *leaf)
{
	if (leaf->kind == GPUTAP_NODE_PROCESS)
		return "of other processes, whose code is not known";
	return leaf->kind == GPUTAP_NODE_IP ? "in no known kernel" :
					      why_no_line(leaf->why_no_lines);
}

/* Adds the columns parent, label, kernel, file, line and whyNoLine. Each is -1 where it has no value. */
static void add_node(struct page *page, struct tree *tree, const struct gputap_node *node)
{
	const bool is_kernel = node->kind == GPUTAP_NODE_KERNEL ||
			       node->kind == GPUTAP_NODE_PROCESS;
	const bool is_line = node->kind == GPUTAP_NODE_LINE;
	struct numbers *nodes = &tree->nodes;
	char *caption = node_caption(node);

	numbers_add(nodes, node->parent ? (int64_t)node->parent->index : -1);
	add_text(tree, caption);
	numbers_add(nodes, is_kernel ? (int64_t)page_kernel(page, node) : -1);
	numbers_add(nodes, is_line ? (int64_t)page_source(page, node->text, node->number) : -1);
	numbers_add(nodes, is_line ? (int64_t)node->number : -1);
	if (node->is_leaf && !is_line)
		add_text(tree, why_leaf_has_no_line(node));
	else
		numbers_add(nodes, -1);
	free(caption);
}

static json_t *describe_reason(const char *name, const char *advice)
{
	return json_pack("{s:s, s:s}", "name", name, "advice", advice);
}

void page_add_tree(struct page *page)
{
	json_t *reasons = add_list(page->data, "reasons"), *causes = add_list(page->data, "causes");
	struct tree tree = { .texts = add_list(page->data, "texts") };
	const struct gputap_node *node;
	size_t i;

	numbers_open(&tree.nodes);
	for (i = 0; (node = gputap_profile_node(page->report->profile, i)); i++)
		add_node(page, &tree, node);
	numbers_close(&tree.nodes, page->data, "nodes");
	map_free(&tree.text_indexes, NULL);

	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		append_element(reasons, describe_reason(gputap_stall_name(i), stall_advice(i)));
	for (i = 0; i <= GPUTAP_CAUSE_SEVERAL; i++)
		append_element(causes, describe_reason(gputap_cause_name(i), cause_advice(i)));
}
