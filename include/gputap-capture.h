/* SPDX-License-Identifier: MIT */
/*
 * libgputap-capture: capture files. The conventions of gputap.h hold here too, and
 * gputap_last_error() has the messages. Each object belongs to one thread at a time.
 */
#ifndef GPUTAP_CAPTURE_H
#define GPUTAP_CAPTURE_H

#include <gputap.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_binary;
struct gputap_exporter;
struct gputap_profile;
struct gputap_reader;
struct gputap_writer;

/* The tile of data that does not say which it came from, or of a row that sums over tiles. */
#define GPUTAP_TILE_UNKNOWN UINT32_MAX

/*
 * GPU binaries
 */

#define GPUTAP_MAX_BINARY_BYTES (512 << 20)
#define GPUTAP_MAX_FRAMES 64
/* In place of a path, the file of source that the program gave to the compiler as a string. */
#define GPUTAP_SOURCE_STRING "[source string]"

/* Why a kernel has no source lines. Later releases may add reasons. */
enum gputap_no_lines {
	GPUTAP_NO_LINES_NO_DEBUG_DATA = 1, /* it was compiled without -g */
	GPUTAP_NO_LINES_NOT_DESCRIBED = 2, /* the debug data is sound, and has no line for it */
	GPUTAP_NO_LINES_BAD_DEBUG_DATA = 3, /* damaged or not paired: see gputap_binary_problem() */
	GPUTAP_NO_LINES_RUNTIME_CODE = 4, /* it stands for the runtime's copy and fill kernels */
};

/* A kernel, or a function that the compiler keeps outside the kernels for all of them to call. */
struct gputap_kernel {
	size_t size;
	const char *name; /* mangled, as in the file: escape it */
	uint64_t address; /* 0 unless it is loaded */
	uint64_t bytes; /* with the functions that the compiler put after it for it to call */
	const void *code; /* NULL for GPUTAP_NO_LINES_RUNTIME_CODE */
	uint32_t graphics_version; /* times 100; 0 if unknown */
	uint32_t loaded; /* 1 for a file from the runtime, 0 for one from the compiler */
	uint32_t has_lines;
	uint32_t why_no_lines; /* enum gputap_no_lines; 0 if it has lines */
};

struct gputap_frame {
	const char *function;
	const char *file; /* of an outer frame, NULL if the call was not inlined */
	uint32_t line;
};

/* A zebin or an `ar` archive of them, which is copied. One that is damaged gives what it can. */
int gputap_binary_open(const void *data, size_t bytes, struct gputap_binary **binary);
void gputap_binary_close(struct gputap_binary *binary);
/* NULL past the last. */
const struct gputap_kernel *gputap_binary_kernel(const struct gputap_binary *binary, size_t index);
/* NULL, or the first damage that was found. A lookup can find some too. */
const char *gputap_binary_problem(const struct gputap_binary *binary);
/*
 * The source of the instruction at @offset, innermost first: each further frame is the call of the
 * one before, and the last is the kernel's. Returns their number, which is 0 if there is no line.
 */
size_t gputap_kernel_locate(const struct gputap_kernel *kernel, uint64_t offset,
			    struct gputap_frame frames[GPUTAP_MAX_FRAMES]);
/*
 * The index of the first of @count frames of @kernel that lies in the user's own source, and not in
 * a header of the compiler or the system. @count if there is none.
 */
size_t gputap_kernel_user_frame(const struct gputap_kernel *kernel,
				const struct gputap_frame *frames, size_t count);

/*
 * What profiled programs do
 */

#define GPUTAP_MAX_EVENT_TEXT 65535

enum gputap_event_kind {
	GPUTAP_EVENT_LOAD = 1, /* of `binary`, as the module `number`, on `device` ("": any) */
	GPUTAP_EVENT_UNLOAD = 2, /* of the module `number` */
	GPUTAP_EVENT_MARK = 3, /* the phase `text` begins; "" is none */
	GPUTAP_EVENT_LAUNCHES = 4, /* the kernel `text` was launched `number` more times */
	GPUTAP_EVENT_NOTE = 5, /* `text` says why some code may be unknown */
	GPUTAP_EVENT_FIRST_LAUNCH = 6, /* the code of the module `number` may run from now on */
	/* As a load, of `bytes` at `address` in which the runtime keeps its copy and fill kernels. */
	GPUTAP_EVENT_RUNTIME_CODE = 7,
};

