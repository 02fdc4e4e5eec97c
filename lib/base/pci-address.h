/* SPDX-License-Identifier: MIT */
/* PCI addresses as users write them, and the lists of GPUs that the option -D takes. */
#ifndef GPUTAP_BASE_PCI_ADDRESS_H
#define GPUTAP_BASE_PCI_ADDRESS_H

#include <gputap.h>
#include <stdbool.h>

/* The characters between the names of a list, and the name that stands for every GPU. */
#define PCI_LIST_SEPARATORS ", "
#define PCI_LIST_ALL "all"

/* Writes the form that sysfs and captures use, such as "0000:03:00.0". */
void pci_address_format(struct gputap_address *address, unsigned int domain, unsigned int bus,
			unsigned int device, unsigned int function);
/*
 * Reads [DOMAIN:]BUS:DEVICE.FUNCTION, in hex of either case, with or without leading zeros. The
 * default domain is 0. Returns false, and leaves no message, if @text is anything else.
 */
bool pci_address_parse(const char *text, struct gputap_address *address);

/*
 * Steps through a list: returns its next name, which has *@length bytes and no terminator of its
 * own, and moves *@list past it. NULL at the end.
 */
const char *pci_list_next(const char **list, size_t *length);
/* Returns 0 if @list has names, and each is an address or "all"; else -EINVAL with a message. */
int pci_list_check(const char *list);
/* Whether @list is NULL, has "all", or names @address, which is as pci_address_format() gives it. */
bool pci_list_has(const char *list, const char *address);

#endif /* GPUTAP_BASE_PCI_ADDRESS_H */
