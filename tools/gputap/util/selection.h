/* SPDX-License-Identifier: MIT */
/* The GPUs that -D chooses. */
#ifndef GPUTAP_SELECTION_H
#define GPUTAP_SELECTION_H

#include <gputap.h>
#include <stdbool.h>

struct selection {
	struct gputap_address *addresses; /* each once; to free() */
	uint32_t count;
	bool named; /* one by one, and not as "all" */
};

/* Add the value of a -D to the comma-separated *@names. Returns 0 or EXIT_USAGE. */
int selection_add_names(char **names, const char *value);
/* Find the GPUs of @names, or all if that is NULL. Prints its errors, of which no GPU is one. */
int selection_resolve(const char *names, struct selection *selection);
/* All GPUs, if there are any. Prints its errors. */
int selection_list(struct selection *selection);
extern const char selection_no_gpu[];

#endif /* GPUTAP_SELECTION_H */
