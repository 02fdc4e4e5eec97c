/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel thread that owns a driver's stream file and drains it into a ring. */
#ifndef GPUTAP_PUMP_H
#define GPUTAP_PUMP_H

#include <linux/completion.h>
#include <linux/gputap.h>
#include <linux/mutex.h>
#include <linux/wait.h>

#include "ring.h"
#include "window.h"

/**
 * struct gputap_pump - a stream's writer
 * @driver: the kind of @file
 * @ring: where the records go
 * @silence_ns: as in struct gputap_ioc_attach
 * @window: how they get there
 * @thread: from gputap_pump_spawn() to gputap_pump_end()
 * @entered: the thread has tried to enter the window
 * @enter_error: and this is how it went
 * @done: the thread has let go of the driver and the window
 * @wait: the thread waits here for readers, and FLUSH and STOP for the thread
 * @drained_ns: when the last finished drain began; U64_MAX once none will follow
 * @drains: how many have finished
 * @lock: guards what follows, and every call into the driver
 * @file: the driver's stream; NULL once the thread has closed it
 * @started: the readers that want samples; the unit is enabled while there are any
 * @prev_ns: when the last drain began, or else when the unit was enabled
 * @silent_ns: the intervals of the latest empty drains
 * @end_state: the GPUTAP_STATE_* that the thread will leave; the first cause wins
 * @end_error: and its errno
 */
struct gputap_pump {
	const struct gputap_driver *driver;
	struct gputap_ring *ring;
	u64 silence_ns;
	struct gputap_window window;
	struct task_struct *thread;
	struct completion entered;
	int enter_error;
	struct completion done;
	wait_queue_head_t wait;
	atomic64_t drained_ns;
	atomic64_t drains;

	struct mutex lock; /* see above */
	struct file *file;
	unsigned int started;
	u64 prev_ns;
	u64 silent_ns;
	u32 end_state;
	int end_error;
};

/* The end is decided, and may be complete. Until then the driver's file stays open. */
static inline bool gputap_pump_ending(const struct gputap_pump *pump)
{
	return READ_ONCE(pump->end_state) != GPUTAP_STATE_RUNNING;
}

/* The caller serialises these three. Ending is idempotent, and suits a pump that never ran. */
void gputap_pump_init(struct gputap_pump *pump, const struct gputap_driver *driver,
		      struct gputap_ring *ring, u64 silence_ns);
int gputap_pump_spawn(struct gputap_pump *pump, struct file *file);
void gputap_pump_end(struct gputap_pump *pump, u32 state, int error);

int gputap_pump_claim(struct gputap_pump *pump);
int gputap_pump_start(struct gputap_pump *pump, struct gputap_waiter *waiter, bool history,
		      struct gputap_ring_position *at);
int gputap_pump_settle(struct gputap_pump *pump);
int gputap_pump_stop(struct gputap_pump *pump);

#endif /* GPUTAP_PUMP_H */
