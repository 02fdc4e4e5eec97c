// SPDX-License-Identifier: MIT
/*
 * What a writer's slices hold, against sums that the test keeps itself. threads_test.sh runs the
 * tests of large slices under ThreadSanitizer too, and paths_test.sh runs all without AVX2.
 */
#include <pthread.h>
#include <unistd.h>
#include <zstd.h>

#include "capture/format.h"
#include "common/harness.h"
#include "common/oracle.h"
#include "scratch.h"

#define IPS 700
#define SLICES 40
#define MAX_RECORDS 8192
/* The payload of so many is compressed on a thread. */
#define LARGE_SLICE_IPS 20000

struct recording {
	const struct oracle *oracle;
	struct scratch scratch;
	struct gputap_stream_info stream;
	struct gputap_writer *writer;
	uint64_t position;
	uint64_t ips[IPS]; /* in rising order */
	uint64_t sums[SLICES + 1][IPS][GPUTAP_STALL_SLOTS]; /* of the slices that have records */
	size_t slice; /* the open one */
	bool has_records;
};

static struct recording recording;

/* The steps between the IPs are varints of one, two and three bytes. */
static void choose_ips(struct recording *r)
{
	static const uint64_t steps[] = { 127, 128, 16383, 16384 };
	uint64_t ip = 0;
	size_t i;

	for (i = 0; i < IPS; i++) {
		r->ips[i] = ip;
		ip += random() % 16 ? 2 : steps[random() % ARRAY_SIZE(steps)];
	}
}

/* Appends records whose counts add up to @row. Returns the new number of @records. */
static size_t add_records(const struct oracle *oracle, struct gputap_stall_row row,
			  unsigned char (*data)[RECORD], size_t records)
{
	struct gputap_stall_row part = { .ip = row.ip };
	uint64_t left;
	size_t i;

	do {
		for (left = 0, i = 0; i < GPUTAP_STALL_COUNTS; i++) {
			part.count[i] = row.count[i] < 255 ? row.count[i] : 255;
			row.count[i] -= part.count[i];
			left |= row.count[i];
		}
		oracle_encode(oracle, &part, data[records++]);
	} while (left);
	return records;
}

/* Most are small. Some lie beside the sizes of a varint, or the limit of a table's 16-bit sums. */
static uint64_t random_count(void)
{
	static const uint64_t edges[] = { 1, 128, 16384, 32768, 65536 };

	if (random() % 300 == 0)
		return edges[random() % ARRAY_SIZE(edges)] - random() % 2;
	return random() % 2 ? random() % 256 : 0;
}

static void end_slice(struct recording *r)
{
	must(gputap_writer_end_slices(r->writer));
	r->slice += r->has_records;
	r->has_records = false;
}

/* Stages a batch on a range of the IPs. It may then end the slice, and may drop the batch. */
static void try_batch(struct recording *r)
{
	static unsigned char data[MAX_RECORDS][RECORD];
	static struct gputap_stall_row rows[IPS];
	const size_t first = random() % 2 ? 0 : random() % IPS;
	const size_t wanted = random() % 3 ? IPS : 1 + random() % 40;
	struct gputap_batch batch = { .stream = &r->stream, .data = data, .position = r->position };
	size_t count, i, column;

	for (count = 0; count < wanted && first + count < IPS && batch.records + 300 < MAX_RECORDS;
	     count++) {
		rows[count] = (struct gputap_stall_row){ .ip = r->ips[first + count] };
		for (column = 0; column < GPUTAP_STALL_COUNTS; column++)
			if (r->oracle->first_bit[column])
				rows[count].count[column] = random_count();
		rows[count].count[GPUTAP_STALL_SEND] += !rows[count].count[GPUTAP_STALL_SEND];
		batch.records = add_records(r->oracle, rows[count], data, batch.records);
	}
	must(gputap_writer_stage(r->writer, &batch));
	memset(data, 0x55, batch.records * RECORD);
	if (random() % 6 == 0)
		end_slice(r);
	if (random() % 3 == 0)
		return;

	must(gputap_writer_commit(r->writer));
	r->position += batch.records;
	r->has_records = true;
	for (i = 0; i < count; i++)
		for (column = 0; column < GPUTAP_STALL_COUNTS; column++)
			r->sums[r->slice][first + i][column] += rows[i].count[column];
}

