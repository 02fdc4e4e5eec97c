// SPDX-License-Identifier: MIT
/*
 * Converts the bare stall records on standard input into a capture.
 * Usage: import pvc|xe2|xe3p <RECORDS >CAPTURE
 */
#include <err.h>
#include <errno.h>
#include <gputap-capture.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

/* The library hands the capture's bytes to this function, which may send them anywhere. */
static int write_to_file(void *file, const void *data, size_t bytes)
{
	return fwrite(data, 1, bytes, file) == bytes ? 0 : -EIO;
}

int main(int argc, char **argv)
{
	struct gputap_import_opts opts = {
		.size = sizeof(opts),
		.sink = write_to_file,
		.context = stdout,
		.format = GPUTAP_IMPORT_STALL_RAW,
	};
	enum gputap_layout layout;
	uint64_t records;

	if (argc != 2)
		errx(2, "usage: import pvc|xe2|xe3p <RECORDS >CAPTURE");
	check(gputap_layout_parse(argv[1], &layout));
	opts.layout = layout;

	check(gputap_import(&opts, STDIN_FILENO, &records));
	if (fflush(stdout))
		err(1, "cannot write the capture");
	fprintf(stderr, "imported %" PRIu64 " records\n", records);
	return 0;
}
