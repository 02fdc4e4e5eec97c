// SPDX-License-Identifier: MIT
/* Turns the samples of an IGT recording into the batches that a streamer would have given. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "convert/igt.h"
#include "capture/reports.h"
#include "capture/writer.h"
#include "base/error.h"
#include "base/util.h"

#define BATCH_BYTES (256UL << 10)

/*
 * Converts the timestamps of reports to CPU time, counting from the latest correlation (the
 * anchor).
 */
struct clock {
	unsigned int shift; /* see igt_timestamp_shift() */
	bool has_anchor;
	bool anchor_is_new; /* no report has followed the correlation */
	struct igt_correlation anchor;
	uint64_t timestamp; /* of the latest report */
	uint64_t ticks; /* from the anchor to that report, in two's complement */
};

struct import {
	const struct gputap_import_opts *opts;
	struct igt_input input;
	struct gputap_writer *writer;
	struct gputap_stream_info stream;
	struct clock clock;
	struct gputap_batch batch; /* the one that is being gathered */
	struct vector reports; /* the bytes of that batch */
	unsigned char previous[GPUTAP_OA_MAX_REPORT_BYTES];
	uint64_t correlations;
	uint64_t unknown; /* records of types that gputap does not know */
	bool needs_correlation; /* a sample or a loss follows the last correlation */
};

static void set_anchor(struct clock *clock, struct igt_correlation correlation)
{
	clock->anchor = correlation;
	clock->anchor.cpu_ns = MIN(correlation.cpu_ns, INT64_MAX);
	clock->has_anchor = true;
	clock->anchor_is_new = true;
}

static uint64_t report_time_ns(struct clock *clock, const struct gputap_stream_info *stream,
			       const void *report)
{
	uint64_t timestamp = gputap_oa_timestamp(stream->layout, report), at = clock->anchor.cpu_ns;

	/* The timestamps of reports and of correlations agree only in their low 32 bits. */
	if (clock->anchor_is_new)
		clock->ticks = (int32_t)(timestamp - (clock->anchor.gpu_ticks << clock->shift));
	else
		clock->ticks += ticks_between(stream->layout, clock->timestamp, timestamp);
	clock->anchor_is_new = false;
	clock->timestamp = timestamp;

	if (!clock->has_anchor)
		return 0;
	if (clock->ticks > INT64_MAX)
		return at - MIN(at, ticks_to_ns(-clock->ticks, stream->clock_hz));
	return MIN(at + ticks_to_ns(clock->ticks, stream->clock_hz), INT64_MAX);
}

static int write_batch(struct import *import)
{
	struct gputap_batch *batch = &import->batch;
	size_t bytes = import->stream.record_bytes;
	int err;

	batch->data = vector_items(&import->reports);
	err = gputap_writer_stage(import->writer, batch);
	if (!err)
		err = gputap_writer_commit(import->writer);
	if (batch->records) {
		memcpy(import->previous,
		       (char *)vector_items(&import->reports) + vector_count(&import->reports) -
			       bytes,
		       bytes);
		batch->previous = import->previous;
	}
	vector_truncate(&import->reports, 0);
	batch->position += batch->records;
	batch->records = 0;
	batch->overflows = 0;
	batch->lost_buffers = 0;
	batch->prev_time_ns = batch->time_ns;
	return err;
}

static int add_sample(struct import *import, const void *report)
{
	uint64_t ns = report_time_ns(&import->clock, &import->stream, report);
	struct gputap_batch *batch = &import->batch;
	int err;

	if (!batch->time_ns)
		batch->prev_time_ns = ns;
	batch->time_ns = ns;
	batch->last_report_ns = ns;
	err = vector_append(&import->reports, report, import->stream.record_bytes, 1);
	if (err)
		return err;
	batch->records++;
	if (vector_count(&import->reports) >= BATCH_BYTES ||
	    ns / DEFAULT_SLICE_NS > batch->prev_time_ns / DEFAULT_SLICE_NS)
		return write_batch(import);
	return 0;
}

/* A batch can only report loss before its first report, so a loss begins a new batch. */
static int add_loss(struct import *import, bool whole_buffer)
{
	struct gputap_batch *batch = &import->batch;
	int err = batch->records ? write_batch(import) : 0;

	batch->overflows++;
	batch->overflow_total++;
	if (whole_buffer) {
		batch->lost_buffers++;
		batch->lost_buffer_total++;
		batch->previous = NULL;
	}
	return err;
}

