// SPDX-License-Identifier: MIT
/* The public functions for stall records: layouts, sums by IP and the headers of tile chunks. */
#include <stdlib.h>
#include <strings.h>

#include "base/error.h"
#include "base/util.h"
#include "decode/stall.h"

struct gputap_sums {
	struct stall_table table;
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

	if (!sums)
		return gputap_fail_null();
	if (check_layout(layout))
		return -EINVAL;

	created = calloc(1, sizeof(*created));
	if (!created)
		return gputap_fail_memory();
	if (stall_table_init(&created->table, stall_layout_get(layout))) {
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
}

int gputap_sums_add_records(struct gputap_sums *sums, const void *data, size_t bytes)
{
	if (!sums)
		return gputap_fail_null();
	if (check_records(data, bytes))
		return -EINVAL;

	return stall_table_explain(
		stall_sum_records(&sums->table, data, bytes / GPUTAP_STALL_RECORD_BYTES, NULL));
}

int gputap_sums_add_rows(struct gputap_sums *sums, const struct gputap_stall_row *rows,
			 size_t count)
{
	if (!sums || (count && !rows))
		return gputap_fail_null();

	return stall_table_explain(stall_table_add_rows(&sums->table, rows, count));
}

int gputap_sums_merge(struct gputap_sums *sums, const struct gputap_sums *from)
{
	if (!sums || !from)
		return gputap_fail_null();

	return stall_table_explain(stall_table_merge(&sums->table, &from->table));
}

const struct gputap_stall_row *gputap_sums_rows(struct gputap_sums *sums, size_t *count)
{
	stall_table_sort(&sums->table);
	*count = sums->table.row_count;
	return sums->table.rows;
}

uint64_t gputap_sums_overflows(const struct gputap_sums *sums)
{
	return sums->table.loss.overflows;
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
