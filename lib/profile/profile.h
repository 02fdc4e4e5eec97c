/* SPDX-License-Identifier: MIT */
/*
 * The inside of a profile. merge*.c read the captures and decide what counts; filter.c applies the
 * options; attribute.c gives samples to kernels. The other files each keep one form of the result.
 */
#ifndef GPUTAP_PROFILE_PROFILE_H
#define GPUTAP_PROFILE_PROFILE_H

#include "base/map.h"
#include "base/vector.h"
#include "profile/capture-file.h"
#include "profile/stalls/packed-rows.h"
#include "profile/stalls/sum-jobs.h"
#include "profile/programs/programs.h"

#define SUM_ALL_PLACES \
	(GPUTAP_PROFILE_SUM_HOSTS | GPUTAP_PROFILE_SUM_DEVICES | GPUTAP_PROFILE_SUM_TILES)

struct filter {
	struct vector phases; /* const char *: all those of the options */
	struct vector times; /* struct gputap_time_range: likewise */
	struct map kernel_matches; /* from a kernel's name to a bool: whether it passes */
	/* What the captures have, for the messages in `unmatched`. The maps are sets of names. */
	struct map devices_seen;
	struct map kernels_seen;
	uint64_t last_ns; /* since the first capture began */
	struct vector unmatched; /* char *, owned */
};

struct row {
	struct gputap_profile_row public;
	const struct process *process; /* NULL if it is unknown, or may be one of several */
	bool has_several_processes;
	const char *phase; /* NULL without GPUTAP_PROFILE_PHASES */
	uint64_t time_ns; /* of its interval */
	uint64_t period_cycles; /* 0 if cycles are unknown */
	uint64_t cycles;
	const struct caller *caller; /* these two as in struct ip_symbol */
	enum gputap_split split;
	struct phase slice_phase; /* only in `slice_rows` */
};

/* See attribute.c. */
struct pending_jobs {
	const struct capture_file *file; /* the one that is being read */
	const struct capture_file *failed_file; /* that of the first job to fail, if one has */
	struct map open; /* from each of its streams to a struct open_stream */
	struct vector waiting; /* struct sum_job * */
	size_t waiting_bytes;
	struct vector running; /* likewise: the earlier ones, which the workers have */
	struct sum_workers workers;
};

/* See rows.c. */
struct row_store {
	struct map hosts; /* a set, so that equal names have equal pointers */
	struct map groups; /* owns each struct row_group */
	struct vector unsummed; /* struct row_group *: those whose rows need a sum */
	struct vector kept; /* likewise: those that pass the filters, after rows_finish() */
	size_t bytes, summed_bytes; /* of all packed rows: now, and after the latest sum */
	/* One group may sum its further rows in a hash table. If no code is known, it has most of them. */
	struct row_group *large_group;
	struct stall_table large_sums;
};

/* For rows_for_each(). */
struct row_cursor {
	const struct vector *groups; /* struct row_group * */
	size_t group; /* the index of the current one */
	const struct group_key *key;
	struct packed_position position;
	struct row row;
};

struct stacks {
	struct map texts; /* a set, so that equal texts have equal pointers */
	struct map tree; /* owns the nodes */
	struct map of_callers; /* from a struct gputap_caller * to its struct gputap_node * */
	struct map of_offsets; /* with a timeline: from a struct offset_key to its leaf, likewise */
	struct vector nodes; /* struct gputap_node *, by index */
};

struct cell_list {
	struct vector cells; /* struct gputap_cell */
	size_t summed_count; /* how many there were after the latest sum */
};

struct timeline {
	uint64_t slice_ns; /* of the capture that is being read */
	struct cell_list leaves, kernels;
	unsigned int leaf_shift; /* a bin of `leaves` is 2 to this power of the others */
	struct vector bins; /* struct gputap_cell, with the sum of each bin */
	struct map texts; /* a set, for the scopes and annotations */
	struct map scope_set; /* see scopes.c */
	struct vector scopes; /* pointers into scope_set, by index */
	struct vector annotations; /* struct gputap_annotation */
	/* For each kind: how many were kept, and the index of the latest. */
	size_t annotation_counts[GPUTAP_ANNOTATION_MORE], last_annotations[GPUTAP_ANNOTATION_MORE];
	struct vector phase_spans; /* struct gputap_phase_span */
	struct map series_sources; /* see series.c */
	size_t series_count; /* of the metrics and counters of all those */
};

