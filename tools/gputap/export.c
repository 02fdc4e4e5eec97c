// SPDX-License-Identifier: MIT
/* gputap export: write a capture in another format. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "export-profile.h"
#include "files.h"
#include "totals.h"

#define DEFAULT_DOMAIN "0000:"
#define FORMAT_NAMES "raw, xe-perf, i915-perf, pprof or perfetto"

static const char help[] =
	"usage: gputap export --to FORMAT [OPTION]... -o OUT [FILE]...\n\n"
	"Write the records of a capture that was made with --raw, in the order in which\n"
	"they came. The default FILE is " DEFAULT_CAPTURE "; - is standard input.\n\n"
	"      --to FORMAT       raw: bare stall records or OA reports, byte for byte\n"
	"                        xe-perf, i915-perf: an OA recording for IGT's readers\n"
	"                        pprof, perfetto: a profile of any captures, raw or not;\n"
	"                        these take --binary and the filters of report\n"
	"      --only stall|oa   only the records of this unit\n"
	"  -D, --device ADDRESS  only those of the GPU at this PCI address\n"
	"      --tile N          only those of this tile\n"
	"  -o, --output OUT      a file, or - for standard output; keeps OUT.old\n"
	"  -h, --help            show this help\n";

struct export_job {
	const char *input;
	const char *path;
	const char *device; /* NULL: all */
	uint32_t tile; /* GPUTAP_TILE_UNKNOWN: all */
	uint32_t unit; /* 0: any */
	uint32_t format; /* enum gputap_export_format, or 0 for bare records */
	enum profile_export profile_format; /* 0: the records are exported */
	struct profile_request request;
	bool has_profile_option;
	bool has_format;
	bool help;
	struct gputap_reader *reader;
	struct gputap_exporter *exporter; /* NULL for bare records */
	struct cli_output output;
	int write_error;
	bool has_unit; /* some stream is of the unit asked for */
	bool matched; /* and of the device and tile too */
	struct gputap_stream_info first; /* of the first records written */
	bool mixed;
	uint64_t records;
	struct totals_summary stall_loss;
	struct totals_summary oa_loss;
};

static int parse_to(const char *text, struct export_job *job)
{
	uint32_t *format = &job->format;
	static const char *const names[] = {
		"raw",
		[GPUTAP_EXPORT_XE_PERF] = "xe-perf",
		[GPUTAP_EXPORT_I915_PERF] = "i915-perf",
	};

	job->profile_format = !strcasecmp(text, "pprof")    ? EXPORT_PPROF :
			      !strcasecmp(text, "perfetto") ? EXPORT_PERFETTO :
							      0;
	if (job->profile_format)
		return 0;
	for (*format = 0; *format < ARRAY_SIZE(names); ++*format)
		if (!strcasecmp(text, names[*format]))
			return 0;
	return cli_usage_error("unknown format '%s'; use " FORMAT_NAMES, text);
}

static int parse_unit(const char *text, uint32_t *unit)
{
	if (!strcasecmp(text, GPUTAP_STALL_SOURCE))
		*unit = GPUTAP_UNIT_STALL;
	else if (!strcasecmp(text, GPUTAP_OA_SOURCE))
		*unit = GPUTAP_UNIT_OA;
	else
		return cli_usage_error("--only takes stall or oa, not '%s'", text);
	return 0;
}

static int parse_tile(const char *text, uint32_t *tile)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || number >= GPUTAP_MAX_TILES)
		return cli_usage_error("--tile takes a number from 0 to %d, not '%s'",
				       GPUTAP_MAX_TILES - 1, text);
	*tile = number;
	return 0;
}

