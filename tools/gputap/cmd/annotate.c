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
	"Show where a kernel stalls: its source, and its instructions if iga64 is\n"
	"installed. KERNEL is a name or a pattern, as for --kernel.\n\n"
	"      --source-dir DIR where the source files are now\n" PROFILE_HELP
	"  -h, --help           show this help\n";

static int annotate(const struct profile_request *request, char **paths, size_t path_count)
{
	struct gputap_profile *profile = profile_open(request, paths, path_count);
	const char *const *pattern = vector_at(&request->kernels, 0);
	size_t count;

	if (!profile)
		return EXIT_FAILURE;
	count = listing_print(profile, request);
	if (count)
		profile_warn_stalls(profile, request, NULL);
	profile_explain_unknown(profile, request, SHOWS_LINES);
	if (!count)
		print_error(
			"no kernel '%s' has samples and code to show; 'gputap report --by kernel' lists the kernels, and '*PART*' matches a part",
			*pattern);
	gputap_profile_destroy(profile);
	return count ? EXIT_SUCCESS : EXIT_FAILURE;
}

int cmd_annotate(int argc, char **argv)
{
	static const struct option known[] = {
		{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
		{ "help", no_argument, NULL, 'h' },
		PROFILE_OPTIONS,
		{},
	};
	struct profile_request request = { .flags = PROFILE_OF_CODE };
	int option = 0, status = 0;

	while (!status && option != 'h' &&
	       (option = getopt_long(argc, argv, ":D:h", known, NULL)) != -1)
		status = option == 'h' ? 0 : request_take_option(&request, option, argv);
	if (!vector_count(&request.kernels) && optind < argc)
		request_add_kernel(&request, argv[optind++]);

	if (option == 'h')
		fputs(help, stdout);
	else if (!status && !vector_count(&request.kernels))
		status = usage_error("name a kernel; 'gputap report --by kernel' shows them");
	else if (!status)
		status = annotate(&request, argv + optind, argc - optind);
	request_free(&request);
	return status;
}
