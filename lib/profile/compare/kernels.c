// SPDX-License-Identifier: MIT
/* Compares the kernels of two profiles, by their time if that is known, and else by their samples. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/profile.h"
#include "profile/sum.h"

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

static int find_change(struct gputap_comparison *comparison, const struct gputap_breakdown_row *row,
		       struct gputap_kernel_change **change)
{
	/* The mangled name, since two kernels can have the same demangled one. */
	const char *symbol = row->code ? row->code->name : row->kernel ?: "";
	const int result = map_add(&comparison->by_symbol, symbol, strlen(symbol), sizeof(**change),
				   change);

	if (result <= 0)
		return result;
	(*change)->size = sizeof(**change);
	(*change)->name = row->kernel;
	(*change)->kind = row->stats ? row->stats->kind : GPUTAP_LAUNCH_KERNEL;
	return vector_append(&comparison->kernels, change, 1, sizeof(void *));
}

/* Samples in no kernel that was launched by name, such as those of a copy, need no time. */
static bool needs_time(const struct gputap_breakdown_row *row)
{
	return row->launches || (row->code && !is_runtime_code(row->code));
}

/* Clears *@is_timed if some launch of @profile has no time. */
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
	for (i = 0; !err && (row = gputap_breakdown_row(breakdown, i)); i++) {
		const struct gputap_kernel_run *run;

		if (!needs_time(row) || find_change(comparison, row, &change))
			continue;
		run = is_after ? &change->after : &change->before;
		*is_timed &= run->time.count >= MAX(run->launches, 1);
	}
	*is_timed &= profile->info.has_timing;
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
	}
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
