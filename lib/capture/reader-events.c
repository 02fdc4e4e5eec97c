// SPDX-License-Identifier: MIT
/* Reads the chunks about the profiled programs: their GPU binaries and their events. */
#include <string.h>

#include "base/error.h"
#include "capture/event.h"
#include "capture/reader.h"
#include "capture/payload/varint.h"

int reader_read_binary(struct gputap_reader *reader)
{
	reader->event =
		(struct gputap_event){ .size = sizeof(reader->event), .host = "", .text = "" };
	reader_get_fields(reader, reader->event.binary, BINARY_ID_BYTES);
	if (!reader->chunk.plain_bytes || reader->chunk.plain_bytes > GPUTAP_MAX_BINARY_BYTES)
		return reader_fail_malformed(reader, "its binary is missing or too long");
	reader->item.binary = reader->event.binary;
	return GPUTAP_ITEM_BINARY;
}

int gputap_reader_binary(struct gputap_reader *reader, const void **data, size_t *bytes)
{
	int err;

	if (!reader || !data || !bytes)
		return gputap_fail_null();
	if (reader->item.kind != GPUTAP_ITEM_BINARY)
		return gputap_fail(-EINVAL, "the current item is no binary");
	err = reader_load_payload(reader);
	*data = vector_items(&reader->plain);
	*bytes = vector_count(&reader->plain);
	return err;
}

int reader_read_event(struct gputap_reader *reader)
{
	struct event_fields *fields = &reader->event_fields;
	struct gputap_event *event = &reader->event;
	int err = 0;

	reader_get_fields(reader, fields, sizeof(*fields));
	terminate_text(fields->device);
	terminate_text(fields->host);
	*event = (struct gputap_event){
		.size = sizeof(*event),
		.host = fields->host,
		.text = "",
		.phase = "",
		.file = "",
		.kind = le32toh(fields->kind),
		.process = le32toh(fields->process),
		.from_ns = le64toh(fields->from_ns),
		.to_ns = le64toh(fields->to_ns),
		.number = le64toh(fields->number),
		.heap_base = le64toh(fields->heap_base),
		.address = le64toh(fields->address),
		.bytes = le64toh(fields->bytes),
	};
	memcpy(event->device.text, fields->device, sizeof(fields->device));
	memcpy(event->binary, fields->binary, sizeof(fields->binary));
	if (!event_is_valid(event) || reader->chunk.plain_bytes > GPUTAP_MAX_EVENT_TEXT)
		return reader_fail_malformed(reader, "its times, numbers or text make no sense");

	if (reader->chunk.plain_bytes) {
		err = reader_load_payload(reader);
		event->text = vector_items(&reader->plain);
	}
	reader->item.event = event;
	return err ? err : GPUTAP_ITEM_EVENT;
}

/* An entry of CHUNK_EVENTS. What an older writer did not have stays zero or empty. */
struct entry {
	uint64_t numbers[EVENT_NUMBERS];
	const char *strings[EVENT_STRINGS];
	size_t lengths[EVENT_STRINGS];
};

/* These two return the byte after what they read, or NULL if that is not whole. */
static const unsigned char *get_numbers(const unsigned char *at, const unsigned char *end,
					struct entry *entry)
{
	uint64_t count, number, i;

	at = get_varint(at, end, &count);
	for (i = 0; at && i < count; i++) {
		at = get_varint(at, end, &number);
		if (i < EVENT_NUMBERS)
			entry->numbers[i] = number;
	}
	return at;
}

static const unsigned char *get_strings(const unsigned char *at, const unsigned char *end,
					struct entry *entry)
{
	uint64_t count, length, i;

	for (i = 0; i < EVENT_STRINGS; i++)
		entry->strings[i] = "";
	at = get_varint(at, end, &count);
	for (i = 0; at && i < count; i++) {
		at = get_varint(at, end, &length);
		if (!at || length >= (size_t)(end - at) || at[length])
			return NULL;
		if (i < EVENT_STRINGS) {
			entry->strings[i] = (const char *)at;
			entry->lengths[i] = length;
		}
		at += length + 1;
	}
	return at;
}

static bool entry_fits_event(const struct entry *entry)
{
	const uint64_t *numbers = entry->numbers;

	return (numbers[EVENT_KIND] | numbers[EVENT_PROCESS] | numbers[EVENT_TILE_MASK] |
		numbers[EVENT_STACK] | numbers[EVENT_LINE]) <= UINT32_MAX &&
	       entry->lengths[EVENT_DEVICE] < sizeof(struct gputap_address) &&
	       entry->lengths[EVENT_ID] <= ID_BYTES &&
	       entry->lengths[EVENT_BINARY] <= BINARY_ID_BYTES;
}

static void fill_event(struct gputap_event *event, const struct entry *entry, const char *host)
{
	const uint64_t *numbers = entry->numbers;
	const uint64_t from_ns = event->from_ns + numbers[EVENT_FROM];

	*event = (struct gputap_event){
		.size = sizeof(*event),
		.host = host,
		.text = entry->strings[EVENT_TEXT],
		.kind = numbers[EVENT_KIND],
		.process = numbers[EVENT_PROCESS],
		.from_ns = from_ns,
		.to_ns = from_ns + numbers[EVENT_DURATION],
		.number = numbers[EVENT_NUMBER],
		.heap_base = numbers[EVENT_HEAP_BASE],
		.address = numbers[EVENT_ADDRESS],
		.bytes = numbers[EVENT_BYTES],
		.tile_mask = numbers[EVENT_TILE_MASK],
		.total = numbers[EVENT_TOTAL],
		.module = numbers[EVENT_MODULE],
		.phase = entry->strings[EVENT_PHASE],
		.stack = numbers[EVENT_STACK],
		.line = numbers[EVENT_LINE],
		.file = entry->strings[EVENT_FILE],
	};
	memcpy(event->device.text, entry->strings[EVENT_DEVICE], entry->lengths[EVENT_DEVICE]);
	memcpy(&event->shape, &numbers[EVENT_ITEMS], sizeof(event->shape));
	memcpy(event->id, entry->strings[EVENT_ID], entry->lengths[EVENT_ID]);
	memcpy(event->binary, entry->strings[EVENT_BINARY], entry->lengths[EVENT_BINARY]);
}

int reader_first_event(struct gputap_reader *reader)
{
	int err;

	if (!reader->chunk.plain_bytes)
		return reader_fail_malformed(reader, "its events are missing");
	err = reader_load_payload(reader);
	if (err)
		return err;
	reader->events_left = reader->chunk.plain_bytes;
	reader->event.from_ns = 0;
	return reader_next_event(reader);
}

int reader_next_event(struct gputap_reader *reader)
{
	const unsigned char *payload = vector_items(&reader->plain);
	const unsigned char *end = payload + vector_count(&reader->plain);
	struct entry entry = {};
	const unsigned char *at = get_numbers(end - reader->events_left, end, &entry);

	if (at)
		at = get_strings(at, end, &entry);
	reader->events_left = at ? end - at : 0;
	if (!at || !entry_fits_event(&entry))
		return reader_fail_malformed(reader, "an event is not whole, or out of range");

	fill_event(&reader->event, &entry, reader->info_fields.host);
	if (!event_is_valid(&reader->event))
		return reader_fail_malformed(reader, "its times, numbers or text make no sense");
	reader->item.event = &reader->event;
	return GPUTAP_ITEM_EVENT;
}
