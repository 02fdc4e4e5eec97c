// SPDX-License-Identifier: MIT
/* gputap import: make a capture of another tool's data. */
#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "util/files.h"
#include "util/message.h"
#include "util/output-file.h"
#include "util/profile/binaries.h"
#include "util/quantity.h"

#define FORMAT_NAMES "stall-raw, level-zero, xe-perf or i915-perf"

static const char help[] =
	"usage: gputap import --from FORMAT [OPTION]... -o FILE INPUT\n\n"
	"Make a capture of another tool's data. An INPUT of - is standard input.\n\n"
	"      --from FORMAT    stall-raw: bare 64-byte stall records\n"
	"                       level-zero: Level Zero's stall data of several tiles\n"
	"                       xe-perf, i915-perf: an OA recording of IGT\n"
	"      --layout LAYOUT  of stall records: pvc, xe2 (also for Xe3) or xe3p\n"
	"      --binary ELF     a GPU binary of the stall records' code; may be repeated\n"
	"      --metrics PATH   for OA: a folder of metric XML, or one file (default:\n"
	"                       $GPUTAP_METRICS, or else the installed one)\n"
	"      --raw            keep every record, not only sums\n"
	"  -o, --output FILE    the capture; an existing file is kept as FILE.old\n"
	"  -h, --help           show this help\n";

struct import_job {
	struct gputap_import_opts opts;
	struct vector binaries; /* struct gputap_binary * */
	const char *input;
	const char *path;
	struct output_file output;
	int write_error;
	bool help;
};

static int parse_from(const char *text, uint32_t *format)
{
	static const char *const names[] = {
		[GPUTAP_IMPORT_STALL_RAW] = "stall-raw",
		[GPUTAP_IMPORT_LEVEL_ZERO] = "level-zero",
		[GPUTAP_IMPORT_XE_PERF] = "xe-perf",
		[GPUTAP_IMPORT_I915_PERF] = "i915-perf",
	};

	for (*format = GPUTAP_IMPORT_STALL_RAW; *format < ARRAY_SIZE(names); ++*format)
		if (!strcasecmp(text, names[*format]))
			return 0;
	return usage_error("unknown format '%s'; use " FORMAT_NAMES, text);
}

static int parse_layout(const char *text, uint32_t *layout)
{
	enum gputap_layout parsed;

	if (gputap_layout_parse(text, &parsed))
		return usage_error("%s", gputap_last_error());
	*layout = parsed;
	return 0;
}

static int parse_options(int argc, char **argv, struct import_job *job)
{
	enum {
		OPTION_FROM = 0x100,
		OPTION_LAYOUT,
		OPTION_BINARY,
		OPTION_METRICS,
		OPTION_RAW
	};
	static const struct option known[] = {
		{ "from", required_argument, NULL, OPTION_FROM },
		{ "layout", required_argument, NULL, OPTION_LAYOUT },
		{ "metrics", required_argument, NULL, OPTION_METRICS },
		{ "binary", required_argument, NULL, OPTION_BINARY },
		{ "raw", no_argument, NULL, OPTION_RAW },
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":o:h", known, NULL)) != -1) {
		switch (option) {
		case OPTION_FROM:
			status = parse_from(optarg, &job->opts.format);
			break;
		case OPTION_LAYOUT:
			status = parse_layout(optarg, &job->opts.layout);
			break;
		case OPTION_METRICS:
			status = parse_folder("--metrics", optarg, &job->opts.metrics_dir);
			break;
		case OPTION_BINARY:
			status = binaries_add(&job->binaries, optarg);
			job->opts.binaries = vector_items(&job->binaries);
			job->opts.binary_count = vector_count(&job->binaries);
			break;
		case OPTION_RAW:
			job->opts.flags |= GPUTAP_WRITER_RAW;
			break;
		case 'o':
			job->path = optarg;
			break;
		case 'h':
			job->help = true;
			return 0;
		default:
			status = option_error(option, argv);
		}
	}
	return status;
}

/* The output prints its own failures, which must not be blamed on the input too. */
static int write_output(void *context, const void *data, size_t bytes)
{
	struct import_job *job = context;

	job->write_error = output_file_write(&job->output, data, bytes);
	return job->write_error;
}

static void warn(void *context, const char *message)
{
	const struct import_job *job = context;

	print_warning("%s: %s", input_name(job->input), message);
}

/* A capture that holds code is private, as a recording is. */
static int open_output(struct import_job *job)
{
	int err;

	if (!job->opts.binary_count)
		return open_output_of(&job->output, job->path, job->input);
	err = check_output_spares_input(job->path, job->input);
	if (err)
		return err;
	return output_file_open(&job->output, job->path, OUTPUT_MODE_PRIVATE);
}

static int import_from(struct import_job *job, int fd)
{
	const char *input = job->input;
	uint64_t records;

	if (open_output(job))
		return EXIT_FAILURE;
	job->opts.sink = write_output;
	job->opts.warn = warn;
	job->opts.context = job;
	if (gputap_import(&job->opts, fd, &records)) {
		if (!job->write_error)
			print_error("%s: %s", input_name(input), gputap_last_error());
		output_file_close(&job->output);
		return EXIT_FAILURE;
	}
	if (!records)
		print_warning("%s holds no records, so the capture is empty", input_name(input));
	return output_file_finish(&job->output) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int check_format(const struct gputap_import_opts *opts)
{
	bool oa = opts->format == GPUTAP_IMPORT_XE_PERF || opts->format == GPUTAP_IMPORT_I915_PERF;

	if (!opts->format)
		return usage_error("name the input's format: --from " FORMAT_NAMES);
	if (oa && opts->layout)
		return usage_error("--layout is for stall records; a recording names its GPU");
	if (oa && opts->binary_count)
		return usage_error("--binary is for stall records; OA reports have no IP");
	if (!oa && opts->metrics_dir)
		return usage_error("--metrics is for OA recordings; stall records need no XML");
	if (!oa && !opts->layout)
		return usage_error(
			"records do not tell their layout: give --layout pvc, xe2 or xe3p");
	return 0;
}

static int run_job(struct import_job *job, int argc, char **argv)
{
	int status, fd;

	if (check_format(&job->opts))
		return EXIT_USAGE;
	if (!job->path)
		return usage_error("name the capture with -o FILE");
	if (argc - optind != 1)
		return usage_error("name one input, or - for standard input");

	job->input = argv[optind];
	if (!strcmp(job->input, "-"))
		return import_from(job, STDIN_FILENO);
	fd = open(job->input, O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0) {
		print_error("%s: cannot open: %m", job->input);
		return EXIT_FAILURE;
	}
	status = import_from(job, fd);
	close(fd);
	return status;
}

int cmd_import(int argc, char **argv)
{
	struct import_job job = { .opts.size = sizeof(job.opts) };
	int status = parse_options(argc, argv, &job);

	if (job.help)
		fputs(help, stdout);
	else if (!status)
		status = run_job(&job, argc, argv);
	binaries_free(&job.binaries);
	return status;
}
