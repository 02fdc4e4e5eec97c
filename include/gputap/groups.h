/* SPDX-License-Identifier: MIT */
/* Devices, and their sources, groups and metrics. */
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

/* This machine's GPUs in order of address: Intel's, with or without a driver, and amdgpu's. */
int gputap_device_list(uint32_t *count, struct gputap_address *addresses);
/*
 * @name is a PCI address, with or without its domain, or a DRM node ("card0",
 * "/dev/dri/renderD128"). A GPU that cannot be sampled opens too: its sources say why not.
 */
int gputap_device_open(const char *name, struct gputap_device **device);

struct gputap_device_opts {
	size_t size;
	/* The folder of metric XML. Default: $GPUTAP_METRICS, or else the installed one. */
	const char *metrics_dir;
};

int gputap_device_open_opts(const char *name, const struct gputap_device_opts *opts,
			    struct gputap_device **device);
/* Close the device's streamers first. User groups that are left are destroyed with it. */
void gputap_device_close(struct gputap_device *device);
const struct gputap_device_info *gputap_device_info(const struct gputap_device *device);

/*
 * Sources, groups and metrics. Their handles stay the same until the device is closed. Listing
 * them opens no stream and needs no privilege.
 */

#define GPUTAP_SAMPLING_TIME (1u << 0)
#define GPUTAP_SAMPLING_EVENT (1u << 1)

/* The stall source's name, and that of its one group. */
#define GPUTAP_STALL_SOURCE "stall"
#define GPUTAP_STALL_GROUP "EuStallSampling"
/* The OA source has a group for each metric set. It reads the XML when they are first asked for. */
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
	const char *problem; /* cause and cure of a non-zero status, else "" */
	uint32_t layout; /* enum gputap_layout; for OA, the GPU's usual enum gputap_oa_format */
	uint32_t period_count;
	/* The periods on offer, rising. For OA they end before a counter could wrap unseen. */
	const uint64_t *period_cycles;
	/* Converts periods: the highest GPU frequency, or 0 if unknown; for OA, the timestamp's. */
	uint64_t clock_hz;
};

/* What an OA group has beyond gputap_group_info. */
struct gputap_oa_info {
	size_t size;
	const char *set; /* the metric set whose registers serve it; "" for an empty user group */
	const char *uuid_text; /* of those registers */
	uint8_t uuid[16];
	uint32_t format; /* enum gputap_oa_format */
	uint32_t graphics_version; /* times 100, such as 1255 */
	uint64_t timestamp_hz; /* of its unit */
	const struct gputap_oa_device *device;
};

