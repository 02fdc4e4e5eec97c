/* SPDX-License-Identifier: MIT */
/*
 * The payload of CHUNK_STALL_SUMS. Each row is a series of varints: the step from the IP of the row
 * before, and then the counts.
 */
#ifndef GPUTAP_CAPTURE_PAYLOAD_STALL_PAYLOAD_H
#define GPUTAP_CAPTURE_PAYLOAD_STALL_PAYLOAD_H

#include "base/vector.h"
#include "decode/stall.h"

/* These two replace the bytes of @payload. They return 0, or -ENOMEM with a message. */
int stall_payload_from_rows(struct vector *payload, const struct gputap_stall_row *rows,
			    size_t count);
/* Drains @table. */
int stall_payload_from_table(struct vector *payload, struct stall_table *table);

/* Goes through a payload whose rows have @columns counts. */
struct stall_payload_cursor {
	const unsigned char *at, *end;
	unsigned int columns;
	uint64_t ip; /* of the row before; 0 at first */
};

/* Rows of a payload, as a stall_take_fn takes them. */
struct stall_block {
	struct stall_slot slots[STALL_BLOCK_SLOTS];
	/* Some slots, such as those with large counts, have them here and not in their lanes. */
	struct gputap_stall_row rows[STALL_BLOCK_SLOTS];
	size_t count; /* of the slots */
};

/* Fills @block with the next rows, or with none at the end. Returns false if one is malformed. */
bool stall_payload_read(struct stall_payload_cursor *cursor, struct stall_block *block);

#endif /* GPUTAP_CAPTURE_PAYLOAD_STALL_PAYLOAD_H */
