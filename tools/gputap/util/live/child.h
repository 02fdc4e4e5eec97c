/* SPDX-License-Identifier: MIT */
/* The command that record, stat or share runs, and the signals that stop gputap. */
#ifndef GPUTAP_CHILD_H
#define GPUTAP_CHILD_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

struct child {
	int signal_fd; /* when it is readable, call child_take_signals() */
	pid_t pid; /* 0 unless the command runs */
	int status; /* the command's, as a shell gives it */
	/* As gputap inherited them. The command gets them back. */
	sigset_t user_mask;
	sighandler_t user_sigchld;
};

/* The environment as the user gave it, to free(). @last_argument is that of main(). */
char **user_environment(char *last_argument);
/* Runs the command in place of gputap. Returns only the exit status for a failure. */
int replace_with_command(char **command, char *const *environment);

/* From here on, the signals wait in signal_fd. Prints its error. */
int child_init(struct child *child);
/* Returns 0 once the command runs, else the exit status for that failure. */
int child_start(struct child *child, char **command, char *const *environment);
/* Notes the command's end, and passes signals on to it. True if one asks to stop. */
bool child_take_signals(struct child *child);
/* Waits until the command, if any, has ended, and returns its status. */
int child_finish(struct child *child);

#endif /* GPUTAP_CHILD_H */
