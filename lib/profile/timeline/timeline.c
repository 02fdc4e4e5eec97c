// SPDX-License-Identifier: MIT
/*
 * A profile over time. A bin is at first as wide as a slice. The length of the captures is unknown
 * while they are read, so the width doubles whenever there would be too many bins or cells.
 */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/util.h"
#include "profile/profile.h"
#include "profile/sum.h"

/* Beyond this many cells, bins get wider, down to MIN_BINS. It bounds memory, and a page's size. */
#define MAX_CELLS 200000
#define MIN_BINS 8
#define MAX_ANNOTATIONS 10000

static int compare_cells(const void *left, const void *right)
{
	const struct gputap_cell *a = left, *b = right;

	return ORDER(a->bin, b->bin) ?: ORDER(a->node, b->node);
}

static int add_cell(void *sum, void *item)
{
	struct gputap_cell *total = sum;
	const struct gputap_cell *cell = item;

	total->samples += cell->samples;
	sum_stalls(total->counts, cell->counts, GPUTAP_STALL_COUNTS);
	return 0;
}

static void double_bin_width(struct gputap_profile *profile)
{
	struct gputap_cell *cell;

	vector_for_each(cell, &profile->timeline.cells)
		cell->bin /= 2;
	series_halve_bins(&profile->timeline);
	profile->info.bin_ns *= 2;
	profile->info.bin_count = howmany(profile->info.bin_count, 2);
}

/* With a leaf for each kernel only, cells are few for each bin, and the caller's limit will do. */
static bool has_too_many_cells(const struct gputap_profile *profile)
{
	return !(profile->opts.flags & GPUTAP_PROFILE_KERNEL_STACKS) &&
	       vector_count(&profile->timeline.cells) > MAX_CELLS &&
	       profile->info.bin_count > MIN_BINS;
}

static int compact_cells(struct gputap_profile *profile)
{
	static const struct sum_ops ops = { .item_bytes = sizeof(struct gputap_cell),
					    .compare = compare_cells,
					    .add = add_cell };
	struct timeline *timeline = &profile->timeline;
	int err = sum_equal_items(&timeline->cells, &ops);

	while (!err && has_too_many_cells(profile)) {
		double_bin_width(profile);
		err = sum_equal_items(&timeline->cells, &ops);
	}
	timeline->summed_cells = vector_count(&timeline->cells);
	return err;
}

/* The bin of a time since the start. The timeline grows to include it. */
static uint32_t bin_at(struct gputap_profile *profile, uint64_t ns)
{
	struct gputap_profile_info *info = &profile->info;
	uint32_t bin = 0;

	while (info->bin_ns && ns / info->bin_ns >= profile->opts.max_bins)
		double_bin_width(profile);
	if (info->bin_ns)
		bin = ns / info->bin_ns;
	info->bin_count = MAX(info->bin_count, (size_t)bin + 1);
	return bin;
}

/*
 * Slices lie on a grid of their host's clock, which is not aligned with the bins. The middle of a
 * slice's place on that grid decides, so that each bin gets equally many slices.
 */
static uint32_t bin_of_slice(struct gputap_profile *profile, const struct gputap_observation *seen)
{
	const uint64_t slice_ns = profile->timeline.slice_ns;
	const uint64_t ns = seen->item->slice->from_ns;

	if (!slice_ns)
		return bin_at(profile, 0);
	return bin_at(profile,
		      time_since_start(seen->clock_offset, ns - ns % slice_ns + slice_ns / 2));
}

static int add_cells(struct gputap_profile *profile, uint32_t bin)
{
	struct timeline *timeline = &profile->timeline;
	struct gputap_cell cell = { .bin = bin };
	const struct row *row;
	int err;

	vector_for_each(row, &profile->slice_rows) {
		err = stacks_add(profile, row, &cell);
		if (!err)
			err = vector_push(&timeline->cells, &cell);
		if (err)
			return err;
	}
	if (sum_is_due(&timeline->cells, timeline->summed_cells, MAX_CELLS / 2))
		return compact_cells(profile);
	return 0;
}

