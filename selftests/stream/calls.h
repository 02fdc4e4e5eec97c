/* SPDX-License-Identifier: MIT */
/* The tests define ioctl(), and so see each call that the library makes to a driver. */
#ifndef SELFTESTS_STREAM_CALLS_H
#define SELFTESTS_STREAM_CALLS_H

unsigned int calls_made(void);
/* The nth call from now does nothing and fails with that errno. 0 ends the fault. */
void calls_fail(unsigned int nth, int error);

#endif
