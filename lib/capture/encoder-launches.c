// SPDX-License-Identifier: MIT
/* Gathers timed launches, and writes them column by column, as like numbers compress best. */
#include "base/util.h"
#include "capture/encoder.h"
#include "capture/payload/varint.h"

#define LAUNCHES_PER_CHUNK 8192

static uint64_t column_value(const struct gputap_launch *launch, enum launch_column column,
			     uint64_t previous_ns)
{
	switch (column) {
	case LAUNCH_TASK:
		return launch->task;
	case LAUNCH_QUEUE:
		return launch->queue;
	case LAUNCH_STACK:
		return launch->stack;
	case LAUNCH_FROM:
		return zigzag(launch->from_ns - previous_ns);
	default:
		return launch->to_ns - launch->from_ns;
	}
}

static int write_launches(struct encoder *encoder)
{
	const size_t count = vector_count(&encoder->launches);
	const struct launches_fields fields = { .count = htole32(count) };
	const struct gputap_launch *launch;
	unsigned char *payload, *at;
	enum launch_column column;
	uint64_t previous_ns;
	int err = vector_resize(&encoder->rows, count * LAUNCH_COLUMNS * VARINT_MAX_BYTES, 1);

	if (err)
		return err;
	at = payload = vector_items(&encoder->rows);
	for (column = 0; column < LAUNCH_COLUMNS; column++) {
		previous_ns = 0;
		vector_for_each(launch, &encoder->launches) {
			at = put_varint(at, column_value(launch, column, previous_ns));
			previous_ns = launch->to_ns;
		}
	}
	return encode_chunk(encoder, CHUNK_LAUNCHES, &fields, sizeof(fields), payload,
			    at - payload);
}

int encoder_flush_launches(struct encoder *encoder, uint64_t now_ns)
{
	const struct gputap_launch *first = vector_at(&encoder->launches, 0);
	int err;

	if (!first || now_ns < first->to_ns + BUFFER_MAX_DELAY_NS)
		return 0;
	/* Their tasks may wait among the events, and must come first. */
	err = encoder_flush_events(encoder, UINT64_MAX);
	if (!err)
		err = write_launches(encoder);
	if (!err)
		vector_truncate(&encoder->launches, 0);
	return err;
}

int encode_launch(struct encoder *encoder, const struct gputap_launch *launch)
{
	const int err = vector_push(&encoder->launches, launch);

	if (err || vector_count(&encoder->launches) < LAUNCHES_PER_CHUNK)
		return err;
	return encoder_flush_launches(encoder, UINT64_MAX);
}
