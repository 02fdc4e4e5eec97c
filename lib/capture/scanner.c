// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <search.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "capture/format.h"
#include "capture/scanner.h"
#include "base/error.h"
#include "base/util.h"

#define READ_BYTES (64UL << 10)
#define PROBLEMS_NAMED 3
#define HEADER_BYTES sizeof(struct chunk_header)

struct hole {
	uint64_t from;
	uint64_t to; /* exclusive */
};

static void __attribute__((format(printf, 2, 3)))
note_problem(struct scanner *scanner, const char *format, ...)
{
	size_t used = strlen(scanner->damage);
	char text[128];
	va_list args;

	if (++scanner->problems > PROBLEMS_NAMED)
		return;
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	snprintf(scanner->damage + used, sizeof(scanner->damage) - used, "%s%s", used ? "; " : "",
		 text);
}

static size_t available(const struct scanner *scanner)
{
	return scanner->window.bytes - scanner->start;
}

static const unsigned char *cursor(const struct scanner *scanner)
{
	return (const unsigned char *)scanner->window.data + scanner->start;
}

static void advance(struct scanner *scanner, size_t bytes)
{
	scanner->start += bytes;
	scanner->offset += bytes;
}

/* Make @bytes available, or all that is left. Memory follows what was read, not what is asked. */
static int fill(struct scanner *scanner, size_t bytes)
{
	struct buffer *window = &scanner->window;

	while (available(scanner) < bytes && !scanner->at_eof) {
		ssize_t got;
		int err;

		/* Moving no more than was consumed keeps the time linear. */
		if (scanner->start > available(scanner)) {
			memmove(window->data, cursor(scanner), available(scanner));
			window->bytes -= scanner->start;
			scanner->start = 0;
		}
		err = buffer_reserve(window, window->bytes + READ_BYTES);
		if (err)
			return err;
		got = TEMP_FAILURE_RETRY(
			read(scanner->fd, (char *)window->data + window->bytes, READ_BYTES));
		if (got < 0)
			return gputap_fail(-errno, "cannot read: %m");
		window->bytes += got;
		scanner->at_eof = !got;
	}
	return 0;
}

/* Whether an intact chunk header, of any capture, lies @at bytes after the cursor. */
static bool header_at(const struct scanner *scanner, size_t at, struct chunk_header *header)
{
	if (at + HEADER_BYTES > available(scanner))
		return false;
	memcpy(header, cursor(scanner) + at, HEADER_BYTES);
	return !memcmp(header->sync, CHUNK_SYNC, sizeof(header->sync)) &&
	       header->checksum == header_checksum(header);
}

/* The first intact header that begins in [1, @limit) after the cursor, or else @limit. */
static size_t next_header(const struct scanner *scanner, size_t limit)
{
	struct chunk_header header;
	size_t at;

	for (at = 1; at < limit; at++) {
		const unsigned char *found = memchr(cursor(scanner) + at, CHUNK_SYNC[0],
						    limit - at);

		if (!found)
			break;
		at = found - cursor(scanner);
		if (header_at(scanner, at, &header))
			return at;
	}
	return limit;
}

