// SPDX-License-Identifier: MIT
/*
 * The OA metrics of each kernel. OA counts for a whole tile, from one report to the next. That time
 * is a kernel's if one of its launches ran for all of it, and nothing else ran.
 */
#include "capture/reports.h"
#include "profile/profile.h"
#include "profile/sum.h"

/* A stream that is opened again, as after a reset, has the same key. */
struct place_key {
	const struct machine *machine;
	struct gputap_address device;
	uint8_t metric_set[16];
	uint64_t tile;
};

/* A value of the map `oa_places`. */
struct oa_place {
	const struct gputap_capture_stream *stream; /* the first */
	const struct vector *groups; /* of that stream */
	struct map kernels; /* from a struct kernel_key to a struct kernel_share */
};

struct kernel_key {
	const char *name; /* as in struct task */
	uint64_t identity;
};

static bool runs_at(const struct launch_sum *sum, const struct place_key *place)
{
	return (!*sum->device || !strcmp(sum->device, place->device.text)) &&
	       (sum->tile == GPUTAP_TILE_UNKNOWN || place->tile == GPUTAP_TILE_UNKNOWN ||
		sum->tile == place->tile);
}

static struct kernel_key key_of(const struct task *task)
{
	return (struct kernel_key){ task->name, task->sum.kernel ? task->sum.kernel->identity : 0 };
}

static bool is_same_kernel(const struct task *a, const struct task *b)
{
	return a->name == b->name && key_of(a).identity == key_of(b).identity;
}

static int find_share(struct oa_place *place, const struct task *task, struct kernel_share **share)
{
	const struct kernel_key key = key_of(task);
	const int added = map_add(&place->kernels, &key, sizeof(key), sizeof(**share), share);

	if (added > 0) {
		(*share)->name = task->name;
		(*share)->code = task->sum.kernel;
	}
	return MIN(added, 0);
}

/* The launch that ran alone from @from_ns to @to_ns, or NULL. */
static const struct timed_launch *find_lone_launch(const struct place_key *place, uint64_t from_ns,
						   uint64_t to_ns)
{
	const struct timed_launch *launch, *first = NULL, *covering = NULL;

	from_ns -= MIN(from_ns, KERNEL_MARGIN_NS);
	to_ns += KERNEL_MARGIN_NS;
	spans_for_each(launch, &place->machine->timed_launches, from_ns, to_ns) {
		if (!runs_at(&launch->task->sum, place))
			continue;
		first = first ?: launch;
		if (launch->task->is_copy || !is_same_kernel(first->task, launch->task))
			return NULL;
		if (launch->span.from_ns <= from_ns && launch->span.to_ns >= to_ns)
			covering = launch;
	}
	return covering && *covering->task->sum.device ? covering : NULL;
}

/* Sets *@share to that of the kernel which had the time alone and passes the filters, or to NULL. */
static int find_lone_share(const struct gputap_profile *profile, struct oa_place *place,
			   uint64_t from_ns, uint64_t to_ns, struct kernel_share **share)
{
	const struct timed_launch *launch = find_lone_launch(map_key(place), from_ns, to_ns);
	int err;

	*share = NULL;
	if (!launch || !times_passes(profile, launch))
		return 0;
	err = find_share(place, launch->task, share);
	if (!err)
		add_within_range(&(*share)->alone_ns, to_ns - from_ns);
	return err;
}

static int add_reports(const struct gputap_profile *profile, struct oa_place *place,
		       const struct gputap_slice *slice, struct gputap_reader *reader)
{
	const struct gputap_stream_info *info = place->stream->info;
	uint64_t ticks = 0, from_ns = slice->first_report_ns, to_ns, pair;
	struct kernel_share *share;
	const char *report;
	const void *data;
	size_t bytes;
	int err = gputap_reader_records(reader, &data, &bytes);

	if (err)
		return err;
	report = (const char *)data - leading_reports(slice) * info->record_bytes;
	for (pair = 0; pair < slice->pairs && !err; pair++, from_ns = to_ns) {
		const char *next = report + info->record_bytes;

		ticks += ticks_between(info->layout, gputap_oa_timestamp(info->layout, report),
				       gputap_oa_timestamp(info->layout, next));
		to_ns = slice->first_report_ns + ticks_to_ns(ticks, info->clock_hz);
		if (to_ns < from_ns || to_ns > INT64_MAX)
			break;
		err = find_lone_share(profile, place, from_ns, to_ns, &share);
		if (!err && share)
			err = gputap_oa_accumulate(info->layout, report, next, info->record_bytes,
						   &share->deltas);
		report = next;
	}
	return err;
}

