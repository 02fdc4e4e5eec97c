// SPDX-License-Identifier: MIT
/*
 * Takes the CPU stack of each launch. Only the first launch from a place has its frames described.
 * The others find that description by their return addresses and their Python frames.
 */
#include <errno.h>
#include <gnu/lib-names.h>
#include <stdlib.h>
#include <string.h>

#include "base/map.h"
#include "stacks.h"

#define UNWINDER "libunwind.so.8"
#define MAX_ADDRESSES 256
#define MAX_PYTHON_BYTES (12 << 10)
/* The limit for each of the two maps. */
#define MAX_KEPT_BYTES (16 << 20)
/* About what a map needs for an entry, beside its key. */
#define ENTRY_BYTES 128

enum problem {
	NO_UNWINDER,
	TOO_MANY,
	NO_GIL,
};

/* The part of it that is in use is the key of a thread's place. */
struct sighting {
	uint64_t count;
	/* Python's frames follow the last of these. */
	void *addresses[MAX_ADDRESSES + MAX_PYTHON_BYTES / sizeof(void *)];
};

typedef int (*unwind_fn)(void **addresses, int capacity);

static _Atomic bool is_wanted;
/*
 * libunwind remembers how to step over each return address, and has no call to forget that. It would
 * crash in a library that takes the place of another, so the C library's unwinder then takes over.
 */
static unwind_fn cached_unwind, uncached_unwind;
static bool cache_is_stale; /* launches_lock() guards it */
static __thread bool is_locked_for_fork;
static __thread struct cpu_stack *latest;

/* launches_lock() guards these, but for the first. */
static struct {
	_Atomic unsigned int told; /* a bit for each problem */
	struct map stacks; /* by their frames; they last as long as the process */
	struct map sightings; /* from each to a pointer to its stack; only a cache */
	size_t stack_bytes, sighting_bytes;
} state;

/*
 * To unwind takes a lock of the dynamic linker, which glibc does not reset in a child. If another
 * thread held that during a fork, the child would hang in dlopen().
 */
static void before_fork(void)
{
	is_locked_for_fork = launches_lock();
}

static void after_fork(void)
{
	if (is_locked_for_fork)
		launches_unlock();
}

static void reset_in_child(void)
{
	memset(&state, 0, sizeof(state));
	latest = NULL;
}

/* NULL if there is none. */
static unwind_fn find_unwinder(const char *file, const char *name)
{
	/* libunwind also defines backtrace() and what exceptions use, which must not reach the program. */
	void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
	const unwind_fn unwind = library ? dlsym(library, name) : NULL;
	void *address;

	/* The first call can wait for a dlopen(), which is not safe under the shim's locks. */
	if (unwind)
		unwind(&address, 1);
	return unwind;
}

static void attach(void)
{
	uncached_unwind = find_unwinder(LIBC_SO, "backtrace");
	cached_unwind = uncached_unwind ? find_unwinder(UNWINDER, "unw_backtrace") : NULL;
	python_attach();
	/* The program must not find the shim's failed lookups there. */
	dlerror();
	pthread_atfork(before_fork, after_fork, reset_in_child);
	is_wanted = true;
}

void stacks_attach(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	if (!strcmp(getenv(STACKS_VARIABLE) ?: "", "1") && log_is_wanted())
		pthread_once(&once, attach);
}

static void tell_once(enum problem problem)
{
	static const char *const texts[] = {
		[NO_UNWINDER] = NO_CALLER("the program cannot load " UNWINDER
					  "; install libunwind8 (Debian) or libunwind"),
		[TOO_MANY] = NO_CALLER("the program has too many different stacks"),
		[NO_GIL] =
			"some stacks lack Python's frames, as the program launches without holding the GIL",
	};

	if (!(atomic_fetch_or(&state.told, 1U << problem) & 1U << problem))
		log_stack_problem(texts[problem]);
}

/* NULL if there is no room for it. */
static struct cpu_stack *find_or_add_stack(const struct raw_stack *raw)
{
	static char frames[LOG_MAX_STACK_BYTES];
	struct frame_buffer buffer = { .data = frames, .capacity = sizeof(frames) };
	struct cpu_stack *stack;

	native_describe(raw, &buffer);
	stack = map_find(&state.stacks, frames, buffer.bytes);
	if (stack)
		return stack;
	if (state.stack_bytes >= MAX_KEPT_BYTES ||
	    map_add(&state.stacks, frames, buffer.bytes, sizeof(*stack), &stack) < 0) {
		tell_once(TOO_MANY);
		return NULL;
	}
	state.stack_bytes += buffer.bytes + ENTRY_BYTES;
	*stack = (struct cpu_stack){ .number = map_count(&state.stacks),
				     .frames = map_key(stack),
				     .bytes = buffer.bytes };
	return stack;
}

static void forget_sightings(void)
{
	map_free(&state.sightings, NULL);
	state.sighting_bytes = 0;
}

static struct cpu_stack *look_up(const struct sighting *seen, const struct frame_buffer *python)
{
	const size_t bytes = python->data + python->bytes - (const char *)seen;
	const struct raw_stack raw = { seen->addresses, seen->count, seen->count == MAX_ADDRESSES,
				       python };
	struct cpu_stack *stack, **entry = map_find(&state.sightings, seen, bytes);

	if (entry)
		return *entry;
	stack = find_or_add_stack(&raw);
	if (state.sighting_bytes >= MAX_KEPT_BYTES)
		forget_sightings();
	if (map_add(&state.sightings, seen, bytes, sizeof(void *), &entry) >= 0)
		*entry = stack;
	state.sighting_bytes += bytes + ENTRY_BYTES;
	return stack;
}

/* It is not inlined, so that a launch with no stack does not need its large frame. */
static __attribute__((noinline)) struct cpu_stack *take(void)
{
	struct frame_buffer python = { .capacity = MAX_PYTHON_BYTES };
	struct cpu_stack *stack;
	struct sighting seen;
	int count;

	if (!cached_unwind) {
		tell_once(NO_UNWINDER);
		return NULL;
	}
	if (!launches_lock())
		return NULL;
	if (native_notice_unload()) {
		forget_sightings();
		cache_is_stale = true;
	}
	count = (cache_is_stale ? uncached_unwind : cached_unwind)(seen.addresses, MAX_ADDRESSES);
	launches_unlock();

	seen.count = MAX(count, 0);
	python.data = (char *)&seen.addresses[seen.count];
	if (!python_describe(&python))
		tell_once(NO_GIL);
	if (!launches_lock())
		return NULL;
	stack = look_up(&seen, &python);
	launches_unlock();
	return stack;
}

void stacks_take(void)
{
	int error;

	if (!is_wanted)
		return;
	error = errno;
	latest = take();
	errno = error;
}

struct cpu_stack *stacks_latest(void)
{
	return is_wanted ? latest : NULL;
}
