// SPDX-License-Identifier: MIT
/* gputap share: runs a program with the shim loaded, which shares the streams that it opens. */
#include <getopt.h>
#include <gputap.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/environment.h"
#include "cmd/commands.h"
#include "util/files.h"
#include "util/live/child.h"
#include "util/message.h"

static const char help[] =
	"usage: gputap share [--] COMMAND [ARGUMENT]...\n\n"
	"Run COMMAND so that the stall and OA streams that it opens from the driver\n"
	"are shared with gputap, and with other programs that are run this way.\n\n"
	"  -h, --help  show this text\n";

static int share(char **command, char **user)
{
	struct gputap_module_info module = { .size = sizeof(module) };
	struct vector environment = {};
	char *shim = shim_path();
	int status = EXIT_FAILURE;

	if (gputap_module_query(&module) ||
	    environment_with_shim(&environment, user, shim, NULL, 0))
		print_error("cannot share: %s", gputap_last_error());
	else
		status = replace_with_command(command, vector_items(&environment));
	vector_free_each(&environment);
	free(shim);
	return status;
}

int cmd_share(int argc, char **argv)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, {} };
	const int option = getopt_long(argc, argv, "+:h", options, NULL);
	char **user;
	int status;

	if (option == 'h') {
		fputs(help, stdout);
		return EXIT_SUCCESS;
	}
	if (option != -1)
		return option_error(option, argv);
	if (optind == argc)
		return usage_error("name the command to run");

	user = user_environment(argv[argc - 1]);
	status = share(argv + optind, user);
	free(user);
	return status;
}
