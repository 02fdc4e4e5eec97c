/* SPDX-License-Identifier: MIT */
/* The gate of diff --fail-above. Each call prints its reasons for a failure, as errors. */
#ifndef GPUTAP_UTIL_PROFILE_GATE_H
#define GPUTAP_UTIL_PROFILE_GATE_H

#include <gputap-capture.h>
#include <stdbool.h>

#define EXIT_GATE_FAILED 3

/* Whether @profile, of the file @name, holds enough to be judged by. Its side is @run. */
bool gate_can_judge(const struct gputap_profile *profile, const char *name,
		    const struct gputap_kernel_run *run, enum gputap_measure measure);
/* Whether neither the total nor any kernel grew by more than @limit percent. */
bool gate_passes(const struct gputap_comparison *comparison, double limit);

/* "time", "cycles" or "samples". */
const char *measure_name(enum gputap_measure measure);
/* The launches that the value of @run is of. */
uint64_t measured_launches(const struct gputap_kernel_run *run, enum gputap_measure measure);

#endif /* GPUTAP_UTIL_PROFILE_GATE_H */
