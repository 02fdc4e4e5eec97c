/* SPDX-License-Identifier: MIT */
/*
 * Profiles: any number of captures, merged and filtered, with each sample attributed to its kernel.
 * A profile gives its samples as rows, as call stacks, over time, and through breakdown.h by a key;
 * all of these add up to the same total. Include gputap-capture.h, not this file.
 *
 * A function that returns int gives 0, or a negative errno and a message in gputap_last_error().
 * What a profile returns is valid until it is destroyed.
 */
#ifndef GPUTAP_PROFILE_H
#define GPUTAP_PROFILE_H

#include <gputap/binary.h>
#include <gputap/capture.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_profile;

/*
 * Whose a sample is
 */

/* How sure the names of some samples are, from who kept their GPU busy at the time. */
enum gputap_attribution {
	GPUTAP_ATTRIBUTION_UNKNOWN = 0, /* the capture cannot tell; the names go by address alone */
	GPUTAP_ATTRIBUTION_CERTAIN = 1, /* one process was busy */
	/* Several were, but no other can have different code there, or the others were hardly busy. */
	GPUTAP_ATTRIBUTION_ADDRESS = 2,
	GPUTAP_ATTRIBUTION_CONTENDED = 3, /* another busy process may have code there */
	GPUTAP_ATTRIBUTION_OTHER = 4, /* only processes with no log were busy: no kernel is known */
};

struct gputap_process {
	size_t size;
	const char *host; /* escape these two before showing them */
	const char *command;
	uint32_t pid; /* 0 if it is unknown */
	uint32_t lacked_log; /* 1 if samples are contended or other because it had no log */
};

/* In place of the phase of samples whose processes were in different ones. */
#define GPUTAP_SEVERAL_NAME "[several]"

/* "certain", "address", "contended" or "other"; "" for any other value. */
const char *gputap_attribution_name(enum gputap_attribution attribution);

/*
 * Who launched a kernel
 */

/* A CPU stack, as its innermost call. Within a profile, equal stacks have equal pointers. */
struct gputap_caller {
	size_t size;
	const struct gputap_caller *outer; /* NULL for the outermost, such as main() */
	const char *function; /* the name to show; escape this and the next */
	const char
		*file; /* the source; with no line, the program or library; "" if it is unknown */
	uint32_t line; /* of the call; 0 if it is unknown */
	uint32_t depth; /* from 1 for the outermost, up to GPUTAP_MAX_CALLERS */
};

/* How samples came to their caller. A sum has the greatest of its parts. */
enum gputap_split {
	GPUTAP_SPLIT_NONE = 0, /* their kernel has one caller in that process, or none is known */
	GPUTAP_SPLIT_BY_TIME = 1, /* by how long the launches of each caller ran */
	GPUTAP_SPLIT_BY_LAUNCHES = 2, /* by their number, which is an estimate */
};

/*
 * Loading
 */

/* Sum over hosts, devices or tiles, and leave that part of each row unknown. */
#define GPUTAP_PROFILE_SUM_HOSTS (1u << 0)
#define GPUTAP_PROFILE_SUM_DEVICES (1u << 1)
#define GPUTAP_PROFILE_SUM_TILES (1u << 2)
/* Give names as the binary has them. By default, those of C++ are demangled. */
#define GPUTAP_PROFILE_MANGLED (1u << 3)
/* Use the innermost source line. By default, that is the innermost outside system headers. */
#define GPUTAP_PROFILE_INNERMOST (1u << 4)
/* Build the tree of gputap_profile_node(). With the second flag, it has only the kernels. */
#define GPUTAP_PROFILE_STACKS (1u << 5)
#define GPUTAP_PROFILE_KERNEL_STACKS (1u << 6)
/* Keep phases apart, for GPUTAP_BY_PHASE. */
#define GPUTAP_PROFILE_PHASES (1u << 7)
/* In a breakdown, keep only contended and other samples apart. A sum has its least sure attribution. */
#define GPUTAP_PROFILE_SUM_ATTRIBUTIONS (1u << 8)
/*
 * Sum over processes, so that memory does not grow with their number. A row then names its process
 * only if no other has samples in its kernel. It rules out GPUTAP_BY_PROCESS.
 */
