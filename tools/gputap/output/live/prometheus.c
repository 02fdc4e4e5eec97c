// SPDX-License-Identifier: MIT
/* Prints the sources' health and the latest statistics as Prometheus metrics. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "output/live/prometheus.h"
#include "util/text.h"

/* A metric family. Its HELP and TYPE lines come with its first sample, so an empty one is absent. */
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

/* A unit that is not listed becomes a gauge of the kind OTHER. */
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
	{ "GB/s", BYTES_PER_SECOND, 1e9 },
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

/* The middle of a family's name, gputap_SUBJECT_SUFFIX. "pmu" is for events in perf's spelling. */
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

static void begin_row_sample(struct family *family, const struct interval_stats *stats)
{
	char tile[16];

	begin_sample(family);
	add_label(family, "device", stats->place.device);
	snprintf(tile, sizeof(tile), "%" PRIu32, stats->place.tile);
	if (stats->place.tile != GPUTAP_TILE_UNKNOWN)
		add_label(family, "tile", tile);
}

static void print_info(FILE *file, const struct stats_table *table)
{
	struct family build = { .file = file,
				.name = "gputap_build_info",
				.help = "The release of gputap." };
	struct family device = { .file = file,
				 .name = "gputap_device_info",
				 .help = "A GPU that is or was sampled." };
	const struct interval_stats *stats;

	begin_sample(&build);
	add_label(&build, "version", gputap_version());
	end_sample(&build, 1);
	vector_for_each(stats, &table->rows) {
		if (stats != stats_table_find_gpu(table, stats->place.device))
			continue;
		begin_sample(&device);
		add_label(&device, "device", stats->place.device);
		add_label(&device, "family", stats->family);
		add_label(&device, "driver", stats->driver);
		end_sample(&device, 1);
	}
}

enum health {
	UP,
	GAPS,
	PERIOD,
	RECORDS,
	LOST_RECORDS,
	OVERFLOWS,
	LOST_BUFFERS,
	HEALTH_METRICS,
};

static const struct family health_families[HEALTH_METRICS] = {
	[UP] = { .name = "gputap_source_up",
		 .help = "1 while the source is sampled, and 0 in a gap." },
	[GAPS] = { .name = "gputap_source_gaps_total",
		   .help = "The times that it could not be sampled." },
	[PERIOD] = { .name = "gputap_period_cycles",
		     .help = "The sampling period that the stream has, or last had." },
	[RECORDS] = { .name = "gputap_records_total", .help = "The records that were read." },
	[LOST_RECORDS] = { .name = "gputap_lost_records_total",
			   .help = "The records that were overwritten before they were read." },
	[OVERFLOWS] = { .name = "gputap_hardware_overflows_total",
			.help = "The times that the hardware dropped records." },
	[LOST_BUFFERS] = { .name = "gputap_lost_buffers_total",
			   .help = "The overflows in which OA lost its whole buffer." },
};

static void print_health(struct family *family, enum health health,
			 const struct gputap_recorder_source *source)
{
	const uint64_t values[HEALTH_METRICS] = {
		[UP] = !source->gap_cause,
		[GAPS] = source->gaps,
		[PERIOD] = source->stream ? source->stream->period_cycles : 0,
		[RECORDS] = source->records,
		[LOST_RECORDS] = source->lost_records,
		[OVERFLOWS] = source->hardware_overflows,
		[LOST_BUFFERS] = source->lost_buffers,
	};

	/* Only a stream that has been open has these values. */
	if ((health >= PERIOD && !source->stream) ||
	    (health == LOST_BUFFERS && source->kind != GPUTAP_SOURCE_OA))
		return;
	begin_sample(family);
	add_label(family, "device", source->address.text);
	add_label(family, "source", source->event ? source->event->name : GPUTAP_RECORDER_OVERVIEW);
	end_sample(family, (double)values[health]);
}

static const struct family stall_samples = {
	.name = "gputap_stall_samples_total",
	.help = "EU samples, by the reason for which they stalled, or active."
};

static const struct family stall_cycles = {
	.name = "gputap_stall_cycles_total",
	.help = "The samples times their period, which means the same at any period."
};

static void print_stalls(FILE *file, const struct stats_table *table, bool as_cycles)
{
	struct family family = as_cycles ? stall_cycles : stall_samples;
	const struct interval_stats *stats;
	unsigned int reason;

	family.file = file;
	vector_for_each(stats, &table->rows) {
		for (reason = 0; reason < GPUTAP_STALL_COUNTS; reason++) {
			if (!gputap_layout_has(stats->stream.layout, reason))
				continue;
			begin_row_sample(&family, stats);
			add_label(&family, "reason", gputap_stall_name(reason));
			end_sample(&family, as_cycles ? stats->stall_cycle_totals[reason] :
							(double)stats->stall_totals[reason]);
		}
	}
}

/* A counter with no unit is a plain count. */
static struct unit unit_of(const struct interval_stats *stats, const struct gputap_total *value)
{
	const char *name = stats->counters && !*value->unit ? "events" : value->unit;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(units); i++)
		if (!strcmp(units[i].name, name))
			return units[i];
	return (struct unit){ name, OTHER, 1 };
}

static bool has_subject(const struct interval_stats *stats, size_t index, const char *subject)
{
	const char *group = stats->counters ? stats->counters[index].group : "oa";

	return !strncmp(*group ? group : "pmu", subject, strlen(subject));
}

static void print_value(struct family *family, const struct interval_stats *stats, size_t index)
{
	const struct gputap_total *total = &stats->list.values[index];
	const struct unit unit = unit_of(stats, total);
	double value = NAN;

	if (is_counter(family))
		value = stats->value_totals[index];
	else if (total->state == GPUTAP_TOTAL_MEASURED && !stats->source->gap_cause)
		value = total_real(total);
	if (!isfinite(value))
		return;

	begin_row_sample(family, stats);
	if (stats->place.set)
		add_label(family, "set", stats->place.set);
	add_label(family, stats->counters ? "counter" : "metric", total->name);
	if (unit.quantity == OTHER)
		add_label(family, "unit", unit.name);
	end_sample(family, value * unit.scale);
}

static void print_values(FILE *file, const struct stats_table *table, const char *subject,
			 enum quantity_kind quantity)
{
	struct family family = { .file = file, .help = quantities[quantity].help };
	const struct interval_stats *stats;
	size_t i;

	snprintf(family.name, sizeof(family.name), "gputap_%s_%s", subject,
		 quantities[quantity].suffix);
	vector_for_each(stats, &table->rows)
		for (i = 0; i < stats->list.count; i++)
			if (has_subject(stats, i, subject) &&
			    unit_of(stats, &stats->list.values[i]).quantity == quantity)
				print_value(&family, stats, i);
}

void prometheus_print(FILE *file, const struct gputap_recorder *recorder,
		      const struct stats_table *table)
{
	const struct gputap_recorder_source *source;
	unsigned int each, i;

	print_info(file, table);
	for (each = 0; each < HEALTH_METRICS; each++) {
		struct family family = health_families[each];

		family.file = file;
		for (i = 0; (source = gputap_recorder_source(recorder, i)); i++)
			print_health(&family, each, source);
	}
	print_stalls(file, table, false);
	print_stalls(file, table, true);
	for (i = 0; i < ARRAY_SIZE(subjects); i++)
		for (each = 0; each < QUANTITIES; each++)
			print_values(file, table, subjects[i], each);
}
