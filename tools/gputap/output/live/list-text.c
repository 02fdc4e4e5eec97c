// SPDX-License-Identifier: MIT
/* The text form of gputap list. */
#include <jansson.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "output/live/list-text.h"
#include "util/alloc.h"
#include "util/live/source-messages.h"
#include "util/live/waiting.h"
#include "util/quantity.h"
#include "util/text.h"

#define NAME_COLUMNS 20

static const char *text(const json_t *object, const char *key, const char *otherwise)
{
	return json_string_value(json_object_get(object, key)) ?: otherwise;
}

static uint64_t number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

/* Prints @name and @value, and frees @value. */
static void print_field(int indent, const char *name, char *value)
{
	char *label = xasprintf("%*s%-*s ", indent, "", 13 - indent, name);

	print_wrapped(stdout, label, value);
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
	char *name = text_escape(text(metric, "name", ""));
	char *label = xasprintf("      %-*s ", NAME_COLUMNS,
				strlen(name) > NAME_COLUMNS ? "" : name);
	char *line = xasprintf("%s%s%s%s", text(metric, "description", ""), unit ? " [" : "",
			       unit ?: "", unit ? "]" : "");

	if (strlen(name) > NAME_COLUMNS)
		printf("      %s\n", name);
	print_wrapped(stdout, label, line);
	free(line);
	free(label);
	free(name);
}

static void print_group(const json_t *group)
{
	print_field(4, "group",
		    xasprintf("%s: %s", text(group, "name", ""), text(group, "description", "")));
	for_each(group, "metrics", print_metric);
}

static void print_periods(const json_t *source)
{
	const json_t *periods = json_object_get(source, "period_cycles");
	uint64_t clock_hz = number(source, "clock_hz");
	size_t bytes, i;
	char *line;
	FILE *file = xalloc(open_memstream(&line, &bytes));

	for (i = 0; i < json_array_size(periods); i++)
		fprintf(file, "%" JSON_INTEGER_FORMAT " ",
			json_integer_value(json_array_get(periods, i)));
	fputs("cycles", file);
	if (!strcmp(text(source, "name", ""), GPUTAP_OA_SOURCE))
		fprintf(file, ", at %s Hz", format_count(clock_hz).text);
	else if (clock_hz)
		fprintf(file, ", at up to %s MHz", format_count(clock_hz / HZ_PER_MHZ).text);
	if (fclose(file))
		exit_out_of_memory();
	print_field(4, "periods", line);
}

static void print_source(const json_t *source)
{
	print_field(2, "source",
		    xasprintf("%s: %s", text(source, "name", ""), text(source, "description", "")));
	if (!json_is_true(json_object_get(source, "available"))) {
		print_field(4, "problem", xstrdup(text(source, "problem", "")));
		return;
	}
	print_field(4, "layout", xstrdup(text(source, "layout", "unknown")));
	print_periods(source);
	for_each(source, "groups", print_group);
}

static void print_reader(const json_t *reader)
{
	int pid = (int)number(reader, "pid");

	print_field(4, "reader",
		    pid ? xasprintf("%d %s", pid, text(reader, "command", "")) :
			  xasprintf("a process in another PID namespace"));
}

static void print_waiting(const json_t *process)
{
	print_field(4, "program",
		    xasprintf("%d %s may be waiting: " WAITING_ADVICE, (int)number(process, "pid"),
			      text(process, "command", "")));
}

static void print_hidden_stream(const json_t *stream)
{
	print_field(2, "stream",
		    xasprintf("%s on tile %d; the rest is shown to those who may join it",
			      text(stream, "source", ""), (int)number(stream, "tile")));
}

static void print_joinable_stream(const json_t *stream)
{
	print_field(2, "stream",
		    xasprintf("%s%s%s on tile %d, every %s cycles, ring of %s",
			      text(stream, "source", ""), text(stream, "set", NULL) ? ":" : "",
			      text(stream, "set", ""), (int)number(stream, "tile"),
			      format_count(number(stream, "period_cycles")).text,
			      format_size(number(stream, "ring_bytes")).text));
	print_field(4, "so far",
		    xasprintf("%s records, %s hardware overflows",
			      format_count(number(stream, "records")).text,
			      format_count(number(stream, "hardware_overflows")).text));
	for_each(stream, "readers", print_reader);
}

static void print_stream(const json_t *stream)
{
	if (json_is_null(json_object_get(stream, "readers")))
		print_hidden_stream(stream);
	else
		print_joinable_stream(stream);
	for_each(stream, "waiting", print_waiting);
}

static void print_counters(const json_t *device)
{
	if (!json_object_get(device, "counters"))
		return;
	if (json_object_get(device, "free_counters"))
		print_field(2, "counters",
			    xasprintf("%d hardware counters are free",
				      (int)number(device, "free_counters")));
	else
		print_field(2, "counters",
			    xstrdup(text(device, "counters_problem", "for 'gputap stat -e'")));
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
	print_device_heading(&info);
	print_field(2, "tiles", xasprintf("%d", (int)number(device, "tiles")));
	for_each(device, "streams", print_stream);
	for_each(device, "sources", print_source);
	print_counters(device);
}

void list_print_text(const json_t *machine)
{
	const json_t *module = json_object_get(machine, "module");

	if (json_is_true(json_object_get(module, "loaded")))
		print_field(0, "module",
			    xasprintf("loaded; rings take %s of %s, and each at most %s",
				      format_size(number(module, "total_bytes")).text,
				      format_size(number(module, "max_total_bytes")).text,
				      format_size(number(module, "max_ring_bytes")).text));
	else
		print_field(0, "module", xstrdup(text(module, "problem", "")));
	for_each(machine, "devices", print_device);
}
