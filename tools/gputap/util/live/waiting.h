/* SPDX-License-Identifier: MIT */
/*
 * Finds the programs that may be waiting for a GPU's stall sampler. With ZET_ENABLE_METRICS=1, Level
 * Zero tries the sampler in zeInit(), and retries for as long as somebody else holds it.
 */
#ifndef GPUTAP_WAITING_H
#define GPUTAP_WAITING_H

#include <gputap.h>
#include <stdbool.h>

#include "base/vector.h"

#define WAITING_ADVICE                                                                           \
	"with ZET_ENABLE_METRICS=1, Level Zero does not start while the stall sampler is held; " \
	"run the program under 'gputap share', or free the sampler"

struct process {
	int pid;
	char command[64]; /* "" if it is unknown */
};

/* Whether the module runs a stall stream on @device. */
bool stall_stream_runs(struct gputap_device *device);
struct process process_of_pid(int pid);
/*
 * The processes that have @gpu open, ask for Level Zero's metrics and do not share. Those of other
 * users are hidden from all but root. Returns a vector of struct process, to free.
 */
struct vector find_waiting_processes(const struct gputap_device_info *gpu);

#endif /* GPUTAP_WAITING_H */
