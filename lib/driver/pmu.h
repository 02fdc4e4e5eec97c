/* SPDX-License-Identifier: MIT */
/*
 * A PMU (performance monitoring unit) of perf: its folder in sysfs, and its events. Every failure
 * sets the thread's error message.
 */
#ifndef GPUTAP_DRIVER_PMU_H
#define GPUTAP_DRIVER_PMU_H

#include <stddef.h>

#include "decode/pmu.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define PMU_NAME_BYTES 64
#define PMU_UNIT_BYTES 32
/* The longest list of terms, or other text in a file, with its NUL. */
#define PMU_TEXT_BYTES 256

struct pmu {
	char name[PMU_NAME_BYTES];
	uint32_t type;
	int cpu;
};

struct pmu_event {
	uint64_t config[PMU_FIELDS];
	/* What perf multiplies the count by, and prints after it. */
	double scale;
	char unit[PMU_UNIT_BYTES];
};

/* pmu-sysfs.c. Names match in any letter case. The message of -ENOENT suggests similar names. */
bool pmu_exists(const char *name);
bool pmu_has_event(const struct pmu *pmu, const char *name);
int pmu_init(const char *name, struct pmu *pmu);
int pmu_read_format(const struct pmu *pmu, const char *term, struct pmu_format *format);
/* @terms is the text between the slashes in perf's syntax, "pmu/terms/". */
int pmu_encode(const struct pmu *pmu, const char *terms, struct pmu_event *event);
/* Call @fn with the name of each event, in natural order, until it returns non-zero. */
int pmu_walk_events(const struct pmu *pmu,
		    int (*fn)(const struct pmu *pmu, const char *name, void *context),
		    void *context);

/* The event is never multiplexed. If it has no hardware counter, read() returns 0 bytes. */
#define PMU_OPEN_PINNED (1u << 0)
/* A read gives the values of all the events in its group. */
#define PMU_OPEN_GROUP (1u << 1)

/*
 * pmu-open.c. Returns the fd of a disabled event. If @leader is not -1, the event joins that
 * event's group, and is enabled with it.
 */
int pmu_open(const struct pmu *pmu, const struct pmu_event *event, int leader, unsigned int flags);

#endif /* GPUTAP_DRIVER_PMU_H */
