// SPDX-License-Identifier: MIT
/* gputap diff: what changed between two captures, matched by kernel and line and not by address. */
#include <getopt.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "output/code-column.h"
#include "output/format-text.h"
#include "output/totals.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/quantity.h"
#include "util/text.h"

#define TABLE_ROWS 20
#define CHANGE_COLUMNS 9

static const char help[] =
	"usage: gputap diff [OPTION]... BEFORE AFTER\n\n"
	"Compare the samples of two captures, largest change first.\n\n"
	"      --by KEY         line (default) or kernel\n"
	"      --format FORMAT  table (default), csv or json\n" PROFILE_HELP DEVICE_HELP
	"  -h, --help           show this help\n";

struct change {
	struct row key;
	uint64_t samples[2];
};

struct comparison {
	struct profile_request request;
	enum row_key key;
	enum totals_format format;
	struct gputap_profile *profiles[2];
	uint64_t totals[2];
	struct change *changes;
	size_t count;
};

/* Two builds need not lie in the same folder. Addresses mean nothing across them. */
static void add_side(struct comparison *c, int side)
{
	struct rows rows;
	size_t i;

	rows_make(&rows, c->profiles[side], &c->request, c->key);
	c->totals[side] = rows.samples;
	c->changes =
		xalloc(reallocarray(c->changes, c->count + rows.count + 1, sizeof(*c->changes)));
	for (i = 0; i < rows.count; i++) {
		const struct row *row = &rows.items[i];
		struct change *change = &c->changes[c->count++];

		*change = (struct change){ .key = { .kernel = row->kernel,
						    .file = row->file ? basename(row->file) : NULL,
						    .line = row->line } };
		change->samples[side] = row->samples;
	}
	free(rows.items);
}

static int compare_keys(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return compare_texts(a->kernel, b->kernel)     ?:
		       compare_texts(a->file, b->file) ?:
							 ORDER(a->line, b->line);
}

static int64_t rise(const struct change *change)
{
	return (int64_t)(change->samples[1] - change->samples[0]);
}

static int compare_changes(const void *a, const void *b)
{
	return ORDER(llabs(rise(b)), llabs(rise(a))) ?: compare_keys(a, b);
}

static void match(struct comparison *c)
{
	size_t kept = 0, i;

	qsort(c->changes, c->count, sizeof(*c->changes), compare_keys);
	for (i = 0; i < c->count; i++) {
		if (!kept || compare_keys(&c->changes[kept - 1], &c->changes[i])) {
			c->changes[kept++] = c->changes[i];
			continue;
		}
		c->changes[kept - 1].samples[0] += c->changes[i].samples[0];
		c->changes[kept - 1].samples[1] += c->changes[i].samples[1];
	}
	c->count = kept;
	qsort(c->changes, c->count, sizeof(*c->changes), compare_changes);
}

static void print_line(const uint64_t samples[2], int count_width, const char *code)
{
	char change[16] = "new";

	if (samples[0] || !samples[1])
		snprintf(change, sizeof(change), "%+.1f%%",
			 samples[0] ? percent(samples[1], samples[0]) - 100 : 0);
	printf("%*s  %*s %*s  %s\n", count_width, format_count(samples[0]).text, count_width,
	       format_count(samples[1]).text, CHANGE_COLUMNS,
	       samples[0] && !samples[1] ? "gone" : change, code);
}

static void print_table(const struct comparison *c)
{
	const uint64_t largest = MAX(c->totals[0], c->totals[1]);
	const int count_width = (int)MAX(strlen(format_count(largest).text), strlen("Before"));
	const size_t rows = MIN(c->count, TABLE_ROWS);
	struct code_column column;
	int used;
	size_t i;

	code_column_init(&column);
	for (i = 0; i < rows; i++)
		code_column_add(&column, &c->changes[i].key);
	used = printf("%*s  %*s %*s  ", count_width, "Before", count_width, "After", CHANGE_COLUMNS,
		      "Change");
	puts("Code");
	code_column_fit(&column, screen_columns(stdout, DEFAULT_TABLE_COLUMNS) - used);

	print_line(c->totals, count_width, "all samples");
	for (i = 0; i < rows; i++) {
		char *code = code_column_text(&column, &c->changes[i].key);

		print_line(c->changes[i].samples, count_width, code);
		free(code);
	}
	if (rows < c->count)
		printf("... and %s more; '--format csv' shows every row.\n",
		       format_count(c->count - rows).text);
	code_column_explain(&column);
	code_column_free(&column);
}

