/* SPDX-License-Identifier: MIT */
/*
 * Breakdowns: the samples of a profile, of two profiles or of a running recording, summed by a key.
 * The conventions of profile.h hold here too. Include gputap-capture.h, not this file.
 */
#ifndef GPUTAP_BREAKDOWN_H
#define GPUTAP_BREAKDOWN_H

#include <gputap/profile.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_breakdown;
struct gputap_comparison;
struct gputap_namer;

/*
 * Samples broken down by a key
 */

/* In place of a kernel's name. */
#define GPUTAP_AMBIGUOUS_NAME "[ambiguous]"
#define GPUTAP_UNKNOWN_NAME "[unknown]"

/*
 * Attributions are kept apart under every key. Under a key for code, samples in no known kernel keep
 * their IP, but those of GPUTAP_ATTRIBUTION_OTHER keep their process. Later releases add keys.
 */
enum gputap_key {
	/* These keep hosts, devices and tiles apart, unless the profile sums over them. */
	GPUTAP_BY_IP = 0,
	GPUTAP_BY_KERNEL = 1, /* by its identity: equal code in many processes is one kernel */
	GPUTAP_BY_LINE = 2, /* by kernel, path and line; code that has no line keeps its offset */
	/* These sum over all places. */
	GPUTAP_BY_BUILD = 3, /* as by kernel */
	GPUTAP_BY_BUILD_OFFSET = 4,
	/* These keep places apart as the first do, and have no code. */
	GPUTAP_BY_PROCESS = 5,
	GPUTAP_BY_PHASE = 6, /* it needs GPUTAP_PROFILE_PHASES */
	/*
	 * By kernel and offset, with places apart. Scoreboard stalls of a known cause have rows of
	 * their own: at the instruction that they wait for if only one can be it, else where they are.
	 */
	GPUTAP_BY_CAUSE = 7,
	GPUTAP_BY_CALLER =
		8, /* by kernel and CPU stack, with places apart; needs _PROFILE_CALLERS */
};

/* An instruction that waits for the one of a row. */
struct gputap_waiter {
	uint64_t offset; /* in the row's kernel */
	uint64_t samples;
};

/* What is known of the launches of a row, beside their number. */
struct gputap_launch_stats {
	size_t size;
	uint32_t
		kind; /* enum gputap_launch_kind; under another key than kernel, all count together */
	uint32_t reserved;
	struct gputap_gpu_time time; /* of those that were timed */
	struct gputap_shape shape; /* by kernel: the most frequent that is known */
	uint64_t shape_launches; /* how many had it; 0 if none is known */
};

struct gputap_breakdown_row {
	size_t size;
	const char *host; /* these six as in gputap_profile_row */
	const char *device;
	uint32_t tile;
	uint32_t measured;
	uint64_t samples;
	struct gputap_stall_row stalls;
	const struct gputap_kernel *code; /* one of the row's kernels; NULL if none is known */
	const char *kernel; /* the name to show, or GPUTAP_AMBIGUOUS_NAME; NULL if it is unknown */
	const char *file; /* NULL if the row has no line */
	uint64_t offset;
	uint32_t line;
	uint16_t has_ip; /* 1 if stalls.ip is set */
	uint16_t has_offset;
	uint64_t samples_before; /* in a comparison, where the other counts are those after */
	uint64_t cycles; /* as in gputap_profile_info */
	uint64_t cycles_before;
	/* By kernel, process or phase, with no filter by time. Each launch is in one row. */
	uint64_t launches;
	const struct gputap_process *process; /* NULL if it is unknown, or the row has several */
	const char *phase; /* NULL under another key */
	uint32_t attribution; /* enum gputap_attribution; unknown in a row with no samples */
	uint16_t has_several_processes;
	uint16_t has_namesake; /* 1 if the profile has different code of the same name */
	/* By kernel, process or phase, if the row has launches, timed or not; else NULL. */
	const struct gputap_launch_stats *stats;
	/* enum gputap_cause. Under another key than cause, gputap_breakdown_find_causes() sets it. */
	uint32_t cause;
	uint32_t is_moved; /* by cause: 1 if the row is of the instruction that is waited for */
	const struct gputap_waiter *waiters; /* of a moved row, by falling samples */
	size_t waiter_count;
	/* These two are set by caller, where a row has launches and `stats` as it has by kernel. */
	const struct gputap_caller *caller; /* NULL if it is unknown */
	uint32_t split; /* enum gputap_split */
	/* In a comparison; 0 for a new line. A line that is gone keeps `line`. */
	uint32_t line_before;
	uint64_t time_ns; /* see interval_ns in gputap_profile_opts */
};

struct gputap_breakdown_info {
	size_t size;
	size_t row_count;
	uint64_t samples; /* the sums over the rows */
	uint64_t samples_before;
	uint64_t cycles;
	uint64_t cycles_before;
	size_t omitted_count; /* the rows that gputap_breakdown_create_top() left out */
};

/*
 * Makes a *@breakdown with a row for each value of @key, by falling cycles, or samples if those are
 * unknown. A row can have launches and no samples, as do those of copies and of idle time; these go
 * by falling time. Keep @profile.
 */
int gputap_breakdown_create(struct gputap_profile *profile, enum gputap_key key,
			    struct gputap_breakdown **breakdown);
/*
 * The same, but to save memory it may leave out rows that are not among the first @count of their
 * tile and interval. So the first @count rows of each interval are right. 0 stands for all.
 */
int gputap_breakdown_create_top(struct gputap_profile *profile, enum gputap_key key, size_t count,
				struct gputap_breakdown **breakdown);
