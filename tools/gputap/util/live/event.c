// SPDX-License-Identifier: MIT
/* Parses the value of -e. */
#include <gputap.h>
#include <string.h>

#include "util/alloc.h"
#include "util/live/event.h"
#include "util/message.h"
#include "util/quantity.h"

#define BLANKS " \t\r\n"
#define PERIOD_TERM "period"

static char *trim(char *text)
{
	char *end;

	text += strspn(text, BLANKS);
	end = text + strlen(text);
	while (end > text && strchr(BLANKS, end[-1]))
		*--end = '\0';
	return text;
}

/* Whether @text begins with @word, and then ends or goes on with one of @ends. */
static bool begins_with(const char *text, const char *word, const char *ends)
{
	text += strspn(text, BLANKS);
	if (strncasecmp(text, word, strlen(word)))
		return false;
	text += strlen(word);
	return strchr(ends, text[strspn(text, BLANKS)]);
}

static enum gputap_source_kind kind_of(const char *text)
{
	if (begins_with(text, GPUTAP_STALL_SOURCE, ",/") ||
	    begins_with(text, GPUTAP_STALL_GROUP, ",/"))
		return GPUTAP_SOURCE_STALL;
	return begins_with(text, GPUTAP_OA_SOURCE, ",/:") ? GPUTAP_SOURCE_OA :
							    GPUTAP_SOURCE_COUNTERS;
}

/* The length of @text up to the first comma that is not between slashes. */
static size_t item_length(const char *text)
{
	bool in_terms = false;
	size_t length;

	for (length = 0; text[length] && (in_terms || text[length] != ','); length++)
		in_terms ^= text[length] == '/';
	return length;
}

/* Unlike most counters, a metric has no '-' in its name, and no term but the period after it. */
static bool may_be_metric(const char *item)
{
	const char *end = item + strcspn(item, ",/-");

	if (*end == '-' || kind_of(item) != GPUTAP_SOURCE_COUNTERS ||
	    begins_with(item, GPUTAP_RECORDER_OVERVIEW, ","))
		return false;
	return *end != '/' || begins_with(end + 1, PERIOD_TERM, "=") || end[1] == '/';
}

/* The length of the first event of a list. Commas separate events, but also the metrics of one. */
static size_t event_length(const char *text)
{
	size_t length = item_length(text), colon = strcspn(text, ":");

	if (kind_of(text) != GPUTAP_SOURCE_OA || colon >= length ||
	    !memchr(text + colon + 1, ':', length - colon - 1))
		return length;
	while (text[length] && !memchr(text, '/', length) && may_be_metric(text + length + 1))
		length += 1 + item_length(text + length + 1);
	return length;
}

static void add_metric(struct event *event, const char *name)
{
	char **metric, *copy;

	vector_for_each(metric, &event->metrics)
		if (!strcmp(*metric, name))
			return;
	copy = xstrdup(name);
	xalloc_check(vector_push(&event->metrics, &copy));
}

static void event_free(struct event *event)
{
	vector_free_each(&event->metrics);
	free(event->name);
}

/* @rest follows "oa:". */
static int parse_set(struct event *event, char *rest, const char *whole)
{
	const char *set = trim(strsep(&rest, ":"));
	bool has_metrics = rest;

	event->name = xasprintf(GPUTAP_OA_SOURCE ":%s", set);
	event->set = strchr(event->name, ':') + 1;
	if (!*set)
		return usage_error("'%s' names no metric set; 'gputap list oa' shows them", whole);
	while (rest) {
		const char *metric = trim(strsep(&rest, ","));

		if (*metric)
			add_metric(event, metric);
	}
	if (has_metrics && !vector_count(&event->metrics))
		return usage_error("'%s' names no metric after its second ':'", whole);
	return 0;
}

