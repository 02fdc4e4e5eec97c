// SPDX-License-Identifier: MIT
/* What the profiled programs did, and their binaries, as chunks and back. */
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "capture/reader.h"
#include "capture/writer.h"
#include "base/error.h"

static int compare_ids(const void *left, const void *right)
{
	return memcmp(left, right, BINARY_ID_BYTES);
}

int encode_binary(struct encoder *encoder, const void *data, size_t bytes, uint8_t id[16])
{
	XXH128_canonical_t *hash;

	if (!data || !bytes || bytes > GPUTAP_MAX_BINARY_BYTES)
		return gputap_fail(-E2BIG, "a GPU binary has 1 byte to %d MiB",
				   GPUTAP_MAX_BINARY_BYTES >> 20);
	hash = malloc(sizeof(*hash));
	if (!hash)
		return gputap_fail_memory();
	XXH128_canonicalFromHash(hash, XXH3_128bits(data, bytes));
	memcpy(id, hash, BINARY_ID_BYTES);

	if (tfind(hash, &encoder->binaries, compare_ids)) {
		free(hash);
		return 0;
	}
	if (!tsearch(hash, &encoder->binaries, compare_ids)) {
		free(hash);
		return gputap_fail_memory();
	}
	return emit_chunk(encoder, CHUNK_BINARY, id, BINARY_ID_BYTES, data, bytes);
}

int encode_event(struct encoder *encoder, const char *host, const struct gputap_event *event)
{
	struct event_fields fields = {
		.kind = htole32(event->kind),
		.process = htole32(event->process),
		.from_ns = htole64(event->from_ns),
		.to_ns = htole64(event->to_ns),
		.number = htole64(event->number),
		.heap_base = htole64(event->heap_base),
		.address = htole64(event->address),
		.bytes = htole64(event->bytes),
	};

	memcpy(fields.binary, event->binary, sizeof(fields.binary));
	set_text(fields.device, event->device.text);
	set_text(fields.host, host);
	return emit_chunk(encoder, CHUNK_EVENT, &fields, sizeof(fields), event->text,
			  strlen(event->text ?: ""));
}

int gputap_writer_add_binary(struct gputap_writer *writer, const void *data, size_t bytes,
			     uint8_t id[16])
{
	return writer_check(writer) ?: encode_binary(&writer->encoder, data, bytes, id);
}

int gputap_writer_add_event(struct gputap_writer *writer, const struct gputap_event *event)
{
	struct gputap_event own;
	int err = writer_check(writer) ?:
					 gputap_copy_sized(&own, sizeof(own), event, "gputap_event");

	if (err)
		return err;
	if (!own.kind || !own.process || own.from_ns > own.to_ns || own.to_ns > INT64_MAX ||
	    own.bytes > UINT32_MAX || strlen(own.text ?: "") > GPUTAP_MAX_EVENT_TEXT)
		return gputap_fail(-EINVAL,
				   "an event lacks its kind or process, or is out of range");
	if (own.from_ns < own.to_ns)
		err = writer_close_slices(writer, UINT64_MAX);
	return err ?: encode_event(&writer->encoder, writer->host, &own);
}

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
	*data = reader->plain.data;
	*bytes = reader->plain.bytes;
	return err;
}

int reader_read_event(struct gputap_reader *reader)
{
	struct event_fields *fields = &reader->event_fields;
	struct gputap_event *event = &reader->event;
	int err = 0;

	reader_get_fields(reader, fields, sizeof(*fields));
	terminate(fields->device);
	terminate(fields->host);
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
		event->text = reader->plain.data;
	}
	reader->item.event = event;
	return err ?: GPUTAP_ITEM_EVENT;
}
