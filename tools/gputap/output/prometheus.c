// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "output/prometheus.h"
#include "util/text.h"

/* A family is announced with its first sample, so one that has none is absent. */
struct family {
	FILE *file;
	char name[64];
	const char *help;
	bool announced;
	char separator; /* before the next label */
};

enum quantity_kind {
	RATIO,
	HERTZ,
	BYTES_PER_SECOND,
	PER_SECOND,
	SECONDS_TOTAL,
	BYTES_TOTAL,
	EVENTS_TOTAL,
	OTHER,
	QUANTITIES,
};

static const struct {
	const char *suffix;
	const char *help;
} quantities[QUANTITIES] = {
	[RATIO] = { "ratio", "A share of the latest interval, from 0 to 1." },
	[HERTZ] = { "hertz", "The mean frequency in the latest interval." },
	[BYTES_PER_SECOND] = { "bytes_per_second", "The throughput in the latest interval." },
	[PER_SECOND] = { "per_second", "The rate of events in the latest interval." },
	[SECONDS_TOTAL] = { "seconds_total", "The time that was measured." },
	[BYTES_TOTAL] = { "bytes_total", "The bytes that were counted." },
	[EVENTS_TOTAL] = { "events_total", "The events that were counted." },
	[OTHER] = { "value", "The value in the latest interval, in the unit of its label." },
};

/* Any other unit is not known to add up. Mesa's "gbps" is bytes in a nanosecond. */
static const struct unit {
	const char *name;
	enum quantity_kind quantity;
	double scale;
} units[] = {
	{ "%", RATIO, 0.01 },
	{ "percent", RATIO, 0.01 },
	{ "hz", HERTZ, 1 },
	{ "MHz", HERTZ, 1e6 },
	{ "B/s", BYTES_PER_SECOND, 1 },
	{ "gbps", BYTES_PER_SECOND, 1e9 },
	{ "1/s", PER_SECOND, 1 },
	{ "ns", SECONDS_TOTAL, 1e-9 },
	{ "us", SECONDS_TOTAL, 1e-6 },
	{ "bytes", BYTES_TOTAL, 1 },
	{ "events", EVENTS_TOTAL, 1 },
	{ "messages", EVENTS_TOTAL, 1 },
	{ "pixels", EVENTS_TOTAL, 1 },
	{ "texels", EVENTS_TOTAL, 1 },
	{ "threads", EVENTS_TOTAL, 1 },
};

/* "pmu" is for events in perf's spelling. */
static const char *const subjects[] = { "engine", "gt", "xgmi", "pmu", "oa" };

static bool is_counter(const struct family *family)
{
	return !strcmp(strrchr(family->name, '_'), "_total");
}

static void begin_sample(struct family *family)
{
	if (!family->announced)
		fprintf(family->file, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
			family->name, is_counter(family) ? "counter" : "gauge");
	family->announced = true;
	family->separator = '{';
	fputs(family->name, family->file);
}

static void add_label(struct family *family, const char *name, const char *value)
{
	char *safe = text_escape(value);
	const char *at;

	fprintf(family->file, "%c%s=\"", family->separator, name);
	for (at = safe; *at; at++) {
		if (*at == '"' || *at == '\\')
			fputc('\\', family->file);
		fputc(*at, family->file);
	}
	fputc('"', family->file);
	family->separator = ',';
	free(safe);
}

static void end_sample(const struct family *family, double value)
{
	fprintf(family->file,
		value == floor(value) && fabs(value) < 0x1p63 ? "} %.0f\n" : "} %.15g\n", value);
}

static void begin_block_sample(struct family *family, const struct block *block)
{
	char tile[16];

	begin_sample(family);
	add_label(family, "device", block->place.device);
	snprintf(tile, sizeof(tile), "%" PRIu32, block->place.tile);
	if (block->place.tile != GPUTAP_TILE_UNKNOWN)
		add_label(family, "tile", tile);
}

static void print_info(FILE *file, const struct blocks *blocks)
{
	struct family build = { .file = file,
				.name = "gputap_build_info",
				.help = "The release of gputap." };
	struct family device = { .file = file,
				 .name = "gputap_device_info",
				 .help = "A GPU that is or was sampled." };
	const struct block *block, *first;

	begin_sample(&build);
	add_label(&build, "version", gputap_version());
	end_sample(&build, 1);
	blocks_for_each(block, blocks) {
		first = blocks->items;
		while (first < block &&
		       (!first->family || strcmp(first->place.device, block->place.device) != 0))
			first++;
		if (first != block || !block->family)
			continue;
		begin_sample(&device);
		add_label(&device, "device", block->place.device);
		add_label(&device, "family", block->family);
		add_label(&device, "driver", block->driver);
		end_sample(&device, 1);
	}
}

