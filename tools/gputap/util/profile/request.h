/* SPDX-License-Identifier: MIT */
/* The options that report, annotate, diff and export share, and the profile that they ask for. */
#ifndef GPUTAP_UTIL_PROFILE_REQUEST_H
#define GPUTAP_UTIL_PROFILE_REQUEST_H

#include <gputap-capture.h>
#include <stdbool.h>

#include "base/vector.h"

enum {
	OPTION_BINARY = 0x200,
	OPTION_KERNEL,
	OPTION_PHASE,
	OPTION_PID,
	OPTION_TIME,
	OPTION_MANGLED,
	OPTION_INNERMOST,
	OPTION_SOURCE_DIR,
};

/* clang-format off */
#define PROFILE_OPTIONS							\
	{ "binary", required_argument, NULL, OPTION_BINARY },		\
	{ "device", required_argument, NULL, 'D' },			\
	{ "kernel", required_argument, NULL, OPTION_KERNEL },		\
	{ "phase", required_argument, NULL, OPTION_PHASE },		\
	{ "pid", required_argument, NULL, OPTION_PID },			\
	{ "time", required_argument, NULL, OPTION_TIME },		\
	{ "innermost", no_argument, NULL, OPTION_INNERMOST },		\
	{ "mangled", no_argument, NULL, OPTION_MANGLED }

#define PROFILE_HELP									\
	"      --binary ELF     a GPU binary that the captures lack; may be repeated\n"	\
	"  -D, --device ADDRESS only the GPU at this PCI address; may be repeated\n"	\
	"      --kernel GLOB    only the kernels whose name matches; may be repeated\n"	\
	"      --phase NAME     only that phase of the program; may be repeated\n"	\
	"      --pid PID        only the samples of that process; may be repeated\n"	\
	"      --time FROM-TO   only that time, as in 1s-2.5s or 10s-; may be repeated\n" \
	"      --innermost      show lines in the compiler's and system's headers too\n"	\
	"      --mangled        show names as the binary has them\n"
/* clang-format on */

/* For a view that shows neither places nor processes. */
#define PROFILE_OF_CODE \
	(GPUTAP_PROFILE_SUM_HOSTS | GPUTAP_PROFILE_SUM_PROCESSES | GPUTAP_PROFILE_SUM_ATTRIBUTIONS)

/* All zeros asks for the whole profile. */
struct profile_request {
	uint32_t flags; /* GPUTAP_PROFILE_* */
	uint64_t max_bins; /* these two as in struct gputap_profile_opts */
	uint64_t interval_ns;
	struct vector binaries; /* struct gputap_binary * */
	char *devices; /* the values of -D, joined by commas */
	struct vector kernels; /* const char * */
	struct vector phases; /* const char * */
	struct vector pids; /* uint32_t */
	struct vector times; /* struct gputap_time_range */
	const char *source_dir;
};

/* Takes a result of getopt_long() for PROFILE_OPTIONS or --source-dir. Returns an exit status. */
int request_take_option(struct profile_request *request, int option, char **argv);
void request_add_kernel(struct profile_request *request, const char *pattern);
/* Whether --phase or --time chooses a part of the recorded time. */
bool request_filters_time(const struct profile_request *request);
/* "--kernel" or "--pid" if it has that filter, which only stalls can pass; else NULL. */
const char *request_filter_of_stalls(const struct profile_request *request);
bool request_has_filter(const struct profile_request *request);
void request_free(struct profile_request *request);

/* Reads the value of --by. Returns 0 or EXIT_USAGE. */
int parse_key(const char *text, enum gputap_key *key);

/*
 * Loads the captures at @paths, or the default capture if @count is 0. Warns of damage, of gaps and
 * of filters that match nothing. Returns NULL after printing an error.
 */
struct gputap_profile *profile_open(const struct profile_request *request, char *const *paths,
				    size_t count);
/* As gputap_breakdown_create(), but exits if memory runs out. */
struct gputap_breakdown *profile_break_down(struct gputap_profile *profile, enum gputap_key key);
/* The same for gputap_profile_instruction(). */
const struct gputap_instruction *profile_instruction(struct gputap_profile *profile,
						     const struct gputap_kernel *kernel,
						     uint64_t offset);

#endif /* GPUTAP_UTIL_PROFILE_REQUEST_H */
