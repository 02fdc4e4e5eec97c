/* SPDX-License-Identifier: MIT */
/* Streams of records, through the module's ring or directly. */
#ifndef GPUTAP_STREAMER_H
#define GPUTAP_STREAMER_H

#include <gputap/groups.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_streamer;

enum gputap_mode {
	GPUTAP_MODE_AUTO = 0, /* the ring if /dev/gputap is there, else direct */
	GPUTAP_MODE_RING = 1, /* through gputap.ko: shared, with history */
	GPUTAP_MODE_DIRECT = 2, /* the driver's own file: one reader, a small buffer */
};

/* One run of one unit on one tile. Readers of the same stream see the same records. */
struct gputap_stream_info {
	size_t size;
	uint8_t uuid[16];
	struct gputap_address device;
	uint32_t pci_id;
	uint32_t tile;
	uint32_t unit; /* enum gputap_unit */
	uint32_t layout; /* enum gputap_layout, or for OA enum gputap_oa_format */
	uint32_t record_bytes;
	uint32_t mode; /* GPUTAP_MODE_RING or GPUTAP_MODE_DIRECT */
	uint64_t period_cycles; /* the period in force */
	uint64_t clock_hz; /* as in gputap_source_info */
	uint64_t ring_bytes; /* 0 in direct mode */
	uint64_t capacity; /* the records that can wait without loss */
	uint8_t metric_set[16]; /* for OA, as in gputap_oa_info */
	uint64_t start_ns; /* CLOCK_MONOTONIC when it began; 0 in a capture */
};

/* A stream that the module runs, for gputap_device_walk_streams(). */
struct gputap_running_stream {
	size_t size;
	const struct gputap_stream_info *stream;
	uint64_t records; /* since the stream began */
	uint64_t overflows;
	uint32_t reader_count;
	const int32_t *reader_pids; /* 0 for a process outside the caller's PID namespace */
	/* The name of an OA stream's metric set, or else its UUID; "" for stalls. */
	const char *set;
};

typedef int (*gputap_stream_fn)(const struct gputap_running_stream *running, void *context);

/*
 * Call @fn for each stream that the module runs on the device, and return its first non-zero
 * result. Needs no privilege. Without the module there are none.
 */
int gputap_device_walk_streams(struct gputap_device *device, gputap_stream_fn fn, void *context);

/* The state of gputap.ko. */
struct gputap_module_info {
	size_t size;
	uint64_t max_ring_bytes;
	uint64_t max_total_bytes;
	uint64_t total_bytes; /* of all rings now */
};

/* Fill in @info, whose `size` the caller has set. -ENOENT if the module is not loaded. */
int gputap_module_query(struct gputap_module_info *info);

/* Begin at the oldest intact batch, not at the present. Direct mode has no history to give. */
#define GPUTAP_STREAMER_HISTORY (1u << 0)
/* Only join: -ENOENT unless the module runs the stream already. */
#define GPUTAP_STREAMER_JOIN (1u << 1)

/* A streamer that joins a running stream takes the period and the ring as they are. */
struct gputap_streamer_opts {
	size_t size;
	uint32_t mode; /* enum gputap_mode */
	uint32_t flags; /* GPUTAP_STREAMER_* */
	uint64_t period_cycles; /* becomes the nearest on offer; default: slowest, or 1 ms for OA */
	uint64_t period_ns; /* the same as a time; set at most one of the two */
	uint64_t ring_bytes; /* for each tile; raised to a power of two that holds two drains */
	uint32_t notify_records; /* default 1; at most the capacity */
	uint32_t tile_mask; /* default: all tiles */
};

struct gputap_streamer_info {
	size_t size;
	uint32_t mode; /* the one taken: GPUTAP_MODE_RING or GPUTAP_MODE_DIRECT */
	uint32_t joined; /* 1 if a stream was running already */
	uint32_t notify_records; /* in force */
	uint32_t stream_count; /* one for each tile */
	const struct gputap_stream_info *const *streams;
	/* These rise with each read. */
	uint64_t records; /* delivered */
	uint64_t lost_records; /* overwritten in the ring before this reader came: exact */
	uint64_t hardware_overflows; /* events; the hardware gives no amount */
	uint64_t lost_buffers; /* those in which OA lost its whole buffer, not just a report */
};