/*
 * An event that parts samples has the times before and after a flush, all of whose batches were
 * committed in between; it ends the open slices. Any other has the same time twice.
 */
struct gputap_event {
	size_t size;
	const char *host; /* a writer puts its own */
	const char *text;
	uint32_t kind; /* enum gputap_event_kind */
	uint32_t process; /* numbered from 1 within the capture, as are modules */
	uint64_t from_ns; /* on the host's CLOCK_MONOTONIC */
	uint64_t to_ns;
	uint64_t number;
	struct gputap_address device;
	uint8_t binary[16];
	/*
	 * Of a load: the GPU address from which its IPs count, or 0 if that is unknown. A load that
	 * has one lasts until its unload, and comes with a first launch if its code runs.
	 */
	uint64_t heap_base;
	uint64_t address;
	uint64_t bytes;
};

/*
 * Writing
 */

/* Append all @bytes to the capture and return 0, or return a negative errno. */
typedef int (*gputap_sink_fn)(void *context, const void *data, size_t bytes);

/* Keep every record, not just the sums of each slice. */
#define GPUTAP_WRITER_RAW (1u << 0)

struct gputap_writer_opts {
	size_t size;
	gputap_sink_fn sink; /* required; it is given whole chunks */
	void *context;
	const char *host; /* at most 255 bytes; default: unknown */
	uint64_t slice_ns; /* default: 100 ms */
	uint32_t flags; /* GPUTAP_WRITER_* */
	uint32_t reserved;
	uint64_t history_ns; /* how long ago the capture begins, if its batches are older than it */
};

/* Once the sink has failed, every call returns its error and writes nothing more. */
int gputap_writer_open(const struct gputap_writer_opts *opts, struct gputap_writer **writer);
/* Describe a stall stream, before its first batch. @stream is copied. */
int gputap_writer_add_stream(struct gputap_writer *writer, const struct gputap_stream_info *stream);
/* The same for an OA stream. The definitions of @group, which it samples, go into the capture. */
int gputap_writer_add_oa_stream(struct gputap_writer *writer,
				const struct gputap_stream_info *stream,
				const struct gputap_group *group);
/*
 * Take a batch in two steps, around gputap_streamer_release(). Stage reads the bytes and keeps no
 * pointer; commit makes them part of the capture. A staged batch that is not committed is dropped.
 */
int gputap_writer_stage(struct gputap_writer *writer, const struct gputap_batch *batch);
int gputap_writer_commit(struct gputap_writer *writer);
/*
 * Write the slices whose time is over at @now_ns, so that an idle GPU holds nothing back. A slice
 * gets up to 50 ms more for its last drain. Commit the batches that wait first.
 */
int gputap_writer_tick(struct gputap_writer *writer, uint64_t now_ns);
/*
 * Keep what @counter did between two times on CLOCK_MONOTONIC. Of @counter, the name (at most 255
 * bytes), unit (63), device, conversion and scale are stored. It is written by the next tick.
 */
int gputap_writer_add_reading(struct gputap_writer *writer,
			      const struct gputap_counter_info *counter,
			      const struct gputap_reading *reading, uint64_t from_ns,
			      uint64_t to_ns);
/* Note that @device went unsampled between two times on CLOCK_MONOTONIC, and why. */
int gputap_writer_add_gap(struct gputap_writer *writer, const struct gputap_address *device,
			  uint64_t from_ns, uint64_t to_ns, const char *cause);
/* Keep a loaded binary, once however often it is added. @id receives its name for events. */
int gputap_writer_add_binary(struct gputap_writer *writer, const void *data, size_t bytes,
			     uint8_t id[16]);
int gputap_writer_add_event(struct gputap_writer *writer, const struct gputap_event *event);
/* Write what is left, and the mark that the capture is whole. */
int gputap_writer_finish(struct gputap_writer *writer);
/* Free the writer. A capture that was not finished reads as truncated. */
void gputap_writer_close(struct gputap_writer *writer);

/*
 * Importing
 */

enum gputap_import_format {
	GPUTAP_IMPORT_STALL_RAW = 1, /* bare records */
	GPUTAP_IMPORT_LEVEL_ZERO = 2, /* records in chunks, each with a gputap_chunk_header */
	GPUTAP_IMPORT_XE_PERF = 3, /* OA recordings of IGT */
	GPUTAP_IMPORT_I915_PERF = 4,
};

