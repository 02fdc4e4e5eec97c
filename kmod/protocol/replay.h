/* SPDX-License-Identifier: GPL-2.0 OR MIT */
/*
 * Recognises a GPU reset in a stream of EU stall records. The module and libgputap's direct mode
 * both compile this.
 *
 * A reset sets each XeCore's write pointer to 0. A driver that does not notice takes that for new
 * records, and gives the rest of the core's buffer: a replay of old records, and of slots that were
 * never written. Documentation/internals.md has the drivers' arithmetic, and the limits.
 */
#ifndef GPUTAP_PROTOCOL_REPLAY_H
#define GPUTAP_PROTOCOL_REPLAY_H

#include <linux/types.h>
#ifndef __KERNEL__
#include <stdbool.h>
#endif

/* What the buffer of one XeCore holds under xe, and at most under i915. */
#define GPUTAP_XECORE_RECORDS 8192

/* A stream that is silent for so long after a suspect batch was reset. */
#define GPUTAP_REPLAY_SILENCE_NS 100000000

#define GPUTAP_REPLAY_ANCHOR_BITS 12

/* Remembers one run of records: the hash of their content, and the position of the last. */
struct gputap_replay_anchor {
	__u32 hash;
	__u32 position;
};

/**
 * struct gputap_replay - what is remembered of a stream
 * @suspect_ns: when the last batch before the suspect ones was read; 0 if the latest is not suspect
 * @suspect_batches: how many batches in a row are suspect
 * @buffer_records: what the buffers of all XeCores hold together
 * @stride: the records from one anchor to the next
 * @position: the records so far
 * @repeats_until: before this position, a match with an anchor is no evidence
 * @last_ns: when the latest batch was read
 * @steady: the latest run of batches that all repeated themselves
 * @steady.batches: their number
 * @steady.records: the records in all of them
 * @steady.last_record: the hash of the latest record
 * @steady.most_records: the records in the largest
 * @steady.longest_ns: the longest time between two
 * @anchors: a hash table, in which a new anchor replaces the old one
 */
struct gputap_replay {
	__u64 suspect_ns;
	__u32 suspect_batches;
	__u32 buffer_records;
	__u32 stride;
	__u64 position;
	__u64 repeats_until;
	__u64 last_ns;
	struct {
		__u64 batches;
		__u64 records;
		__u64 last_record;
		__u64 most_records;
		__u64 longest_ns;
	} steady;
	struct gputap_replay_anchor anchors[1 << GPUTAP_REPLAY_ANCHOR_BITS];
};

/* Call whenever the unit is enabled. @buffer_bytes is the size of the driver's whole buffer. */
void gputap_replay_init(struct gputap_replay *replay, __u64 buffer_bytes, __u64 now_ns);

/*
 * Call with each batch that has records. The last @reread of its @records are those that a second
 * read gave, right after the first and into the room that was left. Under xe that read is the
 * surest sign: it should give nothing until the driver polls again.
 *
 * Returns true if the batch is a replay: drop it, and end the stream. If it leaves suspect_ns set,
 * end the stream once GPUTAP_REPLAY_SILENCE_NS have passed with no further batch.
 */
bool gputap_replay_found(struct gputap_replay *replay, const void *data, __u32 records,
			 __u32 reread, __u64 now_ns);

#endif /* GPUTAP_PROTOCOL_REPLAY_H */
