// SPDX-License-Identifier: MIT
#include <stdio.h>
#include <string.h>

#include "capture/streams.h"
#include "base/error.h"

static void copy_description(struct known_stream *known, const struct gputap_capture_stream *stream)
{
	known->info = *stream->info;
	snprintf(known->host, sizeof(known->host), "%s", stream->host);
	known->public = *stream;
	known->public.info = &known->info;
	known->public.host = known->host;
	known->public.definitions = NULL;
}

/* The name of the first property in which the two differ, or NULL. */
static const char *find_difference(const struct gputap_capture_stream *left,
				   const struct gputap_capture_stream *right)
{
	const struct gputap_stream_info *a = left->info, *b = right->info;

	if (a->unit != b->unit)
		return "unit";
	if (a->layout != b->layout)
		return "layout";
	if (!left->described || !right->described)
		return NULL;
	if (strcmp(left->host, right->host) != 0)
		return "host";
	if (strcmp(a->device.text, b->device.text) != 0 || a->pci_id != b->pci_id)
		return "device";
	if (a->tile != b->tile)
		return "tile";
	if (memcmp(a->metric_set, b->metric_set, sizeof(a->metric_set)) != 0)
		return "metric set";
	if (a->period_cycles != b->period_cycles)
		return "period";
	if (a->clock_hz != b->clock_hz)
		return "clock";
	return a->mode != b->mode ? "mode" : NULL;
}

int streams_learn(struct map *streams, const struct gputap_capture_stream *stream, size_t bytes,
		  struct known_stream **known)
{
	const char *differs;
	int added;

	added = map_add(streams, stream->info->uuid, sizeof(stream->info->uuid), bytes, known);
	if (added > 0)
		copy_description(*known, stream);
	if (added)
		return added;

	differs = find_difference(&(*known)->public, stream);
	if (differs)
		return gputap_fail(-EBADMSG, "two descriptions of one stream disagree on its %s",
				   differs);
	if (stream->described && !(*known)->public.described)
		copy_description(*known, stream);
	return 0;
}