/* Fills @rows with those of @slice that have a sample, and returns their number. */
static size_t expected_rows(const struct recording *r, size_t slice, struct gputap_stall_row *rows)
{
	static const uint64_t zeros[GPUTAP_STALL_SLOTS];
	size_t count = 0, i;

	for (i = 0; i < IPS; i++) {
		rows[count].ip = r->ips[i];
		memcpy(rows[count].count, r->sums[slice][i], sizeof(zeros));
		count += memcmp(rows[count].count, zeros, sizeof(zeros)) != 0;
	}
	return count;
}

static unsigned char *put_leb128(unsigned char *at, uint64_t value)
{
	for (; value > 127; value /= 128)
		*at++ = 128 + value % 128;
	*at = value;
	return at + 1;
}

/* Decompresses the next chunk of stall sums from *@offset on. Returns its size, or -1 at the end. */
static ssize_t next_payload(const struct scratch *scratch, off_t *offset, void *plain, size_t room)
{
	static char stored[1 << 20];
	const int fd = fileno(scratch->file);
	struct chunk_header header;
	size_t bytes;

	do {
		if (pread(fd, &header, sizeof(header), *offset) != sizeof(header))
			return -1;
		bytes = le32toh(header.stored_bytes);
		*offset += (off_t)(sizeof(header) + le32toh(header.field_bytes) + bytes);
	} while (le16toh(header.kind) != CHUNK_STALL_SUMS);
	must(pread(fd, stored, bytes, *offset - (off_t)bytes) != (ssize_t)bytes);
	return (ssize_t)ZSTD_decompress(plain, room, stored, bytes);
}

/* The payloads are as capture-format.md describes them, byte for byte. */
static void expect_payloads(struct __test_metadata *_metadata, const struct recording *r)
{
	static unsigned char expected[IPS * 64], found[IPS * 64];
	static struct gputap_stall_row rows[IPS];
	off_t offset = sizeof(struct file_header);
	size_t slice, count, i, column;

	for (slice = 0; slice < r->slice; slice++) {
		unsigned char *at = expected;

		count = expected_rows(r, slice, rows);
		for (i = 0; i < count; i++) {
			at = put_leb128(at, rows[i].ip - (i ? rows[i - 1].ip : 0));
			for (column = 0; column < GPUTAP_STALL_COUNTS; column++)
				at = put_leb128(at, rows[i].count[column]);
		}
		ASSERT_EQ(at - expected, next_payload(&r->scratch, &offset, found, sizeof(found)));
		ASSERT_EQ(0, memcmp(expected, found, at - expected));
	}
	EXPECT_EQ(-1, next_payload(&r->scratch, &offset, found, sizeof(found)));
}

static void expect_reader_sums(struct __test_metadata *_metadata, const struct recording *r,
			       struct gputap_sums *sums)
{
	static struct gputap_stall_row rows[IPS];
	const struct gputap_item *item;
	struct gputap_reader *reader;
	size_t slice = 0;

	ASSERT_EQ(0, gputap_reader_open(r->scratch.path, &reader));
	while (gputap_reader_next(reader, &item) > 0) {
		if (!item->slice)
			continue;
		gputap_sums_reset(sums);
		ASSERT_EQ(0, gputap_reader_sum(reader, sums));
		ASSERT_TRUE(sums_equal(sums, rows, expected_rows(r, slice++, rows)));
	}
	EXPECT_EQ(r->slice, slice);
	gputap_reader_close(reader);
}

static void expect_profile(struct __test_metadata *_metadata, const struct recording *r)
{
	const struct gputap_profile_row *row;
	struct gputap_profile *profile;
	size_t i, ip, slice, column;

	ASSERT_EQ(0, scratch_load(&r->scratch, 1, &profile));
	for (i = 0; (row = gputap_profile_row(profile, i)); i++) {
		for (ip = 0; r->ips[ip] != row->stalls.ip; ip++)
			ASSERT_GT(IPS - 1, ip);
		for (column = 0; column < GPUTAP_STALL_SLOTS; column++) {
			uint64_t total = 0;

			for (slice = 0; slice < r->slice; slice++)
				total += r->sums[slice][ip][column];
			ASSERT_EQ(total, row->stalls.count[column]);
		}
	}
	EXPECT_EQ(IPS, i);
	gputap_profile_destroy(profile);
}

