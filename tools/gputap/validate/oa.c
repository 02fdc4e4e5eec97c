// SPDX-License-Identifier: MIT
/* OA's time against the CPU's clock, and its frequency against the driver's counter. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "output/json.h"
#include "util/quantity.h"
#include "validate/checks.h"

/* The closest two frequencies of a timestamp, 24 and 25 MHz, are 4% apart. */
#define TIME_PERCENT 1
/* The driver takes only samples of the frequency, which changes fast at a power limit. */
#define FREQUENCY_PERCENT 10
/* Reports come each millisecond, so a shorter time is not measured finely enough. */
#define MIN_DURATION_NS NSEC_PER_SEC
#define MAX_TRIALS 4
#define MIN_DRAINS 8

/* One tile's comparison. */
struct comparison {
	double oa;
	double reference;
};

/* Fills in @comparison and adds to @values, or else concludes @outcome and returns false. */
typedef bool (*compare_fn)(const struct trial *trial, const struct gputap_profile_totals *totals,
			   struct comparison *comparison, json_t *values, struct outcome *outcome);

/* As `report` evaluates it, but also for an idle GPU. */
static bool get_metric(const struct gputap_profile_totals *totals, const char *name, double *value,
		       struct outcome *outcome)
{
	struct gputap_group *group = totals->groups[0];
	uint32_t count = gputap_group_info(group)->metric_count, i;
	struct gputap_metric **metrics = xalloc(calloc(count, sizeof(void *)));
	union gputap_value *values = xalloc(calloc(count, sizeof(*values)));
	bool found = false;

	if (gputap_group_metrics(group, &count, metrics) ||
	    gputap_group_evaluate(group, &totals->deltas, values))
		count = 0;
	for (i = 0; !found && i < count; i++) {
		const struct gputap_metric_info *info = gputap_metric_info(metrics[i]);

		found = !strcmp(info->name, name);
		*value = info->value_type == GPUTAP_VALUE_U64 ? (double)values[i].u64 :
								values[i].f64;
	}
	free(values);
	free(metrics);
	return found || conclude(outcome, VERDICT_NOT_RUN, "the metric set has no %s", name);
}

/* Without the workload that is no fault, since an idle GPU may take no reports. Returns false. */
static bool conclude_too_few_reports(const struct trial *trial, struct outcome *outcome)
{
	if (trial->launches)
		return conclude(outcome, VERDICT_FAILED, "the busy GPU gives too few reports");
	return conclude(outcome, VERDICT_NOT_RUN,
			"the GPU gives too few reports while the workload does not run");
}

/*
 * Time
 */

/* A drain's last report, on both clocks. */
struct moment {
	double cpu_ns;
	double oa_ns;
	double age_ns; /* at the drain, by the library's reckoning */
};

static struct vector list_moments(const struct trial *trial, uint32_t tile, double tick_ns)
{
	const struct last_report *report, *previous = NULL;
	struct vector moments = {};
	struct moment moment = {};

	vector_for_each(report, &trial->last_reports) {
		if (report->tile != tile)
			continue;
		if (previous) {
			moment.cpu_ns += (double)(report->drain_ns - previous->drain_ns);
			moment.oa_ns += (report->timestamp - previous->timestamp) * tick_ns;
		}
		moment.age_ns = (double)(int64_t)(report->drain_ns - report->placed_ns);
		xalloc_check(vector_push(&moments, &moment));
		previous = report;
	}
	return moments;
}

/* A report is drained some time after it was taken. This finds the one that waited least. */
static const struct moment *find_promptest(const struct moment *moments, size_t count)
{
	const struct moment *best = moments;
	size_t i;

	for (i = 1; i < count; i++)
		if (moments[i].cpu_ns - moments[i].oa_ns < best->cpu_ns - best->oa_ns)
			best = &moments[i];
	return best;
}

static bool compare_time(const struct trial *trial, const struct gputap_profile_totals *totals,
			 struct comparison *comparison, json_t *values, struct outcome *outcome)
{
	const struct moment *first, *last;
	struct vector moments;
	size_t count, quarter;
	double total_ns;

	if (!get_metric(totals, "GpuTime", &total_ns, outcome))
		return false;
	moments = list_moments(trial, totals->tile,
			       total_ns / (double)MAX(totals->deltas.delta[0], 1));
	count = vector_count(&moments);
	quarter = count / 4;
	if (count >= MIN_DRAINS) {
		first = find_promptest(vector_at(&moments, 0), quarter);
		last = find_promptest(vector_at(&moments, count - quarter), quarter);
		comparison->oa = last->oa_ns - first->oa_ns;
		comparison->reference = last->cpu_ns - first->cpu_ns;
		set_member(values, "report_age_ns", number_to_json(last->age_ns));
	}
	vector_free(&moments);
	return count >= MIN_DRAINS || conclude_too_few_reports(trial, outcome);
}

/*
 * Frequency
 */

static bool compare_frequency(const struct trial *trial, const struct gputap_profile_totals *totals,
			      struct comparison *comparison, json_t *values,
			      struct outcome *outcome)
{
	const struct gputap_profile_counter *counter;
	json_t *counters = xalloc(json_object());
	bool found = false;
	char own_name[32];
	double value;
	size_t i;