#define GPUTAP_PROFILE_SUM_PROCESSES (1u << 9)
/* Give the leaves of the stacks their `cause`. This runs iga64 as gputap_profile_instruction() does. */
#define GPUTAP_PROFILE_CAUSES (1u << 10)
/* Find the totals of gputap_profile_kernel_totals(). */
#define GPUTAP_PROFILE_KERNEL_TOTALS (1u << 11)
/* Split each kernel's samples among the CPU stacks that launched it, for GPUTAP_BY_CALLER and stacks. */
#define GPUTAP_PROFILE_CALLERS (1u << 12)
/* Keep the cells of the timeline apart by scope and cause, for a view that filters them later. */
#define GPUTAP_PROFILE_SCOPES (1u << 13)
/* Give no rows through gputap_profile_row(). They take most of the memory, and nothing else needs them. */
#define GPUTAP_PROFILE_NO_ROWS (1u << 14)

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

/* The time after from_ns, up to and with to_ns. Both count from when the first capture began. */
struct gputap_time_range {
	uint64_t from_ns;
	uint64_t to_ns; /* 0: no limit */
};

/*
 * The filters are device, phase, time, kernel and PID. Data must pass each that is set, and passes
 * one if it matches any of its values. A slice or a reading has the time and phase at which it ends.
 * A phase belongs to a process. What has no single process passes if one of those that it may be of
 * is in the phase. Filters narrow the totals, the loss, the gaps and the duration too.
 */
struct gputap_profile_opts {
	size_t size;
	uint32_t flags; /* GPUTAP_PROFILE_* */
	uint32_t reserved;
	/* Code that the captures lack, or debug data for code that they have. Keep them open. */
	struct gputap_binary *const *binaries;
	size_t binary_count;
	const char *device; /* PCI addresses, separated by commas; the default domain is 0 */
	const char *phase; /* "" is the time outside any phase */
	uint64_t from_ns; /* these two as in gputap_time_range */
	uint64_t to_ns;
	gputap_observe_fn observe;
	void *context; /* passed to `observe` */
	/* Further phases and times. */
	const char *const *phases;
	size_t phase_count;
	const struct gputap_time_range *times;
	size_t time_count;
	/*
	 * Names or fnmatch() patterns, mangled or not. Records and loss are not kept by kernel, so
	 * those count that may be a matching kernel's, as it had been loaded on their GPU. OA metrics
	 * and counters cover the whole GPU, and are left out.
	 */
	const char *const *kernels;
	size_t kernel_count;
	/* If not 0, also build stacks and a timeline of at most this many bins. */
	uint64_t max_bins;
	/* Only samples of these processes. Records, loss, OA metrics and counters are as for kernels. */
	const uint32_t *pids;
	size_t pid_count;
	/*
	 * If not 0, the rows of breakdowns, totals and counters are kept apart by intervals of this
	 * length, in order of time. Their `time_ns` is the interval's end, as in gputap_time_range.
	 * Launches that were not timed are left out. It must be a multiple of each capture's slices.
	 */
	uint64_t interval_ns;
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
	uint64_t duration_ns; /* the wall time that was recorded; 0 if unknown */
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
	size_t module_count; /* how many loads of GPU binaries the captures hold */
	/* These three are counted before the filter by kernel. */
	uint64_t all_kernels_samples;
	uint64_t unknown_samples; /* in no known kernel, and not GPUTAP_ATTRIBUTION_OTHER */
	uint64_t ambiguous_samples;
	uint32_t
		totals_left_out; /* 1 if the filter by kernel or PID left out OA metrics or counters */
	uint32_t reserved;
	size_t node_count;
	uint64_t bin_ns; /* the width of a bin of the timeline; 0 if the captures have no times */
	size_t bin_count; /* 0 if there is no timeline */
	/* Samples times their periods. If any stream's period is unknown, all cycles are 0. */
	uint64_t cycles;
	uint64_t all_kernels_cycles;
	/*
	 * The shortest period, if the streams have several and cycles are known; else 0. Stacks and
	 * the timeline then count in samples of this period, so that their shares are those of time.
	 */
	uint64_t common_period_cycles;
	/* These four are parts of `samples`. */
	uint64_t contended_samples;
	uint64_t other_samples;
	uint64_t unwatched_samples; /* the recorder did not see who used the GPU */
	uint64_t several_phases_samples; /* only with a filter by phase, or GPUTAP_PROFILE_PHASES */
	/* Left out by the filter by PID, as they may be of such a process, or of another. */
	uint64_t unassigned_samples;
	uint32_t has_unnamed_clients; /* 1 if such clients made samples contended or other */
	uint32_t has_unknown_period; /* 1 if some streams have a period, and others have none */
	size_t timed_launch_count; /* copies included */
	uint64_t gpu_time_ns; /* the sum of their times, which may overlap */
	uint32_t has_timing; /* 1 if the captures have timed launches, whatever the filters */
	uint32_t lacks_disassembler; /* 1 once a call has needed iga64, and not found it */
	size_t kernel_totals_count;
	uint64_t estimated_samples; /* the part of `samples` that has GPUTAP_SPLIT_BY_LAUNCHES */
	uint32_t has_stacks; /* 1 if the captures have CPU stacks, whatever the filters */
	uint32_t reserved3;
	/* Of the first capture that tells them; "" if none does. Escape them before showing them. */
	const char *command_line;
	const char *release;
	/* The bins of gputap_profile_cell(): bin_ns, or with GPUTAP_PROFILE_SCOPES a multiple of it. */
	uint64_t leaf_bin_ns;
	uint32_t summed_scopes; /* the GPUTAP_SCOPE_* that the options, or their number, rule out */
	uint32_t reserved4;
};

