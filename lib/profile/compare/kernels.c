// SPDX-License-Identifier: MIT
/* Compares the kernels of two profiles, by their time if that is known, and else by their samples. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/profile.h"
#include "profile/sum.h"
#include "symbol/symbol.h"

/* The last launches of a program that is killed, or that outlives the recording, get no time. */
#define LAUNCHES_PER_UNTIMED 10

struct gputap_comparison {
	struct gputap_comparison_info info;
	struct map by_symbol; /* owns each struct gputap_kernel_change */
	struct vector kernels; /* pointers to them, in order */
};

static void add_row(struct gputap_kernel_run *run, const struct gputap_breakdown_row *row)
{
	const double period = row->samples ? (double)row->cycles / (double)row->samples : 0;
	int i;

	run->samples += row->samples;
	run->cycles += row->cycles;
	run->launches += row->launches;
	if (row->attribution == GPUTAP_ATTRIBUTION_CONTENDED)
		run->contended_samples += row->samples;
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++) {
		run->stalls[i] += row->stalls.count[i];
		run->stall_cycles[i] += (double)row->stalls.count[i] * period;
	}
	if (row->stats)
		gpu_time_add(&run->time, &row->stats->time);
}

static uint64_t count_untimed(const struct gputap_kernel_run *run)
{
	return run->launches - MIN(run->launches, run->time.count);
}

/* The mangled name, since two kernels can have the same demangled one. */
static const char *symbol_of(const struct gputap_breakdown_row *row)
{
	return row->code ? row->code->name : row->kernel ?: "";
}

static int find_change(struct gputap_comparison *comparison, const struct gputap_breakdown_row *row,
		       struct gputap_kernel_change **change)
{
	const char *symbol = symbol_of(row);
	const int result = map_add(&comparison->by_symbol, symbol, strlen(symbol), sizeof(**change),
				   change);

	if (result <= 0)
		return result;
	(*change)->size = sizeof(**change);
	(*change)->name = row->kernel;
	(*change)->kind = row->stats ? row->stats->kind : GPUTAP_LAUNCH_KERNEL;
	return vector_append(&comparison->kernels, change, 1, sizeof(void *));
}

/* Whether the shim gave a cause for which a launch or copy has no time. It may be a slow one. */
static bool has_untimeable_launches(const struct gputap_profile *profile)
{
	const struct machine *machine;
	const void *entry;

	map_for_each(machine, &profile->programs.machines)
		map_for_each(entry, &machine->untimed_devices) {
			const char *device = map_key(entry);

			if (!*device || filter_passes_device(profile, device))
				return true;
		}
	return false;
}

/* Whether a filter can have left out the launches that have no time, and their counts would tell. */
static bool chooses_counted_launches(const struct gputap_profile *profile)
{
	return keeps_launch_counts(profile) &&
	       (filter_leaves_out_totals(profile) || vector_count(&profile->filter.phases));
}

static bool needs_time(const struct gputap_profile *profile, const struct gputap_breakdown_row *row)
{
	if (row->launches)
		return true;
	/* A kernel can run on in the phase after that of its launch, which has its time. */
	if (keeps_launch_counts(profile) && vector_count(&profile->filter.phases))
		return false;
	return row->code && !is_runtime_code(row->code) && !is_shared_function(row->code);
}

/* @breakdown is that of @profile, and has been added. */
static bool has_enough_times(const struct gputap_comparison *comparison,
			     const struct gputap_profile *profile,
			     const struct gputap_breakdown *breakdown, bool is_after)
{
	const bool needs_all = has_untimeable_launches(profile);
	const struct gputap_breakdown_row *row;
	size_t i;

	if (!profile->info.has_timing || (needs_all && !chooses_counted_launches(profile)))
		return false;
	for (i = 0; (row = gputap_breakdown_row(breakdown, i)); i++) {
		const struct gputap_kernel_change *change;
		const struct gputap_kernel_run *run;

		if (row->attribution == GPUTAP_ATTRIBUTION_OTHER || !needs_time(profile, row))
			continue;
		change = map_find(&comparison->by_symbol, symbol_of(row), strlen(symbol_of(row)));
		run = is_after ? &change->after : &change->before;
		if (!run->time.count ||
		    count_untimed(run) > (needs_all ? 0 : run->launches / LAUNCHES_PER_UNTIMED))
			return false;
	}
	return true;
}

