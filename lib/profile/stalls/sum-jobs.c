// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/together.h"
#include "base/util.h"
#include "capture/reader.h"
#include "profile/stalls/packed-rows.h"
#include "profile/stalls/sum-jobs.h"

/* Each thread has a hash table of several MiB, and more would only wait for the one that names rows. */
#define MAX_THREADS 8
/* With less work than this, a thread costs more than it saves. */
#define MIN_THREAD_BYTES (256UL << 10)
/* A smaller slice counts as this much, as it costs more time and memory than its bytes tell. */
#define MIN_SLICE_BYTES (8UL << 10)
/* A larger job has a slice of very many IPs. The caller's thread sums it, in parts. */
#define MAX_THREAD_JOB_BYTES (16UL << 20)

struct sum_worker {
	struct sum_workers *all;
	pthread_t thread;
	ZSTD_DCtx *zstd;
	struct vector plain;
	struct stall_table table; /* all zeros before the first job */
};

int sum_job_add(struct sum_job *job, const struct gputap_reader *reader)
{
	struct stored_slice slice = reader_stored_slice(reader);
	unsigned char *copy = malloc(slice.chunk.stored_bytes + 1);
	int err;

	if (!copy)
		return gputap_fail_memory();
	slice.chunk.stored = memcpy(copy, slice.chunk.stored, slice.chunk.stored_bytes);
	slice.chunk.fields = NULL;
	err = vector_push(&job->slices, &slice);
	if (err) {
		free(copy);
		return err;
	}
	job->layout = reader->item.stream->info->layout;
	job->bytes += MAX(MAX(slice.chunk.stored_bytes, slice.chunk.plain_bytes), MIN_SLICE_BYTES);
	return 0;
}

static bool is_huge(const struct sum_job *job)
{
	return job->bytes > MAX_THREAD_JOB_BYTES;
}

/* The table is empty between jobs, but keeps the IPs that recur. */
static int prepare_worker(struct sum_worker *worker, enum gputap_layout layout)
{
	if (!worker->zstd)
		worker->zstd = ZSTD_createDCtx();
	if (!worker->zstd)
		return gputap_fail_memory();
	if (!worker->table.slots && stall_table_init(&worker->table, NULL))
		return gputap_fail_memory();
	worker->table.layout = stall_layout_get(layout);
	return 0;
}

static int keep_sums(void *context, const struct stall_slot *slots, size_t count,
		     const struct gputap_stall_row *rows)
{
	struct sum_job *job = context;
	size_t i = vector_count(&job->sums);
	int err = vector_append(&job->sums, slots, count, sizeof(*slots));

	for (; i < vector_count(&job->sums) && !err; i++) {
		struct stall_slot *slot = vector_at(&job->sums, i);

		if (slot->row == STALL_NO_ROW)
			continue;
		err = vector_push(&job->spilled, &rows[slot->row]);
		slot->row = vector_count(&job->spilled) - 1;
	}
	return err;
}

static int do_job(struct sum_worker *worker, struct sum_job *job)
{
	int err = prepare_worker(worker, job->layout);
	const struct stored_slice *slice;

	vector_for_each(slice, &job->slices)
		if (!err)
			err = stored_slice_sum(slice, worker->zstd, &worker->plain, &worker->table);
	if (!err)
		err = vector_reserve(&job->sums, worker->table.ip_count, sizeof(struct stall_slot));
	if (!err)
		err = stall_table_drain(&worker->table, keep_sums, job);
	job->is_done = !err;
	if (err) {
		stall_table_free(&worker->table);
		vector_free(&job->sums);
		vector_free(&job->spilled);
	}
	return err;
}

static void *do_jobs(void *argument)
{
	struct sum_worker *worker = argument;
	struct sum_job *const *job;

	for (;;) {
		const size_t number = atomic_fetch_add(&worker->all->next, 1);

		job = vector_at(worker->all->jobs, number);
		if (!job)
			return NULL;
		if (!is_huge(*job))
			do_job(worker, *job);
	}
}

size_t sum_workers_count(struct sum_workers *workers)
{
	if (!workers->count)
		workers->count = usable_cpus(MAX_THREADS);
	return workers->count;
}

static int create_workers(struct sum_workers *workers)
{
	size_t i;

	if (workers->each)
		return 0;
	workers->each = calloc(sum_workers_count(workers), sizeof(*workers->each));
	if (!workers->each)
		return gputap_fail_memory();
	for (i = 0; i < workers->count; i++)
		workers->each[i].all = workers;
	return 0;
}

