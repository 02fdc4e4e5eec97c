/* SPDX-License-Identifier: MIT */
/*
 * Counters: engine use, frequencies and link traffic, from the perf events of xe, i915 and amdgpu
 * and from amdgpu's file gpu_metrics. Listing needs no privilege; starting a perf event does.
 *
 * A counter belongs to one thread at a time. A call that fails returns a negative errno, and
 * gputap_last_error() then gives the cause.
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

/* What was counted in one interval. Add readings field by field to get a longer interval's. */
struct gputap_reading {
	uint64_t value; /* the increase of the driver's raw count */
	uint64_t base; /* the divisor of a ratio or a mean, else 0 */
	uint64_t enabled_ns; /* how long the counter was started */
	uint64_t running_ns; /* how much of that it counted: less if it was multiplexed */
};

/* How gputap_reading_convert() turns a reading into a value. */
enum gputap_conversion {
	GPUTAP_CONVERT_TOTAL = 1, /* scale * value * enabled_ns / running_ns */
	GPUTAP_CONVERT_RATE = 2, /* scale * value for each second of running_ns */
	GPUTAP_CONVERT_RATIO = 3, /* scale * value / base */
	GPUTAP_CONVERT_MEAN = 4, /* as RATIO, but each read is one sample, so read often */
};

/* The counter is one of the few that give an overview of the device. */
#define GPUTAP_COUNTER_DEFAULT (1u << 0)
/* The GPU has SR-IOV virtual functions, and the counter leaves out their work. */
#define GPUTAP_COUNTER_HOST_ONLY (1u << 1)

struct gputap_counter_info {
	size_t size;
	const char *name; /* such as "rcs0-busy"; no two of a device have the same */
	const char *description;
	const char *group; /* GPUTAP_COUNTERS_*; "" for one created in perf's syntax */
	const char *unit; /* after conversion: "%", "MHz", "B/s", "1/s"; "" for a plain count */
	const char *event; /* what `perf stat -e` takes for it; "" if it is no perf event */
	struct gputap_address device; /* "" for a PMU that is not a GPU's */
	uint32_t flags; /* GPUTAP_COUNTER_* */
	uint32_t conversion; /* enum gputap_conversion */
	double scale;
};

/*
 * List the counters of @device in @group (GPUTAP_COUNTERS_*), or all if @group is NULL. If *@count
 * is 0, it receives their number. Otherwise up to *@count pointers are stored in @counters, and
 * *@count receives how many. They are valid until the device is closed.
 *
 * Returns 0, or -EOPNOTSUPP if the device has no such counters.
 */
int gputap_device_counters(struct gputap_device *device, const char *group, uint32_t *count,
			   const struct gputap_counter_info **counters);
/*
 * Find the counter of @device that is called @name, in any letter case, and store it in @counter.
 * The "-gt0" at the end of a name can be left out.
 *
 * Returns 0, or -ENOENT with similar names in the message.
 */
int gputap_device_find_counter(struct gputap_device *device, const char *name,
			       const struct gputap_counter_info **counter);
/* Returns 0 if this process may start the counters of @device, or else the error of a start. */
int gputap_device_check_counters(struct gputap_device *device);
/*
 * Store in @count how many hardware counters of @device are unused now. This frees nothing.
 *
 * Returns 0, or -EOPNOTSUPP if the driver sets no limit on counters.
 */
int gputap_device_free_counters(struct gputap_device *device, uint32_t *count);

/*
 * Create a stopped counter. Nothing is opened yet, and the counter may outlive @device.
 *
 * @name is one of the device's counters, or an event of any PMU (performance monitoring unit) in
 * perf's syntax: "pmu/event/", "pmu/term=value,.../" or "pmu/event,term=value/". For that syntax
 * @device is not used and may be NULL, and the unit of measure is perf's.
 *
 * Returns 0 and stores the new counter in @counter; -ENOENT if there is no such counter, PMU or
 * event; or -EINVAL for a bad term.
 */
int gputap_counter_create(struct gputap_device *device, const char *name,
			  struct gputap_counter **counter);
/* Stop and free @counter, which may be NULL. */
void gputap_counter_destroy(struct gputap_counter *counter);
/* Returns the description of @counter, which is valid until it is destroyed. */
const struct gputap_counter_info *gputap_counter_info(const struct gputap_counter *counter);
/*
 * Start counting, also after a stop. Does nothing if @counter is started.
 *
 * Returns 0, or the kernel's error: -EACCES if the caller has no right to count.
 */
int gputap_counter_start(struct gputap_counter *counter);
/*
 * Stop counting. Does nothing if @counter is stopped.
 *
 * Returns 0, -EBADF if it has never been started, or the kernel's error.
 */
int gputap_counter_stop(struct gputap_counter *counter);
/*
 * Store in @reading what was counted since the previous read, or since the first start. Time spent
 * stopped is left out. This takes one system call.
 *
 * Returns 0, -EBADF if @counter has never been started, or -ENODEV or -EIO if its GPU has gone.
 * After a failure, the next read includes what this one would have given.
 */
int gputap_counter_read(struct gputap_counter *counter, struct gputap_reading *reading);

/*
 * Convert @reading, or a sum of readings, to its counter's unit of measure, and store it in @value.
 * @conversion and @scale come from gputap_counter_info; with them, no device is needed.
 *
 * Returns 0, -ENODATA if nothing was measured (which is not a value of 0), or -EINVAL for an
 * unknown conversion.
 */
int gputap_reading_convert(const struct gputap_reading *reading, enum gputap_conversion conversion,
			   double scale, double *value);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_COUNTERS_H */
