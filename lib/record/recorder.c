// SPDX-License-Identifier: MIT
/*
 * The recorder's states and its loop. Each dispatch waits on the poller, does what is due in the
 * present state, and then tells the poller what the next dispatch waits for.
 */
#include <stdio.h>
#include <stdlib.h>

#include "base/util.h"
#include "record/busy/watch.h"
#include "record/logs/logs.h"

#define MAINTENANCE_INTERVAL_NS (2 * NSEC_PER_SEC)

struct gputap_recorder {
	struct gputap_recorder_info info;
	struct record_options options;
	struct poller poller;
	struct output_queue output;
	struct delivery delivery;
	struct reader_context reader_context;
	struct source_list sources;
	struct process_table processes;
	struct busy_watch busy;
	struct program_logs logs;

	uint64_t oa_ready_ns; /* when the OA streams measure; 0 until they are open */
	uint64_t oa_lead_ns; /* how long before the end of a delay they open again */
	uint64_t planned_end_ns;
	uint64_t interval_due_ns;
	uint64_t maintenance_due_ns;
	bool stop_requested;
	bool dispatching;
};

static bool writes_capture(const struct gputap_recorder *recorder)
{
	return !(recorder->options.given.flags & GPUTAP_RECORDER_NO_CAPTURE);
}

static bool is_sampling(const struct gputap_recorder *recorder)
{
	return recorder->info.state == GPUTAP_RECORDER_RUNNING ||
	       recorder->info.state == GPUTAP_RECORDER_STOPPING;
}

static void update_output_info(struct gputap_recorder *recorder)
{
	recorder->info.output_error = recorder->output.error;
	recorder->info.written_bytes = recorder->output.written_bytes;
	recorder->info.queued_bytes = output_queue_bytes(&recorder->output);
	recorder->info.output_progress_ns = recorder->output.progress_ns;
}

static void request_dispatch(struct gputap_recorder *recorder)
{
	poller_set_deadline(&recorder->poller, 0);
}

/*
 * Starting
 */

/* OA streams open first, as they take a period before they measure. */
static int open_oa_sources(struct gputap_recorder *recorder)
{
	const uint64_t begin_ns = gputap_clock_ns();
	const struct source_reader *reader;
	uint64_t startup_ns = 0;
	int err = source_list_open(&recorder->sources, GPUTAP_SOURCE_OA);

	if (err)
		return err;
	source_list_for_each(reader, &recorder->sources)
		startup_ns = MAX(startup_ns, source_reader_startup_ns(reader));
	recorder->oa_lead_ns = 2 * (gputap_clock_ns() - begin_ns) + startup_ns;
	recorder->oa_ready_ns = gputap_clock_ns() +
				(recorder->options.given.delay_ns ? 0 : startup_ns);
	return 0;
}

static int open_other_sources(struct gputap_recorder *recorder)
{
	int err;

	err = busy_watch_start(&recorder->busy, &recorder->sources, &recorder->processes);
	if (err)
		return err;
	err = source_list_open(&recorder->sources, GPUTAP_SOURCE_STALL);
	if (err)
		return err;
	err = busy_watch_service(&recorder->busy);
	if (err)
		return err;
	err = source_list_open(&recorder->sources, GPUTAP_SOURCE_COUNTERS);
	if (err)
		return err;
	err = source_list_finish_opening(&recorder->sources);
	if (err)
		return err;
	return deliver_opened(&recorder->delivery);
}

/* The source has shown that it opens. During the delay, others may use the unit. */
static void postpone_until_start(const struct gputap_recorder *recorder,
				 struct source_reader *reader)
{
	uint64_t due_ns = recorder->info.start_ns;

	if (reader->info.kind == GPUTAP_SOURCE_OA) {
		reader->needed_from_ns = due_ns;
		due_ns -= MIN(recorder->oa_lead_ns, recorder->options.given.delay_ns);
	}
	source_reader_postpone(reader, due_ns);
}

