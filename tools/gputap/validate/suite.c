// SPDX-License-Identifier: MIT
/* Runs the chosen checks on one GPU, if it and the workload allow. */
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "output/json.h"
#include "util/live/source-messages.h"
#include "util/message.h"
#include "util/text.h"
#include "validate/checks.h"
#include "validate/suite.h"

static const struct check *const checks[] = {
	&samples_check,	 &ring_check,	 &direct_check,
	&slowdown_check, &oa_time_check, &oa_frequency_check,
};

int suite_choose(struct suite *suite, const char *name)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(checks); i++) {
		if (!strcasecmp(name, checks[i]->name)) {
			suite->chosen |= 1u << i;
			return 0;
		}
	}
	return usage_error("there is no check '%s'", name);
}

static bool find_stalls(struct subject *subject, struct outcome *outcome)
{
	struct gputap_source *source;
	const int err = gputap_device_find_source(subject->device, GPUTAP_STALL_SOURCE, &source);

	if (err == -EOPNOTSUPP)
		return conclude(outcome, VERDICT_ABSENT, "this GPU has no EU stall sampler");
	if (err)
		return conclude_from_error(outcome, "sample stalls", err);
	subject->stall = gputap_source_info(source);
	return subject->stall->period_count ||
	       conclude(outcome, VERDICT_NOT_RUN, "the driver offers no stall period");
}

/* The workload starts with the first check that gets so far, and runs on to the last. */
static void run_check(struct subject *subject, const struct check *check, struct outcome *outcome)
{
	struct workload *workload = subject->workload;

	if (check->needs_stalls && !find_stalls(subject, outcome))
		return;
	if (!workload_runs(workload) && !workload->problem)
		workload_start(workload, gputap_device_info(subject->device)->address.text);
	if (workload->interrupted)
		return;
	if (check->needs_workload && workload->problem)
		conclude(outcome, VERDICT_NOT_RUN, "%s", workload->problem);
	else
		check->run(subject, outcome);
}

static void print_line(const char *name, const char *heading, const char *text)
{
	char *label = xasprintf("  %-13s%-10s", name, heading);

	print_wrapped(stdout, label, text);
	free(label);
}

static bool are_equal(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}

/* One cause often stops several checks, and is printed once. */
static void print_outcome(const struct check *check, const struct outcome *outcome,
			  const struct outcome *previous)
{
	const bool repeats = outcome->verdict == VERDICT_NOT_RUN &&
			     are_equal(outcome->text, previous->text) &&
			     are_equal(outcome->detail, previous->detail);

	print_line(check->name, verdict_name(outcome->verdict),
		   repeats ? "for the same cause" : outcome->text);
	if (outcome->verdict == VERDICT_FAILED && check->criterion)
		print_line("", "expected", check->criterion);
	if (outcome->detail && !repeats)
		print_line("", "cause", outcome->detail);
	fflush(stdout);
}

static json_t *outcome_to_json(const struct check *check, const struct outcome *outcome)
{
	return json_pack("{s:s, s:o, s:o, s:O}", "verdict", verdict_name(outcome->verdict),
			 "criterion", text_or_null(check->criterion), "text",
			 text_to_json(outcome->text), "values", outcome->values);
}

static json_t *run_checks(struct suite *suite, struct subject *subject)
{
	json_t *outcomes = xalloc(json_object());
	struct outcome previous = {};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(checks) && !suite->workload.interrupted; i++) {
		struct outcome outcome = { .verdict = VERDICT_NOT_RUN };

		if (suite->chosen && !(suite->chosen >> i & 1))
			continue;
		outcome.values = xalloc(json_object());
		run_check(subject, checks[i], &outcome);
		if (!suite->workload.interrupted) {
			print_outcome(checks[i], &outcome, &previous);
			set_member(outcomes, checks[i]->name, outcome_to_json(checks[i], &outcome));
			suite->counts[outcome.verdict]++;
		}
		outcome_free(&previous);
		previous = outcome;
	}
	outcome_free(&previous);
	return outcomes;
}

static json_t *describe_workload(const struct workload_status *status)
{
	if (!status->launches)
		return json_null();
	return json_pack("{s:o, s:o, s:i, s:i}", "runtime",
			 version_to_json(status->runtime_version), "work_items",
			 count_to_json(status->work_items), "trips", (int)status->trips, "hot_line",
			 (int)status->hot_line);
}

static json_t *check_gpu(struct suite *suite, struct gputap_device *device)
{
	const struct gputap_device_info *info = gputap_device_info(device);
	struct subject subject = { .device = device,
				   .workload = &suite->workload,
				   .metrics_dir = suite->metrics_dir,
				   .duration_ns = suite->duration_ns };
	char *pci_id = xasprintf("%04x", info->pci_id);
	json_t *result, *outcomes;

	print_device_heading(info);
	fflush(stdout);
	outcomes = run_checks(suite, &subject);
	result = json_pack("{s:s, s:s, s:s, s:o, s:i, s:o, s:o}", "address", info->address.text,
			   "name", info->name, "pci_id", pci_id, "driver",
			   text_or_null(info->driver), "tiles", (int)info->tiles, "workload",
			   describe_workload(&suite->workload.status), "checks", outcomes);
	workload_stop(&suite->workload);
	putchar('\n');
	free(pci_id);
	return result;
}

void suite_run(struct suite *suite, const struct gputap_address *address, json_t *results)
{
	const struct gputap_device_opts opts = { .size = sizeof(opts),
						 .metrics_dir = suite->metrics_dir };
	struct gputap_device *device;

	if (gputap_device_open_opts(address->text, &opts, &device)) {
		print_warning("%s", gputap_last_error());
		suite->counts[VERDICT_NOT_RUN]++;
		return;
	}
	if (!strcmp(gputap_device_info(device)->driver, "amdgpu"))
		print_notice("%s is not one of Intel's GPUs, and has no checks", address->text);
	else
		append_element(results, check_gpu(suite, device));
	gputap_device_close(device);
}