static bool outlives_recording(const struct process *process)
{
	const struct log_span *log;

	vector_for_each(log, &process->logs)
		if (log->is_cut)
			return true;
	return false;
}

static bool is_partial(const struct gputap_profile *profile)
{
	const struct launch_sum *sum;

	vector_for_each(sum, &profile->launches)
		if (outlives_recording(sum->process))
			return true;
	return vector_count(&profile->filter.times);
}

/* Clears *@is_timed if @profile has too few times. */
static int add_profile(struct gputap_comparison *comparison, struct gputap_profile *profile,
		       bool is_after, bool *is_timed)
{
	const struct gputap_breakdown_row *row;
	struct gputap_breakdown *breakdown = NULL;
	struct gputap_kernel_change *change;
	size_t i;
	int err = gputap_breakdown_create(profile, GPUTAP_BY_KERNEL, &breakdown);

	for (i = 0; !err && (row = gputap_breakdown_row(breakdown, i)); i++) {
		if (row->attribution == GPUTAP_ATTRIBUTION_OTHER)
			continue;
		err = find_change(comparison, row, &change);
		if (err)
			break;
		add_row(is_after ? &change->after : &change->before, row);
		if (change->kind != GPUTAP_LAUNCH_IDLE)
			add_row(is_after ? &comparison->info.after : &comparison->info.before, row);
	}
	if (!err && !has_enough_times(comparison, profile, breakdown, is_after))
		*is_timed = false;
	gputap_breakdown_destroy(breakdown);
	return err;
}

static void set_value(struct gputap_kernel_run *run, enum gputap_measure measure)
{
	if (measure == GPUTAP_MEASURE_TIME)
		run->value = run->time.total_ns;
	else
		run->value = measure == GPUTAP_MEASURE_CYCLES ? run->cycles : run->samples;
}

static int compare_changes(const void *left, const void *right)
{
	const struct gputap_kernel_change *a = *(struct gputap_kernel_change *const *)left;
	const struct gputap_kernel_change *b = *(struct gputap_kernel_change *const *)right;
	const int order = ORDER(a->kind == GPUTAP_LAUNCH_IDLE, b->kind == GPUTAP_LAUNCH_IDLE);

	if (order)
		return order;
	return ORDER(distance(b->before.value, b->after.value), distance(a->before.value, a->after.value)) ?:
		       strcmp(map_key(a), map_key(b));
}

int gputap_comparison_create(struct gputap_profile *before, struct gputap_profile *after,
			     struct gputap_comparison **result)
{
	struct gputap_comparison_info *info;
	struct gputap_comparison *comparison;
	struct gputap_kernel_change *change;
	bool is_timed = true;
	int err;

	if (!before || !after || !result)
		return gputap_fail_null();
	comparison = calloc(1, sizeof(*comparison));
	if (!comparison)
		return gputap_fail_memory();
	err = add_profile(comparison, before, false, &is_timed);
	if (!err)
		err = add_profile(comparison, after, true, &is_timed);
	if (err) {
		gputap_comparison_destroy(comparison);
		return err;
	}

	info = &comparison->info;
	info->size = sizeof(*info);
	info->kernel_count = vector_count(&comparison->kernels);
	if (is_timed)
		info->measure = GPUTAP_MEASURE_TIME;
	else if (before->knows_periods && after->knows_periods)
		info->measure = GPUTAP_MEASURE_CYCLES;
	set_value(&info->before, info->measure);
	set_value(&info->after, info->measure);
	map_for_each(change, &comparison->by_symbol) {
		set_value(&change->before, info->measure);
		set_value(&change->after, info->measure);
		info->untimed_launches += count_untimed(&change->before) +
					  count_untimed(&change->after);
	}
	info->is_partial = is_partial(before) || is_partial(after) ||
			   (is_timed && info->untimed_launches);
	vector_sort(&comparison->kernels, compare_changes);
	*result = comparison;
	return 0;
}

void gputap_comparison_destroy(struct gputap_comparison *comparison)
{
	if (!comparison)
		return;
	map_free(&comparison->by_symbol, NULL);
	vector_free(&comparison->kernels);
	free(comparison);
}

const struct gputap_comparison_info *gputap_comparison_info(
	const struct gputap_comparison *comparison)
{
	return &comparison->info;
}

const struct gputap_kernel_change *gputap_comparison_kernel(
	const struct gputap_comparison *comparison, size_t index)
{
	struct gputap_kernel_change *const *change = vector_at(&comparison->kernels, index);

	return change ? *change : NULL;
}
