// SPDX-License-Identifier: MIT
/* Checks and copies the options of a recorder. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "record/options.h"

#define DEFAULT_SLICE_NS (100 * NSEC_PER_MSEC)
/* So that adding a delay and a duration to the clock cannot overflow. */
#define MAX_TIME_NS (1ULL << 62)
#define OA_PREFIX GPUTAP_OA_SOURCE ":"
#define KNOWN_FLAGS                                                                              \
	(GPUTAP_RECORDER_RAW | GPUTAP_RECORDER_DIRECT | GPUTAP_RECORDER_NO_CAPTURE |             \
	 GPUTAP_RECORDER_BEST_EFFORT | GPUTAP_RECORDER_RETRY_BACKOFF | GPUTAP_RECORDER_SERVICE | \
	 GPUTAP_RECORDER_OWN_LOGS | GPUTAP_RECORDER_AWAIT_OA | GPUTAP_RECORDER_TIMING |          \
	 GPUTAP_RECORDER_STACKS)
#define FLAGS_WITHOUT_HISTORY \
	(GPUTAP_RECORDER_DIRECT | GPUTAP_RECORDER_BEST_EFFORT | GPUTAP_RECORDER_SERVICE)

static void classify(struct record_event *event)
{
	const char *name = event->given.name;

	event->set = strncmp(name, OA_PREFIX, strlen(OA_PREFIX)) ? NULL : name + strlen(OA_PREFIX);
	if (event->set || !strcmp(name, GPUTAP_OA_SOURCE))
		event->kind = GPUTAP_SOURCE_OA;
	else if (!strcmp(name, GPUTAP_STALL_SOURCE))
		event->kind = GPUTAP_SOURCE_STALL;
	else
		event->kind = GPUTAP_SOURCE_COUNTERS;
}

int record_event_init(struct record_event *event, const struct gputap_recorder_event *given)
{
	size_t i;
	int err;

	err = gputap_copy_sized(&event->given, sizeof(event->given), given,
				"gputap_recorder_event");
	if (err)
		return err;
	event->given.size = sizeof(event->given);
	if (!event->given.name)
		return gputap_fail(-EINVAL, "an event needs a name");
	classify(event);
	if (event->given.metric_count && !event->set)
		return gputap_fail(-EINVAL, "'%s' has no metrics to choose from; oa:SET has",
				   event->given.name);
	for (i = 0; i < event->given.metric_count; i++)
		if (!event->given.metrics || !event->given.metrics[i])
			return gputap_fail(-EINVAL, "metric %zu of '%s' is null", i,
					   event->given.name);
	return 0;
}

bool record_event_names_pmu(const struct record_event *event)
{
	return event->kind == GPUTAP_SOURCE_COUNTERS && strchr(event->given.name, '/');
}

/* A copy that lasts as long as the options, or NULL if memory runs out. */
static void *keep_copy(struct record_options *options, const void *data, size_t bytes)
{
	void *copy = malloc(bytes);

	if (!copy)
		return NULL;
	if (vector_push(&options->allocations, &copy)) {
		free(copy);
		return NULL;
	}
	return memcpy(copy, data, bytes);
}

/* Replaces *@text by a copy, unless it is NULL. */
static int keep_text(struct record_options *options, const char **text)
{
	if (!*text)
		return 0;
	*text = keep_copy(options, *text, strlen(*text) + 1);
	return *text ? 0 : gputap_fail_memory();
}

static int add_event(struct record_options *options, const struct gputap_recorder_event *given)
{
	struct record_event *event = &options->events[options->event_count++];
	const char **metrics;
	size_t i;
	int err;

	err = record_event_init(event, given);
	if (err)
		return err;
	err = keep_text(options, &event->given.name);
	if (err)
		return err;
	/* Again, so that `set` points into the copy. */
	classify(event);
	if (!event->given.metric_count) {
		event->given.metrics = NULL;
		return 0;
	}

	metrics = keep_copy(options, event->given.metrics,
			    event->given.metric_count * sizeof(*metrics));
	if (!metrics)
		return gputap_fail_memory();
	event->given.metrics = metrics;
	for (i = 0; !err && i < event->given.metric_count; i++)
		err = keep_text(options, &metrics[i]);
	return err;
}