struct gputap_group_info {
	size_t size;
	const char *name;
	const char *description;
	uint32_t sampling; /* GPUTAP_SAMPLING_* */
	uint32_t domain; /* one group of a domain can be active at a time */
	uint32_t metric_count;
	uint32_t predefined;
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

/* Every source, the unavailable ones too. */
int gputap_device_sources(struct gputap_device *device, uint32_t *count,
			  struct gputap_source **sources);
/* The source of that name; if it is unavailable, its status and problem are the error. */
int gputap_device_find_source(struct gputap_device *device, const char *name,
			      struct gputap_source **source);
/* The groups of the available sources. */
int gputap_device_groups(struct gputap_device *device, uint32_t *count,
			 struct gputap_group **groups);
/* The group of exactly that name that offers @sampling, or -ENOENT. */
int gputap_device_find_group(struct gputap_device *device, const char *name, uint32_t sampling,
			     struct gputap_group **group);
/*
 * Replace the device's list of active groups; the hardware is programmed on first use. Changes
 * nothing if it fails: -EINVAL for two groups of one domain or one of another device, -EBUSY if
 * a streamer uses a group that the new list lacks.
 */
int gputap_device_activate(struct gputap_device *device, uint32_t count,
			   struct gputap_group *const *groups);

const struct gputap_source_info *gputap_source_info(const struct gputap_source *source);
int gputap_source_groups(struct gputap_source *source, uint32_t *count,
			 struct gputap_group **groups);
/* For each group that is missing from that list since its definition is faulty: place and cause. */
int gputap_source_faults(struct gputap_source *source, uint32_t *count, const char **messages);
/* Make an empty user group. -EOPNOTSUPP from a source that has none, as the stall source. */
int gputap_source_create_group(struct gputap_source *source, const char *name, uint32_t sampling,
			       struct gputap_group **group);

/* The predefined stall group of a layout, with no device: it calculates, and nothing more. */
int gputap_group_from_layout(enum gputap_layout layout, struct gputap_group **group);
/*
 * An OA source with no device, for a GPU that @variables describes: its groups calculate, and
 * cannot be activated. @path is an XML file, a folder to choose one from, or NULL as in
 * gputap_device_opts. Closing it frees its groups.
 */
int gputap_source_open_oa(const struct gputap_oa_device *variables, const char *path,
			  struct gputap_source **source);
void gputap_source_close(struct gputap_source *source);
/* As gputap_device_find_group(), within one source. The message suggests near names. */
int gputap_source_find_group(struct gputap_source *source, const char *name, uint32_t sampling,
			     struct gputap_group **group);
/* The metric of exactly that name, or -ENOENT with near names in the message. */
int gputap_group_find_metric(struct gputap_group *group, const char *name,
			     struct gputap_metric **metric);
/* NULL for a group that is not OA. */
const struct gputap_oa_info *gputap_group_oa_info(const struct gputap_group *group);
/*
 * An OA group's metrics, equations and device variables as text, which the caller frees; and a
 * user group with no device made from such text, to be freed with gputap_group_destroy(). That one
 * is named after the set of its first metric.
 */
int gputap_group_save(const struct gputap_group *group, char **text);
int gputap_group_restore(const char *text, size_t bytes, struct gputap_group **group);
const struct gputap_group_info *gputap_group_info(const struct gputap_group *group);
struct gputap_source *gputap_group_source(const struct gputap_group *group);
int gputap_group_metrics(struct gputap_group *group, uint32_t *count,
			 struct gputap_metric **metrics);
/*
 * These four give -EOPNOTSUPP for a predefined group, and -EBUSY for an active one. A user group
 * takes metrics of its source that one register configuration can serve, else -EINVAL. It must be
 * closed after each change and before activation, and an empty one cannot be (-EAGAIN).
 */
int gputap_group_close(struct gputap_group *group);
int gputap_group_add_metric(struct gputap_group *group, struct gputap_metric *metric);
int gputap_group_remove_metric(struct gputap_group *group, struct gputap_metric *metric);
int gputap_group_destroy(struct gputap_group *group);

const struct gputap_metric_info *gputap_metric_info(const struct gputap_metric *metric);
struct gputap_source *gputap_metric_source(const struct gputap_metric *metric);

enum gputap_calculation {
	GPUTAP_CALCULATE_VALUES = 0,
	GPUTAP_CALCULATE_MAX = 1, /* -EOPNOTSUPP for stall data */
};

struct gputap_calculate_opts {
	size_t size;
	uint32_t calculation; /* enum gputap_calculation */
	uint32_t tiles; /* 0: the data is bare records. Else it is chunks, of tiles below this */
	size_t *tile_counts; /* if set, receives the number of values of each of those tiles */
	uint64_t *overflows; /* if set, receives the hardware overflows that the records flag */
};

/*
 * Turn records into rows of values, one value for each metric of the group. Stall data gives a row
 * for each IP, in rising order, and OA data one for each pair of consecutive reports. Chunks give
 * such a set of rows for each tile, one after another.
 * @count and @values follow the convention for lists. @opts may be NULL.
 */
int gputap_group_calculate(const struct gputap_group *group,
			   const struct gputap_calculate_opts *opts, const void *data, size_t bytes,
			   size_t *count, union gputap_value *values);

/* One row of an OA group's values for a whole interval. -ENODATA if @deltas has no pair. */
int gputap_group_evaluate(const struct gputap_group *group, const struct gputap_oa_deltas *deltas,
			  union gputap_value *values);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_GROUPS_H */
