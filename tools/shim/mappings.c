// SPDX-License-Identifier: MIT
/*
 * What Intel's runtime maps into a GPU's address space under xe. The runtime's own copy and fill
 * kernels pass through no public call, and neither does the moment at which it frees an OpenCL
 * program. Both show only in its ioctl() calls, which the shim passes on and then reads.
 */
#include <string.h>
#include <sys/ioctl.h>

#include "driver/driver.h"
#include "shim.h"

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

_Static_assert(_IOW('d', 0x45, struct xe_vm_bind) == XE_VM_BIND, "the size is that of the ABI");

enum {
	XE_BIND_MAP,
	XE_BIND_UNMAP,
	XE_BIND_MAP_USERPTR,
};

static const char *const runtime_libraries[RUNTIME_COUNT] = {
	[RUNTIME_LEVEL_ZERO] = "libze_intel_gpu",
	[RUNTIME_OPENCL] = "libigdrcl",
};

/* RUNTIME_COUNT for other code. */
static enum runtime runtime_at(const void *address)
{
	const char *library = library_name_at(address);
	enum runtime runtime = 0;

	while (runtime < RUNTIME_COUNT && !strstr(library, runtime_libraries[runtime]))
		runtime++;
	return runtime;
}

void mappings_note_bind(int fd, const void *argument, const void *return_address)
{
	const struct xe_vm_bind *request = argument;
	const struct range range = { request->bind.addr, request->bind.addr + request->bind.range };
	struct gputap_address address;
	struct address_space space = {};

	if (request->num_binds != 1 || !heap_may_hold_code(range.start))
		return;
	space.runtime = runtime_at(return_address);
	if (space.runtime == RUNTIME_COUNT || !gpu_address_of_fd(fd, &address))
		return;
	snprintf(space.device, sizeof(space.device), "%s", address.text);

	if (request->bind.op == XE_BIND_MAP || request->bind.op == XE_BIND_MAP_USERPTR)
		modules_note_mapping(&space, range,
				     library_is_loaded(runtime_libraries[RUNTIME_OPENCL]));
	else if (request->bind.op == XE_BIND_UNMAP)
		modules_note_unmapping(&space, range);
}
