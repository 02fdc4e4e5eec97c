// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>

#include "cli.h"
#include "format.h"

/* A spreadsheet would run a cell that begins with one of these, unless an apostrophe leads. */
#define FORMULA_STARTS "=+-@"

static void print_cell(const char *text)
{
	char *safe = cli_safe_text(text);
	const char *quote = strpbrk(safe, "\",") ? "\"" : "";
	const char *at;

	fputs(quote, stdout);
	if (strspn(safe, FORMULA_STARTS))
		putchar('\'');
	for (at = safe; *at; at++) {
		if (*at == '"')
			putchar('"');
		putchar(*at);
	}
	printf("%s,", quote);
	free(safe);
}

static void print_row(const struct gputap_profile_row *row)
{
	unsigned int i;

	print_cell(row->host);
	print_cell(row->device);
	if (row->tile != GPUTAP_TILE_UNKNOWN)
		printf("%" PRIu32, row->tile);
	printf(",0x%" PRIx64 ",,,,,%" PRIu64, row->stalls.ip, row->samples);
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
		print_row(gputap_profile_row(report->profile, i));
}
