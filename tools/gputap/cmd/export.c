// SPDX-License-Identifier: MIT
/* gputap export: write a capture in another format. */
#include <extras.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "output/export/encoders.h"
#include "output/export/records.h"
#include "util/files.h"
#include "util/message.h"
#include "util/profile/hints.h"
#include "util/quantity.h"

/* Enough for nearly two hours of slices of 100 ms. A longer recording gets wider bins. */
#define TRACE_BINS 65536
#define FORMAT_NAMES "raw, xe-perf, i915-perf, pprof or perfetto"

static const char help[] =
	"usage: gputap export --to FORMAT [OPTION]... -o OUT [FILE]...\n\n"
	"Write the records of a capture that was made with --raw, in the order in which\n"
	"they came. The default FILE is " DEFAULT_CAPTURE "; - is standard input.\n\n"
	"      --to FORMAT       raw: bare stall records or OA reports, byte for byte\n"
	"                        xe-perf, i915-perf: an OA recording for IGT's readers\n"
	"                        pprof, perfetto: a profile of any captures, raw or not;\n"
	"                        these take --binary, --innermost and report's filters\n"
	"      --only EVENT      only the records of stall, oa or oa:SET\n"
	"  -D, --device ADDRESS  only those of the GPU at this address; may be repeated\n"
	"      --tile N          only those of this tile\n"
	"  -o, --output OUT      a file, or - for standard output; keeps OUT.old\n"
	"  -h, --help            show this help\n";

/* A format that is made of a profile. The others are made of a raw capture's records. */
static const struct profile_format {
	const char *name;
	void (*encode)(struct gputap_profile *profile, struct message_file *file);
	uint32_t flags; /* GPUTAP_PROFILE_*, for what it needs of the profile */
	uint64_t
		max_bins; /* of its timeline, which has OA metrics and counters; 0 if it has none */
	enum shown_code shown;
} profile_formats[] = {
	{ "pprof", HAVE_PROTOBUF ? encode_pprof : NULL,
	  GPUTAP_PROFILE_STACKS | GPUTAP_PROFILE_CALLERS | GPUTAP_PROFILE_SUM_HOSTS, 0,
	  SHOWS_LINES },
	{ "perfetto", HAVE_PROTOBUF ? encode_perfetto : NULL, GPUTAP_PROFILE_KERNEL_STACKS,
	  TRACE_BINS, SHOWS_KERNELS },
};

struct export_job {
	struct record_choice choice;
	const struct profile_format *profile_format; /* NULL if records are exported */
	struct profile_request request;
	bool has_profile_option; /* other than -D, which every format takes */
	bool has_format;
	bool help;
};

static int parse_to(const char *text, struct export_job *job)
{
	static const char *const record_formats[] = {
		"raw",
		[GPUTAP_EXPORT_XE_PERF] = "xe-perf",
		[GPUTAP_EXPORT_I915_PERF] = "i915-perf",
	};
	size_t i;

	job->profile_format = NULL;
	for (i = 0; i < ARRAY_SIZE(profile_formats); i++) {
		if (!strcasecmp(text, profile_formats[i].name)) {
			job->profile_format = &profile_formats[i];
			return 0;
		}
	}
	for (i = 0; i < ARRAY_SIZE(record_formats); i++) {
		if (!strcasecmp(text, record_formats[i])) {
			job->choice.format = i;
			return 0;
		}
	}
	return usage_error("unknown format '%s'; use " FORMAT_NAMES, text);
}

static int parse_only(const char *text, struct record_choice *choice)
{
	static const char prefix[] = GPUTAP_OA_SOURCE ":";
	const size_t length = strlen(prefix);

	choice->set = !strncasecmp(text, prefix, length) && text[length] ? text + length : NULL;
	if (!strcasecmp(text, GPUTAP_STALL_SOURCE))
		choice->unit = GPUTAP_UNIT_STALL;
	else if (choice->set || !strcasecmp(text, GPUTAP_OA_SOURCE))
		choice->unit = GPUTAP_UNIT_OA;
	else
		return usage_error("--only takes stall, oa or oa:SET, not '%s'", text);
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
			status = parse_only(optarg, &job->choice);
			break;
		case OPTION_TILE:
			status = parse_tile(optarg, &job->choice.tile);
			break;
		case 'o':
			job->choice.path = optarg;
			break;
		case 'h':
			job->help = true;
			return 0;
		default:
			job->has_profile_option |= option != 'D';
			status = request_take_option(&job->request, option, argv);
		}
	}
	return status;
}

static int run_records(struct export_job *job, int argc, char **argv)
{
	if (job->has_profile_option)
		return usage_error(
			"records are exported whole; --binary and the filters are for pprof and perfetto");
	if (job->choice.format && job->choice.unit == GPUTAP_UNIT_STALL)
		return usage_error("IGT's recordings hold no stall records; use --to raw");
	if (job->choice.format)
		job->choice.unit = GPUTAP_UNIT_OA;
	if (argc - optind > 1)
		return usage_error("export takes one capture, not %d", argc - optind);

	job->choice.devices = job->request.devices;
	job->choice.input = optind < argc ? argv[optind] : DEFAULT_CAPTURE;
	return export_records(&job->choice);
}

static int write_profile(const struct export_job *job, struct gputap_profile *profile,
			 char **inputs, size_t count)
{
	const struct profile_format *format = job->profile_format;
	struct message_file file = {};

	if (format->max_bins && !profile_check_totals(profile, &job->request))
		return EXIT_FAILURE;
	if (open_output_of_all(&file.output, job->choice.path, inputs, count))
		return EXIT_FAILURE;
	format->encode(profile, &file);
	profile_warn_stalls(profile, &job->request, NULL);
	profile_explain_unknown(profile, &job->request, format->shown);
	return message_file_finish(&file) ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int run_profile(struct export_job *job, char **inputs, size_t count)
{
	struct gputap_profile *profile;
	int status;

	if (!job->profile_format->encode) {
		print_error(WITHOUT_PROTOBUF);
		return EXIT_FAILURE;
	}
	if (job->choice.unit || job->choice.tile != GPUTAP_TILE_UNKNOWN)
		return usage_error("--only and --tile are for exports of records");
	job->request.flags |= job->profile_format->flags | GPUTAP_PROFILE_SUM_PROCESSES;
	job->request.max_bins = job->profile_format->max_bins;

	profile = profile_open(&job->request, inputs, count);
	if (!profile)
		return EXIT_FAILURE;
	status = write_profile(job, profile, inputs, count);
	gputap_profile_destroy(profile);
	return status;
}

static int run_job(struct export_job *job, int argc, char **argv)
{
	if (!job->has_format)
		return usage_error("name the output's format: --to " FORMAT_NAMES);
	if (!job->choice.path)
		return usage_error("name the output with -o OUT");
	if (job->profile_format)
		return run_profile(job, argv + optind, argc - optind);
	return run_records(job, argc, argv);
}

int cmd_export(int argc, char **argv)
{
	struct export_job job = { .choice.tile = GPUTAP_TILE_UNKNOWN };
	int status = parse_options(argc, argv, &job);

	if (job.help)
		fputs(help, stdout);
	else if (!status)
		status = run_job(&job, argc, argv);
	request_free(&job.request);
	return status;
}
