// SPDX-License-Identifier: MIT
/*
 * Captures with millions of IPs. These tests measure memory, so paths_test.sh runs them without the
 * sanitizers.
 */
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/harness.h"
#include "scratch.h"

#define LIMIT 16777216
#define MAX_MEMORY_BYTES 1500000000
#define BATCH_RECORDS (1 << 18)

struct recording {
	struct scratch scratch;
	struct gputap_stream_info stream;
	struct gputap_writer *writer;
	uint64_t position;
};

FIXTURE(limits)
{
	struct recording r;
};

FIXTURE_SETUP(limits)
{
	self->r.stream = make_stream(1);
	self->r.stream.mode = GPUTAP_MODE_DIRECT;
	self->r.writer = scratch_writer(&self->r.scratch, &self->r.stream, 0, 0);
}

FIXTURE_TEARDOWN(limits)
{
	gputap_writer_close(self->r.writer);
	fclose(self->r.scratch.file);
}

/* Adds a batch with one sample at every @step IPs from @first on. */
static int add_ips(struct recording *r, uint64_t first, uint64_t step)
{
	static struct record records[BATCH_RECORDS];
	const struct gputap_batch batch = { .stream = &r->stream,
					    .data = records,
					    .records = BATCH_RECORDS,
					    .position = r->position };
	uint64_t word;
	size_t i;

	for (i = 0; i < BATCH_RECORDS; i++) {
		word = htole64((first + i * step) | 1ULL << 29);
		memcpy(&records[i], &word, sizeof(word));
	}
	r->position += BATCH_RECORDS;
	return add_batch(r->writer, &batch);
}

static long peak_bytes(void)
{
	struct rusage usage;

	must(getrusage(RUSAGE_SELF, &usage));
	return usage.ru_maxrss * 1024;
}

TEST_F_TIMEOUT(limits, a_writer_refuses_too_many_ips_in_a_slice_and_keeps_the_reason, 120)
{
	uint64_t ip;

	/* Those of the slice before do not count. */
	ASSERT_EQ(0, add_ips(&self->r, 2 * LIMIT, 1));
	ASSERT_EQ(0, gputap_writer_end_slices(self->r.writer));
	for (ip = 0; ip < LIMIT; ip += BATCH_RECORDS)
		ASSERT_EQ(0, add_ips(&self->r, ip, 1));
	EXPECT_EQ(-E2BIG, add_ips(&self->r, LIMIT, 1) ?: gputap_writer_end_slices(self->r.writer));
	EXPECT_GT(MAX_MEMORY_BYTES, peak_bytes());

	/* This replaces the last error's message. */
	EXPECT_EQ(-EINVAL, gputap_writer_finish(NULL));
	EXPECT_EQ(-E2BIG, gputap_writer_finish(self->r.writer));
	EXPECT_NE(NULL, strstr(gputap_last_error(), "more than 16777216 distinct IPs"));
}

TEST_F_TIMEOUT(limits, a_profile_refuses_too_many_ips_in_all_slices, 120)
{
	struct gputap_profile *profile;
	uint64_t ip;

	for (ip = 0; ip <= LIMIT; ip += BATCH_RECORDS) {
		ASSERT_EQ(0, add_ips(&self->r, ip, 1));
		ASSERT_EQ(0, gputap_writer_end_slices(self->r.writer));
	}
	ASSERT_EQ(0, gputap_writer_finish(self->r.writer));
	ASSERT_EQ(-E2BIG, scratch_load(&self->r.scratch, 1, &profile));
	EXPECT_NE(NULL, strstr(gputap_last_error(), "more than 16777216 distinct IPs"));
	EXPECT_GT(MAX_MEMORY_BYTES, peak_bytes());
}

