// SPDX-License-Identifier: MIT
/* gputap export: write a capture in another format. */
#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "output/export-profile.h"
#include "output/export-records.h"
#include "util/files.h"
#include "util/message.h"

#define FORMAT_NAMES "raw, xe-perf, i915-perf, pprof or perfetto"

static const char help[] =
	"usage: gputap export --to FORMAT [OPTION]... -o OUT [FILE]...\n\n"
	"Write the records of a capture that was made with --raw, in the order in which\n"
	"they came. The default FILE is " DEFAULT_CAPTURE "; - is standard input.\n\n"
	"      --to FORMAT       raw: bare stall records or OA reports, byte for byte\n"
	"                        xe-perf, i915-perf: an OA recording for IGT's readers\n"
	"                        pprof, perfetto: a profile of any captures, raw or not;\n"
	"                        these take --binary, --innermost and report's filters\n"
	"      --only stall|oa   only the records of this unit\n"
	"  -D, --device ADDRESS  only those of the GPU at this PCI address\n"
	"      --tile N          only those of this tile\n"
	"  -o, --output OUT      a file, or - for standard output; keeps OUT.old\n"
	"  -h, --help            show this help\n";

struct export_job {
	struct record_choice choice;
	enum profile_export profile_format; /* 0: the records are exported */
	struct profile_request request;
	bool has_profile_option;
	bool has_format;
	bool help;
};

static int parse_to(const char *text, struct export_job *job)
{
	uint32_t *format = &job->choice.format;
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
	return usage_error("unknown format '%s'; use " FORMAT_NAMES, text);
}

static int parse_unit(const char *text, uint32_t *unit)
{
	if (!strcasecmp(text, GPUTAP_STALL_SOURCE))
		*unit = GPUTAP_UNIT_STALL;
	else if (!strcasecmp(text, GPUTAP_OA_SOURCE))
		*unit = GPUTAP_UNIT_OA;
	else
		return usage_error("--only takes stall or oa, not '%s'", text);
	return 0;
}

static int parse_tile(const char *text, uint32_t *tile)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || number >= GPUTAP_MAX_TILES)
		return usage_error("--tile takes a number from 0 to %d, not '%s'",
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
			status = parse_unit(optarg, &job->choice.unit);
			break;
		case 'D':
			job->choice.device = strcasecmp(optarg, "all") != 0 ? optarg : NULL;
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
			job->has_profile_option = true;
			status = profile_option(&job->request, option, argv);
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

	job->choice.input = optind < argc ? argv[optind] : DEFAULT_CAPTURE;
	return export_records(&job->choice);
}

static int run_job(struct export_job *job, int argc, char **argv)
{
	if (!job->has_format)
		return usage_error("name the output's format: --to " FORMAT_NAMES);
	if (!job->choice.path)
		return usage_error("name the output with -o OUT");
	if (!job->profile_format)
		return run_records(job, argc, argv);
	if (job->choice.unit || job->choice.tile != GPUTAP_TILE_UNKNOWN)
		return usage_error("--only and --tile are for exports of records");
	job->request.opts.device = job->choice.device;
	return export_profile(job->profile_format, &job->request, argv + optind, argc - optind,
			      job->choice.path);
}

int cmd_export(int argc, char **argv)
{
	struct export_job job = { .choice.tile = GPUTAP_TILE_UNKNOWN };
	int status = parse_options(argc, argv, &job);

	if (job.help)
		fputs(help, stdout);
	else if (!status)
		status = run_job(&job, argc, argv);
	profile_request_free(&job.request);
	return status;
}
