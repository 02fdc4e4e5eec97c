// SPDX-License-Identifier: MIT
/*
 * Prints a capture over time: the samples of each kernel, and the values of each metric and counter.
 * Usage: timeline CAPTURE
 */
#include <err.h>
#include <gputap-capture.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

static double seconds_at(const struct gputap_profile *profile, size_t bin)
{
	return (double)(bin * gputap_profile_info(profile)->bin_ns) / 1e9;
}

static void print_series(void *profile, const struct gputap_series *series)
{
	size_t bin;

	for (bin = 0; bin < gputap_profile_info(profile)->bin_count; bin++)
		if (!isnan(series->values[bin]))
			printf("%.1f s: %s %g\n", seconds_at(profile, bin), series->name,
			       series->values[bin]);
}

int main(int argc, char **argv)
{
	const struct gputap_profile_opts opts = {
		.size = sizeof(opts),
		.flags = GPUTAP_PROFILE_KERNEL_STACKS,
		.max_bins = 50,
	};
	struct gputap_profile *profile;
	const struct gputap_cell *cell;
	size_t i;

	if (argc != 2)
		errx(2, "usage: timeline CAPTURE");
	check(gputap_profile_load(&opts, (const char *const *)&argv[1], 1, &profile));

	for (i = 0; (cell = gputap_profile_cell(profile, i)); i++)
		printf("%.1f s: %s %" PRIu64 "\n", seconds_at(profile, cell->bin),
		       gputap_profile_node(profile, cell->node)->text, cell->samples);
	check(gputap_profile_series(profile, print_series, profile));
	gputap_profile_destroy(profile);
	return 0;
}
