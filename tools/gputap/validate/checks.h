/* SPDX-License-Identifier: MIT */
/* The checks of `gputap validate`. */
#ifndef GPUTAP_VALIDATE_CHECKS_H
#define GPUTAP_VALIDATE_CHECKS_H

#include "validate/trial.h"

struct check {
	const char *name;
	const char *criterion; /* NULL if it only measures */
	bool needs_stalls;
	bool needs_workload;
	/* Concludes @outcome, and adds to its values. */
	void (*run)(const struct subject *subject, struct outcome *outcome);
};

extern const struct check samples_check;
extern const struct check ring_check;
extern const struct check direct_check;
extern const struct check slowdown_check;
extern const struct check oa_time_check;
extern const struct check oa_frequency_check;

/* For the text of a criterion, from the macro that holds its number. */
#define TEXT_OF(macro) TEXT_OF_TOKEN(macro)
#define TEXT_OF_TOKEN(token) #token

#endif /* GPUTAP_VALIDATE_CHECKS_H */
