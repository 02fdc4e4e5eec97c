/* SPDX-License-Identifier: MIT */
/*
 * The file of one part of the process's log, for log.c, whose lock guards it. Nothing here can
 * raise SIGXFSZ, or SIGBUS for a full folder.
 */
#ifndef GPUTAP_SHIM_LOG_PART_H
#define GPUTAP_SHIM_LOG_PART_H

#include "base/vector.h"
#include "trace/folder.h"

/* A program may close what it did not open, and the number is then another file's. */
struct own_file {
	int fd;
	dev_t device;
	ino_t inode; /* 0 if there is no file */
};

/* All zeros is a part that is closed. */
struct log_part {
	struct log_id id;
	struct own_file folder, file;
	/* This mapping keeps the part's lock alive, even if the program closes the file. */
	struct log_header *header;
	bool was_cut; /* so the header must not be touched */
	uint64_t bytes;
	uint64_t binary_bytes; /* of those that it links to */
	struct vector blocks; /* the mappings of its counters */
};

/* These four return false if they fail. */
/* Makes the file. An id of zeros begins a new log. */
bool log_part_create(struct log_part *part, struct log_id id);
/* Gives @entry the present time. A failure leaves the part unfit for more entries. */
bool log_part_append(struct log_part *part, struct log_entry *entry, const void *text);
bool log_part_store_binary(struct log_part *part, const uint8_t hash[LOG_HASH_BYTES],
			   const void *data, size_t bytes);
/* Waits until the recorders have handled all entries so far, or for LOG_WAIT_NS. */
bool log_part_wait(struct log_part *part);
/* Links to a binary that the part @from has stored, if that is still there. */
void log_part_keep_binary(struct log_part *part, struct log_id from,
			  const uint8_t hash[LOG_HASH_BYTES]);
/* Appends and maps LOG_BLOCK_COUNTERS counters, which stay valid for ever. NULL is a failure. */
_Atomic uint64_t *log_part_add_block(struct log_part *part);

/* These three accept a closed part. */
void log_part_set_end(struct log_part *part, enum log_end end);
void log_part_close(struct log_part *part);
/* Closes only the files: for a forked child, which inherits neither mappings nor counters. */
void log_part_forget(struct log_part *part);

#endif /* GPUTAP_SHIM_LOG_PART_H */
