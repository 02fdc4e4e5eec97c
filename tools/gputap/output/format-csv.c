// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>

#include "output/format-text.h"
#include "output/format.h"

static void print_row(const struct row *row)
{
	unsigned int i;

	format_cell(stdout, row->host);
	putchar(',');
	format_cell(stdout, row->device);
	putchar(',');
	if (row->tile != GPUTAP_TILE_UNKNOWN)
		printf("%" PRIu32, row->tile);
	putchar(',');
	if (row->has_ip)
		printf("0x%" PRIx64, row->stalls.ip);
	putchar(',');
	format_cell(stdout, row->kernel);
	putchar(',');
	if (row->has_offset)
		printf("0x%" PRIx64, row->offset);
	putchar(',');
	format_cell(stdout, row->file);
	printf(",%.0" PRIu32 ",%" PRIu64, row->line, row->samples);
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++) {
		putchar(',');
		if (row->measured & (1u << i))
			printf("%" PRIu64, row->stalls.count[i]);
	}
	putchar('\n');
}

void format_csv(const struct report *report)
{
	size_t i;

	fputs("host,device,tile,ip,kernel,offset,file,line,samples", stdout);
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		printf(",%s", gputap_stall_name(i));
	putchar('\n');
	for (i = 0; i < report->rows; i++)
		print_row(&report->all.items[i]);
	if (report->totals_follow)
		putchar('\n');
}
