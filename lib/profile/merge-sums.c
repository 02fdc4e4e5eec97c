// SPDX-License-Identifier: MIT
/* Decides which slices, readings and gaps count, so that each record counts once, and adds them. */
#include <stdlib.h>

#include "base/error.h"
#include "profile/merge.h"
#include "profile/programs/ranges.h"
#include "profile/sum.h"

/* What of a slice passes the filters. */
struct slice_parts {
	bool contents; /* its samples or deltas are read; samples meet further filters later */
	bool time; /* it is observed, even if none of its samples pass */
	bool records; /* its records are counted */
	bool loss;
};

static struct slice_context context_of(const struct merge *merge, const struct gputap_slice *slice,
				       const struct merged_stream *stream)
{
	return (struct slice_context){ merge->input->capture, &stream->known.info, slice->from_ns,
				       slice->to_ns };
}

static struct slice_parts filter_slice(struct merge *merge, const struct gputap_slice *slice,
				       const struct merged_stream *stream)
{
	const struct capture_clock clock = clock_of(merge, merge->input);
	struct slice_context context = context_of(merge, slice, stream);
	struct gputap_profile *profile = merge->profile;
	struct slice_parts parts = {};

	if (!stream_passes(profile, stream) ||
	    !filter_passes_time(profile, &clock, slice_time(&context)))
		return parts;
	parts.time = filter_passes_phase(profile, clock.machine, context.stream->device.text,
					 context.from_ns, context.to_ns);
	/* While one process is in a phase, another can be outside any. */
	parts.contents = parts.time || (context.stream->unit == GPUTAP_UNIT_STALL &&
					programs_want_phase(&profile->programs, ""));
	if (!parts.time)
		return parts;

	parts.records = filter_may_have_samples(profile, &context);
	/* Lost records are older than the slice, and may be of a kernel that has since gone. */
	parts.loss = (!slice->lost_records && !slice->overflows) ?
			     parts.records :
			     filter_may_have_lost(profile, &context);
	return parts;
}

/*
 * The index
 */

static int index_loss(struct merged_stream *stream, const struct gputap_slice *slice)
{
	const uint64_t end = slice->position + slice->records;
	int err = ranges_add(&stream->recorded, slice->position, end);

	if (!err)
		err = ranges_add(&stream->expected, slice->position - slice->lost_records, end);
	if (!err)
		err = ranges_add(&stream->overflows, slice->overflow_total - slice->overflows,
				 slice->overflow_total);
	if (!err)
		err = ranges_add(&stream->lost_buffers,
				 slice->lost_buffer_total - slice->lost_buffers,
				 slice->lost_buffer_total);
	return err;
}

int merge_index_slice(struct merge *merge, const struct gputap_item *item,
		      struct merged_stream *stream)
{
	const struct gputap_slice *slice = item->slice;
	/*
	 * Of two slices with the same OA reports, prefer that with more pairs: a recorder that has
	 * just joined lacks the pair with the report before its first. Of stall records, prefer more
	 * and shorter slices, since a recorder cuts them where code or a phase changes.
	 */
	const struct range range = { .from = slice->position,
				     .to = slice->position + slice->records,
				     .tag = merge->item_number,
				     .bonus = stream->known.info.unit == GPUTAP_UNIT_OA ?
						      slice->pairs :
						      1 };
	int err = 0;

	if (filter_slice(merge, item->slice, stream).loss)
		err = index_loss(stream, slice);
	if (!err && slice->records)
		err = vector_push(&stream->slices, &range);
	return err;
}

int merge_choose_slices(struct merged_stream *stream)
{
	struct gputap_profile_counts *counts = &stream->sums.counts;
	const struct range *range;
	uint64_t chosen = 0;
	int err = ranges_choose(&stream->slices);

	if (!err)
		err = ranges_add_all(&stream->recorded, &stream->slices);
	if (!err)
		err = ranges_add_all(&stream->expected, &stream->slices);
	if (err)
		return err;

	vector_for_each(range, &stream->slices)
		chosen += range->to - range->from;
	counts->unmerged_records = ranges_union(&stream->recorded) - chosen;
	counts->lost_records = ranges_union(&stream->expected) - chosen;
	counts->hardware_overflows = ranges_union(&stream->overflows);
	counts->lost_buffers = ranges_union(&stream->lost_buffers);
	counts->lost_buffers = MIN(counts->lost_buffers, counts->hardware_overflows);
	vector_free(&stream->recorded);
	vector_free(&stream->expected);
	return 0;
}

