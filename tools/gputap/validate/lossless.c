// SPDX-License-Identifier: MIT
/* The shortest stall period at which nothing is lost, through the ring and in direct mode. */
#include "base/util.h"
#include "output/json.h"
#include "util/quantity.h"
#include "validate/checks.h"

#define CRITERION "at one of the periods, records come and none is lost"

static bool is_lossless(const struct gputap_profile_info *info)
{
	return info->records && !info->lost_records && !info->hardware_overflows;
}

/* @outcome still has the verdict on the period before. */
static const char *describe_shorter_periods(const struct outcome *outcome)
{
	if (!outcome->text)
		return "the shortest";
	if (outcome->verdict == VERDICT_SPOILED)
		return "shorter ones lost some, but other work may be the cause";
	return "shorter ones lost some";
}

static void judge(const struct trial *trial, struct outcome *outcome)
{
	const struct gputap_profile_info *info = trial->info;
	const uint64_t per_second = (double)info->records * NSEC_PER_SEC /
				    MAX(trial->sampled_ns, 1);

	if (is_lossless(info)) {
		set_member(outcome->values, "period_cycles", count_to_json(trial->period_cycles));
		set_member(outcome->values, "records_per_second", count_to_json(per_second));
		conclude(outcome, VERDICT_PASSED,
			 "%s records a second with no loss, at a period of %s cycles (%s)",
			 format_count(per_second).text, format_count(trial->period_cycles).text,
			 describe_shorter_periods(outcome));
	} else if (trial_was_disturbed(trial)) {
		conclude_disturbed(outcome, trial);
	} else {
		conclude(
			outcome, VERDICT_FAILED,
			"even the longest period, %s cycles, gave %s records, with %s lost and %s overflows of the hardware's buffer",
			format_count(trial->period_cycles).text, format_count(info->records).text,
			format_count(info->lost_records).text,
			format_count(info->hardware_overflows).text);
	}
}

/* Tries the periods from the shortest up, until one loses nothing. */
static void check_mode(const struct subject *subject, enum gputap_mode mode,
		       struct outcome *outcome)
{
	json_t *trials = xalloc(json_array());
	bool goes_on = true;
	uint32_t i;

	for (i = 0; goes_on && i < subject->stall->period_count; i++) {
		struct trial trial = { .events = { GPUTAP_STALL_SOURCE },
				       .period_cycles = subject->stall->period_cycles[i],
				       .mode = mode,
				       .needs_own_stream = true };

		goes_on = trial_run(subject, &trial, outcome);
		if (goes_on) {
			append_element(trials, trial_to_json(&trial));
			judge(&trial, outcome);
			goes_on = outcome->verdict != VERDICT_PASSED;
		}
		trial_free(&trial);
	}
	set_member(outcome->values, "trials", trials);
}

static void check_ring(const struct subject *subject, struct outcome *outcome)
{
	check_mode(subject, GPUTAP_MODE_RING, outcome);
}

static void check_direct(const struct subject *subject, struct outcome *outcome)
{
	check_mode(subject, GPUTAP_MODE_DIRECT, outcome);
}

const struct check ring_check = {
	.name = "ring",
	.criterion = CRITERION,
	.needs_stalls = true,
	.needs_workload = true,
	.run = check_ring,
};

const struct check direct_check = {
	.name = "direct",
	.criterion = CRITERION,
	.needs_stalls = true,
	.needs_workload = true,
	.run = check_direct,
};
