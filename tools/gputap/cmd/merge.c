// SPDX-License-Identifier: MIT
/* gputap merge: one file that reports as several captures do together. */
#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "cmd/commands.h"
#include "util/files.h"
#include "util/message.h"
#include "util/profile/request.h"

static const char help[] =
	"usage: gputap merge -o OUT FILE...\n\n"
	"Make one capture of several, such as those of the ranks of a job. It reports as\n"
	"they do together.\n\n"
	"  -o, --output OUT     the new capture; - is standard output\n"
	"  -h, --help           show this help\n";

struct merge_output {
	struct output_file file;
	bool has_failed; /* a write, which has printed why */
};

static int write_bytes(void *context, const void *data, size_t bytes)
{
	struct merge_output *output = context;
	const int err = output_file_write(&output->file, data, bytes);

	output->has_failed = err;
	return err;
}

static int merge(const char *path, char **inputs, size_t count)
{
	const struct profile_request request = { .flags = PROFILE_OF_CODE };
	struct merge_output output = {};
	struct gputap_profile *profile;
	size_t i;

	for (i = 0; i < count; i++)
		if (!strcmp(inputs[i], "-"))
			return usage_error("only files can be merged, not standard input");
	/* This refuses what cannot be reported together, and warns of damage. */
	profile = profile_open(&request, inputs, count);
	if (!profile)
		return EXIT_FAILURE;
	gputap_profile_destroy(profile);

	if (open_output_of_all(&output.file, path, inputs, count))
		return EXIT_FAILURE;
	if (!gputap_merge((const char *const *)inputs, count, write_bytes, &output))
		return output_file_finish(&output.file) ? EXIT_FAILURE : EXIT_SUCCESS;
	if (!output.has_failed)
		print_error("%s", gputap_last_error());
	output_file_close(&output.file);
	return EXIT_FAILURE;
}

int cmd_merge(int argc, char **argv)
{
	static const struct option known[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	const char *path = NULL;
	int option;

	while ((option = getopt_long(argc, argv, ":o:h", known, NULL)) != -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		if (option != 'o')
			return option_error(option, argv);
		path = optarg;
	}
	if (!path)
		return usage_error("name the output with -o OUT");
	if (optind == argc)
		return usage_error("name the captures to merge");
	return merge(path, argv + optind, argc - optind);
}
