/* SPDX-License-Identifier: MIT */
/* What the logs of one recording share. */
#ifndef GPUTAP_RECORD_LOGS_CONTEXT_H
#define GPUTAP_RECORD_LOGS_CONTEXT_H

#include "record/logs/timing.h"
#include "record/processes.h"
#include "trace/reader.h"

/*
 * A function that reads a log returns this if the log is at fault, with the cause as the last error.
 * A negative errno ends the recording.
 */
#define LOG_IS_BAD 1

struct cpu_stacks;

struct log_context {
	struct delivery *delivery;
	struct process_table *processes;
	struct log_timing timing;
	uint64_t since_ns; /* where the recording begins, with any history */
	uint64_t looked_ns; /* when the recorder first looked at the logs */
	uint64_t module_count; /* so far; the capture numbers them from 1 */
	uint32_t task_count; /* likewise */
	struct cpu_stacks *stacks; /* borrowed, like the first two */
	struct map binaries; /* from an owner and a hash to the id of a delivered binary */
	struct map bytes_by_owner; /* a uint64_t for each user: how much of its binaries was read */
	struct vector gpus; /* of struct gputap_address: this machine's, as last listed */
	uint64_t gpus_listed_ns;
	struct map warnings; /* the texts so far, as keys */
};

/* Tells the caller and the capture why some code will have no names, unless it has said so before. */
int log_warn(struct log_context *context, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* A runtime may name a device that this machine does not show. That gives "", for any GPU. */
struct gputap_address log_known_device(struct log_context *context, const char *text);
/*
 * Delivers a binary of the part that @reader reads, and gives its @id. That is all zeros, after a
 * warning, if the binary cannot be had.
 */
int log_take_binary(struct log_context *context, const struct log_reader *reader, int folder_fd,
		    const uint8_t hash[LOG_HASH_BYTES], uint8_t id[16]);
void log_context_free(struct log_context *context);

#endif /* GPUTAP_RECORD_LOGS_CONTEXT_H */
