// SPDX-License-Identifier: MIT
/* A summary and the hottest rows, in the width of the terminal. */
#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "output/code-column.h"
#include "output/format.h"
#include "util/alloc.h"
#include "util/quantity.h"
#include "util/text.h"

/* The share, the leading stall, and the space after the share and after the samples. */
#define FIXED_COLUMNS (6 + 17 + 2 * 2)
#define MIN_CODE_COLUMNS 24
#define DEVICES_SHOWN 4
/* No host of Linux has a longer name. */
#define NAME_BYTES 64

struct table {
	const struct report *report;
	/* The parts of a row's place in which the rows differ. */
	bool hosts;
	bool devices;
	bool tiles;
	json_t *places; /* from each place's name to its number */
	bool numbered; /* the names do not fit, so rows have the numbers and a legend follows */
	int samples_width;
	int ip_width; /* 0 if no row shows an IP, and likewise the next two */
	int launches_width;
	int code_width;
	struct code_column code;
	bool has_kernels;
	uint32_t leaders; /* a bit for each stall reason that is shown */
	int place_width;
};

/* Add @word, made safe and short, to the allocated @line. */
static void append(char **line, const char *separator, const char *word)
{
	char *safe = text_escape(word), *old = *line;
	int length = (int)strlen(safe);
	bool cut = length > NAME_BYTES;

	if (cut)
		length = NAME_BYTES - 3;
	while (cut && (safe[length] & 0xc0) == 0x80)
		length--;
	*line = xasprintf("%s%s%.*s%s", old, *old && *safe ? separator : "", length, safe,
			  cut ? "..." : "");
	free(old);
	free(safe);
}

static void append_free(char **line, const char *separator, char *word)
{
	append(line, separator, word);
	free(word);
}

static bool same_device(const struct gputap_capture_stream *a,
			const struct gputap_capture_stream *b)
{
	return !strcmp(a->host, b->host) && !strcmp(a->info->device.text, b->info->device.text);
}

static char *describe_period(const struct gputap_stream_info *info)
{
	uint64_t scaled;

	if (!info->clock_hz || __builtin_mul_overflow(info->period_cycles, NSEC_PER_SEC, &scaled))
		return xasprintf("period %s cycles", format_count(info->period_cycles).text);
	return xasprintf("period %s cycles (%s)", format_count(info->period_cycles).text,
			 format_time(scaled / info->clock_hz).text);
}

/* @streams are all those of one device. */
static void print_device(const struct gputap_capture_stream *const *streams, size_t count)
{
	const struct gputap_stream_info *first = streams[0]->info;
	bool layouts = false, periods = false;
	char *line = xstrdup("");
	size_t tiles = 1, i;

	for (i = 1; i < count; i++) {
		tiles += streams[i]->info->tile != streams[i - 1]->info->tile;
		layouts |= streams[i]->info->layout != first->layout;
		periods |= streams[i]->info->period_cycles != first->period_cycles;
	}
	append(&line, "", *first->device.text ? first->device.text : "unknown");
	append(&line, " on ", streams[0]->host);
	append(&line, ", ", layouts ? "several layouts" : gputap_layout_name(first->layout));
	if (tiles > 1)
		append_free(&line, ", ", xasprintf("%zu tiles", tiles));
	if (periods)
		append(&line, ", ", "several periods");
	else if (first->period_cycles)
		append_free(&line, ", ", describe_period(first));
	print_wrapped(stdout, "Device:   ", line);
	free(line);
}

static void print_summary(const struct gputap_profile_info *info)
{
	size_t count = info->stream_count - info->oa_stream_count, devices = 0, start = 0, i;

	for (i = 1; i <= count; i++) {
		if (i < count && same_device(info->streams[start], info->streams[i]))
			continue;
		if (++devices <= DEVICES_SHOWN)
			print_device(info->streams + start, i - start);
		start = i;
	}
	if (devices > DEVICES_SHOWN)
		printf("          and %s more\n", format_count(devices - DEVICES_SHOWN).text);
	if (info->duration_ns)
		printf("Duration: %s\n", format_time(info->duration_ns).text);
	printf("Records:  %s", format_count(info->records).text);
	if (info->lost_records)
		printf(", and %s lost", format_count(info->lost_records).text);
	printf("\nSamples:  %s%s\n", format_count(info->samples).text,
	       info->truncated_count ? " (truncated)" : "");
}

static char *place_name(const struct table *table, const struct row *row)
{
	char *name = xstrdup("");

	if (table->hosts)
		append(&name, " ", row->host);
	if (table->devices)
		append(&name, " ", row->device);
	if (table->tiles && row->tile != GPUTAP_TILE_UNKNOWN)
		append_free(&name, " ", xasprintf("tile %" PRIu32, row->tile));
	if (!*name)
		append(&name, "", "unknown");
	return name;
}

static void find_differences(struct table *table)
{
	const struct rows *all = &table->report->all;
	const struct row *first = all->items, *row;

	for (row = first; row < first + all->count; row++) {
		table->hosts |= strcmp(row->host, first->host) != 0;
		table->devices |= strcmp(row->device, first->device) != 0;
		table->tiles |= row->tile != first->tile;
	}
}

static void measure_place(struct table *table, const struct row *row)
{
	json_int_t number = (json_int_t)json_object_size(table->places) + 1;
	char *name = place_name(table, row);
	const char *at;

	if (!json_object_get(table->places, name) &&
	    json_object_set_new(table->places, name, json_integer(number)))
		xalloc(NULL);
	table->place_width = MAX(table->place_width, (int)strlen(name));
	/* printf() pads by bytes, which only in ASCII are columns. */
	for (at = name; *at; at++)
		table->numbered |= !isascii(*at);
	free(name);
}