/*
 * The samples of one instruction in one place. Processes, periods and phases have rows of their own,
 * which a breakdown names.
 */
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
	uint32_t attribution; /* enum gputap_attribution */
};

/* The times of `count` launches. All zeros is none. */
struct gputap_gpu_time {
	uint64_t count;
	uint64_t total_ns;
	uint64_t min_ns;
	uint64_t max_ns;
	double stddev_ns; /* the root of the mean squared distance from their mean */
};

/* Whether a kernel's OA totals have values, or else why not. Later releases may add causes. */
enum gputap_coverage {
	GPUTAP_COVERAGE_SOME = 0,
	GPUTAP_COVERAGE_TOO_COARSE = 1, /* its launches are too short for the period */
	GPUTAP_COVERAGE_NEVER_ALONE = 2, /* other work overlapped, or reports are missing */
	GPUTAP_COVERAGE_UNTIMED = 3, /* the GPU had launches with no time */
};

/*
 * What one metric set measured in one place. A sum over places adds their deltas, so its counts and
 * times are sums, and its ratios and rates are weighted means. But the tiles of one GPU run side by
 * side: gputap_total_from_set() counts their time once, and so adds up their rates.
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
	/* The first two of the deltas, with the mean in place of the sum over the tiles of a GPU. */
	uint64_t gpu_ticks;
	uint64_t gpu_clocks;
	/* The rest is for the totals of a kernel, whose `counts` are zeros. */
	const char *kernel; /* the name to show; NULL for the totals of the whole place */
	const struct gputap_kernel *code; /* NULL if it is unknown */
	struct gputap_gpu_time time; /* of its launches there */
	uint64_t alone_ns; /* the part of that time which the deltas cover */
	uint64_t period_ns; /* between two reports; the longest, if there are several */
	uint32_t coverage; /* enum gputap_coverage */
	uint32_t reserved;
	uint64_t time_ns; /* see interval_ns in gputap_profile_opts */
};

/* What one counter did in one place. Places add up as for gputap_profile_totals. */
struct gputap_profile_counter {
	size_t size;
	const char *host;
	const struct gputap_counter_info *counter; /* as in gputap_capture_reading */
	struct gputap_reading reading;
	uint64_t time_ns; /* see interval_ns in gputap_profile_opts */
};

/*
 * Merges the @count captures at @paths into a new *@profile. What several of them hold counts once.
 * A single path may be whatever gputap_reader_open() takes; several must be regular files, of which
 * one is open at a time. An empty one among them counts as truncated. A file from gputap_merge()
 * counts as its parts do. @opts may be NULL.
 */
int gputap_profile_load(const struct gputap_profile_opts *opts, const char *const *paths,
			size_t count, struct gputap_profile **profile);
/* Accepts NULL. */
void gputap_profile_destroy(struct gputap_profile *profile);
const struct gputap_profile_info *gputap_profile_info(const struct gputap_profile *profile);
/* Rows go by falling cycles or samples, then by host, device, tile, IP and kernel. NULL past the last. */
const struct gputap_profile_row *gputap_profile_row(const struct gputap_profile *profile,
						    size_t index);
