// SPDX-License-Identifier: MIT
/* Frames chunks: compresses the payload, adds the checksums, and hands the bytes to the sink. */
#include <stdio.h>
#include <string.h>

#include "base/together.h"
#include "base/util.h"
#include "capture/encoder.h"

/* The recorder must keep up with the GPU while it compresses, so speed matters more than size. */
#define COMPRESSION_LEVEL 1
/* To compress so many bytes takes several times as long as to start a thread. */
#define MIN_THREAD_BYTES (128UL << 10)

int encoder_stop(struct encoder *encoder, int err)
{
	if (err && !encoder->error) {
		encoder->error = err;
		snprintf(encoder->message, sizeof(encoder->message), "%s", gputap_last_error());
	}
	return err;
}

int encoder_status(const struct encoder *encoder)
{
	return encoder->error ? gputap_fail(encoder->error, "%s", encoder->message) : 0;
}

int encoder_write(struct encoder *encoder, const void *data, size_t bytes)
{
	int err = encoder_status(encoder);

	if (err)
		return err;
	err = encoder->sink(encoder->context, data, bytes);
	if (err)
		gputap_set_error("cannot write the capture: %s", strerror(-err));
	return encoder_stop(encoder, err);
}

/* Begins the next chunk with all but its payload. */
static int begin_chunk(struct encoder *encoder, enum chunk_kind kind, const void *fields,
		       size_t field_bytes, size_t plain_bytes)
{
	const size_t bound = ZSTD_compressBound(plain_bytes);
	struct open_chunk *chunk = &encoder->chunk;
	int err;

	err = encoder_flush_chunk(encoder);
	if (err)
		return err;
	if (bound > CHUNK_MAX_BYTES)
		return gputap_fail(-E2BIG, "a slice passes %u bytes; use shorter slices",
				   CHUNK_MAX_BYTES);
	err = vector_resize(&chunk->bytes, sizeof(chunk->header) + field_bytes + bound, 1);
	if (err)
		return err;

	chunk->header = (struct chunk_header){
		.kind = htole16(kind),
		.flags = htole16(CHUNK_ESSENTIAL),
		.id = encoder->id,
		.sequence = htole64(encoder->sequence),
		.field_bytes = htole32(field_bytes),
		.plain_bytes = htole32(plain_bytes),
	};
	memcpy(chunk->header.sync, CHUNK_SYNC, sizeof(chunk->header.sync));
	if (field_bytes)
		memcpy(vector_at(&chunk->bytes, sizeof(chunk->header)), fields, field_bytes);
	return 0;
}

/* Completes the bytes of @chunk, unless zstd fails. It touches nothing else of the encoder. */
static void compress_chunk(struct open_chunk *chunk, const void *plain)
{
	struct chunk_header *header = &chunk->header;
	const size_t field_bytes = le32toh(header->field_bytes);
	const size_t plain_bytes = le32toh(header->plain_bytes);
	char *body = (char *)vector_items(&chunk->bytes) + sizeof(*header);

	chunk->zstd_result = 0;
	if (plain_bytes)
		chunk->zstd_result = ZSTD_compressCCtx(chunk->zstd, body + field_bytes,
						       ZSTD_compressBound(plain_bytes), plain,
						       plain_bytes, COMPRESSION_LEVEL);
	if (ZSTD_isError(chunk->zstd_result))
		return;
	header->stored_bytes = htole32(chunk->zstd_result);
	header->body_checksum = capture_checksum(body, field_bytes + chunk->zstd_result,
						 header->id);
	header->checksum = header_checksum(header);
	memcpy(vector_items(&chunk->bytes), header, sizeof(*header));
	vector_truncate(&chunk->bytes, sizeof(*header) + field_bytes + chunk->zstd_result);
}

static int write_chunk(struct encoder *encoder)
{
	const struct open_chunk *chunk = &encoder->chunk;

	if (ZSTD_isError(chunk->zstd_result))
		return gputap_fail(-ENOMEM, "cannot compress: %s",
				   ZSTD_getErrorName(chunk->zstd_result));
	encoder->sequence++;
	return encoder_write(encoder, vector_items(&chunk->bytes), vector_count(&chunk->bytes));
}

int encode_chunk(struct encoder *encoder, enum chunk_kind kind, const void *fields,
		 size_t field_bytes, const void *plain, size_t plain_bytes)
{
	const int err = begin_chunk(encoder, kind, fields, field_bytes, plain_bytes);

	if (err)
		return err;
	compress_chunk(&encoder->chunk, plain);
	return write_chunk(encoder);
}

static void *compress_on_thread(void *argument)
{
	struct open_chunk *chunk = argument;

	compress_chunk(chunk, vector_items(&chunk->plain));
	atomic_store(&chunk->is_compressed, true);
	return NULL;
}

int encode_chunk_later(struct encoder *encoder, enum chunk_kind kind, const void *fields,
		       size_t field_bytes, struct vector *plain)
{
	struct open_chunk *chunk = &encoder->chunk;
	const struct vector payload = *plain;
	int err;

	if (vector_count(plain) < MIN_THREAD_BYTES || usable_cpus(2) < 2)
		return encode_chunk(encoder, kind, fields, field_bytes, vector_items(plain),
				    vector_count(plain));
	err = begin_chunk(encoder, kind, fields, field_bytes, vector_count(plain));
	if (err)
		return err;
	*plain = chunk->plain;
	chunk->plain = payload;
	atomic_store(&chunk->is_compressed, false);
	chunk->has_thread = start_thread(&chunk->thread, compress_on_thread, chunk);
	if (chunk->has_thread)
		return 0;
	compress_on_thread(chunk);
	return write_chunk(encoder);
}

bool encoder_is_compressing(struct encoder *encoder)
{
	return encoder->chunk.has_thread && !atomic_load(&encoder->chunk.is_compressed);
}

/* Returns whether @chunk had a thread, and so is yet to be written. */
static bool join_thread(struct open_chunk *chunk)
{
	if (!chunk->has_thread)
		return false;
	pthread_join(chunk->thread, NULL);
	chunk->has_thread = false;
	return true;
}

int encoder_flush_chunk(struct encoder *encoder)
{
	return join_thread(&encoder->chunk) ? encoder_stop(encoder, write_chunk(encoder)) : 0;
}

void open_chunk_free(struct open_chunk *chunk)
{
	join_thread(chunk);
	ZSTD_freeCCtx(chunk->zstd);
	vector_free(&chunk->bytes);
	vector_free(&chunk->plain);
}
