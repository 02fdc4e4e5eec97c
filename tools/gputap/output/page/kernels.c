// SPDX-License-Identifier: MIT
/* The page's kernels. One of them can have a node below each of its callers, and launches. */
#include <inttypes.h>
#include <string.h>

#include "base/util.h"
#include "output/captions.h"
#include "output/page/lists.h"
#include "output/page/parts.h"
#include "output/report/labels.h"
#include "util/alloc.h"
#include "util/text.h"

/* The browser picks the widest label that fits. Those of one width differ from each other. */
static const int label_columns[] = { 60, 40, 26, 12 };

/* A value of page.kernels. */
struct page_kernel {
	size_t index;
	char *name;
	const struct gputap_kernel *code;
	bool is_in_doubt;
};

size_t page_kernel(struct page *page, const struct gputap_node *node)
{
	char *key = xasprintf("%u %u %" PRIx64 " %s", node->kind, node->is_contended,
			      node->code ? node->code->identity : node->number, node->text);
	struct gputap_node whole = *node;
	struct page_kernel *kernel;

	if (xalloc_check(map_add(&page->kernels, key, strlen(key), sizeof(*kernel), &kernel))) {
		/* Only the share of each caller can be an estimate. */
		whole.split = GPUTAP_SPLIT_NONE;
		kernel->index = map_count(&page->kernels) - 1;
		kernel->name = node_caption(&whole);
		kernel->code = node->code;
		kernel->is_in_doubt = node->is_contended || node->kind == GPUTAP_NODE_PROCESS;
	}
	free(key);
	return kernel->index;
}

static json_t *describe_kernel(const struct page_kernel *kernel)
{
	const struct gputap_kernel_properties *known =
		kernel->code ? gputap_kernel_properties(kernel->code) : NULL;
	json_t *item = xalloc(json_pack("{s:o, s:b, s:[]}", "name", text_to_json(kernel->name),
					"inDoubt", kernel->is_in_doubt, "labels"));

	if (known) {
		set_member(item, "simdWidth", count_to_json(known->simd_width));
		set_member(item, "registers", count_to_json(known->registers));
		set_member(item, "spillBytes", count_to_json(known->spill_bytes));
		set_member(item, "localMemoryBytes", count_to_json(known->local_memory_bytes));
	}
	return item;
}

static void free_kernel(void *value)
{
	struct page_kernel *kernel = value;

	free(kernel->name);
}

void page_add_kernels(struct page *page)
{
	json_t *list = add_list(page->data, "kernels");
	struct labels labels = { .kind = LABEL_NAME };
	const struct page_kernel *kernel;
	size_t i;

	map_for_each(kernel, &page->kernels) {
		append_element(list, describe_kernel(kernel));
		labels_add(&labels, kernel->name);
	}
	for (i = 0; i < ARRAY_SIZE(label_columns); i++) {
		labels_fit(&labels, label_columns[i]);
		map_for_each(kernel, &page->kernels)
			append_element(json_object_get(json_array_get(list, kernel->index),
						       "labels"),
				       text_to_json(labels_get(&labels, kernel->name)));
	}
	labels_free(&labels);
	map_free(&page->kernels, free_kernel);
}
