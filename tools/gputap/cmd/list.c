// SPDX-License-Identifier: MIT
/* gputap list: what this machine offers, and who uses it. */
#include <errno.h>
#include <getopt.h>
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "cmd/commands.h"
#include "output/json-document.h"
#include "output/json.h"
#include "output/live/list-text.h"
#include "util/alloc.h"
#include "util/live/event.h"
#include "util/live/gpu-list.h"
#include "util/live/waiting.h"
#include "util/message.h"
#include "util/quantity.h"
#include "util/text.h"

#define LIST_VERSION 1

static const char help[] =
	"usage: gputap list [OPTION]... [stall | oa | oa:SET | counters]...\n\n"
	"Show the module, the GPUs, their running streams, metrics and counters.\n\n"
	"  -D, --device DEVICE  PCI addresses, DRM nodes or 'all' (the default)\n"
	"      --json           print one JSON object\n"
	"      --metrics PATH   a folder of metric XML, or one file\n"
	"  -h, --help           show this text\n";

struct listing {
	struct events only; /* the kinds to show; if it is empty, all are shown */
	char *devices; /* the values of -D, with commas between; NULL for all */
	struct gputap_device_opts opts;
	bool failed;
};

static bool wants(const struct listing *listing, enum gputap_source_kind kind)
{
	return !listing->only.count || events_have(&listing->only, kind);
}

static void note_failure(struct listing *listing)
{
	print_error("%s", gputap_last_error());
	listing->failed = true;
}

static json_t *describe_metrics(struct gputap_group *group)
{
	uint32_t count = gputap_group_info(group)->metric_count, i;
	struct gputap_metric **metrics = xalloc(calloc(count + 1, sizeof(void *)));
	json_t *array = xalloc(json_array());

	gputap_group_metrics(group, &count, metrics);
	for (i = 0; i < count; i++) {
		const struct gputap_metric_info *info = gputap_metric_info(metrics[i]);

		append_element(array, json_pack("{s:o, s:o, s:o}", "name", text_to_json(info->name),
						"unit", text_or_null(info->unit), "description",
						text_to_json(info->description)));
	}
	free(metrics);
	return array;
}

static json_t *describe_group(struct gputap_group *group)
{
	const struct gputap_group_info *info = gputap_group_info(group);

	return json_pack("{s:o, s:o, s:o}", "name", text_to_json(info->name), "description",
			 text_to_json(info->description), "metrics", describe_metrics(group));
}

/* Returns whether the command line names sets. */
static bool add_named_sets(struct listing *listing, struct gputap_source *source, json_t *array)
{
	const struct event *event, *end = listing->only.items + listing->only.count;
	struct gputap_group *group;
	bool any = false;

	for (event = listing->only.items; event < end; event++) {
		if (!event->set)
			continue;
		any = true;
		if (gputap_source_find_group(source, event->set, GPUTAP_SAMPLING_TIME, &group))
			note_failure(listing);
		else
			append_element(array, describe_group(group));
	}
	return any;
}

static void warn_of_faults(struct gputap_source *source)
{
	const char **faults;
	uint32_t count = 0, i;

	gputap_source_faults(source, &count, NULL);
	faults = xalloc(calloc(count + 1, sizeof(*faults)));
	gputap_source_faults(source, &count, faults);
	for (i = 0; i < count; i++)
		print_warning("%s", faults[i]);
	free(faults);
}

static json_t *describe_groups(struct listing *listing, struct gputap_source *source)
{
	const struct gputap_source_info *info = gputap_source_info(source);
	json_t *array = xalloc(json_array());
	struct gputap_group **groups;
	uint32_t count = 0, i;

	if (info->status ||
	    (info->unit == GPUTAP_UNIT_OA && add_named_sets(listing, source, array)))
		return array;
	if (gputap_source_groups(source, &count, NULL)) {
		note_failure(listing);
		return array;
	}

	groups = xalloc(calloc(count + 1, sizeof(void *)));
	gputap_source_groups(source, &count, groups);
	for (i = 0; i < count; i++)
		append_element(array, describe_group(groups[i]));
	free(groups);
	warn_of_faults(source);
	return array;
}

