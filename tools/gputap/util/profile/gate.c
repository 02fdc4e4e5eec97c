// SPDX-License-Identifier: MIT
/* A gate must not pass for lack of data, so whatever can make a run look shorter fails it too. */
#include "base/util.h"
#include "util/message.h"
#include "util/profile/gate.h"
#include "util/stalls.h"

const char *measure_name(enum gputap_measure measure)
{
	if (measure == GPUTAP_MEASURE_TIME)
		return "time";
	return measure == GPUTAP_MEASURE_CYCLES ? "cycles" : "samples";
}

static const char *find_lack(const struct gputap_profile *profile,
			     const struct gputap_kernel_run *run, enum gputap_measure measure)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);

	if (gputap_profile_unmatched(profile, 0))
		return "a filter matches nothing in it";
	if (!run->value)
		return "it has nothing to compare";
	if (info->truncated_count)
		return "it is truncated or damaged";
	if (measure == GPUTAP_MEASURE_TIME)
		return NULL;
	if (info->lost_records || info->hardware_overflows || info->gap_count)
		return "it lacks some samples; record again, or with --timing";
	return NULL;
}

bool gate_can_judge(const struct gputap_profile *profile, const char *name,
		    const struct gputap_kernel_run *run, enum gputap_measure measure)
{
	const char *lack = find_lack(profile, run, measure);

	if (lack)
		print_error("the gate fails for %s: %s", name, lack);
	return !lack;
}

/* The growth is a share of @base. */
static bool check_growth(const char *name, uint64_t before, uint64_t after, uint64_t base,
			 enum gputap_measure measure, double limit)
{
	if (after <= before || (double)(after - before) * 100 <= limit * (double)base)
		return true;
	if (before)
		print_error("the gate fails: the %s of %s grew by %.1f%%, which is more than %g%%",
			    measure_name(measure), name, percent(after - before, base), limit);
	else
		print_error(
			"the gate fails: %s is new, and adds %.1f%% to the %s, which is more than %g%%",
			name, percent(after, base), measure_name(measure), limit);
	return false;
}

uint64_t measured_launches(const struct gputap_kernel_run *run, enum gputap_measure measure)
{
	/* A filter by time leaves only the launches that were timed. */
	return measure == GPUTAP_MEASURE_TIME ? run->time.count :
						MAX(run->launches, run->time.count);
}

/* In a recording of a fixed length, a slower kernel has fewer launches and the same total. */
static bool check_each_launch(const struct gputap_kernel_change *kernel,
			      enum gputap_measure measure, double limit)
{
	const double before = (double)kernel->before.value *
			      (double)measured_launches(&kernel->after, measure);
	const double after = (double)kernel->after.value *
			     (double)measured_launches(&kernel->before, measure);

	if (!before || (after - before) * 100 <= limit * before)
		return true;
	print_error(
		"the gate fails: the %s of each launch of %s grew by %.1f%%, which is more than %g%%",
		measure_name(measure), kernel->name, 100 * after / before - 100, limit);
	return false;
}

/* Samples miss copies and idle cores, so the times that are known count under any measure. */
static bool check_known_time(const struct gputap_comparison_info *info,
			     const struct gputap_kernel_change *kernel, double limit)
{
	const struct gputap_kernel_run *before = &kernel->before;

	if (!info->before.time.count || before->time.count < before->launches ||
	    (before->samples && !before->time.count))
		return true;
	return check_growth(kernel->name, before->time.total_ns, kernel->after.time.total_ns,
			    before->time.total_ns ?: info->before.time.total_ns,
			    GPUTAP_MEASURE_TIME, limit);
}

static bool check_kernel(const struct gputap_comparison_info *info,
			 const struct gputap_kernel_change *kernel, double limit)
{
	if (!check_growth(kernel->name, kernel->before.value, kernel->after.value,
			  kernel->before.value ?: info->before.value, info->measure, limit))
		return false;
	if (info->is_partial && !check_each_launch(kernel, info->measure, limit))
		return false;
	return info->measure == GPUTAP_MEASURE_TIME || check_known_time(info, kernel, limit);
}

bool gate_passes(const struct gputap_comparison *comparison, double limit)
{
	const struct gputap_comparison_info *info = gputap_comparison_info(comparison);
	const struct gputap_kernel_change *kernel;
	bool passes = check_growth("all kernels", info->before.value, info->after.value,
				   info->before.value, info->measure, limit);
	size_t i;

	for (i = 0; (kernel = gputap_comparison_kernel(comparison, i)); i++)
		if (kernel->name && kernel->kind != GPUTAP_LAUNCH_IDLE)
			passes &= check_kernel(info, kernel, limit);
	return passes;
}
