// SPDX-License-Identifier: MIT
/* Records into a capture in memory, and loads that as a profile. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/util.h"
#include "output/json.h"
#include "util/live/source-messages.h"
#include "util/live/waiting.h"
#include "validate/trial.h"

/* Up to this share of the time, other work is no disturbance. An idle desktop stays below it. */
#define NEGLIGIBLE_PERCENT 2

/* What is needed only while it records. */
struct recording {
	const struct subject *subject;
	struct trial *trial;
	struct gputap_recorder *recorder;
	uint64_t first_ns; /* when the first batch began */
	struct last_report staged;
	bool has_staged;
	uint32_t workload_number; /* in the recorder's events */
};

static int on_stage(void *context, const struct gputap_recorder_source *source,
		    const struct gputap_batch *batch)
{
	const struct gputap_stream_info *stream = batch->stream;
	struct recording *recording = context;
	const char *last;

	if (!recording->first_ns)
		recording->first_ns = batch->prev_time_ns ?: batch->time_ns;
	if (batch->time_ns > recording->first_ns)
		recording->trial->sampled_ns = batch->time_ns - recording->first_ns;
	recording->has_staged = source->kind == GPUTAP_SOURCE_OA && batch->records;
	if (!recording->has_staged)
		return 0;
	last = (const char *)batch->data + (batch->records - 1) * stream->record_bytes;
	recording->staged = (struct last_report){
		.drain_ns = batch->time_ns,
		.placed_ns = batch->last_report_ns,
		.timestamp = gputap_oa_timestamp(stream->layout, last),
		.tile = stream->tile,
	};
	return 0;
}

static int on_commit(void *context,
		     const struct gputap_recorder_source *source __attribute__((unused)))
{
	struct recording *recording = context;

	if (!recording->has_staged)
		return 0;
	return vector_push(&recording->trial->last_reports, &recording->staged);
}

static int on_event(void *context, const struct gputap_event *event)
{
	struct recording *recording = context;
	struct trial *trial = recording->trial;

	if (event->kind == GPUTAP_EVENT_PROCESS &&
	    event->number == (uint64_t)recording->subject->workload->pid) {
		recording->workload_number = event->process;
	} else if (event->kind == GPUTAP_EVENT_LOAD) {
		trial->has_workloads_code |= event->process == recording->workload_number;
	} else if (event->kind == GPUTAP_EVENT_BUSY) {
		if (event->process == recording->workload_number)
			trial->workload_busy_ns += event->number;
		else
			trial->others_busy_ns += event->number;
	} else if (event->kind == GPUTAP_EVENT_WATCHED) {
		trial->watched_ns += event->to_ns - event->from_ns;
		trial->unexplained_busy_ns += event->number;
	}
	return 0;
}

static void on_notice(void *context, const struct gputap_notice *notice)
{
	struct trial *trial = ((struct recording *)context)->trial;

	if (notice->is_warning && !trial->warning)
		trial->warning = xstrdup(notice->text);
}

static int open_recorder(struct recording *recording)
{
	const struct subject *subject = recording->subject;
	const struct workload *workload = subject->workload;
	const struct trial *trial = recording->trial;
	const struct gputap_recorder_event events[] = {
		{ sizeof(*events), trial->events[0], .period_cycles = trial->period_cycles },
		{ sizeof(*events), .name = trial->events[1] },
	};
	const struct gputap_recorder_event *const pointers[] = { &events[0], &events[1] };
	const struct gputap_recorder_consumer consumer = { .size = sizeof(consumer),
							   .context = recording,
							   .stage = on_stage,
							   .commit = on_commit,
							   .event = on_event };
	const struct gputap_recorder_opts opts = {
		.size = sizeof(opts),
		.events = pointers,
		.event_count = trial->events[1] ? 2 : 1,
		.flags = GPUTAP_RECORDER_OWN_LOGS |
			 (trial->mode == GPUTAP_MODE_DIRECT ? GPUTAP_RECORDER_DIRECT : 0),
		.devices = gputap_device_info(subject->device)->address.text,
		.tile_mask = workload->status.tile_mask,
		.pid = workload_runs(workload) ? workload->pid : 0,
		.metrics_dir = subject->metrics_dir,
		.consumer = &consumer,
		.context = recording,
		.notice = on_notice,
	};

	return gputap_recorder_open(&opts, &recording->recorder);
}

