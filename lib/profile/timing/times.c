// SPDX-License-Identifier: MIT
/* The timed launches that pass the filters: the list of them, their sums, and each GPU's idle time. */
#include <math.h>

#include "profile/profile.h"
#include "profile/sum.h"

/* What one machine's launches tell of one of its GPUs. A map has it by the GPU's address. */
struct gpu_usage {
	uint64_t busy_until_ns;
	bool latest_passes; /* the launch that ends then */
	size_t latest_index; /* its place in times.launches, if it passes */
	struct gputap_gpu_time idle;
	uint64_t time_ns; /* the interval of `idle` */
};

void gpu_time_add(struct gputap_gpu_time *total, const struct gputap_gpu_time *more)
{
	const double old_count = (double)total->count, new_count = (double)more->count;
	const double count = old_count + new_count;
	double shift, squares;

	if (!total->count || !more->count) {
		*total = total->count ? *total : *more;
		return;
	}
	/* The squared distances from the common mean: those within each part, and between them. */
	shift = (double)more->total_ns / new_count - (double)total->total_ns / old_count;
	squares = total->stddev_ns * total->stddev_ns * old_count +
		  more->stddev_ns * more->stddev_ns * new_count +
		  shift * shift * old_count * new_count / count;
	total->stddev_ns = sqrt(squares / count);
	total->count += more->count;
	add_within_range(&total->total_ns, more->total_ns);
	total->min_ns = MIN(total->min_ns, more->min_ns);
	total->max_ns = MAX(total->max_ns, more->max_ns);
}

static void add_duration(struct gputap_gpu_time *total, uint64_t ns)
{
	gpu_time_add(total, &(struct gputap_gpu_time){ 1, ns, ns, ns, 0 });
}

bool times_passes(const struct gputap_profile *profile, const struct timed_launch *launch)
{
	const struct capture *capture = task_capture(launch->task);
	const struct capture_clock clock = { capture->machine, capture->clock_offset_ns };

	return launch->task->passes && filter_passes_time(profile, &clock, launch->span.to_ns);
}

int times_filter_tasks(struct gputap_profile *profile)
{
	const struct capture *capture;
	struct task *task;
	int result;

	map_for_each(capture, &profile->programs.captures)
		map_for_each(task, &capture->tasks) {
			result = filter_take_launches(profile, &task->sum);
			if (result < 0)
				return result;
			task->passes = result;
			task->name = task->sum.name;
			result = set_keep(&profile->times.texts, &task->name);
			if (result)
				return result;
		}
	return 0;
}

bool times_are_complete(const struct machine *machine, const char *device)
{
	const struct map *untimed = &machine->untimed_devices;

	return *device ? !set_has(untimed, device) && !set_has(untimed, "") : !map_count(untimed);
}

/* No kernel or process owns idle time. With launches of unknown time, it is itself unknown. */
static bool has_idle_time(const struct gputap_profile *profile, const struct machine *machine,
			  const char *device)
{
	return !filter_leaves_out_totals(profile) && times_are_complete(machine, device);
}

static int add_idle(struct gputap_profile *profile, const struct machine *machine,
		    const struct gpu_usage *usage)
{
	struct launch_sum sum = {
		.machine = machine,
		.device = map_key(usage),
		.tile = GPUTAP_TILE_UNKNOWN,
		.name = GPUTAP_IDLE_NAME,
		.time = usage->idle,
		.time_ns = usage->time_ns,
	};

	if (!usage->idle.count || !has_idle_time(profile, machine, sum.device))
		return 0;
	return set_keep(&profile->times.texts, &sum.device) ?:
							      vector_push(&profile->times.sums, &sum);
}

/* A pause counts if the launches on both sides of it pass. It is in the interval in which it ends. */
static int note_usage(struct gputap_profile *profile, struct map *gpus,
		      struct listed_launch *listed, bool passes)
{
	const size_t index = vector_count(&profile->times.launches);
	const struct timed_launch *launch = listed->timed;
	const struct capture *capture = task_capture(launch->task);
	const uint64_t time_ns = interval_of(profile, capture, launch->span.from_ns);
	const char *device = launch->task->sum.device;
	struct gpu_usage *usage;
	int result = map_add(gpus, device, strlen(device), sizeof(*usage), &usage);

