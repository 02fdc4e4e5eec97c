/* SPDX-License-Identifier: MIT */
/* A slice of stall samples has the time at which they were read, which is after they were taken. */
#ifndef GPUTAP_CAPTURE_SAMPLE_LAG_H
#define GPUTAP_CAPTURE_SAMPLE_LAG_H

#include "base/util.h"

/* The driver and the module take at most so long to hand a sample over, unless they are held up. */
#define SAMPLE_LAG_NS (25 * NSEC_PER_MSEC)

#endif /* GPUTAP_CAPTURE_SAMPLE_LAG_H */
