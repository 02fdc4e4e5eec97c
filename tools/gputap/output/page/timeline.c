// SPDX-License-Identifier: MIT
/* What the page has over time: the cells with their scopes, the series, the phases and the loss. */
#include <math.h>

#include "output/captions.h"
#include "output/page/lists.h"
#include "output/page/parts.h"
#include "output/totals.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/text.h"

/* The members by which the page filters something. */
static json_t *describe_owner(const char *host, const char *device,
			      const struct gputap_process *process)
{
	json_t *item = xalloc(json_object());

	set_member(item, "host", text_to_json(host));
	set_member(item, "device", text_to_json(device));
	if (process) {
		set_member(item, "pid", count_to_json(process->pid));
		set_member(item, "process",
			   take_text(process_caption(process->command, process->pid)));
	}
	return item;
}

size_t page_add_scope(struct page *page, const struct gputap_scope *scope)
{
	json_t *item = describe_owner(scope->host, scope->device, scope->process);
	json_t *scopes = json_object_get(page->data, "scopes"), *phases = add_list(item, "phases");
	uint32_t i;

	for (i = 0; i < scope->phase_count; i++)
		append_element(phases, text_to_json(scope->phases[i]));
	set_member(item, "hasTimes", json_boolean(scope->has_times));
	append_element(scopes, item);
	return json_array_size(scopes) - 1;
}

static void add_cell_key(struct numbers *numbers, const struct gputap_cell *cell)
{
	numbers_add(numbers, cell->bin);
	numbers_add(numbers, cell->node);
	numbers_add(numbers, cell->scope);
}

static void add_cells(struct page *page)
{
	const struct gputap_profile *profile = page->report->profile;
	const struct gputap_cell *cell;
	struct numbers numbers;
	size_t i, stall;

	numbers_open(&numbers);
	for (i = 0; (cell = gputap_profile_cell(profile, i)); i++) {
		add_cell_key(&numbers, cell);
		numbers_add(&numbers, cell->cause);
		for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++)
			numbers_add(&numbers, (int64_t)cell->counts[stall]);
	}
	numbers_close(&numbers, page->data, "cells");

	numbers_open(&numbers);
	for (i = 0; (cell = gputap_profile_kernel_cell(profile, i)); i++) {
		add_cell_key(&numbers, cell);
		numbers_add(&numbers, (int64_t)cell->samples);
	}
	numbers_close(&numbers, page->data, "kernelCells");
}

static void add_series(void *context, const struct gputap_series *series)
{
	json_t *item = describe_owner(series->host, series->device, NULL);
	json_t *values = add_list(item, "values");
	const struct page *page = context;
	size_t bin;

	for (bin = 0; bin < page->report->info->bin_count; bin++) {
		const double value = series->values[bin];

		append_element(values, isnan(value) ? json_null() : json_real(value));
	}
	set_member(item, "name", text_to_json(series->name));
	set_member(item, "unit", text_to_json(series->unit));
	set_member(item, "place", take_text(series_place(series)));
	set_member(item, "state", json_string(total_state_name(series->state)));
	append_element(json_object_get(page->data, "series"), item);
}

/* Takes over @text. */
static void add_span(json_t *list, json_t *item, uint64_t from_ns, uint64_t to_ns, json_t *text)
{
	set_member(item, "from", count_to_json(from_ns));
	set_member(item, "to", count_to_json(to_ns));
	set_member(item, "text", text);
	append_element(list, item);
}

/* The marks are left out, as the phase spans say more. */
static void add_annotations(struct page *page)
{
	json_t *lists[GPUTAP_ANNOTATION_MORE] = {};
	const struct gputap_annotation *note;
	size_t i;

	lists[GPUTAP_ANNOTATION_LOSS] = add_list(page->data, "losses");
	lists[GPUTAP_ANNOTATION_GAP] = add_list(page->data, "gaps");
	lists[GPUTAP_ANNOTATION_IDLE] = add_list(page->data, "idle");
	for (i = 0; (note = gputap_profile_annotation(page->report->profile, i)); i++) {
		json_t *list = lists[note->more_kind ?: note->kind];

		if (list)
			add_span(list, describe_owner(note->host, note->device, NULL),
				 note->from_ns, note->to_ns, take_text(annotation_caption(note)));
	}
}

static void add_phases(struct page *page)
{
	json_t *list = add_list(page->data, "phases");
	const struct gputap_phase_span *span;
	size_t i;

	for (i = 0; (span = gputap_profile_phase_span(page->report->profile, i)); i++)
		add_span(list, describe_owner(span->host, "", span->process), span->from_ns,
			 span->to_ns, text_to_json(span->name));
}

void page_add_timeline(struct page *page)
{
	const struct gputap_profile_info *info = page->report->info;
	const struct gputap_scope *scope;
	size_t i;

	set_member(page->data, "binNs", count_to_json(info->bin_ns));
	set_member(page->data, "bins", count_to_json(info->bin_count));
	set_member(page->data, "stepNs", count_to_json(info->leaf_bin_ns));
	add_list(page->data, "scopes");
	for (i = 0; (scope = gputap_profile_scope(page->report->profile, i)); i++)
		page_add_scope(page, scope);
	add_cells(page);
	add_list(page->data, "series");
	xalloc_check(gputap_profile_series(page->report->profile, add_series, page));
	add_annotations(page);
	add_phases(page);
}
