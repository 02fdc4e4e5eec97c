// SPDX-License-Identifier: MIT
/* Gathers from some captures what their programs did, and their binaries. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "profile/programs.h"
#include "symbol/symbol.h"

#define MAX_NOTES 16

struct mapping_key {
	uint64_t capture_id;
	uint64_t module;
};

static int add_note(struct programs *programs, const char *text)
{
	const size_t count = vector_count(&programs->notes);
	char **note, *copy;
	int err;

	vector_for_each(note, &programs->notes)
		if (!strcmp(*note, text))
			return 0;
	if (count > MAX_NOTES)
		return 0;
	copy = strdup(count < MAX_NOTES ? text : "there are more such problems");
	if (!copy)
		return gputap_fail_memory();
	err = vector_push(&programs->notes, &copy);
	if (err)
		free(copy);
	return err;
}

static int note_binary(struct programs *programs, const char *problem)
{
	gputap_set_error("a GPU binary gives fewer names or lines than it should: %s", problem);
	return add_note(programs, gputap_last_error());
}

int programs_note_problems(struct programs *programs)
{
	struct gputap_binary **binary;
	int err = 0;

	vector_for_each(binary, &programs->all_binaries)
		if (!err && gputap_binary_problem(*binary))
			err = note_binary(programs, gputap_binary_problem(*binary));
	return err;
}

static int add_binary(struct programs *programs, struct gputap_reader *reader, const uint8_t *id)
{
	struct gputap_binary **binary;
	const void *data;
	size_t bytes;
	int result;

	result = map_add(&programs->binaries, id, BINARY_ID_BYTES, sizeof(void *), &binary);
	if (result <= 0)
		return result;

	result = gputap_reader_binary(reader, &data, &bytes);
	if (!result)
		result = gputap_binary_open(data, bytes, binary);
	if (result == -EINVAL)
		return note_binary(programs, gputap_last_error());
	if (result)
		return result;
	return vector_push(&programs->all_binaries, binary);
}

/* Keeps a copy of @loaded, and appends a pointer to the copy to @list. */
static int add_mapping(struct programs *programs, const struct mapping *loaded, struct vector *list)
{
	const struct mapping_key key = { loaded->capture_id, loaded->module };
	struct mapping *mapping;
	const int result = map_add(&programs->mappings, &key, sizeof(key), sizeof(*mapping),
				   &mapping);

	if (result < 0)
		return result;
	*mapping = *loaded;
	mapping->first_launch_ns = UINT64_MAX;
	mapping->unload_from_ns = UINT64_MAX;
	mapping->unload_to_ns = UINT64_MAX;
	return vector_push(list, &mapping);
}

int programs_add_user_binary(struct programs *programs, const struct gputap_binary *binary)
{
	const struct mapping mapping = { .module = map_count(&programs->mappings),
					 .binary = binary };
	const int err = add_mapping(programs, &mapping, &programs->user_mappings);

	if (err)
		return err;
	return vector_push(&programs->all_binaries, &binary);
}

/* Appends to one of the host's lists. @item begins with its time, as do those of @list. */
static int add_timed(struct host *host, struct vector *list, const void *item, size_t bytes)
{
	const size_t count = vector_count(list);
	const uint64_t *last_ns = count ? vector_at(list, count - 1) : NULL;

	if (last_ns && *last_ns > *(const uint64_t *)item)
		host->sorted = false;
	return vector_append(list, item, 1, bytes);
}

static int add_time(struct host *host, struct vector *list, uint64_t ns)
{
	return add_timed(host, list, &ns, sizeof(ns));
}

static struct mapping *find_mapping(const struct programs *programs, const struct gputap_item *item)
{
	const struct mapping_key key = { item->capture_id, item->event->number };

	return map_find(&programs->mappings, &key, sizeof(key));
}

static int map_binary(struct programs *programs, struct host *host, const struct gputap_item *item,
		      const struct gputap_binary *binary)
{
	const struct gputap_event *event = item->event;
	const struct mapping mapping = {
		.capture_id = item->capture_id,
		.module = event->number,
		.process = event->process,
		.device = event->device,
		.binary = binary,
		.heap_base = event->heap_base,
		.load_ns = event->to_ns,
	};
	const int err = add_mapping(programs, &mapping, &host->mappings);

	if (err)
		return err;
	return add_time(host, &host->loads, mapping.load_ns);
}

static int add_load(struct programs *programs, struct host *host, const struct gputap_item *item)
{
	struct gputap_binary *const *binary = map_find(&programs->binaries, item->event->binary,
						       BINARY_ID_BYTES);

	programs->load_count++;
	if (!binary)
		return add_note(programs, "a GPU binary was in a damaged part of a capture");
	if (!*binary || find_mapping(programs, item))
		return 0;
	return map_binary(programs, host, item, *binary);
}

static int add_first_launch(struct programs *programs, struct host *host,
			    const struct gputap_item *item)
{
	struct mapping *mapping = find_mapping(programs, item);

	if (!mapping || mapping->first_launch_ns != UINT64_MAX)
		return 0;
	mapping->first_launch_ns = item->event->to_ns;
	return add_time(host, &host->loads, mapping->first_launch_ns);
}

/* The runtime maps its own code only in order to launch it, so this is a first launch too. */
static int add_runtime_code(struct programs *programs, struct host *host,
			    const struct gputap_item *item)
{
	struct gputap_binary *binary;
	int err;

	if (find_mapping(programs, item))
		return 0;
	err = binary_of_runtime_code(item->event->address, item->event->bytes, &binary);
	if (err)
		return err;
	err = vector_push(&programs->runtime_code, &binary);
	if (err) {
		gputap_binary_close(binary);
		return err;
	}
	err = map_binary(programs, host, item, binary);
	if (err)
		return err;
	return add_first_launch(programs, host, item);
}

