// SPDX-License-Identifier: MIT
/*
 * How much longer the workload's launches take while stalls are sampled. A GPU's speed drifts as it
 * warms up, so the settings take turns, and each has the median of its rounds.
 */
#include "base/util.h"
#include "output/json.h"
#include "util/quantity.h"
#include "validate/checks.h"

#define ROUNDS 3

enum setting {
	UNSAMPLED,
	LONGEST_PERIOD,
	SHORTEST_PERIOD,
	SETTINGS
};

static uint64_t period_of(const struct subject *subject, enum setting setting)
{
	const struct gputap_source_info *stall = subject->stall;

	return stall->period_cycles[setting == SHORTEST_PERIOD ? 0 : stall->period_count - 1];
}

struct timing {
	double launch_ns[SETTINGS][ROUNDS];
	json_t *trials;
	struct outcome disturbance; /* it has a text if other work has spoiled a trial */
};

static bool time_launches(const struct subject *subject, enum setting setting, unsigned int round,
			  struct timing *timing, struct outcome *outcome)
{
	struct trial trial = { .events = { setting == UNSAMPLED ? NULL : GPUTAP_STALL_SOURCE },
			       .period_cycles = period_of(subject, setting),
			       .needs_own_stream = true };
	bool is_valid = trial_run(subject, &trial, outcome);

	if (is_valid) {
		append_element(timing->trials, trial_to_json(&trial));
		timing->launch_ns[setting][round] = (double)trial.launches_ns /
						    (double)trial.launches;
		if (trial_was_disturbed(&trial))
			conclude_disturbed(&timing->disturbance, &trial);
		if (trial.info && !trial.info->records)
			is_valid = conclude(outcome, VERDICT_NOT_RUN, "sampling gives no records");
	}
	trial_free(&trial);
	return is_valid;
}

static int compare_times(const void *a, const void *b)
{
	return ORDER(*(const double *)a, *(const double *)b);
}

static void conclude_from_times(const struct subject *subject, double launch_ns[SETTINGS][ROUNDS],
				struct outcome *outcome)
{
	double percent[SETTINGS], unsampled_ns, spread;
	unsigned int i;

	for (i = 0; i < SETTINGS; i++)
		qsort(launch_ns[i], ROUNDS, sizeof(double), compare_times);
	unsampled_ns = launch_ns[UNSAMPLED][ROUNDS / 2];
	for (i = 0; i < SETTINGS; i++)
		percent[i] = 100 * (launch_ns[i][ROUNDS / 2] / unsampled_ns - 1);
	spread = 100 * (launch_ns[UNSAMPLED][ROUNDS - 1] - launch_ns[UNSAMPLED][0]) / unsampled_ns;

	set_member(outcome->values, "launch_ns", number_to_json(unsampled_ns));
	set_member(outcome->values, "spread_percent", number_to_json(spread));
	set_member(outcome->values, "longest_period_percent",
		   number_to_json(percent[LONGEST_PERIOD]));
	set_member(outcome->values, "shortest_period_percent",
		   number_to_json(percent[SHORTEST_PERIOD]));
	conclude(
		outcome, VERDICT_MEASURED,
		"sampling changes a launch of %s by %+.1f%% at %s cycles, and by %+.1f%% at %s; without it, the time varies by %.1f%%",
		format_time((uint64_t)unsampled_ns).text, percent[LONGEST_PERIOD],
		format_count(period_of(subject, LONGEST_PERIOD)).text, percent[SHORTEST_PERIOD],
		format_count(period_of(subject, SHORTEST_PERIOD)).text, spread);
}

static void check_slowdown(const struct subject *subject, struct outcome *outcome)
{
	struct timing timing = { .trials = xalloc(json_array()) };
	unsigned int round, turn;
	bool is_valid = true;

	/* Each round begins with another setting, so that a steady drift favours none. */
	for (round = 0; round < ROUNDS; round++)
		for (turn = 0; is_valid && turn < SETTINGS; turn++)
			is_valid = time_launches(subject, (round + turn) % SETTINGS, round, &timing,
						 outcome);
	if (is_valid)
		conclude_from_times(subject, timing.launch_ns, outcome);
	/* The figures stay in the file, whose reader can judge how much the other work matters. */
	if (is_valid && timing.disturbance.text)
		conclude(outcome, VERDICT_SPOILED, "%s", timing.disturbance.text);
	set_member(outcome->values, "trials", timing.trials);
	outcome_free(&timing.disturbance);
}

const struct check slowdown_check = {
	.name = "slowdown",
	.needs_stalls = true,
	.needs_workload = true,
	.run = check_slowdown,
};
