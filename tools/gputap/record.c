// SPDX-License-Identifier: MIT
/* gputap record: the course of a recording. A function that fails has printed the cause. */
#include <errno.h>
#include <sys/param.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "session-child.h"
#include "record-gpu.h"

#define SIGNAL_WATCH 0
#define PROGRESS_INTERVAL_NS (250 * NSEC_PER_MSEC)
/* Signals often come in pairs, so a second one gives up only on an output that is this stuck. */
#define STUCK_NS NSEC_PER_SEC

struct session {
	struct recording recording;
	struct cli_output output;
	struct child child;
	struct gpu *gpus;
	uint32_t gpu_count;
	uint64_t start_ns; /* of sampling, after any delay */
	uint64_t end_ns; /* planned, and once the recording stops, actual */
	uint64_t tick_ns; /* the time that the writer was last told */
	uint64_t progress_ns; /* when the next progress line is due */
	bool interrupted;
	bool published;
};

/* Returns 1 if the GPU is to be recorded, 0 if it is left out, or a negative errno. */
static int open_gpu(struct gpu *gpu, const struct selection *selection)
{
	bool required = selection->named || selection->count == 1;
	int err = gpu_open(gpu);
	char *problem;

	if (!err)
		return 1;
	problem = cli_format("%s (%s): %s", gpu->address.text,
			     gpu->probe.device ? gputap_device_info(gpu->probe.device)->name :
						 "unknown",
			     gpu->probe.problem);
	if (required)
		cli_error("cannot sample %s", problem);
	else if (gpu->probe.no_unit)
		cli_notice("skipping %s", problem);
	else
		cli_warning("skipping %s", problem);
	free(problem);
	gpu_close(gpu);
	return required ? err : 0;
}

static int open_gpus(struct session *session, const struct selection *selection)
{
	uint32_t i;

	for (i = 0; i < selection->count; i++) {
		struct gpu *gpu = &session->gpus[session->gpu_count];
		int ret;

		*gpu = (struct gpu){
			.recording = &session->recording,
			.address = selection->addresses[i],
			.watch = SIGNAL_WATCH + 1 + session->gpu_count,
		};
		ret = open_gpu(gpu, selection);
		if (ret < 0)
			return ret;
		session->gpu_count += ret;
	}
	if (session->gpu_count)
		return 0;
	cli_error("none of the %u GPUs can be sampled", selection->count);
	return -ENODEV;
}

static int take_signals(struct session *session)
{
	const struct io *io = &session->recording.io;

	if (!io_ready(io, SIGNAL_WATCH) || !child_take_signals(&session->child))
		return 0;
	if (session->interrupted && io_backlog(io) && io_now() - io->progress_ns > STUCK_NS) {
		cli_error("%s takes no more data; giving up on it", session->output.name);
		return -EINTR;
	}
	session->interrupted = true;
	return 0;
}

static int wait_until(struct session *session, uint64_t deadline_ns)
{
	struct io *io = &session->recording.io;

	return io_wait(io, deadline_ns) ?: take_signals(session) ?: io->error;
}

static int write_backlog(struct session *session)
{
	int err = 0;

	while (!err && io_backlog(&session->recording.io))
		err = wait_until(session, IO_NEVER);
	return err;
}

/* The head of the capture is written at once, so that a full disk shows before anything runs. */
static int begin_capture(struct session *session)
{
	struct recording *recording = &session->recording;
	const struct record_options *options = recording->options;
	struct utsname system = {};
	const struct gputap_writer_opts opts = {
		.size = sizeof(opts),
		.sink = io_write,
		.context = &recording->io,
		.host = system.nodename,
		.slice_ns = options->slice_ns,
		.flags = options->raw ? GPUTAP_WRITER_RAW : 0,
	};
	int err;

	uname(&system);
	err = gputap_writer_open(&opts, &recording->writer);
	return recording_check(recording, err) ?: write_backlog(session);
}

/* With a delay, the open streams have shown that sampling works, and make way for others. */
static int begin_sampling(struct session *session)
{
	const struct record_options *options = session->recording.options;
	uint32_t i;
	int err = 0;

	session->start_ns = io_now() + options->delay_ns;
	session->end_ns = options->duration_ns ? session->start_ns + options->duration_ns :
						 IO_NEVER;
	for (i = 0; !err && i < session->gpu_count; i++) {
		if (options->delay_ns) {
			gpu_postpone(&session->gpus[i], session->start_ns);
			continue;
		}
		err = gpu_begin(&session->gpus[i]);
		if (!err)
			gpu_announce(&session->gpus[i]);
	}
	return err;
}

static uint64_t elapsed_ns(const struct session *session, uint64_t now_ns)
{
	return now_ns - MIN(now_ns, session->start_ns);
}

static int stop_if_due(struct session *session, uint64_t now_ns)
{
	bool command_ended = session->recording.options->command && !session->child.pid;
	uint32_t i;
	int err = 0;

	if (session->recording.stopping ||
	    (!session->interrupted && !command_ended && now_ns < session->end_ns))
		return 0;
	session->recording.stopping = true;
	session->end_ns = now_ns;
	for (i = 0; !err && i < session->gpu_count; i++)
		err = gpu_stop(&session->gpus[i]);
	return err;
}

