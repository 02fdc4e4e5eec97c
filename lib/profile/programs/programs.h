/* SPDX-License-Identifier: MIT */
/*
 * What the events of some captures tell of the programs that ran, and from that, whose a sample is.
 *
 * Events are gathered as they come, each in its capture. Before the first question about a machine,
 * machine_prepare() joins what its captures say into lists that can be searched by time.
 *
 * Functions that return int give 0, or a negative errno and a message.
 */
#ifndef GPUTAP_PROFILE_PROGRAMS_H
#define GPUTAP_PROFILE_PROGRAMS_H

#include <gputap-capture.h>
#include <stdbool.h>
#include <string.h>

#include "base/map.h"
#include "base/util.h"
#include "base/vector.h"
#include "capture/format.h"
#include "profile/programs/spans.h"

/* The time of what has not happened. */
#define NEVER UINT64_MAX

#define MAX_CURRENT_PHASES 32

/* The phase of some samples. All zeros is no answer yet. */
struct phase {
	const char *name; /* "" outside any, or GPUTAP_SEVERAL_NAME if their processes differ */
	bool is_wanted; /* the filter passes the phase of one of their processes */
	bool is_mixed; /* they differ */
	uint32_t
		members; /* with lists_phases: bit N stands for current_phases[N] of the programs */
};

/* A time for which the code of a process is known. */
struct log_span {
	uint64_t from_ns, to_ns;
	bool is_cut; /* by the end of its capture, after which the process may have gone on */
};

/* One process, however many captures know it. */
struct process {
	struct gputap_process public; /* it owns the command */
	uint64_t serial; /* gives processes an order */
	bool is_introduced; /* else only its number in one capture is known, as in format 1 */
	bool is_wanted; /* by the filter */
	bool has_tasks; /* so its launches are timed */
	struct map devices; /* the set of those that it used; "" stands for any */
	struct vector logs; /* struct log_span, in no order */
	struct vector phases; /* struct phase_span, of all its captures */
	bool has_sorted_phases;
	struct vector markers; /* struct member *: those that have marks, as they were read */
	/* These hold for one slice, while their stamp is the latest that was taken for them. */
	uint64_t busy_stamp;
	uint64_t phase_stamp;
	const struct phase_span *phase; /* NULL if it is in none */
};

/* A mark, or the beginning or end of a log. */
struct change {
	uint64_t ns; /* first, for vector_count_below() */
	uint64_t flush_ns; /* when the flush before it began; else the same */
	size_t order; /* in the capture */
	enum gputap_event_kind kind;
	const char *phase;
};

/* A process as one capture knows it. */
struct member {
	struct process *process;
	struct capture *capture;
	struct vector changes; /* struct change */
	struct vector log_ends; /* struct change, in order; machine_prepare() makes it */
	struct map launched; /* as in struct mapping, for launches whose module is unknown */
	size_t mapping_count;
	uint64_t last_event_ns;
	uint64_t first_mark_ns; /* NEVER if it has none */
};

/* A kernel of which launches were counted. launch_counters_sum() fills it in. */
struct launched {
	const struct gputap_kernel *kernel; /* NULL if it is unknown */
	const char *device; /* where its code was loaded; "" if that is unknown */
	uint32_t tile_mask;
	bool is_found;
};

/* One call of a CPU stack. It stands for the stack that ends with it. */
struct caller {
	struct gputap_caller public;
	uint64_t serial; /* gives callers an order */
	double owed; /* for callers.c */
};

/* 0 for NULL. */
static inline uint64_t caller_serial(const struct caller *caller)
{
	return caller ? caller->serial : 0;
}

struct stored_binary {
	struct gputap_binary *binary; /* NULL if it is unreadable */
	size_t bytes;
	size_t users; /* the mappings of it */
};

