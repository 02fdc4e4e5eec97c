/* SPDX-License-Identifier: MIT */
/*
 * libgputap: devices, their metrics, and streams of samples.
 *
 * Errors. A function that can fail returns a negative errno, and leaves a message that names the
 * cause and any cure for gputap_last_error(). The library never prints and never exits.
 *
 * Lists. A function that takes (count, items) stores the total when *count is 0. Otherwise it
 * fills in the first min(*count, total) items and stores that number.
 *
 * Structures. One that begins with `size` can grow at its end. When you pass one in, zero it and
 * set `size` to its sizeof; a zero field asks for the default. One that the library hands out is
 * read-only, and lives as long as the object that it describes.
 *
 * Threads. Devices, sources, groups and metrics are safe from any thread. A streamer or a set of
 * sums belongs to one thread at a time. No object survives fork() into the child.
 */
#ifndef GPUTAP_H
#define GPUTAP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_device;
struct gputap_source;
struct gputap_group;
struct gputap_metric;
struct gputap_streamer;
struct gputap_sums;
struct gputap_counter;
struct gputap_queries;
struct gputap_query_pool;
struct gputap_query;

/* The message of this thread's latest failure; valid until the thread's next call. */
const char *gputap_last_error(void);

/* The library's release, such as "0.1.0". */
const char *gputap_version(void);

/*
 * Under `gputap record`, begin the phase of that name, or with NULL end it; `report --phase` selects
 * it. This waits for a flush, so wait for your GPU work first. With no recorder it does nothing.
 */
void gputap_mark(const char *phase);

/*
 * Stall records
 */

#define GPUTAP_STALL_RECORD_BYTES 64
#define GPUTAP_MAX_TILES 16
/* The most distinct IPs in one set of sums. */
#define GPUTAP_MAX_IPS (1u << 24)

enum gputap_layout {
	GPUTAP_LAYOUT_PVC = 1, /* Ponte Vecchio */
	GPUTAP_LAYOUT_XE2 = 2, /* Xe2 and Xe3 */
	GPUTAP_LAYOUT_XE3P = 3,
};

enum gputap_stall {
	GPUTAP_STALL_ACTIVE,
	GPUTAP_STALL_TDR, /* not on Ponte Vecchio */
	GPUTAP_STALL_OTHER,
	GPUTAP_STALL_CONTROL,
	GPUTAP_STALL_PIPE,
	GPUTAP_STALL_SEND,
	GPUTAP_STALL_DIST,
	GPUTAP_STALL_SBID,
	GPUTAP_STALL_SYNC,
	GPUTAP_STALL_INST_FETCH,
	GPUTAP_STALL_COUNTS,
};

/* Room for the counts of later hardware; slots that a layout lacks are 0. */
#define GPUTAP_STALL_SLOTS 12

struct gputap_stall_row {
	uint64_t ip; /* the record's field: ip << 3 is a byte offset */
	uint64_t count[GPUTAP_STALL_SLOTS]; /* by enum gputap_stall */
};

/* "pvc", "xe2" or "xe3p"; NULL for an unknown layout. */
const char *gputap_layout_name(enum gputap_layout layout);
/* The reverse, in any letter case. */
int gputap_layout_parse(const char *name, enum gputap_layout *layout);
/* Whether records of @layout hold the count @stall: 1 or 0. */
int gputap_layout_has(enum gputap_layout layout, enum gputap_stall stall);
/* A count's short name, such as "inst_fetch"; NULL for an unknown one. */
const char *gputap_stall_name(enum gputap_stall stall);

/*
 * Sums by IP. They do not depend on the order of the records, or on how these are cut into calls.
 * Memory follows the number of distinct IPs.
 */
int gputap_sums_create(enum gputap_layout layout, struct gputap_sums **sums);
void gputap_sums_destroy(struct gputap_sums *sums);
/* Empty the sums, and keep their memory. */
void gputap_sums_reset(struct gputap_sums *sums);
/*
 * -EINVAL, with nothing added, unless @bytes is whole records. After -E2BIG (more than
 * GPUTAP_MAX_IPS) or -ENOMEM, only a leading part has been added.
 */
