// SPDX-License-Identifier: MIT
/* Runs a command while the EU stall stream of the first GPU is enabled. Nothing reads the stream. */
#include <err.h>
#include <unistd.h>

#include "stall_stream.h"

int main(int argc, char **argv)
{
	if (argc < 2)
		errx(2, "usage: with-stalls CMD...");
	if (open_stream(0) < 0)
		err(1, "cannot open the stall stream");
	execvp(argv[1], argv + 1);
	err(1, "cannot run %s", argv[1]);
}