LAYOUT_FIXTURE(slices)

TEST_F(slices, hold_just_the_batches_that_were_committed_in_them)
{
	struct recording *r = &recording;

	srandom(variant->oracle->layout);
	r->oracle = variant->oracle;
	r->stream = make_stream(1);
	r->stream.layout = r->oracle->layout;
	r->stream.mode = GPUTAP_MODE_DIRECT;
	choose_ips(r);
	r->writer = scratch_writer(&r->scratch, &r->stream, 0, 0);
	while (r->slice < SLICES - 1) {
		try_batch(r);
		if (random() % 3 == 0)
			end_slice(r);
	}
	end_slice(r);
	ASSERT_EQ(0, gputap_writer_finish(r->writer));
	gputap_writer_close(r->writer);

	expect_payloads(_metadata, r);
	expect_reader_sums(_metadata, r, self->sums);
	expect_profile(_metadata, r);
	fclose(r->scratch.file);
}

/* IP 5 has samples in the first slice, a record without any in the second, and none in the third. */
TEST_F(slices, have_a_row_for_a_record_without_samples)
{
	static const struct gputap_stall_row rows[][2] = {
		{ { 5, { [GPUTAP_STALL_OTHER] = 1 } }, { 6, {} } },
		{ { 5, {} }, { 7, {} } },
		{ { 6, {} }, { 7, { [GPUTAP_STALL_OTHER] = 2 } } },
	};
	struct gputap_stream_info stream = make_stream(1);
	unsigned char data[2][RECORD] = {};
	const struct gputap_item *item;
	struct gputap_profile *profile;
	struct gputap_reader *reader;
	struct gputap_writer *writer;
	struct scratch scratch;
	size_t i;

	stream.layout = variant->oracle->layout;
	writer = scratch_writer(&scratch, &stream, 0, 0);
	for (i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct gputap_batch batch = {
			.stream = &stream, .data = data, .records = 2, .position = 2 * i
		};

		oracle_encode(variant->oracle, &rows[i][0], data[0]);
		oracle_encode(variant->oracle, &rows[i][1], data[1]);
		ASSERT_EQ(0, add_batch(writer, &batch));
		ASSERT_EQ(0, gputap_writer_end_slices(writer));
	}
	ASSERT_EQ(0, gputap_writer_finish(writer));
	gputap_writer_close(writer);

	ASSERT_EQ(0, gputap_reader_open(scratch.path, &reader));
	for (i = 0; gputap_reader_next(reader, &item) > 0;) {
		if (!item->slice)
			continue;
		gputap_sums_reset(self->sums);
		ASSERT_EQ(0, gputap_reader_sum(reader, self->sums));
		EXPECT_TRUE(sums_equal(self->sums, rows[i++], 2));
	}
	EXPECT_EQ(ARRAY_SIZE(rows), i);
	gputap_reader_close(reader);
	ASSERT_EQ(0, scratch_load(&scratch, 1, &profile));
	EXPECT_EQ(3, gputap_profile_info(profile)->row_count);
	gputap_profile_destroy(profile);
	fclose(scratch.file);
}

/*
 * Slices that are compressed on a thread
 */

struct large_recording {
	struct scratch scratch;
	struct gputap_stream_info stream;
	struct gputap_writer *writer;
	pthread_t thread; /* the test's */
	int sink_error;
	uint64_t batches;
};

static int write_unless_failing(void *context, const void *data, size_t bytes)
{
	const struct large_recording *r = context;

	must(!pthread_equal(r->thread, pthread_self()));
	return r->sink_error ?: write_to_file(r->scratch.file, data, bytes);
}

/* Adds a batch that fills its window of 100 ms, and so ends its slice. */
static int add_large_slice(struct large_recording *r)
{
	static struct record records[LARGE_SLICE_IPS];
	const uint64_t number = r->batches++;
	size_t i;

	for (i = 0; i < LARGE_SLICE_IPS; i++)
		records[i] = make_record(r->stream.layout, i, 1 + (i * i + number) % 255);
	return add_batch(r->writer, &(struct gputap_batch){ .stream = &r->stream,
							    .data = records,
							    .records = LARGE_SLICE_IPS,
							    .position = number * LARGE_SLICE_IPS,
							    .prev_time_ns = number * 100 * MS,
							    .time_ns = (number + 1) * 100 * MS });
}

