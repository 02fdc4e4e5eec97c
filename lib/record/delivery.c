// SPDX-License-Identifier: MIT
/* Hands data to the capture's writer and to the caller's consumer, and notices to the caller. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/error.h"
#include "base/util.h"
#include "capture/format.h"
#include "capture/writer.h"
#include "record/delivery.h"
#include "trace/process.h"

/*
 * Calls one of the caller's callbacks, unless it is NULL, and gives 0 or its negative errno. The
 * message is for a callback that fails with no failed call of the library, which would leave one.
 */
#define CALL_BACK(callback, ...)                                            \
	({                                                                  \
		int result_ = 0;                                            \
		if (callback) {                                             \
			gputap_set_error("a callback ended the recording"); \
			result_ = (callback)(__VA_ARGS__);                  \
		}                                                           \
		MIN(result_, 0);                                            \
	})

int delivery_open_capture(struct delivery *delivery, struct output_queue *output)
{
	const struct gputap_recorder_opts *given = &delivery->options->given;
	struct utsname system = {};
	struct gputap_writer_opts opts = {
		.size = sizeof(opts),
		.sink = output_queue_append,
		.context = output,
		.host = system.nodename,
		.slice_ns = given->slice_ns,
		.flags = (given->flags & GPUTAP_RECORDER_RAW ? GPUTAP_WRITER_RAW : 0) |
			 (given->flags & GPUTAP_RECORDER_TIMING ? GPUTAP_WRITER_RAW_OA : 0),
		.history_ns = given->history_ns,
		.command_line = given->command_line,
	};

	uname(&system);
	read_boot_id(opts.boot_id);
	return gputap_writer_open(&opts, &delivery->writer);
}

int delivery_finish_capture(struct delivery *delivery)
{
	return delivery->writer ? gputap_writer_finish(delivery->writer) : 0;
}

void delivery_close(struct delivery *delivery)
{
	gputap_writer_close(delivery->writer);
	delivery->writer = NULL;
	vector_free(&delivery->cuts);
}

static int describe_streams(struct gputap_writer *writer,
			    const struct gputap_recorder_source *source)
{
	uint32_t i;
	int err = 0;

	for (i = 0; !err && i < source->streamer->stream_count; i++) {
		const struct gputap_stream_info *stream = source->streamer->streams[i];

		if (source->kind == GPUTAP_SOURCE_OA)
			err = gputap_writer_add_oa_stream(writer, stream, source->group);
		else
			err = gputap_writer_add_stream(writer, stream);
	}
	return err;
}

int deliver_begin(struct delivery *delivery, const struct gputap_recorder_source *source)
{
	const struct gputap_recorder_consumer *consumer = &delivery->options->consumer;
	int err = 0;

	if (delivery->writer && source->streamer)
		err = describe_streams(delivery->writer, source);
	if (err)
		return err;
	return CALL_BACK(consumer->begin, consumer->context, source);
}

int deliver_stage(struct delivery *delivery, const struct gputap_recorder_source *source,
		  const struct gputap_batch *batch)
{
	const struct gputap_recorder_consumer *consumer = &delivery->options->consumer;
	int err = 0;

	if (delivery->writer)
		err = gputap_writer_stage(delivery->writer, batch);
	if (err)
		return err;
	return CALL_BACK(consumer->stage, consumer->context, source, batch);
}

int deliver_commit(struct delivery *delivery, const struct gputap_recorder_source *source,
		   uint64_t time_ns)
{
	const struct gputap_recorder_consumer *consumer = &delivery->options->consumer;
	int err = 0;

	if (delivery->writer) {
		delivery->last_batch_ns = MAX(delivery->last_batch_ns, time_ns);
		err = gputap_writer_commit(delivery->writer);
	}
	if (err)
		return err;
	return CALL_BACK(consumer->commit, consumer->context, source);
}

int deliver_reading(struct delivery *delivery, const struct gputap_recorder_source *source,
		    const struct gputap_counter_info *counter, const struct gputap_reading *reading,
		    uint64_t from_ns, uint64_t to_ns)
{
	const struct gputap_recorder_consumer *consumer = &delivery->options->consumer;
	int err = 0;

	if (delivery->writer)
		err = gputap_writer_add_reading(delivery->writer, counter, reading, from_ns, to_ns);
	if (err)
		return err;
	return CALL_BACK(consumer->reading, consumer->context, source, counter, reading, from_ns,
			 to_ns);
}

int deliver_binary(struct delivery *delivery, const void *data, size_t bytes, uint8_t id[16])
{
	const struct gputap_recorder_consumer *consumer = &delivery->options->consumer;
	int err = 0;

	if (delivery->writer)
		err = gputap_writer_add_binary(delivery->writer, data, bytes, id);
	else
		hash_binary(data, bytes, id);
	if (err)
		return err;
	return CALL_BACK(consumer->binary, consumer->context, id, data, bytes);
}

