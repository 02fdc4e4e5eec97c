// SPDX-License-Identifier: MIT
/* Words the four kinds of loss: in the ring, in the hardware, of single OA reports, in a merge. */
#include <stdlib.h>

#include "util/alloc.h"
#include "util/loss.h"
#include "util/message.h"
#include "util/quantity.h"

static const char *record_name(const struct loss *loss)
{
	return loss->unit == GPUTAP_UNIT_OA ? "OA report" : "record";
}

static void warn_overwritten(const struct loss *loss, const char *prefix)
{
	const uint64_t count = loss->counts.lost_records - loss->counts.unmerged_records;

	if (!count)
		return;
	print_warning(
		"%s%s %s%s lost, because the recorder fell behind%s; record with a larger --ring-size%s%s or a longer --period",
		prefix, format_count(count).text, record_name(loss), count == 1 ? " was" : "s were",
		loss->unit == GPUTAP_UNIT_OA ? ", and the totals leave out that time" : "",
		loss->ring_bytes ? " than " : "",
		loss->ring_bytes ? format_size(loss->ring_bytes).text : "");
}

static void warn_overflows(const struct loss *loss, const char *prefix)
{
	const bool is_oa = loss->unit == GPUTAP_UNIT_OA;
	const uint64_t count = is_oa ? loss->counts.lost_buffers : loss->counts.hardware_overflows;
	const char *remedy = "record with a longer --period";

	if (!count)
		return;
	if (loss->direct)
		remedy =
			"record through gputap.ko, which rides out pauses, or with a longer --period";
	if (is_oa)
		print_warning(
			"%sthe OA unit lost its whole buffer %s time%s, and the totals leave out that time; %s",
			prefix, format_count(count).text, count == 1 ? "" : "s", remedy);
	else
		print_warning("%s%s hardware overflow%s dropped an unknown number of records; %s",
			      prefix, format_count(count).text, count == 1 ? "" : "s", remedy);
}

static void warn_dropped_reports(const struct loss *loss, const char *prefix)
{
	const uint64_t count = loss->counts.hardware_overflows - loss->counts.lost_buffers;

	if (loss->unit == GPUTAP_UNIT_OA && count)
		print_warning(
			"%sthe OA unit dropped a report %s time%s; its counters ran on, so the totals still cover that time",
			prefix, format_count(count).text, count == 1 ? "" : "s");
}

static void warn_unmerged(const struct loss *loss, const char *prefix)
{
	if (loss->counts.unmerged_records)
		print_warning(
			"%s%s %ss count as lost, because they lie in slices that partly overlap; give all recorders the same --slice",
			prefix, format_count(loss->counts.unmerged_records).text,
			record_name(loss));
}

void warn_loss(const struct loss *loss)
{
	char *prefix = loss->where ? xasprintf("%s: ", loss->where) : xstrdup("");

	warn_overwritten(loss, prefix);
	warn_overflows(loss, prefix);
	warn_dropped_reports(loss, prefix);
	warn_unmerged(loss, prefix);
	free(prefix);
}
