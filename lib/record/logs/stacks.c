// SPDX-License-Identifier: MIT
#include <string.h>

#include "record/logs/stacks.h"

/* The key of `stacks` is an array of these, the innermost first. An empty one ends it. */
struct kept_frame {
	struct symbol_file *native; /* NULL if the log has the names */
	const char *function, *file;
	uint64_t position;
};

/* The key of `calls`, whose value is the number of the stack that ends with this call. */
struct call_key {
	const char *function, *file;
	uint32_t line;
	uint32_t outer;
};

/* Reads the frames of an entry. */
struct parser {
	const char *at, *end;
	const char *file; /* of the latest frame */
};

static int fail_invalid(void)
{
	return gputap_fail(LOG_IS_BAD, "a stack is invalid");
}

static int take_text(struct cpu_stacks *stacks, struct parser *parser, size_t bytes,
		     const char **text)
{
	void *entry;
	int result;

	if (bytes > (size_t)(parser->end - parser->at))
		return fail_invalid();
	result = map_add(&stacks->texts, parser->at, bytes, 0, &entry);
	if (result < 0)
		return result;
	*text = map_key(entry);
	parser->at += bytes;
	return 0;
}

static int take_frame(struct cpu_stacks *stacks, struct parser *parser,
		      const struct file_origin *origin, struct vector *frames)
{
	struct kept_frame kept = {};
	struct log_frame frame;
	int err;

	if ((size_t)(parser->end - parser->at) < sizeof(frame))
		return fail_invalid();
	memcpy(&frame, parser->at, sizeof(frame));
	parser->at += sizeof(frame);
	err = take_text(stacks, parser, frame.function_bytes, &kept.function);
	if (!err && !frame.has_same_file)
		err = take_text(stacks, parser, frame.file_bytes, &parser->file);
	if (!err && frame.is_native && *parser->file)
		err = symbol_files_add(&stacks->files, origin, parser->file, frame.stamp,
				       &kept.native);
	kept.file = parser->file;
	kept.position = frame.position;
	return err ?: vector_push(frames, &kept);
}

static int find_number(struct cpu_stacks *stacks, const struct vector *frames, uint32_t *number)
{
	uint32_t *kept;
	const int added = map_add(&stacks->stacks, vector_items(frames),
				  vector_count(frames) * sizeof(struct kept_frame), sizeof(*kept),
				  &kept);

	if (added < 0)
		return added;
	if (added)
		*kept = ++stacks->last_number;
	*number = *kept;
	return 0;
}

int stacks_take_entry(struct log_context *context, const struct log_reader *reader, pid_t pid,
		      uint32_t *number)
{
	const uint32_t flags = context->delivery->options->given.flags;
	const struct file_origin origin = { pid, reader->owner, flags & GPUTAP_RECORDER_STACKS };
	const char *text = vector_items(&reader->text);
	struct parser parser = { text, text + reader->entry.text_bytes, "" };
	struct vector frames = {};
	int err = 0;

	*number = 0;
	while (!err && parser.at < parser.end)
		err = take_frame(context->stacks, &parser, &origin, &frames);
	if (!err && vector_count(&frames))
		err = vector_push(&frames, &(struct kept_frame){});
	if (!err && vector_count(&frames))
		err = find_number(context->stacks, &frames, number);
	vector_free(&frames);
	return err;
}

static int introduce(struct log_context *context, const struct cpu_call *call, uint32_t outer,
		     uint32_t number)
{
	const struct gputap_event event = { .kind = GPUTAP_EVENT_STACK,
					    .process = UINT32_MAX,
					    .number = number,
					    .stack = outer,
					    .text = call->function,
					    .file = call->file,
					    .line = call->line };

	return timing_add_event(&context->timing, event, gputap_clock_ns());
}

/* Replaces *@stack by the stack that has @call as well. Many stacks share their outer calls. */
static int descend(struct log_context *context, const struct cpu_call *call, uint32_t *stack)
{
	const struct call_key key = { call->function, call->file, call->line, *stack };
	struct cpu_stacks *stacks = context->stacks;
	uint32_t *number;
	const int added = map_add(&stacks->calls, &key, sizeof(key), sizeof(*number), &number);

	if (added < 0)
		return added;
	if (added)
		*number = ++stacks->last_number;
	*stack = *number;
	return added ? introduce(context, call, key.outer, *number) : 0;
}

/* Appends a struct cpu_call to @calls for @frame, and more for the functions inlined there. */
static int name_frame(struct log_context *context, const struct kept_frame *frame,
		      struct vector *calls)
{
	const struct cpu_call named = { *frame->function ? frame->function : GPUTAP_UNKNOWN_NAME,
					frame->file, MIN(frame->position, UINT32_MAX) };
	const char *problem;
	int err;

	if (!frame->native)
		return vector_push(calls, &named);
	err = symbol_file_find(&context->stacks->files, frame->native, frame->position, calls);
	problem = symbol_file_problem(frame->native);
	if (err || !problem)
		return err;
	return log_warn(context, "the callers in %s have no names, as %s", frame->file, problem);
}

static int deliver_stack(struct log_context *context, const uint32_t *number, struct vector *calls)
{
	const struct kept_frame *frame = map_key(number);
	uint32_t outer = 0;
	size_t count;
	int err = 0;

	vector_truncate(calls, 0);
	for (; !err && frame->function; frame++)
		err = name_frame(context, frame, calls);
	count = MIN(vector_count(calls), GPUTAP_MAX_CALLERS);
	while (!err && --count)
		err = descend(context, vector_at(calls, count), &outer);
	return err ?: introduce(context, vector_at(calls, 0), outer, *number);
}

int stacks_deliver(struct log_context *context)
{
	struct vector calls = {};
	const uint32_t *number;
	int err = 0;

	map_for_each(number, &context->stacks->stacks)
		if (!err)
			err = deliver_stack(context, number, &calls);
	vector_free(&calls);
	return err;
}

void cpu_stacks_free(struct cpu_stacks *stacks)
{
	map_free(&stacks->stacks, NULL);
	map_free(&stacks->texts, NULL);
	map_free(&stacks->calls, NULL);
	symbol_files_free(&stacks->files);
}
