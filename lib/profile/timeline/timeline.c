// SPDX-License-Identifier: MIT
/*
 * A profile over time. A bin is at first as wide as a slice. The length of the captures is unknown
 * while they are read, so the width doubles whenever there would be too many bins or cells.
 *
 * With scopes, the samples are kept twice: by leaf and by kernel. The cells of the leaves are more,
 * so their bins widen on their own, and those of the kernels and the series stay narrow.
 */
#include "base/util.h"
#include "profile/causes/causes.h"
#include "profile/profile.h"
#include "profile/sum.h"

/* Beyond this many cells, bins get wider, down to MIN_BINS. It bounds memory, and a page's size. */
#define MAX_CELLS 200000
#define MIN_BINS 8
/* If the widest bins still have this many, the scopes become fewer. */
#define MAX_WIDEST_CELLS 500000
/* With scopes, these two do for the values of the series what the first two do for cells. */
#define MAX_VALUES 300000
#define MIN_SERIES_BINS 256

static int compare_cells(const void *left, const void *right)
{
	const struct gputap_cell *a = left, *b = right;
	const int order = ORDER(a->bin, b->bin) ?: ORDER(a->node, b->node);

	return order ?: ORDER(a->scope, b->scope) ?: ORDER(a->cause, b->cause);
}

static int add_cell(void *sum, void *item)
{
	struct gputap_cell *total = sum;
	const struct gputap_cell *cell = item;

	total->samples += cell->samples;
	sum_stalls(total->counts, cell->counts, GPUTAP_STALL_COUNTS);
	return 0;
}

/* Returns the number of cells that are left. */
static size_t sum_cells(struct cell_list *list)
{
	static const struct sum_ops ops = { .item_bytes = sizeof(struct gputap_cell),
					    .compare = compare_cells,
					    .add = add_cell };

	sum_equal_items(&list->cells, &ops);
	list->summed_count = vector_count(&list->cells);
	return list->summed_count;
}

static void halve_bins(struct cell_list *list)
{
	struct gputap_cell *cell;

	vector_for_each(cell, &list->cells)
		cell->bin /= 2;
}

static void double_bin_width(struct gputap_profile *profile)
{
	struct timeline *timeline = &profile->timeline;

	if (timeline->leaf_shift)
		timeline->leaf_shift--;
	else
		halve_bins(&timeline->leaves);
	halve_bins(&timeline->kernels);
	series_halve_bins(timeline);
	profile->info.bin_ns *= 2;
	profile->info.bin_count = howmany(profile->info.bin_count, 2);
}

static void renumber_scopes(struct cell_list *list, const uint32_t *moves)
{
	struct gputap_cell *cell;

	vector_for_each(cell, &list->cells)
		cell->scope = moves[cell->scope];
	sum_cells(list);
}

/* Returns as scopes_reduce(). */
static int reduce_scopes(struct gputap_profile *profile)
{
	struct vector moves = {};
	const int result = scopes_reduce(profile, &moves);

	if (result > 0) {
		renumber_scopes(&profile->timeline.leaves, vector_items(&moves));
		renumber_scopes(&profile->timeline.kernels, vector_items(&moves));
	}
	vector_free(&moves);
	return result;
}

static int compact_leaves(struct gputap_profile *profile)
{
	/* With a leaf for each kernel only, cells are few for each bin, and the caller's limit will do. */
	const bool has_limit = !(profile->opts.flags & GPUTAP_PROFILE_KERNEL_STACKS);
	struct timeline *timeline = &profile->timeline;
	int result = has_scopes(profile);

	while (sum_cells(&timeline->leaves) > MAX_CELLS && has_limit &&
	       profile->info.bin_count > (size_t)MIN_BINS << timeline->leaf_shift) {
		if (has_scopes(profile)) {
			halve_bins(&timeline->leaves);
			timeline->leaf_shift++;
		} else {
			double_bin_width(profile);
		}
	}
	while (result > 0 && timeline->leaves.summed_count > MAX_WIDEST_CELLS)
		result = reduce_scopes(profile);
	return MIN(result, 0);
}

static void compact_kernels(struct gputap_profile *profile)
{
	while (sum_cells(&profile->timeline.kernels) > MAX_CELLS &&
	       profile->info.bin_count > MIN_BINS)
		double_bin_width(profile);
}

