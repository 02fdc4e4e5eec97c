// SPDX-License-Identifier: MIT
/* gputap stat: a session that prints totals. */
#include <string.h>

#include "cmd/commands.h"
#include "util/alloc.h"
#include "util/blocks.h"
#include "util/message.h"
#include "util/session.h"

static const char help[] =
	"usage: gputap stat [OPTION]... [-- COMMAND [ARGUMENT]...]\n\n"
	"Count until the time is up, COMMAND ends, or Ctrl-C, and print the totals.\n\n"
	"  -e, --event EVENT,...  oa:SET, oa:SET:METRIC,..., the name of a counter, or\n"
	"                         pmu/term=value/ (default: counters, an overview)\n"
	"  -D, --device DEVICE    PCI addresses, DRM nodes or 'all' (the default)\n"
	"  -d, --duration TIME    stop after TIME, such as 2s; COMMAND runs on\n"
	"  -I, --interval TIME    print the totals of each such interval\n"
	"      --delay TIME       begin only after TIME\n"
	"      --period PERIOD    between OA reports (default: about 1ms)\n"
	"      --ring-size SIZE   the ring of each tile (default: 64M)\n"
	"      --direct           read the driver's own buffer, without gputap.ko\n"
	"      --metrics DIR      the folder of metric XML\n"
	"      --format FORMAT    table (the default), csv or json\n"
	"  -o, --output FILE      default: standard output\n"
	"  -h, --help             show this text\n";

static const struct session_syntax syntax = {
	.help = help,
	.short_options = "o:I:",
	.long_options = { { "output", required_argument, NULL, 'o' },
			  { "delay", required_argument, NULL, OPTION_DELAY },
			  { "interval", required_argument, NULL, 'I' },
			  { "format", required_argument, NULL, OPTION_FORMAT } },
	.default_event = EVENT_OVERVIEW,
	.default_output = "-",
};

struct statistics {
	struct blocks blocks;
	struct totals totals;
	struct gputap_gap **gaps;
	size_t gap_count;
};

static struct statistics *statistics_of(const struct run *run)
{
	return run->state;
}

/* The taps have their final places now, and all are open. */
static int lay_out(struct session *session)
{
	struct statistics *stats = statistics_of(&session->run);
	struct totals *totals = &stats->totals;
	const struct block *block;
	uint32_t free_count;
	size_t i;
	int err = 0;

	for (i = 0; !err && i < session->tap_count; i++)
		err = blocks_begin(&session->taps[i]);
	blocks_for_each(block, &stats->blocks) {
		const struct totals_place *place = &block->place;
		struct gputap_device *device = block->tap->probe.device;

		totals->columns |= totals_columns(&stats->blocks.items->place, place) &
				   ~TOTALS_TILE;
		if (place->tile && place->tile != GPUTAP_TILE_UNKNOWN)
			totals->columns |= TOTALS_TILE;
		if (block->counters && device && !gputap_device_free_counters(device, &free_count))
			totals->columns |= TOTALS_RUNNING;
	}
	return run_check(&session->run, err);
}

static int add_gap(struct tap *tap, uint64_t to_ns)
{
	struct statistics *stats = statistics_of(tap->run);
	struct gputap_gap *gap = xalloc(malloc(sizeof(*gap) + strlen(tap->gap_cause) + 1));

	*gap = (struct gputap_gap){
		.size = sizeof(*gap),
		.host = "",
		.device = tap->probe.address,
		.from_ns = tap->gap_from_ns,
		.to_ns = to_ns,
		.cause = memcpy(gap + 1, tap->gap_cause, strlen(tap->gap_cause) + 1),
	};
	stats->gaps = xalloc(reallocarray(stats->gaps, stats->gap_count + 1, sizeof(void *)));
	stats->gaps[stats->gap_count++] = gap;
	return 0;
}

static int print_blocks(struct session *session, uint64_t now_ns)
{
	struct statistics *stats = statistics_of(&session->run);
	struct block *block;
	int err = blocks_end_interval(&stats->blocks);

	if (err)
		return err;
	if (!stats->totals.blocks)
		totals_begin(&stats->totals);
	blocks_for_each(block, &stats->blocks) {
		block->place.time_ns = session_elapsed_ns(session, now_ns);
		totals_print_list(&stats->totals, &block->place, &block->list);
	}
	return session->run.io.error;
}

static int finish(struct session *session)
{
	struct statistics *stats = statistics_of(&session->run);
	const struct tap_totals sum = taps_totals(session->taps, session->tap_count);
	struct totals_summary summary = {
		.records = sum.records,
		.lost_records = sum.lost_records,
		.hardware_overflows = sum.overflows,
		.lost_buffers = sum.lost_buffers,
		.duration_ns = session_elapsed_ns(session, session->end_ns),
		.counters_only = !events_have(&session->run.options->events, EVENT_OA),
		.gap_count = stats->gap_count,
		.gaps = (const struct gputap_gap *const *)stats->gaps,
	};
	int err = print_blocks(session, session->end_ns);

	if (!err)
		totals_end(&stats->totals, &summary);
	return err ?: session->run.io.error;
}

static ssize_t write_output(void *io, const char *data, size_t bytes)
{
	return io_write(io, data, bytes) ? 0 : (ssize_t)bytes;
}

static int open_output(struct session *session)
{
	statistics_of(&session->run)->totals.file =
		xalloc(fopencookie(&session->run.io, "w",
				   (cookie_io_functions_t){ .write = write_output }));
	return 0;
}

static const struct session_ops ops = {
	.consumer = {
		.doing = "counting",
		.on_gap = "the totals leave out",
		BLOCKS_CONSUMER,
		.add_gap = add_gap,
	},
	.text = true,
	.open = open_output,
	.ready = lay_out,
	.step = print_blocks,
	.finish = finish,
};

static void free_statistics(struct statistics *stats)
{
	blocks_free(&stats->blocks);
	while (stats->gap_count)
		free(stats->gaps[--stats->gap_count]);
	free(stats->gaps);
	/* Each block was flushed, so this writes nothing. */
	if (stats->totals.file)
		fclose(stats->totals.file);
}

static int count(const struct session_options *options)
{
	struct statistics stats = { .totals.columns = options->interval_ns ? TOTALS_TIME : 0 };
	struct session session = { .ops = &ops,
				   .step_ns = options->interval_ns,
				   .run = { .options = options, .state = &stats } };
	int status;

	if (events_have(&options->events, EVENT_STALL))
		return usage_error(
			"stalls have no totals; use 'gputap record' and 'gputap report'");
	status = totals_parse_format(options->format ?: "table", &stats.totals.format) ?:
			 session_run(&session);
	free_statistics(&stats);
	return status;
}

int cmd_stat(int argc, char **argv)
{
	return session_command(&syntax, argc, argv, count);
}
