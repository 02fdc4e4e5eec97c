// SPDX-License-Identifier: MIT
/*
 * Sums batches into slices, such that several captures of one stream can be merged without counting
 * a record twice.
 *
 * Time is divided into windows of slice_ns. A batch belongs to window number prev_time_ns / slice_ns,
 * which is the same for every reader of the stream. A slice of several batches always begins with
 * the first batch of a window. A writer that may have missed that batch (it has just started, or
 * lost records) writes one slice for each batch until the next window begins.
 */
#include "capture/reports.h"
#include "capture/writer.h"
#include "base/error.h"

static bool is_oa(const struct stream_writer *stream)
{
	return stream->info.unit == GPUTAP_UNIT_OA;
}

static int check_batch(const struct stream_writer *stream, const struct gputap_batch *batch)
{
	if (!stream)
		return gputap_fail(-ENOENT, "a batch came before its stream was added");
	if (batch->records > SIZE_MAX / GPUTAP_OA_MAX_REPORT_BYTES ||
	    (batch->records && !batch->data) ||
	    (batch->position | (batch->position + batch->records)) > INT64_MAX ||
	    (batch->overflow_total | batch->time_ns | batch->prev_time_ns) > INT64_MAX)
		return gputap_fail(-EINVAL, "a batch has no data, or a count or time out of range");
	if (batch->lost_records > batch->position ||
	    batch->position - batch->lost_records < stream->position)
		return gputap_fail(-EINVAL, "a batch, or the loss before it, repeats records");
	if (batch->overflows > batch->overflow_total ||
	    batch->overflow_total - batch->overflows < stream->overflow_total)
		return gputap_fail(-EINVAL, "a batch's overflows disagree with their total");
	if (is_oa(stream) &&
	    (batch->lost_buffers > MIN(batch->overflows, batch->lost_buffer_total) ||
	     batch->lost_buffer_total > batch->overflow_total ||
	     batch->lost_buffer_total - batch->lost_buffers < stream->lost_buffer_total))
		return gputap_fail(-EINVAL, "a batch's lost buffers disagree with their total");
	return 0;
}

static int stage_records(struct gputap_writer *writer, struct stream_writer *stream,
			 const struct gputap_batch *batch)
{
	size_t bytes = batch->records * GPUTAP_STALL_RECORD_BYTES;
	int err;

	if (stream->raw)
		return vector_append(&writer->staged_records, batch->data, bytes, 1);
	err = slice_sums_stage(&stream->sums, &writer->staged_stalls,
			       stall_layout_get(stream->info.layout), batch->data, batch->records);
	return encoder_stop(&writer->encoder, err);
}

static int stage_reports(struct gputap_writer *writer, struct stream_writer *stream,
			 const struct gputap_batch *batch)
{
	bool after_loss = stream->after_loss || batch->lost_records || batch->lost_buffers;
	const void *previous = after_loss ? NULL : batch->previous;
	const struct gputap_stream_info *info = &stream->info;
	size_t bytes = batch->records * info->record_bytes;
	struct vector *copy = &writer->staged_records;
	struct gputap_slice *slice = &writer->staged;
	uint64_t span_ns;
	int err;

	slice->lost_buffers = batch->lost_buffers;
	slice->lost_buffer_total = batch->lost_buffer_total;
	writer->staged_deltas = (struct gputap_oa_deltas){};
	if (!batch->records)
		return 0;

	if (stream->raw) {
		err = vector_append(copy, previous, previous ? info->record_bytes : 0, 1);
		if (!err)
			err = vector_append(copy, batch->data, bytes, 1);
		span_ns = reports_span_ns(info, vector_items(copy),
					  vector_count(copy) / info->record_bytes);
	} else {
		err = gputap_oa_accumulate(info->layout, previous, batch->data, bytes,
					   &writer->staged_deltas);
		span_ns = ticks_to_ns(writer->staged_deltas.delta[0], info->clock_hz);
	}
	slice->pairs = batch->records - !previous;
	/*
	 * The ring may have overwritten the reports, so their times are clamped, not refused. In that
	 * case gputap_streamer_release() fails, and the caller does not commit the batch.
	 */
	slice->last_report_ns = MIN(batch->last_report_ns, INT64_MAX);
	slice->first_report_ns = slice->last_report_ns - MIN(slice->last_report_ns, span_ns);
	return err;
}

int gputap_writer_stage(struct gputap_writer *writer, const struct gputap_batch *batch)
{
	struct stream_writer *stream;
	int err;

	err = writer_check(writer);
	if (err)
		return err;
	writer->staged_stream = NULL;
	if (!batch || !batch->stream)
		return gputap_fail_null();
	stream = writer_find_stream(writer, batch->stream->uuid);
	err = check_batch(stream, batch);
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
	err = is_oa(stream) ? stage_reports(writer, stream, batch) :
			      stage_records(writer, stream, batch);
	if (!err)
		writer->staged_stream = stream;
	return err;
}

static int write_stall_slice(struct gputap_writer *writer, struct stream_writer *stream)
{
	struct stall_table *table;
	int err;

	err = slice_sums_collect(&stream->sums, &writer->staged_stalls, &table);
	if (err)
		return err;
	writer->stall_slice_window = stream->slice.from_ns / writer->slice_ns;
	return encode_table(&writer->encoder, &stream->info, &stream->slice, table);
}