/* Takes what the user should know of a conversion that goes on. The text may come from a file. */
typedef void (*gputap_warn_fn)(void *context, const char *message);

struct gputap_import_opts {
	size_t size;
	gputap_sink_fn sink; /* required */
	void *context;
	uint32_t format; /* enum gputap_import_format; required */
	uint32_t layout; /* enum gputap_layout; required for stall records */
	uint32_t flags; /* GPUTAP_WRITER_* */
	uint32_t reserved;
	const char *metrics_dir; /* for OA, as in gputap_device_opts */
	gputap_warn_fn warn; /* may be NULL */
	struct gputap_binary *const
		*binaries; /* of the stall records' code, to be kept with them */
	size_t binary_count;
};

/*
 * Read @fd to its end and write a whole capture of it. @records, unless NULL, receives their
 * number. After a failure, discard what the sink was given. An OA recording that is damaged after
 * its header gives a warning, and what precedes the damage as a capture that reads as truncated.
 */
int gputap_import(const struct gputap_import_opts *opts, int fd, uint64_t *records);

/*
 * Reading one capture, item by item
 */

struct gputap_capture_info {
	size_t size;
	uint64_t slice_ns; /* 0 for imported stall records */
	uint64_t monotonic_ns; /* one moment on both clocks; 0 for imported data */
	uint64_t realtime_ns;
	uint32_t flags; /* GPUTAP_WRITER_* */
	uint32_t reserved;
};

/* What is unknown is "", 0 or GPUTAP_TILE_UNKNOWN. The texts come from the file: escape them. */
struct gputap_capture_stream {
	size_t size;
	const char *host;
	const struct gputap_stream_info *info;
	uint32_t described; /* 0 if the description is lost, and only UUID and layout are known */
	uint32_t reserved;
	const char *definitions; /* from a reader, of a described OA stream: gputap_group_save() */
};

/* A range of a stream's records, kept as sums (by IP, or of OA deltas) or as they are. */
struct gputap_slice {
	size_t size;
	uint64_t position; /* the records of the stream before this slice */
	uint64_t records; /* 0 in a slice that only reports loss */
	uint64_t lost_records; /* the recorder missed the ones just before `position` */
	uint64_t overflows; /* hardware overflows in this slice */
	uint64_t overflow_total; /* and since the stream began, those included */
	uint64_t from_ns; /* on CLOCK_MONOTONIC; both are 0 if unknown */
	uint64_t to_ns;
	uint32_t raw; /* 1 if gputap_reader_records() can give the records */
	uint32_t reserved;
	/* The rest is for OA. */
	uint64_t lost_buffers; /* those of `overflows` that lost the whole buffer */
	uint64_t lost_buffer_total;
	uint64_t pairs; /* as many as `records` if the first report follows on the one before it */
	/* When the GPU took the first report of its first pair, and its last one; as from_ns. */
	uint64_t first_report_ns;
	uint64_t last_report_ns;
};

/* A time in which a device went unsampled. */
struct gputap_gap {
	size_t size;
	const char *host;
	struct gputap_address device;
	uint64_t from_ns; /* on the host's CLOCK_MONOTONIC */
	uint64_t to_ns;
	const char *cause;
};

/* What a counter did in a time. Of `counter`, what the writer does not store is "" or 0. */
struct gputap_capture_reading {
	size_t size;
	const char *host;
	const struct gputap_counter_info *counter;
	uint64_t from_ns; /* on the host's CLOCK_MONOTONIC */
	uint64_t to_ns;
	struct gputap_reading reading;
};

/* Later releases add kinds: pass over those that you do not know. */
enum gputap_item_kind {
	GPUTAP_ITEM_INFO = 1,
	GPUTAP_ITEM_STREAM = 2,
	GPUTAP_ITEM_SLICE = 3,
	GPUTAP_ITEM_GAP = 4,
	GPUTAP_ITEM_READING = 5,
	GPUTAP_ITEM_BINARY = 6,
	GPUTAP_ITEM_EVENT = 7,
};

struct gputap_item {
	size_t size;
	uint64_t capture_id; /* random, and the same in each copy of a capture */
	uint32_t kind; /* enum gputap_item_kind, which says which of the pointers are set */
	uint32_t reserved;
	const struct gputap_capture_info *info;
	const struct gputap_capture_stream *stream; /* for a slice too */
	const struct gputap_slice *slice;
	const struct gputap_gap *gap;
	const struct gputap_capture_reading *reading;
	const uint8_t *binary; /* its id */
	const struct gputap_event *event;
};

