/* SPDX-License-Identifier: MIT */
/* The kernel's harness, with more time for each test. */
#ifndef SELFTESTS_COMMON_HARNESS_H
#define SELFTESTS_COMMON_HARNESS_H

#include "kselftest_harness.h"

/* The harness's own limit is too short for an emulated guest, or for sanitizers on a busy host. */
#undef TEST_TIMEOUT_DEFAULT
#define TEST_TIMEOUT_DEFAULT 300

/* The library's latest message holds this text. */
#define EXPECT_MESSAGE(text)                                \
	EXPECT_NE(NULL, strstr(gputap_last_error(), text))  \
	{                                                   \
		TH_LOG("message: %s", gputap_last_error()); \
	}

#endif