/*
 * The same by line for two profiles, by falling size of the change. Kernels are matched by name, and
 * only contended and other samples are kept apart. Rows have no place, IP, offset, process or
 * launches. A source file that has moved is matched by the end of its path, if no other file ends so.
 * A line that has moved is matched by its instructions and its neighbours. A row has its later path
 * and line. Keep both profiles.
 */
int gputap_breakdown_compare(struct gputap_profile *before, struct gputap_profile *after,
			     struct gputap_breakdown **breakdown);
/*
 * Sets `cause` in the first @count rows, to that which most of the row's scoreboard stalls have. It
 * runs iga64 on their kernels as gputap_profile_instruction() does. Not for a comparison or a namer.
 */
int gputap_breakdown_find_causes(struct gputap_breakdown *breakdown, size_t count);
/* Orders the rows by falling time. Those that have none come last. */
void gputap_breakdown_sort_by_time(struct gputap_breakdown *breakdown);
/* Accepts NULL. */
void gputap_breakdown_destroy(struct gputap_breakdown *breakdown);
const struct gputap_breakdown_info *gputap_breakdown_info(const struct gputap_breakdown *breakdown);
/* NULL past the last. */
const struct gputap_breakdown_row *gputap_breakdown_row(const struct gputap_breakdown *breakdown,
							size_t index);

/*
 * The kernels of two profiles, compared
 */

enum gputap_measure {
	GPUTAP_MEASURE_SAMPLES = 0, /* a period is unknown */
	GPUTAP_MEASURE_CYCLES = 1, /* samples times their periods */
	GPUTAP_MEASURE_TIME = 2, /* in ns on the GPU: both profiles time nearly every launch */
};

/* What one profile has of a kernel, in all places. */
struct gputap_kernel_run {
	uint64_t value; /* in the comparison's measure */
	uint64_t samples;
	uint64_t contended_samples; /* a part of those */
	uint64_t cycles;
	uint64_t launches;
	struct gputap_gpu_time time;
	uint64_t stalls[GPUTAP_STALL_SLOTS]; /* by enum gputap_stall */
	double stall_cycles[GPUTAP_STALL_SLOTS]; /* the same, times the kernel's mean period */
};

struct gputap_kernel_change {
	size_t size;
	const char *name; /* as `kernel` in gputap_breakdown_row */
	uint32_t kind; /* enum gputap_launch_kind */
	uint32_t reserved;
	struct gputap_kernel_run before, after;
};

struct gputap_comparison_info {
	size_t size;
	size_t kernel_count;
	uint32_t measure; /* enum gputap_measure */
	/* 1 if a profile has only a part of a run, so that its sums depend on where it was cut. */
	uint32_t is_partial;
	uint64_t untimed_launches; /* in both profiles; a measure of time leaves them out */
	struct gputap_kernel_run before, after; /* the sums, with copies and without idle time */
};

/*
 * Makes a *@comparison, in which kernels are matched by name. It leaves out the samples of
 * GPUTAP_ATTRIBUTION_OTHER. Keep both profiles.
 */
int gputap_comparison_create(struct gputap_profile *before, struct gputap_profile *after,
			     struct gputap_comparison **comparison);
/* Accepts NULL. */
void gputap_comparison_destroy(struct gputap_comparison *comparison);
const struct gputap_comparison_info *gputap_comparison_info(
	const struct gputap_comparison *comparison);
/* These go by falling size of the change, with idle time last. NULL past the last. */
const struct gputap_kernel_change *gputap_comparison_kernel(
	const struct gputap_comparison *comparison, size_t index);

/*
 * Naming samples while they are recorded, as a profile of their capture would
 */

/* Creates a *@namer. @flags may have GPUTAP_PROFILE_MANGLED, _INNERMOST and _SUM_ATTRIBUTIONS. */
int gputap_namer_create(uint32_t flags, struct gputap_namer **namer);
/* Accepts NULL. */
void gputap_namer_destroy(struct gputap_namer *namer);
/* These take what the calls `binary` and `event` of a recorder's consumer are given, and copy it. */
int gputap_namer_add_binary(struct gputap_namer *namer, const uint8_t id[16], const void *data,
			    size_t bytes);
int gputap_namer_add_event(struct gputap_namer *namer, const struct gputap_event *event);
/*
 * Makes a *@breakdown, by any @key but phase, cause and caller, of the @count @rows that @stream gave from @from_ns to
 * @to_ns (CLOCK_MONOTONIC). Add the events of that time first; if it goes on after the latest
 * GPUTAP_EVENT_WATCHED, the attribution is unknown. The rows may be in any order. The breakdown has
 * no places or launches. Destroy it before the namer, and before gputap_namer_forget().
 */
int gputap_namer_resolve(struct gputap_namer *namer, const struct gputap_stream_info *stream,
			 uint64_t from_ns, uint64_t to_ns, const struct gputap_stall_row *rows,
			 size_t count, enum gputap_key key, struct gputap_breakdown **breakdown);

struct gputap_busy_process {
	size_t size;
	const struct gputap_process *process; /* NULL for all clients that have no name, together */
	double load; /* its busy time divided by the watched time; above 1 if it used several engines */
	uint32_t has_log;
	uint32_t reserved;
};

/* @busy is valid during the call only. */
typedef void (*gputap_busy_fn)(void *context, const struct gputap_busy_process *busy);

/* Calls @fn with @context for each process that kept @device busy in that time, by falling load. */
int gputap_namer_busy(struct gputap_namer *namer, const struct gputap_address *device,
		      uint64_t from_ns, uint64_t to_ns, gputap_busy_fn fn, void *context);
/*
 * Frees what only samples from before @ns need. Of the binaries that are no longer loaded it keeps
 * the latest 64 MiB, and of the processes that have ended or long been idle the latest 4,096.
 */
int gputap_namer_forget(struct gputap_namer *namer, uint64_t ns);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_BREAKDOWN_H */
