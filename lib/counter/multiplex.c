// SPDX-License-Identifier: MIT
/*
 * Multiplexes amdgpu's perf events onto the four hardware counters of a card.
 *
 * An event's total restarts from 0 each time that perf schedules it in, so perf's own multiplexing
 * would keep only the last period's count. The events are therefore pinned, and a thread rotates
 * them here, reading each before and after its period.
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "base/util.h"
#include "counter/counter.h"

#define ROTATION_NS (20 * NSEC_PER_MSEC)

/* Guards the two variables below, and each counter that is in the queue. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The started counters; the first has waited longest. */
static struct gputap_counter *queue;
static bool thread_running;

/* Add what was counted since the last call. For a waiting counter, only enabled time grows. */
static int update_pending(struct gputap_counter *counter)
{
	struct gputap_reading totals;
	uint64_t now_ns;
	int err;

	if (!counter->scheduled) {
		now_ns = gputap_clock_ns();
		counter->pending.enabled_ns += now_ns - counter->waiting_since_ns;
		counter->waiting_since_ns = now_ns;
		return 0;
	}

	err = event_read_totals(counter, &totals);
	if (!err) {
		counter_set_totals(counter, &totals);
		counter->waiting_since_ns = gputap_clock_ns();
	}
	/* Another program has taken the hardware counter since the last read. */
	if (err == -ENODATA) {
		counter->scheduled = false;
		return 0;
	}
	return err;
}

/* If the number of free counters cannot be read, assume that there is one. */
static bool hardware_counter_free(const struct gputap_counter *counter)
{
	uint32_t count;

	return amdgpu_free_counters(&counter->spec.info.device, &count) || count;
}

static void unlink_counter(const struct gputap_counter *counter)
{
	struct gputap_counter **link = &queue;

	while (*link != counter)
		link = &(*link)->next;
	*link = counter->next;
}

/* Move the scheduled counters to the end of the queue. The order is otherwise kept. */
static void put_waiting_first(void)
{
	struct gputap_counter *scheduled = NULL, **scheduled_tail = &scheduled, **link = &queue;

	while (*link) {
		struct gputap_counter *counter = *link;

		if (counter->scheduled) {
			*link = counter->next;
			counter->next = NULL;
			*scheduled_tail = counter;
			scheduled_tail = &counter->next;
		} else {
			link = &counter->next;
		}
	}
	*link = scheduled;
}

static void schedule_out_all(void)
{
	struct gputap_counter *counter;

	for (counter = queue; counter; counter = counter->next)
		update_pending(counter);
	for (counter = queue; counter; counter = counter->next)
		if (counter->scheduled)
			event_enable(counter, false);
}

/*
 * Schedule as many counters as fit, in the queue's order, and return whether any must wait.
 * Enabling one event restarts the others' totals, so the baselines are read after all are enabled.
 */
static bool schedule_in_all(void)
{
	struct gputap_counter *counter;
	bool any_waiting = false;

	for (counter = queue; counter; counter = counter->next)
		counter->scheduled = hardware_counter_free(counter) && !event_enable(counter, true);
	for (counter = queue; counter; counter = counter->next) {
		if (counter->scheduled && event_read_totals(counter, &counter->totals)) {
			event_enable(counter, false);
			counter->scheduled = false;
		}
		counter->waiting_since_ns = gputap_clock_ns();
		any_waiting |= !counter->scheduled;
	}
	put_waiting_first();
	return any_waiting;
}

/* Rotates the counters, and exits once they all fit. */
static void *multiplex_thread(void *unused __attribute__((unused)))
{
	bool any_waiting;

	do {
		nanosleep(&(struct timespec){ .tv_nsec = ROTATION_NS }, NULL);
		pthread_mutex_lock(&lock);
		schedule_out_all();
		any_waiting = schedule_in_all();
		thread_running = any_waiting;
		pthread_mutex_unlock(&lock);
	} while (any_waiting);
	return NULL;
}

static int start_multiplex_thread(void)
{
	sigset_t all, old;
	pthread_t thread;
	int err;

	if (thread_running)
		return 0;

	/* The application's signals are not for this thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = -pthread_create(&thread, NULL, multiplex_thread, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err)
		return gputap_fail(err, "cannot start the thread that lets counters take turns: %s",
				   strerror(-err));
	pthread_detach(thread);
	thread_running = true;
	return 0;
}

static int open_multiplexed(struct gputap_counter *counter)
{
	counter->fds[0] = pmu_open(&counter->spec.pmu, &counter->spec.events[0], -1,
				   PMU_OPEN_PINNED);
	return MIN(counter->fds[0], 0);
}

static int start_multiplexed(struct gputap_counter *counter)
{
	struct gputap_counter **link;
	int err = 0;

	pthread_mutex_lock(&lock);
	schedule_out_all();
	for (link = &queue; *link; link = &(*link)->next)
		;
	*link = counter;
	counter->next = NULL;
	if (schedule_in_all())
		err = start_multiplex_thread();
	if (err) {
		schedule_out_all();
		unlink_counter(counter);
		schedule_in_all();
	}
	pthread_mutex_unlock(&lock);
	return err;
}

/* A waiting counter gets the freed hardware counter at the next rotation. */
static int stop_multiplexed(struct gputap_counter *counter)
{
	pthread_mutex_lock(&lock);
	update_pending(counter);
	event_enable(counter, false);
	unlink_counter(counter);
	pthread_mutex_unlock(&lock);
	return 0;
}

static int read_multiplexed(struct gputap_counter *counter, struct gputap_reading *reading)
{
	int err = 0;

	pthread_mutex_lock(&lock);
	if (counter->started)
		err = update_pending(counter);
	if (counter->started && !counter->scheduled && !err)
		err = start_multiplex_thread();
	if (!err)
		err = counter_take_pending(counter, reading);
	pthread_mutex_unlock(&lock);
	return err;
}

const struct counter_ops multiplexed_ops = {
	.open = open_multiplexed,
	.start = start_multiplexed,
	.stop = stop_multiplexed,
	.read = read_multiplexed,
};
