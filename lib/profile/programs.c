// SPDX-License-Identifier: MIT
/* Gathers the events and binaries of some captures. */
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/programs.h"
#include "base/error.h"
#include "base/util.h"
#include "symbol/symbol.h"

#define MAX_NOTES 16

struct stored_binary {
	uint8_t id[BINARY_ID_BYTES];
	struct gputap_binary *binary; /* NULL if it could not be read */
};

struct launches {
	const char *kernel;
	uint64_t count;
};

static int compare_binaries(const void *left, const void *right)
{
	return memcmp(left, right, BINARY_ID_BYTES);
}

static int compare_hosts(const void *left, const void *right)
{
	return strcmp(left, right);
}

static int compare_mappings(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return ORDER(a->capture_id, b->capture_id) ?: ORDER(a->module, b->module);
}

static int compare_launches(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Put a copy of @key, with room for @extra bytes after it, in a tree that lacks it. */
static void *plant(void **tree, const void *key, size_t bytes, size_t extra,
		   int (*compare)(const void *, const void *))
{
	void *node = malloc(bytes + extra);

	if (node && tsearch(memcpy(node, key, bytes), tree, compare))
		return node;
	free(node);
	return NULL;
}

static void *find(const void *key, void *const *tree, int (*compare)(const void *, const void *))
{
	void **found = tfind(key, tree, compare);

	return found ? *found : NULL;
}

static int programs_note(struct programs *programs, const char *text)
{
	char **notes = programs->notes.data, *copy;
	size_t count = buffer_count(&programs->notes, char *), i;
	int err;

	for (i = 0; i < count; i++)
		if (!strcmp(notes[i], text))
			return 0;
	if (count > MAX_NOTES)
		return 0;
	copy = strdup(count < MAX_NOTES ? text : "there are more such problems");
	err = copy ? buffer_append(&programs->notes, &copy, sizeof(copy)) : gputap_fail_memory();
	if (err)
		free(copy);
	return err;
}

static int note_binary(struct programs *programs, const char *problem)
{
	gputap_set_error("a GPU binary gives fewer names or lines than it should: %s", problem);
	return programs_note(programs, gputap_last_error());
}

int programs_note_problems(struct programs *programs)
{
	struct gputap_binary **binaries = programs->opened.data;
	size_t i;
	int err = 0;

	for (i = 0; i < buffer_count(&programs->opened, struct gputap_binary *) && !err; i++)
		if (gputap_binary_problem(binaries[i]))
			err = note_binary(programs, gputap_binary_problem(binaries[i]));
	return err;
}

static int take_binary(struct programs *programs, struct gputap_reader *reader, const uint8_t *id)
{
	struct stored_binary key = {}, *stored;
	const void *data;
	size_t bytes;
	int err;

	if (find(id, &programs->binaries, compare_binaries))
		return 0;
	memcpy(key.id, id, sizeof(key.id));
	stored = plant(&programs->binaries, &key, sizeof(key), 0, compare_binaries);
	if (!stored)
		return gputap_fail_memory();

	err = gputap_reader_binary(reader, &data, &bytes) ?:
		      gputap_binary_open(data, bytes, &stored->binary);
	if (err == -EINVAL)
		return note_binary(programs, gputap_last_error());
	return err ?: buffer_append(&programs->opened, &stored->binary, sizeof(void *));
}

static int add_mapping(struct programs *programs, struct mapping *key, struct buffer *list)
{
	struct mapping *mapping;

	key->first_launch_ns = UINT64_MAX;
	key->unload_from_ns = UINT64_MAX;
	key->unload_to_ns = UINT64_MAX;
	mapping = plant(&programs->mappings, key, sizeof(*key), 0, compare_mappings);
	programs->mapping_count++;
	return mapping ? buffer_append(list, &mapping, sizeof(void *)) : gputap_fail_memory();
}

int programs_give(struct programs *programs, const struct gputap_binary *binary)
{
	struct mapping key = { .module = programs->mapping_count, .binary = binary };

	return add_mapping(programs, &key, &programs->given) ?:
		       buffer_append(&programs->opened, &binary, sizeof(void *));
}

/* @item begins with its time, as do those of @list. */
static int add_timed(struct host *host, struct buffer *list, const void *item, size_t bytes)
{
	if (list->bytes &&
	    *(uint64_t *)((char *)list->data + list->bytes - bytes) > *(const uint64_t *)item)
		host->sorted = false;
	return buffer_append(list, item, bytes);
}

static struct mapping *find_mapping(const struct programs *programs, const struct gputap_item *item)
{
	const struct mapping key = { .capture_id = item->capture_id,
				     .module = item->event->number };

	return find(&key, &programs->mappings, compare_mappings);
}

static int map_binary(struct programs *programs, struct host *host, const struct gputap_item *item,
		      const struct gputap_binary *binary)
{
	const struct gputap_event *event = item->event;
	struct mapping key = {
		.capture_id = item->capture_id,
		.module = event->number,
		.process = event->process,
		.device = event->device,
		.binary = binary,
		.heap_base = event->heap_base,
		.load_ns = event->to_ns,
	};
	int err = add_mapping(programs, &key, &host->mappings);

	if (err)
		return err;
	return add_timed(host, &host->loads, &key.load_ns, sizeof(uint64_t));
}

static int take_load(struct programs *programs, struct host *host, const struct gputap_item *item)
{
	const struct stored_binary *stored = find(item->event->binary, &programs->binaries,
						  compare_binaries);

	programs->load_count++;
	if (!stored)
		return programs_note(programs, "a GPU binary was in a damaged part of a capture");
	if (!stored->binary || find_mapping(programs, item))
		return 0;
	return map_binary(programs, host, item, stored->binary);
}

static int take_first_launch(struct programs *programs, struct host *host,
			     const struct gputap_item *item)
{
	struct mapping *mapping = find_mapping(programs, item);

	if (!mapping || mapping->first_launch_ns != UINT64_MAX)
		return 0;
	mapping->first_launch_ns = item->event->to_ns;
	return add_timed(host, &host->loads, &mapping->first_launch_ns, sizeof(uint64_t));
}

/* The runtime maps its own code in order to launch it. */
static int take_runtime_code(struct programs *programs, struct host *host,
			     const struct gputap_item *item)
{
	struct gputap_binary *binary;
	int err;

	if (find_mapping(programs, item))
		return 0;
	err = binary_of_runtime_code(item->event->address, item->event->bytes, &binary);
	if (err)
		return err;
	err = buffer_append(&programs->runtime_code, &binary, sizeof(void *));
	if (err) {
		gputap_binary_close(binary);
		return err;
	}
	err = map_binary(programs, host, item, binary);
	if (err)
		return err;
	return take_first_launch(programs, host, item);
}

static int take_unload(struct programs *programs, struct host *host, const struct gputap_item *item)
{
	struct mapping *mapping = find_mapping(programs, item);

	if (!mapping)
		return 0;
	mapping->unload_from_ns = item->event->from_ns;
	mapping->unload_to_ns = item->event->to_ns;
	return add_timed(host, &host->unloads_from, &mapping->unload_from_ns, sizeof(uint64_t)) ?:
		       add_timed(host, &host->unloads_to, &mapping->unload_to_ns, sizeof(uint64_t));
}

static int take_mark(struct host *host, const struct gputap_event *event)
{
	const struct phase phase = { event->to_ns, strdup(event->text) };
	int err = phase.name ? add_timed(host, &host->phases, &phase, sizeof(phase)) :
			       gputap_fail_memory();

	if (err)
		free(phase.name);
	return err;
}

static int take_launches(struct programs *programs, const struct gputap_event *event)
{
	const struct launches key = { event->text, 0 };
	struct launches *launches = find(&key, &programs->launches, compare_launches);
	const size_t bytes = strlen(event->text) + 1;

	if (!launches) {
		launches = plant(&programs->launches, &key, sizeof(key), bytes, compare_launches);
		if (!launches)
			return gputap_fail_memory();
		launches->kernel = memcpy(launches + 1, event->text, bytes);
	}
	launches->count = MIN(launches->count + event->number, INT64_MAX);
	return 0;
}

int programs_take(struct programs *programs, struct gputap_reader *reader,
		  const struct gputap_item *item)
{
	struct host key = { .sorted = true }, *host;

	if (item->binary)
		return take_binary(programs, reader, item->binary);

	snprintf(key.name, sizeof(key.name), "%s", item->event->host);
	host = find(&key, &programs->hosts, compare_hosts) ?:
		       plant(&programs->hosts, &key, sizeof(key), 0, compare_hosts);
	if (!host)
		return gputap_fail_memory();

	switch (item->event->kind) {
	case GPUTAP_EVENT_LOAD:
		return take_load(programs, host, item);
	case GPUTAP_EVENT_RUNTIME_CODE:
		return take_runtime_code(programs, host, item);
	case GPUTAP_EVENT_FIRST_LAUNCH:
		return take_first_launch(programs, host, item);
	case GPUTAP_EVENT_UNLOAD:
		return take_unload(programs, host, item);
	case GPUTAP_EVENT_MARK:
		return take_mark(host, item->event);
	case GPUTAP_EVENT_LAUNCHES:
		return take_launches(programs, item->event);
	case GPUTAP_EVENT_NOTE:
		return programs_note(programs, item->event->text);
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
	const struct mapping *a = *(struct mapping *const *)left,
			     *b = *(struct mapping *const *)right;

	return ORDER(a->load_ns, b->load_ns) ?: compare_mappings(a, b);
}

struct host *programs_host(struct programs *programs, const char *name)
{
	struct host *host = find(name, &programs->hosts, compare_hosts);

	if (host && !host->sorted) {
		buffer_sort(&host->mappings, sizeof(void *), compare_loads);
		buffer_sort(&host->loads, sizeof(uint64_t), compare_times);
		buffer_sort(&host->unloads_from, sizeof(uint64_t), compare_times);
		buffer_sort(&host->unloads_to, sizeof(uint64_t), compare_times);
		buffer_sort(&host->phases, sizeof(struct phase), compare_times);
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
		.loads = buffer_count_below(&host->loads, sizeof(uint64_t), slice->to_ns),
		.unloads_from = buffer_count_below(&host->unloads_from, sizeof(uint64_t),
						   slice->from_ns + 1),
		.unloads_to = buffer_count_below(&host->unloads_to, sizeof(uint64_t), slice->to_ns),
		.capture_id = slice->to_ns ? 0 : item->capture_id,
	};
}

const char *programs_phase(struct programs *programs, const char *name, uint64_t ns)
{
	const struct host *host = programs_host(programs, name);
	size_t count = host ? buffer_count_below(&host->phases, sizeof(struct phase), ns) : 0;

	return count ? ((const struct phase *)host->phases.data)[count - 1].name : "";
}

uint64_t programs_launches(const struct programs *programs, const char *kernel)
{
	const struct launches *launches = find(&kernel, &programs->launches, compare_launches);

	return launches ? launches->count : 0;
}

static void free_binary(void *node)
{
	gputap_binary_close(((struct stored_binary *)node)->binary);
	free(node);
}

static void free_host(void *node)
{
	struct host *host = node;
	size_t i;

	for (i = 0; i < buffer_count(&host->phases, struct phase); i++)
		free(((struct phase *)host->phases.data)[i].name);
	buffer_free(&host->phases);
	buffer_free(&host->mappings);
	buffer_free(&host->loads);
	buffer_free(&host->unloads_from);
	buffer_free(&host->unloads_to);
	free(host);
}

void programs_free(struct programs *programs)
{
	struct gputap_binary **runtime_code = programs->runtime_code.data;
	size_t i;

	for (i = 0; i < buffer_count(&programs->runtime_code, void *); i++)
		gputap_binary_close(runtime_code[i]);
	buffer_free(&programs->runtime_code);
	tdestroy(programs->binaries, free_binary);
	tdestroy(programs->hosts, free_host);
	tdestroy(programs->mappings, free);
	tdestroy(programs->launches, free);
	buffer_free(&programs->given);
	buffer_free(&programs->opened);
	buffer_free_each(&programs->notes);
}
