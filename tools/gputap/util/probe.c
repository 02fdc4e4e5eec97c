// SPDX-License-Identifier: MIT
#include <errno.h>
#include <string.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/probe.h"
#include "util/quantity.h"
#include "util/text.h"

const char *probe_cause(const struct gputap_address *address, const char *message)
{
	const char *colon = strstr(message, ": ");
	size_t length = strlen(address->text);

	if (!colon || !length || strncmp(message, address->text, length) != 0)
		return message;
	/* It may be the subject of a sentence, and not a label. */
	return message[length] == ':' || message[length + 1] == '(' ? colon + 2 : message;
}

void probe_set_problem(struct probe *probe, const char *message)
{
	free(probe->problem);
	probe->problem = xstrdup(probe_cause(&probe->address, message));
	probe->no_unit = false;
}

int probe_check(struct probe *probe, int err)
{
	if (!err)
		return 0;
	probe_set_problem(probe, gputap_last_error());
	probe->no_unit = err == -EOPNOTSUPP;
	return err;
}

int probe_open_device(struct probe *probe)
{
	const struct gputap_device_opts opts = { sizeof(opts), probe->metrics_dir };

	if (probe->device)
		return 0;
	return probe_check(probe,
			   gputap_device_open_opts(probe->address.text, &opts, &probe->device));
}

int probe_open(struct probe *probe, const struct event *event,
	       const struct gputap_streamer_opts *opts)
{
	int err = probe_prepare(probe, event);

	if (err)
		return err;
	err = gputap_streamer_open(probe->device, probe->group, opts, &probe->streamer);
	return probe_check(probe, err);
}

void probe_close(struct probe *probe)
{
	/* All that the stream had has been read, so an error of the driver changes nothing. */
	if (probe->streamer)
		gputap_streamer_close(probe->streamer);
	while (probe->meter_count)
		gputap_counter_destroy(probe->meters[--probe->meter_count].counter);
	free(probe->meters);
	if (probe->device)
		gputap_device_close(probe->device);
	free(probe->problem);
	*probe = (struct probe){ .address = probe->address, .metrics_dir = probe->metrics_dir };
}

int probe_try(struct probe *probe, const struct event *event, struct gputap_stream_info *stream)
{
	int err = probe_open(probe, event, NULL);

	if (err)
		return err;
	*stream = *gputap_streamer_info(probe->streamer)->streams[0];
	err = probe_check(probe, gputap_streamer_flush(probe->streamer, NULL));
	gputap_streamer_close(probe->streamer);
	probe->streamer = NULL;
	return err;
}

char *probe_why_direct(void)
{
	struct gputap_module_info module = { .size = sizeof(module) };

	if (gputap_module_query(&module))
		return xstrdup(gputap_last_error());
	return xasprintf(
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
		return xasprintf("%s cycles", format_count(cycles).text);
	return xasprintf("%s cycles (%s)", format_count(cycles).text,
			 format_time(probe_period_ns(cycles, clock_hz)).text);
}

void probe_print_device(const struct gputap_device_info *info)
{
	char *label = xasprintf("%s  ", info->address.text);
	char *text = xasprintf("%s (%04x), %s%s%s%s", info->name, info->pci_id,
			       *info->driver ? "driver " : "no driver", info->driver,
			       *info->node ? ", " : "", info->node);

	print_wrapped(stdout, label, text);
	free(text);
	free(label);
}
