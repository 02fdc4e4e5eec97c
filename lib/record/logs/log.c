// SPDX-License-Identifier: MIT
/*
 * A log may be far older than the recording. Its entries from before that only update what is
 * known here, and what still holds at the recording's start is then delivered at once.
 */
#include <stdlib.h>
#include <string.h>

#include "record/logs/log.h"

/* A flush that began later than this after its entry might not end before the program goes on. */
#define LATEST_FLUSH_NS (LOG_WAIT_NS * 3 / 4)

struct logged_module {
	struct log_entry load;
	uint64_t number; /* within the capture; 0 if its binary cannot be had */
	uint64_t first_launch_ns; /* 0 if it has not run */
};

static struct gputap_event event_of(const struct followed_log *log, enum gputap_event_kind kind,
				    uint64_t number)
{
	return (struct gputap_event){ .kind = kind, .process = log->process, .number = number };
}

static enum entry_age age_of(const struct followed_log *log, uint64_t time_ns, uint16_t flags)
{
	const uint64_t held_ns = log->folder->held_ns;

	if (time_ns < log->context->looked_ns)
		return ENTRY_PAST;
	if (flags & LOG_FLAG_WAITS && held_ns && time_ns >= held_ns &&
	    gputap_clock_ns() - time_ns < LATEST_FLUSH_NS)
		return ENTRY_WAITING;
	return ENTRY_RECENT;
}

static int deliver_load(struct followed_log *log, struct logged_module *module)
{
	static const uint8_t no_binary[16];
	const struct log_entry *load = &module->load;
	struct gputap_event event = event_of(log, GPUTAP_EVENT_LOAD, module->number);
	int err;

	event.device = log_known_device(log->context, load->module.device);
	event.heap_base = load->module.heap_base;
	event.tile_mask = load->module.tile_mask;
	if (load->kind == LOG_RUNTIME_CODE) {
		event.kind = GPUTAP_EVENT_RUNTIME_CODE;
		event.address = load->module.address;
		event.bytes = load->module.bytes;
	} else {
		err = log_take_binary(log->context, &log->part.reader, log->folder->fd,
				      load->module.binary, event.binary);
		if (err || !memcmp(event.binary, no_binary, sizeof(no_binary))) {
			module->number = 0;
			return err;
		}
	}
	return timing_add_code(&log->context->timing, event, load->time_ns,
			       age_of(log, load->time_ns, load->flags));
}

static int deliver_first_launch(struct followed_log *log, const struct logged_module *module,
				uint16_t flags)
{
	if (!module->number || !module->first_launch_ns)
		return 0;
	return timing_add_code(&log->context->timing,
			       event_of(log, GPUTAP_EVENT_FIRST_LAUNCH, module->number),
			       module->first_launch_ns,
			       age_of(log, module->first_launch_ns, flags));
}

static int deliver_phase(struct followed_log *log, uint16_t flags)
{
	struct gputap_event event = event_of(log, GPUTAP_EVENT_MARK, 0);

	event.text = log->phase;
	return timing_add_mark(&log->context->timing, event, log->phase_ns,
			       age_of(log, log->phase_ns, flags));
}

static int announce(struct followed_log *log)
{
	struct logged_module *module;
	int err;

	if (log->is_announced)
		return 0;
	log->is_announced = true;
	err = timing_add_event(&log->context->timing, event_of(log, GPUTAP_EVENT_LOG_BEGIN, 0),
			       log->begin_ns);
	map_for_each(module, &log->modules) {
		if (!err)
			err = deliver_load(log, module);
		if (!err)
			err = deliver_first_launch(log, module, 0);
	}
	if (!err && log->phase && *log->phase)
		err = deliver_phase(log, 0);
	return err;
}

static int take_load(struct followed_log *log, const struct log_entry *entry)
{
	struct logged_module *module;
	const int added = map_add(&log->modules, &entry->module.number,
				  sizeof(entry->module.number), sizeof(*module), &module);

	if (added <= 0)
		return added ?: gputap_fail(LOG_IS_BAD, "it loads one module twice");
	module->load = *entry;
	module->number = ++log->context->module_count;
	return log->is_announced ? deliver_load(log, module) : 0;
}

static int take_unload(struct followed_log *log, struct logged_module *module, uint64_t time_ns)
{
	const struct gputap_event event = event_of(log, GPUTAP_EVENT_UNLOAD, module->number);

	map_remove(&log->modules, module);
	if (!log->is_announced || !event.number)
		return 0;
	return timing_add_ending(&log->context->timing, event, time_ns, age_of(log, time_ns, 0));
}

