/* SPDX-License-Identifier: MIT */
/* The state of a reader, for the files that decode its chunks. */
#ifndef GPUTAP_CAPTURE_READER_H
#define GPUTAP_CAPTURE_READER_H

#include <gputap-capture.h>
#include <zstd.h>

#include "base/map.h"
#include "capture/format.h"
#include "capture/scanner.h"

#define terminate(text) ((text)[sizeof(text) - 1] = '\0')

/* A chunk of readings gives an item for each. */
struct readings {
	struct readings_fields fields;
	size_t left; /* the bytes at the end of the payload that are still to come */
	struct reading_entry entry;
	struct gputap_counter_info counter;
	struct gputap_capture_reading reading;
};

struct gputap_reader {
	struct scanner scanner;
	ZSTD_DCtx *zstd;
	struct map streams; /* for streams_learn() */
	struct vector plain;
	/* The current item, and what it points to. */
	struct chunk chunk;
	struct gputap_item item;
	struct gputap_capture_info info;
	struct gputap_slice slice;
	uint32_t columns;
	struct gputap_gap gap;
	struct gap_fields gap_fields;
	struct end_fields end;
	struct readings readings;
	struct gputap_event event;
	struct event_fields event_fields;
};

/* These give -EBADMSG and -EPROTONOSUPPORT, with a message. */
int reader_fail_malformed(const struct gputap_reader *reader, const char *why);
int reader_fail_newer(const char *what, unsigned int number);
/* Fields only ever grow at their end: those that a writer lacked are zero, and newer ones pass. */
void reader_get_fields(const struct gputap_reader *reader, void *fields, size_t bytes);
/* Decompress the current chunk into `plain`. A zero follows it, for text. */
int reader_load_payload(struct gputap_reader *reader);

/* reader-readings.c. Both return GPUTAP_ITEM_READING, or a negative errno. */
int reader_first_reading(struct gputap_reader *reader);
int reader_next_reading(struct gputap_reader *reader);

/* reader-events.c. These return the kind of their item too. */
int reader_read_binary(struct gputap_reader *reader);
int reader_read_event(struct gputap_reader *reader);

#endif /* GPUTAP_CAPTURE_READER_H */
