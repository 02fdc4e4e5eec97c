// SPDX-License-Identifier: MIT
/* Writes raw records, and long and many captures, for command-bench.sh. */
#include <err.h>
#include <errno.h>
#include <gputap-capture.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "records.h"

#define IPS 30000
#define SLICE_NS 100000000ULL
#define SLICE_RECORDS 1000

struct recording {
	struct buffer ring;
	const char *path;
	uint64_t number, batch_records, batches, batch_ns;
};

static void exit_on_error(int error)
{
	if (error)
		errx(EXIT_FAILURE, "%s", gputap_last_error());
}

static int write_to_file(void *file, const void *data, size_t bytes)
{
	return fwrite(data, 1, bytes, file) == bytes ? 0 : -errno;
}

/* What `record` does with each batch. */
static void record(void *context)
{
	const struct recording *r = context;
	const uint64_t ring_records = r->ring.bytes / GPUTAP_STALL_RECORD_BYTES;
	const struct gputap_writer_opts opts = { .size = sizeof(opts),
						 .sink = write_to_file,
						 .context = fopen(r->path, "we") };
	struct gputap_stream_info stream = {
		.size = sizeof(stream),
		.unit = GPUTAP_UNIT_STALL,
		.layout = GPUTAP_LAYOUT_XE2,
		.record_bytes = GPUTAP_STALL_RECORD_BYTES,
		.mode = GPUTAP_MODE_RING,
	};
	struct gputap_batch batch = { .size = sizeof(batch),
				      .stream = &stream,
				      .records = r->batch_records };
	struct gputap_writer *writer;
	uint64_t i;

	if (!opts.context)
		err(EXIT_FAILURE, "%s", r->path);
	memcpy(stream.uuid, &r->number, sizeof(r->number));
	exit_on_error(gputap_writer_open(&opts, &writer));
	exit_on_error(gputap_writer_add_stream(writer, &stream));
	for (i = 0; i < r->batches; i++) {
		batch.data = r->ring.words +
			     i % (ring_records / batch.records) * batch.records * RECORD_WORDS;
		batch.position = i * batch.records;
		batch.prev_time_ns = batch.time_ns;
		batch.time_ns += r->batch_ns;
		exit_on_error(gputap_writer_stage(writer, &batch));
		exit_on_error(gputap_writer_commit(writer));
	}
	exit_on_error(gputap_writer_finish(writer));
	gputap_writer_close(writer);
	if (fclose(opts.context))
		err(EXIT_FAILURE, "%s", r->path);
}

static void write_slices(struct recording *r, const char *path, uint64_t slices)
{
	r->path = path;
	r->number++;
	r->batch_ns = SLICE_NS;
	r->batch_records = SLICE_RECORDS;
	r->batches = slices;
	record(r);
}

/* It leaves the inputs of command-bench.sh in the current folder. */
int main(void)
{
	struct recording r = { .ring = uncached_buffer() };
	FILE *raw = fopen("records", "we");
	char path[32];
	size_t i;

	fill_with_ips(&r.ring, GPUTAP_LAYOUT_XE2, IPS, UNIFORM);
	for (i = 0; raw && i < 1UL << 30; i += r.ring.bytes)
		if (write_to_file(raw, r.ring.words, MIN(r.ring.bytes, (1UL << 30) - i)))
			break;
	if (i < 1UL << 30 || fclose(raw))
		err(EXIT_FAILURE, "cannot write the records");
	write_slices(&r, "6-minutes.data", 3600);
	write_slices(&r, "60-minutes.data", 36000);
	for (i = 0; i < 1000; i++) {
		snprintf(path, sizeof(path), "rank-%03zu.data", i);
		write_slices(&r, path, 10);
	}
	free(r.ring.words);
	return EXIT_SUCCESS;
}
