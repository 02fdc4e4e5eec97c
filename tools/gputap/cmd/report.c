// SPDX-License-Identifier: MIT
/* gputap report: merge captures, warn of what they lack, and print them in one format. */
#include <ctype.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "output/format.h"
#include "util/files.h"
#include "util/message.h"
#include "util/quantity.h"
#include "util/timeline.h"

/* So that a column of the heat map is some pixels wide. */
#define PAGE_BINS 256
#define SUM_ALL (GPUTAP_PROFILE_SUM_HOSTS | GPUTAP_PROFILE_SUM_DEVICES | GPUTAP_PROFILE_SUM_TILES)

static const char help[] =
	"usage: gputap report [OPTION]... [FILE]...\n\n"
	"Merge captures, and print the hottest instructions and the totals of OA metrics\n"
	"and counters. What several captures hold counts once. The default FILE is\n" DEFAULT_CAPTURE
	"; - is standard input.\n\n"
	"      --by KEY         a row for each ip (default), kernel or line\n"
	"      --format FORMAT  table (default), csv, json, folded or html\n"
	"      --only PART      stall or totals, of captures that hold both\n"
	"      --sum LIST       sum over any of host,device,tile, or over all\n"
	"  -n, --rows N|all     rows of stalls (default: 20 in a table, else all)\n"
	"      --source-dir DIR for html: where the source files are now\n" PROFILE_HELP DEVICE_HELP
	"  -h, --help           show this help\n";

static const struct format {
	const char *name;
	void (*print)(const struct report *report);
	size_t default_rows; /* 0 for a format that has none */
} formats[] = {
	[TOTALS_TABLE] = { "table", format_table, 20 },
	[TOTALS_CSV] = { "csv", format_csv, SIZE_MAX },
	[TOTALS_JSON] = { "json", format_json, SIZE_MAX },
	{ "folded", format_folded, 0 },
	{ "html", format_html, 0 },
};

#define PART_STALLS (1u << 0)
#define PART_TOTALS (1u << 1)

struct report_options {
	struct profile_request request;
	const struct format *format;
	enum row_key key;
	unsigned int parts; /* 0: those that the captures hold */
	size_t rows; /* 0: the format's default */
	bool help;
};

static int parse_format(const char *text, const struct format **format)
{
	for (*format = formats; *format < formats + ARRAY_SIZE(formats); ++*format)
		if (!strcasecmp(text, (*format)->name))
			return 0;
	return usage_error("unknown format '%s'; use table, csv, json, folded or html", text);
}

static int parse_only(const char *text, unsigned int *parts)
{
	if (!strcasecmp(text, GPUTAP_STALL_SOURCE))
		*parts = PART_STALLS;
	else if (!strcasecmp(text, "totals"))
		*parts = PART_TOTALS;
	else
		return usage_error("--only takes stall or totals, not '%s'", text);
	return 0;
}

static uint32_t sum_flags(const char *word, size_t length)
{
	static const struct {
		const char *name;
		uint32_t flags;
	} parts[] = {
		{ "host", GPUTAP_PROFILE_SUM_HOSTS },
		{ "device", GPUTAP_PROFILE_SUM_DEVICES },
		{ "tile", GPUTAP_PROFILE_SUM_TILES },
		{ "all", SUM_ALL },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(parts); i++)
		if (length == strlen(parts[i].name) && !strncasecmp(word, parts[i].name, length))
			return parts[i].flags;
	return 0;
}

static int parse_sum(const char *text, uint32_t *flags)
{
	do {
		size_t length = strcspn(text, ", ");
		uint32_t more = sum_flags(text, length);

		if (!more)
			return usage_error("--sum takes host, device, tile or all, not '%.*s'",
					   (int)length, text);
		*flags |= more;
		text += length + strspn(text + length, ", ");
	} while (*text);
	return 0;
}

static int parse_rows(const char *text, size_t *rows)
{
	char *end;

	if (!strcasecmp(text, "all")) {
		*rows = SIZE_MAX;
		return 0;
	}
	*rows = strtoul(text, &end, 10);
	if (!isdigit((unsigned char)*text) || *end || !*rows)
		return usage_error("--rows takes a number from 1 up, or all, not '%s'", text);
	return 0;
}