static int parse_options(int argc, char **argv, struct export_job *job)
{
	enum {
		OPTION_TO = 0x100,
		OPTION_ONLY,
		OPTION_TILE
	};
	static const struct option known[] = {
		{ "to", required_argument, NULL, OPTION_TO },
		{ "only", required_argument, NULL, OPTION_ONLY },
		{ "device", required_argument, NULL, 'D' },
		{ "tile", required_argument, NULL, OPTION_TILE },
		{ "output", required_argument, NULL, 'o' },
		PROFILE_OPTIONS,
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":D:o:h", known, NULL)) != -1) {
		switch (option) {
		case OPTION_TO:
			job->has_format = true;
			status = parse_to(optarg, job);
			break;
		case OPTION_ONLY:
			status = parse_unit(optarg, &job->unit);
			break;
		case 'D':
			job->device = strcasecmp(optarg, "all") != 0 ? optarg : NULL;
			break;
		case OPTION_TILE:
			status = parse_tile(optarg, &job->tile);
			break;
		case 'o':
			job->path = optarg;
			break;
		case 'h':
			job->help = true;
			return 0;
		default:
			job->has_profile_option = true;
			status = profile_option(&job->request, option, argv);
		}
	}
	return status;
}

static bool wants_device(const struct export_job *job, const char *address)
{
	size_t domain = strlen(DEFAULT_DOMAIN);

	return !job->device || !strcasecmp(job->device, address) ||
	       (!strncmp(address, DEFAULT_DOMAIN, domain) &&
		!strcasecmp(job->device, address + domain));
}

static int fail_input(const struct export_job *job, const char *why)
{
	cli_error("%s: %s", input_name(job->input), why);
	return -EINVAL;
}

/* The output prints its own failures, which must not be blamed on the input too. */
static int write_output(void *context, const void *data, size_t bytes)
{
	struct export_job *job = context;

	job->write_error = cli_output_write(&job->output, data, bytes);
	return job->write_error;
}

static void warn(void *context, const char *message)
{
	(void)context;
	cli_warning("%s", message);
}

static int check_exporter(const struct export_job *job, int err)
{
	if (err && !job->write_error)
		cli_error("%s: %s%s", input_name(job->input), gputap_last_error(),
			  err == -EXDEV ? "; choose one with --device and --tile" : "");
	return err;
}

static int write_bare(struct export_job *job, const struct gputap_stream_info *stream,
		      uint64_t records)
{
	const void *data;
	size_t bytes;

	if (!records)
		return 0;
	if (!job->records)
		job->first = *stream;
	if (stream->unit != job->first.unit)
		return fail_input(
			job,
			"it has both stall records and OA reports; choose with --only stall or --only oa");
	if (stream->layout != job->first.layout)
		return fail_input(
			job,
			"its GPUs have different layouts, which bare records cannot show; choose one with --device");
	job->mixed |= stream->tile != job->first.tile ||
		      strcmp(stream->device.text, job->first.device.text) != 0;

	if (gputap_reader_records(job->reader, &data, &bytes))
		return fail_input(job, gputap_last_error());
	return cli_output_write(&job->output, data, bytes);
}

static int write_slice(struct export_job *job, const struct gputap_item *item)
{
	const struct gputap_stream_info *stream = item->stream->info;
	struct totals_summary *loss = stream->unit == GPUTAP_UNIT_OA ? &job->oa_loss :
								       &job->stall_loss;
	const struct gputap_slice *slice = item->slice;
	int err;

	if (job->exporter)
		err = check_exporter(job, gputap_exporter_add(job->exporter, job->reader, item));
	else
		err = write_bare(job, stream, slice->records);
	job->records += slice->records;
	loss->lost_records += slice->lost_records;
	loss->hardware_overflows += slice->overflows;
	loss->lost_buffers += slice->lost_buffers;
	return err;
}

static int export_item(struct export_job *job, const struct gputap_item *item)
{
	const struct gputap_stream_info *stream = item->stream ? item->stream->info : NULL;

	if ((item->info && !(item->info->flags & GPUTAP_WRITER_RAW)) ||
	    (item->slice && !item->slice->raw))
		return fail_input(job, "it holds sums, not records; record or import with --raw");
	if (item->gap && wants_device(job, item->gap->device.text))
		warn_gap(item->gap);
	if (!stream || (job->unit && job->unit != stream->unit))
		return 0;
	job->has_unit = true;
	if (!wants_device(job, stream->device.text) ||
	    (job->tile != GPUTAP_TILE_UNKNOWN && job->tile != stream->tile))
		return 0;

	job->matched = true;
	return item->slice ? write_slice(job, item) : 0;
}

