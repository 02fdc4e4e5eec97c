// SPDX-License-Identifier: MIT
/*
 * Writes the process's log, which begins when there is first something to say. This file remembers
 * what still holds, so that a new part can restate it: after the last one grew too large, or could
 * not be written.
 */
#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "log-part.h"
#include "shim.h"

/* A part is full once it has so much more than it restated. The bytes include its binaries. */
#define PART_ENTRIES 32768
#define PART_BYTES (64 << 20)
/* A program can give each launch a shape of its own. Beyond so many counters, new ones have none. */
#define PART_SHAPED_COUNTERS 16384
/* Likewise for stacks. */
#define PART_STACKED_COUNTERS (1 << 18)
#define RETRY_NS NSEC_PER_SEC

struct loaded_module {
	struct log_module module;
	uint16_t kind; /* LOG_LOAD or LOG_RUNTIME_CODE */
	bool has_run;
};

struct counter {
	struct {
		uint64_t module;
		char device[LOG_DEVICE_BYTES];
		uint8_t kernel[LOG_HASH_BYTES];
		uint8_t phase[LOG_HASH_BYTES];
		struct gputap_shape shape;
		struct cpu_stack *stack;
	} key;
	struct log_counter counter;
};

_Atomic unsigned int log_epoch;

static struct shim_lock lock = SHIM_LOCK_INITIALIZER;
static struct {
	_Atomic pid_t owner; /* 0 until there is something to say */
	struct log_part part;
	/* Stays mapped, for a thread that took a counter just before the part was full. */
	struct log_part previous;
	struct log_id last_id; /* of the latest part, which has the modules' binaries */
	uint32_t part_count; /* how many were begun */
	uint64_t entries; /* since the part restated */
	uint64_t restated_bytes;
	uint64_t retry_ns; /* with no part: when to try again to make one */

	struct vector modules; /* of struct loaded_module */
	char *phase;
	char *note; /* the latest */

	void *counters; /* a tree of the part's struct counter */
	_Atomic uint64_t *block;
	unsigned int counter_count;
	uint32_t last_counter; /* the number of the latest, in any part */

	bool has_launched;
	bool has_unloaded; /* since the last wait */
	bool is_late; /* a wait has timed out */
} state;

/* Nothing is freed, since another thread may have been changing it. */
static void reset_in_child(void)
{
	log_part_forget(&state.part);
	log_part_forget(&state.previous);
	memset(&state, 0, sizeof(state));
	lock = (struct shim_lock)SHIM_LOCK_INITIALIZER;
	log_epoch++;
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(NULL, NULL, reset_in_child);
}

bool log_is_wanted(void)
{
	return !getauxval(AT_SECURE) && strcmp(getenv(LOGS_VARIABLE) ?: "", LOGS_OFF) != 0;
}

static void forget_counters(void)
{
	tdestroy(state.counters, free);
	state.counters = NULL;
	state.counter_count = 0;
	log_epoch++;
}

/* A lost entry may be an unload. To end the log is safe: it leaves no module that could be stale. */
static void abandon_part(void)
{
	log_part_set_end(&state.part, LOG_END_ABANDONED);
	forget_counters();
	log_part_close(&state.part);
}

static bool restate_entry(struct log_entry entry, const char *text)
{
	entry.flags = LOG_FLAG_RESTATED;
	entry.text_bytes = strlen(text);
	return log_part_append(&state.part, &entry, text);
}

static bool restate_module(const struct loaded_module *loaded)
{
	struct log_entry entry = { .kind = loaded->kind, .module = loaded->module };

	if (loaded->kind == LOG_LOAD)
		log_part_keep_binary(&state.part, state.last_id, loaded->module.binary);
	if (!restate_entry(entry, ""))
		return false;
	entry.kind = LOG_FIRST_LAUNCH;
	return !loaded->has_run || restate_entry(entry, "");
}

static bool restate(void)
{
	const struct loaded_module *loaded;

	vector_for_each(loaded, &state.modules)
		if (!restate_module(loaded))
			return false;
	if (state.phase && !restate_entry((struct log_entry){ .kind = LOG_MARK }, state.phase))
		return false;
	return !state.note || restate_entry((struct log_entry){ .kind = LOG_NOTE }, state.note);
}

/* An @id of zeros begins a new log. */
static bool begin_part(struct log_id id)
{
	state.owner = getpid();
	state.part_count++;
	state.retry_ns = gputap_clock_ns() + RETRY_NS;
	forget_counters();
	if (!log_part_create(&state.part, id))
		return false;
	if (!restate()) {
		abandon_part();
		return false;
	}
	state.last_id = state.part.id;
	state.entries = 0;
	state.restated_bytes = state.part.bytes;
	return true;
}

