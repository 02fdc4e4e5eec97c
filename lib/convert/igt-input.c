// SPDX-License-Identifier: MIT
/* Splits an IGT recording into records, and checks the size of each. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "convert/igt.h"
#include "base/error.h"
#include "base/util.h"

/* IGT writes a correlation each second. This holds a second of reports that are 10 us apart. */
#define LOOK_AHEAD_BYTES (64UL << 20)

static enum igt_kind kind_of(const struct igt_dialect *dialect, uint32_t type)
{
	if (type < IGT_VERSION)
		return type;
	if (type - dialect->version_type <= IGT_CORRELATION - IGT_VERSION)
		return IGT_VERSION + type - dialect->version_type;
	return IGT_UNKNOWN;
}

static bool size_is_valid(const struct igt_input *input, const struct igt_record *record)
{
	size_t bytes = record->size - sizeof(struct igt_header);

	if (record->size < sizeof(struct igt_header))
		return false;
	switch (record->kind) {
	case IGT_SAMPLE:
		return !input->report_bytes || bytes == input->report_bytes;
	case IGT_REPORT_LOST:
	case IGT_BUFFER_LOST:
		return !bytes;
	case IGT_VERSION:
		return bytes == sizeof(struct igt_version);
	case IGT_DEVICE:
		return bytes == sizeof(struct igt_device);
	case IGT_TOPOLOGY:
		return bytes > sizeof(struct igt_topology);
	case IGT_CORRELATION:
		return bytes == sizeof(struct igt_correlation);
	default:
		return true;
	}
}

static int note_truncation(struct igt_input *input, size_t ahead)
{
	snprintf(input->damage, sizeof(input->damage),
		 "the %s recording ends inside the record at byte %" PRIu64, input->dialect->name,
		 input->buffer.offset + ahead);
	return 0;
}

static int note_wrong_size(struct igt_input *input, size_t ahead, const struct igt_record *record)
{
	char expected[48] = "";

	if (record->kind == IGT_SAMPLE && input->report_bytes)
		snprintf(expected, sizeof(expected), ", but a sample of its set has %zu",
			 sizeof(struct igt_header) + input->report_bytes);
	snprintf(input->damage, sizeof(input->damage),
		 "the %s record at byte %" PRIu64 ", of type %u, has the wrong size of %zu bytes%s",
		 input->dialect->name, input->buffer.offset + ahead, record->type, record->size,
		 expected);
	return 0;
}

/* As igt_next(), for the record that begins @ahead bytes on. It consumes nothing. */
static int peek_record(struct igt_input *input, size_t ahead, struct igt_record *record)
{
	struct igt_header header;
	int err = read_buffer_fill(&input->buffer, ahead + sizeof(header));

	*record = (struct igt_record){};
	*input->damage = '\0';
	if (err || read_buffer_available(&input->buffer) == ahead)
		return err;
	if (read_buffer_available(&input->buffer) < ahead + sizeof(header))
		return note_truncation(input, ahead);

	memcpy(&header, read_buffer_peek(&input->buffer) + ahead, sizeof(header));
	record->type = le32toh(header.type);
	record->size = le16toh(header.size);
	record->kind = kind_of(input->dialect, record->type);
	if (!size_is_valid(input, record))
		return note_wrong_size(input, ahead, record);
	err = read_buffer_fill(&input->buffer, ahead + record->size);
	if (err)
		return err;
	if (read_buffer_available(&input->buffer) < ahead + record->size)
		return note_truncation(input, ahead);
	record->payload = read_buffer_peek(&input->buffer) + ahead + sizeof(header);
	return 1;
}

int igt_next(struct igt_input *input, struct igt_record *record)
{
	int result = peek_record(input, 0, record);

	if (result > 0)
		read_buffer_consume(&input->buffer, record->size);
	return result;
}

struct igt_correlation igt_correlation_of(const struct igt_record *record)
{
	struct igt_correlation stored;

	memcpy(&stored, record->payload, sizeof(stored));
	return (struct igt_correlation){ le64toh(stored.cpu_ns), le64toh(stored.gpu_ticks) };
}

int igt_find_correlation(struct igt_input *input, size_t *ahead, struct igt_correlation *found)
{
	while (*ahead < LOOK_AHEAD_BYTES) {
		struct igt_record record = {};
		int result = peek_record(input, *ahead, &record);

		if (result <= 0)
			return result;
		*ahead += record.size;
		if (record.payload && record.kind == IGT_CORRELATION) {
			*found = igt_correlation_of(&record);
			return 1;
		}
	}
	return 0;
}
