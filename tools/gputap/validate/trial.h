/* SPDX-License-Identifier: MIT */
/* A trial: one recording of a GPU beside the workload, made and read as by `record -p` and `report`. */
#ifndef GPUTAP_VALIDATE_TRIAL_H
#define GPUTAP_VALIDATE_TRIAL_H

#include "base/vector.h"
#include "validate/outcome.h"
#include "validate/workload.h"

#define QUIET_ADVICE "run the check again while nothing else uses the GPU"

/* The GPU that is being checked, and with what. */
struct subject {
	struct gputap_device *device;
	const struct gputap_source_info *stall; /* NULL if it cannot be had */
	struct workload *workload;
	const char *metrics_dir;
	uint64_t duration_ns; /* of each trial */
};

/* The last OA report of one drain. */
struct last_report {
	uint64_t drain_ns; /* the CPU's time at the drain */
	uint64_t placed_ns; /* the time that the library gave the report */
	uint32_t timestamp;
	uint32_t tile;
};

struct trial {
	/* The check sets these. With no event, only the workload's progress is measured. */
	const char *events[2];
	uint64_t period_cycles; /* of the first event; 0 for its default */
	enum gputap_mode mode; /* GPUTAP_MODE_AUTO becomes the one that was used */
	bool needs_own_stream; /* it is no use with the settings of another profiler's */
	uint64_t duration_ns; /* 0 for the subject's */

	struct gputap_profile *profile;
	const struct gputap_profile_info *info;
	uint64_t sampled_ns; /* the time in which its records were made */
	struct vector last_reports;
	char *warning; /* the recorder's first, or NULL. It is private. */
	bool has_workloads_code;
	/* The workload's whole launches, and the time that they took. */
	uint64_t launches;
	uint64_t launches_ns;
	/* Who kept the GPU busy. The recorder watches that only beside a stall stream. */
	uint64_t watched_ns;
	uint64_t workload_busy_ns;
	uint64_t others_busy_ns;
	uint64_t unexplained_busy_ns;
};

/* Returns true, or false with @outcome concluded. Free @trial in either case. */
bool trial_run(const struct subject *subject, struct trial *trial, struct outcome *outcome);
void trial_free(struct trial *trial);
/* Its stall stream's settings, records and loss, the workload's progress, and who was busy. */
json_t *trial_to_json(const struct trial *trial);

/* " on tile N", or "" if the GPU has only one; to free(). */
char *tile_phrase(const struct subject *subject, uint32_t tile);
/* Whether other work kept the GPU busy for a notable part of the trial. */
bool trial_was_disturbed(const struct trial *trial);
/* Concludes that other work has spoiled the check. Returns false. */
bool conclude_disturbed(struct outcome *outcome, const struct trial *trial);

#endif /* GPUTAP_VALIDATE_TRIAL_H */
