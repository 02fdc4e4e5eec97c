// SPDX-License-Identifier: MIT
/* A profile for pprof, with a sample type for the total and one for each stall reason. */
#include <inttypes.h>
#include <pprof.pb-c.h>

#include "output/captions.h"
#include "output/export/encoders.h"
#include "output/writer.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/text.h"

struct pprof {
	struct message_file *file;
	int64_t string_count;
};

/* Appends @text to the table of strings, and returns its index. */
static int64_t add_string(struct pprof *pprof, const char *text)
{
	Pprof__Profile part = PPROF__PROFILE__INIT;
	/* A string of protobuf must be UTF-8. */
	char *safe = text_escape(text);

	part.n_string_table = 1;
	part.string_table = &safe;
	message_file_add(pprof->file, &part.base);
	free(safe);
	return pprof->string_count++;
}

/* Returns the index of its name. */
static int64_t add_sample_type(struct pprof *pprof, const char *name)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
	Pprof__Profile part = PPROF__PROFILE__INIT;

	type.type = add_string(pprof, name);
	type.unit = add_string(pprof, "count");
	part.n_sample_type = 1;
	part.sample_type = (Pprof__ValueType *[]){ &type };
	message_file_add(pprof->file, &part.base);
	return type.type;
}

static void add_comment(struct pprof *pprof, const char *text)
{
	Pprof__Profile part = PPROF__PROFILE__INIT;
	int64_t index = add_string(pprof, text);

	part.n_comment = 1;
	part.comment = &index;
	message_file_add(pprof->file, &part.base);
}

static void add_comments(struct pprof *pprof, const struct gputap_profile *profile)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	char *first = xasprintf("gputap export version %d; %" PRIu64 " records lost, %" PRIu64
				" hardware overflows",
				OUTPUT_VERSION, info->lost_records, info->hardware_overflows);
	struct vector notes = attribution_notes(profile);
	char *const *note;

	add_comment(pprof, first);
	vector_for_each(note, &notes)
		add_comment(pprof, *note);
	vector_free_each(&notes);
	free(first);
}

static void add_header(struct pprof *pprof, const struct gputap_profile_info *info)
{
	Pprof__Profile part = PPROF__PROFILE__INIT;
	unsigned int stall;

	/* pprof requires the first string to be empty. */
	add_string(pprof, "");
	part.default_sample_type = add_sample_type(pprof, "samples");
	for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++)
		add_sample_type(pprof, gputap_stall_name(stall));
	part.duration_nanos = (int64_t)info->duration_ns;
	message_file_add(pprof->file, &part.base);
}

/* Each node has a location and a function, both with this id. pprof reserves 0. */
static uint64_t id_of(const struct gputap_node *node)
{
	return (uint64_t)node->index + 1;
}

/* A line or an address is a place within its parent, which is the function. */
static const struct gputap_node *function_of(const struct gputap_node *node)
{
	if (node->kind == GPUTAP_NODE_LINE || node->kind == GPUTAP_NODE_OFFSET ||
	    node->kind == GPUTAP_NODE_IP)
		return node->parent;
	return node;
}

static void add_location(struct pprof *pprof, const struct gputap_node *node)
{
	Pprof__Function function = PPROF__FUNCTION__INIT;
	Pprof__Location location = PPROF__LOCATION__INIT;
	Pprof__Profile part = PPROF__PROFILE__INIT;
	Pprof__Line line = PPROF__LINE__INIT;
	char *name = node_caption(function_of(node));

	function.id = id_of(node);
	function.name = add_string(pprof, name);
	free(name);
	line.function_id = function.id;
	location.id = id_of(node);
	location.n_line = 1;
	location.line = (Pprof__Line *[]){ &line };
	if (node->kind == GPUTAP_NODE_LINE) {
		function.filename = add_string(pprof, node->text);
		line.line = (int64_t)node->number;
	} else if (node->caller) {
		function.filename = add_string(pprof, node->caller->file);
		line.line = node->caller->line;
	} else if (node->parent) {
		location.address = node->number;
	}

	part.n_function = 1;
	part.function = (Pprof__Function *[]){ &function };
	part.n_location = 1;
	part.location = (Pprof__Location *[]){ &location };
	message_file_add(pprof->file, &part.base);
}

static void add_sample(struct pprof *pprof, const struct gputap_node *leaf)
{
	int64_t values[1 + GPUTAP_STALL_COUNTS] = { (int64_t)leaf->samples };
	uint64_t stack[GPUTAP_MAX_FRAMES + GPUTAP_MAX_CALLERS] = { id_of(leaf) };
	Pprof__Profile part = PPROF__PROFILE__INIT;
	Pprof__Sample sample = PPROF__SAMPLE__INIT;
	const struct gputap_node *caller;
	unsigned int stall;

	sample.location_id = stack;
	sample.n_location_id = 1;
	for (caller = function_of(leaf)->parent; caller; caller = caller->parent)
		stack[sample.n_location_id++] = id_of(caller);
	for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++)
		values[1 + stall] = (int64_t)leaf->counts[stall];
	sample.value = values;
	sample.n_value = 1 + GPUTAP_STALL_COUNTS;

	part.n_sample = 1;
	part.sample = (Pprof__Sample *[]){ &sample };
	message_file_add(pprof->file, &part.base);
}

void encode_pprof(struct gputap_profile *profile, struct message_file *file)
{
	struct pprof pprof = { .file = file };
	const struct gputap_node *node;
	size_t i;

	add_header(&pprof, gputap_profile_info(profile));
	add_comments(&pprof, profile);
	for (i = 0; (node = gputap_profile_node(profile, i)); i++) {
		add_location(&pprof, node);
		if (node->is_leaf)
			add_sample(&pprof, node);
	}
}
