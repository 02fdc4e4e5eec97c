/* SPDX-License-Identifier: MIT */
/* UTF-8 text of unknown origin, made safe for a terminal or for JSON. */
#ifndef GPUTAP_TEXT_H
#define GPUTAP_TEXT_H

#include <jansson.h>
#include <stdio.h>

/* A copy to free(), with \xNN for each byte that is not part of a printable character. */
char *text_escape(const char *text);
void print_escaped(FILE *file, const char *text);
/* An escaped copy to free(). If it is wider than @columns, it is cut and ends in "...". */
char *text_fit(const char *text, int columns);
/* The width of escaped text on a terminal. */
int text_columns(const char *escaped);
/* The longest end of escaped text that fits in @columns. */
const char *text_tail(const char *escaped, int columns);
/* The width for output to @file: $COLUMNS, else that of the terminal, else @fallback. */
int screen_columns(FILE *file, int fallback);
/* An escaped copy to free(), with newlines between words so that lines fit in @columns. */
char *text_wrap(const char *text, int columns);
/* Prints @label, then @text escaped, wrapped at 80 columns or fewer and indented past the label. */
void print_wrapped(FILE *file, const char *label, const char *text);
/* A JSON string, with U+FFFD for each byte that is not UTF-8. */
json_t *text_to_json(const char *text);

#endif /* GPUTAP_TEXT_H */
