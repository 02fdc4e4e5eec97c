// SPDX-License-Identifier: MIT
#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/util.h"
#include "util/message.h"
#include "util/output-file.h"
#include "util/session.h"

#define PROGRESS_INTERVAL_NS (250 * NSEC_PER_MSEC)
/* Signals often come in pairs, so a second one gives up only on an output that is this stuck. */
#define STUCK_NS NSEC_PER_SEC

static int take_signals(struct session *session)
{
	const struct io *io = &session->run.io;

	if (!io_ready(io, WATCH_SIGNALS) || !child_take_signals(&session->child))
		return 0;
	if (session->interrupted && io_backlog(io) && io_now() - io->progress_ns > STUCK_NS) {
		print_error("%s takes no more data; giving up on it", session->output.name);
		return -EINTR;
	}
	session->interrupted = true;
	return 0;
}

static int wait_until(struct session *session, uint64_t deadline_ns)
{
	struct io *io = &session->run.io;

	return io_wait(io, deadline_ns) ?: take_signals(session) ?: io->error;
}

static int write_backlog(struct session *session)
{
	int err = 0;

	while (!err && io_backlog(&session->run.io))
		err = wait_until(session, IO_NEVER);
	return err;
}

/* Nothing else begins until the open taps measure. */
static int wait_for_leads(struct session *session)
{
	uint64_t lead_ns = 0, due_ns;
	unsigned int i;
	int err = 0;

	for (i = 0; i < session->tap_count; i++)
		lead_ns = MAX(lead_ns, tap_lead_ns(&session->taps[i]));
	due_ns = io_now() + (session->run.options->delay_ns ? 0 : lead_ns);
	while (!err && !session->interrupted && io_now() < due_ns)
		err = wait_until(session, due_ns);
	return err;
}

static int open_taps(struct session *session)
{
	int err = session_open_taps(session, EVENT_OA) ?: wait_for_leads(session);

	err = err ?: session_open_taps(session, EVENT_STALL);
	err = err ?: session_open_taps(session, EVENT_COUNTER);
	return err ?: session_check_taps(session);
}

/* With a delay, the open taps have shown that sampling works, and make way for others. */
static int begin_sampling(struct session *session)
{
	const struct session_options *options = session->run.options;
	unsigned int i;
	int err = session->ops->ready ? session->ops->ready(session) : 0;

	session->start_ns = io_now() + options->delay_ns;
	session->end_ns = IO_NEVER;
	if (options->duration_ns || (options->last_ns && !options->command))
		session->end_ns = session->start_ns + options->duration_ns;
	session->next_step_ns = session->step_ns ? session->start_ns + session->step_ns : IO_NEVER;
	for (i = 0; !err && i < session->tap_count; i++) {
		if (options->delay_ns)
			tap_postpone(&session->taps[i], session->start_ns);
		else if (session->taps[i].state != TAP_WAITING)
			err = tap_begin(&session->taps[i]);
	}
	return !err && session->ops->started ? session->ops->started(session) : err;
}

void session_stop(struct session *session)
{
	if (!session->run.stopping)
		session->end_ns = 0;
}

uint64_t session_elapsed_ns(const struct session *session, uint64_t now_ns)
{
	return now_ns - MIN(now_ns, session->start_ns);
}

static int stop_if_due(struct session *session, uint64_t now_ns)
{
	bool command_ended = session->run.options->command && !session->child.pid;
	unsigned int kind, i;
	int err = 0;

	if (session->run.stopping ||
	    (!session->interrupted && !command_ended && now_ns < session->end_ns))
		return 0;
	session->run.stopping = true;
	session->end_ns = now_ns;
	session->next_step_ns = IO_NEVER;
	for (kind = EVENT_KINDS; kind--;)
		for (i = 0; !err && i < session->tap_count; i++)
			err = session->taps[i].kind == kind ? tap_stop(&session->taps[i]) : 0;
	return err;
}

/*
 * Steps keep to their grid, and those that were missed become one. A step waits for what came
 * before it and not for the taps to run dry, which under a slow reader they never do.
 */
static int end_step(struct session *session, uint64_t now_ns)
{
	unsigned int i;

	for (i = 0; i < session->tap_count; i++)
		if (!session->taps[i].due_ns && session->taps[i].busy_ns < session->next_step_ns)
			return 0;
	session->next_step_ns = now_ns + session->step_ns -
				(now_ns - session->start_ns) % session->step_ns;
	return session->ops->step ? session->ops->step(session, now_ns) : 0;
}

/* While the output is full the records wait in the rings, where any loss is counted. */
static int take_turns(struct session *session, uint64_t now_ns)
{
	bool step = now_ns >= session->next_step_ns;
	uint64_t until_ns = now_ns;
	unsigned int i;
	int err;

	err = session->ops->turn ? session->ops->turn(session) : 0;
	if (err || io_is_full(&session->run.io))
		return err;
	for (i = 0; !err && i < session->tap_count; i++) {
		if (step)
			tap_hurry(&session->taps[i]);
		err = tap_turn(&session->taps[i]);
		until_ns = MIN(until_ns, tap_read_until(&session->taps[i], now_ns));
	}
	if (!err && session->ops->tick)
		err = session->ops->tick(session, until_ns);
	return !err && step ? end_step(session, now_ns) : err;
}

