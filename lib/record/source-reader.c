// SPDX-License-Identifier: MIT
/* What readers of streams and of counters have in common: states, gaps and reopening. */
#include <stdio.h>

#include "base/util.h"
#include "record/source-reader.h"

/* A source that opens later than it is needed by more than this has a gap. */
#define LATE_OPEN_NS NSEC_PER_MSEC
#define RETRY_PAUSE_NS (250 * NSEC_PER_MSEC)
#define LONGEST_BACKOFF_NS (8 * NSEC_PER_SEC)

/* Copies the handle's objects to `info`, where the caller sees them. */
static void update_objects(struct source_reader *reader)
{
	const struct source_handle *handle = &reader->handle;
	struct gputap_recorder_source *info = &reader->info;

	info->device = handle->device;
	info->source = handle->source;
	info->group = handle->group;
	info->streamer = handle->streamer ? gputap_streamer_info(handle->streamer) : NULL;
	info->counters = vector_items(&handle->counter_infos);
	info->counter_count = vector_count(&handle->counter_infos);
}

void source_reader_update_counts(struct source_reader *reader)
{
	const struct stream_counts *closed = &reader->closed_counts;
	const struct stream_counts *skipped = &reader->history.skipped;
	struct gputap_recorder_source *info = &reader->info;
	const struct gputap_streamer_info *open;

	if (!reader->handle.streamer)
		return;
	open = gputap_streamer_info(reader->handle.streamer);
	info->records = closed->records + open->records - skipped->records;
	info->lost_records = closed->lost_records + open->lost_records - skipped->lost_records;
	info->hardware_overflows = closed->overflows + open->hardware_overflows -
				   skipped->overflows;
	info->lost_buffers = closed->lost_buffers + open->lost_buffers - skipped->lost_buffers;
	info->history_from_ns = reader->history.from_ns;
}

int source_reader_open(struct source_reader *reader)
{
	int err = reader->ops->open(reader);

	if (err)
		return err;
	update_objects(reader);
	source_reader_update_counts(reader);
	return 0;
}

static void release_hardware(struct source_reader *reader)
{
	const struct gputap_recorder_source *info = &reader->info;

	poller_remove(reader->context->poller, &reader->watch);
	source_reader_update_counts(reader);
	reader->closed_counts = (struct stream_counts){
		.records = info->records,
		.lost_records = info->lost_records,
		.overflows = info->hardware_overflows,
		.lost_buffers = info->lost_buffers,
	};
	history_end(&reader->history);
	source_handle_close(&reader->handle);
	update_objects(reader);
	reader->delivered_until_ns = 0;
	reader->measured_until_ns = 0;
	reader->flush_due_ns = 0;
}

void source_reader_close(struct source_reader *reader)
{
	release_hardware(reader);
	reader->info.gap_cause = NULL;
	reader->state = READER_CLOSED;
	reader->due_ns = NO_DEADLINE;
}

void source_reader_postpone(struct source_reader *reader, uint64_t due_ns)
{
	release_hardware(reader);
	reader->state = READER_WAITING;
	reader->due_ns = due_ns;
}

static void begin_gap(struct source_reader *reader, uint64_t from_ns, const char *cause)
{
	const struct gputap_notice notice = {
		.kind = GPUTAP_NOTICE_GAP_BEGAN,
		.is_warning = true,
		.source = &reader->info,
		.cause = reader->gap_cause,
		.from_ns = from_ns,
	};

	if (reader->info.gap_cause)
		return;
	snprintf(reader->gap_cause, sizeof(reader->gap_cause), "%s", cause);
	reader->gap_from_ns = notice.from_ns;
	reader->info.gap_cause = reader->gap_cause;
	reader->info.gaps++;
	deliver_notice(reader->context->delivery, &notice, "%s is not being sampled: %s",
		       reader->info.name, reader->gap_cause);
}

void source_reader_begin_gap(struct source_reader *reader)
{
	begin_gap(reader, reader->measured_until_ns ?: gputap_clock_ns(),
		  source_handle_last_error(&reader->handle));
}

static int end_gap(struct source_reader *reader, const char *outcome)
{
	const struct gputap_notice notice = {
		.kind = GPUTAP_NOTICE_GAP_ENDED,
		.source = &reader->info,
		.cause = reader->gap_cause,
		.from_ns = reader->gap_from_ns,
		.to_ns = gputap_clock_ns(),
	};

	if (!reader->info.gap_cause)
		return 0;
	reader->info.gap_cause = NULL;
	deliver_notice(reader->context->delivery, &notice, "%s %s", reader->info.name, outcome);
	return deliver_gap(reader->context->delivery, &notice);
}

