/* SPDX-License-Identifier: MIT */
/* A streamer: one backend for each tile, with one fd to wait on and common totals of loss. */
#ifndef GPUTAP_STREAM_STREAMER_H
#define GPUTAP_STREAM_STREAMER_H

#include "stream/backend.h"
#include "stream/oa-clock.h"

/* The bounce buffer is small enough to stay in the CPU's cache between its two copies. */
#define BOUNCE_BYTES 32768

struct tile_state {
	struct stream_position counted; /* the streamer's totals include everything before this */
	struct stream_position delivered; /* the end of what the caller last got */
	uint64_t head_at_error; /* the tile's head when any tile first failed */

	/* For OA. */
	struct oa_clock clock;
	bool has_previous; /* @previous is the report just before the next one */
	unsigned char previous[GPUTAP_OA_MAX_REPORT_BYTES] __attribute__((aligned(8)));
};

struct gputap_streamer {
	struct gputap_streamer_info info;
	struct gputap_group *group;
	int epoll_fd;
	struct aio_notifier *notifier;
	char direct_cause[GPUTAP_MESSAGE_BYTES];

	struct stream_backend *backends[GPUTAP_MAX_TILES];
	const struct gputap_stream_info *streams[GPUTAP_MAX_TILES];
	struct tile_state tiles[GPUTAP_MAX_TILES];
	uint32_t next_tile; /* the tile to serve first, so that none starves */

	struct gputap_batch batch; /* handed out by gputap_streamer_acquire() */
	uint32_t acquired_tile;
	bool acquired;

	/*
	 * The first failure of any tile. It is reported once every tile is read to @head_at_error.
	 */
	int error;
	bool error_reported;
	char error_message[GPUTAP_MESSAGE_BYTES];

	unsigned char bounce[BOUNCE_BYTES];
};

#endif /* GPUTAP_STREAM_STREAMER_H */
