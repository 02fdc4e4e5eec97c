// SPDX-License-Identifier: MIT
/*
 * Cuts batches into slices, in such a way that the captures of one stream merge exactly.
 *
 * A batch belongs to the window prev_time_ns / slice_ns, whoever reads it. A slice of several
 * batches always begins with the first batch of a window. A writer that cannot know that it has
 * that batch writes one slice for each batch until the window changes.
 */
#include "capture/reports.h"
#include "capture/writer.h"
#include "base/error.h"

static bool is_oa(const struct track *track)
{
	return track->stream.unit == GPUTAP_UNIT_OA;
}

static int check_batch(const struct track *track, const struct gputap_batch *batch)
{
	if (!track)
		return gputap_fail(-ENOENT, "a batch came before its stream was added");
	if (batch->records > SIZE_MAX / GPUTAP_OA_MAX_REPORT_BYTES ||
	    (batch->records && !batch->data) ||
	    (batch->position | (batch->position + batch->records)) > INT64_MAX ||
	    (batch->overflow_total | batch->time_ns | batch->prev_time_ns) > INT64_MAX)
		return gputap_fail(-EINVAL, "a batch has no data, or a count or time out of range");
	if (batch->lost_records > batch->position ||
	    batch->position - batch->lost_records < track->position)
		return gputap_fail(-EINVAL, "a batch, or the loss before it, repeats records");
	if (batch->overflows > batch->overflow_total ||
	    batch->overflow_total - batch->overflows < track->overflow_total)
		return gputap_fail(-EINVAL, "a batch's overflows disagree with their total");
	if (is_oa(track) &&
	    (batch->lost_buffers > MIN(batch->overflows, batch->lost_buffer_total) ||
	     batch->lost_buffer_total > batch->overflow_total ||
	     batch->lost_buffer_total - batch->lost_buffers < track->lost_buffer_total))
		return gputap_fail(-EINVAL, "a batch's lost buffers disagree with their total");
	return 0;
}

static int stage_records(struct gputap_writer *writer, struct track *track,
			 const struct gputap_batch *batch)
{
	size_t bytes = batch->records * GPUTAP_STALL_RECORD_BYTES;

	if (writer->raw)
		return vector_append(&writer->staged_records, batch->data, bytes, 1);
	gputap_sums_reset(track->staged.sums);
	return gputap_sums_add_records(track->staged.sums, batch->data, bytes);
}

static int stage_reports(struct gputap_writer *writer, struct track *track,
			 const struct gputap_batch *batch)
{
	bool broken = track->broken || batch->lost_records || batch->lost_buffers;
	const void *previous = broken ? NULL : batch->previous;
	const struct gputap_stream_info *stream = &track->stream;
	size_t bytes = batch->records * stream->record_bytes;
	struct vector *copy = &writer->staged_records;
	struct gputap_slice *slice = &writer->staged;
	uint64_t span_ns;
	int err;

	slice->lost_buffers = batch->lost_buffers;
	slice->lost_buffer_total = batch->lost_buffer_total;
	track->staged.deltas = (struct gputap_oa_deltas){};
	if (!batch->records)
		return 0;

	if (writer->raw) {
		err = vector_append(copy, previous, previous ? stream->record_bytes : 0, 1) ?:
			      vector_append(copy, batch->data, bytes, 1);
		span_ns = reports_span_ns(stream, vector_items(copy),
					  vector_count(copy) / stream->record_bytes);
	} else {
		err = gputap_oa_accumulate(stream->layout, previous, batch->data, bytes,
					   &track->staged.deltas);
		span_ns = ticks_to_ns(track->staged.deltas.delta[0], stream->clock_hz);
	}
	slice->pairs = batch->records - !previous;
	/* This time comes from the reports, which may be changing: the release will tell. */
	slice->last_report_ns = MIN(batch->last_report_ns, INT64_MAX);
	slice->first_report_ns = slice->last_report_ns - MIN(slice->last_report_ns, span_ns);
	return err;
}

int gputap_writer_stage(struct gputap_writer *writer, const struct gputap_batch *batch)
{
	struct track *track;
	int err;

	err = writer_check(writer);
	if (err)
		return err;
	writer->staged_track = NULL;
	if (!batch || !batch->stream)
		return gputap_fail_null();
	track = writer_find_track(writer, batch->stream->uuid);
	err = check_batch(track, batch);
	if (err)
		return err;

	vector_truncate(&writer->staged_records, 0);
	writer->staged = (struct gputap_slice){
		.position = batch->position,
		.records = batch->records,
		.lost_records = batch->lost_records,
		.overflows = batch->overflows,
		.overflow_total = batch->overflow_total,
		.from_ns = MIN(batch->prev_time_ns, batch->time_ns),
		.to_ns = batch->time_ns,
	};
	err = is_oa(track) ? stage_reports(writer, track, batch) :
			     stage_records(writer, track, batch);
	if (!err)
		writer->staged_track = track;
	return err;
}

