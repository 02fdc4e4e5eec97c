// SPDX-License-Identifier: MIT
/* Words the messages about streams: how they sample, how far they are, and why one gave nothing. */
#include <string.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/live/source-messages.h"
#include "util/loss.h"
#include "util/message.h"
#include "util/quantity.h"
#include "util/text.h"

const char *mode_name(enum gputap_mode mode)
{
	return mode == GPUTAP_MODE_RING ? "ring" : "direct";
}

void print_device_heading(const struct gputap_device_info *info)
{
	char *label = xasprintf("%s  ", info->address.text);
	char *text = xasprintf("%s (%04x), %s%s%s%s", info->name, info->pci_id,
			       *info->driver ? "driver " : "no driver", info->driver,
			       *info->node ? ", " : "", info->node);

	print_wrapped(stdout, label, text);
	free(text);
	free(label);
}

/* Such as "1,757 cycles (901 ns)", to free(). */
static char *period_text(const struct gputap_recorder_source *source)
{
	const struct quantity cycles = format_count(source->stream->period_cycles);

	if (!source->stream->clock_hz)
		return xasprintf("%s cycles", cycles.text);
	return xasprintf("%s cycles (%s)", cycles.text, format_time(source->period_ns).text);
}

/* Below 0 if the period is shorter than the one asked for, and 0 if it is that or none was. */
static int compare_with_asked_period(const struct gputap_recorder_source *source)
{
	const struct gputap_recorder_event *asked = source->event;

	if (asked->period_cycles)
		return ORDER(source->stream->period_cycles, asked->period_cycles);
	return asked->period_ns ? ORDER(source->period_ns, asked->period_ns) : 0;
}

/*
 * The drivers take OA periods of up to 2^32 ticks. The library offers fewer only where a counter
 * could wrap twice within one.
 */
static bool was_shortened_for_wraps(const struct gputap_recorder_source *source)
{
	const struct gputap_source_info *offer = gputap_source_info(source->source);
	const uint64_t longest = offer->period_cycles[offer->period_count - 1];

	return source->kind == GPUTAP_SOURCE_OA && compare_with_asked_period(source) < 0 &&
	       source->stream->period_cycles == longest && longest < 1ULL << 32;
}

static void explain_period(const struct gputap_recorder_source *source, const char *period)
{
	const char *why = "the nearest that the hardware offers";

	if (source->streamer->joined)
		why = "that of the running stream";
	else if (was_shortened_for_wraps(source))
		why = "shortened because a counter could wrap twice in a longer one";
	if (compare_with_asked_period(source))
		print_notice("%s: the period is %s, %s", source->name, period, why);
	if (source->kind == GPUTAP_SOURCE_OA && source->period_ns > GPUTAP_RECORDER_MAX_OA_WAIT_NS)
		print_warning(
			"%s: the first period and the last two may go unmeasured; use one of at most %s",
			source->name, format_time(GPUTAP_RECORDER_MAX_OA_WAIT_NS).text);
}

static void explain_ring_size(const struct gputap_recorder_source *source, uint64_t asked_bytes)
{
	if (!asked_bytes || asked_bytes == source->stream->ring_bytes)
		return;
	if (source->stream->mode == GPUTAP_MODE_DIRECT)
		print_notice("%s: --ring-size has no effect in direct mode", source->name);
	else
		print_notice("%s: the ring has %s, %s", source->name,
			     format_size(source->stream->ring_bytes).text,
			     source->streamer->joined ? "as the running stream made it" :
							"the next size possible");
}

static void explain_direct_mode_once(const char *cause)
{
	static bool explained;

	if (!explained)
		print_notice(DIRECT_MODE_LIMITS ": %s", cause);
	explained = true;
}

void announce_stream(const struct gputap_recorder_source *source,
		     const struct frontend_options *options, const char *activity)
{
	char *period = period_text(source);

	if (source->streamer->direct_cause)
		explain_direct_mode_once(source->streamer->direct_cause);
	if (source->streamer->joined)
		activity = "joined the stream of";
	if (activity)
		print_notice("%s %s in %s mode, every %s", activity, source->name,
			     mode_name(source->stream->mode), period);
	explain_period(source, period);
	explain_ring_size(source, options->ring_bytes);
	free(period);
}

