// SPDX-License-Identifier: MIT
/* What the page says of the recording as a whole: its origin, its filters, and what it lacks. */
#include <inttypes.h>
#include <string.h>

#include "base/util.h"
#include "output/page/lists.h"
#include "output/page/parts.h"
#include "util/alloc.h"
#include "util/profile/request.h"
#include "util/text.h"

static json_t *describe_stream(const struct gputap_capture_stream *stream)
{
	const struct gputap_stream_info *info = stream->info;
	const bool is_stall = info->unit == GPUTAP_UNIT_STALL;

	return json_pack("{s:o, s:o, s:s, s:o, s:o}", "host", text_to_json(stream->host), "device",
			 text_to_json(info->device.text), "layout",
			 is_stall ? gputap_layout_name(info->layout) : "", "periodCycles",
			 count_to_json(is_stall ? info->period_cycles : 0), "clockHz",
			 count_to_json(info->clock_hz));
}

static void add_texts(json_t *filters, const char *option, const struct vector *values)
{
	const char *const *value;

	vector_for_each(value, values)
		append_element(filters, take_text(xasprintf("%s '%s'", option, *value)));
}

static char *time_filter(const struct gputap_time_range *range)
{
	const double from = (double)range->from_ns / NSEC_PER_SEC;

	if (!range->to_ns)
		return xasprintf("--time %.15gs-", from);
	return xasprintf("--time %.15gs-%.15gs", from, (double)range->to_ns / NSEC_PER_SEC);
}

/* The options that narrowed the profile, as on a command line. */
static void add_filters(json_t *data, const struct profile_request *request)
{
	json_t *filters = add_list(data, "madeWith"), *times = add_list(data, "madeForTimes");
	const struct gputap_time_range *range;
	const uint32_t *pid;

	if (request->devices)
		append_element(filters,
			       take_text(xasprintf(
				       "-D %s", request->devices + strspn(request->devices, ","))));
	add_texts(filters, "--kernel", &request->kernels);
	add_texts(filters, "--phase", &request->phases);
	vector_for_each(pid, &request->pids)
		append_element(filters, take_text(xasprintf("--pid %" PRIu32, *pid)));
	vector_for_each(range, &request->times) {
		append_element(filters, take_text(time_filter(range)));
		append_element(times, json_pack("[o, o]", count_to_json(range->from_ns),
						count_to_json(range->to_ns)));
	}
}

/* The filters that the page cannot offer, by their names in its URL. */
static void add_summed(json_t *data, uint32_t summed)
{
	static const struct {
		uint32_t part;
		const char *name;
	} parts[] = {
		{ GPUTAP_SCOPE_HOST, "host" },
		{ GPUTAP_SCOPE_DEVICE, "gpu" },
		{ GPUTAP_SCOPE_PROCESS, "pid" },
		{ GPUTAP_SCOPE_PHASE, "phase" },
	};
	json_t *names = add_list(data, "summed");
	size_t i;

	for (i = 0; i < ARRAY_SIZE(parts); i++)
		if (summed & parts[i].part)
			append_element(names, json_string(parts[i].name));
}

void page_add_header(struct page *page)
{
	const struct gputap_profile_info *info = page->report->info;
	json_t *data = page->data, *streams = add_list(data, "streams");
	json_t *notes = add_list(data, "notes");
	char *const *message;
	size_t i;

	set_member(data, "version", json_integer(OUTPUT_VERSION));
	set_member(data, "command", text_to_json(info->command_line));
	set_member(data, "release", text_to_json(info->release));
	set_member(data, "startMs", count_to_json(info->start_ns / NSEC_PER_MSEC));
	set_member(data, "durationNs", count_to_json(info->duration_ns));
	set_member(data, "records", count_to_json(info->records));
	set_member(data, "lost", count_to_json(info->lost_records + info->oa.lost_records));
	set_member(data, "hasProcesses",
		   json_boolean(gputap_profile_process(page->report->profile, 0)));
	set_member(data, "hasTiming", json_boolean(info->has_timing));
	set_member(data, "hasCallers", json_boolean(info->has_stacks));
	set_member(data, "lacksDisassembler", json_boolean(info->lacks_disassembler));
	for (i = 0; i < info->stream_count; i++)
		append_element(streams, describe_stream(info->streams[i]));
	vector_for_each(message, page->report->messages)
		append_element(notes, text_to_json(*message));
	add_filters(data, page->report->request);
	add_summed(data, info->summed_scopes);
}
