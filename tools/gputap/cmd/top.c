// SPDX-License-Identifier: MIT
/* gputap top: a live view of the GPUs. This file has its keys and its setup; top-screen.c draws. */
#include <curses.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "output/live/top-screen.h"
#include "util/alloc.h"
#include "util/files.h"
#include "util/message.h"

#define CONTROL_L '\f'

static const char help[] =
	"usage: gputap top [OPTION]...\n\n"
	"Show the engines, metrics, stalls, hottest code and busy processes of each GPU.\n"
	"Keys: a shows all or less, Tab the next GPU, arrows and pages scroll, q quits.\n\n" MONITOR_HELP(
		EVENT_ALL_KINDS);

static const struct frontend_syntax syntax = {
	.help = help,
	.short_options = "I:",
	.long_options = { { "interval", required_argument, NULL, 'I' } },
	.default_event = EVENT_ALL_KINDS,
	.is_monitor = true,
};

/* ncurses has one screen, and so there is one of these. */
static struct top top;
static SCREEN *terminal;

static void leave_screen(struct frontend *frontend __attribute__((unused)))
{
	divert_messages(NULL);
	if (terminal && !isendwin())
		endwin();
}

/* Keeps a message for the last line. An error ends top, so it goes to the normal screen instead. */
static bool keep_message(const char *line, bool error)
{
	if (error) {
		leave_screen(NULL);
		return false;
	}
	free(top.message);
	top.message = xstrdup(line);
	top.message_ns = gputap_clock_ns();
	return true;
}

static int enter_screen(struct frontend *frontend)
{
	refresh();
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	curs_set(0);
	divert_messages(keep_message);
	frontend->reads_input = true;
	top.interval_from_ns = frontend->info->start_ns;
	top_draw(&top, frontend);
	return 0;
}

static void take_key(struct frontend *frontend, int key)
{
	switch (key) {
	case 'q':
	case 'Q':
		gputap_recorder_stop(frontend->recorder);
		break;
	case 'a':
	case 'A':
		top.shows_all = !top.shows_all;
		break;
	case '\t':
		top.first_row = top.next_gpu_row;
		break;
	case KEY_UP:
	case KEY_DOWN:
		top.first_row += key == KEY_UP ? -1 : 1;
		break;
	case KEY_PPAGE:
	case KEY_NPAGE:
		top.first_row += key == KEY_PPAGE ? -top_body_rows() : top_body_rows();
		break;
	case KEY_HOME:
		top.first_row = 0;
		break;
	case CONTROL_L:
		clearok(stdscr, true);
		break;
	}
}

/* A resize interrupts the wait and comes as a key, even though standard input has nothing. */
static void take_keys(struct frontend *frontend)
{
	int key;

	while ((key = getch()) != ERR) {
		take_key(frontend, key);
		top_draw(&top, frontend);
	}
}

static int update(struct frontend *frontend, uint64_t now_ns)
{
	int err = stats_table_forget(&top.table, top.interval_from_ns);

	if (!err)
		err = stats_table_end_interval(&top.table);
	top.interval_ns = now_ns - top.interval_from_ns;
	top.interval_from_ns = now_ns;
	if (!err)
		top_draw(&top, frontend);
	return err;
}

static const struct frontend_ops ops = {
	.activity = "watching",
	.gap_outcome = "there was",
	.recorder_flags = GPUTAP_RECORDER_NO_CAPTURE | GPUTAP_RECORDER_RETRY_BACKOFF,
	.started = enter_screen,
	.take_input = take_keys,
	.interval = update,
	.close = leave_screen,
};

/* The screen is left again at once, so that the messages of the start stay readable. */
static int open_terminal(void)
{
	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
		print_error("top needs a terminal; for a file or a pipe, use 'gputap stat -I 1s'");
		return -ENOTTY;
	}
	terminal = newterm(NULL, stdout, stdin);
	if (terminal)
		endwin();
	if (!terminal || !tigetstr("cup")) {
		print_error("cannot draw on a terminal of the type '%s'; set TERM, as to xterm",
			    getenv("TERM") ?: "");
		return -ENOTTY;
	}
	if (!top_fits()) {
		print_error("the terminal has %d columns and %d lines, and top needs %d and %d",
			    COLS, LINES, TOP_COLUMNS, TOP_LINES);
		return -ENOSPC;
	}
	return 0;
}

static char *make_log_advice(void)
{
	char *shim = shim_path();
	char *advice = xasprintf("To give a process a log, start it with LD_PRELOAD=%s", shim);

	free(shim);
	return advice;
}

static int watch(const struct frontend_options *options)
{
	struct frontend frontend = { .ops = &ops,
				     .options = options,
				     .consumer = &top.table.consumer,
				     .interval_ns = options->interval_ns ?: DEFAULT_INTERVAL_NS };
	int status;

	stats_table_init(&top.table, true);
	top.log_advice = make_log_advice();
	status = open_terminal() ? EXIT_FAILURE : frontend_run(&frontend);
	if (terminal)
		delscreen(terminal);
	stats_table_free(&top.table);
	free(top.log_advice);
	free(top.message);
	return status;
}

int cmd_top(int argc, char **argv)
{
	return frontend_command(&syntax, argc, argv, watch);
}
