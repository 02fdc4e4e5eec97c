// SPDX-License-Identifier: MIT
/* The filters by device, time, phase, kernel and PID, and the messages for those that match nothing. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/pci-address.h"
#include "base/util.h"
#include "profile/profile.h"
#include "profile/sum.h"

/* How many names a message lists, and how much of each. */
#define MAX_LISTED_NAMES 8
#define MAX_LISTED_BYTES 80

static int check_texts(const char *const *texts, size_t count)
{
	while (count--)
		if (!texts || !texts[count])
			return gputap_fail(-EINVAL,
					   "gputap_profile_opts has a filter that is null");
	return 0;
}

static int check_options(const struct gputap_profile_opts *opts)
{
	int err = check_texts(opts->phases, opts->phase_count);

	if (!err)
		err = check_texts(opts->kernels, opts->kernel_count);
	if (!err && ((opts->time_count && !opts->times) || (opts->pid_count && !opts->pids)))
		err = gputap_fail(-EINVAL, "gputap_profile_opts has a filter that is null");
	if (!err && opts->device)
		err = pci_list_check(opts->device);
	return err;
}

/* The phase and the process of a sample are found together with its kernel, and filtered there. */
static int tell_programs(struct gputap_profile *profile)
{
	const struct gputap_profile_opts *opts = &profile->opts;
	struct programs *programs = &profile->programs;
	const char *const *phase;
	int result = 0;
	void *unused;
	size_t i;

	programs->tracks_phases = vector_count(&profile->filter.phases) ||
				  (opts->flags & (GPUTAP_PROFILE_PHASES | GPUTAP_PROFILE_CALLERS |
						  GPUTAP_PROFILE_SCOPES));
	programs->lists_phases = has_scopes(profile);
	vector_for_each(phase, &profile->filter.phases)
		if (!result)
			result = set_add(&programs->wanted_phases, *phase);
	for (i = 0; i < opts->pid_count && result >= 0; i++)
		result = map_add(&programs->wanted_pids, &opts->pids[i], sizeof(*opts->pids),
				 sizeof(bool), &unused);
	return MIN(result, 0);
}

int filter_init(struct gputap_profile *profile)
{
	const struct gputap_profile_opts *opts = &profile->opts;
	const struct gputap_time_range range = { opts->from_ns, opts->to_ns };
	struct filter *filter = &profile->filter;
	int err = check_options(opts);

	if (!err)
		err = vector_append(&filter->phases, opts->phases, opts->phase_count,
				    sizeof(char *));
	if (!err && opts->phase)
		err = vector_push(&filter->phases, &opts->phase);
	if (!err)
		err = vector_append(&filter->times, opts->times, opts->time_count, sizeof(range));
	if (!err && (range.from_ns || range.to_ns))
		err = vector_push(&filter->times, &range);
	return err ?: tell_programs(profile);
}

int filter_note_device(struct gputap_profile *profile, const char *device)
{
	if (!profile->opts.device || !*device)
		return 0;
	return set_add(&profile->filter.devices_seen, device);
}

void filter_note_end(struct filter *filter, uint64_t ns)
{
	filter->last_ns = MAX(filter->last_ns, ns);
}

bool filter_passes_device(const struct gputap_profile *profile, const char *device)
{
	return pci_list_has(profile->opts.device, device);
}

static bool is_in_times(const struct filter *filter, uint64_t ns)
{
	const struct gputap_time_range *range;

	vector_for_each(range, &filter->times)
		if ((!range->from_ns || ns > range->from_ns) &&
		    (!range->to_ns || ns <= range->to_ns))
			return true;
	return false;
}

bool filter_leaves_out_totals(const struct gputap_profile *profile)
{
	return profile->opts.kernel_count || profile->opts.pid_count;
}

bool filter_passes_time(const struct gputap_profile *profile, const struct capture_clock *clock,
			uint64_t ns)
{
	return !vector_count(&profile->filter.times) ||
	       is_in_times(&profile->filter, time_since_start(clock->offset_ns, ns));
}

bool filter_passes_phase(struct gputap_profile *profile, const struct machine *machine,
			 const char *device, uint64_t from_ns, uint64_t to_ns)
{
	if (!vector_count(&profile->filter.phases))
		return true;
	phases_set_time(&profile->programs, from_ns, to_ns);
	return device_phase_is_wanted(&profile->programs, machine, device);
}

