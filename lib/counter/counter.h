/* SPDX-License-Identifier: MIT */
/* A counter, and what differs between its kinds. */
#ifndef GPUTAP_COUNTER_COUNTER_H
#define GPUTAP_COUNTER_COUNTER_H

#include "base/error.h"
#include "driver/counters.h"

struct gputap_counter {
	struct counter_spec spec;
	const struct counter_ops *ops;
	int fds[2]; /* -1 until the first start */
	bool started;
	struct gputap_reading totals; /* as last seen */
	struct gputap_reading pending; /* the rise that no read has given yet */

	/* For a shared one. While it is started, these and the above are under the lock of turns.c. */
	struct gputap_counter *next;
	bool holds; /* a hardware counter */
	uint64_t waiting_since_ns;
};

struct counter_ops {
	int (*open)(struct gputap_counter *counter);
	int (*start)(struct gputap_counter *counter);
	int (*stop)(struct gputap_counter *counter);
	/* Add to `pending` with one system call at most, and then counter_take(). */
	int (*read)(struct gputap_counter *counter, struct gputap_reading *reading);
};

extern const struct counter_ops event_ops, sample_ops, shared_ops, accumulator_ops;

/* counter.c. Add the rise from the last totals to `pending`. */
void counter_advance(struct gputap_counter *counter, const struct gputap_reading *totals);
/* Move `pending` to @reading. Returns 0. */
int counter_take(struct gputap_counter *counter, struct gputap_reading *reading);

/* event.c */
int event_enable(struct gputap_counter *counter, bool enable);
/* -ENODATA, with no message, if a pinned event has no hardware counter. */
int event_read_totals(struct gputap_counter *counter, struct gputap_reading *totals);

#endif /* GPUTAP_COUNTER_COUNTER_H */
