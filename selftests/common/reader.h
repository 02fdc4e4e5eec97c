/* SPDX-License-Identifier: MIT */
/* A client of the library, which tallies the stall records that it reads. */
#ifndef SELFTESTS_COMMON_READER_H
#define SELFTESTS_COMMON_READER_H

#include <gputap.h>

#include "guest.h"
#include "tally.h"

struct reader {
	unsigned int gpu;
	struct gputap_streamer_opts opts;
	struct gputap_device *device;
	struct gputap_group *group;
	struct gputap_streamer *s;
	const struct gputap_streamer_info *info;
	struct tally tally; /* of all that was delivered since the open */
	size_t bytes; /* of the latest read */
};

/* What the latest read gave. */
extern char reader_data[UNITS * (CHUNK_HEADER + CAPACITY * RECORD)];

/* Opens nothing. The options ask for the smallest ring, which is the quickest to make. */
void reader_init(struct reader *reader, unsigned int gpu, uint32_t mode);

/*
 * Each of these does the one before it if need be, and returns the library's first error: open a
 * handle of the GPU and find its stall group, activate that, open a streamer.
 */
int reader_find(struct reader *reader);
int reader_activate(struct reader *reader);
int reader_open(struct reader *reader);

int reader_close(struct reader *reader);
/* Closes all that is open. */
void reader_end(struct reader *reader);

/* Waits until all that the units have made and not dropped can be read. */
void reader_settle(struct reader *reader);
/* Emits that many records on each XeCore of each tile, and waits until they can be read. */
void reader_sample(struct reader *reader, uint32_t per_core);

int reader_read(struct reader *reader, uint32_t max_reports, size_t room);
int reader_read_all(struct reader *reader);
/* Reads until a read gives nothing. Returns the records, or the error of that last read. */
int reader_drain(struct reader *reader);
/* Reads until a read fails, and returns its error; 0 if none does in time. */
int reader_read_to_end(struct reader *reader);
/* Takes one batch, as gputap_streamer_acquire(), into the tally. */
int reader_take(struct reader *reader, struct gputap_batch *copy);
/* Whether a fresh burst arrives whole from each tile, and nothing else does. */
bool reader_works(struct reader *reader);

/* The memory of all rings. */
uint64_t ring_total_bytes(void);

/* For a tally that began with the stream. */
#define EXPECT_WHOLE(reader, count)                         \
	do {                                                \
		EXPECT_EQ(count, (reader)->tally.records);  \
		EXPECT_EQ(count, (reader)->info->records);  \
		EXPECT_EQ(0, (reader)->tally.gaps);         \
		EXPECT_EQ(0, (reader)->tally.bad);          \
		EXPECT_EQ(0, (reader)->info->lost_records); \
	} while (0)

/* A fixture that runs each test in both modes, on idle units. */
/* clang-format off */
#define READER_FIXTURE(name)								\
	FIXTURE(name) { struct reader reader; };					\
	FIXTURE_VARIANT(name) { uint32_t mode; bool ring; };				\
	FIXTURE_VARIANT_ADD(name, ring) { GPUTAP_MODE_RING, true };			\
	FIXTURE_VARIANT_ADD(name, direct) { GPUTAP_MODE_DIRECT, false };		\
	FIXTURE_SETUP(name) { units_idle(); reader_init(&self->reader, 0, variant->mode); } \
	FIXTURE_TEARDOWN_PARENT(name) { units_restore(); }
/* clang-format on */

#endif
