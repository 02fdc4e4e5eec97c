// SPDX-License-Identifier: MIT
/* The stalls of a report as a table: a summary, and the hottest rows in the width of the screen. */
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/map.h"
#include "base/util.h"
#include "output/report/callers.h"
#include "output/report/causes.h"
#include "output/report/code-column.h"
#include "output/report/places.h"
#include "output/report/properties.h"
#include "output/report/report.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/quantity.h"
#include "util/stalls.h"
#include "util/text.h"

#define SHARE_WIDTH 6
#define LEADER_WIDTH 17
/* If the code would get less than this, places become numbers with a legend. */
#define MIN_CODE_WIDTH 24
#define MAX_DEVICES_SHOWN 4

struct stall_table {
	const struct report *report;
	struct table table;
	struct table_column *share, *samples, *launches, *time, *place, *ip, *owner, *code, *leader;
	struct table_column *cause, *waiters, *caller;
	struct stack_legend stacks;
	struct places places;
	struct map place_numbers; /* from a name to a size_t; empty unless there is a legend */
	size_t undecided_count; /* of the rows so far that can have several causes */
	struct advice advice;
};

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
	append_word(&line, "", *first->device.text ? first->device.text : "unknown");
	append_word(&line, " on ", streams[0]->host);
	append_word(&line, ", ", layouts ? "several layouts" : gputap_layout_name(first->layout));
	if (tiles > 1)
		append_word_free(&line, ", ", xasprintf("%zu tiles", tiles));
	if (periods)
		append_word(&line, ", ", "several periods");
	else if (first->period_cycles)
		append_word_free(&line, ", ", describe_period(first));
	print_wrapped(stdout, "Device:   ", line);
	free(line);
}

static void append_share(char **line, uint64_t part, uint64_t whole, const char *kind)
{
	if (part)
		append_word_free(line, ", ",
				 xasprintf("%s %s", format_share(part, whole).text, kind));
}

/* Prints nothing if all samples are known to be whose they seem. */
static void print_doubts(const struct gputap_profile_info *info)
{
	char *line = xstrdup("");

	append_share(&line, info->contended_samples, info->samples, "contended");
	append_share(&line, info->other_samples, info->samples, "of other processes");
	append_share(&line, info->unwatched_samples, info->samples, "unwatched");
	if (*line)
		print_wrapped(stdout, "In doubt: ", line);
	free(line);
}

static void print_summary(const struct gputap_profile_info *info)
{
	size_t count = info->stream_count - info->oa_stream_count, devices = 0, start = 0, i;

	for (i = 1; i <= count; i++) {
		if (i < count && same_device(info->streams[start], info->streams[i]))
			continue;
		if (++devices <= MAX_DEVICES_SHOWN)
			print_device(info->streams + start, i - start);
		start = i;
	}
	if (devices > MAX_DEVICES_SHOWN)
		printf("          and %s more\n", format_count(devices - MAX_DEVICES_SHOWN).text);
	if (info->duration_ns)
		printf("Duration: %s\n", format_time(info->duration_ns).text);
	printf("Records:  %s", format_count(info->records).text);
	if (info->lost_records)
		printf(", and %s lost", format_count(info->lost_records).text);
	printf("\nSamples:  %s%s\n", format_count(info->samples).text,
	       info->truncated_count ? " (truncated)" : "");
	print_doubts(info);
}

static bool is_by_owner(const struct report *report)
{
	return report->key == GPUTAP_BY_PROCESS || report->key == GPUTAP_BY_PHASE;
}

static void add_columns(struct stall_table *stalls)
{
	const bool by_caller = stalls->report->key == GPUTAP_BY_CALLER;
	const bool by_kernel = by_caller || stalls->report->key == GPUTAP_BY_KERNEL;
	const bool by_cause = stalls->report->key == GPUTAP_BY_CAUSE;
	struct table *table = &stalls->table;

	stalls->share = table_add_column(table, "Share", false);
	stalls->samples = table_add_column(table, "Samples", false);
	stalls->launches = table_add_column(table, "Launches", false);
	stalls->time = table_add_column(table, "GPU time", false);
	stalls->place = table_add_column(table, "Where", true);
	stalls->ip = table_add_column(table, "IP", true);
	stalls->owner = table_add_column(table,
					 stalls->report->key == GPUTAP_BY_PHASE ? "Phase" :
										  "Process",
					 true);
	stalls->caller = table_add_column(table, "Caller", true);
	stalls->code = table_add_column(table, by_kernel ? "Kernel" : "Code", true);
	stalls->leader = table_add_column(table, by_cause ? "Cause or stall" : "Leading stall",
					  true);
	stalls->cause = table_add_column(table, "Waits for", true);
	stalls->waiters = table_add_column(table, "Who waits", true);
	stalls->share->width = SHARE_WIDTH;
	stalls->leader->width = LEADER_WIDTH;

	stalls->place->hidden = !places_differ(&stalls->places);
	stalls->owner->hidden = !is_by_owner(stalls->report);
	stalls->caller->hidden = !by_caller;
	/* A row by caller has no room for what the report by kernel shows too. */
	stalls->leader->hidden = by_caller;
	stalls->time->hidden = !(by_caller || is_by_owner(stalls->report)) ||
			       !stalls->report->info->timed_launch_count;
	/* These appear with the first row that has something for them. */
	stalls->launches->hidden = true;
	stalls->ip->hidden = true;
	stalls->code->hidden = true;
	stalls->cause->hidden = true;
	stalls->waiters->hidden = true;
}

