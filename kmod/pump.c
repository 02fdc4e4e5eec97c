// SPDX-License-Identifier: GPL-2.0
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>

#include "driver.h"
#include "pump.h"
#include "ring.h"

/* A read sees only what the driver's worker saw, and that looks at the hardware this often. */
#define DRIVER_POLL_MS 5
/* Its timer can take a tick more, and its work can wait for a CPU. */
#define SETTLE_POLLS 4

/* Each overflow fails one read, and a fresh one can follow. */
#define MAX_READ_TRIES 4

#define TIMER_SLACK_NS (100 * NSEC_PER_USEC)

static unsigned int driver_poll_us(void)
{
	return jiffies_to_usecs(msecs_to_jiffies(DRIVER_POLL_MS));
}

static void pump_set_end(struct gputap_pump *pump, u32 state, int error)
{
	lockdep_assert_held(&pump->lock);
	if (gputap_pump_ending(pump))
		return;

	pump->end_error = error;
	WRITE_ONCE(pump->end_state, state);
	wake_up_all(&pump->wait);
}

/* After a failure the driver's idea of the unit can be wrong, so only closing the file is safe. */
static int pump_control(struct gputap_pump *pump, unsigned int command)
{
	int ret = gputap_driver_ioctl(pump->file, command, NULL);

	if (ret)
		pump_set_end(pump, GPUTAP_STATE_FAILED, ret);
	return ret;
}

/* The bytes that one read put at the head, or an error that ends the stream. */
static ssize_t pump_read(struct gputap_pump *pump, struct gputap_drain *drain)
{
	const struct gputap_driver *driver = pump->driver;
	size_t read_max = pump->ring->params.read_max;
	unsigned int tries = 0;
	ssize_t ret;

	for (;;) {
		ret = gputap_window_read(drain->file, drain->user, read_max);
		if (ret != -EIO || !driver->recover)
			break;
		ret = driver->recover(drain);
		if (ret || ++tries == MAX_READ_TRIES)
			return ret;
	}

	if (ret == -EAGAIN || ret == -EINTR || ret == -ERESTARTSYS)
		return 0;
	if (ret < 0)
		return ret;
	if (ret > read_max)
		return -EPROTO;

	if (driver->unwrap)
		ret = driver->unwrap(drain, ret);
	return ret > 0 && ret % drain->record_bytes ? -EPROTO : ret;
}

/* A reset stops an OA unit, and no driver says so. Drains are counted, as the CPUs can be away. */
static bool pump_fell_silent(struct gputap_pump *pump)
{
	pump->silent_ns += pump->ring->params.interval_ns;
	return pump->silence_ns && pump->silent_ns > pump->silence_ns;
}

static void pump_drain(struct gputap_pump *pump)
{
	struct gputap_ring *ring = pump->ring;
	size_t offset = gputap_ring_write_offset(ring);
	struct gputap_drain drain = {
		.file = pump->file,
		.data = ring->data + offset,
		.user = pump->window.data + offset,
		.record_bytes = ring->params.desc.record_bytes,
	};
	u64 now_ns = ktime_get_ns();
	ssize_t ret;

	lockdep_assert_held(&pump->lock);
	ret = pump_read(pump, &drain);
	if (ret > 0 || drain.overflows) {
		gputap_ring_push(ring, max_t(ssize_t, ret, 0), drain.overflows, drain.lost_buffers,
				 pump->prev_ns, now_ns);
		pump->silent_ns = 0;
	} else if (!ret && pump_fell_silent(pump)) {
		ret = -ENODEV;
	}
	if (ret < 0) {
		pump_set_end(pump, GPUTAP_STATE_FAILED, ret);
		return;
	}

	pump->prev_ns = now_ns;
	atomic64_set(&pump->drained_ns, now_ns);
	atomic64_inc(&pump->drains);
	wake_up_all(&pump->wait);
}

