// SPDX-License-Identifier: MIT
/*
 * Usage: recorder_tool CAPTURE COMMAND...
 *
 * Records the logs in $GPUTAP_LOGS while COMMAND runs, and prints each warning. Unlike the command
 * `record`, a recorder that runs as a service needs no GPU.
 */
#include <err.h>
#include <fcntl.h>
#include <gputap-capture.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_MS 10

static void print_warning(void *context __attribute__((unused)), const struct gputap_notice *notice)
{
	if (notice->kind == GPUTAP_NOTICE_UNNAMED_CODE)
		fprintf(stderr, "warning: %s\n", notice->text);
}

static int must(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
	return result;
}

int main(int argc, char **argv)
{
	const struct gputap_recorder_opts opts = { .size = sizeof(opts),
						   .flags = GPUTAP_RECORDER_SERVICE,
						   .notice = print_warning };
	struct gputap_recorder *recorder;
	pid_t child;
	int status;

	if (argc < 3)
		return 2;
	must(gputap_recorder_open(&opts, &recorder));
	must(gputap_recorder_start(recorder,
				   open(argv[1], O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600)));
	while (gputap_recorder_info(recorder)->state < GPUTAP_RECORDER_RUNNING)
		must(gputap_recorder_dispatch(recorder, -1));
	if (posix_spawnp(&child, argv[2], NULL, NULL, argv + 2, environ))
		errx(1, "cannot run %s", argv[2]);
	while (!waitpid(child, &status, WNOHANG))
		must(gputap_recorder_dispatch(recorder, POLL_MS));
	gputap_recorder_stop(recorder);
	while (must(gputap_recorder_dispatch(recorder, -1)))
		;
	gputap_recorder_close(recorder);
	return status != 0;
}