/*
 * The sums
 */

static int call_observer(struct merge *merge, struct gputap_observation *observation)
{
	const struct gputap_profile *profile = merge->profile;
	const struct row *row;
	int err = 0;

	vector_truncate(&merge->observed_rows, 0);
	vector_for_each(row, &profile->slice_rows)
		if (!err)
			err = vector_push(&merge->observed_rows, &row->public);
	observation->rows = vector_items(&merge->observed_rows);
	observation->row_count = vector_count(&merge->observed_rows);
	return err ?: profile->opts.observe(profile->opts.context, observation);
}

/* Shows an item that counts to the timeline and to the caller's observer. The last two are for a slice. */
static int observe(struct merge *merge, const struct gputap_item *item,
		   const struct gputap_profile_counts *loss, uint64_t slice_time_ns)
{
	struct gputap_profile *profile = merge->profile;
	struct gputap_observation observation = {
		.size = sizeof(observation),
		.reader = merge->reader,
		.item = item,
		.clock_offset = clock_of(merge, merge->input).offset_ns,
	};
	int err = 0;

	if (profile->opts.max_bins)
		err = timeline_add(profile, &observation, loss, slice_time_ns);
	if (!err && profile->opts.observe)
		err = call_observer(merge, &observation);
	vector_truncate(&profile->slice_rows, 0);
	return err;
}

/* Notes that the current input has data of @device, whether that passes or not. */
static int note_device(struct merge *merge, const char *device)
{
	if (!merge->input->has_data)
		merge->input->has_data = filter_passes_device(merge->profile, device);
	return filter_note_device(merge->profile, device);
}

static int add_contents(struct merge *merge, const struct gputap_item *item,
			struct merged_stream *stream)
{
	const struct slice_context context = context_of(merge, item->slice, stream);
	struct stream_sums *sums = &stream->sums;

	if (stream->known.info.unit == GPUTAP_UNIT_STALL)
		return attribute_slice(merge->profile, &stream->known.public, &context,
				       merge->reader);
	if (!sums->deltas)
		sums->deltas = calloc(1, sizeof(*sums->deltas));
	if (!sums->deltas)
		return gputap_fail_memory();
	return gputap_reader_accumulate(merge->reader, sums->deltas);
}

static int add_to_kernels(struct merge *merge, const struct gputap_slice *slice,
			  const struct merged_stream *stream)
{
	const struct slice_context context = context_of(merge, slice, stream);
	struct gputap_profile *profile = merge->profile;

	if (!(profile->opts.flags & GPUTAP_PROFILE_KERNEL_TOTALS) ||
	    context.stream->unit != GPUTAP_UNIT_OA ||
	    !filter_passes_device(profile, context.stream->device.text))
		return 0;
	return kernel_totals_add_slice(profile, &stream->known.public, &stream->sums.groups,
				       &context, slice, merge->reader);
}

/* How many records are missing just before a chosen slice of a shared stream. */
static uint64_t missing_before(const struct merged_stream *stream, const struct range *chosen)
{
	const struct range *first = vector_items(&stream->slices);
	/* The chosen slices are in falling order. */
	const struct range *earlier = vector_at(&stream->slices, (size_t)(chosen - first) + 1);

	return chosen->from - (earlier ? earlier->to : 0);
}

static int sum_slice(struct merge *merge, const struct gputap_item *item,
		     struct merged_stream *stream)
{
	const struct gputap_slice *slice = item->slice;
	const struct range *chosen = ranges_find(&stream->slices, slice->position);
	const struct slice_context context = context_of(merge, slice, stream);
	struct gputap_profile_counts counts = {};
	struct slice_parts passes;
	int err;

