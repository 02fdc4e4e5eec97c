// SPDX-License-Identifier: MIT
/* gputap stat: a session that prints totals. */
#include <string.h>

#include "session.h"
#include "totals.h"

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
	.short_options = "I:",
	.long_options = { { "interval", required_argument, NULL, 'I' },
			  { "format", required_argument, NULL, OPTION_FORMAT } },
	.default_event = EVENT_OVERVIEW,
	.default_output = "-",
};

/* What an OA stream, or the counters of one GPU, gave since they were last printed. */
struct block {
	struct totals_place place;
	const struct tap *tap;

	struct gputap_group *group; /* a copy, since a tap loses its own in a gap */
	struct gputap_oa_deltas deltas;
	bool lost;

	size_t counter_count;
	struct gputap_counter_info *counters; /* with copies of the name and the unit */
	struct gputap_reading *readings;
};

struct statistics {
	struct totals totals;
	struct block *blocks;
	size_t block_count;
	struct block *staged_block;
	struct gputap_oa_deltas staged;
	bool staged_loss;
	struct gputap_gap **gaps;
	size_t gap_count;
	uint64_t printed_ns;
};

static struct statistics *statistics_of(const struct run *run)
{
	return run->state;
}

static struct block *add_block(struct statistics *stats, const struct tap *tap, uint32_t tile)
{
	struct block *block;

	stats->blocks =
		cli_need(reallocarray(stats->blocks, stats->block_count + 1, sizeof(*block)));
	block = &stats->blocks[stats->block_count++];
	*block = (struct block){ .place = { .device = tap->probe.address.text, .tile = tile },
				 .tap = tap };
	return block;
}

static int add_oa_blocks(struct statistics *stats, const struct tap *tap)
{
	const struct gputap_streamer_info *info = gputap_streamer_info(tap->probe.streamer);
	char *text = NULL;
	uint32_t i;
	int err = gputap_group_save(tap->probe.group, &text);

	for (i = 0; !err && i < info->stream_count; i++) {
		struct block *block = add_block(stats, tap, info->streams[i]->tile);

		block->place.set = tap->event->set;
		err = gputap_group_restore(text, strlen(text), &block->group);
	}
	free(text);
	return err;
}

static void add_counter_block(struct statistics *stats, const struct tap *tap)
{
	struct block *block = add_block(stats, tap, 0);
	uint32_t free_count;
	size_t i;

	block->counter_count = tap->probe.meter_count;
	block->counters = cli_need(calloc(block->counter_count, sizeof(*block->counters)));
	block->readings = cli_need(calloc(block->counter_count, sizeof(*block->readings)));
	for (i = 0; i < block->counter_count; i++) {
		struct gputap_counter_info *info = &block->counters[i];

		*info = *gputap_counter_info(tap->probe.meters[i].counter);
		info->name = cli_need(strdup(info->name));
		info->unit = cli_need(strdup(info->unit));
	}
	block->place.tile = GPUTAP_TILE_UNKNOWN;
	if (tap->probe.device && !gputap_device_free_counters(tap->probe.device, &free_count))
		stats->totals.columns |= TOTALS_RUNNING;
}

static struct block *find_block(const struct tap *tap, uint32_t tile)
{
	struct statistics *stats = statistics_of(tap->run);
	size_t i;

	for (i = 0; i < stats->block_count; i++)
		if (stats->blocks[i].tap == tap && stats->blocks[i].place.tile == tile)
			return &stats->blocks[i];
	return NULL;
}

/* The taps have their final places now, and all are open. */
static int lay_out(struct session *session)
{
	struct statistics *stats = statistics_of(&session->run);
	struct totals *totals = &stats->totals;
	size_t i;
	int err = 0;

	for (i = 0; !err && i < session->tap_count; i++) {
		if (session->taps[i].kind == EVENT_OA)
			err = add_oa_blocks(stats, &session->taps[i]);
		else
			add_counter_block(stats, &session->taps[i]);
	}
	for (i = 0; i < stats->block_count; i++) {
		const struct totals_place *place = &stats->blocks[i].place;

		totals->columns |= totals_columns(&stats->blocks->place, place) & ~TOTALS_TILE;
		if (place->tile && place->tile != GPUTAP_TILE_UNKNOWN)
			totals->columns |= TOTALS_TILE;
	}
	return run_check(&session->run, err);
}

static int begin(struct tap *tap __attribute__((unused)))
{
	return 0;
}

static int stage(struct tap *tap, const struct gputap_batch *batch)
{
	struct statistics *stats = statistics_of(tap->run);

	stats->staged_block = find_block(tap, batch->stream->tile);
	if (!stats->staged_block)
		return 0;
	stats->staged = stats->staged_block->deltas;
	stats->staged_loss = batch->lost_records || batch->lost_buffers;
	return gputap_oa_accumulate(batch->stream->layout, batch->previous, batch->data,
				    batch->records * batch->stream->record_bytes, &stats->staged);
}

