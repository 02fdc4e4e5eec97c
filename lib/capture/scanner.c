// SPDX-License-Identifier: MIT
/*
 * After damage, the scanner searches byte by byte for the next chunk header with a right checksum.
 * Sequence numbers show which chunks are missing, repeated or out of order.
 */
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "capture/format.h"
#include "capture/merged.h"
#include "capture/scanner.h"
#include "base/error.h"
#include "base/util.h"

#define MAX_PROBLEMS_DESCRIBED 3
#define HEADER_BYTES sizeof(struct chunk_header)

/* A run of sequence numbers that the file skipped. */
struct hole {
	uint64_t from; /* first, for vector_count_below() */
	uint64_t to; /* exclusive */
};

static void __attribute__((format(printf, 2, 3)))
note_problem(struct scanner *scanner, const char *format, ...)
{
	size_t used = strlen(scanner->damage);
	char text[128];
	va_list args;

	if (++scanner->problems > MAX_PROBLEMS_DESCRIBED)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	snprintf(scanner->damage + used, sizeof(scanner->damage) - used, "%s%s", used ? "; " : "",
		 text);
}

/* Whether an intact chunk header, of any capture, lies @at bytes after the cursor. */
static bool header_at(const struct scanner *scanner, size_t at, struct chunk_header *header)
{
	if (at + HEADER_BYTES > read_buffer_available(&scanner->input))
		return false;
	memcpy(header, read_buffer_peek(&scanner->input) + at, HEADER_BYTES);
	return !memcmp(header->sync, CHUNK_SYNC, sizeof(header->sync)) &&
	       header->checksum == header_checksum(header);
}

/* The first intact header that begins in [1, @limit) after the cursor, or else @limit. */
static size_t next_header(const struct scanner *scanner, size_t limit)
{
	struct chunk_header header;
	size_t at;

	for (at = 1; at < limit; at++) {
		const unsigned char *found = memchr(read_buffer_peek(&scanner->input) + at,
						    CHUNK_SYNC[0], limit - at);

		if (!found)
			break;
		at = found - read_buffer_peek(&scanner->input);
		if (header_at(scanner, at, &header))
			return at;
	}
	return limit;
}

