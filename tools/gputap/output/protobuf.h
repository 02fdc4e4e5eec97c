/* SPDX-License-Identifier: MIT */
/* The three wire types that pprof and Perfetto need. Zero a message to begin. */
#ifndef GPUTAP_PROTOBUF_H
#define GPUTAP_PROTOBUF_H

#include <stddef.h>
#include <stdint.h>

struct message {
	unsigned char *data;
	size_t bytes;
};

void put_number(struct message *message, unsigned int field, uint64_t value);
void put_real(struct message *message, unsigned int field, double value);
/* What is not UTF-8 is escaped, as readers insist on that. */
void put_text(struct message *message, unsigned int field, const char *text);
/* This frees @inner, and leaves it empty. */
void put_message(struct message *message, unsigned int field, struct message *inner);

#endif /* GPUTAP_PROTOBUF_H */
