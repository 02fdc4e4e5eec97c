// SPDX-License-Identifier: MIT
/*
 * Writes a capture of the bare Xe2 stall records on standard input, as one batch of one stream.
 * A profiler that has a streamer passes on that streamer's streams and batches instead.
 * Usage: write-capture <RECORDS >CAPTURE
 */
#include <err.h>
#include <errno.h>
#include <gputap-capture.h>
#include <stdio.h>
#include <sys/random.h>

#define MAX_RECORDS 65536

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

/* The library hands the capture's bytes to this function, which may send them anywhere. */
static int write_to_file(void *file, const void *data, size_t bytes)
{
	return fwrite(data, 1, bytes, file) == bytes ? 0 : -EIO;
}

int main(void)
{
	static char records[MAX_RECORDS][GPUTAP_STALL_RECORD_BYTES];
	const struct gputap_writer_opts opts = {
		.size = sizeof(opts),
		.sink = write_to_file,
		.context = stdout,
	};
	struct gputap_stream_info stream = {
		.size = sizeof(stream),
		.unit = GPUTAP_UNIT_STALL,
		.layout = GPUTAP_LAYOUT_XE2,
		.record_bytes = GPUTAP_STALL_RECORD_BYTES,
	};
	struct gputap_batch batch = { .size = sizeof(batch), .stream = &stream, .data = records };
	struct gputap_writer *writer;

	/* Captures with the same stream UUID are taken to hold the same records. */
	if (getrandom(stream.uuid, sizeof(stream.uuid), 0) < 0)
		err(1, "getrandom");
	batch.records = fread(records, GPUTAP_STALL_RECORD_BYTES, MAX_RECORDS, stdin);
	if (!feof(stdin))
		errx(1, "the input is unreadable, or has %d records or more", MAX_RECORDS);

	check(gputap_writer_open(&opts, &writer));
	check(gputap_writer_add_stream(writer, &stream));
	check(gputap_writer_stage(writer, &batch));
	/* With a streamer, release the batch here, and commit only if that succeeds. */
	check(gputap_writer_commit(writer));
	check(gputap_writer_finish(writer));
	gputap_writer_close(writer);

	if (fflush(stdout))
		err(1, "cannot write the capture");
	return 0;
}
