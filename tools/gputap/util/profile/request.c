// SPDX-License-Identifier: MIT
/* From a command line to a profile. */
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/pci-address.h"
#include "base/util.h"
#include "util/alloc.h"
#include "util/files.h"
#include "util/message.h"
#include "util/privacy.h"
#include "util/profile/binaries.h"
#include "util/profile/request.h"
#include "util/quantity.h"

#define MAX_GAPS_NAMED 5

static bool is_blank(const char *text)
{
	return !text[strspn(text, " ")];
}

/* Reads FROM-TO, of which either may be absent. */
static int parse_time_range(const char *text, struct gputap_time_range *range)
{
	char *from = xstrdup(text), *to = strchr(from, '-');
	const char *comma = strchr(text, ',');
	/* As in 1s,2s. A comma within a number is left for parse_time() to refuse. */
	const bool comma_for_dash = !to && comma && comma != text &&
				    isalpha((unsigned char)comma[-1]);
	int status = 0;

	if (to)
		*to++ = '\0';
	if (!is_blank(from) && !comma_for_dash)
		status = parse_time("--time", from, true, &range->from_ns);
	if (!status && !to)
		status = usage_error("--time takes FROM-TO, such as 1s-2.5s, not '%s'", text);
	else if (!status && !is_blank(to))
		status = parse_time("--time", to, false, &range->to_ns);
	if (!status && range->to_ns && range->to_ns <= range->from_ns)
		status = usage_error("--time: '%s' does not end after it begins", text);
	free(from);
	return status;
}

static int add_time_range(struct profile_request *request, const char *text)
{
	struct gputap_time_range range = {};
	const int status = parse_time_range(text, &range);

	if (!status)
		xalloc_check(vector_push(&request->times, &range));
	return status;
}

static int add_devices(struct profile_request *request, const char *list)
{
	char *earlier = request->devices;

	if (pci_list_check(list))
		return usage_error("-D: %s; a capture knows a GPU only by its address",
				   gputap_last_error());
	request->devices = xasprintf("%s,%s", earlier ?: "", list);
	free(earlier);
	return 0;
}

static int add_pid(struct profile_request *request, const char *text)
{
	pid_t pid;
	const int status = parse_pid("--pid", text, &pid);

	if (!status)
		xalloc_check(vector_push(&request->pids, &(uint32_t){ pid }));
	return status;
}

void request_add_kernel(struct profile_request *request, const char *pattern)
{
	xalloc_check(vector_push(&request->kernels, &pattern));
}

int request_take_option(struct profile_request *request, int option, char **argv)
{
	switch (option) {
	case OPTION_BINARY:
		return binaries_add(&request->binaries, optarg);
	case 'D':
		return add_devices(request, optarg);
	case OPTION_KERNEL:
		request_add_kernel(request, optarg);
		return 0;
	case OPTION_PHASE:
		xalloc_check(vector_push(&request->phases, &optarg));
		return 0;
	case OPTION_PID:
		return add_pid(request, optarg);
	case OPTION_TIME:
		return add_time_range(request, optarg);
	case OPTION_INNERMOST:
		request->flags |= GPUTAP_PROFILE_INNERMOST;
		return 0;
	case OPTION_MANGLED:
		request->flags |= GPUTAP_PROFILE_MANGLED;
		return 0;
	case OPTION_SOURCE_DIR:
		return parse_folder("--source-dir", optarg, &request->source_dir);
	default:
		return option_error(option, argv);
	}
}

bool request_filters_time(const struct profile_request *request)
{
	return vector_count(&request->phases) || vector_count(&request->times);
}

const char *request_filter_of_stalls(const struct profile_request *request)
{
	if (vector_count(&request->kernels))
		return "--kernel";
	return vector_count(&request->pids) ? "--pid" : NULL;
}

bool request_has_filter(const struct profile_request *request)
{
	return request->devices || request_filter_of_stalls(request) ||
	       request_filters_time(request);
}

void request_free(struct profile_request *request)
{
	binaries_free(&request->binaries);
	free(request->devices);
	vector_free(&request->kernels);
	vector_free(&request->phases);
	vector_free(&request->pids);
	vector_free(&request->times);
}

int parse_key(const char *text, enum gputap_key *key)
{
	static const char *const names[] = {
		[GPUTAP_BY_IP] = "ip",	       [GPUTAP_BY_KERNEL] = "kernel",
		[GPUTAP_BY_LINE] = "line",     [GPUTAP_BY_PROCESS] = "process",
		[GPUTAP_BY_PHASE] = "phase",   [GPUTAP_BY_CAUSE] = "cause",
		[GPUTAP_BY_CALLER] = "caller",
	};

	for (*key = 0; *key < ARRAY_SIZE(names); ++*key)
		if (names[*key] && !strcasecmp(text, names[*key]))
			return 0;
	return usage_error("--by takes ip, kernel, line, cause, caller, process or phase, not '%s'",
			   text);
}

static void warn_of_captures(const struct gputap_profile *profile, char *const *paths, size_t count)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	const char *text;
	size_t i;

	for (i = 0; i < count; i++)
		warn_damage(paths[i], info->damage[i]);
	for (i = 0; i < MIN(info->gap_count, MAX_GAPS_NAMED); i++)
		warn_gap(info->gaps[i]);
	if (info->gap_count > MAX_GAPS_NAMED)
		print_warning("there are %zu gaps in all; '--format json' lists them",
			      info->gap_count);
	for (i = 0; (text = gputap_profile_unmatched(profile, i)); i++)
		print_warning("%s: %s", count > 1 ? "the captures" : input_name(paths[0]), text);
}

struct gputap_profile *profile_open(const struct profile_request *request, char *const *paths,
				    size_t count)
{
	static char *const default_path = DEFAULT_CAPTURE;
	const struct gputap_profile_opts opts = {
		.size = sizeof(opts),
		.flags = request->flags | GPUTAP_PROFILE_NO_ROWS,
		.binaries = vector_items(&request->binaries),
		.binary_count = vector_count(&request->binaries),
		.device = request->devices,
		.phases = vector_items(&request->phases),
		.phase_count = vector_count(&request->phases),
		.times = vector_items(&request->times),
		.time_count = vector_count(&request->times),
		.kernels = vector_items(&request->kernels),
		.kernel_count = vector_count(&request->kernels),
		.max_bins = request->max_bins,
		.interval_ns = request->interval_ns,
		.pids = vector_items(&request->pids),
		.pid_count = vector_count(&request->pids),
	};
	struct gputap_profile *profile;
	size_t i;
	int err;

	if (!count) {
		paths = &default_path;
		count = 1;
	}
	err = gputap_profile_load(&opts, (const char *const *)paths, count, &profile);
	if (err) {
		print_error("%s%s", gputap_last_error(),
			    err == -ENOENT ? "; name a capture, or make one with 'gputap record'" :
					     "");
		return NULL;
	}
	for (i = 0; i < count; i++)
		privacy_add_input(paths[i]);
	warn_of_captures(profile, paths, count);
	return profile;
}

struct gputap_breakdown *profile_break_down(struct gputap_profile *profile, enum gputap_key key)
{
	struct gputap_breakdown *breakdown;

	xalloc_check(gputap_breakdown_create(profile, key, &breakdown));
	return breakdown;
}

const struct gputap_instruction *profile_instruction(struct gputap_profile *profile,
						     const struct gputap_kernel *kernel,
						     uint64_t offset)
{
	const struct gputap_instruction *instruction;

	xalloc_check(gputap_profile_instruction(profile, kernel, offset, &instruction));
	return instruction;
}