/* One load of a binary. */
struct mapping {
	struct member
		*member; /* NULL if the user named the binary; it is then there at all times */
	const struct gputap_binary *binary; /* NULL if it is unknown, or its load has yet to come */
	struct stored_binary *stored; /* NULL unless the binary is from a capture */
	struct gputap_binary *runtime_code; /* owned; else NULL */
	uint64_t serial;
	struct gputap_address device; /* "": any */
	uint32_t tile_mask; /* 0: any */
	uint64_t heap_base; /* 0 if the capture does not have it */
	uint64_t load_ns;
	uint64_t first_launch_ns;
	uint64_t unload_from_ns,
		unload_to_ns; /* the start and end of the flush before its unload */
	/* The same for its unload, or the end of its process or capture, whichever is first. */
	uint64_t end_from_ns, end_to_ns;
	struct map launched; /* from a kernel's name to a struct launched */
	/* filter.c remembers here whether any kernel of the binary passes the filter. */
	bool filter_applied, passes_filter;
};

struct capture {
	struct machine *machine; /* NULL until capture_set_machine() */
	uint64_t serial;
	uint64_t from_ns, to_ns; /* the time that it recorded */
	uint64_t slice_ns; /* 0 if its samples have no times */
	bool is_truncated;
	bool could_watch; /* it was recorded, in a format that can tell who was busy */
	bool has_activity;
	bool has_lost_launches; /* timed ones, whose task is unknown */
	int64_t clock_offset_ns; /* add it to a time for that since the first capture began */
	struct map tasks; /* by number */
	struct map stacks; /* from a number to a struct caller * */
	struct map
		members; /* by number. Number 0 has the marks of those that are not introduced. */
	struct map mappings; /* by module */
	struct vector imported_mappings; /* struct mapping *: for all of its samples */
	/* What it saw around the slice that is being judged, while the stamp is the latest. */
	struct sight {
		uint64_t stamp;
		double watched_ns, covered_ns, unnamed_ns, named_load;
	} sight;
};

struct mapping_span {
	struct span span;
	struct mapping *mapping;
};

/* Kernels of one mapping that follow each other in its binary, and have code in one page. */
struct code_span {
	struct span span;
	const struct mapping *mapping;
	size_t first_kernel, end_kernel;
};

/* Finds the code that was loaded at an IP and a time. See code-index.c. */
struct code_index {
	bool is_built;
	struct map pages; /* from the number of a page to a vector of struct code_span */
};

/* The time for which one capture has a process in one phase. */
struct phase_span {
	struct span span;
	const struct capture *capture;
	struct process *process;
	struct phase phase;
	/* If it ends with the process, it also has the slices that begin before this time. Else 0. */
	uint64_t last_slice_ns;
};

/* One boot of one computer. It has a clock of its own. */
struct machine {
	char name[HOST_BYTES]; /* the first host name that its captures give */
	uint64_t serial;
	struct vector captures; /* struct capture * */
	struct map sampled_devices; /* the set of those with a stall stream */
	struct map activity; /* by device; see activity.c */
	struct vector timed_launches; /* struct timed_launch; spans, after tasks_prepare() */
	struct map untimed_devices; /* the set of those that had launches with no time; "": any */
	/* machine_prepare() makes the rest. */
	bool is_prepared;
	struct vector mappings; /* struct mapping_span */
	struct vector unknown_mappings; /* those of them that have no binary */
	struct code_index of_offsets, of_addresses; /* for each kind of IP; made on demand */
	struct vector phases; /* struct phase_span: those that have a name */
	struct vector wanted_phases; /* those of them that pass the filter */
	struct vector phase_edges; /* uint64_t, rising: where those begin and end */
	/* uint64_t, rising: the times that a slice's end, or its start, is compared with */
	struct vector changes_by_end, changes_by_start;
};

