// SPDX-License-Identifier: MIT
/*
 * Which code lies where in the process's instruction heaps, and since when. A module is the code
 * of one handle on one GPU, or a range that the runtime keeps for its own kernels.
 */
#include <extras.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "shim.h"

/* The runtime's copy and fill kernels take far less. Larger ranges hold the arguments of launches. */
#define MAX_RUNTIME_CODE_BYTES (1 << 20)

struct module {
	struct module *next;
	const void *handle; /* NULL for the runtime's own code, and after a release */
	uint64_t number; /* its name for the recorder; 0 if it was missed */
	struct address_space space;
	uint64_t heap_base;
	size_t kernel_count; /* the kernels of kernels.c that belong to it */
	bool has_run;
	bool is_mapped; /* the shim saw that, and so will see its unmapping */
	struct range span; /* from its lowest range to its highest, with other code in between */
	size_t range_count;
	struct range ranges[];
};

/* Guards all of the following, and keeps the messages about them in order. */
static struct shim_lock lock = SHIM_LOCK_INITIALIZER;
static struct module *modules;
static uint64_t last_number;
static bool attached[RUNTIME_COUNT], may_copy[RUNTIME_COUNT];
/* Once any code was missed, what the shim does not know need not be the runtime's own. */
static const char *missed_cause;
static bool opencl_mapped_unattached;

/* The list is left alone, since another thread may have been changing it. */
static void reset_in_child(void)
{
	lock = (struct shim_lock)SHIM_LOCK_INITIALIZER;
	modules = NULL;
	opencl_mapped_unattached = false;
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(NULL, NULL, reset_in_child);
}

static bool overlap(struct range a, struct range b)
{
	return a.start < b.end && b.start < a.end;
}

static bool same_space(const struct address_space *a, const struct address_space *b)
{
	return a->runtime == b->runtime &&
	       (!*a->device || !*b->device || !strcmp(a->device, b->device));
}

static bool lies_in(const struct module *module, const struct address_space *space,
		    struct range range)
{
	size_t i;

	if (!overlap(module->span, range) || !same_space(&module->space, space))
		return false;
	for (i = 0; i < module->range_count; i++)
		if (overlap(module->ranges[i], range))
			return true;
	return false;
}

static bool collide(const struct module *a, const struct module *b)
{
	size_t i;

	if (!overlap(a->span, b->span))
		return false;
	for (i = 0; i < b->range_count; i++)
		if (lies_in(a, &b->space, b->ranges[i]))
			return true;
	return false;
}

static struct log_module describe(const struct module *module)
{
	struct log_module logged = {
		.number = module->number,
		.heap_base = module->heap_base,
		.address = module->span.start,
		.bytes = module->span.end - module->span.start,
		.tile_mask = module->space.tile_mask,
	};

	memcpy(logged.device, module->space.device, sizeof(logged.device));
	return logged;
}

static void tell(const struct module *module, enum log_kind kind)
{
	if (module->number)
		log_module_event(kind, describe(module));
}

/* Afterwards @link leads to the next module. */
static void remove_module(struct module **link)
{
	struct module *module = *link;

	tell(module, LOG_UNLOAD);
	*link = module->next;
	free(module);
}

/*
 * A Level Zero module lives until it is destroyed. An OpenCL program is freed when its last user
 * lets go, which can be a launch that no call waits for. Without a kernel it may go at any time.
 */
static bool may_be_freed(const struct module *module)
{
	return !module->handle ||
	       (module->space.runtime == RUNTIME_OPENCL && !module->kernel_count);
}

/*
 * For code that the runtime has freed, or only evicted. In the second case the program's next
 * kernel must load it anew, so its code on the other GPUs loses the handle too.
 */
static void remove_freed(struct module **link)
{
	const void *handle = (*link)->handle;
	struct module *module;

	remove_module(link);
	for (module = modules; handle && module; module = module->next)
		if (module->handle == handle)
			module->handle = NULL;
}

/* The code that lay at the module's addresses must have been freed. */
static void insert(struct module *module)
{
	struct module **link = &modules;

	while (*link) {
		if ((!module->handle || (*link)->handle != module->handle) &&
		    collide(*link, module))
			remove_freed(link);
		else
			link = &(*link)->next;
	}
	module->next = modules;
	modules = module;
}

