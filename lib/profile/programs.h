/* SPDX-License-Identifier: MIT */
/* What a profile knows of the programs that ran: their code, when it was loaded, and their phases. */
#ifndef GPUTAP_PROFILE_PROGRAMS_H
#define GPUTAP_PROFILE_PROGRAMS_H

#include <gputap-capture.h>
#include <stdbool.h>

#include "base/buffer.h"
#include "capture/format.h"

/* One load of a binary. One of process 0 was named by the user, and holds at all times. */
struct mapping {
	uint64_t capture_id; /* 0: for every capture */
	uint64_t module;
	uint32_t process;
	struct gputap_address device; /* "": any */
	const struct gputap_binary *binary;
	uint64_t heap_base; /* 0 if the capture does not tell */
	uint64_t load_ns;
	uint64_t first_launch_ns; /* UINT64_MAX if there was none, or none was told */
	uint64_t unload_from_ns, unload_to_ns; /* UINT64_MAX while it stays */
};

struct phase {
	uint64_t ns; /* first, for buffer_count_below() */
	char *name;
};

/* Times are on one host's clock, so each has its own. */
struct host {
	char name[HOST_BYTES];
	struct buffer mappings; /* pointers, by rising load time once `sorted` */
	struct buffer loads; /* the times of loads and of first launches */
	struct buffer unloads_from, unloads_to; /* likewise */
	struct buffer phases;
	bool sorted;
};

struct programs {
	void *binaries; /* by id */
	void *hosts;
	void *mappings; /* by capture and module; it owns them */
	void *launches;
	struct buffer given; /* pointers to the mappings of the user's binaries */
	struct buffer opened; /* pointers to each binary */
	struct buffer runtime_code; /* pointers to the binaries that stand for it, owned */
	struct buffer notes; /* texts, owned */
	size_t mapping_count;
	size_t load_count; /* those that a program reported */
};

/* Slices with equal epochs have the same code at each address. */
struct epoch {
	uint64_t loads, unloads_from, unloads_to;
	uint64_t capture_id; /* of imported slices */
};

/* programs.c */
int programs_give(struct programs *programs, const struct gputap_binary *binary);
int programs_take(struct programs *programs, struct gputap_reader *reader,
		  const struct gputap_item *item);
/* NULL if no program ran there. */
struct host *programs_host(struct programs *programs, const char *name);
struct epoch programs_epoch(struct programs *programs, const struct gputap_item *item);
/* "" outside any phase. */
const char *programs_phase(struct programs *programs, const char *host, uint64_t ns);
uint64_t programs_launches(const struct programs *programs, const char *kernel);
/* Note what went wrong with the binaries so far. */
int programs_note_problems(struct programs *programs);
void programs_free(struct programs *programs);

/* Where some samples were taken. */
struct scene {
	const struct gputap_capture_stream *stream;
	uint64_t capture_id;
	uint64_t from_ns, to_ns;
};

/* Whose code is at an IP. With no kernel, it is unknown or ambiguous. */
struct owner {
	const struct gputap_kernel *kernel;
	uint64_t base; /* the key of its first instruction */
	const struct mapping *mapping;
	bool may_have_run; /* by the end of the slice */
	bool ambiguous;
};

/* owners.c. @rows are in rising order of IP, and @owners has one for each. */
void find_owners(struct programs *programs, const struct scene *scene,
		 const struct gputap_stall_row *rows, size_t count, struct owner *owners);
uint64_t offset_in_kernel(enum gputap_layout layout, uint64_t ip, uint64_t base);

#endif /* GPUTAP_PROFILE_PROGRAMS_H */
