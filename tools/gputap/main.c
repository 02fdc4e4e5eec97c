// SPDX-License-Identifier: MIT
/* The table of subcommands. */
#include <errno.h>
#include <fcntl.h>
#include <gputap.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "output/json-document.h"
#include "util/message.h"
#include "util/output-file.h"
#include "util/privacy.h"

/* It prints what its files hold, so its output is as private as they are. */
#define PRINTS_INPUTS (1u << 0)
#define PRINTS_JSON (1u << 1)

static const struct subcommand {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
	unsigned int flags;
} subcommands[] = {
	{ "list", cmd_list, "show the GPUs, what they offer, and the running streams",
	  PRINTS_JSON },
	{ "record", cmd_record, "sample GPUs into a capture", 0 },
	{ "report", cmd_report, "merge captures and print hot instructions and totals",
	  PRINTS_INPUTS | PRINTS_JSON },
	{ "annotate", cmd_annotate, "show a kernel's source and instructions, with their stalls",
	  PRINTS_INPUTS | PRINTS_JSON },
	{ "diff", cmd_diff, "compare two captures by kernel and line",
	  PRINTS_INPUTS | PRINTS_JSON },
	{ "merge", cmd_merge, "make one capture of several", PRINTS_INPUTS },
	{ "stat", cmd_stat, "print the totals of counters or of a metric set", PRINTS_JSON },
	{ "top", cmd_top, "watch the GPUs live", 0 },
	{ "serve", cmd_serve, "keep the streams open, and serve Prometheus metrics", 0 },
	{ "share", cmd_share, "run another profiler so that it shares the GPU's samplers", 0 },
	{ "import", cmd_import, "make a capture of another tool's data", 0 },
	{ "export", cmd_export, "write a capture in another format", 0 },
	{ "doctor", cmd_doctor, "say why sampling would fail, and how to mend it", 0 },
	{ "validate", cmd_validate, "check what gputap measures on this machine's GPUs", 0 },
};

static void print_help(FILE *file)
{
	size_t i;

	fputs("usage: gputap COMMAND [OPTION]...\n"
	      "       gputap --help | --version\n\n"
	      "Find the instructions on which an Intel GPU stalls.\n\n",
	      file);
	for (i = 0; i < ARRAY_SIZE(subcommands); i++)
		fprintf(file, "  %-10s%s\n", subcommands[i].name, subcommands[i].summary);
	fputs("\n'gputap COMMAND --help' lists the options of a command.\n", file);
}

static int run_subcommand(int argc, char **argv)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(subcommands); i++) {
		if (strcasecmp(argv[0], subcommands[i].name))
			continue;
		set_usage_subcommand(subcommands[i].name);
		if (subcommands[i].flags & PRINTS_JSON)
			json_document_expect(argc, argv);
		if (subcommands[i].flags & PRINTS_INPUTS)
			privacy_guard_standard_output(OUTPUT_MODE_SHARED);
		return subcommands[i].run(argc, argv);
	}
	return usage_error("unknown %s '%s'", argv[0][0] == '-' ? "option" : "command", argv[0]);
}

static int run(int argc, char **argv)
{
	if (argc < 2) {
		print_help(stderr);
		return EXIT_USAGE;
	}
	if (argc > 2 && !strcmp(argv[1], "help"))
		return run_subcommand(2, (char *[]){ argv[2], "--help", NULL });
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		print_help(stdout);
		return EXIT_SUCCESS;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-V")) {
		printf("gputap %s\n", gputap_version());
		return EXIT_SUCCESS;
	}
	return run_subcommand(argc - 1, argv + 1);
}

/*
 * A capture must not get the number of a closed standard stream, or messages would land in it.
 * These placeholders can be neither read nor written, and a recorded program does not get them.
 */
static void reserve_standard_fds(void)
{
	int fd;

	do {
		fd = open("/", O_PATH | O_CLOEXEC);
	} while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

int main(int argc, char **argv)
{
	int status;

	reserve_standard_fds();
	setlocale(LC_CTYPE, "C.UTF-8");
	status = run(argc, argv);

	errno = 0;
	if (fflush(stdout) || ferror(stdout)) {
		output_file_failed(&(struct output_file){ .name = "standard output" },
				   errno ? -errno : -EIO);
		return status ?: EXIT_FAILURE;
	}
	return status;
}
