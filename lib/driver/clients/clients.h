/* SPDX-License-Identifier: MIT */
/*
 * The clients of a GPU. A client is one open of a DRM node, which any number of files and processes
 * can share. Its driver counts how long it has run on each class of engines. Only the render and
 * compute classes count here, as no others run threads on the EUs.
 *
 * This folder is linked into libgputap-capture, so it uses nothing else of lib/driver/. What cannot
 * be read is left out, and the only error is -ENOMEM.
 */
#ifndef GPUTAP_DRIVER_CLIENTS_CLIENTS_H
#define GPUTAP_DRIVER_CLIENTS_CLIENTS_H

#include "driver/clients/finder.h"
#include "driver/clients/usage.h"

struct gpu_node {
	char name[NODE_NAME_BYTES]; /* as in /dev/dri */
	dev_t number;
};

struct gpu_clients {
	struct gputap_address address;
	struct vector nodes; /* of struct gpu_node */
	struct vector files; /* of struct drm_file: those found so far, the likeliest user first */
	char *sysfs_list; /* the folder in which the driver lists all its clients, or NULL */
};

/* Call gpu_clients_close() after a failure too. */
int gpu_clients_open(struct gpu_clients *clients, const struct gputap_address *address);
void gpu_clients_close(struct gpu_clients *clients);

/* A number that changes when a node of the GPU is opened, or if the finder cannot tell. */
uint64_t gpu_clients_count_opens(const struct gpu_clients *clients, struct file_finder *finder);

/* Adds the files of one process, which from now on stands for any client that it shares. */
int gpu_clients_search_process(struct gpu_clients *clients, pid_t pid);
/* Asks the kernel which processes to search, which is cheap. Returns 1 if that gave every client. */
int gpu_clients_search_listed(struct gpu_clients *clients);
/* Adds the GPU's files among those of the finder's last walk. */
int gpu_clients_take_walk(struct gpu_clients *clients, const struct file_finder *finder);

/* Calls @fn once for each client that was found and is still open. On xe, this wakes the GPU. */
int gpu_clients_read(struct gpu_clients *clients, client_usage_fn fn, void *context);

#endif /* GPUTAP_DRIVER_CLIENTS_CLIENTS_H */