/* A child of _Fork() or clone() runs no fork handler. It has its parent's state, but no mappings. */
static bool is_inherited(void)
{
	const pid_t owner = state.owner;

	return owner && owner != getpid();
}

static bool ensure_part(void)
{
	if (is_inherited())
		return false;
	if (state.part.header)
		return true;
	return gputap_clock_ns() >= state.retry_ns && log_is_wanted() &&
	       begin_part((struct log_id){});
}

/*
 * A new counter does not come here. A new part needs all counters anew, so a program with very many
 * kernels would fill one part after the other.
 */
static bool ensure_room(void)
{
	struct log_id next = state.part.id;
	bool is_continued;

	if (!state.part.header || is_inherited())
		return ensure_part();
	if (state.entries < PART_ENTRIES &&
	    state.part.bytes + state.part.binary_bytes - state.restated_bytes < PART_BYTES)
		return true;
	log_part_close(&state.previous);
	state.previous = state.part;
	next.part++;
	is_continued = begin_part(next);
	log_part_set_end(&state.previous, is_continued ? LOG_END_CONTINUED : LOG_END_ABANDONED);
	return is_continued;
}

/*
 * Samples have no time of their own, so only a flush tells those before an entry from those after
 * it. Code needs that if it may lie where other code ran: this process's, or an earlier one's.
 */
static bool needs_flush(enum log_kind kind)
{
	switch (kind) {
	case LOG_MARK:
		return true;
	case LOG_LOAD:
		return state.has_unloaded;
	case LOG_RUNTIME_CODE:
	case LOG_FIRST_LAUNCH:
		return state.has_unloaded || !state.has_launched;
	default:
		return false;
	}
}

static void append_bytes(struct log_entry entry, const void *data, size_t bytes)
{
	const bool waits = needs_flush(entry.kind) && !state.is_late;

	entry.flags = waits ? LOG_FLAG_WAITS : 0;
	entry.text_bytes = bytes;
	if (!log_part_append(&state.part, &entry, data)) {
		abandon_part();
		return;
	}
	state.entries++;
	if (waits) {
		state.is_late = !log_part_wait(&state.part);
		state.has_unloaded = false;
	}
}

static void append(struct log_entry entry, const char *text)
{
	append_bytes(entry, text, strnlen(text, LOG_MAX_TEXT_BYTES));
}

static bool remember_module(enum log_kind kind, const struct log_module *module)
{
	const struct loaded_module loaded = { .module = *module, .kind = kind };

	return !vector_push(&state.modules, &loaded);
}

bool log_load(struct log_module module, const void *binary, size_t bytes)
{
	bool stored;

	log_hash(binary, bytes, module.binary);
	shim_lock(&lock);
	stored = ensure_room() &&
		 log_part_store_binary(&state.part, module.binary, binary, bytes) &&
		 remember_module(LOG_LOAD, &module);
	if (stored)
		append((struct log_entry){ .kind = LOG_LOAD, .module = module }, "");
	shim_unlock(&lock);
	return stored;
}

/* The latest loads are the likeliest, and are tried first. */
static struct loaded_module *find_module(uint64_t number)
{
	struct loaded_module *modules = vector_items(&state.modules);
	size_t i = vector_count(&state.modules);

	while (i--)
		if (modules[i].module.number == number)
			return &modules[i];
	return NULL;
}

static void forget_module(struct loaded_module *loaded)
{
	const struct loaded_module *modules = vector_items(&state.modules);
	const size_t last = vector_count(&state.modules) - 1;

	*loaded = modules[last];
	vector_truncate(&state.modules, last);
}

void log_module_event(enum log_kind kind, struct log_module module)
{
	struct loaded_module *loaded;

	shim_lock(&lock);
	if (ensure_room())
		append((struct log_entry){ .kind = kind, .module = module }, "");
	loaded = find_module(module.number);
	if (kind == LOG_RUNTIME_CODE)
		remember_module(kind, &module);
	else if (loaded && kind == LOG_FIRST_LAUNCH)
		loaded->has_run = true;
	else if (loaded)
		forget_module(loaded);
	if (kind == LOG_UNLOAD)
		state.has_unloaded = true;
	else
		state.has_launched = true;
	shim_unlock(&lock);
}

/* Keeps a copy in *@latest. */
static void log_text(enum log_kind kind, const char *text, char **latest)
{
	shim_lock(&lock);
	/* A launch on another thread then waits for this entry, and counts in the new phase. */
	if (kind == LOG_MARK)
		log_epoch++;
	if (ensure_room())
		append((struct log_entry){ .kind = kind }, text);
	free(*latest);
	*latest = strndup(text, LOG_MAX_TEXT_BYTES);
	shim_unlock(&lock);
}

void log_note(const char *cause)
{
	log_text(LOG_NOTE, cause, &state.note);
}

