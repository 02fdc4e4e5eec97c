// SPDX-License-Identifier: MIT
/* Runs a recorder from the command line's options, until the time, a signal or the command ends it. */
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/files.h"
#include "util/live/frontend.h"
#include "util/live/source-messages.h"
#include "util/message.h"
#include "util/quantity.h"

#define PROGRESS_INTERVAL_NS (250 * NSEC_PER_MSEC)
/*
 * A second signal abandons the output, but only if that has taken no data for this long. A single
 * Ctrl-C often arrives twice, from the terminal and from a parent.
 */
#define STUCK_NS NSEC_PER_SEC

static bool writes_text(const struct frontend *frontend)
{
	return frontend->ops->recorder_flags & GPUTAP_RECORDER_NO_CAPTURE;
}

uint64_t frontend_elapsed_ns(const struct frontend *frontend, uint64_t now_ns)
{
	return now_ns - MIN(now_ns, frontend->info->start_ns);
}

/*
 * The recorder's callbacks
 */

static void warn_of_no_shim(const struct gputap_notice *notice)
{
	char *shim = shim_path();

	print_warning("%s; to give it a log, start it with LD_PRELOAD=%s", notice->text, shim);
	free(shim);
}

static void on_notice(void *context, const struct gputap_notice *notice)
{
	struct frontend *frontend = context;
	const struct frontend_ops *ops = frontend->ops;
	const uint64_t start_ns = frontend->info ? frontend->info->start_ns : 0;

	switch (notice->kind) {
	case GPUTAP_NOTICE_SAMPLING:
		if (notice->source->streamer)
			announce_stream(notice->source, frontend->options,
					writes_text(frontend) ? NULL : ops->activity);
		else
			announce_counters(notice->source);
		break;
	case GPUTAP_NOTICE_GAP_ENDED:
		print_notice("%s; %s a gap of %s", notice->text, ops->gap_outcome,
			     format_time(notice->to_ns - notice->from_ns).text);
		if (ops->gap_ended)
			ops->gap_ended(frontend, notice);
		break;
	case GPUTAP_NOTICE_SHORT_HISTORY:
		print_warning("%s has only the last %s of the %s asked for: %s",
			      notice->source->name,
			      format_time(start_ns - MIN(start_ns, notice->to_ns)).text,
			      format_time(frontend->options->last_ns).text, notice->cause);
		break;
	case GPUTAP_NOTICE_NO_SHIM:
		warn_of_no_shim(notice);
		break;
	default:
		if (notice->is_warning)
			print_warning("%s", notice->text);
		else
			print_notice("%s", notice->text);
	}
}

/* A signal up to this point cancels the run, and an older output file stays as it is. */
static int on_opened(void *context)
{
	struct frontend *frontend = context;
	int err = 0;

	if (frontend->interrupted || child_take_signals(&frontend->child)) {
		print_error("interrupted before the %s began", frontend->ops->activity);
		err = -EINTR;
	} else if (frontend->ops->opened) {
		err = frontend->ops->opened(frontend);
	}
	frontend->error_printed = err;
	return err;
}

static int on_interval(void *context, uint64_t now_ns)
{
	struct frontend *frontend = context;
	int err = frontend->ops->interval ? frontend->ops->interval(frontend, now_ns) : 0;

	frontend->error_printed = err;
	return err;
}

/*
 * The loop
 */

/* Prints why a call of the recorder failed, unless that is done, and returns @err. */
static int recorder_failed(struct frontend *frontend, int err)
{
	if (frontend->info->output_error)
		output_file_failed(&frontend->output, frontend->info->output_error);
	else if (!frontend->error_printed)
		print_error("%s", gputap_last_error());
	return err;
}

static int take_signals(struct frontend *frontend)
{
	const struct gputap_recorder_info *info = frontend->info;

	if (!child_take_signals(&frontend->child))
		return 0;
	if (frontend->interrupted && info->queued_bytes &&
	    gputap_clock_ns() - info->output_progress_ns > STUCK_NS) {
		print_error("%s takes no more data; giving up on it", frontend->output.name);
		return -EINTR;
	}
	frontend->interrupted = true;
	return 0;
}

static int progress_timeout_ms(const struct frontend *frontend)
{
	const uint64_t now_ns = gputap_clock_ns();
	const uint64_t left_ns = frontend->progress_due_ns - MIN(frontend->progress_due_ns, now_ns);

	if (!frontend->progress_due_ns)
		return -1;
	/* Rounded up, so that the wait does not end just before the time. */
	return (int)MIN(left_ns / NSEC_PER_MSEC + 1, INT_MAX);
}