void sum_workers_start(struct sum_workers *workers, const struct vector *jobs)
{
	size_t wanted = MIN(sum_workers_count(workers), vector_count(jobs)), bytes = 0;
	struct sum_job *const *job;

	vector_for_each(job, jobs)
		bytes += (*job)->bytes;
	wanted = MIN(wanted, bytes / MIN_THREAD_BYTES);
	if (wanted < 2 || create_workers(workers))
		return;
	workers->jobs = jobs;
	atomic_store(&workers->next, 0);
	while (--wanted) {
		struct sum_worker *worker = &workers->each[1 + workers->started];

		workers->started += start_thread(&worker->thread, do_jobs, worker);
	}
}

static void join_threads(struct sum_workers *workers)
{
	for (; workers->started; workers->started--)
		pthread_join(workers->each[workers->started].thread, NULL);
}

void sum_workers_finish(struct sum_workers *workers)
{
	if (workers->started)
		do_jobs(&workers->each[0]);
	join_threads(workers);
}

void sum_workers_stop(struct sum_workers *workers)
{
	if (workers->started)
		atomic_store(&workers->next, vector_count(workers->jobs));
	join_threads(workers);
}

/* Adds a whole row for each slot to the vector @list. */
static int append_rows(void *list, const struct stall_slot *slots, size_t count,
		       const struct gputap_stall_row *rows)
{
	const size_t first = vector_count(list);
	const int err = vector_resize(list, first + count, sizeof(*rows));
	size_t i;

	for (i = 0; i < count && !err; i++)
		stall_slot_sums(&slots[i], rows, vector_at(list, first + i));
	return err;
}

/* Where the parts of a huge job go. */
struct part_taker {
	struct sum_workers *workers;
	sum_job_take_fn take;
	void *context;
};

/* Hands on what the caller's table has. */
static int end_part(const struct part_taker *taker)
{
	struct vector *rows = &taker->workers->rows;
	int err;

	vector_truncate(rows, 0);
	err = stall_table_drain(&taker->workers->each[0].table, append_rows, rows);
	return err ?: taker->take(taker->context, vector_items(rows), vector_count(rows));
}

static int add_to_part(void *context, const struct stall_slot *slots, size_t count,
		       const struct gputap_stall_row *rows)
{
	const struct part_taker *taker = context;
	struct stall_table *table = &taker->workers->each[0].table;
	const int err = stall_table_take(table, slots, count, rows);

	if (err || table->ip_count + STALL_BLOCK_SLOTS <= MAX_UNPACKED_IPS)
		return err;
	return end_part(taker);
}

static int do_job_in_parts(const struct sum_job *job, struct part_taker *taker)
{
	struct sum_worker *worker = &taker->workers->each[0];
	const struct stored_slice *slice;
	int err;

	/* Where a part ends must not depend on the IPs that earlier jobs left in the table. */
	stall_table_free(&worker->table);
	err = prepare_worker(worker, job->layout);
	vector_for_each(slice, &job->slices) {
		if (err)
			break;
		if (slice->raw)
			err = stored_slice_sum(slice, worker->zstd, &worker->plain, &worker->table);
		else
			err = stored_slice_read(slice, worker->zstd, &worker->plain, add_to_part,
						taker);
	}
	if (!err)
		err = end_part(taker);
	stall_table_free(&worker->table);
	return err;
}

int sum_job_rows(struct sum_job *job, struct sum_workers *workers, sum_job_take_fn take,
		 void *context)
{
	struct vector *rows = &workers->rows;
	int err = create_workers(workers);

	if (err)
		return err;
	if (is_huge(job))
		return do_job_in_parts(job, &(struct part_taker){ workers, take, context });
	vector_truncate(rows, 0);
	if (!job->is_done)
		err = do_job(workers->each, job);
	if (!err)
		err = append_rows(rows, vector_items(&job->sums), vector_count(&job->sums),
				  vector_items(&job->spilled));
	return err ?: take(context, vector_items(rows), vector_count(rows));
}

void sum_job_free(struct sum_job *job)
{
	const struct stored_slice *slice;

	vector_for_each(slice, &job->slices)
		free((void *)slice->chunk.stored);
	vector_free(&job->slices);
	vector_free(&job->sums);
	vector_free(&job->spilled);
}

void sum_workers_free(struct sum_workers *workers)
{
	size_t i;

	for (i = 0; workers->each && i < workers->count; i++) {
		ZSTD_freeDCtx(workers->each[i].zstd);
		vector_free(&workers->each[i].plain);
		stall_table_free(&workers->each[i].table);
	}
	free(workers->each);
	vector_free(&workers->rows);
	*workers = (struct sum_workers){};
}