struct listed_launch {
	const struct timed_launch *timed;
	size_t idle_distance; /* as in gputap_profile_launch, even if the idle time is unknown */
};

/* The timed launches that pass the filters. */
struct times {
	struct vector launches; /* struct listed_launch */
	struct vector sums; /* struct launch_sum: of each task, and of each GPU's idle time */
	struct map texts; /* a set, of the names of tasks and the addresses of idle GPUs */
	struct map oa_places; /* see kernel-totals.c */
	struct gputap_profile_launch current; /* what gputap_profile_launch() returns */
};

/* See callers/callers.c. */
struct callers {
	struct vector of_recording, of_slice, shares; /* the weights of launches */
	struct vector rest, part; /* struct gputap_stall_row, of the samples that are being split */
	double owed_to_unknown;
	struct vector time_sums; /* struct launch_sum: as those of the tasks, for each stack */
};

struct gputap_profile {
	struct gputap_profile_info info;
	struct gputap_profile_opts opts; /* its pointers are valid during the load only */
	struct filter filter;
	struct programs programs;
	struct map demangled_names; /* from each mangled name to a char *, owned */

	struct map stream_set; /* for streams_learn() */
	struct vector streams; /* struct gputap_capture_stream * of those that pass the filters */
	struct vector gaps; /* struct gputap_gap *, owned */
	struct vector damage; /* for each path a char * that is owned, or NULL */
	char *command_line, *release;

	struct pending_jobs jobs;
	struct vector ip_symbols; /* struct ip_symbol, for the IPs that are being resolved */
	struct verdict verdict; /* on the current slice */
	struct vector slice_rows; /* struct row, of the current slice */
	bool knows_periods; /* of all the stall streams that pass the filters */
	struct row_store store;
	struct vector rows; /* struct row, for gputap_profile_row() */
	struct vector launches; /* struct launch_sum, of those that pass the filters */
	struct times times;
	struct callers callers;
	struct map kernel_names; /* see names.c */
	struct map codes; /* see causes.c */
	struct vector processes; /* struct gputap_process *, of those that are introduced */

	struct map oa_groups; /* from the text of definitions to a struct gputap_group *, owned */
	struct vector oa_totals; /* see oa-totals.c */
	struct vector kernel_totals; /* likewise */
	struct map counter_set; /* see counter-totals.c */
	struct vector counters; /* pointers into counter_set */

	struct stacks stacks;
	struct timeline timeline;
};

/* What has been counted of one stream. */
struct stream_sums {
	struct gputap_profile_counts counts;
	struct gputap_oa_deltas *deltas; /* NULL until it has OA reports */
	struct vector groups; /* struct gputap_group *const *, into oa_groups */
};

/* Launches and reports are put on the host's clock separately, each with some error. */
#define KERNEL_MARGIN_NS 50000

/* What OA measured in one place while one kernel ran alone. */
struct kernel_share {
	const char *name;
	const struct gputap_kernel *code;
	struct gputap_gpu_time time;
	uint64_t alone_ns;
	struct gputap_oa_deltas deltas;
};

/* How the times of one capture relate to those of the profile. */
struct capture_clock {
	const struct machine *machine;
	int64_t offset_ns; /* add it to a time for that since the first capture began */
};

static inline uint64_t time_since_start(int64_t offset_ns, uint64_t ns)
{
	return MAX((int64_t)(ns + offset_ns), 0);
}

/*
 * The time at which a slice counts. One that fills a window ends with a drain near the window's end,
 * and by that varying time some steps would get two slices and others none. So a slice counts at the
 * end of a window if it passes that end, or covers most of that window. A shorter one counts as it ends.
 */
static inline uint64_t slice_time(const struct slice_context *slice)
{
	const uint64_t length = slice->capture->slice_ns;
	uint64_t edge_ns;

	if (!length)
		return slice->to_ns;
	edge_ns = slice->to_ns - slice->to_ns % length;
	if (edge_ns > slice->from_ns)
		return edge_ns;
	if (slice->to_ns - slice->from_ns <= length / 2)
		return slice->to_ns;
	return MIN(edge_ns + length, slice->capture->to_ns);
}

/* The end of the interval that has the moment just before @ns; 0 if the profile has no intervals. */
static inline uint64_t interval_of(const struct gputap_profile *profile,
				   const struct capture *capture, uint64_t ns)
{
	const uint64_t length = profile->opts.interval_ns;

	if (!length)
		return 0;
	return ((MAX(time_since_start(capture->clock_offset_ns, ns), 1) - 1) / length + 1) * length;
}

