// SPDX-License-Identifier: MIT
/* Damaged and foreign files. The offsets here are those of Documentation/capture-format.md. */
#include <endian.h>
#include <xxhash.h>

#include "kselftest_harness.h"
#include "scratch.h"

#define FILE_HEADER 32
#define CHUNK_HEADER 56
/* The chunks are INFO, STREAM, the slices and END. */
#define SLICES 6
#define FIRST_SLICE 2
#define CHUNKS (SLICES + 3)
#define ALL_SLICES ((1u << SLICES) - 1)
#define ROOM 8192

/* What load() gives, beside a bit for each slice that it found. */
#define TRUNCATED (1 << SLICES)

FIXTURE(file)
{
	unsigned char bytes[ROOM];
	size_t start[CHUNKS + 1]; /* of each chunk, and the file's length */
	unsigned char edited[4 * ROOM];
	size_t length;
	char damage[512];
};

FIXTURE_VARIANT(file)
{
	uint32_t flags;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(file, summed) { 0 };
FIXTURE_VARIANT_ADD(file, raw) { GPUTAP_WRITER_RAW };
/* clang-format on */

static uint64_t get(const unsigned char *at, size_t bytes)
{
	uint64_t value = 0;

	memcpy(&value, at, bytes);
	return le64toh(value);
}

/* Slice N has one record, at IP N, with N + 1 samples. */
static size_t write_capture(unsigned char *bytes, uint32_t flags)
{
	struct gputap_stream_info stream = make_stream(1);
	struct scratch scratch;
	struct gputap_writer *writer = scratch_writer(&scratch, &stream, flags, MS);
	size_t i, length;

	for (i = 0; i < SLICES; i++) {
		struct record record = make_record(stream.layout, i, i + 1);

		must(add_batch(writer, &(struct gputap_batch){ .stream = &stream,
							       .data = &record,
							       .records = 1,
							       .position = i,
							       .prev_time_ns = i * MS,
							       .time_ns = (i + 1) * MS }));
	}
	must(gputap_writer_finish(writer));
	gputap_writer_close(writer);
	rewind(scratch.file);
	length = fread(bytes, 1, ROOM, scratch.file);
	fclose(scratch.file);
	return length;
}

static size_t body_bytes(const unsigned char *chunk)
{
	return get(chunk + 24, 4) + get(chunk + 28, 4);
}

FIXTURE_SETUP(file)
{
	size_t length = write_capture(self->bytes, variant->flags), i;

	self->start[0] = FILE_HEADER;
	for (i = 0; i < CHUNKS; i++)
		self->start[i + 1] = self->start[i] + CHUNK_HEADER +
				     body_bytes(self->bytes + self->start[i]);
	ASSERT_EQ(length, self->start[CHUNKS]);
	self->length = 0;
}

FIXTURE_TEARDOWN(file)
{
}

static unsigned char *keep(FIXTURE_DATA(file) * self, size_t from, size_t to)
{
	unsigned char *at = self->edited + self->length;

	memcpy(at, self->bytes + from, to - from);
	self->length += to - from;
	return at;
}

static unsigned char *keep_all(FIXTURE_DATA(file) * self)
{
	return keep(self, 0, self->start[CHUNKS]);
}

/* Load the edited file, and begin a new one. A row that is wrong gives -EDOM. */
static int load(FIXTURE_DATA(file) * self)
{
	const struct gputap_profile_row *row;
	struct gputap_profile *profile;
	struct scratch scratch;
	int result;
	size_t i;

	scratch_open(&scratch);
	must(write_to_file(scratch.file, self->edited, self->length));
	self->length = 0;
	result = scratch_load(&scratch, 1, &profile);
	fclose(scratch.file);
	if (result)
		return result;

	result = gputap_profile_info(profile)->truncated_count ? TRUNCATED : 0;
	snprintf(self->damage, sizeof(self->damage), "%s",
		 gputap_profile_info(profile)->damage[0] ?: "");
	for (i = 0; result >= 0 && (row = gputap_profile_row(profile, i)); i++)
		result = row->samples == row->stalls.ip + 1 ? result | 1 << row->stalls.ip : -EDOM;
	gputap_profile_destroy(profile);
	return result;
}

/* The slices that lie wholly outside [from, to). */
static int slices_outside(FIXTURE_DATA(file) * self, size_t from, size_t to)
{
	int slices = 0, i;

	for (i = 0; i < SLICES; i++)
		if (self->start[FIRST_SLICE + i + 1] <= from || self->start[FIRST_SLICE + i] >= to)
			slices |= 1 << i;
	return slices;
}

static void seal(unsigned char *chunk)
{
	uint64_t id = get(chunk + 8, 8);

	put_le(chunk + 40, 8, XXH3_64bits_withSeed(chunk + CHUNK_HEADER, body_bytes(chunk), id));
	put_le(chunk + 48, 8, XXH3_64bits_withSeed(chunk, 48, id));
}

TEST_F(file, an_undamaged_file_reads_completely)
{
	keep_all(self);
	EXPECT_EQ(ALL_SLICES, load(self));
}

TEST_F(file, every_cut_gives_what_precedes_it)
{
	size_t cut;

	for (cut = 0; cut < self->start[CHUNKS]; cut++) {
		keep(self, 0, cut);
		ASSERT_EQ(cut < 8 ? -EINVAL : TRUNCATED | slices_outside(self, cut, ROOM),
			  load(self));
	}
}

TEST_F(file, every_flipped_bit_costs_only_its_chunk)
{
	size_t bit;

	for (bit = 0; bit < 8 * self->start[CHUNKS]; bit++) {
		keep_all(self)[bit / 8] ^= 1 << bit % 8;
		ASSERT_EQ(TRUNCATED | slices_outside(self, bit / 8, bit / 8 + 1), load(self));
	}
}

TEST_F(file, missing_bytes_cost_only_their_chunks)
{
	size_t from, to;

	/* From within the fields, so that the chunk's header claims a part of what follows. */
	from = self->start[FIRST_SLICE + 1] + CHUNK_HEADER + 1;
	for (to = from + 20; to < self->start[FIRST_SLICE + 4]; to++) {
		keep(self, 0, from);
		keep(self, to, self->start[CHUNKS]);
		ASSERT_EQ(0, ~load(self) & (TRUNCATED | slices_outside(self, from, to)));
	}
}

TEST_F(file, damage_is_located)
{
	char expected[64];

	keep_all(self)[self->start[3] + CHUNK_HEADER] ^= 1;
	ASSERT_LT(0, load(self));
	snprintf(expected, sizeof(expected), "bytes %zu to %zu are damaged", self->start[3],
		 self->start[4] - 1);
	EXPECT_STREQ(expected, self->damage);
}

TEST_F(file, removed_repeated_and_swapped_chunks)
{
	const size_t *start = self->start;
	size_t i;

	for (i = 0; i < CHUNKS; i++) {
		keep(self, 0, start[i]);
		keep(self, start[i + 1], start[CHUNKS]);
		EXPECT_EQ(TRUNCATED | slices_outside(self, start[i], start[i + 1]), load(self));

		keep(self, 0, start[i + 1]);
		keep(self, start[i], start[CHUNKS]);
		EXPECT_EQ(TRUNCATED | ALL_SLICES, load(self));
		if (!i)
			continue;
		keep(self, 0, start[i - 1]);
		keep(self, start[i], start[i + 1]);
		keep(self, start[i - 1], start[i]);
		keep(self, start[i + 1], start[CHUNKS]);
		EXPECT_EQ(TRUNCATED | ALL_SLICES, load(self));
	}
}

TEST_F(file, what_follows_the_end_is_not_counted)
{
	keep_all(self);
	keep(self, 0, 1);
	EXPECT_EQ(TRUNCATED | ALL_SLICES, load(self));

	keep_all(self);
	keep_all(self);
	EXPECT_EQ(TRUNCATED | ALL_SLICES, load(self));

	keep_all(self);
	self->length += write_capture(self->edited + self->length, variant->flags);
	EXPECT_EQ(TRUNCATED | ALL_SLICES, load(self));
	EXPECT_NE(NULL, strstr(self->damage, "another capture"));
}

TEST_F(file, unknown_kind_is_skipped_unless_essential)
{
	unsigned char *chunk = self->edited + self->start[FIRST_SLICE];

	keep_all(self);
	put_le(chunk + 4, 4, 999);
	seal(chunk);
	EXPECT_EQ(ALL_SLICES & ~1u, load(self));

	keep_all(self);
	put_le(chunk + 4, 4, 999 | 1 << 16);
	seal(chunk);
	EXPECT_EQ(-EPROTONOSUPPORT, load(self));
	EXPECT_NE(NULL, strstr(gputap_last_error(), "chunk kind 999"));
}

TEST_F(file, newer_version_is_refused)
{
	unsigned char *header = keep_all(self);

	put_le(header + 8, 4, 3);
	put_le(header + 24, 8, XXH3_64bits_withSeed(header, 24, get(header + 16, 8)));
	EXPECT_EQ(-EPROTONOSUPPORT, load(self));
	EXPECT_NE(NULL, strstr(gputap_last_error(), "version 3"));
}

TEST_F(file, fields_can_grow)
{
	unsigned char *chunk = self->edited + self->start[FIRST_SLICE];
	size_t fields = get(self->bytes + self->start[FIRST_SLICE] + 24, 4);
	size_t split = self->start[FIRST_SLICE] + CHUNK_HEADER + fields;

	keep(self, 0, split);
	keep(self, 0, 64);
	/* These are an OA slice's. */
	memset(self->edited + split, 0, 40);
	keep(self, split, self->start[CHUNKS]);
	put_le(chunk + 24, 4, fields + 64);
	seal(chunk);
	EXPECT_EQ(ALL_SLICES, load(self));
}

TEST_F(file, lengths_are_not_trusted)
{
	unsigned char *chunk = self->edited + self->start[FIRST_SLICE];

	keep_all(self);
	put_le(chunk + 32, 4, (1u << 30) + 1);
	seal(chunk);
	EXPECT_EQ(-EBADMSG, load(self));

	keep_all(self);
	put_le(chunk + 32, 4, get(chunk + 32, 4) + 64);
	seal(chunk);
	EXPECT_EQ(-EBADMSG, load(self));
}

/* Changes a chunk and recomputes its checksums. The reader may accept or refuse it. */
TEST_F(file, corrupt_content_with_valid_checksums_harms_no_other_chunk)
{
	size_t at, start = self->start[FIRST_SLICE];
	int refused = 0;

	for (at = start + CHUNK_HEADER; at < self->start[FIRST_SLICE + 1]; at++) {
		int result;

		keep_all(self)[at] ^= 0x80;
		seal(self->edited + start);
		result = load(self);
		refused += result == -EBADMSG;
		if (result >= 0)
			ASSERT_EQ(ALL_SLICES, result | 1);
	}
	EXPECT_LT(0, refused);
}

TEST_HARNESS_MAIN
