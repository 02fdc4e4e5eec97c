/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the test machine's stable kernel what the newest has. */
#ifndef STANDIN_COMPAT_H
#define STANDIN_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/sysctl.h>
#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#define hrtimer_setup(timer, callback, clock, mode) \
	do {                                        \
		struct hrtimer *__timer = (timer);  \
		hrtimer_init(__timer, clock, mode); \
		__timer->function = (callback);     \
	} while (0)

/* It wants a table that is not const, but does not write to it. */
#define register_sysctl_sz(path, table, size) register_sysctl_sz(path, (void *)(table), size)
#endif

#endif