/* Launches that are only counted have no time, so they pass no filter by time and no interval. */
static inline bool keeps_launch_counts(const struct gputap_profile *profile)
{
	return !vector_count(&profile->filter.times) && !profile->opts.interval_ns;
}

static inline bool has_scopes(const struct gputap_profile *profile)
{
	return profile->opts.flags & GPUTAP_PROFILE_SCOPES;
}

/* Functions that return int give 0, or a negative errno and a message, unless they say otherwise. */

/*
 * profile.c
 */
int profile_add_gap(struct gputap_profile *profile, const struct gputap_gap *gap);
/* Keeps the damage of the next capture, which is NULL if it is whole. */
int profile_add_damage(struct gputap_profile *profile, const struct capture_file *file,
		       const char *damage);
/* Keeps the command line and the release, unless an earlier capture has told them. */
int profile_add_origin(struct gputap_profile *profile, const struct gputap_capture_info *info);
/* After the last capture: puts everything in its final form and order, and completes the info. */
int profile_finish(struct gputap_profile *profile);

/*
 * filter.c
 */
/* Checks the filters of the options. */
int filter_init(struct gputap_profile *profile);
/* These note that the captures have @device, and that one ends at a time since the start. */
int filter_note_device(struct gputap_profile *profile, const char *device);
void filter_note_end(struct filter *filter, uint64_t ns);
bool filter_passes_device(const struct gputap_profile *profile, const char *device);
/* OA metrics and counters cover the whole GPU, so no part of them is one kernel's or process's. */
bool filter_leaves_out_totals(const struct gputap_profile *profile);
/* Whether the moment just before @ns passes the filter by time. */
bool filter_passes_time(const struct gputap_profile *profile, const struct capture_clock *clock,
			uint64_t ns);
/*
 * Whether a process that uses @device ("": any) is in a wanted phase just before @to_ns, or ended in
 * one after @from_ns. If none is in a phase, whether that is wanted.
 */
bool filter_passes_phase(struct gputap_profile *profile, const struct machine *machine,
			 const char *device, uint64_t from_ns, uint64_t to_ns);
/*
 * Finds the first part that passes those two of the time from *@from_ns to @end_ns. Returns false if
 * there is none; else the part runs from the new *@from_ns to *@to_ns.
 */
bool filter_next_span(struct gputap_profile *profile, const struct capture_clock *clock,
		      const char *device, uint64_t *from_ns, uint64_t end_ns, uint64_t *to_ns);
/* @name is NULL for samples in no known kernel. */
bool filter_passes_kernel(struct gputap_profile *profile, const char *name);
/* @process is NULL if it is unknown. */
bool filter_passes_process(const struct gputap_profile *profile, const struct process *process);
/* Whether some samples of @context may pass the filters by kernel and PID. */
bool filter_may_have_samples(struct gputap_profile *profile, const struct slice_context *context);
/* The same for records that were lost at some time before it, of which no process is known. */
bool filter_may_have_lost(struct gputap_profile *profile, const struct slice_context *context);
/* Returns 1 if @sum passes all filters but that by time, and notes its kernel; 0; or an error. */
int filter_take_launches(struct gputap_profile *profile, const struct launch_sum *sum);
/* Keeps the launches that pass. */
int filter_launches(struct gputap_profile *profile);
/* Notes that the kernel @name has samples or launches. */
int filter_note_kernel(struct gputap_profile *profile, const char *name);
/* Words the messages for gputap_profile_unmatched(). */
int filter_finish(struct gputap_profile *profile);
void filter_free(struct filter *filter);

/*
 * names.c
 */
/* The form in which the name of a kernel or function is shown. */
const char *shown_name(struct gputap_profile *profile, const char *name);
/* Notes that the profile shows @kernel. */
int names_add_kernel(struct gputap_profile *profile, const struct gputap_kernel *kernel);
/* Whether it shows different code under this name. */
bool names_has_namesake(const struct gputap_profile *profile, const char *name);
void shown_names_free(struct gputap_profile *profile);

/* The runtime's own copy and fill kernels count as one, with no offsets, lines or instructions. */
static inline bool is_runtime_code(const struct gputap_kernel *kernel)
{
	return kernel->why_no_lines == GPUTAP_NO_LINES_RUNTIME_CODE;
}

/*
 * attribute.c
 */