/*
 * @path may be a pipe, and "-" is standard input. -EINVAL if it is no capture, -EPROTONOSUPPORT if
 * it needs a later release. The reader's messages do not name the file.
 */
int gputap_reader_open(const char *path, struct gputap_reader **reader);
void gputap_reader_close(struct gputap_reader *reader);
/*
 * 1 and the next intact item, valid until the next call, or 0 at the end. Damage is passed over.
 * -EBADMSG for a chunk that has the right checksums and makes no sense.
 */
int gputap_reader_next(struct gputap_reader *reader, const struct gputap_item **item);
/* Add the current slice, raw or summed, to @sums, which must have the stream's layout. */
int gputap_reader_sum(struct gputap_reader *reader, struct gputap_sums *sums);
/* The same for a slice of OA reports. */
int gputap_reader_accumulate(struct gputap_reader *reader, struct gputap_oa_deltas *deltas);
/*
 * The records of the current slice, valid as long as the item. -ENODATA if it is summed. Where an
 * OA slice has as many pairs as records, the report that came before lies just before @data.
 */
int gputap_reader_records(struct gputap_reader *reader, const void **data, size_t *bytes);
/* The bytes of the current binary, valid as long as the item. */
int gputap_reader_binary(struct gputap_reader *reader, const void **data, size_t *bytes);
/* Once the end is reached: NULL if the capture is whole, else what is wrong and where. */
const char *gputap_reader_damage(const struct gputap_reader *reader);

/*
 * Exporting OA reports
 */

enum gputap_export_format {
	GPUTAP_EXPORT_XE_PERF = 1,
	GPUTAP_EXPORT_I915_PERF = 2,
};

struct gputap_export_opts {
	size_t size;
	gputap_sink_fn sink; /* required */
	gputap_warn_fn warn; /* may be NULL */
	void *context;
	uint32_t format; /* enum gputap_export_format; required */
	uint32_t reserved;
};

/* After any failure, discard what the sink was given. */
int gputap_exporter_open(const struct gputap_export_opts *opts, struct gputap_exporter **exporter);
/*
 * Write @item, the current one of @reader, which is a raw OA slice. -EXDEV if its GPU, tile or
 * metric set is not that of the first. -EOPNOTSUPP if the format cannot hold its reports.
 */
int gputap_exporter_add(struct gputap_exporter *exporter, struct gputap_reader *reader,
			const struct gputap_item *item);
/* -ENODATA if there was no report: IGT cannot read such a file. */
int gputap_exporter_finish(struct gputap_exporter *exporter);
void gputap_exporter_close(struct gputap_exporter *exporter);

/*
 * Profiles: any number of captures as one set of rows. What several hold counts once.
 */

/* Sum over hosts, devices or tiles, and leave that part of each row unknown. */
#define GPUTAP_PROFILE_SUM_HOSTS (1u << 0)
#define GPUTAP_PROFILE_SUM_DEVICES (1u << 1)
#define GPUTAP_PROFILE_SUM_TILES (1u << 2)

struct gputap_profile_row;

/* An info, slice, reading, gap or event as it is counted. All of it is valid during the call only. */
struct gputap_observation {
	size_t size;
	struct gputap_reader *reader;
	const struct gputap_item *item;
	int64_t clock_offset; /* add it to the item's times for those since the profile began */
	/* Of a stall slice. Their kernels live as long as the profile. */
	const struct gputap_profile_row *rows;
	size_t row_count;
};

/* A result other than 0 ends the load, which returns it. */
typedef int (*gputap_observe_fn)(void *context, const struct gputap_observation *observation);

struct gputap_profile_opts {
	size_t size;
	uint32_t flags; /* GPUTAP_PROFILE_* */
	uint32_t reserved;
	/* Code that the captures lack, or debug data for code that they have. Keep them open. */
	struct gputap_binary *const *binaries;
	size_t binary_count;
	/* These choose slices and readings, by where they end. Loss is that of whole captures. */
	const char *device; /* a PCI address, or its end */
	const char *phase;
	uint64_t from_ns; /* since the first capture began */
	uint64_t to_ns; /* 0: no limit */
	gputap_observe_fn observe;
	void *context;
};

