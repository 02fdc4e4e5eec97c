// SPDX-License-Identifier: GPL-2.0
/* The controls that tests use and the real driver lacks: a decimal number in each file. */
#include <linux/debugfs.h>
#include <linux/module.h>

#include "standin.h"

#define MAX_RATE 100000000

static struct dentry *folder;

/* Counts the call, and returns the error that it is to fail with, or 0. */
int standin_fault(struct tile *tile, enum standin_call call)
{
	struct fault *fault = &tile->faults[call];
	int error;

	guard(mutex)(&tile->lock);
	fault->count++;
	error = min_t(u32, fault->error, MAX_ERRNO);
	if (error && fault->nth) {
		if (--fault->nth)
			return 0;
		fault->error = 0;
	}
	return -error;
}

static bool is_enabled(const struct tile *tile)
{
	return tile->unit && tile->unit->enabled;
}

static u64 produced_records(const struct tile *tile)
{
	return tile->next_seq * STANDIN_XECORES;
}

static u64 unread_records(const struct tile *tile)
{
	u64 bytes = 0;
	int i;

	for (i = 0; tile->unit && i < STANDIN_XECORES; i++)
		bytes += tile->unit->xecores[i].written - tile->unit->xecores[i].read;
	return DIV_ROUND_UP(bytes, RECORD_BYTES);
}

/* Defines name_fops, for a file that gives the value of an expression in `tile`. */
#define DEFINE_STATUS(name, expression)               \
	static int name##_get(void *data, u64 *value) \
	{                                             \
		struct tile *tile = data;             \
		guard(mutex)(&tile->lock);            \
		unit_advance(tile);                   \
		*value = (expression);                \
		return 0;                             \
	}                                             \
	DEFINE_DEBUGFS_ATTRIBUTE(name##_fops, name##_get, NULL, "%llu\n")

DEFINE_STATUS(produced, produced_records(tile));
DEFINE_STATUS(dropped, tile->dropped);
DEFINE_STATUS(unread, unread_records(tile));
DEFINE_STATUS(open, !!tile->unit);
DEFINE_STATUS(enabled, is_enabled(tile));

static int rate_set(void *data, u64 records_per_s)
{
	struct tile *tile = data;

	if (records_per_s > MAX_RATE)
		return -EINVAL;
	guard(mutex)(&tile->lock);
	unit_advance(tile);
	tile->rate = records_per_s;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(rate_fops, NULL, rate_set, "%llu\n");

static int burst_set(void *data, u64 records_per_xecore)
{
	struct tile *tile = data;

	if (records_per_xecore > U32_MAX)
		return -EINVAL;
	guard(mutex)(&tile->lock);
	if (!is_enabled(tile))
		return -ENODATA;
	unit_advance(tile);
	unit_emit(tile, records_per_xecore);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(burst_fops, NULL, burst_set, "%llu\n");

static int overflow_set(void *data, u64 unused)
{
	struct tile *tile = data;
	int i;

	guard(mutex)(&tile->lock);
	if (!is_enabled(tile))
		return -ENODATA;
	for (i = 0; i < STANDIN_XECORES; i++)
		tile->unit->xecores[i].overflow = true;
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(overflow_fops, NULL, overflow_set, "%llu\n");

static int reset_engine_set(void *data, u64 unused)
{
	struct tile *tile = data;

	guard(mutex)(&tile->lock);
	if (!is_enabled(tile))
		return -ENODATA;
	unit_advance(tile);
	unit_reset_engine(tile->unit);
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(reset_engine_fops, NULL, reset_engine_set, "%llu\n");

static int reset_set(void *data, u64 unused)
{
	struct tile *tile;

	for (tile = standin_tiles; tile < standin_tiles + STANDIN_TILES; tile++) {
		guard(mutex)(&tile->lock);
		unit_advance(tile);
		tile->rate = STANDIN_DEFAULT_RATE;
		tile->blocking = false;
		memset(tile->faults, 0, sizeof(tile->faults));
	}
	return 0;
}
DEFINE_DEBUGFS_ATTRIBUTE(reset_fops, NULL, reset_set, "%llu\n");

static void add_calls(struct tile *tile, struct dentry *parent)
{
	enum standin_call call;

	for (call = 0; call < STANDIN_CALLS; call++) {
		struct dentry *dir = debugfs_create_dir(standin_call_name(call), parent);

		debugfs_create_u32("errno", 0600, dir, &tile->faults[call].error);
		debugfs_create_u32("nth", 0600, dir, &tile->faults[call].nth);
		debugfs_create_u64("count", 0400, dir, &tile->faults[call].count);
	}
}

static void add_tile(struct tile *tile)
{
	struct dentry *dir;
	char name[16];

	snprintf(name, sizeof(name), "tile%u", tile->index);
	dir = debugfs_create_dir(name, folder);
	debugfs_create_file_unsafe("rate", 0200, dir, tile, &rate_fops);
	debugfs_create_file_unsafe("burst", 0200, dir, tile, &burst_fops);
	debugfs_create_file_unsafe("overflow", 0200, dir, tile, &overflow_fops);
	debugfs_create_file_unsafe("reset_engine", 0200, dir, tile, &reset_engine_fops);
	debugfs_create_file_unsafe("produced", 0400, dir, tile, &produced_fops);
	debugfs_create_file_unsafe("dropped", 0400, dir, tile, &dropped_fops);
	debugfs_create_file_unsafe("unread", 0400, dir, tile, &unread_fops);
	debugfs_create_file_unsafe("open", 0400, dir, tile, &open_fops);
	debugfs_create_file_unsafe("enabled", 0400, dir, tile, &enabled_fops);
	debugfs_create_u32("period", 0400, dir, &tile->period_cycles);
	debugfs_create_u32("blocking", 0600, dir, &tile->blocking);
	standin_oa_add_controls(tile, dir);
	add_calls(tile, debugfs_create_dir("calls", dir));
}

void standin_controls_init(void)
{
	u32 i;

	for (i = 0; i < STANDIN_TILES; i++) {
		mutex_init(&standin_tiles[i].lock);
		standin_tiles[i].index = i;
	}
	reset_set(NULL, 0);
	folder = debugfs_create_dir(STANDIN_DEBUGFS, NULL);
	debugfs_create_file_unsafe("reset", 0200, folder, NULL, &reset_fops);
	for (i = 0; i < standin_tile_count; i++)
		add_tile(&standin_tiles[i]);
}

void standin_controls_exit(void)
{
	debugfs_remove(folder);
}
