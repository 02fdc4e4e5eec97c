// SPDX-License-Identifier: MIT
/*
 * Captures: read, exported, and merged and compared with themselves. Few random changes would pass the checksums,
 * so the mutator mostly changes the plain content of one chunk and then seals it again.
 */
#include <sys/param.h>
#include <unistd.h>
#include <zstd.h>

#include "capture/format.h"
#include "fuzz.h"

#define ROOM (1 << 16)
#define MAX_CHUNKS 256
#define INTERVAL_NS 200000000

static size_t chunk_bytes(const struct chunk_header *header)
{
	return sizeof(*header) + header->field_bytes + header->stored_bytes;
}

/* Returns the number of chunks that lie in a row. */
static size_t find_chunks(const uint8_t *data, size_t bytes, size_t *starts)
{
	size_t at = sizeof(struct file_header), count = 0;
	struct chunk_header header;

	for (; count < MAX_CHUNKS && at + sizeof(header) <= bytes; at += chunk_bytes(&header)) {
		memcpy(&header, data + at, sizeof(header));
		if (chunk_bytes(&header) > MIN(bytes - at, ROOM))
			break;
		starts[count++] = at;
	}
	return count;
}

/* Returns the bytes of the new chunk. */
static size_t change_chunk(const uint8_t *old, uint8_t *chunk, unsigned int choice)
{
	static uint8_t plain[ROOM];
	uint8_t *fields = chunk + sizeof(struct chunk_header);
	struct chunk_header header;
	size_t bytes;

	memcpy(&header, old, sizeof(header));
	memcpy(fields, old + sizeof(header), header.field_bytes);
	bytes = ZSTD_decompress(plain, ROOM, old + sizeof(header) + header.field_bytes,
				header.stored_bytes);
	bytes = ZSTD_isError(bytes) ? 0 : bytes;

	if (choice == 0)
		header.kind = (header.kind + 1) % (CHUNK_LAUNCHES + 2);
	else if (choice < 8 && header.field_bytes)
		header.field_bytes = LLVMFuzzerMutate(fields, header.field_bytes,
						      header.field_bytes);
	else
		bytes = LLVMFuzzerMutate(plain, bytes, MIN(bytes + 64, ROOM));

	header.plain_bytes = bytes;
	header.stored_bytes =
		bytes ? ZSTD_compress(fields + header.field_bytes, 2 * ROOM, plain, bytes, 1) : 0;
	header.body_checksum = capture_checksum(fields, header.field_bytes + header.stored_bytes,
						header.id);
	header.checksum = header_checksum(&header);
	memcpy(chunk, &header, sizeof(header));
	return chunk_bytes(&header);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t bytes, size_t room, unsigned int seed)
{
	static uint8_t chunk[4 * ROOM];
	size_t starts[MAX_CHUNKS], count = find_chunks(data, bytes, starts), at, before, after;
	struct chunk_header header;

	if (!count || rand_r(&seed) % 16 == 0)
		return LLVMFuzzerMutate(data, bytes, room);
	at = starts[rand_r(&seed) % count];
	memcpy(&header, data + at, sizeof(header));
	before = chunk_bytes(&header);
	after = change_chunk(data + at, chunk, rand_r(&seed) % 16);
	if (bytes - before + after > room)
		return bytes;
	memmove(data + at + after, data + at + before, bytes - at - before);
	memcpy(data + at, chunk, after);
	return bytes - before + after;
}

static int discard(void *context __attribute__((unused)), const void *data, size_t bytes)
{
	free(as_text(data, bytes));
	return 0;
}

static void export(const char *path, enum gputap_export_format format)
{
	const struct gputap_export_opts opts = { .size = sizeof(opts),
						 .sink = discard,
						 .format = format };
	struct gputap_exporter *exporter;
	const struct gputap_item *item;
	struct gputap_reader *reader;
	int err = 0;

	if (!succeeded(gputap_reader_open(path, &reader)))
		return;
	require(!gputap_exporter_open(&opts, &exporter));
	while (!err && gputap_reader_next(reader, &item) > 0)
		if (item->slice && item->slice->raw && item->stream->info->unit == GPUTAP_UNIT_OA)
			err = gputap_exporter_add(exporter, reader, item);
	succeeded(err ?: gputap_exporter_finish(exporter));
	gputap_exporter_close(exporter);
	gputap_reader_close(reader);
}

