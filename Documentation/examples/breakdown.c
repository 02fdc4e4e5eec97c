// SPDX-License-Identifier: MIT
/*
 * Prints the samples of each source line of the kernels that match a pattern, the hottest first.
 * Usage: breakdown PATTERN CAPTURE...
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
	const struct gputap_profile_opts opts = {
		.size = sizeof(opts),
		.kernels = (const char *const *)&argv[1],
		.kernel_count = 1,
	};
	const struct gputap_breakdown_row *row;
	struct gputap_breakdown *lines;
	struct gputap_profile *profile;
	const char *message;
	size_t i;

	if (argc < 3)
		errx(2, "usage: breakdown PATTERN CAPTURE...");
	check(gputap_profile_load(&opts, (const char *const *)&argv[2], argc - 2, &profile));
	for (i = 0; (message = gputap_profile_unmatched(profile, i)); i++)
		warnx("%s", message);

	check(gputap_breakdown_create(profile, GPUTAP_BY_LINE, &lines));
	for (i = 0; (row = gputap_breakdown_row(lines, i)); i++) {
		printf("%" PRIu64 " %s", row->samples, row->kernel);
		if (row->file)
			printf(" %s:%" PRIu32, row->file, row->line);
		putchar('\n');
	}
	gputap_breakdown_destroy(lines);
	gputap_profile_destroy(profile);
	return 0;
}
