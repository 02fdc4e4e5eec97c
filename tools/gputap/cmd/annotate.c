// SPDX-License-Identifier: MIT
/* gputap annotate: a kernel's instructions in order, with their source and their samples. */
#include <getopt.h>
#include <stdio.h>

#include "cmd/commands.h"
#include "output/report/listing.h"
#include "util/message.h"
#include "util/profile/hints.h"

static const char help[] =
	"usage: gputap annotate [OPTION]... KERNEL [FILE]...\n\n"
	"Show where a kernel stalls, the hottest places first: its source and, if iga64\n"
	"is installed, its instructions and what they wait for. KERNEL is a name or a\n"
	"pattern, as for --kernel.\n\n"
	"      --format FORMAT  table (default), csv or json\n"
	"      --source-dir DIR where the source files are now\n" PROFILE_HELP
	"  -h, --help           show this help\n";

static int annotate(const struct profile_request *request, const struct writer_format *format,
		    char **paths, size_t path_count)
{
	struct writer writer = { .file = stdout, .format = format };
	struct gputap_profile *profile = profile_open(request, paths, path_count);
	const char *const *pattern = vector_at(&request->kernels, 0);
	size_t count;

	if (!profile)
		return EXIT_FAILURE;
	count = listing_print(profile, request, format ? &writer : NULL);
	if (count)
		profile_warn_stalls(profile, request, NULL);
	profile_explain_unknown(profile, request, SHOWS_INSTRUCTIONS);
	if (!count)
		print_error(
			"no kernel '%s' has samples and code to show; 'gputap report --by kernel' lists the kernels, and '*PART*' matches a part",
			*pattern);
	if (format)
		writer_end_object(&writer);
	gputap_profile_destroy(profile);
	return count ? EXIT_SUCCESS : EXIT_FAILURE;
}

int cmd_annotate(int argc, char **argv)
{
	enum {
		OPTION_FORMAT = 0x100
	};
	static const struct option known[] = {
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
		{ "help", no_argument, NULL, 'h' },
		PROFILE_OPTIONS,
		{},
	};
	struct profile_request request = { .flags = PROFILE_OF_CODE };
	const struct writer_format *format = NULL;
	int option = 0, status = 0;

	while (!status && option != 'h' &&
	       (option = getopt_long(argc, argv, ":D:h", known, NULL)) != -1) {
		if (option == OPTION_FORMAT)
			status = writer_parse_format(optarg, &format);
		else if (option != 'h')
			status = request_take_option(&request, option, argv);
	}
	if (!vector_count(&request.kernels) && optind < argc)
		request_add_kernel(&request, argv[optind++]);

	if (option == 'h')
		fputs(help, stdout);
	else if (!status && !vector_count(&request.kernels))
		status = usage_error("name a kernel; 'gputap report --by kernel' shows them");
	else if (!status)
		status = annotate(&request, format, argv + optind, argc - optind);
	request_free(&request);
	return status;
}
