// SPDX-License-Identifier: MIT
/*
 * Usage: read_tool N0 N1
 * Emits so many records on each XeCore of the two tiles, and prints the bytes of many short reads.
 */
#include <stdio.h>
#include <stdlib.h>

#include "session.h"

int main(int argc, char **argv)
{
	struct session session;

	must(argc == 1 + TILES ? 0 : -EINVAL);
	session_init(&session, GPUTAP_MODE_AUTO);
	must(session_open(&session));
	session_sample(&session, strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10));
	while (must(session_read(&session, 100, sizeof(session_data))))
		fwrite(session_data, 1, session.bytes, stdout);
	session_end(&session);
	return ferror(stdout) || fclose(stdout);
}
