// SPDX-License-Identifier: MIT
/* Parses and checks the options of record, stat, top and serve. */
#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/live/child.h"
#include "util/live/gpu-list.h"
#include "util/live/options.h"
#include "util/output-name.h"
#include "util/message.h"
#include "util/quantity.h"

static const struct option common_options[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "device", required_argument, NULL, 'D' },
	{ "duration", required_argument, NULL, 'd' },
	{ "tile", required_argument, NULL, OPTION_SAMPLED_TILE },
	{ "period", required_argument, NULL, OPTION_PERIOD },
	{ "ring-size", required_argument, NULL, OPTION_RING_SIZE },
	{ "direct", no_argument, NULL, OPTION_DIRECT },
	{ "metrics", required_argument, NULL, OPTION_METRICS },
	{ "help", no_argument, NULL, 'h' },
};

/* What is needed only until all options are known. */
struct parser {
	struct frontend_options *options;
	const struct frontend_syntax *syntax;
	const char *output_pattern;
};

static int parse_interval(const char *text, uint64_t *ns)
{
	if (parse_time("-I", text, false, ns))
		return EXIT_USAGE;
	if (*ns < GPUTAP_RECORDER_MIN_INTERVAL_NS)
		return usage_error("-I: '%s' is too short; the least is %s", text,
				   format_time(GPUTAP_RECORDER_MIN_INTERVAL_NS).text);
	return 0;
}

static int add_tile(const char *text, uint32_t *mask)
{
	uint32_t tile;

	if (parse_tile(text, &tile))
		return EXIT_USAGE;
	*mask |= 1u << tile;
	return 0;
}

static int parse_process(const char *text, pid_t *pid)
{
	if (*pid)
		return usage_error("-p takes one process; name the parent of several");
	return parse_pid("-p", text, pid);
}

static int parse_option(struct parser *parser, int option, char **argv)
{
	struct frontend_options *options = parser->options;

	switch (option) {
	case 'e':
		return events_add(&options->events, optarg);
	case 'D':
		return gpu_names_add(&options->devices, optarg);
	case OPTION_SAMPLED_TILE:
		return add_tile(optarg, &options->tile_mask);
	case 'd':
		return parse_time("-d", optarg, false, &options->duration_ns);
	case 'I':
		return parse_interval(optarg, &options->interval_ns);
	case OPTION_DELAY:
		return parse_time("--delay", optarg, true, &options->delay_ns);
	case OPTION_LAST:
		return parse_time("--last", optarg, false, &options->last_ns);
	case OPTION_LISTEN:
		options->listen = optarg;
		return 0;
	case OPTION_PERIOD:
		return parse_period("--period", optarg, &options->period);
	case OPTION_SLICE:
		return parse_time("--slice", optarg, false, &options->slice_ns);
	case OPTION_RING_SIZE:
		return parse_size("--ring-size", optarg, &options->ring_bytes);
	case OPTION_METRICS:
		return parse_folder("--metrics", optarg, &options->metrics_dir);
	case OPTION_FORMAT:
		options->format = optarg;
		return 0;
	case OPTION_ALL:
		options->all_kinds = true;
		return 0;
	case OPTION_RAW:
		options->raw = true;
		return 0;
	case OPTION_NO_SHIM:
		options->no_shim = true;
		return 0;
	case OPTION_TIMING:
		options->timing = true;
		return 0;
	case 'g':
		options->stacks = true;
		return 0;
	case OPTION_DIRECT:
		options->direct = true;
		return 0;
	case 'p':
		return parse_process(optarg, &options->pid);
	case 'o':
		parser->output_pattern = optarg;
		return 0;
	case 'h':
		fputs(parser->syntax->help, stdout);
		options->help = true;
		return 0;
	default:
		return option_error(option, argv);
	}
}

