/* SPDX-License-Identifier: MIT */
/*
 * Stall rows in a few bytes each, where a struct gputap_stall_row has 104. A row begins with 16
 * bits: one for each count that is not 0, and the number of bytes that the largest needs. Then come
 * the step from the IP before it as a varint, and those counts, each in that many bytes.
 */
#ifndef GPUTAP_PROFILE_STALLS_PACKED_ROWS_H
#define GPUTAP_PROFILE_STALLS_PACKED_ROWS_H

#include <gputap.h>
#include <stdbool.h>

#include "decode/stall.h"

/* A hash table takes up to 180 bytes for an IP, so the sums of more than this many are packed. */
#define MAX_UNPACKED_IPS (1UL << 20)

/* All zeros has no rows. */
struct packed_rows {
	unsigned char *data;
	size_t bytes, count;
	uint64_t last_ip;
	bool needs_sum; /* an IP may repeat, or be out of order */
};

/* All zeros is at the first row. */
struct packed_position {
	size_t offset;
	uint64_t ip;
};

/* These two return 0, or a negative errno with a message: -E2BIG past GPUTAP_MAX_IPS distinct IPs. */
int packed_rows_append(struct packed_rows *packed, const struct gputap_stall_row *rows,
		       size_t count);
/* Leaves one row for each IP, in rising order. No sum may pass 64 bits. @scratch is overwritten. */
int packed_rows_sum(struct packed_rows *packed, struct stall_table *scratch);
/* Reads the *@row at @position, and moves that on. Returns false past the last. */
bool packed_rows_next(const struct packed_rows *packed, struct packed_position *position,
		      struct gputap_stall_row *row);
void packed_rows_free(struct packed_rows *packed);

#endif /* GPUTAP_PROFILE_STALLS_PACKED_ROWS_H */