/* The processes that the captures name. NULL past the last. */
const struct gputap_process *gputap_profile_process(const struct gputap_profile *profile,
						    size_t index);
/* How often the kernels of that name were launched. Every filter applies but that by time. */
uint64_t gputap_profile_launches(const struct gputap_profile *profile, const char *kernel);
/* Why code is unknown or lacks lines. Looking up lines can add notes. NULL past the last. */
const char *gputap_profile_note(struct gputap_profile *profile, size_t index);
/* These go by host, device, tile and set. NULL past the last. */
const struct gputap_profile_totals *gputap_profile_totals(const struct gputap_profile *profile,
							  size_t index);
/*
 * The same for each kernel with timed launches, by falling time. Its deltas are those between two
 * reports that both lie within one of its launches, while no other work ran. All filters apply.
 */
const struct gputap_profile_totals *gputap_profile_kernel_totals(
	const struct gputap_profile *profile, size_t index);
/* These go by host and device, and then as they were recorded. NULL past the last. */
const struct gputap_profile_counter *gputap_profile_counter(const struct gputap_profile *profile,
							    size_t index);
/* A sentence for each value of a filter that matches nothing, with what there is; then NULL. */
const char *gputap_profile_unmatched(const struct gputap_profile *profile, size_t index);
/* As gputap_kernel_locate(), but the first frame has the line that this profile's rows show. */
size_t gputap_profile_locate(const struct gputap_profile *profile,
			     const struct gputap_kernel *kernel, uint64_t offset,
			     struct gputap_frame frames[GPUTAP_MAX_FRAMES]);
/*
 * Sets *@instruction to the one that begins @offset bytes into @kernel, or to NULL if none is known
 * to. The first call for each kernel runs the program iga64, which it looks for in PATH. If that
 * fails, `lacks_disassembler` or a note says why, and the call still returns 0.
 */
int gputap_profile_instruction(struct gputap_profile *profile, const struct gputap_kernel *kernel,
			       uint64_t offset, const struct gputap_instruction **instruction);
/* How many samples are in known kernels and have no source line, for the reason @why. */
uint64_t gputap_profile_samples_without_line(const struct gputap_profile *profile,
					     enum gputap_no_lines why);

/*
 * Launches that were timed
 */

/* In place of a kernel's name: the pauses between a GPU's first timed launch and its last. */
#define GPUTAP_IDLE_NAME "[idle]"

enum gputap_launch_kind {
	GPUTAP_LAUNCH_KERNEL = 0,
	GPUTAP_LAUNCH_COPY = 1, /* or a fill */
	GPUTAP_LAUNCH_IDLE = 2, /* only in a breakdown */
};

struct gputap_profile_launch {
	size_t size;
	const char *host; /* these three as in gputap_capture_stream */
	const char *device;
	uint32_t tile;
	uint32_t kind; /* enum gputap_launch_kind */
	const char *name; /* to show; it comes from the file, so escape it */
	const struct gputap_kernel *code; /* NULL if it is unknown, and for a copy */
	const struct gputap_process *process; /* NULL if it is unknown */
	const char *phase; /* in which it was launched */
	int64_t from_ns; /* both count from when the first capture began, and can be before that */
	int64_t to_ns;
	uint32_t queue; /* numbered from 1 within the process */
	uint32_t has_namesake; /* as in gputap_breakdown_row */
	uint64_t count; /* how many launches it stands for; 1 if it was timed */
	/*
	 * If it ends a pause that counts in GPUTAP_IDLE_NAME: how many places before it in the list
	 * is the launch whose end began that pause. Otherwise 0.
	 */
	uint64_t idle_distance;
	struct gputap_shape shape; /* only of those that were counted */
};

/*
 * The timed launches and copies that pass the filters, by machine and then by from_ns. Each has the
 * time at which it ends. NULL past the last. The result is valid until the next call, its texts longer.
 */
const struct gputap_profile_launch *gputap_profile_launch(struct gputap_profile *profile,
							  size_t index);
/*
 * The same for the launches that were counted, timed or not: each has a `count`, and no times or
 * queue. Its `phase` is NULL if that is unknown. A filter by time, or intervals, leave none.
 */
const struct gputap_profile_launch *gputap_profile_launch_count(struct gputap_profile *profile,
								size_t index);

