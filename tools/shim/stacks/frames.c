// SPDX-License-Identifier: MIT
/* Packs the frames of a stack for the log. */
#include <string.h>

#include "stacks.h"

#define CUT_NAME "[further callers]"
/* A buffer always keeps so much room. */
#define CUT_BYTES (sizeof(struct log_frame) + sizeof(CUT_NAME))
#define MAX_TEXT_BYTES 4096

static void put(struct frame_buffer *buffer, const void *data, size_t bytes)
{
	memcpy(buffer->data + buffer->bytes, data, bytes);
	buffer->bytes += bytes;
}

static bool make_room(struct frame_buffer *buffer, size_t bytes)
{
	if (buffer->bytes + bytes + CUT_BYTES > buffer->capacity)
		frames_cut(buffer);
	return !buffer->is_cut;
}

void frames_cut(struct frame_buffer *buffer)
{
	const struct log_frame frame = { .function_bytes = strlen(CUT_NAME) };

	if (buffer->is_cut)
		return;
	put(buffer, &frame, sizeof(frame));
	put(buffer, CUT_NAME, frame.function_bytes);
	buffer->is_cut = true;
}

void frames_add(struct frame_buffer *buffer, struct log_frame frame, const char *function,
		const char *file)
{
	const size_t file_bytes = strnlen(file, MAX_TEXT_BYTES);

	frame.has_same_file = buffer->file && file_bytes == buffer->file_bytes &&
			      !memcmp(file, buffer->file, file_bytes);
	frame.function_bytes = strnlen(function, MAX_TEXT_BYTES);
	frame.file_bytes = frame.has_same_file ? 0 : file_bytes;
	if (!make_room(buffer, sizeof(frame) + frame.function_bytes + frame.file_bytes))
		return;
	put(buffer, &frame, sizeof(frame));
	put(buffer, function, frame.function_bytes);
	if (frame.has_same_file)
		return;
	buffer->file = buffer->data + buffer->bytes;
	buffer->file_bytes = file_bytes;
	put(buffer, file, file_bytes);
}

void frames_add_all(struct frame_buffer *buffer, const struct frame_buffer *more)
{
	if (!make_room(buffer, more->bytes))
		return;
	put(buffer, more->data, more->bytes);
	buffer->file = NULL;
	buffer->is_cut = more->is_cut;
}
