/* SPDX-License-Identifier: MIT */
/*
 * A tap is one stream of one GPU, or all its counters, followed through the GPU's faults. A function
 * that fails has printed the cause, unless it says otherwise.
 */
#ifndef GPUTAP_TAP_H
#define GPUTAP_TAP_H

#include "base/util.h"
#include "util/probe.h"
#include "util/quantity.h"
#include "util/session-io.h"
#include "util/session-options.h"

/* The longest OA period for which a session waits, so as to measure up to both of its ends. */
#define TAP_LONGEST_LEAD_NS NSEC_PER_SEC

struct tap;

/* Where the data goes. These print nothing, and leave their cause in gputap_last_error(). */
struct consumer {
	const char *doing; /* such as "recording" */
	const char *on_gap; /* such as "the capture marks" */
	bool patient; /* a tap that stays away is tried less and less often */
	bool quiet; /* a stream that begins as asked is not announced */
	/* The tap has opened, for the first time or again. */
	int (*begin)(struct tap *tap);
	/* As gputap_writer_stage() and gputap_writer_commit(). */
	int (*stage)(struct tap *tap, const struct gputap_batch *batch);
	int (*commit)(struct tap *tap);
	/* Take the readings of the tap's meters. */
	int (*add_readings)(struct tap *tap, uint64_t from_ns, uint64_t to_ns);
	/* Take the tap's gap, which is over. May be NULL. */
	int (*add_gap)(struct tap *tap, uint64_t to_ns);
};

/* The fds that a session waits for. */
enum {
	WATCH_SIGNALS,
	WATCH_CONSUMER,
	WATCH_FIRST_TAP,
};

/* What the taps of a session share. */
struct run {
	const struct session_options *options;
	const struct consumer *consumer;
	void *state; /* the consumer's */
	struct io io;
	uint64_t since_ns; /* with --last, what was drained up to then is passed over */
	bool stopping;
};

/* Print the library's message for a non-zero @err, unless it is the output's. Returns @err. */
int run_check(const struct run *run, int err);

enum tap_state {
	TAP_DONE,
	TAP_WAITING, /* for the delay to pass, or for the GPU to come back */
	TAP_RUNNING,
	TAP_DRAINING, /* up to the cut */
};

/* As in gputap_streamer_info. */
struct tap_totals {
	uint64_t records;
	uint64_t lost_records;
	uint64_t overflows;
	uint64_t lost_buffers;
};

/* The way of a stream through what its rings held when it was joined. */
struct tap_history {
	uint32_t seeking; /* a bit for each tile that has not yet delivered */
	uint32_t passed; /* and for each that has passed a batch over */
	uint64_t from_ns; /* since when all tiles have their records */
	bool overwritten; /* which is why it is no earlier */
	struct tap_totals skipped;
};

struct tap {
	struct run *run;
	enum event_kind kind;
	uint64_t events; /* a bit for each that it serves */
	char *name; /* for messages */
	unsigned int index; /* among those of the session */
	enum tap_state state;
	struct probe probe;
	uint64_t due_ns; /* when it needs a turn, even if its fd stays silent */
	uint64_t busy_ns; /* up to when it has delivered; for a stream, 0 once it ran dry */
	char *gap_cause; /* set while a gap lasts */
	uint64_t gap_from_ns;
	unsigned int gaps;
	uint64_t retry_ns; /* the latest pause between tries */

	/* For a stream. */
	const struct event *event;
	struct gputap_stream_info stream; /* of the latest streamer's first tile */
	uint64_t cut_ns; /* when a stream that lingers is cut, else 0 */
	uint64_t cuts[GPUTAP_MAX_TILES];
	uint32_t past_cuts; /* the latest batches in a row that ended after their cuts */
	struct tap_totals closed; /* of the streamers that it had before */
	struct tap_history history;

	/* For counters. */
	bool hurried;
};

static inline unsigned int tap_watch(const struct tap *tap)
{
	return WATCH_FIRST_TAP + tap->index;
}

/* Open the hardware. This one prints nothing: the cause is in tap->probe until tap_close(). */
int tap_open(struct tap *tap);
/* Begin to deliver from the open tap, and say so. */
int tap_begin(struct tap *tap);
/* Let go of the hardware, and open it again at @due_ns. */
void tap_postpone(struct tap *tap, uint64_t due_ns);
/* It has failed to open: say why, and try again later. */
void tap_retry(struct tap *tap);
/* Have the next turn deliver what there is. */
void tap_hurry(struct tap *tap);
/* Do a bounded amount of whatever is due. A fault of the GPU is not a failure. */
int tap_turn(struct tap *tap);
/* Deliver all that was measured up to now, before returning. */
int tap_catch_up(struct tap *tap);
/* End the measurement here. The tap is done once further turns have delivered all of it. */
int tap_stop(struct tap *tap);
/* The time up to which nothing waits, given that a turn has been taken since @now_ns. */
uint64_t tap_read_until(const struct tap *tap, uint64_t now_ns);
/* When the next turn is due at the latest, and the fd that may ask for one earlier, or -1. */
uint64_t tap_deadline(const struct tap *tap);
int tap_fd(const struct tap *tap);
/* How long after it opens the tap measures for certain. */
uint64_t tap_lead_ns(const struct tap *tap);
const struct period *tap_period(const struct tap *tap);
struct tap_totals tap_totals(const struct tap *tap);
struct tap_totals taps_totals(const struct tap *taps, unsigned int count);
/* Whether no tap before number @index is of its GPU. */
bool tap_is_first_of_gpu(const struct tap *taps, unsigned int index);
void tap_close(struct tap *tap);
void tap_free(struct tap *tap);

/* What differs between streams and counters. */
struct tap_ops {
	int (*open)(struct tap *tap);
	int (*read)(struct tap *tap);
	int (*catch_up)(struct tap *tap);
	int (*stop)(struct tap *tap);
};

extern const struct tap_ops tap_stream_ops, tap_counter_ops;
/* For those: the tap fails to measure from now on; it has delivered its last. */
void tap_begin_gap(struct tap *tap, const char *cause);
int tap_finish(struct tap *tap);

/* tap-history.c, for --last */
void history_begin(struct tap *tap);
/* Whether @batch is to be delivered. The first that is loses the losses before it. */
bool history_wants(const struct tap *tap, struct gputap_batch *batch);
/* @batch, as the streamer gave it, was intact. */
void history_note(struct tap *tap, const struct gputap_batch *batch);

/* tap-messages.c */
/* Say how the open stream samples, and where that is not as asked. */
void tap_announce(const struct tap *tap);
void taps_print_progress(const struct tap *taps, unsigned int count, uint64_t elapsed_ns);
/* Warn of loss, and of each stream that gave nothing. */
void taps_warn(const struct tap *taps, unsigned int count);

#endif /* GPUTAP_TAP_H */
