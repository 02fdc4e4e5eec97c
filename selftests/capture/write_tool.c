// SPDX-License-Identifier: MIT
/*
 * Usage: write_tool [KEY=VALUE]... >FILE
 *
 * Writes a capture of one stream, or with bare=1 only its records. A batch, one each 100 ms, has
 * a record for each IP; that of the Nth IP has N % 255 + 1 samples, N counting from 0. The last
 * batch only reports `lost` and `overflows`. With second=LAYOUT, another GPU adds one batch.
 * Over the same time, oa=SET adds a stream of ten OA reports a batch, and counter=NAME a reading for
 * each batch. stalls=0 leaves only those.
 */
#include "keys.h"
#include "report.h"

#define BATCH_NS 100000000ULL
#define BATCH_REPORTS 10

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

static int write_reports(struct gputap_writer *writer, const struct gputap_stream_info *stream)
{
	uint64_t first = number("first", "0"), end = first + number("batches", "1"), i, j;
	unsigned char reports[1 + BATCH_REPORTS][SHORT_REPORT_BYTES] = {};
	struct gputap_batch batch = { .stream = stream, .data = reports[1] };
	int err = 0;

	for (i = first; i < end && !err; i++) {
		for (j = 0; j <= BATCH_REPORTS; j++) {
			uint64_t ticks = (i * BATCH_REPORTS + j) * 10 * TICKS_PER_MS;

			fill_report(reports[j], stream->layout, ticks, ticks);
		}
		batch.previous = i > first ? reports[0] : NULL;
		batch.records = BATCH_REPORTS;
		batch.position = i * BATCH_REPORTS;
		batch.prev_time_ns = i * BATCH_NS;
		batch.time_ns = (i + 1) * BATCH_NS;
		batch.last_report_ns = batch.time_ns;
		batch.lost_records = i == number("miss", "-1") + 1 && i > first ? BATCH_REPORTS : 0;
		if (i != number("miss", "-1"))
			err = add_batch(writer, &batch);
	}
	return err;
}

static int write_oa(struct gputap_writer *writer, const struct gputap_stream_info *place)
{
	struct gputap_stream_info stream = make_oa_stream(place->uuid[0]);
	struct gputap_group *group;
	int err;

	stream.uuid[15] = 1;
	stream.device = place->device;
	err = open_tiger_lake(text("oa", ""), number("cores", "6"), &group);
	if (err)
		return err;
	err = gputap_writer_add_oa_stream(writer, &stream, group) ?: write_reports(writer, &stream);
	gputap_source_close(gputap_group_source(group));
	return err;
}

static int write_readings(struct gputap_writer *writer, const struct gputap_stream_info *place)
{
	uint64_t first = number("first", "0"), end = first + number("batches", "1"), i;
	struct gputap_counter_info counter = {
		.size = sizeof(counter),
		.name = text("counter", ""),
		.unit = text("unit", ""),
		.device = place->device,
		.conversion = number("conversion", "1"),
		.scale = strtod(text("scale", "1"), NULL),
	};
	struct gputap_reading reading = {
		.value = number("value", "7"),
		.base = number("divisor", "0"),
		.enabled_ns = BATCH_NS,
		.running_ns = number("running", "100") * BATCH_NS / 100,
	};
	int err = 0;

	for (i = first; i < end && !err; i++)
		err = gputap_writer_add_reading(writer, &counter, &reading, i * BATCH_NS,
						(i + 1) * BATCH_NS);
	return err;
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

	err = gputap_writer_open(&opts, &writer);
	if (!err && number("stalls", "1"))
		err = gputap_writer_add_stream(writer, batch->stream) ?:
									write_batches(writer, batch);
	if (!err && text("oa", NULL))
		err = write_oa(writer, batch->stream);
	if (!err && text("counter", NULL))
		err = write_readings(writer, batch->stream);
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
	stream.period_cycles = number("period", "1757");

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
