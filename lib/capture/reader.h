/* SPDX-License-Identifier: MIT */
/* The state of a reader, for the files that decode its chunks. */
#ifndef GPUTAP_CAPTURE_READER_H
#define GPUTAP_CAPTURE_READER_H

#include <gputap-capture.h>
#include <zstd.h>

#include "base/map.h"
#include "capture/format.h"
#include "capture/scanner.h"
#include "decode/stall.h"

#define terminate_text(text) ((text)[sizeof(text) - 1] = '\0')

/* The progress through a chunk of counter readings, which gives one item for each reading. */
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
	struct vector plain; /* bytes: the current chunk's payload, once it is decompressed */
	/* The current item, and what it points to. */
	struct chunk chunk;
	struct gputap_item item;
	struct gputap_capture_info info;
	struct info_fields info_fields; /* these stay, as the events of format 2 have their host */
	struct gputap_slice slice;
	uint32_t columns;
	struct gputap_gap gap;
	struct gap_fields gap_fields;
	struct end_fields end;
	struct readings readings;
	struct gputap_event event;
	struct event_fields event_fields;
	size_t events_left; /* the bytes at the end of the payload that are still to come */
	struct vector launches; /* struct gputap_launch */
};

/* All that it takes to sum a stall slice, without its reader. */
struct stored_slice {
	struct chunk chunk;
	uint32_t columns;
	bool raw;
};

/* The two steps of gputap_reader_open(). The first returns a descriptor, or a negative errno. */
int reader_open_path(const char *path);
/* Takes over @fd, even if it fails. The capture ends after @limit bytes at the latest. */
int reader_open_fd(int fd, uint64_t limit, struct gputap_reader **reader);

/* These set the message. The first two return -EBADMSG, and the third -EPROTONOSUPPORT. */
int chunk_fail_malformed(const struct chunk *chunk, const char *why);
int reader_fail_malformed(const struct gputap_reader *reader, const char *why);
int reader_fail_too_new(const char *what, unsigned int number);
/*
 * Copies the current chunk's fields to @fields. Those that an older writer did not have become zero,
 * and those that a newer writer appended are ignored.
 */
void reader_get_fields(const struct gputap_reader *reader, void *fields, size_t bytes);
/* Decompresses @chunk into @plain. A zero byte follows it, so it can be used as text. */
int chunk_decompress(const struct chunk *chunk, ZSTD_DCtx *zstd, struct vector *plain);
/* The same for the current chunk, into `plain`. */
int reader_load_payload(struct gputap_reader *reader);
/* Once the end is reached: when the recording ended, on CLOCK_MONOTONIC, or 0 if that is unknown. */
uint64_t reader_stop_ns(const struct gputap_reader *reader);

/* reader-slice.c. The current slice, whose bytes are valid until the next item. */
struct stored_slice reader_stored_slice(const struct gputap_reader *reader);
/* As gputap_reader_sum(). @plain is overwritten. */
int stored_slice_sum(const struct stored_slice *slice, ZSTD_DCtx *zstd, struct vector *plain,
		     struct stall_table *table);
/* The same for a slice that is not raw, whose rows go to @take as they are stored. */
int stored_slice_read(const struct stored_slice *slice, ZSTD_DCtx *zstd, struct vector *plain,
		      stall_take_fn take, void *context);

/* reader-readings.c. Both return GPUTAP_ITEM_READING, or a negative errno. */
int reader_first_reading(struct gputap_reader *reader);
int reader_next_reading(struct gputap_reader *reader);

/* reader-events.c. These return the kind of the item that they read, or a negative errno. */
int reader_read_binary(struct gputap_reader *reader);
int reader_read_event(struct gputap_reader *reader);
int reader_first_event(struct gputap_reader *reader);
int reader_next_event(struct gputap_reader *reader);

/* reader-launches.c. Likewise. */
int reader_read_launches(struct gputap_reader *reader);

#endif /* GPUTAP_CAPTURE_READER_H */