static json_t *describe_source(struct listing *listing, struct gputap_source *source)
{
	const struct gputap_source_info *info = gputap_source_info(source);
	const char *layout = info->unit == GPUTAP_UNIT_OA ? gputap_oa_format_name(info->layout) :
							    gputap_layout_name(info->layout);
	json_t *periods = xalloc(json_array());
	uint32_t i;

	for (i = 0; i < info->period_count; i++)
		append_element(periods, count_to_json(info->period_cycles[i]));
	return json_pack("{s:o, s:o, s:b, s:o, s:o, s:o, s:o, s:o}", "name",
			 text_to_json(info->name), "description", text_to_json(info->description),
			 "available", !info->status, "problem", text_or_null(info->problem),
			 "layout", text_or_null(layout), "clock_hz",
			 info->clock_hz ? count_to_json(info->clock_hz) : json_null(),
			 "period_cycles", periods, "groups", describe_groups(listing, source));
}

static json_t *describe_sources(struct listing *listing, struct gputap_device *device)
{
	json_t *array = xalloc(json_array());
	struct gputap_source **sources;
	uint32_t count = 0, i;

	gputap_device_sources(device, &count, NULL);
	sources = xalloc(calloc(count + 1, sizeof(void *)));
	gputap_device_sources(device, &count, sources);
	for (i = 0; i < count; i++)
		if (wants(listing, gputap_source_info(sources[i])->unit == GPUTAP_UNIT_OA ?
					   GPUTAP_SOURCE_OA :
					   GPUTAP_SOURCE_STALL))
			append_element(array, describe_source(listing, sources[i]));
	free(sources);
	return array;
}

static void add_counters(json_t *description, struct gputap_device *device)
{
	const struct gputap_counter_info **infos, *info;
	json_t *array = xalloc(json_array());
	uint32_t count = 0, i;
	int err = gputap_device_counters(device, NULL, &count, NULL);

	json_object_set_new(description, "counters_problem",
			    text_or_null(err ? gputap_last_error() : NULL));
	infos = xalloc(calloc(count + 1, sizeof(void *)));
	if (!err)
		gputap_device_counters(device, NULL, &count, infos);
	for (i = 0; i < count; i++) {
		info = infos[i];
		append_element(array,
			       json_pack("{s:o, s:s, s:o, s:s, s:o}", "name",
					 text_to_json(info->name), "group", info->group, "unit",
					 text_or_null(info->unit), "description", info->description,
					 "event", text_or_null(info->event)));
	}
	json_object_set_new(description, "counters", array);
	if (!gputap_device_free_counters(device, &count))
		json_object_set_new(description, "free_counters", count_to_json(count));
	free(infos);
}

static json_t *describe_process(const struct process *process)
{
	return json_pack("{s:o, s:o}", "pid",
			 process->pid ? count_to_json(process->pid) : json_null(), "command",
			 text_or_null(process->command));
}

/* Null for a stream that the caller may not join, which shows none. */
static json_t *describe_readers(const struct gputap_running_stream *running)
{
	json_t *readers = running->reader_count ? xalloc(json_array()) : json_null();
	uint32_t i;

	for (i = 0; i < running->reader_count; i++) {
		const struct process reader = process_of_pid(running->reader_pids[i]);

		append_element(readers, describe_process(&reader));
	}
	return readers;
}

static json_t *describe_waiting(const struct gputap_device_info *gpu, uint32_t unit)
{
	json_t *waiting = xalloc(json_array());
	const struct process *process;
	struct vector processes = {};

	if (unit == GPUTAP_UNIT_STALL)
		processes = find_waiting_processes(gpu);
	vector_for_each(process, &processes)
		append_element(waiting, describe_process(process));
	vector_free(&processes);
	return waiting;
}

static json_t *count_if_known(const struct gputap_running_stream *running, uint64_t count)
{
	return running->reader_count ? count_to_json(count) : json_null();
}

struct stream_list {
	const struct gputap_device_info *gpu;
	json_t *array;
};

static int describe_stream(const struct gputap_running_stream *running, void *context)
{
	const struct gputap_stream_info *info = running->stream;
	const struct stream_list *list = context;

	append_element(list->array,
		       json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "source",
				 info->unit == GPUTAP_UNIT_OA ? GPUTAP_OA_SOURCE :
								GPUTAP_STALL_SOURCE,
				 "set", text_or_null(running->set), "tile",
				 count_to_json(info->tile), "period_cycles",
				 count_if_known(running, info->period_cycles), "ring_bytes",
				 count_if_known(running, info->ring_bytes), "records",
				 count_if_known(running, running->records), "hardware_overflows",
				 count_if_known(running, running->overflows), "readers",
				 describe_readers(running), "waiting",
				 describe_waiting(list->gpu, info->unit)));
	return 0;
}