static void use_breakdown(struct gputap_profile *profile, enum gputap_key key)
{
	const struct gputap_breakdown_row *row;
	struct gputap_breakdown *breakdown;
	size_t i;

	require(!gputap_breakdown_create(profile, key, &breakdown));
	require(gputap_breakdown_info(breakdown)->samples == gputap_profile_info(profile)->samples);
	for (i = 0; (row = gputap_breakdown_row(breakdown, i)); i++) {
		touch(row->kernel ?: "");
		touch(row->phase ?: "");
		touch(row->process ? row->process->command : "");
	}
	gputap_breakdown_destroy(breakdown);
}

static void use_profile(struct gputap_profile *profile)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	const struct gputap_profile_counter *counter;
	const struct gputap_profile_totals *totals;
	const struct gputap_profile_launch *launch;
	const struct gputap_profile_row *row;
	uint64_t samples = 0;
	size_t i, j;

	for (i = 0; (row = gputap_profile_row(profile, i)); i++) {
		samples += row->samples;
		touch(row->host);
		touch(row->device);
		if (row->kernel)
			use_kernel(row->kernel, row->offset);
	}
	require(samples == info->samples && samples <= INT64_MAX);
	for (i = 0; (totals = gputap_profile_totals(profile, i)); i++)
		for (j = 0; j < totals->group_count; j++)
			use_group(totals->groups[j], &totals->deltas);
	for (i = 0; (totals = gputap_profile_kernel_totals(profile, i)); i++)
		touch(totals->kernel);
	for (i = 0; (launch = gputap_profile_launch(profile, i)); i++)
		touch(launch->name);
	for (i = 0; (counter = gputap_profile_counter(profile, i)); i++)
		touch(counter->counter->name);
	for (i = 0; i < info->gap_count; i++)
		touch(info->gaps[i]->cause);
	for (i = 0; gputap_profile_note(profile, i); i++)
		touch(gputap_profile_note(profile, i));
	use_breakdown(profile, GPUTAP_BY_KERNEL);
	use_breakdown(profile, GPUTAP_BY_PROCESS);
	use_breakdown(profile, GPUTAP_BY_PHASE);
}

static void compare_with_itself(struct gputap_profile *profile)
{
	const struct gputap_comparison_info *info;
	const struct gputap_breakdown_row *row;
	struct gputap_comparison *comparison;
	struct gputap_breakdown *lines;
	size_t i;

	require(!gputap_comparison_create(profile, profile, &comparison));
	info = gputap_comparison_info(comparison);
	require(info->before.value == info->after.value);
	gputap_comparison_destroy(comparison);
	require(!gputap_breakdown_compare(profile, profile, &lines));
	for (i = 0; (row = gputap_breakdown_row(lines, i)); i++)
		require(row->samples == row->samples_before);
	gputap_breakdown_destroy(lines);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	const struct gputap_profile_opts opts = {
		.size = sizeof(opts),
		.flags = GPUTAP_PROFILE_PHASES | GPUTAP_PROFILE_KERNEL_TOTALS |
			 GPUTAP_PROFILE_CALLERS,
		.interval_ns = bytes % 5 ? 0 : INTERVAL_NS,
	};
	struct memory_file file = memory_file(data, bytes);
	const char *paths[2] = { file.path, file.path };
	struct gputap_profile *profile;

	forget_error();
	if (succeeded(gputap_profile_load(&opts, paths, 1 + bytes % 2, &profile))) {
		use_profile(profile);
		compare_with_itself(profile);
		gputap_profile_destroy(profile);
	}
	export(file.path, bytes & 2 ? GPUTAP_EXPORT_XE_PERF : GPUTAP_EXPORT_I915_PERF);
	succeeded(gputap_merge(paths, 1, discard, NULL));
	close(file.fd);
	return 0;
}