/* A child writes, so that its memory does not count. It can, as the writer has had no thread yet. */
TEST_F_TIMEOUT(limits, a_profile_refuses_too_many_ips_after_a_slice_at_the_limit, 120)
{
	struct gputap_profile *profile;
	struct recording *r = &self->r;
	const pid_t child = fork();
	uint64_t ip;
	int status;

	if (!child) {
		for (ip = 0; ip < LIMIT; ip += BATCH_RECORDS)
			must(add_ips(r, ip, 1));
		must(gputap_writer_end_slices(r->writer));
		must(add_ips(r, LIMIT, 1));
		must(gputap_writer_finish(r->writer));
		_exit(0);
	}
	ASSERT_EQ(child, waitpid(child, &status, 0));
	ASSERT_EQ(0, status);
	EXPECT_EQ(-E2BIG, scratch_load(&r->scratch, 1, &profile));
	EXPECT_GT(MAX_MEMORY_BYTES, peak_bytes());
}

/* A profile takes so large a slice in parts. The slice before it is in the same job. */
TEST_F_TIMEOUT(limits, a_profile_sums_a_slice_of_millions_of_ips_exactly, 120)
{
	const uint64_t batches = 9;
	const struct gputap_profile_row *row;
	struct gputap_profile *profile;
	uint64_t i;

	ASSERT_EQ(0, add_ips(&self->r, 0, batches));
	ASSERT_EQ(0, gputap_writer_end_slices(self->r.writer));
	for (i = 0; i < batches; i++)
		ASSERT_EQ(0, add_ips(&self->r, i * BATCH_RECORDS, 1));
	ASSERT_EQ(0, gputap_writer_finish(self->r.writer));
	ASSERT_EQ(0, scratch_load(&self->r.scratch, 1, &profile));
	for (i = 0; (row = gputap_profile_row(profile, i)); i++)
		ASSERT_EQ(row->stalls.ip % batches ? 1 : 2, row->samples);
	EXPECT_EQ(batches * BATCH_RECORDS, i);
	gputap_profile_destroy(profile);
}

/* They are more than one hash table of a profile takes, so its parts are merged. */
TEST_F_TIMEOUT(limits, a_profile_sums_over_a_million_ips_exactly, 120)
{
	static const uint64_t offsets[] = { 3, 0, 4, 1, 2, 0, 3, 3 }, samples[] = { 2, 1, 1, 3, 1 };
	const struct gputap_profile_row *row;
	struct gputap_profile *profile;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(offsets); i++) {
		ASSERT_EQ(0, add_ips(&self->r, offsets[i], ARRAY_SIZE(samples)));
		ASSERT_EQ(0, gputap_writer_end_slices(self->r.writer));
	}
	ASSERT_EQ(0, gputap_writer_finish(self->r.writer));
	ASSERT_EQ(0, scratch_load(&self->r.scratch, 1, &profile));
	for (i = 0; (row = gputap_profile_row(profile, i)); i++)
		ASSERT_EQ(samples[row->stalls.ip % ARRAY_SIZE(samples)], row->samples);
	EXPECT_EQ(ARRAY_SIZE(samples) * BATCH_RECORDS, i);
	gputap_profile_destroy(profile);
}

/* Each has the ring of a Max 1550, and so gets tables of 4 MiB at once. The first stream goes on. */
TEST_F_TIMEOUT(limits, a_writer_does_not_grow_with_each_reset_of_a_gpu, 120)
{
	struct gputap_stream_info stream = self->r.stream;
	struct gputap_profile *profile;
	uint8_t reset;

	stream.ring_bytes = 128 << 20;
	stream.capacity = (96 << 20) / GPUTAP_STALL_RECORD_BYTES;
	ASSERT_EQ(0, add_ips(&self->r, 0, 0));
	for (reset = 1; reset <= 100; reset++) {
		stream.uuid[1] = reset;
		ASSERT_EQ(0, gputap_writer_add_stream(self->r.writer, &stream));
		ASSERT_EQ(0, gputap_writer_end_slices(self->r.writer));
	}
	EXPECT_GT(200 << 20, peak_bytes());
	ASSERT_EQ(0, add_ips(&self->r, 0, 0));
	ASSERT_EQ(0, gputap_writer_finish(self->r.writer));
	ASSERT_EQ(0, scratch_load(&self->r.scratch, 1, &profile));
	EXPECT_EQ(2 * BATCH_RECORDS, gputap_profile_info(profile)->samples);
	gputap_profile_destroy(profile);
}

TEST_HARNESS_MAIN
