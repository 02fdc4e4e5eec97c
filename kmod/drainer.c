// SPDX-License-Identifier: GPL-2.0
/* The drainer: a kernel thread that copies a driver's records into the ring. */
#include <linux/delay.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/hrtimer.h>
#include <linux/kthread.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/sched/task.h>
#include <linux/slab.h>

#include "compat.h"
#include "driver.h"
#include "drainer.h"
#include "ring.h"

/* read() returns only records that the driver's worker has noticed. It polls this often. */
#define DRIVER_POLL_MS 5
/* Polls to wait for in a flush: the worker's timer can be a tick late, and then wait for a CPU. */
#define FLUSH_POLLS 4

/* Each overflow fails one read, and another overflow can follow at once. */
#define MAX_READ_TRIES 4

#define TIMER_SLACK_NS (100 * NSEC_PER_USEC)

static unsigned int driver_poll_us(void)
{
	return jiffies_to_usecs(msecs_to_jiffies(DRIVER_POLL_MS));
}

static u64 flush_ns(void)
{
	return (u64)FLUSH_POLLS * driver_poll_us() * NSEC_PER_USEC;
}

/*
 * Whether the driver wakes the thread when it notices records. A drain on a timer alone comes up to
 * an interval after that, and each XeCore's small buffer would have to last so much longer. An OA
 * buffer is large, and a publisher that asks for a long interval wants few batches.
 */
static bool drainer_follows_driver(const struct gputap_drainer *drainer)
{
	return drainer->driver->unit == GPUTAP_DESC_UNIT_STALL &&
	       drainer->ring->params.interval_ns <= DRIVER_POLL_MS * NSEC_PER_MSEC;
}

/* Tell the thread to end the stream with @state and @error. Only the first call has an effect. */
static void drainer_set_end(struct gputap_drainer *drainer, u32 state, int error)
{
	lockdep_assert_held(&drainer->lock);
	if (gputap_drainer_ending(drainer))
		return;

	drainer->end_error = error;
	WRITE_ONCE(drainer->end_state, state);
	gputap_ring_cancel(drainer->ring);
	wake_up_all(&drainer->wait);
}

/*
 * Enable or disable the unit. A failure ends the stream: the driver may no longer know the unit's
 * state, and then only closing the file is safe.
 */
static int drainer_ioctl(struct gputap_drainer *drainer, unsigned int command)
{
	int ret = gputap_driver_ioctl(drainer->file, command, NULL);

	if (ret)
		drainer_set_end(drainer, GPUTAP_STATE_FAILED, ret);
	return ret;
}

/*
 * Read into the ring at its head. Returns the bytes of records, or an error that ends the stream.
 */
static ssize_t drainer_read(struct gputap_drainer *drainer, struct gputap_drain *drain)
{
	const struct gputap_driver *driver = drainer->driver;
	size_t read_max = drainer->ring->params.read_max;
	unsigned int tries = 0;
	ssize_t ret;

	for (;;) {
		ret = gputap_user_map_read(drain->file, drain->user, read_max);
		if (ret != -EIO || !driver->handle_eio)
			break;
		ret = driver->handle_eio(drain);
		if (ret || ++tries == MAX_READ_TRIES)
			return ret;
	}

	if (ret == -EAGAIN || ret == -EINTR || ret == -ERESTARTSYS)
		return 0;
	if (ret < 0)
		return ret;
	if (ret > read_max)
		return -EPROTO;

	if (driver->extract_records)
		ret = driver->extract_records(drain, ret);
	return ret > 0 && ret % drain->record_bytes ? -EPROTO : ret;
}

/*
 * Check the @bytes of stall records that a drain has read for a replay. Returns the bytes that it
 * then has, since a second read can add some, or -ENODEV for a replay.
 */
