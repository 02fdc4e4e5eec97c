// SPDX-License-Identifier: MIT
/* Text of unknown origin, made fit for a terminal or for JSON. */
#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/text.h"

/* Prose is hard to read in longer lines. */
#define PROSE_COLUMNS 80
#define MAX_SCREEN_COLUMNS 100000
#define LAST_CODE_POINT 0x10ffff
#define REPLACEMENT_CHARACTER "\xef\xbf\xbd"
/* No byte grows into more than this, which is \xNN. */
#define MAX_GROWTH 4

/* The length of the character at @text, or 0 if there is none. */
static size_t decode(const char *text, wchar_t *character)
{
	size_t room = strnlen(text, MB_CUR_MAX);
	mbstate_t state = {};
	size_t bytes = mbrtowc(character, text, room, &state);

	return bytes <= room && *character <= LAST_CODE_POINT ? bytes : 0;
}

/* These count as printable, but turn round the text that follows them. */
static bool changes_direction(wchar_t c)
{
	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

static char *clean(const char *text, bool for_terminal)
{
	char *copy = xalloc(calloc(strlen(text) + 1, MAX_GROWTH));
	char *end = copy;

	while (*text) {
		wchar_t c = 0;
		size_t bytes = decode(text, &c);

		if (bytes && (!for_terminal || (iswprint(c) && !changes_direction(c)))) {
			end = mempcpy(end, text, bytes);
			text += bytes;
			continue;
		}
		if (for_terminal)
			end += snprintf(end, MAX_GROWTH + 1, "\\x%02x", (unsigned char)*text);
		else
			end = stpcpy(end, REPLACEMENT_CHARACTER);
		text++;
	}
	return copy;
}

char *text_escape(const char *text)
{
	return clean(text, true);
}

void print_escaped(FILE *file, const char *text)
{
	char *safe = text_escape(text);

	fputs(safe, file);
	free(safe);
}

/* Step *@text over as many characters as fit, and return their columns. */
static int advance(const char **text, int columns)
{
	wchar_t c = 0;
	size_t bytes;
	int used = 0;

	while (**text && (bytes = decode(*text, &c)) && wcwidth(c) <= columns - used) {
		used += wcwidth(c);
		*text += bytes;
	}
	return used;
}

int text_columns(const char *safe)
{
	int ascii = 0;

	/* Most text is ASCII, which needs no decoding. */
	while (safe[ascii] >= ' ' && safe[ascii] <= '~')
		ascii++;
	safe += ascii;
	return ascii + advance(&safe, INT_MAX - ascii);
}

char *text_fit(const char *text, int columns)
{
	char *safe = text_escape(text), *cut;
	const char *end = safe;

	if (text_columns(safe) <= columns)
		return safe;
	advance(&end, columns - (int)strlen("..."));
	cut = xasprintf("%.*s...", (int)(end - safe), safe);
	free(safe);
	return cut;
}

const char *text_tail(const char *safe, int columns)
{
	int excess = text_columns(safe) - columns;

	/* A wide character can straddle the cut, and then goes whole. */
	if (excess > 0 && advance(&safe, excess) < excess)
		advance(&safe, 2);
	return safe;
}

static int terminal_columns(int fd)
{
	struct winsize size;

	return ioctl(fd, TIOCGWINSZ, &size) ? 0 : size.ws_col;
}

int screen_columns(FILE *file, int fallback)
{
	const char *variable = getenv("COLUMNS") ?: "";
	char *end;
	long columns = strtol(variable, &end, 10);

	if (*end || columns <= 0)
		columns = terminal_columns(fileno(file));
	/* What goes through a pipe, as to a pager, mostly ends on the terminal that has the messages. */
	if (!columns)
		columns = terminal_columns(STDERR_FILENO);
	return columns ? (int)MIN(columns, MAX_SCREEN_COLUMNS) : fallback;
}

/* The length of the word at @text. A command in quotes is one word, so that it can be copied. */
static int word_length(const char *text)
{
	const char *close = *text == '\'' || *text == '`' ? strchr(text + 1, *text) : NULL;
	const char *rest = close ?: text;

	return (int)(rest - text + strcspn(rest, " "));
}

char *text_wrap(const char *text, int columns)
{
	char *wrapped = text_escape(text), *end = wrapped;
	const char *word = wrapped;
	int column = 0;

	/* In place: each run of spaces becomes one space or one newline. */
	while (*word) {
		const int length = word_length(word);
		const char *next = word + length + strspn(word + length, " ");

		if (column && column + 1 + length > columns) {
			*end++ = '\n';
			column = 0;
		} else if (column) {
			*end++ = ' ';
			column++;
		}
		memmove(end, word, length);
		end += length;
		column += length;
		word = next;
	}
	*end = '\0';
	return wrapped;
}

void print_wrapped(FILE *file, const char *label, const char *text)
{
	const int width = MIN(screen_columns(file, PROSE_COLUMNS), PROSE_COLUMNS);
	const int indent = (int)strlen(label);
	char *wrapped = text_wrap(text, width - indent), *rest = wrapped;

	fprintf(file, "%s%s\n", label, strsep(&rest, "\n"));
	while (rest)
		fprintf(file, "%*s%s\n", indent, "", strsep(&rest, "\n"));
	free(wrapped);
}

json_t *text_to_json(const char *text)
{
	char *valid = clean(text, false);
	json_t *string = xalloc(json_string(valid));

	free(valid);
	return string;
}
