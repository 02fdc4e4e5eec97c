// SPDX-License-Identifier: MIT
/*
 * Sorts stall samples by kernel. A stream's slices are summed for as long as the same code stays
 * loaded, so an IP is looked up once for each such epoch and not for each slice.
 */
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"
#include "base/error.h"

struct pending {
	struct scene scene; /* of its latest slice */
	struct epoch epoch;
	struct gputap_sums *sums;
};

static bool same_owner(const struct owner *a, const struct owner *b)
{
	return a->kernel == b->kernel && a->base == b->base && a->ambiguous == b->ambiguous;
}

static int show_rows(struct gputap_profile *profile, const struct scene *scene,
		     const struct gputap_stall_row *rows, size_t count)
{
	const struct gputap_stream_info *info = scene->stream->info;
	struct gputap_profile_row row = {
		.size = sizeof(row),
		.host = scene->stream->host,
		.device = info->device.text,
		.tile = info->tile,
	};
	const struct owner *owners = profile->owners.data;
	size_t i;
	int err = 0;

	for (i = 0; i < count && !err; i++)
		err = profile_fill_row(&row, info->layout, &owners[i], &rows[i]) ?:
			      buffer_append(&profile->shown, &row, sizeof(row));
	return err;
}

static int settle(struct gputap_profile *profile, struct pending *pending)
{
	size_t count, first, end;
	const struct gputap_stall_row *rows = gputap_sums_rows(pending->sums, &count);
	int err = buffer_reserve(&profile->owners, count * sizeof(struct owner));
	struct owner *owners = profile->owners.data;
	struct gputap_sums *sums;

	if (err || !count)
		return err;
	find_owners(&profile->programs, &pending->scene, rows, count, owners);
	for (first = 0; first < count && !err; first = end) {
		for (end = first; end < count && same_owner(&owners[first], &owners[end]); end++)
			;
		err = profile_sums(profile, pending->scene.stream, &owners[first], &sums) ?:
			      gputap_sums_add_rows(sums, rows + first, end - first);
	}
	if (!err && profile->opts.observe)
		err = show_rows(profile, &pending->scene, rows, count);
	gputap_sums_reset(pending->sums);
	return err;
}

static int find_pending(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
			struct pending **found)
{
	struct pending made = { .scene.stream = stream }, *list = profile->pending.data;
	size_t i = buffer_count(&profile->pending, made);
	int err;

	while (i--) {
		*found = &list[i];
		if (list[i].scene.stream == stream)
			return 0;
	}
	err = gputap_sums_create(stream->info->layout, &made.sums) ?:
		      buffer_append(&profile->pending, &made, sizeof(made));
	if (err) {
		gputap_sums_destroy(made.sums);
		return err;
	}
	*found = (struct pending *)((char *)profile->pending.data + profile->pending.bytes) - 1;
	return 0;
}

int attribute_slice(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		    struct gputap_reader *reader, const struct gputap_item *item)
{
	const struct epoch epoch = programs_epoch(&profile->programs, item);
	struct pending *pending;
	struct gputap_sums *sums;
	int err;

	if (!profile->programs.mapping_count && !profile->opts.observe)
		return profile_sums(profile, stream, &(struct owner){}, &sums) ?:
			       gputap_reader_sum(reader, sums);

	err = find_pending(profile, stream, &pending);
	if (!err && memcmp(&epoch, &pending->epoch, sizeof(epoch)) != 0)
		err = settle(profile, pending);
	if (err)
		return err;
	pending->epoch = epoch;
	pending->scene = (struct scene){ stream, item->capture_id, item->slice->from_ns,
					 item->slice->to_ns };
	err = gputap_reader_sum(reader, pending->sums);
	return !err && profile->opts.observe ? settle(profile, pending) : err;
}

int attribute_finish(struct gputap_profile *profile, bool keep)
{
	struct pending *list = profile->pending.data;
	size_t i;
	int err = 0;

	for (i = 0; i < buffer_count(&profile->pending, *list); i++) {
		if (keep && !err)
			err = settle(profile, &list[i]);
		gputap_sums_destroy(list[i].sums);
	}
	profile->pending.bytes = 0;
	return err;
}
