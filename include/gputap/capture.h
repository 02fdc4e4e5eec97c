/* SPDX-License-Identifier: MIT */
/* Writing and reading capture files. Include gputap-capture.h, not this file. */
#ifndef GPUTAP_CAPTURE_H
#define GPUTAP_CAPTURE_H

#include <gputap.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_reader;
struct gputap_writer;

/* The tile number when the tile is unknown, or when a row sums over several tiles. */
#define GPUTAP_TILE_UNKNOWN UINT32_MAX

/*
 * What profiled programs do
 */

#define GPUTAP_MAX_EVENT_TEXT 65535
/* The limit for the name of a kernel, in place of that. */
#define GPUTAP_MAX_KERNEL_NAME (16 << 20)
/* The most calls that a CPU stack has. */
#define GPUTAP_MAX_CALLERS 1024

enum gputap_event_kind {
	GPUTAP_EVENT_LOAD = 1, /* of `binary`, as the module `number`, on `device` ("": any) */
	GPUTAP_EVENT_UNLOAD = 2, /* of the module `number` */
	GPUTAP_EVENT_MARK = 3, /* the phase `text` begins; "" is none */
	/* The kernel `text` of the module `module` was launched `number` more times, on `device`. */
	GPUTAP_EVENT_LAUNCHES = 4,
	GPUTAP_EVENT_NOTE = 5, /* `text` says why some code may be unknown */
	GPUTAP_EVENT_FIRST_LAUNCH = 6, /* the code of the module `number` may run from now on */
	/*
	 * As a load, of `bytes` at `address` in which the runtime keeps its copy and fill kernels.
	 */
	GPUTAP_EVENT_RUNTIME_CODE = 7,
	/* Introduces `process`: its PID is `number`, its command `text`, and its identity `id`. */
	GPUTAP_EVENT_PROCESS = 8,
	GPUTAP_EVENT_LOG_BEGIN = 9, /* from now on, the events tell all the code of `process` */
	GPUTAP_EVENT_LOG_END = 10, /* it has ended or called exec(): its loads and its phase end */
	GPUTAP_EVENT_BUSY = 11, /* `process` kept `device` busy for `number` ns of that time */
	/*
	 * The recorder watched who used `device` in that time, and each process that it saw busy has
	 * an event for the same time. Clients that it could not name were busy for `number` ns. The
	 * event has no process.
	 */
	GPUTAP_EVENT_WATCHED = 12,
	/*
	 * Introduces the task `number`, which is what a gputap_launch is of: the kernel `text` of the
	 * module `module`, as `process` launches it on `device` and `tile_mask` in `phase`.
	 */
	GPUTAP_EVENT_KERNEL_TASK = 13,
	GPUTAP_EVENT_COPY_TASK = 14, /* the same for a kind of copy or fill, which `text` names */
	/* Launches on `device` ("": any) were to be timed and were not, for the reason `text`. */
	GPUTAP_EVENT_UNTIMED = 15,
	/*
	 * Introduces the CPU stack `number`: the calls of `stack`, which is introduced earlier, and
	 * within them the function `text`, at `line` of `file`. Any process can have it, and launches
	 * can name it before this event.
	 */
	GPUTAP_EVENT_STACK = 16,
};

/* How a kernel was launched, in each of three dimensions. Zeros are unknown. */
struct gputap_shape {
	uint64_t items[3]; /* in all */
	uint64_t group_items[3]; /* in one work-group */
};

/*
 * Something that a program did. If samples before and after it must be told apart, flush the
 * streams and commit their batches first, and set from_ns and to_ns to the times before and after
 * that flush. Such an event ends the open slices. GPUTAP_EVENT_BUSY and GPUTAP_EVENT_WATCHED cover
 * a time too, but end no slice. Any other event has from_ns equal to to_ns.
 *
 * A process is introduced before its other events, and a binary stored before its loads. Else events
 * may come in any order, and before or after the slices that they bear on.
 */
struct gputap_event {
	size_t size;
	const char *host; /* ignored by a writer, which stores its own host */
	const char *text;
	uint32_t kind; /* enum gputap_event_kind */
	uint32_t process; /* numbered from 1 within the capture, as are modules */
	uint64_t from_ns; /* on the host's CLOCK_MONOTONIC */
	uint64_t to_ns;
	uint64_t number;
	struct gputap_address device;
	uint8_t binary[16];
	/*
	 * For a load: the GPU address from which its IPs count, or 0 if that is unknown. If it is
	 * known, the code stays loaded until its GPUTAP_EVENT_UNLOAD, and runs only after its
	 * GPUTAP_EVENT_FIRST_LAUNCH.
	 */
	uint64_t heap_base;
	uint64_t address;
	uint64_t bytes;
	uint32_t tile_mask; /* for a load: bit N is set if the code is on tile N; 0 for any tile */
	uint32_t reserved;
	/*
	 * What several captures of one machine have in common. For a process, this identifies it. For
	 * launches it identifies their counter, whose value with these launches is `total`, so that a
	 * merge counts each launch once. Zeros are equal to nothing.
	 */
	uint8_t id[16];
	uint64_t total;
	uint64_t module; /* for launches: the number of the kernel's module; 0 if it is unknown */
	const char *phase; /* for launches: the phase of the process in which they were made */
	struct gputap_shape shape; /* for launches */
	uint32_t
		stack; /* for launches: the CPU stack that made them, numbered from 1; 0 for none */
	uint32_t line; /* these two as in gputap_caller */
	const char *file;
};

