// SPDX-License-Identifier: MIT
/* Keeps the captures, machines, binaries and notes of some programs, and frees them. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "capture/event.h"
#include "profile/programs/programs.h"
#include "symbol/symbol.h"

#define MAX_NOTES 16
/* A JIT makes thousands of small binaries. Of a large one, a profile often needs only a small part. */
#define MAX_COMPACTED_BYTES (256UL << 10)
/*
 * A binary that is not loaded can be loaded again, and a process that has long been quiet can come
 * back, with no new introduction. So programs_forget() keeps the latest of them, up to these limits.
 */
#define MAX_IDLE_BINARY_BYTES (64UL << 20)
#define MAX_IDLE_PROCESSES 4096

int programs_add_capture(struct programs *programs, uint64_t id, struct capture **capture)
{
	const int added = map_add(&programs->captures, &id, sizeof(id), sizeof(**capture), capture);

	if (added > 0) {
		(*capture)->serial = ++programs->serial;
		(*capture)->from_ns = NEVER;
	}
	return added;
}

int capture_set_machine(struct programs *programs, struct capture *capture, const uint8_t *boot_id,
			const char *host)
{
	struct {
		uint8_t boot_id[ID_BYTES];
		char host[HOST_BYTES];
	} key = {};
	struct machine *machine;
	int result;

	if (capture->machine)
		return 0;
	if (boot_id && id_is_set(boot_id))
		memcpy(key.boot_id, boot_id, sizeof(key.boot_id));
	else
		snprintf(key.host, sizeof(key.host), "%s", host);

	result = map_add(&programs->machines, &key, sizeof(key), sizeof(*machine), &machine);
	if (result < 0)
		return result;
	if (result) {
		snprintf(machine->name, sizeof(machine->name), "%s", host);
		machine->serial = ++programs->serial;
	}
	capture->machine = machine;
	return vector_push(&machine->captures, &capture);
}

int programs_add_note(struct programs *programs, const char *text)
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

/* @problem may be NULL. */
static int note_binary(struct programs *programs, const char *problem)
{
	if (!problem)
		return 0;
	gputap_set_error("a GPU binary gives fewer names or lines than it should: %s", problem);
	return programs_add_note(programs, gputap_last_error());
}

int programs_note_problems(struct programs *programs)
{
	const struct stored_binary *stored;
	struct mapping *const *mapping;
	int err = 0;

	vector_for_each(mapping, &programs->user_mappings)
		if (!err)
			err = note_binary(programs, gputap_binary_problem((*mapping)->binary));
	map_for_each(stored, &programs->binaries)
		if (!err && stored->binary)
			err = note_binary(programs, gputap_binary_problem(stored->binary));
	return err;
}

bool programs_has_binary(const struct programs *programs, const uint8_t *id)
{
	return map_find(&programs->binaries, id, BINARY_ID_BYTES);
}

int programs_add_binary(struct programs *programs, const uint8_t *id, const void *data,
			size_t bytes)
{
	struct stored_binary *stored;
	int result = map_add(&programs->binaries, id, BINARY_ID_BYTES, sizeof(*stored), &stored);

	if (result <= 0)
		return result;
	stored->bytes = bytes;
	result = gputap_binary_open(data, bytes, &stored->binary);
	if (!result && bytes <= MAX_COMPACTED_BYTES)
		result = binary_compact(stored->binary);
	if (result) {
		gputap_binary_close(stored->binary);
		stored->binary = NULL;
	}
	return result == -EINVAL ? note_binary(programs, gputap_last_error()) : result;
}

int programs_add_user_binary(struct programs *programs, const struct gputap_binary *binary)
{
	struct mapping *mapping = calloc(1, sizeof(*mapping));
	int err;

	if (!mapping)
		return gputap_fail_memory();
	mapping->binary = binary;
	err = vector_push(&programs->user_mappings, &mapping);
	if (err)
		free(mapping);
	return err;
}

static void free_binary(void *value)
{
	const struct stored_binary *stored = value;

	gputap_binary_close(stored->binary);
}

static void free_mapping(void *value)
{
	struct mapping *mapping = value;

	gputap_binary_close(mapping->runtime_code);
	map_free(&mapping->launched, NULL);
}

