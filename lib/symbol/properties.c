// SPDX-License-Identifier: MIT
/* Reads the properties of kernels from .ze_info, the YAML in which the compiler describes them. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

#include "symbol/symbol.h"

/* A document that is deeper counts as damaged. */
#define MAX_DEPTH 16
#define MAX_PATH_BYTES 128
/* From this minor version on, spill_size is given. Before, spills had the first scratch buffer. */
#define VERSION_WITH_SPILL_SIZE 39

#define KERNEL "/kernels/"
#define BUFFER KERNEL "/per_thread_memory_buffers/"

/* A mapping or a sequence that is open. */
struct level {
	bool is_mapping;
	bool has_key; /* the next node is a value */
	size_t path_bytes; /* of the path to it */
};

struct info_reader {
	struct object *object;
	struct level levels[MAX_DEPTH];
	size_t depth;
	/* To the current node: a slash for each level, followed in a mapping by the key. */
	char path[MAX_PATH_BYTES];
	bool has_spill_size;

	/* The kernel and the buffer that are being read. */
	char *name;
	struct gputap_kernel_properties kernel;
	struct {
		bool is_scratch, is_private;
		uint32_t slot, bytes;
	} buffer;
};

static bool is_at(const struct info_reader *reader, const char *path)
{
	return !strcmp(reader->path, path);
}

static int take_value(struct info_reader *reader, const char *text)
{
	const unsigned long long whole = strtoull(text, NULL, 10);
	const uint32_t number = whole <= INT32_MAX ? whole : 0;

	if (is_at(reader, "/version")) {
		reader->has_spill_size = strncmp(text, "1.", 2) != 0 ||
					 strtoul(text + 2, NULL, 10) >= VERSION_WITH_SPILL_SIZE;
	} else if (is_at(reader, KERNEL "/name")) {
		free(reader->name);
		reader->name = strdup(text);
		return reader->name ? 0 : gputap_fail_memory();
	} else if (is_at(reader, KERNEL "/execution_env/simd_size")) {
		reader->kernel.simd_width = number;
	} else if (is_at(reader, KERNEL "/execution_env/grf_count")) {
		reader->kernel.registers = number;
	} else if (is_at(reader, KERNEL "/execution_env/spill_size")) {
		reader->kernel.spill_bytes = number;
	} else if (is_at(reader, KERNEL "/execution_env/slm_size")) {
		reader->kernel.local_memory_bytes = number;
	} else if (is_at(reader, BUFFER "/type")) {
		reader->buffer.is_scratch = !strcmp(text, "scratch");
	} else if (is_at(reader, BUFFER "/usage")) {
		reader->buffer.is_private = !strcmp(text, "private_space");
	} else if (is_at(reader, BUFFER "/slot")) {
		reader->buffer.slot = number;
	} else if (is_at(reader, BUFFER "/size")) {
		reader->buffer.bytes = number;
	}
	return 0;
}

static void end_buffer(struct info_reader *reader)
{
	if (!reader->has_spill_size && reader->buffer.is_scratch && !reader->buffer.is_private &&
	    !reader->buffer.slot)
		reader->kernel.spill_bytes = reader->buffer.bytes;
	memset(&reader->buffer, 0, sizeof(reader->buffer));
}

static int end_kernel(struct info_reader *reader)
{
	struct gputap_kernel_properties *kept;
	int result = 0;

	if (reader->name && reader->kernel.simd_width)
		result = map_add(&reader->object->properties, reader->name, strlen(reader->name),
				 sizeof(*kept), &kept);
	if (result > 0) {
		*kept = reader->kernel;
		kept->size = sizeof(*kept);
	}
	free(reader->name);
	reader->name = NULL;
	reader->kernel = (struct gputap_kernel_properties){};
	return MIN(result, 0);
}

/* Sets the path to that of the child @key of the innermost level. A path that is too long is cut. */
static void set_path(struct info_reader *reader, const char *key)
{
	const size_t bytes = reader->levels[reader->depth - 1].path_bytes;

	snprintf(reader->path + bytes, sizeof(reader->path) - bytes, "/%s", key);
}

static int take_scalar(struct info_reader *reader, const char *text)
{
	struct level *level = reader->depth ? &reader->levels[reader->depth - 1] : NULL;

	if (!level || !level->is_mapping)
		return 0;
	level->has_key = !level->has_key;
	if (!level->has_key)
		return take_value(reader, text);
	set_path(reader, text);
	return 0;
}

static int open_level(struct info_reader *reader, bool is_mapping)
{
	if (reader->depth == MAX_DEPTH)
		return -EINVAL;
	if (reader->depth)
		reader->levels[reader->depth - 1].has_key = false;
	reader->levels[reader->depth++] = (struct level){ .is_mapping = is_mapping,
							  .path_bytes = strlen(reader->path) };
	set_path(reader, "");
	return 0;
}

static int close_level(struct info_reader *reader)
{
	reader->path[reader->levels[--reader->depth].path_bytes] = '\0';
	if (is_at(reader, BUFFER))
		end_buffer(reader);
	return is_at(reader, KERNEL) ? end_kernel(reader) : 0;
}

/* Returns 1 at the end of the document, 0 before it, or a negative errno. */
static int take_event(struct info_reader *reader, const yaml_event_t *event)
{
	switch (event->type) {
	case YAML_SCALAR_EVENT:
		return take_scalar(reader, (const char *)event->data.scalar.value);
	case YAML_ALIAS_EVENT:
		return take_scalar(reader, "");
	case YAML_MAPPING_START_EVENT:
	case YAML_SEQUENCE_START_EVENT:
		return open_level(reader, event->type == YAML_MAPPING_START_EVENT);
	case YAML_MAPPING_END_EVENT:
	case YAML_SEQUENCE_END_EVENT:
		return close_level(reader);
	case YAML_DOCUMENT_END_EVENT:
	case YAML_STREAM_END_EVENT:
		return 1;
	default:
		return 0;
	}
}

/* The kernels that come before any damage keep their properties. */
static void read_properties(struct gputap_binary *binary, struct object *object)
{
	struct info_reader reader = { .object = object };
	yaml_parser_t parser;
	yaml_event_t event;
	int result = 0;

	if (!yaml_parser_initialize(&parser))
		return;
	yaml_parser_set_input_string(&parser, (const unsigned char *)object->info,
				     strnlen(object->info, object->info_bytes));
	while (!result && yaml_parser_parse(&parser, &event)) {
		result = take_event(&reader, &event);
		yaml_event_delete(&event);
	}
	if (result <= 0)
		binary_note_problem(binary, "the properties of its kernels cannot be read",
				    result == -ENOMEM ? gputap_last_error() : parser.problem);
	yaml_parser_delete(&parser);
	free(reader.name);
}

const struct gputap_kernel_properties *gputap_kernel_properties(const struct gputap_kernel *kernel)
{
	const struct kernel *own = to_kernel(kernel);
	struct object *object = vector_at(&own->binary->objects, own->object_index);

	if (!object)
		return NULL;
	if (object->info)
		read_properties(own->binary, object);
	object->info = NULL;
	return map_find(&object->properties, kernel->name, strlen(kernel->name));
}