/* The first time after @ns at which either of those two can change, or else @end_ns. */
static uint64_t next_boundary(struct gputap_profile *profile, const struct capture_clock *clock,
			      uint64_t ns, uint64_t end_ns)
{
	const struct gputap_time_range *range;

	vector_for_each(range, &profile->filter.times) {
		const uint64_t from_ns = range->from_ns - clock->offset_ns;
		const uint64_t to_ns = range->to_ns - clock->offset_ns;

		if (from_ns > ns)
			end_ns = MIN(end_ns, from_ns);
		if (to_ns > ns)
			end_ns = MIN(end_ns, to_ns);
	}
	if (vector_count(&profile->filter.phases)) {
		const uint64_t mark_ns = phases_next_edge(clock->machine, ns);

		end_ns = MIN(end_ns, mark_ns);
	}
	return end_ns;
}

bool filter_next_span(struct gputap_profile *profile, const struct capture_clock *clock,
		      const char *device, uint64_t *from_ns, uint64_t end_ns, uint64_t *to_ns)
{
	while (*from_ns < end_ns) {
		*to_ns = next_boundary(profile, clock, *from_ns, end_ns);
		if (filter_passes_time(profile, clock, *to_ns) &&
		    filter_passes_phase(profile, clock->machine, device, *to_ns, *to_ns))
			return true;
		*from_ns = *to_ns;
	}
	return false;
}

/* The name itself matches too, as that of a C++ function can have brackets and stars. */
static bool matches_pattern(const char *pattern, const char *name)
{
	return !strcmp(pattern, name) || !fnmatch(pattern, name, 0);
}

static bool matches_kernel(struct gputap_profile *profile, const char *pattern, const char *name)
{
	return matches_pattern(pattern, name) ||
	       matches_pattern(pattern, shown_name(profile, name));
}

bool filter_passes_kernel(struct gputap_profile *profile, const char *name)
{
	const struct gputap_profile_opts *opts = &profile->opts;
	bool passes = false, *remembered;
	size_t i;
	int added;

	if (!opts->kernel_count || !name)
		return !opts->kernel_count;

	added = map_add(&profile->filter.kernel_matches, name, strlen(name), sizeof(bool),
			&remembered);
	if (!added)
		return *remembered;
	for (i = 0; i < opts->kernel_count && !passes; i++)
		passes = matches_kernel(profile, opts->kernels[i], name);
	/* With no memory to remember it, the answer is only slower next time. */
	if (added > 0)
		*remembered = passes;
	return passes;
}

static bool has_passing_kernel(struct gputap_profile *profile, struct mapping *mapping)
{
	const struct gputap_kernel *kernel;
	size_t i;

	if (mapping->filter_applied || !mapping->binary)
		return mapping->passes_filter;
	mapping->filter_applied = true;
	for (i = 0; (kernel = gputap_binary_kernel(mapping->binary, i)); i++)
		if (filter_passes_kernel(profile, kernel->name))
			mapping->passes_filter = true;
	return mapping->passes_filter;
}

bool filter_passes_process(const struct gputap_profile *profile, const struct process *process)
{
	return !profile->opts.pid_count || (process && process->is_wanted);
}

static bool any_passes(struct gputap_profile *profile, const struct vector *mappings)
{
	struct mapping *const *mapping;

	vector_for_each(mapping, mappings)
		if (has_passing_kernel(profile, *mapping))
			return true;
	return false;
}

static bool has_wanted(const struct vector *processes)
{
	struct process *const *process;

	vector_for_each(process, processes)
		if ((*process)->is_wanted)
			return true;
	return false;
}

/* Whether a wanted process was busy. With no memory to tell, it may have been. */
static bool wanted_was_busy(struct gputap_profile *profile, const struct slice_context *context,
			    bool *is_watched)
{
	struct verdict *verdict = &profile->verdict;

	if (activity_judge(&profile->programs, context, verdict))
		return true;
	*is_watched = verdict->is_watched;
	return has_wanted(&verdict->busy) || has_wanted(&verdict->unlogged);
}