int source_reader_begin(struct source_reader *reader)
{
	const struct gputap_notice notice = { .kind = GPUTAP_NOTICE_SAMPLING,
					      .source = &reader->info };
	int err;

	reader->state = READER_RUNNING;
	reader->awaits_unit = false;
	reader->retry_pause_ns = 0;
	err = deliver_begin(reader->context->delivery, &reader->info);
	if (err)
		return err;
	err = end_gap(reader, "is back");
	if (err)
		return err;
	deliver_notice(reader->context->delivery, &notice, "sampling %s", reader->info.name);
	return 0;
}

void source_reader_retry(struct source_reader *reader)
{
	const bool backoff = reader->context->options->given.flags & GPUTAP_RECORDER_RETRY_BACKOFF;

	source_reader_begin_gap(reader);
	if (backoff && reader->retry_pause_ns)
		reader->retry_pause_ns = MIN(2 * reader->retry_pause_ns, LONGEST_BACKOFF_NS);
	else
		reader->retry_pause_ns = RETRY_PAUSE_NS;
	source_reader_postpone(reader, gputap_clock_ns() + reader->retry_pause_ns);
}

static int reopen(struct source_reader *reader)
{
	const uint64_t needed_from_ns = reader->needed_from_ns;

	reader->needed_from_ns = 0;
	if (source_reader_open(reader)) {
		source_reader_retry(reader);
		return 0;
	}
	if (needed_from_ns && gputap_clock_ns() > needed_from_ns + LATE_OPEN_NS)
		begin_gap(reader, needed_from_ns, "it opened after the delay was over");
	return source_reader_begin(reader);
}

int source_reader_finish(struct source_reader *reader)
{
	/* The other recorder has that time, and a gap here would put a false one in their merge. */
	int err = reader->awaits_unit ? 0 : end_gap(reader, "did not come back");

	if (err)
		return err;
	source_reader_close(reader);
	return 0;
}

int source_reader_stop(struct source_reader *reader)
{
	if (reader->state == READER_RUNNING)
		return reader->ops->stop(reader);
	return reader->state == READER_WAITING ? source_reader_finish(reader) : 0;
}

void source_reader_request_read(struct source_reader *reader)
{
	if (reader->state != READER_RUNNING)
		return;
	reader->due_ns = 0;
	reader->read_requested = true;
}

int source_reader_catch_up(struct source_reader *reader)
{
	source_reader_request_read(reader);
	return reader->state == READER_RUNNING ? reader->ops->catch_up(reader) : 0;
}

uint64_t source_reader_deadline(const struct source_reader *reader)
{
	return reader->flush_due_ns ? MIN(reader->due_ns, reader->flush_due_ns) : reader->due_ns;
}

int source_reader_service(struct source_reader *reader)
{
	const bool due = gputap_clock_ns() >= source_reader_deadline(reader);

	if (reader->state == READER_CLOSED)
		return 0;
	if (reader->state == READER_WAITING)
		return due ? reopen(reader) : 0;
	if (!due && !poller_is_ready(reader->context->poller, &reader->watch))
		return 0;
	return reader->ops->service(reader);
}

uint64_t source_reader_drained_until(const struct source_reader *reader, uint64_t now_ns)
{
	const bool may_have_more = reader->handle.streamer && reader->delivered_until_ns &&
				   reader->due_ns != NO_DEADLINE;

	return may_have_more ? reader->delivered_until_ns : now_ns;
}

int source_reader_watch(struct source_reader *reader, bool paused)
{
	struct gputap_streamer *streamer = reader->handle.streamer;
	struct poller *poller = reader->context->poller;

	/* A reader with a deadline leaves a busy stream alone until then. */
	if (paused || !streamer || reader->state != READER_RUNNING ||
	    reader->due_ns != NO_DEADLINE) {
		poller_remove(poller, &reader->watch);
		return 0;
	}
	return poller_add(poller, &reader->watch, gputap_streamer_fd(streamer), EPOLLIN);
}

/* OA measures from one report to the next, and the first may take a whole period to come. */
uint64_t source_reader_startup_ns(const struct source_reader *reader)
{
	const uint64_t period_ns = reader->info.period_ns;

	if (reader->info.kind != GPUTAP_SOURCE_OA || period_ns > GPUTAP_RECORDER_MAX_OA_WAIT_NS)
		return 0;
	return period_ns;
}

int source_reader_report_short_history(struct source_reader *reader)
{
	struct gputap_notice notice = {
		.kind = GPUTAP_NOTICE_SHORT_HISTORY,
		.is_warning = true,
		.source = &reader->info,
		.cause = "the stream had not yet begun",
		.from_ns = reader->context->history_since_ns,
		.to_ns = reader->history.from_ns,
	};

	if (notice.to_ns <= notice.from_ns)
		return 0;
	if (reader->history.overwritten)
		notice.cause =
			"the ring no longer held that time; start its stream with a larger --ring-size or a longer --period";
	deliver_notice(reader->context->delivery, &notice, "%s lacks the start of the history: %s",
		       reader->info.name, notice.cause);
	return deliver_gap(reader->context->delivery, &notice);
}
