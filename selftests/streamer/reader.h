/* SPDX-License-Identifier: MIT */
/* A client of the library on stock xe, and the fixture that runs a test in both modes. */
#ifndef SELFTESTS_STREAMER_READER_H
#define SELFTESTS_STREAMER_READER_H

#include <gputap.h>
#include <string.h>

#include "ring/guest.h"
#include "ring/tally.h"

#define CORES ((size_t)MODEL_XECORES)
#define RECORD ((size_t)MODEL_RECORD_BYTES)
/* The records of the driver's buffer, and of the smallest ring. */
#define CAPACITY (CORES * MODEL_XECORE_RECORDS)

#define NOBODY 65534
#define SLOW_TEST_SECONDS 120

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
extern unsigned char reader_data[CAPACITY * RECORD];

/* Opens a handle of the GPU and finds its stall group. Asks for the smallest ring. */
void reader_find(struct reader *reader, unsigned int gpu, uint32_t mode);
/* The same, and activates the group. */
void reader_init(struct reader *reader, unsigned int gpu, uint32_t mode);
int reader_open(struct reader *reader);
int reader_close(struct reader *reader);
/* Closes all that is open. */
void reader_end(struct reader *reader);

/* Emits so many records on each XeCore, and waits until all that was not dropped can be read. */
void reader_sample(struct reader *reader, uint32_t per_core);
int reader_read(struct reader *reader, uint32_t max_reports, size_t room);
/* Reads until a read gives nothing. Returns the records, or the error of that last read. */
int reader_drain(struct reader *reader);
/* Whether a fresh burst arrives whole, and nothing else does. */
bool reader_works(struct reader *reader);
/* Takes one batch, as gputap_streamer_acquire(), into the tally. */
int reader_take(struct reader *reader, struct gputap_batch *copy);

/* Makes both GPUs idle, so that a test knows of every record. */
void gpus_idle(void);
/* Undoes whatever a test did to the GPUs. */
void gpus_restore(void);
void gpu_reset(unsigned int gpu);
uint32_t gpu_period(unsigned int gpu);
/* Whether any user may open the render node. */
void gpu_share_node(unsigned int gpu, bool share);

int open_fds(void);
/* The memory of all rings. */
uint64_t ring_total_bytes(void);

#define EXPECT_MESSAGE(text)                                \
	EXPECT_NE(NULL, strstr(gputap_last_error(), text))  \
	{                                                   \
		TH_LOG("message: %s", gputap_last_error()); \
	}

/* For a tally that began with the stream. */
#define EXPECT_WHOLE(reader, count)                         \
	do {                                                \
		EXPECT_EQ(count, (reader)->tally.records);  \
		EXPECT_EQ(count, (reader)->info->records);  \
		EXPECT_EQ(0, (reader)->tally.gaps);         \
		EXPECT_EQ(0, (reader)->tally.bad);          \
		EXPECT_EQ(0, (reader)->info->lost_records); \
	} while (0)

/* clang-format off */
#define READER_FIXTURE(name)							\
	FIXTURE(name) { struct reader reader; };				\
	FIXTURE_VARIANT(name) { uint32_t mode; bool ring; };			\
	FIXTURE_VARIANT_ADD(name, ring) { GPUTAP_MODE_RING, true };		\
	FIXTURE_VARIANT_ADD(name, direct) { GPUTAP_MODE_DIRECT, false };	\
	FIXTURE_SETUP(name) { gpus_idle(); reader_init(&self->reader, 0, variant->mode); } \
	FIXTURE_TEARDOWN_PARENT(name) { gpus_restore(); }
/* clang-format on */

#endif