static bool had_passing_code(struct gputap_profile *profile, const struct slice_context *context)
{
	const struct capture *capture = context->capture;
	const struct mapping_span *item;

	spans_for_each(item, &capture->machine->mappings, context->from_ns, context->to_ns)
		if (filter_passes_process(profile, item->mapping->member->process) &&
		    has_passing_kernel(profile, item->mapping) &&
		    mapping_is_live(item->mapping, context))
			return true;
	return profile->opts.kernel_count &&
	       (any_passes(profile, &capture->imported_mappings) ||
		any_passes(profile, &profile->programs.user_mappings));
}

bool filter_may_have_samples(struct gputap_profile *profile, const struct slice_context *context)
{
	bool is_watched = false;

	if (!filter_leaves_out_totals(profile))
		return true;
	if (profile->opts.pid_count) {
		const bool was_busy = wanted_was_busy(profile, context, &is_watched);

		if (was_busy ? !profile->opts.kernel_count : is_watched)
			return was_busy;
	}
	return had_passing_code(profile, context);
}

bool filter_may_have_lost(struct gputap_profile *profile, const struct slice_context *context)
{
	struct slice_context since_start = *context;

	since_start.from_ns = 0;
	return !profile->opts.kernel_count || had_passing_code(profile, &since_start);
}

int filter_note_kernel(struct gputap_profile *profile, const char *name)
{
	return profile->opts.kernel_count ? set_add(&profile->filter.kernels_seen, name) : 0;
}

/* All filters but those by kernel and time. What is unknown passes no filter. */
static bool passes_launches(const struct gputap_profile *profile, const struct launch_sum *sum)
{
	const struct map *sampled = &sum->machine->sampled_devices;

	/* Logs tell of all GPUs. One that was not sampled would seem to have had no samples. */
	if (*sum->device && map_count(sampled) && !set_has(sampled, sum->device) &&
	    !set_has(sampled, ""))
		return false;
	if (vector_count(&profile->filter.phases) &&
	    !(sum->phase && programs_want_phase(&profile->programs, sum->phase)))
		return false;
	return filter_passes_device(profile, sum->device) &&
	       filter_passes_process(profile, sum->process);
}

int filter_take_launches(struct gputap_profile *profile, const struct launch_sum *sum)
{
	int err;

	if (!passes_launches(profile, sum))
		return 0;
	err = filter_note_kernel(profile, sum->name);
	if (err || !filter_passes_kernel(profile, sum->name))
		return err;
	if (sum->kernel)
		err = names_add_kernel(profile, sum->kernel);
	return err ?: 1;
}

int filter_launches(struct gputap_profile *profile)
{
	struct vector *launches = &profile->launches;
	int result = launch_counters_sum(&profile->programs, launches);
	const struct launch_sum *sum;
	uint64_t total = 0;
	size_t kept = 0;

	vector_for_each(sum, launches) {
		if (!result)
			result = filter_take_launches(profile, sum);
		if (result <= 0)
			continue;
		result = sum_count(&total, sum->count);
		memmove(vector_at(launches, kept++), sum, sizeof(*sum));
	}
	vector_truncate(launches, kept);
	return result;
}

/* Takes over @message, which is NULL if there was no memory for it. */
static int add_message(struct filter *filter, char *message)
{
	const int err = message ? vector_push(&filter->unmatched, &message) : gputap_fail_memory();

	if (err)
		free(message);
	return err;
}

/* Adds the message "no NOUN matches 'VALUE'", which goes on to list the set @names. */
static int add_unmatched(struct gputap_profile *profile, const char *noun, const char *value,
			 const struct map *names)
{
	size_t bytes, listed = 0;
	const void *entry;
	char *message = NULL;
	FILE *text = open_memstream(&message, &bytes);

	if (!text)
		return gputap_fail_memory();
	fprintf(text, "no %s matches '%s'; %s", noun, value,
		map_count(names) ? "choose from " : "there is none to choose");
	for (entry = map_first(names); entry && listed < MAX_LISTED_NAMES;
	     entry = map_next(entry)) {
		const char *name = shown_name(profile, map_key(entry));

		fprintf(text, "%s%.*s%s", listed++ ? ", " : "", MAX_LISTED_BYTES, name,
			strlen(name) > MAX_LISTED_BYTES ? "..." : "");
	}
	if (entry)
		fprintf(text, " and %zu more", map_count(names) - listed);
	if (fclose(text)) {
		free(message);
		return gputap_fail_memory();
	}
	return add_message(&profile->filter, message);
}

