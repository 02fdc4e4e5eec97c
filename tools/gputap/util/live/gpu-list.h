/* SPDX-License-Identifier: MIT */
/* The GPUs that -D chooses. */
#ifndef GPUTAP_GPU_LIST_H
#define GPUTAP_GPU_LIST_H

#include <gputap-capture.h>

struct gpu_list {
	struct gputap_address *addresses; /* each once; to free() */
	uint32_t count;
};

/* Adds the value of a -D to the comma-separated *@names. Returns 0 or EXIT_USAGE. */
int gpu_names_add(char **names, const char *value);
/* As gputap_recorder_devices(). It prints nothing, and leaves the list empty if it fails. */
int gpu_list_find(const char *names, struct gpu_list *gpus);

#endif /* GPUTAP_GPU_LIST_H */