static int begin_sampling(struct gputap_recorder *recorder)
{
	const struct gputap_recorder_opts *opts = &recorder->options.given;
	struct source_reader *reader;
	uint64_t start_ns;
	int err = 0;

	start_ns = gputap_clock_ns() + opts->delay_ns;
	recorder->info.state = GPUTAP_RECORDER_RUNNING;
	recorder->info.start_ns = start_ns;
	recorder->planned_end_ns = opts->duration_ns ? start_ns + opts->duration_ns : NO_DEADLINE;
	recorder->interval_due_ns = opts->interval_ns ? start_ns + opts->interval_ns : NO_DEADLINE;
	recorder->maintenance_due_ns = opts->flags & GPUTAP_RECORDER_SERVICE ? start_ns :
									       NO_DEADLINE;
	source_list_for_each(reader, &recorder->sources) {
		if (opts->delay_ns)
			postpone_until_start(recorder, reader);
		else if (reader->state != READER_WAITING)
			err = source_reader_begin(reader);
		if (err)
			return err;
	}
	err = busy_watch_service(&recorder->busy);
	if (err)
		return err;
	err = program_logs_begin(&recorder->logs, start_ns);
	recorder->info.environment = vector_items(&recorder->logs.target.environment);
	return err;
}

/*
 * The capture's header is written before any source opens. So a full disk shows before anything
 * runs, and no stream overflows while a FIFO keeps the recorder waiting.
 */
static int continue_starting(struct gputap_recorder *recorder)
{
	int err;

	if (!recorder->oa_ready_ns) {
		if (output_queue_bytes(&recorder->output))
			return 0;
		err = open_oa_sources(recorder);
		if (err)
			return err;
	}
	if (!recorder->stop_requested && gputap_clock_ns() < recorder->oa_ready_ns)
		return 0;
	err = open_other_sources(recorder);
	if (err)
		return err;
	return begin_sampling(recorder);
}

static uint64_t starting_deadline(const struct gputap_recorder *recorder)
{
	if (!recorder->oa_ready_ns && output_queue_bytes(&recorder->output))
		return NO_DEADLINE;
	return recorder->stop_requested ? 0 : recorder->oa_ready_ns;
}

/*
 * Sampling
 */

/* When to stop sampling. NO_DEADLINE if no end is planned, or if it has stopped already. */
static uint64_t stop_deadline(const struct gputap_recorder *recorder)
{
	if (recorder->info.state != GPUTAP_RECORDER_RUNNING)
		return NO_DEADLINE;
	return recorder->stop_requested ? 0 : recorder->planned_end_ns;
}

/* Intervals end at multiples of their length from the start. Those that were missed become one. */
static int deliver_ended_interval(struct gputap_recorder *recorder, uint64_t now_ns)
{
	const struct gputap_recorder_opts *opts = &recorder->options.given;
	int err;

	recorder->interval_due_ns = now_ns + opts->interval_ns -
				    (now_ns - recorder->info.start_ns) % opts->interval_ns;
	err = writes_capture(recorder) ? 0 : program_logs_deliver_launches(&recorder->logs);
	/* A caller that shows each interval needs to know now whose its records are. */
	if (!err && opts->interval && recorder->options.consumer.event)
		err = busy_watch_catch_up(&recorder->busy);
	if (!err)
		err = deliver_interval(&recorder->delivery, recorder->info.interval_end_ns);
	recorder->info.interval_end_ns = 0;
	return err;
}

static int begin_stopping(struct gputap_recorder *recorder, uint64_t now_ns)
{
	struct source_reader *reader;
	uint32_t kind;
	int err;

	if (recorder->info.interval_end_ns) {
		err = deliver_ended_interval(recorder, now_ns);
		if (err)
			return err;
	}
	recorder->info.state = GPUTAP_RECORDER_STOPPING;
	recorder->info.end_ns = now_ns;
	recorder->reader_context.stopping = true;
	recorder->interval_due_ns = NO_DEADLINE;
	recorder->maintenance_due_ns = NO_DEADLINE;
	for (kind = GPUTAP_SOURCE_COUNTERS; kind >= GPUTAP_SOURCE_OA; kind--) {
		source_list_for_each(reader, &recorder->sources) {
			err = reader->info.kind == kind ? source_reader_stop(reader) : 0;
			if (err)
				return err;
		}
	}
	return 0;
}

