/* SPDX-License-Identifier: MIT */
/*
 * The readers of a recorder: which GPU gives which event. A GPU that is named must give every
 * event, and some GPU must give each; a source that fails is left out if these rules allow it. With
 * GPUTAP_RECORDER_BEST_EFFORT one source is enough, and those that fail are tried again.
 */
#ifndef GPUTAP_RECORD_SOURCE_LIST_H
#define GPUTAP_RECORD_SOURCE_LIST_H

#include "record/devices.h"
#include "record/source-reader.h"

struct source_list {
	struct reader_context *context;
	struct device_choice devices; /* empty while no event has needed it */
	struct vector readers; /* pointers to struct source_reader */
	uint64_t probed_by_ns; /* until then, a service asks again for what a GPU seemed to lack */
	bool lacks_rights; /* to open some source */
	bool lacks_tile; /* some GPU lacks a tile that was asked for */
	bool is_open; /* from then on, no source that fails ends the recording */
};

/* NULL past the last. */
static inline struct source_reader *source_list_at(const struct source_list *list, size_t index)
{
	struct source_reader **reader = vector_at(&list->readers, index);

	return reader ? *reader : NULL;
}

#define source_list_for_each(reader, list)                                                 \
	for (size_t reader##_index = 0; ((reader) = source_list_at(list, reader##_index)); \
	     reader##_index++)

/* Makes a reader for each event and GPU, and starts nothing. Free the list after a failure too. */
int source_list_plan(struct source_list *list, struct reader_context *context);
int source_list_open(struct source_list *list, enum gputap_source_kind kind);
/* Fails if no source has opened, unless it makes sense to wait for one. */
int source_list_finish_opening(struct source_list *list);
/* Flushes all streams at once, and delivers all that was measured up to now. */
int source_list_catch_up(const struct source_list *list);
/* For GPUTAP_RECORDER_SERVICE, while it runs: adds new GPUs, and restores the settings of streams. */
int source_list_maintain(struct source_list *list, uint64_t now_ns);
void source_list_free(struct source_list *list);

#endif /* GPUTAP_RECORD_SOURCE_LIST_H */
