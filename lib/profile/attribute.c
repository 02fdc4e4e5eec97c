// SPDX-License-Identifier: MIT
/*
 * Sorts stall samples by kernel and process. A stream's slices are summed for as long as the same
 * code stays loaded and the same processes stay busy, so an IP is not resolved for each slice.
 */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "profile/profile.h"

/* The samples of one stream, with one epoch and one verdict, whose IPs have yet to be resolved. */
struct pending_sums {
	const struct gputap_capture_stream *stream;
	struct slice_context context; /* of the latest slice */
	uint64_t previous_ns; /* when the one before that ended */
	struct epoch epoch;
	uint64_t time_ns; /* of their interval */
	struct verdict verdict;
	struct gputap_sums *sums;
};

/* An observer and a timeline need the rows of each slice, and not only those of each epoch. */
static bool needs_slice_rows(const struct gputap_profile *profile)
{
	return profile->opts.observe || profile->opts.max_bins;
}

/* The share of a caller's time differs from slice to slice. */
static bool resolves_each_slice(const struct gputap_profile *profile, const struct capture *capture)
{
	return needs_slice_rows(profile) ||
	       (splits_by_caller(profile) && vector_count(&capture->machine->timed_launches));
}

static bool same_symbol(const struct ip_symbol *a, const struct ip_symbol *b)
{
	return a->kernel == b->kernel && a->base == b->base && a->ambiguous == b->ambiguous &&
	       a->process == b->process && a->attribution == b->attribution &&
	       a->has_several_processes == b->has_several_processes &&
	       a->may_be_wanted == b->may_be_wanted && a->phase.name == b->phase.name &&
	       a->phase.is_wanted == b->phase.is_wanted && a->phase.members == b->phase.members;
}

/* Samples that the filter by PID leaves out still get sums if they may be of a wanted process. */
static bool is_left_out(const struct gputap_profile *profile, const struct ip_symbol *symbol)
{
	return !symbol->phase.is_wanted || (profile->opts.pid_count && !symbol->may_be_wanted);
}

struct destination {
	struct gputap_profile *profile;
	const struct gputap_capture_stream *stream;
	uint64_t time_ns;
};

static int add_samples(void *context, const struct ip_symbol *symbol,
		       const struct gputap_stall_row *stalls, size_t count)
{
	const struct destination *to = context;
	struct gputap_sums *sums;
	int err = rows_find_sums(to->profile, to->stream, symbol, to->time_ns, &sums);

	if (!err)
		err = gputap_sums_add_rows(sums, stalls, count);
	if (!err && needs_slice_rows(to->profile))
		err = rows_append(to->profile, &to->profile->slice_rows, to->stream, symbol, stalls,
				  count);
	return err;
}

/* Counts the samples of @count IPs that all lie in @symbol. */
static int add_to_kernel(struct gputap_profile *profile, const struct pending_sums *pending,
			 const struct ip_symbol *symbol, const struct gputap_stall_row *stalls,
			 size_t count)
{
	struct destination to = { profile, pending->stream, pending->time_ns };

	if (is_left_out(profile, symbol))
		return 0;
	if (!symbol->kernel || !splits_by_caller(profile))
		return add_samples(&to, symbol, stalls, count);
	return callers_split(profile, &pending->context, *symbol, stalls, count, add_samples, &to);
}

static int flush_pending(struct gputap_profile *profile, const struct pending_sums *pending)
{
	size_t count, first, end;
	const struct gputap_stall_row *stalls = gputap_sums_rows(pending->sums, &count);
	int err = vector_resize(&profile->ip_symbols, count, sizeof(struct ip_symbol));
	struct ip_symbol *symbols = vector_items(&profile->ip_symbols);

	if (err || !count)
		return err;
	resolve_ips(&profile->programs, &pending->context, &pending->verdict, stalls, count,
		    symbols);
	if (splits_by_caller(profile))
		err = callers_set_slice(profile, &pending->context, pending->previous_ns);
	for (first = 0; first < count && !err; first = end) {
		end = first + 1;
		while (end < count && same_symbol(&symbols[first], &symbols[end]))
			end++;
		err = add_to_kernel(profile, pending, &symbols[first], stalls + first, end - first);
	}
	gputap_sums_reset(pending->sums);
	return err;
}