/* The first four are as in gputap_profile_info. */
struct gputap_profile_counts {
	uint64_t records;
	uint64_t lost_records;
	uint64_t unmerged_records;
	uint64_t hardware_overflows;
	uint64_t lost_buffers; /* those of the overflows in which OA lost its whole buffer */
};

/* No count, here or in a row, is above INT64_MAX. Those at the start are of the stall streams. */
struct gputap_profile_info {
	size_t size;
	uint64_t records;
	uint64_t samples;
	uint64_t lost_records; /* missed by a recorder, and counted from no other */
	uint64_t unmerged_records; /* those of the lost that lie in slices which partly overlap */
	uint64_t hardware_overflows;
	uint64_t start_ns; /* on CLOCK_REALTIME, when the first capture began; 0 if unknown */
	uint64_t duration_ns; /* the wall time that records and readings span; 0 if unknown */
	size_t row_count;
	size_t stream_count;
	const struct gputap_capture_stream *const *streams; /* by unit, host, device and tile */
	size_t gap_count;
	const struct gputap_gap *const *gaps; /* those of a device that overlap are joined */
	size_t truncated_count;
	const char *const *damage; /* for each path, as gputap_reader_damage() gives it */
	size_t oa_stream_count; /* these come last in `streams` */
	size_t totals_count;
	uint64_t undefined_records; /* OA reports in no totals, as their description is lost */
	size_t counter_count;
	uint64_t repeated_readings; /* left out, as an earlier path has some of their time */
	struct gputap_profile_counts oa;
	size_t module_count; /* loads that the captures tell of */
};

struct gputap_profile_row {
	size_t size;
	const char *host; /* these three as in gputap_capture_stream */
	const char *device;
	uint32_t tile;
	uint32_t measured; /* bit N is set if the hardware has count N */
	uint64_t samples; /* the sum of the counts */
	struct gputap_stall_row stalls;
	const struct gputap_kernel *kernel; /* NULL if unknown or ambiguous */
	uint64_t offset; /* in it */
	uint32_t ambiguous; /* 1 if different code was at this IP at the same time */
	uint32_t reserved;
};

/*
 * What one metric set measured in one place. A sum over places adds their deltas, so its counts and
 * times are sums, and its ratios and rates are weighted means.
 */
struct gputap_profile_totals {
	size_t size;
	const char *host; /* these three as in gputap_capture_stream */
	const char *device;
	uint32_t tile;
	uint32_t apart; /* 1 if not summed with a neighbour, as their device variables differ */
	const char *set;
	size_t group_count;
	struct gputap_group *const *groups; /* those of the recorders, the largest first */
	struct gputap_profile_counts counts;
	struct gputap_oa_deltas deltas;
};

/* What one counter did in one place. Places add up as for gputap_profile_totals. */
struct gputap_profile_counter {
	size_t size;
	const char *host;
	const struct gputap_counter_info *counter; /* as in gputap_capture_reading */
	struct gputap_reading reading;
};

/*
 * Merge the captures, with one open at a time. A single path may be whatever
 * gputap_reader_open() takes; several must be regular files. @opts may be NULL.
 */
int gputap_profile_load(const struct gputap_profile_opts *opts, const char *const *paths,
			size_t count, struct gputap_profile **profile);
void gputap_profile_destroy(struct gputap_profile *profile);
const struct gputap_profile_info *gputap_profile_info(const struct gputap_profile *profile);
/* Rows go by falling samples, then by host, device, tile, IP and kernel. NULL past the last. */
const struct gputap_profile_row *gputap_profile_row(const struct gputap_profile *profile,
						    size_t index);
/* How often the programs launched the kernels of that name, in the whole captures. */
uint64_t gputap_profile_launches(const struct gputap_profile *profile, const char *kernel);
/* Why code is unknown or lacks lines, as far as lookups have found yet. NULL past the last. */
const char *gputap_profile_note(struct gputap_profile *profile, size_t index);
/* These go by host, device, tile and set. NULL past the last. */
const struct gputap_profile_totals *gputap_profile_totals(const struct gputap_profile *profile,
							  size_t index);
/* These go by host and device, and then as they were recorded. NULL past the last. */
const struct gputap_profile_counter *gputap_profile_counter(const struct gputap_profile *profile,
							    size_t index);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_CAPTURE_H */
