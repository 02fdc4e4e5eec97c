// SPDX-License-Identifier: MIT
/* Turns a chunk of counter readings into items. */
#include <math.h>
#include <string.h>

#include "capture/reader.h"
#include "base/util.h"

int reader_first_reading(struct gputap_reader *reader)
{
	struct readings_fields *fields = &reader->readings.fields;
	size_t bytes = reader->chunk.plain_bytes;
	int err;

	reader_get_fields(reader, fields, sizeof(*fields));
	terminate_text(fields->host);
	if (!bytes || le32toh(fields->entry_bytes) < sizeof(struct reading_entry) ||
	    bytes % le32toh(fields->entry_bytes))
		return reader_fail_malformed(reader, "its readings are missing or not whole");
	err = reader_load_payload(reader);
	if (err)
		return err;
	reader->readings.left = bytes;
	return reader_next_reading(reader);
}

int reader_next_reading(struct gputap_reader *reader)
{
	struct readings *state = &reader->readings;
	struct reading_entry *entry = &state->entry;

	memcpy(entry,
	       (char *)vector_items(&reader->plain) + vector_count(&reader->plain) - state->left,
	       sizeof(*entry));
	state->left -= le32toh(state->fields.entry_bytes);
	terminate_text(entry->device);
	terminate_text(entry->unit);
	terminate_text(entry->name);
	state->counter = (struct gputap_counter_info){
		.size = sizeof(state->counter),
		.name = entry->name,
		.description = "",
		.group = "",
		.unit = entry->unit,
		.event = "",
		.conversion = le32toh(entry->conversion),
		.scale = (union gputap_value){ .u64 = le64toh(entry->scale) }.f64,
	};
	memcpy(state->counter.device.text, entry->device, sizeof(entry->device));
	state->reading = (struct gputap_capture_reading){
		.size = sizeof(state->reading),
		.host = state->fields.host,
		.counter = &state->counter,
		.from_ns = le64toh(entry->from_ns),
		.to_ns = le64toh(entry->to_ns),
		.reading.value = le64toh(entry->value),
		.reading.base = le64toh(entry->base),
		.reading.enabled_ns = le64toh(entry->enabled_ns),
		.reading.running_ns = le64toh(entry->running_ns),
	};

	if (state->counter.conversion > LAST_CONVERSION)
		return reader_fail_too_new("counter conversion", state->counter.conversion);
	if (!state->counter.conversion || !isfinite(state->counter.scale) ||
	    state->reading.from_ns > state->reading.to_ns || state->reading.to_ns > INT64_MAX)
		return reader_fail_malformed(reader, "a reading's times or scale make no sense");
	reader->item.reading = &state->reading;
	return GPUTAP_ITEM_READING;
}