static ssize_t drainer_check_replay(struct gputap_drainer *drainer, struct gputap_drain *drain,
				    size_t bytes)
{
	size_t room = drainer->ring->params.read_max - bytes;
	ssize_t more = 0;

	if (drainer->driver->replays_twice && room && !drain->overflows)
		more = gputap_user_map_read(drain->file, drain->user + bytes, room);
	/* The driver reports an overflow only once. The next drain meets any other error again. */
	if (more == -EIO)
		drainer->driver->handle_eio(drain);
	if (more < 0)
		more = 0;
	if (more > room || more % GPUTAP_STALL_RECORD_BYTES)
		return -EPROTO;

	bytes += more;
	if (gputap_replay_found(drainer->replay, drain->data, bytes / GPUTAP_STALL_RECORD_BYTES,
				more / GPUTAP_STALL_RECORD_BYTES, ktime_get_ns()))
		return -ENODEV;
	return bytes;
}

/*
 * Call after an empty drain. A GPU reset stops an OA unit and no driver reports that, so a long
 * silence is the only sign. For a stall unit, silence is a sign only after a suspect batch. Count
 * empty drains, not wall time, so that a paused VM is not taken for a GPU reset.
 */
static bool drainer_timed_out(struct gputap_drainer *drainer)
{
	const struct gputap_replay *replay = drainer->replay;

	drainer->empty_ns += drainer->ring->params.interval_ns;
	if (replay && replay->suspect_ns && drainer->empty_ns > GPUTAP_REPLAY_SILENCE_NS) {
		drainer->prev_ns = replay->suspect_ns;
		return true;
	}
	return drainer->silence_ns && drainer->empty_ns > drainer->silence_ns;
}

/* After a sleep of @sleep_ns, read once, and publish any records or overflows as one batch. */
static void drainer_drain(struct gputap_drainer *drainer, u64 sleep_ns)
{
	struct gputap_ring *ring = drainer->ring;
	size_t offset = gputap_ring_write_offset(ring);
	struct gputap_drain drain = {
		.file = drainer->file,
		.data = ring->data + offset,
		.user = drainer->user_map.data + offset,
		.record_bytes = ring->params.desc.record_bytes,
	};
	u64 begin_ns = ktime_get_ns(), end_ns;
	ssize_t ret;

	lockdep_assert_held(&drainer->lock);
	ret = drainer_read(drainer, &drain);
	if (ret > 0 && drainer->replay)
		ret = drainer_check_replay(drainer, &drain, ret);
	/* The read can wait for the driver's worker, and then has records from after its start. */
	end_ns = ktime_get_ns();
	if (ret > 0 || drain.overflows) {
		gputap_ring_push(ring, max_t(ssize_t, ret, 0), drain.overflows, drain.lost_buffers,
				 drainer->prev_ns, end_ns);
		drainer->empty_ns = 0;
	} else if (!ret && drainer_timed_out(drainer)) {
		ret = -ENODEV;
	}
	if (ret < 0) {
		drainer_set_end(drainer, GPUTAP_STATE_FAILED, ret);
		return;
	}

	drainer->prev_ns = end_ns;
	atomic64_set(&drainer->drained_ns, begin_ns);
	atomic64_add(sleep_ns, &drainer->slept_ns);
	wake_up_all(&drainer->wait);
}

/*
 * Sleep until @due, unless the stream is to end. The driver's wake-up ends the sleep sooner, but
 * not before @earliest. Returns whether there was such a wake-up.
 */
static bool drainer_sleep(struct gputap_drainer *drainer, ktime_t earliest, ktime_t due)
{
	ktime_t until;
	bool woken;

	for (;;) {
		set_current_state(TASK_IDLE);
		woken = READ_ONCE(drainer->wakeup.pending);
		until = woken ? earliest : due;
		if (gputap_drainer_ending(drainer) || !ktime_before(ktime_get(), until))
			break;
		schedule_hrtimeout_range(&until, TIMER_SLACK_NS, HRTIMER_MODE_ABS);
	}
	__set_current_state(TASK_RUNNING);
	/* The drain that follows gets the records of any wake-up that this erases. */
	smp_store_mb(drainer->wakeup.pending, false);
	return woken;
}