/*
 * Stacks: a tree from each kernel, through the functions that were inlined, to the lines. With
 * GPUTAP_PROFILE_CALLERS, a kernel lies below the CPU calls that launched it.
 */

/* Later releases may add kinds. */
enum gputap_node_kind {
	GPUTAP_NODE_KERNEL = 1,
	GPUTAP_NODE_FUNCTION = 2,
	GPUTAP_NODE_LINE = 3,
	GPUTAP_NODE_OFFSET = 4, /* of code that has no line */
	GPUTAP_NODE_IP = 5, /* in no known kernel */
	GPUTAP_NODE_PROCESS =
		6, /* a root and a leaf, for GPUTAP_ATTRIBUTION_OTHER: command and PID */
	GPUTAP_NODE_CALLER = 7, /* a CPU function */
};

struct gputap_node {
	size_t size;
	const struct gputap_node *parent; /* NULL for a root */
	const char *text; /* a name, or the file of a line; else NULL */
	uint64_t number; /* the line, offset or IP */
	uint32_t index;
	uint32_t kind; /* enum gputap_node_kind */
	uint32_t is_leaf; /* 1 if stacks end here; only leaves have samples */
	uint32_t why_no_lines; /* of a leaf that is no line: that of its kernel */
	uint64_t samples;
	uint64_t counts[GPUTAP_STALL_SLOTS]; /* by enum gputap_stall */
	/* The rest is for a kernel. Its contended samples have a tree of their own. */
	uint32_t module; /* as in gputap_kernel */
	uint16_t is_contended;
	uint16_t has_namesake; /* as in gputap_breakdown_row */
	uint32_t
		cause; /* of a leaf, with GPUTAP_PROFILE_CAUSES: that of most of its scoreboard stalls */
	uint32_t split; /* of a kernel: enum gputap_split */
	const struct gputap_caller *caller; /* of a GPUTAP_NODE_CALLER; else NULL */
	const struct gputap_kernel *code; /* of a known kernel; else NULL */
};

/* Each node comes after its parent. NULL past the last. */
const struct gputap_node *gputap_profile_node(const struct gputap_profile *profile, size_t index);

/*
 * The values of OA metrics and counters
 */

/* Only a measured total has a value. */
enum gputap_total_state {
	GPUTAP_TOTAL_MEASURED = 0,
	GPUTAP_TOTAL_NOT_MEASURED = 1, /* too few reports came, or the value is not finite */
	GPUTAP_TOTAL_NOT_COUNTED = 2, /* the counter did not run */
	GPUTAP_TOTAL_IDLE = 3, /* reports came, and the GPU's clock stood still */
	GPUTAP_TOTAL_LOST = 4, /* loss left no two reports in a row */
};

struct gputap_total {
	const char *name;
	const char *unit;
	enum gputap_total_state state;
	enum gputap_value_type type;
	union gputap_value value;
	double running; /* of a counter that shared its hardware, the percent that it ran; else 0 */
};

/*
 * Evaluates @deltas for the metrics of @groups, which are all of one set; a name counts once.
 * @lost is not 0 if records or whole buffers were lost in that time. @totals must have room for the
 * metrics of all groups, and *@count receives the number written. Returns the enum
 * gputap_total_state of the set as a whole, or a negative errno.
 */
int gputap_total_from_oa(struct gputap_group *const *groups, size_t group_count,
			 const struct gputap_oa_deltas *deltas, int lost,
			 struct gputap_total *totals, size_t *count);
/* The same for the totals of a profile, which may be a sum over tiles. */
int gputap_total_from_set(const struct gputap_profile_totals *set, struct gputap_total *totals,
			  size_t *count);
/* Fills *@total, whose texts are those of @counter. */
void gputap_total_from_reading(const struct gputap_counter_info *counter,
			       const struct gputap_reading *reading, struct gputap_total *total);

/*
 * The timeline, in bins of equal width from when the first capture began. A slice or a reading is
 * in the bin in which it ends, so a run of bins has what a gputap_time_range of that time has.
 */

/* The parts of a scope that a profile can sum over. They are then unknown in every scope. */
#define GPUTAP_SCOPE_HOST (1u << 0)
#define GPUTAP_SCOPE_DEVICE (1u << 1)
#define GPUTAP_SCOPE_PROCESS (1u << 2)
#define GPUTAP_SCOPE_PHASE (1u << 3)