int scanner_start(struct scanner *scanner, int fd, uint64_t limit)
{
	struct file_header header = {};
	struct chunk_header first;
	bool magic;
	int err;

	*scanner = (struct scanner){};
	read_buffer_init(&scanner->input, fd);
	scanner->input.limit = limit;
	err = read_buffer_fill(&scanner->input, sizeof(header) + HEADER_BYTES);
	if (err)
		return err;
	if (!read_buffer_available(&scanner->input))
		return gputap_fail(-EINVAL, "it is empty, not a gputap capture");

	memcpy(&header, read_buffer_peek(&scanner->input),
	       MIN(read_buffer_available(&scanner->input), sizeof(header)));
	magic = !memcmp(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
	if (!magic && !header_at(scanner, sizeof(header), &first))
		return gputap_fail(
			-EINVAL,
			"it is not a gputap capture; 'gputap record' and 'gputap import' make those");
	if (read_buffer_available(&scanner->input) < sizeof(header))
		return 0;

	if (magic && header.checksum == header_checksum(&header)) {
		if (le32toh(header.version) < OLDEST_CAPTURE_VERSION ||
		    le32toh(header.version) > CAPTURE_VERSION)
			return gputap_fail(
				-EPROTONOSUPPORT,
				"it has format version %u, and this gputap reads up to version %u; use a newer gputap",
				le32toh(header.version), CAPTURE_VERSION);
		if (header_is_merged(&header))
			return gputap_fail(
				-EMEDIUMTYPE,
				"it is a merged capture, and this takes a single one; use those that were merged");
		scanner->id = header.id;
		scanner->id_known = true;
		scanner->intact_end = sizeof(header);
		read_buffer_consume(&scanner->input, sizeof(header));
	}
	return 0;
}

void scanner_free(struct scanner *scanner)
{
	map_free(&scanner->late_chunks, NULL);
	vector_free(&scanner->holes);
	read_buffer_free(&scanner->input);
}

static bool is_in_hole(const struct scanner *scanner, uint64_t sequence)
{
	const size_t count = vector_count_below(&scanner->holes, sequence + 1);
	const struct hole *hole = count ? vector_at(&scanner->holes, count - 1) : NULL;

	return hole && sequence < hole->to;
}

/* As note_sequence(), for a number below the highest that was seen. */
static int note_late_sequence(struct scanner *scanner, uint64_t sequence)
{
	int is_new = 0;
	void *entry;

	if (is_in_hole(scanner, sequence))
		is_new = map_add(&scanner->late_chunks, &sequence, sizeof(sequence), 0, &entry);
	note_problem(scanner, "the chunk at byte %" PRIu64 " is %s", scanner->input.offset,
		     is_new ? "out of order" : "a repeat");
	return is_new;
}

/* Returns 1 if the chunk at the cursor is the first with this number, 0 for a repeat, or -ENOMEM. */
static int note_sequence(struct scanner *scanner, uint64_t sequence)
{
	const struct hole hole = { .from = scanner->next_sequence, .to = sequence };
	int err;

	if (sequence < scanner->next_sequence)
		return note_late_sequence(scanner, sequence);
	scanner->next_sequence = sequence + 1;
	if (hole.from == hole.to)
		return 1;

	/* If damaged bytes come before this chunk, they were reported and explain the hole. */
	if (scanner->input.offset == scanner->intact_end)
		note_problem(scanner, "chunks are missing before byte %" PRIu64,
			     scanner->input.offset);
	err = vector_push(&scanner->holes, &hole);
	return err ? err : 1;
}

static bool header_is_ours(struct scanner *scanner, const struct chunk_header *header)
{
	if (!scanner->id_known)
		scanner->id = header->id;
	scanner->id_known = true;
	if (header->id == scanner->id)
		return true;

	if (!scanner->in_other_capture)
		note_problem(scanner,
			     "another capture, near byte %" PRIu64
			     ", is left out (give it as a file of its own)",
			     scanner->input.offset);
	scanner->in_other_capture = true;
	return false;
}

/* 1 if a whole and intact chunk of this capture lies at the cursor, else 0. */
static int chunk_at_cursor(struct scanner *scanner, struct chunk_header *header, size_t *bytes)
{
	bool whole;
	int err;

	if (!header_at(scanner, 0, header) || !header_is_ours(scanner, header))
		return 0;
	if (le32toh(header->field_bytes) > CHUNK_MAX_FIELD_BYTES ||
	    le32toh(header->stored_bytes) > CHUNK_MAX_BYTES ||
	    le32toh(header->plain_bytes) > CHUNK_MAX_BYTES || le64toh(header->sequence) > INT64_MAX)
		return gputap_fail(-EBADMSG,
				   "the chunk at byte %" PRIu64 " passes the format's limits",
				   scanner->input.offset);

	*bytes = HEADER_BYTES + le32toh(header->field_bytes) + le32toh(header->stored_bytes);
	err = read_buffer_fill(&scanner->input, *bytes);
	if (err)
		return err;

	/*
	 * A damaged body may be shorter than its header says, so the search continues inside it. In
	 * that range, a body that contains another header counts as damaged without being hashed.
	 * Otherwise the same bytes could be hashed once for each header.
	 */
	whole = read_buffer_available(&scanner->input) >= *bytes &&
		(scanner->input.offset >= scanner->suspect_end ||
		 next_header(scanner, *bytes) == *bytes);
	if (whole && header->body_checksum ==
			     capture_checksum(read_buffer_peek(&scanner->input) + HEADER_BYTES,
					      *bytes - HEADER_BYTES, header->id))
		return 1;
	scanner->suspect_end = MAX(scanner->suspect_end, scanner->input.offset + *bytes);
	return 0;
}

static void note_skipped(struct scanner *scanner)
{
	if (scanner->input.offset > scanner->intact_end && !scanner->in_other_capture)
		note_problem(scanner, "bytes %" PRIu64 " to %" PRIu64 " are damaged",
			     scanner->intact_end, scanner->input.offset - 1);
	scanner->in_other_capture = false;
}

static void reach_eof(struct scanner *scanner)
{
	size_t used;

	read_buffer_consume(&scanner->input, read_buffer_available(&scanner->input));
	if (!scanner->saw_end)
		note_problem(scanner,
			     "it has no end mark, and nothing intact from byte %" PRIu64 " on",
			     scanner->intact_end);
	else if (scanner->input.offset > scanner->intact_end && !scanner->in_other_capture)
		note_problem(scanner, "there is junk from byte %" PRIu64 " on",
			     scanner->intact_end);

	used = strlen(scanner->damage);
	if (scanner->problems > MAX_PROBLEMS_DESCRIBED)
		snprintf(scanner->damage + used, sizeof(scanner->damage) - used,
			 "; and %" PRIu64 " more", scanner->problems - MAX_PROBLEMS_DESCRIBED);
	scanner->done = true;
}

/* Consumes the intact chunk at the cursor. Returns 1, 0 if it is a repeat, or -ENOMEM. */
static int take_chunk(struct scanner *scanner, const struct chunk_header *header, size_t bytes,
		      struct chunk *chunk)
{
	int is_new;

	note_skipped(scanner);
	is_new = note_sequence(scanner, le64toh(header->sequence));
	*chunk = (struct chunk){
		.offset = scanner->input.offset,
		.kind = le16toh(header->kind),
		.flags = le16toh(header->flags),
		.fields = read_buffer_peek(&scanner->input) + HEADER_BYTES,
		.stored = read_buffer_peek(&scanner->input) + HEADER_BYTES +
			  le32toh(header->field_bytes),
		.field_bytes = le32toh(header->field_bytes),
		.stored_bytes = le32toh(header->stored_bytes),
		.plain_bytes = le32toh(header->plain_bytes),
	};
	if (is_new > 0 && scanner->saw_end && !scanner->problems)
		note_problem(scanner, "the chunk at byte %" PRIu64 " follows the end mark",
			     chunk->offset);
	scanner->saw_end |= chunk->kind == CHUNK_END;
	read_buffer_consume(&scanner->input, bytes);
	scanner->intact_end = scanner->input.offset;
	return is_new;
}

int scanner_next(struct scanner *scanner, struct chunk *chunk)
{
	while (!scanner->done) {
		struct chunk_header header;
		size_t bytes = 0;
		int result;

		result = read_buffer_fill(&scanner->input, HEADER_BYTES);
		if (result)
			return result;
		if (read_buffer_available(&scanner->input) < HEADER_BYTES) {
			reach_eof(scanner);
			break;
		}

		result = chunk_at_cursor(scanner, &header, &bytes);
		if (result > 0)
			result = take_chunk(scanner, &header, bytes, chunk);
		else if (!result)
			read_buffer_consume(&scanner->input,
					    next_header(scanner,
							read_buffer_available(&scanner->input) -
								HEADER_BYTES + 1));
		if (result)
			return result;
	}
	return 0;
}