static void update_progress(struct frontend *frontend)
{
	const uint64_t now_ns = gputap_clock_ns();

	if (!frontend->progress_due_ns || now_ns < frontend->progress_due_ns)
		return;
	print_recorder_progress(frontend->recorder, frontend_elapsed_ns(frontend, now_ns));
	frontend->progress_due_ns = now_ns + PROGRESS_INTERVAL_NS;
}

/* Waits for the recorder, a signal or input, and serves them. */
static int wait_and_dispatch(struct frontend *frontend)
{
	enum {
		RECORDER,
		SIGNALS,
		INPUT
	};
	struct pollfd files[] = {
		[RECORDER] = { .fd = gputap_recorder_fd(frontend->recorder), .events = POLLIN },
		[SIGNALS] = { .fd = frontend->child.signal_fd, .events = POLLIN },
		[INPUT] = { .fd = frontend->reads_input ? STDIN_FILENO : -1, .events = POLLIN },
	};
	bool command_ended;
	int ret;

	if (poll(files, ARRAY_SIZE(files), progress_timeout_ms(frontend)) < 0 && errno != EINTR) {
		ret = -errno;
		print_error("cannot wait for the GPUs: %s", strerror(-ret));
		return ret;
	}
	ret = files[SIGNALS].revents ? take_signals(frontend) : 0;
	if (ret)
		return ret;

	command_ended = frontend->published && frontend->options->command && !frontend->child.pid;
	if (frontend->interrupted)
		gputap_recorder_stop(frontend->recorder);
	else if (command_ended)
		gputap_recorder_stop_after_program(frontend->recorder);
	if (files[INPUT].revents & (POLLHUP | POLLERR)) {
		frontend->reads_input = false;
		gputap_recorder_stop(frontend->recorder);
	}
	if (frontend->reads_input)
		frontend->ops->take_input(frontend);

	ret = gputap_recorder_dispatch(frontend->recorder, 0);
	if (ret < 0)
		return recorder_failed(frontend, ret);
	update_progress(frontend);
	return 0;
}

static int run_until(struct frontend *frontend, enum gputap_recorder_state state)
{
	int err = 0;

	while (!err && frontend->info->state < state)
		err = wait_and_dispatch(frontend);
	return err;
}

static int write_queued_output(struct frontend *frontend)
{
	int err = 0;

	frontend->progress_due_ns = 0;
	frontend->reads_input = false;
	while (!err && frontend->info->queued_bytes)
		err = wait_and_dispatch(frontend);
	return err;
}

static int start_sampling(struct frontend *frontend)
{
	int err = gputap_recorder_start(frontend->recorder, frontend->output.fd);

	if (err)
		return recorder_failed(frontend, err);
	err = run_until(frontend, GPUTAP_RECORDER_RUNNING);
	if (err)
		return err;
	return frontend->ops->started ? frontend->ops->started(frontend) : 0;
}

static int sample_to_the_end(struct frontend *frontend)
{
	const struct frontend_options *options = frontend->options;
	/* A progress line would garble what else is printed on the same terminal. */
	const bool shares_terminal = writes_text(frontend) ||
				     (options->command && isatty(STDOUT_FILENO));
	int err;

	if (isatty(STDERR_FILENO) && !shares_terminal)
		frontend->progress_due_ns = frontend->info->start_ns;
	/* --last alone takes the history, and nothing after it. */
	if (options->last_ns && !options->duration_ns && !options->command && !options->pid)
		gputap_recorder_stop(frontend->recorder);
	err = run_until(frontend, GPUTAP_RECORDER_STOPPED);
	if (!err && frontend->ops->finish)
		err = frontend->ops->finish(frontend);
	if (err)
		return err;
	return write_queued_output(frontend);
}