static void describe_device(struct listing *listing, const struct gputap_address *address,
			    json_t *devices)
{
	const struct gputap_device_info *info;
	struct gputap_device *device;
	struct stream_list streams;
	json_t *description;

	if (gputap_device_open_opts(address->text, &listing->opts, &device)) {
		note_failure(listing);
		return;
	}
	info = gputap_device_info(device);
	streams = (struct stream_list){ info, xalloc(json_array()) };
	if (gputap_device_walk_streams(device, describe_stream, &streams))
		note_failure(listing);
	description = json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "address",
				info->address.text, "name", text_to_json(info->name), "pci_id",
				json_sprintf("0x%04x", info->pci_id), "driver",
				text_or_null(info->driver), "node", text_or_null(info->node),
				"tiles", count_to_json(info->tiles), "sources",
				describe_sources(listing, device), "streams", streams.array);
	if (wants(listing, GPUTAP_SOURCE_COUNTERS))
		add_counters(description, device);
	append_element(devices, description);
	gputap_device_close(device);
}

static json_t *describe_module(void)
{
	struct gputap_module_info info = { .size = sizeof(info) };

	if (gputap_module_query(&info))
		return json_pack("{s:b, s:o}", "loaded", false, "problem",
				 text_to_json(gputap_last_error()));
	return json_pack("{s:b, s:o, s:o, s:o}", "loaded", true, "max_ring_bytes",
			 count_to_json(info.max_ring_bytes), "max_total_bytes",
			 count_to_json(info.max_total_bytes), "total_bytes",
			 count_to_json(info.total_bytes));
}

static int list(struct listing *listing, bool as_json)
{
	json_t *devices, *machine;
	struct gpu_list gpus;
	char *no_gpu = NULL;
	uint32_t i;
	int err;

	err = gpu_list_find(listing->devices, &gpus);
	if (err && listing->devices) {
		print_error("%s", gputap_last_error());
		return EXIT_FAILURE;
	}
	devices = xalloc(json_array());
	if (err == -ENODEV)
		no_gpu = xstrdup(gputap_last_error());
	else if (err)
		note_failure(listing);
	for (i = 0; i < gpus.count; i++)
		describe_device(listing, &gpus.addresses[i], devices);
	machine = xalloc(json_pack("{s:i, s:o, s:o}", "version", LIST_VERSION, "module",
				   describe_module(), "devices", devices));
	if (as_json) {
		if (first_error())
			set_member(machine, "error", text_to_json(first_error()));
		json_document_opened(stdout, '{');
		json_dumpf(machine, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
		json_document_closed();
		putchar('\n');
	} else {
		list_print_text(machine);
	}
	if (no_gpu)
		print_warning("%s", no_gpu);
	free(no_gpu);
	json_decref(machine);
	free(gpus.addresses);
	return listing->failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int add_filter(struct listing *listing, const char *text)
{
	const struct event *event;
	int status = events_add(&listing->only, text);

	for (event = listing->only.items;
	     !status && event < listing->only.items + listing->only.count; event++)
		if (event->kind == GPUTAP_SOURCE_COUNTERS &&
		    strcasecmp(event->name, GPUTAP_RECORDER_OVERVIEW) != 0)
			status = usage_error(
				"unexpected argument '%s'; there are stall, oa, oa:SET and counters",
				text);
	return status;
}

int cmd_list(int argc, char **argv)
{
	static const struct option options[] = {
		{ "device", required_argument, NULL, 'D' },
		{ "json", no_argument, NULL, 'J' },
		{ "metrics", required_argument, NULL, 'M' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct listing listing = { .opts.size = sizeof(listing.opts) };
	bool as_json = false, wants_help = false;
	int option, status = 0;

	while (!status && !wants_help &&
	       (option = getopt_long(argc, argv, ":D:h", options, NULL)) != -1) {
		if (option == 'h')
			wants_help = true;
		else if (option == 'D')
			status = gpu_names_add(&listing.devices, optarg);
		else if (option == 'J')
			as_json = true;
		else if (option == 'M')
			status = parse_folder("--metrics", optarg, &listing.opts.metrics_dir);
		else
			status = option_error(option, argv);
	}
	while (!status && !wants_help && optind < argc)
		status = add_filter(&listing, argv[optind++]);
	if (wants_help)
		fputs(help, stdout);
	else if (!status)
		status = list(&listing, as_json);
	events_free(&listing.only);
	free(listing.devices);
	return status;
}
