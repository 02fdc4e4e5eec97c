// SPDX-License-Identifier: MIT
/* Messages on standard error. */
#include <getopt.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/text.h"

#define ERASE_LINE "\r\033[K"
#define ERROR_KIND "error: "

static const char *subcommand;
static char *first_error_text;
static bool progress_shown;
static bool (*diversion)(const char *line, bool error);

void print_progress(const char *line)
{
	if (progress_shown || *line)
		fprintf(stderr, ERASE_LINE "%s", line);
	progress_shown = *line;
}

void divert_messages(bool (*divert)(const char *line, bool error))
{
	diversion = divert;
}

/* One write for each message, so that those of several processes do not mix. */
static PRINTF_LIKE(2, 0) void message(const char *kind, const char *format, va_list args)
{
	char *text, *safe;

	xalloc_check(vasprintf(&text, format, args));
	safe = text_escape(text);
	print_progress("");
	if (!diversion || !diversion(safe, !strcmp(kind, ERROR_KIND)))
		fprintf(stderr, "gputap: %s%s\n", kind, safe);
	if (!first_error_text && !strcmp(kind, ERROR_KIND))
		first_error_text = safe;
	else
		free(safe);
	free(text);
}

const char *first_error(void)
{
	return first_error_text;
}

void print_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	message(ERROR_KIND, format, args);
	va_end(args);
}

void print_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	message("warning: ", format, args);
	va_end(args);
}

void print_notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	message("", format, args);
	va_end(args);
}

void set_usage_subcommand(const char *name)
{
	subcommand = name;
}

int usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	message(ERROR_KIND, format, args);
	va_end(args);
	fprintf(stderr, "Try 'gputap %s%s--help'.\n", subcommand ?: "", subcommand ? " " : "");
	return EXIT_USAGE;
}

int option_error(int result, char **argv)
{
	const char *word = argv[optind - 1];
	bool is_long = !strncmp(word, "--", 2);

	if (result == ':' && is_long)
		return usage_error("option '%s' needs a value", word);
	if (result == ':')
		return usage_error("option '-%c' needs a value", optopt);
	if (!optopt)
		return usage_error("unknown option '%s'", word);
	/* In a cluster of short options, @word is still the argument before the cluster. */
	if (is_long && strchr(word, '=') && (optopt > 0xff || optopt == word[2]))
		return usage_error("option '%.*s' takes no value", (int)strcspn(word, "="), word);
	return usage_error("unknown option '-%c'", optopt);
}
