/* SPDX-License-Identifier: MIT */
/*
 * The recorder: reads streams and counters of several GPUs into a capture, and reopens them after a
 * reset, a suspend or an unbind. Include gputap-capture.h, not this file.
 *
 * Open it, start it, and call gputap_recorder_dispatch() until that returns 0. Every callback runs
 * within these calls, on the caller's thread. A callback may call gputap_recorder_stop(),
 * gputap_recorder_write() and the functions that take a const recorder.
 */
#ifndef GPUTAP_RECORDER_H
#define GPUTAP_RECORDER_H

#include <gputap/capture.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_recorder;

#define GPUTAP_RECORDER_MAX_EVENTS 64
/* The name of the event that stands for a GPU's counters with GPUTAP_COUNTER_DEFAULT. */
#define GPUTAP_RECORDER_OVERVIEW "counters"
/* The drivers hand over their data every 5 ms, so a shorter interval would often be empty. */
#define GPUTAP_RECORDER_MIN_INTERVAL_NS 10000000ULL
/*
 * OA measures from one report to the next. Up to this period, the recorder waits one period at the
 * start and two at the end, so that the reports cover the whole time.
 */
#define GPUTAP_RECORDER_MAX_OA_WAIT_NS 1000000000ULL

/* Something to measure, as the option -e of `gputap record` names it. */
struct gputap_recorder_event {
	size_t size;
	/*
	 * "stall"; "oa:SET"; "oa" for the set that runs, or else a common one; "counters" for an
	 * overview; a group of counters; or a name that gputap_counter_create() takes.
	 */
	const char *name;
	const char *const *metrics; /* with "oa:SET", the metrics to keep */
	size_t metric_count; /* default: the whole set */
	uint64_t period_cycles; /* these two are as in gputap_streamer_opts */
	uint64_t period_ns;
};

/* Sources start in this order, and stop in the reverse. */
enum gputap_source_kind {
	GPUTAP_SOURCE_OA = 1,
	GPUTAP_SOURCE_STALL = 2,
	GPUTAP_SOURCE_COUNTERS = 3,
};

/* One stream of one GPU, with all its tiles, or all the counters of one GPU. Kept up to date. */
struct gputap_recorder_source {
	size_t size;
	const char *name; /* for messages, such as "oa:ComputeBasic on 0000:03:00.0" */
	const struct gputap_recorder_event *event; /* NULL for counters */
	struct gputap_address address; /* "" for counters of no GPU */
	uint32_t kind; /* enum gputap_source_kind */
	uint32_t gaps; /* the number of times that it could not be sampled */
	const char *gap_cause; /* NULL unless it is in such a gap now */

	/* The recorder owns these. They are NULL or 0 while the source is not open. */
	struct gputap_device *device;
	struct gputap_source *source;
	struct gputap_group *group;
	const struct gputap_streamer_info *streamer;
	const struct gputap_counter_info *const *counters;
	size_t counter_count;

	/* The rest is for streams. */
	const struct gputap_stream_info *stream; /* the first tile when last open; NULL if never */
	uint64_t period_ns; /* of that stream; 0 if its clock is unknown */
	uint64_t history_from_ns; /* with history_ns: since when all tiles have records */
	/* As in gputap_streamer_info, and summed over all the times that it was open. */
	uint64_t records;
	uint64_t lost_records;
	uint64_t hardware_overflows;
	uint64_t lost_buffers;
};

enum gputap_notice_kind {
	GPUTAP_NOTICE_SKIPPED = 1, /* a GPU cannot give an event, and the others go on */
	GPUTAP_NOTICE_SAMPLING = 2, /* `source` has begun to deliver, at first or after a gap */
	GPUTAP_NOTICE_GAP_BEGAN = 3, /* `source` failed for `cause`, and will be tried again */
	GPUTAP_NOTICE_GAP_ENDED = 4, /* it is back, or the recording is over */
	GPUTAP_NOTICE_SHORT_HISTORY = 5, /* its ring lacked the first part of history_ns */
	GPUTAP_NOTICE_UNNAMED_CODE = 6, /* some code of a traced program will have no names */
	GPUTAP_NOTICE_FOLLOWING = 7, /* the recording goes on for what the program left running */
	GPUTAP_NOTICE_NO_SHIM = 8, /* the process `pid` lacks the shim, and so has no log */
};

/* Something that the user should know, and that does not end the recording. */
struct gputap_notice {
	size_t size;
	uint32_t kind; /* enum gputap_notice_kind; later releases may add some */
	uint32_t is_warning; /* 1 if data that was asked for is missing */
	const char *text; /* one line. It can quote a traced program: escape it. */
	const struct gputap_recorder_source *source; /* NULL if it is about none */
	const char *cause; /* of a gap or a short history; else NULL */
	uint64_t from_ns; /* and the time that is missing, on CLOCK_MONOTONIC */
	uint64_t to_ns; /* 0 while the gap lasts */
};

