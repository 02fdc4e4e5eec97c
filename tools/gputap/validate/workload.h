/* SPDX-License-Identifier: MIT */
/* The process that keeps a GPU busy for the checks, and the waiting that they do beside it. */
#ifndef GPUTAP_VALIDATE_WORKLOAD_H
#define GPUTAP_VALIDATE_WORKLOAD_H

#include <gputap-capture.h>

#include "util/live/child.h"
#include "validate/protocol.h"

struct workload {
	struct child child;
	char *const *environment; /* the user's */
	bool interrupted; /* a signal has asked gputap to stop */

	/* The rest is about one GPU. */
	int socket; /* -1 unless it runs */
	pid_t pid; /* which stays after its end */
	bool owes_answer;
	struct workload_status status; /* its latest answer */
	char *problem; /* why it does not run, in gputap's own words; NULL if it does, or was not tried */
};

/* From here on, a signal that asks to stop only sets `interrupted`. Prints its error. */
int workload_init(struct workload *workload, char *const *environment);
/* Returns once it keeps the GPU at @address busy, or has a problem. */
void workload_start(struct workload *workload, const char *address);
/* Ends it, and forgets all about its GPU. */
void workload_stop(struct workload *workload);

static inline bool workload_runs(const struct workload *workload)
{
	return workload->socket >= 0;
}

/*
 * These dispatch @recorder meanwhile, unless it is NULL. They return 0; the recorder's error; -EINTR
 * for a signal; or -ECHILD if the workload has stopped, which then has a problem.
 */
/* Waits until @end_ns. The workload need not run. */
int workload_wait(struct workload *workload, struct gputap_recorder *recorder, uint64_t end_ns);
/* Waits for the end of a launch, and updates `status`. */
int workload_ask(struct workload *workload, struct gputap_recorder *recorder);

#endif /* GPUTAP_VALIDATE_WORKLOAD_H */
