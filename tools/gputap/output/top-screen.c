// SPDX-License-Identifier: MIT
/* Draws a section for each GPU. Rows that lie outside the view are counted and not drawn. */
#include <curses.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "output/top.h"
#include "util/alloc.h"
#include "util/profile.h"
#include "util/quantity.h"
#include "util/text.h"

#define INDENT 2
#define CELL_COLUMNS 39
#define HOT_COLUMN 27
#define BAR_COLUMNS 6
#define FEW_ROWS 5
#define FEW_METRICS 8
#define MESSAGE_NS (10 * NSEC_PER_SEC)

struct pen {
	const struct top *top;
	int row; /* of all sections */
	int next_gpu_row;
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

static PRINTF_LIKE(4, 5) void put(const struct pen *pen, int column, attr_t style,
				  const char *format, ...)
{
	const int row = pen->row - pen->top->first_row;
	char text[1024];
	va_list args;

	if (row < 0 || row >= top_body_rows())
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	put_text(1 + row, column, style, text);
}

static void put_wrapped(struct pen *pen, const char *text)
{
	while (*text) {
		int length = (int)strnlen(text, COLS - INDENT);
		const char *space = text[length] ? memrchr(text, ' ', length) : NULL;

		length = space ? (int)(space - text) + 1 : length;
		put(pen, INDENT, A_NORMAL, "%.*s", length, text);
		pen->row++;
		text += length;
	}
}

static bool is_percent(const struct total *value)
{
	return !strcmp(value->unit, "percent");
}

static void put_value(const struct pen *pen, int column, const struct total *value)
{
	const bool measured = total_state(value) == TOTAL_MEASURED;
	char *number = total_text(value);
	char *unit = text_fit(is_percent(value) ? "%" : value->unit, 8);
	char *text = xasprintf("%s%s%s", number, measured && *unit ? " " : "",
			       measured ? unit : "");
	const int room = MAX(CELL_COLUMNS - INDENT - text_columns(text), 8);
	char *name = text_fit(value->name, room - 1);

	put(pen, column, A_NORMAL, "%s%*s%s", name, room - text_columns(name), "", text);
	free(name);
	free(text);
	free(unit);
	free(number);
}

/* Of a long set, the first few shares say the most. */
static void draw_values(struct pen *pen, const struct block *block)
{
	const int across = MAX((COLS - INDENT) / CELL_COLUMNS, 1);
	const struct total_list *list = &block->list;
	const bool few = block->group && !block->tap->event->metric_count && !pen->top->all;
	bool has_percent = false;
	int shown = 0;
	size_t i;

	for (i = 0; i < list->count; i++)
		has_percent |= is_percent(&list->values[i]);
	for (i = 0; i < list->count && !(few && shown == FEW_METRICS); i++) {
		if (few && has_percent && !is_percent(&list->values[i]))
			continue;
		put_value(pen, INDENT + shown % across * CELL_COLUMNS, &list->values[i]);
		pen->row += ++shown % across == 0;
	}
	pen->row += shown % across != 0;
}

/* Draws the largest of the counts that are left, and takes it out. */
static void put_reason(const struct pen *pen, uint64_t *left, uint64_t samples)
{
	enum gputap_stall reason = leading_stall(left);
	double share;

	if (!left[reason])
		return;
	share = percent(left[reason], samples);
	put(pen, INDENT, A_NORMAL, "%-10s %5.1f%% %.*s", gputap_stall_name(reason), share,
	    (int)(share * BAR_COLUMNS / 100 + 0.5), "||||||");
	left[reason] = 0;
}

static void put_hot_ip(const struct pen *pen, const struct hot_ip *ip, uint64_t samples)
{
	const uint64_t *count = ip->stalls.count;
	const enum gputap_stall leader = leading_stall(count);

	if (!ip->samples)
		return;
	put(pen, HOT_COLUMN, A_NORMAL, "%5.1f%%  0x%-9" PRIx64 " %s %.0f%%",
	    percent(ip->samples, samples), ip->stalls.ip, gputap_stall_name(leader),
	    percent(count[leader], ip->samples));
}

static void draw_stalls(struct pen *pen, const struct block *block)
{
	struct block_sums left = block->ended;
	uint64_t samples = 0;
	int i;

	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		samples += left.stalls[i];
	if (!samples) {
		put_wrapped(pen, left.lost ? "no samples: all were lost" :
					     "no samples: the GPU gave none, and may be idle");
		return;
	}
	put(pen, INDENT, A_UNDERLINE, "Reason      Share");
	put(pen, HOT_COLUMN, A_UNDERLINE, " Share  IP          Leading stall");
	pen->row++;
	for (i = 0; i < (pen->top->all ? EXCERPT_HOT_IPS : FEW_ROWS); i++, pen->row++) {
		put_reason(pen, left.stalls, samples);
		put_hot_ip(pen, &block->excerpt.hot[i], block->excerpt.samples);
	}
}

static const char *title_of(const struct tap *tap)
{
	if (tap->kind == EVENT_COUNTER)
		return "Counters";
	return tap->kind == EVENT_OA ? "OA" : "Stalls";
}

static void draw_block(struct pen *pen, const struct block *block)
{
	const struct tap *tap = block->tap;
	const struct tap_totals totals = tap_totals(tap);
	const double seconds = (double)pen->top->interval_ns / NSEC_PER_SEC;
	char tile[24] = "";

	if (tap->event && gputap_streamer_info(tap->probe.streamer)->stream_count > 1)
		snprintf(tile, sizeof(tile), ", tile %" PRIu32, block->place.tile);
	if (tap->event && seconds)
		put(pen, 0, A_BOLD, "%s%s: %s records/s; %s lost, %s overflow%s%s",
		    block->place.set ?: title_of(tap), tile,
		    format_count((uint64_t)((double)block->ended.records / seconds)).text,
		    format_count(totals.lost_records).text, format_count(totals.overflows).text,
		    totals.overflows == 1 ? "" : "s",
		    tap->stream.mode == GPUTAP_MODE_DIRECT ? "; direct mode" : "");
	else
		put(pen, 0, A_BOLD, "%s%s", block->place.set ?: title_of(tap), tile);
	pen->row++;

	if (!block->value_totals)
		put_wrapped(pen, "measuring...");
	else if (tap->kind == EVENT_STALL)
		draw_stalls(pen, block);
	else
		draw_values(pen, block);
}

static void draw_tap(struct pen *pen, const struct tap *tap)
{
	const struct block *block;

	if (tap->gap_cause) {
		put(pen, 0, A_BOLD, "%s: not being sampled", title_of(tap));
		pen->row++;
		put_wrapped(pen, tap->gap_cause);
		return;
	}
	blocks_for_each(block, &pen->top->blocks)
		if (block->tap == tap && tap->state != TAP_DONE)
			draw_block(pen, block);
}

static bool is_of(const struct tap *tap, const char *address)
{
	return !strcmp(tap->probe.address.text, address);
}

static void draw_gpu(struct pen *pen, const struct session *session, const char *address)
{
	const struct block *block, *known = NULL;
	unsigned int kind, i;

	blocks_for_each(block, &pen->top->blocks)
		if (block->family && is_of(block->tap, address))
			known = block;
	pen->row += pen->row != 0;
	if (!pen->next_gpu_row && pen->row > pen->top->first_row)
		pen->next_gpu_row = pen->row;
	if (known)
		put(pen, 0, A_REVERSE, "%s  %s, %s", address, known->family, known->driver);
	else
		put(pen, 0, A_REVERSE, "%s", *address ? address : "Other PMUs");
	pen->row++;
	for (kind = EVENT_KINDS; kind--;)
		for (i = 0; i < session->tap_count; i++)
			if (session->taps[i].kind == kind && is_of(&session->taps[i], address))
				draw_tap(pen, &session->taps[i]);
}

/* Returns the rows of all sections. */
static int draw_gpus(struct top *top, const struct session *session)
{
	struct pen pen = { .top = top };
	unsigned int i;

	erase();
	for (i = 0; i < session->tap_count; i++)
		if (tap_is_first_of_gpu(session->taps, i))
			draw_gpu(&pen, session, session->taps[i].probe.address.text);
	top->next_gpu_row = pen.next_gpu_row;
	return pen.row;
}

static void draw_frame(const struct top *top, const struct session *session, int rows)
{
	const int below = rows - top->first_row - top_body_rows();
	char text[80];

	snprintf(text, sizeof(text), "gputap top, every %s", format_time(session->step_ns).text);
	put_text(0, 0, A_BOLD, text);
	if (below > 0) {
		snprintf(text, sizeof(text), "%d more line%s below", below, below == 1 ? "" : "s");
		put_text(0, COLS - (int)strlen(text), A_NORMAL, text);
	}
	put_text(LINES - 1, 0, A_DIM,
		 top->message && io_now() - top->message_ns < MESSAGE_NS ?
			 top->message :
			 "q quit   a all or less   Tab next GPU   arrows scroll");
}

void top_draw(struct top *top, const struct session *session)
{
	int rows;

	if (top_fits()) {
		top->first_row = MAX(top->first_row, 0);
		rows = draw_gpus(top, session);
		if (top->first_row >= rows) {
			top->first_row = MAX(rows - top_body_rows(), 0);
			draw_gpus(top, session);
		}
		draw_frame(top, session, rows);
	} else {
		erase();
		attrset(A_NORMAL);
		mvprintw(0, 0, "Too small: top needs %d columns and %d lines", TOP_COLUMNS,
			 TOP_LINES);
	}
	refresh();
}
