// SPDX-License-Identifier: MIT
#include <string.h>

#include "sampler.h"

#define ROOM 256

void sampler_init(struct sampler *sampler, unsigned int gpu, enum gputap_mode mode,
		  const char *metrics_dir)
{
	const struct gputap_device_opts opts = { sizeof(opts), metrics_dir };
	char address[MODEL_NAME_BYTES];

	/* The smallest ring, as an emulated CPU takes long to clear one. */
	*sampler = (struct sampler){ .opts = { .size = sizeof(sampler->opts),
					       .mode = mode,
					       .ring_bytes = mode == GPUTAP_MODE_RING } };
	must(model_get_address(gpu, address));
	must(gputap_device_open_opts(address, &opts, &sampler->device));
}

int sampler_open(struct sampler *sampler, const char *set)
{
	int err = set ? gputap_device_find_group(sampler->device, set, GPUTAP_SAMPLING_TIME,
						 &sampler->group) :
			0;

	err = err ?: gputap_device_activate(sampler->device, 1, &sampler->group);
	return err   ?:
		       gputap_streamer_open(sampler->device, sampler->group, &sampler->opts,
					    &sampler->s);
}

void sampler_close(struct sampler *sampler)
{
	gputap_streamer_close(sampler->s);
	gputap_device_close(sampler->device);
	*sampler = (struct sampler){};
}

int sampler_read(struct sampler *sampler)
{
	const struct gputap_batch *batch;
	int ret;

	while ((ret = gputap_streamer_acquire(sampler->s, &batch)) > 0) {
		const size_t step = batch->stream->record_bytes, bytes = batch->records * step;

		must(gputap_oa_accumulate(batch->stream->layout, batch->previous, batch->data,
					  bytes, &sampler->deltas));
		if (batch->records) {
			sampler->breaks += !batch->previous;
			sampler->latest_ns = batch->last_report_ns;
			sampler->latest_ticks =
				gputap_oa_timestamp(batch->stream->layout,
						    (const char *)batch->data + bytes - step);
		}
		sampler->reports += batch->records;
		must(gputap_streamer_release(sampler->s));
	}
	return ret;
}

int sampler_read_more(struct sampler *sampler, uint64_t reports)
{
	const uint64_t goal = sampler->reports + reports;
	int err = 0;

	return eventually((err = sampler_read(sampler)) || sampler->reports >= goal) ? err :
										       -ETIMEDOUT;
}

union gputap_value sampler_value(const struct sampler *sampler, const char *metric)
{
	struct gputap_metric *metrics[ROOM], *wanted;
	union gputap_value values[ROOM];
	uint32_t count = ROOM, i = 0;

	must(gputap_group_find_metric(sampler->group, metric, &wanted));
	must(gputap_group_metrics(sampler->group, &count, metrics));
	must(gputap_group_evaluate(sampler->group, &sampler->deltas, values));
	while (metrics[i] != wanted)
		i++;
	return values[i];
}

/* The model's timestamp, read between two readings of the clock, bounds the report's true time. */
bool sampler_time_is_right(const struct sampler *sampler, unsigned int gpu, uint64_t hz)
{
	const uint64_t slack_ns = 20 * NS_PER_MS, before_ns = now_ns();
	uint64_t ticks, age_ns;

	must(model_get_timestamp(gpu, &ticks));
	ticks *= hz / MODEL_TIMESTAMP_HZ;
	age_ns = (uint32_t)(ticks - sampler->latest_ticks) * NS_PER_S / hz;
	return sampler->latest_ns + slack_ns >= before_ns - age_ns &&
	       sampler->latest_ns - slack_ns <= now_ns() - age_ns;
}
