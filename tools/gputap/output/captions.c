// SPDX-License-Identifier: MIT
/* Captions that the page, folded stacks and Perfetto share. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "output/captions.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/quantity.h"

struct module_name module_name(uint32_t module)
{
	struct module_name name = {};

	if (module)
		snprintf(name.text, sizeof(name.text), "%08" PRIx32, module);
	return name;
}

static char *kernel_caption(const struct gputap_node *node)
{
	const char *mark = node->is_contended ? "[contended] " : "";
	const char *estimate = node->split == GPUTAP_SPLIT_BY_LAUNCHES ? "[estimate] " : "";

	if (node->has_namesake)
		return xasprintf("%s%s%s [%s]", estimate, mark, node->text,
				 module_name(node->module).text);
	return xasprintf("%s%s%s", estimate, mark, node->text);
}

static char *other_caption(const struct gputap_node *node)
{
	char *process = process_caption(node->text, node->number);
	char *caption = xasprintf("[other] %s", process);

	free(process);
	return caption;
}

char *node_caption(const struct gputap_node *node)
{
	if (node->kind == GPUTAP_NODE_KERNEL)
		return kernel_caption(node);
	if (node->kind == GPUTAP_NODE_PROCESS)
		return other_caption(node);
	if (node->kind == GPUTAP_NODE_OFFSET || node->kind == GPUTAP_NODE_IP)
		return xasprintf("0x%" PRIx64, node->number);
	if (node->kind == GPUTAP_NODE_LINE)
		return xasprintf("%s:%" PRIu64, basename(node->text), node->number);
	return xstrdup(node->text);
}

char *without_semicolons(char *text)
{
	char *at = text;

	while ((at = strchr(at, ';')))
		*at = ',';
	return text;
}

char *series_place(const struct gputap_series *series)
{
	char tile[24] = "";

	if (series->tile && series->tile != GPUTAP_TILE_UNKNOWN)
		snprintf(tile, sizeof(tile), " tile %" PRIu32, series->tile);
	return xasprintf("%s %s%s%s%s", series->host, series->device, tile,
			 series->media_set ? ", " : "", series->media_set ?: "");
}

char *annotation_caption(const struct gputap_annotation *annotation)
{
	static const char *const plurals[] = { [GPUTAP_ANNOTATION_LOSS] = "losses",
					       [GPUTAP_ANNOTATION_GAP] = "gaps",
					       [GPUTAP_ANNOTATION_PHASE] = "marks",
					       [GPUTAP_ANNOTATION_IDLE] = "idle times" };

	switch (annotation->kind) {
	case GPUTAP_ANNOTATION_LOSS:
		return xasprintf("%s record%s lost just before, %s hardware overflow%s",
				 format_count(annotation->lost_records).text,
				 annotation->lost_records == 1 ? "" : "s",
				 format_count(annotation->hardware_overflows).text,
				 annotation->hardware_overflows == 1 ? "" : "s");
	case GPUTAP_ANNOTATION_GAP:
		return xasprintf("not sampled: %s", annotation->text);
	case GPUTAP_ANNOTATION_IDLE:
		return xasprintf("%s was idle for %s",
				 *annotation->text ? annotation->text : "the GPU",
				 format_time(annotation->to_ns - annotation->from_ns).text);
	case GPUTAP_ANNOTATION_MORE:
		return xasprintf("more %s than can be shown", plurals[annotation->more_kind]);
	default:
		return xstrdup(annotation->text);
	}
}