	/* This comes before the filters, which would search all processes for each copy. */
	if (stream->shared && (!chosen || chosen->tag != merge->item_number))
		return 0;
	err = add_to_kernels(merge, slice, stream);
	if (err)
		return err;
	passes = filter_slice(merge, slice, stream);
	if (!passes.contents)
		return 0;
	if (passes.records)
		counts.records = slice->records;
	if (passes.loss) {
		counts.lost_records = slice->lost_records;
		counts.hardware_overflows = slice->overflows;
		counts.lost_buffers = slice->lost_buffers;
	}
	if (stream->shared) {
		/* merge_choose_slices() has counted the loss. This is for the timeline alone. */
		counts.lost_records = MIN(counts.lost_records, missing_before(stream, chosen));
		err = sum_count(&stream->sums.counts.records, counts.records);
	} else {
		err = sum_counts(&stream->sums.counts, &counts);
	}
	if (!err && merge->profile->opts.interval_ns && stream->known.info.unit == GPUTAP_UNIT_OA)
		err = oa_totals_add_slice(merge->profile, &stream->known.public, &stream->sums,
					  merge->reader, &counts,
					  interval_of(merge->profile, context.capture,
						      slice_time(&context)));
	else if (!err && slice->records)
		err = add_contents(merge, item, stream);
	if (!err && (passes.time || vector_count(&merge->profile->slice_rows)))
		err = observe(merge, item, &counts, slice_time(&context));
	return err;
}

static int sum_counter(struct merge *merge, const struct gputap_item *item)
{
	const struct gputap_capture_reading *reading = item->reading;
	const struct capture_clock clock = clock_of(merge, merge->input);
	const char *device = reading->counter->device.text;
	struct gputap_profile *profile = merge->profile;
	int result = note_device(merge, device);

	if (result || !filter_passes_device(profile, device) ||
	    !filter_passes_time(profile, &clock, reading->to_ns) ||
	    !filter_passes_phase(profile, clock.machine, device, reading->from_ns, reading->to_ns))
		return result;
	if (filter_leaves_out_totals(profile)) {
		profile->info.totals_left_out = 1;
		return 0;
	}
	result = counter_totals_add(profile, reading, merge->input - merge->inputs,
				    merge->input->realtime_offset,
				    interval_of(profile, merge->input->capture, reading->to_ns));
	return result > 0 ? observe(merge, item, NULL, 0) : result;
}

/* A gap counts whole if any of its time passes. */
static int add_gap(struct merge *merge, const struct gputap_item *item)
{
	const struct gputap_gap *gap = item->gap;
	const struct capture_clock clock = clock_of(merge, merge->input);
	struct gputap_profile *profile = merge->profile;
	uint64_t from_ns = gap->to_ns ? MIN(gap->from_ns, gap->to_ns - 1) : 0, to_ns;
	int err;

	if (!filter_next_span(profile, &clock, gap->device.text, &from_ns, MAX(gap->to_ns, 1),
			      &to_ns))
		return 0;
	err = profile_add_gap(profile, gap);
	if (!err && !merge->input->is_copy)
		err = observe(merge, item, NULL, 0);
	return err;
}

static int sum_gap(struct merge *merge, struct gputap_item item)
{
	struct gputap_gap part = *item.gap;
	const uint64_t end_ns = part.to_ns;
	int err = note_device(merge, part.device.text);

	if (err || !filter_passes_device(merge->profile, part.device.text))
		return err;
	part.host = merge_host(merge, part.host);
	item.gap = &part;
	if (part.from_ns >= end_ns)
		return add_gap(merge, &item);
	for (; !err && gaps_next_part(merge, &part, end_ns); part.from_ns = part.to_ns)
		err = add_gap(merge, &item);
	return err;
}

/* Each recorder that followed a process has its marks. */
static bool mark_counts(const struct merge *merge, const struct gputap_event *mark)
{
	const struct member *member = map_find(&merge->input->capture->members, &mark->process,
					       sizeof(mark->process));

	return member && filter_passes_process(merge->profile, member->process) &&
	       !mark_is_repeated(member, mark->to_ns);
}

int merge_sum_item(struct merge *merge, struct gputap_item item, struct merged_stream *stream)
{
	struct gputap_capture_stream described;
	struct gputap_capture_reading reading;

	if (stream) {
		const int err = note_device(merge, stream->known.info.device.text);

		described = *item.stream;
		described.host = stream->known.host;
		item.stream = &described;
		return err || !item.slice ? err : sum_slice(merge, &item, stream);
	}
	if (item.reading) {
		reading = *item.reading;
		reading.host = merge_host(merge, reading.host);
		item.reading = &reading;
		return sum_counter(merge, &item);
	}
	if (item.gap)
		return sum_gap(merge, item);
	if (item.event && item.event->kind == GPUTAP_EVENT_MARK && !mark_counts(merge, item.event))
		return 0;
	if ((item.info || item.event) && !merge->input->is_copy)
		return observe(merge, &item, NULL, 0);
	return 0;
}
