/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel thread that owns a driver's stream file and drains it into a ring. */
#ifndef GPUTAP_DRAINER_H
#define GPUTAP_DRAINER_H

#include <linux/completion.h>
#include <linux/gputap.h>
#include <linux/mutex.h>
#include <linux/wait.h>

#include "protocol/replay.h"
#include "ring.h"
#include "user_map.h"
#include "wakeup.h"

/**
 * struct gputap_drainer - the only writer of a ring
 * @driver: the kind of @file
 * @ring: where the records go
 * @silence_ns: end the stream when an enabled unit gives nothing for this long; 0 means never
 * @user_map: the ring's data at a user address, for the driver's read()
 * @thread: set from gputap_drainer_spawn() to gputap_drainer_end()
 * @set_up: completed when the thread has tried to make the ring and @user_map
 * @setup_error: the result of that attempt
 * @done: completed when the thread no longer uses the driver or @user_map
 * @wait: the thread waits here for a started reader, and FLUSH and STOP wait here for drains
 * @drained_ns: when the last finished drain began; U64_MAX once the stream has ended
 * @slept_ns: the sleeps before all finished drains. Each counts as the drain interval, or as the
 *            driver's polling period if the driver ended it.
 * @wakeup: the thread's place on the poll queue of @file, if it follows the driver
 * @lock: guards the fields below, and every call into the driver
 * @file: the driver's stream file; NULL until it is given, and once it is closed
 * @started_readers: how many readers want samples; the unit is enabled while there are any
 * @prev_ns: when the last drain ended, or when the unit was enabled if that is later
 * @empty_ns: the number of consecutive empty drains, times the drain interval
 * @replay: for a stall stream, what tells new records from those that a reset brings back
 * @end_state: the GPUTAP_STATE_* that the stream is to end with; RUNNING until that is decided
 * @end_error: the negative errno that goes with @end_state
 */
struct gputap_drainer {
	const struct gputap_driver *driver;
	struct gputap_ring *ring;
	u64 silence_ns;
	struct gputap_user_map user_map;
	struct task_struct *thread;
	struct completion set_up;
	int setup_error;
	struct completion done;
	wait_queue_head_t wait;
	atomic64_t drained_ns;
	atomic64_t slept_ns;
	struct gputap_wakeup wakeup;

	struct mutex lock; /* see above */
	struct file *file;
	unsigned int started_readers;
	u64 prev_ns;
	u64 empty_ns;
	struct gputap_replay *replay;
	u32 end_state;
	int end_error;
};

/* Whether the stream has ended or is about to. */
static inline bool gputap_drainer_ending(const struct gputap_drainer *drainer)
{
	return READ_ONCE(drainer->end_state) != GPUTAP_STATE_RUNNING;
}

/* The file through which the drainer holds its unit, or NULL. Only compare it. */
static inline const struct file *gputap_drainer_file(const struct gputap_drainer *drainer)
{
	return READ_ONCE(drainer->file);
}

/*
 * A drainer is set up by the first four, in this order. gputap_drainer_end() may come at any time
 * and more than once, but the caller serialises it with itself and with gputap_drainer_spawn().
 */
void gputap_drainer_init(struct gputap_drainer *drainer, const struct gputap_driver *driver,
			 struct gputap_ring *ring, u64 silence_ns);
int gputap_drainer_take_file(struct gputap_drainer *drainer, struct file *file);
int gputap_drainer_spawn(struct gputap_drainer *drainer);
int gputap_drainer_wait_for_setup(struct gputap_drainer *drainer);
void gputap_drainer_end(struct gputap_drainer *drainer, u32 state, int error);

int gputap_drainer_end_error(struct gputap_drainer *drainer);
int gputap_drainer_own_file(struct gputap_drainer *drainer);
int gputap_drainer_start(struct gputap_drainer *drainer, struct gputap_waiter *waiter, bool history,
			 struct gputap_ring_position *at);
int gputap_drainer_flush(struct gputap_drainer *drainer);
int gputap_drainer_stop(struct gputap_drainer *drainer);

#endif /* GPUTAP_DRAINER_H */
