/* SPDX-License-Identifier: MIT */
/* What the subcommands that read profiles share. A function that fails has printed the cause. */
#ifndef GPUTAP_UTIL_PROFILE_H
#define GPUTAP_UTIL_PROFILE_H

#include <gputap-capture.h>
#include <jansson.h>
#include <stdbool.h>

#define AMBIGUOUS_NAME "[ambiguous]"
#define UNKNOWN_NAME "[unknown]"

/* The runtime's own copy and fill kernels count as one, with no offsets, lines or instructions. */
static inline bool is_runtime_code(const struct gputap_kernel *kernel)
{
	return kernel->why_no_lines == GPUTAP_NO_LINES_RUNTIME_CODE;
}

enum {
	OPTION_BINARY = 0x200,
	OPTION_KERNEL,
	OPTION_PHASE,
	OPTION_TIME,
	OPTION_MANGLED,
	OPTION_INNERMOST,
	OPTION_SOURCE_DIR,
};

/* clang-format off */
#define PROFILE_OPTIONS							\
	{ "binary", required_argument, NULL, OPTION_BINARY },		\
	{ "kernel", required_argument, NULL, OPTION_KERNEL },		\
	{ "phase", required_argument, NULL, OPTION_PHASE },		\
	{ "time", required_argument, NULL, OPTION_TIME },		\
	{ "innermost", no_argument, NULL, OPTION_INNERMOST },		\
	{ "mangled", no_argument, NULL, OPTION_MANGLED }

#define PROFILE_HELP									\
	"      --binary ELF     a GPU binary that the captures lack; may be repeated\n"	\
	"      --kernel GLOB    only the kernels whose name matches\n"			\
	"      --phase NAME     only that phase, as the program marked it\n"		\
	"      --time FROM-TO   only that time, such as 1s-2.5s or 10s-\n"		\
	"      --innermost      show lines in the compiler's and system's headers too\n"	\
	"      --mangled        show names as the binary has them\n"
#define DEVICE_HELP "  -D, --device ADDRESS only the GPU at this PCI address\n"
/* clang-format on */

struct binaries {
	struct gputap_binary **items;
	size_t count;
};

/* Zero it to begin. */
struct profile_request {
	struct gputap_profile_opts opts;
	struct binaries binaries;
	const char *kernel;
	const char *source_dir;
	bool mangled;
	bool innermost;
	bool filtered;
	json_t *names; /* the shown form of each mangled one */
};

/* profile.c. These two return an exit status. The first takes 'D' and the options above. */
int profile_option(struct profile_request *request, int option, char **argv);
int binaries_add(struct binaries *binaries, const char *path);
void binaries_free(struct binaries *binaries);
/* With no path, the default capture. Warns of damage and gaps. NULL after a failure. */
struct gputap_profile *profile_open(struct profile_request *request, char *const *paths,
				    size_t count);
void profile_request_free(struct profile_request *request);

/* hints.c. Warn of loss, and of a lack of samples. */
void profile_warn_stalls(struct gputap_profile *profile, struct profile_request *request);
/* Say why any samples have no kernel or no line. Call it after all lookups. */
void profile_explain_unknown(struct gputap_profile *profile, struct profile_request *request,
			     bool needs_kernels, bool needs_lines);
/* Ends the sentence "The samples are ...", for a kernel's why_no_lines; 0 is for a gap in its lines. */
const char *why_no_line(uint32_t why_no_lines);

/* names.c. A kernel's or function's name as it is shown, valid as long as @request. */
const char *shown_name(struct profile_request *request, const char *name);
/*
 * As gputap_kernel_locate(), but the first frame is the one that all views show: the innermost in the
 * user's own source, if there is one and the request is not for the innermost of all.
 */
size_t shown_frames(const struct profile_request *request, const struct gputap_kernel *kernel,
		    uint64_t offset, struct gputap_frame frames[GPUTAP_MAX_FRAMES]);
bool request_wants(struct profile_request *request, const struct gputap_profile_row *row);
/* What a stall reason means, and what usually helps. */
const char *stall_advice(enum gputap_stall stall);
/* The same for each reason that has its bit in @stalls, on standard output. */
void print_advice(uint32_t stalls);
/* The largest count. A stall goes before `active` if they are equal. */
enum gputap_stall leading_stall(const uint64_t *counts);
double percent(uint64_t part, uint64_t whole);

/* source.c */
struct source {
	char **lines;
	size_t count;
	char *problem; /* NULL, or why the text is absent or may be another than was compiled */
};

/* @highest_line is the last that has code, and @recorded_ns when it ran, if known. */
void source_read(struct source *source, const struct profile_request *request, const char *path,
		 uint32_t highest_line, uint64_t recorded_ns);
/* "" for a line that it lacks. */
const char *source_line(const struct source *source, uint32_t line);
void source_free(struct source *source);

#endif /* GPUTAP_UTIL_PROFILE_H */