/* Checks the slices that the file has so far, and returns their number. */
static size_t count_large_slices(struct __test_metadata *_metadata, const struct large_recording *r)
{
	const struct gputap_stall_row *rows;
	const struct gputap_item *item;
	struct gputap_reader *reader;
	struct gputap_sums *sums;
	size_t slices = 0, count, i;

	must(gputap_reader_open(r->scratch.path, &reader));
	must(gputap_sums_create(r->stream.layout, &sums));
	while (gputap_reader_next(reader, &item) > 0) {
		if (!item->slice)
			continue;
		gputap_sums_reset(sums);
		must(gputap_reader_sum(reader, sums));
		rows = gputap_sums_rows(sums, &count);
		EXPECT_EQ(LARGE_SLICE_IPS, count);
		for (i = 0; i < count; i++)
			ASSERT_EQ(1 + (i * i + slices) % 255, rows[i].count[GPUTAP_STALL_OTHER]);
		slices++;
	}
	gputap_sums_destroy(sums);
	gputap_reader_close(reader);
	return slices;
}

FIXTURE(large)
{
	struct large_recording r;
};

FIXTURE_SETUP(large)
{
	const struct gputap_writer_opts opts = { .size = sizeof(opts),
						 .sink = write_unless_failing,
						 .context = &self->r };

	self->r.thread = pthread_self();
	self->r.stream = make_stream(1);
	scratch_open(&self->r.scratch);
	ASSERT_EQ(0, gputap_writer_open(&opts, &self->r.writer));
	ASSERT_EQ(0, gputap_writer_add_stream(self->r.writer, &self->r.stream));
}

FIXTURE_TEARDOWN(large)
{
	gputap_writer_close(self->r.writer);
	fclose(self->r.scratch.file);
}

TEST_F(large, slices_are_written_by_the_tick_after_their_time)
{
	uint64_t slices;

	for (slices = 1; slices <= 5; slices++) {
		ASSERT_EQ(0, add_large_slice(&self->r));
		ASSERT_EQ(0, gputap_writer_tick(self->r.writer, (slices * 100 + 50) * MS));
		ASSERT_EQ(slices, count_large_slices(_metadata, &self->r));
	}
}

TEST_F(large, slices_keep_their_order_among_other_chunks)
{
	struct gputap_profile *profile;
	size_t i;

	for (i = 0; i < 6; i++) {
		ASSERT_EQ(0, add_large_slice(&self->r));
		if (i % 3 == 0)
			ASSERT_EQ(0, gputap_writer_add_gap(self->r.writer, &self->r.stream.device,
							   i, i + 1, "a reset"));
	}
	ASSERT_EQ(0, gputap_writer_finish(self->r.writer));
	EXPECT_EQ(6, count_large_slices(_metadata, &self->r));
	ASSERT_EQ(0, scratch_load(&self->r.scratch, 1, &profile));
	EXPECT_EQ(0, gputap_profile_info(profile)->truncated_count);
	gputap_profile_destroy(profile);
}

TEST_F(large, a_slice_that_cannot_be_written_fails_the_capture)
{
	self->r.sink_error = -ENOSPC;
	EXPECT_EQ(-ENOSPC, add_large_slice(&self->r) ?: gputap_writer_end_slices(self->r.writer));
	self->r.sink_error = 0;
	EXPECT_EQ(-ENOSPC, gputap_writer_finish(self->r.writer));
	EXPECT_STREQ("cannot write the capture: No space left on device", gputap_last_error());
}

/* By then the caller may have closed the file. */
TEST_F(large, closing_does_not_call_the_sink)
{
	long bytes;

	ASSERT_EQ(0, add_large_slice(&self->r));
	bytes = ftell(self->r.scratch.file);
	gputap_writer_close(self->r.writer);
	self->r.writer = NULL;
	EXPECT_EQ(bytes, ftell(self->r.scratch.file));
}

TEST_HARNESS_MAIN
