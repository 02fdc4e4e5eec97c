/* SPDX-License-Identifier: GPL-2.0 */
/* Gives the test machine's older kernels what the newest has. */
#ifndef STANDIN_COMPAT_H
#define STANDIN_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mutex.h>
#include <linux/sysctl.h>
#include <linux/version.h>

#include <drm/drm_drv.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(5, 11, 0)
/* The real driver brings its own copy of this header too. The root's is the newest kernel's. */
#define _UAPI_I915_DRM_H_
#include "/usr/include/drm/i915_drm.h"

static inline void guard_unlock(struct mutex **held)
{
	mutex_unlock(*held);
}

#define guard(type) guard_##type
#define guard_mutex(lock)                                                         \
	struct mutex *__held __attribute__((__cleanup__(guard_unlock))) = (lock); \
	mutex_lock(__held)

#define kzalloc_obj(object, flags) kzalloc(sizeof(object), flags)

/* It wants a driver that is not const, but does not write to it. */
#define drm_dev_alloc(driver, parent) drm_dev_alloc((void *)(driver), parent)

/* It wants a table that is not const, and that ends with an empty entry. */
#define register_sysctl(path, table)                                              \
	({                                                                        \
		static u8 __ended[sizeof(table) + sizeof(*(table))] __aligned(8); \
		memcpy(__ended, table, sizeof(table));                            \
		register_sysctl(path, (void *)__ended);                           \
	})
#endif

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
