// SPDX-License-Identifier: MIT
/*
 * amdgpu's counters. A card has four, and an event's total falls back to 0 each time that perf
 * schedules it in, so perf's own multiplexing would leave only the last turn's count. These events
 * are therefore pinned, and take turns here, with a read at both ends of each.
 */
#include <pthread.h>
#include <signal.h>
#include <string.h>

#include "base/util.h"
#include "counter/counter.h"

#define TURN_NS (20 * NSEC_PER_MSEC)

/* Guards these two, and each counter that is in the queue. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
/* The started counters; the first has waited longest. */
static struct gputap_counter *queue;
static bool has_dealer;

static int catch_up(struct gputap_counter *counter)
{
	struct gputap_reading totals;
	uint64_t now_ns;
	int err;

	if (!counter->holds) {
		now_ns = monotonic_ns();
		counter->pending.enabled_ns += now_ns - counter->waiting_since_ns;
		counter->waiting_since_ns = now_ns;
		return 0;
	}

	err = event_read_totals(counter, &totals);
	if (!err) {
		counter_advance(counter, &totals);
		counter->waiting_since_ns = monotonic_ns();
	}
	/* Another program has taken the hardware counter since the last read. */
	if (err == -ENODATA) {
		counter->holds = false;
		return 0;
	}
	return err;
}

static bool has_room(const struct gputap_counter *counter)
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

/* Keeps the order within the waiting and within the rest. */
static void put_waiting_first(void)
{
	struct gputap_counter *holders = NULL, **last_holder = &holders, **link = &queue;

	while (*link) {
		struct gputap_counter *counter = *link;

		if (counter->holds) {
			*link = counter->next;
			counter->next = NULL;
			*last_holder = counter;
			last_holder = &counter->next;
		} else {
			link = &counter->next;
		}
	}
	*link = holders;
}

static void end_turn(void)
{
	struct gputap_counter *counter;

	for (counter = queue; counter; counter = counter->next)
		catch_up(counter);
	for (counter = queue; counter; counter = counter->next)
		if (counter->holds)
			event_enable(counter, false);
}

/* Enabling one event restarts the others, so baselines come last. Returns whether any must wait. */
static bool begin_turn(void)
{
	struct gputap_counter *counter;
	bool crowded = false;

	for (counter = queue; counter; counter = counter->next)
		counter->holds = has_room(counter) && !event_enable(counter, true);
	for (counter = queue; counter; counter = counter->next) {
		if (counter->holds && event_read_totals(counter, &counter->totals)) {
			event_enable(counter, false);
			counter->holds = false;
		}
		counter->waiting_since_ns = monotonic_ns();
		crowded |= !counter->holds;
	}
	put_waiting_first();
	return crowded;
}

static void *deal(void *unused __attribute__((unused)))
{
	bool crowded;

	do {
		nanosleep(&(struct timespec){ .tv_nsec = TURN_NS }, NULL);
		pthread_mutex_lock(&lock);
		end_turn();
		crowded = begin_turn();
		has_dealer = crowded;
		pthread_mutex_unlock(&lock);
	} while (crowded);
	return NULL;
}

static int need_dealer(void)
{
	sigset_t all, old;
	pthread_t thread;
	int err;

	if (has_dealer)
		return 0;

	/* The application's signals are not for this thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &old);
	err = -pthread_create(&thread, NULL, deal, NULL);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (err)
		return gputap_fail(err, "cannot start the thread that lets counters take turns: %s",
				   strerror(-err));
	pthread_detach(thread);
	has_dealer = true;
	return 0;
}

static int open_shared(struct gputap_counter *counter)
{
	counter->fds[0] = pmu_open(&counter->spec.pmu, &counter->spec.events[0], -1,
				   PMU_OPEN_PINNED);
	return MIN(counter->fds[0], 0);
}

static int start_shared(struct gputap_counter *counter)
{
	struct gputap_counter **link;
	int err = 0;

	pthread_mutex_lock(&lock);
	end_turn();
	for (link = &queue; *link; link = &(*link)->next)
		;
	*link = counter;
	counter->next = NULL;
	if (begin_turn())
		err = need_dealer();
	if (err) {
		end_turn();
		unlink_counter(counter);
		begin_turn();
	}
	pthread_mutex_unlock(&lock);
	return err;
}

/* If others wait, the next turn gives them what this frees. */
static int stop_shared(struct gputap_counter *counter)
{
	pthread_mutex_lock(&lock);
	catch_up(counter);
	event_enable(counter, false);
	unlink_counter(counter);
	pthread_mutex_unlock(&lock);
	return 0;
}

static int read_shared(struct gputap_counter *counter, struct gputap_reading *reading)
{
	int err = 0;

	pthread_mutex_lock(&lock);
	if (counter->started)
		err = catch_up(counter);
	if (counter->started && !counter->holds && !err)
		err = need_dealer();
	err = err ?: counter_take(counter, reading);
	pthread_mutex_unlock(&lock);
	return err;
}

const struct counter_ops shared_ops = { open_shared, start_shared, stop_shared, read_shared };
