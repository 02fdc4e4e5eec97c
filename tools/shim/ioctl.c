// SPDX-License-Identifier: MIT
/* The program's ioctl() calls. Each goes on to the driver first, and a few are then looked at. */
#include <errno.h>
#include <stdarg.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>

#include "driver/i915.h"
#include "driver/xe.h"
#include "share/share.h"
#include "shim.h"

static typeof(ioctl) *_Atomic next_ioctl;

/* At the start, since dlsym() is not safe in a signal handler, and ioctl() is. */
static __attribute__((constructor)) void find_next_ioctl(void)
{
	next_ioctl = dlsym(RTLD_NEXT, "ioctl");
}

/* A set-id program is left alone, and so is gputap's own library, which shares by itself. */
static bool may_share(unsigned long request)
{
	return (request & ~0xffffffffUL) != OWN_IOCTL_TAG && !getauxval(AT_SECURE);
}

static int open_stream(int fd, unsigned long request, void *argument)
{
	const int old_errno = errno;
	int stream;

	stream = next_ioctl(fd, request, argument);
	stream = share_stream(fd, request, argument, stream < 0 ? -errno : stream);
	if (stream == SHARE_OPEN_AGAIN)
		return next_ioctl(fd, request, argument);
	errno = stream < 0 ? -stream : old_errno;
	return stream < 0 ? -1 : stream;
}

static int query_xe(int fd, unsigned long request, const struct xe_query *query)
{
	/* With a size of 0 the caller asks only for the size, and its data pointer means nothing. */
	const bool lists_periods = query && query->query == XE_QUERY_EU_STALL && query->size;
	const int result = next_ioctl(fd, request, query), error = errno;

	if (!result && lists_periods)
		share_edit_periods(fd, (void *)(uintptr_t)query->data);
	errno = error;
	return result;
}

static int bind_memory(int fd, unsigned long request, void *argument, const void *return_address)
{
	const int result = next_ioctl(fd, request, argument), error = errno;

	/* After a success, the driver has vouched for the pointer. */
	if (!result && log_is_wanted())
		mappings_note_bind(fd, argument, return_address);
	errno = error;
	return result;
}

static int change_metric_set(int fd, unsigned long request, void *argument)
{
	const int result = next_ioctl(fd, request, argument), error = errno;

	if (result < 0 && error == EOPNOTSUPP)
		share_explain_refused_config(fd);
	errno = error;
	return result;
}

SHIM_EXPORT int ioctl(int fd, unsigned long request, ...)
{
	va_list arguments;
	void *argument;

	va_start(arguments, request);
	argument = va_arg(arguments, void *);
	va_end(arguments);

	/* Another library's constructor can come before the shim's. */
	if (!next_ioctl)
		find_next_ioctl();

	/* Linux ignores the upper half, which is all ones if the caller kept the number in an int. */
	switch ((uint32_t)request) {
	case XE_IOCTL_OBSERVATION:
	case DRM_IOCTL_I915_PERF_OPEN:
		if (may_share(request))
			return open_stream(fd, request, argument);
		break;
	case XE_IOCTL_QUERY:
		if (may_share(request))
			return query_xe(fd, request, argument);
		break;
	case XE_VM_BIND:
		return bind_memory(fd, request, argument, __builtin_return_address(0));
	case XE_IOCTL_STREAM_CONFIG: /* i915's has the same number */
		return change_metric_set(fd, request, argument);
	}
	return next_ioctl(fd, request, argument);
}
