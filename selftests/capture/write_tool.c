// SPDX-License-Identifier: MIT
/*
 * Usage: write_tool [KEY=VALUE]... >FILE
 *
 * Writes a capture of one stream, or with bare=1 only its records. A batch, one each 100 ms, has
 * a record for each IP; that of the Nth IP has N % 255 + 1 samples, N counting from 0. The last
 * batch only reports `lost` and `overflows`. With second=LAYOUT, another GPU adds one batch.
 */
#include <stdlib.h>

#include "record.h"

#define BATCH_NS 100000000ULL

static char **arguments;

static const char *text(const char *key, const char *fallback)
{
	size_t length = strlen(key);
	char **each;

	for (each = arguments; *each; each++)
		if (!strncmp(*each, key, length) && (*each)[length] == '=')
			return *each + length + 1;
	return fallback;
}

static uint64_t number(const char *key, const char *fallback)
{
	return strtoull(text(key, fallback), NULL, 0);
}

static int write_batches(struct gputap_writer *writer, struct gputap_batch *batch)
{
	uint64_t first = number("first", "0"), end = first + number("batches", "1"), i;
	int err = 0;

	for (i = first; i < end && !err; i++) {
		batch->position = i * batch->records;
		batch->prev_time_ns = i * BATCH_NS;
		batch->time_ns = (i + 1) * BATCH_NS;
		err = writer ? add_batch(writer, batch) :
			       write_to_file(stdout, batch->data,
					     batch->records * sizeof(struct record));
	}
	if (err || !writer)
		return err;

	batch->lost_records = number("lost", "0");
	batch->position = end * batch->records + batch->lost_records;
	batch->records = 0;
	batch->overflows = number("overflows", "0");
	batch->overflow_total = batch->overflows;
	return add_batch(writer, batch);
}

static int write_second(struct gputap_writer *writer, const void *record)
{
	struct gputap_stream_info stream = make_stream(UINT8_MAX);
	struct gputap_batch batch = { .stream = &stream, .data = record, .records = 1 };

	stream.device = (struct gputap_address){ "0000:0a:00.0" };
	stream.layout = number("second", "0");
	return gputap_writer_add_stream(writer, &stream) ?: add_batch(writer, &batch);
}

static int write_capture(struct gputap_batch *batch)
{
	struct gputap_writer_opts opts = {
		.size = sizeof(opts),
		.sink = write_to_file,
		.context = stdout,
		.host = text("host", "node"),
		.flags = number("raw", "0") ? GPUTAP_WRITER_RAW : 0,
	};
	struct gputap_writer *writer = NULL;
	int err;

	err = gputap_writer_open(&opts, &writer) ?: gputap_writer_add_stream(writer, batch->stream);
	if (!err)
		err = write_batches(writer, batch);
	if (!err && text("second", NULL))
		err = write_second(writer, batch->data);
	if (!err && text("gap", NULL))
		err = gputap_writer_add_gap(writer, &batch->stream->device, BATCH_NS, 3 * BATCH_NS,
					    text("gap", ""));
	if (!err)
		err = gputap_writer_finish(writer);
	gputap_writer_close(writer);
	return err;
}

int main(int argc, char **argv)
{
	struct gputap_stream_info stream = make_stream(0);
	struct gputap_batch batch = { .stream = &stream };
	struct record *records;
	uint64_t uuid, i;
	int err;

	(void)argc;
	arguments = argv + 1;
	uuid = number("uuid", "0");
	memcpy(stream.uuid, &uuid, sizeof(uuid));
	snprintf(stream.device.text, sizeof(stream.device.text), "%s",
		 text("device", "0000:03:00.0"));
	stream.tile = number("tile", "0");
	stream.layout = number("layout", "2");

	batch.records = number("ips", "2");
	records = calloc(batch.records + 1, sizeof(*records));
	if (!records)
		return 1;
	for (i = 0; i < batch.records; i++)
		records[i] = make_record(stream.layout, number("base", "16") + i, i % 255 + 1);
	batch.data = records;

	err = number("bare", "0") ? write_batches(NULL, &batch) : write_capture(&batch);
	if (err)
		fprintf(stderr, "write_tool: %s\n", gputap_last_error());
	free(records);
	return !!err;
}
