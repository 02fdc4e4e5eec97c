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
	"Merge captures and print the hottest instructions. Samples that several captures\n"
	"hold count once. The default FILE is " DEFAULT_CAPTURE "; - is standard input.\n\n"
	"      --by ip          the key of a row\n"
	"      --format FORMAT  table (default), csv or json\n"
	"      --sum LIST       sum over any of host,device,tile, or over all\n"
	"  -n, --rows N|all     rows to print (default: 20 in a table, else all)\n"
	"  -h, --help           show this help\n";

static const struct format {
	const char *name;
	void (*print)(const struct report *report);
	size_t default_rows;
} formats[] = {
	{ "table", format_table, 20 },
	{ "csv", format_csv, SIZE_MAX },
	{ "json", format_json, SIZE_MAX },
};

struct report_options {
	const struct format *format;
	uint32_t flags;
	size_t rows; /* 0: the format's default */
	bool help;
};

static int parse_format(const char *text, const struct format **format)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(formats); i++) {
		if (!strcasecmp(text, formats[i].name)) {
			*format = &formats[i];
			return 0;
		}
	}
	return cli_usage_error("unknown format '%s'; use table, csv or json", text);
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
		OPTION_SUM
	};
	static const struct option known[] = {
		{ "by", required_argument, NULL, OPTION_BY },
		{ "format", required_argument, NULL, OPTION_FORMAT },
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
			status = parse_format(optarg, &options->format);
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

static void warn_no_samples(const struct gputap_profile_info *info)
{
	const char *why =
		"no GPU kernel ran while it was recorded, it ran on another GPU, or the input of an import was empty; 'gputap doctor' checks the machine";

	if (info->records)
		why = "every count in the records is 0; check that they are stall records, and their layout";
	else if (info->lost_records || info->hardware_overflows)
		why = "all records were lost";
	else if (info->truncated_count)
		why = "none lie in the intact parts";
	cli_warning("there are no samples: %s", why);
}

static void warn(const struct gputap_profile_info *info, const char *const *paths, size_t count)
{
	size_t i;

	for (i = 0; i < count; i++)
		warn_damage(paths[i], info->damage[i]);
	warn_loss(info->lost_records - info->unmerged_records, info->hardware_overflows);
	if (info->unmerged_records)
		cli_warning(
			"%s records count as lost, because they lie in slices that partly overlap; give all recorders the same --slice",
			cli_count(info->unmerged_records).text);
	for (i = 0; i < MIN(info->gap_count, GAPS_NAMED); i++)
		warn_gap(info->gaps[i]);
	if (info->gap_count > GAPS_NAMED)
		cli_warning("there are %zu gaps in all; '--format json' lists them",
			    info->gap_count);
	if (!info->samples)
		warn_no_samples(info);
}

static int print_report(const struct report_options *options, const char *const *paths,
			size_t count)
{
	struct gputap_profile_opts opts = { .size = sizeof(opts), .flags = options->flags };
	size_t rows = options->rows ?: options->format->default_rows;
	struct gputap_profile *profile;
	struct report report;
	int err;

	err = gputap_profile_load(&opts, paths, count, &profile);
	if (err) {
		cli_error("%s%s", gputap_last_error(),
			  err == -ENOENT ? "; name a capture, or make one with 'gputap record'" :
					   "");
		return EXIT_FAILURE;
	}
	report.profile = profile;
	report.info = gputap_profile_info(profile);
	report.rows = MIN(rows, report.info->row_count);

	warn(report.info, paths, count);
	options->format->print(&report);
	gputap_profile_destroy(profile);
	return EXIT_SUCCESS;
}

int cmd_report(int argc, char **argv)
{
	static const char *const default_path = DEFAULT_CAPTURE;
	struct report_options options = { .format = formats };
	int status = parse_options(argc, argv, &options);

	if (options.help)
		fputs(help, stdout);
	if (status || options.help)
		return status;
	if (optind == argc)
		return print_report(&options, &default_path, 1);
	return print_report(&options, (const char *const *)argv + optind, argc - optind);
}