	/* A tile's main GT has the tile's number. A media GT comes after those. */
	snprintf(own_name, sizeof(own_name), "actual-frequency-gt%u", totals->tile);
	for (i = 0; (counter = gputap_profile_counter(trial->profile, i)); i++) {
		const struct gputap_counter_info *info = counter->counter;

		if (gputap_reading_convert(&counter->reading, info->conversion, info->scale,
					   &value))
			continue;
		set_member(counters, info->name, number_to_json(value));
		if (!strcmp(info->name, own_name) || !strcmp(info->name, "actual-frequency")) {
			comparison->reference = value * HZ_PER_MHZ;
			found = value > 0;
		}
	}
	set_member(values, "counters", counters);
	if (!found)
		return conclude(
			outcome, VERDICT_NOT_RUN,
			"the driver's counters give no frequency; xe has that counter from Linux 6.16");
	return get_metric(totals, "AvgGpuCoreFrequency", &comparison->oa, outcome);
}

/*
 * Both
 */

struct oa_check {
	const char *second_event;
	compare_fn compare;
	double tolerance_percent;
	/* For the text. */
	const char *reference;
	const char *unit;
	double per_unit;
};

static void judge_tile(const struct subject *subject, const struct oa_check *check,
		       const struct trial *trial, const struct gputap_profile_totals *totals,
		       json_t *values, struct outcome *outcome)
{
	struct comparison comparison = {};
	double percent;
	char *where;

	set_member(values, "tile", count_to_json(totals->tile));
	set_member(values, "reports", count_to_json(totals->counts.records));
	set_member(values, "lost_reports", count_to_json(totals->counts.lost_records));
	set_member(values, "hardware_overflows", count_to_json(totals->counts.hardware_overflows));
	if (!totals->deltas.pairs) {
		conclude_too_few_reports(trial, outcome);
		return;
	}
	if (!check->compare(trial, totals, &comparison, values, outcome))
		return;

	percent = 100 * (comparison.oa / comparison.reference - 1);
	set_member(values, "oa", number_to_json(comparison.oa));
	set_member(values, "reference", number_to_json(comparison.reference));
	where = tile_phrase(subject, totals->tile);
	conclude(outcome,
		 fabs(percent) <= check->tolerance_percent ? VERDICT_PASSED : VERDICT_FAILED,
		 "OA%s gives %.1f %s, and %s %.1f %s (%+.2f%%)", where,
		 comparison.oa / check->per_unit, check->unit, check->reference,
		 comparison.reference / check->per_unit, check->unit, percent);
	free(where);
}

/* The first tile that does not pass decides. */
static void judge_tiles(const struct subject *subject, const struct oa_check *check,
			const struct trial *trial, json_t *results, struct outcome *outcome)
{
	const struct gputap_profile_totals *totals;
	size_t i;

	for (i = 0; (totals = gputap_profile_totals(trial->profile, i)); i++) {
		json_t *values = xalloc(json_object());

		judge_tile(subject, check, trial, totals, values, outcome);
		append_element(results, values);
		if (outcome->verdict != VERDICT_PASSED)
			return;
	}
	if (!i || i < trial->info->oa_stream_count)
		conclude_too_few_reports(trial, outcome);
}

/* An error that comes from a delay shrinks in a longer trial, and that of a wrong clock does not. */
static void run_trials(const struct subject *subject, const struct oa_check *check,
		       struct outcome *outcome)
{
	json_t *results = xalloc(json_array());
	bool goes_on = true;
	unsigned int i;

	for (i = 0; goes_on && i < MAX_TRIALS; i++) {
		struct trial trial = {
			.events = { GPUTAP_OA_SOURCE, check->second_event },
			.duration_ns = MAX(subject->duration_ns, MIN_DURATION_NS << i),
		};

		goes_on = trial_run(subject, &trial, outcome);
		if (goes_on)
			judge_tiles(subject, check, &trial, results, outcome);
		goes_on &= outcome->verdict == VERDICT_FAILED;
		trial_free(&trial);
	}
	set_member(outcome->values, "results", results);
}

static void check_time(const struct subject *subject, struct outcome *outcome)
{
	static const struct oa_check check = { .compare = compare_time,
					       .tolerance_percent = TIME_PERCENT,
					       .reference = "the CPU's clock",
					       .unit = "ms",
					       .per_unit = NSEC_PER_MSEC };

	run_trials(subject, &check, outcome);
}

static void check_frequency(const struct subject *subject, struct outcome *outcome)
{
	static const struct oa_check check = { .second_event = GPUTAP_RECORDER_OVERVIEW,
					       .compare = compare_frequency,
					       .tolerance_percent = FREQUENCY_PERCENT,
					       .reference = "the driver",
					       .unit = "MHz",
					       .per_unit = HZ_PER_MHZ };

	run_trials(subject, &check, outcome);
}

const struct check oa_time_check = {
	.name = "oa-time",
	.criterion =
		"on each tile, GpuTime is within " TEXT_OF(TIME_PERCENT) "% of the CPU's clock",
	.run = check_time,
};

/* The clock that OA counts stands still in an idle GPU, and the driver's frequency does not. */
const struct check oa_frequency_check = {
	.name = "oa-frequency",
	.criterion = "on each tile, AvgGpuCoreFrequency is within " TEXT_OF(
		FREQUENCY_PERCENT) "% of the driver's actual-frequency",
	.needs_workload = true,
	.run = check_frequency,
};
