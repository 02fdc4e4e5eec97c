// SPDX-License-Identifier: MIT
/* A profile for pprof: a sample type for the total and one for each reason. */
#include <inttypes.h>

#include "output/export-profile.h"
#include "output/format-text.h"
#include "util/alloc.h"

/* The fields of profile.proto. */
enum {
	SAMPLE_TYPE = 1,
	SAMPLE = 2,
	LOCATION = 4,
	FUNCTION = 5,
	STRING = 6,
	DURATION = 10,
	COMMENT = 13,
	DEFAULT_TYPE = 14
};
enum {
	TYPE_NAME = 1,
	TYPE_UNIT = 2
};
enum {
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE = 2
};
enum {
	LOCATION_ID = 1,
	LOCATION_ADDRESS = 3,
	LOCATION_LINE = 4
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER = 2
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME = 2,
	FUNCTION_FILE = 4
};

struct pprof {
	struct message *out;
	uint64_t strings;
};

static uint64_t add_string(struct pprof *p, const char *text)
{
	put_text(p->out, STRING, text);
	return p->strings++;
}

static uint64_t add_type(struct pprof *p, const char *name)
{
	const uint64_t index = add_string(p, name);
	struct message type = {};

	put_number(&type, TYPE_NAME, index);
	put_number(&type, TYPE_UNIT, add_string(p, "count"));
	put_message(p->out, SAMPLE_TYPE, &type);
	return index;
}

/* A line or an address is a place within its parent's function. */
static const struct node *function_of(const struct node *node)
{
	return node->kind >= NODE_LINE ? node->parent : node;
}

/* Each location has a function of the same id. */
static void add_location(struct pprof *p, const struct node *node)
{
	const struct node *named = function_of(node);
	struct message function = {}, location = {}, line = {};

	put_number(&function, FUNCTION_ID, node->index + 1);
	put_number(&function, FUNCTION_NAME, add_string(p, named->text));
	put_number(&location, LOCATION_ID, node->index + 1);
	put_number(&line, LINE_FUNCTION, node->index + 1);
	if (node->kind == NODE_LINE) {
		put_number(&function, FUNCTION_FILE, add_string(p, node->text));
		put_number(&line, LINE_NUMBER, node->number);
	} else if (node->kind == NODE_ADDRESS) {
		put_number(&location, LOCATION_ADDRESS, node->number);
	}
	put_message(&location, LOCATION_LINE, &line);
	put_message(p->out, FUNCTION, &function);
	put_message(p->out, LOCATION, &location);
}

static void add_sample(struct pprof *p, const struct node *leaf)
{
	struct message sample = {};
	const struct node *node;
	uint64_t total = 0;
	unsigned int i;

	put_number(&sample, SAMPLE_LOCATION, leaf->index + 1);
	for (node = function_of(leaf)->parent; node; node = node->parent)
		put_number(&sample, SAMPLE_LOCATION, node->index + 1);
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		total += leaf->counts[i];
	put_number(&sample, SAMPLE_VALUE, total);
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		put_number(&sample, SAMPLE_VALUE, leaf->counts[i]);
	put_message(p->out, SAMPLE, &sample);
}

void encode_pprof(struct message *out, const struct stacks *stacks,
		  const struct gputap_profile_info *info)
{
	char *comment = xasprintf("gputap export version %d; %" PRIu64 " records lost, %" PRIu64
				  " hardware overflows",
				  REPORT_VERSION, info->lost_records, info->hardware_overflows);
	struct pprof p = { .out = out };
	size_t i;

	add_string(&p, "");
	put_number(out, DEFAULT_TYPE, add_type(&p, "samples"));
	for (i = 0; i < GPUTAP_STALL_COUNTS; i++)
		add_type(&p, gputap_stall_name(i));
	put_number(out, COMMENT, add_string(&p, comment));
	put_number(out, DURATION, info->duration_ns);
	free(comment);

	for (i = 0; i < stacks->count; i++) {
		add_location(&p, stacks->nodes[i]);
		if (stacks->nodes[i]->kind == NODE_LINE || stacks->nodes[i]->why_no_line)
			add_sample(&p, stacks->nodes[i]);
	}
}
