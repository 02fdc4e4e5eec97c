// SPDX-License-Identifier: MIT
#include <math.h>
#include <string.h>

#include "util/alloc.h"
#include "util/blocks.h"

static struct blocks *blocks_of(const struct tap *tap)
{
	return tap->run->state;
}

static struct block *find_block(const struct tap *tap, uint32_t tile)
{
	struct block *block;

	blocks_for_each(block, blocks_of(tap))
		if (block->tap == tap && block->place.tile == tile)
			return block;
	return NULL;
}

static struct block *add_block(const struct tap *tap, uint32_t tile)
{
	struct blocks *blocks = blocks_of(tap);
	struct block *block;

	blocks->items = cli_grow(blocks->items, blocks->count, sizeof(*block));
	block = &blocks->items[blocks->count++];
	*block = (struct block){ .tap = tap,
				 .place = { .device = tap->probe.address.text, .tile = tile } };
	if (tap->probe.device) {
		block->family = xstrdup(gputap_device_info(tap->probe.device)->name);
		block->driver = xstrdup(gputap_device_info(tap->probe.device)->driver);
	}
	return block;
}

static void forget_values(struct block *block)
{
	free(block->list.values);
	free(block->value_totals);
	gputap_group_destroy(block->group);
	block->list = (struct total_list){};
	block->value_totals = NULL;
	block->group = NULL;
}

/* A bare "oa" can come back from a gap with another set. */
static int copy_group(struct block *block, const struct gputap_group *group)
{
	char *text;
	int err;

	if (block->group && !strcmp(block->place.set, gputap_group_info(group)->name))
		return 0;
	forget_values(block);
	block->sums = (struct block_sums){};
	block->place.set = NULL;
	err = gputap_group_save(group, &text);
	if (err)
		return err;
	err = gputap_group_restore(text, strlen(text), &block->group);
	if (!err)
		block->place.set = gputap_group_info(block->group)->name;
	free(text);
	return err;
}

static void copy_counters(struct block *block, const struct probe *probe)
{
	size_t i;

	block->counter_count = probe->meter_count;
	block->counters = xalloc(calloc(block->counter_count, sizeof(*block->counters)));
	block->readings = xalloc(calloc(block->counter_count, sizeof(*block->readings)));
	for (i = 0; i < block->counter_count; i++) {
		struct gputap_counter_info *info = &block->counters[i];

		*info = *gputap_counter_info(probe->meters[i].counter);
		info->name = xstrdup(info->name);
		info->group = xstrdup(info->group);
		info->unit = xstrdup(info->unit);
	}
}

int blocks_begin(struct tap *tap)
{
	const struct gputap_streamer_info *info;
	uint32_t i;
	int err = 0;

	if (tap->kind == EVENT_COUNTER) {
		if (!find_block(tap, GPUTAP_TILE_UNKNOWN))
			copy_counters(add_block(tap, GPUTAP_TILE_UNKNOWN), &tap->probe);
		return 0;
	}
	info = gputap_streamer_info(tap->probe.streamer);
	for (i = 0; !err && i < info->stream_count; i++) {
		const uint32_t tile = info->streams[i]->tile;
		struct block *block = find_block(tap, tile) ?: add_block(tap, tile);

		if (tap->kind == EVENT_OA)
			err = copy_group(block, tap->probe.group);
		else
			block->layout = info->streams[i]->layout;
	}
	return err;
}

int blocks_stage(struct tap *tap, const struct gputap_batch *batch)
{
	const size_t bytes = batch->records * batch->stream->record_bytes;
	struct blocks *blocks = blocks_of(tap);
	struct block *block = find_block(tap, batch->stream->tile);

	blocks->staged_block = block;
	blocks->staged = block->sums;
	blocks->staged.records += batch->records;
	blocks->staged.lost |= batch->lost_records || batch->lost_buffers;
	if (tap->kind == EVENT_OA)
		return gputap_oa_accumulate(batch->stream->layout, batch->previous, batch->data,
					    bytes, &blocks->staged.deltas);
	if (blocks->excerpts)
		excerpt_stage(&block->excerpt, batch->data, batch->records);
	return gputap_stall_accumulate(block->layout, batch->data, bytes, blocks->staged.stalls);
}

int blocks_commit(struct tap *tap)
{
	struct blocks *blocks = blocks_of(tap);

	blocks->staged_block->sums = blocks->staged;
	excerpt_commit(&blocks->staged_block->excerpt);
	return 0;
}

/* After a gap, a GPU may have come back with other counters. */
int blocks_add_readings(struct tap *tap, uint64_t from_ns __attribute__((unused)),
			uint64_t to_ns __attribute__((unused)))
{
	struct block *block = find_block(tap, GPUTAP_TILE_UNKNOWN);
	size_t i, j;

	for (i = 0; i < tap->probe.meter_count; i++) {
		const struct meter *meter = &tap->probe.meters[i];

		for (j = 0; j < block->counter_count; j++)
			if (!strcmp(block->counters[j].name,
				    gputap_counter_info(meter->counter)->name))
				reading_add(&block->readings[j], &meter->reading);
	}
	return 0;
}

static int evaluate(struct block *block)
{
	struct total_list *list = &block->list;
	size_t i;

	free(list->values);
	if (block->group)
		return totals_of_oa(&block->group, 1, &block->ended.deltas, block->ended.lost,
				    list);

	list->count = block->counter_count;
	list->values = xalloc(calloc(list->count + 1, sizeof(*list->values)));
	for (i = 0; i < list->count; i++) {
		list->values[i] = totals_of_counter(&block->counters[i], &block->readings[i]);
		block->readings[i] = (struct gputap_reading){};
	}
	return 0;
}

static void add_to_totals(struct block *block)
{
	const struct total_list *list = &block->list;
	size_t i;

	for (i = 0; i < GPUTAP_STALL_SLOTS; i++)
		block->stall_totals[i] += block->ended.stalls[i];
	if (!block->value_totals) {
		block->value_totals = xalloc(calloc(list->count + 1, sizeof(double)));
		for (i = 0; i < list->count; i++)
			block->value_totals[i] = NAN;
	}
	for (i = 0; i < list->count; i++) {
		const enum total_state state = total_state(&list->values[i]);
		double *sum = &block->value_totals[i];

		if (isnan(*sum) && (state == TOTAL_MEASURED || state == TOTAL_IDLE))
			*sum = 0;
		if (state == TOTAL_MEASURED)
			*sum += total_real(&list->values[i]);
	}
}

int blocks_end_interval(struct blocks *blocks)
{
	struct block *block;
	int err;

	blocks_for_each(block, blocks) {
		block->ended = block->sums;
		block->sums = (struct block_sums){};
		err = evaluate(block) ?: excerpt_end(&block->excerpt, block->layout);
		if (err)
			return err;
		add_to_totals(block);
	}
	return 0;
}

void blocks_free(struct blocks *blocks)
{
	struct block *block;

	blocks_for_each(block, blocks) {
		while (block->counter_count--) {
			free((char *)block->counters[block->counter_count].name);
			free((char *)block->counters[block->counter_count].group);
			free((char *)block->counters[block->counter_count].unit);
		}
		free(block->counters);
		free(block->readings);
		free(block->family);
		free(block->driver);
		forget_values(block);
		excerpt_free(&block->excerpt);
	}
	free(blocks->items);
}
