/* SPDX-License-Identifier: MIT */
/*
 * A source reader follows one stream of one GPU, or all its counters, through the GPU's faults: it
 * notes a gap, and opens the source again. So a fault of the GPU fails none of these functions but
 * source_reader_open(). Any other negative errno comes from the delivery, and ends the recording.
 */
#ifndef GPUTAP_RECORD_SOURCE_READER_H
#define GPUTAP_RECORD_SOURCE_READER_H

#include "base/error.h"
#include "record/delivery.h"
#include "record/history.h"
#include "record/source-handle.h"

/* What the readers of one recorder share. */
struct reader_context {
	const struct record_options *options;
	struct delivery *delivery;
	struct poller *poller;
	uint64_t history_since_ns; /* with history_ns: older batches are skipped */
	bool stopping;
};

enum reader_state {
	READER_CLOSED, /* before it begins, and after its end */
	READER_WAITING, /* for the delay to pass, or for the GPU to come back */
	READER_RUNNING,
	READER_DRAINING, /* the stream was flushed, and is read up to that point */
};

struct last_report {
	uint64_t taken_ns; /* by the GPU */
	uint64_t drained_ns;
};

struct source_reader {
	struct gputap_recorder_source info; /* what the caller sees */
	struct reader_context *context;
	const struct source_reader_ops *ops;
	struct source_handle handle;
	uint64_t event_mask; /* a bit for each of the options' events that it gives */
	enum reader_state state;
	uint64_t due_ns; /* when it needs service, even if its file stays silent */
	uint64_t delivered_until_ns; /* for a stream, 0 once it was found empty */
	bool read_requested; /* until it is set, counters add up their readings and deliver none */

	uint64_t measured_until_ns; /* where a gap would begin; 0 if that is the present */
	char gap_cause[GPUTAP_MESSAGE_BYTES];
	uint64_t gap_from_ns;
	uint64_t needed_from_ns; /* during a delay: when it must be open again; else 0 */
	bool awaits_unit; /* another recorder has had it from the start */
	uint64_t retry_pause_ns; /* the latest pause between two tries to open it */

	/* The rest is for a stream. */
	const struct record_event *event;
	struct watch watch;
	struct gputap_stream_info stream; /* what info.stream points to */
	/* How the stream ran when it was first opened. Each later open asks for the same. */
	struct {
		uint64_t period_cycles;
		uint64_t ring_bytes;
		bool is_own; /* this reader started the stream */
	} first_run;
	struct last_report last_reports[GPUTAP_MAX_TILES]; /* of OA, in the order of the streams */
	uint64_t batch_ns[GPUTAP_MAX_TILES]; /* the time of the latest batch, in the same order */
	uint64_t stop_ns; /* when the measurement was to end; 0 until then */
	struct stream_counts closed_counts; /* of the streamers that it had before */
	struct history history;
	uint64_t flush_due_ns; /* when a stream that waits for its last report is flushed, else 0 */
	uint64_t flush_positions[GPUTAP_MAX_TILES]; /* where each tile's stream was at the flush */
	uint32_t batches_past_flush; /* the latest batches in a row that ended after those */
};

/* What differs between streams and counters; see the functions of the same names below. */
struct source_reader_ops {
	int (*open)(struct source_reader *reader);
	int (*service)(struct source_reader *reader);
	int (*catch_up)(struct source_reader *reader);
	int (*stop)(struct source_reader *reader);
};

/* Opens the hardware. After a failure, the cause is source_handle_last_error(). */
int source_reader_open(struct source_reader *reader);
/* Begins to deliver from the open source. */
int source_reader_begin(struct source_reader *reader);
/* Releases the hardware, and opens it again at @due_ns. */
void source_reader_postpone(struct source_reader *reader, uint64_t due_ns);
/* After a failed open: begins a gap, and tries again later. */
void source_reader_retry(struct source_reader *reader);
/* Makes the next service deliver what there is. */
void source_reader_request_read(struct source_reader *reader);
/* Does a bounded amount of whatever is due. */
int source_reader_service(struct source_reader *reader);
/* Delivers all that was measured up to now, before it returns. A stream must be flushed first. */
int source_reader_catch_up(struct source_reader *reader);
/* Ends the measurement here. The reader closes once further services have delivered all of it. */
int source_reader_stop(struct source_reader *reader);
void source_reader_close(struct source_reader *reader);

/* The time up to which all is delivered, given that it was serviced at or after @now_ns. */
uint64_t source_reader_drained_until(const struct source_reader *reader, uint64_t now_ns);
/* When the next service is due at the latest. */
uint64_t source_reader_deadline(const struct source_reader *reader);
/* Has the poller watch the stream if the reader waits for data, unless it is @paused. */
int source_reader_watch(struct source_reader *reader, bool paused);
/* The longest time from opening the source until it measures. */
uint64_t source_reader_startup_ns(const struct source_reader *reader);
/* Reports, as a gap, the part of history_ns that the stream's rings did not have. */
int source_reader_report_short_history(struct source_reader *reader);

/*
 * Restarts a stream that this reader once started, if it came back from a gap with the period or
 * ring of another reader, and that reader has left. Defined in stream-reader.c.
 */
void stream_reader_restore_settings(struct source_reader *reader);

/*
 * Whether the OA report that covers @time_ns is yet to come, and is to be expected within
 * @limit_ns. If it never comes, the stream ends. Defined in stream-reader.c.
 */
bool stream_reader_awaits_report(const struct source_reader *reader, uint64_t time_ns,
				 uint64_t limit_ns);

/* For stream-reader.c and counter-reader.c. */
extern const struct source_reader_ops stream_reader_ops, counter_reader_ops;
/* Begins a gap at measured_until_ns, unless one has begun. The cause is the last error. */
void source_reader_begin_gap(struct source_reader *reader);
/* All is delivered: ends any gap, and closes the reader. */
int source_reader_finish(struct source_reader *reader);
/* Copies the streamer's counts of records and loss to `info`. */
void source_reader_update_counts(struct source_reader *reader);

#endif /* GPUTAP_RECORD_SOURCE_READER_H */
