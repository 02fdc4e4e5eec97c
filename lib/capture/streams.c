// SPDX-License-Identifier: MIT
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "capture/streams.h"
#include "base/error.h"

/* A known_stream begins with its info, so an info alone serves as a key. */
static int compare_uuids(const void *left, const void *right)
{
	const struct gputap_stream_info *a = left, *b = right;

	return memcmp(a->uuid, b->uuid, sizeof(a->uuid));
}

static void describe(struct known_stream *known, const struct gputap_capture_stream *stream)
{
	known->info = *stream->info;
	snprintf(known->host, sizeof(known->host), "%s", stream->host);
	known->public = *stream;
	known->public.info = &known->info;
	known->public.host = known->host;
	known->public.definitions = NULL;
}

/* The name of the first property in which the two differ, or NULL. */
static const char *difference(const struct gputap_capture_stream *left,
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

int streams_learn(void **set, const struct gputap_capture_stream *stream, size_t bytes,
		  struct known_stream **known)
{
	struct known_stream **found = tfind(stream->info, set, compare_uuids);
	const char *differs;

	if (!found) {
		struct known_stream *made = calloc(1, bytes);

		if (!made)
			return gputap_fail_memory();
		describe(made, stream);
		if (!tsearch(made, set, compare_uuids)) {
			free(made);
			return gputap_fail_memory();
		}
		*known = made;
		return 1;
	}

	*known = *found;
	differs = difference(&(*known)->public, stream);
	if (differs)
		return gputap_fail(-EBADMSG, "two descriptions of one stream disagree on its %s",
				   differs);
	if (stream->described && !(*known)->public.described)
		describe(*known, stream);
	return 0;
}