enum health {
	UP,
	GAPS,
	RECORDS,
	LOST_RECORDS,
	OVERFLOWS,
	LOST_BUFFERS,
	HEALTHS,
};

static const struct family healths[HEALTHS] = {
	[UP] = { .name = "gputap_source_up",
		 .help = "1 while the source is sampled, and 0 in a gap." },
	[GAPS] = { .name = "gputap_source_gaps_total",
		   .help = "The times that it could not be sampled." },
	[RECORDS] = { .name = "gputap_records_total", .help = "The records that were read." },
	[LOST_RECORDS] = { .name = "gputap_lost_records_total",
			   .help = "The records that were overwritten before they were read." },
	[OVERFLOWS] = { .name = "gputap_hardware_overflows_total",
			.help = "The times that the hardware dropped records." },
	[LOST_BUFFERS] = { .name = "gputap_lost_buffers_total",
			   .help = "The overflows in which OA lost its whole buffer." },
};

static void print_health(struct family *family, enum health health, const struct tap *tap)
{
	const struct tap_totals totals = tap_totals(tap);
	const uint64_t values[HEALTHS] = {
		[UP] = !tap->gap_cause,		[GAPS] = tap->gaps,
		[RECORDS] = totals.records,	[LOST_RECORDS] = totals.lost_records,
		[OVERFLOWS] = totals.overflows, [LOST_BUFFERS] = totals.lost_buffers,
	};

	/* Only a stream that has been open has a unit. */
	if ((health >= RECORDS && !tap->stream.unit) ||
	    (health == LOST_BUFFERS && tap->kind != EVENT_OA))
		return;
	begin_sample(family);
	add_label(family, "device", tap->probe.address.text);
	add_label(family, "source", tap->event ? tap->event->name : EVENT_OVERVIEW);
	end_sample(family, (double)values[health]);
}

static void print_stalls(FILE *file, const struct blocks *blocks)
{
	struct family family = {
		.file = file,
		.name = "gputap_stall_samples_total",
		.help = "EU samples, by the reason for which they stalled, or active."
	};
	const struct block *block;
	unsigned int reason;

	blocks_for_each(block, blocks) {
		for (reason = 0; reason < GPUTAP_STALL_COUNTS; reason++) {
			if (!gputap_layout_has(block->layout, reason))
				continue;
			begin_block_sample(&family, block);
			add_label(&family, "reason", gputap_stall_name(reason));
			end_sample(&family, (double)block->stall_totals[reason]);
		}
	}
}

/* A counter with no unit is a plain count. */
static struct unit unit_of(const struct block *block, const struct total *value)
{
	const char *name = block->counters && !*value->unit ? "events" : value->unit;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(units[i].name, name))
			return units[i];
	return (struct unit){ name, OTHER, 1 };
}

static bool has_subject(const struct block *block, size_t index, const char *subject)
{
	const char *group = block->counters ? block->counters[index].group : "oa";

	return !strncmp(*group ? group : "pmu", subject, strlen(subject));
}

static void print_value(struct family *family, const struct block *block, size_t index)
{
	const struct total *total = &block->list.values[index];
	const struct unit unit = unit_of(block, total);
	double value = NAN;

	if (is_counter(family))
		value = block->value_totals[index];
	else if (total_state(total) == TOTAL_MEASURED && !block->tap->gap_cause)
		value = total_real(total);
	if (!isfinite(value))
		return;

	begin_block_sample(family, block);
	if (block->place.set)
		add_label(family, "set", block->place.set);
	add_label(family, block->counters ? "counter" : "metric", total->name);
	if (unit.quantity == OTHER)
		add_label(family, "unit", unit.name);
	end_sample(family, value * unit.scale);
}

static void print_values(FILE *file, const struct blocks *blocks, const char *subject,
			 enum quantity_kind quantity)
{
	struct family family = { .file = file, .help = quantities[quantity].help };
	const struct block *block;
	size_t i;

	snprintf(family.name, sizeof(family.name), "gputap_%s_%s", subject,
		 quantities[quantity].suffix);
	blocks_for_each(block, blocks)
		for (i = 0; i < block->list.count; i++)
			if (has_subject(block, i, subject) &&
			    unit_of(block, &block->list.values[i]).quantity == quantity)
				print_value(&family, block, i);
}

void prometheus_print(FILE *file, const struct tap *taps, unsigned int tap_count,
		      const struct blocks *blocks)
{
	unsigned int each, i;

	print_info(file, blocks);
	for (each = 0; each < HEALTHS; each++) {
		struct family family = healths[each];

		family.file = file;
		for (i = 0; i < tap_count; i++)
			print_health(&family, each, &taps[i]);
	}
	print_stalls(file, blocks);
	for (i = 0; i < ARRAY_SIZE(subjects); i++)
		for (each = 0; each < QUANTITIES; each++)
			print_values(file, blocks, subjects[i], each);
}
