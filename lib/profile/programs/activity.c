// SPDX-License-Identifier: MIT
/*
 * Who kept a GPU busy during a slice, and what that says about its samples.
 *
 * Nothing tells when in its interval a process was busy, so each interval that touches the slice
 * counts whole. Captures have different intervals, and are compared by load: the busy time divided
 * by the time that was watched.
 */
#include "capture/sample-lag.h"
#include "profile/programs/programs.h"

/* Others that have less than this share of the busy time do not contend. */
#define MINOR_SHARE 0.02
/* How late a sample can be on a machine that is so loaded that the driver's worker is held up. */
#define LONGEST_SAMPLE_LAG_NS (16 * SAMPLE_LAG_NS)

/* The value of machine.activity. */
struct device_activity {
	struct vector times; /* struct busy_time */
	bool is_sorted;
};

struct busy_time {
	struct span span;
	uint64_t busy_ns;
	/* Member 0 stands for the clients that its capture could not name, and shows that it watched. */
	const struct member *member;
};

/* What one process did, by all captures together. */
struct process_load {
	struct process *process;
	double load;
	bool has_log;
};

int activity_add(struct capture *capture, const struct gputap_event *event)
{
	const bool is_watched = event->kind == GPUTAP_EVENT_WATCHED;
	const uint32_t number = is_watched ? 0 : event->process;
	const struct busy_time time = {
		.span = { .from_ns = event->from_ns, .to_ns = event->to_ns },
		.busy_ns = event->number,
		.member = map_find(&capture->members, &number, sizeof(number)),
	};
	struct device_activity *activity;
	int result;

	if (!time.member || event->from_ns == event->to_ns ||
	    (!is_watched && (!number || !event->number)))
		return 0;
	result = map_add(&capture->machine->activity, event->device.text,
			 strlen(event->device.text), sizeof(*activity), &activity);
	if (result < 0)
		return result;
	activity->is_sorted = false;
	return vector_push(&activity->times, &time);
}

static bool is_watch(const struct busy_time *time)
{
	return !*(const uint32_t *)map_key(time->member);
}

static double length_of(const struct span *span)
{
	return (double)(span->to_ns - span->from_ns);
}

/* Watches come first. The rest go by process, and then by capture. */
static int compare_members(const void *left, const void *right)
{
	const struct busy_time *a = left, *b = right;
	int order = ORDER(is_watch(b), is_watch(a));

	if (!order)
		order = ORDER(a->member->process->serial, b->member->process->serial);
	return order ?: ORDER(a->member->capture->serial, b->member->capture->serial);
}

/*
 * Copies the times that touch the slice, or the @delay_ns before it, to programs->busy_times, in the
 * order above.
 */
static int gather_times(struct programs *programs, const struct slice_context *context,
			uint64_t delay_ns)
{
	const char *device = context->stream->device.text;
	struct device_activity *activity = map_find(&context->capture->machine->activity, device,
						    strlen(device));
	const uint64_t earliest_ns = context->from_ns - MIN(context->from_ns, delay_ns);
	const struct busy_time *time;
	int err = 0;

	vector_truncate(&programs->busy_times, 0);
	if (!activity)
		return 0;
	if (!activity->is_sorted)
		spans_sort(&activity->times);
	activity->is_sorted = true;

	spans_for_each(time, &activity->times, earliest_ns, context->to_ns)
		if (!err)
			err = vector_push(&programs->busy_times, time);
	vector_sort(&programs->busy_times, compare_members);
	return err;
}

static bool shows_work(const struct vector *times)
{
	const struct busy_time *time;

	vector_for_each(time, times)
		if (time->busy_ns)
			return true;
	return false;
}

/* Somebody ran the code of the slice's samples. If nobody was busy just before, they came late. */
static int gather_times_of_samples(struct programs *programs, const struct slice_context *context)
{
	uint64_t delay_ns = SAMPLE_LAG_NS;
	int err;

	do {
		err = gather_times(programs, context, delay_ns);
		delay_ns *= 2;
	} while (!err && delay_ns <= LONGEST_SAMPLE_LAG_NS && vector_count(&programs->busy_times) &&
		 !shows_work(&programs->busy_times));
	return err;
}

