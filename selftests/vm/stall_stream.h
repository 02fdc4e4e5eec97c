/* SPDX-License-Identifier: MIT */
/* xe's EU stall stream, through plain ioctls. */
#ifndef SELFTESTS_VM_STALL_STREAM_H
#define SELFTESTS_VM_STALL_STREAM_H

#include <sys/types.h>

#include "control.h"

#define RING_RECORDS ((size_t)MODEL_XECORES * MODEL_XECORE_RECORDS)
#define PERIOD_CYCLES 1004

/* The counts in the order of the driver's struct xe_eu_stall_data_xe2. */
extern const enum model_count record_order[MODEL_COUNTS];

/* Whether the record has the entry's IP and counts. */
bool carries(const struct model_record *record, const struct model_entry *entry);

/* Returns an enabled stream that does not block, or -1. */
int open_stream(unsigned int gpu);

/* Waits for news, and returns the number of records that were read or a negative errno. */
ssize_t read_records(int stream, struct model_record records[RING_RECORDS]);

#endif
