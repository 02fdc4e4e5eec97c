// SPDX-License-Identifier: MIT
/* The source reader for the counters of one GPU. */
#include "base/reading.h"
#include "base/util.h"
#include "record/source-reader.h"

/* A counter that is a mean takes one sample in each read, so it is read this often. */
#define SAMPLE_INTERVAL_NS (20 * NSEC_PER_MSEC)

static uint64_t next_sample_ns(const struct source_handle *handle)
{
	const struct gputap_counter_info **info;

	vector_for_each(info, &handle->counter_infos)
		if ((*info)->conversion == GPUTAP_CONVERT_MEAN)
			return gputap_clock_ns() + SAMPLE_INTERVAL_NS;
	return NO_DEADLINE;
}

static int open_counters(struct source_reader *reader)
{
	const struct record_options *options = reader->context->options;
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < options->event_count; i++)
		if (reader->event_mask & 1ULL << i)
			err = source_handle_prepare(&reader->handle, &options->events[i]);
	if (err)
		return err;
	err = source_handle_start_counters(&reader->handle);
	if (err)
		return err;
	reader->delivered_until_ns = gputap_clock_ns();
	reader->measured_until_ns = reader->delivered_until_ns;
	reader->due_ns = next_sample_ns(&reader->handle);
	return 0;
}

/* Adds to the undelivered readings. Returns false if a counter failed, which begins a gap. */
static bool read_counters(struct source_reader *reader)
{
	struct gputap_reading reading;
	struct open_counter *open;

	vector_for_each(open, &reader->handle.counters) {
		if (gputap_counter_read(open->counter, &reading))
			source_reader_begin_gap(reader);
		else
			reading_add(&open->undelivered, &reading);
	}
	reader->measured_until_ns = gputap_clock_ns();
	return !reader->info.gap_cause;
}

static int deliver_readings(struct source_reader *reader)
{
	const uint64_t now_ns = gputap_clock_ns();
	struct open_counter *open;
	int err;

	vector_for_each(open, &reader->handle.counters) {
		err = deliver_reading(reader->context->delivery, &reader->info,
				      gputap_counter_info(open->counter), &open->undelivered,
				      reader->delivered_until_ns, now_ns);
		if (err)
			return err;
		open->undelivered = (struct gputap_reading){};
	}
	reader->delivered_until_ns = now_ns;
	reader->read_requested = false;
	return 0;
}

static int service_counters(struct source_reader *reader)
{
	const bool all_read = read_counters(reader);
	int err;

	if (reader->read_requested || !all_read) {
		err = deliver_readings(reader);
		if (err)
			return err;
	}
	if (all_read)
		reader->due_ns = next_sample_ns(&reader->handle);
	else
		source_reader_postpone(reader, gputap_clock_ns());
	return 0;
}

static int stop_counters(struct source_reader *reader)
{
	int err;

	read_counters(reader);
	err = deliver_readings(reader);
	if (err)
		return err;
	return source_reader_finish(reader);
}

const struct source_reader_ops counter_reader_ops = {
	.open = open_counters,
	.service = service_counters,
	.catch_up = service_counters,
	.stop = stop_counters,
};
