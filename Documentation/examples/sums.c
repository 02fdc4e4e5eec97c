// SPDX-License-Identifier: MIT
/*
 * Sums the bare stall records on standard input, and prints the samples of each IP and reason.
 * It needs no GPU.
 * Usage: sums pvc|xe2|xe3p <RECORDS
 */
#include <err.h>
#include <gputap.h>
#include <inttypes.h>
#include <stdio.h>

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

static void print_row(const struct gputap_stall_row *row)
{
	int reason;

	printf("IP 0x%" PRIx64 ":", row->ip);
	for (reason = 0; reason < GPUTAP_STALL_COUNTS; reason++)
		if (row->count[reason])
			printf(" %s %" PRIu64, gputap_stall_name(reason), row->count[reason]);
	putchar('\n');
}

int main(int argc, char **argv)
{
	static char records[1024 * GPUTAP_STALL_RECORD_BYTES];
	const struct gputap_stall_row *rows;
	enum gputap_layout layout;
	struct gputap_sums *sums;
	size_t bytes, count, i;

	if (argc != 2)
		errx(2, "usage: sums pvc|xe2|xe3p <RECORDS");
	check(gputap_layout_parse(argv[1], &layout));
	check(gputap_sums_create(layout, &sums));

	while ((bytes = fread(records, 1, sizeof(records), stdin)) > 0)
		check(gputap_sums_add_records(sums, records, bytes));
	if (ferror(stdin))
		errx(1, "cannot read the records");

	rows = gputap_sums_rows(sums, &count);
	for (i = 0; i < count; i++)
		print_row(&rows[i]);
	gputap_sums_destroy(sums);
	return 0;
}