static int find_pending(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
			struct pending_sums **found)
{
	struct pending_sums added = { .stream = stream }, *pending;
	struct vector *list = &profile->pending_sums;
	int err;

	vector_for_each(pending, list) {
		*found = pending;
		if (pending->stream == stream)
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

/* Sets profile->verdict, and notes who is to blame if the samples are not sure. */
static int judge(struct gputap_profile *profile, const struct slice_context *context)
{
	struct verdict *verdict = &profile->verdict;
	const int err = activity_judge(&profile->programs, context, verdict);
	struct process *const *process;

	vector_for_each(process, &verdict->unlogged)
		(*process)->public.lacked_log = 1;
	profile->info.has_unnamed_clients |= verdict->has_unnamed;
	return err;
}

static bool has_code(const struct gputap_profile *profile, const struct capture *capture)
{
	return vector_count(&capture->machine->mappings) ||
	       vector_count(&capture->imported_mappings) ||
	       vector_count(&profile->programs.user_mappings);
}

/* With no code known, what holds for one IP holds for all. */
static int add_without_code(struct gputap_profile *profile,
			    const struct gputap_capture_stream *stream,
			    const struct slice_context *context, struct gputap_reader *reader)
{
	const struct gputap_stall_row any = {};
	struct gputap_sums *sums;
	struct ip_symbol symbol;
	int err;

	resolve_ips(&profile->programs, context, &profile->verdict, &any, 1, &symbol);
	if (is_left_out(profile, &symbol))
		return 0;
	err = rows_find_sums(profile, stream, &symbol,
			     interval_of(profile, context->capture, context->to_ns), &sums);
	return err ?: gputap_reader_sum(reader, sums);
}

int attribute_slice(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		    const struct slice_context *context, struct gputap_reader *reader)
{
	const uint64_t time_ns = interval_of(profile, context->capture, context->to_ns);
	const struct epoch epoch = epoch_of(context);
	struct pending_sums *pending;
	struct verdict spare;
	int err = judge(profile, context);

	if (!err && !has_code(profile, context->capture) && !needs_slice_rows(profile))
		return add_without_code(profile, stream, context, reader);

	if (!err)
		err = find_pending(profile, stream, &pending);
	if (!err &&
	    (memcmp(&epoch, &pending->epoch, sizeof(epoch)) != 0 || time_ns != pending->time_ns ||
	     !verdicts_agree(&profile->verdict, &pending->verdict)))
		err = flush_pending(profile, pending);
	if (err)
		return err;
	pending->epoch = epoch;
	pending->time_ns = time_ns;
	pending->previous_ns = pending->context.to_ns;
	pending->context = *context;
	spare = pending->verdict;
	pending->verdict = profile->verdict;
	profile->verdict = spare;

	err = gputap_reader_sum(reader, pending->sums);
	if (!err && resolves_each_slice(profile, context->capture))
		err = flush_pending(profile, pending);
	return err;
}

int attribute_sums(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		   const struct slice_context *context, struct gputap_sums *sums)
{
	struct pending_sums pending = { .stream = stream, .context = *context, .sums = sums };
	const int err = judge(profile, context);

	pending.verdict = profile->verdict;
	return err ?: flush_pending(profile, &pending);
}

int attribute_finish(struct gputap_profile *profile, bool keep)
{
	struct pending_sums *pending;
	int err = 0;

	vector_for_each(pending, &profile->pending_sums) {
		if (keep && !err)
			err = flush_pending(profile, pending);
		gputap_sums_destroy(pending->sums);
		verdict_free(&pending->verdict);
	}
	vector_truncate(&profile->pending_sums, 0);
	return err;
}
