// SPDX-License-Identifier: MIT
/* Finds and reads the source files that debug data names. */
#include <fcntl.h>
#include <gputap-capture.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/profile/source.h"

#define MAX_SOURCE_BYTES (64 << 20)
#define BOM "\xef\xbb\xbf"
#define TAB_COLUMNS 8

static FILE *open_regular(const char *path, struct stat *status)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (fd >= 0 && !fstat(fd, status) && S_ISREG(status->st_mode) &&
	    status->st_size <= MAX_SOURCE_BYTES)
		return xalloc(fdopen(fd, "r"));
	if (fd >= 0)
		close(fd);
	return NULL;
}

/* Opens the longest trailing part of @path that exists in @folder, or else @path itself. */
static FILE *find_file(const char *folder, const char *path, struct stat *status)
{
	const char *end = path;
	FILE *file = NULL;

	while (folder && *end && !file) {
		char *candidate = xasprintf("%s/%s", folder, end);

		file = open_regular(candidate, status);
		free(candidate);
		end = strchrnul(end + 1, '/');
	}
	return file ?: open_regular(path, status);
}

static char *expand_tabs(const char *text)
{
	char *line = xalloc(malloc(strlen(text) * TAB_COLUMNS + 1));
	size_t at = 0;

	for (; *text && !strchr("\r\n", *text); text++) {
		do {
			line[at++] = *text == '\t' ? ' ' : *text;
		} while (*text == '\t' && at % TAB_COLUMNS);
	}
	line[at] = '\0';
	return xalloc(realloc(line, at + 1));
}

static void read_lines(struct source *source, FILE *file)
{
	size_t capacity = 0;
	char *text = NULL;

	while (getline(&text, &capacity, file) >= 0) {
		const bool has_bom = !vector_count(&source->lines) &&
				     !strncmp(text, BOM, strlen(BOM));
		char *line = expand_tabs(has_bom ? text + strlen(BOM) : text);

		xalloc_check(vector_push(&source->lines, &line));
	}
	free(text);
}

void source_read(struct source *source, const char *folder, const char *path, uint32_t highest_line,
		 uint64_t recorded_ns)
{
	struct stat status;
	FILE *file;

	*source = (struct source){};
	if (!strcmp(path, GPUTAP_SOURCE_STRING)) {
		source->problem = xasprintf(
			"the source was given to the compiler as a string, so there is no file to show; OpenCL's build option '-s FILE' names one");
		return;
	}
	file = find_file(folder, path, &status);
	if (!file) {
		source->problem = xasprintf(
			"the source file %s is missing; name its folder with --source-dir", path);
		return;
	}
	read_lines(source, file);
	fclose(file);

	if (vector_count(&source->lines) < highest_line)
		source->problem =
			xasprintf("the source file %s has changed: it ends before line %u", path,
				  highest_line);
	else if (recorded_ns &&
		 status.st_mtim.tv_sec * NSEC_PER_SEC + status.st_mtim.tv_nsec > recorded_ns)
		source->problem = xasprintf(
			"the source file %s is newer than the capture, so it may have changed",
			path);
}

const char *source_line(const struct source *source, uint32_t line)
{
	char *const *text = line ? vector_at(&source->lines, line - 1) : NULL;

	return text ? *text : "";
}

void source_free(struct source *source)
{
	vector_free_each(&source->lines);
	free(source->problem);
}
