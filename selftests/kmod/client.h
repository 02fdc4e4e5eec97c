/* SPDX-License-Identifier: MIT */
/*
 * A reader of /dev/gputap, written from Documentation/ring.md and sharing no code with the library.
 * Calls that return an int give a negative errno on failure.
 */
#ifndef SELFTESTS_KMOD_CLIENT_H
#define SELFTESTS_KMOD_CLIENT_H

#include "common/guest.h"
#include "common/tally.h"

/* The sizes of a ring. A zero stands for those of a tiny one, which only bursts fit into. */
struct shape {
	uint64_t data_bytes;
	uint64_t read_max;
	uint64_t interval_ns;
	uint32_t batch_count;
};

#define TINY_DATA_BYTES (256 * KIB)
#define TINY_READ_MAX (64 * KIB)
#define TINY_BATCHES 256
/* With its header and descriptors. */
#define TINY_RING_BYTES (PAGE_BYTES + TINY_BATCHES * 64ULL + TINY_DATA_BYTES)
#define DEFAULT_INTERVAL_NS (5 * NS_PER_MS)

extern const struct shape tiny;

/* A ring that takes the driver's whole buffer in one read, and holds seconds of the default rate. */
struct shape roomy(void);

struct client {
	int fd;
	unsigned int unit;
	struct gputap_ring_params params;
	const struct gputap_ring_header *header;
	struct gputap_reader_page *page;

	struct gputap_ring_position at; /* from the last START, FLUSH or STOP */
	uint64_t seq;
	uint64_t record;

	uint64_t lost;
	uint64_t hw_events;
	uint64_t flagged; /* batches */
	struct tally tally;
};

int tap_open(void);
int tap_call(int fd, unsigned long command, void *arg);
struct gputap_ioc_info tap_info(void);
/* The members of a unit's running stream; 0 if there is none. */
int tap_members(unsigned int unit);

/* Good arguments. The first opens the two files, and returns the driver's error. */
int attach_args(struct gputap_ioc_attach *args, unsigned int unit, struct shape shape);
void attach_args_close(const struct gputap_ioc_attach *args);
/* The result has an open DRM file, and points to @call. */
struct gputap_ioc_open open_args(unsigned int unit, struct shape shape, struct open_ioctl *call);
/* The result has no DRM file, which only root can do without. */
struct gputap_ioc_join join_args(unsigned int unit);

/* These leave the client mapped and stopped, or closed if they fail. */
int client_publish_args(struct client *client, unsigned int unit, struct gputap_ioc_attach *args);
int client_publish(struct client *client, unsigned int unit, struct shape shape);
int client_join_with(struct client *client, unsigned int unit, int drm_fd);
int client_join(struct client *client, unsigned int unit);
int client_join_or_publish(struct client *client, unsigned int unit, struct shape shape);
void client_close(struct client *client);

int client_start(struct client *client, uint32_t flags);
int client_flush(struct client *client);
int client_stop(struct client *client);
int client_leave(struct client *client);
int client_notify(struct client *client, uint64_t watermark, int eventfd);

uint32_t client_state(const struct client *client);
uint64_t client_data_head(const struct client *client);
uint64_t client_batch_head(const struct client *client);

/* The protocol's steps: the next descriptor if one waits, its bytes, and the test of them. */
bool client_next(struct client *client, struct gputap_ring_batch *batch);
const void *client_data(const struct client *client, const struct gputap_ring_batch *batch);
bool client_intact(const struct client *client, const struct gputap_ring_batch *batch);

/* Tallies all that waits, and returns the records delivered since START. */
uint64_t client_drain(struct client *client);
/* Drains until at least so many were delivered since START, and says whether they were. */
bool client_collect(struct client *client, uint64_t records);
/* Has the unit emit records, and waits until they are in the ring. The client must be started. */
bool client_feed(struct client *client, uint32_t records_per_core);

/* Whether a new stream on an idle unit delivers a burst. */
bool unit_streams(unsigned int unit);

#endif
