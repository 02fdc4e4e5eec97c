/* SPDX-License-Identifier: MIT */
/* The counters that each driver offers. Every failure sets the thread's error message. */
#ifndef GPUTAP_DRIVER_COUNTERS_H
#define GPUTAP_DRIVER_COUNTERS_H

#include "decode/gpu-metrics.h"
#include "driver/driver.h"
#include "driver/pmu.h"

#define COUNTER_NAME_BYTES 256
#define COUNTER_TEXT_BYTES (PMU_NAME_BYTES + PMU_TEXT_BYTES + 2)

#define BUSY_DESCRIPTION "The share of time in which the engine runs work"
#define SLEEP_DESCRIPTION "The share of time in which the GT sleeps"
#define UNKNOWN_DESCRIPTION "An event that is newer than this release of gputap"

enum counter_kind {
	COUNTER_EVENT, /* a perf event with a running total */
	COUNTER_PAIR, /* two perf events, read together; the second is the divisor */
	COUNTER_SAMPLE, /* a perf event that adds the current level to its total at each read */
	COUNTER_MULTIPLEXED, /* a perf event that must share a card's few hardware counters */
	COUNTER_METRICS, /* an accumulator in gpu_metrics */
	COUNTER_KINDS,
};

/*
 * Everything needed to run a counter. @info points into this struct, so call
 * counter_spec_fix_pointers() after copying or moving it.
 */
struct counter_spec {
	struct gputap_counter_info info;
	enum counter_kind kind;
	struct pmu pmu;
	struct pmu_event events[2];
	enum xgmi_direction direction; /* these two for COUNTER_METRICS */
	uint32_t link;
	const char *unit; /* of measure; NULL takes that of the first perf event */
	char name[COUNTER_NAME_BYTES];
	char description[COUNTER_TEXT_BYTES];
	char perf_syntax[2 * COUNTER_TEXT_BYTES + 2];
};

struct counter_list {
	const struct gpu *gpu;
	struct vector specs; /* struct counter_spec */
};

/* The description and conversion of the perf events whose names match a glob pattern. */
struct counter_template {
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
	/* Add the GPU's counters to @list. */
	int (*list)(struct counter_list *list);
	/* Whether the PMU of that name belongs to @gpu. */
	bool (*owns_pmu)(const struct gpu *gpu, const char *pmu);
	/* Optional: set the kind of a counter that the user gave in perf's syntax. */
	void (*classify)(struct counter_spec *spec);
};

extern const struct counter_driver xe_counters;
extern const struct counter_driver i915_counters;
extern const struct counter_driver amdgpu_counters;

/* counters.c. The caller frees list->specs, which is empty after a failure. */
int gpu_list_counters(const struct gpu *gpu, struct counter_list *list);
/* Fill in @spec for the perf event "@name/@terms/" of any PMU, with perf's unit and scale. */
int counter_spec_parse(const char *name, const char *terms, struct counter_spec *spec);
void counter_spec_fix_pointers(struct counter_spec *spec);
/* Whether a fall of its total corrects an earlier reading that was too high, and is no restart. */
bool counter_spec_can_fall_back(const struct counter_spec *spec);

/*
 * For the drivers' files. Appends a counter to @list, and returns it for the caller to complete. It
 * is valid until the next call. Returns NULL if memory ran out.
 */
struct counter_spec *counter_list_add(struct counter_list *list, const char *name,
				      const struct counter_template *template);
int counter_spec_encode(struct counter_spec *spec, const struct pmu *pmu, const char *terms);
/* Append a counter that is the ratio of two events, whose terms are @dividend and @divisor. */
int counter_list_add_pair(struct counter_list *list, const char *name,
			  const struct counter_template *template, const struct pmu *pmu,
			  const char *dividend, const char *divisor);
/* For such a counter of an engine's busy ticks and all its ticks. */
extern const struct counter_template busy_ticks_template;
/* Add each event of a PMU with the first template that matches. The last must match any name. */
int counter_list_add_pmu(struct counter_list *list, const char *name, enum counter_kind kind,
			 const struct counter_template *templates);
/* The name of an Intel GPU's PMU, such as xe_0000_03_00.0. */
void gpu_pmu_name(const struct gpu *gpu, char name[PMU_NAME_BYTES]);

/* amdgpu.c. Store the number of unused hardware counters. */
int amdgpu_free_counters(const struct gputap_address *address, uint32_t *count);
int amdgpu_open_metrics(const struct gputap_address *address);
/* Read and parse gpu_metrics, in one system call. */
int amdgpu_read_metrics(const struct gputap_address *address, int fd, struct gpu_metrics *metrics);
/* Set the message for a value that gpu_metrics marks as absent, and return -ENODATA. */
int amdgpu_fail_absent(const struct gputap_address *address);

/* pmu-sysfs.c: the trimmed text of a small file. -EINVAL if it is too long or not text. */
int sysfs_read_text(const char *path, char *text, size_t size);

#endif /* GPUTAP_DRIVER_COUNTERS_H */