static int finish(struct export_job *job)
{
	warn_damage(job->input, gputap_reader_damage(job->reader));
	if (job->unit && !job->has_unit)
		return fail_input(job, job->unit == GPUTAP_UNIT_OA ?
					       "it has no OA stream; record one with -e oa:SET" :
					       "it has no stall stream; record one with -e stall");
	if (!job->matched && (job->device || job->tile != GPUTAP_TILE_UNKNOWN))
		return fail_input(
			job,
			"it has no such device or tile; 'gputap report' shows those that it has");
	warn_loss(job->stall_loss.lost_records, job->stall_loss.hardware_overflows);
	totals_warn_loss(&job->oa_loss);
	if (job->exporter)
		return check_exporter(job, gputap_exporter_finish(job->exporter));

	if (!job->records)
		cli_warning("there are no records, so the output is empty");
	if (job->mixed)
		cli_notice(
			"the records of several GPUs or tiles are mixed; --device and --tile choose one");
	return 0;
}

static int export_items(struct export_job *job)
{
	struct gputap_export_opts opts = {
		.size = sizeof(opts),
		.sink = write_output,
		.warn = warn,
		.context = job,
		.format = job->format,
	};
	const struct gputap_item *item;
	int result;

	if (job->format && gputap_exporter_open(&opts, &job->exporter))
		return fail_input(job, gputap_last_error());
	while ((result = gputap_reader_next(job->reader, &item)) > 0) {
		result = export_item(job, item);
		if (result)
			return result;
	}
	return result ? fail_input(job, gputap_last_error()) : finish(job);
}

static int export_capture(struct export_job *job)
{
	if (open_output_of(&job->output, job->path, job->input))
		return EXIT_FAILURE;
	if (export_items(job)) {
		cli_output_close(&job->output);
		return EXIT_FAILURE;
	}
	return cli_output_finish(&job->output) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int export_records(struct export_job *job, int argc, char **argv)
{
	int status;

	if (job->has_profile_option)
		return cli_usage_error(
			"records are exported whole; --binary and the filters are for pprof and perfetto");
	if (job->format && job->unit == GPUTAP_UNIT_STALL)
		return cli_usage_error("IGT's recordings hold no stall records; use --to raw");
	if (job->format)
		job->unit = GPUTAP_UNIT_OA;
	if (argc - optind > 1)
		return cli_usage_error("export takes one capture, not %d", argc - optind);

	job->input = optind < argc ? argv[optind] : DEFAULT_CAPTURE;
	if (gputap_reader_open(job->input, &job->reader)) {
		fail_input(job, gputap_last_error());
		return EXIT_FAILURE;
	}
	status = export_capture(job);
	gputap_exporter_close(job->exporter);
	gputap_reader_close(job->reader);
	return status;
}

static int run_job(struct export_job *job, int argc, char **argv)
{
	if (!job->has_format)
		return cli_usage_error("name the output's format: --to " FORMAT_NAMES);
	if (!job->path)
		return cli_usage_error("name the output with -o OUT");
	if (!job->profile_format)
		return export_records(job, argc, argv);
	if (job->unit || job->tile != GPUTAP_TILE_UNKNOWN)
		return cli_usage_error("--only and --tile are for exports of records");
	job->request.opts.device = job->device;
	return export_profile(job->profile_format, &job->request, argv + optind, argc - optind,
			      job->path);
}

int cmd_export(int argc, char **argv)
{
	struct export_job job = { .tile = GPUTAP_TILE_UNKNOWN };
	int status = parse_options(argc, argv, &job);

	if (job.help)
		fputs(help, stdout);
	else if (!status)
		status = run_job(&job, argc, argv);
	profile_request_free(&job.request);
	return status;
}
