/* SPDX-License-Identifier: MIT */
/*
 * Counters: the perf events of xe, i915 and amdgpu, and amdgpu's gpu_metrics. A counter belongs to
 * one thread at a time. Listing needs no privilege; starting a perf event does.
 */
#ifndef GPUTAP_COUNTERS_H
#define GPUTAP_COUNTERS_H

#include <gputap/groups.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_counter;

#define GPUTAP_COUNTERS_ENGINE "engine"
#define GPUTAP_COUNTERS_GT "gt" /* frequency, sleep and interrupts */
#define GPUTAP_COUNTERS_XGMI "xgmi" /* Vega20: NOPs, requests, responses and beats */
#define GPUTAP_COUNTERS_XGMI_DATA_OUT "xgmi-data-out" /* Vega20 and Arcturus */
#define GPUTAP_COUNTERS_XGMI_METRICS "xgmi-metrics" /* MI300 and later, from gpu_metrics */

/* What a counter did in one interval. Readings add up, field by field, to that of a longer one. */
struct gputap_reading {
	uint64_t value; /* the rise, as the driver counts it */
	uint64_t base; /* the divisor of a ratio or a mean, else 0 */
	uint64_t enabled_ns;
	uint64_t running_ns; /* less if it shared its hardware; 0 if it was not counted */
};

enum gputap_conversion {
	GPUTAP_CONVERT_TOTAL = 1, /* scale * value * enabled_ns / running_ns */
	GPUTAP_CONVERT_RATE = 2, /* scale * value for each second of running_ns */
	GPUTAP_CONVERT_RATIO = 3, /* scale * value / base */
	GPUTAP_CONVERT_MEAN = 4, /* the same, where each read takes one sample: read often */
};

/* One of the few that give an overview of the device. */
#define GPUTAP_COUNTER_DEFAULT (1u << 0)

struct gputap_counter_info {
	size_t size;
	const char *name; /* such as "rcs0-busy"; no two of a device have the same */
	const char *description;
	const char *group; /* GPUTAP_COUNTERS_*; "" for one in perf's spelling */
	const char *unit; /* after conversion: "%", "MHz", "B/s", "1/s"; "" for a plain count */
	const char *event; /* what `perf stat -e` takes for it; "" if it is no perf event */
	struct gputap_address device; /* "" for a PMU that is not a GPU's */
	uint32_t flags; /* GPUTAP_COUNTER_* */
	uint32_t conversion; /* enum gputap_conversion */
	double scale;
};

/*
 * The device's counters: those of @group, or all if that is NULL. -EOPNOTSUPP, with the cause, if
 * it has none such. The first call that succeeds reads sysfs, and later ones give the same.
 */
int gputap_device_counters(struct gputap_device *device, const char *group, uint32_t *count,
			   const struct gputap_counter_info **counters);
/* The counter of that name, in any letter case, or -ENOENT with near names in the message. */
int gputap_device_find_counter(struct gputap_device *device, const char *name,
			       const struct gputap_counter_info **counter);
/* 0 if this process could start the device's counters; else the error that a start would give. */
int gputap_device_check_counters(struct gputap_device *device);
/* The hardware counters that nobody uses now. -EOPNOTSUPP where the driver has no such limit. */
int gputap_device_free_counters(struct gputap_device *device, uint32_t *count);

/*
 * @name is that of one of the device's counters, or an event of any PMU in perf's spelling:
 * "pmu/event/", "pmu/term=value,.../" or "pmu/event,term=value/". For these @device is not used and
 * may be NULL, and the unit is perf's. Nothing is opened yet. A counter may outlive its device.
 */
int gputap_counter_create(struct gputap_device *device, const char *name,
			  struct gputap_counter **counter);
void gputap_counter_destroy(struct gputap_counter *counter);
const struct gputap_counter_info *gputap_counter_info(const struct gputap_counter *counter);
/*
 * Either may be repeated, and a stopped counter can start again. The kernel's refusal is passed on:
 * -EACCES for no right to count. A stop or a read before the first start gives -EBADF.
 */
int gputap_counter_start(struct gputap_counter *counter);
int gputap_counter_stop(struct gputap_counter *counter);
/*
 * What was counted since the previous read, or since the first start, in one system call. Time
 * spent stopped is left out. A failed read loses nothing.
 */
int gputap_counter_read(struct gputap_counter *counter, struct gputap_reading *reading);

/*
 * A reading, or a sum of readings, in its counter's unit. Needs no device: keep `conversion` and
 * `scale` with the readings. -ENODATA if nothing was measured, which differs from 0.
 */
int gputap_reading_convert(const struct gputap_reading *reading, enum gputap_conversion conversion,
			   double scale, double *value);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_COUNTERS_H */