/* While the output is full the records wait in the rings, where any loss is counted. */
static int take_turns(struct session *session, uint64_t now_ns)
{
	struct recording *recording = &session->recording;
	uint32_t i;

	if (io_is_full(&recording->io))
		return 0;
	for (i = 0; i < session->gpu_count; i++) {
		int err = gpu_turn(&session->gpus[i]);

		if (err)
			return err;
		now_ns = MIN(now_ns, gpu_read_until(&session->gpus[i], now_ns));
	}
	session->tick_ns = now_ns;
	return recording_check(recording, gputap_writer_tick(recording->writer, now_ns));
}

/* Say which fds to wait for, and return until when. */
static uint64_t plan_wait(struct session *session, uint64_t now_ns)
{
	struct recording *recording = &session->recording;
	uint64_t deadline_ns = MIN(session->progress_ns,
				   recording->stopping ? IO_NEVER : session->end_ns);
	/* By then the slice of the latest batch is over, and so is the writer's grace for it. */
	uint64_t settled_ns = recording->last_batch_ns + 2 * recording->options->slice_ns;
	bool full = io_is_full(&recording->io);
	uint32_t i;

	for (i = 0; i < session->gpu_count; i++) {
		const struct gpu *gpu = &session->gpus[i];

		io_watch(&recording->io, gpu->watch, full ? -1 : gpu_fd(gpu));
		if (!full)
			deadline_ns = MIN(deadline_ns, gpu->due_ns);
	}
	if (!full && recording->last_batch_ns && session->tick_ns < settled_ns &&
	    (now_ns < settled_ns || deadline_ns == IO_NEVER))
		deadline_ns = MIN(deadline_ns, settled_ns);
	return deadline_ns;
}

static bool all_done(const struct session *session)
{
	uint32_t i;

	for (i = 0; i < session->gpu_count; i++)
		if (session->gpus[i].state != GPU_DONE)
			return false;
	return true;
}

static int run(struct session *session)
{
	/* The line would garble what a command prints on the same terminal. */
	bool shared = session->recording.options->command && isatty(STDOUT_FILENO);
	uint64_t now_ns = io_now();
	int err = 0;

	session->progress_ns = isatty(STDERR_FILENO) && !shared ? session->start_ns : IO_NEVER;
	while (!err && !all_done(session)) {
		err = wait_until(session, plan_wait(session, now_ns));
		now_ns = io_now();
		err = err ?: stop_if_due(session, now_ns) ?: take_turns(session, now_ns);
		if (!err && now_ns >= session->progress_ns) {
			print_progress(session->gpus, session->gpu_count,
				       elapsed_ns(session, now_ns));
			session->progress_ns = now_ns + PROGRESS_INTERVAL_NS;
		}
	}
	if (!err)
		err = recording_check(&session->recording,
				      gputap_writer_finish(session->recording.writer));
	return err ?: write_backlog(session);
}

/* Returns an exit status that leaves the command's out of account. */
static int capture(struct session *session, const struct selection *selection)
{
	const struct record_options *options = session->recording.options;
	int status;

	/* The output comes first: a FIFO may keep it waiting, and a stream cannot wait. */
	if (begin_capture(session) || open_gpus(session, selection))
		return EXIT_FAILURE;
	if (session->interrupted || child_take_signals(&session->child)) {
		cli_error("interrupted before the recording began");
		return EXIT_FAILURE;
	}
	if (begin_sampling(session))
		return EXIT_FAILURE;
	if (options->command) {
		status = child_start(&session->child, options->command, options->environment);
		if (status)
			return status;
	}
	if (cli_output_publish(&session->output))
		return EXIT_FAILURE;
	session->published = true;
	return run(session) ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* Everything is let go before the wait for the command, which may run on for long. */
static int end_capture(struct session *session, int status)
{
	struct recording *recording = &session->recording;
	uint32_t i;

	for (i = 0; i < session->gpu_count; i++)
		gpu_close(&session->gpus[i]);
	/* The failure may not have been the output's, and whole chunks are worth keeping. */
	if (status && session->published && !session->interrupted)
		write_backlog(session);
	gputap_writer_close(recording->writer);
	io_close(&recording->io);
	if (cli_output_close(&session->output))
		status = status ?: EXIT_FAILURE;

	if (!status)
		print_summary(session->gpus, session->gpu_count,
			      elapsed_ns(session, session->end_ns));
	else if (session->published)
		cli_notice("%s is cut short; its complete chunks can be read",
			   session->output.name);
	if (session->child.pid && !session->interrupted)
		cli_notice("waiting for '%s' to end", recording->options->command[0]);
	return status;
}

static int record(const struct record_options *options, const struct selection *selection)
{
	struct session session = { .recording.options = options };
	int status, command_status;

	if (cli_output_open(&session.output, options->output, CLI_MODE_PRIVATE))
		return EXIT_FAILURE;
	if (child_init(&session.child)) {
		cli_output_close(&session.output);
		return EXIT_FAILURE;
	}
	session.gpus = cli_need(calloc(selection->count, sizeof(*session.gpus)));
	io_open(&session.recording.io, &session.output, 1 + selection->count);
	io_watch(&session.recording.io, SIGNAL_WATCH, session.child.signal_fd);

	status = end_capture(&session, capture(&session, selection));
	free(session.gpus);
	command_status = child_finish(&session.child);
	return status ?: command_status;
}

int cmd_record(int argc, char **argv)
{
	struct record_options options;
	struct selection selection = {};
	int status = record_options_parse(&options, argc, argv);

	if (!status && !options.help)
		status = selection_resolve(options.devices, &selection) ?
				 EXIT_FAILURE :
				 record(&options, &selection);
	free(selection.addresses);
	record_options_free(&options);
	return status;
}