static struct module *allocate(const void *handle, size_t range_count)
{
	struct module *module = calloc(1, sizeof(*module) + range_count * sizeof(struct range));

	if (module) {
		module->handle = handle;
		module->range_count = range_count;
	}
	return module;
}

/* A neighbour saves the look at the process's maps. */
static enum heap_kind find_heap(enum runtime runtime, uint64_t address, uint64_t *base)
{
	const struct module *module;

	for (module = modules; module; module = module->next) {
		if (module->number && module->space.runtime == runtime &&
		    address - module->heap_base < HEAP_BYTES) {
			*base = module->heap_base;
			return HEAP_INSTRUCTION;
		}
	}
	return heap_find(address, base);
}

static void note_miss(const char *cause)
{
	if (cause != missed_cause)
		log_note(cause);
	missed_cause = cause;
}

void modules_miss(const void *handle, const char *cause)
{
	struct module *module = handle ? allocate(handle, 0) : NULL;

	shim_lock(&lock);
	note_miss(cause);
	if (module)
		insert(module);
	shim_unlock(&lock);
}

void modules_attach(enum runtime runtime)
{
	shim_lock(&lock);
	attached[runtime] = true;
	shim_unlock(&lock);
}

void modules_expect_copies(enum runtime runtime)
{
	__atomic_store_n(&may_copy[runtime], true, __ATOMIC_RELAXED);
}

static void measure_span(struct module *module)
{
	size_t i;

	module->span = module->ranges[0];
	for (i = 1; i < module->range_count; i++) {
		module->span.start = MIN(module->span.start, module->ranges[i].start);
		module->span.end = MAX(module->span.end, module->ranges[i].end);
	}
}

/* Takes @module over. Returns NULL, or why the recorder does not know its code. */
static const char *add_loaded(struct module *module, const void *zebin, size_t bytes)
{
	const enum heap_kind heap = find_heap(module->space.runtime, module->span.start,
					      &module->heap_base);

	insert(module);
	if (heap != HEAP_INSTRUCTION)
		return "the runtime's instruction heap is not where gputap expects it, or /proc/self/maps cannot be read";
	module->number = ++last_number;
	if (!log_load(describe(module), zebin, bytes))
		return "the program cannot copy a module to its log; make room in the folder of logs, or raise 'ulimit -f' and 'ulimit -n'";
	return NULL;
}

void modules_load(const void *handle, const struct address_space *space, const void *zebin,
		  size_t bytes)
{
	const ssize_t range_count = zebin_code_ranges(zebin, bytes, NULL, 0);
	struct module *module;
	const char *problem;

	/* A library of data or declarations has nothing to sample. */
	if (!range_count)
		return;
	module = range_count > 0 ? allocate(handle, range_count) : NULL;
	if (!module) {
		modules_miss(handle, range_count < 0 ? "a module's binary is not a loaded zebin" :
						       OUT_OF_MEMORY);
		return;
	}
	module->space = *space;
	zebin_code_ranges(zebin, bytes, module->ranges, range_count);
	measure_span(module);

	shim_lock(&lock);
	problem = add_loaded(module, zebin, bytes);
	if (problem)
		note_miss(problem);
	shim_unlock(&lock);
}

static const struct module *find_module(const void *handle)
{
	const struct module *module = handle ? modules : NULL;

	while (module && module->handle != handle)
		module = module->next;
	return module;
}

bool modules_know(const void *handle)
{
	bool found;

	shim_lock(&lock);
	found = find_module(handle);
	shim_unlock(&lock);
	return found;
}

bool modules_have_kernels(const void *handle)
{
	const struct module *module;
	bool found;

	shim_lock(&lock);
	module = find_module(handle);
	found = module && module->kernel_count;
	shim_unlock(&lock);
	return found;
}

uint64_t modules_will_run(const void *handle, struct address_space *space)
{
	const struct module *found = NULL;
	struct module *module;
	uint64_t number = 0;

	shim_lock(&lock);
	for (module = modules; module; module = module->next) {
		if (module->handle != handle || !same_space(&module->space, space))
			continue;
		if (!module->has_run) {
			module->has_run = true;
			tell(module, LOG_FIRST_LAUNCH);
		}
		found = module;
	}
	if (found) {
		number = found->number;
		if (!*space->device)
			*space = found->space;
	}
	shim_unlock(&lock);
	return number;
}

