/* SPDX-License-Identifier: MIT */
/*
 * Bytes on their way to the output. They are written in order, one write at a time, and through
 * io_uring where possible, so that a slow disk does not hold up the reading of GPUs.
 */
#ifndef GPUTAP_RECORD_OUTPUT_QUEUE_H
#define GPUTAP_RECORD_OUTPUT_QUEUE_H

#include <sys/types.h>

#include "record/poller.h"

struct io_uring;

/* All zeros is a queue that is not open, and that stays empty. */
struct output_queue {
	bool is_open;
	int fd;
	off_t offset; /* of the next write; -1 if the file is shared, or cannot seek */
	struct poller *poller;
	struct watch watch; /* of the io_uring, or without one of the file */
	struct io_uring *uring; /* NULL if write() is used */
	bool in_flight; /* the io_uring has a write */

	struct vector queued; /* bytes */
	struct vector writing; /* bytes, which must not move while the kernel may read them */
	size_t done; /* of `writing` */

	uint64_t written_bytes;
	uint64_t progress_ns; /* when the file last took bytes, or had none to take */
	int error; /* of the first write that failed; the queue is empty from then on */
};

/* Writes to a duplicate of @fd. @shared says that other processes may write to the file too. */
int output_queue_open(struct output_queue *queue, struct poller *poller, int fd, bool shared);
/* Drops what is not written yet. */
void output_queue_close(struct output_queue *queue);

/* A gputap_sink_fn for a struct output_queue. It never waits, so stop feeding a full queue. */
int output_queue_append(void *queue, const void *data, size_t bytes);
size_t output_queue_bytes(const struct output_queue *queue);
bool output_queue_is_full(const struct output_queue *queue);

/* Before a wait: arranges the next write. Returns the deadline of the next service. */
uint64_t output_queue_prepare(struct output_queue *queue);
/* After a wait: makes or completes a write, if the file is ready. Returns that write's error. */
int output_queue_service(struct output_queue *queue);

#endif /* GPUTAP_RECORD_OUTPUT_QUEUE_H */