static int parse_options(struct parser *parser, int argc, char **argv)
{
	const struct frontend_syntax *syntax = parser->syntax;
	struct option table[ARRAY_SIZE(common_options) + ARRAY_SIZE(syntax->long_options) + 1] = {};
	char *letters = xasprintf("+:e:D:d:h%s", syntax->short_options);
	int option, status = 0;

	memcpy(mempcpy(table, common_options, sizeof(common_options)), syntax->long_options,
	       sizeof(syntax->long_options));
	while (!status && !parser->options->help &&
	       (option = getopt_long(argc, argv, letters, table, NULL)) != -1)
		status = parse_option(parser, option, argv);
	free(letters);
	return status;
}

/* A bare "oa" means the set that runs, which only top, serve and --last can take. */
static int check_sets(const struct events *events)
{
	unsigned int i;

	for (i = 0; i < events->count; i++)
		if (events->items[i].kind == GPUTAP_SOURCE_OA && !events->items[i].set)
			return usage_error(
				"'oa' needs a metric set, as in oa:ComputeBasic; 'gputap list oa' shows them");
	return 0;
}

static int check_last(const struct frontend_options *options)
{
	if (options->direct)
		return usage_error("--direct has no history, so it cannot go with --last");
	if (options->delay_ns)
		return usage_error("--last begins in the past, so it cannot go with --delay");
	if (events_have(&options->events, GPUTAP_SOURCE_COUNTERS))
		return usage_error("counters have no history; --last takes stall and oa");
	return 0;
}

static void print_quoted(FILE *line, const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";

	if (*word && !word[strspn(word, plain)]) {
		fputs(word, line);
		return;
	}
	fputc('\'', line);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\'", line);
		fputc(*word, line);
	}
	fputc('\'', line);
}

/* To free(). */
static char *quote_command_line(char **argv)
{
	size_t bytes;
	char *text;
	FILE *line = xalloc(open_memstream(&text, &bytes));

	fputs("gputap", line);
	for (; *argv; argv++) {
		fputc(' ', line);
		print_quoted(line, *argv);
	}
	return xalloc(fclose(line) ? NULL : text);
}

static int parse(struct frontend_options *options, const struct frontend_syntax *syntax, int argc,
		 char **argv)
{
	struct parser parser = { options, syntax, syntax->default_output ?: "-" };
	const bool is_monitor = syntax->is_monitor;
	int status = parse_options(&parser, argc, argv);

	if (status || options->help)
		return status;
	if (optind < argc && is_monitor)
		return usage_error("unexpected argument '%s'; name a GPU with -D", argv[optind]);
	if (optind < argc)
		options->command = argv + optind;
	if (options->pid && options->command)
		return usage_error("-p records a running process, so it cannot go with a command");
	if (options->all_kinds && options->events.count)
		return usage_error("--all chooses the events, so it cannot go with -e");
	options->best_effort = is_monitor && !options->events.count;
	if (!options->events.count)
		events_add(&options->events,
			   options->all_kinds ? EVENT_ALL_KINDS : syntax->default_event);
	if (options->last_ns)
		status = check_last(options);
	else if (!is_monitor)
		status = check_sets(&options->events);
	if (status)
		return status;
	if (options->direct && options->ring_bytes)
		return usage_error("--direct uses no ring, so it cannot go with --ring-size");
	if (options->tile_mask && !events_have(&options->events, GPUTAP_SOURCE_STALL) &&
	    !events_have(&options->events, GPUTAP_SOURCE_OA))
		return usage_error(
			"--tile is for stalls and OA, and counters are chosen by name; add -e oa:SET, or see 'gputap list counters'");
	if (!*parser.output_pattern)
		return usage_error("-o needs a file name");

	options->command_line = quote_command_line(argv);
	options->environment = user_environment(argv[argc - 1]);
	options->output = output_name_expand(parser.output_pattern, options->environment);
	return options->output ? 0 : EXIT_USAGE;
}

int frontend_command(const struct frontend_syntax *syntax, int argc, char **argv,
		     int (*run)(const struct frontend_options *options))
{
	struct frontend_options options = {};
	int status = parse(&options, syntax, argc, argv);

	if (!status && !options.help)
		status = run(&options);
	events_free(&options.events);
	free(options.devices);
	free(options.output);
	free(options.command_line);
	free(options.environment);
	return status;
}