	if (result >= 0 && usage->time_ns != time_ns) {
		result = add_idle(profile, capture->machine, usage);
		usage->idle = (struct gputap_gpu_time){};
		usage->time_ns = time_ns;
	}
	if (result < 0)
		return result;
	if (passes && usage->latest_passes && launch->span.from_ns > usage->busy_until_ns) {
		add_duration(&usage->idle, launch->span.from_ns - usage->busy_until_ns);
		listed->idle_distance = index - usage->latest_index;
	}
	if (launch->span.to_ns >= usage->busy_until_ns) {
		usage->busy_until_ns = launch->span.to_ns;
		usage->latest_passes = passes;
		usage->latest_index = index;
	}
	return 0;
}

static int take_launch(struct gputap_profile *profile, const struct listed_launch *listed)
{
	const struct timed_launch *launch = listed->timed;
	const uint64_t duration_ns = launch->span.to_ns - launch->span.from_ns;
	const uint64_t time_ns = interval_of(profile, task_capture(launch->task),
					     launch->span.to_ns);
	struct launch_sum *sum = &launch->task->sum;
	int err = sum_count(&profile->info.gpu_time_ns, duration_ns);

	if (!err && sum->time.count && sum->time_ns != time_ns) {
		err = vector_push(&profile->times.sums, sum);
		sum->time = (struct gputap_gpu_time){};
	}
	if (err)
		return err;
	sum->time_ns = time_ns;
	add_duration(&sum->time, duration_ns);
	return vector_push(&profile->times.launches, listed);
}

static int add_machine(struct gputap_profile *profile, const struct machine *machine)
{
	const struct timed_launch *launch;
	const struct gpu_usage *usage;
	struct map gpus = {};
	int err = 0;

	vector_for_each(launch, &machine->timed_launches) {
		const bool passes = times_passes(profile, launch);
		struct listed_launch listed = { .timed = launch };

		if (!err)
			err = note_usage(profile, &gpus, &listed, passes);
		if (!err && passes)
			err = take_launch(profile, &listed);
	}
	map_for_each(usage, &gpus)
		if (!err)
			err = add_idle(profile, machine, usage);
	map_free(&gpus, NULL);
	return err;
}

int times_finish(struct gputap_profile *profile)
{
	const struct capture *capture;
	const struct machine *machine;
	const struct task *task;
	int err = 0;

	map_for_each(machine, &profile->programs.machines)
		if (!err)
			err = add_machine(profile, machine);
	map_for_each(capture, &profile->programs.captures)
		map_for_each(task, &capture->tasks)
			if (!err && task->sum.time.count)
				err = vector_push(&profile->times.sums, &task->sum);
	profile->info.timed_launch_count = vector_count(&profile->times.launches);
	return err;
}

void times_free(struct times *times)
{
	vector_free(&times->launches);
	vector_free(&times->sums);
	map_free(&times->texts, NULL);
	kernel_totals_free(times);
}

/* Describes all but the times and the number of the launches in @sum. */
static struct gputap_profile_launch *describe(struct gputap_profile *profile,
					      const struct launch_sum *sum)
{
	const char *name = shown_name(profile, sum->name);

	profile->times.current = (struct gputap_profile_launch){
		.size = sizeof(struct gputap_profile_launch),
		.host = sum->machine->name,
		.device = sum->device,
		.tile = sum->tile,
		.kind = launch_kind_of(sum),
		.name = name,
		.code = sum->kernel,
		.process = sum->process->is_introduced ? &sum->process->public : NULL,
		.phase = sum->phase,
		.has_namesake = sum->kernel && names_has_namesake(profile, name),
	};
	return &profile->times.current;
}

const struct gputap_profile_launch *gputap_profile_launch(struct gputap_profile *profile,
							  size_t index)
{
	const struct listed_launch *item = vector_at(&profile->times.launches, index);
	struct gputap_profile_launch *launch;
	const struct timed_launch *timed;
	int64_t offset_ns;

	if (!item)
		return NULL;
	timed = item->timed;
	offset_ns = task_capture(timed->task)->clock_offset_ns;
	launch = describe(profile, &timed->task->sum);
	launch->from_ns = (int64_t)(timed->span.from_ns + offset_ns);
	launch->to_ns = (int64_t)(timed->span.to_ns + offset_ns);
	launch->queue = timed->queue;
	launch->count = 1;
	if (has_idle_time(profile, timed->task->sum.machine, launch->device))
		launch->idle_distance = item->idle_distance;
	return launch;
}

const struct gputap_profile_launch *gputap_profile_launch_count(struct gputap_profile *profile,
								size_t index)
{
	const struct launch_sum *sum = vector_at(&profile->launches, index);
	struct gputap_profile_launch *launch;

	if (!sum || !keeps_launch_counts(profile))
		return NULL;
	launch = describe(profile, sum);
	launch->count = sum->count;
	launch->shape = sum->shape;
	return launch;
}
