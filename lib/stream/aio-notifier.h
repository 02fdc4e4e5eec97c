/* SPDX-License-Identifier: MIT */
/*
 * Signals an eventfd when another fd becomes readable. Direct mode has no kernel thread to do that,
 * and the library starts no thread of its own, so this leaves a poll request with the kernel's AIO.
 */
#ifndef GPUTAP_STREAM_AIO_NOTIFIER_H
#define GPUTAP_STREAM_AIO_NOTIFIER_H

struct aio_notifier;

int aio_notifier_open(int watched, int eventfd, struct aio_notifier **notifier);
/* The notifier fires once. Re-arm it when the watched fd has been emptied. Both accept NULL. */
int aio_notifier_rearm(struct aio_notifier *notifier);
void aio_notifier_close(struct aio_notifier *notifier);

#endif /* GPUTAP_STREAM_AIO_NOTIFIER_H */