/*
 * Drain while any reader is started, until the stream is to end. The timer runs even if the thread
 * follows the driver, which gives no wake-up for silence, or for an overflow with no records.
 */
static void drainer_run(struct gputap_drainer *drainer)
{
	u64 interval_ns = drainer->ring->params.interval_ns, sleep_ns;
	ktime_t earliest = 0, next = 0;

	for (;;) {
		wait_event_idle(drainer->wait, READ_ONCE(drainer->started_readers) ||
						       gputap_drainer_ending(drainer));

		/* Keep a fixed rate, but do not catch up on drains that were missed. */
		next = ktime_add_ns(next, interval_ns);
		if (ktime_before(next, ktime_get()))
			next = ktime_add_ns(ktime_get(), interval_ns / 2);
		sleep_ns = interval_ns;
		if (drainer_sleep(drainer, earliest, next)) {
			sleep_ns = (u64)driver_poll_us() * NSEC_PER_USEC;
			/* A driver that polls very often must not use up the ring's descriptors. */
			earliest = ktime_add_ns(ktime_get(), interval_ns / 2);
			/* Set the timer for an interval after the driver's next poll is due. */
			next = ktime_add_ns(ktime_get(), sleep_ns);
		}
		if (gputap_drainer_ending(drainer))
			return;

		mutex_lock(&drainer->lock);
		if (drainer->started_readers && !gputap_drainer_ending(drainer))
			drainer_drain(drainer, sleep_ns);
		mutex_unlock(&drainer->lock);
	}
}

/* A plain fput() would defer the release, and a reopen or an unbind could overtake it. */
static void drainer_close_file(struct gputap_drainer *drainer)
{
	lockdep_assert_held(&drainer->lock);
	gputap_wakeup_detach(&drainer->wakeup);
	if (drainer->file)
		__fput_sync(drainer->file);
	WRITE_ONCE(drainer->file, NULL);
}

/* Drain a last time, close the driver's file to free the unit, and only then tell the readers. */
static void drainer_finish(struct gputap_drainer *drainer)
{
	int i;

	mutex_lock(&drainer->lock);
	if (drainer->started_readers && drainer->end_state != GPUTAP_STATE_FAILED) {
		/*
		 * Sleep several times, so that the driver's worker gets to run even after a VM
		 * pause.
		 */
		for (i = 0; i < FLUSH_POLLS; i++)
			fsleep(driver_poll_us());
		drainer_drain(drainer, flush_ns());
	}

	drainer_close_file(drainer);
	gputap_ring_end(drainer->ring, drainer->end_state, drainer->end_error, drainer->prev_ns);
	atomic64_set(&drainer->drained_ns, U64_MAX);
	wake_up_all(&drainer->wait);
	mutex_unlock(&drainer->lock);
}

/*
 * The thread allocates the ring, and not the publisher. Above its cgroup's memory.high the
 * publisher would be throttled for minutes, while it holds the unit and cannot be frozen for a
 * suspend. The throttling goes by the task's address space, so the thread enters its own first.
 */
static int drainer_set_up(struct gputap_drainer *drainer)
{
	int ret;

	ret = gputap_user_map_enter(&drainer->user_map);
	if (ret)
		return ret;
	ret = gputap_ring_alloc(drainer->ring);
	if (ret)
		return ret;
	if (drainer->driver->unit == GPUTAP_DESC_UNIT_STALL) {
		drainer->replay = kvmalloc_obj(*drainer->replay, GFP_KERNEL);
		if (!drainer->replay)
			return -ENOMEM;
	}
	return gputap_user_map_add_ring(&drainer->user_map, drainer->ring);
}

static int drainer_thread(void *data)
{
	struct gputap_drainer *drainer = data;

	drainer->setup_error = drainer_set_up(drainer);
	complete(&drainer->set_up);
	if (!drainer->setup_error) {
		/* The hardware's buffer is small, and the program may keep every CPU busy. */
		set_user_nice(current, MIN_NICE);
		drainer_run(drainer);
		drainer_finish(drainer);
	}
	gputap_user_map_leave(&drainer->user_map);
	complete(&drainer->done);
	return 0;
}

