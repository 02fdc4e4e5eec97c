/* SPDX-License-Identifier: MIT */
/* Devices, sources, groups and metrics, as the library sees them. */
#ifndef GPUTAP_METRIC_MODEL_H
#define GPUTAP_METRIC_MODEL_H

#include <pthread.h>

#include "core/error.h"
#include "driver/driver.h"

struct gputap_metric {
	struct gputap_metric_info info;
	struct gputap_source *source;
	uint32_t field; /* for a stall count, its enum gputap_stall */
};

struct gputap_group {
	struct gputap_group_info info;
	struct gputap_source *source;
	struct gputap_metric *metrics;
};

/* A source is one domain, so it has at most one active group. */
struct gputap_source {
	struct gputap_source_info info;
	const struct source_ops *ops;
	struct gputap_device *device; /* NULL behind gputap_group_from_layout() */
	struct gputap_group *groups;
	uint32_t group_count; /* 0 while it is unavailable */

	/* Under the device's lock. */
	struct gputap_group *active;
	bool claimed; /* a streamer uses the active group */
};

struct source_ops {
	int (*calculate)(const struct gputap_group *group, const struct gputap_calculate_opts *opts,
			 const void *data, size_t bytes, size_t *count, union gputap_value *values);
};

struct stall_source {
	struct gputap_source source;
	struct gputap_group group;
	struct gputap_metric metrics[1 + GPUTAP_STALL_COUNTS];
	struct stall_caps caps;
	char problem[GPUTAP_MESSAGE_BYTES];
};

#define DEVICE_SOURCES 1

struct gputap_device {
	struct gputap_device_info info;
	struct gpu gpu;
	struct stall_source stall;
	struct gputap_source *sources[DEVICE_SOURCES];
	pthread_mutex_t lock; /* guards activation and claims; all else is fixed once open */
};

/* Sets the count of a list call, and returns how many items to fill in, or a negative errno. */
int list_begin(uint32_t *count, const void *items, uint32_t total);

/* Reserve the source of an active @group for one streamer, and give it back. */
int group_claim(struct gputap_device *device, struct gputap_group *group);
void group_unclaim(struct gputap_group *group);

/* stall_source.c */
void stall_source_init(struct gputap_device *device);
/* The hardware overflows that the records of one read flag. */
uint64_t stall_source_overflows(const struct gputap_source *source, const void *data,
				size_t records);

/* stall_calculate.c */
int stall_calculate(const struct gputap_group *group, const struct gputap_calculate_opts *opts,
		    const void *data, size_t bytes, size_t *count, union gputap_value *values);

#endif /* GPUTAP_METRIC_MODEL_H */
