// SPDX-License-Identifier: MIT
/* gputap list: what this machine offers, and who uses it. */
#include <string.h>

#include "list.h"
#include "selection.h"

#define LIST_VERSION 1

static const char help[] =
	"usage: gputap list [--json]\n\n"
	"Show the module, the GPUs, their sources and metrics, and the running streams.\n\n"
	"      --json  print one JSON object\n"
	"  -h, --help  show this text\n";

static json_t *number(uint64_t value)
{
	return cli_need(json_integer((json_int_t)value));
}

static json_t *text_or_null(const char *text)
{
	return text && *text ? cli_json_string(text) : json_null();
}

static void append(json_t *array, json_t *item)
{
	cli_need(json_array_append_new(array, item) ? NULL : array);
}

static json_t *describe_metrics(struct gputap_group *group)
{
	uint32_t count = gputap_group_info(group)->metric_count, i;
	struct gputap_metric **metrics = cli_need(calloc(count + 1, sizeof(void *)));
	json_t *array = cli_need(json_array());

	gputap_group_metrics(group, &count, metrics);
	for (i = 0; i < count; i++) {
		const struct gputap_metric_info *info = gputap_metric_info(metrics[i]);

		append(array, json_pack("{s:o, s:o, s:o}", "name", cli_json_string(info->name),
					"unit", text_or_null(info->unit), "description",
					cli_json_string(info->description)));
	}
	free(metrics);
	return array;
}

static json_t *describe_groups(struct gputap_source *source)
{
	json_t *array = cli_need(json_array());
	struct gputap_group **groups;
	uint32_t count = 0, i;

	gputap_source_groups(source, &count, NULL);
	groups = cli_need(calloc(count + 1, sizeof(void *)));
	gputap_source_groups(source, &count, groups);
	for (i = 0; i < count; i++) {
		const struct gputap_group_info *info = gputap_group_info(groups[i]);

		append(array, json_pack("{s:o, s:o, s:o}", "name", cli_json_string(info->name),
					"description", cli_json_string(info->description),
					"metrics", describe_metrics(groups[i])));
	}
	free(groups);
	return array;
}

static json_t *describe_source(struct gputap_source *source)
{
	const struct gputap_source_info *info = gputap_source_info(source);
	json_t *periods = cli_need(json_array());
	uint32_t i;

	for (i = 0; i < info->period_count; i++)
		append(periods, number(info->period_cycles[i]));
	return json_pack("{s:o, s:o, s:b, s:o, s:o, s:o, s:o, s:o}", "name",
			 cli_json_string(info->name), "description",
			 cli_json_string(info->description), "available", !info->status, "problem",
			 text_or_null(info->problem), "layout",
			 text_or_null(gputap_layout_name(info->layout)), "clock_hz",
			 info->clock_hz ? number(info->clock_hz) : json_null(), "period_cycles",
			 periods, "groups", describe_groups(source));
}

static json_t *describe_sources(struct gputap_device *device)
{
	json_t *array = cli_need(json_array());
	struct gputap_source **sources;
	uint32_t count = 0, i;

	gputap_device_sources(device, &count, NULL);
	sources = cli_need(calloc(count + 1, sizeof(void *)));
	gputap_device_sources(device, &count, sources);
	for (i = 0; i < count; i++)
		append(array, describe_source(sources[i]));
	free(sources);
	return array;
}

static json_t *describe_reader(int32_t pid)
{
	char *path = cli_format("/proc/%d/comm", pid);
	FILE *file = fopen(path, "re");
	char name[64] = "";

	if (file) {
		size_t length = fread(name, 1, sizeof(name) - 1, file);

		name[length ? length - 1 : 0] = '\0';
		fclose(file);
	}
	free(path);
	return json_pack("{s:o, s:o}", "pid", pid ? number(pid) : json_null(), "command",
			 text_or_null(name));
}

static int describe_stream(const struct gputap_running_stream *running, void *array)
{
	const struct gputap_stream_info *info = running->stream;
	json_t *readers = cli_need(json_array());
	uint32_t i;

	for (i = 0; i < running->reader_count; i++)
		append(readers, describe_reader(running->reader_pids[i]));
	append(array, json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o}", "source",
				GPUTAP_STALL_SOURCE, "tile", number(info->tile), "period_cycles",
				number(info->period_cycles), "ring_bytes", number(info->ring_bytes),
				"records", number(running->records), "hardware_overflows",
				number(running->overflows), "readers", readers));
	return 0;
}

static int describe_device(const struct gputap_address *address, json_t *devices)
{
	const struct gputap_device_info *info;
	struct gputap_device *device;
	int err = gputap_device_open(address->text, &device);
	json_t *streams;

	if (err) {
		cli_error("%s", gputap_last_error());
		return err;
	}
	streams = cli_need(json_array());
	err = gputap_device_walk_streams(device, describe_stream, streams);
	if (err)
		cli_error("%s", gputap_last_error());
	info = gputap_device_info(device);
	append(devices,
	       json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "address", info->address.text,
			 "name", cli_json_string(info->name), "pci_id",
			 json_sprintf("0x%04x", info->pci_id), "driver", text_or_null(info->driver),
			 "node", text_or_null(info->node), "tiles", number(info->tiles), "sources",
			 describe_sources(device), "streams", streams));
	gputap_device_close(device);
	return err;
}

static json_t *describe_module(void)
{
	struct gputap_module_info info = { .size = sizeof(info) };

	if (gputap_module_query(&info))
		return json_pack("{s:b, s:o}", "loaded", false, "problem",
				 cli_json_string(gputap_last_error()));
	return json_pack("{s:b, s:o, s:o, s:o}", "loaded", true, "max_ring_bytes",
			 number(info.max_ring_bytes), "max_total_bytes",
			 number(info.max_total_bytes), "total_bytes", number(info.total_bytes));
}

static int list(bool as_json)
{
	json_t *devices = cli_need(json_array()), *machine;
	struct selection selection = {};
	bool failed = selection_list(&selection);
	uint32_t i;

	for (i = 0; i < selection.count; i++)
		if (describe_device(&selection.addresses[i], devices))
			failed = true;
	machine = cli_need(json_pack("{s:i, s:o, s:o}", "version", LIST_VERSION, "module",
				     describe_module(), "devices", devices));
	if (as_json) {
		json_dumpf(machine, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII);
		putchar('\n');
	} else {
		list_print_text(machine);
	}
	if (!failed && !selection.count)
		cli_warning("%s", selection_no_gpu);
	json_decref(machine);
	free(selection.addresses);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

int cmd_list(int argc, char **argv)
{
	enum {
		OPTION_JSON = 0x100
	};
	static const struct option options[] = {
		{ "json", no_argument, NULL, OPTION_JSON },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	bool as_json = false;
	int option;

	while ((option = getopt_long(argc, argv, ":h", options, NULL)) != -1) {
		if (option == 'h') {
			fputs(help, stdout);
			return EXIT_SUCCESS;
		}
		if (option != OPTION_JSON)
			return cli_option_error(option, argv);
		as_json = true;
	}
	if (optind < argc)
		return cli_usage_error("unexpected argument '%s'", argv[optind]);
	return list(as_json);
}