static int parse_options(int argc, char **argv, struct report_options *options)
{
	enum {
		OPTION_BY = 0x100,
		OPTION_FORMAT,
		OPTION_ONLY,
		OPTION_SUM
	};
	static const struct option known[] = {
		{ "by", required_argument, NULL, OPTION_BY },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "only", required_argument, NULL, OPTION_ONLY },
		{ "sum", required_argument, NULL, OPTION_SUM },
		{ "rows", required_argument, NULL, 'n' },
		{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
		{ "device", required_argument, NULL, 'D' },
		PROFILE_OPTIONS,
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":n:D:h", known, NULL)) != -1) {
		switch (option) {
		case OPTION_BY:
			status = rows_parse_key(optarg, &options->key);
			break;
		case OPTION_FORMAT:
			status = parse_format(optarg, &options->format);
			break;
		case OPTION_ONLY:
			status = parse_only(optarg, &options->parts);
			break;
		case OPTION_SUM:
			status = parse_sum(optarg, &options->request.opts.flags);
			break;
		case 'n':
			status = parse_rows(optarg, &options->rows);
			break;
		case 'h':
			options->help = true;
			return 0;
		default:
			status = profile_option(&options->request, option, argv);
		}
	}
	return status;
}

static unsigned int parts_held(const struct gputap_profile_info *info)
{
	return (info->stream_count > info->oa_stream_count ? PART_STALLS : 0) |
	       (info->oa_stream_count || info->counter_count ? PART_TOTALS : 0);
}

/* The totals warn of their own loss. */
static void warn_totals(const struct gputap_profile_info *info)
{
	if (info->undefined_records)
		print_warning(
			"%s OA reports are in no totals, because the definitions of their metrics are damaged",
			format_count(info->undefined_records).text);
	if (info->repeated_readings)
		print_notice(
			"%s readings of counters are left out, because a capture named earlier has all or part of their time",
			format_count(info->repeated_readings).text);
	if (!(parts_held(info) & PART_TOTALS))
		print_warning(
			"there are no totals: neither OA nor a counter was recorded; name one with 'gputap record -e'");
}

static int print_parts(struct report_options *options, struct report *report)
{
	const struct format *format = options->format;
	const bool has_rows = format->default_rows;
	unsigned int parts = has_rows ? options->parts		 ?:
					parts_held(report->info) ?:
								   PART_STALLS :
					PART_STALLS;

	report->totals_follow = parts & PART_TOTALS;
	if (parts & PART_STALLS) {
		if (has_rows)
			rows_make(&report->all, report->profile, report->request, report->key);
		report->rows = MIN(options->rows ?: format->default_rows, report->all.count);
		profile_warn_stalls(report->profile, report->request);
		format->print(report);
		profile_explain_unknown(report->profile, report->request,
					!has_rows || report->key != BY_IP,
					!has_rows || report->key == BY_LINE);
		free(report->all.items);
	}
	if (!report->totals_follow)
		return 0;
	warn_totals(report->info);
	return format_totals(report, format - formats, parts & PART_STALLS);
}

static int print_report(struct report_options *options, char **paths, size_t count)
{
	struct timeline timeline = { .max_bins = PAGE_BINS };
	struct report report = { .request = &options->request,
				 .key = options->key,
				 .timeline = &timeline };
	int err = -1;

	if (options->format->print == format_html)
		timeline_attach(&timeline, &options->request);
	report.profile = profile_open(&options->request, paths, count);
	if (report.profile) {
		report.info = gputap_profile_info(report.profile);
		err = print_parts(options, &report);
	}
	timeline_free(&timeline);
	gputap_profile_destroy(report.profile);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_report(int argc, char **argv)
{
	struct report_options options = { .format = formats };
	int status = parse_options(argc, argv, &options);

	if (options.help)
		fputs(help, stdout);
	else if (!status && !options.format->default_rows &&
		 (options.rows || options.parts == PART_TOTALS))
		status = usage_error("--rows and --only totals are for a table, CSV or JSON");
	else if (!status)
		status = print_report(&options, argv + optind, argc - optind);
	profile_request_free(&options.request);
	return status;
}