int scanner_start(struct scanner *scanner, int fd)
{
	struct file_header header = {};
	struct chunk_header first;
	bool magic;
	int err;

	*scanner = (struct scanner){ .fd = fd };
	err = fill(scanner, sizeof(header) + HEADER_BYTES);
	if (err)
		return err;
	if (!available(scanner))
		return gputap_fail(-EINVAL, "it is empty, not a gputap capture");

	memcpy(&header, cursor(scanner), MIN(available(scanner), sizeof(header)));
	magic = !memcmp(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
	if (!magic && !header_at(scanner, sizeof(header), &first))
		return gputap_fail(
			-EINVAL,
			"it is not a gputap capture; 'gputap record' and 'gputap import' make those");
	if (available(scanner) < sizeof(header))
		return 0;

	if (magic && header.checksum == header_checksum(&header)) {
		if (le32toh(header.version) != CAPTURE_VERSION)
			return gputap_fail(
				-EPROTONOSUPPORT,
				"it has format version %u, and this gputap reads version %u; use a newer gputap",
				le32toh(header.version), CAPTURE_VERSION);
		scanner->id = header.id;
		scanner->id_known = true;
		scanner->intact_end = sizeof(header);
		advance(scanner, sizeof(header));
	}
	return 0;
}

void scanner_free(struct scanner *scanner)
{
	tdestroy(scanner->holes, free);
	buffer_free(&scanner->window);
}

/* Holes that share a number are equal, which makes the tree a search by number. */
static int compare_holes(const void *left, const void *right)
{
	const struct hole *a = left, *b = right;

	return (a->from >= b->to) - (b->from >= a->to);
}

static int add_hole(struct scanner *scanner, uint64_t from, uint64_t to)
{
	struct hole *hole;

	if (from == to)
		return 0;
	hole = malloc(sizeof(*hole));
	if (!hole)
		return gputap_fail_memory();
	*hole = (struct hole){ from, to };
	if (tsearch(hole, &scanner->holes, compare_holes))
		return 0;
	free(hole);
	return gputap_fail_memory();
}

/* 1 if the chunk at the cursor is the first with this number, 0 for a repeat. */
static int claim_sequence(struct scanner *scanner, uint64_t sequence)
{
	struct hole key = { sequence, sequence + 1 }, **found, *hole;
	uint64_t expected = scanner->next_sequence;
	int err;

	if (sequence >= expected) {
		/* Damaged bytes, which have been noted, explain a hole as well. */
		if (sequence > expected && scanner->offset == scanner->intact_end)
			note_problem(scanner, "chunks are missing before byte %" PRIu64,
				     scanner->offset);
		scanner->next_sequence = sequence + 1;
		return add_hole(scanner, expected, sequence) ?: 1;
	}

	found = tfind(&key, &scanner->holes, compare_holes);
	note_problem(scanner, "the chunk at byte %" PRIu64 " is %s", scanner->offset,
		     found ? "out of order" : "a repeat");
	if (!found)
		return 0;
	hole = *found;
	tdelete(&key, &scanner->holes, compare_holes);
	err = add_hole(scanner, hole->from, sequence) ?: add_hole(scanner, sequence + 1, hole->to);
	free(hole);
	return err ?: 1;
}

static bool header_is_ours(struct scanner *scanner, const struct chunk_header *header)
{
	if (!scanner->id_known)
		scanner->id = header->id;
	scanner->id_known = true;
	if (header->id == scanner->id)
		return true;

	if (!scanner->in_foreign)
		note_problem(scanner,
			     "another capture, near byte %" PRIu64
			     ", is left out (give it as a file of its own)",
			     scanner->offset);
	scanner->in_foreign = true;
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
				   scanner->offset);

	*bytes = HEADER_BYTES + le32toh(header->field_bytes) + le32toh(header->stored_bytes);
	err = fill(scanner, *bytes);
	if (err)
		return err;

	/*
	 * Bytes may be missing from a bad body, so the search goes on inside it. To hash no byte
	 * again and again there, take a body that holds another header as bad at once.
	 */
	whole = available(scanner) >= *bytes &&
		(scanner->offset >= scanner->suspect_end || next_header(scanner, *bytes) == *bytes);
	if (whole && header->body_checksum == capture_checksum(cursor(scanner) + HEADER_BYTES,
							       *bytes - HEADER_BYTES, header->id))
		return 1;
	scanner->suspect_end = MAX(scanner->suspect_end, scanner->offset + *bytes);
	return 0;
}

static void note_skipped(struct scanner *scanner)
{
	if (scanner->offset > scanner->intact_end && !scanner->in_foreign)
		note_problem(scanner, "bytes %" PRIu64 " to %" PRIu64 " are damaged",
			     scanner->intact_end, scanner->offset - 1);
	scanner->in_foreign = false;
}

static void reach_eof(struct scanner *scanner)
{
	size_t used;

	advance(scanner, available(scanner));
	if (!scanner->saw_end)
		note_problem(scanner,
			     "it has no end mark, and nothing intact from byte %" PRIu64 " on",
			     scanner->intact_end);
	else if (scanner->offset > scanner->intact_end && !scanner->in_foreign)
		note_problem(scanner, "there is junk from byte %" PRIu64 " on",
			     scanner->intact_end);

	used = strlen(scanner->damage);
	if (scanner->problems > PROBLEMS_NAMED)
		snprintf(scanner->damage + used, sizeof(scanner->damage) - used,
			 "; and %" PRIu64 " more", scanner->problems - PROBLEMS_NAMED);
	scanner->done = true;
}

/* Pass the intact chunk at the cursor. Returns 1 unless it is a repeat. */
static int take_chunk(struct scanner *scanner, const struct chunk_header *header, size_t bytes,
		      struct chunk *chunk)
{
	int fresh;

	note_skipped(scanner);
	fresh = claim_sequence(scanner, le64toh(header->sequence));
	*chunk = (struct chunk){
		.offset = scanner->offset,
		.kind = le16toh(header->kind),
		.flags = le16toh(header->flags),
		.fields = cursor(scanner) + HEADER_BYTES,
		.stored = cursor(scanner) + HEADER_BYTES + le32toh(header->field_bytes),
		.field_bytes = le32toh(header->field_bytes),
		.stored_bytes = le32toh(header->stored_bytes),
		.plain_bytes = le32toh(header->plain_bytes),
	};
	if (fresh > 0 && scanner->saw_end && !scanner->problems)
		note_problem(scanner, "the chunk at byte %" PRIu64 " follows the end mark",
			     chunk->offset);
	scanner->saw_end |= chunk->kind == CHUNK_END;
	advance(scanner, bytes);
	scanner->intact_end = scanner->offset;
	return fresh;
}

int scanner_next(struct scanner *scanner, struct chunk *chunk)
{
	while (!scanner->done) {
		struct chunk_header header;
		size_t bytes = 0;
		int result;

		result = fill(scanner, HEADER_BYTES);
		if (result)
			return result;
		if (available(scanner) < HEADER_BYTES) {
			reach_eof(scanner);
			break;
		}

		result = chunk_at_cursor(scanner, &header, &bytes);
		if (result > 0)
			result = take_chunk(scanner, &header, bytes, chunk);
		else if (!result)
			advance(scanner,
				next_header(scanner, available(scanner) - HEADER_BYTES + 1));
		if (result)
			return result;
	}
	return 0;
}
