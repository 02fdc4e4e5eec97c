// SPDX-License-Identifier: MIT
/* Finds and reads the source files that debug data names. */
#include <gputap-capture.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/map.h"
#include "base/util.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/privacy.h"
#include "util/profile/source-access.h"
#include "util/profile/source.h"

#define BOM "\xef\xbb\xbf"
#define TAB_COLUMNS 8

/* Returns a descriptor or -1. Of the files that exist and are refused, the first is the problem. */
static int try_file(struct source *source, const char *candidate, const char *folder,
		    const char *path)
{
	char *real_path = realpath(candidate, NULL), *refusal = NULL;
	const int fd = real_path ? source_access_open(real_path, folder, &refusal) : -1;

	if (fd >= 0) {
		free(source->problem);
		source->problem = NULL;
		source->real_path = real_path;
		return fd;
	}
	if (refusal && !source->problem)
		source->problem = xasprintf("the source file %s is left out: %s", path, refusal);
	free(refusal);
	free(real_path);
	return -1;
}

/* A copy of @path to free(), with a slash before each name. A ".." removes the name before it. */
static char *without_dots(const char *path)
{
	char *result = xalloc(calloc(strlen(path) + 2, 1)), *end = result;

	while (*(path += strspn(path, "/"))) {
		const size_t length = strcspn(path, "/");

		if (length == 2 && !strncmp(path, "..", 2)) {
			end = memrchr(result, '/', end - result) ?: result;
		} else if (length != 1 || *path != '.') {
			*end++ = '/';
			end = mempcpy(end, path, length);
		}
		path += length;
	}
	*end = '\0';
	return result;
}

/* Opens the longest trailing part of @path that exists in @folder, or else @path itself. */
static int find_file(struct source *source, const char *folder, const char *path)
{
	/* A part with ".." could lead out of the folder, to another file of that name. */
	char *plain = without_dots(path);
	const char *end = plain;
	int fd = -1;

	while (folder && *end && fd < 0) {
		char *candidate = xasprintf("%s%s", folder, end);

		fd = try_file(source, candidate, folder, path);
		free(candidate);
		end = strchrnul(end + 1, '/');
	}
	free(plain);
	return fd >= 0 ? fd : try_file(source, path, folder, path);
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

static void load(struct source *source, const char *folder, const char *path, uint32_t highest_line,
		 uint64_t recorded_ns)
{
	struct stat status = {};
	FILE *file;
	int fd;

	if (!strcmp(path, GPUTAP_SOURCE_STRING)) {
		source->problem = xasprintf(
			"the source was given to the compiler as a string, so there is no file to show; OpenCL's build option '-s FILE' names one");
		return;
	}
	fd = find_file(source, folder, path);
	if (fd < 0) {
		if (!source->problem)
			source->problem = xasprintf(
				"the source file %s is missing; name its folder with --source-dir",
				path);
		return;
	}
	privacy_add_quoted_file(fd);
	fstat(fd, &status);
	file = xalloc(fdopen(fd, "r"));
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

/* Several kernels can have the same file. */
static bool is_first_mention(const char *text)
{
	static struct map mentioned;
	char *unused;

	return xalloc_check(map_add(&mentioned, text, strlen(text), sizeof(*unused), &unused));
}

void source_read(struct source *source, const char *folder, const char *path, uint32_t highest_line,
		 uint64_t recorded_ns)
{
	*source = (struct source){};
	load(source, folder, path, highest_line, recorded_ns);
	if (source->real_path && is_first_mention(source->real_path))
		print_notice("including lines of %s", source->real_path);
	if (source->problem && is_first_mention(source->problem))
		print_warning("%s", source->problem);
}

const char *source_line(const struct source *source, uint32_t line)
{
	char *const *text = line ? vector_at(&source->lines, line - 1) : NULL;

	return text ? *text : "";
}

void source_free(struct source *source)
{
	vector_free_each(&source->lines);
	free(source->real_path);
	free(source->problem);
}
