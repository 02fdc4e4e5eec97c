// SPDX-License-Identifier: MIT
/* gputap record: a session that writes a capture. */
#include <gputap-capture.h>
#include <string.h>
#include <sys/param.h>
#include <sys/utsname.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "util/files.h"
#include "util/listener.h"
#include "util/message.h"
#include "util/quantity.h"

static const char help[] =
	"usage: gputap record [OPTION]... [-- COMMAND [ARGUMENT]...]\n\n"
	"Sample GPUs until the time is up, COMMAND ends, or Ctrl-C.\n\n"
	"  -e, --event EVENT     stall (the default), oa:SET[:METRIC,...] or a counter;\n"
	"                        a stream can have its own stall/period=PERIOD/\n"
	"  -D, --device DEVICE   PCI addresses, DRM nodes or 'all' (the default)\n"
	"  -d, --duration TIME   stop after TIME, such as 2s; COMMAND runs on\n"
	"      --delay TIME      begin only after TIME\n"
	"      --last TIME       begin TIME ago, with what the running streams hold, and\n"
	"                        end now unless there is -d or a COMMAND\n"
	"      --period PERIOD   such as 1004cycles or 500ns (default: the slowest for\n"
	"                        stalls, and about 1ms for OA)\n"
	"      --slice TIME      sum the samples over slices of TIME (default: 100ms)\n"
	"      --ring-size SIZE  the ring of each tile (default: 64M or more)\n"
	"      --raw             keep every record, not sums\n"
	"      --direct          read the driver's own buffer, without gputap.ko\n"
	"      --no-shim         load nothing into COMMAND; its kernels stay unnamed\n"
	"      --metrics DIR     the folder of metric XML\n"
	"  -o, --output FILE     default: " DEFAULT_CAPTURE "; - is standard output;\n"
	"                        %h is the host, %p the PID, %q{VAR} a variable\n"
	"  -h, --help            show this text\n";

static const struct session_syntax syntax = {
	.help = help,
	.short_options = "o:",
	.long_options = { { "output", required_argument, NULL, 'o' },
			  { "delay", required_argument, NULL, OPTION_DELAY },
			  { "last", required_argument, NULL, OPTION_LAST },
			  { "slice", required_argument, NULL, OPTION_SLICE },
			  { "raw", no_argument, NULL, OPTION_RAW },
			  { "no-shim", no_argument, NULL, OPTION_NO_SHIM } },
	.default_event = GPUTAP_STALL_SOURCE,
	.default_output = DEFAULT_CAPTURE,
};

struct recording {
	struct gputap_writer *writer;
	struct listener listener;
	uint64_t last_batch_ns; /* when the writer last got one */
	uint64_t tick_ns; /* the time that the writer was last told */
};

static struct recording *recording_of(const struct run *run)
{
	return run->state;
}

static int add_streams(struct tap *tap)
{
	struct gputap_writer *writer = recording_of(tap->run)->writer;
	const struct gputap_streamer_info *info;
	uint32_t i;
	int err = 0;

	if (tap->kind == EVENT_COUNTER)
		return 0;
	info = gputap_streamer_info(tap->probe.streamer);
	for (i = 0; !err && i < info->stream_count; i++)
		err = tap->kind == EVENT_OA ? gputap_writer_add_oa_stream(writer, info->streams[i],
									  tap->probe.group) :
					      gputap_writer_add_stream(writer, info->streams[i]);
	return err;
}

static int add_readings(struct tap *tap, uint64_t from_ns, uint64_t to_ns)
{
	const struct meter *meter, *end = tap->probe.meters + tap->probe.meter_count;
	int err = 0;

	for (meter = tap->probe.meters; !err && meter < end; meter++)
		err = gputap_writer_add_reading(recording_of(tap->run)->writer,
						gputap_counter_info(meter->counter),
						&meter->reading, from_ns, to_ns);
	return err;
}

static int stage(struct tap *tap, const struct gputap_batch *batch)
{
	return gputap_writer_stage(recording_of(tap->run)->writer, batch);
}

static int commit(struct tap *tap)
{
	struct recording *recording = recording_of(tap->run);

	recording->last_batch_ns = MAX(recording->last_batch_ns, tap->busy_ns);
	return gputap_writer_commit(recording->writer);
}

static int add_gap(struct tap *tap, uint64_t to_ns)
{
	return gputap_writer_add_gap(recording_of(tap->run)->writer, &tap->probe.address,
				     tap->gap_from_ns, to_ns, tap->gap_cause);
}

/* The head of the capture is written at once, so that a full disk shows before anything runs. */
static int begin_capture(struct session *session)
{
	struct run *run = &session->run;
	struct utsname system = {};
	const struct gputap_writer_opts opts = {
		.size = sizeof(opts),
		.sink = io_write,
		.context = &run->io,
		.host = system.nodename,
		.slice_ns = run->options->slice_ns,
		.flags = run->options->raw ? GPUTAP_WRITER_RAW : 0,
		.history_ns = run->options->last_ns,
	};

	uname(&system);
	return run_check(run, gputap_writer_open(&opts, &recording_of(run)->writer));
}

