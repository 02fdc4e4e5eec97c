// SPDX-License-Identifier: MIT
/*
 * What Intel's runtime maps into a GPU's address space under xe. The runtime's own copy and fill
 * kernels pass through no public call, and neither does the moment at which it frees an OpenCL
 * program. Both show only in its ioctl() calls, which the shim passes on and then reads.
 */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdarg.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "shim.h"

#define DRM_MAJOR 226

/* The kernel's struct drm_xe_vm_bind, with one operation in it. Older headers lack it. */
struct xe_vm_bind {
	uint64_t extensions;
	uint32_t vm_id, exec_queue_id, pad, num_binds;
	struct {
		uint64_t extensions, object, offset, range, addr;
		uint32_t op, flags;
		uint64_t rest[4];
	} bind;
	uint64_t rest[4];
};

#define XE_VM_BIND _IOW('d', 0x45, struct xe_vm_bind)
_Static_assert(XE_VM_BIND == 0x40886445, "DRM_IOCTL_XE_VM_BIND");

enum {
	XE_BIND_MAP,
	XE_BIND_UNMAP,
	XE_BIND_MAP_USERPTR,
};

static const char *const runtime_libraries[RUNTIME_COUNT] = {
	[RUNTIME_LEVEL_ZERO] = "libze_intel_gpu",
	[RUNTIME_OPENCL] = "libigdrcl",
};

struct caller {
	uintptr_t address;
	enum runtime runtime; /* RUNTIME_COUNT for other code */
};

static int identify_caller(struct dl_phdr_info *library, size_t size __attribute__((unused)),
			   void *context)
{
	const Elf64_Phdr *segment, *end = library->dlpi_phdr + library->dlpi_phnum;
	struct caller *caller = context;
	enum runtime runtime;

	for (segment = library->dlpi_phdr; segment < end; segment++) {
		if (segment->p_type != PT_LOAD ||
		    caller->address - (library->dlpi_addr + segment->p_vaddr) >= segment->p_memsz)
			continue;
		for (runtime = 0; runtime < RUNTIME_COUNT; runtime++)
			if (strstr(basename(library->dlpi_name), runtime_libraries[runtime]))
				caller->runtime = runtime;
		return 1;
	}
	return 0;
}

/* False unless @fd is a DRM node of a PCI device. */
static bool find_device(int fd, char device[CHANNEL_DEVICE_BYTES])
{
	char path[64], target[NAME_MAX] = "";
	struct stat status;

	if (fstat(fd, &status) || !S_ISCHR(status.st_mode) || major(status.st_rdev) != DRM_MAJOR)
		return false;
	snprintf(path, sizeof(path), "/sys/dev/char/%u:%u/device", DRM_MAJOR,
		 minor(status.st_rdev));
	return readlink(path, target, sizeof(target) - 1) > 0 &&
	       snprintf(device, CHANNEL_DEVICE_BYTES, "%s", basename(target)) <
		       CHANNEL_DEVICE_BYTES;
}

static void note_bind(int fd, const struct xe_vm_bind *request, const void *return_address)
{
	const struct range range = { request->bind.addr, request->bind.addr + request->bind.range };
	struct caller caller = { (uintptr_t)return_address, RUNTIME_COUNT };
	struct address_space space;

	if (request->num_binds != 1 || !heap_may_hold_code(range.start))
		return;
	/* Not dladdr(), which waits for any dlopen() while the runtime holds its own locks. */
	dl_iterate_phdr(identify_caller, &caller);
	space.runtime = caller.runtime;
	if (caller.runtime == RUNTIME_COUNT || !find_device(fd, space.device))
		return;

	if (request->bind.op == XE_BIND_MAP || request->bind.op == XE_BIND_MAP_USERPTR)
		modules_note_mapping(&space, range);
	else if (request->bind.op == XE_BIND_UNMAP)
		modules_note_unmapping(&space, range);
}

static typeof(ioctl) *_Atomic next_ioctl;

/* At the start, since dlsym() is not safe in a signal handler, and ioctl() is. */
static __attribute__((constructor)) void find_next_ioctl(void)
{
	next_ioctl = dlsym(RTLD_NEXT, "ioctl");
}

SHIM_EXPORT int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	void *argument;
	int result, error;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);

	/* Another library's constructor can come before the shim's. */
	if (!next_ioctl)
		find_next_ioctl();
	if (request != XE_VM_BIND)
		return next_ioctl(fd, request, argument);

	result = next_ioctl(fd, request, argument);
	error = errno;
	/* After a success, the driver has vouched for the pointer. */
	if (!result)
		note_bind(fd, argument, __builtin_return_address(0));
	errno = error;
	return result;
}
