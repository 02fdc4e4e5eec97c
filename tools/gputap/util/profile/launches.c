// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "util/profile/launches.h"

uint64_t mean_ns(const struct gputap_gpu_time *time)
{
	return time->count ? (time->total_ns + time->count / 2) / time->count : 0;
}

uint64_t stddev_ns(const struct gputap_gpu_time *time)
{
	return (uint64_t)round(time->stddev_ns);
}

const char *format_sizes(char text[SIZES_TEXT_BYTES], const uint64_t sizes[3])
{
	*text = '\0';
	if (sizes[0])
		snprintf(text, SIZES_TEXT_BYTES, "%" PRIu64 "x%" PRIu64 "x%" PRIu64, sizes[0],
			 sizes[1], sizes[2]);
	return text;
}