struct programs {
	struct map binaries; /* from an id to a struct stored_binary */
	struct map machines; /* by boot id, or else by host name */
	struct map captures; /* by id */
	struct map processes; /* see events.c */
	struct map launch_counters; /* see launches.c */
	struct map callers, caller_texts; /* see cpu-stacks.c */
	struct map phase_names; /* a set */
	struct vector user_mappings; /* struct mapping *, owned */
	struct vector notes; /* char *, owned */
	struct vector busy_times; /* for activity_judge() */
	size_t load_count; /* the loads that programs reported */
	uint64_t serial; /* the latest serial number or stamp */
	uint64_t phase_stamp, phase_from_ns, phase_to_ns; /* of the latest phases_set_time() */
	const char *current_phases[MAX_CURRENT_PHASES]; /* those that were met since then */
	unsigned int current_phase_count;
	/* The owner sets these before the first event. An empty set passes everything. */
	bool tracks_phases, lists_phases, counts_launches;
	struct map wanted_phases;
	struct map wanted_pids; /* from a uint32_t to a bool: whether a process has it */
};

/* Where and when some samples were taken. */
struct slice_context {
	const struct capture *capture;
	const struct gputap_stream_info *stream;
	uint64_t from_ns, to_ns;
};

/* Slices of one capture with equal epochs have the same code and the same phases. */
struct epoch {
	uint64_t by_end, by_start;
};

/* What the busy times say about all the samples of a slice. */
struct verdict {
	enum gputap_attribution attribution;
	bool is_watched; /* only the code of `busy` can have run; else that of any process */
	struct process *process; /* the one that was busy alone, or nearly so; else NULL */
	struct vector busy; /* struct process *, by serial: those with a log */
	struct vector unlogged; /* struct process *: those with none, if they were busy for long */
	bool has_unnamed; /* clients that the recorder could not name were busy for long */
};

/* What is known of the samples at one IP. With no kernel, their code is unknown or ambiguous. */
struct ip_symbol {
	const struct gputap_kernel *kernel;
	uint64_t base; /* the IP of the kernel's first instruction, in bytes */
	const struct mapping *mapping; /* the first that was found there */
	struct process *process; /* NULL if it is unknown, or if it may be one of several */
	struct phase phase;
	enum gputap_attribution attribution;
	bool ambiguous;
	bool has_several_processes;
	bool may_be_wanted; /* the filter passes one of the processes that it may be of */
	bool lacks_sight; /* the recorder did not see who was busy */
	/* callers_split() sets these two. */
	const struct caller *caller; /* NULL if it is unknown */
	enum gputap_split split;
};

/* The launches of one kernel or kind of copy by one process, on one GPU and in one phase. */
struct launch_sum {
	const struct machine *machine;
	const struct process *process; /* NULL if this stands for a GPU's idle time */
	const char *device; /* "" if it is unknown */
	uint32_t tile;
	bool is_copy;
	const char *phase; /* NULL if it is unknown */
	const char *name;
	const struct gputap_kernel *kernel; /* NULL if it is unknown */
	struct caller *caller; /* NULL if it is unknown, and in the sum of a whole task */
	/* A sum is of a counter and has these two, or of a task and has the time. */
	uint64_t count;
	struct gputap_shape shape;
	struct gputap_gpu_time time;
	uint64_t time_ns; /* the interval that has that time */
};

static inline enum gputap_launch_kind launch_kind_of(const struct launch_sum *sum)
{
	if (!sum->process)
		return GPUTAP_LAUNCH_IDLE;
	return sum->is_copy ? GPUTAP_LAUNCH_COPY : GPUTAP_LAUNCH_KERNEL;
}

/* What an event says of some launches, before their kernel is found. */
struct launch_origin {
	const struct member *member;
	const struct launched *launched;
	struct gputap_address device;
	const char *phase; /* NULL if it is unknown */
};

/* What some timed launches of one capture are of. */
struct task {
	struct launch_origin origin;
	uint32_t tile_mask;
	bool is_copy;
	/* times_filter_tasks() sets these two. */
	bool passes; /* all filters but that by time */
	const char *name; /* equal names have equal pointers */
	struct launch_sum sum; /* tasks_prepare() fills it in, but for the time */
};

