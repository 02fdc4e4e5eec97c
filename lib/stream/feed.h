/* SPDX-License-Identifier: MIT */
/* A feed is one tile's stream of records, from the module's ring or straight from the driver. */
#ifndef GPUTAP_STREAM_FEED_H
#define GPUTAP_STREAM_FEED_H

#include "metric/model.h"

struct feed_request {
	const struct gputap_source *source;
	struct sampler sampler;
	const struct gputap_oa_info *oa; /* NULL for stalls */
	uint64_t ring_bytes; /* 0: the default */
	uint32_t notify_records; /* at least 1 */
	bool history;
	bool only_join;
	int epoll_fd; /* the feed adds what signals it */
};

/* A place in a stream, by its records and by its losses. */
struct mark {
	uint64_t position;
	uint64_t overflow_total;
	uint64_t lost_buffer_total;
};

struct feed {
	const struct feed_ops *ops;
	const struct gpu *gpu;
	struct gputap_stream_info info;
	uint32_t notify_records; /* in force */
	bool joined;
	struct mark first; /* where the stream stood when this reader began */
};

struct feed_ops {
	/*
	 * Fill in the unread rest of the oldest intact batch, all but its loss, and return 1. Give 0
	 * if nothing waits, or the stream's error once it has ended and nothing is left.
	 */
	int (*peek)(struct feed *feed, struct gputap_batch *batch);
	/* Pass the first @records of what was peeked; false if they may have changed since. */
	bool (*consume)(struct feed *feed, uint64_t records);
	/* The position up to which records can be read now. */
	uint64_t (*head)(struct feed *feed);
	/* For all feeds of a streamer at once, since a tile that waited its turn would overflow. */
	int (*flush)(struct feed *const *feeds, uint32_t count, uint64_t *positions);
	/* Optional: make the epoll set exact. */
	void (*refresh)(struct feed *feed);
	/* Optional: the feed can signal an eventfd by itself. */
	int (*set_eventfd)(struct feed *feed, int eventfd);
	/* Frees the feed, even when it returns an error. */
	int (*close)(struct feed *feed);
};

int ring_feed_open(const struct feed_request *request, struct feed **feed);
int direct_feed_open(const struct feed_request *request, struct feed **feed);

/* feed.c */
void feed_init(struct feed *feed, const struct feed_ops *ops, const struct feed_request *request);
void feed_set_capacity(struct feed *feed, const struct feed_request *request, uint64_t bytes);
int feed_watch(const struct feed_request *request, int fd);
/* The message for a stream that the driver has ended with @err. */
int feed_fail_read(const struct feed *feed, int err);
int feed_fail_unbound(const struct feed *feed);
/* The time without a report that shows an OA unit to have stopped; 0 for stalls. */
uint64_t feed_silence_ns(const struct sampler *sampler);

#endif /* GPUTAP_STREAM_FEED_H */
