// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/selection.h"

#define SEPARATORS ", "

const char selection_no_gpu[] =
	"this machine shows no Intel GPU; look for one with 'lspci -d 8086:', and give a container /sys and /dev/dri";

int selection_add_names(char **names, const char *value)
{
	char *longer;

	if (!value[strspn(value, SEPARATORS)])
		return usage_error("-D needs a PCI address, a DRM node or 'all'");
	longer = xasprintf("%s,%s", *names ?: "", value);
	free(*names);
	*names = longer;
	return 0;
}

static void select_address(struct selection *selection, const struct gputap_address *address)
{
	uint32_t i;

	for (i = 0; i < selection->count; i++)
		if (!strcmp(selection->addresses[i].text, address->text))
			return;
	selection->addresses =
		xalloc(reallocarray(selection->addresses, selection->count + 1, sizeof(*address)));
	selection->addresses[selection->count++] = *address;
}

int selection_list(struct selection *selection)
{
	struct gputap_address *addresses = NULL;
	uint32_t count = 0, i;
	int err = gputap_device_list(&count, NULL);

	if (!err && count) {
		addresses = xalloc(calloc(count, sizeof(*addresses)));
		err = gputap_device_list(&count, addresses);
		for (i = 0; !err && i < count; i++)
			select_address(selection, &addresses[i]);
	}
	if (err)
		print_error("%s", gputap_last_error());
	free(addresses);
	return err;
}

static int select_name(struct selection *selection, const char *name)
{
	struct gputap_device *device;
	int err;

	if (!strcasecmp(name, "all")) {
		selection->named = false;
		return selection_list(selection);
	}
	err = gputap_device_open(name, &device);
	if (err) {
		print_error("%s", gputap_last_error());
		return err;
	}
	select_address(selection, &gputap_device_info(device)->address);
	gputap_device_close(device);
	return 0;
}

int selection_resolve(const char *names, struct selection *selection)
{
	char *copy = xstrdup(names ?: "all"), *rest = copy;
	const char *name;
	int err = 0;

	*selection = (struct selection){ .named = true };
	while (!err && (name = strsep(&rest, SEPARATORS)))
		err = *name ? select_name(selection, name) : 0;
	free(copy);
	if (!err && !selection->count) {
		print_error("%s", selection_no_gpu);
		err = -ENODEV;
	}
	if (err) {
		free(selection->addresses);
		*selection = (struct selection){};
	}
	return err;
}
