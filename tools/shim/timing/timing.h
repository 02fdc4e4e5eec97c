/* SPDX-License-Identifier: MIT */
/*
 * Timing: when each launch and copy ran on the GPU. This is what both APIs share. Where a time
 * cannot be known for certain, the log gets the cause in its place.
 */
#ifndef GPUTAP_SHIM_TIMING_TIMING_H
#define GPUTAP_SHIM_TIMING_TIMING_H

#include "../launches.h"

#define NO_TIME(why) "some launches have no time, as " why
#define NO_MEMORY_FOR_TIME NO_TIME(OUT_OF_MEMORY)

enum work_kind {
	WORK_COPY,
	WORK_FILL,
	WORK_KERNEL,
};

/* One reading of both clocks. */
struct sync_point {
	uint64_t ticks, ns;
};

/* A GPU as one API shows it. The API fills in the fields up to `read_clock`. It is never freed. */
struct timed_gpu {
	void *handle;
	struct address_space space;
	uint64_t hz;
	uint64_t tick_mask; /* the valid bits of a timestamp */
	bool (*read_clock)(void *handle, uint64_t *ticks);

	struct timed_gpu *next;
	struct sync_point sync_point; /* zeros until there is one */
	uint64_t next_sync_ns;
	uint32_t copy_counters[WORK_KERNEL]; /* their numbers in the log; 0 until they are needed */
	unsigned int copy_epoch;
	const char *last_cause; /* for timing_miss() */
	uint64_t last_cause_ns;
};

/* A launch or a copy that has been handed to the GPU. */
struct submission {
	struct timed_gpu *gpu;
	uint32_t counter, queue; /* as in struct log_time */
	struct sync_point sync_point; /* from before it can have begun */
};

/* The launches that wait in one queue, to be collected in batches. */
struct backlog {
	size_t count;
	size_t since_look;
	uint64_t next_look_ns;
};

bool timing_is_wanted(void);
/* Guards all of timing/. It fails in a signal handler that has interrupted its holder. */
bool timing_lock(void);
void timing_unlock(void);

/* The rest needs that lock. */

struct timed_gpu *timing_find_gpu(const void *handle);
/* Keeps a copy of @gpu, and returns it; or NULL if there is no memory. */
struct timed_gpu *timing_add_gpu(const struct timed_gpu *gpu);
uint32_t timing_number_queue(void);

/* The log's counter for a kind of copy on @gpu, in the present phase. */
uint32_t timing_copy_counter(struct timed_gpu *gpu, enum work_kind kind);
/* Fills *@submission just before the work is handed over. False, with a miss, if that fails. */
bool timing_submit(struct submission *submission, struct timed_gpu *gpu, uint32_t counter,
		   uint32_t queue);
/* Takes the GPU's timestamps of its start and end. */
void timing_add(const struct submission *submission, uint64_t start, uint64_t end);
/* A launch on @gpu gets no time. @cause is a constant text. */
void timing_miss(struct timed_gpu *gpu, const char *cause);
/* Call it after some timing_add(). It writes them to the log, unless it has just written others. */
void timing_flush_soon(void);
void timing_flush(void);
/* The program's destructors may still wait for launches, so from now on each time is written at once. */
void timing_begin_exit(void);
bool timing_is_exiting(void);

/* False, with a miss, if too many wait already. */
bool backlog_has_room(const struct backlog *backlog, struct timed_gpu *gpu);
/* Counts one more. Returns whether it is time to look for those that have ended. */
bool backlog_add(struct backlog *backlog);

#endif /* GPUTAP_SHIM_TIMING_TIMING_H */
