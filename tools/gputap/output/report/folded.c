// SPDX-License-Identifier: MIT
/* Folded stacks, as flamegraph.pl reads them. The stall reason is the last frame. */
#include <inttypes.h>
#include <string.h>

#include "output/captions.h"
#include "output/report/report.h"
#include "util/alloc.h"
#include "util/text.h"

/* The text of one frame, to free(). */
static char *frame_text(const struct gputap_node *node)
{
	char *caption = node_caption(node), *text = without_semicolons(text_escape(caption));

	free(caption);
	return text;
}

void report_print_folded(const struct report *report)
{
	/* For each node, the frames from the root to it. */
	char **stacks = xalloc(calloc(report->info->node_count + 1, sizeof(*stacks)));
	const struct gputap_node *node;
	unsigned int stall;
	size_t i;

	for (i = 0; (node = gputap_profile_node(report->profile, i)); i++) {
		char *frame = frame_text(node);

		stacks[i] = xasprintf("%s%s;", node->parent ? stacks[node->parent->index] : "",
				      frame);
		free(frame);
		for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++)
			if (node->counts[stall])
				printf("%s%s %" PRIu64 "\n", stacks[i], gputap_stall_name(stall),
				       node->counts[stall]);
	}
	while (i)
		free(stacks[--i]);
	free(stacks);
}