/* Say which fds to wait for, and return until when. */
static uint64_t plan_wait(struct session *session, uint64_t now_ns)
{
	struct run *run = &session->run;
	uint64_t deadline_ns = MIN(session->progress_ns,
				   run->stopping ? IO_NEVER : session->end_ns);
	bool full = io_is_full(&run->io);
	unsigned int i;

	for (i = 0; i < session->tap_count; i++) {
		const struct tap *tap = &session->taps[i];

		io_watch(&run->io, tap_watch(tap), full ? -1 : tap_fd(tap));
		if (!full)
			deadline_ns = MIN(deadline_ns, tap_deadline(tap));
	}
	if (full)
		return deadline_ns;
	deadline_ns = MIN(deadline_ns, session->next_step_ns);
	return session->ops->deadline ? session->ops->deadline(session, now_ns, deadline_ns) :
					deadline_ns;
}

static bool all_done(const struct session *session)
{
	unsigned int i;

	for (i = 0; i < session->tap_count; i++)
		if (session->taps[i].state != TAP_DONE)
			return false;
	return true;
}

static int sample(struct session *session)
{
	/* The line would garble what else is printed on the same terminal. */
	bool shared = session->ops->text ||
		      (session->run.options->command && isatty(STDOUT_FILENO));
	uint64_t now_ns = io_now();
	int err = 0;

	session->progress_ns = isatty(STDERR_FILENO) && !shared ? session->start_ns : IO_NEVER;
	while (!err && !all_done(session)) {
		err = wait_until(session, plan_wait(session, now_ns));
		now_ns = io_now();
		err = err ?: stop_if_due(session, now_ns) ?: take_turns(session, now_ns);
		if (!err && now_ns >= session->progress_ns) {
			taps_print_progress(session->taps, session->tap_count,
					    session_elapsed_ns(session, now_ns));
			session->progress_ns = now_ns + PROGRESS_INTERVAL_NS;
		}
	}
	if (!err && session->ops->finish)
		err = session->ops->finish(session);
	return err ?: write_backlog(session);
}

/* Returns an exit status that leaves the command's out of account. */
static int measure(struct session *session)
{
	const struct session_options *options = session->run.options;
	const uint64_t now_ns = io_now();
	int status;

	session->run.since_ns = now_ns - MIN(now_ns - 1, options->last_ns);
	/* The output comes first: a FIFO may keep it waiting, and a stream cannot wait. */
	if ((session->ops->open && session->ops->open(session)) || write_backlog(session) ||
	    open_taps(session))
		return EXIT_FAILURE;
	if (session->interrupted || child_take_signals(&session->child)) {
		print_error("interrupted before the %s began", session->ops->consumer.doing);
		return EXIT_FAILURE;
	}
	if (begin_sampling(session))
		return EXIT_FAILURE;
	if (options->command) {
		status = child_start(&session->child, options->command,
				     session->environment ?: options->environment);
		if (status)
			return status;
	}
	if (output_file_publish(&session->output))
		return EXIT_FAILURE;
	session->published = true;
	return sample(session) ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Everything is let go before the wait for the command, which may run on for long. */
static int end_measuring(struct session *session, int status)
{
	unsigned int i;

	for (i = 0; i < session->tap_count; i++)
		tap_close(&session->taps[i]);
	/* The failure may not have been the output's, and what is whole is worth keeping. */
	if (status && session->published && !session->interrupted)
		write_backlog(session);
	io_close(&session->run.io);
	if (session->ops->close)
		session->ops->close(session);
	if (output_file_close(&session->output))
		status = status ?: EXIT_FAILURE;

	if (!status && session->run.options->delay_ns &&
	    !session_elapsed_ns(session, session->end_ns))
		print_warning("no samples: the %s ended before its --delay was over",
			      session->ops->consumer.doing);
	if (session->published && session->ops->sum_up)
		session->ops->sum_up(session, status);
	if (session->child.pid && !session->interrupted)
		print_notice("waiting for '%s' to end", session->run.options->command[0]);
	return status;
}

static int run_taps(struct session *session)
{
	const char *path = session->run.options->output;
	int status, command_status;

	if (session->ops->text ? output_file_open_text(&session->output, path) :
				 output_file_open(&session->output, path, OUTPUT_MODE_PRIVATE))
		return EXIT_FAILURE;
	if (child_init(&session->child)) {
		output_file_close(&session->output);
		return EXIT_FAILURE;
	}
	io_open(&session->run.io, &session->output, WATCH_FIRST_TAP + session->tap_count);
	io_watch(&session->run.io, WATCH_SIGNALS, session->child.signal_fd);

	status = end_measuring(session, measure(session));
	command_status = child_finish(&session->child);
	return status ?: command_status;
}

int session_run(struct session *session)
{
	int status;

	session->run.consumer = &session->ops->consumer;
	status = session_plan_taps(session) ?: run_taps(session);
	session_free_taps(session);
	return status;
}
