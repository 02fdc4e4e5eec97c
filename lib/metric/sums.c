// SPDX-License-Identifier: MIT
/* The public functions for stall records: layouts, sums by IP and the headers of tile chunks. */
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "base/util.h"
#include "decode/stall.h"

/* Loss flags are counted while their records are still in the cache. */
#define BLOCK_RECORDS 1024UL

struct gputap_sums {
	const struct stall_layout *layout;
	struct stall_table table;
	struct stall_loss loss;
};

static const char *const stall_names[GPUTAP_STALL_COUNTS] = {
	[GPUTAP_STALL_ACTIVE] = "active", [GPUTAP_STALL_TDR] = "tdr",
	[GPUTAP_STALL_OTHER] = "other",	  [GPUTAP_STALL_CONTROL] = "control",
	[GPUTAP_STALL_PIPE] = "pipe",	  [GPUTAP_STALL_SEND] = "send",
	[GPUTAP_STALL_DIST] = "dist",	  [GPUTAP_STALL_SBID] = "sbid",
	[GPUTAP_STALL_SYNC] = "sync",	  [GPUTAP_STALL_INST_FETCH] = "inst_fetch",
};

const char *gputap_stall_name(enum gputap_stall stall)
{
	return (unsigned int)stall < GPUTAP_STALL_COUNTS ? stall_names[stall] : NULL;
}

const char *gputap_layout_name(enum gputap_layout layout)
{
	const struct stall_layout *found = stall_layout_get(layout);

	return found ? found->name : NULL;
}

int gputap_layout_parse(const char *name, enum gputap_layout *layout)
{
	enum gputap_layout each;

	if (!name || !layout)
		return gputap_fail_null();

	for (each = GPUTAP_LAYOUT_PVC; gputap_layout_name(each); each++) {
		if (!strcasecmp(name, gputap_layout_name(each))) {
			*layout = each;
			return 0;
		}
	}
	return gputap_fail(-EINVAL,
			   "unknown stall layout '%s'; use pvc, xe2 (also for Xe3) or xe3p", name);
}

int gputap_layout_has(enum gputap_layout layout, enum gputap_stall stall)
{
	const struct stall_layout *found = stall_layout_get(layout);
	unsigned int i;

	for (i = 0; found && i < found->counts; i++)
		if (found->order[i] == stall)
			return 1;
	return 0;
}

static int add_message(int err)
{
	switch (err) {
	case 0:
		return 0;
	case -E2BIG:
		return gputap_fail(
			err,
			"more than %u distinct IPs, which no real program has; check that these are stall records, and their layout",
			GPUTAP_MAX_IPS);
	case -EOVERFLOW:
		return gputap_fail(err, "a sum of stall counts passes 64 bits");
	default:
		return gputap_fail_memory();
	}
}

static int check_layout(enum gputap_layout layout)
{
	if (!stall_layout_get(layout))
		return gputap_fail(-EINVAL, "unknown stall layout %u", layout);
	return 0;
}

static int check_records(const void *data, size_t bytes)
{
	if (bytes && !data)
		return gputap_fail_null();
	if (bytes % GPUTAP_STALL_RECORD_BYTES)
		return gputap_fail(-EINVAL, "%zu bytes are not whole stall records of %d bytes",
				   bytes, GPUTAP_STALL_RECORD_BYTES);
	return 0;
}

int gputap_stall_accumulate(enum gputap_layout layout, const void *data, size_t bytes,
			    uint64_t count[GPUTAP_STALL_SLOTS])
{
	if (!count)
		return gputap_fail_null();
	if (check_layout(layout))
		return -EINVAL;
	if (check_records(data, bytes))
		return -EINVAL;

	stall_total_records(stall_layout_get(layout), data, bytes / GPUTAP_STALL_RECORD_BYTES,
			    count);
	return 0;
}

int gputap_sums_create(enum gputap_layout layout, struct gputap_sums **sums)
{
	struct gputap_sums *created;
	uint64_t seed;

	if (!sums)
		return gputap_fail_null();
	if (check_layout(layout))
		return -EINVAL;

	created = calloc(1, sizeof(*created));
	if (!created)
		return gputap_fail_memory();
	created->layout = stall_layout_get(layout);

	random_bytes(&seed, sizeof(seed));
	if (stall_table_init(&created->table, created->layout, seed)) {
		gputap_sums_destroy(created);
		return gputap_fail_memory();
	}
	*sums = created;
	return 0;
}

void gputap_sums_destroy(struct gputap_sums *sums)
{
	if (sums)
		stall_table_free(&sums->table);
	free(sums);
}

void gputap_sums_reset(struct gputap_sums *sums)
{
	stall_table_clear(&sums->table);
	sums->loss = (struct stall_loss){};
}

int gputap_sums_add_records(struct gputap_sums *sums, const void *data, size_t bytes)
{
	size_t records = bytes / GPUTAP_STALL_RECORD_BYTES, at, step;
	int err = 0;

	if (!sums)
		return gputap_fail_null();
	if (check_records(data, bytes))
		return -EINVAL;
	if (!sums->layout->flags_loss)
		return add_message(stall_sum_records(&sums->table, data, records));

	for (at = 0; at < records && !err; at += step) {
		const char *block = (const char *)data + at * GPUTAP_STALL_RECORD_BYTES;

		step = MIN(records - at, BLOCK_RECORDS);
		err = stall_sum_records(&sums->table, block, step);
		stall_count_loss(&sums->loss, block, step);
	}
	return add_message(err);
}

int gputap_sums_add_rows(struct gputap_sums *sums, const struct gputap_stall_row *rows,
			 size_t count)
{
	if (!sums || (count && !rows))
		return gputap_fail_null();

	return add_message(stall_table_add_rows(&sums->table, rows, count));
}

int gputap_sums_merge(struct gputap_sums *sums, const struct gputap_sums *from)
{
	if (!sums || !from)
		return gputap_fail_null();

	sums->loss.overflows += from->loss.overflows;
	return add_message(stall_table_merge(&sums->table, &from->table));
}

const struct gputap_stall_row *gputap_sums_rows(struct gputap_sums *sums, size_t *count)
{
	stall_table_sort(&sums->table);
	*count = sums->table.row_count;
	return sums->table.rows;
}

uint64_t gputap_sums_overflows(const struct gputap_sums *sums)
{
	return sums->loss.overflows;
}

int gputap_chunk_check(const struct gputap_chunk_header *header, uint32_t tiles,
		       uint32_t record_bytes)
{
	if (!header || !record_bytes)
		return gputap_fail_null();
	if (header->magic != GPUTAP_CHUNK_MAGIC)
		return gputap_fail(-EINVAL, "a chunk begins with %#x, not with %#x", header->magic,
				   GPUTAP_CHUNK_MAGIC);
	if (header->tile >= tiles)
		return gputap_fail(-EINVAL, "a chunk names tile %u, but there are at most %u tiles",
				   header->tile, tiles);
	if (header->bytes % record_bytes)
		return gputap_fail(-EINVAL, "a chunk of %u bytes is not whole records of %u bytes",
				   header->bytes, record_bytes);
	return 0;
}
