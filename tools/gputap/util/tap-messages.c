// SPDX-License-Identifier: MIT
/* What a session tells of its streams. */
#include "base/util.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/quantity.h"
#include "util/tap.h"

static uint64_t period_ns(const struct gputap_stream_info *stream)
{
	return probe_period_ns(stream->period_cycles, stream->clock_hz);
}

/* Below 0 if the period is shorter than the one asked for, and 0 if it is that or none was. */
static int compare_period(const struct tap *tap)
{
	const struct period *asked = tap_period(tap);
	uint64_t given = asked->cycles ? tap->stream.period_cycles : period_ns(&tap->stream);
	uint64_t wanted = asked->cycles ?: asked->ns ?: given;

	return (given > wanted) - (given < wanted);
}

/* The drivers take periods of up to 2^32 ticks, so a list that ends sooner ends for this. */
static bool was_shortened_for_wraps(const struct tap *tap)
{
	const struct gputap_source_info *source = gputap_source_info(tap->probe.source);
	uint64_t longest = source->period_cycles[source->period_count - 1];

	return tap->kind == EVENT_OA && compare_period(tap) < 0 &&
	       tap->stream.period_cycles == longest && longest < 1ULL << 32;
}

static void note_period(const struct tap *tap, bool joined, const char *period)
{
	const char *why = "the nearest that the hardware offers";

	if (joined)
		why = "that of the running stream";
	else if (was_shortened_for_wraps(tap))
		why = "shortened because a counter could wrap twice in a longer one";
	if (compare_period(tap))
		print_notice("%s: the period is %s, %s", tap->name, period, why);
	if (tap->kind == EVENT_OA && period_ns(&tap->stream) > TAP_LONGEST_LEAD_NS)
		print_warning(
			"%s: the first period and the last two may go unmeasured; use one of at most %s",
			tap->name, format_time(TAP_LONGEST_LEAD_NS).text);
}

static void note_ring(const struct tap *tap, bool joined)
{
	uint64_t asked = tap->run->options->ring_bytes;

	if (!asked || asked == tap->stream.ring_bytes)
		return;
	if (tap->stream.mode == GPUTAP_MODE_DIRECT)
		print_notice("%s: --ring-size has no effect in direct mode", tap->name);
	else
		print_notice("%s: the ring has %s, %s", tap->name,
			     format_size(tap->stream.ring_bytes).text,
			     joined ? "as the running stream made it" : "the next size possible");
}

void tap_announce(const struct tap *tap)
{
	bool joined = gputap_streamer_info(tap->probe.streamer)->joined;
	char *period = probe_period_text(tap->stream.period_cycles, tap->stream.clock_hz);
	static bool explained;

	if (tap->stream.mode == GPUTAP_MODE_DIRECT && !tap->run->options->direct && !explained) {
		char *why = probe_why_direct();

		print_notice("direct mode has one reader, and loses records in a pause: %s", why);
		free(why);
		explained = true;
	}
	if (joined || !tap->run->consumer->quiet)
		print_notice("%s %s in %s mode, every %s",
			     joined ? "joined the stream of" : tap->run->consumer->doing, tap->name,
			     probe_mode_name(tap->stream.mode), period);
	note_period(tap, joined, period);
	note_ring(tap, joined);
	free(period);
}

void taps_print_progress(const struct tap *taps, unsigned int count, uint64_t elapsed_ns)
{
	struct tap_totals sum = taps_totals(taps, count);
	char *line = xasprintf("%7.1f s  %s records  %s lost  %s overflows  %s",
			       (double)elapsed_ns / NSEC_PER_SEC, format_count(sum.records).text,
			       format_count(sum.lost_records).text,
			       format_count(sum.overflows).text,
			       format_size(taps->run->io.written).text);

	print_progress(line);
	free(line);
}

static void warn_of_loss(const struct tap *tap, const struct tap_totals *totals)
{
	uint64_t dropped = tap->kind == EVENT_OA ? totals->overflows - totals->lost_buffers : 0;
	uint64_t overflows = totals->overflows - dropped;
	const char *cure = "try a longer --period";

	if (totals->lost_records)
		print_warning(
			"%s: %s records were lost, overwritten before the recorder came to them; ask for a ring larger than %s with --ring-size, or a longer --period",
			tap->name, format_count(totals->lost_records).text,
			format_size(tap->stream.ring_bytes).text);
	if (tap->stream.mode == GPUTAP_MODE_DIRECT)
		cure = "record through gputap.ko, which rides out pauses, or try a longer --period";
	if (overflows)
		print_warning("%s: %s hardware overflow%s dropped an unknown number of records; %s",
			      tap->name, format_count(overflows).text, overflows == 1 ? "" : "s",
			      cure);
	if (dropped)
		print_warning(
			"%s: the unit dropped a report %s time%s; its counters ran on, so the totals still cover that time",
			tap->name, format_count(dropped).text, dropped == 1 ? "" : "s");
}

/* Give the doctor's diagnosis of a stream that gave nothing. */
static void explain_silence(const struct tap *tap, void (*say)(const char *format, ...))
{
	struct probe probe = { .address = tap->probe.address,
			       .metrics_dir = tap->probe.metrics_dir };
	struct gputap_stream_info stream;

	if (probe_try(&probe, tap->event, &stream))
		say("%s gave no samples: %s", tap->name, probe.problem);
	else if (tap->gaps)
		say("%s gave no samples: it went unsampled for a time, and gave none in the rest",
		    tap->name);
	else if (tap->kind == EVENT_OA)
		say("%s gave no samples: the stream opens, but no report came; record for longer, or with a shorter --period",
		    tap->name);
	else
		say("%s gave no samples: the stream opens, so perhaps no kernel ran on this GPU while it was recorded, or none for as long as the --period",
		    tap->name);
	probe_close(&probe);
}

/* One GPU of several may well be idle. */
static bool kind_gave_records(const struct tap *taps, unsigned int count, enum event_kind kind)
{
	unsigned int i;

	for (i = 0; i < count; i++)
		if (taps[i].kind == kind && tap_totals(&taps[i]).records)
			return true;
	return false;
}

void taps_warn(const struct tap *taps, unsigned int count)
{
	unsigned int i;

	for (i = 0; i < count; i++) {
		const struct tap *tap = &taps[i];
		struct tap_totals totals = tap_totals(tap);

		warn_of_loss(tap, &totals);
		if (tap->event && !totals.records && !totals.lost_records && !totals.overflows)
			explain_silence(tap, kind_gave_records(taps, count, tap->kind) ?
						     print_notice :
						     print_warning);
	}
}
