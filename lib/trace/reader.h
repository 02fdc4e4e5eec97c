/* SPDX-License-Identifier: MIT */
/*
 * Reads one part of a log. Its owner may be another user, who can change it at any time. So nothing
 * is mapped, and every value is checked. A function that fails leaves a message that says why.
 */
#ifndef GPUTAP_TRACE_READER_H
#define GPUTAP_TRACE_READER_H

#include "base/read-buffer.h"
#include "trace/folder.h"

/* All zeros is a reader that is closed. */
struct log_reader {
	bool is_open;
	struct log_id id;
	uid_t owner;
	struct read_buffer input;
	struct log_header header; /* its texts are terminated */
	bool is_locked; /* as of the latest refresh */
	uint64_t refreshed_ns;
	uint64_t last_ns; /* of the latest entry */

	/* The latest entry. */
	struct log_entry entry;
	uint64_t text_offset; /* in the file */
	struct vector text; /* terminated */
};

/* Opens and refreshes the part. -ESTALE if it is of another boot or machine. */
int log_reader_open(struct log_reader *reader, int folder_fd, uid_t owner, struct log_id id);
void log_reader_close(struct log_reader *reader);
/* Finds out whether the part has ended. If it has, log_reader_next() then gives all the rest. */
int log_reader_refresh(struct log_reader *reader);
bool log_reader_has_ended(const struct log_reader *reader);
/* Returns 1 with the next entry, 0 if there is none yet, or a negative errno. */
int log_reader_next(struct log_reader *reader);
/* Reads the present values of @count counters at @offset, which are in one block. */
int log_reader_counters(const struct log_reader *reader, uint64_t offset, uint64_t *values,
			size_t count);
/* Gives the *@data of a binary, to free(). -ENOENT if it has been removed. */
int log_reader_binary(const struct log_reader *reader, int folder_fd,
		      const uint8_t hash[LOG_HASH_BYTES], void **data, size_t *bytes);

#endif /* GPUTAP_TRACE_READER_H */