void gputap_shim_mark(const char *phase)
{
	if (!is_inherited())
		log_text(LOG_MARK, phase ?: "", &state.phase);
}

static void set_entry_device(struct log_entry *entry, const char *device)
{
	memcpy(entry->module.device, device, strnlen(device, LOG_DEVICE_BYTES - 1));
}

void log_times(const struct log_time *times, size_t count)
{
	shim_lock(&lock);
	if (ensure_room())
		append_bytes((struct log_entry){ .kind = LOG_TIMES }, times,
			     count * sizeof(*times));
	shim_unlock(&lock);
}

void log_untimed(const char *device, const char *cause)
{
	struct log_entry entry = { .kind = LOG_UNTIMED };

	set_entry_device(&entry, device);
	shim_lock(&lock);
	if (ensure_room())
		append(entry, cause);
	shim_unlock(&lock);
}

void log_stack_problem(const char *text)
{
	shim_lock(&lock);
	if (ensure_room())
		append((struct log_entry){ .kind = LOG_STACK_PROBLEM }, text);
	shim_unlock(&lock);
}

static bool ensure_stack(struct cpu_stack *stack)
{
	struct log_entry entry = { .kind = LOG_STACK };

	if (!stack || stack->logged_in == state.part_count)
		return true;
	stack->logged_in = state.part_count;
	entry.stack = stack->number;
	entry.text_bytes = stack->bytes;
	return log_part_append(&state.part, &entry, stack->frames);
}

static int compare_counters(const void *left, const void *right)
{
	const struct counter *a = left, *b = right;

	return memcmp(&a->key, &b->key, sizeof(a->key));
}

/* Its value is NULL if the part cannot be written. */
static struct log_counter append_counter(struct log_entry *entry, const char *name,
					 struct cpu_stack *stack)
{
	const unsigned int index = state.counter_count++ % LOG_BLOCK_COUNTERS;

	entry->counter = ++state.last_counter;
	entry->stack = stack ? stack->number : 0;
	if (!index)
		state.block = log_part_add_block(&state.part);
	if (state.block && ensure_stack(stack) && log_part_append(&state.part, entry, name))
		return (struct log_counter){ &state.block[index], state.last_counter };
	abandon_part();
	return (struct log_counter){};
}

static struct log_counter find_or_add_counter(struct counter *wanted, struct log_entry *entry,
					      const char *name)
{
	const char *phase = state.phase ?: "";
	struct counter **found, *kept;

	log_hash(phase, strlen(phase), wanted->key.phase);
	found = tfind(wanted, &state.counters, compare_counters);
	if (!found && state.counter_count >= PART_SHAPED_COUNTERS) {
		wanted->key.shape = (struct gputap_shape){};
		found = tfind(wanted, &state.counters, compare_counters);
	}
	if (!found && wanted->key.stack && state.counter_count >= PART_STACKED_COUNTERS) {
		wanted->key.stack = NULL;
		found = tfind(wanted, &state.counters, compare_counters);
	}
	if (found)
		return (*found)->counter;
	entry->shape = wanted->key.shape;
	wanted->counter = append_counter(entry, name, wanted->key.stack);
	/* A counter that is not kept still counts. The next call makes another. */
	kept = wanted->counter.value ? malloc(sizeof(*kept)) : NULL;
	if (kept) {
		*kept = *wanted;
		if (!tsearch(kept, &state.counters, compare_counters))
			free(kept);
	}
	return wanted->counter;
}

struct log_counter log_launch_counter(const struct counted *counted)
{
	static _Atomic uint64_t unlogged;
	struct log_entry entry = { .kind = LOG_COUNTER,
				   .flags = counted->is_copy ? LOG_FLAG_COPY : 0,
				   .text_bytes = strnlen(counted->name, LOG_MAX_KERNEL_NAME_BYTES),
				   .module.number = counted->module_number };
	struct counter wanted = { .key = { counted->module_number, .shape = counted->shape,
					   .stack = counted->stack } };
	struct log_counter counter = {};

	set_entry_device(&entry, counted->device);
	memcpy(wanted.key.device, entry.module.device, LOG_DEVICE_BYTES);
	log_hash(counted->name, entry.text_bytes, wanted.key.kernel);
	shim_lock(&lock);
	if (ensure_part())
		counter = find_or_add_counter(&wanted, &entry, counted->name);
	shim_unlock(&lock);
	counter.value = counter.value ?: &unlogged;
	return counter;
}

/* The part stays open, since other threads and later destructors may still use the GPU. */
static __attribute__((destructor)) void note_exit(void)
{
	if (!state.owner || is_inherited())
		return;
	shim_lock(&lock);
	log_part_set_end(&state.part, LOG_END_EXIT);
	shim_unlock(&lock);
}
