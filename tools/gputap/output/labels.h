/* SPDX-License-Identifier: MIT */
/* Names for one column of a table: shortened to fit it, and still different from each other. */
#ifndef GPUTAP_LABELS_H
#define GPUTAP_LABELS_H

#include <jansson.h>
#include <stdbool.h>
#include <stddef.h>

enum label_kind {
	LABEL_NAME, /* of a kernel; its namespaces go first if it is too long */
	LABEL_PATH, /* of a file; it has only as many folders as tell it from the others */
};

struct labels {
	struct label *items;
	size_t count;
	enum label_kind kind;
	json_t *indexes; /* from each text to its place in items */
	bool shortened; /* by the latest labels_fit() */
};

void labels_init(struct labels *labels, enum label_kind kind);
/* The same text may be added again. */
void labels_add(struct labels *labels, const char *text);
/* Make each label at most @columns wide, and return the columns of the widest. */
int labels_fit(struct labels *labels, int columns);
/* Safe text for a terminal, valid until the next labels_fit(). */
const char *labels_get(const struct labels *labels, const char *text);
void labels_free(struct labels *labels);

#endif /* GPUTAP_LABELS_H */
