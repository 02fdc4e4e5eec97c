/* SPDX-License-Identifier: MIT */
/*
 * Gives a finished or growing output its name, without taking that from another gputap that was
 * given the same one: on this host, or on another that shares the file system.
 */
#ifndef GPUTAP_OUTPUT_CLAIM_H
#define GPUTAP_OUTPUT_CLAIM_H

#include <stdbool.h>
#include <sys/types.h>

/* What a name stood for when the output was opened. */
struct earlier_file {
	ino_t inode; /* 0 if there was none */
	bool in_use;
};

struct earlier_file output_claim_look(const char *path);
/*
 * Renames @temporary to *@path, and keeps a file of an earlier run as FILE.old. If the name is
 * another writer's, replaces *@path by a name of its own, to free(). The name stays claimed until
 * the process exits. Returns 0, or a negative errno after printing the cause.
 */
int output_claim(const char *temporary, char **path, const struct earlier_file *earlier);

#endif /* GPUTAP_OUTPUT_CLAIM_H */