/* A slice of sums cannot be divided, so it needs a launch that outlasts it. */
static int add_sums(const struct gputap_profile *profile, struct oa_place *place,
		    const struct gputap_slice *slice, struct gputap_reader *reader)
{
	struct kernel_share *share;
	const int err = find_lone_share(profile, place, slice->first_report_ns,
					slice->last_report_ns, &share);

	return err || !share ? err : gputap_reader_accumulate(reader, &share->deltas);
}

/* Returns 1 if no process but those with timed launches was seen busy, 0, or a negative errno. */
static int has_only_timed_work(struct gputap_profile *profile, const struct slice_context *context)
{
	const struct verdict *verdict = &profile->verdict;
	const int err = activity_judge(&profile->programs, context, &profile->verdict);
	struct process *const *process;

	if (err || verdict->attribution == GPUTAP_ATTRIBUTION_CONTENDED ||
	    verdict->attribution == GPUTAP_ATTRIBUTION_OTHER)
		return err;
	if (verdict->process)
		return verdict->process->has_tasks;
	vector_for_each(process, &verdict->busy)
		if (!(*process)->has_tasks)
			return 0;
	return 1;
}

int kernel_totals_add_slice(struct gputap_profile *profile,
			    const struct gputap_capture_stream *stream, const struct vector *groups,
			    const struct slice_context *context, const struct gputap_slice *slice,
			    struct gputap_reader *reader)
{
	struct place_key key = { context->capture->machine, stream->info->device,
				 .tile = stream->info->tile };
	struct oa_place *place;
	int result;

	if (!vector_count(groups) || !vector_count(&key.machine->timed_launches))
		return 0;
	memcpy(key.metric_set, stream->info->metric_set, sizeof(key.metric_set));
	result = map_add(&profile->times.oa_places, &key, sizeof(key), sizeof(*place), &place);
	if (result < 0)
		return result;
	if (result)
		*place = (struct oa_place){ stream, .groups = groups };
	if (!slice->pairs || stream->info->layout != place->stream->info->layout ||
	    !times_are_complete(key.machine, key.device.text))
		return 0;
	result = has_only_timed_work(profile, context);
	if (result <= 0)
		return result;
	return (slice->raw ? add_reports : add_sums)(profile, place, slice, reader);
}

/* Gives each kernel that ran at @place a share, even an empty one, with the time of its launches. */
static int add_times(struct oa_place *place)
{
	const struct place_key *key = map_key(place);
	struct capture *const *capture;
	struct kernel_share *share;
	const struct task *task;
	int err;

	vector_for_each(capture, &key->machine->captures) {
		map_for_each(task, &(*capture)->tasks) {
			if (task->is_copy || !task->sum.time.count || !runs_at(&task->sum, key))
				continue;
			err = find_share(place, task, &share);
			if (err)
				return err;
			gpu_time_add(&share->time, &task->sum.time);
		}
	}
	return 0;
}

int kernel_totals_finish(struct gputap_profile *profile)
{
	const struct kernel_share *share;
	struct oa_place *place;
	int err = 0;

	map_for_each(place, &profile->times.oa_places) {
		const struct place_key *key = map_key(place);
		const bool is_complete = times_are_complete(key->machine, key->device.text);

		if (!err)
			err = add_times(place);
		map_for_each(share, &place->kernels)
			if (!err)
				err = oa_totals_add_kernel(profile, place->stream, place->groups,
							   share, is_complete);
	}
	return err;
}

static void free_place(void *value)
{
	struct oa_place *place = value;

	map_free(&place->kernels, NULL);
}

void kernel_totals_free(struct times *times)
{
	map_free(&times->oa_places, free_place);
}
