// SPDX-License-Identifier: MIT
/* gputap stat: prints the totals of OA metrics and counters. */
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "output/json-document.h"
#include "output/live/interval-stats.h"
#include "util/alloc.h"
#include "util/live/frontend.h"
#include "util/live/source-messages.h"
#include "util/message.h"

static const char help[] =
	"usage: gputap stat [OPTION]... [-- COMMAND [ARGUMENT]...]\n\n"
	"Count until the time is up, COMMAND ends, or Ctrl-C, and print the totals.\n\n"
	"  -e, --event EVENT,...  oa:SET, oa:SET:METRIC,..., the name of a counter, or\n"
	"                         pmu/term=value/ (default: counters, an overview)\n"
	"  -D, --device DEVICE    PCI addresses, DRM nodes or 'all' (the default)\n"
	"      --tile N           OA of this tile only; may be repeated\n"
	"  -d, --duration TIME    stop after TIME, such as 2s; COMMAND runs on\n"
	"  -I, --interval TIME    print the totals of each such interval\n"
	"      --delay TIME       begin only after TIME\n"
	"      --period PERIOD    between OA reports (default: about 1ms)\n"
	"      --ring-size SIZE   the ring of each tile (default: 64M)\n"
	"      --direct           read the driver's own buffer, without gputap.ko\n"
	"      --metrics PATH     a folder of metric XML, or one file\n"
	"      --format FORMAT    table (the default), csv or json\n"
	"  -o, --output FILE      default: standard output\n"
	"  -h, --help             show this text\n";

static const struct frontend_syntax syntax = {
	.help = help,
	.short_options = "o:I:",
	.long_options = { { "output", required_argument, NULL, 'o' },
			  { "delay", required_argument, NULL, OPTION_DELAY },
			  { "interval", required_argument, NULL, 'I' },
			  { "format", required_argument, NULL, OPTION_FORMAT } },
	.default_event = GPUTAP_RECORDER_OVERVIEW,
	.default_output = "-",
};

struct stat_run {
	struct frontend frontend;
	struct stats_table table;
	struct totals totals;
	struct vector gaps; /* pointers to struct gputap_gap, each with its cause behind it */
};

static struct stat_run *run_of(struct frontend *frontend)
{
	return container_of(frontend, struct stat_run, frontend);
}

/* The table gets all its rows now, so that the columns are known before the first is printed. */
static int choose_columns(struct frontend *frontend)
{
	struct stat_run *run = run_of(frontend);
	const struct gputap_recorder_source *source;
	const struct interval_stats *stats, *first;
	struct totals *totals = &run->totals;
	uint32_t free_count;
	size_t i;
	int err;

	run->table.times = frontend->info;
	for (i = 0; (source = gputap_recorder_source(frontend->recorder, i)); i++) {
		err = stats_table_add_source(&run->table, source);
		if (err) {
			print_error("%s", gputap_last_error());
			return err;
		}
	}
	first = vector_items(&run->table.rows);
	vector_for_each(stats, &run->table.rows) {
		const struct totals_place *place = &stats->place;
		struct gputap_device *device = stats->source->device;

		totals->columns |= totals_columns(&first->place, place) & ~TOTALS_TILE;
		if (place->tile && place->tile != GPUTAP_TILE_UNKNOWN)
			totals->columns |= TOTALS_TILE;
		/* Counters can have to share hardware only where the driver limits their number. */
		if (stats->counters && device && !gputap_device_free_counters(device, &free_count))
			totals->columns |= TOTALS_RUNNING;
	}
	return 0;
}

static void keep_gap(struct frontend *frontend, const struct gputap_notice *notice)
{
	const size_t cause_bytes = strlen(notice->cause) + 1;
	struct gputap_gap *gap = xalloc(malloc(sizeof(*gap) + cause_bytes));

	*gap = (struct gputap_gap){
		.size = sizeof(*gap),
		.host = "",
		.device = notice->source->address,
		.from_ns = notice->from_ns,
		.to_ns = notice->to_ns,
		.cause = memcpy(gap + 1, notice->cause, cause_bytes),
	};
	xalloc_check(vector_append(&run_of(frontend)->gaps, &gap, 1, sizeof(void *)));
}

