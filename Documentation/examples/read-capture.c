// SPDX-License-Identifier: MIT
/*
 * Reads a capture item by item, and counts its stall records, OA reports, loss and gaps.
 * Usage: read-capture CAPTURE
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
	uint64_t stall_records = 0, oa_reports = 0, lost = 0, gaps = 0;
	const struct gputap_item *item;
	struct gputap_reader *reader;
	int result;

	if (argc != 2)
		errx(2, "usage: read-capture CAPTURE");
	check(gputap_reader_open(argv[1], &reader));

	while ((result = gputap_reader_next(reader, &item)) > 0) {
		switch (item->kind) {
		case GPUTAP_ITEM_SLICE:
			if (item->stream->info->unit == GPUTAP_UNIT_STALL)
				stall_records += item->slice->records;
			else
				oa_reports += item->slice->records;
			lost += item->slice->lost_records;
			break;
		case GPUTAP_ITEM_GAP:
			gaps++;
			break;
		default:
			/* Later releases add kinds, so an unknown one is not an error. */
			break;
		}
	}
	check(result);

	/* The reader skips damaged parts, so ask at the end whether there were any. */
	if (gputap_reader_damage(reader))
		warnx("%s", gputap_reader_damage(reader));
	printf("stall records: %" PRIu64 "\nOA reports: %" PRIu64 "\n", stall_records, oa_reports);
	printf("lost records: %" PRIu64 "\ngaps: %" PRIu64 "\n", lost, gaps);
	gputap_reader_close(reader);
	return 0;
}
