/* SPDX-License-Identifier: MIT */
/* The module as a whole, and what it holds of the kernel. */
#ifndef SELFTESTS_KMOD_MODULE_H
#define SELFTESTS_KMOD_MODULE_H

#include "common/guest.h"

/* These return 0 or a negative errno. */
int module_load(void);
int module_unload(void);

/* How many threads the module has, and the id of one of them. */
int module_threads(pid_t *pid);

/* Whether it has no ring, thread or user. */
bool module_idle(void);

#endif