static char *leader_text(struct stall_table *stalls, const struct gputap_breakdown_row *row)
{
	const enum gputap_stall leader = leading_stall(row->stalls.count);
	const uint64_t count = row->stalls.count[leader];

	if (!count)
		return xstrdup("none");
	if (!is_in_doubt(row))
		advice_add(&stalls->advice, leader, row->cause);
	if (undecided_waiter(stalls->report, row))
		return xasprintf("%s (%zu)", gputap_cause_name(row->cause),
				 ++stalls->undecided_count);
	if (row->is_moved)
		return xstrdup(gputap_cause_name(row->cause));
	return xasprintf("%-10s %5.1f%%", gputap_stall_name(leader), percent(count, row->samples));
}

static void add_cause(struct stall_table *stalls, const struct gputap_breakdown_row *row)
{
	const bool is_shown = stalls->report->key != GPUTAP_BY_CAUSE && row->cause &&
			      !is_in_doubt(row) &&
			      leading_stall(row->stalls.count) == GPUTAP_STALL_SBID;

	table_add_cell(stalls->cause, xstrdup(is_shown ? gputap_cause_name(row->cause) : ""));
	table_add_cell(stalls->waiters, waiters_cell(stalls->report, row));
	if (is_shown)
		stalls->cause->hidden = false;
	if (row->waiter_count)
		stalls->waiters->hidden = false;
}

static char *phase_cell(const struct gputap_breakdown_row *row)
{
	char *name = xstrdup("");

	append_word(&name, "", *row->phase ? row->phase : "[no phase]");
	return name;
}

/* The process or the phase, whichever is the key. */
static char *owner_text(const struct gputap_breakdown_row *row)
{
	const bool is_other = row->attribution == GPUTAP_ATTRIBUTION_OTHER;
	char *owner = row->phase && !is_other ? phase_cell(row) : process_cell(row), *text;

	if (!is_in_doubt(row))
		return owner;
	text = xasprintf("[%s] %s", gputap_attribution_name(row->attribution), owner);
	free(owner);
	return text;
}

/* Adds each cell but that of the code, which gets the width that the others leave. */
static void add_row(struct stall_table *stalls, const struct gputap_breakdown_row *row)
{
	const struct gputap_profile_info *info = stalls->report->info;
	const double share = percent(weight_of(row->cycles, row->samples),
				     weight_of(info->cycles, info->samples));
	const uint64_t launches = row->launches;
	const uint64_t time_ns = row->stats ? row->stats->time.total_ns : 0;

	table_add_cell(stalls->share,
		       xasprintf("%s%.1f%%", share_mark(&stalls->stacks, row), share));
	table_add_cell(stalls->samples, xstrdup(format_count(row->samples).text));
	table_add_cell(stalls->launches, xstrdup(launches ? format_count(launches).text : ""));
	table_add_cell(stalls->time, xstrdup(time_ns ? format_time(time_ns).text : ""));
	if (!stalls->place->hidden)
		table_add_cell(stalls->place, place_name(&stalls->places, row));
	table_add_cell(stalls->ip,
		       row->has_ip ? xasprintf("0x%" PRIx64, row->stalls.ip) : xstrdup(""));
	if (stalls->caller->hidden) {
		table_add_cell(stalls->leader, leader_text(stalls, row));
		add_cause(stalls, row);
	} else {
		table_add_cell(stalls->caller, caller_cell(&stalls->stacks, row));
	}
	if (launches)
		stalls->launches->hidden = false;
	if (row->has_ip)
		stalls->ip->hidden = false;
	if (is_by_owner(stalls->report))
		table_add_cell(stalls->owner, owner_text(row));
	else if (row->kernel || is_in_doubt(row))
		stalls->code->hidden = false;
}

