/* SPDX-License-Identifier: MIT */
/* Holds one kind of work to a fixed share of a core in the long run. All zeros is a fresh one. */
#ifndef GPUTAP_RECORD_BUSY_ALLOWANCE_H
#define GPUTAP_RECORD_BUSY_ALLOWANCE_H

#include "base/util.h"

/* Each ns of CPU time takes so many to pay off. That is 0.33% of a core. */
#define ALLOWANCE_RATIO 300
/* Debt beyond this is forgiven, so that a dear spell does not slow the work down for good. */
#define ALLOWANCE_LONGEST_DEBT_NS (300 * NSEC_PER_SEC)

struct allowance {
	uint64_t paid_off_ns;
};

static inline uint64_t thread_cpu_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

static inline void allowance_spend(struct allowance *allowance, uint64_t now_ns, uint64_t cpu_ns)
{
	allowance->paid_off_ns = MIN(MAX(allowance->paid_off_ns, now_ns) + cpu_ns * ALLOWANCE_RATIO,
				     now_ns + ALLOWANCE_LONGEST_DEBT_NS);
}

/* From when on no more than @credit_ns of CPU time is still to be paid off. */
static inline uint64_t allowance_due_ns(const struct allowance *allowance, uint64_t credit_ns)
{
	return allowance->paid_off_ns - MIN(allowance->paid_off_ns, credit_ns * ALLOWANCE_RATIO);
}

#endif /* GPUTAP_RECORD_BUSY_ALLOWANCE_H */
