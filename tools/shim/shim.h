/* SPDX-License-Identifier: MIT */
/* The shim, which a recorder has loaded into a program. It does nothing until that uses a GPU. */
#ifndef GPUTAP_SHIM_SHIM_H
#define GPUTAP_SHIM_SHIM_H

#include <stdbool.h>

#include "channel.h"

#define SHIM_EXPORT __attribute__((visibility("default")))

struct pci_address {
	uint32_t domain, bus, device, function;
};

/* channel.c. Each is safe from any thread, keeps errno, and is silent if the recorder has gone. */
void shim_send(enum channel_kind kind, uint64_t number, const char *text);
/* @device is NULL if it is unknown. */
void shim_send_binary(enum channel_kind kind, const void *module, const struct pci_address *device,
		      const void *data, size_t bytes);
SHIM_EXPORT void gputap_shim_mark(const char *phase);

/* launches.c. @name_of gives a text to free(), or NULL; it is called for the first launch only. */
void launches_count(void *kernel, char *(*name_of)(void *kernel));
/* Send the count of a kernel whose handle is about to lose its meaning. */
void launches_forget(void *kernel);

/* level-zero.c. The shim's ELF entry point, by which audit.c finds it: NULL for any other name. */
void *shim_find_wrapper(const char *name);

#endif /* GPUTAP_SHIM_SHIM_H */
