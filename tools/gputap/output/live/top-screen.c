// SPDX-License-Identifier: MIT
/* Draws a section for each GPU. Rows that lie outside the view are counted and not drawn. */
#include <curses.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "output/live/hot-code.h"
#include "output/live/top-screen.h"
#include "util/alloc.h"
#include "util/live/source-messages.h"
#include "util/stalls.h"
#include "util/quantity.h"
#include "util/text.h"

#define INDENT 2
#define CELL_COLUMNS 39
#define HOT_COLUMN 27
/* On a narrower screen, code that has names goes below the reasons. */
#define SIDE_BY_SIDE_COLUMNS 120
#define BAR_COLUMNS 6
#define SHORT_VIEW_ROWS 5
#define LONG_VIEW_ROWS 10
#define SHORT_VIEW_METRICS 8
#define MESSAGE_NS (10 * NSEC_PER_SEC)

/* Where the next row goes. */
struct cursor {
	const struct top *top;
	int row; /* counted from the first section, and not from the top of the view */
	int next_gpu_row;
	int busy_count; /* the processes of the present GPU so far */
	bool lacks_log; /* one of them has none */
};

bool top_fits(void)
{
	return COLS >= TOP_COLUMNS && LINES >= TOP_LINES;
}

int top_body_rows(void)
{
	return LINES - 2;
}

static void put_text(int line, int column, attr_t style, const char *text)
{
	char *fitted = text_fit(text, COLS - column);

	attrset(style);
	mvaddstr(line, column, fitted);
	free(fitted);
}

static PRINTF_LIKE(4, 5) void put(const struct cursor *cursor, int column, attr_t style,
				  const char *format, ...)
{
	const int row = cursor->row - cursor->top->first_row;
	char text[1024];
	va_list args;

	if (row < 0 || row >= top_body_rows())
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	put_text(1 + row, column, style, text);
}

static void put_wrapped(struct cursor *cursor, const char *text)
{
	char *wrapped = text_wrap(text, COLS - INDENT);
	const char *line = wrapped;

	while (*line) {
		/* A word that is wider than the screen goes on in the next row. */
		const int length = MIN((int)strcspn(line, "\n"), COLS - INDENT);

		put(cursor, INDENT, A_NORMAL, "%.*s", length, line);
		cursor->row++;
		line += length + (line[length] == '\n');
	}
	free(wrapped);
}

static bool is_percent(const struct gputap_total *value)
{
	return !strcmp(value->unit, "percent");
}

static void put_value(const struct cursor *cursor, int column, const struct gputap_total *value)
{
	const bool measured = value->state == GPUTAP_TOTAL_MEASURED;
	char *number = total_text(value);
	char *unit = text_fit(is_percent(value) ? "%" : value->unit, 8);
	char *text = xasprintf("%s%s%s", number, measured && *unit ? " " : "",
			       measured ? unit : "");
	const int name_columns = MAX(CELL_COLUMNS - INDENT - text_columns(text), 8);
	char *name = text_fit(value->name, name_columns - 1);

	put(cursor, column, A_NORMAL, "%s%*s%s", name, name_columns - text_columns(name), "", text);
	free(name);
	free(text);
	free(unit);
	free(number);
}

/* Of a whole OA set, the short view has only the first few percentages. */
static void draw_values(struct cursor *cursor, const struct interval_stats *stats)
{
	const int across = MAX((COLS - INDENT) / CELL_COLUMNS, 1);
	const struct total_list *list = &stats->list;
	const bool short_view = stats->group && !stats->source->event->metric_count &&
				!cursor->top->shows_all;
	bool has_percent = false;
	int shown = 0;
	size_t i;

	for (i = 0; i < list->count; i++)
		has_percent |= is_percent(&list->values[i]);
	for (i = 0; i < list->count && !(short_view && shown == SHORT_VIEW_METRICS); i++) {
		if (short_view && has_percent && !is_percent(&list->values[i]))
			continue;
		put_value(cursor, INDENT + shown % across * CELL_COLUMNS, &list->values[i]);
		cursor->row += ++shown % across == 0;
	}
	cursor->row += shown % across != 0;
}

/* Draws the reason with the largest count in @left, and zeroes that count. */
static void put_reason(const struct cursor *cursor, uint64_t *left, uint64_t samples)
{
	enum gputap_stall reason = leading_stall(left);
	double share;

	if (!left[reason])
		return;
	share = percent(left[reason], samples);
	put(cursor, INDENT, A_NORMAL, "%-10s %5.1f%% %.*s", gputap_stall_name(reason), share,
	    (int)(share * BAR_COLUMNS / 100 + 0.5), "||||||");
	left[reason] = 0;
}

