// SPDX-License-Identifier: MIT
/* The one parser and matcher of PCI addresses, for live GPUs and for those in captures. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/pci-address.h"
#include "base/util.h"

void pci_address_format(struct gputap_address *address, unsigned int domain, unsigned int bus,
			unsigned int device, unsigned int function)
{
	*address = (struct gputap_address){};
	snprintf(address->text, sizeof(address->text), "%04x:%02x:%02x.%x", domain & 0xfffff,
		 bus & 0xff, device & 0x1f, function & 7);
}

bool pci_address_parse(const char *text, struct gputap_address *address)
{
	static const char terminators[] = { ':', ':', '.', '\0' };
	static const unsigned long limits[] = { 0xfffff, 0xff, 0x1f, 7 };
	const bool has_domain = strchr(text, ':') != strrchr(text, ':');
	unsigned long fields[4] = {};
	char *end;
	size_t i;

	for (i = has_domain ? 0 : 1; i < ARRAY_SIZE(fields); i++) {
		if (!isxdigit((unsigned char)*text))
			return false;
		fields[i] = strtoul(text, &end, 16);
		if (*end != terminators[i] || fields[i] > limits[i])
			return false;
		text = end + 1;
	}
	pci_address_format(address, fields[0], fields[1], fields[2], fields[3]);
	return true;
}

const char *pci_list_next(const char **list, size_t *length)
{
	const char *name = *list + strspn(*list, PCI_LIST_SEPARATORS);

	*length = strcspn(name, PCI_LIST_SEPARATORS);
	*list = name + *length;
	return *length ? name : NULL;
}

static bool is_all(const char *name, size_t length)
{
	return length == strlen(PCI_LIST_ALL) && !strncasecmp(name, PCI_LIST_ALL, length);
}

static bool parse_name(const char *name, size_t length, struct gputap_address *address)
{
	char text[32];

	if (length >= sizeof(text))
		return false;
	memcpy(text, name, length);
	text[length] = '\0';
	return pci_address_parse(text, address);
}

int pci_list_check(const char *list)
{
	struct gputap_address address;
	size_t length;
	const char *name = pci_list_next(&list, &length);

	if (!name)
		return gputap_fail(-EINVAL, "the list of PCI addresses is empty");
	for (; name; name = pci_list_next(&list, &length))
		if (!is_all(name, length) && !parse_name(name, length, &address))
			return gputap_fail(-EINVAL,
					   "'%.*s' is not a PCI address, such as 0000:03:00.0",
					   (int)length, name);
	return 0;
}

bool pci_list_has(const char *list, const char *address)
{
	struct gputap_address named;
	const char *name;
	size_t length;

	if (!list)
		return true;
	while ((name = pci_list_next(&list, &length))) {
		if (is_all(name, length))
			return true;
		if (parse_name(name, length, &named) && !strcmp(named.text, address))
			return true;
	}
	return false;
}
