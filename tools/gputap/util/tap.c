// SPDX-License-Identifier: MIT
/* The life of a tap: delay, gaps and reopening. */
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/quantity.h"
#include "util/tap.h"

#define RETRY_NS (250 * NSEC_PER_MSEC)
#define PATIENT_RETRY_NS (8 * NSEC_PER_SEC)

int run_check(const struct run *run, int err)
{
	if (err && !run->io.error)
		print_error("%s", gputap_last_error());
	return err;
}

static const struct tap_ops *ops_of(const struct tap *tap)
{
	return tap->kind == EVENT_COUNTER ? &tap_counter_ops : &tap_stream_ops;
}

int tap_open(struct tap *tap)
{
	return ops_of(tap)->open(tap);
}

struct tap_totals tap_totals(const struct tap *tap)
{
	const struct tap_totals *skipped = &tap->history.skipped;
	struct tap_totals totals = tap->closed;
	const struct gputap_streamer_info *info;

	if (!tap->probe.streamer)
		return totals;
	info = gputap_streamer_info(tap->probe.streamer);
	totals.records += info->records - skipped->records;
	totals.lost_records += info->lost_records - skipped->lost_records;
	totals.overflows += info->hardware_overflows - skipped->overflows;
	totals.lost_buffers += info->lost_buffers - skipped->lost_buffers;
	return totals;
}

struct tap_totals taps_totals(const struct tap *taps, unsigned int count)
{
	struct tap_totals sum = {};
	unsigned int i;

	for (i = 0; i < count; i++) {
		struct tap_totals totals = tap_totals(&taps[i]);

		sum.records += totals.records;
		sum.lost_records += totals.lost_records;
		sum.overflows += totals.overflows;
		sum.lost_buffers += totals.lost_buffers;
	}
	return sum;
}

bool tap_is_first_of_gpu(const struct tap *taps, unsigned int index)
{
	unsigned int i = 0;

	while (strcmp(taps[i].probe.address.text, taps[index].probe.address.text) != 0)
		i++;
	return i == index;
}

static void release(struct tap *tap)
{
	if (tap->state == TAP_RUNNING || tap->state == TAP_DRAINING)
		io_watch(&tap->run->io, tap_watch(tap), -1);
	tap->closed = tap_totals(tap);
	tap->history.skipped = (struct tap_totals){};
	tap->history.seeking = 0;
	probe_close(&tap->probe);
	tap->busy_ns = 0;
	tap->cut_ns = 0;
}

static void forget_gap(struct tap *tap)
{
	free(tap->gap_cause);
	tap->gap_cause = NULL;
}

void tap_close(struct tap *tap)
{
	release(tap);
	forget_gap(tap);
	tap->state = TAP_DONE;
	tap->due_ns = IO_NEVER;
}

void tap_free(struct tap *tap)
{
	tap_close(tap);
	free(tap->name);
}

void tap_postpone(struct tap *tap, uint64_t due_ns)
{
	release(tap);
	tap->state = TAP_WAITING;
	tap->due_ns = due_ns;
}

void tap_begin_gap(struct tap *tap, const char *cause)
{
	if (tap->gap_cause)
		return;
	tap->gap_cause = xstrdup(probe_cause(&tap->probe.address, cause));
	tap->gap_from_ns = io_now();
	tap->gaps++;
	print_warning("%s is not being sampled: %s", tap->name, tap->gap_cause);
}

static int end_gap(struct tap *tap, const char *how)
{
	const struct consumer *consumer = tap->run->consumer;
	uint64_t now = io_now();
	int err;

	if (!tap->gap_cause)
		return 0;
	print_notice("%s %s; %s a gap of %s", tap->name, how, consumer->on_gap,
		     format_time(now - tap->gap_from_ns).text);
	err = consumer->add_gap ? consumer->add_gap(tap, now) : 0;
	forget_gap(tap);
	return run_check(tap->run, err);
}

int tap_begin(struct tap *tap)
{
	int err;

	tap->state = TAP_RUNNING;
	tap->retry_ns = 0;
	err = run_check(tap->run, tap->run->consumer->begin(tap)) ?: end_gap(tap, "is back");
	if (!err && tap->probe.streamer)
		tap_announce(tap);
	return err;
}

void tap_retry(struct tap *tap)
{
	const uint64_t longest_ns = tap->run->consumer->patient ? PATIENT_RETRY_NS : RETRY_NS;

	tap_begin_gap(tap, tap->probe.problem);
	tap->retry_ns = MIN(2 * tap->retry_ns ?: RETRY_NS, longest_ns);
	tap_postpone(tap, io_now() + tap->retry_ns);
}

static int reopen(struct tap *tap)
{
	if (!tap_open(tap))
		return tap_begin(tap);
	tap_retry(tap);
	return 0;
}

int tap_finish(struct tap *tap)
{
	int err = end_gap(tap, "did not come back");

	tap_close(tap);
	return err;
}

int tap_stop(struct tap *tap)
{
	if (tap->state == TAP_RUNNING)
		return ops_of(tap)->stop(tap);
	return tap->state == TAP_WAITING ? tap_finish(tap) : 0;
}

int tap_catch_up(struct tap *tap)
{
	tap_hurry(tap);
	return tap->state == TAP_RUNNING ? ops_of(tap)->catch_up(tap) : 0;
}

void tap_hurry(struct tap *tap)
{
	if (tap->state != TAP_RUNNING)
		return;
	tap->due_ns = 0;
	tap->hurried = true;
}

uint64_t tap_deadline(const struct tap *tap)
{
	return MIN(tap->due_ns, tap->cut_ns ?: IO_NEVER);
}

int tap_turn(struct tap *tap)
{
	if (tap->state == TAP_WAITING)
		return io_now() < tap->due_ns ? 0 : reopen(tap);
	if (tap->state == TAP_DONE ||
	    (io_now() < tap_deadline(tap) && !io_ready(&tap->run->io, tap_watch(tap))))
		return 0;
	return ops_of(tap)->read(tap);
}
