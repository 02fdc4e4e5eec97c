// SPDX-License-Identifier: MIT
/* Turns summed OA deltas into a block of totals. */
#include <errno.h>
#include <jansson.h>
#include <string.h>

#include "output/totals-format.h"
#include "util/alloc.h"
#include "util/message.h"

#define CLOCK_DELTA 1

/* Haswell's reports have no clock of their own, but each of its sets counts one. */
static bool is_idle(const struct gputap_group *group, const struct gputap_oa_deltas *deltas)
{
	size_t i;

	if (gputap_group_oa_info(group)->format != GPUTAP_OA_A45_B8_C8)
		return !deltas->delta[CLOCK_DELTA];
	for (i = CLOCK_DELTA; i < GPUTAP_OA_DELTAS; i++)
		if (deltas->delta[i])
			return false;
	return true;
}

static enum total_state block_state(const struct gputap_group *group,
				    const struct gputap_oa_deltas *deltas, bool lost)
{
	/* Copies of one report make pairs that span no time. */
	if (!deltas->pairs || !deltas->delta[0])
		return lost ? TOTAL_LOST : TOTAL_NOT_MEASURED;
	return is_idle(group, deltas) ? TOTAL_IDLE : TOTAL_MEASURED;
}

/* @names is the set of those that the list has. */
static void add_value(struct total_list *list, json_t *names, const struct gputap_metric_info *info,
		      union gputap_value value)
{
	bool zero = info->value_type == GPUTAP_VALUE_DOUBLE ? value.f64 == 0 : !value.u64;
	struct total total = { info->name, info->unit, list->state, info->value_type, value, 0 };

	if (json_object_get(names, info->name))
		return;
	if (json_object_set_new_nocheck(names, info->name, json_true()))
		xalloc(NULL);
	/* Time passes on an idle GPU too; a share of no clocks means nothing. */
	if (list->state == TOTAL_IDLE && !zero && info->type != GPUTAP_METRIC_RATIO &&
	    strcmp(info->unit, "percent") != 0)
		total.state = TOTAL_MEASURED;
	list->values[list->count++] = total;
}

static int add_group(struct total_list *list, json_t *names, struct gputap_group *group,
		     const struct gputap_oa_deltas *deltas)
{
	uint32_t count = gputap_group_info(group)->metric_count, i;
	struct gputap_metric **metrics = xalloc(calloc(count + 1, sizeof(void *)));
	union gputap_value *values = xalloc(calloc(count + 1, sizeof(*values)));
	int err = gputap_group_metrics(group, &count, metrics);

	if (!err && deltas->pairs)
		err = gputap_group_evaluate(group, deltas, values);
	for (i = 0; i < count && !err; i++)
		add_value(list, names, gputap_metric_info(metrics[i]), values[i]);
	free(values);
	free(metrics);
	return err;
}

static void warn_state(struct totals *totals, const struct totals_place *place,
		       enum total_state state)
{
	static const char *const why[] = {
		[TOTAL_NOT_MEASURED] =
			"nothing was measured, since a value needs two reports and fewer came; run for longer, or use a shorter --period",
		[TOTAL_IDLE] =
			"the GPU was idle: reports came, but its clock did not advance; check that the program runs on this GPU",
		[TOTAL_LOST] = "nothing was measured, since loss left no two reports in a row",
	};
	char *name;

	if (state == TOTAL_MEASURED || (totals->warned & (1u << state)))
		return;
	totals->warned |= 1u << state;
	name = totals_place_name(totals, place);
	print_warning("%s%s: %s", name, totals->columns & TOTALS_TIME ? ", in an interval" : "",
		      why[state]);
	free(name);
}

int totals_of_oa(struct gputap_group *const *groups, size_t group_count,
		 const struct gputap_oa_deltas *deltas, bool lost, struct total_list *list)
{
	json_t *names = xalloc(json_object());
	size_t room = 1, i;
	int err = 0;

	for (i = 0; i < group_count; i++)
		room += gputap_group_info(groups[i])->metric_count;
	*list = (struct total_list){ .values = xalloc(calloc(room, sizeof(*list->values))),
				     .state = block_state(groups[0], deltas, lost) };
	for (i = 0; i < group_count && !err; i++)
		err = add_group(list, names, groups[i], deltas);
	if (err)
		print_error("%s", gputap_last_error());
	json_decref(names);
	return err;
}

void totals_print_list(struct totals *totals, const struct totals_place *place,
		       const struct total_list *list)
{
	totals_print(totals, place, list->values, list->count);
	warn_state(totals, place, list->state);
}
