/* SPDX-License-Identifier: MIT */
/* The way from a GPU's name to its stall stream, which doctor tries and record takes. */
#ifndef GPUTAP_PROBE_H
#define GPUTAP_PROBE_H

#include <gputap.h>

#include "cli.h"

struct selection {
	struct gputap_address *addresses; /* each once; to free() */
	uint32_t count;
	bool named; /* one by one, and not as "all" */
};

/* Add the value of a -D to the comma-separated *@names. Returns 0 or EXIT_USAGE. */
int selection_add_names(char **names, const char *value);
/* Find the GPUs of @names, or all if that is NULL. Prints its errors, of which no GPU is one. */
int selection_resolve(const char *names, struct selection *selection);
/* All GPUs, if there are any. Prints its errors. */
int selection_list(struct selection *selection);
extern const char selection_no_gpu[];

struct probe {
	struct gputap_device *device;
	struct gputap_streamer *streamer;
	char *problem; /* cause and cure of the latest failure */
	bool no_unit; /* and whether it is that the hardware cannot sample */
};

/* Open the stall stream of a GPU. Call probe_close() after a failure too. */
int probe_open(struct probe *probe, const struct gputap_address *address,
	       const struct gputap_streamer_opts *opts);
void probe_close(struct probe *probe);
/* Open the stream, read from it once, and close it. The device stays open. */
int probe_try(struct probe *probe, const struct gputap_address *address,
	      struct gputap_stream_info *stream);

/* A message of the library, without the name of the GPU that it may begin with. */
const char *probe_cause(const struct gputap_address *address, const char *message);
/* Why streams are in direct mode and what to do about it, to free(). */
char *probe_why_direct(void);
const char *probe_mode_name(uint32_t mode);
/* Such as "1,757 cycles (901 ns)", to free(). */
char *probe_period_text(uint64_t cycles, uint64_t clock_hz);
/* 0 if the clock is unknown. */
uint64_t probe_period_ns(uint64_t cycles, uint64_t clock_hz);
/* One line that names a GPU, on standard output. */
void probe_print_device(const struct gputap_device_info *info);

#endif /* GPUTAP_PROBE_H */