/* Fills the `sight` of each capture that has some of @times. Returns the number of watches. */
static size_t sum_watches(struct programs *programs, const struct slice_context *context)
{
	const uint64_t stamp = ++programs->serial;
	const struct busy_time *time;
	size_t count = 0;

	vector_for_each(time, &programs->busy_times) {
		const uint64_t from_ns = MAX(time->span.from_ns, context->from_ns);
		const uint64_t to_ns = MIN(time->span.to_ns, context->to_ns);
		struct sight *sight = &time->member->capture->sight;

		if (sight->stamp != stamp)
			*sight = (struct sight){ .stamp = stamp };
		if (!is_watch(time))
			continue;
		count++;
		sight->watched_ns += length_of(&time->span);
		sight->unnamed_ns += (double)time->busy_ns;
		sight->covered_ns += from_ns < to_ns ? (double)(to_ns - from_ns) : 0;
	}
	return count;
}

/* @when is a busy time that touches the slice of @context. */
static bool had_log(const struct process *process, const struct span *when,
		    const struct slice_context *context)
{
	const struct log_span *log;

	vector_for_each(log, &process->logs) {
		/* Its code then names none of the slice's samples, though it may still have run. */
		if (log->is_cut && log->to_ns <= context->from_ns && log->to_ns < context->to_ns)
			continue;
		if (log->from_ns < when->to_ns && log->to_ns >= when->from_ns)
			return true;
	}
	return false;
}

/* The load of the process whose times begin at *@index, which moves past them. */
static struct process_load next_load(const struct vector *times, size_t *index,
				     const struct slice_context *context)
{
	const struct busy_time *time = vector_at(times, *index);
	struct process_load sum = { .process = time->member->process };

	while (time && time->member->process == sum.process) {
		const struct capture *capture = time->member->capture;
		const struct member *member = time->member;
		double busy_ns = 0, length_ns = 0;

		for (; time && time->member == member; time = vector_at(times, ++*index)) {
			busy_ns += (double)time->busy_ns;
			length_ns += length_of(&time->span);
			sum.has_log = sum.has_log || had_log(sum.process, &time->span, context);
		}
		sum.load = MAX(sum.load, busy_ns / MAX(length_ns, capture->sight.watched_ns));
	}
	return sum;
}

/* Returns the load of all named processes, and gives each capture that of those which it names. */
static double sum_named_loads(const struct vector *times, size_t first,
			      const struct slice_context *context)
{
	double total = 0;

	while (first < vector_count(times)) {
		const struct member *previous = NULL;
		size_t end = first;
		const double load = next_load(times, &end, context).load;

		total += load;
		for (; first < end; first++) {
			const struct busy_time *time = vector_at(times, first);

			if (time->member != previous)
				time->member->capture->sight.named_load += load;
			previous = time->member;
		}
	}
	return total;
}

/*
 * The load of the clients that no capture names. What one capture could not name, another may have.
 * Of those that watched the whole slice, the one that leaves the least unexplained is believed.
 */
static double find_unnamed_load(const struct vector *times, size_t watch_count,
				const struct slice_context *context, double named_load,
				bool *is_watched)
{
	const double needed_ns = (1 - MINOR_SHARE) * (double)(context->to_ns - context->from_ns);
	double least = 0, most = 0;
	size_t i;

	*is_watched = false;
	for (i = 0; i < watch_count; i++) {
		const struct busy_time *time = vector_at(times, i);
		const struct sight *sight = &time->member->capture->sight;
		const double explained = MAX(named_load - sight->named_load, 0);
		const double load = MAX(sight->unnamed_ns / sight->watched_ns - explained, 0);

		most = MAX(most, load);
		if (sight->covered_ns < needed_ns)
			continue;
		least = *is_watched ? MIN(least, load) : load;
		*is_watched = true;
	}
	return *is_watched ? least : most;
}

/* Sorts the busy processes into @verdict, and adds the load of those with no log to *@foreign. */
static int list_processes(const struct vector *times, size_t index,
			  const struct slice_context *context, double total,
			  struct verdict *verdict, double *foreign)
{
	int err = 0;

	while (!err && index < vector_count(times)) {
		const struct process_load sum = next_load(times, &index, context);

		if (total - sum.load < MINOR_SHARE * total)
			verdict->process = sum.process;
		if (sum.has_log) {
			err = vector_push(&verdict->busy, &sum.process);
			continue;
		}
		*foreign += sum.load;
		if (sum.load >= MINOR_SHARE * total)
			err = vector_push(&verdict->unlogged, &sum.process);
	}
	return err;
}

