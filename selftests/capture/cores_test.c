// SPDX-License-Identifier: MIT
/* A profile of captures that are large enough for threads is the same on any number of cores. */
#include <sched.h>
#include <unistd.h>

#include "capture/format.h"
#include "kselftest_harness.h"
#include "scratch.h"

#define CAPTURES 4
#define SLICES 12
#define IPS 3000
#define TOP 3

FIXTURE(cores)
{
	struct scratch files[CAPTURES]; /* each has the tile of its number */
};

FIXTURE_VARIANT(cores)
{
	bool has_one_core, is_reversed;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(cores, one) { true, false };
FIXTURE_VARIANT_ADD(cores, all) { false, false };
FIXTURE_VARIANT_ADD(cores, all_reversed) { false, true };
/* clang-format on */

static uint8_t count_at(uint64_t tile, uint64_t slice, uint64_t ip)
{
	return (ip * 7 + tile) * (slice + 1) % 251 + 1;
}

static uint64_t samples_at(uint64_t tile, uint64_t ip)
{
	uint64_t samples = 0, slice;

	for (slice = 0; slice < SLICES; slice++)
		samples += count_at(tile, slice, ip);
	return samples;
}

static void write_capture(struct scratch *file, uint32_t tile)
{
	static struct record records[IPS];
	struct gputap_stream_info stream = make_stream(tile + 1);
	struct gputap_writer *writer;
	uint64_t slice, ip;

	stream.tile = tile;
	writer = scratch_writer(file, &stream, 0, MS);
	for (slice = 0; slice < SLICES; slice++) {
		for (ip = 0; ip < IPS; ip++)
			records[ip] = make_record(stream.layout, ip, count_at(tile, slice, ip));
		must(add_batch(writer, &(struct gputap_batch){ .stream = &stream,
							       .data = records,
							       .records = IPS,
							       .position = slice * IPS,
							       .prev_time_ns = slice * MS,
							       .time_ns = (slice + 1) * MS }));
	}
	must(gputap_writer_finish(writer));
	gputap_writer_close(writer);
}

FIXTURE_SETUP(cores)
{
	cpu_set_t one = {};
	uint32_t i;

	for (i = 0; i < CAPTURES; i++)
		write_capture(&self->files[variant->is_reversed ? CAPTURES - 1 - i : i], i);
	CPU_SET(sched_getcpu(), &one);
	if (variant->has_one_core)
		ASSERT_EQ(0, sched_setaffinity(0, sizeof(one), &one));
}

FIXTURE_TEARDOWN(cores)
{
	size_t i;

	for (i = 0; i < CAPTURES; i++)
		fclose(self->files[i].file);
}

TEST_F(cores, every_row_is_exact)
{
	const struct gputap_profile_row *row;
	struct gputap_profile *profile;
	size_t i;

	ASSERT_EQ(0, scratch_load(self->files, CAPTURES, &profile));
	for (i = 0; (row = gputap_profile_row(profile, i)); i++) {
		ASSERT_EQ(samples_at(row->tile, row->stalls.ip), row->samples);
		ASSERT_EQ(row->samples, row->stalls.count[GPUTAP_STALL_OTHER]);
	}
	EXPECT_EQ(CAPTURES * IPS, i);
	gputap_profile_destroy(profile);
}

TEST_F(cores, a_breakdown_of_the_top_has_the_first_rows_and_counts_the_others)
{
	struct gputap_breakdown *top;
	struct gputap_profile *profile;
	size_t i;

	ASSERT_EQ(0, scratch_load(self->files, CAPTURES, &profile));
	ASSERT_EQ(0, gputap_breakdown_create_top(profile, GPUTAP_BY_IP, TOP, &top));
	EXPECT_EQ(CAPTURES * TOP, gputap_breakdown_info(top)->row_count);
	EXPECT_EQ(CAPTURES * (IPS - TOP), gputap_breakdown_info(top)->omitted_count);
	for (i = 0; i < TOP; i++) {
		const struct gputap_profile_row *expected = gputap_profile_row(profile, i);

		EXPECT_EQ(expected->tile, gputap_breakdown_row(top, i)->tile);
		EXPECT_EQ(expected->stalls.ip, gputap_breakdown_row(top, i)->stalls.ip);
		EXPECT_EQ(expected->samples, gputap_breakdown_row(top, i)->samples);
	}
	gputap_breakdown_destroy(top);
	gputap_profile_destroy(profile);
}

/* Gives the first slice a wrong length, and a right checksum. */
static void falsify(const struct scratch *file)
{
	off_t offset = sizeof(struct file_header);
	struct chunk_header header;

	for (;;) {
		must(pread(fileno(file->file), &header, sizeof(header), offset) != sizeof(header));
		if (le16toh(header.kind) == CHUNK_STALL_SUMS)
			break;
		offset += (off_t)sizeof(header) + le32toh(header.field_bytes) +
			  le32toh(header.stored_bytes);
	}
	header.plain_bytes = htole32(le32toh(header.plain_bytes) + 1);
	header.checksum = header_checksum(&header);
	must(pwrite(fileno(file->file), &header, sizeof(header), offset) != sizeof(header));
}

TEST_F(cores, an_error_names_the_first_capture_that_has_one)
{
	struct gputap_profile *profile;
	char expected[64];

	falsify(&self->files[1]);
	falsify(&self->files[2]);
	ASSERT_EQ(-EBADMSG, scratch_load(self->files, CAPTURES, &profile));
	snprintf(expected, sizeof(expected), "%s: the chunk at byte ", self->files[1].path);
	EXPECT_EQ(gputap_last_error(), strstr(gputap_last_error(), expected));
	EXPECT_NE(NULL, strstr(gputap_last_error(), "does not decompress"));
}

TEST_HARNESS_MAIN