int gputap_sums_add_records(struct gputap_sums *sums, const void *data, size_t bytes);
/* As above, and -EOVERFLOW if a sum would pass 64 bits. */
int gputap_sums_add_rows(struct gputap_sums *sums, const struct gputap_stall_row *rows,
			 size_t count);
/* Add all rows of @from, without the cost of sorting them. */
int gputap_sums_merge(struct gputap_sums *sums, const struct gputap_sums *from);
/* One row for each IP, in rising order, valid until @sums changes. */
const struct gputap_stall_row *gputap_sums_rows(struct gputap_sums *sums, size_t *count);
/* The hardware overflows that the added records flag. Only Ponte Vecchio's can. */
uint64_t gputap_sums_overflows(const struct gputap_sums *sums);

/* Data from several tiles is a series of chunks: this header, then that tile's records. */
#define GPUTAP_CHUNK_MAGIC 0xfeedbcbau

struct gputap_chunk_header {
	uint32_t magic;
	uint32_t bytes; /* of the records that follow */
	uint32_t tile;
	uint32_t reserved;
};

/* -EINVAL for a wrong magic, a tile from @tiles on, or a length that is not whole records. */
int gputap_chunk_check(const struct gputap_chunk_header *header, uint32_t tiles,
		       uint32_t record_bytes);

/*
 * OA reports: snapshots of counters that run freely, and so mean something only as differences
 */

enum gputap_oa_format {
	GPUTAP_OA_A45_B8_C8 = 1,
	GPUTAP_OA_A32U40_A4U32_B8_C8 = 2,
	GPUTAP_OA_A24U40_A14U32_B8_C8 = 3,
	GPUTAP_OA_MPEC8U32_B8_C8 = 4, /* media units */
	GPUTAP_OA_PEC64U64 = 5,
};

#define GPUTAP_OA_MAX_REPORT_BYTES 640
#define GPUTAP_OA_DELTAS 96

/* Differences summed over pairs of consecutive reports. Zero it to begin; two of them add up. */
struct gputap_oa_deltas {
	uint64_t pairs; /* with none, nothing was measured */
	/* Timestamp ticks, GPU clocks (0 where the format has none), then the banks in order. */
	uint64_t delta[GPUTAP_OA_DELTAS];
};

/* Such as "PEC64u64", and the size of a report; NULL and 0 for an unknown format. */
const char *gputap_oa_format_name(enum gputap_oa_format format);
uint32_t gputap_oa_report_bytes(enum gputap_oa_format format);
/* A report's raw timestamp: 32 bits wide in the formats of 256 bytes. */
uint64_t gputap_oa_timestamp(enum gputap_oa_format format, const void *report);
/*
 * Add each pair of consecutive reports to @deltas, every counter modulo its width. @previous is the
 * report just before @data, or NULL if there is none or a loss lies between. -EINVAL, with nothing
 * added, unless @bytes is whole reports.
 */
int gputap_oa_accumulate(enum gputap_oa_format format, const void *previous, const void *data,
			 size_t bytes, struct gputap_oa_deltas *deltas);

#define GPUTAP_MAX_CORES 128

enum gputap_oa_driver {
	GPUTAP_OA_DRIVER_XE = 1,
	GPUTAP_OA_DRIVER_I915 = 2,
};

/* What metric equations need to know of a GPU. The rest follows from its PCI id. */
struct gputap_oa_device {
	size_t size;
	uint64_t timestamp_hz; /* of the raw timestamps in reports */
	uint64_t media_timestamp_hz; /* the same for its media units; 0 if it has none */
	uint64_t min_hz;
	uint64_t max_hz;
	uint32_t pci_id;
	uint32_t revision;
	uint32_t driver; /* enum gputap_oa_driver */
	uint32_t compute_engines;
	uint32_t copy_engines;
	uint32_t l3_banks;
	/*
	 * The EUs of each core (subslice) as a mask, 0 for an absent one. Core n of slice s is at
	 * s * cores_per_slice + n. That is 0 if the driver puts all cores in one row.
	 */
	uint32_t cores_per_slice;
	uint32_t reserved;
	uint16_t core_eus[GPUTAP_MAX_CORES];
};