/* The table in Documentation/report.md, as far as it does not depend on the IP. */
static enum gputap_attribution attribute(const struct verdict *verdict, double total,
					 double foreign)
{
	const size_t logged = vector_count(&verdict->busy);

	if (verdict->is_watched && !logged)
		return GPUTAP_ATTRIBUTION_OTHER;
	if (foreign > 0 && foreign >= MINOR_SHARE * total)
		return GPUTAP_ATTRIBUTION_CONTENDED;
	if (!verdict->is_watched)
		return GPUTAP_ATTRIBUTION_UNKNOWN;
	return logged == 1 && foreign <= 0 ? GPUTAP_ATTRIBUTION_CERTAIN :
					     GPUTAP_ATTRIBUTION_ADDRESS;
}

int activity_judge(struct programs *programs, const struct slice_context *context,
		   struct verdict *verdict)
{
	const struct vector *times = &programs->busy_times;
	double named, foreign, total;
	size_t watch_count;
	int err = gather_times_of_samples(programs, context);

	if (err)
		return err;
	watch_count = sum_watches(programs, context);
	named = sum_named_loads(times, watch_count, context);
	foreign = find_unnamed_load(times, watch_count, context, named, &verdict->is_watched);
	total = named + foreign;

	/* If there are samples and nobody was seen, the watch has missed their process. */
	if (total <= 0)
		verdict->is_watched = false;
	verdict->has_unnamed = foreign > 0 && foreign >= MINOR_SHARE * total;
	verdict->process = NULL;
	vector_truncate(&verdict->busy, 0);
	vector_truncate(&verdict->unlogged, 0);
	err = list_processes(times, watch_count, context, total, verdict, &foreign);
	verdict->attribution = attribute(verdict, total, foreign);
	if (!verdict->is_watched || verdict->attribution == GPUTAP_ATTRIBUTION_CONTENDED)
		verdict->process = NULL;
	return err;
}

static int compare_busy(const void *left, const void *right)
{
	const struct gputap_busy_process *a = left, *b = right;
	const int order = ORDER(b->load, a->load);

	return order ?: ORDER(a->process ? a->process->pid : 0, b->process ? b->process->pid : 0);
}

int activity_list(struct programs *programs, const struct slice_context *context,
		  struct vector *list)
{
	struct gputap_busy_process unnamed = { .size = sizeof(unnamed) };
	const struct vector *times = &programs->busy_times;
	const struct sight *sight = &context->capture->sight;
	int err = gather_times(programs, context, SAMPLE_LAG_NS);
	size_t index;

	if (err)
		return err;
	index = sum_watches(programs, context);
	if (index)
		unnamed.load = sight->unnamed_ns / sight->watched_ns;
	while (!err && index < vector_count(times)) {
		const struct process_load sum = next_load(times, &index, context);
		const struct gputap_busy_process busy = { .size = sizeof(busy),
							  .process = &sum.process->public,
							  .load = sum.load,
							  .has_log = sum.has_log };

		if (sum.process->is_introduced)
			err = vector_push(list, &busy);
		else
			unnamed.load += sum.load;
	}
	if (!err && unnamed.load > 0)
		err = vector_push(list, &unnamed);
	vector_sort(list, compare_busy);
	return err;
}

static bool same_processes(const struct vector *a, const struct vector *b)
{
	const size_t count = vector_count(a);

	return count == vector_count(b) &&
	       (!count || !memcmp(vector_items(a), vector_items(b), count * sizeof(void *)));
}

bool verdicts_agree(const struct verdict *a, const struct verdict *b)
{
	return a->attribution == b->attribution && a->is_watched == b->is_watched &&
	       a->process == b->process && same_processes(&a->busy, &b->busy) &&
	       same_processes(&a->unlogged, &b->unlogged);
}

void verdict_free(struct verdict *verdict)
{
	vector_free(&verdict->busy);
	vector_free(&verdict->unlogged);
}

void activity_forget(struct machine *machine, uint64_t ns)
{
	struct device_activity *activity;

	map_for_each(activity, &machine->activity)
		spans_drop_before(&activity->times, ns, sizeof(struct busy_time));
}

static void free_device(void *value)
{
	struct device_activity *activity = value;

	vector_free(&activity->times);
}

void activity_free(struct machine *machine)
{
	map_free(&machine->activity, free_device);
}