int deliver_event(struct delivery *delivery, struct gputap_event event)
{
	const struct gputap_recorder_consumer *consumer = &delivery->options->consumer;
	int err = 0;

	event.size = sizeof(event);
	if (delivery->writer)
		err = gputap_writer_add_event(delivery->writer, &event);
	if (err)
		return err;
	err = CALL_BACK(consumer->event, consumer->context, &event);
	if (err || !delivery->observer.event)
		return err;
	return delivery->observer.event(delivery->observer.context, &event);
}

int deliver_launch(struct delivery *delivery, const struct gputap_launch *launch)
{
	return gputap_writer_add_launches(delivery->writer, launch, 1);
}

int deliver_exit(const struct delivery *delivery, uint32_t process)
{
	const struct program_observer *observer = &delivery->observer;

	return observer->exit ? observer->exit(observer->context, process) : 0;
}

int deliver_opened(const struct delivery *delivery)
{
	const struct gputap_recorder_opts *opts = &delivery->options->given;

	return CALL_BACK(opts->opened, opts->context);
}

int deliver_interval(const struct delivery *delivery, uint64_t now_ns)
{
	const struct gputap_recorder_opts *opts = &delivery->options->given;

	return CALL_BACK(opts->interval, opts->context, now_ns);
}

int deliver_gap(struct delivery *delivery, const struct gputap_notice *notice)
{
	if (!delivery->writer)
		return 0;
	return gputap_writer_add_gap(delivery->writer, &notice->source->address, notice->from_ns,
				     notice->to_ns, notice->cause);
}

void deliver_notice(const struct delivery *delivery, const struct gputap_notice *notice,
		    const char *format, ...)
{
	const struct gputap_recorder_opts *opts = &delivery->options->given;
	struct gputap_notice whole = *notice;
	va_list args;
	char *text;

	if (!opts->notice)
		return;
	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	whole.size = sizeof(whole);
	whole.text = text ?: "there is no memory for the text of this notice";
	opts->notice(opts->context, &whole);
	free(text);
}

int delivery_add_cut(struct delivery *delivery, uint64_t time_ns)
{
	if (!delivery->writer)
		return 0;
	delivery->cuts_are_sorted = false;
	return vector_push(&delivery->cuts, &time_ns);
}

static int compare_times(const void *left, const void *right)
{
	return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static size_t count_cuts_before(struct delivery *delivery, uint64_t time_ns)
{
	if (!delivery->cuts_are_sorted)
		vector_sort(&delivery->cuts, compare_times);
	delivery->cuts_are_sorted = true;
	return vector_count_below(&delivery->cuts, time_ns);
}

int delivery_pass_cuts(struct delivery *delivery, uint64_t *last_ns, uint64_t time_ns)
{
	const uint64_t from_ns = *last_ns;

	*last_ns = time_ns;
	if (!from_ns ||
	    count_cuts_before(delivery, from_ns) == count_cuts_before(delivery, time_ns))
		return 0;
	return gputap_writer_end_slices(delivery->writer);
}

/* A slice that was open at such a cut has ended anyway. They go when they are half of all. */
static void forget_old_cuts(struct delivery *delivery, uint64_t until_ns)
{
	const uint64_t age_ns = 2 * delivery->options->given.slice_ns + NSEC_PER_SEC;
	const size_t old = count_cuts_before(delivery, until_ns - MIN(until_ns, age_ns));
	const size_t kept = vector_count(&delivery->cuts) - old;
	uint64_t *cuts = vector_items(&delivery->cuts);

	if (old <= kept)
		return;
	memmove(cuts, cuts + old, kept * sizeof(*cuts));
	vector_truncate(&delivery->cuts, kept);
}

int delivery_complete_until(struct delivery *delivery, uint64_t until_ns)
{
	forget_old_cuts(delivery, until_ns);
	delivery->complete_until_ns = until_ns;
	return delivery->writer ? gputap_writer_tick(delivery->writer, until_ns) : 0;
}

/* When a tick will next write a slice, if no further batch comes. */
static uint64_t slice_due_ns(const struct delivery *delivery)
{
	const uint64_t slice_ns = delivery->options->given.slice_ns;
	const uint64_t one_slice_later_ns = delivery->last_batch_ns + slice_ns;

	/* The latest batch may have ended a slice, and left it to the thread that compresses. */
	if (delivery->writer && writer_has_unwritten_slice(delivery->writer) &&
	    delivery->complete_until_ns < one_slice_later_ns)
		return one_slice_later_ns;
	/* By then the latest batch's slice is over, and so is the writer's wait for late batches. */
	return one_slice_later_ns + slice_ns;
}

uint64_t delivery_deadline(const struct delivery *delivery, uint64_t now_ns, uint64_t deadline_ns)
{
	const uint64_t due_ns = slice_due_ns(delivery);

	if (!delivery->last_batch_ns || delivery->complete_until_ns >= due_ns)
		return deadline_ns;
	/* If it is overdue, a source is still being read, and that source's deadline will do. */
	if (now_ns >= due_ns && deadline_ns != NO_DEADLINE)
		return deadline_ns;
	return MIN(deadline_ns, due_ns);
}
