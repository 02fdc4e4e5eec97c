// SPDX-License-Identifier: MIT
/* Says why a profile lacks samples, kernels or lines. A guess is worded as one. */
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/loss.h"
#include "util/message.h"
#include "util/profile/hints.h"
#include "util/quantity.h"
#include "util/stalls.h"

/* How the stall records of a profile came about. Several captures can be of both kinds. */
struct origins {
	bool recorded, imported;
};

static struct origins find_origins(const struct gputap_profile_info *info)
{
	struct origins origins = {};
	size_t i;

	for (i = 0; i < info->stream_count - info->oa_stream_count; i++) {
		const struct gputap_capture_stream *stream = info->streams[i];

		if (stream->described && !*stream->info->device.text)
			origins.imported = true;
		else
			origins.recorded = true;
	}
	return origins;
}

static const char *why_no_samples(const struct gputap_profile_info *info,
				  const struct profile_request *request)
{
	if (info->stream_count == info->oa_stream_count &&
	    (info->oa_stream_count || info->counter_count || info->totals_left_out))
		return "stalls were not recorded; record with -e stall";
	if (vector_count(&request->pids))
		return "none is known to be of that process, and passes the other filters";
	if (vector_count(&request->times))
		return "none is of that kernel, device, phase and time; --time takes only the slices that end within it";
	if (request_has_filter(request))
		return "none is of that kernel, device, phase and time";
	if (info->records)
		return "every count in the records is 0; check that they are stall records, and their layout";
	if (info->lost_records || info->hardware_overflows)
		return "all records were lost";
	if (info->truncated_count)
		return "none lie in the intact parts";
	if (!info->start_ns)
		return "the input of the import was empty";
	if (info->gap_count)
		return "the GPU went unsampled for a time, and gave none in the rest";
	return "the GPU gave none; perhaps no kernel ran on it while it was recorded, or none for as long as the period; 'gputap doctor' checks the machine";
}

void profile_warn_stalls(const struct gputap_profile *profile,
			 const struct profile_request *request, const char *name)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	struct vector notes = attribution_notes(profile);
	char *const *note;

	vector_for_each(note, &notes)
		print_notice("%s%s%s", name ?: "", name ? ": " : "", *note);
	vector_free_each(&notes);
	warn_loss(&(struct loss){ .unit = GPUTAP_UNIT_STALL,
				  .where = name,
				  .counts = { .lost_records = info->lost_records,
					      .unmerged_records = info->unmerged_records,
					      .hardware_overflows = info->hardware_overflows } });
	if (!info->samples &&
	    (!info->timed_launch_count || info->stream_count > info->oa_stream_count))
		print_warning("%s%sthere are no samples: %s", name ?: "", name ? ": " : "",
			      why_no_samples(info, request));
}

bool profile_check_totals(const struct gputap_profile *profile,
			  const struct profile_request *request)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);

	/* A view with a timeline prints no summary of the totals, which would warn of their loss. */
	if (info->bin_count)
		warn_loss(&(struct loss){ .unit = GPUTAP_UNIT_OA, .counts = info->oa });
	if (info->undefined_records)
		print_warning(
			"%s OA reports are in no totals, because the definitions of their metrics are damaged",
			format_count(info->undefined_records).text);
	if (info->repeated_readings)
		print_notice(
			"%s %s left out, because a capture named earlier has all or part of that time",
			format_count(info->repeated_readings).text,
			info->repeated_readings == 1 ? "reading of a counter is" :
						       "readings of counters are");
	if (!info->totals_left_out)
		return true;
	/* Such a profile shows what it can: the OA metrics of the kernels. */
	if (info->kernel_totals_count)
		return true;
	if (!info->stream_count && !info->timed_launch_count) {
		print_error("%s " HAS_NO_TOTALS
			    ", and no stalls were recorded" HINT_OF_KERNEL_TOTALS,
			    request_filter_of_stalls(request));
		return false;
	}
	print_notice("%s " HAS_NO_TOTALS ", so they are left out" HINT_OF_KERNEL_TOTALS,
		     request_filter_of_stalls(request));
	return true;
}

static void add_cause(char **list, const char *cause)
{
	char *old = *list;

	*list = xasprintf("%s%s%s", old ?: "", old ? "; or " : "", cause);
	free(old);
}

