/* SPDX-License-Identifier: MIT */
/* The names of hosts, GPUs and tiles in the tables of a report. */
#ifndef GPUTAP_OUTPUT_REPORT_PLACES_H
#define GPUTAP_OUTPUT_REPORT_PLACES_H

#include <gputap-capture.h>
#include <stdbool.h>

/* In what some rows differ. */
struct places {
	bool hosts_differ, devices_differ, tiles_differ;
};

/* Of the first @row_count rows. */
struct places places_of(const struct gputap_breakdown *breakdown, size_t row_count);

static inline bool places_differ(const struct places *places)
{
	return places->hosts_differ || places->devices_differ || places->tiles_differ;
}

/* Those parts of the row's place in which rows differ. To free(). */
char *place_name(const struct places *places, const struct gputap_breakdown_row *row);

/* Appends @word, escaped and cut to the length of a host's name, to the allocated *@line. */
void append_word(char **line, const char *separator, const char *word);
/* The same, and frees @word. */
void append_word_free(char **line, const char *separator, char *word);

#endif /* GPUTAP_OUTPUT_REPORT_PLACES_H */
