/* SPDX-License-Identifier: MIT */
/*
 * Devices, and their sources, groups and metrics. A source is a hardware unit that can be sampled,
 * a metric is a value that it measures, and a group is a list of metrics that are measured
 * together. Include gputap.h, which has the conventions for errors and lists.
 */
#ifndef GPUTAP_GROUPS_H
#define GPUTAP_GROUPS_H

#include <gputap/records.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_device;
struct gputap_source;
struct gputap_group;
struct gputap_metric;

/*
 * Devices
 */

/* A PCI address, such as "0000:03:00.0". */
struct gputap_address {
	char text[16];
};

struct gputap_device_info {
	size_t size;
	struct gputap_address address;
	const char *name; /* the GPU's family, such as "Lunar Lake" */
	const char *driver; /* "" if none is bound */
	const char *node; /* the render node; "" if there is none */
	uint32_t pci_id;
	uint32_t tiles;
};

/*
 * Lists the @addresses of this machine's GPUs, in rising order. They are all Intel GPUs, with or
 * without a driver, and those that amdgpu drives.
 */
int gputap_device_list(uint32_t *count, struct gputap_address *addresses);
/*
 * Opens the GPU @name as @device. @name is a PCI address, with or without its domain, or a DRM node
 * ("card0", "/dev/dri/renderD128"). A GPU that cannot be sampled opens too: the status and problem
 * of its sources say why not. Returns 0, or -ENODEV if there is no such GPU.
 */
int gputap_device_open(const char *name, struct gputap_device **device);

struct gputap_device_opts {
	size_t size;
	/* A folder of metric XML, or one file. Default: $GPUTAP_METRICS, or the installed folder. */
	const char *metrics_dir;
};

/* As gputap_device_open(), with options. @opts may be NULL. */
int gputap_device_open_opts(const char *name, const struct gputap_device_opts *opts,
			    struct gputap_device **device);
/* Frees @device and its remaining user groups. Close its streamers first. */
void gputap_device_close(struct gputap_device *device);
/* Returns the description of @device. */
const struct gputap_device_info *gputap_device_info(const struct gputap_device *device);

/*
 * Sources, groups and metrics. Their handles stay the same until the device is closed. Listing
 * them opens no stream and needs no privilege.
 */

#define GPUTAP_SAMPLING_TIME (1u << 0)
#define GPUTAP_SAMPLING_EVENT (1u << 1)

/* The source of execution unit (EU) stall samples, and its only group. */
#define GPUTAP_STALL_SOURCE "stall"
#define GPUTAP_STALL_GROUP "EuStallSampling"
/*
 * The source of observation architecture (OA) counters. It has a group for each metric set, and
 * reads their XML file when a group is first asked for.
 */
#define GPUTAP_OA_SOURCE "oa"

enum gputap_unit {
	GPUTAP_UNIT_STALL = 1,
	GPUTAP_UNIT_OA = 2,
};

struct gputap_source_info {
	size_t size;
	const char *name;
	const char *description;
	uint32_t unit; /* enum gputap_unit */
	int32_t status; /* 0, or the negative errno that makes the source unavailable */
	const char *problem; /* cause and remedy of a non-zero status, else "" */
	uint32_t layout; /* enum gputap_layout; for OA, the GPU's usual enum gputap_oa_format */
	uint32_t period_count;
	/*
	 * The sampling periods, in rising order. For OA, all are too short for a counter to wrap
	 * twice.
	 */
	const uint64_t *period_cycles;
	/*
	 * Cycles per second: the GPU's highest frequency (0 if unknown), or for OA the timestamp's.
	 */
	uint64_t clock_hz;
};

/* The properties that only OA groups have. */
struct gputap_oa_info {
	size_t size;
	const char *set; /* the metric set that programs the hardware; "" for an empty user group */
	const char *uuid_text; /* of that set's register configuration */
	uint8_t uuid[16];
	uint32_t format; /* enum gputap_oa_format */
	uint32_t graphics_version; /* times 100, such as 1255 */
	uint64_t timestamp_hz; /* of the timestamps in its reports */
	const struct gputap_oa_device *device;
};

