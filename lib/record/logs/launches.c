// SPDX-License-Identifier: MIT
#include <string.h>

#include "capture/event.h"
#include "record/logs/launches.h"
#include "record/logs/stacks.h"

struct launch_counter {
	const char *kernel, *phase;
	uint64_t module;
	struct gputap_address device;
	struct gputap_shape shape;
	bool is_copy;
	uint32_t stack;
	uint32_t task; /* 0 until a launch is timed */
	uint64_t time_ns;
	uint64_t total; /* up to which it is delivered, or from before the recording */
};

int launches_add_block(struct launch_counters *launches, const struct log_reader *reader)
{
	return vector_push(&launches->blocks, &reader->text_offset);
}

int launches_add_stack(struct launch_counters *launches, struct log_context *context,
		       const struct log_reader *reader, pid_t pid)
{
	uint32_t *number;
	const int added = map_add(&launches->stacks, &reader->entry.stack, sizeof(uint32_t),
				  sizeof(*number), &number);

	return added < 0 ? added : stacks_take_entry(context, reader, pid, number);
}

/* Replaces *@text by a copy that lasts. */
static int keep_text(struct launch_counters *launches, const char **text)
{
	void *entry;
	int result;

	if (!**text) {
		*text = "";
		return 0;
	}
	result = map_add(&launches->texts, *text, strlen(*text), 0, &entry);
	if (result < 0)
		return result;
	*text = map_key(entry);
	return 0;
}

int launches_add_counter(struct launch_counters *launches, struct log_context *context,
			 const struct log_reader *reader, uint64_t module, const char *phase)
{
	const size_t index = vector_count(&launches->counters);
	const uint64_t *block = vector_at(&launches->blocks, index / LOG_BLOCK_COUNTERS);
	const uint32_t *stack = map_find(&launches->stacks, &reader->entry.stack, sizeof(*stack));
	struct launch_counter counter = {
		.kernel = vector_items(&reader->text),
		.phase = phase,
		.module = module,
		.device = log_known_device(context, reader->entry.module.device),
		.shape = reader->entry.shape,
		.is_copy = reader->entry.flags & LOG_FLAG_COPY,
		.stack = stack ? *stack : 0,
		.time_ns = reader->entry.time_ns,
	};
	int err;

	if (!block)
		return gputap_fail(LOG_IS_BAD, "a counter has no place");
	if (!shape_is_valid(&counter.shape))
		counter.shape = (struct gputap_shape){};
	if (!index)
		launches->first_number = reader->entry.counter;
	/* A counter does not say when it counted, so an older one counts only from now on. */
	if (reader->entry.time_ns < context->since_ns &&
	    log_reader_counters(reader, *block + index % LOG_BLOCK_COUNTERS * sizeof(uint64_t),
				&counter.total, 1))
		return LOG_IS_BAD;
	err = keep_text(launches, &counter.kernel);
	if (err)
		return err;
	err = keep_text(launches, &counter.phase);
	if (err)
		return err;
	return vector_push(&launches->counters, &counter);
}

/* The same in every capture. It includes the owner, so that no log can pose as another user's. */
static void identify(const struct log_reader *reader, size_t index, uint8_t id[16])
{
	const struct {
		struct log_id part;
		uint32_t owner, index;
	} key = { reader->id, reader->owner, index };

	log_hash(&key, sizeof(key), id);
}

static void describe(struct gputap_event *event, const struct launch_counter *counter)
{
	event->text = counter->kernel;
	event->phase = counter->phase;
	event->module = counter->module;
	event->device = counter->device;
	event->shape = counter->shape;
}

int launches_deliver(struct launch_counters *launches, struct log_context *context,
		     const struct log_reader *reader, uint32_t process, uint64_t time_ns)
{
	struct gputap_event event = { .kind = GPUTAP_EVENT_LAUNCHES, .process = process };
	const uint64_t *blocks = vector_items(&launches->blocks);
	uint64_t totals[LOG_BLOCK_COUNTERS];
	size_t i;
	int err = 0;

	for (i = 0; !err && i < vector_count(&launches->counters); i++) {
		struct launch_counter *counter = vector_at(&launches->counters, i);

		if (!(i % LOG_BLOCK_COUNTERS) &&
		    log_reader_counters(reader, blocks[i / LOG_BLOCK_COUNTERS], totals,
					LOG_BLOCK_COUNTERS))
			return LOG_IS_BAD;
		event.total = totals[i % LOG_BLOCK_COUNTERS];
		if (event.total <= counter->total)
			continue;
		event.number = event.total - counter->total;
		event.stack = counter->stack;
		describe(&event, counter);
		identify(reader, i, event.id);
		counter->total = event.total;
		err = timing_add_event(&context->timing, event, time_ns);
	}
	return err;
}

int launches_find_task(struct launch_counters *launches, struct log_context *context,
		       uint32_t process, uint64_t number, struct gputap_launch *launch)
{
	struct launch_counter *counter = vector_at(&launches->counters,
						   number - launches->first_number);
	struct gputap_event event = { .process = process };

	if (!counter)
		return 0;
	launch->stack = counter->stack;
	launch->task = counter->task;
	if (counter->task)
		return 0;
	launch->task = counter->task = ++context->task_count;
	event.kind = counter->is_copy ? GPUTAP_EVENT_COPY_TASK : GPUTAP_EVENT_KERNEL_TASK;
	event.number = counter->task;
	describe(&event, counter);
	return timing_add_event(&context->timing, event, counter->time_ns);
}

void launches_free(struct launch_counters *launches)
{
	vector_free(&launches->blocks);
	vector_free(&launches->counters);
	map_free(&launches->texts, NULL);
	map_free(&launches->stacks, NULL);
}
