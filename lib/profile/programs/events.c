// SPDX-License-Identifier: MIT
/* Gathers the events of a capture, in whatever order they come. */
#include <stdlib.h>

#include "base/error.h"
#include "capture/event.h"
#include "profile/programs/programs.h"
#include "symbol/symbol.h"

/* A process with an id belongs to its machine. Any other belongs to its capture. */
struct process_key {
	uint64_t owner; /* the serial number of either */
	uint8_t id[ID_BYTES];
	uint64_t number; /* in the capture; 0 if it has an id */
};

/* Finds or adds the *@member with @number. @id identifies a new one, and may be NULL. */
static int find_member(struct programs *programs, struct capture *capture, uint32_t number,
		       const uint8_t *id, struct member **member)
{
	struct process_key key = { .owner = capture->serial, .number = number };
	struct process *process;
	int result;

	*member = map_find(&capture->members, &number, sizeof(number));
	if (*member)
		return 0;
	if (id && id_is_set(id)) {
		key = (struct process_key){ .owner = capture->machine->serial };
		memcpy(key.id, id, sizeof(key.id));
	}
	result = map_add(&programs->processes, &key, sizeof(key), sizeof(*process), &process);
	if (result < 0)
		return result;
	if (result)
		process->serial = ++programs->serial;

	result = map_add(&capture->members, &number, sizeof(number), sizeof(**member), member);
	if (result < 0)
		return result;
	(*member)->process = process;
	(*member)->capture = capture;
	(*member)->first_mark_ns = NEVER;
	return 0;
}

int capture_note_device(struct programs *programs, struct capture *capture, const char *device,
			bool has_stalls)
{
	struct member *whole;
	int err = find_member(programs, capture, 0, NULL, &whole);

	if (!err)
		err = set_add(&whole->process->devices, device);
	if (!err && has_stalls)
		err = set_add(&capture->machine->sampled_devices, device);
	return err;
}

static int introduce(const struct programs *programs, const struct member *member,
		     const struct gputap_event *event)
{
	struct process *process = member->process;
	const uint32_t pid = event->number <= UINT32_MAX ? event->number : 0;
	bool *is_found = map_find(&programs->wanted_pids, &pid, sizeof(pid));
	char *command;

	process->is_introduced = true;
	process->public.size = sizeof(process->public);
	process->public.host = member->capture->machine->name;
	/* Recorders in different PID namespaces give it different PIDs. The filter takes any. */
	if (!process->public.pid)
		process->public.pid = pid;
	if (is_found) {
		*is_found = true;
		process->is_wanted = true;
	}

	if (process->public.command && !*event->text)
		return 0;
	command = strdup(event->text);
	if (!command)
		return gputap_fail_memory();
	free((char *)process->public.command);
	process->public.command = command;
	return 0;
}

/* Finds or adds the *@mapping of a module. Its load need not be its first event. */
static int find_mapping(struct member *member, uint64_t module, struct mapping **mapping)
{
	const int result = map_add(&member->capture->mappings, &module, sizeof(module),
				   sizeof(**mapping), mapping);

	if (result <= 0)
		return result;
	**mapping = (struct mapping){
		.member = member,
		.serial = module,
		.first_launch_ns = NEVER,
		.unload_from_ns = NEVER,
		.unload_to_ns = NEVER,
	};
	member->mapping_count++;
	return 0;
}

static int place_mapping(struct mapping *mapping, const struct gputap_event *event)
{
	struct member *member = mapping->member;

	mapping->device = event->device;
	mapping->tile_mask = event->tile_mask;
	mapping->heap_base = event->heap_base;
	mapping->load_ns = event->to_ns;
	if (event->process)
		return set_add(&member->process->devices, event->device.text);

	/* An import stores the user's binaries as loads by process 0. */
	mapping->member = NULL;
	return vector_push(&member->capture->imported_mappings, &mapping);
}

static int add_load(struct programs *programs, struct mapping *mapping,
		    const struct gputap_event *event)
{
	struct stored_binary *stored = map_find(&programs->binaries, event->binary,
						BINARY_ID_BYTES);

	programs->load_count++;
	if (!stored)
		return programs_add_note(programs,
					 "a GPU binary was in a damaged part of a capture");
	if (!stored->binary || mapping->binary)
		return 0;
	stored->users++;
	mapping->stored = stored;
	mapping->binary = stored->binary;
	return place_mapping(mapping, event);
}

/* The runtime maps its own code only in order to launch it, so this is a first launch too. */
static int add_runtime_code(struct mapping *mapping, const struct gputap_event *event)
{
	int err;

	if (mapping->binary)
		return 0;
	err = binary_of_runtime_code(event->address, event->bytes, &mapping->runtime_code);
	if (err)
		return err;
	mapping->binary = mapping->runtime_code;
	mapping->first_launch_ns = event->to_ns;
	return place_mapping(mapping, event);
}