/*
 * Devices
 */

/* A PCI address, such as "0000:03:00.0". */
struct gputap_address {
	char text[16];
};

struct gputap_device_info {
	size_t size;
	struct gputap_address address;
	const char *name; /* the GPU's family, such as "Lunar Lake" */
	const char *driver; /* "" if none is bound */
	const char *node; /* the render node; "" if there is none */
	uint32_t pci_id;
	uint32_t tiles;
};

/* This machine's GPUs in order of address: Intel's, with or without a driver, and amdgpu's. */
int gputap_device_list(uint32_t *count, struct gputap_address *addresses);
/*
 * @name is a PCI address, with or without its domain, or a DRM node ("card0",
 * "/dev/dri/renderD128"). A GPU that cannot be sampled opens too: its sources say why not.
 */
int gputap_device_open(const char *name, struct gputap_device **device);

struct gputap_device_opts {
	size_t size;
	/* The folder of metric XML. Default: $GPUTAP_METRICS, or else the installed one. */
	const char *metrics_dir;
};

int gputap_device_open_opts(const char *name, const struct gputap_device_opts *opts,
			    struct gputap_device **device);
/* Close the device's streamers first. User groups that are left are destroyed with it. */
void gputap_device_close(struct gputap_device *device);
const struct gputap_device_info *gputap_device_info(const struct gputap_device *device);

/*
 * Sources, groups and metrics. Their handles stay the same until the device is closed. Listing
 * them opens no stream and needs no privilege.
 */

#define GPUTAP_SAMPLING_TIME (1u << 0)
#define GPUTAP_SAMPLING_EVENT (1u << 1)

/* The stall source's name, and that of its one group. */
#define GPUTAP_STALL_SOURCE "stall"
#define GPUTAP_STALL_GROUP "EuStallSampling"
/* The OA source has a group for each metric set. It reads the XML when they are first asked for. */
#define GPUTAP_OA_SOURCE "oa"

enum gputap_unit {
	GPUTAP_UNIT_STALL = 1,
	GPUTAP_UNIT_OA = 2,
};

struct gputap_source_info {
	size_t size;
	const char *name;
	const char *description;
	uint32_t unit; /* enum gputap_unit */
	int32_t status; /* 0, or the negative errno that makes the source unavailable */
	const char *problem; /* cause and cure of a non-zero status, else "" */
	uint32_t layout; /* enum gputap_layout; for OA, the GPU's usual enum gputap_oa_format */
	uint32_t period_count;
	/* The periods on offer, rising. For OA they end before a counter could wrap unseen. */
	const uint64_t *period_cycles;
	/* Converts periods: the highest GPU frequency, or 0 if unknown; for OA, the timestamp's. */
	uint64_t clock_hz;
};

/* What an OA group has beyond gputap_group_info. */
struct gputap_oa_info {
	size_t size;
	const char *set; /* the metric set whose registers serve it; "" for an empty user group */
	const char *uuid_text; /* of those registers */
	uint8_t uuid[16];
	uint32_t format; /* enum gputap_oa_format */
	uint32_t graphics_version; /* times 100, such as 1255 */
	uint64_t timestamp_hz; /* of its unit */
	const struct gputap_oa_device *device;
};

struct gputap_group_info {
	size_t size;
	const char *name;
	const char *description;
	uint32_t sampling; /* GPUTAP_SAMPLING_* */
	uint32_t domain; /* one group of a domain can be active at a time */
	uint32_t metric_count;
	uint32_t predefined;
};