/*
 * Whether every source has delivered up to the interval's end. It does not wait until the sources
 * are empty, which under a slow consumer they never are.
 */
static bool interval_is_complete(const struct gputap_recorder *recorder)
{
	const struct gputap_recorder_opts *opts = &recorder->options.given;
	const struct source_reader *reader;

	source_list_for_each(reader, &recorder->sources) {
		if (!reader->due_ns && reader->delivered_until_ns < recorder->interval_due_ns)
			return false;
		if (opts->flags & GPUTAP_RECORDER_AWAIT_OA &&
		    stream_reader_awaits_report(reader, recorder->info.interval_end_ns,
						opts->interval_ns))
			return false;
	}
	return true;
}

static int service_sources(struct gputap_recorder *recorder, uint64_t now_ns)
{
	const bool interval_ends = now_ns >= recorder->interval_due_ns &&
				   !recorder->info.interval_end_ns;
	uint64_t drained_until_ns = now_ns;
	struct source_reader *reader;
	int err;

	if (now_ns >= recorder->maintenance_due_ns) {
		recorder->maintenance_due_ns = now_ns + MAINTENANCE_INTERVAL_NS;
		err = source_list_maintain(&recorder->sources, now_ns);
		if (err)
			return err;
	}
	if (interval_ends)
		recorder->info.interval_end_ns = now_ns;
	source_list_for_each(reader, &recorder->sources) {
		if (interval_ends)
			source_reader_request_read(reader);
		err = source_reader_service(reader);
		if (err)
			return err;
		drained_until_ns = MIN(drained_until_ns,
				       source_reader_drained_until(reader, now_ns));
	}
	err = busy_watch_service(&recorder->busy);
	if (err)
		return err;
	/* The capture takes the latest such time for the end of the recording. */
	if (recorder->info.state == GPUTAP_RECORDER_STOPPING)
		drained_until_ns = MIN(drained_until_ns, recorder->info.end_ns);
	err = delivery_complete_until(&recorder->delivery, drained_until_ns);
	if (err)
		return err;
	if (recorder->info.interval_end_ns && interval_is_complete(recorder))
		return deliver_ended_interval(recorder, now_ns);
	return 0;
}

static bool has_stopped(const struct gputap_recorder *recorder)
{
	const struct source_reader *reader;

	if (recorder->info.state != GPUTAP_RECORDER_STOPPING)
		return false;
	source_list_for_each(reader, &recorder->sources)
		if (reader->state != READER_CLOSED)
			return false;
	return true;
}

static int finish(struct gputap_recorder *recorder)
{
	struct source_reader *reader;
	int err;

	source_list_for_each(reader, &recorder->sources) {
		err = source_reader_report_short_history(reader);
		if (err)
			return err;
	}
	busy_watch_close(&recorder->busy);
	err = delivery_finish_capture(&recorder->delivery);
	if (err)
		return err;
	recorder->info.state = GPUTAP_RECORDER_STOPPED;
	return 0;
}

static int continue_sampling(struct gputap_recorder *recorder, uint64_t now_ns)
{
	int err;

	if (!recorder->stop_requested && program_logs_target_has_ended(&recorder->logs))
		recorder->stop_requested = true;
	if (now_ns >= stop_deadline(recorder)) {
		err = begin_stopping(recorder, now_ns);
		if (err)
			return err;
	}
	err = program_logs_service(&recorder->logs);
	if (err)
		return err;
	/* While the output is full, the records wait in the rings, where any loss is counted. */
	if (!output_queue_is_full(&recorder->output)) {
		err = service_sources(recorder, now_ns);
		if (err)
			return err;
	}
	return has_stopped(recorder) ? finish(recorder) : 0;
}