void gputap_drainer_init(struct gputap_drainer *drainer, const struct gputap_driver *driver,
			 struct gputap_ring *ring, u64 silence_ns)
{
	drainer->silence_ns = silence_ns;
	drainer->driver = driver;
	drainer->ring = ring;
	init_completion(&drainer->set_up);
	init_completion(&drainer->done);
	init_waitqueue_head(&drainer->wait);
	mutex_init(&drainer->lock);
}

/* The error that the stream ends with. It is 0 while the stream runs. */
int gputap_drainer_end_error(struct gputap_drainer *drainer)
{
	int error;

	mutex_lock(&drainer->lock);
	error = drainer->end_error;
	mutex_unlock(&drainer->lock);
	return error;
}

/* Take a reference to the driver's stream file, unless an unbind or a suspend has come first. */
int gputap_drainer_take_file(struct gputap_drainer *drainer, struct file *file)
{
	int ret;

	mutex_lock(&drainer->lock);
	ret = drainer->end_error;
	if (!ret)
		WRITE_ONCE(drainer->file, get_file(file));
	mutex_unlock(&drainer->lock);
	return ret;
}

/* Start the thread, unless an unbind or a suspend has come first. */
int gputap_drainer_spawn(struct gputap_drainer *drainer)
{
	struct task_struct *thread;
	int ret;

	ret = gputap_drainer_end_error(drainer);
	if (ret)
		return ret;

	thread = kthread_create_on_node(drainer_thread, drainer, drainer->ring->node, "gputap");
	/* With no task to be had, the donor cannot load either. EAGAIN would mean "repeat at once". */
	if (IS_ERR(thread))
		return PTR_ERR(thread) == -EAGAIN ? -ENOEXEC : PTR_ERR(thread);

	/* Hold a reference for kthread_stop(), because a failure makes the thread exit early. */
	drainer->thread = get_task_struct(thread);
	wake_up_process(thread);
	return 0;
}

/* Wait until the thread has made the ring. After a failure, call gputap_drainer_end(). */
int gputap_drainer_wait_for_setup(struct gputap_drainer *drainer)
{
	if (wait_for_completion_killable(&drainer->set_up))
		return -EINTR;
	if (drainer->setup_error == -ECANCELED)
		return gputap_drainer_end_error(drainer);
	return drainer->setup_error;
}

/*
 * End the stream and wait for the thread. On return the unit is free, and the driver will not be
 * called again.
 */
void gputap_drainer_end(struct gputap_drainer *drainer, u32 state, int error)
{
	mutex_lock(&drainer->lock);
	drainer_set_end(drainer, state, error);
	mutex_unlock(&drainer->lock);

	if (drainer->thread) {
		/*
		 * Wait first: kthread_stop() makes a signal appear pending, which could interrupt
		 * the driver while it releases the file.
		 */
		wait_for_completion(&drainer->done);
		kthread_stop(drainer->thread);
		put_task_struct(drainer->thread);
		drainer->thread = NULL;
	}
	gputap_user_map_free(&drainer->user_map);

	/* The file is still open if the thread never got to drain it. */
	mutex_lock(&drainer->lock);
	drainer_close_file(drainer);
	kvfree(drainer->replay);
	drainer->replay = NULL;
	mutex_unlock(&drainer->lock);
}

static int drainer_own_file(struct gputap_drainer *drainer)
{
	struct file *file = drainer->file;

	/*
	 * Another holder could take records, disable the unit, or keep it busy later. It could also
	 * stall any call into the driver, even poll(), while we hold a lock that a suspend takes.
	 */
	if (file_count(file) != 1)
		return -EBUSY;

	gputap_driver_swap_nonblock(file, true);
	if (drainer_follows_driver(drainer))
		gputap_wakeup_attach(&drainer->wakeup, file, drainer->thread);
	return drainer_ioctl(drainer, GPUTAP_DRIVER_DISABLE);
}