/* Replaces the name of each place with a number. */
static void number_places(struct stall_table *stalls)
{
	struct map *numbers = &stalls->place_numbers;
	size_t *number, i;

	table_clear_column(stalls->place);
	for (i = 0; i < stalls->report->row_count; i++) {
		char *name = place_name(&stalls->places,
					gputap_breakdown_row(stalls->report->breakdown, i));

		if (xalloc_check(map_add(numbers, name, strlen(name), sizeof(*number), &number)))
			*number = map_count(numbers);
		table_add_cell(stalls->place, xasprintf("[%zu]", *number));
		free(name);
	}
}

/* How wide the column of code can be, beside the others as they are now. */
static int width_for_code(const struct stall_table *stalls)
{
	return stalls->code->width + table_spare_width(&stalls->table, stdout);
}

static bool is_too_narrow_for_places(const struct stall_table *stalls, struct code_column *code)
{
	int code_width;

	if (stalls->code->hidden)
		return table_spare_width(&stalls->table, stdout) < 0;
	code_width = code_column_fit(code, INT_MAX);
	return MIN(code_width, MIN_CODE_WIDTH) > width_for_code(stalls);
}

static void add_code(struct stall_table *stalls, struct code_column *code)
{
	const int width = width_for_code(stalls);

	/* A kernel and an offset say as much as an IP, so that column goes if the code does not fit. */
	if (code_column_fit(code, width) > width && !stalls->ip->hidden) {
		stalls->ip->hidden = true;
		code->with_ips = true;
		code_column_fit(code, width_for_code(stalls));
	}
	code_column_fill(code, stalls->code);
}

static void print_legend(const struct map *place_numbers)
{
	const size_t *number;

	putchar('\n');
	map_for_each(number, place_numbers) {
		char *text = xasprintf("[%zu]", *number), *label = xasprintf("%-6s ", text);

		print_wrapped(stdout, label, map_key(number));
		free(label);
		free(text);
	}
}

/* Prints as many as the report says of the first @row_count rows, and returns their advice. */
static struct advice print_rows(const struct report *report, size_t row_count)
{
	const size_t more = row_count - report->row_count +
			    gputap_breakdown_info(report->breakdown)->omitted_count;
	struct stall_table stalls = { .report = report };
	struct code_column code;
	size_t i;

	stalls.places = places_of(report->breakdown, row_count);
	add_columns(&stalls);
	for (i = 0; i < report->row_count; i++)
		add_row(&stalls, gputap_breakdown_row(report->breakdown, i));
	code_column_init(&code, report->breakdown, report->row_count);
	code.with_marks = true;
	if (!stalls.place->hidden && is_too_narrow_for_places(&stalls, &code))
		number_places(&stalls);
	if (!stalls.code->hidden)
		add_code(&stalls, &code);

	putchar('\n');
	table_print(&stalls.table, stdout);
	if (more)
		printf("... and %s more; '--rows all' shows every row.\n", format_count(more).text);
	code_column_explain(&code);
	stack_legend_finish(&stalls.stacks);
	if (map_count(&stalls.place_numbers))
		print_legend(&stalls.place_numbers);
	print_address_sources(report);
	print_candidates(report);

	code_column_free(&code);
	map_free(&stalls.place_numbers, NULL);
	table_free(&stalls.table);
	return stalls.advice;
}

/* The rows that have only a time come last, and are in the table of times. */
static size_t count_sampled_rows(const struct gputap_breakdown *breakdown)
{
	size_t count = gputap_breakdown_info(breakdown)->row_count;

	while (count && !gputap_breakdown_row(breakdown, count - 1)->samples)
		count--;
	return count;
}

void report_print_stalls(const struct report *report)
{
	size_t row_count = gputap_breakdown_info(report->breakdown)->row_count;
	const bool by_kernel = report->key == GPUTAP_BY_KERNEL;
	struct report shown = *report;
	struct advice advice = {};

	print_summary(report->info);
	if (by_kernel && report->info->timed_launch_count) {
		report_print_times(report);
		row_count = count_sampled_rows(report->breakdown);
		shown.row_count = MIN(shown.row_count, row_count);
	}
	if (shown.row_count)
		advice = print_rows(&shown, row_count);
	if (by_kernel)
		print_properties_table(report);
	advice_print(&advice);
	print_spills(report);
	if (by_kernel && !report->info->has_timing && report->info->module_count &&
	    report->info->start_ns)
		print_wrapped(stdout, "", "'gputap record --timing' adds the time of each kernel.");
}
