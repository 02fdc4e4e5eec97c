/* SPDX-License-Identifier: MIT */
/* GPU binaries: their kernels and source lines. Include gputap-capture.h, not this file. */
#ifndef GPUTAP_BINARY_H
#define GPUTAP_BINARY_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_binary;

#define GPUTAP_MAX_BINARY_BYTES (512 << 20)
#define GPUTAP_MAX_FRAMES 64
/* The file name of source code that the program gave to the compiler as a string. */
#define GPUTAP_SOURCE_STRING "[source string]"

/* Why a kernel has no source lines. Later releases may add reasons. */
enum gputap_no_lines {
	GPUTAP_NO_LINES_NO_DEBUG_DATA = 1, /* it was compiled without -g */
	GPUTAP_NO_LINES_NOT_DESCRIBED = 2, /* the debug data is sound, and has no line for it */
	GPUTAP_NO_LINES_BAD_DEBUG_DATA = 3, /* damaged or not paired: see gputap_binary_problem() */
	GPUTAP_NO_LINES_RUNTIME_CODE = 4, /* it stands for the runtime's copy and fill kernels */
};

/* A kernel, or a function that the compiler keeps outside the kernels for all of them to call. */
struct gputap_kernel {
	size_t size;
	const char *name; /* mangled, as in the file: escape it */
	uint64_t address; /* 0 unless it is loaded */
	uint64_t bytes; /* with the functions that the compiler put after it for it to call */
	const void *code; /* NULL for GPUTAP_NO_LINES_RUNTIME_CODE */
	uint32_t graphics_version; /* times 100; 0 if unknown */
	uint32_t loaded; /* 1 for a file from the runtime, 0 for one from the compiler */
	uint32_t has_lines;
	uint32_t why_no_lines; /* enum gputap_no_lines; 0 if it has lines */
	/* A hash of its name and instructions: the same at any address, with or without debug data. */
	uint64_t identity;
	uint32_t module; /* a short hash of the identities of all the kernels in its ELF file */
	uint32_t reserved;
};

/* What the compiler made of a kernel. */
struct gputap_kernel_properties {
	size_t size;
	uint32_t simd_width; /* the work-items that one thread runs; 1 for ESIMD */
	uint32_t registers; /* that each thread has */
	uint32_t
		spill_bytes; /* of each thread: memory for values that did not fit in its registers */
	uint32_t
		local_memory_bytes; /* of each work-group, without what a launch passes as arguments */
};

/* What a scoreboard stall waits for: the kinds of slow instruction. Later releases may add kinds. */
enum gputap_cause {
	GPUTAP_CAUSE_UNKNOWN = 0,
	GPUTAP_CAUSE_LOAD = 1,
	GPUTAP_CAUSE_DEPENDENT_LOAD = 2, /* a load whose address is computed from loaded data */
	GPUTAP_CAUSE_STORE = 3,
	GPUTAP_CAUSE_ATOMIC = 4,
	GPUTAP_CAUSE_LOCAL_MEMORY = 5, /* any access to it */
	GPUTAP_CAUSE_SCRATCH = 6, /* any access to spilled registers, private arrays or the stack */
	GPUTAP_CAUSE_ARGUMENTS = 7, /* a thread's first loads, of its arguments and local ids */
	GPUTAP_CAUSE_FENCE = 8,
	GPUTAP_CAUSE_MESSAGE = 9, /* any other, such as the signal of a barrier */
	GPUTAP_CAUSE_MATH = 10,
	GPUTAP_CAUSE_DPAS = 11, /* a matrix multiplication */
	GPUTAP_CAUSE_SEVERAL = 12, /* instructions of different kinds */
};

#define GPUTAP_MAX_AWAITED 16

struct gputap_instruction {
	size_t size;
	uint64_t offset; /* in its kernel */
	const char *text; /* as iga64 prints it */
	uint32_t kind; /* enum gputap_cause, if it takes a scoreboard token; else 0 */
	uint32_t token; /* the one that it takes */
	/* All that can still be running when control reaches it, and that it waits for. By offset. */
	const struct gputap_instruction *const *awaited;
	size_t awaited_count;
	uint32_t waits_for; /* enum gputap_cause: the kind that all have in common */
	uint32_t awaits_more; /* 1 if `awaited` is cut at GPUTAP_MAX_AWAITED for a token */
	/* For a dependent load: what loaded the data for its address. NULL if several can have. */
	const struct gputap_instruction *address_from;
};

struct gputap_frame {
	const char *function;
	const char *file; /* of an outer frame, NULL if the call was not inlined */
	uint32_t line;
};

/*
 * Opens a copy of @data as @binary. @data is a zebin (the ELF file of an Intel GPU) or an `ar`
 * archive of them. A damaged one opens with what can be read; see gputap_binary_problem(). Returns
 * 0, -EINVAL if @data holds no zebin, or -E2BIG if @bytes is above GPUTAP_MAX_BINARY_BYTES.
 */
int gputap_binary_open(const void *data, size_t bytes, struct gputap_binary **binary);
/* Frees @binary, its kernels and the texts of their frames. */
void gputap_binary_close(struct gputap_binary *binary);
/* Returns kernel number @index, counting from 0, or NULL past the last. */
const struct gputap_kernel *gputap_binary_kernel(const struct gputap_binary *binary, size_t index);
/*
 * Returns the binary's copy of its file, and sets @bytes to the length. The addresses in its debug
 * data may have been rewritten; opened again, it gives the same kernels and lines.
 */
const void *gputap_binary_data(const struct gputap_binary *binary, size_t *bytes);
/*
 * Describes the first damage found so far, or returns NULL. gputap_kernel_locate() can find more.
 */
const char *gputap_binary_problem(const struct gputap_binary *binary);
/*
 * Fills @frames with the source of the instruction @offset bytes into @kernel, innermost first:
 * each further frame is the call of the one before, and the last is the kernel's. Returns their
 * number, which is 0 if there is no line.
 */
size_t gputap_kernel_locate(const struct gputap_kernel *kernel, uint64_t offset,
			    struct gputap_frame frames[GPUTAP_MAX_FRAMES]);
/*
 * Returns the index of the first of the @count @frames of @kernel that lies in the user's own
 * source, and not in a header of the compiler or the system. Returns @count if there is none.
 */
size_t gputap_kernel_user_frame(const struct gputap_kernel *kernel,
				const struct gputap_frame *frames, size_t count);
/*
 * Returns NULL if the binary does not describe @kernel, as for a shared function. The result lives
 * as long as the binary. gputap_binary_problem() tells of a description that is damaged.
 */
const struct gputap_kernel_properties *gputap_kernel_properties(const struct gputap_kernel *kernel);
/* The words that a report shows for @cause, such as "load"; "" if it is unknown. */
const char *gputap_cause_name(enum gputap_cause cause);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_BINARY_H */
