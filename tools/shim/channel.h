/* SPDX-License-Identifier: MIT */
/* What the shim tells a recorder of the same release, over a socket of sequenced packets. */
#ifndef GPUTAP_SHIM_CHANNEL_H
#define GPUTAP_SHIM_CHANNEL_H

#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Two numbers in hex, with a colon between. Anyone can see the first, which names the socket. */
#define CHANNEL_VARIABLE "GPUTAP_CHANNEL"
#define CHANNEL_TEXT_BYTES 8192
#define SHIM_FILE "libgputap-shim.so"
#define AUDIT_FILE "libgputap-audit.so"

/* The recorder answers a load and a mark with one byte, once they are in the capture. */
enum channel_kind {
	CHANNEL_LOAD = 1, /* of the module `number`; a memfd with its binary comes along */
	CHANNEL_RELOAD, /* the same, at an address that may have been freed unseen */
	CHANNEL_UNLOAD,
	CHANNEL_MARK,
	CHANNEL_LAUNCHES,
	CHANNEL_NOTE,
};

/* Only as much of the text is sent as it has. */
struct channel_message {
	uint64_t secret;
	uint64_t number;
	uint32_t kind;
	char device[16];
	char text[CHANNEL_TEXT_BYTES];
};

/* Returns its length. The name is abstract, so it leaves no file behind. */
static inline socklen_t channel_address(uint64_t name, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	return offsetof(struct sockaddr_un, sun_path) + 1 +
	       snprintf(address->sun_path + 1, sizeof(address->sun_path) - 1, "gputap-%llx",
			(unsigned long long)name);
}

#endif /* GPUTAP_SHIM_CHANNEL_H */
