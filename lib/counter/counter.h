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
	struct gputap_reading totals; /* the kernel's running totals at the last read */
	struct gputap_reading pending; /* their increase that the caller has not read yet */

	/*
	 * For a multiplexed counter. While it is started, the lock in multiplex.c guards all
	 * fields.
	 */
	struct gputap_counter *next;
	bool scheduled; /* it has a hardware counter now */
	uint64_t waiting_since_ns;
};

struct counter_ops {
	int (*open)(struct gputap_counter *counter);
	int (*start)(struct gputap_counter *counter);
	int (*stop)(struct gputap_counter *counter);
	/* Update `pending` with at most one system call, and move it to @reading. */
	int (*read)(struct gputap_counter *counter, struct gputap_reading *reading);
};

extern const struct counter_ops event_ops, sample_ops, multiplexed_ops, accumulator_ops;

/* counter.c. Store new @totals, and add their increase to `pending`. */
void counter_set_totals(struct gputap_counter *counter, const struct gputap_reading *totals);
/* Move `pending` to @reading. Returns 0. */
int counter_take_pending(struct gputap_counter *counter, struct gputap_reading *reading);

/* perf.c */
int event_enable(struct gputap_counter *counter, bool enable);
/*
 * Reads the kernel's totals. -ENODATA, with no message, if a pinned event has no hardware counter.
 */
int event_read_totals(struct gputap_counter *counter, struct gputap_reading *totals);

#endif /* GPUTAP_COUNTER_COUNTER_H */