void announce_counters(const struct gputap_recorder_source *source)
{
	size_t i;

	for (i = 0; i < source->counter_count; i++) {
		const char *name = source->counters[i]->name;

		if (!(source->counters[i]->flags & GPUTAP_COUNTER_HOST_ONLY))
			continue;
		print_notice(
			"%s: engine counters such as %s leave out the work of the GPU's virtual functions; %s-vf1 counts that of the first",
			source->address.text, name, name);
		return;
	}
}

static void add_counts(struct gputap_profile_counts *sum,
		       const struct gputap_recorder_source *source)
{
	sum->records += source->records;
	sum->lost_records += source->lost_records;
	sum->hardware_overflows += source->hardware_overflows;
	sum->lost_buffers += source->lost_buffers;
}

struct gputap_profile_counts sum_source_counts(const struct gputap_recorder *recorder)
{
	const struct gputap_recorder_source *source;
	struct gputap_profile_counts sum = {};
	size_t i;

	for (i = 0; (source = gputap_recorder_source(recorder, i)); i++)
		add_counts(&sum, source);
	return sum;
}

bool source_is_first_of_gpu(const struct gputap_recorder *recorder, size_t index)
{
	const char *address = gputap_recorder_source(recorder, index)->address.text;
	size_t i;

	for (i = 0; i < index; i++)
		if (!strcmp(gputap_recorder_source(recorder, i)->address.text, address))
			return false;
	return true;
}

void print_recorder_progress(const struct gputap_recorder *recorder, uint64_t elapsed_ns)
{
	const struct gputap_profile_counts sum = sum_source_counts(recorder);
	char *line = xasprintf("%7.1f s  %s records  %s lost  %s overflows  %s",
			       (double)elapsed_ns / NSEC_PER_SEC, format_count(sum.records).text,
			       format_count(sum.lost_records).text,
			       format_count(sum.hardware_overflows).text,
			       format_size(gputap_recorder_info(recorder)->written_bytes).text);

	print_progress(line);
	free(line);
}

static void warn_of_source_loss(const struct gputap_recorder_source *source)
{
	struct loss loss = {
		.unit = source->stream->unit,
		.where = source->name,
		.ring_bytes = source->stream->ring_bytes,
		.direct = source->stream->mode == GPUTAP_MODE_DIRECT,
	};

	add_counts(&loss.counts, source);
	warn_loss(&loss);
}

/* Tries the stream once more, as gputap doctor does. The text lasts until the library's next call. */
static const char *why_no_samples(const struct gputap_recorder_source *source,
				  const char *metrics_dir)
{
	if (gputap_recorder_try(&source->address, source->event, metrics_dir) < 0)
		return gputap_last_error();
	if (source->gaps)
		return "it went unsampled for a time, and gave none in the rest";
	if (source->kind == GPUTAP_SOURCE_OA)
		return "the stream opens, but no report came; record for longer, or with a shorter --period";
	return "the stream opens, so perhaps no kernel ran on this GPU while it was recorded, or none for as long as the --period";
}

static bool kind_gave_records(const struct gputap_recorder *recorder, uint32_t kind)
{
	const struct gputap_recorder_source *source;
	size_t i;

	for (i = 0; (source = gputap_recorder_source(recorder, i)); i++)
		if (source->kind == kind && source->records)
			return true;
	return false;
}

void warn_about_sources(const struct gputap_recorder *recorder, const char *metrics_dir)
{
	const struct gputap_recorder_source *source;
	const char *why;
	size_t i;

	for (i = 0; (source = gputap_recorder_source(recorder, i)); i++) {
		if (!source->stream)
			continue;
		warn_of_source_loss(source);
		if (source->records || source->lost_records || source->hardware_overflows)
			continue;
		why = why_no_samples(source, metrics_dir);
		/* One GPU of several may well be idle, which is worth no warning. */
		if (kind_gave_records(recorder, source->kind))
			print_notice("%s gave no samples: %s", source->name, why);
		else
			print_warning("%s gave no samples: %s", source->name, why);
	}
}