/* What one drain of the driver's buffer gave. Stall records are ordered by XeCore, not by time. */
struct gputap_batch {
	size_t size;
	const struct gputap_stream_info *stream; /* device, tile and layout */
	const void *data;
	uint64_t records; /* 0 in a batch that only reports loss */
	uint64_t position; /* the records of the stream before this batch */
	uint64_t time_ns; /* CLOCK_MONOTONIC at this drain */
	uint64_t prev_time_ns; /* and at the one before, which may have found nothing */
	uint64_t lost_records; /* this reader missed the ones just before `position` */
	uint64_t overflows; /* hardware overflows since this reader's last batch */
	uint64_t overflow_total; /* and since the stream began, those included */
	/* The rest is for OA. */
	uint64_t lost_buffers; /* of `overflows`, those that lost the buffer before these reports */
	uint64_t lost_buffer_total;
	const void *previous; /* the report before these; NULL at the start and after a break */
	uint64_t last_report_ns; /* CLOCK_MONOTONIC when the GPU took the last one; 0 if empty */
};

/*
 * Start sampling @group, which must be active, or join the stream that samples it already. @opts
 * may be NULL. A failed call leaves nothing behind.
 *
 * -EAGAIN: the group is not active. -EBUSY: this device handle has a streamer on the source, the
 * unit runs another metric set, or a program that does not share holds it. -EACCES: no right to
 * observe.
 */
int gputap_streamer_open(struct gputap_device *device, struct gputap_group *group,
			 const struct gputap_streamer_opts *opts,
			 struct gputap_streamer **streamer);
/* Frees everything, even when it reports an error of the driver. */
int gputap_streamer_close(struct gputap_streamer *s);
const struct gputap_streamer_info *gputap_streamer_info(const struct gputap_streamer *s);

/*
 * With *size == 0 and null @data, store the size that @max_reports records need and read nothing.
 * Otherwise copy whole records up to the smaller of the two limits, store the bytes written and
 * return the number of records. UINT32_MAX sets no limit on that number. Never blocks. A streamer
 * on several tiles writes chunks. A read of OA reports ends before a lost buffer or lost records,
 * so that no pair within it spans one; the totals of loss rise with the read after it.
 *
 * Loss does not fail a read; see gputap_streamer_info(). A stream that has ended delivers what it
 * holds and then its error: -ENODEV after a reset or an unbind, -ESHUTDOWN after a suspend.
 */
int gputap_streamer_read_data(struct gputap_streamer *s, uint32_t max_reports, size_t *size,
			      void *data);

/*
 * Lend the next batch without a copy: 1 and the batch, 0 if none waits, or an error as above.
 * The writer waits for nobody, so the bytes can change while you hold them. Release then gives
 * -ESTALE and counts them as lost: discard all that you derived from them. Until the release,
 * another acquire or a read gives -EBUSY.
 */
int gputap_streamer_acquire(struct gputap_streamer *s, const struct gputap_batch **batch);
int gputap_streamer_release(struct gputap_streamer *s);

/*
 * Return once all that was sampled before the call can be read. @positions, unless NULL, receives
 * the position of the cut in each of the streamer's streams, also when one has ended and its error
 * is returned. No batch spans a cut.
 */
int gputap_streamer_flush(struct gputap_streamer *s, uint64_t *positions);

/*
 * The streamer's own fd for poll(), epoll or io_uring. It is readable while a tile has the
 * notification count waiting or has ended, and when so many small batches wait that more would
 * be lost.
 */
int gputap_streamer_fd(const struct gputap_streamer *s);
/* The same question, with no wait and nothing consumed: 1 or 0. */
int gputap_streamer_ready(struct gputap_streamer *s);
/*
 * Also signal an eventfd, which stays the caller's; -1 detaches it. When it fires, read it, and
 * then read the streamer until that is empty.
 */
int gputap_streamer_set_eventfd(struct gputap_streamer *s, int eventfd);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_STREAMER_H */