static void pump_run(struct gputap_pump *pump)
{
	u64 interval_ns = pump->ring->params.interval_ns;
	ktime_t next = 0;

	for (;;) {
		wait_event_idle(pump->wait, READ_ONCE(pump->started) || gputap_pump_ending(pump));

		/* Keep the beat, but after a pause or an overrun do not make up for it. */
		next = ktime_add_ns(next, interval_ns);
		if (ktime_before(next, ktime_get()))
			next = ktime_add_ns(ktime_get(), interval_ns / 2);
		set_current_state(TASK_IDLE);
		if (!gputap_pump_ending(pump))
			schedule_hrtimeout_range(&next, TIMER_SLACK_NS, HRTIMER_MODE_ABS);
		__set_current_state(TASK_RUNNING);
		if (gputap_pump_ending(pump))
			return;

		mutex_lock(&pump->lock);
		if (pump->started && !gputap_pump_ending(pump))
			pump_drain(pump);
		mutex_unlock(&pump->lock);
	}
}

/* Save what the driver still holds, free the unit, and only then tell the readers. */
static void pump_finish(struct gputap_pump *pump)
{
	int i;

	mutex_lock(&pump->lock);
	if (pump->started && pump->end_state != GPUTAP_STATE_FAILED) {
		/* In steps, for the reason given at pump_settled(). */
		for (i = 0; i < SETTLE_POLLS; i++)
			fsleep(driver_poll_us());
		pump_drain(pump);
	}

	/* A plain fput() would defer the release, and a reopen or an unbind could overtake it. */
	__fput_sync(pump->file);
	pump->file = NULL;

	gputap_ring_end(pump->ring, pump->end_state, pump->end_error);
	atomic64_set(&pump->drained_ns, U64_MAX);
	wake_up_all(&pump->wait);
	mutex_unlock(&pump->lock);
}

static int pump_thread(void *data)
{
	struct gputap_pump *pump = data;

	/* The hardware's buffer is small, and the profiled program may keep every CPU busy. */
	set_user_nice(current, MIN_NICE);

	pump->enter_error = gputap_window_enter(&pump->window, pump->ring);
	complete(&pump->entered);
	if (!pump->enter_error) {
		pump_run(pump);
		pump_finish(pump);
	}
	gputap_window_leave(&pump->window);
	complete(&pump->done);
	return 0;
}

void gputap_pump_init(struct gputap_pump *pump, const struct gputap_driver *driver,
		      struct gputap_ring *ring, u64 silence_ns)
{
	pump->silence_ns = silence_ns;
	pump->driver = driver;
	pump->ring = ring;
	init_completion(&pump->entered);
	init_completion(&pump->done);
	init_waitqueue_head(&pump->wait);
	mutex_init(&pump->lock);
}

/* Takes a reference to @file of its own. A failed call leaves the rest to gputap_pump_end(). */
int gputap_pump_spawn(struct gputap_pump *pump, struct file *file)
{
	struct task_struct *thread;
	int ret;

	ret = gputap_window_open(&pump->window);
	if (ret)
		return ret;

	thread = kthread_create(pump_thread, pump, "gputap");
	if (IS_ERR(thread))
		return PTR_ERR(thread);

	/* After a failed read the thread exits by itself. */
	pump->thread = get_task_struct(thread);
	wake_up_process(thread);
	wait_for_completion(&pump->entered);
	if (pump->enter_error)
		return pump->enter_error;

	mutex_lock(&pump->lock);
	pump->file = get_file(file);
	mutex_unlock(&pump->lock);
	return 0;
}

/* On return the unit is free, and no code of the driver will be called again. */
void gputap_pump_end(struct gputap_pump *pump, u32 state, int error)
{
	mutex_lock(&pump->lock);
	pump_set_end(pump, state, error);
	mutex_unlock(&pump->lock);

	if (pump->thread) {
		/* kthread_stop() pretends a signal, which must not cut the driver's release short. */
		wait_for_completion(&pump->done);
		kthread_stop(pump->thread);
		put_task_struct(pump->thread);
		pump->thread = NULL;
	}
	gputap_window_close(&pump->window);
}

