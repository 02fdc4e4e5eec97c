/* SPDX-License-Identifier: MIT */
/*
 * Shares the streams that a program opens from a GPU driver. In place of the driver's stream file,
 * the program gets a file of the gputap module that answers in the same way.
 */
#ifndef GPUTAP_SHIM_SHARE_H
#define GPUTAP_SHIM_SHARE_H

#include <limits.h>

#include "driver/xe.h"

/* The stream could not be shared after all, and the driver's was closed: repeat the ioctl. */
#define SHARE_OPEN_AGAIN INT_MIN

/*
 * The ioctl @request, which can open a stream, gave @result: an fd or a negative errno. Returns what
 * the program is to get, in the same form, or SHARE_OPEN_AGAIN.
 */
int share_stream(int drm_fd, unsigned long request, const void *argument, int result);
/* xe has listed the stall sampler's periods. If a stream runs, leave only its period there. */
void share_edit_periods(int drm_fd, struct xe_eu_stall *answer);
/* A change of the metric set was refused on @fd. If that is a shared stream, tell the user why. */
void share_explain_refused_config(int fd);

#endif /* GPUTAP_SHIM_SHARE_H */
