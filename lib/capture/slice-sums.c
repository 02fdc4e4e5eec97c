// SPDX-License-Identifier: MIT
#include <stdatomic.h>

#include "base/error.h"
#include "base/large-array.h"
#include "base/together.h"
#include "base/util.h"
#include "capture/slice-sums.h"

/* To sum so many takes about ten times as long as to start a thread. */
#define MIN_THREAD_RECORDS (128UL << 10)
/* A thread takes so many at a time. One that starts late, or shares its CPU, then simply takes fewer. */
#define PIECE_RECORDS (8UL << 10)
/* Only the first table grows beyond this, so that threads do not multiply the memory of many IPs. */
#define MAX_THREAD_IPS (128UL << 10)
/* Tables are prepared for a large program. */
#define PREPARED_IPS (32UL << 10)

struct shared_batch {
	struct slice_sums *sums;
	const unsigned char *data;
	unsigned char *packed;
	size_t records;
	atomic_size_t next; /* the first record that no thread has taken */
	int errors[MAX_SUM_THREADS];
};

static void sum_pieces(void *context, size_t thread)
{
	struct shared_batch *batch = context;
	struct stall_table *table = &batch->sums->tables[thread];
	int err = 0;

	while (!err && (!thread || table->ip_count <= MAX_THREAD_IPS)) {
		const size_t first = atomic_fetch_add(&batch->next, PIECE_RECORDS);

		if (first >= batch->records)
			break;
		err = stall_sum_records(table, batch->data + first * GPUTAP_STALL_RECORD_BYTES,
					MIN(batch->records - first, PIECE_RECORDS),
					batch->packed + first * table->layout->packed_bytes);
	}
	batch->errors[thread] = err;
}

/* Moves the sums of all tables to the first. */
static int gather(struct slice_sums *sums)
{
	size_t i;
	int err = 0;

	for (i = 1; i < sums->table_count && !err; i++)
		err = stall_table_drain(&sums->tables[i], stall_table_take, &sums->tables[0]);
	return err;
}

/* Takes the staged batch out of the sums that have it tentatively, if any do. */
static int withdraw(struct staged_stalls *staged)
{
	struct slice_sums *sums = staged->tentative;
	int err;

	if (!sums)
		return 0;
	staged->tentative = NULL;
	err = gather(sums);
	if (!err)
		stall_subtract_packed(&sums->tables[0], staged->packed, staged->records);
	return err;
}

/* Makes room for @bytes of packed records, and keeps those of the staged batch. */
static int reserve(struct staged_stalls *staged, size_t bytes)
{
	unsigned char *packed;

	if (bytes <= staged->capacity_bytes)
		return 0;
	bytes = MAX(bytes, 2 * staged->capacity_bytes);
	packed = allocate_large_array(bytes);
	if (!packed)
		return gputap_fail_memory();
	if (staged->packed)
		memcpy(packed, staged->packed, staged->capacity_bytes);
	free(staged->packed);
	staged->packed = packed;
	staged->capacity_bytes = bytes;
	return 0;
}

static size_t count_threads(size_t records)
{
	const size_t wanted = MIN(records / MIN_THREAD_RECORDS, MAX_SUM_THREADS);

	return wanted > 1 ? usable_cpus(wanted) : 1;
}

static int create_tables(struct slice_sums *sums, const struct stall_layout *layout, size_t count)
{
	for (; sums->table_count < count; sums->table_count++)
		if (stall_table_init(&sums->tables[sums->table_count], layout))
			return gputap_fail_memory();
	return 0;
}

int slice_sums_prepare(struct slice_sums *sums, struct staged_stalls *staged,
		       const struct stall_layout *layout, uint64_t max_records)
{
	const size_t records = MIN(max_records, MAX_SUM_THREADS * MIN_THREAD_RECORDS);
	const size_t touched = staged->capacity_bytes;
	size_t i;
	int err;

	if (records < 2 * MIN_THREAD_RECORDS)
		return 0;
	err = reserve(staged, records * layout->packed_bytes);
	if (err)
		return err;
	memset(staged->packed + touched, 0, staged->capacity_bytes - touched);
	err = create_tables(sums, layout, count_threads(records));
	for (i = 0; i < sums->table_count && !err; i++)
		err = stall_table_explain(stall_table_reserve(&sums->tables[i], PREPARED_IPS));
	return err;
}

int slice_sums_stage(struct slice_sums *sums, struct staged_stalls *staged,
		     const struct stall_layout *layout, const void *data, size_t records)
{
	struct shared_batch batch = { .sums = sums, .data = data, .records = records };
	const size_t threads = count_threads(records);
	size_t i;
	int err;

	err = withdraw(staged);
	if (!err)
		err = reserve(staged, records * layout->packed_bytes);
	if (!err)
		err = create_tables(sums, layout, threads);
	if (err)
		return err;

	staged->records = records;
	staged->tentative = records ? sums : NULL;
	batch.packed = staged->packed;
	run_together(sum_pieces, &batch, threads);
	for (i = 0; i < threads && !err; i++)
		err = batch.errors[i];
	return stall_table_explain(err);
}

int slice_sums_commit(struct slice_sums *sums, struct staged_stalls *staged)
{
	if (staged->tentative) {
		staged->tentative = NULL;
		return 0;
	}
	/* The slice has ended since the staging, and the batch begins the next. */
	return stall_table_explain(
		stall_sum_packed(&sums->tables[0], staged->packed, staged->records));
}

int slice_sums_collect(struct slice_sums *sums, struct staged_stalls *staged,
		       struct stall_table **table)
{
	*table = &sums->tables[0];
	return staged->tentative == sums ? withdraw(staged) : gather(sums);
}

void slice_sums_free(struct slice_sums *sums)
{
	size_t i;

	for (i = 0; i < sums->table_count; i++)
		stall_table_free(&sums->tables[i]);
	sums->table_count = 0;
}

void staged_stalls_free(struct staged_stalls *staged)
{
	free(staged->packed);
	*staged = (struct staged_stalls){};
}
