/* SPDX-License-Identifier: MIT */
/*
 * Streamers: read the raw records that a GPU's sampling unit writes, through the ring of gputap.ko
 * or directly from the driver.
 *
 * A streamer belongs to one thread at a time. A call that fails returns a negative errno, and
 * gputap_last_error() then gives the cause.
 */
#ifndef GPUTAP_STREAMER_H
#define GPUTAP_STREAMER_H

#include <gputap/groups.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_streamer;

enum gputap_mode {
	GPUTAP_MODE_AUTO = 0, /* the ring if the module can give one, else direct */
	GPUTAP_MODE_RING = 1, /* through gputap.ko: shared, with history */
	GPUTAP_MODE_DIRECT = 2, /* the driver's own file: one reader, a small buffer */
};

/*
 * A stream: the records of one hardware unit on one tile. All of its readers see the same records.
 */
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
	uint64_t period_cycles; /* the sampling period in use */
	uint64_t clock_hz; /* as in gputap_source_info */
	uint64_t ring_bytes; /* 0 in direct mode */
	uint64_t capacity; /* how many unread records it holds before any is lost */
	uint8_t metric_set[16]; /* for OA, as in gputap_oa_info */
	uint64_t start_ns; /* CLOCK_MONOTONIC when it began; 0 in a capture */
};

/*
 * A stream that the module runs, for gputap_device_walk_streams(). If the caller may not join it,
 * reader_count is 0, and only the device, tile and unit of `stream` are known.
 */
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
 * Call @fn, with @context, for each stream that the module runs on @device. Its argument is valid
 * only during that call. Needs no privilege. Without the module there are no streams.
 *
 * Returns the first non-zero result of @fn, which ends the walk; else 0 or a negative errno.
 */
int gputap_device_walk_streams(struct gputap_device *device, gputap_stream_fn fn, void *context);

/* The state of gputap.ko. */
struct gputap_module_info {
	size_t size;
	uint64_t max_ring_bytes; /* the limit for one ring */
	uint64_t max_total_bytes; /* the limit for all rings together */
	uint64_t total_bytes; /* the memory that all rings use now */
};

/*
 * Fill in @info, whose `size` the caller has set.
 *
 * Returns 0, -ENOENT if the module is not loaded, or -EACCES if /dev/gputap may not be opened.
 */
int gputap_module_query(struct gputap_module_info *info);

/* Begin at the oldest intact batch, not at the present. Direct mode has no history to give. */
#define GPUTAP_STREAMER_HISTORY (1u << 0)
/* Only join: -ENOENT unless the module runs the stream already. */
#define GPUTAP_STREAMER_JOIN (1u << 1)

/* A field of 0 takes its default. A streamer that joins a stream gets its period and ring size. */
struct gputap_streamer_opts {
	size_t size;
	uint32_t mode; /* enum gputap_mode */
	uint32_t flags; /* GPUTAP_STREAMER_* */
	/* Rounded to the nearest supported period. Default: the longest, or 1 ms for OA. */
	uint64_t period_cycles;
	uint64_t period_ns; /* the period as a time; set at most one of the two */
	uint64_t ring_bytes; /* for each tile; raised to a power of two that holds two drains */
	uint32_t notify_records; /* ready at this many unread records; default 1 */
	uint32_t tile_mask; /* bit N selects tile N; default: all tiles */
};

struct gputap_streamer_info {
	size_t size;
	uint32_t mode; /* the mode in use: GPUTAP_MODE_RING or GPUTAP_MODE_DIRECT */
	uint32_t joined; /* 1 if a stream was running already */
	/* The option's value, limited to the capacity, and for stalls in direct mode to 4,096. */
	uint32_t notify_records;
	uint32_t stream_count; /* one for each tile */
	const struct gputap_stream_info *const *streams;
	/* Totals since the open, which each read updates. */
	uint64_t records; /* delivered */
	uint64_t lost_records; /* the exact number overwritten before they were read */
	uint64_t hardware_overflows; /* times that the hardware dropped some records */
	uint64_t lost_buffers; /* the overflows that lost a whole OA buffer */
	const char *direct_cause; /* why GPUTAP_MODE_AUTO took direct mode; else NULL */
	/* Once a read or a flush has found a stream ended: when it was last drained with no error. */
	uint64_t end_ns;
};

/*
 * A batch: the records of one drain, which empties the driver's buffer. The driver gives stall
 * records XeCore by XeCore, so they are not in order of time.
 */
