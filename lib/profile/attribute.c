// SPDX-License-Identifier: MIT
/*
 * Sorts stall samples by kernel. A stream's slices are summed for as long as the same code stays
 * loaded, so an IP is resolved once for each such epoch and not for each slice.
 */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "profile/profile.h"

/* The samples of one stream, in one epoch, whose IPs have yet to be resolved. */
struct pending_sums {
	struct slice_context context; /* of the latest slice */
	struct epoch epoch;
	struct gputap_sums *sums;
};

/* An observer and a timeline need the rows of each slice, and not only those of each epoch. */
static bool needs_slice_rows(const struct gputap_profile *profile)
{
	return profile->opts.observe || profile->opts.max_bins;
}

static bool same_symbol(const struct ip_symbol *a, const struct ip_symbol *b)
{
	return a->kernel == b->kernel && a->base == b->base && a->ambiguous == b->ambiguous;
}

static int add_slice_rows(struct gputap_profile *profile,
			  const struct gputap_capture_stream *stream,
			  const struct ip_symbol *symbol, const struct gputap_stall_row *stalls,
			  size_t count)
{
	struct gputap_profile_row row = {
		.size = sizeof(row),
		.host = stream->host,
		.device = stream->info->device.text,
		.tile = stream->info->tile,
	};
	size_t i;
	int err = 0;

	for (i = 0; i < count && !err; i++) {
		err = rows_fill(&row, stream->info->layout, symbol, &stalls[i]);
		if (!err)
			err = vector_push(&profile->slice_rows, &row);
	}
	return err;
}

/* Counts the samples of @count IPs that all lie in @symbol. */
static int add_to_kernel(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
			 const struct ip_symbol *symbol, const struct gputap_stall_row *stalls,
			 size_t count)
{
	struct gputap_sums *sums;
	int err = rows_find_sums(profile, stream, symbol, &sums);

	if (!err)
		err = gputap_sums_add_rows(sums, stalls, count);
	if (!err && needs_slice_rows(profile) && filter_passes_kernel(profile, symbol->kernel))
		err = add_slice_rows(profile, stream, symbol, stalls, count);
	return err;
}

static int flush_pending(struct gputap_profile *profile, struct pending_sums *pending)
{
	size_t count, first, end;
	const struct gputap_stall_row *stalls = gputap_sums_rows(pending->sums, &count);
	int err = vector_resize(&profile->ip_symbols, count, sizeof(struct ip_symbol));
	struct ip_symbol *symbols = vector_items(&profile->ip_symbols);

	if (err || !count)
		return err;
	resolve_ips(&profile->programs, &pending->context, stalls, count, symbols);
	for (first = 0; first < count && !err; first = end) {
		end = first + 1;
		while (end < count && same_symbol(&symbols[first], &symbols[end]))
			end++;
		err = add_to_kernel(profile, pending->context.stream, &symbols[first],
				    stalls + first, end - first);
	}
	gputap_sums_reset(pending->sums);
	return err;
}

static int find_pending(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
			struct pending_sums **found)
{
	struct pending_sums added = { .context.stream = stream }, *pending;
	struct vector *list = &profile->pending_sums;
	int err;

	vector_for_each(pending, list) {
		*found = pending;
		if (pending->context.stream == stream)
			return 0;
	}
	err = gputap_sums_create(stream->info->layout, &added.sums);
	if (!err)
		err = vector_push(list, &added);
	if (err) {
		gputap_sums_destroy(added.sums);
		return err;
	}
	*found = vector_at(list, vector_count(list) - 1);
	return 0;
}

/* With no code known, there is nothing to resolve. */
static int add_as_unknown(struct gputap_profile *profile,
			  const struct gputap_capture_stream *stream, struct gputap_reader *reader)
{
	struct gputap_sums *sums;
	const int err = rows_find_sums(profile, stream, &(struct ip_symbol){}, &sums);

	if (err)
		return err;
	return gputap_reader_sum(reader, sums);
}

int attribute_slice(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		    struct gputap_reader *reader, const struct gputap_item *item)
{
	const struct epoch epoch = programs_epoch(&profile->programs, item);
	struct pending_sums *pending;
	int err;

	if (!map_count(&profile->programs.mappings) && !needs_slice_rows(profile))
		return add_as_unknown(profile, stream, reader);

	err = find_pending(profile, stream, &pending);
	if (!err && memcmp(&epoch, &pending->epoch, sizeof(epoch)) != 0)
		err = flush_pending(profile, pending);
	if (err)
		return err;
	pending->epoch = epoch;
	pending->context = slice_context_of(stream, item);
	err = gputap_reader_sum(reader, pending->sums);
	if (!err && needs_slice_rows(profile))
		err = flush_pending(profile, pending);
	return err;
}

int attribute_finish(struct gputap_profile *profile, bool keep)
{
	struct pending_sums *pending;
	int err = 0;

	vector_for_each(pending, &profile->pending_sums) {
		if (keep && !err)
			err = flush_pending(profile, pending);
		gputap_sums_destroy(pending->sums);
	}
	vector_truncate(&profile->pending_sums, 0);
	return err;
}