/*
 * Receives the data as it is read. Each callback may be NULL, and returns 0, or a negative errno
 * that ends the recording and that gputap_recorder_dispatch() passes on.
 */
struct gputap_recorder_consumer {
	size_t size;
	void *context;
	/* @source is open, at first or after a gap, and its data follows. */
	int (*begin)(void *context, const struct gputap_recorder_source *source);
	/*
	 * Read @batch, but keep the result aside: the ring may overwrite the bytes meanwhile. If it
	 * does, an error from here is ignored, since those bytes may have caused it.
	 */
	int (*stage)(void *context, const struct gputap_recorder_source *source,
		     const struct gputap_batch *batch);
	/* The batch that was staged last was intact. Without this call, drop its result. */
	int (*commit)(void *context, const struct gputap_recorder_source *source);
	/* What @counter did between two times. It comes for each interval, and at the end. */
	int (*reading)(void *context, const struct gputap_recorder_source *source,
		       const struct gputap_counter_info *counter,
		       const struct gputap_reading *reading, uint64_t from_ns, uint64_t to_ns);
	/*
	 * What programs do, as it would go to gputap_writer_add_binary() and _add_event(). If there is
	 * no capture, a binary comes again before each of its loads.
	 */
	int (*binary)(void *context, const uint8_t id[16], const void *data, size_t bytes);
	int (*event)(void *context, const struct gputap_event *event);
};

/* Keep every record in the capture, not just the sums of each slice. */
#define GPUTAP_RECORDER_RAW (1u << 0)
/* Read the driver's own buffer, as GPUTAP_MODE_DIRECT does. */
#define GPUTAP_RECORDER_DIRECT (1u << 1)
/* Write no capture. The output gets only what gputap_recorder_write() is given. */
#define GPUTAP_RECORDER_NO_CAPTURE (1u << 2)
/* Start if any one source works. Skip what the hardware lacks, and keep retrying the rest. */
#define GPUTAP_RECORDER_BEST_EFFORT (1u << 3)
/* Double the pause between retries of a failed source, from 250 ms up to 8 s. */
#define GPUTAP_RECORDER_RETRY_BACKOFF (1u << 4)
/*
 * For a recorder that runs for good. Unless `devices` names GPUs, it takes those that appear later,
 * and may start with none. And if a stream of its own comes back from a gap with the settings of
 * another reader, it restarts the stream once that reader has left.
 */
#define GPUTAP_RECORDER_SERVICE (1u << 5)
/*
 * A recorder with a capture, or with a consumer of events, reads the logs of programs: all that it
 * may read. With this flag, `shim_path` or `pid`, it takes only those of the recorded processes' user.
 */
#define GPUTAP_RECORDER_OWN_LOGS (1u << 6)
/*
 * Call `interval` only once the OA reports up to the interval's end have come, unless it is too
 * short for that wait. Later reports come too; `interval_end_ns` of the info tells them apart.
 */
#define GPUTAP_RECORDER_AWAIT_OA (1u << 7)
/*
 * Make the shim at `shim_path` measure each launch and copy on the GPU. The capture then keeps every
 * OA report, so that a profile can tell the metrics of each kernel.
 */
#define GPUTAP_RECORDER_TIMING (1u << 8)
/*
 * Make that shim take the CPU stack of each launch. The capture gets the names of the callers when the
 * recording ends.
 */
#define GPUTAP_RECORDER_STACKS (1u << 9)

/* Everything is copied except `environment`, which must stay valid until sampling has begun. */
struct gputap_recorder_opts {
	size_t size;
	const struct gputap_recorder_event *const *events;
	uint32_t event_count; /* default: the one event "stall" */
	uint32_t flags; /* GPUTAP_RECORDER_* */
	const char *devices; /* as for gputap_recorder_devices() */
	uint32_t tile_mask; /* as in gputap_streamer_opts; counters ignore it */
	int32_t pid; /* a running process to record: the recording ends when it does */
	const char *metrics_dir; /* as in gputap_device_opts */
	uint64_t ring_bytes; /* as in gputap_streamer_opts */
	uint64_t slice_ns; /* as in gputap_writer_opts */
	uint64_t duration_ns; /* default: until gputap_recorder_stop() */
	uint64_t delay_ns; /* check that the sources open, and sample only after this time */
	uint64_t history_ns; /* join running streams, and begin so long ago, from their rings */
	uint64_t interval_ns; /* how often counters deliver; default: each slice, or at the end */

	/*
	 * To run a program with a log: the path of libgputap-shim.so. In direct mode, a unit that
	 * somebody else holds is then a gap, and no error.
	 */
	const char *shim_path;
	char *const *environment; /* what the shim's variables are added to; default: environ */
	const char *command_line; /* as in gputap_writer_opts */

	/* The callbacks may be NULL. Those that return a negative errno end the recording. */
	const struct gputap_recorder_consumer *consumer;
	void *context; /* for the three below */
	void (*notice)(void *context, const struct gputap_notice *notice);
	/* No source has delivered yet. Each is open, unless its gap_cause is set. */
	int (*opened)(void *context);
	/* An interval ended at @now_ns, and its data is delivered. Missed intervals become one. */
	int (*interval)(void *context, uint64_t now_ns);
};

