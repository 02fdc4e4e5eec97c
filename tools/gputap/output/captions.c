// SPDX-License-Identifier: MIT
/* Captions that the page, folded stacks and Perfetto share. */
#include <inttypes.h>
#include <string.h>

#include "output/captions.h"
#include "util/alloc.h"
#include "util/quantity.h"

char *node_caption(const struct gputap_node *node)
{
	if (node->kind == GPUTAP_NODE_OFFSET || node->kind == GPUTAP_NODE_IP)
		return xasprintf("0x%" PRIx64, node->number);
	if (node->kind == GPUTAP_NODE_LINE)
		return xasprintf("%s:%" PRIu64, basename(node->text), node->number);
	return xstrdup(node->text);
}

char *series_place(const struct gputap_series *series)
{
	if (series->tile && series->tile != GPUTAP_TILE_UNKNOWN)
		return xasprintf("%s %s tile %" PRIu32, series->host, series->device, series->tile);
	return xasprintf("%s %s", series->host, series->device);
}

char *annotation_caption(const struct gputap_annotation *annotation)
{
	switch (annotation->kind) {
	case GPUTAP_ANNOTATION_LOSS:
		return xasprintf("%s records lost just before, %s hardware overflows",
				 format_count(annotation->lost_records).text,
				 format_count(annotation->hardware_overflows).text);
	case GPUTAP_ANNOTATION_GAP:
		return xasprintf("not sampled: %s", annotation->text);
	case GPUTAP_ANNOTATION_IDLE:
		return xasprintf("%s was idle for %s",
				 *annotation->text ? annotation->text : "the GPU",
				 format_time(annotation->to_ns - annotation->from_ns).text);
	case GPUTAP_ANNOTATION_MORE:
		return xstrdup("more losses and marks than can be shown");
	default:
		return xstrdup(annotation->text);
	}
}