static int meet_programs(struct session *session)
{
	struct recording *recording = recording_of(&session->run);

	if (!session->run.options->command || session->run.options->no_shim)
		return 0;
	return listener_open(&recording->listener, session, recording->writer);
}

static int hear_programs(struct session *session)
{
	struct listener *listener = &recording_of(&session->run)->listener;

	if (!io_ready(&session->run.io, WATCH_CONSUMER) && !session->run.stopping &&
	    io_now() < listener_deadline(listener))
		return 0;
	return listener_take(listener);
}

static void leave_programs(struct session *session)
{
	listener_close(&recording_of(&session->run)->listener);
}

static int tick(struct session *session, uint64_t until_ns)
{
	struct recording *recording = recording_of(&session->run);

	recording->tick_ns = until_ns;
	return run_check(&session->run, gputap_writer_tick(recording->writer, until_ns));
}

static uint64_t deadline(struct session *session, uint64_t now_ns, uint64_t deadline_ns)
{
	const struct recording *recording = recording_of(&session->run);
	/* By then the slice of the latest batch is over, and so is the writer's grace for it. */
	uint64_t settled_ns = recording->last_batch_ns + 2 * session->run.options->slice_ns;

	if (recording->last_batch_ns && recording->tick_ns < settled_ns &&
	    (now_ns < settled_ns || deadline_ns == IO_NEVER))
		deadline_ns = MIN(deadline_ns, settled_ns);
	return MIN(deadline_ns, listener_deadline(&recording->listener));
}

/* What a ring lacks of the time that --last asks for is a gap. */
static int mark_short_history(const struct session *session, const struct tap *tap)
{
	const struct run *run = &session->run;
	const char *cause =
		!tap->history.overwritten ?
			"the stream had not yet begun" :
			"the ring no longer held that time; start its stream with a larger --ring-size or a longer --period";

	if (tap->history.from_ns <= run->since_ns)
		return 0;
	print_warning(
		"%s has only the last %s of the %s asked for: %s", tap->name,
		format_time(session->start_ns - MIN(session->start_ns, tap->history.from_ns)).text,
		format_time(run->options->last_ns).text, cause);
	return gputap_writer_add_gap(recording_of(run)->writer, &tap->probe.address, run->since_ns,
				     tap->history.from_ns, cause);
}

static int finish(struct session *session)
{
	unsigned int i;
	int err = 0;

	for (i = 0; !err && i < session->tap_count; i++)
		err = mark_short_history(session, &session->taps[i]);
	return run_check(&session->run,
			 err ?: gputap_writer_finish(recording_of(&session->run)->writer));
}

static uint64_t recorded_ns(const struct session *session)
{
	uint64_t from_ns = session->start_ns;
	unsigned int i;

	for (i = 0; i < session->tap_count; i++)
		from_ns = MIN(from_ns, session->taps[i].history.from_ns ?: from_ns);
	return session->end_ns - MIN(session->end_ns, from_ns);
}

static unsigned int count_gpus(const struct session *session)
{
	unsigned int count = 0, i;

	for (i = 0; i < session->tap_count; i++)
		count += tap_is_first_of_gpu(session->taps, i) &&
			 *session->taps[i].probe.address.text;
	return count;
}

static void sum_up(struct session *session, bool failed)
{
	struct tap_totals sum = taps_totals(session->taps, session->tap_count);
	uint64_t elapsed_ns = recorded_ns(session);
	unsigned int gpus = count_gpus(session);

	if (failed) {
		print_notice("%s is cut short; its complete chunks can be read",
			     session->output.name);
		return;
	}
	if (elapsed_ns)
		taps_warn(session->taps, session->tap_count);
	print_notice("wrote %s records (%s lost) from %u GPU%s in %s to %s (%s)",
		     format_count(sum.records).text, format_count(sum.lost_records).text, gpus,
		     gpus == 1 ? "" : "s", format_time(elapsed_ns).text, session->output.name,
		     format_size(session->run.io.written).text);
}

static const struct session_ops ops = {
	.consumer = {
		.doing = "recording",
		.on_gap = "the capture marks",
		.begin = add_streams,
		.stage = stage,
		.commit = commit,
		.add_readings = add_readings,
		.add_gap = add_gap,
	},
	.open = begin_capture,
	.ready = meet_programs,
	.turn = hear_programs,
	.tick = tick,
	.deadline = deadline,
	.finish = finish,
	.close = leave_programs,
	.sum_up = sum_up,
};

static int record(const struct session_options *options)
{
	struct recording recording = {};
	struct session session = { .ops = &ops,
				   .run = { .options = options, .state = &recording } };
	int status;

	if (options->command && !strcmp(options->output, "-"))
		return usage_error(
			"-o - would mix the capture with the command's output; name a file or a FIFO");
	if (events_have(&options->events, EVENT_COUNTER))
		session.step_ns = MAX(options->slice_ns, SHORTEST_STEP_NS);
	status = session_run(&session);
	gputap_writer_close(recording.writer);
	return status;
}

int cmd_record(int argc, char **argv)
{
	return session_command(&syntax, argc, argv, record);
}
