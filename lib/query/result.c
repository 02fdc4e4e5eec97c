// SPDX-License-Identifier: MIT
/* Computes a query's result from the two snapshots that the GPU wrote. */
#include <string.h>

#include "base/util.h"
#include "query/query.h"

#define POINTER_MASK (~63u)
#define REASON_TRIGGER (1u << 25)
/*
 * The OA unit also writes a report at each context switch. At most this many reports are searched
 * for ours, from the tail that the GPU saved.
 */
#define MAX_OTHER_REPORTS 64

static const char *const edge_names[] = { "begin", "end" };

static uint32_t word_at(const unsigned char *report, size_t offset)
{
	uint32_t word;

	memcpy(&word, report + offset, sizeof(word));
	return word;
}

/* Search the OA buffer for the query's report, starting at the tail that the GPU saved. */
static int fetch_triggered_report(const struct gputap_query *query, enum gputap_query_edge edge,
				  unsigned char *report)
{
	const struct gputap_queries *queries = query->queries;
	const struct query_snapshot *snapshot = &query->memory->snapshots[edge];
	const size_t bytes = gputap_oa_report_bytes(queries->format);
	const size_t capacity = OA_BUFFER_BYTES / bytes;
	const size_t first = ((snapshot->tail & POINTER_MASK) - (snapshot->buffer & POINTER_MASK)) /
			     bytes;
	/*
	 * A triggered report has our id in the third field of its header, in place of the context
	 * id.
	 */
	const size_t marker = queries->format == GPUTAP_OA_PEC64U64 ? 16 : 8;
	size_t i;

	/* Once the buffer has wrapped, a newer report with the same id may be in the same place. */
	if (queries->ids_issued - query->ids_at_begin >= capacity - MAX_OTHER_REPORTS)
		return gputap_fail(
			-EIO,
			"the OA buffer has gone round since the query began; fetch a result within %zu reports",
			capacity - MAX_OTHER_REPORTS);

	for (i = 0; i < MAX_OTHER_REPORTS; i++) {
		memcpy(report, queries->buffer + (first + i) % capacity * bytes, bytes);
		if (word_at(report, 0) & REASON_TRIGGER &&
		    word_at(report, marker) == query->result.report_ids[edge])
			return 0;
	}
	return gputap_fail(
		-EIO,
		"the OA buffer has no %s report with the id 0x%x; it was lost, or the GPU ran the commands of an earlier use",
		edge_names[edge], query->result.report_ids[edge]);
}

static int fetch_report(const struct gputap_query *query, enum gputap_query_edge edge,
			unsigned char *report)
{
	const struct query_snapshot *snapshot = &query->memory->snapshots[edge];
	const uint32_t id = query->result.report_ids[edge];

	if (query->plan.trigger)
		return fetch_triggered_report(query, edge, report);

	memcpy(report, snapshot->report, sizeof(snapshot->report));
	query_complete_report(&query->plan, snapshot, report);
	/*
	 * An id of 0 also matches unwritten memory, so require a non-zero timestamp or clock too.
	 */
	if (word_at(report, 0) == id &&
	    (word_at(report, 4) | word_at(report, 8) | word_at(report, 12) | word_at(report, 24)))
		return 0;
	return gputap_fail(
		-EIO,
		"the %s report has the id 0x%x, and 0x%x was issued; the commands ran on another queue than the queries', or are of an earlier use",
		edge_names[edge], word_at(report, 0), id);
}

static int compute_result(struct gputap_query *query)
{
	const struct query_snapshot *snapshots = query->memory->snapshots;
	unsigned char reports[2][GPUTAP_OA_MAX_REPORT_BYTES];
	struct gputap_query_result *result = &query->result;
	uint32_t i;
	int err;

	if (query_state(query) == QUERY_HAS_RESULT)
		return 0;
	if (query_state(query) != QUERY_ENDED)
		return gputap_fail(-EAGAIN,
				   "the query is unfinished: its end has not been written");
	/* The GPU writes the tag last, so once it is set, both snapshots are complete. */
	if (!__atomic_load_n(&query->memory->end_tag, __ATOMIC_ACQUIRE))
		return gputap_fail(-EAGAIN, "the query is unfinished: the GPU has not run its end");

	err = fetch_report(query, GPUTAP_QUERY_BEGIN, reports[0]);
	if (err)
		return err;
	err = fetch_report(query, GPUTAP_QUERY_END, reports[1]);
	if (err)
		return err;
	gputap_oa_accumulate(result->format, reports[0], reports[1],
			     gputap_oa_report_bytes(result->format), &result->deltas);
	for (i = 0; i < result->register_count; i++)
		result->registers[i] = snapshots[1].registers[i] - snapshots[0].registers[i];
	query->state = QUERY_HAS_RESULT;
	return 0;
}

int gputap_query_result(struct gputap_query *query, size_t *size, void *data)
{
	size_t capacity;
	int err;

	if (!query || !size)
		return gputap_fail_null();
	capacity = *size;
	*size = sizeof(query->result);
	if (!data)
		return capacity ? gputap_fail_null() : 0;

	pthread_mutex_lock(&query->queries->lock);
	err = compute_result(query);
	if (err != -EAGAIN && capacity < *size)
		err = gputap_fail(-ENOSPC, "the result takes %zu bytes, and the buffer has %zu",
				  *size, capacity);
	if (!err)
		memcpy(data, &query->result, *size);
	pthread_mutex_unlock(&query->queries->lock);
	return err;
}

int gputap_query_metrics(struct gputap_query *query, const struct gputap_group *group,
			 union gputap_value *values)
{
	const struct gputap_oa_info *oa = gputap_group_oa_info(group);
	int err;

	if (!query || !group || !values)
		return gputap_fail_null();

	pthread_mutex_lock(&query->queries->lock);
	err = compute_result(query);
	if (!err && (!oa || memcmp(oa->uuid, query->set, sizeof(query->set)) != 0))
		err = gputap_fail(
			-EINVAL,
			"the registers of the group %s were not in force when the query began",
			group->info.name);
	if (!err)
		err = gputap_group_evaluate(group, &query->result.deltas, values);
	pthread_mutex_unlock(&query->queries->lock);
	return err;
}
