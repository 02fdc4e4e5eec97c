// SPDX-License-Identifier: MIT
/* Gathers the values of -D, and finds their GPUs. */
#include <string.h>

#include "base/pci-address.h"
#include "util/alloc.h"
#include "util/live/gpu-list.h"
#include "util/message.h"

int gpu_names_add(char **names, const char *value)
{
	char *longer;

	if (!value[strspn(value, PCI_LIST_SEPARATORS)])
		return usage_error("-D needs a PCI address, a DRM node or 'all'");
	longer = xasprintf("%s,%s", *names ?: "", value);
	free(*names);
	*names = longer;
	return 0;
}

int gpu_list_find(const char *names, struct gpu_list *gpus)
{
	struct gputap_address *addresses;
	uint32_t count = 0;
	int err;

	*gpus = (struct gpu_list){};
	err = gputap_recorder_devices(names, &count, NULL);
	if (err)
		return err;
	addresses = xalloc(calloc(count, sizeof(*addresses)));
	err = gputap_recorder_devices(names, &count, addresses);
	if (err) {
		free(addresses);
		return err;
	}
	*gpus = (struct gpu_list){ addresses, count };
	return 0;
}