/* A recorder goes through these in order, or from any to the last. */
enum gputap_recorder_state {
	GPUTAP_RECORDER_IDLE = 0, /* not yet started */
	GPUTAP_RECORDER_STARTING = 1, /* it writes the capture's header, and opens the sources */
	GPUTAP_RECORDER_RUNNING = 2, /* it samples, or waits for the delay to pass */
	GPUTAP_RECORDER_STOPPING = 3, /* it reads what was sampled up to the end */
	GPUTAP_RECORDER_STOPPED = 4, /* the sources are closed; output may still wait */
	GPUTAP_RECORDER_FAILED = 5, /* the same, and the capture is cut short */
};

/* Kept up to date. The times are on CLOCK_MONOTONIC. */
struct gputap_recorder_info {
	size_t size;
	uint32_t state; /* enum gputap_recorder_state */
	int32_t output_error; /* the negative errno of a write that failed, else 0 */
	uint64_t start_ns; /* once it runs: the start of sampling, after any delay */
	uint64_t end_ns; /* once it stops */
	uint64_t written_bytes;
	uint64_t queued_bytes; /* that wait to be written */
	uint64_t output_progress_ns; /* when the output last took bytes, or had none to take */
	/* Once it runs: the environment in which to run a program. NULL if the shim is not used. */
	char *const *environment;
	uint64_t
		interval_end_ns; /* from the end of an interval until its callback returns; else 0 */
};

/*
 * Works out which GPU gives which event, and starts nothing. A GPU that `devices` names must give
 * every event; among all GPUs, some GPU must give each. @opts may be NULL.
 *
 * -ENOTUNIQ: two events need the same hardware unit. -ENODEV: there is no GPU, or none gives an
 * event. -ESRCH: `pid` is no process. Else the error of the device, group or counter that could not be had.
 */
int gputap_recorder_open(const struct gputap_recorder_opts *opts,
			 struct gputap_recorder **recorder);
/*
 * Lets the next dispatches open the sources and sample. The capture goes to a duplicate of
 * @output_fd, a file or a pipe. With GPUTAP_RECORDER_NO_CAPTURE it may be -1. Returns 0 or a
 * negative errno.
 */
int gputap_recorder_start(struct gputap_recorder *recorder, int output_fd);
/* A file for poll() or epoll, which is readable when a dispatch has work. It stays the same. */
int gputap_recorder_fd(const struct gputap_recorder *recorder);
/*
 * Waits up to @timeout_ms (-1: with no limit) for work, and does a bounded amount of it. A signal
 * ends the wait. Returns 1 while more is to come, and 0 once the recording is over and all output
 * is written. A negative errno ends the recording; further calls then write what is still queued.
 * A source that fails once sampling has begun is a gap, and no error.
 */
int gputap_recorder_dispatch(struct gputap_recorder *recorder, int timeout_ms);
/* Makes the next dispatch end the sampling. Go on dispatching until that returns 0. */
void gputap_recorder_stop(struct gputap_recorder *recorder);
/*
 * For when the program that ran in the recorder's environment has ended. The same, but only once no
 * process that it left behind uses a GPU. One that shows no sign of that is given 2 s.
 */
void gputap_recorder_stop_after_program(struct gputap_recorder *recorder);
/* Frees everything. Output that is not yet written is dropped. */
void gputap_recorder_close(struct gputap_recorder *recorder);

const struct gputap_recorder_info *gputap_recorder_info(const struct gputap_recorder *recorder);
/*
 * NULL past the last. Sources that do not open, and are not to be tried again, leave the list before
 * the callback `opened`. Those of a GPU that appears later are added at its end.
 */
const struct gputap_recorder_source *gputap_recorder_source(const struct gputap_recorder *recorder,
							    size_t index);

/*
 * With GPUTAP_RECORDER_NO_CAPTURE: queues @bytes for the output, so that a slow reader of it blocks
 * no callback. While 8 MiB wait, no source is read. Returns 0 or a negative errno.
 */
int gputap_recorder_write(struct gputap_recorder *recorder, const void *data, size_t bytes);

/*
 * Finds the GPUs of @names, a list of PCI addresses, DRM nodes or "all" with commas between; NULL
 * is "all". @count and @addresses are as for gputap_device_list(). -ENODEV if there is none.
 */
int gputap_recorder_devices(const char *names, uint32_t *count, struct gputap_address *addresses);
/*
 * Samples @event on one GPU for a moment, with the default period. Returns the enum gputap_mode of
 * its stream, 0 for counters, or a negative errno whose message does not repeat the GPU's name.
 * After GPUTAP_MODE_DIRECT, gputap_last_error() says why there was no ring. @metrics_dir may be NULL.
 */
int gputap_recorder_try(const struct gputap_address *address,
			const struct gputap_recorder_event *event, const char *metrics_dir);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_RECORDER_H */
