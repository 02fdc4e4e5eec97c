/* SPDX-License-Identifier: MIT */
/* Jansson's values as gputap uses them, for the JSON writer and for output that builds a tree. */
#ifndef GPUTAP_OUTPUT_JSON_H
#define GPUTAP_OUTPUT_JSON_H

#include <jansson.h>
#include <stdint.h>

/* These two take over @value, and exit if memory has run out. */
void set_member(json_t *object, const char *key, json_t *value);
void append_element(json_t *array, json_t *value);
/* JSON's null for NULL and for "". */
json_t *text_or_null(const char *text);
json_t *count_to_json(uint64_t count);

#endif /* GPUTAP_OUTPUT_JSON_H */
