/* SPDX-License-Identifier: MIT */
/* Decides whose the time of one interval on one GPU was, and delivers the events that say so. */
#ifndef GPUTAP_RECORD_BUSY_VERDICT_H
#define GPUTAP_RECORD_BUSY_VERDICT_H

#include "record/busy/tally.h"
#include "record/processes.h"

/* A process whose log says that it has loaded code on the GPU. */
struct gpu_program {
	struct process_identity identity;
	uint32_t number; /* in the recording */
	pid_t pid;
	bool has_ended;
};

struct interval_evidence {
	struct gputap_address device;
	uint64_t from_ns, to_ns;
	const struct tally *tally;
	const struct map *programs; /* of struct gpu_program */
	bool knew_every_client; /* each was in the tally from the start, and none was opened */
	bool has_engines; /* the next two are known */
	uint64_t engine_ticks;
	uint64_t unexplained_ticks;
};

int deliver_verdict(struct process_table *processes, const struct interval_evidence *evidence);

#endif /* GPUTAP_RECORD_BUSY_VERDICT_H */
