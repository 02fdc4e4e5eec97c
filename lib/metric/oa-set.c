// SPDX-License-Identifier: MIT
/* Compiles the equations of a metric set, and finds the order in which to evaluate them. */
#include <stdlib.h>

#include "metric/oa.h"

const char *const oa_text_attributes[OA_TEXTS] = {
	[OA_TEXT_NAME] = "symbol_name",		 [OA_TEXT_DESCRIPTION] = "description",
	[OA_TEXT_COMPONENT] = "mdapi_group",	 [OA_TEXT_UNIT] = "units",
	[OA_TEXT_TYPE] = "semantic_type",	 [OA_TEXT_VALUE_TYPE] = "data_type",
	[OA_TEXT_EQUATION] = "equation",	 [OA_TEXT_MAX] = "max_equation",
	[OA_TEXT_AVAILABILITY] = "availability",
};

enum visit {
	UNSEEN,
	ENTERED,
	ORDERED
};

struct compilation {
	struct oa_source *oa;
	struct oa_set *set;
	struct oa_counter *current; /* the counter that an error message names */
	struct oa_counter *by_name[OA_MAX_COUNTERS];
	unsigned char visits[OA_MAX_COUNTERS];
	uint32_t ordered;
};

static enum gputap_metric_type parse_type(const char *text)
{
	if (!strcmp(text, "duration"))
		return GPUTAP_METRIC_DURATION;
	if (!strcmp(text, "throughput"))
		return GPUTAP_METRIC_THROUGHPUT;
	return strcmp(text, "ratio") ? GPUTAP_METRIC_EVENT : GPUTAP_METRIC_RATIO;
}

/* The files write gigabytes a second as "gbps", which would be read as gigabits. */
static const char *plain_unit(const char *text)
{
	return strcmp(text, "gbps") ? text : "GB/s";
}

static int describe_counter(struct compilation *c, struct oa_counter *counter)
{
	char *const *text = counter->text;
	const bool real = !strcmp(text[OA_TEXT_VALUE_TYPE], "float");

	if (!real && strcmp(text[OA_TEXT_VALUE_TYPE], "uint64") != 0)
		return gputap_fail(-EINVAL, "the data_type '%.64s' is neither uint64 nor float",
				   text[OA_TEXT_VALUE_TYPE]);

	counter->set = c->set;
	counter->metric.source = &c->oa->source;
	counter->metric.field = counter - oa_set_counter(c->set, 0);
	counter->metric.info = (struct gputap_metric_info){
		.size = sizeof(counter->metric.info),
		.name = text[OA_TEXT_NAME],
		.description = text[OA_TEXT_DESCRIPTION] ?: "",
		.component = text[OA_TEXT_COMPONENT] ?: "",
		.unit = plain_unit(text[OA_TEXT_UNIT] ?: ""),
		.type = parse_type(text[OA_TEXT_TYPE] ?: ""),
		.value_type = real ? GPUTAP_VALUE_DOUBLE : GPUTAP_VALUE_U64,
	};
	c->by_name[counter->metric.field] = counter;
	return 0;
}

static int compare_with_name(const void *name, const void *counter)
{
	return strcmp(name, (*(struct oa_counter *const *)counter)->text[OA_TEXT_NAME]);
}

static int compare_counters(const void *a, const void *b)
{
	return compare_with_name((*(struct oa_counter *const *)a)->text[OA_TEXT_NAME], b);
}

static int index_names(struct compilation *c)
{
	uint32_t i;

	qsort(c->by_name, vector_count(&c->set->counters), sizeof(struct oa_counter *),
	      compare_counters);
	for (i = 1; i < vector_count(&c->set->counters); i++) {
		if (!compare_counters(&c->by_name[i - 1], &c->by_name[i])) {
			c->current = MAX(c->by_name[i - 1], c->by_name[i]);
			return gputap_fail(-EINVAL, "the set has another counter of that name");
		}
	}
	return 0;
}

static bool is_real(const struct oa_counter *counter)
{
	return counter->metric.info.value_type == GPUTAP_VALUE_DOUBLE;
}

static bool resolve(const void *context, const char *name, struct equation_step *step)
{
	const struct compilation *c = context;
	struct oa_counter *const *found;

	if (oa_resolve_variable(c->oa, name, step)) {
		/* A media unit has a timestamp of its own. */
		if (!strcmp(name, "GpuTimestampFrequency"))
			step->operand = c->set->predefined.oa.timestamp_hz;
		return true;
	}

	found = bsearch(name, c->by_name, vector_count(&c->set->counters),
			sizeof(struct oa_counter *), compare_with_name);
	if (!found)
		return false;
	step->op = EQUATION_COUNTER;
	step->operand = (*found)->metric.field;
	step->real = is_real(*found);
	return true;
}

