// SPDX-License-Identifier: MIT
/* Puts the GPU's timestamps on the host's clock, and writes them to the log in batches. */
#include <stdlib.h>
#include <string.h>

#include "timing.h"

/* The two clocks drift apart by some microseconds in this time. */
#define SYNC_INTERVAL_NS (100 * NSEC_PER_MSEC)
/* A reading takes longer if it has to wake the GPU. */
#define SYNC_TRIES 2
/* Longer than any real time, and short enough that sums of a few do not overflow. */
#define FAR_NS (1ULL << 61)
#define FLUSH_INTERVAL_NS (10 * NSEC_PER_MSEC)
#define REPEAT_CAUSE_NS NSEC_PER_SEC

#define MAX_BACKLOG 32768
/* A look at a launch that has not ended costs a system call. */
#define LOOK_INTERVAL_LAUNCHES 32
#define LOOK_INTERVAL_NS NSEC_PER_MSEC

static pthread_mutex_t lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static struct {
	struct timed_gpu *gpus;
	uint32_t queue_count;
	uint64_t next_flush_ns;
	size_t count;
	bool is_exiting;
} state;
static struct log_time times[LOG_MAX_TIMES];

static void reset_in_child(void)
{
	lock = (pthread_mutex_t)PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
	memset(&state, 0, sizeof(state));
}

static void watch_forks(void)
{
	pthread_atfork(NULL, NULL, reset_in_child);
}

bool timing_is_wanted(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (strcmp(getenv(TIMING_VARIABLE) ?: "", "1") != 0 || !log_is_wanted())
		return false;
	pthread_once(&once, watch_forks);
	return true;
}

bool timing_lock(void)
{
	return !pthread_mutex_lock(&lock);
}

void timing_unlock(void)
{
	pthread_mutex_unlock(&lock);
}

struct timed_gpu *timing_find_gpu(const void *handle)
{
	struct timed_gpu *gpu = state.gpus;

	while (gpu && gpu->handle != handle)
		gpu = gpu->next;
	return gpu;
}

struct timed_gpu *timing_add_gpu(const struct timed_gpu *gpu)
{
	struct timed_gpu *copy = malloc(sizeof(*copy));

	if (!copy) {
		log_untimed(gpu->space.device, NO_MEMORY_FOR_TIME);
		return NULL;
	}
	*copy = *gpu;
	copy->next = state.gpus;
	state.gpus = copy;
	return copy;
}

uint32_t timing_number_queue(void)
{
	return ++state.queue_count;
}

uint32_t timing_copy_counter(struct timed_gpu *gpu, enum work_kind kind)
{
	const struct counted counted = { .device = gpu->space.device,
					 .name = kind == WORK_FILL ? "[fill]" : "[copy]",
					 .is_copy = true };
	const unsigned int epoch = log_epoch;

	if (gpu->copy_epoch != epoch)
		memset(gpu->copy_counters, 0, sizeof(gpu->copy_counters));
	gpu->copy_epoch = epoch;
	if (!gpu->copy_counters[kind])
		gpu->copy_counters[kind] = log_launch_counter(&counted).number;
	return gpu->copy_counters[kind];
}

void timing_miss(struct timed_gpu *gpu, const char *cause)
{
	const uint64_t now_ns = gputap_clock_ns();

	/* It is said again now and then, for a recorder that starts later. */
	if (gpu->last_cause == cause && now_ns - gpu->last_cause_ns < REPEAT_CAUSE_NS)
		return;
	gpu->last_cause = cause;
	gpu->last_cause_ns = now_ns;
	log_untimed(gpu->space.device, cause);
}

/* The time from one timestamp to a later one, to the nearest ns. */
static uint64_t ns_between(const struct timed_gpu *gpu, uint64_t from, uint64_t to)
{
	const double ns = (double)((to - from) & gpu->tick_mask) * NSEC_PER_SEC / (double)gpu->hz;

	return ns < (double)FAR_NS ? ((uint64_t)(2 * ns) + 1) / 2 : FAR_NS;
}