/* Returns gputap's own exit status. The command's comes later, from child_finish(). */
static int measure(struct frontend *frontend)
{
	const struct frontend_options *options = frontend->options;
	int status;

	if (start_sampling(frontend))
		return EXIT_FAILURE;
	if (options->command) {
		status = child_start(&frontend->child, options->command,
				     frontend->info->environment ?: options->environment);
		if (status)
			return status;
	}
	if (output_file_publish(&frontend->output))
		return EXIT_FAILURE;
	frontend->published = true;
	return sample_to_the_end(frontend) ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Takes and returns the exit status so far. */
static int end_output(struct frontend *frontend, int status)
{
	int err;

	/* The failure may not have been the output's, and the chunks that are whole can be read. */
	if (status && frontend->published && !frontend->interrupted)
		write_queued_output(frontend);
	if (frontend->ops->close)
		frontend->ops->close(frontend);
	err = output_file_close(&frontend->output);
	/* The file is gone, so there is nothing to sum up. */
	if (err == -ENOENT)
		return EXIT_FAILURE;
	if (err && !status)
		status = EXIT_FAILURE;

	if (!status && frontend->options->delay_ns &&
	    !frontend_elapsed_ns(frontend, frontend->info->end_ns))
		print_warning("no samples: the %s ended before its --delay was over",
			      frontend->ops->activity);
	if (frontend->published && frontend->ops->summarize)
		frontend->ops->summarize(frontend, status);
	return status;
}

static uint32_t recorder_flags(const struct frontend *frontend)
{
	const struct frontend_options *options = frontend->options;

	return frontend->ops->recorder_flags | (options->raw ? GPUTAP_RECORDER_RAW : 0) |
	       (options->timing ? GPUTAP_RECORDER_TIMING : 0) |
	       (options->stacks ? GPUTAP_RECORDER_STACKS : 0) |
	       (options->direct ? GPUTAP_RECORDER_DIRECT : 0) |
	       (options->command ? GPUTAP_RECORDER_OWN_LOGS : 0) |
	       (options->best_effort ? GPUTAP_RECORDER_BEST_EFFORT : 0);
}

/* Returns an exit status. */
static int open_recorder(struct frontend *frontend)
{
	const struct frontend_options *options = frontend->options;
	struct gputap_recorder_event events[GPUTAP_RECORDER_MAX_EVENTS];
	const struct gputap_recorder_event *pointers[GPUTAP_RECORDER_MAX_EVENTS];
	const struct gputap_recorder_opts opts = {
		.size = sizeof(opts),
		.events = pointers,
		.event_count = options->events.count,
		.flags = recorder_flags(frontend),
		.devices = options->devices,
		.tile_mask = options->tile_mask,
		.metrics_dir = options->metrics_dir,
		.ring_bytes = options->ring_bytes,
		.slice_ns = options->slice_ns,
		.duration_ns = options->duration_ns,
		.delay_ns = options->delay_ns,
		.history_ns = options->last_ns,
		.interval_ns = frontend->interval_ns,
		.shim_path = frontend->shim_path,
		.environment = options->environment,
		.pid = options->pid,
		.command_line = options->command_line,
		.consumer = frontend->consumer,
		.context = frontend,
		.notice = on_notice,
		.opened = on_opened,
		.interval = on_interval,
	};
	unsigned int i;
	int err;

	for (i = 0; i < options->events.count; i++) {
		events[i] = event_for_recorder(&options->events.items[i], &options->period);
		pointers[i] = &events[i];
	}
	err = gputap_recorder_open(&opts, &frontend->recorder);
	if (err == -ENOTUNIQ)
		return usage_error("%s", gputap_last_error());
	if (err) {
		print_error("%s", gputap_last_error());
		return EXIT_FAILURE;
	}
	frontend->info = gputap_recorder_info(frontend->recorder);
	return 0;
}

static void close_recorder(struct frontend *frontend)
{
	gputap_recorder_close(frontend->recorder);
	frontend->recorder = NULL;
	frontend->info = NULL;
}

static int open_output_and_signals(struct frontend *frontend)
{
	const char *path = frontend->options->output;
	int err;

	if (writes_text(frontend))
		err = output_file_open_text(&frontend->output, path);
	else
		err = output_file_open(&frontend->output, path, OUTPUT_MODE_PRIVATE);
	if (err)
		return err;
	err = child_init(&frontend->child);
	if (err)
		output_file_close(&frontend->output);
	return err;
}

int frontend_run(struct frontend *frontend)
{
	int status, command_status;

	status = open_recorder(frontend);
	if (status)
		return status;
	if (open_output_and_signals(frontend)) {
		close_recorder(frontend);
		return EXIT_FAILURE;
	}
	status = measure(frontend);
	status = end_output(frontend, status);

	/* The GPUs are released before the wait for the command, which may run on for long. */
	close_recorder(frontend);
	if (frontend->child.pid && !frontend->interrupted)
		print_notice("waiting for '%s' to end", frontend->options->command[0]);
	command_status = child_finish(&frontend->child);
	return status ? status : command_status;
}
