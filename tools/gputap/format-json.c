// SPDX-License-Identifier: MIT
/* One object, printed element by element so that no tree of all rows is built. */
#include <inttypes.h>

#include "cli.h"
#include "format.h"

#define REPORT_VERSION 1

static void set(json_t *object, const char *key, json_t *value)
{
	if (json_object_set_new(object, key, value))
		cli_need(NULL);
}

static json_t *text_or_null(const char *text)
{
	return *text ? cli_json_string(text) : json_null();
}

static json_t *number(uint64_t value)
{
	return json_integer((json_int_t)value);
}

static json_t *object_at(const char *host, const char *device)
{
	json_t *object = cli_need(json_object());

	set(object, "host", text_or_null(host));
	set(object, "device", text_or_null(device));
	return object;
}

static json_t *gap_object(const struct report *report, size_t index)
{
	const struct gputap_gap *gap = report->info->gaps[index];
	json_t *object = object_at(gap->host, gap->device.text);

	set(object, "from_ns", number(gap->from_ns));
	set(object, "to_ns", number(gap->to_ns));
	set(object, "cause", text_or_null(gap->cause));
	return object;
}

static json_t *row_object(const struct report *report, size_t index)
{
	static const char *const symbol_keys[] = { "kernel", "offset", "file", "line" };
	const struct gputap_profile_row *row = gputap_profile_row(report->profile, index);
	json_t *object = object_at(row->host, row->device);
	unsigned int i;

	set(object, "tile", row->tile == GPUTAP_TILE_UNKNOWN ? json_null() : number(row->tile));
	set(object, "ip", json_sprintf("0x%" PRIx64, row->stalls.ip));
	for (i = 0; i < ARRAY_SIZE(symbol_keys); i++)
		set(object, symbol_keys[i], json_null());
	set(object, "samples", number(row->samples));
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		set(object, gputap_stall_name(i),
		    row->measured & (1u << i) ? number(row->stalls.count[i]) : json_null());
	return object;
}

static void print_array(const struct report *report, const char *key, size_t count,
			json_t *(*element)(const struct report *report, size_t index))
{
	size_t i;

	printf(",\n  \"%s\": [", key);
	for (i = 0; i < count; i++) {
		json_t *object = element(report, i);
		/* Escaping all but ASCII keeps a terminal safe from C1 controls. */
		char *text = cli_need(json_dumps(object, JSON_ENSURE_ASCII));

		printf("%s\n    %s", i ? "," : "", text);
		free(text);
		json_decref(object);
	}
	fputs(count ? "\n  ]" : "]", stdout);
}

void format_json(const struct report *report)
{
	const struct gputap_profile_info *info = report->info;

	printf("{\n  \"version\": %d,\n", REPORT_VERSION);
	printf("  \"records\": %" PRIu64 ",\n", info->records);
	printf("  \"lost_records\": %" PRIu64 ",\n", info->lost_records);
	printf("  \"hardware_overflows\": %" PRIu64 ",\n", info->hardware_overflows);
	printf("  \"truncated\": %s", info->truncated_count ? "true" : "false");
	print_array(report, "gaps", info->gap_count, gap_object);
	print_array(report, "rows", report->rows, row_object);
	fputs("\n}\n", stdout);
}
