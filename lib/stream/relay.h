/* SPDX-License-Identifier: MIT */
/*
 * Signals an eventfd when another fd becomes readable. Direct mode has no kernel thread to do that,
 * and the library starts no thread of its own, so this leaves a poll request with the kernel's AIO.
 */
#ifndef GPUTAP_STREAM_RELAY_H
#define GPUTAP_STREAM_RELAY_H

struct relay;

int relay_open(int watched, int eventfd, struct relay **relay);
/* It fires once. Call this when the cause has been dealt with. Both accept NULL. */
int relay_rearm(struct relay *relay);
void relay_close(struct relay *relay);

#endif /* GPUTAP_STREAM_RELAY_H */