static inline const struct capture *task_capture(const struct task *task)
{
	return task->origin.member->capture;
}

struct timed_launch {
	struct span span;
	struct task *task;
	uint32_t queue;
	uint32_t stack; /* its number in the task's capture; 0 for none */
};

/*
 * programs.c
 */
/* Returns 1 if the *@capture with @id is new, 0 if it was there, or a negative errno. */
int programs_add_capture(struct programs *programs, uint64_t id, struct capture **capture);
/* Only the first call for a capture counts. @boot_id may be NULL or zeros. */
int capture_set_machine(struct programs *programs, struct capture *capture, const uint8_t *boot_id,
			const char *host);
int programs_add_user_binary(struct programs *programs, const struct gputap_binary *binary);
bool programs_has_binary(const struct programs *programs, const uint8_t *id);
int programs_add_binary(struct programs *programs, const uint8_t *id, const void *data,
			size_t bytes);
int programs_add_note(struct programs *programs, const char *text);
/* Adds a note for each problem that has been found in a binary so far. */
int programs_note_problems(struct programs *programs);
/* For programs of one capture, whose machine is prepared: drops what ended before @ns. */
void programs_forget(struct programs *programs, struct capture *capture, uint64_t ns);
void programs_free(struct programs *programs);

/* Adds @name to a map that serves as a set of texts. */
static inline int set_add(struct map *set, const char *name)
{
	void *unused;
	const int result = map_add(set, name, strlen(name), 0, &unused);

	return MIN(result, 0);
}

/* The same, and replaces *@text with the set's copy. */
static inline int set_keep(struct map *set, const char **text)
{
	void *kept;
	const int result = map_add(set, *text, strlen(*text), 0, &kept);

	if (result < 0)
		return result;
	*text = map_key(kept);
	return 0;
}

static inline bool set_has(const struct map *set, const char *name)
{
	return map_find(set, name, strlen(name));
}

/*
 * events.c
 */
/* Takes an event of a capture that has its machine. Busy times are left for activity_add(). */
int programs_add_event(struct programs *programs, struct capture *capture,
		       const struct gputap_event *event);
/* Notes that @capture has data of @device, and with @has_stalls, a stall stream. */
int capture_note_device(struct programs *programs, struct capture *capture, const char *device,
			bool has_stalls);
/* Sets *@kept to a copy of a phase's @name that lives as long as @programs. */
int programs_keep_phase(struct programs *programs, const char *name, const char **kept);

/*
 * history.c. The calls after the first need a prepared machine.
 */
int machine_prepare(struct programs *programs, struct machine *machine);
struct epoch epoch_of(const struct slice_context *context);
/* Whether the code was loaded on the GPU and tile of @context, at some of its time. */
bool mapping_is_live(const struct mapping *mapping, const struct slice_context *context);

/*
 * code-index.c
 */
/* IPs that differ only in this many low bits are in one page. */
#define PAGE_IP_BITS 13

/* The bits of an address that an IP keeps. */
uint64_t address_mask(enum gputap_layout layout);
/* The IP that the hardware reports for the instruction at @address, times SLOT_BYTES. */
uint64_t ip_in_bytes(enum gputap_layout layout, const struct mapping *mapping, uint64_t address);
uint64_t offset_in_kernel(enum gputap_layout layout, uint64_t ip, uint64_t base);
/* For a prepared machine. The *@index lasts until the next machine_prepare(). */
int code_index_get(struct machine *machine, enum gputap_layout layout,
		   const struct code_index **index);
/* The struct code_span of all code in the page of @ip, and perhaps of more. NULL if there is none. */
const struct vector *code_index_find(const struct code_index *index, uint64_t ip);
void code_index_free(struct code_index *index);

