/* SPDX-License-Identifier: MIT */
/* The kinds of list in the page's data. */
#ifndef GPUTAP_OUTPUT_PAGE_LISTS_H
#define GPUTAP_OUTPUT_PAGE_LISTS_H

#include <stdio.h>

#include "base/map.h"
#include "output/json.h"

/* Adds an empty array to @object, which owns it. */
json_t *add_list(json_t *object, const char *name);
/* A JSON string of @text, which it frees. */
json_t *take_text(char *text);
/* The index of @text in @list, to which it is added if it is new. @indexes starts empty. */
size_t index_of_text(json_t *list, struct map *indexes, const char *text);

/* A table of integers, row after row in one string: a JSON value for each would take far more memory. */
struct numbers {
	FILE *file;
	char *text;
	size_t bytes;
	const char *separator;
};

void numbers_open(struct numbers *numbers);
void numbers_add(struct numbers *numbers, int64_t number);
/* Makes it the member @name of @object. */
void numbers_close(struct numbers *numbers, json_t *object, const char *name);

#endif /* GPUTAP_OUTPUT_PAGE_LISTS_H */