static int parse_terms(struct event *event, char *rest, const char *whole)
{
	char *term = trim(strsep(&rest, "/"));

	if (rest && *rest)
		return usage_error("'%s' goes on after its closing '/'", whole);
	if (!*term)
		return 0;
	if (!strchr(term, '=') || !begins_with(term, PERIOD_TERM, "="))
		return usage_error("unknown term '%s'; there is only period, as in %s/%s=%s/", term,
				   event->name, PERIOD_TERM,
				   event->kind == GPUTAP_SOURCE_OA ? "10ms" : "1004cycles");
	return parse_period(event->name, strchr(term, '=') + 1, &event->period);
}

static int parse_event(struct event *event, const char *whole)
{
	char *copy = xstrdup(whole), *terms = copy;
	char *colon = strchr(strsep(&terms, "/"), ':');
	int status = 0;

	*event = (struct event){ .kind = kind_of(whole) };
	if (event->kind == GPUTAP_SOURCE_COUNTERS)
		event->name = xstrdup(whole);
	else if (event->kind == GPUTAP_SOURCE_STALL)
		event->name = xstrdup(GPUTAP_STALL_SOURCE);
	else if (!colon)
		event->name = xstrdup(GPUTAP_OA_SOURCE);
	else
		status = parse_set(event, colon + 1, whole);
	if (!status && terms && event->kind != GPUTAP_SOURCE_COUNTERS)
		status = parse_terms(event, terms, whole);
	free(copy);
	return status;
}

static int merge(struct event *into, const struct event *from)
{
	char **metric;

	if (period_is_set(&into->period) && period_is_set(&from->period) &&
	    (into->period.ns != from->period.ns || into->period.cycles != from->period.cycles))
		return usage_error("%s has one period, and two were given", into->name);
	if (period_is_set(&from->period))
		into->period = from->period;
	/* An empty list of metrics means the whole set, which includes any that were named. */
	if (!vector_count(&from->metrics))
		vector_free_each(&into->metrics);
	if (vector_count(&into->metrics))
		vector_for_each(metric, &from->metrics)
			add_metric(into, *metric);
	return 0;
}

static int add_event(struct events *events, const char *text)
{
	struct event event;
	int status = parse_event(&event, text);
	unsigned int i = 0;

	while (i < events->count && strcmp(events->items[i].name, event.name) != 0)
		i++;
	if (!status && i == events->count && i < GPUTAP_RECORDER_MAX_EVENTS) {
		events->items[events->count++] = event;
		return 0;
	}
	if (!status && i == GPUTAP_RECORDER_MAX_EVENTS)
		status = usage_error("there can be at most %d events", GPUTAP_RECORDER_MAX_EVENTS);
	else if (!status)
		status = merge(&events->items[i], &event);
	event_free(&event);
	return status;
}

int events_add(struct events *events, const char *list)
{
	int status = 0;

	if (!list[strspn(list, BLANKS ",")])
		return usage_error("an event needs a name; 'gputap list' shows them");
	while (!status && *(list += strspn(list, BLANKS ","))) {
		size_t length = event_length(list);
		char *text = xalloc(strndup(list, length));

		status = add_event(events, trim(text));
		free(text);
		list += length;
	}
	return status;
}

void events_free(struct events *events)
{
	while (events->count)
		event_free(&events->items[--events->count]);
}

struct gputap_recorder_event event_for_recorder(const struct event *event,
						const struct period *fallback)
{
	const struct period *period = &event->period;

	if (fallback && !period_is_set(period))
		period = fallback;
	return (struct gputap_recorder_event){
		.size = sizeof(struct gputap_recorder_event),
		.name = event->name,
		.metrics = vector_items(&event->metrics),
		.metric_count = vector_count(&event->metrics),
		.period_cycles = period->cycles,
		.period_ns = period->ns,
	};
}

bool events_have(const struct events *events, enum gputap_source_kind kind)
{
	unsigned int i;

	for (i = 0; i < events->count; i++)
		if (events->items[i].kind == kind)
			return true;
	return false;
}