/* When one launch of a kernel, or one copy, ran on the GPU. */
struct gputap_launch {
	uint64_t from_ns; /* on the host's CLOCK_MONOTONIC */
	uint64_t to_ns;
	uint32_t task; /* numbered from 1 within the capture, and introduced before its launches */
	uint32_t queue; /* numbered from 1 within the process */
	uint32_t stack; /* the number of the CPU stack that made it; 0 for none */
	uint32_t reserved;
};

/*
 * Writing
 */

/*
 * A sink receives the bytes of a capture. It must write all @bytes of @data and return 0, or return
 * a negative errno. @context is the one in the options.
 */
typedef int (*gputap_sink_fn)(void *context, const void *data, size_t bytes);

/* Keep every record, not just the sums of each slice. */
#define GPUTAP_WRITER_RAW (1u << 0)
/* The same for OA streams alone. */
#define GPUTAP_WRITER_RAW_OA (1u << 1)

struct gputap_writer_opts {
	size_t size;
	gputap_sink_fn sink; /* required; it is given whole chunks */
	void *context;
	const char *host; /* at most 255 bytes; default: unknown */
	uint64_t slice_ns; /* default: 100 ms */
	uint32_t flags; /* GPUTAP_WRITER_* */
	uint32_t reserved;
	uint64_t history_ns; /* how long before the open the oldest batch may begin */
	const char *command_line; /* of the recorder; default: unknown */
	uint8_t boot_id[16]; /* captures with equal ones are of one machine; default: by `host` */
};

/*
 * Creates @writer, and writes the start of a capture to the sink. This and the calls below return
 * 0, -EINVAL for a bad argument, -ENOMEM, or the sink's error. Once the sink has failed, every call
 * returns that error and writes nothing more.
 */
int gputap_writer_open(const struct gputap_writer_opts *opts, struct gputap_writer **writer);
/* Adds a copy of the description of a stall @stream. Call it before the stream's first batch. */
int gputap_writer_add_stream(struct gputap_writer *writer, const struct gputap_stream_info *stream);
/* The same for an OA stream. The definitions of @group, which it samples, go into the capture. */
int gputap_writer_add_oa_stream(struct gputap_writer *writer,
				const struct gputap_stream_info *stream,
				const struct gputap_group *group);
/*
 * A batch is added in two steps, since the ring may overwrite it while it is read. Stage @batch,
 * call gputap_streamer_release(), and commit only if that succeeds. Staging reads the records and
 * keeps no pointer to them; it returns -ENOENT if the batch's stream was not added. A staged batch
 * that is not committed is dropped. Threads, which take no signals, may sum a large batch, and may go on
 * compressing a large slice, which a later call writes. Only the caller's thread calls the sink.
 */
int gputap_writer_stage(struct gputap_writer *writer, const struct gputap_batch *batch);
int gputap_writer_commit(struct gputap_writer *writer);
/* Ends the open slices, so that the batches before this call are kept apart from those after it. */
int gputap_writer_end_slices(struct gputap_writer *writer);
/*
 * Writes the buffered readings, and the slices that have ended by @now_ns (on CLOCK_MONOTONIC).
 * Call it regularly, after committing the waiting batches, so that data reaches the sink while the
 * GPU is idle. A slice stays open for up to 50 ms after its end, for its last batch.
 */
int gputap_writer_tick(struct gputap_writer *writer, uint64_t now_ns);
/*
 * Stores @reading, which @counter measured from @from_ns to @to_ns on CLOCK_MONOTONIC. Of @counter,
 * the name, unit, device, conversion and scale are stored: -E2BIG for a name of more than 255 bytes
 * or a unit of more than 63. It reaches the sink by the next gputap_writer_tick().
 */
int gputap_writer_add_reading(struct gputap_writer *writer,
			      const struct gputap_counter_info *counter,
			      const struct gputap_reading *reading, uint64_t from_ns,
			      uint64_t to_ns);
/* Notes that @device was not sampled from @from_ns to @to_ns (CLOCK_MONOTONIC), for @cause. */
int gputap_writer_add_gap(struct gputap_writer *writer, const struct gputap_address *device,
			  uint64_t from_ns, uint64_t to_ns, const char *cause);
/*
 * Stores the GPU binary in the @bytes at @data, only once however often it is added. @id receives
 * its hash, for the field `binary` of an event. -E2BIG if @bytes is 0 or above
 * GPUTAP_MAX_BINARY_BYTES.
 */
int gputap_writer_add_binary(struct gputap_writer *writer, const void *data, size_t bytes,
			     uint8_t id[16]);
/*
 * Stores @event, which needs at least its kind and, if that has one, its process. Launches and the
 * events about busy time reach the sink with the first tick that is a second later.
 */
