/* SPDX-License-Identifier: MIT */
/* What a profile knows of the programs that ran: their code, when it was loaded, and their phases. */
#ifndef GPUTAP_PROFILE_PROGRAMS_H
#define GPUTAP_PROFILE_PROGRAMS_H

#include <gputap-capture.h>
#include <stdbool.h>

#include "base/map.h"
#include "base/util.h"
#include "base/vector.h"
#include "capture/format.h"

/* One load of a binary. With process 0, the user named the binary, and it is there at all times. */
struct mapping {
	uint64_t capture_id; /* 0: for every capture */
	uint64_t module;
	uint32_t process;
	struct gputap_address device; /* "": any */
	const struct gputap_binary *binary;
	uint64_t heap_base; /* 0 if the capture does not have it */
	uint64_t load_ns;
	uint64_t first_launch_ns; /* UINT64_MAX if none was recorded */
	/* The start and end of the flush before its unload; UINT64_MAX while it stays loaded. */
	uint64_t unload_from_ns, unload_to_ns;
	/* filter.c remembers here whether any kernel of the binary passes the filter. */
	bool filter_applied, passes_filter;
};

struct phase {
	uint64_t ns; /* when it begins; first, for vector_count_below() */
	const char *name;
};

/* Each host has a clock of its own, and so its own lists. They are in order of time if `sorted`. */
struct host {
	struct vector mappings; /* struct mapping *, by the time of their load */
	struct vector loads; /* uint64_t: the times of loads and of first launches */
	struct vector unloads_from, unloads_to; /* uint64_t: those times of each mapping */
	struct vector phases; /* struct phase */
	bool sorted;
};

struct programs {
	struct map
		binaries; /* from an id to a struct gputap_binary *, which is NULL if unreadable */
	struct map hosts; /* by name */
	struct map mappings; /* by capture and module */
	struct map launches; /* from a kernel's name to a uint64_t */
	struct map phase_names; /* a set */
	struct vector user_mappings; /* struct mapping *, for the binaries that the user named */
	struct vector all_binaries; /* struct gputap_binary *: the captures' and the user's */
	struct vector runtime_code; /* struct gputap_binary *, owned: the runtime's own kernels */
	struct vector notes; /* char *, owned */
	size_t load_count; /* the loads that programs reported */
};

/* How many changes of code lie before a slice. Slices with equal epochs have the same code. */
struct epoch {
	uint64_t loads, unloads_from, unloads_to;
	uint64_t capture_id; /* of imported slices, which have no times */
};

/* Where and when some samples were taken. */
struct slice_context {
	const struct gputap_capture_stream *stream;
	uint64_t capture_id;
	uint64_t from_ns, to_ns;
};

static inline struct slice_context slice_context_of(const struct gputap_capture_stream *stream,
						    const struct gputap_item *item)
{
	return (struct slice_context){ stream, item->capture_id, item->slice->from_ns,
				       item->slice->to_ns };
}

/* The code at an IP. With no kernel, it is unknown or ambiguous. */
struct ip_symbol {
	const struct gputap_kernel *kernel;
	uint64_t base; /* the IP of the kernel's first instruction, in bytes */
	const struct mapping *mapping;
	bool may_have_run; /* by the end of the slice */
	bool ambiguous;
};

/*
 * programs.c
 */
int programs_add_user_binary(struct programs *programs, const struct gputap_binary *binary);
/* Takes an item that is a binary or a struct gputap_event. */
int programs_add_item(struct programs *programs, struct gputap_reader *reader,
		      const struct gputap_item *item);
/* The host with its lists in order, or NULL if no program ran there. */
struct host *programs_host(struct programs *programs, const char *name);
struct epoch programs_epoch(struct programs *programs, const struct gputap_item *item);
/* The phase just before @ns; "" outside any. */
const char *programs_phase(struct programs *programs, const char *host_name, uint64_t ns);
/* When the phase next changes after @ns, or UINT64_MAX. */
uint64_t programs_next_mark(struct programs *programs, const char *host_name, uint64_t ns);
uint64_t programs_launches(const struct programs *programs, const char *kernel);
/* Adds a note for each problem that has been found in a binary so far. */
int programs_note_problems(struct programs *programs);
void programs_free(struct programs *programs);

/*
 * resolve.c
 */
/* Whether the code was loaded on the GPU of @context, at some of its time. */
bool mapping_is_live(const struct mapping *mapping, const struct slice_context *context);
/* Fills one of @symbols for each of @count @rows, which are in rising order of IP. */
void resolve_ips(struct programs *programs, const struct slice_context *context,
		 const struct gputap_stall_row *rows, size_t count, struct ip_symbol *symbols);
uint64_t offset_in_kernel(enum gputap_layout layout, uint64_t ip, uint64_t base);

#endif /* GPUTAP_PROFILE_PROGRAMS_H */