static int add_module_event(struct programs *programs, struct member *member,
			    const struct gputap_event *event)
{
	struct mapping *mapping;
	const int err = find_mapping(member, event->number, &mapping);

	if (err)
		return err;
	if (event->kind == GPUTAP_EVENT_LOAD)
		return add_load(programs, mapping, event);
	if (event->kind == GPUTAP_EVENT_RUNTIME_CODE)
		return add_runtime_code(mapping, event);
	if (event->kind == GPUTAP_EVENT_FIRST_LAUNCH) {
		mapping->first_launch_ns = MIN(mapping->first_launch_ns, event->to_ns);
	} else {
		mapping->unload_from_ns = event->from_ns;
		mapping->unload_to_ns = event->to_ns;
	}
	return 0;
}

static int add_launches(struct programs *programs, struct member *member,
			const struct gputap_event *event)
{
	struct map *kernels = &member->launched;
	struct launched *launched;
	struct mapping *mapping;
	int result;

	if (!event->number && !event->total)
		return 0;
	if (event->module) {
		result = find_mapping(member, event->module, &mapping);
		if (result)
			return result;
		kernels = &mapping->launched;
	}
	result = map_add(kernels, event->text, strlen(event->text), sizeof(*launched), &launched);
	if (result < 0)
		return result;
	if (event_is_task(event))
		return tasks_add(programs, member, launched, event);
	return event->number ? launch_counters_add(programs, member, launched, event) : 0;
}

static int add_untimed(struct programs *programs, const struct member *member,
		       const struct gputap_event *event)
{
	const int err = set_add(&member->capture->machine->untimed_devices, event->device.text);

	return err ?: programs_add_note(programs, event->text);
}

int programs_keep_phase(struct programs *programs, const char *name, const char **kept)
{
	void *entry;
	int result;

	*kept = "";
	if (!*name)
		return 0;
	result = map_add(&programs->phase_names, name, strlen(name), 0, &entry);
	if (result < 0)
		return result;
	*kept = map_key(entry);
	return 0;
}

static int add_change(struct member *member, const struct gputap_event *event, const char *phase)
{
	const struct change change = { .ns = event->to_ns,
				       .flush_ns = event->from_ns,
				       .order = vector_count(&member->changes),
				       .kind = event->kind,
				       .phase = phase };

	return vector_push(&member->changes, &change);
}

static int add_mark(struct programs *programs, struct member *member,
		    const struct gputap_event *event)
{
	const char *phase;
	int err = 0;

	if (member->first_mark_ns == NEVER)
		err = vector_push(&member->process->markers, &member);
	member->first_mark_ns = MIN(member->first_mark_ns, event->to_ns);
	if (err || !programs->tracks_phases)
		return err;
	err = programs_keep_phase(programs, event->text, &phase);
	/* Format 1 does not tell when a process ends, so its phases belong to the whole capture. */
	if (!err && !member->process->is_introduced)
		err = find_member(programs, member->capture, 0, NULL, &member);
	if (err)
		return err;
	return add_change(member, event, phase);
}

static int add_to_member(struct programs *programs, struct member *member,
			 const struct gputap_event *event)
{
	switch (event->kind) {
	case GPUTAP_EVENT_PROCESS:
		return event->process ? introduce(programs, member, event) : 0;
	case GPUTAP_EVENT_LOG_BEGIN:
	case GPUTAP_EVENT_LOG_END:
		return add_change(member, event, NULL);
	case GPUTAP_EVENT_MARK:
		return add_mark(programs, member, event);
	case GPUTAP_EVENT_LOAD:
	case GPUTAP_EVENT_RUNTIME_CODE:
	case GPUTAP_EVENT_FIRST_LAUNCH:
	case GPUTAP_EVENT_UNLOAD:
		return add_module_event(programs, member, event);
	case GPUTAP_EVENT_LAUNCHES:
	case GPUTAP_EVENT_KERNEL_TASK:
	case GPUTAP_EVENT_COPY_TASK:
		return add_launches(programs, member, event);
	case GPUTAP_EVENT_STACK:
		return programs->counts_launches ?
			       cpu_stacks_add(programs, member->capture, event) :
			       0;
	case GPUTAP_EVENT_UNTIMED:
		return add_untimed(programs, member, event);
	case GPUTAP_EVENT_BUSY:
		return set_add(&member->process->devices, event->device.text);
	case GPUTAP_EVENT_NOTE:
		return programs_add_note(programs, event->text);
	default:
		return 0;
	}
}

int programs_add_event(struct programs *programs, struct capture *capture,
		       const struct gputap_event *event)
{
	const uint8_t *id = event->kind == GPUTAP_EVENT_PROCESS ? event->id : NULL;
	struct member *member;
	int err = find_member(programs, capture, event->process, id, &member);

	if (err)
		return err;
	member->last_event_ns = MAX(member->last_event_ns, event->to_ns);
	if (event_is_activity(event))
		capture->has_activity = true;
	else
		capture->machine->is_prepared = false;
	return add_to_member(programs, member, event);
}
