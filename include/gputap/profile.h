/* SPDX-License-Identifier: MIT */
/* Profiles: any number of captures as one set of rows. Include gputap-capture.h for it. */
#ifndef GPUTAP_PROFILE_H
#define GPUTAP_PROFILE_H

#include <gputap/binary.h>
#include <gputap/capture.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_profile;

/* What several captures hold counts once. */

/* Sum over hosts, devices or tiles, and leave that part of each row unknown. */
#define GPUTAP_PROFILE_SUM_HOSTS (1u << 0)
#define GPUTAP_PROFILE_SUM_DEVICES (1u << 1)
#define GPUTAP_PROFILE_SUM_TILES (1u << 2)

struct gputap_profile_row;

/* An info, slice, reading, gap or event as it is counted. All of it is valid during the call only. */
struct gputap_observation {
	size_t size;
	struct gputap_reader *reader;
	const struct gputap_item *item;
	int64_t clock_offset; /* add it to the item's times for those since the profile began */
	/* Of a stall slice. Their kernels live as long as the profile. */
	const struct gputap_profile_row *rows;
	size_t row_count;
};

/* A result other than 0 ends the load, which returns it. */
typedef int (*gputap_observe_fn)(void *context, const struct gputap_observation *observation);

struct gputap_profile_opts {
	size_t size;
	uint32_t flags; /* GPUTAP_PROFILE_* */
	uint32_t reserved;
	/* Code that the captures lack, or debug data for code that they have. Keep them open. */
	struct gputap_binary *const *binaries;
	size_t binary_count;
	/* These choose slices and readings, by where they end. Loss is that of whole captures. */
	const char *device; /* a PCI address, or its end */
	const char *phase;
	uint64_t from_ns; /* since the first capture began */
	uint64_t to_ns; /* 0: no limit */
	gputap_observe_fn observe;
	void *context;
};

/* The first four are as in gputap_profile_info. */
struct gputap_profile_counts {
	uint64_t records;
	uint64_t lost_records;
	uint64_t unmerged_records;
	uint64_t hardware_overflows;
	uint64_t lost_buffers; /* those of the overflows in which OA lost its whole buffer */
};

/* No count, here or in a row, is above INT64_MAX. Those at the start are of the stall streams. */
struct gputap_profile_info {
	size_t size;
	uint64_t records;
	uint64_t samples;
	uint64_t lost_records; /* missed by a recorder, and counted from no other */
	uint64_t unmerged_records; /* those of the lost that lie in slices which partly overlap */
	uint64_t hardware_overflows;
	uint64_t start_ns; /* on CLOCK_REALTIME, when the first capture began; 0 if unknown */
	uint64_t duration_ns; /* the wall time that records and readings span; 0 if unknown */
	size_t row_count;
	size_t stream_count;
	const struct gputap_capture_stream *const *streams; /* by unit, host, device and tile */
	size_t gap_count;
	const struct gputap_gap *const *gaps; /* those of a device that overlap are joined */
	size_t truncated_count;
	const char *const *damage; /* for each path, as gputap_reader_damage() gives it */
	size_t oa_stream_count; /* these come last in `streams` */
	size_t totals_count;
	uint64_t undefined_records; /* OA reports in no totals, as their description is lost */
	size_t counter_count;
	uint64_t repeated_readings; /* left out, as an earlier path has some of their time */
	struct gputap_profile_counts oa;
	size_t module_count; /* loads that the captures tell of */
};

struct gputap_profile_row {
	size_t size;
	const char *host; /* these three as in gputap_capture_stream */
	const char *device;
	uint32_t tile;
	uint32_t measured; /* bit N is set if the hardware has count N */
	uint64_t samples; /* the sum of the counts */
	struct gputap_stall_row stalls;
	const struct gputap_kernel *kernel; /* NULL if unknown or ambiguous */
	uint64_t offset; /* in it */
	uint32_t ambiguous; /* 1 if different code was at this IP at the same time */
	uint32_t reserved;
};

/*
 * What one metric set measured in one place. A sum over places adds their deltas, so its counts and
 * times are sums, and its ratios and rates are weighted means.
 */
struct gputap_profile_totals {
	size_t size;
	const char *host; /* these three as in gputap_capture_stream */
	const char *device;
	uint32_t tile;
	uint32_t apart; /* 1 if not summed with a neighbour, as their device variables differ */
	const char *set;
	size_t group_count;
	struct gputap_group *const *groups; /* those of the recorders, the largest first */
	struct gputap_profile_counts counts;
	struct gputap_oa_deltas deltas;
};

/* What one counter did in one place. Places add up as for gputap_profile_totals. */
struct gputap_profile_counter {
	size_t size;
	const char *host;
	const struct gputap_counter_info *counter; /* as in gputap_capture_reading */
	struct gputap_reading reading;
};

/*
 * Merge the captures, with one open at a time. A single path may be whatever
 * gputap_reader_open() takes; several must be regular files. @opts may be NULL.
 */
int gputap_profile_load(const struct gputap_profile_opts *opts, const char *const *paths,
			size_t count, struct gputap_profile **profile);
void gputap_profile_destroy(struct gputap_profile *profile);
const struct gputap_profile_info *gputap_profile_info(const struct gputap_profile *profile);
/* Rows go by falling samples, then by host, device, tile, IP and kernel. NULL past the last. */
const struct gputap_profile_row *gputap_profile_row(const struct gputap_profile *profile,
						    size_t index);
/* How often the programs launched the kernels of that name, in the whole captures. */
uint64_t gputap_profile_launches(const struct gputap_profile *profile, const char *kernel);
/* Why code is unknown or lacks lines, as far as lookups have found yet. NULL past the last. */
const char *gputap_profile_note(struct gputap_profile *profile, size_t index);
/* These go by host, device, tile and set. NULL past the last. */
const struct gputap_profile_totals *gputap_profile_totals(const struct gputap_profile *profile,
							  size_t index);
/* These go by host and device, and then as they were recorded. NULL past the last. */
const struct gputap_profile_counter *gputap_profile_counter(const struct gputap_profile *profile,
							    size_t index);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_PROFILE_H */
