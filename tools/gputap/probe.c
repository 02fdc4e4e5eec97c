// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "probe.h"

#define SEPARATORS ", "

const char selection_no_gpu[] =
	"this machine shows no Intel GPU; look for one with 'lspci -d 8086:', and give a container /sys and /dev/dri";

int selection_add_names(char **names, const char *value)
{
	char *longer;

	if (!value[strspn(value, SEPARATORS)])
		return cli_usage_error("-D needs a PCI address, a DRM node or 'all'");
	longer = cli_format("%s,%s", *names ?: "", value);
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
	selection->addresses = cli_need(
		reallocarray(selection->addresses, selection->count + 1, sizeof(*address)));
	selection->addresses[selection->count++] = *address;
}

int selection_list(struct selection *selection)
{
	struct gputap_address *addresses = NULL;
	uint32_t count = 0, i;
	int err = gputap_device_list(&count, NULL);

	if (!err && count) {
		addresses = cli_need(calloc(count, sizeof(*addresses)));
		err = gputap_device_list(&count, addresses);
		for (i = 0; !err && i < count; i++)
			select_address(selection, &addresses[i]);
	}
	if (err)
		cli_error("%s", gputap_last_error());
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
		cli_error("%s", gputap_last_error());
		return err;
	}
	select_address(selection, &gputap_device_info(device)->address);
	gputap_device_close(device);
	return 0;
}

int selection_resolve(const char *names, struct selection *selection)
{
	char *copy = cli_need(strdup(names ?: "all")), *rest = copy;
	const char *name;
	int err = 0;

	*selection = (struct selection){ .named = true };
	while (!err && (name = strsep(&rest, SEPARATORS)))
		err = *name ? select_name(selection, name) : 0;
	free(copy);
	if (!err && !selection->count) {
		cli_error("%s", selection_no_gpu);
		err = -ENODEV;
	}
	if (err) {
		free(selection->addresses);
		*selection = (struct selection){};
	}
	return err;
}

const char *probe_cause(const struct gputap_address *address, const char *message)
{
	const char *colon = strstr(message, ": ");

	return colon && !strncmp(message, address->text, strlen(address->text)) ? colon + 2 :
										  message;
}

static int fail(struct probe *probe, const struct gputap_address *address, int err)
{
	probe->problem = cli_need(strdup(probe_cause(address, gputap_last_error())));
	probe->no_unit = err == -EOPNOTSUPP;
	return err;
}

int probe_open(struct probe *probe, const struct gputap_address *address,
	       const struct gputap_streamer_opts *opts)
{
	struct gputap_source *source;
	struct gputap_group *group;
	int err;

	*probe = (struct probe){};
	err = gputap_device_open(address->text, &probe->device);
	if (!err)
		err = gputap_device_find_source(probe->device, GPUTAP_STALL_SOURCE, &source);
	if (!err)
		err = gputap_device_find_group(probe->device, GPUTAP_STALL_GROUP,
					       GPUTAP_SAMPLING_TIME, &group);
	if (!err)
		err = gputap_device_activate(probe->device, 1, &group);
	if (!err)
		err = gputap_streamer_open(probe->device, group, opts, &probe->streamer);
	return err ? fail(probe, address, err) : 0;
}

void probe_close(struct probe *probe)
{
	/* All that the stream had has been read, so an error of the driver changes nothing. */
	if (probe->streamer)
		gputap_streamer_close(probe->streamer);
	if (probe->device)
		gputap_device_close(probe->device);
	free(probe->problem);
	*probe = (struct probe){};
}

int probe_try(struct probe *probe, const struct gputap_address *address,
	      struct gputap_stream_info *stream)
{
	int err = probe_open(probe, address, NULL);

	if (err)
		return err;
	*stream = *gputap_streamer_info(probe->streamer)->streams[0];
	err = gputap_streamer_flush(probe->streamer, NULL);
	if (err)
		fail(probe, address, err);
	gputap_streamer_close(probe->streamer);
	probe->streamer = NULL;
	return err;
}

char *probe_why_direct(void)
{
	struct gputap_module_info module = { .size = sizeof(module) };

	if (gputap_module_query(&module))
		return cli_need(strdup(gputap_last_error()));
	return cli_format(
		"gputap.ko is loaded, but /dev/gputap is out of reach; in a container, pass that device in");
}

const char *probe_mode_name(uint32_t mode)
{
	return mode == GPUTAP_MODE_RING ? "ring" : "direct";
}

uint64_t probe_period_ns(uint64_t cycles, uint64_t clock_hz)
{
	return clock_hz ? (cycles * NSEC_PER_SEC + clock_hz / 2) / clock_hz : 0;
}

char *probe_period_text(uint64_t cycles, uint64_t clock_hz)
{
	if (!clock_hz)
		return cli_format("%s cycles", cli_count(cycles).text);
	return cli_format("%s cycles (%s)", cli_count(cycles).text,
			  cli_time(probe_period_ns(cycles, clock_hz)).text);
}

void probe_print_device(const struct gputap_device_info *info)
{
	char *label = cli_format("%s  ", info->address.text);
	char *text = cli_format("%s (%04x), %s%s%s%s", info->name, info->pci_id,
				*info->driver ? "driver " : "no driver", info->driver,
				*info->node ? ", " : "", info->node);

	cli_print_wrapped(stdout, label, text);
	free(text);
	free(label);
}
