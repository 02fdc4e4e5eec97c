/* SPDX-License-Identifier: MIT */
/* What the subcommands share. A function that returns a negative errno has printed the cause. */
#ifndef GPUTAP_CLI_H
#define GPUTAP_CLI_H

#include <getopt.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

#include "base/util.h"

#define EXIT_USAGE 2

#define CLI_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* argv[0] is the subcommand's name, and the result is the exit status. */
int cmd_list(int argc, char **argv);
int cmd_record(int argc, char **argv);
int cmd_report(int argc, char **argv);
int cmd_annotate(int argc, char **argv);
int cmd_diff(int argc, char **argv);
int cmd_stat(int argc, char **argv);
int cmd_top(int argc, char **argv);
int cmd_serve(int argc, char **argv);
int cmd_import(int argc, char **argv);
int cmd_export(int argc, char **argv);
int cmd_doctor(int argc, char **argv);

/*
 * cli-message.c. Each message is one line on standard error, with its control characters escaped.
 */
void cli_error(const char *format, ...) CLI_PRINTF(1, 2);
void cli_warning(const char *format, ...) CLI_PRINTF(1, 2);
void cli_notice(const char *format, ...) CLI_PRINTF(1, 2);
/* A line for a terminal, which the next one or a message replaces. "" clears it. */
void cli_progress(const char *line);
/* Show each message to @divert first, which returns true to keep it. NULL ends that. */
void cli_divert_messages(bool (*divert)(const char *line, bool error));
/* Name the subcommand that usage errors point to. */
void cli_set_subcommand(const char *name);
/* Print the error and where to find help, and return EXIT_USAGE. */
int cli_usage_error(const char *format, ...) CLI_PRINTF(1, 2);
/* The same for a '?' or ':' from getopt_long(), whose short options must begin with ':'. */
int cli_option_error(int result, char **argv);
/* Return @allocated, or exit with a message if it is NULL. */
void *cli_need(void *allocated) __attribute__((returns_nonnull));
/* Make room for item @count of an array that grows by this alone, and return the array. */
void *cli_grow(void *array, size_t count, size_t size);
/* asprintf() that cannot fail. */
char *cli_format(const char *format, ...) CLI_PRINTF(1, 2);

/*
 * cli-text.c. Text is taken as UTF-8.
 */
/* A copy to free(), with \xNN for each byte that is not part of a printable character. */
char *cli_safe_text(const char *text);
void cli_print_text(FILE *file, const char *text);
/* Safe text, cut to @columns with "..." at its end; to free(). And the columns of such text. */
char *cli_fit(const char *text, int columns);
int cli_columns(const char *safe);
/* The longest end of safe text that fits @columns. */
const char *cli_tail(const char *safe, int columns);
/* The width for output to @file: COLUMNS, else that of the terminal, else @fallback. */
int cli_screen_columns(FILE *file, int fallback);
/* As strcmp(), with NULL last. */
int compare_texts(const char *a, const char *b);
/* Print safe text after @label, wrapped at 80 columns or fewer, and indented to the label's width. */
void cli_print_wrapped(FILE *file, const char *label, const char *text);
/* A JSON string, with U+FFFD for each byte that is not UTF-8. */
json_t *cli_json_string(const char *text);

/*
 * cli-units.c. @option names the value in the message. Each returns 0 or EXIT_USAGE.
 */
struct cli_period {
	uint64_t ns; /* one of the two is 0 */
	uint64_t cycles;
};

static inline bool cli_period_is_set(const struct cli_period *period)
{
	return period->ns || period->cycles;
}

int cli_parse_time(const char *option, const char *text, bool zero_ok, uint64_t *ns);
int cli_parse_size(const char *option, const char *text, uint64_t *bytes);
int cli_parse_period(const char *option, const char *text, struct cli_period *period);
/* An unset variable of the shell gives "", which must not pass for the default. */
int cli_parse_folder(const char *option, const char *text, const char **folder);

struct cli_quantity {
	char text[32];
};

/* Such as "1.5 s", "64 MiB" and "1,757"; use them as cli_time(ns).text in an argument. */
struct cli_quantity cli_time(uint64_t ns);
struct cli_quantity cli_size(uint64_t bytes);
struct cli_quantity cli_count(uint64_t count);

/*
 * cli-output.c. A process has one output at a time. It is written under a temporary name until it
 * is published. "-" (standard output), devices and FIFOs are written in place.
 */
struct cli_output {
	int fd;
	const char *name; /* for messages */
	char *path; /* NULL if written in place */
	char *temporary; /* NULL once published */
	bool text; /* may be a terminal, and shared with other writers */
};

#define CLI_MODE_PRIVATE 0600
#define CLI_MODE_SHARED 0666

/* These disturb no file. @path must outlive the output. The first refuses a terminal. */
int cli_output_open(struct cli_output *output, const char *path, mode_t mode);
int cli_output_open_text(struct cli_output *output, const char *path);
/* Write all @bytes. @output is a struct cli_output, so that this is a gputap_sink_fn. */
int cli_output_write(void *output, const void *data, size_t bytes);
/* Print cause and cure of a write that failed with the negative errno @err, and return it. */
int cli_output_failed(const struct cli_output *output, int err);
/* Keep an existing file as FILE.old, and give the output its name. It stays open. */
int cli_output_publish(struct cli_output *output);
/* Close the output, and remove it unless it was published. */
int cli_output_close(struct cli_output *output);
/* Close the output and, if all of it was stored, publish it. */
int cli_output_finish(struct cli_output *output);

#endif /* GPUTAP_CLI_H */
