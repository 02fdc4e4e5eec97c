// SPDX-License-Identifier: MIT
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/quantity.h"
#include "util/timeline.h"

/* More would make a page slow to open, so time gets coarser. */
#define MAX_CELLS 200000
#define MIN_BINS 8
#define MAX_INCIDENTS 10000

static int compare_cells(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;

	return ORDER(a->bin, b->bin) ?: ORDER(a->node, b->node);
}

static void join_cells(struct timeline *t)
{
	size_t kept = 0, i, stall;

	if (t->cell_count)
		qsort(t->cells, t->cell_count, sizeof(*t->cells), compare_cells);
	for (i = 0; i < t->cell_count; i++) {
		if (!kept || compare_cells(&t->cells[kept - 1], &t->cells[i])) {
			t->cells[kept++] = t->cells[i];
			continue;
		}
		for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++)
			t->cells[kept - 1].counts[stall] += t->cells[i].counts[stall];
	}
	t->cell_count = kept;
	t->joined_count = kept;
}

static void widen(struct timeline *t)
{
	size_t i;

	for (i = 0; i < t->cell_count; i++)
		t->cells[i].bin /= 2;
	gauges_widen(t);
	t->bin_ns *= 2;
	t->bins = howmany(t->bins, 2);
}

void timeline_finish(struct timeline *t)
{
	for (join_cells(t); !t->kernels_only && t->cell_count > MAX_CELLS && t->bins > MIN_BINS;
	     join_cells(t))
		widen(t);
}

static uint64_t since_start(const struct gputap_observation *seen, uint64_t ns)
{
	return MAX((int64_t)(ns + seen->clock_offset), 0);
}

static uint32_t bin_at(struct timeline *t, uint64_t ns)
{
	uint32_t bin = 0;

	while (t->bin_ns && ns / t->bin_ns >= t->max_bins)
		widen(t);
	if (t->bin_ns)
		bin = ns / t->bin_ns;
	t->bins = MAX(t->bins, bin + 1);
	return bin;
}

/* Slices lie on a grid of their host's clock. Taking its middles gives each bin as many. */
static uint32_t bin_of_slice(struct timeline *t, const struct gputap_observation *seen)
{
	const uint64_t ns = seen->item->slice->from_ns;

	return bin_at(t,
		      t->slice_ns ? since_start(seen, ns - ns % t->slice_ns + t->slice_ns / 2) : 0);
}

static void add_cells(struct timeline *t, const struct gputap_observation *seen, uint32_t bin)
{
	size_t i;

	for (i = 0; i < seen->row_count; i++) {
		const struct node *node = stacks_add(&t->stacks, &seen->rows[i]);
		struct cell *cell;

		while (node && node->parent && t->kernels_only)
			node = node->parent;
		if (!node)
			continue;
		t->cells = cli_grow(t->cells, t->cell_count, sizeof(*cell));
		cell = &t->cells[t->cell_count++];
		*cell = (struct cell){ .bin = bin, .node = node->index };
		memcpy(cell->counts, seen->rows[i].stalls.count, sizeof(cell->counts));
	}
	if (t->cell_count > 2 * t->joined_count + MAX_CELLS)
		timeline_finish(t);
}

/* Past the limit, the last one grows to cover the rest. */
static void add_incident(struct timeline *t, const struct gputap_observation *seen,
			 struct incident incident)
{
	incident.from_ns = since_start(seen, incident.from_ns);
	incident.to_ns = since_start(seen, incident.to_ns);
	bin_at(t, incident.to_ns);
	if (t->incident_count == MAX_INCIDENTS) {
		struct incident *last = &t->incidents[--t->incident_count];

		free(incident.text);
		free(last->text);
		incident = (struct incident){ MIN(last->from_ns, incident.from_ns),
					      MAX(last->to_ns, incident.to_ns),
					      xasprintf("more losses and marks than can be shown"),
					      false };
	}
	t->incidents = cli_grow(t->incidents, t->incident_count, sizeof(incident));
	t->incidents[t->incident_count++] = incident;
}

static int observe_slice(struct timeline *t, const struct gputap_observation *seen)
{
	const struct gputap_slice *slice = seen->item->slice;

	if (slice->lost_records || slice->overflows)
		add_incident(t, seen,
			     (struct incident){
				     slice->from_ns, slice->to_ns,
				     xasprintf("%s records lost just before, %s hardware overflows",
					       format_count(slice->lost_records).text,
					       format_count(slice->overflows).text),
				     false });
	if (!slice->records)
		return 0;
	if (seen->item->stream->info->unit == GPUTAP_UNIT_OA)
		return gauges_add(t, seen, bin_of_slice(t, seen));
	add_cells(t, seen, bin_of_slice(t, seen));
	return 0;
}

static int observe(void *timeline, const struct gputap_observation *seen)
{
	const struct gputap_item *item = seen->item;
	struct timeline *t = timeline;

	if (item->info) {
		t->slice_ns = item->info->slice_ns;
		t->bin_ns = t->bin_ns ?: t->slice_ns;
	}
	if (item->gap)
		add_incident(t, seen,
			     (struct incident){ item->gap->from_ns, item->gap->to_ns,
						xasprintf("not sampled: %s", item->gap->cause),
						false });
	if (item->event && item->event->kind == GPUTAP_EVENT_MARK)
		add_incident(t, seen,
			     (struct incident){ item->event->to_ns, item->event->to_ns,
						xasprintf("%s", item->event->text), true });
	if (item->reading)
		return gauges_add(t, seen,
				  bin_at(t, since_start(seen, item->reading->from_ns / 2 +
								      item->reading->to_ns / 2)));
	return item->slice ? observe_slice(t, seen) : 0;
}

void timeline_attach(struct timeline *timeline, struct profile_request *request)
{
	timeline->stacks.request = request;
	request->opts.observe = observe;
	request->opts.context = timeline;
}

void timeline_free(struct timeline *t)
{
	while (t->incident_count)
		free(t->incidents[--t->incident_count].text);
	free(t->incidents);
	free(t->cells);
	gauges_free(t);
	stacks_free(&t->stacks);
}
