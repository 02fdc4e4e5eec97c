/* SPDX-License-Identifier: MIT */
/*
 * What a check found. Everything but `detail` goes into the file that users send back. So the rest
 * takes only numbers and gputap's own words, and never a message, path or name from elsewhere.
 */
#ifndef GPUTAP_VALIDATE_OUTCOME_H
#define GPUTAP_VALIDATE_OUTCOME_H

#include <jansson.h>
#include <stdbool.h>

#include "util/alloc.h"

enum verdict {
	VERDICT_PASSED,
	VERDICT_MEASURED, /* the check has no criterion */
	VERDICT_FAILED,
	VERDICT_NOT_RUN,
	VERDICT_SPOILED, /* something else on the GPU makes the result worthless */
	VERDICT_ABSENT, /* the GPU does not have the hardware */
	VERDICTS,
};

struct outcome {
	enum verdict verdict;
	char *text; /* what was found, or why nothing was */
	char *detail; /* for the terminal only; may be NULL */
	json_t *values; /* an object with the measurements */
};

const char *verdict_name(enum verdict verdict);
/* Sets the verdict and its text. Returns false, which a step gives when the check cannot go on. */
bool conclude(struct outcome *outcome, enum verdict verdict, const char *format, ...)
	PRINTF_LIKE(3, 4);
/* The same for a call of the library that failed with @err. Its message becomes the detail. */
bool conclude_from_error(struct outcome *outcome, const char *step, int err);
void outcome_free(struct outcome *outcome);

/* JSON's null if @value is not finite. */
json_t *number_to_json(double value);
/* The numbers that begin a version. What follows them can name a host or a user. */
json_t *version_to_json(const char *version);

static inline double percent_of(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

#endif /* GPUTAP_VALIDATE_OUTCOME_H */