struct gputap_group_info {
	size_t size;
	const char *name;
	const char *description;
	uint32_t sampling; /* GPUTAP_SAMPLING_* */
	uint32_t domain; /* one group of a domain can be active at a time */
	uint32_t metric_count;
	uint32_t predefined; /* 0 for a user group, from gputap_source_create_group() */
};

enum gputap_metric_type {
	GPUTAP_METRIC_IP = 1,
	GPUTAP_METRIC_EVENT = 2,
	GPUTAP_METRIC_DURATION = 3,
	GPUTAP_METRIC_THROUGHPUT = 4,
	GPUTAP_METRIC_RATIO = 5,
};

enum gputap_value_type {
	GPUTAP_VALUE_U64 = 1,
	GPUTAP_VALUE_DOUBLE = 2,
};

union gputap_value {
	uint64_t u64;
	double f64;
};

struct gputap_metric_info {
	size_t size;
	const char *name;
	const char *description;
	const char *component;
	const char *unit;
	uint32_t type; /* enum gputap_metric_type */
	uint32_t value_type; /* enum gputap_value_type */
};

/* Lists the sources of @device, including those that are unavailable. */
int gputap_device_sources(struct gputap_device *device, uint32_t *count,
			  struct gputap_source **sources);
/*
 * Finds the source called @name. Returns 0, -ENOENT, or the source's status if it is unavailable.
 */
int gputap_device_find_source(struct gputap_device *device, const char *name,
			      struct gputap_source **source);
/* Lists the predefined groups of all available sources of @device. */
int gputap_device_groups(struct gputap_device *device, uint32_t *count,
			 struct gputap_group **groups);
/*
 * Finds the predefined group called exactly @name, if it offers one of the GPUTAP_SAMPLING_* bits
 * in @sampling. Returns 0, -ENOENT, or the error that makes the group's definition unusable.
 */
int gputap_device_find_group(struct gputap_device *device, const char *name, uint32_t sampling,
			     struct gputap_group **group);
/*
 * Makes the @count @groups the active ones of @device, in place of all others. The hardware is
 * programmed on first use. A failure changes nothing: -EINVAL for two groups of one domain or one
 * of another device, -EAGAIN for a user group that is not closed, and -EBUSY if a streamer uses a
 * group that the new list lacks.
 */
int gputap_device_activate(struct gputap_device *device, uint32_t count,
			   struct gputap_group *const *groups);

/* Returns the description of @source. */
const struct gputap_source_info *gputap_source_info(const struct gputap_source *source);
/* Lists the predefined groups of @source. */
int gputap_source_groups(struct gputap_source *source, uint32_t *count,
			 struct gputap_group **groups);
/* Lists @messages, one for each faulty group of @source, with the file, line and fault. */
int gputap_source_faults(struct gputap_source *source, uint32_t *count, const char **messages);
/*
 * Creates an empty user group called @name, for the GPUTAP_SAMPLING_* bits in @sampling. Returns 0,
 * -EINVAL for a bad name or sampling, or -EOPNOTSUPP for the stall source, which has no user
 * groups.
 */
int gputap_source_create_group(struct gputap_source *source, const char *name, uint32_t sampling,
			       struct gputap_group **group);

/*
 * Sets @group to the stall group of @layout. It has no device, so it serves only to calculate. It
 * need not be freed. Returns 0, or -EINVAL for an unknown layout.
 */
int gputap_group_from_layout(enum gputap_layout layout, struct gputap_group **group);
/*
 * Opens an OA source with no device, for the GPU that @variables describes. Its groups can
 * calculate, but cannot be activated. @path is an XML file, a folder to choose one from, or NULL
 * for the default of gputap_device_opts.metrics_dir. Returns 0, -EOPNOTSUPP for a GPU with no known
 * metric sets unless @path is a file, or the error of accessing the file.
 */
int gputap_source_open_oa(const struct gputap_oa_device *variables, const char *path,
			  struct gputap_source **source);