/*
 * phases.c
 */
bool programs_want_phase(const struct programs *programs, const char *name);
/* Whether a capture that was read earlier has the marks that @member's process made at @ns. */
bool mark_is_repeated(const struct member *member, uint64_t ns);
/* Adds the phases of @member, whose changes are in order, to its machine. */
int phases_add_member(const struct programs *programs, const struct member *member);
/* The next three then give a process its phase at @to_ns, or at its end if that is after @from_ns. */
void phases_set_time(struct programs *programs, uint64_t from_ns, uint64_t to_ns);
struct phase phase_of(struct programs *programs, struct process *process);
/* The phase of all the processes that use @device and are in one. "" stands for any device. */
struct phase phase_of_device(struct programs *programs, const struct machine *machine,
			     const char *device);
/* Whether that phase is wanted. It is faster, as the first process that tells is enough. */
bool device_phase_is_wanted(struct programs *programs, const struct machine *machine,
			    const char *device);
/* Makes @phase that of samples which may be of either. */
void phase_join(struct phase *phase, struct phase other);
/* When a phase next changes after @ns, or NEVER. */
uint64_t phases_next_edge(const struct machine *machine, uint64_t ns);

/*
 * activity.c
 */
/* Takes a GPUTAP_EVENT_BUSY or GPUTAP_EVENT_WATCHED, after programs_add_event() has. */
int activity_add(struct capture *capture, const struct gputap_event *event);
/* Fills @verdict, which may hold an earlier one. */
int activity_judge(struct programs *programs, const struct slice_context *context,
		   struct verdict *verdict);
/* Appends a struct gputap_busy_process to @list for each, by falling load. For a single capture. */
int activity_list(struct programs *programs, const struct slice_context *context,
		  struct vector *list);
void activity_forget(struct machine *machine, uint64_t ns);
void activity_free(struct machine *machine);
/* Whether they give the same names and attribution to all samples. */
bool verdicts_agree(const struct verdict *a, const struct verdict *b);
void verdict_free(struct verdict *verdict);

/*
 * launches.c
 */
/* @launched is the kernel of @event, in the mapping or the member that it belongs to. */
int launch_counters_add(struct programs *programs, const struct member *member,
			const struct launched *launched, const struct gputap_event *event);
/* Call it after the last event, and before the next two. */
void launches_find_kernels(const struct programs *programs);
/* A sum with no launches yet. A @tile_mask of 0 stands for the tiles that have the code. */
struct launch_sum launch_sum_of(const struct launch_origin *origin, uint32_t tile_mask);
/* Appends a struct launch_sum for each counter to @sums. */
int launch_counters_sum(struct programs *programs, struct vector *sums);
void launch_counters_free(struct programs *programs);

/*
 * tasks.c
 */
/* Takes the event that introduces a task. @launched is as for launch_counters_add(). */
int tasks_add(struct programs *programs, const struct member *member,
	      const struct launched *launched, const struct gputap_event *event);
int tasks_add_launches(struct capture *capture, const struct gputap_launch *launches, size_t count);
/* After launches_find_kernels(): sorts each machine's launches, and drops those that repeat. */
void tasks_prepare(struct programs *programs);

/*
 * cpu-stacks.c
 */
/* Takes a GPUTAP_EVENT_STACK. */
int cpu_stacks_add(struct programs *programs, struct capture *capture,
		   const struct gputap_event *event);
/* NULL if @capture has no stack of that @number. */
struct caller *cpu_stacks_find(const struct capture *capture, uint32_t number);

/*
 * resolve.c
 */
/* Fills one of @symbols for each of @count @rows, which are in rising order of IP. */
int resolve_ips(struct programs *programs, const struct slice_context *context,
		const struct verdict *verdict, const struct gputap_stall_row *rows, size_t count,
		struct ip_symbol *symbols);

#endif /* GPUTAP_PROFILE_PROGRAMS_H */
