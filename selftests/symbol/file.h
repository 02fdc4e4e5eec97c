/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_SYMBOL_FILE_H
#define SELFTESTS_SYMBOL_FILE_H

#include <stdio.h>

#include "common/guest.h"

#define ZEBINS "selftests/data/zebin/"

struct file {
	size_t bytes;
	unsigned char data[65536];
};

static inline void read_file(struct file *file, const char *folder, const char *name)
{
	char path[PATH_BYTES];
	FILE *stream;

	snprintf(path, sizeof(path), "%s%s", folder, name);
	stream = fopen(path, "r");
	must(stream ? 0 : -errno);
	file->bytes = fread(file->data, 1, sizeof(file->data), stream);
	fclose(stream);
}

#endif
