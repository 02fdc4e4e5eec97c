/* SPDX-License-Identifier: MIT */
/*
 * Messages on standard error: one line each, with control characters escaped. Throughout the
 * command, a function that returns a negative errno has printed the cause.
 */
#ifndef GPUTAP_MESSAGE_H
#define GPUTAP_MESSAGE_H

#include <stdbool.h>

#include "util/alloc.h"

#define EXIT_USAGE 2

void print_error(const char *format, ...) PRINTF_LIKE(1, 2);
void print_warning(const char *format, ...) PRINTF_LIKE(1, 2);
void print_notice(const char *format, ...) PRINTF_LIKE(1, 2);
/* The text of the first error that was printed, or NULL. */
const char *first_error(void);
/* Shows a line on a terminal until the next one, or a message, replaces it. "" clears it. */
void print_progress(const char *line);
/* Offers each message to @divert, which returns true if it is not to be printed. NULL ends that. */
void divert_messages(bool (*divert)(const char *line, bool error));

/* Names the subcommand whose --help a usage error recommends. */
void set_usage_subcommand(const char *name);
/* Prints the error and where to find help, and returns EXIT_USAGE. */
int usage_error(const char *format, ...) PRINTF_LIKE(1, 2);
/* The same for a '?' or ':' from getopt_long(), whose short options must begin with ':'. */
int option_error(int result, char **argv);

#endif /* GPUTAP_MESSAGE_H */
