/* SPDX-License-Identifier: MIT */
/* The functions and lines of CPU code, from the files of programs and their libraries. */
#ifndef GPUTAP_RECORD_LOGS_SYMBOLS_H
#define GPUTAP_RECORD_LOGS_SYMBOLS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/map.h"
#include "base/vector.h"

struct symbol_file;

/* All zeros is none. */
struct symbol_files {
	struct map files;
	struct map texts; /* a set, of the names that were found */
	unsigned int open_count;
};

/* Who names a file. */
struct file_origin {
	pid_t pid; /* 0 if it is unknown */
	uid_t user;
	bool is_trusted; /* so that user's own files may be read too */
};

/* Its texts last as long as the files, and equal ones have equal pointers. */
struct cpu_call {
	const char *function;
	const char *file; /* the source; if there is no line, the program or library */
	uint32_t line;
};

/* Finds or adds the *@file at @path, which must stay valid. @stamp is as in struct log_frame. */
int symbol_files_add(struct symbol_files *files, const struct file_origin *origin, const char *path,
		     uint64_t stamp, struct symbol_file **file);
/* Appends the struct cpu_call at @address to @calls, and then those that it was inlined into. */
int symbol_file_find(struct symbol_files *files, struct symbol_file *file, uint64_t address,
		     struct vector *calls);
/* After that: why the file could not be read, or NULL. */
const char *symbol_file_problem(const struct symbol_file *file);
void symbol_files_free(struct symbol_files *files);

#endif /* GPUTAP_RECORD_LOGS_SYMBOLS_H */
