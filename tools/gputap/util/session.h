/* SPDX-License-Identifier: MIT */
/*
 * The course that record, stat, top and serve share: open the taps, run the command, read until the
 * end. A function that fails has printed the cause.
 */
#ifndef GPUTAP_SESSION_H
#define GPUTAP_SESSION_H

#include "base/util.h"
#include "util/output-file.h"
#include "util/selection.h"
#include "util/session-child.h"
#include "util/tap.h"

struct session;

/* In the order of their calls. Each may be NULL. */
struct session_ops {
	struct consumer consumer;
	bool text; /* the output is; else it is binary and private, and progress is shown */
	/* The output is open, and no tap is. */
	int (*open)(struct session *session);
	/* All taps have opened. */
	int (*ready)(struct session *session);
	/* And they deliver. */
	int (*started)(struct session *session);
	/* Before each round of turns. */
	int (*turn)(struct session *session);
	/* After each round of turns: all has been delivered up to @until_ns. */
	int (*tick)(struct session *session, uint64_t until_ns);
	/* When it needs a tick, given that the session plans to sleep until @deadline_ns. */
	uint64_t (*deadline)(struct session *session, uint64_t now_ns, uint64_t deadline_ns);
	/* A step is over, and the taps have delivered what they had. */
	int (*step)(struct session *session, uint64_t now_ns);
	/* All has been delivered. */
	int (*finish)(struct session *session);
	/* The taps are closed, and nothing more is watched. */
	void (*close)(struct session *session);
	/* Taps and output are closed; the command may run on. Only if the output was published. */
	void (*sum_up)(struct session *session, bool failed);
};

struct session {
	/* The caller sets these, and the options and state of the run. */
	const struct session_ops *ops;
	uint64_t step_ns; /* how often counters deliver; 0: only at the end */
	struct run run;
	char **environment; /* the command's, if that is not just the user's; `ready` may set it */

	struct selection selection;
	struct tap *taps;
	unsigned int tap_count;
	struct output_file output;
	struct child child;
	uint64_t start_ns; /* of sampling, after any delay */
	uint64_t end_ns; /* planned, and once the session stops, actual */
	uint64_t next_step_ns;
	uint64_t progress_ns; /* when the next progress line is due */
	bool interrupted;
	bool published;
};

/* The step of top and serve. */
#define DEFAULT_STEP_NS NSEC_PER_SEC

/* Returns the exit status, which is the command's if all else went well. */
int session_run(struct session *session);
/* End it as if its time were up. */
void session_stop(struct session *session);
uint64_t session_elapsed_ns(const struct session *session, uint64_t now_ns);

/* session-taps.c. A tap that fails is left out, unless it is needed. */
/* Make a tap for each event and GPU, without touching the hardware. Returns an exit status. */
int session_plan_taps(struct session *session);
int session_open_taps(struct session *session, enum event_kind kind);
/* Fail if none has opened. */
int session_check_taps(const struct session *session);
void session_free_taps(struct session *session);

#endif /* GPUTAP_SESSION_H */
