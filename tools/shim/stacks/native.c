// SPDX-License-Identifier: MIT
/* Turns return addresses into places in files, and leaves out the frames that tell the user nothing. */
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/map.h"
#include "stacks.h"

/* The program's own file, or a library. */
struct loaded_file {
	const void *address; /* one within it */
	uintptr_t bias;
	uint64_t stamp; /* as in struct log_frame */
	char *path; /* NULL if it is unknown */
};

static struct map files; /* by bias */
static uint64_t unloads; /* how many the process had made when those were last checked */

static int read_unloads(struct dl_phdr_info *library, size_t size __attribute__((unused)),
			void *count)
{
	*(uint64_t *)count = library->dlpi_subs;
	return 1;
}

/* To free(), or NULL. The dynamic linker has no path for the program, and may have a relative one. */
static char *path_at(uintptr_t address)
{
	FILE *maps = fopen("/proc/self/maps", "rce");
	char *line = NULL, *path = NULL, *rest;
	size_t capacity = 0;

	while (maps && !path && getline(&line, &capacity, maps) > 0) {
		if (address < strtoull(line, &rest, 16) || address >= strtoull(rest + 1, &rest, 16))
			continue;
		rest = strchrnul(rest, '/');
		path = strndup(rest, strcspn(rest, "\n"));
	}
	free(line);
	if (maps)
		fclose(maps);
	return path;
}

static struct loaded_file identify_file(const void *address, uintptr_t bias)
{
	struct loaded_file file = { address, bias, .path = path_at((uintptr_t)address) };
	struct stat status;

	if (file.path && !stat(file.path, &status))
		file.stamp = log_file_stamp(&status);
	return file;
}

/* NULL for code that is in no file. */
static const struct loaded_file *file_at(const void *address)
{
	struct loaded_file *file;
	uintptr_t bias;
	int added;

	if (!library_bias_at(address, &bias))
		return NULL;
	added = map_add(&files, &bias, sizeof(bias), sizeof(*file), &file);
	if (added > 0)
		*file = identify_file(address, bias);
	return added >= 0 && file->path ? file : NULL;
}

static void free_file(void *value)
{
	free(((struct loaded_file *)value)->path);
}

static bool is_still_loaded(const struct loaded_file *file)
{
	struct loaded_file now;
	uintptr_t bias;
	bool is_same;

	if (!library_bias_at(file->address, &bias) || bias != file->bias)
		return false;
	now = identify_file(file->address, bias);
	is_same = now.stamp == file->stamp && !strcmp(now.path ?: "", file->path ?: "");
	free(now.path);
	return is_same;
}

bool native_notice_unload(void)
{
	const uint64_t earlier_unloads = unloads;
	const struct loaded_file *file;

	dl_iterate_phdr(read_unloads, &unloads);
	if (unloads == earlier_unloads)
		return false;
	map_for_each(file, &files) {
		if (!is_still_loaded(file)) {
			map_free(&files, free_file);
			return true;
		}
	}
	return false;
}

/* A call can be the last instruction of its function, so its place is just before the return. */
static const char *call_at(const struct raw_stack *raw, size_t index)
{
	return (const char *)raw->addresses[index] - 1;
}

static bool is_in(const struct raw_stack *raw, size_t index, const char *library)
{
	return !strncmp(library_name_at(call_at(raw, index)), library, strlen(library));
}

/* Whether the frame lies between the program's call and the shim's taking of the stack. */
static bool is_plumbing(const struct raw_stack *raw, size_t index)
{
	return file_at(call_at(raw, index)) == file_at(is_plumbing) ||
	       is_in(raw, index, "libze_") || is_in(raw, index, "libOpenCL") ||
	       is_in(raw, index, "libunwind");
}

/* Those that remain without the C library's start of the process or thread. */
static size_t count_own_frames(const struct raw_stack *raw, size_t first)
{
	size_t end = raw->count;

	if (raw->is_cut)
		return end;
	/* The outermost of the first thread is _start, in the program's own file. */
	if (end > first + 2 && is_in(raw, end - 2, "libc.so"))
		end--;
	while (end > first + 1 &&
	       (is_in(raw, end - 1, "libc.so") || is_in(raw, end - 1, "libpthread")))
		end--;
	return end;
}

static void add_frames(const struct raw_stack *raw, size_t first, size_t end,
		       struct frame_buffer *buffer)
{
	for (; first < end; first++) {
		const struct loaded_file *file = file_at(call_at(raw, first));
		struct log_frame frame = { .is_native = true };

		if (file) {
			frame.position = (uintptr_t)call_at(raw, first) - file->bias;
			frame.stamp = file->stamp;
		}
		frames_add(buffer, frame, "", file ? file->path : "");
	}
}

void native_describe(const struct raw_stack *raw, struct frame_buffer *buffer)
{
	const struct loaded_file *interpreter;
	size_t first = 0, end, inner, outer, i;

	/* Those of the frames that are left out must be known too, for native_notice_unload(). */
	for (i = 0; i < raw->count; i++)
		file_at(call_at(raw, i));
	while (first < raw->count && is_plumbing(raw, first))
		first++;
	end = count_own_frames(raw, first);

	inner = outer = end;
	if (raw->python->bytes) {
		interpreter = file_at(python_address());
		for (inner = first; inner < end && file_at(call_at(raw, inner)) != interpreter;)
			inner++;
		/* The last frames of a cut stack are not the outermost. */
		while (!raw->is_cut && outer > inner &&
		       file_at(call_at(raw, outer - 1)) != interpreter)
			outer--;
	}
	add_frames(raw, first, inner, buffer);
	frames_add_all(buffer, raw->python);
	add_frames(raw, outer, end, buffer);
	if (raw->is_cut && !raw->python->bytes)
		frames_cut(buffer);
}
