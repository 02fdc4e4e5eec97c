/* SPDX-License-Identifier: MIT */
/* What the shim tells a recorder of the same release, over a socket of sequenced packets. */
#ifndef GPUTAP_TRACE_CHANNEL_H
#define GPUTAP_TRACE_CHANNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

/* Two numbers in hex, with a colon between. Anyone can see the first, which names the socket. */
#define CHANNEL_VARIABLE "GPUTAP_CHANNEL"
#define CHANNEL_TEXT_BYTES 8192
#define CHANNEL_DEVICE_BYTES 16
#define SHIM_FILE "libgputap-shim.so"

/* The units that the recorder holds in direct mode, each as format_held_unit() writes it. */
#define HELD_UNITS_VARIABLE "GPUTAP_HELD_UNITS"
#define HELD_UNIT_BYTES (CHANNEL_DEVICE_BYTES + sizeof("[ stall]"))

static inline void format_held_unit(char text[HELD_UNIT_BYTES], const char *device, bool is_oa)
{
	snprintf(text, HELD_UNIT_BYTES, "[%s %s]", device, is_oa ? "oa" : "stall");
}

enum channel_kind {
	CHANNEL_LOAD = 1, /* of the module `number`; a memfd with its binary comes along */
	CHANNEL_RUNTIME_CODE, /* as a load, of `bytes` at `address` that the runtime keeps for itself */
	CHANNEL_FIRST_LAUNCH, /* the code of the module `number` is about to run */
	CHANNEL_UNLOAD, /* of the module `number` */
	CHANNEL_MARK, /* the phase `text` begins */
	CHANNEL_LAUNCHES, /* the kernel `text` was launched `number` times */
	CHANNEL_NOTE, /* `text` says why some code cannot be seen */
};

/* Samples depend on these, so the program waits for one byte that says they are in the capture. */
static inline bool channel_has_answer(uint32_t kind)
{
	return kind == CHANNEL_LOAD || kind == CHANNEL_RUNTIME_CODE ||
	       kind == CHANNEL_FIRST_LAUNCH || kind == CHANNEL_MARK;
}

struct channel_header {
	uint64_t number;
	uint64_t heap_base;
	uint64_t address;
	uint64_t bytes;
	uint32_t kind;
	uint32_t padding;
	char device[CHANNEL_DEVICE_BYTES];
};

/* Only as much of the text is sent as it has. */
struct channel_message {
	uint64_t secret;
	struct channel_header header;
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

#endif /* GPUTAP_TRACE_CHANNEL_H */