static void measure_row(struct table *table, const struct row *row)
{
	const uint64_t launches = report_launches(table->report, row);

	table->samples_width = MAX(table->samples_width,
				   (int)strlen(format_count(row->samples).text));
	if (row->has_ip)
		table->ip_width = MAX(table->ip_width,
				      snprintf(NULL, 0, "0x%" PRIx64, row->stalls.ip));
	if (launches)
		table->launches_width = MAX(MAX(table->launches_width, (int)strlen("Launches")),
					    (int)strlen(format_count(launches).text));
	code_column_add(&table->code, row);
	table->has_kernels |= !!row->kernel;
	if (table->hosts || table->devices || table->tiles)
		measure_place(table, row);
}

static int spaced(int width)
{
	return width ? width + 2 : 0;
}

static void fit_code(struct table *table, int columns)
{
	table->code_width = code_column_fit(&table->code, columns);
	/* A kernel and an offset say as much as an IP, so that column is the one to give way. */
	if (table->code_width > columns && table->ip_width) {
		table->code.with_ips = true;
		table->code_width = code_column_fit(&table->code,
						    columns + spaced(table->ip_width));
		table->ip_width = 0;
	}
	table->code_width = MAX(table->code_width, (int)strlen("Kernel"));
}

static void measure(struct table *table)
{
	int room;
	size_t i;

	table->samples_width = (int)strlen("Samples");
	find_differences(table);
	for (i = 0; i < table->report->rows; i++)
		measure_row(table, &table->report->all.items[i]);
	if (table->has_kernels)
		table->code_width = code_column_fit(&table->code, INT_MAX);

	room = screen_columns(stdout, DEFAULT_TABLE_COLUMNS) - FIXED_COLUMNS -
	       table->samples_width - spaced(table->ip_width) - spaced(table->launches_width);
	table->numbered |= table->place_width &&
			   spaced(table->place_width) +
					   spaced(MIN(table->code_width, MIN_CODE_COLUMNS)) >
				   room;
	if (table->numbered)
		table->place_width = snprintf(NULL, 0, "[%zu]", json_object_size(table->places));
	if (table->place_width)
		table->place_width = MAX(table->place_width, (int)strlen("Where"));
	if (table->has_kernels)
		fit_code(table, room - spaced(table->place_width) - 2);
}

static char *place_number(const json_t *number)
{
	return xasprintf("[%" JSON_INTEGER_FORMAT "]", json_integer_value(number));
}

static void print_place(const struct table *table, const struct row *row)
{
	char *name = place_name(table, row);
	char *number = place_number(json_object_get(table->places, name));

	printf("%-*s  ", table->place_width, table->numbered ? number : name);
	free(number);
	free(name);
}

static void print_code(const struct table *table, const struct row *row)
{
	char *code = code_column_text(&table->code, row);

	printf("%s%*s  ", code, MAX(table->code_width - text_columns(code), 0), "");
	free(code);
}

static void print_row(struct table *table, const struct row *row)
{
	const uint64_t launches = report_launches(table->report, row);
	const uint64_t *count = row->stalls.count;
	const enum gputap_stall leader = leading_stall(count);

	printf("%5.1f%%  %*s  ", percent(row->samples, table->report->info->samples),
	       table->samples_width, format_count(row->samples).text);
	if (table->launches_width)
		printf("%*s  ", table->launches_width, launches ? format_count(launches).text : "");
	if (table->place_width)
		print_place(table, row);
	if (row->has_ip && table->ip_width)
		printf("0x%-*" PRIx64 "  ", table->ip_width - 2, row->stalls.ip);
	else
		printf("%*s", spaced(table->ip_width), "");
	if (table->code_width)
		print_code(table, row);

	table->leaders |= (uint32_t) !!count[leader] << leader;
	if (count[leader])
		printf("%-10s %5.1f%%\n", gputap_stall_name(leader),
		       percent(count[leader], row->samples));
	else
		puts("none");
}

static void print_legend(const struct table *table)
{
	const char *name;
	json_t *value;

	putchar('\n');
	json_object_foreach(table->places, name, value) {
		char *number = place_number(value), *label = xasprintf("%-6s ", number);

		print_wrapped(stdout, label, name);
		free(label);
		free(number);
	}
}

static void print_heading(int width, const char *text)
{
	if (width)
		printf("%*s  ", width, text);
}

static void print_rows(const struct report *report)
{
	size_t more = report->all.count - report->rows, i;
	struct table table = { .report = report };

	table.places = xalloc(json_object());
	code_column_init(&table.code);
	measure(&table);
	printf("\n Share  %*s  ", table.samples_width, "Samples");
	print_heading(table.launches_width, "Launches");
	print_heading(-table.place_width, "Where");
	print_heading(-table.ip_width, "IP");
	print_heading(-table.code_width, report->key == BY_KERNEL ? "Kernel" : "Code");
	puts("Leading stall");
	for (i = 0; i < report->rows; i++)
		print_row(&table, &report->all.items[i]);

	if (more)
		printf("... and %s more; '--rows all' shows every row.\n", format_count(more).text);
	code_column_explain(&table.code);
	if (table.numbered)
		print_legend(&table);
	print_advice(table.leaders);
	code_column_free(&table.code);
	json_decref(table.places);
}

void format_table(const struct report *report)
{
	print_summary(report->info);
	if (report->rows)
		print_rows(report);
	if (report->totals_follow)
		putchar('\n');
}