static uint64_t sampling_deadline(const struct gputap_recorder *recorder, uint64_t now_ns)
{
	uint64_t deadline_ns = MIN(stop_deadline(recorder), program_logs_deadline(&recorder->logs));
	const struct source_reader *reader;

	if (output_queue_is_full(&recorder->output))
		return deadline_ns;
	source_list_for_each(reader, &recorder->sources)
		deadline_ns = MIN(deadline_ns, source_reader_deadline(reader));
	if (!recorder->info.interval_end_ns)
		deadline_ns = MIN(deadline_ns, recorder->interval_due_ns);
	deadline_ns = MIN(deadline_ns, recorder->maintenance_due_ns);
	deadline_ns = MIN(deadline_ns, busy_watch_deadline(&recorder->busy));
	return delivery_deadline(&recorder->delivery, now_ns, deadline_ns);
}

/*
 * The loop
 */

/* Tells the poller which files and which time the next dispatch waits for. */
static int prepare_wait(struct gputap_recorder *recorder, uint64_t now_ns)
{
	const uint64_t output_deadline_ns = output_queue_prepare(&recorder->output);
	uint64_t deadline_ns = NO_DEADLINE;
	struct source_reader *reader;
	int err;

	if (recorder->info.state == GPUTAP_RECORDER_STARTING) {
		deadline_ns = starting_deadline(recorder);
	} else if (is_sampling(recorder)) {
		source_list_for_each(reader, &recorder->sources) {
			err = source_reader_watch(reader, output_queue_is_full(&recorder->output));
			if (err)
				return err;
		}
		deadline_ns = sampling_deadline(recorder, now_ns);
	}
	poller_set_deadline(&recorder->poller, MIN(deadline_ns, output_deadline_ns));
	return 0;
}

static int wait_and_work(struct gputap_recorder *recorder, int timeout_ms)
{
	uint64_t now_ns;
	int err;

	err = poller_wait(&recorder->poller, timeout_ms);
	if (err)
		return err;
	err = output_queue_service(&recorder->output);
	if (err)
		return err;

	now_ns = gputap_clock_ns();
	if (recorder->info.state == GPUTAP_RECORDER_STARTING)
		err = continue_starting(recorder);
	else if (is_sampling(recorder))
		err = continue_sampling(recorder, now_ns);
	if (err)
		return err;
	return prepare_wait(recorder, now_ns);
}

/* Releases the hardware and the traced programs at once. What is queued can still be written. */
static int fail_recording(struct gputap_recorder *recorder, int err)
{
	char message[GPUTAP_MESSAGE_BYTES];
	struct source_reader *reader;

	/* Closing can replace the message. */
	snprintf(message, sizeof(message), "%s", gputap_last_error());
	busy_watch_close(&recorder->busy);
	source_list_for_each(reader, &recorder->sources)
		source_reader_close(reader);
	program_logs_close(&recorder->logs);
	recorder->info.state = GPUTAP_RECORDER_FAILED;
	request_dispatch(recorder);
	return gputap_fail(err, "%s", message);
}

static bool has_work(const struct gputap_recorder *recorder)
{
	return recorder->info.state < GPUTAP_RECORDER_STOPPED ||
	       output_queue_bytes(&recorder->output);
}

int gputap_recorder_dispatch(struct gputap_recorder *recorder, int timeout_ms)
{
	int err;

	if (!recorder)
		return gputap_fail_null();
	if (recorder->info.state == GPUTAP_RECORDER_IDLE)
		return gputap_fail(-EINVAL, "the recorder has not been started");
	if (recorder->dispatching)
		return gputap_fail(-EDEADLK, "a callback cannot dispatch its own recorder");
	recorder->dispatching = true;
	err = wait_and_work(recorder, has_work(recorder) ? timeout_ms : 0);
	recorder->dispatching = false;
	update_output_info(recorder);
	return err ? fail_recording(recorder, err) : has_work(recorder);
}

