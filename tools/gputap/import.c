// SPDX-License-Identifier: MIT
/* gputap import: make a capture of another tool's data. */
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "files.h"

static const char help[] =
	"usage: gputap import --from FORMAT --layout LAYOUT [--raw] -o FILE INPUT\n\n"
	"Make a capture of stall records. An INPUT of - is standard input.\n\n"
	"      --from FORMAT    stall-raw: bare 64-byte records\n"
	"                       level-zero: Level Zero's data of several tiles, in chunks\n"
	"      --layout LAYOUT  pvc, xe2 (also for Xe3) or xe3p\n"
	"      --raw            keep every record, not only the sums by IP\n"
	"  -o, --output FILE    the capture; an existing file is kept as FILE.old\n"
	"  -h, --help           show this help\n";

struct import_job {
	struct gputap_import_opts opts;
	const char *path;
	struct cli_output output;
	int write_error;
	bool help;
};

static int parse_from(const char *text, uint32_t *format)
{
	if (!strcasecmp(text, "stall-raw"))
		*format = GPUTAP_IMPORT_STALL_RAW;
	else if (!strcasecmp(text, "level-zero"))
		*format = GPUTAP_IMPORT_LEVEL_ZERO;
	else
		return cli_usage_error("unknown format '%s'; use stall-raw or level-zero", text);
	return 0;
}

static int parse_layout(const char *text, uint32_t *layout)
{
	enum gputap_layout parsed;

	if (gputap_layout_parse(text, &parsed))
		return cli_usage_error("%s", gputap_last_error());
	*layout = parsed;
	return 0;
}

static int parse_options(int argc, char **argv, struct import_job *job)
{
	enum {
		OPTION_FROM = 0x100,
		OPTION_LAYOUT,
		OPTION_RAW
	};
	static const struct option known[] = {
		{ "from", required_argument, NULL, OPTION_FROM },
		{ "layout", required_argument, NULL, OPTION_LAYOUT },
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
			status = cli_option_error(option, argv);
		}
	}
	return status;
}

/* The output prints its own failures, which must not be blamed on the input too. */
static int write_output(void *context, const void *data, size_t bytes)
{
	struct import_job *job = context;

	job->write_error = cli_output_write(&job->output, data, bytes);
	return job->write_error;
}

static int import_from(struct import_job *job, const char *input, int fd)
{
	uint64_t records;

	if (open_output_of(&job->output, job->path, input))
		return EXIT_FAILURE;
	job->opts.sink = write_output;
	job->opts.context = job;
	if (gputap_import(&job->opts, fd, &records)) {
		if (!job->write_error)
			cli_error("%s: %s", input_name(input), gputap_last_error());
		cli_output_close(&job->output);
		return EXIT_FAILURE;
	}
	if (!records)
		cli_warning("%s holds no records, so the capture is empty", input_name(input));
	return cli_output_finish(&job->output) ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_import(int argc, char **argv)
{
	struct import_job job = { .opts.size = sizeof(job.opts) };
	int status = parse_options(argc, argv, &job), fd;

	if (job.help)
		fputs(help, stdout);
	if (status || job.help)
		return status;
	if (!job.opts.format)
		return cli_usage_error("name the input's format: --from stall-raw or level-zero");
	if (!job.opts.layout)
		return cli_usage_error(
			"records do not tell their layout: give --layout pvc, xe2 or xe3p");
	if (!job.path)
		return cli_usage_error("name the capture with -o FILE");
	if (argc - optind != 1)
		return cli_usage_error("name one input, or - for standard input");

	if (!strcmp(argv[optind], "-"))
		return import_from(&job, "-", STDIN_FILENO);
	fd = open(argv[optind], O_RDONLY | O_CLOEXEC | O_NOCTTY);
	if (fd < 0) {
		cli_error("%s: cannot open: %m", argv[optind]);
		return EXIT_FAILURE;
	}
	status = import_from(&job, argv[optind], fd);
	close(fd);
	return status;
}
