// SPDX-License-Identifier: MIT
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "probe.h"
#include "record-options.h"

#define DEFAULT_OUTPUT "gputap.data"
#define DEFAULT_SLICE_NS (100 * NSEC_PER_MSEC)
#define PERIOD_TERM "period="

enum {
	OPTION_DELAY = 0x100,
	OPTION_PERIOD,
	OPTION_SLICE,
	OPTION_RING_SIZE,
	OPTION_RAW,
	OPTION_DIRECT,
};

static const struct option long_options[] = {
	{ "event", required_argument, NULL, 'e' },
	{ "device", required_argument, NULL, 'D' },
	{ "duration", required_argument, NULL, 'd' },
	{ "delay", required_argument, NULL, OPTION_DELAY },
	{ "period", required_argument, NULL, OPTION_PERIOD },
	{ "slice", required_argument, NULL, OPTION_SLICE },
	{ "ring-size", required_argument, NULL, OPTION_RING_SIZE },
	{ "raw", no_argument, NULL, OPTION_RAW },
	{ "direct", no_argument, NULL, OPTION_DIRECT },
	{ "output", required_argument, NULL, 'o' },
	{ "help", no_argument, NULL, 'h' },
	{},
};

static const char help[] =
	"usage: gputap record [OPTION]... [-- COMMAND [ARGUMENT]...]\n\n"
	"Sample GPUs until the time is up, COMMAND ends, or Ctrl-C.\n\n"
	"  -e, --event EVENT     stall (the default), or stall/period=PERIOD/\n"
	"  -D, --device DEVICE   PCI addresses, DRM nodes or 'all' (the default)\n"
	"  -d, --duration TIME   stop after TIME, such as 2s; COMMAND runs on\n"
	"      --delay TIME      begin only after TIME\n"
	"      --period PERIOD   such as 1004cycles or 500ns (default: the slowest)\n"
	"      --slice TIME      sum the samples over slices of TIME (default: 100ms)\n"
	"      --ring-size SIZE  the ring of each tile (default: 64M or more)\n"
	"      --raw             keep every record, not sums\n"
	"      --direct          read the driver's own buffer, without gputap.ko\n"
	"  -o, --output FILE     default: " DEFAULT_OUTPUT "; - is standard output;\n"
	"                        %h is the host, %p the PID, %q{VAR} a variable\n"
	"  -h, --help            show this text\n";

/* What is needed only until all options are known. */
struct parser {
	struct record_options *options;
	struct cli_period event_period;
	const char *pattern;
};

static bool is_set(const struct cli_period *period)
{
	return period->ns || period->cycles;
}

static int parse_terms(struct parser *parser, char *terms, const char *event)
{
	char *rest = terms;
	const char *term = strsep(&rest, "/");
	struct cli_period period;

	if (rest && *rest)
		return cli_usage_error("-e: '%s' goes on after its closing '/'", event);
	if (!*term)
		return 0;
	if (strncasecmp(term, PERIOD_TERM, strlen(PERIOD_TERM)))
		return cli_usage_error("-e: unknown term '%s'; there is only period, as in %s",
				       term, GPUTAP_STALL_SOURCE "/period=1004cycles/");
	if (cli_parse_period("-e", term + strlen(PERIOD_TERM), &period))
		return EXIT_USAGE;
	if (is_set(&parser->event_period) &&
	    (period.ns != parser->event_period.ns || period.cycles != parser->event_period.cycles))
		return cli_usage_error("-e: the stall unit has one period, and two were given");
	parser->event_period = period;
	return 0;
}

static int parse_event(struct parser *parser, const char *event)
{
	char *copy = cli_need(strdup(event)), *terms = copy;
	const char *name = strsep(&terms, "/");
	int status = 0;

	if (strcasecmp(name, GPUTAP_STALL_SOURCE) && strcasecmp(name, GPUTAP_STALL_GROUP))
		status = cli_usage_error("-e: unknown event '%s'; there is '%s', also called '%s'",
					 name, GPUTAP_STALL_SOURCE, GPUTAP_STALL_GROUP);
	else if (terms)
		status = parse_terms(parser, terms, event);
	free(copy);
	return status;
}

static int parse_option(struct parser *parser, int option, char **argv)
{
	struct record_options *options = parser->options;

	switch (option) {
	case 'e':
		return parse_event(parser, optarg);
	case 'D':
		return selection_add_names(&options->devices, optarg);
	case 'd':
		return cli_parse_time("-d", optarg, false, &options->duration_ns);
	case OPTION_DELAY:
		return cli_parse_time("--delay", optarg, true, &options->delay_ns);
	case OPTION_PERIOD:
		return cli_parse_period("--period", optarg, &options->period);
	case OPTION_SLICE:
		return cli_parse_time("--slice", optarg, false, &options->slice_ns);
	case OPTION_RING_SIZE:
		return cli_parse_size("--ring-size", optarg, &options->ring_bytes);
	case OPTION_RAW:
		options->raw = true;
		return 0;
	case OPTION_DIRECT:
		options->direct = true;
		return 0;
	case 'o':
		parser->pattern = optarg;
		return 0;
	case 'h':
		fputs(help, stdout);
		options->help = true;
		return 0;
	default:
		return cli_option_error(option, argv);
	}
}

/*
 * For a program with file capabilities, the loader takes LD_LIBRARY_PATH, TMPDIR and more out of
 * environ, and /proc/self/environ belongs to root. But the strings stay where the kernel put them:
 * after the last argument, and before the program's name.
 */
static char **user_environment(char *last_argument)
{
	char *first = last_argument + strlen(last_argument) + 1, *string;
	bool stripped = getauxval(AT_SECURE);
	uintptr_t end = getauxval(AT_EXECFN);
	size_t count = 0, i;
	char **strings;

	if (stripped) {
		for (string = first; (uintptr_t)string < end; string += strlen(string) + 1)
			count++;
	} else {
		while (environ[count])
			count++;
	}
	strings = cli_need(calloc(count + 1, sizeof(*strings)));
	for (i = 0, string = first; i < count; i++, string += strlen(strings[i - 1]) + 1)
		strings[i] = stripped ? string : environ[i];
	return strings;
}

int record_options_parse(struct record_options *options, int argc, char **argv)
{
	struct parser parser = { .options = options, .pattern = DEFAULT_OUTPUT };
	int option;

	*options = (struct record_options){ .slice_ns = DEFAULT_SLICE_NS };
	while ((option = getopt_long(argc, argv, "+:e:D:d:o:h", long_options, NULL)) != -1) {
		int status = parse_option(&parser, option, argv);

		if (status || options->help)
			return status;
	}
	if (optind < argc)
		options->command = argv + optind;
	if (is_set(&parser.event_period))
		options->period = parser.event_period;
	if (options->direct && options->ring_bytes)
		return cli_usage_error("--direct uses no ring, so it cannot go with --ring-size");
	if (!*parser.pattern)
		return cli_usage_error("-o needs a file name");
	if (options->command && !strcmp(parser.pattern, "-"))
		return cli_usage_error(
			"-o - would mix the capture with the command's output; name a file or a FIFO");

	options->environment = user_environment(argv[argc - 1]);
	options->output = record_name_expand(parser.pattern, options->environment);
	return options->output ? 0 : EXIT_USAGE;
}

void record_options_free(struct record_options *options)
{
	free(options->devices);
	free(options->output);
	free(options->environment);
}