enum gputap_metric_type {
	GPUTAP_METRIC_IP = 1,
	GPUTAP_METRIC_EVENT = 2,
	GPUTAP_METRIC_DURATION = 3,
	GPUTAP_METRIC_THROUGHPUT = 4,
	GPUTAP_METRIC_RATIO = 5,
};

enum gputap_value_type {
	GPUTAP_VALUE_U64 = 1,
	GPUTAP_VALUE_DOUBLE = 2,
};

union gputap_value {
	uint64_t u64;
	double f64;
};

struct gputap_metric_info {
	size_t size;
	const char *name;
	const char *description;
	const char *component;
	const char *unit;
	uint32_t type; /* enum gputap_metric_type */
	uint32_t value_type; /* enum gputap_value_type */
};

/* Every source, the unavailable ones too. */
int gputap_device_sources(struct gputap_device *device, uint32_t *count,
			  struct gputap_source **sources);
/* The source of that name; if it is unavailable, its status and problem are the error. */
int gputap_device_find_source(struct gputap_device *device, const char *name,
			      struct gputap_source **source);
/* The groups of the available sources. */
int gputap_device_groups(struct gputap_device *device, uint32_t *count,
			 struct gputap_group **groups);
/* The group of exactly that name that offers @sampling, or -ENOENT. */
int gputap_device_find_group(struct gputap_device *device, const char *name, uint32_t sampling,
			     struct gputap_group **group);
/*
 * Replace the device's list of active groups; the hardware is programmed on first use. Changes
 * nothing if it fails: -EINVAL for two groups of one domain or one of another device, -EBUSY if
 * a streamer uses a group that the new list lacks.
 */
int gputap_device_activate(struct gputap_device *device, uint32_t count,
			   struct gputap_group *const *groups);

const struct gputap_source_info *gputap_source_info(const struct gputap_source *source);
int gputap_source_groups(struct gputap_source *source, uint32_t *count,
			 struct gputap_group **groups);
/* For each group that is missing from that list since its definition is faulty: place and cause. */
int gputap_source_faults(struct gputap_source *source, uint32_t *count, const char **messages);
/* Make an empty user group. -EOPNOTSUPP from a source that has none, as the stall source. */
int gputap_source_create_group(struct gputap_source *source, const char *name, uint32_t sampling,
			       struct gputap_group **group);

/* The predefined stall group of a layout, with no device: it calculates, and nothing more. */
int gputap_group_from_layout(enum gputap_layout layout, struct gputap_group **group);
/*
 * An OA source with no device, for a GPU that @variables describes: its groups calculate, and
 * cannot be activated. @path is an XML file, a folder to choose one from, or NULL as in
 * gputap_device_opts. Closing it frees its groups.
 */
int gputap_source_open_oa(const struct gputap_oa_device *variables, const char *path,
			  struct gputap_source **source);
void gputap_source_close(struct gputap_source *source);
/* As gputap_device_find_group(), within one source. The message suggests near names. */
int gputap_source_find_group(struct gputap_source *source, const char *name, uint32_t sampling,
			     struct gputap_group **group);
/* The metric of exactly that name, or -ENOENT with near names in the message. */
int gputap_group_find_metric(struct gputap_group *group, const char *name,
			     struct gputap_metric **metric);
/* NULL for a group that is not OA. */
const struct gputap_oa_info *gputap_group_oa_info(const struct gputap_group *group);
/*
 * An OA group's metrics, equations and device variables as text, which the caller frees; and a
 * user group with no device made from such text, to be freed with gputap_group_destroy(). That one
 * is named after the set of its first metric.
 */
int gputap_group_save(const struct gputap_group *group, char **text);
int gputap_group_restore(const char *text, size_t bytes, struct gputap_group **group);
const struct gputap_group_info *gputap_group_info(const struct gputap_group *group);
struct gputap_source *gputap_group_source(const struct gputap_group *group);
int gputap_group_metrics(struct gputap_group *group, uint32_t *count,
			 struct gputap_metric **metrics);