static int commit(struct tap *tap)
{
	struct statistics *stats = statistics_of(tap->run);

	if (stats->staged_block) {
		stats->staged_block->deltas = stats->staged;
		stats->staged_block->lost |= stats->staged_loss;
	}
	return 0;
}

/* After a gap, a GPU may have come back with other counters. */
static int add_readings(struct tap *tap, uint64_t from_ns __attribute__((unused)),
			uint64_t to_ns __attribute__((unused)))
{
	struct block *block = find_block(tap, GPUTAP_TILE_UNKNOWN);
	size_t i, j;

	for (i = 0; i < tap->probe.meter_count; i++) {
		const struct meter *meter = &tap->probe.meters[i];

		for (j = 0; j < block->counter_count; j++)
			if (!strcmp(block->counters[j].name,
				    gputap_counter_info(meter->counter)->name))
				reading_add(&block->readings[j], &meter->reading);
	}
	return 0;
}

static int add_gap(struct tap *tap, uint64_t to_ns)
{
	struct statistics *stats = statistics_of(tap->run);
	struct gputap_gap *gap = cli_need(malloc(sizeof(*gap) + strlen(tap->gap_cause) + 1));

	*gap = (struct gputap_gap){
		.size = sizeof(*gap),
		.host = "",
		.device = tap->probe.address,
		.from_ns = tap->gap_from_ns,
		.to_ns = to_ns,
		.cause = memcpy(gap + 1, tap->gap_cause, strlen(tap->gap_cause) + 1),
	};
	stats->gaps = cli_need(reallocarray(stats->gaps, stats->gap_count + 1, sizeof(void *)));
	stats->gaps[stats->gap_count++] = gap;
	return 0;
}

static int print_block(struct totals *totals, struct block *block)
{
	struct total *values;
	size_t i;
	int err;

	if (block->group) {
		err = totals_print_oa(totals, &block->place, &block->group, 1, &block->deltas,
				      block->lost);
		block->deltas = (struct gputap_oa_deltas){};
		block->lost = false;
		return err;
	}

	values = cli_need(calloc(block->counter_count, sizeof(*values)));
	for (i = 0; i < block->counter_count; i++) {
		values[i] = totals_of_counter(&block->counters[i], &block->readings[i]);
		block->readings[i] = (struct gputap_reading){};
	}
	totals_print(totals, &block->place, values, block->counter_count);
	free(values);
	return 0;
}

static int print_blocks(struct session *session, uint64_t now_ns)
{
	struct statistics *stats = statistics_of(&session->run);
	size_t i;
	int err = 0;

	if (!stats->totals.blocks)
		totals_begin(&stats->totals);
	for (i = 0; !err && i < stats->block_count; i++) {
		stats->blocks[i].place.time_ns = session_elapsed_ns(session, now_ns);
		err = print_block(&stats->totals, &stats->blocks[i]);
	}
	stats->printed_ns = now_ns;
	return err ?: session->run.io.error;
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
		.counters_only = true,
		.gap_count = stats->gap_count,
		.gaps = (const struct gputap_gap *const *)stats->gaps,
	};
	size_t i;
	int err = print_blocks(session, session->end_ns);

	for (i = 0; i < stats->block_count; i++)
		summary.counters_only &= !stats->blocks[i].group;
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
		cli_need(fopencookie(&session->run.io, "w",
				     (cookie_io_functions_t){ .write = write_output }));
	return 0;
}

static const struct session_ops ops = {
	.consumer = {
		.doing = "counting",
		.on_gap = "the totals leave out",
		.quiet = true,
		.begin = begin,
		.stage = stage,
		.commit = commit,
		.add_readings = add_readings,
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
	struct block *block;

	for (block = stats->blocks; block < stats->blocks + stats->block_count; block++) {
		while (block->counter_count--) {
			free((char *)block->counters[block->counter_count].name);
			free((char *)block->counters[block->counter_count].unit);
		}
		free(block->counters);
		free(block->readings);
		gputap_group_destroy(block->group);
	}
	while (stats->gap_count)
		free(stats->gaps[--stats->gap_count]);
	free(stats->gaps);
	free(stats->blocks);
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
		return cli_usage_error(
			"stalls have no totals; use 'gputap record' and 'gputap report'");
	status = totals_parse_format(options->format ?: "table", &stats.totals.format) ?:
			 session_run(&session);
	free_statistics(&stats);
	return status;
}

int cmd_stat(int argc, char **argv)
{
	struct session_options options;
	int status = session_options_parse(&options, &syntax, argc, argv);

	if (!status && !options.help)
		status = count(&options);
	session_options_free(&options);
	return status;
}
