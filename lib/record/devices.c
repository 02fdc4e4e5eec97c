// SPDX-License-Identifier: MIT
/* From a list of names to the addresses of this machine's GPUs. */
#include <gputap-capture.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/pci-address.h"
#include "base/util.h"
#include "record/devices.h"

bool devices_have(const struct device_choice *choice, const struct gputap_address *address)
{
	const struct gputap_address *chosen;

	vector_for_each(chosen, &choice->addresses)
		if (!strcmp(chosen->text, address->text))
			return true;
	return false;
}

static int add_address(struct device_choice *choice, const struct gputap_address *address)
{
	return devices_have(choice, address) ? 0 : vector_push(&choice->addresses, address);
}

int devices_add_all(struct device_choice *choice)
{
	struct gputap_address *addresses;
	uint32_t count = 0, i;
	int err;

	choice->named = false;
	err = gputap_device_list(&count, NULL);
	if (err || !count)
		return err;
	addresses = calloc(count, sizeof(*addresses));
	if (!addresses)
		return gputap_fail_memory();
	err = gputap_device_list(&count, addresses);
	for (i = 0; !err && i < count; i++)
		err = add_address(choice, &addresses[i]);
	free(addresses);
	return err;
}

static int add_named(struct device_choice *choice, const char *name)
{
	struct gputap_device *device;
	int err;

	if (!strcasecmp(name, PCI_LIST_ALL))
		return devices_add_all(choice);
	err = gputap_device_open(name, &device);
	if (err)
		return err;
	err = add_address(choice, &gputap_device_info(device)->address);
	gputap_device_close(device);
	return err;
}

static int fail_for_no_gpu(const struct device_choice *choice)
{
	if (choice->named)
		return gputap_fail(-EINVAL, "the list of devices is empty");
	return gputap_fail(
		-ENODEV,
		"this machine shows no Intel GPU; look for one with 'lspci -d 8086:', and give a container /sys and /dev/dri");
}

int devices_choose(const char *names, bool may_be_empty, struct device_choice *choice)
{
	const char *rest = names ?: PCI_LIST_ALL, *next;
	size_t length;
	int err = 0;

	*choice = (struct device_choice){ .named = true };
	while (!err && (next = pci_list_next(&rest, &length))) {
		char *name = strndup(next, length);

		err = name ? add_named(choice, name) : gputap_fail_memory();
		free(name);
	}
	if (!err && !vector_count(&choice->addresses) && (choice->named || !may_be_empty))
		err = fail_for_no_gpu(choice);
	if (err)
		vector_free(&choice->addresses);
	return err;
}

int gputap_recorder_devices(const char *names, uint32_t *count, struct gputap_address *addresses)
{
	struct device_choice choice;
	uint32_t found;
	int err;

	if (!count || (*count && !addresses))
		return gputap_fail_null();
	err = devices_choose(names, false, &choice);
	if (err)
		return err;
	found = vector_count(&choice.addresses);
	if (*count) {
		found = MIN(found, *count);
		memcpy(addresses, vector_items(&choice.addresses), found * sizeof(*addresses));
	}
	*count = found;
	vector_free(&choice.addresses);
	return 0;
}