/* Check that nobody else has the driver's file open, and disable the unit until a reader starts. */
int gputap_drainer_own_file(struct gputap_drainer *drainer)
{
	int ret;

	mutex_lock(&drainer->lock);
	ret = gputap_drainer_ending(drainer) ? -EPIPE : drainer_own_file(drainer);
	mutex_unlock(&drainer->lock);
	return ret;
}

static int drainer_enable(struct gputap_drainer *drainer)
{
	u64 now_ns = ktime_get_ns();

	/*
	 * OA counters kept counting while the unit was off. Mark that gap as a lost buffer, so that
	 * a reader of the history takes no delta across it.
	 */
	if (drainer->driver->unit == GPUTAP_DESC_UNIT_OA && drainer->prev_ns)
		gputap_ring_push(drainer->ring, 0, 1, 1, drainer->prev_ns, now_ns);
	if (drainer->replay)
		gputap_replay_init(drainer->replay, drainer->ring->params.read_max, now_ns);
	drainer->prev_ns = now_ns;
	drainer->empty_ns = 0;
	return drainer_ioctl(drainer, GPUTAP_DRIVER_ENABLE);
}

/*
 * Start a reader, store its first position in @at, and enable the unit if it is the first.
 *
 * The position is taken before the unit is enabled, so that this reader misses nothing. It is taken
 * under the lock, or the last other reader could disable the unit in between and leave a gap.
 */
int gputap_drainer_start(struct gputap_drainer *drainer, struct gputap_waiter *waiter, bool history,
			 struct gputap_ring_position *at)
{
	int ret = 0;

	mutex_lock(&drainer->lock);
	*at = gputap_waiter_start(drainer->ring, waiter, history);
	if (gputap_drainer_ending(drainer))
		ret = -EPIPE;
	else if (!drainer->started_readers)
		ret = drainer_enable(drainer);
	if (ret) {
		gputap_waiter_stop(drainer->ring, waiter);
	} else {
		WRITE_ONCE(drainer->started_readers, drainer->started_readers + 1);
		wake_up_all(&drainer->wait);
	}
	mutex_unlock(&drainer->lock);
	return ret;
}

/*
 * A flush is complete once enough time has passed and the thread has slept for as long. Time alone
 * is not enough: after a VM pause, this thread can run before the driver's equally overdue worker.
 * The worker can run in each sleep, and no sleep counts for more than it was meant to last.
 */
static bool drainer_flushed(struct gputap_drainer *drainer, u64 due_ns, u64 due_slept_ns)
{
	u64 drained_ns = atomic64_read(&drainer->drained_ns);

	return drained_ns == U64_MAX ||
	       (drained_ns >= due_ns && atomic64_read(&drainer->slept_ns) >= due_slept_ns);
}

/*
 * Wait until everything sampled before this call is in the ring, or the stream has ended. The
 * calling reader must be started.
 *
 * No drain is forced, because extra batches would use up descriptors and shorten every reader's
 * history. Only a fatal signal interrupts the short wait: a restarted call would wait from the
 * beginning, and never finish in a program with a fast timer signal.
 */
int gputap_drainer_flush(struct gputap_drainer *drainer)
{
	u64 due_slept_ns = atomic64_read(&drainer->slept_ns) + flush_ns();
	u64 due_ns = ktime_get_ns() + flush_ns();

	return wait_event_killable(drainer->wait, drainer_flushed(drainer, due_ns, due_slept_ns));
}

/* Stop a reader, and disable the unit if it was the last. The reader is stopped even on failure. */
int gputap_drainer_stop(struct gputap_drainer *drainer)
{
	int ret = 0;

	mutex_lock(&drainer->lock);
	WRITE_ONCE(drainer->started_readers, drainer->started_readers - 1);
	if (!drainer->started_readers && !gputap_drainer_ending(drainer))
		ret = drainer_ioctl(drainer, GPUTAP_DRIVER_DISABLE);
	mutex_unlock(&drainer->lock);
	return ret;
}
