// SPDX-License-Identifier: MIT
/* Which name and which source line a profile shows for a piece of code. */
#include <stdlib.h>
#include <string.h>

#include "profile/profile.h"

/* SYCL names a kernel after a type, and the demangler puts this before the type. */
#define TYPE_PREFIX "typeinfo name for "
/* The demangler's time and stack grow faster than the length of a name. */
#define MAX_MANGLED_BYTES 4096

char *__cxa_demangle(const char *mangled, char *buffer, size_t *length, int *status);

/* A name that cannot be demangled, if only for lack of memory, is shown as it is. */
const char *shown_name(struct gputap_profile *profile, const char *name)
{
	char **demangled;
	int added;

	if ((profile->opts.flags & GPUTAP_PROFILE_MANGLED) || strncmp(name, "_Z", 2) != 0 ||
	    strlen(name) > MAX_MANGLED_BYTES)
		return name;

	added = map_add(&profile->demangled_names, name, strlen(name), sizeof(char *), &demangled);
	if (added > 0)
		*demangled = __cxa_demangle(name, NULL, NULL, NULL);
	if (added < 0 || !*demangled)
		return name;
	if (!strncmp(*demangled, TYPE_PREFIX, strlen(TYPE_PREFIX)))
		return *demangled + strlen(TYPE_PREFIX);
	return *demangled;
}

/* The value of kernel_names. */
struct kernel_name {
	uint64_t identity; /* of the first kernel with the name */
	bool is_shared;
};

int names_add_kernel(struct gputap_profile *profile, const struct gputap_kernel *kernel)
{
	const char *name = shown_name(profile, kernel->name);
	struct kernel_name *known;
	const int added = map_add(&profile->kernel_names, name, strlen(name), sizeof(*known),
				  &known);

	if (added < 0)
		return added;
	if (added)
		known->identity = kernel->identity;
	known->is_shared |= known->identity != kernel->identity;
	return 0;
}

bool names_has_namesake(const struct gputap_profile *profile, const char *name)
{
	const struct kernel_name *known = map_find(&profile->kernel_names, name, strlen(name));

	return known && known->is_shared;
}

const char *gputap_attribution_name(enum gputap_attribution attribution)
{
	static const char *const names[] = {
		[GPUTAP_ATTRIBUTION_UNKNOWN] = "",
		[GPUTAP_ATTRIBUTION_CERTAIN] = "certain",
		[GPUTAP_ATTRIBUTION_ADDRESS] = "address",
		[GPUTAP_ATTRIBUTION_CONTENDED] = "contended",
		[GPUTAP_ATTRIBUTION_OTHER] = "other",
	};

	return (unsigned int)attribution < ARRAY_SIZE(names) ? names[attribution] : "";
}

static void free_name(void *demangled)
{
	free(*(char **)demangled);
}

void shown_names_free(struct gputap_profile *profile)
{
	map_free(&profile->demangled_names, free_name);
	map_free(&profile->kernel_names, NULL);
}

size_t gputap_profile_locate(const struct gputap_profile *profile,
			     const struct gputap_kernel *kernel, uint64_t offset,
			     struct gputap_frame frames[GPUTAP_MAX_FRAMES])
{
	const size_t count = gputap_kernel_locate(kernel, offset, frames);
	size_t first;

	if (profile->opts.flags & GPUTAP_PROFILE_INNERMOST)
		return count;
	first = gputap_kernel_user_frame(kernel, frames, count);
	/* Code that lies in headers alone keeps its innermost line. */
	if (first == count)
		return count;
	memmove(frames, frames + first, (count - first) * sizeof(*frames));
	return count - first;
}