int timeline_annotate(struct gputap_profile *profile, const struct gputap_annotation *annotation)
{
	struct vector *annotations = &profile->timeline.annotations;
	struct gputap_annotation *last = vector_at(annotations, MAX_ANNOTATIONS - 1);
	struct gputap_annotation copy = *annotation;
	char *text;
	int err;

	if (last) {
		last->kind = GPUTAP_ANNOTATION_MORE;
		last->from_ns = MIN(last->from_ns, annotation->from_ns);
		last->to_ns = MAX(last->to_ns, annotation->to_ns);
		last->lost_records += annotation->lost_records;
		last->hardware_overflows += annotation->hardware_overflows;
		return 0;
	}
	text = strdup(annotation->text ?: "");
	if (!text)
		return gputap_fail_memory();
	copy.size = sizeof(copy);
	copy.text = text;
	err = vector_push(annotations, &copy);
	if (err)
		free(text);
	return err;
}

/* As timeline_annotate(), for times on the clock of @seen. */
static int annotate_item(struct gputap_profile *profile, const struct gputap_observation *seen,
			 struct gputap_annotation annotation)
{
	annotation.from_ns = time_since_start(seen->clock_offset, annotation.from_ns);
	annotation.to_ns = time_since_start(seen->clock_offset, annotation.to_ns);
	bin_at(profile, annotation.to_ns);
	return timeline_annotate(profile, &annotation);
}

static int add_slice(struct gputap_profile *profile, const struct gputap_observation *seen,
		     const struct gputap_profile_counts *loss)
{
	const struct gputap_slice *slice = seen->item->slice;
	const struct gputap_annotation annotation = {
		.kind = GPUTAP_ANNOTATION_LOSS,
		.from_ns = slice->from_ns,
		.to_ns = slice->to_ns,
		.lost_records = loss->lost_records,
		.hardware_overflows = loss->hardware_overflows,
	};
	int err = 0;

	if (loss->lost_records || loss->hardware_overflows)
		err = annotate_item(profile, seen, annotation);
	if (err || !slice->records)
		return err;
	if (seen->item->stream->info->unit == GPUTAP_UNIT_OA)
		return series_add_oa_slice(profile, seen, bin_of_slice(profile, seen));
	return add_cells(profile, bin_of_slice(profile, seen));
}

static int add_reading(struct gputap_profile *profile, const struct gputap_observation *seen)
{
	const struct gputap_capture_reading *reading = seen->item->reading;
	const uint64_t middle_ns = reading->from_ns / 2 + reading->to_ns / 2;
	const uint32_t bin = bin_at(profile, time_since_start(seen->clock_offset, middle_ns));

	return series_add_reading(profile, reading, bin);
}

int timeline_add(struct gputap_profile *profile, const struct gputap_observation *seen,
		 const struct gputap_profile_counts *loss)
{
	const struct gputap_item *item = seen->item;

	if (item->slice)
		return add_slice(profile, seen, loss);
	if (item->reading)
		return add_reading(profile, seen);
	if (item->gap)
		return annotate_item(profile, seen,
				     (struct gputap_annotation){ .kind = GPUTAP_ANNOTATION_GAP,
								 .from_ns = item->gap->from_ns,
								 .to_ns = item->gap->to_ns,
								 .text = item->gap->cause });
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

static int sum_bins(struct timeline *timeline, size_t bin_count)
{
	const int err = vector_resize(&timeline->bins, bin_count, sizeof(struct gputap_cell));
	struct gputap_cell *bins = vector_items(&timeline->bins), *cell;
	size_t i;

	if (err)
		return err;
	for (i = 0; i < bin_count; i++)
		bins[i] = (struct gputap_cell){ .bin = i };
	vector_for_each(cell, &timeline->cells)
		add_cell(&bins[cell->bin], cell);
	return 0;
}

int timeline_finish(struct gputap_profile *profile)
{
	int err = compact_cells(profile);

	profile->info.bin_count = MAX(profile->info.bin_count, 1);
	if (!err)
		err = sum_bins(&profile->timeline, profile->info.bin_count);
	if (!err)
		err = series_finish(profile);
	return err;
}

void timeline_free(struct timeline *timeline)
{
	struct gputap_annotation *annotation;

	vector_for_each(annotation, &timeline->annotations)
		free((char *)annotation->text);
	vector_free(&timeline->annotations);
	vector_free(&timeline->bins);
	vector_free(&timeline->cells);
	series_free(timeline);
}

const struct gputap_cell *gputap_profile_cell(const struct gputap_profile *profile, size_t index)
{
	return vector_at(&profile->timeline.cells, index);
}

const struct gputap_cell *gputap_profile_bin(const struct gputap_profile *profile, size_t bin)
{
	return vector_at(&profile->timeline.bins, bin);
}

const struct gputap_annotation *gputap_profile_annotation(const struct gputap_profile *profile,
							  size_t index)
{
	return vector_at(&profile->timeline.annotations, index);
}
