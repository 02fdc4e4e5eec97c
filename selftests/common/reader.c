// SPDX-License-Identifier: MIT
#include "reader.h"

#define PROBE_RECORDS 3

char reader_data[UNITS * (CHUNK_HEADER + CAPACITY * RECORD)];

void reader_init(struct reader *reader, unsigned int gpu, uint32_t mode)
{
	*reader = (struct reader){
		.gpu = gpu,
		.opts = { .size = sizeof(reader->opts), .mode = mode, .ring_bytes = 1 },
	};
}

int reader_find(struct reader *reader)
{
	struct gputap_source *source;
	int err = gputap_device_open(driver->addresses[reader->gpu], &reader->device);

	if (!err)
		err = gputap_device_find_source(reader->device, GPUTAP_STALL_SOURCE, &source);
	if (!err)
		err = gputap_device_find_group(reader->device, GPUTAP_STALL_GROUP,
					       GPUTAP_SAMPLING_TIME, &reader->group);
	return err;
}

int reader_activate(struct reader *reader)
{
	int err = reader->device ? 0 : reader_find(reader);

	return err ?: gputap_device_activate(reader->device, 1, &reader->group);
}

int reader_open(struct reader *reader)
{
	int err = reader->device ? 0 : reader_activate(reader);

	if (!err)
		err = gputap_streamer_open(reader->device, reader->group, &reader->opts,
					   &reader->s);
	if (err)
		return err;
	reader->info = gputap_streamer_info(reader->s);
	reader->tally = (struct tally){};
	return 0;
}

int reader_close(struct reader *reader)
{
	struct gputap_streamer *s = reader->s;

	reader->s = NULL;
	return gputap_streamer_close(s);
}

void reader_end(struct reader *reader)
{
	must(reader_close(reader));
	gputap_device_close(reader->device);
	reader->device = NULL;
}

static unsigned int unit_of(const struct reader *reader, const struct gputap_stream_info *stream)
{
	return driver->tiles ? stream->tile : reader->gpu;
}

static bool flush_takes_all(struct reader *reader)
{
	uint64_t positions[UNITS];
	unsigned int i, unit;

	must(gputap_streamer_flush(reader->s, positions));
	for (i = 0; i < reader->info->stream_count; i++) {
		unit = unit_of(reader, reader->info->streams[i]);
		if (positions[i] != unit_produced(unit) - unit_dropped(unit))
			return false;
	}
	return true;
}

/* This may flush twice, so that only the tests of flushing depend on one being enough. */
void reader_settle(struct reader *reader)
{
	must(eventually(flush_takes_all(reader)) ? 0 : -ETIMEDOUT);
}

void reader_sample(struct reader *reader, uint32_t per_core)
{
	unsigned int i;

	for (i = 0; i < reader->info->stream_count; i++)
		must(driver->burst(unit_of(reader, reader->info->streams[i]), per_core));
	reader_settle(reader);
}

int reader_read(struct reader *reader, uint32_t max_reports, size_t room)
{
	int ret;

	reader->bytes = room;
	ret = gputap_streamer_read_data(reader->s, max_reports, &reader->bytes, reader_data);
	if (reader->info->stream_count > 1)
		tally_chunks(&reader->tally, reader_data, reader->bytes);
	else
		tally_add(&reader->tally, unit_of(reader, reader->info->streams[0]), reader_data,
			  reader->bytes);
	return ret;
}

int reader_read_all(struct reader *reader)
{
	return reader_read(reader, UINT32_MAX, sizeof(reader_data));
}

int reader_drain(struct reader *reader)
{
	int total = 0, ret;

	while ((ret = reader_read_all(reader)) > 0)
		total += ret;
	return ret ?: total;
}

int reader_read_to_end(struct reader *reader)
{
	int ret;

	return eventually((ret = reader_read_all(reader)) < 0) ? ret : 0;
}

int reader_take(struct reader *reader, struct gputap_batch *copy)
{
	const struct gputap_batch *batch;
	int ret = gputap_streamer_acquire(reader->s, &batch);

	if (ret <= 0)
		return ret;
	*copy = *batch;
	tally_add(&reader->tally, unit_of(reader, batch->stream), batch->data,
		  batch->records * RECORD);
	must(gputap_streamer_release(reader->s));
	return ret;
}

bool reader_works(struct reader *reader)
{
	reader_sample(reader, PROBE_RECORDS);
	return reader_drain(reader) == (int)(PROBE_RECORDS * CORES * reader->info->stream_count) &&
	       !reader->tally.bad && reader->tally.gaps == reader->tally.skipped_at_first;
}

uint64_t ring_total_bytes(void)
{
	struct gputap_module_info module = { .size = sizeof(module) };

	must(gputap_module_query(&module));
	return module.total_bytes;
}
