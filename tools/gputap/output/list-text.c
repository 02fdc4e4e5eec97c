// SPDX-License-Identifier: MIT
/* The text form of gputap list. */
#include <string.h>

#include "output/list.h"
#include "util/probe.h"

#define NAME_COLUMNS 20

static const char *text(const json_t *object, const char *key, const char *otherwise)
{
	return json_string_value(json_object_get(object, key)) ?: otherwise;
}

static uint64_t number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

/* Print a label and a text, and free the text. */
static void print_field(int indent, const char *name, char *value)
{
	char *label = cli_format("%*s%-*s ", indent, "", 13 - indent, name);

	cli_print_wrapped(stdout, label, value);
	free(label);
	free(value);
}

static void for_each(const json_t *object, const char *key, void (*print)(const json_t *item))
{
	const json_t *array = json_object_get(object, key);
	size_t i;

	for (i = 0; i < json_array_size(array); i++)
		print(json_array_get(array, i));
}

static void print_metric(const json_t *metric)
{
	const char *unit = text(metric, "unit", NULL);
	char *name = cli_safe_text(text(metric, "name", ""));
	char *label = cli_format("      %-*s ", NAME_COLUMNS,
				 strlen(name) > NAME_COLUMNS ? "" : name);
	char *line = cli_format("%s%s%s%s", text(metric, "description", ""), unit ? " [" : "",
				unit ?: "", unit ? "]" : "");

	if (strlen(name) > NAME_COLUMNS)
		printf("      %s\n", name);
	cli_print_wrapped(stdout, label, line);
	free(line);
	free(label);
	free(name);
}

static void print_group(const json_t *group)
{
	print_field(4, "group",
		    cli_format("%s: %s", text(group, "name", ""), text(group, "description", "")));
	for_each(group, "metrics", print_metric);
}

static void print_periods(const json_t *source)
{
	const json_t *periods = json_object_get(source, "period_cycles");
	uint64_t clock_hz = number(source, "clock_hz");
	char *line = cli_format("%s", ""), *longer;
	size_t i;

	for (i = 0; i < json_array_size(periods); i++) {
		longer = cli_format("%s%" JSON_INTEGER_FORMAT " ", line,
				    json_integer_value(json_array_get(periods, i)));
		free(line);
		line = longer;
	}
	if (!strcmp(text(source, "name", ""), GPUTAP_OA_SOURCE))
		longer = cli_format("%scycles, at %s Hz", line, cli_count(clock_hz).text);
	else if (clock_hz)
		longer = cli_format("%scycles, at up to %s MHz", line,
				    cli_count(clock_hz / 1000000).text);
	else
		longer = cli_format("%scycles", line);
	print_field(4, "periods", longer);
	free(line);
}

static void print_source(const json_t *source)
{
	print_field(2, "source",
		    cli_format("%s: %s", text(source, "name", ""),
			       text(source, "description", "")));
	if (!json_is_true(json_object_get(source, "available"))) {
		print_field(4, "problem", cli_format("%s", text(source, "problem", "")));
		return;
	}
	print_field(4, "layout", cli_format("%s", text(source, "layout", "unknown")));
	print_periods(source);
	for_each(source, "groups", print_group);
}

static void print_reader(const json_t *reader)
{
	int pid = (int)number(reader, "pid");

	print_field(4, "reader",
		    pid ? cli_format("%d %s", pid, text(reader, "command", "")) :
			  cli_format("a process in another PID namespace"));
}

static void print_stream(const json_t *stream)
{
	print_field(2, "stream",
		    cli_format("%s%s%s on tile %d, every %s cycles, ring of %s",
			       text(stream, "source", ""), text(stream, "set", NULL) ? ":" : "",
			       text(stream, "set", ""), (int)number(stream, "tile"),
			       cli_count(number(stream, "period_cycles")).text,
			       cli_size(number(stream, "ring_bytes")).text));
	print_field(4, "so far",
		    cli_format("%s records, %s hardware overflows",
			       cli_count(number(stream, "records")).text,
			       cli_count(number(stream, "hardware_overflows")).text));
	for_each(stream, "readers", print_reader);
}

static void print_counters(const json_t *device)
{
	if (!json_object_get(device, "counters"))
		return;
	if (json_object_get(device, "free_counters"))
		print_field(2, "counters",
			    cli_format("%d hardware counters are free",
				       (int)number(device, "free_counters")));
	else
		print_field(2, "counters",
			    cli_format("%s",
				       text(device, "counters_problem", "for 'gputap stat -e'")));
	for_each(device, "counters", print_metric);
}

static void print_device(const json_t *device)
{
	struct gputap_device_info info = {
		.name = text(device, "name", ""),
		.driver = text(device, "driver", ""),
		.node = text(device, "node", ""),
		.pci_id = strtoul(text(device, "pci_id", ""), NULL, 16),
	};

	snprintf(info.address.text, sizeof(info.address.text), "%s", text(device, "address", ""));
	putchar('\n');
	probe_print_device(&info);
	print_field(2, "tiles", cli_format("%d", (int)number(device, "tiles")));
	for_each(device, "streams", print_stream);
	for_each(device, "sources", print_source);
	print_counters(device);
}

void list_print_text(const json_t *machine)
{
	const json_t *module = json_object_get(machine, "module");

	if (json_is_true(json_object_get(module, "loaded")))
		print_field(0, "module",
			    cli_format("loaded; rings take %s of %s, and each at most %s",
				       cli_size(number(module, "total_bytes")).text,
				       cli_size(number(module, "max_total_bytes")).text,
				       cli_size(number(module, "max_ring_bytes")).text));
	else
		print_field(0, "module", cli_format("%s", text(module, "problem", "")));
	for_each(machine, "devices", print_device);
}
