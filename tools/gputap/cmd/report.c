// SPDX-License-Identifier: MIT
/* gputap report: merge captures, warn of what they lack, and print them in one format. */
#include <ctype.h>
#include <extras.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "output/page/html.h"
#include "output/report/report.h"
#include "util/files.h"
#include "util/message.h"
#include "util/profile/hints.h"
#include "util/quantity.h"

#define DEFAULT_TABLE_ROWS 20
#define SUM_ALL (GPUTAP_PROFILE_SUM_HOSTS | GPUTAP_PROFILE_SUM_DEVICES | GPUTAP_PROFILE_SUM_TILES)

static const char help[] =
	"usage: gputap report [OPTION]... [FILE]...\n\n"
	"Merge captures, and print the hottest instructions and the totals of OA metrics\n"
	"and counters. What several captures hold counts once. The default FILE is\n" DEFAULT_CAPTURE
	"; - is standard input.\n\n"
	"      --by KEY         ip (default), kernel, line, cause, caller, process, phase\n"
	"      --format FORMAT  table (default), csv, json, folded or html\n"
	"  -I, --interval TIME  the rows of each such interval, in CSV or JSON\n"
	"      --only PART      stall or totals, of captures that hold both\n"
	"      --sum LIST       sum over any of host,device,tile, or over all\n"
	"  -n, --rows N|all     rows of stalls (default: 20 in a table, else all)\n"
	"      --source-dir DIR for html: where the source files are now\n" PROFILE_HELP
	"  -h, --help           show this help\n";

/* A format that draws the whole profile. Those that print rows are in output/writer.c. */
static const struct picture {
	const char *name;
	void (*print)(const struct report *report);
	/* Of its timeline, which has OA metrics and counters; 0 if it has none. */
	uint64_t max_bins;
	uint32_t flags; /* the GPUTAP_PROFILE_* that it needs */
} pictures[] = {
	{ "folded", report_print_folded, 0,
	  GPUTAP_PROFILE_STACKS | GPUTAP_PROFILE_CALLERS | GPUTAP_PROFILE_SUM_HOSTS },
	{ "html", HAVE_PAGE ? report_print_html : NULL, PAGE_BINS, PAGE_FLAGS },
};

#define PART_STALLS (1u << 0)
#define PART_TOTALS (1u << 1)

struct report_options {
	struct profile_request request;
	/* At most one of these two is set. With neither, the report is a table. */
	const struct picture *picture;
	const struct writer_format *format;
	enum gputap_key key;
	unsigned int parts; /* 0: those that the captures hold */
	size_t rows; /* 0: the format's default */
	bool help;
};

