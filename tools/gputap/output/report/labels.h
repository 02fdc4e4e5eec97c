/* SPDX-License-Identifier: MIT */
/* Names for one column of a table: shortened to fit it, and still different from each other. */
#ifndef GPUTAP_OUTPUT_REPORT_LABELS_H
#define GPUTAP_OUTPUT_REPORT_LABELS_H

#include <stdbool.h>

#include "base/map.h"

enum label_kind {
	LABEL_NAME, /* of a kernel; its namespaces go first if it is too long */
	LABEL_PATH, /* of a file; it has only as many folders as tell it from the others */
};

/* The caller sets `kind`. The rest starts as zero. */
struct labels {
	enum label_kind kind;
	struct map items; /* from each text to its struct label */
	bool shortened; /* by the latest labels_fit() */
};

/* The same text may be added again. */
void labels_add(struct labels *labels, const char *text);
/* Makes each label at most @columns wide, and returns the width of the widest. */
int labels_fit(struct labels *labels, int columns);
/* The label of @text, which must have been added. It is escaped, and valid until the next labels_fit(). */
const char *labels_get(const struct labels *labels, const char *text);
void labels_free(struct labels *labels);

#endif /* GPUTAP_OUTPUT_REPORT_LABELS_H */
