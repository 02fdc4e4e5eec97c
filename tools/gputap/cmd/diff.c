// SPDX-License-Identifier: MIT
/* gputap diff: what changed between two captures, matched by kernel and line and not by address. */
#include <getopt.h>
#include <stdio.h>

#include "cmd/commands.h"
#include "output/report/diff.h"
#include "util/files.h"
#include "util/message.h"
#include "util/profile/gate.h"
#include "util/profile/hints.h"
#include "util/quantity.h"

static const char help[] =
	"usage: gputap diff [OPTION]... BEFORE AFTER\n\n"
	"Compare two captures, largest change first: their kernels, by time if both were\n"
	"recorded with --timing, and then their lines.\n\n"
	"      --by KEY         line (default), or kernel for the kernels alone\n"
	"      --fail-above PERCENT\n"
	"                       exit with 3 if the total or a kernel grew by more\n"
	"      --format FORMAT  table (default), csv or json\n" PROFILE_HELP
	"  -h, --help           show this help\n";

struct diff_options {
	struct profile_request request;
	enum gputap_key key;
	const struct writer_format *format; /* NULL for a table */
	double limit; /* of the gate, in percent; negative if there is none */
};

/* That of its first stall stream. 0 if it has none, or if that was imported. */
static uint64_t period_of(const struct gputap_profile *profile)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);

	return info->stream_count > info->oa_stream_count ? info->streams[0]->info->period_cycles :
							    0;
}

static void explain(struct gputap_profile *profile, const struct diff_options *options,
		    const char *path)
{
	profile_warn_stalls(profile, &options->request, input_name(path));
	profile_explain_unknown(profile, &options->request,
				options->key == GPUTAP_BY_LINE ? SHOWS_LINES : SHOWS_KERNELS);
}

static void explain_measure(const struct diff *diff, bool is_table)
{
	const struct gputap_comparison_info *info = gputap_comparison_info(diff->kernels);
	const bool has_timing = diff->before->has_timing || diff->after->has_timing;

	if (info->measure == GPUTAP_MEASURE_TIME) {
		if (info->untimed_launches)
			print_warning(
				"the times leave out %s of the launches, as a recording ended before they were logged; go by the time of each launch",
				format_count(info->untimed_launches).text);
	} else if (has_timing) {
		print_notice(
			"kernels are not compared by time, as some launches have none; record both runs with --timing, and choose your program's kernels with --kernel");
	} else if (is_table && diff->before->module_count) {
		print_notice(
			"samples miss copies, gaps and idle cores; to compare times, record both runs with --timing");
	}
}

static int judge(const struct diff *diff, struct gputap_profile *before,
		 struct gputap_profile *after, char **paths, double limit)
{
	const struct gputap_comparison_info *info = gputap_comparison_info(diff->kernels);
	bool passes = gate_can_judge(before, input_name(paths[0]), &info->before, info->measure);

	passes &= gate_can_judge(after, input_name(paths[1]), &info->after, info->measure);
	return passes && gate_passes(diff->kernels, limit) ? EXIT_SUCCESS : EXIT_GATE_FAILED;
}

static int compare(const struct diff_options *options, struct gputap_profile *before,
		   struct gputap_profile *after, char **paths)
{
	struct gputap_breakdown *lines = NULL;
	struct gputap_comparison *kernels;
	int status = EXIT_SUCCESS;
	struct diff diff;

	xalloc_check(gputap_comparison_create(before, after, &kernels));
	if (options->key == GPUTAP_BY_LINE)
		xalloc_check(gputap_breakdown_compare(before, after, &lines));
	diff = (struct diff){ gputap_profile_info(before), gputap_profile_info(after), kernels,
			      lines };
	explain(before, options, paths[0]);
	explain(after, options, paths[1]);
	if (period_of(before) && period_of(after) && period_of(before) != period_of(after))
		print_notice(
			"the captures have different periods, so changes in samples go by cycles: samples times period");
	explain_measure(&diff, !options->format);
	/* The verdict comes below a table, and before a document, so that JSON has it. */
	if (!options->format)
		diff_print(&diff, NULL);
	fflush(stdout);
	if (options->limit >= 0)
		status = judge(&diff, before, after, paths, options->limit);
	if (options->format)
		diff_print(&diff, options->format);
	gputap_breakdown_destroy(lines);
	gputap_comparison_destroy(kernels);
	return status;
}

static int compare_files(const struct diff_options *options, char **paths)
{
	struct gputap_profile *before = profile_open(&options->request, &paths[0], 1);
	struct gputap_profile *after = before ? profile_open(&options->request, &paths[1], 1) :
						NULL;
	const int status = after ? compare(options, before, after, paths) : EXIT_FAILURE;

	gputap_profile_destroy(after);
	gputap_profile_destroy(before);
	return status;
}

int cmd_diff(int argc, char **argv)
{
	enum {
		OPTION_BY = 0x100,
		OPTION_FAIL_ABOVE,
		OPTION_FORMAT
	};
	static const struct option known[] = {
		{ "by", required_argument, NULL, OPTION_BY },
		{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "help", no_argument, NULL, 'h' },
		PROFILE_OPTIONS,
		{},
	};
	struct diff_options options = { .request.flags = PROFILE_OF_CODE,
					.key = GPUTAP_BY_LINE,
					.limit = -1 };
	int option = 0, status = 0;

	while (!status && option != 'h' &&
	       (option = getopt_long(argc, argv, ":D:h", known, NULL)) != -1) {
		if (option == OPTION_BY)
			status = parse_key(optarg, &options.key);
		else if (option == OPTION_FAIL_ABOVE)
			status = parse_percent("--fail-above", optarg, &options.limit);
		else if (option == OPTION_FORMAT)
			status = writer_parse_format(optarg, &options.format);
		else if (option != 'h')
			status = request_take_option(&options.request, option, argv);
	}
	if (option == 'h')
		fputs(help, stdout);
	else if (!status && options.key == GPUTAP_BY_IP)
		status = usage_error("addresses differ from run to run; use --by line or kernel");
	else if (!status && options.key != GPUTAP_BY_LINE && options.key != GPUTAP_BY_KERNEL)
		status = usage_error(
			"diff compares code; use --by line or kernel, with --pid or --phase");
	else if (!status && argc - optind != 2)
		status = usage_error("name two captures");
	else if (!status)
		status = compare_files(&options, argv + optind);
	request_free(&options.request);
	return status;
}
