// SPDX-License-Identifier: MIT
#include "base/util.h"
#include "record/logs/timing.h"

/*
 * A flush cannot wait for a driver whose worker is held up. So while no other code needs its
 * addresses, a module stays for this long after its unload, and its last samples keep their names.
 */
#define ENDING_DELAY_NS (150 * NSEC_PER_MSEC)

static struct delivery *delivery_of(const struct log_timing *timing)
{
	return timing->sources->context->delivery;
}

int timing_add_event(struct log_timing *timing, struct gputap_event event, uint64_t time_ns)
{
	event.from_ns = time_ns;
	event.to_ns = time_ns;
	return deliver_event(delivery_of(timing), event);
}

static int add_at_flush(struct log_timing *timing, struct gputap_event event)
{
	event.from_ns = timing->flush_from_ns;
	event.to_ns = timing->flush_to_ns;
	return deliver_event(delivery_of(timing), event);
}

/* Delivers all that was sampled up to now, and then the endings. */
static int flush(struct log_timing *timing)
{
	const struct gputap_event *ending;
	int err;

	timing->flush_from_ns = gputap_clock_ns();
	err = source_list_catch_up(timing->sources);
	timing->flush_to_ns = gputap_clock_ns() + 1;
	vector_for_each(ending, &timing->endings)
		if (!err)
			err = add_at_flush(timing, *ending);
	vector_truncate(&timing->endings, 0);
	timing->code_has_gone = false;
	return err;
}

/* Delivers the endings from before @before_ns, each @delay_ns after its entry. */
static int settle_endings(struct log_timing *timing, uint64_t before_ns, uint64_t delay_ns)
{
	struct gputap_event *endings = vector_items(&timing->endings), *ending;
	size_t kept = 0;
	int err = 0;

	vector_for_each(ending, &timing->endings) {
		if (ending->to_ns >= before_ns)
			endings[kept++] = *ending;
		else if (!err)
			err = timing_add_event(timing, *ending, ending->to_ns + delay_ns);
	}
	vector_truncate(&timing->endings, kept);
	return err;
}

static int add_with_cut(struct log_timing *timing, struct gputap_event event, uint64_t time_ns)
{
	const int err = delivery_add_cut(delivery_of(timing), time_ns);

	return err ? err : timing_add_event(timing, event, time_ns);
}

/* One flush serves all the programs that were waiting when it began. */
int timing_add_mark(struct log_timing *timing, struct gputap_event event, uint64_t time_ns,
		    enum entry_age age)
{
	int err = 0;

	if (age != ENTRY_WAITING)
		return add_with_cut(timing, event, time_ns);
	if (timing->flush_from_ns < time_ns)
		err = flush(timing);
	return err ? err : add_at_flush(timing, event);
}

int timing_add_code(struct log_timing *timing, struct gputap_event event, uint64_t time_ns,
		    enum entry_age age)
{
	int err;

	if (age == ENTRY_WAITING && timing->code_has_gone) {
		err = flush(timing);
		return err ? err : add_at_flush(timing, event);
	}
	if (age == ENTRY_WAITING)
		return timing_add_event(timing, event, MAX(time_ns, timing->flush_to_ns));
	if (event.kind == GPUTAP_EVENT_LOAD || (age == ENTRY_RECENT && !timing->code_has_gone))
		return timing_add_event(timing, event, time_ns);
	err = settle_endings(timing, time_ns, SAMPLE_LAG_NS);
	return err ? err : add_with_cut(timing, event, time_ns);
}

int timing_add_ending(struct log_timing *timing, struct gputap_event event, uint64_t time_ns,
		      enum entry_age age)
{
	if (age == ENTRY_PAST)
		return timing_add_event(timing, event, time_ns + SAMPLE_LAG_NS);
	timing->code_has_gone = true;
	event.to_ns = time_ns;
	return vector_push(&timing->endings, &event);
}

int timing_add_break(struct log_timing *timing, struct gputap_event event, uint64_t time_ns,
		     enum entry_age age)
{
	timing->code_has_gone |= age != ENTRY_PAST;
	return timing_add_event(timing, event, time_ns);
}

int timing_service(struct log_timing *timing, uint64_t now_ns)
{
	if (now_ns < timing_deadline(timing))
		return 0;
	return settle_endings(timing, now_ns - ENDING_DELAY_NS + 1, ENDING_DELAY_NS);
}

/* The endings are nearly in order. One that is delivered late still gets its right time. */
uint64_t timing_deadline(const struct log_timing *timing)
{
	const struct gputap_event *first = vector_at(&timing->endings, 0);

	return first ? first->to_ns + ENDING_DELAY_NS : NO_DEADLINE;
}

void timing_free(struct log_timing *timing)
{
	vector_free(&timing->endings);
}
