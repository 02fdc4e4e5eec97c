// SPDX-License-Identifier: MIT
/* Decodes a chunk of timed launches. */
#include "base/error.h"
#include "capture/event.h"
#include "capture/reader.h"
#include "capture/payload/varint.h"

/* Until the durations are read, from_ns holds the difference as it is stored. */
static bool set_column(struct gputap_launch *launch, enum launch_column column, uint64_t value,
		       uint64_t previous_ns)
{
	switch (column) {
	case LAUNCH_TASK:
		*launch = (struct gputap_launch){ .task = value };
		return value <= UINT32_MAX;
	case LAUNCH_QUEUE:
		launch->queue = value;
		return value <= UINT32_MAX;
	case LAUNCH_STACK:
		launch->stack = value;
		return value <= UINT32_MAX;
	case LAUNCH_FROM:
		launch->from_ns = value;
		return true;
	default:
		launch->from_ns = previous_ns + unzigzag(launch->from_ns);
		launch->to_ns = launch->from_ns + value;
		return launch_is_valid(launch);
	}
}

static int decode(struct gputap_reader *reader)
{
	const unsigned char *at = vector_items(&reader->plain);
	const unsigned char *end = at + vector_count(&reader->plain);
	struct gputap_launch *launch;
	enum launch_column column;
	uint64_t value, previous_ns;

	for (column = 0; column < LAUNCH_COLUMNS; column++) {
		previous_ns = 0;
		vector_for_each(launch, &reader->launches) {
			at = get_varint(at, end, &value);
			if (!at || !set_column(launch, column, value, previous_ns))
				return reader_fail_malformed(
					reader, "a launch is not whole, or out of range");
			previous_ns = launch->to_ns;
		}
	}
	return 0;
}

static size_t count_launches(const struct gputap_reader *reader)
{
	struct launches_fields fields;

	reader_get_fields(reader, &fields, sizeof(fields));
	return le32toh(fields.count);
}

int reader_read_launches(struct gputap_reader *reader)
{
	const size_t count = count_launches(reader);

	if (!count || count > CHUNK_MAX_LAUNCHES || count > reader->chunk.plain_bytes)
		return reader_fail_malformed(reader, "its launches are missing or too many");
	return GPUTAP_ITEM_LAUNCHES;
}

int gputap_reader_launches(struct gputap_reader *reader, const struct gputap_launch **launches,
			   size_t *count)
{
	int err;

	if (!reader || !launches || !count)
		return gputap_fail_null();
	if (reader->item.kind != GPUTAP_ITEM_LAUNCHES)
		return gputap_fail(-EINVAL, "the current item holds no launches");
	err = reader_load_payload(reader);
	if (!err)
		err = vector_resize(&reader->launches, count_launches(reader), sizeof(**launches));
	if (!err)
		err = decode(reader);
	*launches = vector_items(&reader->launches);
	*count = err ? 0 : vector_count(&reader->launches);
	return err;
}
