/* SPDX-License-Identifier: MIT */
/*
 * The format of a program's log: a header, and then entries, in the machine's byte order. The shim
 * writes it, and a recorder reads it. Documentation/logs.md describes the whole.
 */
#ifndef GPUTAP_TRACE_LOG_H
#define GPUTAP_TRACE_LOG_H

#include <gputap/capture.h>
#include <stddef.h>
#include <sys/stat.h>

#include "base/util.h"
#include "trace/process.h"

/* Change this with the format. A program can outlive the release whose shim it has. */
#define LOG_MAGIC "gputapL2"

#define LOG_MAX_PART_BYTES (256 << 20)
#define LOG_MAX_TEXT_BYTES 8192
#define LOG_MAX_KERNEL_NAME_BYTES (16 << 20)
#define LOG_DEVICE_BYTES 16
#define LOG_HASH_BYTES 16
#define LOG_BLOCK_COUNTERS 256
#define LOG_MAX_TIMES 256
/* By how much a launch may seem to begin before its submission, or to end after it is logged. */
#define LOG_CLOCK_SLACK_NS (100 * NSEC_PER_MSEC)
#define LOG_MAX_STACK_BYTES (32 << 10)
/* The longest that a program waits for the recorders. After such a wait it never waits again. */
#define LOG_WAIT_NS (2 * NSEC_PER_SEC)

enum log_end {
	LOG_END_NONE,
	LOG_END_EXIT, /* the process began to exit at end_ns; a few entries may follow */
	LOG_END_NOTICED, /* it was killed or called exec(), which somebody noticed at end_ns */
	LOG_END_CONTINUED, /* the log goes on in its next part */
	LOG_END_ABANDONED, /* the process goes on, but could not write an entry */
};

/* All times in a log are from gputap_clock_ns(). */
struct log_header {
	char magic[8];
	uint8_t boot_id[BOOT_ID_BYTES];
	struct process_identity identity;
	char command[PROCESS_COMMAND_BYTES];
	char tokens[128]; /* the end of TOKENS_VARIABLE */
	uint64_t begin_ns;

	/* These change. */
	uint64_t bytes; /* the file has at least so many, which shows if it was cut */
	uint64_t end_ns;
	uint64_t end; /* enum log_end; written after end_ns */
};

enum log_kind {
	LOG_LOAD = 1, /* of `module` */
	LOG_RUNTIME_CODE, /* as a load, of a range that the runtime keeps for its own kernels */
	LOG_FIRST_LAUNCH, /* the code of `module` is about to run */
	LOG_UNLOAD,
	LOG_MARK, /* the phase that the text names begins */
	LOG_NOTE, /* the text says why some code cannot be seen */
	LOG_BLOCK, /* in place of a text, it has the values of the next LOG_BLOCK_COUNTERS counters */
	LOG_COUNTER, /* the next counter is for the kernel that the text names, in this phase */
	LOG_TIMES, /* in place of a text, it has up to LOG_MAX_TIMES of struct log_time */
	LOG_UNTIMED, /* the text says why a launch on the device has no time */
	LOG_STACK, /* in place of a text, it has the frames of the CPU stack `stack` */
	LOG_STACK_PROBLEM, /* the text says why some stacks are missing, or not whole */
};

/* The program stands still after this entry, until the recorders have flushed their streams. */
#define LOG_FLAG_WAITS (1 << 0)
/* This repeats what an earlier part said, for a reader that begins with this part. */
#define LOG_FLAG_RESTATED (1 << 1)
/* This counter stands for a kind of copy. It stays at 0, and only times refer to it. */
#define LOG_FLAG_COPY (1 << 2)

struct log_module {
	uint64_t number; /* within the process, from 1 */
	uint64_t heap_base;
	uint64_t address;
	uint64_t bytes;
	uint8_t binary[LOG_HASH_BYTES];
	char device[LOG_DEVICE_BYTES]; /* the PCI address; "" if it is unknown */
	uint32_t tile_mask;
	uint32_t padding;
};

/* The text follows with no terminator, and then zeros up to a multiple of 8 bytes. */
struct log_entry {
	uint16_t kind; /* enum log_kind */
	uint16_t flags;
	uint32_t text_bytes;
	uint64_t time_ns;
	struct log_module module; /* a counter has only `number` and `device` */
	/* These are for a counter. */
	uint32_t counter; /* its number within the process: 1 more than that of the one before */
	uint32_t
		stack; /* numbered from 1 within the process, and earlier in this part; 0 for none */
	struct gputap_shape shape;
};

/* When a launch or a copy ran on the GPU. */
struct log_time {
	uint64_t from_ns, to_ns;
	uint32_t counter; /* says what ran; it is of this part, or of an earlier one */
	uint32_t queue; /* numbered from 1 within the process */
};

/*
 * One frame of a stack, which has the innermost first. The name of its function and the path of its
 * file follow, with no terminator or padding.
 */
struct log_frame {
	uint64_t
		position; /* if native, the address of the call as its file has it; else the line */
	uint64_t stamp; /* if native: log_file_stamp() of the file; 0 if it is unknown */
	uint16_t function_bytes; /* 0 if native: the recorder finds the name */
	uint16_t file_bytes;
	uint16_t has_same_file; /* as the frame before, so no path follows */
	uint16_t is_native;
};

/* It tells a file from the one that replaces it, and is the same in every mount of it. */
static inline uint64_t log_file_stamp(const struct stat *status)
{
	return (status->st_mtim.tv_sec * NSEC_PER_SEC + status->st_mtim.tv_nsec) ^
	       ((uint64_t)status->st_size << 32 | (uint64_t)status->st_size >> 32);
}

static inline size_t log_entry_bytes(const struct log_entry *entry)
{
	return sizeof(*entry) + roundup((size_t)entry->text_bytes, sizeof(uint64_t));
}

/* The hash by which a log names a binary. */
void log_hash(const void *data, size_t bytes, uint8_t hash[LOG_HASH_BYTES]);

#endif /* GPUTAP_TRACE_LOG_H */
