/* SPDX-License-Identifier: MIT */
/*
 * The shim's tracing. It does nothing until the program uses a GPU. It never changes the arguments
 * or the result of a call, but that it hands out wrappers for a few functions of extensions, and but
 * for what timing/ does on request.
 *
 * Each function here is safe from any thread. Locks are taken in the order opencl-program.c,
 * timing/, kernels.c, modules.c, log.c, and only the first two are held during a call into a runtime.
 * A forked child starts afresh: it forgets what its parent knew, and which of its threads held a lock.
 */
#ifndef GPUTAP_SHIM_SHIM_H
#define GPUTAP_SHIM_SHIM_H

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/runtime-device.h"
#include "trace/log.h"
#include "trace/variables.h"

#define SHIM_EXPORT __attribute__((visibility("default")))

#define TRACING_VARIABLE "ZE_ENABLE_TRACING_LAYER"
/* A cause for modules_miss(). */
#define OUT_OF_MEMORY "the program has run out of memory"

/* Intel's two runtimes can be in one process. Each has its own address space on each GPU. */
enum runtime {
	RUNTIME_LEVEL_ZERO,
	RUNTIME_OPENCL,
	RUNTIME_COUNT,
};

struct address_space {
	enum runtime runtime;
	char device[LOG_DEVICE_BYTES]; /* the PCI address; "" if it is unknown */
	uint32_t tile_mask; /* the tiles that can run the code; 0 for any */
};

/* GPU addresses, without the copies of bit 47 that the runtime puts above it. */
struct range {
	uint64_t start, end;
};

#define GPU_ADDRESS_MASK ((1ULL << 48) - 1)

static inline void set_device(struct address_space *space, const struct pci_address *pci)
{
	snprintf(space->device, sizeof(space->device), "%04x:%02x:%02x.%x", pci->domain & 0xfffff,
		 pci->bus & 0xff, pci->device & 0x1f, pci->function & 7);
}

#define INTEL_VENDOR_ID 0x8086

/* A wrapper can stand for one runtime's function, which @slot holds. False if that is another. */
static inline bool claim_wrapper(void *_Atomic *slot, void *function)
{
	void *held = NULL;

	return atomic_compare_exchange_strong(slot, &held, function) || held == function;
}

/* A handle to the library that holds @address, for dlclose(); or NULL. */
static inline void *open_library_at(const void *address, int flags)
{
	Dl_info info;

	if (!dladdr(address, &info))
		return NULL;
	return dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD | flags);
}

/*
 * library.c
 */

/* The file name, with no folder, of the library that holds @address; "" for other code. */
const char *library_name_at(const void *address);
/* Whether the file name of some library in this process has @name in it. */
bool library_is_loaded(const char *name);
/* Sets *@bias to what was added to the addresses of the file that holds @address. False if none does. */
bool library_bias_at(const void *address, uintptr_t *bias);

/*
 * lock.c
 */

struct shim_lock {
	pthread_mutex_t mutex;
	/* What its holder had before. */
	sigset_t signal_mask;
	int cancel_state;
	int error;
};

#define SHIM_LOCK_INITIALIZER                      \
	{                                          \
		.mutex = PTHREAD_MUTEX_INITIALIZER \
	}

void shim_lock(struct shim_lock *lock);
void shim_unlock(struct shim_lock *lock);

/*
 * log.c. These keep errno, and are silent if the log cannot be written.
 */

/* False if the process is set-id, or logging is turned off. The shim then traces nothing. */
bool log_is_wanted(void);
/* False if the log has no room for the binary. */
bool log_load(struct log_module module, const void *binary, size_t bytes);
/* For LOG_RUNTIME_CODE, LOG_FIRST_LAUNCH and LOG_UNLOAD. */
void log_module_event(enum log_kind kind, struct log_module module);
void log_note(const char *cause);

void log_stack_problem(const char *text);

/* A CPU stack that has launched something. It lasts as long as the process. */
struct cpu_stack {
	uint32_t number;
	uint32_t logged_in; /* for log.c: the latest part that has it */
	const void *frames; /* as in a LOG_STACK */
	size_t bytes;
};

/* Some launches on one GPU, in the present phase. */
struct counted {
	uint64_t module_number;
	const char *device;
	const char *name; /* of the kernel, or of a kind of copy */
	bool is_copy;
	struct gputap_shape shape;
	struct cpu_stack *stack; /* NULL for none */
};

struct log_counter {
	_Atomic uint64_t *value; /* valid for the life of the process, but not in a forked child */
	uint32_t number; /* 0 if the counter is not in the log */
};

/* Finds or adds a counter, whose value is never NULL. With too many, it has no shape or no stack. */
struct log_counter log_launch_counter(const struct counted *counted);
void log_times(const struct log_time *times, size_t count);
void log_untimed(const char *device, const char *cause);
/* Changes whenever those counters must be asked for again, as after a mark. */
extern _Atomic unsigned int log_epoch;
SHIM_EXPORT void gputap_shim_mark(const char *phase);

/*
 * heap.c
 */

enum heap_kind {
	HEAP_INSTRUCTION,
	HEAP_OTHER,
	HEAP_UNKNOWN,
};

#define HEAP_BYTES (1ULL << 32)

/* Which of the runtime's heaps holds @address. An instruction heap's start goes to @base. */
enum heap_kind heap_find(uint64_t address, uint64_t *base);
/* A quick test, which is false for nearly all of a program's data. */
bool heap_may_hold_code(uint64_t address);

/*
 * zebin.c
 */

/*
 * Finds the code sections of a loaded zebin, or of an archive of them. Stores at most @capacity,
 * and returns how many there are, or -1 if @data is neither.
 */
ssize_t zebin_code_ranges(const void *data, size_t bytes, struct range *ranges, size_t capacity);

/*
 * modules.c. A handle is a Level Zero module or an OpenCL program.
 */

/* The shim sees the calls to this runtime from now on. */
void modules_attach(enum runtime runtime);
void modules_load(const void *handle, const struct address_space *space, const void *zebin,
		  size_t bytes);
/* Some code cannot be seen, for the reason @cause. @handle is NULL unless it is one module's. */
void modules_miss(const void *handle, const char *cause);
/* Whether @handle was loaded or missed. */
bool modules_know(const void *handle);
bool modules_have_kernels(const void *handle);
/*
 * Call it before the module's code can first run in @space. Returns the module's number, or 0 if it
 * is unknown. A @space with no device stands for any GPU, and gets the module's.
 */
uint64_t modules_will_run(const void *handle, struct address_space *space);
/* The module has @change more kernels. */
void modules_count_kernels(const void *handle, int change);
/* The code is gone. */
void modules_unload(const void *handle);
/* The handle is gone, but launches that are under way may still use the code. */
void modules_release(const void *handle);
/* From now on, the runtime may have reason to run copy and fill kernels of its own. */
void modules_expect_copies(enum runtime runtime);
/* The runtime has given the GPU access to @range, or has taken it away. */
void modules_note_mapping(const struct address_space *space, struct range range,
			  bool opencl_is_loaded);
void modules_note_unmapping(const struct address_space *space, struct range range);

/*
 * variables.c
 */

/* Whether a loader has asked for TRACING_VARIABLE, which was not set, and was told that it is. */
bool variables_turned_tracing_on(void);

/*
 * mappings.c
 */

/* DRM_IOCTL_XE_VM_BIND */
#define XE_VM_BIND 0x40886445

/* That ioctl has succeeded with @argument, for the code at @return_address. */
void mappings_note_bind(int fd, const void *argument, const void *return_address);

#endif /* GPUTAP_SHIM_SHIM_H */
