/* SPDX-License-Identifier: MIT */
/* The GPUs that a list of names chooses. */
#ifndef GPUTAP_RECORD_DEVICES_H
#define GPUTAP_RECORD_DEVICES_H

#include <gputap.h>
#include <stdbool.h>

#include "base/vector.h"

struct device_choice {
	struct vector addresses; /* of struct gputap_address, each once */
	bool named; /* one by one, and not as "all" */
};

/*
 * @names is as for gputap_recorder_devices(). "all" on a machine with no GPU is an error, unless
 * the choice @may_be_empty. After a success, free the choice's addresses.
 */
int devices_choose(const char *names, bool may_be_empty, struct device_choice *choice);
bool devices_have(const struct device_choice *choice, const struct gputap_address *address);
/* Adds the machine's GPUs that @choice lacks, at its end. */
int devices_add_all(struct device_choice *choice);

#endif /* GPUTAP_RECORD_DEVICES_H */
