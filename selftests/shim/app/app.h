/* SPDX-License-Identifier: MIT */
/* A GPU program for Intel's runtime, in both of its APIs. A call that fails ends the program. */
#ifndef SELFTESTS_SHIM_APP_H
#define SELFTESTS_SHIM_APP_H

#include <err.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define MAX_GPUS 2
#define GROUP_ITEMS 64
/* Too much for the runtime to copy with the CPU. */
#define BUFFER_BYTES (8 << 20)

#define check(call)                                         \
	do {                                                \
		int result_ = (call);                       \
		if (result_)                                \
			errx(1, "%s: %#x", #call, result_); \
	} while (0)

/* With OPENED, the program opens each loader itself, as SYCL's runtime does. */
#ifdef OPENED
#define function_of(loader, name) ((typeof(name) *)find_function(loader, #name))
#else
#define function_of(loader, name) name
#endif

/* A word of the command line. It takes as many further words as it has arguments. */
struct step {
	const char *name;
	int arguments;
	void (*run)(char **arguments);
};

/* Each list ends with an empty step. */
extern const struct step level_zero_steps[], list_steps[], event_steps[], opencl_steps[],
	meeting_steps[];
/* The index of the GPU that the steps use. */
extern unsigned int gpu;

struct file {
	const unsigned char *data;
	size_t bytes;
};

void choose_route(char **arguments);
void run_step(const struct step *step, char **arguments);

struct file map_file(const char *path);
void *open_loader(const char *name);
void *find_function(void *loader, const char *name);

#endif