static int begin_sampling(struct recording *recording, int capture_fd)
{
	int ret = open_recorder(recording);

	if (!ret)
		ret = gputap_recorder_start(recording->recorder, capture_fd);
	while (ret >= 0 &&
	       gputap_recorder_info(recording->recorder)->state < GPUTAP_RECORDER_RUNNING)
		ret = gputap_recorder_dispatch(recording->recorder, -1);
	return MIN(ret, 0);
}

static int end_sampling(struct gputap_recorder *recorder)
{
	int ret;

	gputap_recorder_stop(recorder);
	do {
		ret = gputap_recorder_dispatch(recorder, -1);
	} while (ret > 0);
	return ret;
}

/* It begins and ends with the end of a launch, so it holds at least one whole launch. */
static int let_time_pass(const struct subject *subject, struct trial *trial,
			 struct gputap_recorder *recorder)
{
	const uint64_t duration_ns = trial->duration_ns ?: subject->duration_ns;
	struct workload *workload = subject->workload;
	struct workload_status first;
	int err;

	if (!workload_runs(workload))
		return workload_wait(workload, recorder, gputap_clock_ns() + duration_ns);
	err = workload_ask(workload, recorder);
	if (err)
		return err;
	first = workload->status;
	err = workload_wait(workload, recorder, gputap_clock_ns() + duration_ns);
	if (!err)
		err = workload_ask(workload, recorder);
	trial->launches = workload->status.launches - first.launches;
	trial->launches_ns = workload->status.time_ns - first.time_ns;
	return err;
}

static bool measure(const struct subject *subject, struct trial *trial,
		    struct gputap_recorder *recorder, struct outcome *outcome)
{
	int err = let_time_pass(subject, trial, recorder);

	if (subject->workload->interrupted)
		return conclude(outcome, VERDICT_NOT_RUN, "interrupted");
	/* It ran well before the checks began, so they may be the cause. */
	if (err == -ECHILD)
		return conclude(outcome, VERDICT_FAILED, "%s", subject->workload->problem);
	if (!err && recorder)
		err = end_sampling(recorder);
	return !err || conclude_from_error(outcome, "go on recording", err);
}

static bool conclude_shared(struct outcome *outcome)
{
	return conclude(
		outcome, VERDICT_NOT_RUN,
		"another profiler samples this GPU; end it, or stop the service. 'gputap list stall' names it");
}

static bool check_stream(const struct recording *recording, struct outcome *outcome)
{
	const struct gputap_streamer_info *streamer =
		gputap_recorder_source(recording->recorder, 0)->streamer;
	struct trial *trial = recording->trial;

	/* It is in a gap already, which the profile will show. */
	if (!streamer)
		return true;
	if (streamer->joined && trial->needs_own_stream)
		return conclude_shared(outcome);
	if (trial->mode == GPUTAP_MODE_RING && streamer->mode != GPUTAP_MODE_RING) {
		outcome->detail = streamer->direct_cause ? xstrdup(streamer->direct_cause) : NULL;
		return conclude(outcome, VERDICT_NOT_RUN, "gputap.ko gives no ring");
	}
	trial->mode = streamer->mode;
	return true;
}

static bool record(const struct subject *subject, struct trial *trial, int capture_fd,
		   struct outcome *outcome)
{
	struct recording recording = { .subject = subject, .trial = trial };
	const int err = begin_sampling(&recording, capture_fd);
	bool recorded;

	if (err)
		recorded = conclude_from_error(outcome, "sample", err);
	else
		recorded = check_stream(&recording, outcome) &&
			   measure(subject, trial, recording.recorder, outcome);
	gputap_recorder_close(recording.recorder);
	return recorded;
}

