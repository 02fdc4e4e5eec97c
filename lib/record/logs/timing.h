/* SPDX-License-Identifier: MIT */
/*
 * Gives the entries of logs their place among the samples, and delivers them.
 *
 * A stall record has no time of its own. So to tell the samples before a mark or an unload from
 * those after it, all streams are flushed there while the program waits, and the slices end. An
 * unload does not hold its program up: the next load or first launch waits for that flush. Where no
 * program waits, as in the history, the slices end at about the time of the entry.
 */
#ifndef GPUTAP_RECORD_LOGS_TIMING_H
#define GPUTAP_RECORD_LOGS_TIMING_H

#include "capture/sample-lag.h"
#include "record/source-list.h"

/* How an entry stands to the recording. */
enum entry_age {
	ENTRY_PAST, /* it was written before the recorder looked */
	ENTRY_RECENT,
	ENTRY_WAITING, /* its program waits for this recorder */
};

/* All zeros, but for `sources`, is a new one. */
struct log_timing {
	const struct source_list *sources;
	struct vector endings; /* of struct gputap_event, each with the time of its entry */
	bool code_has_gone; /* since the last flush */
	uint64_t flush_from_ns, flush_to_ns; /* the times before and after that flush */
};

/* Delivers @event for the moment @time_ns. */
int timing_add_event(struct log_timing *timing, struct gputap_event event, uint64_t time_ns);
int timing_add_mark(struct log_timing *timing, struct gputap_event event, uint64_t time_ns,
		    enum entry_age age);
/* For a load or a first launch. */
int timing_add_code(struct log_timing *timing, struct gputap_event event, uint64_t time_ns,
		    enum entry_age age);
/* For an unload, or the end of a process. It takes effect after the samples that are under way. */
int timing_add_ending(struct log_timing *timing, struct gputap_event event, uint64_t time_ns,
		      enum entry_age age);
/* For the end of a log whose process may begin another. It takes effect at once. */
int timing_add_break(struct log_timing *timing, struct gputap_event event, uint64_t time_ns,
		     enum entry_age age);

/* Delivers the endings that are due at @now_ns: all of them at NO_DEADLINE. */
int timing_service(struct log_timing *timing, uint64_t now_ns);
uint64_t timing_deadline(const struct log_timing *timing);
void timing_free(struct log_timing *timing);

#endif /* GPUTAP_RECORD_LOGS_TIMING_H */
