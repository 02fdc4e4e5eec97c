/* SPDX-License-Identifier: MIT */
/*
 * A backend gives one tile's stream of records: from the module's ring (ring-backend.c), or
 * straight from the driver's file (direct-backend.c).
 */
#ifndef GPUTAP_STREAM_BACKEND_H
#define GPUTAP_STREAM_BACKEND_H

#include "metric/model.h"

/* What to open. */
struct backend_request {
	const struct gputap_source *source;
	struct sampler sampler;
	const struct gputap_oa_info *oa; /* NULL for stalls */
	uint64_t ring_bytes; /* 0: the default */
	uint32_t notify_records; /* at least 1 */
	bool history;
	bool join_only;
	int epoll_fd; /* the backend adds the fds that show it is ready */
};

/* A place in a stream: the records, overflows and lost OA buffers before it. */
struct stream_position {
	uint64_t position;
	uint64_t overflow_total;
	uint64_t lost_buffer_total;
};

struct stream_backend {
	const struct backend_ops *ops;
	const struct gpu *gpu;
	struct gputap_stream_info info;
	uint32_t notify_records; /* the request's count, limited to the capacity */
	bool joined; /* the stream was running already */
	struct stream_position start; /* where the stream stood when this reader began */
	uint64_t end_ns; /* once a call has given the stream's error: its last good drain */
};

struct backend_ops {
	/*
	 * Describe the unread part of the oldest intact batch, except for its counts of loss, and
	 * return 1. Return 0 if nothing waits, or the stream's error if it has ended and nothing is
	 * left.
	 */
	int (*peek)(struct stream_backend *backend, struct gputap_batch *batch);
	/* Advance past @records of the peeked batch. False if they were overwritten since. */
	bool (*consume)(struct stream_backend *backend, uint64_t records);
	/* The stream's position, in records, up to which data can be read now. */
	uint64_t (*head)(struct stream_backend *backend);
	/*
	 * Flush all backends of a streamer in one call: in direct mode a tile would overflow while
	 * it waited for another's flush.
	 */
	int (*flush)(struct stream_backend *const *backends, uint32_t count, uint64_t *positions);
	/* Optional: update the fds in the epoll set, for gputap_streamer_ready(). */
	void (*refresh)(struct stream_backend *backend);
	/* Optional: signal @eventfd too. Without this, the streamer uses an aio_notifier. */
	int (*set_eventfd)(struct stream_backend *backend, int eventfd);
	/* Frees the backend, even when it returns an error. */
	int (*close)(struct stream_backend *backend);
};

int ring_backend_open(const struct backend_request *request, struct stream_backend **backend);
int direct_backend_open(const struct backend_request *request, struct stream_backend **backend);

/* Helpers for both backends, in backend.c. */
void backend_init(struct stream_backend *backend, const struct backend_ops *ops,
		  const struct backend_request *request);
void backend_set_capacity(struct stream_backend *backend, const struct backend_request *request,
			  uint64_t bytes);
/* Add @fd to the streamer's epoll set. */
int backend_watch(const struct backend_request *request, int fd);
/* Set the message for a stream that the driver ended with @err, and return @err. */
int backend_fail_read(const struct stream_backend *backend, int err);
int backend_fail_unbound(const struct stream_backend *backend);

#endif /* GPUTAP_STREAM_BACKEND_H */
