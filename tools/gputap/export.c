// SPDX-License-Identifier: MIT
/* gputap export: write a capture in another format. */
#include <ctype.h>
#include <errno.h>
#include <string.h>

#include "files.h"

#define DEFAULT_DOMAIN "0000:"

static const char help[] =
	"usage: gputap export --to raw [OPTION]... -o OUT [FILE]\n\n"
	"Write the records of a capture that was made with --raw, byte for byte, in the\n"
	"order in which they came. The default FILE is " DEFAULT_CAPTURE
	"; - is standard input.\n\n"
	"      --to raw          the format: bare 64-byte records\n"
	"  -D, --device ADDRESS  only the records of the GPU at this PCI address\n"
	"      --tile N          only the records of this tile\n"
	"  -o, --output OUT      a file, or - for standard output; keeps OUT.old\n"
	"  -h, --help            show this help\n";

struct export_job {
	const char *input;
	const char *path;
	const char *device; /* NULL: all */
	uint32_t tile; /* GPUTAP_TILE_UNKNOWN: all */
	bool has_format;
	bool help;
	struct gputap_reader *reader;
	struct cli_output output;
	bool matched; /* some stream is among those asked for */
	struct gputap_stream_info first; /* of the first records written */
	bool mixed;
	uint64_t records;
	uint64_t lost_records;
	uint64_t overflows;
};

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
		OPTION_TILE
	};
	static const struct option known[] = {
		{ "to", required_argument, NULL, OPTION_TO },
		{ "device", required_argument, NULL, 'D' },
		{ "tile", required_argument, NULL, OPTION_TILE },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":D:o:h", known, NULL)) != -1) {
		switch (option) {
		case OPTION_TO:
			job->has_format = true;
			if (strcasecmp(optarg, "raw") != 0)
				status = cli_usage_error("unknown format '%s'; use raw", optarg);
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
			status = cli_option_error(option, argv);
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

static int write_slice(struct export_job *job, const struct gputap_stream_info *stream,
		       const struct gputap_slice *slice)
{
	const void *data;
	size_t bytes;

	job->lost_records += slice->lost_records;
	job->overflows += slice->overflows;
	if (!slice->records)
		return 0;

	if (!job->records)
		job->first = *stream;
	if (stream->layout != job->first.layout)
		return fail_input(
			job,
			"its GPUs have different layouts, which bare records cannot show; choose one with --device");
	job->mixed |= stream->tile != job->first.tile ||
		      strcmp(stream->device.text, job->first.device.text) != 0;
	job->records += slice->records;

	if (gputap_reader_records(job->reader, &data, &bytes))
		return fail_input(job, gputap_last_error());
	return cli_output_write(&job->output, data, bytes);
}

static int export_item(struct export_job *job, const struct gputap_item *item)
{
	const struct gputap_stream_info *stream = item->stream ? item->stream->info : NULL;

	if ((item->info && !(item->info->flags & GPUTAP_WRITER_RAW)) ||
	    (item->slice && !item->slice->raw))
		return fail_input(job,
				  "it holds sums by IP, not records; record or import with --raw");
	if (item->gap && wants_device(job, item->gap->device.text))
		warn_gap(item->gap);
	if (!stream || !wants_device(job, stream->device.text) ||
	    (job->tile != GPUTAP_TILE_UNKNOWN && job->tile != stream->tile))
		return 0;

	job->matched = true;
	return item->slice ? write_slice(job, stream, item->slice) : 0;
}

static int export_items(struct export_job *job)
{
	const struct gputap_item *item;
	int result;

	while ((result = gputap_reader_next(job->reader, &item)) > 0) {
		result = export_item(job, item);
		if (result)
			return result;
	}
	if (result)
		return fail_input(job, gputap_last_error());

	warn_damage(job->input, gputap_reader_damage(job->reader));
	if (!job->matched && (job->device || job->tile != GPUTAP_TILE_UNKNOWN))
		return fail_input(
			job,
			"it has no such device or tile; 'gputap report' shows those that it has");
	warn_loss(job->lost_records, job->overflows);
	if (!job->records)
		cli_warning("there are no records, so the output is empty");
	if (job->mixed)
		cli_notice(
			"the records of several GPUs or tiles are mixed; --device and --tile choose one");
	return 0;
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

int cmd_export(int argc, char **argv)
{
	struct export_job job = { .tile = GPUTAP_TILE_UNKNOWN };
	int status = parse_options(argc, argv, &job);

	if (job.help)
		fputs(help, stdout);
	if (status || job.help)
		return status;
	if (!job.has_format)
		return cli_usage_error("name the output's format: --to raw");
	if (!job.path)
		return cli_usage_error("name the output with -o OUT");
	if (argc - optind > 1)
		return cli_usage_error("export takes one capture, not %d", argc - optind);

	job.input = optind < argc ? argv[optind] : DEFAULT_CAPTURE;
	if (gputap_reader_open(job.input, &job.reader)) {
		fail_input(&job, gputap_last_error());
		return EXIT_FAILURE;
	}
	status = export_capture(&job);
	gputap_reader_close(job.reader);
	return status;
}
