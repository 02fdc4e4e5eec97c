// SPDX-License-Identifier: MIT
/*
 * Prints the totals of the OA metrics and counters of some captures.
 * Usage: totals CAPTURE...
 */
#include <err.h>
#include <gputap-capture.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

static void print_total(const struct gputap_total *total)
{
	if (total->state != GPUTAP_TOTAL_MEASURED)
		printf("%s has no value\n", total->name);
	else if (total->type == GPUTAP_VALUE_DOUBLE)
		printf("%s %g\n", total->name, total->value.f64);
	else
		printf("%s %" PRIu64 "\n", total->name, total->value.u64);
}

static void print_set(const struct gputap_profile_totals *set)
{
	struct gputap_total *totals;
	size_t capacity = 1, count, i;

	for (i = 0; i < set->group_count; i++)
		capacity += gputap_group_info(set->groups[i])->metric_count;
	totals = calloc(capacity, sizeof(*totals));
	if (!totals)
		err(1, "calloc");
	check(gputap_total_from_set(set, totals, &count));
	for (i = 0; i < count; i++)
		print_total(&totals[i]);
	free(totals);
}

int main(int argc, char **argv)
{
	const struct gputap_profile_counter *counter;
	const struct gputap_profile_totals *set;
	struct gputap_profile *profile;
	struct gputap_total total;
	size_t i;

	if (argc < 2)
		errx(2, "usage: totals CAPTURE...");
	check(gputap_profile_load(NULL, (const char *const *)&argv[1], argc - 1, &profile));

	for (i = 0; (set = gputap_profile_totals(profile, i)); i++)
		print_set(set);
	for (i = 0; (counter = gputap_profile_counter(profile, i)); i++) {
		gputap_total_from_reading(counter->counter, &counter->reading, &total);
		print_total(&total);
	}
	gputap_profile_destroy(profile);
	return 0;
}