int gputap_recorder_open(const struct gputap_recorder_opts *opts, struct gputap_recorder **result)
{
	char message[GPUTAP_MESSAGE_BYTES];
	struct gputap_recorder *recorder;
	int err;

	if (!result)
		return gputap_fail_null();
	recorder = calloc(1, sizeof(*recorder));
	if (!recorder)
		return gputap_fail_memory();
	recorder->info.size = sizeof(recorder->info);
	recorder->delivery.options = &recorder->options;
	recorder->processes.delivery = &recorder->delivery;
	recorder->reader_context = (struct reader_context){ .options = &recorder->options,
							    .delivery = &recorder->delivery,
							    .poller = &recorder->poller };

	err = poller_open(&recorder->poller);
	if (err)
		goto fail;
	err = record_options_copy(&recorder->options, opts);
	if (err)
		goto fail;
	err = source_list_plan(&recorder->sources, &recorder->reader_context);
	if (err)
		goto fail;
	err = program_logs_open(&recorder->logs, &recorder->sources, &recorder->processes);
	if (err)
		goto fail;
	*result = recorder;
	return 0;

fail:
	snprintf(message, sizeof(message), "%s", gputap_last_error());
	gputap_recorder_close(recorder);
	return gputap_fail(err, "%s", message);
}

int gputap_recorder_start(struct gputap_recorder *recorder, int output_fd)
{
	const uint64_t now_ns = gputap_clock_ns();
	int err;

	if (!recorder)
		return gputap_fail_null();
	if (recorder->info.state != GPUTAP_RECORDER_IDLE)
		return gputap_fail(-EINVAL, "the recorder has been started before");

	if (writes_capture(recorder) || output_fd >= 0) {
		err = output_queue_open(&recorder->output, &recorder->poller, output_fd,
					!writes_capture(recorder));
		if (err)
			return fail_recording(recorder, err);
	}
	/* The history may be longer than the machine's uptime. */
	recorder->reader_context.history_since_ns =
		now_ns - MIN(now_ns - 1, recorder->options.given.history_ns);
	if (writes_capture(recorder)) {
		err = delivery_open_capture(&recorder->delivery, &recorder->output);
		if (err)
			return fail_recording(recorder, err);
	}
	recorder->info.state = GPUTAP_RECORDER_STARTING;
	update_output_info(recorder);
	request_dispatch(recorder);
	return 0;
}

void gputap_recorder_stop(struct gputap_recorder *recorder)
{
	if (!recorder || recorder->stop_requested)
		return;
	recorder->stop_requested = true;
	if (recorder->info.state != GPUTAP_RECORDER_IDLE)
		request_dispatch(recorder);
}

void gputap_recorder_stop_after_program(struct gputap_recorder *recorder)
{
	if (recorder && target_note_command_end(&recorder->logs.target) && is_sampling(recorder))
		request_dispatch(recorder);
}

int gputap_recorder_write(struct gputap_recorder *recorder, const void *data, size_t bytes)
{
	int err;

	if (!recorder || !data)
		return gputap_fail_null();
	if (writes_capture(recorder) || !recorder->output.is_open)
		return gputap_fail(-EINVAL,
				   "only a recorder that has an output and no capture takes bytes");
	err = output_queue_append(&recorder->output, data, bytes);
	update_output_info(recorder);
	request_dispatch(recorder);
	return err;
}

void gputap_recorder_close(struct gputap_recorder *recorder)
{
	if (!recorder)
		return;
	program_logs_free(&recorder->logs);
	process_table_free(&recorder->processes);
	busy_watch_close(&recorder->busy);
	source_list_free(&recorder->sources);
	delivery_close(&recorder->delivery);
	output_queue_close(&recorder->output);
	poller_close(&recorder->poller);
	record_options_free(&recorder->options);
	free(recorder);
}

int gputap_recorder_fd(const struct gputap_recorder *recorder)
{
	return recorder ? recorder->poller.fd : gputap_fail_null();
}

const struct gputap_recorder_info *gputap_recorder_info(const struct gputap_recorder *recorder)
{
	return recorder ? &recorder->info : NULL;
}

const struct gputap_recorder_source *gputap_recorder_source(const struct gputap_recorder *recorder,
							    size_t index)
{
	const struct source_reader *reader = recorder ? source_list_at(&recorder->sources, index) :
							NULL;

	return reader ? &reader->info : NULL;
}