static int write_slice(struct gputap_writer *writer, const struct track *track,
		       const struct gputap_slice *slice, const struct contents *contents)
{
	if (is_oa(track))
		return encode_deltas(&writer->encoder, &track->stream, slice, &contents->deltas);
	return encode_sums(&writer->encoder, &track->stream, slice, contents->sums);
}

static int close_slice(struct gputap_writer *writer, struct track *track)
{
	int err;

	if (!track->slice.records)
		return 0;
	err = write_slice(writer, track, &track->slice, &track->open);
	if (err)
		return err;
	track->slice.records = 0;
	return 0;
}

static void open_slice(struct track *track, const struct gputap_slice *batch)
{
	struct gputap_sums *spare = track->open.sums;

	track->open = track->staged;
	track->staged.sums = spare;
	track->slice = *batch;
}

static int extend_slice(struct track *track, const struct gputap_slice *batch)
{
	int err = is_oa(track) ? 0 : gputap_sums_merge(track->open.sums, track->staged.sums);

	if (err) {
		/* The sums now hold part of a batch, and match no range of positions. */
		track->slice.records = 0;
		return err;
	}
	track->slice.records += batch->records;
	track->slice.overflows += batch->overflows;
	track->slice.overflow_total = batch->overflow_total;
	track->slice.to_ns = MAX(track->slice.to_ns, batch->to_ns);
	if (!is_oa(track))
		return 0;

	deltas_add(&track->open.deltas, &track->staged.deltas);
	track->slice.pairs += batch->pairs;
	track->slice.lost_buffers += batch->lost_buffers;
	track->slice.lost_buffer_total = batch->lost_buffer_total;
	track->slice.last_report_ns = MAX(track->slice.last_report_ns, batch->last_report_ns);
	return 0;
}

/* Whether a slice that begins with this batch may take further ones. */
static bool at_boundary(const struct track *track, const struct gputap_slice *batch,
			uint64_t window)
{
	/* A direct stream has no other reader to agree with. */
	return !batch->position || track->stream.mode == GPUTAP_MODE_DIRECT ||
	       (track->window_known && window != track->window);
}

static int commit_sums(struct gputap_writer *writer, struct track *track,
		       const struct gputap_slice *batch)
{
	/* An empty batch belongs to no window: its times need not be those of a drain. */
	uint64_t window = batch->records ? batch->from_ns / writer->slice_ns : track->window;
	bool follows = batch->position == track->position &&
		       batch->overflow_total - batch->overflows == track->overflow_total &&
		       batch->lost_buffer_total - batch->lost_buffers == track->lost_buffer_total;
	int err = 0;

	if (!follows)
		track->window_known = false;
	if (!follows || window != track->window)
		err = close_slice(writer, track);
	if (err)
		return err;

	if (track->slice.records)
		err = extend_slice(track, batch);
	else if (batch->records && at_boundary(track, batch, window))
		open_slice(track, batch);
	else
		err = write_slice(writer, track, batch, &track->staged);
	if (err || !batch->records)
		return err;

	track->window = window;
	track->window_known = true;
	return batch->to_ns / writer->slice_ns > window ? close_slice(writer, track) : 0;
}

int gputap_writer_commit(struct gputap_writer *writer)
{
	const struct gputap_slice *batch;
	struct track *track;
	int err;

	err = writer_check(writer);
	if (err)
		return err;
	batch = &writer->staged;
	track = writer->staged_track;
	if (!track)
		return gputap_fail(-EINVAL, "no batch is staged");
	writer->staged_track = NULL;
	if (!batch->records && !batch->lost_records && !batch->overflows)
		return 0;

	if (writer->raw)
		err = encode_records(&writer->encoder, &track->stream, batch,
				     vector_items(&writer->staged_records));
	else
		err = commit_sums(writer, track, batch);
	/* With samples missing, nothing may follow: least of all the mark of a whole capture. */
	if (err && !writer->encoder.error)
		writer->encoder.error = err;
	track->broken = !batch->records &&
			(track->broken || batch->lost_records || batch->lost_buffers);
	track->position = batch->position + batch->records;
	track->overflow_total = batch->overflow_total;
	track->lost_buffer_total = batch->lost_buffer_total;
	return err;
}

int writer_close_slices(struct gputap_writer *writer, uint64_t window)
{
	struct track *track;
	int err = 0;

	for (track = writer->tracks; track && !err; track = track->next)
		if (window > track->window)
			err = close_slice(writer, track);
	return err;
}