/*
 * The GPU's clock is read at some unknown moment of the call. So the earlier sync point is moved
 * only as far as is needed to agree with that, and launches that follow each other stay in order.
 */
static bool sync_clocks(struct timed_gpu *gpu)
{
	const uint64_t before_ns = gputap_clock_ns();
	struct sync_point *point = &gpu->sync_point;
	uint64_t ticks, expected_ns, after_ns;

	if (!gpu->read_clock(gpu->handle, &ticks))
		return false;
	after_ns = gputap_clock_ns();
	expected_ns = point->ns ? point->ns + ns_between(gpu, point->ticks, ticks) :
				  before_ns + (after_ns - before_ns) / 2;
	*point = (struct sync_point){ ticks, MIN(MAX(expected_ns, before_ns), after_ns) };
	gpu->next_sync_ns = after_ns + SYNC_INTERVAL_NS;
	return true;
}

bool timing_submit(struct submission *submission, struct timed_gpu *gpu, uint32_t counter,
		   uint32_t queue)
{
	int tries = gputap_clock_ns() < gpu->next_sync_ns ? 0 : SYNC_TRIES;

	if (!counter) {
		timing_miss(gpu, NO_TIME("their kernel is unknown"));
		return false;
	}
	while (tries--) {
		if (!sync_clocks(gpu)) {
			timing_miss(gpu, NO_TIME("the runtime cannot read the GPU's clock"));
			return false;
		}
	}
	*submission = (struct submission){ gpu, counter, queue, gpu->sync_point };
	return true;
}

void timing_flush(void)
{
	if (state.count)
		log_times(times, state.count);
	state.count = 0;
	state.next_flush_ns = gputap_clock_ns() + FLUSH_INTERVAL_NS;
}

void timing_flush_soon(void)
{
	if (state.count && (state.is_exiting || gputap_clock_ns() >= state.next_flush_ns))
		timing_flush();
}

void timing_begin_exit(void)
{
	state.is_exiting = true;
	timing_flush();
}

bool timing_is_exiting(void)
{
	return state.is_exiting;
}

void timing_add(const struct submission *submission, uint64_t start, uint64_t end)
{
	struct timed_gpu *gpu = submission->gpu;
	const struct sync_point *point = &submission->sync_point;
	const uint64_t earliest = point->ticks - gpu->hz / (NSEC_PER_SEC / LOG_CLOCK_SLACK_NS);
	const uint64_t earliest_ns = point->ns - ns_between(gpu, earliest, point->ticks);
	const uint64_t latest_ns = gputap_clock_ns() + LOG_CLOCK_SLACK_NS;
	const uint64_t from_ns = earliest_ns + ns_between(gpu, earliest, start);
	const uint64_t to_ns = from_ns + ns_between(gpu, start, end);

	if (latest_ns - earliest_ns >= ns_between(gpu, 0, gpu->tick_mask)) {
		timing_miss(gpu,
			    NO_TIME("the GPU's clock wrapped before the program waited for them"));
		return;
	}
	if (from_ns > latest_ns || to_ns > latest_ns) {
		timing_miss(gpu, NO_TIME("the runtime gave impossible timestamps"));
		return;
	}
	times[state.count++] = (struct log_time){ from_ns, to_ns, submission->counter,
						  submission->queue };
	if (state.count == ARRAY_SIZE(times))
		timing_flush();
}

bool backlog_has_room(const struct backlog *backlog, struct timed_gpu *gpu)
{
	if (backlog->count >= MAX_BACKLOG)
		timing_miss(gpu, NO_TIME("too many were waiting in one queue"));
	return backlog->count < MAX_BACKLOG;
}

bool backlog_add(struct backlog *backlog)
{
	const uint64_t now_ns = gputap_clock_ns();

	backlog->count++;
	if (++backlog->since_look < LOOK_INTERVAL_LAUNCHES && now_ns < backlog->next_look_ns)
		return false;
	backlog->since_look = 0;
	backlog->next_look_ns = now_ns + LOOK_INTERVAL_NS;
	return true;
}