/*
 * These four give -EOPNOTSUPP for a predefined group, and -EBUSY for an active one. A user group
 * takes metrics of its source that one register configuration can serve, else -EINVAL. It must be
 * closed after each change and before activation, and an empty one cannot be (-EAGAIN).
 */
int gputap_group_close(struct gputap_group *group);
int gputap_group_add_metric(struct gputap_group *group, struct gputap_metric *metric);
int gputap_group_remove_metric(struct gputap_group *group, struct gputap_metric *metric);
int gputap_group_destroy(struct gputap_group *group);

const struct gputap_metric_info *gputap_metric_info(const struct gputap_metric *metric);
struct gputap_source *gputap_metric_source(const struct gputap_metric *metric);

enum gputap_calculation {
	GPUTAP_CALCULATE_VALUES = 0,
	GPUTAP_CALCULATE_MAX = 1, /* -EOPNOTSUPP for stall data */
};

struct gputap_calculate_opts {
	size_t size;
	uint32_t calculation; /* enum gputap_calculation */
	uint32_t tiles; /* 0: the data is bare records. Else it is chunks, of tiles below this */
	size_t *tile_counts; /* if set, receives the number of values of each of those tiles */
	uint64_t *overflows; /* if set, receives the hardware overflows that the records flag */
};

/*
 * Turn records into rows of values, one value for each metric of the group. Stall data gives a row
 * for each IP, in rising order, and OA data one for each pair of consecutive reports. Chunks give
 * such a set of rows for each tile, one after another.
 * @count and @values follow the convention for lists. @opts may be NULL.
 */
int gputap_group_calculate(const struct gputap_group *group,
			   const struct gputap_calculate_opts *opts, const void *data, size_t bytes,
			   size_t *count, union gputap_value *values);

/* One row of an OA group's values for a whole interval. -ENODATA if @deltas has no pair. */
int gputap_group_evaluate(const struct gputap_group *group, const struct gputap_oa_deltas *deltas,
			  union gputap_value *values);

/*
 * Streams
 */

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

/*
 * Queries: OA counters around a piece of the caller's GPU work. The library writes commands, and the
 * caller submits them. Every call but the two that destroy is safe from any thread.
 */

enum gputap_engine {
	GPUTAP_ENGINE_RENDER = 1,
	GPUTAP_ENGINE_COMPUTE = 2,
};

enum gputap_query_method {
	GPUTAP_QUERY_REPORT = 0, /* MI_REPORT_PERF_COUNT: from version 12, one queue's work */
	GPUTAP_QUERY_TRIGGER = 1, /* the MMIO trigger, under xe: the whole GT's work */
};

struct gputap_queries_opts {
	size_t size;
	int32_t drm_fd; /* the caller's own, which must stay open */
	uint32_t queue; /* the id of its exec queue (xe) or context (i915) */
	uint32_t context_id; /* the upper 20 bits of report ids; default: the queue */
	uint32_t method; /* enum gputap_query_method */
	uint32_t tile; /* these two as the queue was made */
	uint32_t engine_instance;
	/* If set, each first enable puts it in slot 1 and selects it. Keep it until the destroy. */
	struct gputap_group *group;
};

/* This touches no hardware. Destroy the pools first, and the device last. */
int gputap_queries_create(struct gputap_device *device, const struct gputap_queries_opts *opts,
			  struct gputap_queries **queries);
void gputap_queries_destroy(struct gputap_queries *queries);
/*
 * Counted. The first takes the OA unit: -EBUSY if a stream or other queries have it. A later one
 * gives -EBUSY for the other kind of engine. A failure takes no reference.
 */
int gputap_queries_enable(struct gputap_queries *queries, enum gputap_engine engine);
/* The last empties the slots, forgets every query and frees the unit. At 0 it does nothing. */
void gputap_queries_shutdown(struct gputap_queries *queries);
/* The counters are available while this is above 0. */
uint32_t gputap_queries_references(struct gputap_queries *queries);
/* The next id, for a report that the caller takes itself: context << 12 | sequence. */
uint32_t gputap_queries_take_report_id(struct gputap_queries *queries);