static int parse_format(const char *text, struct report_options *options)
{
	size_t i;

	options->picture = NULL;
	if (writer_find_format(text, &options->format))
		return 0;
	for (i = 0; i < ARRAY_SIZE(pictures); i++) {
		if (!strcasecmp(text, pictures[i].name)) {
			options->picture = &pictures[i];
			return 0;
		}
	}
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
		{ "interval", required_argument, NULL, 'I' },
		{ "only", required_argument, NULL, OPTION_ONLY },
		{ "sum", required_argument, NULL, OPTION_SUM },
		{ "rows", required_argument, NULL, 'n' },
		{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
		PROFILE_OPTIONS,
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	int option, status = 0;

	while (!status && (option = getopt_long(argc, argv, ":n:D:I:h", known, NULL)) != -1) {
		switch (option) {
		case OPTION_BY:
			status = parse_key(optarg, &options->key);
			break;
		case OPTION_FORMAT:
			status = parse_format(optarg, options);
			break;
		case OPTION_ONLY:
			status = parse_only(optarg, &options->parts);
			break;
		case OPTION_SUM:
			status = parse_sum(optarg, &options->request.flags);
			break;
		case 'I':
			status = parse_time("--interval", optarg, false,
					    &options->request.interval_ns);
			break;
		case 'n':
			status = parse_rows(optarg, &options->rows);
			break;
		case 'h':
			options->help = true;
			return 0;
		default:
			status = request_take_option(&options->request, option, argv);
		}
	}
	return status;
}

/* The rows of stalls also have the times of launches, under the keys that have launches. */
static unsigned int parts_held(const struct report_options *options,
			       const struct gputap_profile_info *info)
{
	const bool has_times = info->timed_launch_count && (options->key == GPUTAP_BY_KERNEL ||
							    options->key == GPUTAP_BY_CALLER ||
							    options->key == GPUTAP_BY_PROCESS ||
							    options->key == GPUTAP_BY_PHASE);
	const bool has_totals = info->oa_stream_count || info->counter_count ||
				info->kernel_totals_count;

	return (info->stream_count > info->oa_stream_count || has_times ? PART_STALLS : 0) |
	       (has_totals ? PART_TOTALS : 0);
}

static void warn_no_totals(const struct profile_request *request)
{
	if (request_has_filter(request))
		print_warning("there are no totals of that device, phase and time");
	else
		print_warning(
			"there are no totals: neither OA nor a counter was recorded; name one with 'gputap record -e'");
}

/* @writer is NULL for a table. */
static void print_stalls(const struct report_options *options, struct report *report,
			 struct writer *writer)
{
	static const enum shown_code shown[] = {
		[GPUTAP_BY_IP] = SHOWS_IPS,	    [GPUTAP_BY_KERNEL] = SHOWS_KERNELS,
		[GPUTAP_BY_LINE] = SHOWS_LINES,	    [GPUTAP_BY_PROCESS] = SHOWS_NO_CODE,
		[GPUTAP_BY_PHASE] = SHOWS_NO_CODE,  [GPUTAP_BY_CAUSE] = SHOWS_INSTRUCTIONS,
		[GPUTAP_BY_CALLER] = SHOWS_KERNELS,
	};
	struct gputap_breakdown *breakdown;

	xalloc_check(gputap_breakdown_create_top(report->profile, options->key, report->row_limit,
						 &breakdown));
	report->key = options->key;
	report->breakdown = breakdown;
	report->row_count = MIN(gputap_breakdown_info(breakdown)->row_count, report->row_limit);
	if (!writer && options->key != GPUTAP_BY_CALLER)
		xalloc_check(gputap_breakdown_find_causes(breakdown, report->row_count));
	profile_warn_stalls(report->profile, &options->request, NULL);
	if (writer)
		report_write_stalls(report, writer);
	else
		report_print_stalls(report);
	if (options->key == GPUTAP_BY_CALLER && !report->info->has_stacks)
		print_notice("there are no callers; 'gputap record -g' adds them when it ends");
	profile_explain_unknown(report->profile, &options->request, shown[options->key]);
	gputap_breakdown_destroy(breakdown);
}

static int print_rows(const struct report_options *options, struct report *report)
{
	struct writer document = { .file = stdout, .format = options->format };
	struct writer *writer = options->format ? &document : NULL;
	unsigned int parts = options->parts ?: parts_held(options, report->info);
	int err = 0;

	report->row_limit = options->rows ?: (writer ? SIZE_MAX : DEFAULT_TABLE_ROWS);
	/* Captures that hold nothing get an empty list of stalls, with a warning that says why. */
	if (!parts)
		parts = PART_STALLS;
	if (parts & PART_STALLS)
		print_stalls(options, report, writer);
	if (!writer && parts == (PART_STALLS | PART_TOTALS))
		putchar('\n');
	if (parts & PART_TOTALS) {
		if (!(parts_held(options, report->info) & PART_TOTALS))
			warn_no_totals(&options->request);
		err = report_totals(report, writer);
	}
	if (writer && (parts & PART_STALLS))
		writer_end_object(writer);
	return err ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* The page repeats what is said of its profile, as its reader does not see standard error. */
static struct vector messages;

static bool keep_message(const char *line, bool error __attribute__((unused)))
{
	char *copy = xstrdup(line);

	xalloc_check(vector_push(&messages, &copy));
	return false;
}

static int print_profile(const struct report_options *options, struct gputap_profile *profile)
{
	const struct picture *picture = options->picture;
	const bool shows_totals = picture ? picture->max_bins : options->parts != PART_STALLS;
	struct report report = { .profile = profile,
				 .info = gputap_profile_info(profile),
				 .source_dir = options->request.source_dir,
				 .request = &options->request,
				 .messages = &messages,
				 .filters_time = request_filters_time(&options->request),
				 .has_intervals = options->request.interval_ns };

	if (options->parts == PART_TOTALS && request_filter_of_stalls(&options->request) &&
	    !report.info->kernel_totals_count)
		return usage_error("%s " HAS_NO_TOTALS HINT_OF_KERNEL_TOTALS,
				   request_filter_of_stalls(&options->request));
	if (shows_totals && !profile_check_totals(profile, &options->request))
		return EXIT_FAILURE;
	if (!picture)
		return print_rows(options, &report);

	profile_warn_stalls(profile, &options->request, NULL);
	profile_explain_unknown(profile, &options->request, SHOWS_LINES);
	divert_messages(NULL);
	picture->print(&report);
	return EXIT_SUCCESS;
}

static int run_report(struct report_options *options, char **paths, size_t count)
{
	struct gputap_profile *profile;
	int status;

	if (options->picture && !options->picture->print) {
		print_error(WITHOUT_PAGE);
		return EXIT_FAILURE;
	}
	if (options->picture && (options->rows || options->parts == PART_TOTALS))
		return usage_error("--rows and --only totals are for a table, CSV or JSON");
	if (options->picture && options->picture->max_bins && options->parts)
		return usage_error(
			"--format %s always shows both stalls and totals; leave out --only",
			options->picture->name);
	if (options->request.interval_ns && !options->format)
		return usage_error(
			"--interval gives a time series; add --format csv or --format json");
	if (!options->picture && !options->request.interval_ns &&
	    (options->key == GPUTAP_BY_KERNEL || vector_count(&options->request.kernels)))
		options->request.flags |= GPUTAP_PROFILE_KERNEL_TOTALS;
	if (options->picture) {
		options->request.flags |= options->picture->flags;
		options->request.max_bins = options->picture->max_bins;
	} else if (options->key == GPUTAP_BY_PHASE) {
		options->request.flags |= GPUTAP_PROFILE_PHASES;
	} else if (options->key == GPUTAP_BY_CALLER) {
		options->request.flags |= GPUTAP_PROFILE_CALLERS;
	}
	/* A sum over hosts is for a large job, whose rows for each rank would take much memory. */
	if (options->picture || (options->key != GPUTAP_BY_PROCESS &&
				 (options->request.flags & GPUTAP_PROFILE_SUM_HOSTS)))
		options->request.flags |= GPUTAP_PROFILE_SUM_PROCESSES;
	/* A table marks only what is in doubt, so its other rows would seem to be there twice. */
	if (!options->format)
		options->request.flags |= GPUTAP_PROFILE_SUM_ATTRIBUTIONS;

	if (options->picture)
		divert_messages(keep_message);
	profile = profile_open(&options->request, paths, count);
	if (!profile)
		return EXIT_FAILURE;
	status = print_profile(options, profile);
	gputap_profile_destroy(profile);
	return status;
}

int cmd_report(int argc, char **argv)
{
	struct report_options options = {};
	int status = parse_options(argc, argv, &options);

	if (options.help)
		fputs(help, stdout);
	else if (!status)
		status = run_report(&options, argv + optind, argc - optind);
	divert_messages(NULL);
	vector_free_each(&messages);
	request_free(&options.request);
	return status;
}