static int add_unload(struct programs *programs, struct host *host, const struct gputap_item *item)
{
	struct mapping *mapping = find_mapping(programs, item);
	int err;

	if (!mapping)
		return 0;
	mapping->unload_from_ns = item->event->from_ns;
	mapping->unload_to_ns = item->event->to_ns;
	err = add_time(host, &host->unloads_from, mapping->unload_from_ns);
	if (err)
		return err;
	return add_time(host, &host->unloads_to, mapping->unload_to_ns);
}

static int add_mark(struct programs *programs, struct host *host, const struct gputap_event *event)
{
	struct phase phase = { .ns = event->to_ns, .name = "" };
	void *entry;

	if (*event->text) {
		const int result = map_add(&programs->phase_names, event->text, strlen(event->text),
					   0, &entry);

		if (result < 0)
			return result;
		phase.name = map_key(entry);
	}
	return add_timed(host, &host->phases, &phase, sizeof(phase));
}

static int add_launches(struct programs *programs, const struct gputap_event *event)
{
	uint64_t *count;
	const int result = map_add(&programs->launches, event->text, strlen(event->text),
				   sizeof(*count), &count);

	if (result < 0)
		return result;
	*count = MIN(*count + event->number, INT64_MAX);
	return 0;
}

int programs_add_item(struct programs *programs, struct gputap_reader *reader,
		      const struct gputap_item *item)
{
	const struct gputap_event *event = item->event;
	struct host *host;
	int result;

	if (item->binary)
		return add_binary(programs, reader, item->binary);

	result = map_add(&programs->hosts, event->host, strlen(event->host), sizeof(*host), &host);
	if (result < 0)
		return result;

	switch (event->kind) {
	case GPUTAP_EVENT_LOAD:
		return add_load(programs, host, item);
	case GPUTAP_EVENT_RUNTIME_CODE:
		return add_runtime_code(programs, host, item);
	case GPUTAP_EVENT_FIRST_LAUNCH:
		return add_first_launch(programs, host, item);
	case GPUTAP_EVENT_UNLOAD:
		return add_unload(programs, host, item);
	case GPUTAP_EVENT_MARK:
		return add_mark(programs, host, event);
	case GPUTAP_EVENT_LAUNCHES:
		return add_launches(programs, event);
	case GPUTAP_EVENT_NOTE:
		return add_note(programs, event->text);
	default:
		return 0;
	}
}

static int compare_times(const void *left, const void *right)
{
	return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

static int compare_loads(const void *left, const void *right)
{
	const struct mapping *a = *(struct mapping *const *)left;
	const struct mapping *b = *(struct mapping *const *)right;
	int order = ORDER(a->load_ns, b->load_ns);

	if (!order)
		order = ORDER(a->capture_id, b->capture_id);
	return order ?: ORDER(a->module, b->module);
}

struct host *programs_host(struct programs *programs, const char *name)
{
	struct host *host = map_find(&programs->hosts, name, strlen(name));

	if (host && !host->sorted) {
		vector_sort(&host->mappings, compare_loads);
		vector_sort(&host->loads, compare_times);
		vector_sort(&host->unloads_from, compare_times);
		vector_sort(&host->unloads_to, compare_times);
		vector_sort(&host->phases, compare_times);
		host->sorted = true;
	}
	return host;
}

struct epoch programs_epoch(struct programs *programs, const struct gputap_item *item)
{
	const struct host *host = programs_host(programs, item->stream->host);
	const struct gputap_slice *slice = item->slice;

	if (!host)
		return (struct epoch){};
	return (struct epoch){
		.loads = vector_count_below(&host->loads, slice->to_ns),
		.unloads_from = vector_count_below(&host->unloads_from, slice->from_ns + 1),
		.unloads_to = vector_count_below(&host->unloads_to, slice->to_ns),
		.capture_id = slice->to_ns ? 0 : item->capture_id,
	};
}

const char *programs_phase(struct programs *programs, const char *host_name, uint64_t ns)
{
	const struct host *host = programs_host(programs, host_name);
	const size_t count = host ? vector_count_below(&host->phases, ns) : 0;
	const struct phase *phase = count ? vector_at(&host->phases, count - 1) : NULL;

	return phase ? phase->name : "";
}

uint64_t programs_next_mark(struct programs *programs, const char *host_name, uint64_t ns)
{
	const struct host *host = programs_host(programs, host_name);
	const struct phase *next = NULL;

	if (host)
		next = vector_at(&host->phases, vector_count_below(&host->phases, ns + 1));
	return next ? next->ns : UINT64_MAX;
}

uint64_t programs_launches(const struct programs *programs, const char *kernel)
{
	const uint64_t *count = map_find(&programs->launches, kernel, strlen(kernel));

	return count ? *count : 0;
}

static void free_binary(void *binary)
{
	gputap_binary_close(*(struct gputap_binary **)binary);
}

static void free_host(void *value)
{
	struct host *host = value;

	vector_free(&host->phases);
	vector_free(&host->mappings);
	vector_free(&host->loads);
	vector_free(&host->unloads_from);
	vector_free(&host->unloads_to);
}

void programs_free(struct programs *programs)
{
	struct gputap_binary **binary;

	vector_for_each(binary, &programs->runtime_code)
		gputap_binary_close(*binary);
	vector_free(&programs->runtime_code);
	map_free(&programs->binaries, free_binary);
	map_free(&programs->hosts, free_host);
	map_free(&programs->mappings, NULL);
	map_free(&programs->launches, NULL);
	map_free(&programs->phase_names, NULL);
	vector_free(&programs->user_mappings);
	vector_free(&programs->all_binaries);
	vector_free_each(&programs->notes);
}