static bool has_device(const struct filter *filter, const char *name)
{
	const void *device;

	map_for_each(device, &filter->devices_seen)
		if (pci_list_has(name, map_key(device)))
			return true;
	return !strcasecmp(name, PCI_LIST_ALL);
}

static int check_devices(struct gputap_profile *profile)
{
	const char *list = profile->opts.device ?: "", *next;
	size_t length;
	int err = 0;

	while (!err && (next = pci_list_next(&list, &length))) {
		char *name = strndup(next, length);

		if (!name)
			return gputap_fail_memory();
		if (!has_device(&profile->filter, name))
			err = add_unmatched(profile, "GPU", name, &profile->filter.devices_seen);
		free(name);
	}
	return err;
}

static int check_phases(struct gputap_profile *profile)
{
	const struct map *names = &profile->programs.phase_names;
	const char *const *phase;
	int err = 0;

	vector_for_each(phase, &profile->filter.phases)
		if (!err && **phase && !map_find(names, *phase, strlen(*phase)))
			err = add_unmatched(profile, "phase", *phase, names);
	return err;
}

static int check_times(struct filter *filter)
{
	const struct gputap_time_range *range;
	char *message;
	int err = 0;

	vector_for_each(range, &filter->times) {
		if (err || !range->from_ns || range->from_ns < filter->last_ns)
			continue;
		if (asprintf(&message, "nothing was recorded from %.3f s on; the end is at %.3f s",
			     (double)range->from_ns / NSEC_PER_SEC,
			     (double)filter->last_ns / NSEC_PER_SEC) < 0)
			message = NULL;
		err = add_message(filter, message);
	}
	return err;
}

static bool has_kernel(struct gputap_profile *profile, const char *pattern)
{
	const void *kernel;

	map_for_each(kernel, &profile->filter.kernels_seen)
		if (matches_kernel(profile, pattern, map_key(kernel)))
			return true;
	return false;
}

static int check_kernels(struct gputap_profile *profile)
{
	const struct gputap_profile_opts *opts = &profile->opts;
	size_t i;
	int err = 0;

	/* If the other filters left no samples, the kernel is not to blame. */
	if (!profile->info.all_kernels_samples && !profile->info.has_timing)
		return 0;
	for (i = 0; i < opts->kernel_count && !err; i++)
		if (!has_kernel(profile, opts->kernels[i]))
			err = add_unmatched(profile, "kernel with samples", opts->kernels[i],
					    &profile->filter.kernels_seen);
	return err;
}

static int check_pids(struct gputap_profile *profile)
{
	const struct gputap_profile_opts *opts = &profile->opts;
	const struct gputap_process *const *process;
	struct map pids = {};
	char text[16];
	size_t i;
	int err = 0;

	if (!opts->pid_count)
		return 0;
	vector_for_each(process, &profile->processes) {
		snprintf(text, sizeof(text), "%" PRIu32, (*process)->pid);
		if (!err && (*process)->pid)
			err = set_add(&pids, text);
	}
	for (i = 0; i < opts->pid_count && !err; i++) {
		const bool *is_found = map_find(&profile->programs.wanted_pids, &opts->pids[i],
						sizeof(*opts->pids));

		snprintf(text, sizeof(text), "%" PRIu32, opts->pids[i]);
		if (!*is_found)
			err = add_unmatched(profile, "PID", text, &pids);
	}
	map_free(&pids, NULL);
	return err;
}

int filter_finish(struct gputap_profile *profile)
{
	int err = check_devices(profile);

	if (!err)
		err = check_phases(profile);
	if (!err)
		err = check_times(&profile->filter);
	if (!err)
		err = check_kernels(profile);
	if (!err)
		err = check_pids(profile);
	return err;
}

void filter_free(struct filter *filter)
{
	vector_free(&filter->phases);
	vector_free(&filter->times);
	map_free(&filter->kernel_matches, NULL);
	map_free(&filter->devices_seen, NULL);
	map_free(&filter->kernels_seen, NULL);
	vector_free_each(&filter->unmatched);
}

const char *gputap_profile_unmatched(const struct gputap_profile *profile, size_t index)
{
	char *const *message = vector_at(&profile->filter.unmatched, index);

	return message ? *message : NULL;
}