static bool is_too_many(const struct gputap_profile *profile, uint64_t bin_count)
{
	return bin_count > profile->opts.max_bins ||
	       (has_scopes(profile) && bin_count > MIN_SERIES_BINS &&
		bin_count * profile->timeline.series_count > MAX_VALUES);
}

/* The bin of what ends at @ns on the clock of @seen. The timeline grows to include it. */
static uint32_t bin_ending(struct gputap_profile *profile, const struct gputap_observation *seen,
			   uint64_t ns)
{
	const uint64_t last_ns = MAX(time_since_start(seen->clock_offset, ns), 1) - 1;
	struct gputap_profile_info *info = &profile->info;
	uint32_t bin = 0;

	if (info->bin_ns && profile->timeline.slice_ns) {
		while (is_too_many(profile, last_ns / info->bin_ns + 1))
			double_bin_width(profile);
		bin = last_ns / info->bin_ns;
	}
	info->bin_count = MAX(info->bin_count, (size_t)bin + 1);
	return bin;
}

/* The rows of a slice go by IP, so neighbours often have the same cell. */
static int append_cell(struct cell_list *list, struct gputap_cell *cell)
{
	struct gputap_cell *last = vector_at(&list->cells, vector_count(&list->cells) - 1);

	return last && !compare_cells(last, cell) ? add_cell(last, cell) :
						    vector_push(&list->cells, cell);
}

static int add_kernel_cell(struct gputap_profile *profile, struct gputap_cell cell, uint32_t bin)
{
	const struct gputap_node *node = gputap_profile_node(profile, cell.node);

	while (node->parent && node->kind != GPUTAP_NODE_KERNEL)
		node = node->parent;
	cell.bin = bin;
	cell.node = node->index;
	cell.cause = GPUTAP_CAUSE_UNKNOWN;
	return append_cell(&profile->timeline.kernels, &cell);
}

static bool has_same_scope(const struct row *a, const struct row *b)
{
	return a->process == b->process && a->slice_phase.name == b->slice_phase.name &&
	       a->slice_phase.members == b->slice_phase.members;
}

/* Sets the scope and the cause of @cell, which has those of the row @before, unless that is NULL. */
static int classify(struct gputap_profile *profile, const struct row *row, const struct row *before,
		    struct gputap_cell *cell)
{
	const struct gputap_instruction *waiter = NULL;
	int err = 0;

	if (!before || !has_same_scope(row, before))
		err = scopes_find(profile, row, &cell->scope);
	if (!err && (profile->opts.flags & GPUTAP_PROFILE_CAUSES))
		err = causes_find_waiter(profile, row, &waiter);
	cell->cause = waiter ? waiter->waits_for : GPUTAP_CAUSE_UNKNOWN;
	return err;
}

static int add_cells(struct gputap_profile *profile, uint32_t bin)
{
	struct timeline *timeline = &profile->timeline;
	struct gputap_cell cell = { .bin = bin >> timeline->leaf_shift };
	const struct row *row, *before = NULL;
	int err;

	vector_for_each(row, &profile->slice_rows) {
		err = stacks_add(profile, row, &cell);
		if (!err && has_scopes(profile))
			err = classify(profile, row, before, &cell);
		if (!err && has_scopes(profile))
			err = add_kernel_cell(profile, cell, bin);
		if (!err)
			err = append_cell(&timeline->leaves, &cell);
		if (err)
			return err;
		before = row;
	}
	if (sum_is_due(&timeline->kernels.cells, timeline->kernels.summed_count, MAX_CELLS / 2))
		compact_kernels(profile);
	if (sum_is_due(&timeline->leaves.cells, timeline->leaves.summed_count, MAX_CELLS / 2))
		return compact_leaves(profile);
	return 0;
}

/* As annotations_add(), for times on the clock of @seen. */
static int annotate_item(struct gputap_profile *profile, const struct gputap_observation *seen,
			 struct gputap_annotation annotation)
{
	bin_ending(profile, seen, annotation.to_ns);
	annotation.from_ns = time_since_start(seen->clock_offset, annotation.from_ns);
	annotation.to_ns = time_since_start(seen->clock_offset, annotation.to_ns);
	return annotations_add(profile, &annotation);
}

