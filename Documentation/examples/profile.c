// SPDX-License-Identifier: MIT
/*
 * Merges captures, and prints their ten hottest instructions.
 * Usage: profile CAPTURE...
 */
#include <err.h>
#include <gputap-capture.h>
#include <inttypes.h>
#include <stdio.h>

#define HOTTEST 10

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

int main(int argc, char **argv)
{
	const struct gputap_profile_opts opts = {
		.size = sizeof(opts),
		.flags = GPUTAP_PROFILE_SUM_HOSTS | GPUTAP_PROFILE_SUM_DEVICES |
			 GPUTAP_PROFILE_SUM_TILES,
	};
	const struct gputap_profile_info *info;
	struct gputap_profile *profile;
	size_t i;

	if (argc < 2)
		errx(2, "usage: profile CAPTURE...");
	check(gputap_profile_load(&opts, (const char *const *)&argv[1], argc - 1, &profile));

	info = gputap_profile_info(profile);
	printf("%" PRIu64 " samples, %" PRIu64 " lost records\n", info->samples,
	       info->lost_records);

	/* The rows are sorted by their samples, largest first. */
	for (i = 0; i < info->row_count && i < HOTTEST; i++) {
		const struct gputap_profile_row *row = gputap_profile_row(profile, i);

		if (row->kernel)
			printf("%" PRIu64 " %s+0x%" PRIx64 "\n", row->samples, row->kernel->name,
			       row->offset);
		else
			printf("%" PRIu64 " IP 0x%" PRIx64 "\n", row->samples, row->stalls.ip);
	}
	gputap_profile_destroy(profile);
	return 0;
}