/* Frees a source from gputap_source_open_oa(), and its groups. Does nothing for other sources. */
void gputap_source_close(struct gputap_source *source);
/* As gputap_device_find_group(), within one source. The message suggests similar names. */
int gputap_source_find_group(struct gputap_source *source, const char *name, uint32_t sampling,
			     struct gputap_group **group);
/*
 * Finds the metric called exactly @name. Returns 0, or -ENOENT with similar names in the message.
 */
int gputap_group_find_metric(struct gputap_group *group, const char *name,
			     struct gputap_metric **metric);
/* Returns the OA details of @group, or NULL if it is not an OA group. */
const struct gputap_oa_info *gputap_group_oa_info(const struct gputap_group *group);
/*
 * Sets @text to the metrics, equations and device variables of an OA group. Free it with free().
 * Returns 0, or -EINVAL if @group is empty or not OA.
 */
int gputap_group_save(const struct gputap_group *group, char **text);
/*
 * Creates a user group with no device from @bytes of such @text. It is named after the set of its
 * first metric. Free it with gputap_group_destroy(). Returns 0, or -EINVAL for malformed text.
 */
int gputap_group_restore(const char *text, size_t bytes, struct gputap_group **group);
/* These return the description of @group, and its source. */
const struct gputap_group_info *gputap_group_info(const struct gputap_group *group);
struct gputap_source *gputap_group_source(const struct gputap_group *group);
/* Lists the metrics of @group, in the order of the values in a calculated row. */
int gputap_group_metrics(struct gputap_group *group, uint32_t *count,
			 struct gputap_metric **metrics);

/*
 * Changing a user group. These four return -EOPNOTSUPP for a predefined group, and -EBUSY for one
 * that is active or in a slot of queries.
 */

/* Ends a series of changes, so that @group can be activated. -EAGAIN if it is empty. */
int gputap_group_close(struct gputap_group *group);
/*
 * Appends @metric to @group, unless it is there already. -EINVAL if it is from another source, or
 * needs another register configuration than the group's other metrics.
 */
int gputap_group_add_metric(struct gputap_group *group, struct gputap_metric *metric);
/* Removes @metric from @group, if it is there. */
int gputap_group_remove_metric(struct gputap_group *group, struct gputap_metric *metric);
/* Frees @group. */
int gputap_group_destroy(struct gputap_group *group);

/* These return the description of @metric, and its source. */
const struct gputap_metric_info *gputap_metric_info(const struct gputap_metric *metric);
struct gputap_source *gputap_metric_source(const struct gputap_metric *metric);

enum gputap_calculation {
	GPUTAP_CALCULATE_VALUES = 0,
	GPUTAP_CALCULATE_MAX = 1, /* the most that each value could be; OA only */
};

struct gputap_calculate_opts {
	size_t size;
	uint32_t calculation; /* enum gputap_calculation */
	uint32_t tiles; /* 0 if the data is bare records; for chunks, the number of tiles */
	size_t *tile_counts; /* if set, receives the number of values of each of those tiles */
	uint64_t *overflows; /* if set, receives the hardware overflows that the records flag */
};

/*
 * Turns the records in @data into rows of @values, with one value for each metric of @group. Stall
 * data gives a row for each IP, in rising order, and OA data one for each pair of consecutive
 * reports. Chunks give the rows of tile 0, then those of tile 1, and so on. @count and @values
 * follow the convention for lists, and count values, not rows. @opts may be NULL. Returns 0,
 * -EINVAL for malformed data, or -EOPNOTSUPP for GPUTAP_CALCULATE_MAX on stall data.
 */
int gputap_group_calculate(const struct gputap_group *group,
			   const struct gputap_calculate_opts *opts, const void *data, size_t bytes,
			   size_t *count, union gputap_value *values);

/*
 * Calculates one row of an OA group from @deltas. @values must have room for the group's
 * metric_count. Returns 0, -EINVAL if @group is not OA, or -ENODATA if @deltas has no pair.
 */
int gputap_group_evaluate(const struct gputap_group *group, const struct gputap_oa_deltas *deltas,
			  union gputap_value *values);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_GROUPS_H */
