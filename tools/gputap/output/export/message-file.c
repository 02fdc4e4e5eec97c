// SPDX-License-Identifier: MIT
/* Packs the parts of a protobuf message, and writes them in large pieces. */
#include <extras.h>
#if HAVE_PROTOBUF
#include <protobuf-c/protobuf-c.h>
#endif

#include "output/export/message-file.h"
#include "util/alloc.h"

#define WRITE_BYTES (256 << 10)

static void write_pending(struct message_file *file)
{
	if (!file->err)
		file->err = output_file_write(&file->output, vector_items(&file->pending),
					      vector_count(&file->pending));
	vector_truncate(&file->pending, 0);
}

#if HAVE_PROTOBUF
void message_file_add(struct message_file *file, const ProtobufCMessage *part)
{
	const size_t start = vector_count(&file->pending);
	const size_t end = start + protobuf_c_message_get_packed_size(part);

	xalloc_check(vector_resize(&file->pending, end, 1));
	protobuf_c_message_pack(part, vector_at(&file->pending, start));
	if (end >= WRITE_BYTES)
		write_pending(file);
}
#endif

int message_file_finish(struct message_file *file)
{
	write_pending(file);
	vector_free(&file->pending);
	if (!file->err)
		return output_file_finish(&file->output);
	output_file_close(&file->output);
	return file->err;
}
