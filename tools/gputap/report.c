// SPDX-License-Identifier: MIT
/* gputap report: merge captures, warn of what they lack, and print them in one format. */
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "files.h"
#include "format.h"

#define GAPS_NAMED 5
#define SUM_ALL (GPUTAP_PROFILE_SUM_HOSTS | GPUTAP_PROFILE_SUM_DEVICES | GPUTAP_PROFILE_SUM_TILES)

static const char help[] =
	"usage: gputap report [OPTION]... [FILE]...\n\n"
	"Merge captures, and print the hottest instructions and the totals of OA metrics\n"
	"and counters. What several captures hold counts once. The default FILE is\n" DEFAULT_CAPTURE
	"; - is standard input.\n\n"
	"      --by ip          the key of a row\n"
	"      --format FORMAT  table (default), csv or json\n"
	"      --only PART      stall or totals, of captures that hold both\n"
	"      --sum LIST       sum over any of host,device,tile, or over all\n"
	"  -n, --rows N|all     rows of stalls (default: 20 in a table, else all)\n"
	"  -h, --help           show this help\n";

static const struct format {
	void (*print)(const struct report *report);
	size_t default_rows;
} formats[] = {
	[TOTALS_TABLE] = { format_table, 20 },
	[TOTALS_CSV] = { format_csv, SIZE_MAX },
	[TOTALS_JSON] = { format_json, SIZE_MAX },
};

#define PART_STALLS (1u << 0)
#define PART_TOTALS (1u << 1)

struct report_options {
	enum totals_format format;
	unsigned int parts; /* 0: those that the captures hold */
	uint32_t flags;
	size_t rows; /* 0: the format's default */
	bool help;
};

static int parse_only(const char *text, unsigned int *parts)
{
	if (!strcasecmp(text, GPUTAP_STALL_SOURCE))
		*parts = PART_STALLS;
	else if (!strcasecmp(text, "totals"))
		*parts = PART_TOTALS;
	else
		return cli_usage_error("--only takes stall or totals, not '%s'", text);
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
			return cli_usage_error("--sum takes host, device, tile or all, not '%.*s'",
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
		return cli_usage_error("--rows takes a number from 1 up, or all, not '%s'", text);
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
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":n:h", known, NULL)) != -1) {
		switch (option) {
		case OPTION_BY:
			if (strcasecmp(optarg, "ip") != 0)
				status = cli_usage_error("--by takes only ip, not '%s'", optarg);
			break;
		case OPTION_FORMAT:
			status = totals_parse_format(optarg, &options->format);
			break;
		case OPTION_ONLY:
			status = parse_only(optarg, &options->parts);
			break;
		case OPTION_SUM:
			status = parse_sum(optarg, &options->flags);
			break;
		case 'n':
			status = parse_rows(optarg, &options->rows);
			break;
		case 'h':
			options->help = true;
			return 0;
		default:
			status = cli_option_error(option, argv);
		}
	}
	return status;
}

static unsigned int parts_held(const struct gputap_profile_info *info)
{
	return (info->stream_count > info->oa_stream_count ? PART_STALLS : 0) |
	       (info->oa_stream_count || info->counter_count ? PART_TOTALS : 0);
}

static void warn_no_samples(const struct gputap_profile_info *info)
{
	const char *why =
		"no GPU kernel ran while it was recorded, it ran on another GPU, or the input of an import was empty; 'gputap doctor' checks the machine";

	if (info->records)
		why = "every count in the records is 0; check that they are stall records, and their layout";
	else if (info->lost_records || info->hardware_overflows)
		why = "all records were lost";
	else if (parts_held(info) == PART_TOTALS)
		why = "stalls were not recorded; record with -e stall";
	else if (info->truncated_count)
		why = "none lie in the intact parts";
	cli_warning("there are no samples: %s", why);
}

static void warn_unmerged(uint64_t records, const char *what)
{
	if (records)
		cli_warning(
			"%s %s count as lost, because they lie in slices that partly overlap; give all recorders the same --slice",
			cli_count(records).text, what);
}

static void warn_stalls(const struct gputap_profile_info *info)
{
	warn_loss(info->lost_records - info->unmerged_records, info->hardware_overflows);
	warn_unmerged(info->unmerged_records, "records");
	if (!info->samples)
		warn_no_samples(info);
}

/* The totals warn of their own loss. */
static void warn_totals(const struct gputap_profile_info *info)
{
	warn_unmerged(info->oa.unmerged_records, "OA reports");
	if (info->undefined_records)
		cli_warning(
			"%s OA reports are in no totals, because the definitions of their metrics are damaged",
			cli_count(info->undefined_records).text);
	if (info->repeated_readings)
		cli_notice(
			"%s readings of counters are left out, because a capture named earlier has all or part of their time",
			cli_count(info->repeated_readings).text);
	if (!(parts_held(info) & PART_TOTALS))
		cli_warning(
			"there are no totals: neither OA nor a counter was recorded; name one with 'gputap record -e'");
}

static void warn_inputs(const struct gputap_profile_info *info, const char *const *paths,
			size_t count)
{
	size_t i;

	for (i = 0; i < count; i++)
		warn_damage(paths[i], info->damage[i]);
	for (i = 0; i < MIN(info->gap_count, GAPS_NAMED); i++)
		warn_gap(info->gaps[i]);
	if (info->gap_count > GAPS_NAMED)
		cli_warning("there are %zu gaps in all; '--format json' lists them",
			    info->gap_count);
}

static int print_parts(const struct report_options *options, const struct gputap_profile *profile)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	unsigned int parts = options->parts ?: parts_held(info) ?: PART_STALLS;
	const struct format *format = &formats[options->format];
	struct report report = {
		.profile = profile,
		.info = info,
		.rows = MIN(options->rows ?: format->default_rows, info->row_count),
		.totals_follow = parts & PART_TOTALS,
	};

	if (parts & PART_STALLS) {
		warn_stalls(info);
		format->print(&report);
	}
	if (!report.totals_follow)
		return 0;
	warn_totals(info);
	return format_totals(&report, options->format, parts & PART_STALLS);
}

static int print_report(const struct report_options *options, const char *const *paths,
			size_t count)
{
	struct gputap_profile_opts opts = { .size = sizeof(opts), .flags = options->flags };
	struct gputap_profile *profile;
	int err;

	err = gputap_profile_load(&opts, paths, count, &profile);
	if (err) {
		cli_error("%s%s", gputap_last_error(),
			  err == -ENOENT ? "; name a capture, or make one with 'gputap record'" :
					   "");
		return EXIT_FAILURE;
	}
	warn_inputs(gputap_profile_info(profile), paths, count);
	err = print_parts(options, profile);
	gputap_profile_destroy(profile);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_report(int argc, char **argv)
{
	static const char *const default_path = DEFAULT_CAPTURE;
	struct report_options options = { .format = TOTALS_TABLE };
	int status = parse_options(argc, argv, &options);

	if (options.help)
		fputs(help, stdout);
	if (status || options.help)
		return status;
	if (optind == argc)
		return print_report(&options, &default_path, 1);
	return print_report(&options, (const char *const *)argv + optind, argc - optind);
}