static void draw_hot_code(struct cursor *cursor, int column,
			  const struct gputap_breakdown *breakdown, size_t rows)
{
	char *table = hot_code_table(breakdown, rows, COLS - column), *rest = table;
	const char *line;

	for (; (line = strsep(&rest, "\n")) && *line; cursor->row++)
		put(cursor, column, line == table ? A_UNDERLINE : A_NORMAL, "%s", line);
	free(table);
}

static void draw_reasons_and_code(struct cursor *cursor, const struct interval_stats *stats,
				  uint64_t samples)
{
	const size_t rows = cursor->top->shows_all ? LONG_VIEW_ROWS : SHORT_VIEW_ROWS;
	struct stream_sums left = stats->ended;
	struct cursor beside = *cursor;
	const char *caveat;
	size_t i;

	put(cursor, INDENT, A_UNDERLINE, "Reason      Share");
	cursor->row++;
	for (i = 0; i < rows; i++, cursor->row++)
		put_reason(cursor, left.stalls, samples);
	if (!stats->hot_code)
		return;
	if (COLS < SIDE_BY_SIDE_COLUMNS && hot_code_has_names(stats->hot_code, rows))
		draw_hot_code(cursor, INDENT, stats->hot_code, rows);
	else
		draw_hot_code(&beside, HOT_COLUMN, stats->hot_code, rows);
	caveat = hot_code_caveat(stats->hot_code, rows);
	if (caveat)
		put_wrapped(cursor, caveat);
}

static void draw_stalls(struct cursor *cursor, const struct interval_stats *stats)
{
	uint64_t samples = 0;
	int i;

	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		samples += stats->ended.stalls[i];
	if (samples)
		draw_reasons_and_code(cursor, stats, samples);
	else if (stats->ended.lost)
		put_wrapped(cursor, "no samples: all were lost");
	else
		put_wrapped(cursor, "no samples: the GPU gave none, and may be idle");
}

static void put_busy_process(void *context, const struct gputap_busy_process *busy)
{
	struct cursor *cursor = context;
	const struct gputap_process *process = busy->process;

	if (!cursor->busy_count++) {
		put(cursor, 0, A_BOLD, "Busy processes");
		cursor->row++;
	}
	if (cursor->busy_count > SHORT_VIEW_ROWS && !cursor->top->shows_all)
		return;
	if (process)
		put(cursor, INDENT, A_NORMAL, "%5.1f%%  %7" PRIu32 "  %-6s  %s", 100 * busy->load,
		    process->pid, busy->has_log ? "" : "no log", process->command);
	else
		put(cursor, INDENT, A_NORMAL,
		    "%5.1f%%  other users' processes, or ones that have ended", 100 * busy->load);
	cursor->lacks_log |= process && !busy->has_log;
	cursor->row++;
}

static void draw_busy_processes(struct cursor *cursor, const struct gputap_address *address)
{
	const struct top *top = cursor->top;

	cursor->busy_count = 0;
	cursor->lacks_log = false;
	xalloc_check(gputap_namer_busy(top->table.namer, address,
				       top->interval_from_ns - top->interval_ns,
				       top->interval_from_ns, put_busy_process, cursor));
	if (cursor->busy_count > SHORT_VIEW_ROWS && !top->shows_all) {
		put(cursor, INDENT, A_NORMAL, "and %d more", cursor->busy_count - SHORT_VIEW_ROWS);
		cursor->row++;
	}
	if (cursor->lacks_log)
		put_wrapped(cursor, top->log_advice);
}

static const char *title_of(const struct gputap_recorder_source *source)
{
	if (source->kind == GPUTAP_SOURCE_COUNTERS)
		return "Counters";
	return source->kind == GPUTAP_SOURCE_OA ? "OA" : "Stalls";
}

