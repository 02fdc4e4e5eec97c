/* SPDX-License-Identifier: MIT */
#ifndef SELFTESTS_SHIM_POOL_H
#define SELFTESTS_SHIM_POOL_H

char *pool_cache(void);

#endif
