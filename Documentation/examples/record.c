// SPDX-License-Identifier: MIT
/*
 * Records the EU stalls of every GPU until Enter is pressed, and goes on after a GPU's reset. With
 * SECONDS, it joins the running streams and begins that long ago.
 * Usage: record [SECONDS] >CAPTURE
 */
#include <err.h>
#include <gputap-capture.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

static int check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
	return result;
}

static void print_notice(void *context, const struct gputap_notice *notice)
{
	(void)context;
	warnx("%s", notice->text);
}

int main(int argc, char **argv)
{
	const struct gputap_recorder_opts opts = {
		.size = sizeof(opts),
		.history_ns = argc > 1 ? strtoull(argv[1], NULL, 10) * 1000000000 : 0,
		.notice = print_notice,
	};
	struct pollfd files[2] = { { .fd = STDIN_FILENO, .events = POLLIN }, { .events = POLLIN } };
	struct gputap_recorder *recorder;

	check(gputap_recorder_open(&opts, &recorder));
	check(gputap_recorder_start(recorder, STDOUT_FILENO));
	files[1].fd = gputap_recorder_fd(recorder);
	while (check(gputap_recorder_dispatch(recorder, 0))) {
		if (poll(files, 2, -1) > 0 && files[0].revents) {
			gputap_recorder_stop(recorder);
			files[0].fd = -1;
		}
	}
	gputap_recorder_close(recorder);
	return 0;
}
