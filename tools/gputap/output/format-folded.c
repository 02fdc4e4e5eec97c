// SPDX-License-Identifier: MIT
/* Folded stacks, as flamegraph.pl reads them. The stall reason is the last frame. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "output/format.h"
#include "util/alloc.h"
#include "util/stacks.h"
#include "util/text.h"

static char *frame_text(const struct node *node)
{
	char *label = node_label(node), *text = text_escape(label), *at;

	/* The format has no escape for its separator. */
	while ((at = strchr(text, ';')))
		*at = ',';
	free(label);
	return text;
}

void format_folded(const struct report *report)
{
	struct stacks stacks = { .request = report->request };
	unsigned int stall;
	char **paths;
	size_t i;

	stacks_add_profile(&stacks, report->profile);
	paths = xalloc(calloc(stacks.count + 1, sizeof(*paths)));
	for (i = 0; i < stacks.count; i++) {
		const struct node *node = stacks.nodes[i];
		char *frame = frame_text(node);

		paths[i] = xasprintf("%s%s;", node->parent ? paths[node->parent->index] : "",
				     frame);
		free(frame);
		for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++)
			if (node->counts[stall])
				printf("%s%s %" PRIu64 "\n", paths[i], gputap_stall_name(stall),
				       node->counts[stall]);
	}
	while (i)
		free(paths[--i]);
	free(paths);
	stacks_free(&stacks);
}
