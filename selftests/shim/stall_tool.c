// SPDX-License-Identifier: MIT
/*
 * Usage: stall_tool UNIT RECORDS COMMAND
 *
 * A profiler that knows only the driver. It enables a stall stream, runs COMMAND in a shell, reads
 * so many records, and prints how they were.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/guest.h"
#include "common/tally.h"

int main(int argc, char **argv)
{
	static char data[CAPACITY * RECORD];
	struct tally tally = {};
	unsigned int unit;
	int fd;

	if (argc != 4)
		errx(2, "usage: stall_tool UNIT RECORDS COMMAND");
	unit = strtoul(argv[1], NULL, 10);
	fd = unit_open_stream(unit);
	errno = -fd;
	if (fd < 0)
		err(1, "open");
	must(unit_enable(fd));
	if (system(argv[3])) /* NOLINT(cert-env33-c) */
		errx(1, "the command failed");

	while (tally.records < strtoull(argv[2], NULL, 10))
		tally_add(&tally, unit, data, must(or_errno(read(fd, data, sizeof(data)))));
	printf("%" PRIu64 " records, %" PRIu64 " missing, %" PRIu64 " bad\n", tally.records,
	       tally.gaps, tally.bad);
	return 0;
}