static int print_interval(struct frontend *frontend, uint64_t now_ns)
{
	struct stat_run *run = run_of(frontend);
	struct interval_stats *stats;
	int err = stats_table_end_interval(&run->table);

	if (err)
		return err;
	if (!run->totals.blocks)
		totals_begin(&run->totals);
	vector_for_each(stats, &run->table.rows) {
		stats->place.time_ns = frontend_elapsed_ns(frontend, now_ns);
		totals_print_list(&run->totals, &stats->place, &stats->list);
	}
	return 0;
}

static struct recording describe_recording(const struct frontend *frontend)
{
	struct recording recording = {
		.duration_ns = frontend_elapsed_ns(frontend, frontend->info->end_ns),
		.command_line = frontend->options->command_line,
		.release = gputap_version(),
	};
	const struct gputap_recorder_source *source;
	size_t i;

	for (i = 0; (source = gputap_recorder_source(frontend->recorder, i)); i++)
		if (source->stream)
			recording_add_stream(&recording, source->stream);
	return recording;
}

static int finish(struct frontend *frontend)
{
	struct stat_run *run = run_of(frontend);
	struct totals_summary summary = {
		.counts = sum_source_counts(frontend->recorder),
		.recording = describe_recording(frontend),
		.counters_only = !events_have(&frontend->options->events, GPUTAP_SOURCE_OA),
		.gap_count = vector_count(&run->gaps),
		.gaps = vector_items(&run->gaps),
	};
	int err = print_interval(frontend, frontend->info->end_ns);

	if (err)
		return err;
	summary.counts.records -= stats_table_unused_reports(&run->table);
	totals_end(&run->totals, &summary);
	return 0;
}

/* After a failure. The recorder has written all that it will. */
static void end_document(struct frontend *frontend)
{
	FILE *file;

	if (frontend->interrupted || frontend->info->output_error)
		return;
	/* A file that has no name yet is about to be removed, so standard output gets the error. */
	if (frontend->output.temporary)
		return;
	file = fdopen(dup(frontend->output.fd), "w");
	if (!file)
		return;
	json_document_end(file);
	fclose(file);
}

/* The recorder writes the text, so that a full pipe holds up neither the GPUs nor a signal. */
static ssize_t queue_text(void *context, const char *data, size_t bytes)
{
	const struct frontend *frontend = context;
	int err = gputap_recorder_write(frontend->recorder, data, bytes);

	if (err == -ENOMEM)
		exit_out_of_memory();
	/* Any other error is that of an earlier write, which has ended the recording. */
	return err ? 0 : (ssize_t)bytes;
}

static const struct frontend_ops ops = {
	.activity = "counting",
	.gap_outcome = "the totals leave out",
	.recorder_flags = GPUTAP_RECORDER_NO_CAPTURE | GPUTAP_RECORDER_AWAIT_OA,
	.opened = choose_columns,
	.interval = print_interval,
	.gap_ended = keep_gap,
	.finish = finish,
	.close = end_document,
};

static int count(const struct frontend_options *options)
{
	const cookie_io_functions_t text_functions = { .write = queue_text };
	struct stat_run run = {
		.frontend = { .ops = &ops,
			      .options = options,
			      .consumer = &run.table.consumer,
			      .interval_ns = options->interval_ns },
		.totals.columns = options->interval_ns ? TOTALS_TIME : 0,
	};
	int status;

	if (events_have(&options->events, GPUTAP_SOURCE_STALL))
		return usage_error(
			"stalls have no totals; use 'gputap record' and 'gputap report'");
	status = writer_parse_format(options->format ?: "table", &run.totals.format);
	if (status)
		return status;
	json_document_set_expected(run.totals.format == &json_format);

	stats_table_init(&run.table, false);
	run.totals.file = xalloc(fopencookie(&run.frontend, "w", text_functions));
	status = frontend_run(&run.frontend);
	/* Each interval was flushed, so this writes nothing. */
	fclose(run.totals.file);
	vector_free_each(&run.gaps);
	stats_table_free(&run.table);
	return status;
}

int cmd_stat(int argc, char **argv)
{
	return frontend_command(&syntax, argc, argv, count);
}
