// SPDX-License-Identifier: MIT
/* gputap top: a session on a terminal. This is its keys and its life; top-screen.c draws. */
#include <curses.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "cmd/commands.h"
#include "output/top.h"
#include "util/alloc.h"
#include "util/message.h"

static const char help[] =
	"usage: gputap top [OPTION]...\n\n"
	"Show the engines, metrics, stall reasons and hottest code of each GPU, live.\n"
	"Keys: a shows all or less, Tab the next GPU, arrows and pages scroll, q quits.\n\n" WATCHER_HELP;

static const struct session_syntax syntax = {
	.help = help,
	.short_options = "I:",
	.long_options = { { "interval", required_argument, NULL, 'I' } },
};

/* ncurses has one screen, and so there is one of these. */
static struct top top;
static SCREEN *terminal;

static void leave_screen(struct session *session __attribute__((unused)))
{
	divert_messages(NULL);
	if (terminal && !isendwin())
		endwin();
}

/* An error ends the session, and must outlast the screen. */
static bool keep_message(const char *line, bool error)
{
	if (error) {
		leave_screen(NULL);
		return false;
	}
	free(top.message);
	top.message = xstrdup(line);
	top.message_ns = io_now();
	return true;
}

static int enter_screen(struct session *session)
{
	refresh();
	cbreak();
	noecho();
	nodelay(stdscr, true);
	keypad(stdscr, true);
	curs_set(0);
	divert_messages(keep_message);
	io_watch(&session->run.io, WATCH_CONSUMER, STDIN_FILENO);
	top.interval_from_ns = session->start_ns;
	top_draw(&top, session);
	return 0;
}

static void take_key(struct session *session, int key)
{
	switch (key) {
	case 'q':
	case 'Q':
		session_stop(session);
		break;
	case 'a':
	case 'A':
		top.all = !top.all;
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
	case 'L' - '@':
		clearok(stdscr, true);
		break;
	}
}

/* A resize interrupts the wait and comes as a key, so the fd's state does not tell. */
static int take_keys(struct session *session)
{
	struct io *io = &session->run.io;
	int key;

	if (io->watches[WATCH_CONSUMER].revents & (POLLHUP | POLLERR)) {
		io_watch(io, WATCH_CONSUMER, -1);
		session_stop(session);
		return 0;
	}
	while ((key = getch()) != ERR) {
		take_key(session, key);
		top_draw(&top, session);
	}
	return 0;
}

static int update(struct session *session, uint64_t now_ns)
{
	int err = blocks_end_interval(&top.blocks);

	top.interval_ns = now_ns - top.interval_from_ns;
	top.interval_from_ns = now_ns;
	if (!err)
		top_draw(&top, session);
	return err;
}

static const struct session_ops ops = {
	.consumer = { .doing = "watching",
		      .on_gap = "there was",
		      .patient = true,
		      BLOCKS_CONSUMER },
	.text = true,
	.started = enter_screen,
	.turn = take_keys,
	.step = update,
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

static int watch(const struct session_options *options)
{
	struct session session = { .ops = &ops,
				   .step_ns = options->interval_ns ?: DEFAULT_STEP_NS,
				   .run = { .options = options, .state = &top } };
	int status;

	top.blocks.excerpts = true;
	status = open_terminal() ? EXIT_FAILURE : session_run(&session);
	if (terminal)
		delscreen(terminal);
	blocks_free(&top.blocks);
	free(top.message);
	return status;
}

int cmd_top(int argc, char **argv)
{
	return session_command(&syntax, argc, argv, watch);
}