void modules_count_kernels(const void *handle, int change)
{
	struct module *module;

	shim_lock(&lock);
	for (module = modules; module; module = module->next)
		if (module->handle == handle && (change > 0 || module->kernel_count))
			module->kernel_count += change;
	shim_unlock(&lock);
}

static void end_handle(const void *handle, bool may_be_running)
{
	struct module **link = &modules;

	shim_lock(&lock);
	while (handle && *link) {
		struct module *module = *link;

		if (module->handle != handle)
			link = &module->next;
		else if (may_be_running && module->has_run && module->is_mapped)
			module->handle = NULL;
		else
			remove_module(link);
	}
	shim_unlock(&lock);
}

void modules_unload(const void *handle)
{
	end_handle(handle, false);
}

void modules_release(const void *handle)
{
	end_handle(handle, true);
}

/*
 * Returns whether @range holds known code. The runtime maps code when it first launches it, so a
 * module that has not run and may be freed is not what it maps: that is other code in its place.
 */
static bool mark_mapped(const struct address_space *space, struct range range)
{
	struct module *module;
	bool found = false;

	for (module = modules; module; module = module->next) {
		if ((module->has_run || !may_be_freed(module)) && lies_in(module, space, range)) {
			module->is_mapped = true;
			found = true;
		}
	}
	return found;
}

static void add_runtime_code(const struct address_space *space, struct range range)
{
	struct module *module;
	uint64_t heap_base;

	if (missed_cause || !__atomic_load_n(&may_copy[space->runtime], __ATOMIC_RELAXED) ||
	    range.end - range.start > MAX_RUNTIME_CODE_BYTES ||
	    find_heap(space->runtime, range.start, &heap_base) != HEAP_INSTRUCTION)
		return;
	module = allocate(NULL, 1);
	if (!module)
		return;
	module->number = ++last_number;
	module->space = *space;
	module->heap_base = heap_base;
	module->has_run = true;
	module->span = range;
	module->ranges[0] = range;
	insert(module);
	tell(module, LOG_RUNTIME_CODE);
}

static const char *const unattached_causes[RUNTIME_COUNT] = {
	[RUNTIME_LEVEL_ZERO] =
		!HAVE_LEVEL_ZERO ?
			WITHOUT_LEVEL_ZERO :
			"the program uses Level Zero through a loader that the shim cannot enter: one that is static, linked with -Bsymbolic or opened with RTLD_DEEPBIND",
	[RUNTIME_OPENCL] =
		!HAVE_OPENCL ?
			WITHOUT_OPENCL :
			"the program uses OpenCL without the shim's layer: its loader has no layers, or is static or opened with RTLD_DEEPBIND",
};

void modules_note_mapping(const struct address_space *space, struct range range,
			  bool opencl_is_loaded)
{
	shim_lock(&lock);
	if (attached[space->runtime]) {
		if (!mark_mapped(space, range))
			add_runtime_code(space, range);
	} else if (opencl_is_loaded && !attached[RUNTIME_OPENCL]) {
		/*
		 * OpenCL's loader starts the layers after the runtimes, which can map memory by then.
		 * Intel's also starts the Level Zero driver, with no loader, and on a card that maps too.
		 */
		opencl_mapped_unattached = true;
	} else if (!missed_cause) {
		note_miss(unattached_causes[space->runtime]);
	}
	shim_unlock(&lock);
}

static __attribute__((destructor)) void note_if_never_attached(void)
{
	if (opencl_mapped_unattached && !attached[RUNTIME_OPENCL])
		modules_miss(NULL, unattached_causes[RUNTIME_OPENCL]);
}

/* A module that cannot have been freed was only evicted, and comes back at the same address. */
void modules_note_unmapping(const struct address_space *space, struct range range)
{
	struct module **link = &modules;

	shim_lock(&lock);
	while (*link) {
		if (may_be_freed(*link) && lies_in(*link, space, range))
			remove_freed(link);
		else
			link = &(*link)->next;
	}
	shim_unlock(&lock);
}
