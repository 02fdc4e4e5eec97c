// SPDX-License-Identifier: MIT
#include <stdlib.h>
#include <sys/mman.h>

#include "scratch.h"

#define MAX_SCRATCHES 32

void must(int err)
{
	if (!err)
		return;
	fprintf(stderr, "# error %d: %s\n", err, gputap_last_error());
	abort();
}

void scratch_open(struct scratch *scratch)
{
	scratch->file = fdopen(memfd_create("capture", MFD_CLOEXEC), "w+");
	if (!scratch->file)
		abort();
	snprintf(scratch->path, sizeof(scratch->path), "/proc/self/fd/%d", fileno(scratch->file));
}

struct gputap_group *scratch_group(void)
{
	static struct gputap_group *group;

	if (!group)
		must(open_tiger_lake("RenderBasic", 6, &group));
	return group;
}

struct gputap_writer *scratch_writer(struct scratch *scratch,
				     const struct gputap_stream_info *stream, uint32_t flags,
				     uint64_t slice_ns)
{
	struct gputap_writer_opts opts = {
		.size = sizeof(opts),
		.sink = write_to_file,
		.host = "node",
		.slice_ns = slice_ns,
		.flags = flags,
	};
	struct gputap_writer *writer;

	scratch_open(scratch);
	opts.context = scratch->file;
	must(gputap_writer_open(&opts, &writer));
	if (stream->unit == GPUTAP_UNIT_OA)
		must(gputap_writer_add_oa_stream(writer, stream, scratch_group()));
	else
		must(gputap_writer_add_stream(writer, stream));
	return writer;
}

int scratch_load(const struct scratch *scratches, size_t count, struct gputap_profile **profile)
{
	const char *paths[MAX_SCRATCHES];
	size_t i;

	must(count > MAX_SCRATCHES);
	for (i = 0; i < count; i++)
		paths[i] = scratches[i].path;
	return gputap_profile_load(NULL, paths, count, profile);
}