static bool load_profile(struct trial *trial, int capture_fd, struct outcome *outcome)
{
	char *path = xasprintf("/proc/self/fd/%d", capture_fd);
	const int err = gputap_profile_load(NULL, (const char *const *)&path, 1, &trial->profile);

	free(path);
	if (err)
		return conclude_from_error(outcome, "read the capture", err);
	trial->info = gputap_profile_info(trial->profile);
	if (!trial->info->gap_count)
		return true;
	outcome->detail = xstrdup(trial->info->gaps[0]->cause);
	return conclude(outcome, VERDICT_SPOILED,
			"sampling broke off, as after a reset or a suspend; see what 'dmesg' says");
}

bool trial_run(const struct subject *subject, struct trial *trial, struct outcome *outcome)
{
	int capture_fd;
	bool ran;

	if (trial->needs_own_stream && stall_stream_runs(subject->device))
		return conclude_shared(outcome);
	if (!trial->events[0])
		return measure(subject, trial, NULL, outcome);

	capture_fd = memfd_create("capture", MFD_CLOEXEC);
	if (capture_fd < 0)
		return conclude(outcome, VERDICT_NOT_RUN, "cannot make a capture (errno %d)",
				errno);
	ran = record(subject, trial, capture_fd, outcome) &&
	      load_profile(trial, capture_fd, outcome);
	close(capture_fd);
	return ran;
}

void trial_free(struct trial *trial)
{
	gputap_profile_destroy(trial->profile);
	vector_free(&trial->last_reports);
	free(trial->warning);
}

json_t *trial_to_json(const struct trial *trial)
{
	const struct gputap_profile_info *info = trial->info;
	json_t *object = xalloc(json_object());

	set_member(object, "launches", count_to_json(trial->launches));
	set_member(object, "launches_ns", count_to_json(trial->launches_ns));
	if (!info || !info->stream_count)
		return object;
	set_member(object, "mode", json_string(mode_name(trial->mode)));
	set_member(object, "period_cycles", count_to_json(info->streams[0]->info->period_cycles));
	set_member(object, "records", count_to_json(info->records));
	set_member(object, "samples", count_to_json(info->samples));
	set_member(object, "lost_records", count_to_json(info->lost_records));
	set_member(object, "hardware_overflows", count_to_json(info->hardware_overflows));
	set_member(object, "sampled_ns", count_to_json(trial->sampled_ns));
	set_member(object, "watched_ns", count_to_json(trial->watched_ns));
	set_member(object, "workload_busy_ns", count_to_json(trial->workload_busy_ns));
	set_member(object, "others_busy_ns", count_to_json(trial->others_busy_ns));
	set_member(object, "unexplained_busy_ns", count_to_json(trial->unexplained_busy_ns));
	return object;
}

char *tile_phrase(const struct subject *subject, uint32_t tile)
{
	const bool has_several = gputap_device_info(subject->device)->tiles > 1;

	return has_several ? xasprintf(" on tile %u", tile) : xstrdup("");
}

/* Time that several processes may have run counts for each of them, so the sum can be too high. */
static double disturbed_percent(const struct trial *trial)
{
	const uint64_t busy_ns = trial->others_busy_ns + trial->unexplained_busy_ns;

	return percent_of(MIN(busy_ns, trial->watched_ns), trial->watched_ns);
}

bool trial_was_disturbed(const struct trial *trial)
{
	return disturbed_percent(trial) > NEGLIGIBLE_PERCENT;
}

bool conclude_disturbed(struct outcome *outcome, const struct trial *trial)
{
	return conclude(outcome, VERDICT_SPOILED,
			"%s kept the GPU busy for %.0f%% of the time; " QUIET_ADVICE,
			trial->others_busy_ns ? "other programs" :
						"work that gputap cannot trace to a program",
			disturbed_percent(trial));
}