/* Returns 1 to go on, 0 at damage, or a negative errno. */
static int import_record(struct import *import, const struct igt_record *record)
{
	struct igt_input *input = &import->input;
	int err;

	switch (record->kind) {
	case IGT_SAMPLE:
		import->needs_correlation = true;
		err = add_sample(import, record->payload);
		return err ? err : 1;
	case IGT_REPORT_LOST:
	case IGT_BUFFER_LOST:
		import->needs_correlation = true;
		err = add_loss(import, record->kind == IGT_BUFFER_LOST);
		return err ? err : 1;
	case IGT_CORRELATION:
		import->needs_correlation = false;
		import->correlations++;
		set_anchor(&import->clock, igt_correlation_of(record));
		return 1;
	case IGT_UNKNOWN:
		import->unknown++;
		return 1;
	default:
		snprintf(input->damage, sizeof(input->damage),
			 "the header of another %s recording begins at byte %" PRIu64,
			 input->dialect->name, input->buffer.offset - record->size);
		return 0;
	}
}

static int start(struct import *import, const struct gputap_group *group)
{
	const struct gputap_oa_info *oa = gputap_group_oa_info(group);
	struct gputap_writer_opts opts = {
		.size = sizeof(opts),
		.sink = import->opts->sink,
		.context = import->opts->context,
		.flags = import->opts->flags,
	};
	struct igt_correlation first;
	size_t ahead = 0;
	int result;

	import->stream = (struct gputap_stream_info){
		.size = sizeof(import->stream),
		.pci_id = oa->device->pci_id,
		.tile = GPUTAP_TILE_UNKNOWN,
		.unit = GPUTAP_UNIT_OA,
		.layout = oa->format,
		.record_bytes = gputap_oa_report_bytes(oa->format),
		.clock_hz = oa->timestamp_hz,
	};
	random_bytes(import->stream.uuid, sizeof(import->stream.uuid));
	import->batch = (struct gputap_batch){ .size = sizeof(import->batch),
					       .stream = &import->stream };
	import->clock.shift = igt_timestamp_shift(oa);

	/* If IGT recorded into a circular buffer, samples can come before the first correlation. */
	result = igt_find_correlation(&import->input, &ahead, &first);
	if (result < 0)
		return result;
	if (result)
		set_anchor(&import->clock, first);
	result = writer_open(&opts, true, &import->writer);
	if (result)
		return result;
	return gputap_writer_add_oa_stream(import->writer, &import->stream, group);
}

static int finish(struct import *import)
{
	const struct gputap_import_opts *opts = import->opts;
	const struct gputap_batch *batch = &import->batch;
	struct igt_input *input = &import->input;
	int err = write_batch(import);

	if (err)
		return err;
	if (!*input->damage && (import->needs_correlation || import->correlations < 2))
		snprintf(input->damage, sizeof(input->damage),
			 "the %s recording ends at byte %" PRIu64
			 " without its closing correlation",
			 input->dialect->name, input->buffer.offset);
	if (*input->damage)
		igt_warn(opts->warn, opts->context,
			 "%s; the capture has the %" PRIu64
			 " samples before that, and is marked as truncated",
			 input->damage, batch->position);
	if (import->unknown)
		igt_warn(opts->warn, opts->context,
			 "records of unknown types were passed over: %" PRIu64, import->unknown);
	if (batch->overflow_total)
		igt_warn(opts->warn, opts->context,
			 "the recorder noted loss (reports: %" PRIu64 ", whole buffers: %" PRIu64
			 "), which the capture keeps",
			 batch->overflow_total - batch->lost_buffer_total,
			 batch->lost_buffer_total);
	return writer_finish(import->writer, *input->damage ? input->damage : NULL);
}

static int convert(struct import *import)
{
	struct igt_setup setup = {};
	struct igt_record record;
	int result;

	result = igt_read_setup(&import->input, import->opts, &setup);
	if (!result)
		result = start(import, setup.group);
	gputap_source_close(setup.source);
	if (result)
		return result;
	do {
		result = igt_next(&import->input, &record);
		if (result > 0)
			result = import_record(import, &record);
	} while (result > 0);
	if (result)
		return result;
	return finish(import);
}

int igt_import(const struct gputap_import_opts *opts, int fd, uint64_t *records)
{
	struct import import = {
		.opts = opts,
		.input.dialect = opts->format == GPUTAP_IMPORT_XE_PERF ? &igt_xe : &igt_i915,
	};
	int err;

	read_buffer_init(&import.input.buffer, fd);
	err = convert(&import);

	*records = import.batch.position;
	gputap_writer_close(import.writer);
	vector_free(&import.reports);
	read_buffer_free(&import.input.buffer);
	return err;
}