static void print_csv(const struct comparison *c)
{
	const struct change *change;

	puts("kernel,file,line,before,after,change");
	for (change = c->changes; change < c->changes + c->count; change++) {
		format_cell(stdout, change->key.kernel);
		putchar(',');
		format_cell(stdout, change->key.file);
		printf(",%.0" PRIu32 ",%" PRIu64 ",%" PRIu64 ",%" PRId64 "\n", change->key.line,
		       change->samples[0], change->samples[1], rise(change));
	}
}

static void print_json(const struct comparison *c)
{
	size_t i;

	printf("{\n  \"version\": %d,\n  \"before\": %" PRIu64 ",\n  \"after\": %" PRIu64,
	       REPORT_VERSION, c->totals[0], c->totals[1]);
	format_array_begin(stdout, 2, "rows");
	for (i = 0; i < c->count; i++) {
		const struct change *change = &c->changes[i];
		json_t *row = xalloc(json_object());

		format_set(row, "kernel", format_string(change->key.kernel));
		format_set(row, "file", format_string(change->key.file));
		format_set(row, "line",
			   change->key.file ? format_number(change->key.line) : json_null());
		format_set(row, "before", format_number(change->samples[0]));
		format_set(row, "after", format_number(change->samples[1]));
		format_set(row, "change", json_integer(rise(change)));
		format_array_element(stdout, 2, i, row);
	}
	format_array_end(stdout, 2, c->count);
	puts("\n}");
}

static uint64_t period_of(const struct gputap_profile *profile)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);

	return info->stream_count ? info->streams[0]->info->period_cycles : 0;
}

static int compare(struct comparison *c, char **paths)
{
	static void (*const printers[])(const struct comparison *) = {
		[TOTALS_TABLE] = print_table,
		[TOTALS_CSV] = print_csv,
		[TOTALS_JSON] = print_json,
	};
	int side;

	for (side = 0; side < 2; side++) {
		c->profiles[side] = profile_open(&c->request, paths + side, 1);
		if (!c->profiles[side])
			return EXIT_FAILURE;
		add_side(c, side);
		profile_warn_stalls(c->profiles[side], &c->request);
		profile_explain_unknown(c->profiles[side], &c->request, true, c->key == BY_LINE);
	}
	if (period_of(c->profiles[0]) != period_of(c->profiles[1]))
		print_warning(
			"the captures have different periods, so a sample stands for another time in each");
	match(c);
	printers[c->format](c);
	return EXIT_SUCCESS;
}

int cmd_diff(int argc, char **argv)
{
	static const struct option known[] = {
		{ "by", required_argument, NULL, 'B' },
		{ "format", required_argument, NULL, 'F' },
		{ "device", required_argument, NULL, 'D' },
		{ "help", no_argument, NULL, 'h' },
		PROFILE_OPTIONS,
		{},
	};
	struct comparison c = { .key = BY_LINE };
	int option = 0, status = 0;

	while (!status && option != 'h' &&
	       (option = getopt_long(argc, argv, ":D:h", known, NULL)) != -1) {
		if (option == 'B')
			status = rows_parse_key(optarg, &c.key);
		else if (option == 'F')
			status = totals_parse_format(optarg, &c.format);
		else if (option != 'h')
			status = profile_option(&c.request, option, argv);
	}
	if (option == 'h')
		fputs(help, stdout);
	else if (!status && c.key == BY_IP)
		status = usage_error("addresses differ from run to run; use --by line or kernel");
	else if (!status && argc - optind != 2)
		status = usage_error("name two captures");
	else if (!status)
		status = compare(&c, argv + optind);

	free(c.changes);
	gputap_profile_destroy(c.profiles[0]);
	gputap_profile_destroy(c.profiles[1]);
	profile_request_free(&c.request);
	return status;
}
