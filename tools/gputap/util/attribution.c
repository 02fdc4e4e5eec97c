// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <stdio.h>

#include "util/alloc.h"
#include "util/attribution.h"
#include "util/files.h"
#include "util/quantity.h"
#include "util/stalls.h"

#define MAX_PROCESSES_NAMED 3

char *process_caption(const char *command, uint32_t pid)
{
	if (!command || !*command)
		return pid ? xasprintf("PID %" PRIu32, pid) : xstrdup(GPUTAP_UNKNOWN_NAME);
	return pid ? xasprintf("%s (%" PRIu32 ")", command, pid) : xstrdup(command);
}

/* Takes over @text. */
static void add_note(struct vector *notes, char *text)
{
	xalloc_check(vector_push(notes, &text));
}

static void add_share(struct vector *notes, const struct gputap_profile_info *info,
		      uint64_t samples, const char *text)
{
	if (samples)
		add_note(notes, xasprintf("%s of the samples %s",
					  format_share(samples, info->samples).text, text));
}

/* The first few processes that had no log, or NULL. *@count receives the number of all. */
static char *list_unlogged(const struct gputap_profile *profile, size_t *count)
{
	const struct gputap_process *process;
	char *list = NULL;
	size_t i;

	*count = 0;
	for (i = 0; (process = gputap_profile_process(profile, i)); i++) {
		char *old = list, *caption;

		if (!process->lacked_log || ++*count > MAX_PROCESSES_NAMED)
			continue;
		caption = process_caption(process->command, process->pid);
		list = xasprintf("%s%s%s", old ?: "", old ? ", " : "", caption);
		free(caption);
		free(old);
	}
	return list;
}

static void add_unlogged(struct vector *notes, const struct gputap_profile *profile)
{
	char more[48] = "", *shim;
	size_t count;
	char *list = list_unlogged(profile, &count);

	if (!list)
		return;
	if (count > MAX_PROCESSES_NAMED)
		snprintf(more, sizeof(more), " and %zu more", count - MAX_PROCESSES_NAMED);
	shim = shim_path();
	add_note(
		notes,
		xasprintf(
			"%s%s %s no log; a program has one if it starts with LD_PRELOAD=%s (see \"Always on\" in shim.md)",
			list, more, count > 1 ? "have" : "has", shim));
	free(shim);
	free(list);
}

static void add_doubts(struct vector *notes, const struct gputap_profile *profile)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);

	add_share(
		notes, info, info->contended_samples,
		"are contended: another process was busy at the same time, and may have code at the same addresses");
	add_share(notes, info, info->other_samples,
		  "are of other processes, whose code is not known");
	if (!info->contended_samples && !info->other_samples)
		return;
	add_unlogged(notes, profile);
	if (info->has_unnamed_clients)
		add_note(
			notes,
			xstrdup("the GPU had busy clients that the recorder could not name; as root, it can name those of other users"));
}

struct vector attribution_notes(const struct gputap_profile *profile)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	struct vector notes = {};

	add_doubts(&notes, profile);
	add_share(
		&notes, info, info->unwatched_samples,
		"are unwatched: the recorder did not see who used the GPU, so any names go by address alone");
	add_share(&notes, info, info->several_phases_samples,
		  "may be of any of several processes, which were in different phases");
	add_share(
		&notes, info, info->estimated_samples,
		"have an estimated caller, by the number of launches; 'gputap record -g --timing' splits them by time");
	if (info->unassigned_samples)
		add_note(
			&notes,
			xasprintf(
				"--pid leaves out %s samples that may be of that process or of another; '--by process' without --pid shows them",
				format_count(info->unassigned_samples).text));

	if (info->common_period_cycles)
		add_note(
			&notes,
			xasprintf(
				"the streams have different periods, so shares go by cycles; stacks and timelines count in samples of %s cycles",
				format_count(info->common_period_cycles).text));
	if (info->has_unknown_period && info->samples)
		add_note(
			&notes,
			xstrdup("the period of some streams is unknown, so every sample weighs the same"));
	return notes;
}
