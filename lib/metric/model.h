/* SPDX-License-Identifier: MIT */
/* Devices, sources, groups and metrics, as the library sees them. */
#ifndef GPUTAP_METRIC_MODEL_H
#define GPUTAP_METRIC_MODEL_H

#include <pthread.h>

#include "base/error.h"
#include "driver/counters.h"

struct gputap_metric {
	struct gputap_metric_info info;
	struct gputap_source *source;
	uint32_t field; /* for a stall count, its enum gputap_stall; for OA, its index in its set */
};

struct gputap_group {
	struct gputap_group_info info;
	struct gputap_source *source;
	struct gputap_metric **metrics;
	enum oa_unit_kind unit; /* its index in source->units; 0 for stalls */
	uint32_t holds; /* references from queries; the group cannot change while there are any */
	bool open; /* a user group that has changed since it was closed */
};

/* A hardware unit, or one on each tile. Of the groups that need it, at most one is active. */
struct source_unit {
	struct gputap_group *active;
	bool claimed; /* a streamer or queries use it */
};

struct gputap_source {
	struct gputap_source_info info;
	const struct source_ops *ops;
	struct gputap_device *device; /* NULL for one that only calculates */
	pthread_mutex_t *lock; /* its device's, if it has one */

	/* Under the lock. The list is fixed once ops->load() has succeeded. */
	struct gputap_group **groups;
	uint32_t group_count;
	struct source_unit units[OA_UNIT_KINDS];
};

static inline struct source_unit *group_unit(const struct gputap_group *group)
{
	return &group->source->units[group->unit];
}

enum group_change {
	GROUP_ADD,
	GROUP_REMOVE
};

struct source_ops {
	/* Optional, and called under the lock: for groups that are loaded on demand. */
	int (*load)(struct gputap_source *source);
	/* If there is no group of that name, this sets *group to NULL and has loaded all groups. */
	int (*find)(struct gputap_source *source, const char *name, struct gputap_group **group);
	uint32_t (*faults)(const struct gputap_source *source, const char *const **faults);

	/* Optional: for user groups. The first two are called under the lock. */
	int (*create)(struct gputap_source *source, const char *name, uint32_t sampling,
		      struct gputap_group **group);
	int (*change)(struct gputap_group *group, enum group_change change,
		      struct gputap_metric *metric);
	void (*destroy)(struct gputap_group *group);

	int (*calculate)(const struct gputap_group *group, const struct gputap_calculate_opts *opts,
			 const void *data, size_t bytes, size_t *count, union gputap_value *values);
};

struct stall_source {
	struct gputap_source source;
	struct gputap_group group, *group_list;
	struct gputap_metric metrics[1 + GPUTAP_STALL_COUNTS];
	struct gputap_metric *metric_list[1 + GPUTAP_STALL_COUNTS];
	struct stall_caps caps;
	char problem[GPUTAP_MESSAGE_BYTES];
};

enum {
	DEVICE_STALL,
	DEVICE_OA,
	DEVICE_SOURCES
};

struct gputap_device {
	struct gputap_device_info info;
	struct gpu gpu;
	struct stall_source stall;
	struct gputap_source *sources[DEVICE_SOURCES];
	struct counter_list counters;
	pthread_mutex_t lock; /* guards its sources and counters; all else is fixed once open */
};

/*
 * For a public call that returns a list of @total items (see gputap.h). Updates *@count, and
 * returns how many items to fill in, or a negative errno.
 */
int list_begin(uint32_t *count, const void *items, uint32_t total);

/* claim.c. Reserve the unit of an active @group for one streamer, and give it back. */
int group_claim(struct gputap_device *device, struct gputap_group *group);
void group_unclaim(struct gputap_group *group);
/* The same for queries, which take the main unit, and choose its active group themselves. */
int source_claim(struct gputap_source *source, struct gputap_group **was_active);
void source_set_active(struct gputap_source *source, struct gputap_group *group);
void source_unclaim(struct gputap_source *source, struct gputap_group *was_active);
/* -EAGAIN if the group was changed and not closed since. The caller holds the source's lock. */
int group_check_closed(const struct gputap_group *group);
/* Keep a closed group from being changed or destroyed, and allow that again. */
int group_hold(struct gputap_group *group);
void group_release(struct gputap_group *group);

/* group.c. Fill in source->groups. */
int source_load(struct gputap_source *source);
/*
 * Calls @fn for each tile chunk of @data. With @tiles 0, @data is bare records: one call for all.
 */
int walk_chunks(const unsigned char *data, size_t bytes, uint32_t tiles, uint32_t record_bytes,
		int (*fn)(void *context, uint32_t tile, const unsigned char *data, size_t bytes),
		void *context);

/* oa-source.c. NULL if memory is short; any other failure becomes the source's status. */
struct gputap_source *oa_source_create(struct gputap_device *device, const char *folder);
void oa_source_free(struct gputap_source *source);
const struct oa_caps *oa_source_caps(const struct gputap_source *source);
/* The GPU's graphics version, times 100. */
uint32_t oa_source_version(const struct gputap_source *source);
/* NULL if the device's file has no set of that UUID. */
const char *oa_set_name(struct gputap_device *device, const uint8_t uuid[16]);

/* oa-group.c. The registers of a closed OA group. */
const struct oa_config *oa_group_config(const struct gputap_group *group);

/* stall-source.c */
void stall_source_init(struct gputap_device *device);
/* The hardware overflows that the records of one read flag. */
uint64_t stall_source_overflows(const struct gputap_source *source, const void *data,
				size_t records);

/* stall-calculate.c */
int stall_calculate(const struct gputap_group *group, const struct gputap_calculate_opts *opts,
		    const void *data, size_t bytes, size_t *count, union gputap_value *values);

#endif /* GPUTAP_METRIC_MODEL_H */