static int take_mark(struct followed_log *log, const struct log_entry *entry, const char *phase)
{
	free(log->phase);
	log->phase = strdup(phase);
	if (!log->phase)
		return gputap_fail_memory();
	log->phase_ns = entry->time_ns;
	return log->is_announced ? deliver_phase(log, entry->flags) : 0;
}

static int deliver_untimed(struct followed_log *log, const char *device, const char *cause)
{
	struct gputap_event event = event_of(log, GPUTAP_EVENT_UNTIMED, 0);

	event.device = log_known_device(log->context, device);
	event.text = cause;
	return timing_add_event(&log->context->timing, event, log->part.reader.last_ns);
}

/* Returns 0 also if the launch has no task. */
static int find_task(struct followed_log *log, const struct log_time *time,
		     struct gputap_launch *launch)
{
	const int err = launches_find_task(&log->part.launches, log->context, log->process,
					   time->counter, launch);

	if (err || launch->task)
		return err;
	return launches_find_task(&log->previous.launches, log->context, log->process,
				  time->counter, launch);
}

static int take_times(struct followed_log *log)
{
	const struct log_reader *reader = &log->part.reader;
	const struct log_time *time = vector_items(&reader->text);
	size_t left = reader->entry.text_bytes / sizeof(*time);
	bool has_unknown = false;
	int err = 0;

	for (; left && !err; left--, time++) {
		struct gputap_launch launch = { time->from_ns, time->to_ns, .queue = time->queue };

		if (time->from_ns > time->to_ns ||
		    time->to_ns > reader->entry.time_ns + LOG_CLOCK_SLACK_NS)
			return gputap_fail(LOG_IS_BAD, "the time of a launch is invalid");
		if (time->from_ns < log->context->since_ns)
			continue;
		err = find_task(log, time, &launch);
		if (!err && launch.task)
			err = deliver_launch(log->context->delivery, &launch);
		has_unknown |= !launch.task;
	}
	if (err || !has_unknown)
		return err;
	return deliver_untimed(
		log, "",
		"some launches have no time, as they outlasted their part of the program's log");
}

/* An entry may name a module whose load the shim could not log. */
static int take_entry(struct followed_log *log)
{
	struct followed_part *part = &log->part;
	const struct log_entry *entry = &part->reader.entry;
	const char *text = vector_items(&part->reader.text);
	struct logged_module *module = map_find(&log->modules, &entry->module.number,
						sizeof(entry->module.number));

	switch (entry->kind) {
	case LOG_LOAD:
	case LOG_RUNTIME_CODE:
		return take_load(log, entry);
	case LOG_FIRST_LAUNCH:
		if (!module || module->first_launch_ns)
			return 0;
		module->first_launch_ns = entry->time_ns;
		return log->is_announced ? deliver_first_launch(log, module, entry->flags) : 0;
	case LOG_UNLOAD:
		return module ? take_unload(log, module, entry->time_ns) : 0;
	case LOG_MARK:
		return take_mark(log, entry, text);
	case LOG_BLOCK:
		return launches_add_block(&part->launches, &part->reader);
	case LOG_COUNTER:
		return launches_add_counter(&part->launches, log->context, &part->reader,
					    module ? module->number : 0, log->phase ?: "");
	case LOG_STACK:
		if (!log->context->delivery->writer)
			return 0;
		return launches_add_stack(&part->launches, log->context, &part->reader,
					  log->info.pid);
	case LOG_STACK_PROBLEM:
		return log->is_announced ? log_warn(log->context, "%s", text) : 0;
	case LOG_TIMES:
		return log->is_announced && log->context->delivery->writer ? take_times(log) : 0;
	case LOG_UNTIMED:
		return log->is_announced ? deliver_untimed(log, entry->module.device, text) : 0;
	default:
		return log_warn(log->context, "some GPU code gets no names: %s", text);
	}
}

static int take_entries(struct followed_log *log, unsigned int *limit)
{
	struct log_reader *reader = &log->part.reader;
	int result;

	log->is_behind = true;
	for (; *limit; --*limit) {
		result = log_reader_next(reader);
		if (result <= 0) {
			log->is_behind = false;
			return result ? LOG_IS_BAD : 0;
		}
		if (reader->entry.flags & LOG_FLAG_RESTATED && log->previous.reader.is_open)
			continue;
		result = reader->entry.time_ns >= log->context->since_ns ? announce(log) : 0;
		if (!result)
			result = take_entry(log);
		if (result)
			return result;
	}
	return 0;
}

