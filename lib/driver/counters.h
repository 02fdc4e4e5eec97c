/* SPDX-License-Identifier: MIT */
/* The counters that each driver offers. Every failure here leaves a message. */
#ifndef GPUTAP_DRIVER_COUNTERS_H
#define GPUTAP_DRIVER_COUNTERS_H

#include "decode/gpu_metrics.h"
#include "driver/driver.h"
#include "driver/pmu.h"

#define COUNTER_NAME_BYTES 256
#define COUNTER_TEXT_BYTES (PMU_NAME_BYTES + PMU_TEXT_BYTES + 2)

#define BUSY_DESCRIPTION "The share of time in which the engine runs work"
#define SLEEP_DESCRIPTION "The share of time in which the GT sleeps"
#define UNKNOWN_DESCRIPTION "An event that is newer than this release of gputap"

enum counter_kind {
	COUNTER_EVENT, /* a perf event with a running total */
	COUNTER_PAIR, /* two that are read together; the second is the base */
	COUNTER_SAMPLE, /* one whose total gains the present level at each update */
	COUNTER_SHARED, /* one that needs one of a card's few counters, and restarts with it */
	COUNTER_METRICS, /* an accumulator in gpu_metrics */
	COUNTER_KINDS,
};

/* All that it takes to run a counter. After a move, counter_spec_settle() mends the pointers. */
struct counter_spec {
	struct gputap_counter_info info;
	enum counter_kind kind;
	struct pmu pmu;
	struct pmu_event events[2];
	enum xgmi_direction direction; /* these two for COUNTER_METRICS */
	uint32_t link;
	const char *unit; /* NULL for that of the first event */
	char name[COUNTER_NAME_BYTES];
	char description[COUNTER_TEXT_BYTES];
	char spelling[2 * COUNTER_TEXT_BYTES + 2];
};

struct counter_list {
	const struct gpu *gpu;
	struct counter_spec *specs;
	uint32_t count;
};

/* How the events that match a pattern are shown. */
struct counter_style {
	const char *pattern;
	const char *description;
	const char *group;
	const char *unit; /* NULL keeps perf's unit and scale */
	double scale;
	enum gputap_conversion conversion;
	uint32_t flags;
};

struct counter_driver {
	const char *name;
	/* Adds at least one, or fails. */
	int (*list)(struct counter_list *list);
	bool (*owns)(const struct gpu *gpu, const char *pmu);
	/* Optional: set the kind of an event that the user spelled out. */
	void (*classify)(struct counter_spec *spec);
};

extern const struct counter_driver xe_counters;
extern const struct counter_driver i915_counters;
extern const struct counter_driver amdgpu_counters;

/* counters.c. The caller frees list->specs, which is NULL after a failure. */
int gpu_list_counters(const struct gpu *gpu, struct counter_list *list);
/* The event @terms of any PMU, with perf's unit. */
int counter_spec_spell(const char *name, const char *terms, struct counter_spec *spec);
void counter_spec_settle(struct counter_spec *spec);

/* For the drivers. A new spec is valid until the next; NULL if memory ran out. */
struct counter_spec *counter_list_add(struct counter_list *list, const char *name,
				      const struct counter_style *style);
int counter_spec_encode(struct counter_spec *spec, const struct pmu *pmu, const char *terms);
/* Add each event of a PMU, in the first style that matches. The last must match all. */
int counter_list_add_pmu(struct counter_list *list, const char *name, enum counter_kind kind,
			 const struct counter_style *styles);
/* The driver's name and the PCI address, as Intel's drivers join them. */
void gpu_pmu_name(const struct gpu *gpu, char name[PMU_NAME_BYTES]);

/* amdgpu.c */
int amdgpu_free_counters(const struct gputap_address *address, uint32_t *count);
int amdgpu_open_metrics(const struct gputap_address *address);
/* One system call. */
int amdgpu_read_metrics(const struct gputap_address *address, int fd, struct gpu_metrics *metrics);
/* The file of an accumulator that has no value. */
int amdgpu_fail_absent(const struct gputap_address *address);

/* pmu_sysfs.c: the trimmed text of a small file. -EINVAL if it is too long or not text. */
int sysfs_read_text(const char *path, char *text, size_t size);

#endif /* GPUTAP_DRIVER_COUNTERS_H */