#define GPUTAP_SLOT_DYNAMIC 0
#define GPUTAP_QUERY_REGISTERS 16

struct gputap_register {
	uint32_t offset;
	uint32_t value;
};

/*
 * These four give -EAGAIN while the queries are not enabled, and change nothing if they fail.
 * Registers take effect at once, so change them only while no query runs on the GPU.
 */
/* Put a list in the dynamic slot, and select that. */
int gputap_queries_configure(struct gputap_queries *queries,
			     const struct gputap_register *registers, uint32_t count);
/* Put a closed group, or NULL, in slot 1, 2 or 3. While it is there it cannot change. */
int gputap_queries_assign(struct gputap_queries *queries, uint32_t slot,
			  struct gputap_group *group);
/* Load a slot's registers, unless they are in force. Its group becomes the active one. */
int gputap_queries_select(struct gputap_queries *queries, uint32_t slot);
/* Have each query that begins from now on also read these registers at both ends. */
int gputap_queries_read_registers(struct gputap_queries *queries, const uint32_t *offsets,
				  uint32_t count);

/* The memory that the GPU writes for one query: a multiple of 64 bytes. */
size_t gputap_query_memory_bytes(void);
/*
 * As many queries as fit in @bytes, up to 2^20. @memory is the caller's, coherent with the GPU,
 * which has it at @gpu_address; both are aligned to 64 bytes.
 */
int gputap_query_pool_create(struct gputap_queries *queries, void *memory, uint64_t gpu_address,
			     size_t bytes, struct gputap_query_pool **pool);
void gputap_query_pool_destroy(struct gputap_query_pool *pool);
/* NULL past the last. */
struct gputap_query *gputap_query_pool_get(struct gputap_query_pool *pool, uint32_t index);

enum gputap_query_edge {
	GPUTAP_QUERY_BEGIN = 0,
	GPUTAP_QUERY_END = 1,
};

/*
 * Store the exact size of the commands, and write them unless @buffer is null and *size is 0. No
 * allocation, and no system call. A begin clears the query's memory. The buffer is untouched after
 * -ENOSPC, or -EINVAL for one that is not aligned to 4 bytes or for an end without a begin.
 */
int gputap_query_commands(struct gputap_query *query, enum gputap_query_edge edge, size_t *size,
			  void *buffer);

/* End minus begin, each counter modulo its width. Its size is fixed. */
struct gputap_query_result {
	size_t size;
	uint64_t cpu_ns; /* CLOCK_MONOTONIC when the begin commands were written */
	uint32_t report_ids[2]; /* by enum gputap_query_edge */
	uint32_t format; /* enum gputap_oa_format */
	uint32_t register_count;
	uint32_t registers[GPUTAP_QUERY_REGISTERS];
	struct gputap_oa_deltas deltas;
};

/*
 * Store the size of a gputap_query_result, and write it unless @data is null and *size is 0. @data
 * is untouched after -EAGAIN (unfinished), -ENOSPC, or -EIO (reports with foreign ids).
 */
int gputap_query_result(struct gputap_query *query, size_t *size, void *data);
/* The same as a value for each metric of @group, whose registers were in force at the begin. */
int gputap_query_metrics(struct gputap_query *query, const struct gputap_group *group,
			 union gputap_value *values);

/*
 * Counters: the perf events of xe, i915 and amdgpu, and amdgpu's gpu_metrics. A counter belongs to
 * one thread at a time. Listing needs no privilege; starting a perf event does.
 */

#define GPUTAP_COUNTERS_ENGINE "engine"
#define GPUTAP_COUNTERS_GT "gt" /* frequency, sleep and interrupts */
#define GPUTAP_COUNTERS_XGMI "xgmi" /* Vega20: NOPs, requests, responses and beats */
#define GPUTAP_COUNTERS_XGMI_DATA_OUT "xgmi-data-out" /* Vega20 and Arcturus */
#define GPUTAP_COUNTERS_XGMI_METRICS "xgmi-metrics" /* MI300 and later, from gpu_metrics */