/* All that could have kept samples from their kernels, the most specific first. To free(). */
static char *causes_of_unknown(const struct gputap_profile *profile,
			       const struct profile_request *request, bool has_notes)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	const struct origins origins = find_origins(info);
	char *list = NULL;

	if (has_notes)
		add_cause(&list, "the cause is in a warning above");
	if (info->truncated_count)
		add_cause(&list, "their code was in the damaged part of a capture");
	if (vector_count(&request->binaries) || (origins.imported && info->module_count))
		add_cause(&list, "--binary did not name their code, as the runtime loaded it");
	else if (origins.imported)
		add_cause(&list, "they were imported without their code, which --binary adds");
	if (!origins.recorded)
		return list;

	if (gputap_profile_process(profile, 0) && !info->unwatched_samples) {
		if (info->contended_samples)
			add_cause(&list, "they are of a process with no log");
		add_cause(&list,
			  "their process ran code whose load or launch the shim did not see");
		return list;
	}
	if (!info->module_count && !has_notes)
		add_cause(
			&list,
			"they were recorded with --no-shim, or without 'gputap record -- COMMAND'");
	add_cause(
		&list,
		"the shim did not reach a process, as after a cleared environment or in a container");
	add_cause(&list,
		  "another process used the GPU, whose samples can fall within known kernels too");
	return list;
}

static bool knows_any_code(const struct gputap_profile_info *info)
{
	return info->module_count || info->unknown_samples < info->all_kernels_samples;
}

static void explain_unknown(const struct gputap_profile *profile,
			    const struct profile_request *request, bool has_notes)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	char *causes = causes_of_unknown(profile, request, has_notes);
	const char *perhaps = find_origins(info).recorded ? "perhaps " : "";

	if (knows_any_code(info))
		print_notice("%s of the samples are in no known kernel: %s%s",
			     format_share(info->unknown_samples, info->all_kernels_samples).text,
			     perhaps, causes);
	else
		print_warning("no kernel is known: %s%s", perhaps, causes);
	free(causes);
}

static void explain_ambiguous(const struct gputap_profile_info *info,
			      const struct profile_request *request)
{
	const char *remedy = "record one process at a time";

	if (vector_count(&request->binaries) || !find_origins(info).recorded)
		remedy = "give --binary the files of one process, as the runtime loaded them";
	print_warning(
		"%s of the samples are ambiguous: different code was at their IPs at the same time; %s",
		format_share(info->ambiguous_samples, info->all_kernels_samples).text, remedy);
}

const char *why_no_line(uint32_t why_no_lines)
{
	switch (why_no_lines) {
	case GPUTAP_NO_LINES_NO_DEBUG_DATA:
		return "in kernels with no debug data; compile them with -g for lines";
	case GPUTAP_NO_LINES_BAD_DEBUG_DATA:
		return "in kernels whose debug data is damaged, or cannot be paired with their code";
	case GPUTAP_NO_LINES_RUNTIME_CODE:
		return "in [runtime copy/fill], the kernels that Intel's runtime itself runs to copy and fill memory";
	default:
		return "in code to which its debug data gives no line, such as generated code or the compiler's own";
	}
}

void profile_explain_unknown(struct gputap_profile *profile, const struct profile_request *request,
			     enum shown_code shown)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	uint64_t no_line[GPUTAP_NO_LINES_RUNTIME_CODE + 1] = {}; /* by enum gputap_no_lines */
	size_t notes, why;
	const char *note;

	/* The runtime's own code has a row of its own by every key, so it is always explained. */
	for (why = GPUTAP_NO_LINES_NO_DEBUG_DATA; why < ARRAY_SIZE(no_line); why++)
		if (shown >= SHOWS_LINES || why == GPUTAP_NO_LINES_RUNTIME_CODE)
			no_line[why] = gputap_profile_samples_without_line(profile, why);
	for (notes = 0; (note = gputap_profile_note(profile, notes)); notes++)
		print_warning("%s", note);

	if (shown == SHOWS_NO_CODE)
		return;
	if (shown == SHOWS_INSTRUCTIONS && info->lacks_disassembler)
		print_notice(
			"install iga64 (package libigc2-tools) to see the instructions, and what each sbid stall waits for");

	/* These two are explained in spite of --kernel, as their samples may be that kernel's. */
	if (info->ambiguous_samples)
		explain_ambiguous(info, request);
	if (info->unknown_samples && (shown != SHOWS_IPS || knows_any_code(info)))
		explain_unknown(profile, request, notes);

	for (why = 0; why < ARRAY_SIZE(no_line); why++)
		if (no_line[why])
			print_notice("%s of the samples are %s",
				     format_share(no_line[why], info->samples).text,
				     why_no_line(why));
	if (no_line[GPUTAP_NO_LINES_NO_DEBUG_DATA] && vector_count(&request->binaries))
		print_notice(
			"--binary lends its lines only to a kernel with the same name and instructions");
}