static int pump_claim_file(struct gputap_pump *pump)
{
	struct file *file = pump->file;

	/* Another holder could steal records or disable the unit, and would keep it after us. */
	if (file_count(file) != 1)
		return -EBUSY;

	spin_lock(&file->f_lock);
	file->f_flags |= O_NONBLOCK;
	spin_unlock(&file->f_lock);
	return pump_control(pump, GPUTAP_DRIVER_DISABLE);
}

/* Become the stream's only owner, and put it into a known state. */
int gputap_pump_claim(struct gputap_pump *pump)
{
	int ret;

	mutex_lock(&pump->lock);
	ret = gputap_pump_ending(pump) ? -EPIPE : pump_claim_file(pump);
	mutex_unlock(&pump->lock);
	return ret;
}

static int pump_enable(struct gputap_pump *pump)
{
	u64 now_ns = ktime_get_ns();

	/* OA counters ran on while the unit was off, and a reader of the history must know. */
	if (pump->driver->unit == GPUTAP_DESC_UNIT_OA && pump->prev_ns)
		gputap_ring_push(pump->ring, 0, 1, 1, pump->prev_ns, now_ns);
	pump->prev_ns = now_ns;
	pump->silent_ns = 0;
	return pump_control(pump, GPUTAP_DRIVER_ENABLE);
}

/*
 * The position comes first, so that the reader who enables the unit misses nothing. It is taken
 * under the lock, or the last other reader could disable the unit after it, and leave a hole.
 */
int gputap_pump_start(struct gputap_pump *pump, struct gputap_waiter *waiter, bool history,
		      struct gputap_ring_position *at)
{
	int ret = 0;

	mutex_lock(&pump->lock);
	*at = gputap_waiter_start(pump->ring, waiter, history);
	if (gputap_pump_ending(pump))
		ret = -EPIPE;
	else if (!pump->started)
		ret = pump_enable(pump);
	if (ret) {
		gputap_waiter_stop(pump->ring, waiter);
	} else {
		WRITE_ONCE(pump->started, pump->started + 1);
		wake_up_all(&pump->wait);
	}
	mutex_unlock(&pump->lock);
	return ret;
}

/*
 * Time alone is not enough. If the CPUs were taken away meanwhile, the thread runs ahead of the
 * driver's worker, which is as overdue. Each drain follows a sleep, in which the worker can run.
 */
static bool pump_settled(struct gputap_pump *pump, u64 due_ns, u64 due_drains)
{
	u64 drained_ns = atomic64_read(&pump->drained_ns);

	return drained_ns == U64_MAX ||
	       (drained_ns >= due_ns && atomic64_read(&pump->drains) >= due_drains);
}

/*
 * Wait until all that was sampled before now is in the ring, or the stream has ended. The caller
 * must be started. It forces no drain, since extra batches would shorten everyone's history. The
 * wait is short, and a restart would begin it anew, for ever under a profiler's timer signal.
 */
int gputap_pump_settle(struct gputap_pump *pump)
{
	u64 wait_ns = (u64)SETTLE_POLLS * driver_poll_us() * NSEC_PER_USEC;
	u64 wait_drains = div64_u64(wait_ns, pump->ring->params.interval_ns);
	u64 due_drains = atomic64_read(&pump->drains) + wait_drains;
	u64 due_ns = ktime_get_ns() + wait_ns;

	return wait_event_killable(pump->wait, pump_settled(pump, due_ns, due_drains));
}

/* The reader is stopped, even if the driver then fails to disable the unit. */
int gputap_pump_stop(struct gputap_pump *pump)
{
	int ret = 0;

	mutex_lock(&pump->lock);
	WRITE_ONCE(pump->started, pump->started - 1);
	if (!pump->started && !gputap_pump_ending(pump))
		ret = pump_control(pump, GPUTAP_DRIVER_DISABLE);
	mutex_unlock(&pump->lock);
	return ret;
}