/* Takes the reader's stall slice. For an observer or a timeline, it fills `slice_rows` at once. */
int attribute_slice(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		    const struct slice_context *context, struct gputap_reader *reader);
/* Counts @sums at once. */
int attribute_sums(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		   const struct slice_context *context, struct gputap_sums *sums);
/* After each capture. Without @keep, it drops the latest slices. */
int attribute_end_capture(struct gputap_profile *profile, bool keep);
/* Counts the slices that still wait. Call it after the last capture, even if that has failed. */
int attribute_flush(struct gputap_profile *profile);
/* After that. It may be called twice. */
void attribute_free(struct gputap_profile *profile);

/*
 * rows.c
 */
/* Counts the @count @stalls of @stream, which lie in @symbol and in the interval @time_ns. */
int rows_add(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
	     const struct ip_symbol *symbol, uint64_t time_ns,
	     const struct gputap_stall_row *stalls, size_t count);
/* After that: appends a struct row to @rows for each of them. */
int rows_append(struct gputap_profile *profile, struct vector *rows,
		const struct gputap_capture_stream *stream, const struct ip_symbol *symbol,
		const struct gputap_stall_row *stalls, size_t count);
/* Applies the filters by kernel and PID, and counts the totals. */
int rows_finish(struct gputap_profile *profile);
void rows_free(struct gputap_profile *profile);
/* After rows_finish(): fills the empty @rows with every struct row, the hottest first. */
int rows_list(const struct gputap_profile *profile, struct vector *rows);
const struct row *rows_next(struct row_cursor *cursor);
/*
 * After rows_finish(): each @row, by interval, host, device and tile. It is valid until the next, its
 * texts as long as the profile. Two rows may differ in nothing but their samples.
 */
