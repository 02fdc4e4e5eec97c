// SPDX-License-Identifier: MIT
/* Packs events into entries, and gathers the frequent ones so that they share a chunk. */
#include "base/util.h"
#include "capture/encoder.h"
#include "capture/event.h"
#include "capture/payload/varint.h"

#define EVENTS_BUFFER_BYTES (64UL << 10)

struct string {
	const void *data;
	size_t bytes;
};

static int append_number(struct vector *entries, uint64_t number)
{
	unsigned char bytes[VARINT_MAX_BYTES];

	return vector_append(entries, bytes, put_varint(bytes, number) - bytes, 1);
}

static int append_numbers(struct vector *entries, const struct gputap_event *event,
			  uint64_t previous_ns)
{
	uint64_t numbers[EVENT_NUMBERS] = {
		[EVENT_KIND] = event->kind,
		[EVENT_PROCESS] = event->process,
		[EVENT_FROM] = event->from_ns - previous_ns,
		[EVENT_DURATION] = event->to_ns - event->from_ns,
		[EVENT_NUMBER] = event->number,
		[EVENT_MODULE] = event->module,
		[EVENT_TOTAL] = event->total,
		[EVENT_HEAP_BASE] = event->heap_base,
		[EVENT_ADDRESS] = event->address,
		[EVENT_BYTES] = event->bytes,
		[EVENT_TILE_MASK] = event->tile_mask,
		[EVENT_STACK] = event->stack,
		[EVENT_LINE] = event->line,
	};
	size_t count = EVENT_NUMBERS, i;
	int err;

	memcpy(&numbers[EVENT_ITEMS], &event->shape, sizeof(event->shape));
	while (count && !numbers[count - 1])
		count--;
	err = append_number(entries, count);
	for (i = 0; i < count && !err; i++)
		err = append_number(entries, numbers[i]);
	return err;
}

static struct string string_of_text(const char *text)
{
	return (struct string){ text, strlen(text ?: "") };
}

static struct string string_of_id(const uint8_t id[ID_BYTES])
{
	return (struct string){ id, id_is_set(id) ? ID_BYTES : 0 };
}

static int append_strings(struct vector *entries, const struct gputap_event *event)
{
	const char *device = event->device.text;
	const struct string strings[EVENT_STRINGS] = {
		[EVENT_DEVICE] = { device, strnlen(device, sizeof(event->device.text) - 1) },
		[EVENT_TEXT] = string_of_text(event->text),
		[EVENT_ID] = string_of_id(event->id),
		[EVENT_PHASE] = string_of_text(event->phase),
		[EVENT_BINARY] = string_of_id(event->binary),
		[EVENT_FILE] = string_of_text(event->file),
	};
	size_t count = EVENT_STRINGS, i;
	int err;

	while (count && !strings[count - 1].bytes)
		count--;
	err = append_number(entries, count);
	for (i = 0; i < count && !err; i++) {
		err = append_number(entries, strings[i].bytes);
		if (!err)
			err = vector_append(entries, strings[i].data, strings[i].bytes, 1);
		if (!err)
			err = vector_append(entries, "", 1, 1);
	}
	return err;
}

int encode_event(struct encoder *encoder, const struct gputap_event *event)
{
	struct vector *entries = &encoder->events;
	const size_t old_bytes = vector_count(entries);
	int err = append_numbers(entries, event, old_bytes ? encoder->last_event_ns : 0);

	if (!err)
		err = append_strings(entries, event);
	if (err) {
		vector_truncate(entries, old_bytes);
		return err;
	}
	if (!old_bytes)
		encoder->first_event_ns = event->from_ns;
	encoder->last_event_ns = event->from_ns;

	if ((event_is_activity(event) || event_is_of_launches(event) ||
	     event->kind == GPUTAP_EVENT_STACK) &&
	    vector_count(entries) < EVENTS_BUFFER_BYTES)
		return 0;
	return encoder_flush_events(encoder, UINT64_MAX);
}

int encoder_flush_events(struct encoder *encoder, uint64_t now_ns)
{
	struct vector *entries = &encoder->events;
	int err;

	if (!vector_count(entries) || now_ns < encoder->first_event_ns + BUFFER_MAX_DELAY_NS)
		return 0;
	err = encode_chunk(encoder, CHUNK_EVENTS, NULL, 0, vector_items(entries),
			   vector_count(entries));
	if (!err)
		vector_truncate(entries, 0);
	return err;
}
