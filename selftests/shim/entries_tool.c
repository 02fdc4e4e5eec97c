// SPDX-License-Identifier: MIT
/*
 * Usage: entries_tool <LOG
 *
 * Prints what a sound log says of code and launches, in its order, on one line.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "trace/log.h"

int main(void)
{
	static uint64_t counters[LOG_BLOCK_COUNTERS];
	static char text[LOG_MAX_TEXT_BYTES];
	const char *separator = "";
	struct log_header header;
	struct log_entry entry;
	size_t bytes, next = 0;

	if (fread(&header, sizeof(header), 1, stdin) != 1)
		errx(1, "the log has no header");
	while (fread(&entry, sizeof(entry), 1, stdin) == 1) {
		bytes = log_entry_bytes(&entry) - sizeof(entry);
		if (bytes >= sizeof(text) || fread(text, 1, bytes, stdin) != bytes)
			errx(1, "an entry is cut or too long");
		if (entry.kind == LOG_BLOCK) {
			memcpy(counters, text, sizeof(counters));
			next = 0;
			continue;
		}
		text[entry.text_bytes] = '\0';
		fputs(separator, stdout);
		separator = ", ";
		if (entry.kind == LOG_LOAD)
			printf("load %#x", entry.module.tile_mask);
		else if (entry.kind == LOG_FIRST_LAUNCH)
			printf("runs %" PRIu64, entry.module.number);
		else if (entry.kind == LOG_COUNTER)
			printf("%" PRIu64 ":%s %" PRIu64 "%s", entry.module.number, text,
			       counters[next++], entry.shape.items[0] ? "" : " unsized");
		else
			fputs(entry.kind == LOG_UNLOAD ? "unload" : text, stdout);
	}
	putchar('\n');
	return 0;
}