#define rows_for_each(row, profile) rows_for_each_in(row, &(profile)->store.kept)
/* Fills the empty @groups for rows_for_each_in(), so that the kernels with most samples come first. */
int rows_list_hot_groups(const struct gputap_profile *profile, struct vector *groups);
#define rows_for_each_in(row, list)                                 \
	for (struct row_cursor row##_cursor = { .groups = (list) }; \
	     ((row) = rows_next(&row##_cursor));)

/*
 * timing/times.c
 */
void gpu_time_add(struct gputap_gpu_time *total, const struct gputap_gpu_time *more);
/* After tasks_prepare(): applies the filters to each task, for times_passes(). */
int times_filter_tasks(struct gputap_profile *profile);
bool times_passes(const struct gputap_profile *profile, const struct timed_launch *launch);
/* Whether every launch on @device has its time, as far as the captures tell. */
bool times_are_complete(const struct machine *machine, const char *device);
int times_finish(struct gputap_profile *profile);
void times_free(struct times *times);

/*
 * timing/kernel-totals.c
 */
/* Takes the reader's OA @slice of @stream, whose @groups are as in struct stream_sums. */
int kernel_totals_add_slice(struct gputap_profile *profile,
			    const struct gputap_capture_stream *stream, const struct vector *groups,
			    const struct slice_context *context, const struct gputap_slice *slice,
			    struct gputap_reader *reader);
/* After times_finish(), and while those groups are still there. */
int kernel_totals_finish(struct gputap_profile *profile);
void kernel_totals_free(struct times *times);

/*
 * callers/callers.c
 */
static inline bool splits_by_caller(const struct gputap_profile *profile)
{
	return (profile->opts.flags & GPUTAP_PROFILE_CALLERS) && profile->info.has_stacks;
}

typedef int (*add_samples_fn)(void *context, const struct ip_symbol *symbol,
			      const struct gputap_stall_row *stalls, size_t count);

/* After tasks_prepare(), and before the first slice. */
int callers_prepare(struct gputap_profile *profile);
/* Before the samples of a slice are split. The stream's last slice ended at @previous_ns, or 0. */
int callers_set_slice(struct gputap_profile *profile, const struct slice_context *context,
		      uint64_t previous_ns);
/* Calls @add with @context for each caller's part of the @count @stalls, which lie in a known kernel. */
int callers_split(struct gputap_profile *profile, const struct slice_context *slice,
		  struct ip_symbol symbol, const struct gputap_stall_row *stalls, size_t count,
		  add_samples_fn add, void *context);
/* After times_finish(). */
int callers_finish(struct gputap_profile *profile);
void callers_free(struct callers *callers);

/*
 * oa-totals.c
 */
/* Finds or compiles the group that @definitions describe. *@group points into oa_groups. */
int oa_group_find(struct gputap_profile *profile, const char *definitions,
		  struct gputap_group *const **group);
/* Notes that a recorder of @stream had the group that its definitions give. */
int oa_totals_add_group(struct gputap_profile *profile, struct stream_sums *sums,
			const struct gputap_capture_stream *stream);
/* With intervals: adds the current slice of @reader, of @stream, to the interval @time_ns. */
int oa_totals_add_slice(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
			const struct stream_sums *sums, struct gputap_reader *reader,
			const struct gputap_profile_counts *counts, uint64_t time_ns);
/* Adds an OA stream whose slices are all counted. It takes over the groups of @sums. */
int oa_totals_add(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
		  struct stream_sums *sums);
/* Adds a kernel's @share of @stream. @is_complete is as times_are_complete() gives it. */
int oa_totals_add_kernel(struct gputap_profile *profile, const struct gputap_capture_stream *stream,
			 const struct vector *groups, const struct kernel_share *share,
			 bool is_complete);
int oa_totals_finish(struct gputap_profile *profile);
void oa_totals_free(struct gputap_profile *profile);

/*
 * counter-totals.c
 */
/*
 * Takes a reading of capture number @input; @realtime_offset turns its times into real time,
 * and @time_ns is its interval.
 * Returns 1 if it counts, 0 if an earlier capture has some of its time, or a negative errno.
 */
int counter_totals_add(struct gputap_profile *profile, const struct gputap_capture_reading *reading,
		       size_t input, uint64_t realtime_offset, uint64_t time_ns);
int counter_totals_finish(struct gputap_profile *profile);
void counter_totals_free(struct gputap_profile *profile);
int sum_reading(struct gputap_reading *sum, const struct gputap_reading *more);

/*
 * total.c
 */
/* Indexes of gputap_oa_deltas.delta. */
#define TIMESTAMP_DELTA 0
#define CLOCK_DELTA 1

/* The state of a metric set as a whole; @lost is as for gputap_total_from_oa(). */
enum gputap_total_state oa_set_state(const struct gputap_group *group,
				     const struct gputap_oa_deltas *deltas, bool lost);

/*
 * causes/causes.c
 */
void causes_free(struct gputap_profile *profile);

/*
 * stacks.c
 */
/* Adds the samples of @row to its leaf. @added receives that leaf's index, and what was added. */
int stacks_add(struct gputap_profile *profile, const struct row *row, struct gputap_cell *added);
/* Builds the stacks from the rows, if the options ask for them and no timeline has built them. */
int stacks_finish(struct gputap_profile *profile);
void stacks_free(struct stacks *stacks);

/*
 * timeline/timeline.c
 */
/*
 * Takes an item that counts, with `slice_rows`. For a slice, @loss is the part of its loss that counts,
 * and @slice_time_ns its slice_time(). For other items they are NULL and 0.
 */
int timeline_add(struct gputap_profile *profile, const struct gputap_observation *seen,
		 const struct gputap_profile_counts *loss, uint64_t slice_time_ns);
int timeline_finish(struct gputap_profile *profile);
void timeline_free(struct timeline *timeline);

/*
 * timeline/scopes.c
 */
/* Finds or adds the scope of @row, which is one of `slice_rows`. */
int scopes_find(struct gputap_profile *profile, const struct row *row, uint32_t *index);
/*
 * Sums over a further part of the scopes, and fills @moves with the new index, a uint32_t, of each
 * old one. Returns 1; 0 if no sum would make them fewer; or an error.
 */
int scopes_reduce(struct gputap_profile *profile, struct vector *moves);
/* Before the first slice. */
void scopes_init(struct gputap_profile *profile);

/*
 * timeline/annotations.c
 */
/* Keeps a copy of @annotation, whose times count from the start of the profile. */
int annotations_add(struct gputap_profile *profile, const struct gputap_annotation *annotation);
/* Lists the spans for gputap_profile_phase_span(). */
int annotations_list_phases(struct gputap_profile *profile);

/*
 * timeline/series.c
 */
int series_add_reading(struct gputap_profile *profile, const struct gputap_capture_reading *reading,
		       size_t bin);
int series_add_oa_slice(struct gputap_profile *profile, const struct gputap_observation *seen,
			size_t bin);
/* Makes one bin of each two. */
void series_halve_bins(struct timeline *timeline);
/* Gives each series all bins, and annotates the times in which a GPU was idle. */
int series_finish(struct gputap_profile *profile);
void series_free(struct timeline *timeline);

#endif /* GPUTAP_PROFILE_PROFILE_H */
