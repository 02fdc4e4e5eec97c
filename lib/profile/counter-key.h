/* SPDX-License-Identifier: MIT */
/* What tells one counter of a capture from another, as the key of a map. */
#ifndef GPUTAP_PROFILE_COUNTER_KEY_H
#define GPUTAP_PROFILE_COUNTER_KEY_H

#include <gputap-capture.h>
#include <stdio.h>
#include <string.h>

#include "capture/format.h"

struct counter_key {
	double scale;
	uint64_t conversion;
	uint64_t time_ns; /* of an interval; 0 for all the time */
	struct gputap_address device;
	char host[HOST_BYTES];
	char name[NAME_BYTES];
	char unit[UNIT_BYTES];
};

static inline void counter_key_init(struct counter_key *key,
				    const struct gputap_capture_reading *reading)
{
	const struct gputap_counter_info *counter = reading->counter;

	memset(key, 0, sizeof(*key));
	key->scale = counter->scale;
	key->conversion = counter->conversion;
	snprintf(key->device.text, sizeof(key->device.text), "%s", counter->device.text);
	snprintf(key->host, sizeof(key->host), "%s", reading->host);
	snprintf(key->name, sizeof(key->name), "%s", counter->name);
	snprintf(key->unit, sizeof(key->unit), "%s", counter->unit);
}

/* A copy of @counter whose texts are those of @key, and so last as long as the map. */
static inline struct gputap_counter_info counter_of_key(const struct counter_key *key,
							const struct gputap_counter_info *counter)
{
	struct gputap_counter_info copy = *counter;

	copy.name = key->name;
	copy.unit = key->unit;
	return copy;
}

#endif /* GPUTAP_PROFILE_COUNTER_KEY_H */
