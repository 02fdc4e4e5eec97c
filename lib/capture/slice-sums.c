// SPDX-License-Identifier: MIT
/* Packs batches of stall records and sums them, on several threads if they are large. */
#include <sched.h>

#include "base/error.h"
#include "base/together.h"
#include "base/util.h"
#include "capture/slice-sums.h"

/* To pack and sum so many takes about twenty times as long as to start a thread. */
#define MIN_PART_RECORDS (128UL << 10)

/* One step of the pipeline: to sum the committed batch, and to pack another. */
struct step {
	const struct stall_pipeline *pipeline;
	struct stall_packing packings[MAX_BATCH_PARTS];
	int errors[MAX_BATCH_PARTS];
};

static size_t count_parts(size_t records)
{
	const size_t parts = MIN(records / MIN_PART_RECORDS, MAX_BATCH_PARTS);
	cpu_set_t allowed;

	if (parts < 2)
		return 1;
	/* This fails only if the machine has more CPUs than the set can hold. */
	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		return parts;
	return MIN(parts, (size_t)CPU_COUNT(&allowed));
}

static void run_part(void *context, size_t i)
{
	struct step *step = context;
	const struct packed_batch *committed = &step->pipeline->committed;

	if (i >= committed->part_count) {
		stall_pack_records(step->packings[i]);
		return;
	}
	step->errors[i] = stall_sum_packed(&step->pipeline->destination->tables[i],
					   vector_items(&committed->bytes[i]),
					   committed->records[i], step->packings[i]);
}

/* The first @packing_count of the step's packings have records. */
static int run_step(struct stall_pipeline *pipeline, struct step *step, size_t packing_count)
{
	const size_t count = MAX(packing_count, pipeline->committed.part_count);
	size_t i;

	step->pipeline = pipeline;
	run_together(run_part, step, count);
	pipeline->committed.part_count = 0;
	for (i = 0; i < count; i++)
		if (step->errors[i])
			return stall_table_explain(step->errors[i]);
	return 0;
}

int stall_pipeline_stage(struct stall_pipeline *pipeline, const struct stall_layout *layout,
			 const void *data, size_t records)
{
	struct packed_batch *staged = &pipeline->staged;
	const unsigned char *from = data;
	struct step step = {};
	size_t i;

	staged->layout = layout;
	staged->part_count = records ? count_parts(records) : 0;
	for (i = 0; i < staged->part_count; i++) {
		const size_t share = records / (staged->part_count - i);
		int err = vector_resize(&staged->bytes[i], stall_packed_size(layout, share), 1);

		if (err)
			return err;
		staged->records[i] = share;
		step.packings[i] = (struct stall_packing){ from, vector_items(&staged->bytes[i]),
							   share, layout->packed_bytes };
		from += share * GPUTAP_STALL_RECORD_BYTES;
		records -= share;
	}
	return run_step(pipeline, &step, staged->part_count);
}

int stall_pipeline_commit(struct stall_pipeline *pipeline, struct slice_sums *sums)
{
	const struct packed_batch batch = pipeline->staged;

	for (; sums->table_count < batch.part_count; sums->table_count++)
		if (stall_table_init(&sums->tables[sums->table_count], batch.layout))
			return gputap_fail_memory();
	/* The staging has emptied the committed batch, whose memory can now serve the next. */
	pipeline->staged = pipeline->committed;
	pipeline->committed = batch;
	pipeline->destination = sums;
	return 0;
}

int stall_pipeline_get_rows(struct stall_pipeline *pipeline, struct slice_sums *sums,
			    const struct gputap_stall_row **rows, size_t *count)
{
	struct stall_table *all = &sums->tables[0];
	struct step step = {};
	size_t i;
	int err;

	err = pipeline->destination == sums ? run_step(pipeline, &step, 0) : 0;
	for (i = 1; i < sums->table_count && !err; i++)
		err = stall_table_explain(stall_table_merge(all, &sums->tables[i]));
	if (err)
		return err;
	if (sums->table_count)
		stall_table_sort(all);
	*rows = all->rows;
	*count = all->row_count;
	return 0;
}

void stall_pipeline_free(struct stall_pipeline *pipeline)
{
	size_t i;

	for (i = 0; i < MAX_BATCH_PARTS; i++) {
		vector_free(&pipeline->staged.bytes[i]);
		vector_free(&pipeline->committed.bytes[i]);
	}
}

void slice_sums_clear(struct slice_sums *sums)
{
	size_t i;

	for (i = 0; i < sums->table_count; i++)
		stall_table_clear(&sums->tables[i]);
}

void slice_sums_free(struct slice_sums *sums)
{
	size_t i;

	for (i = 0; i < sums->table_count; i++)
		stall_table_free(&sums->tables[i]);
}