int gputap_writer_add_event(struct gputap_writer *writer, const struct gputap_event *event);
/*
 * Stores @count timed @launches, which may be in any order. They reach the sink with the first tick
 * that is a second later.
 */
int gputap_writer_add_launches(struct gputap_writer *writer, const struct gputap_launch *launches,
			       size_t count);
/*
 * Writes all that @writer still holds, and then the end mark that shows the capture is whole. The
 * recording counts as having ended at the latest tick.
 */
int gputap_writer_finish(struct gputap_writer *writer);
/* Frees @writer. A capture that was not finished reads as truncated. */
void gputap_writer_close(struct gputap_writer *writer);

/*
 * Writes to @sink a merged capture of the @count regular files at @paths, whose bytes it keeps as
 * they are. Only gputap_profile_load() reads it. Returns 0, or the error of a file or of the sink.
 */
int gputap_merge(const char *const *paths, size_t count, gputap_sink_fn sink, void *context);

/*
 * Reading one capture, item by item
 */

struct gputap_capture_info {
	size_t size;
	uint64_t slice_ns; /* 0 for imported stall records */
	uint64_t monotonic_ns; /* the start, on CLOCK_MONOTONIC; 0 for imported data */
	uint64_t realtime_ns; /* the same moment on CLOCK_REALTIME */
	uint32_t flags; /* GPUTAP_WRITER_* */
	uint32_t reserved;
	/* These are "" or zeros if unknown, as in format 1. Escape the texts before showing them. */
	const char *command_line;
	const char *release; /* of the library that wrote it */
	uint8_t boot_id[16];
	const char *host;
};

/*
 * A stream in a capture. Unknown fields are "", 0 or GPUTAP_TILE_UNKNOWN. The texts come from the
 * file, so escape them before showing them.
 */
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
	uint64_t overflow_total; /* hardware overflows from the stream's start to the slice's end */
	uint64_t from_ns; /* on CLOCK_MONOTONIC; both are 0 if unknown */
	uint64_t to_ns;
	uint32_t raw; /* 1 if gputap_reader_records() can give the records */
	uint32_t reserved;
	/* The rest is for OA. */
	uint64_t lost_buffers; /* those of `overflows` that lost the whole buffer */
	uint64_t lost_buffer_total;
	uint64_t pairs; /* of consecutive reports, including one with the report before the slice */
	/* When the GPU took the first pair's first report, and the last one (CLOCK_MONOTONIC). */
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

/* One reading of a counter. The fields of `counter` that a writer does not store are "" or 0. */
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
	GPUTAP_ITEM_LAUNCHES = 8, /* no pointer is set: call gputap_reader_launches() */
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
 * Opens the capture at @path as @reader. @path may be a pipe, and "-" is standard input. Returns 0,
 * -EINVAL if it is no capture, -EMEDIUMTYPE if it is a merged one, -EPROTONOSUPPORT if it needs a
 * later release, or the error of opening or reading it. The reader's messages do not name the file.
 */
int gputap_reader_open(const char *path, struct gputap_reader **reader);
/* Frees @reader and closes its file. */
void gputap_reader_close(struct gputap_reader *reader);
/*
 * Sets @item to the next intact item, which is valid until the next call. Damage is skipped; see
 * gputap_reader_damage(). Returns 1, 0 at the end, -EBADMSG for a chunk with right checksums and
 * invalid content, or -EPROTONOSUPPORT for one that needs a later release.
 */
int gputap_reader_next(struct gputap_reader *reader, const struct gputap_item **item);
/*
 * Adds the current item, a raw or summed slice of stall records, to @sums, which must have the
 * stream's layout. Returns 0, -EINVAL for another item, -EBADMSG, or an error of the sums.
 */
int gputap_reader_sum(struct gputap_reader *reader, struct gputap_sums *sums);
/* The same for a slice of OA reports, which it adds to @deltas. */
int gputap_reader_accumulate(struct gputap_reader *reader, struct gputap_oa_deltas *deltas);
/*
 * Sets @data and @bytes to the records of the current slice, valid as long as the item. If an OA
 * slice has as many pairs as records, the report that preceded it lies just before @data. Returns
 * 0, -EINVAL if the item is no slice, -ENODATA if the slice is not raw, or -EBADMSG.
 */
int gputap_reader_records(struct gputap_reader *reader, const void **data, size_t *bytes);
/* The same for the bytes of a GPUTAP_ITEM_BINARY. -EINVAL for another item. */
int gputap_reader_binary(struct gputap_reader *reader, const void **data, size_t *bytes);
/* The same for the *@count *@launches of a GPUTAP_ITEM_LAUNCHES. */
int gputap_reader_launches(struct gputap_reader *reader, const struct gputap_launch **launches,
			   size_t *count);
/*
 * Returns NULL if the capture is whole, or else a text that says what is damaged and where. Call it
 * after gputap_reader_next() has returned 0. The text is valid until @reader is closed.
 */
const char *gputap_reader_damage(const struct gputap_reader *reader);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_CAPTURE_H */