static int compile_counter(struct compilation *c, struct oa_counter *counter)
{
	const struct equation_scope scope = {
		.layout = oa_layout_get(c->set->config.format),
		.resolve = resolve,
		.context = c,
	};
	int err;

	err = equation_compile(counter->text[OA_TEXT_EQUATION], &scope, is_real(counter),
			       &counter->value);
	if (err || !counter->text[OA_TEXT_MAX])
		return err;
	err = equation_compile(counter->text[OA_TEXT_MAX], &scope, is_real(counter), &counter->max);
	return err ? gputap_fail(err, "max_equation: %s", gputap_last_error()) : 0;
}

/* Put @counter in the order, after all that it refers to. OA_MAX_COUNTERS bounds the depth. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static int order_counter(struct compilation *c, struct oa_counter *counter)
{
	const struct oa_layout *layout = oa_layout_get(c->set->config.format);
	const int clock = oa_delta_index(layout, OA_BANK_CLOCK, 0);
	unsigned char *visit = &c->visits[counter->metric.field];
	uint32_t i;

	if (*visit == ORDERED)
		return 0;
	if (*visit == ENTERED) {
		c->current = counter;
		return gputap_fail(-EINVAL, "its equation leads back to itself, in a cycle");
	}

	*visit = ENTERED;
	for (i = 0; i < counter->value.count; i++) {
		const struct equation_step *step = &counter->value.steps[i];

		if (step->op == EQUATION_COUNTER) {
			struct oa_counter *other = oa_set_counter(c->set, step->operand);
			int err = order_counter(c, other);

			if (err)
				return err;
			counter->uses_unknown_variable |= other->uses_unknown_variable;
			counter->needs_registers |= other->needs_registers;
		}
		counter->uses_unknown_variable |= step->op == EQUATION_UNKNOWN;
		counter->needs_registers |= step->op == EQUATION_DELTA &&
					    step->operand > (uint64_t)MAX(clock, 0);
	}
	*visit = ORDERED;
	c->set->order[c->ordered++] = counter->metric.field;
	return 0;
}

static int list_if_available(struct compilation *c, struct oa_counter *counter)
{
	struct gputap_group *group = &c->set->predefined.group;
	int available = oa_is_available(c->oa, counter->text[OA_TEXT_AVAILABILITY]);

	if (available > 0 && !counter->uses_unknown_variable)
		group->metrics[group->info.metric_count++] = &counter->metric;
	return MIN(available, 0);
}

static int for_each_counter(struct compilation *c,
			    int (*fn)(struct compilation *, struct oa_counter *))
{
	uint32_t i;
	int err = 0;

	for (i = 0; i < vector_count(&c->set->counters) && !err; i++) {
		c->current = oa_set_counter(c->set, i);
		err = fn(c, c->current);
	}
	return err;
}

int oa_set_compile(struct oa_source *oa, struct oa_set *set, unsigned long *line)
{
	struct compilation c = { .oa = oa, .set = set };
	struct gputap_group *group = &set->predefined.group;
	int err;

	oa_group_init(oa, &set->predefined, set);
	group->info.name = set->name;
	group->info.description = set->description;
	group->info.predefined = 1;
	group->metrics = calloc(vector_count(&set->counters) + 1, sizeof(struct gputap_metric *));
	set->order = calloc(vector_count(&set->counters) + 1, sizeof(*set->order));
	if (!group->metrics || !set->order)
		return gputap_fail_memory();

	err = for_each_counter(&c, describe_counter);
	if (!err)
		err = index_names(&c);
	if (!err)
		err = for_each_counter(&c, compile_counter);
	if (!err)
		err = for_each_counter(&c, order_counter);
	if (!err)
		err = for_each_counter(&c, list_if_available);
	if (!err)
		return 0;
	*line = c.current->line;
	return gputap_fail(err, "counter %s: %s", c.current->text[OA_TEXT_NAME],
			   gputap_last_error());
}

void oa_set_free(struct oa_set *set)
{
	uint32_t i, j;

	if (!set)
		return;

	for (i = 0; i < vector_count(&set->counters); i++) {
		for (j = 0; j < OA_TEXTS; j++)
			free(oa_set_counter(set, i)->text[j]);
		free(oa_set_counter(set, i)->value.steps);
		free(oa_set_counter(set, i)->max.steps);
	}
	free(set->predefined.group.metrics);
	free((void *)set->config.registers);
	vector_free(&set->counters);
	free(set->order);
	free(set->name);
	free(set->description);
	free(set->problem);
	free(set);
}