static int deliver_part_launches(struct followed_log *log, struct followed_part *part,
				 uint64_t time_ns)
{
	return launches_deliver(&part->launches, log->context, &part->reader, log->process,
				time_ns);
}

int followed_log_deliver_launches(struct followed_log *log, uint64_t time_ns)
{
	const int err = deliver_part_launches(log, &log->previous, time_ns);

	return err ? err : deliver_part_launches(log, &log->part, time_ns);
}

static void close_part(struct followed_part *part)
{
	log_reader_close(&part->reader);
	launches_free(&part->launches);
}

static int go_to_next_part(struct followed_log *log)
{
	struct log_id id = log->part.reader.id;
	struct log_reader next;
	int err;

	id.part++;
	err = followed_log_deliver_launches(log, log->part.reader.last_ns);
	if (err)
		return err;
	if (log_reader_open(&next, log->folder->fd, log->folder->owner, id))
		return gputap_fail(LOG_IS_BAD, "its next part is bad: %s", gputap_last_error());
	close_part(&log->previous);
	log->previous = log->part;
	log->part = (struct followed_part){ .reader = next };
	log->is_behind = true;
	return 0;
}

/* After an exec() the process lives, and so may begin another log. */
static bool may_log_again(const struct followed_log *log)
{
	const uint64_t end = log->part.reader.header.end;
	struct process_info now;

	if (end != LOG_END_NONE)
		return end != LOG_END_EXIT;
	return process_read_briefly(log->info.pid, &now) && !now.is_exiting &&
	       now.identity.start_ticks == log->info.identity.start_ticks;
}

static int end_log(struct followed_log *log)
{
	const struct gputap_event event = event_of(log, GPUTAP_EVENT_LOG_END, 0);
	const struct log_reader *reader = &log->part.reader;
	const uint64_t end_ns = MAX(reader->last_ns, reader->header.end ? reader->header.end_ns :
									  reader->refreshed_ns);
	const enum entry_age age = age_of(log, end_ns, 0);
	int err = followed_log_deliver_launches(log, end_ns);

	if (!err && reader->header.end == LOG_END_ABANDONED)
		err = log_warn(
			log->context,
			"process %d (%s) could not go on with its log: the folder is full, the log was removed, or 'ulimit -f' or 'ulimit -n' is too low",
			log->info.pid, log->info.command);
	if (err)
		return err;
	if (may_log_again(log))
		err = timing_add_break(&log->context->timing, event, end_ns, age);
	else
		err = timing_add_ending(&log->context->timing, event, end_ns, age);
	followed_log_close(log);
	return err;
}

static int read_part(struct followed_log *log, unsigned int *limit)
{
	struct log_reader *reader = &log->part.reader;
	int err;

	if (!log->begin_ns)
		log->begin_ns = reader->header.begin_ns;
	if (log_reader_refresh(reader))
		return LOG_IS_BAD;
	err = take_entries(log, limit);
	if (err || log->is_behind)
		return err;
	if (reader->header.end == LOG_END_CONTINUED)
		return go_to_next_part(log);
	err = announce(log);
	if (err)
		return err;
	if (log_reader_has_ended(reader))
		return end_log(log);
	if (reader->header.end != LOG_END_EXIT || log->is_exiting)
		return 0;
	log->is_exiting = true;
	return deliver_exit(log->context->delivery, log->process);
}

int followed_log_read(struct followed_log *log, unsigned int limit)
{
	int err;

	/* A part counts as an entry, so that a chain of empty ones comes to an end too. */
	do
		err = read_part(log, &limit);
	while (!err && log->is_behind && limit && --limit);
	return err;
}

int followed_log_give_up(struct followed_log *log)
{
	const uint64_t end_ns = log->part.reader.last_ns;
	int err = 0;

	if (log->is_announced)
		err = timing_add_break(&log->context->timing,
				       event_of(log, GPUTAP_EVENT_LOG_END, 0), end_ns,
				       age_of(log, end_ns, 0));
	followed_log_close(log);
	return err;
}

void followed_log_close(struct followed_log *log)
{
	close_part(&log->part);
	close_part(&log->previous);
	map_free(&log->modules, NULL);
	free(log->phase);
	log->phase = NULL;
	log->is_behind = false;
}
