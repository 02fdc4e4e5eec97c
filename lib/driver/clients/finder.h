/* SPDX-License-Identifier: MIT */
/* Finds the files that processes have open on the DRM nodes of any GPU, and hears of new opens. */
#ifndef GPUTAP_DRIVER_CLIENTS_FINDER_H
#define GPUTAP_DRIVER_CLIENTS_FINDER_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/map.h"
#include "base/vector.h"

#define NODE_NAME_BYTES 32

struct drm_file {
	pid_t pid;
	int fd;
	dev_t node;
	bool has_client_id; /* it has been read */
	uint64_t client_id;
};

/* All zeros is a finder that is not open. */
struct file_finder {
	bool is_open;
	int inotify_fd; /* -1 if it cannot hear of opens */
	struct map opens; /* from a node's name to how often it was heard of */
	uint64_t missed_opens; /* rises whenever any node may have been opened unheard */
	struct vector files; /* of struct drm_file: what the last walk found */
	bool walk_was_complete; /* it could look into every process of the machine */
};

void file_finder_open(struct file_finder *finder);
void file_finder_close(struct file_finder *finder);
/* A number that changes when the node @name is opened. It misses a container's copy of the node. */
uint64_t file_finder_count_opens(struct file_finder *finder, const char *name);
/* Looks into every process, which takes long. Returns 0 or -ENOMEM. */
int file_finder_walk(struct file_finder *finder);

/* Appends the DRM files of @pid to @files. Returns 1; 0 if they are closed to us; or -ENOMEM. */
int find_process_files(pid_t pid, struct vector *files);
bool in_first_pid_namespace(void);

#endif /* GPUTAP_DRIVER_CLIENTS_FINDER_H */
