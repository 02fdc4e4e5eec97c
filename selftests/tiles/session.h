/* SPDX-License-Identifier: MIT */
/* A client of the library on the stand-in. */
#ifndef SELFTESTS_TILES_SESSION_H
#define SELFTESTS_TILES_SESSION_H

#include <gputap.h>

#include "pvc.h"

/* The records of a tile's buffer in the driver, and of the smallest ring. */
#define CAPACITY ((size_t)CORES * MODEL_XECORE_RECORDS)

struct session {
	struct gputap_streamer_opts opts;
	struct gputap_device *device;
	struct gputap_group *group;
	struct gputap_streamer *s;
	const struct gputap_streamer_info *info;
	struct tally tally; /* of all that session_read() has given since the open */
	size_t bytes; /* of the latest read */
};

/* What the latest read gave. */
extern char session_data[TILES * (HEADER + CAPACITY * RECORD)];

void session_init(struct session *session, uint32_t mode);
/* These two return the first error of the library. Open the device and activate its group. */
int session_prepare(struct session *session);
/* Open the streamer with opts, after the above if need be. */
int session_open(struct session *session);
int session_close(struct session *session);
/* Close all that is open. */
void session_end(struct session *session);

/* Emits so many records on each XeCore of the two tiles, and waits until they can be read. */
void session_sample(struct session *session, uint32_t on_first, uint32_t on_second);
int session_read(struct session *session, uint32_t max_reports, size_t room);
int session_read_all(struct session *session);
/* Reads until a read fails, and returns its error; 0 if none does in time. */
int session_read_to_end(struct session *session);
/* Whether a fresh burst on both tiles arrives whole. */
bool session_works(struct session *session);

int count_fds(void);

#endif