struct gputap_batch {
	size_t size;
	const struct gputap_stream_info *stream; /* device, tile and layout */
	const void *data;
	uint64_t records; /* 0 in a batch that only reports loss */
	uint64_t position; /* the records of the stream before this batch */
	uint64_t time_ns; /* CLOCK_MONOTONIC at this drain */
	uint64_t prev_time_ns; /* the same at the previous drain, even if that was empty */
	uint64_t lost_records; /* records just before `position` that this reader missed */
	uint64_t overflows; /* hardware overflows since this reader's last batch */
	uint64_t overflow_total; /* the same since the stream began, `overflows` included */
	/* The rest is for OA. */
	uint64_t lost_buffers; /* how many of `overflows` lost the whole buffer */
	uint64_t lost_buffer_total;
	const void *previous; /* the report before `data`; NULL at the start or after a gap */
	uint64_t last_report_ns; /* CLOCK_MONOTONIC when the GPU took the last one; 0 if empty */
};

/*
 * Start sampling @group on @device, or join the stream that samples it already. The group must be
 * active; see gputap_device_activate(). @opts may be NULL for the defaults.
 *
 * Returns 0 and stores the new streamer in @streamer. A failed call leaves nothing open, and
 * returns -EAGAIN if the group is not active; -EACCES if the caller has no right to observe the
 * GPU; -EBUSY if this device handle has a streamer on the source, the unit runs another metric set,
 * or a program that does not share holds it. gputap_streamer_open(3) lists the other errors.
 */
int gputap_streamer_open(struct gputap_device *device, struct gputap_group *group,
			 const struct gputap_streamer_opts *opts,
			 struct gputap_streamer **streamer);
/*
 * Stop reading and free @s, which may be NULL.
 *
 * Returns 0, the error that ended the stream, or the driver's error in stopping it. @s is freed in
 * every case.
 */
int gputap_streamer_close(struct gputap_streamer *s);
/* Returns the mode, streams and totals of @s. The struct is valid until the close. */
const struct gputap_streamer_info *gputap_streamer_info(const struct gputap_streamer *s);

/*
 * Copy up to @max_reports whole records to @data, without blocking. UINT32_MAX sets no limit.
 * *@size is the size of @data on entry, and the bytes written on return. If *@size is 0 and @data
 * is NULL, nothing is read, and *@size receives the size that @max_reports records need.
 *
 * A streamer on several tiles puts a struct gputap_chunk_header before each tile's records. A read
 * of OA reports stops before a gap (a lost buffer or lost records), so any two adjacent reports in
 * it give a valid delta. The totals of loss rise with the read after the gap.
 *
 * Returns the number of records, which is 0 if none waits; -ENOSPC if @data cannot hold one record;
 * or -EBUSY while a batch is acquired. Loss does not fail a read; see gputap_streamer_info(). A
 * stream that has ended delivers what it holds and then its error: -ENODEV after a GPU reset or an
 * unbind of the driver, -ESHUTDOWN after a suspend.
 */
int gputap_streamer_read_data(struct gputap_streamer *s, uint32_t max_reports, size_t *size,
			      void *data);

/*
 * Get the next batch without a copy and without blocking. *@batch is valid until
 * gputap_streamer_release(). The module never waits for a reader, so it may overwrite the records
 * meanwhile: trust what you derive from them only once the release has succeeded.
 *
 * Returns 1 with a batch, 0 if none waits, -EBUSY if one is acquired already, or the error of a
 * stream that has ended, as gputap_streamer_read_data() does.
 */
int gputap_streamer_acquire(struct gputap_streamer *s, const struct gputap_batch **batch);
/*
 * Give back the batch from gputap_streamer_acquire().
 *
 * Returns 0 if its records were intact, or -EINVAL if no batch is acquired. -ESTALE means that they
 * were overwritten and count as lost: discard all that you derived from them.
 */
int gputap_streamer_release(struct gputap_streamer *s);

/*
 * Wait until everything that was sampled before this call can be read. @positions is NULL, or an
 * array with an element for each of the streamer's streams. It receives the position, as in
 * gputap_batch, at which that data ends. No batch spans such a position.
 *
 * Returns 0; the error of a stream that has ended, with @positions filled in all the same; or in
 * direct mode -ENOSPC, after many flushes with no read in between.
 */
int gputap_streamer_flush(struct gputap_streamer *s, uint64_t *positions);

/*
 * Returns an fd to wait on with poll(), epoll or io_uring. Do not read or close it. It is readable
 * while a tile has `notify_records` unread or its stream has ended, and also when so many small
 * batches are unread that more would cause loss.
 */
int gputap_streamer_fd(const struct gputap_streamer *s);
/* Returns 1 if the fd of @s is readable, 0 if not, or a negative errno. Consumes no records. */
int gputap_streamer_ready(struct gputap_streamer *s);
/*
 * Also signal @eventfd when @s becomes ready, in place of any earlier one; -1 sets none. The caller
 * still owns it. When it fires, read it, and then read the streamer until that is empty.
 *
 * Returns 0; -EBADF or -EINVAL if @eventfd is not an open eventfd; or in direct mode -ENOSYS if the
 * kernel has no AIO.
 */
int gputap_streamer_set_eventfd(struct gputap_streamer *s, int eventfd);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_STREAMER_H */
