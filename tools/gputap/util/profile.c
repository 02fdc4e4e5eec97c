// SPDX-License-Identifier: MIT
/* From a command line to a profile. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/files.h"
#include "util/message.h"
#include "util/profile.h"
#include "util/quantity.h"

#define GAPS_NAMED 5

static const char *open_binary(const char *path, struct gputap_binary **binary)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	const char *problem = NULL;
	struct stat status = {};
	void *data = MAP_FAILED;

	if (fd < 0 || fstat(fd, &status))
		problem = strerror(errno);
	else if (!S_ISREG(status.st_mode) || !status.st_size)
		problem = "it is empty, or no regular file";
	else
		data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);

	if (data != MAP_FAILED) {
		problem = gputap_binary_open(data, status.st_size, binary) ? gputap_last_error() :
									     NULL;
		munmap(data, status.st_size);
	} else if (!problem) {
		problem = strerror(errno);
	}
	if (fd >= 0)
		close(fd);
	return problem;
}

int binaries_add(struct binaries *binaries, const char *path)
{
	struct gputap_binary *binary = NULL;
	const char *problem = open_binary(path, &binary);
	const struct gputap_kernel *kernel;

	if (problem) {
		print_error("--binary %s: %s", path, problem);
		return EXIT_FAILURE;
	}
	kernel = gputap_binary_kernel(binary, 0);
	if (kernel && !kernel->loaded)
		print_notice(
			"%s was never loaded, so its kernels all begin at IP 0; it also lends its lines to the same code elsewhere",
			path);
	binaries->items =
		xalloc(reallocarray(binaries->items, binaries->count + 1, sizeof(void *)));
	binaries->items[binaries->count++] = binary;
	return 0;
}

void binaries_free(struct binaries *binaries)
{
	while (binaries->count)
		gputap_binary_close(binaries->items[--binaries->count]);
	free(binaries->items);
}

static int parse_span(const char *text, struct gputap_profile_opts *opts)
{
	char *copy = xstrdup(text), *to = copy;
	const char *from = strsep(&to, "-,");
	int status = 0;

	if (!to)
		status = usage_error("--time takes FROM-TO, such as 1s-2.5s, not '%s'", text);
	else if (from[strspn(from, " ")])
		status = parse_time("--time", from, true, &opts->from_ns);
	if (!status && to && to[strspn(to, " ")])
		status = parse_time("--time", to, false, &opts->to_ns);
	if (!status && opts->to_ns && opts->to_ns <= opts->from_ns)
		status = usage_error("--time: '%s' does not end after it begins", text);
	free(copy);
	return status;
}

int profile_option(struct profile_request *request, int option, char **argv)
{
	request->filtered |= option == 'D' || option == OPTION_KERNEL || option == OPTION_PHASE ||
			     option == OPTION_TIME;
	switch (option) {
	case OPTION_BINARY:
		return binaries_add(&request->binaries, optarg);
	case OPTION_TIME:
		return parse_span(optarg, &request->opts);
	case OPTION_SOURCE_DIR:
		return parse_folder("--source-dir", optarg, &request->source_dir);
	case 'D':
		if (!strchr(optarg, ':') && strcasecmp(optarg, "all") != 0)
			return usage_error(
				"a capture knows a GPU by its PCI address, such as 0000:03:00.0, and not as '%s'",
				optarg);
		request->opts.device = strchr(optarg, ':') ? optarg : NULL;
		return 0;
	case OPTION_KERNEL:
		request->kernel = optarg;
		return 0;
	case OPTION_PHASE:
		request->opts.phase = optarg;
		return 0;
	case OPTION_INNERMOST:
		request->innermost = true;
		return 0;
	case OPTION_MANGLED:
		request->mangled = true;
		return 0;
	default:
		return option_error(option, argv);
	}
}

struct gputap_profile *profile_open(struct profile_request *request, char *const *paths,
				    size_t count)
{
	static char *const default_path = DEFAULT_CAPTURE;
	const struct gputap_profile_info *info;
	struct gputap_profile *profile;
	size_t i;
	int err;

	if (!count) {
		paths = &default_path;
		count = 1;
	}
	request->opts.size = sizeof(request->opts);
	request->opts.binaries = request->binaries.items;
	request->opts.binary_count = request->binaries.count;
	err = gputap_profile_load(&request->opts, (const char *const *)paths, count, &profile);
	if (err) {
		print_error("%s%s", gputap_last_error(),
			    err == -ENOENT ? "; name a capture, or make one with 'gputap record'" :
					     "");
		return NULL;
	}

	info = gputap_profile_info(profile);
	for (i = 0; i < count; i++)
		warn_damage(paths[i], info->damage[i]);
	for (i = 0; i < MIN(info->gap_count, GAPS_NAMED); i++)
		warn_gap(info->gaps[i]);
	if (info->gap_count > GAPS_NAMED)
		print_warning("there are %zu gaps in all; '--format json' lists them",
			      info->gap_count);
	return profile;
}

void profile_request_free(struct profile_request *request)
{
	binaries_free(&request->binaries);
	json_decref(request->names);
}
