// SPDX-License-Identifier: MIT
/*
 * Usage: read_tool N0 N1
 * Emits so many records on each XeCore of the two tiles, and prints the bytes of many short reads.
 */
#include <stdio.h>
#include <stdlib.h>

#include "pvc.h"

int main(int argc, char **argv)
{
	struct reader reader;

	must(argc == 1 + TILES ? 0 : -EINVAL);
	reader_init(&reader, 0, GPUTAP_MODE_AUTO);
	must(reader_open(&reader));
	pvc_sample(&reader, strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10));
	while (must(reader_read(&reader, 100, sizeof(reader_data))))
		fwrite(reader_data, 1, reader.bytes, stdout);
	reader_end(&reader);
	return ferror(stdout) || fclose(stdout);
}
