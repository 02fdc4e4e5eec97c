// SPDX-License-Identifier: MIT
/*
 * A path that both builds have is the same file. Of the other paths, two are taken for one file if
 * they have an ending that no further path has: /old/a/util.h and /new/a/util.h are paired by
 * "a/util.h". That can leave /old/util.h and /new/util.h alone with their ending, so pairing goes in
 * rounds. An ending consists of whole components.
 */
#include <gputap-capture.h>
#include <stdbool.h>
#include <string.h>

#include "base/map.h"
#include "base/util.h"
#include "profile/compare/moved-files.h"

/* The limit on an ending and on the rounds, which keeps the work in proportion to the paths. */
#define MAX_COMPONENTS 16

enum side {
	BEFORE,
	AFTER,
	SIDES
};

/* A value of a map whose keys are paths. It is paired once it has a path on both sides. */
struct file {
	const char *path[SIDES];
};

/* The files that are not yet paired and have one ending. */
struct ending {
	size_t count[SIDES];
	struct file *file[SIDES]; /* one of them */
};

static int add_files(struct map *files, const struct vector *rows, enum side side)
{
	const struct gputap_breakdown_row *row;
	struct file *file;
	int result;

	vector_for_each(row, rows) {
		if (!row->file)
			continue;
		result = map_add(files, row->file, strlen(row->file), sizeof(*file), &file);
		if (result < 0)
			return result;
		file->path[side] = row->file;
	}
	return 0;
}

static bool is_paired(const struct file *file)
{
	return file->path[BEFORE] && file->path[AFTER];
}

static int add_endings(struct map *endings, struct file *file)
{
	const enum side side = file->path[BEFORE] ? BEFORE : AFTER;
	const char *path = file->path[side];
	size_t end = strlen(path), components = 0;
	struct ending *ending;

	while (components++ < MAX_COMPONENTS) {
		const char *slash = memrchr(path, '/', end);
		const char *text = slash ? slash + 1 : path;
		const int result = map_add(endings, text, strlen(text), sizeof(*ending), &ending);

		if (result < 0)
			return result;
		ending->count[side]++;
		ending->file[side] = file;
		if (!slash)
			break;
		end = slash - path;
	}
	return 0;
}

/* One round. Returns 1 if it paired any files, 0 if not, or a negative errno. */
static int pair_files(const struct map *files)
{
	const struct ending *ending;
	struct map endings = {};
	struct file *file;
	int result = 0;

	map_for_each(file, files)
		if (!result && !is_paired(file))
			result = add_endings(&endings, file);
	map_for_each(ending, &endings) {
		if (result < 0 || ending->count[BEFORE] != 1 || ending->count[AFTER] != 1)
			continue;
		ending->file[BEFORE]->path[AFTER] = ending->file[AFTER]->path[AFTER];
		ending->file[AFTER]->path[BEFORE] = ending->file[BEFORE]->path[BEFORE];
		result = 1;
	}
	map_free(&endings, NULL);
	return result;
}

static int pair_in_rounds(const struct map *files)
{
	int result = 1, round;

	for (round = 0; round < MAX_COMPONENTS && result > 0; round++)
		result = pair_files(files);
	return MIN(result, 0);
}

int rename_moved_files(struct vector *before, const struct vector *after)
{
	struct gputap_breakdown_row *row;
	struct map files = {};
	int err = add_files(&files, before, BEFORE);

	if (!err)
		err = add_files(&files, after, AFTER);
	if (!err)
		err = pair_in_rounds(&files);
	vector_for_each(row, before) {
		const struct file *file;

		if (err || !row->file)
			continue;
		file = map_find(&files, row->file, strlen(row->file));
		if (is_paired(file))
			row->file = file->path[AFTER];
	}
	map_free(&files, NULL);
	return err;
}