/* Writes the stream's slice, even if it has only loss to tell, and leaves it empty. */
static int write_slice(struct gputap_writer *writer, struct stream_writer *stream)
{
	int err = is_oa(stream) ? encode_deltas(&writer->encoder, &stream->info, &stream->slice,
						&stream->deltas) :
				  write_stall_slice(writer, stream);

	if (err)
		return encoder_stop(&writer->encoder, err);
	stream->slice.records = 0;
	stream->deltas = (struct gputap_oa_deltas){};
	return 0;
}

static int close_slice(struct gputap_writer *writer, struct stream_writer *stream)
{
	return stream->slice.records ? write_slice(writer, stream) : 0;
}

static void extend_slice(struct gputap_slice *slice, const struct gputap_slice *batch)
{
	slice->records += batch->records;
	slice->overflows += batch->overflows;
	slice->overflow_total = batch->overflow_total;
	slice->to_ns = MAX(slice->to_ns, batch->to_ns);
	slice->pairs += batch->pairs;
	slice->lost_buffers += batch->lost_buffers;
	slice->lost_buffer_total = batch->lost_buffer_total;
	slice->last_report_ns = MAX(slice->last_report_ns, batch->last_report_ns);
}

/* Adds the staged batch to the stream's slice, or begins one with it. */
static int add_to_slice(struct gputap_writer *writer, struct stream_writer *stream)
{
	if (stream->slice.records)
		extend_slice(&stream->slice, &writer->staged);
	else
		stream->slice = writer->staged;
	if (!is_oa(stream))
		return slice_sums_commit(&stream->sums, &writer->staged_stalls);
	deltas_add(&stream->deltas, &writer->staged_deltas);
	return 0;
}

/* Whether a slice that begins with this batch may take further ones. */
static bool begins_window(const struct stream_writer *stream, const struct gputap_slice *batch,
			  uint64_t window)
{
	/* A stream in direct mode has one reader, so no other capture can overlap with this one. */
	return !batch->position || stream->info.mode == GPUTAP_MODE_DIRECT ||
	       (stream->window_known && window != stream->window);
}

static int commit_sums(struct gputap_writer *writer, struct stream_writer *stream,
		       const struct gputap_slice *batch)
{
	/* An empty batch does not change the window: other readers may not see the same times. */
	uint64_t window = batch->records ? batch->from_ns / writer->slice_ns : stream->window;
	bool is_contiguous = batch->position == stream->position &&
			     batch->overflow_total - batch->overflows == stream->overflow_total &&
			     batch->lost_buffer_total - batch->lost_buffers ==
				     stream->lost_buffer_total;
	bool stays_open;
	int err = 0;

	if (!is_contiguous)
		stream->window_known = false;
	if (!is_contiguous || window != stream->window)
		err = close_slice(writer, stream);
	if (err)
		return err;

	stays_open = stream->slice.records ||
		     (batch->records && begins_window(stream, batch, window));
	err = add_to_slice(writer, stream);
	if (!err && !stays_open)
		err = write_slice(writer, stream);
	if (err || !batch->records)
		return err;

	stream->window = window;
	stream->window_known = true;
	return batch->to_ns / writer->slice_ns > window ? close_slice(writer, stream) : 0;
}

bool writer_has_unwritten_slice(const struct gputap_writer *writer)
{
	return writer->encoder.chunk.has_thread;
}

/* Writes the slice that a thread compresses, if that is done, or the slice is of a window before @window. */
static int write_compressed_slice(struct gputap_writer *writer, uint64_t window)
{
	if (window <= writer->stall_slice_window && encoder_is_compressing(&writer->encoder))
		return 0;
	return encoder_flush_chunk(&writer->encoder);
}

int gputap_writer_commit(struct gputap_writer *writer)
{
	const struct gputap_slice *batch;
	struct stream_writer *stream;
	int err;

	err = writer_check(writer);
	if (err)
		return err;
	batch = &writer->staged;
	stream = writer->staged_stream;
	if (!stream)
		return gputap_fail(-EINVAL, "no batch is staged");
	writer->staged_stream = NULL;
	err = write_compressed_slice(writer, 0);
	if (err || (!batch->records && !batch->lost_records && !batch->overflows))
		return err;

	if (stream->raw)
		err = encode_records(&writer->encoder, &stream->info, batch,
				     vector_items(&writer->staged_records));
	else
		err = commit_sums(writer, stream, batch);
	stream->after_loss = !batch->records &&
			     (stream->after_loss || batch->lost_records || batch->lost_buffers);
	stream->position = batch->position + batch->records;
	stream->overflow_total = batch->overflow_total;
	stream->lost_buffer_total = batch->lost_buffer_total;
	return encoder_stop(&writer->encoder, err);
}

int writer_close_slices(struct gputap_writer *writer, uint64_t window)
{
	struct stream_writer *stream;
	int err = 0;

	for (stream = writer->streams; stream && !err; stream = stream->next)
		if (window > stream->window)
			err = close_slice(writer, stream);
	return err ?: write_compressed_slice(writer, window);
}
