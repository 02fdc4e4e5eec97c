// SPDX-License-Identifier: MIT
/*
 * Prints what each kernel took in two captures, with the largest change first.
 * Usage: compare BEFORE AFTER
 */
#include <err.h>
#include <gputap-capture.h>
#include <inttypes.h>
#include <stdio.h>

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

int main(int argc, char **argv)
{
	static const char *const units[] = {
		[GPUTAP_MEASURE_SAMPLES] = "samples",
		[GPUTAP_MEASURE_CYCLES] = "cycles",
		[GPUTAP_MEASURE_TIME] = "ns",
	};
	const struct gputap_kernel_change *kernel;
	struct gputap_comparison *comparison;
	struct gputap_profile *before, *after;
	size_t i;

	if (argc != 3)
		errx(2, "usage: compare BEFORE AFTER");
	check(gputap_profile_load(NULL, (const char *const *)&argv[1], 1, &before));
	check(gputap_profile_load(NULL, (const char *const *)&argv[2], 1, &after));
	check(gputap_comparison_create(before, after, &comparison));

	for (i = 0; (kernel = gputap_comparison_kernel(comparison, i)); i++)
		printf("%s: %" PRIu64 " -> %" PRIu64 " %s\n",
		       kernel->name ? kernel->name : "unknown", kernel->before.value,
		       kernel->after.value, units[gputap_comparison_info(comparison)->measure]);
	gputap_comparison_destroy(comparison);
	gputap_profile_destroy(after);
	gputap_profile_destroy(before);
	return 0;
}
