/* SPDX-License-Identifier: MIT */
/* The list of checks, and their run on one GPU. */
#ifndef GPUTAP_VALIDATE_SUITE_H
#define GPUTAP_VALIDATE_SUITE_H

#include "validate/outcome.h"
#include "validate/workload.h"

struct suite {
	unsigned int chosen; /* a bit for each check; 0 for all */
	uint64_t duration_ns;
	const char *metrics_dir;
	struct workload workload;
	unsigned int counts[VERDICTS]; /* of all GPUs so far */
};

/* Adds the check called @name to the chosen ones. Returns 0 or EXIT_USAGE. */
int suite_choose(struct suite *suite, const char *name);
/* Prints the verdicts on the GPU at @address, and appends them to the array @results. */
void suite_run(struct suite *suite, const struct gputap_address *address, json_t *results);

#endif /* GPUTAP_VALIDATE_SUITE_H */
