/* SPDX-License-Identifier: MIT */
/* The pieces of CSV and JSON that stall reports and totals share. */
#ifndef GPUTAP_FORMAT_TEXT_H
#define GPUTAP_FORMAT_TEXT_H

#include <gputap-capture.h>
#include <jansson.h>
#include <stdio.h>

#define REPORT_VERSION 1
/* All that a double holds for certain, so that 0.1 prints as 0.1. */
#define REAL_DIGITS 15

/* One cell, with no separator. NULL is empty. */
void format_cell(FILE *file, const char *text);

/* Set a member, and take over @value. */
void format_set(json_t *object, const char *key, json_t *value);
void format_append(json_t *array, json_t *value);
/* null for NULL and for "". */
json_t *format_string(const char *text);
json_t *format_number(uint64_t value);
/* Add the members host, device and tile. */
void format_set_place(json_t *object, const char *host, const char *device, uint32_t tile);

/* An array that is a member at @indent: its key, each element, which is freed, and its end. */
void format_array_begin(FILE *file, int indent, const char *key);
void format_array_element(FILE *file, int indent, size_t index, json_t *element);
void format_array_end(FILE *file, int indent, size_t count);
/* The whole member "gaps". */
void format_gaps(FILE *file, int indent, const struct gputap_gap *const *gaps, size_t count);

#endif /* GPUTAP_FORMAT_TEXT_H */