/* What a counter did in one interval. Readings add up, field by field, to that of a longer one. */
struct gputap_reading {
	uint64_t value; /* the rise, as the driver counts it */
	uint64_t base; /* the divisor of a ratio or a mean, else 0 */
	uint64_t enabled_ns;
	uint64_t running_ns; /* less if it shared its hardware; 0 if it was not counted */
};

enum gputap_conversion {
	GPUTAP_CONVERT_TOTAL = 1, /* scale * value * enabled_ns / running_ns */
	GPUTAP_CONVERT_RATE = 2, /* scale * value for each second of running_ns */
	GPUTAP_CONVERT_RATIO = 3, /* scale * value / base */
	GPUTAP_CONVERT_MEAN = 4, /* the same, where each read takes one sample: read often */
};

/* One of the few that give an overview of the device. */
#define GPUTAP_COUNTER_DEFAULT (1u << 0)

struct gputap_counter_info {
	size_t size;
	const char *name; /* such as "rcs0-busy"; no two of a device have the same */
	const char *description;
	const char *group; /* GPUTAP_COUNTERS_*; "" for one in perf's spelling */
	const char *unit; /* after conversion: "%", "MHz", "B/s", "1/s"; "" for a plain count */
	const char *event; /* what `perf stat -e` takes for it; "" if it is no perf event */
	struct gputap_address device; /* "" for a PMU that is not a GPU's */
	uint32_t flags; /* GPUTAP_COUNTER_* */
	uint32_t conversion; /* enum gputap_conversion */
	double scale;
};

/*
 * The device's counters: those of @group, or all if that is NULL. -EOPNOTSUPP, with the cause, if
 * it has none such. The first call that succeeds reads sysfs, and later ones give the same.
 */
int gputap_device_counters(struct gputap_device *device, const char *group, uint32_t *count,
			   const struct gputap_counter_info **counters);
/* The counter of that name, in any letter case, or -ENOENT with near names in the message. */
int gputap_device_find_counter(struct gputap_device *device, const char *name,
			       const struct gputap_counter_info **counter);
/* 0 if this process could start the device's counters; else the error that a start would give. */
int gputap_device_check_counters(struct gputap_device *device);
/* The hardware counters that nobody uses now. -EOPNOTSUPP where the driver has no such limit. */
int gputap_device_free_counters(struct gputap_device *device, uint32_t *count);

/*
 * @name is that of one of the device's counters, or an event of any PMU in perf's spelling:
 * "pmu/event/", "pmu/term=value,.../" or "pmu/event,term=value/". For these @device is not used and
 * may be NULL, and the unit is perf's. Nothing is opened yet. A counter may outlive its device.
 */
int gputap_counter_create(struct gputap_device *device, const char *name,
			  struct gputap_counter **counter);
void gputap_counter_destroy(struct gputap_counter *counter);
const struct gputap_counter_info *gputap_counter_info(const struct gputap_counter *counter);
/*
 * Either may be repeated, and a stopped counter can start again. The kernel's refusal is passed on:
 * -EACCES for no right to count. A stop or a read before the first start gives -EBADF.
 */
int gputap_counter_start(struct gputap_counter *counter);
int gputap_counter_stop(struct gputap_counter *counter);
/*
 * What was counted since the previous read, or since the first start, in one system call. Time
 * spent stopped is left out. A failed read loses nothing.
 */
int gputap_counter_read(struct gputap_counter *counter, struct gputap_reading *reading);

/*
 * A reading, or a sum of readings, in its counter's unit. Needs no device: keep `conversion` and
 * `scale` with the readings. -ENODATA if nothing was measured, which differs from 0.
 */
int gputap_reading_convert(const struct gputap_reading *reading, enum gputap_conversion conversion,
			   double scale, double *value);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_H */
