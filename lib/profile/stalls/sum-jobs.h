/* SPDX-License-Identifier: MIT */
/*
 * Decompresses and sums stall slices on threads. A job shares nothing with another, so its result
 * does not depend on their number. Functions that return int give 0, or a negative errno and a message.
 */
#ifndef GPUTAP_PROFILE_STALLS_SUM_JOBS_H
#define GPUTAP_PROFILE_STALLS_SUM_JOBS_H

#include <gputap-capture.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/vector.h"

/* Some slices of one stream. All zeros is an empty job. */
struct sum_job {
	enum gputap_layout layout;
	struct vector slices; /* struct stored_slice, which own their bytes */
	size_t bytes; /* a measure of both its memory and its work */
	bool is_done;
	/* Once it is done: a struct stall_slot for each IP, and the rows of those that have one. */
	struct vector sums, spilled;
};

/* What the threads keep from job to job. All zeros is ready for use. */
struct sum_workers {
	struct sum_worker *each; /* the first is the caller's */
	size_t count;
	size_t started; /* how many of the others have a thread */
	const struct vector *jobs; /* that those work on */
	atomic_size_t next; /* the first job that nobody has taken */
	struct vector rows; /* struct gputap_stall_row, which sum_job_rows() hands on */
};

/* Takes @count @rows, one for each IP, in rising order. Returns 0 to go on. */
typedef int (*sum_job_take_fn)(void *context, const struct gputap_stall_row *rows, size_t count);

/* Copies the current slice of @reader, which must hold stalls. */
int sum_job_add(struct sum_job *job, const struct gputap_reader *reader);
/*
 * Hands the sums to @take, and first does the job if need be. For a job with a huge slice, it calls
 * @take several times, so that memory does not grow with the slice. An IP may recur from call to call.
 */
int sum_job_rows(struct sum_job *job, struct sum_workers *workers, sum_job_take_fn take,
		 void *context);
void sum_job_free(struct sum_job *job);

/* How many jobs can be done at once: one for each core that the caller may use, up to a limit. */
size_t sum_workers_count(struct sum_workers *workers);
/*
 * Lets threads begin with @jobs, a vector of struct sum_job *, if they are worth it. Leave them alone
 * until sum_workers_finish(). A job that fails is left undone, so that sum_job_rows() meets the
 * error, and has its message in the caller's thread. A huge job is left undone too.
 */
void sum_workers_start(struct sum_workers *workers, const struct vector *jobs);
/* Takes a share of the jobs that are left, and waits for the threads. */
void sum_workers_finish(struct sum_workers *workers);
/* In place of that, leaves those jobs undone. It keeps the last error's message. */
void sum_workers_stop(struct sum_workers *workers);
void sum_workers_free(struct sum_workers *workers);

#endif /* GPUTAP_PROFILE_STALLS_SUM_JOBS_H */