/* Where, by whom and in which phase some samples were taken: all that a filter asks of them. */
struct gputap_scope {
	size_t size;
	const char *host; /* these two as in gputap_capture_stream */
	const char *device;
	const struct gputap_process *process; /* NULL if it is unknown, or may be one of several */
	/* A filter by any of these passes them. Samples that may be of several processes have up to 32. */
	const char *const *phases;
	uint32_t phase_count;
	uint32_t has_times; /* 0 for imported records, which are all in the first bin */
};

/* The samples of one leaf in one bin. */
struct gputap_cell {
	uint32_t bin;
	uint32_t node; /* the leaf's index */
	uint64_t samples;
	uint64_t counts[GPUTAP_STALL_COUNTS];
	/* These two are 0 without GPUTAP_PROFILE_SCOPES. */
	uint32_t scope; /* for gputap_profile_scope() */
	uint32_t cause; /* enum gputap_cause of its scoreboard stalls, with GPUTAP_PROFILE_CAUSES */
};

/* Later releases may add kinds. */
enum gputap_annotation_kind {
	GPUTAP_ANNOTATION_LOSS = 1, /* records were lost just before, or the hardware overflowed */
	GPUTAP_ANNOTATION_GAP = 2, /* `text` is the cause */
	GPUTAP_ANNOTATION_PHASE = 3, /* the phase `text` begins; "" is none */
	GPUTAP_ANNOTATION_IDLE = 4, /* the GPU whose address is `text` was idle */
	GPUTAP_ANNOTATION_MORE =
		5, /* it stands for all those of one kind beyond the first 10,000 */
};

struct gputap_annotation {
	size_t size;
	uint32_t kind; /* enum gputap_annotation_kind */
	uint32_t more_kind; /* of GPUTAP_ANNOTATION_MORE: the kind that it stands for */
	uint64_t from_ns;
	uint64_t to_ns;
	const char *text;
	uint64_t lost_records;
	uint64_t hardware_overflows;
	const char *host; /* these two are "" for a phase, and for GPUTAP_ANNOTATION_MORE */
	const char *device;
};

/* A time for which one process was in one phase. */
struct gputap_phase_span {
	size_t size;
	const char *name;
	const char *host;
	const struct gputap_process *process; /* NULL if it is unknown */
	uint64_t from_ns;
	uint64_t to_ns;
};

/* One OA metric or counter in one place. */
struct gputap_series {
	size_t size;
	const char *name;
	const char *unit;
	const char *host; /* these three as in gputap_capture_stream */
	const char *device;
	uint32_t tile;
	uint32_t state; /* enum gputap_total_state: measured if any bin is, else idle if any is */
	const double *values; /* one for each bin; NaN where the total is not measured */
	const char *media_set; /* its metric set, if that ran on a media unit; else NULL */
};

/* @series is valid during the call only. */
typedef void (*gputap_series_fn)(void *context, const struct gputap_series *series);

/* Cells go by bin, then by node. NULL past the last. */
const struct gputap_cell *gputap_profile_cell(const struct gputap_profile *profile, size_t index);
/*
 * With GPUTAP_PROFILE_SCOPES: the same samples by the node of their kernel, or of their process for
 * GPUTAP_ATTRIBUTION_OTHER. These cells are fewer, so their bins can stay as narrow as bin_ns.
 */
const struct gputap_cell *gputap_profile_kernel_cell(const struct gputap_profile *profile,
						     size_t index);
/* With GPUTAP_PROFILE_SCOPES: the scopes of the cells. NULL past the last. */
const struct gputap_scope *gputap_profile_scope(const struct gputap_profile *profile, size_t index);
/* With GPUTAP_PROFILE_SCOPES: the phases that pass the filters by phase and PID. NULL past the last. */
const struct gputap_phase_span *gputap_profile_phase_span(const struct gputap_profile *profile,
							  size_t index);
/* The sum of the cells of @bin; its `node` means nothing. NULL past the last bin. */
const struct gputap_cell *gputap_profile_bin(const struct gputap_profile *profile, size_t bin);
/* NULL past the last. */
const struct gputap_annotation *gputap_profile_annotation(const struct gputap_profile *profile,
							  size_t index);
/* Calls @fn with @context for each series. */
int gputap_profile_series(const struct gputap_profile *profile, gputap_series_fn fn, void *context);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_PROFILE_H */
