// SPDX-License-Identifier: MIT
/* From a command line to a profile, and the warnings that go with one. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "files.h"
#include "profile.h"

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
		cli_error("--binary %s: %s", path, problem);
		return EXIT_FAILURE;
	}
	kernel = gputap_binary_kernel(binary, 0);
	if (kernel && !kernel->loaded)
		cli_notice(
			"%s was never loaded, so its kernels all begin at IP 0; it also lends its lines to the same code elsewhere",
			path);
	binaries->items =
		cli_need(reallocarray(binaries->items, binaries->count + 1, sizeof(void *)));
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
	char *copy = cli_need(strdup(text)), *to = copy;
	const char *from = strsep(&to, "-,");
	int status = 0;

	if (!to)
		status = cli_usage_error("--time takes FROM-TO, such as 1s-2.5s, not '%s'", text);
	else if (from[strspn(from, " ")])
		status = cli_parse_time("--time", from, true, &opts->from_ns);
	if (!status && to && to[strspn(to, " ")])
		status = cli_parse_time("--time", to, false, &opts->to_ns);
	if (!status && opts->to_ns && opts->to_ns <= opts->from_ns)
		status = cli_usage_error("--time: '%s' does not end after it begins", text);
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
		return cli_parse_folder("--source-dir", optarg, &request->source_dir);
	case 'D':
		if (!strchr(optarg, ':') && strcasecmp(optarg, "all") != 0)
			return cli_usage_error(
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
	case OPTION_MANGLED:
		request->mangled = true;
		return 0;
	default:
		return cli_option_error(option, argv);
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
		cli_error("%s%s", gputap_last_error(),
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
		cli_warning("there are %zu gaps in all; '--format json' lists them",
			    info->gap_count);
	return profile;
}

void profile_request_free(struct profile_request *request)
{
	binaries_free(&request->binaries);
	json_decref(request->names);
}

static const char *why_no_samples(const struct gputap_profile_info *info,
				  struct profile_request *request)
{
	if (info->stream_count == info->oa_stream_count &&
	    (info->oa_stream_count || info->counter_count))
		return "stalls were not recorded; record with -e stall";
	if (request->filtered)
		return "none is of that kernel, device, phase and time";
	if (info->records)
		return "every count in the records is 0; check that they are stall records, and their layout";
	if (info->lost_records || info->hardware_overflows)
		return "all records were lost";
	if (info->truncated_count)
		return "none lie in the intact parts";
	return "no GPU kernel ran while it was recorded, it ran on another GPU, or the input of an import was empty; 'gputap doctor' checks the machine";
}

void profile_warn_stalls(struct gputap_profile *profile, struct profile_request *request)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	const struct gputap_profile_row *row;
	size_t i = 0;

	warn_loss(info->lost_records - info->unmerged_records, info->hardware_overflows);
	warn_unmerged(info->unmerged_records, "records");
	while ((row = gputap_profile_row(profile, i)) && !request_wants(request, row))
		i++;
	if (!row || !row->samples)
		cli_warning("there are no samples: %s", why_no_samples(info, request));
}

/* What is not nothing must not be rounded to it. */
static struct cli_quantity share(uint64_t part, uint64_t whole)
{
	struct cli_quantity text = { "under 0.1%" };

	if (percent(part, whole) >= 0.05)
		snprintf(text.text, sizeof(text.text), "%.1f%%", percent(part, whole));
	return text;
}

void profile_explain_unknown(struct gputap_profile *profile, bool needs_kernels, bool needs_lines)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	uint64_t unknown = 0, ambiguous = 0, lineless = 0, runtime = 0;
	const struct gputap_profile_row *row;
	const char *note;
	size_t i;

	for (i = 0; (note = gputap_profile_note(profile, i)); i++)
		cli_warning("%s", note);
	for (i = 0; (row = gputap_profile_row(profile, i)); i++) {
		if (row->ambiguous)
			ambiguous += row->samples;
		else if (!row->kernel)
			unknown += row->samples;
		else if (is_runtime_code(row->kernel))
			runtime += row->samples;
		else if (row->kernel->why_no_lines == GPUTAP_NO_LINES_NO_DEBUG_DATA)
			lineless += row->samples;
	}

	if (ambiguous)
		cli_warning(
			"%s of the samples are ambiguous: different code was loaded at their IPs at the same time; record one process at a time",
			share(ambiguous, info->samples).text);
	if (unknown && (info->module_count || unknown < info->samples))
		cli_notice(
			"%s of the samples are in no known kernel: another process used the GPU, whose samples can fall within known kernels too, or the runtime ran kernels of its own",
			share(unknown, info->samples).text);
	else if (unknown && needs_kernels)
		cli_warning(
			"no kernel is known, as no program told of a module: use 'gputap record -- COMMAND' or --binary; the shim cannot attach through a cleared environment, a container or a static Level Zero loader");
	if (runtime)
		cli_notice(
			"%s of the samples are in [runtime copy/fill], the kernels that Intel's runtime itself runs to copy and fill memory",
			share(runtime, info->samples).text);
	if (lineless && needs_lines)
		cli_notice(
			"%s of the samples are in kernels with no debug data; compile them with -g for lines",
			share(lineless, info->samples).text);
}
