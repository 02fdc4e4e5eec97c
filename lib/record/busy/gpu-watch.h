/* SPDX-License-Identifier: MIT */
/* Gathers the evidence on who uses one GPU. Each reading ends an interval, and begins the next. */
#ifndef GPUTAP_RECORD_BUSY_GPU_WATCH_H
#define GPUTAP_RECORD_BUSY_GPU_WATCH_H

#include "driver/clients/clients.h"
#include "record/busy/allowance.h"
#include "record/busy/balance.h"
#include "record/busy/engines.h"
#include "record/busy/verdict.h"

/* What the watches of all GPUs share. */
struct watch_context {
	struct process_table *processes;
	struct file_finder finder;
	struct allowance walks;
	uint64_t walk_cpu_ns; /* of all walks so far */
	bool walk_is_fresh; /* the last one was made for another GPU, in this round of readings */
};

struct gpu_watch {
	struct watch_context *context;
	struct gpu_clients clients;
	struct tally tally;
	struct engines engines;
	struct balance balance;
	struct map programs; /* from a process's number to its struct gpu_program */
	uint64_t interval_start_ns;
	uint64_t open_count; /* as at the last reading */
	bool needs_search; /* a client was opened or closed since the last one */
	bool knows_every_client;
};

/*
 * Begins the first interval. Returns 1, 0 if the driver does not tell its clients' times, or
 * -ENOMEM. Call gpu_watch_close() in any case.
 */
int gpu_watch_open(struct gpu_watch *watch, struct watch_context *context,
		   struct gputap_device *device);
void gpu_watch_close(struct gpu_watch *watch);
/* Delivers the events of the interval that ends now. */
int gpu_watch_read(struct gpu_watch *watch);

/* @program has loaded code. Returns 1 if it is new to the watch, 0, or -ENOMEM. */
int gpu_watch_add_program(struct gpu_watch *watch, const struct gpu_program *program);
/* The process @number has ended at @end_ns. */
void gpu_watch_end_program(struct gpu_watch *watch, uint32_t number, uint64_t end_ns);

#endif /* GPUTAP_RECORD_BUSY_GPU_WATCH_H */
