// SPDX-License-Identifier: MIT
/* Reads the chunks about the profiled programs: their GPU binaries and their events. */
#include <string.h>

#include "base/error.h"
#include "capture/reader.h"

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
	if (event->from_ns > event->to_ns || (event->to_ns | event->number) > INT64_MAX ||
	    event->bytes > UINT32_MAX || reader->chunk.plain_bytes > GPUTAP_MAX_EVENT_TEXT)
		return reader_fail_malformed(reader, "its times, numbers or text make no sense");

	if (reader->chunk.plain_bytes) {
		err = reader_load_payload(reader);
		event->text = vector_items(&reader->plain);
	}
	reader->item.event = event;
	return err ? err : GPUTAP_ITEM_EVENT;
}