static int copy_events(struct record_options *options)
{
	const struct gputap_recorder_event stall = { .size = sizeof(stall),
						     .name = GPUTAP_STALL_SOURCE };
	const struct gputap_recorder_opts *opts = &options->given;
	uint32_t i;
	int err = 0;

	if (!opts->event_count)
		return add_event(options, &stall);
	if (!opts->events || opts->event_count > GPUTAP_RECORDER_MAX_EVENTS)
		return gputap_fail(-EINVAL, "a recorder takes an array of at most %d events",
				   GPUTAP_RECORDER_MAX_EVENTS);
	for (i = 0; !err && i < opts->event_count; i++)
		err = add_event(options, opts->events[i]);
	return err;
}

static bool has_counters(const struct record_options *options)
{
	unsigned int i;

	for (i = 0; i < options->event_count; i++)
		if (options->events[i].kind == GPUTAP_SOURCE_COUNTERS)
			return true;
	return false;
}

static int check(const struct record_options *options)
{
	const struct gputap_recorder_opts *opts = &options->given;
	const uint64_t times_ns[] = { opts->slice_ns, opts->duration_ns, opts->delay_ns,
				      opts->history_ns, opts->interval_ns };
	size_t i;

	if (opts->flags & ~KNOWN_FLAGS)
		return gputap_fail(-EINVAL, "unknown recorder flags %#x",
				   opts->flags & ~KNOWN_FLAGS);
	for (i = 0; i < ARRAY_SIZE(times_ns); i++)
		if (times_ns[i] > MAX_TIME_NS)
			return gputap_fail(-EINVAL, "a recorder's times can be at most 2^62 ns");
	if (opts->interval_ns && opts->interval_ns < GPUTAP_RECORDER_MIN_INTERVAL_NS)
		return gputap_fail(-EINVAL, "interval_ns must be at least %llu",
				   GPUTAP_RECORDER_MIN_INTERVAL_NS);
	if (opts->history_ns &&
	    (opts->flags & FLAGS_WITHOUT_HISTORY || opts->delay_ns || has_counters(options)))
		return gputap_fail(
			-EINVAL,
			"history_ns cannot go with direct mode, a delay or counters, nor with flags that retry the first open");
	if (opts->shim_path && opts->flags & GPUTAP_RECORDER_NO_CAPTURE)
		return gputap_fail(-EINVAL, "shim_path needs a capture to write the code to");
	if (opts->pid < 0 || (opts->pid && opts->shim_path))
		return gputap_fail(-EINVAL, "pid cannot be negative or go with shim_path");
	return 0;
}

static void fill_in_defaults(struct record_options *options)
{
	struct gputap_recorder_opts *opts = &options->given;

	if (!opts->slice_ns)
		opts->slice_ns = DEFAULT_SLICE_NS;
	if (!opts->interval_ns && !(opts->flags & GPUTAP_RECORDER_NO_CAPTURE) &&
	    has_counters(options))
		opts->interval_ns = MAX(opts->slice_ns, GPUTAP_RECORDER_MIN_INTERVAL_NS);
}

int record_options_copy(struct record_options *options, const struct gputap_recorder_opts *given)
{
	struct gputap_recorder_opts *opts = &options->given;
	const char **texts[] = { &opts->devices, &opts->metrics_dir, &opts->shim_path,
				 &opts->command_line };
	size_t i;
	int err;

	err = gputap_copy_sized(opts, sizeof(*opts), given, "gputap_recorder_opts");
	if (err)
		return err;
	err = gputap_copy_sized(&options->consumer, sizeof(options->consumer), opts->consumer,
				"gputap_recorder_consumer");
	if (err)
		return err;
	err = copy_events(options);
	for (i = 0; !err && i < ARRAY_SIZE(texts); i++)
		err = keep_text(options, texts[i]);
	if (err)
		return err;
	opts->consumer = NULL;
	opts->events = NULL;
	fill_in_defaults(options);
	return check(options);
}

void record_options_free(struct record_options *options)
{
	vector_free_each(&options->allocations);
}