static void draw_stats(struct cursor *cursor, const struct interval_stats *stats)
{
	const struct gputap_recorder_source *source = stats->source;
	const double seconds = (double)cursor->top->interval_ns / NSEC_PER_SEC;
	char tile[24] = "";

	if (source->event && gputap_device_info(source->device)->tiles > 1)
		snprintf(tile, sizeof(tile), ", tile %" PRIu32, stats->place.tile);
	if (source->event && seconds)
		put(cursor, 0, A_BOLD, "%s%s: %s records/s; %s lost, %s overflow%s%s",
		    stats->place.set ?: title_of(source), tile,
		    format_count((uint64_t)((double)stats->ended.records / seconds)).text,
		    format_count(source->lost_records).text,
		    format_count(source->hardware_overflows).text,
		    source->hardware_overflows == 1 ? "" : "s",
		    source->stream->mode == GPUTAP_MODE_DIRECT ? "; direct mode" : "");
	else
		put(cursor, 0, A_BOLD, "%s%s", stats->place.set ?: title_of(source), tile);
	cursor->row++;

	if (!stats->value_totals)
		put_wrapped(cursor, "measuring...");
	else if (source->kind == GPUTAP_SOURCE_STALL)
		draw_stalls(cursor, stats);
	else
		draw_values(cursor, stats);
}

static void draw_source(struct cursor *cursor, const struct gputap_recorder_source *source)
{
	const struct interval_stats *stats;

	if (source->gap_cause) {
		put(cursor, 0, A_BOLD, "%s: not being sampled", title_of(source));
		cursor->row++;
		put_wrapped(cursor, source->gap_cause);
		return;
	}
	/* The source is closed once the recorder stops. */
	if (!source->streamer && !source->counter_count)
		return;
	vector_for_each(stats, &cursor->top->table.rows)
		if (stats->source == source)
			draw_stats(cursor, stats);
	if (source->kind == GPUTAP_SOURCE_STALL)
		draw_busy_processes(cursor, &source->address);
}

static void draw_gpu(struct cursor *cursor, const struct frontend *frontend, const char *address)
{
	const struct interval_stats *known = stats_table_find_gpu(&cursor->top->table, address);
	const struct gputap_recorder_source *source;
	uint32_t kind;
	size_t i;

	/* An empty row separates it from the previous GPU. */
	cursor->row += cursor->row != 0;
	if (!cursor->next_gpu_row && cursor->row > cursor->top->first_row)
		cursor->next_gpu_row = cursor->row;
	if (known)
		put(cursor, 0, A_REVERSE, "%s  %s, %s", address, known->family, known->driver);
	else
		put(cursor, 0, A_REVERSE, "%s", *address ? address : "Other PMUs");
	cursor->row++;
	for (kind = GPUTAP_SOURCE_COUNTERS; kind >= GPUTAP_SOURCE_OA; kind--)
		for (i = 0; (source = gputap_recorder_source(frontend->recorder, i)); i++)
			if (source->kind == kind && !strcmp(source->address.text, address))
				draw_source(cursor, source);
}

/* Returns the rows of all sections. */
static int draw_gpus(struct top *top, const struct frontend *frontend)
{
	struct cursor cursor = { .top = top };
	const struct gputap_recorder_source *source;
	size_t i;

	erase();
	for (i = 0; (source = gputap_recorder_source(frontend->recorder, i)); i++)
		if (source_is_first_of_gpu(frontend->recorder, i))
			draw_gpu(&cursor, frontend, source->address.text);
	top->next_gpu_row = cursor.next_gpu_row;
	return cursor.row;
}

static void draw_frame(const struct top *top, const struct frontend *frontend, int rows)
{
	const int below = rows - top->first_row - top_body_rows();
	char text[80];

	snprintf(text, sizeof(text), "gputap top, every %s",
		 format_time(frontend->interval_ns).text);
	put_text(0, 0, A_BOLD, text);
	if (below > 0) {
		snprintf(text, sizeof(text), "%d more line%s below", below, below == 1 ? "" : "s");
		put_text(0, COLS - (int)strlen(text), A_NORMAL, text);
	}
	put_text(LINES - 1, 0, A_DIM,
		 top->message && gputap_clock_ns() - top->message_ns < MESSAGE_NS ?
			 top->message :
			 "q quit   a all or less   Tab next GPU   arrows scroll");
}

void top_draw(struct top *top, const struct frontend *frontend)
{
	int rows;

	if (top_fits()) {
		top->first_row = MAX(top->first_row, 0);
		rows = draw_gpus(top, frontend);
		if (top->first_row >= rows) {
			top->first_row = MAX(rows - top_body_rows(), 0);
			draw_gpus(top, frontend);
		}
		draw_frame(top, frontend, rows);
	} else {
		erase();
		attrset(A_NORMAL);
		mvprintw(0, 0, "Too small: top needs %d columns and %d lines", TOP_COLUMNS,
			 TOP_LINES);
	}
	refresh();
}
