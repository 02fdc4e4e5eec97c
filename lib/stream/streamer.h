/* SPDX-License-Identifier: MIT */
/* A streamer: a feed for each tile, behind one notification and one account of loss. */
#ifndef GPUTAP_STREAM_STREAMER_H
#define GPUTAP_STREAM_STREAMER_H

#include "stream/feed.h"
#include "stream/oa_clock.h"

/* Small enough to stay in the cache between the two copies. */
#define BOUNCE_BYTES 32768

struct tile_account {
	struct mark counted; /* up to here, all is in the streamer's totals */
	struct mark delivered; /* the end of what the caller last got */
	uint64_t barrier; /* what was there when some tile failed */

	/* For OA. */
	struct oa_clock clock;
	bool has_previous;
	unsigned char previous[GPUTAP_OA_MAX_REPORT_BYTES] __attribute__((aligned(8)));
};

struct gputap_streamer {
	struct gputap_streamer_info info;
	struct gputap_group *group;
	int epoll_fd;
	struct relay *relay;

	struct feed *feeds[GPUTAP_MAX_TILES];
	const struct gputap_stream_info *streams[GPUTAP_MAX_TILES];
	struct tile_account accounts[GPUTAP_MAX_TILES];
	uint32_t turn; /* the tile to serve first, so that none starves */

	struct gputap_batch batch; /* lent to the caller */
	uint32_t lent_tile;
	bool lent;

	/* The first failure of any tile. It waits until the others have reached their barriers. */
	int error;
	bool error_told;
	char error_message[GPUTAP_MESSAGE_BYTES];

	unsigned char bounce[BOUNCE_BYTES];
};

#endif /* GPUTAP_STREAM_STREAMER_H */
