/* SPDX-License-Identifier: MIT */
/* The times and shapes of launches, as every view shows them. */
#ifndef GPUTAP_UTIL_PROFILE_LAUNCHES_H
#define GPUTAP_UTIL_PROFILE_LAUNCHES_H

#include <gputap-capture.h>

#define SIZES_TEXT_BYTES 64

/* Both are rounded to the nearest ns, and 0 if there is no launch. */
uint64_t mean_ns(const struct gputap_gpu_time *time);
uint64_t stddev_ns(const struct gputap_gpu_time *time);
/* Writes one half of a shape to @text, as "1024x8x1", or "" if it is unknown. Returns @text. */
const char *format_sizes(char text[SIZES_TEXT_BYTES], const uint64_t sizes[3]);

#endif /* GPUTAP_UTIL_PROFILE_LAUNCHES_H */