static void free_member(void *value)
{
	struct member *member = value;

	vector_free(&member->changes);
	vector_free(&member->log_ends);
	map_free(&member->launched, NULL);
}

static void free_process(void *value)
{
	struct process *process = value;

	free((char *)process->public.command);
	map_free(&process->devices, NULL);
	vector_free(&process->logs);
	vector_free(&process->phases);
	vector_free(&process->markers);
}

static void forget_mappings(struct capture *capture, uint64_t ns)
{
	struct mapping *mapping, *next;

	for (mapping = map_first(&capture->mappings); mapping; mapping = next) {
		next = map_next(mapping);
		if (!mapping->member || mapping->end_to_ns >= ns)
			continue;
		mapping->member->mapping_count--;
		if (mapping->stored)
			mapping->stored->users--;
		free_mapping(mapping);
		map_remove(&capture->mappings, mapping);
	}
}

static void forget_binaries(struct programs *programs)
{
	struct stored_binary *stored, *next;
	size_t idle_bytes = 0;

	map_for_each(stored, &programs->binaries)
		if (!stored->users)
			idle_bytes += stored->bytes;
	for (stored = map_first(&programs->binaries); idle_bytes > MAX_IDLE_BINARY_BYTES;
	     stored = next) {
		next = map_next(stored);
		if (stored->users)
			continue;
		idle_bytes -= stored->bytes;
		free_binary(stored);
		map_remove(&programs->binaries, stored);
	}
}

static bool is_idle(const struct member *member, uint64_t ns)
{
	const struct log_span *log;

	if (member->mapping_count || member->last_event_ns >= ns)
		return false;
	vector_for_each(log, &member->process->logs)
		if (log->to_ns >= ns)
			return false;
	return true;
}

static void forget_processes(struct programs *programs, struct capture *capture, uint64_t ns)
{
	struct member *member, *next;
	size_t idle_count = 0;

	map_for_each(member, &capture->members)
		idle_count += is_idle(member, ns);
	for (member = map_first(&capture->members); idle_count > MAX_IDLE_PROCESSES;
	     member = next) {
		next = map_next(member);
		if (!is_idle(member, ns))
			continue;
		idle_count--;
		free_process(member->process);
		map_remove(&programs->processes, member->process);
		free_member(member);
		map_remove(&capture->members, member);
	}
}

void programs_forget(struct programs *programs, struct capture *capture, uint64_t ns)
{
	activity_forget(capture->machine, ns);
	forget_mappings(capture, ns);
	forget_binaries(programs);
	forget_processes(programs, capture, ns);
	capture->machine->is_prepared = false;
}

static void free_capture(void *value)
{
	struct capture *capture = value;

	map_free(&capture->members, free_member);
	map_free(&capture->mappings, free_mapping);
	map_free(&capture->tasks, NULL);
	map_free(&capture->stacks, NULL);
	vector_free(&capture->imported_mappings);
}

static void free_machine(void *value)
{
	struct machine *machine = value;

	activity_free(machine);
	vector_free(&machine->captures);
	map_free(&machine->sampled_devices, NULL);
	vector_free(&machine->timed_launches);
	map_free(&machine->untimed_devices, NULL);
	vector_free(&machine->mappings);
	vector_free(&machine->unknown_mappings);
	code_index_free(&machine->of_offsets);
	code_index_free(&machine->of_addresses);
	vector_free(&machine->phases);
	vector_free(&machine->wanted_phases);
	vector_free(&machine->phase_edges);
	vector_free(&machine->changes_by_end);
	vector_free(&machine->changes_by_start);
}

void programs_free(struct programs *programs)
{
	launch_counters_free(programs);
	map_free(&programs->captures, free_capture);
	map_free(&programs->machines, free_machine);
	map_free(&programs->processes, free_process);
	map_free(&programs->binaries, free_binary);
	map_free(&programs->callers, NULL);
	map_free(&programs->caller_texts, NULL);
	map_free(&programs->phase_names, NULL);
	map_free(&programs->wanted_phases, NULL);
	map_free(&programs->wanted_pids, NULL);
	vector_free_each(&programs->user_mappings);
	vector_free_each(&programs->notes);
	vector_free(&programs->busy_times);
}