static int add_slice(struct gputap_profile *profile, const struct gputap_observation *seen,
		     const struct gputap_profile_counts *loss, uint64_t ns)
{
	const struct gputap_slice *slice = seen->item->slice;
	const struct gputap_annotation annotation = {
		.kind = GPUTAP_ANNOTATION_LOSS,
		.from_ns = slice->from_ns,
		.to_ns = slice->to_ns,
		.lost_records = loss->lost_records,
		.hardware_overflows = loss->hardware_overflows,
		.host = seen->item->stream->host,
		.device = seen->item->stream->info->device.text,
	};
	int err = 0;

	if (loss->lost_records || loss->hardware_overflows)
		err = annotate_item(profile, seen, annotation);
	if (err || !slice->records)
		return err;
	if (seen->item->stream->info->unit == GPUTAP_UNIT_OA)
		return series_add_oa_slice(profile, seen, bin_ending(profile, seen, ns));
	return add_cells(profile, bin_ending(profile, seen, ns));
}

int timeline_add(struct gputap_profile *profile, const struct gputap_observation *seen,
		 const struct gputap_profile_counts *loss, uint64_t slice_time_ns)
{
	const struct gputap_item *item = seen->item;

	if (item->slice)
		return add_slice(profile, seen, loss, slice_time_ns);
	if (item->reading)
		return series_add_reading(profile, item->reading,
					  bin_ending(profile, seen, item->reading->to_ns));
	if (item->gap)
		return annotate_item(profile, seen,
				     (struct gputap_annotation){
					     .kind = GPUTAP_ANNOTATION_GAP,
					     .from_ns = item->gap->from_ns,
					     .to_ns = item->gap->to_ns,
					     .text = item->gap->cause,
					     .host = item->gap->host,
					     .device = item->gap->device.text });
	if (item->event && item->event->kind == GPUTAP_EVENT_MARK)
		return annotate_item(profile, seen,
				     (struct gputap_annotation){ .kind = GPUTAP_ANNOTATION_PHASE,
								 .from_ns = item->event->to_ns,
								 .to_ns = item->event->to_ns,
								 .text = item->event->text });
	if (item->info) {
		profile->timeline.slice_ns = item->info->slice_ns;
		if (!profile->info.bin_ns)
			profile->info.bin_ns = item->info->slice_ns;
	}
	return 0;
}

static int sum_bins(struct timeline *timeline, const struct cell_list *list, size_t bin_count)
{
	const int err = vector_resize(&timeline->bins, bin_count, sizeof(struct gputap_cell));
	struct gputap_cell *bins = vector_items(&timeline->bins), *cell;
	size_t i;

	if (err)
		return err;
	for (i = 0; i < bin_count; i++)
		bins[i] = (struct gputap_cell){ .bin = i };
	vector_for_each(cell, &list->cells)
		add_cell(&bins[cell->bin], cell);
	return 0;
}

int timeline_finish(struct gputap_profile *profile)
{
	struct gputap_profile_info *info = &profile->info;
	struct timeline *timeline = &profile->timeline;
	int err;

	while (is_too_many(profile, info->bin_count))
		double_bin_width(profile);
	compact_kernels(profile);
	err = compact_leaves(profile);
	info->bin_count = MAX(info->bin_count, 1);
	info->leaf_bin_ns = info->bin_ns << timeline->leaf_shift;
	if (!err)
		err = sum_bins(timeline,
			       has_scopes(profile) ? &timeline->kernels : &timeline->leaves,
			       info->bin_count);
	if (!err)
		err = series_finish(profile);
	if (!err && has_scopes(profile))
		err = annotations_list_phases(profile);
	return err;
}

void timeline_free(struct timeline *timeline)
{
	vector_free(&timeline->annotations);
	vector_free(&timeline->phase_spans);
	vector_free(&timeline->scopes);
	map_free(&timeline->scope_set, NULL);
	map_free(&timeline->texts, NULL);
	vector_free(&timeline->bins);
	vector_free(&timeline->leaves.cells);
	vector_free(&timeline->kernels.cells);
	series_free(timeline);
}

const struct gputap_cell *gputap_profile_cell(const struct gputap_profile *profile, size_t index)
{
	return vector_at(&profile->timeline.leaves.cells, index);
}

const struct gputap_cell *gputap_profile_kernel_cell(const struct gputap_profile *profile,
						     size_t index)
{
	return vector_at(&profile->timeline.kernels.cells, index);
}

const struct gputap_cell *gputap_profile_bin(const struct gputap_profile *profile, size_t bin)
{
	return vector_at(&profile->timeline.bins, bin);
}
