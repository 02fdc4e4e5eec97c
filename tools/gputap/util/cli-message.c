// SPDX-License-Identifier: MIT
/* Messages on standard error. */
#include <stdarg.h>
#include <string.h>

#include "util/cli.h"

#define ERASE_LINE "\r\033[K"
#define ERROR_KIND "error: "

static const char *subcommand;
static bool progress_shown;
static bool (*diversion)(const char *line, bool error);

void *cli_need(void *allocated)
{
	if (allocated)
		return allocated;
	fputs("gputap: error: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

static CLI_PRINTF(1, 0) char *format_list(const char *format, va_list args)
{
	char *text;

	return cli_need(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *cli_format(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = format_list(format, args);
	va_end(args);
	return text;
}

void cli_progress(const char *line)
{
	if (progress_shown || *line)
		fprintf(stderr, ERASE_LINE "%s", line);
	progress_shown = *line;
}

void cli_divert_messages(bool (*divert)(const char *line, bool error))
{
	diversion = divert;
}

/* One write for each message, so that those of several processes do not mix. */
static CLI_PRINTF(2, 0) void message(const char *kind, const char *format, va_list args)
{
	char *text = format_list(format, args);
	char *safe = cli_safe_text(text);

	cli_progress("");
	if (!diversion || !diversion(safe, !strcmp(kind, ERROR_KIND)))
		fprintf(stderr, "gputap: %s%s\n", kind, safe);
	free(safe);
	free(text);
}

void cli_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	message(ERROR_KIND, format, args);
	va_end(args);
}

void cli_warning(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	message("warning: ", format, args);
	va_end(args);
}

void cli_notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	message("", format, args);
	va_end(args);
}

void cli_set_subcommand(const char *name)
{
	subcommand = name;
}

int cli_usage_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	message(ERROR_KIND, format, args);
	va_end(args);
	fprintf(stderr, "Try 'gputap %s%s--help'.\n", subcommand ?: "", subcommand ? " " : "");
	return EXIT_USAGE;
}

int cli_option_error(int result, char **argv)
{
	const char *word = argv[optind - 1];
	bool is_long = !strncmp(word, "--", 2);

	if (result == ':' && is_long)
		return cli_usage_error("option '%s' needs a value", word);
	if (result == ':')
		return cli_usage_error("option '-%c' needs a value", optopt);
	if (!optopt)
		return cli_usage_error("unknown option '%s'", word);
	/* In a cluster of short options, @word is still the argument before the cluster. */
	if (is_long && strchr(word, '=') && (optopt > 0xff || optopt == word[2]))
		return cli_usage_error("option '%.*s' takes no value", (int)strcspn(word, "="),
				       word);
	return cli_usage_error("unknown option '-%c'", optopt);
}

void *cli_grow(void *array, size_t count, size_t size)
{
	if (count & (count - 1))
		return array;
	return cli_need(reallocarray(array, count ? 2 * count : 1, size));
}
