// SPDX-License-Identifier: MIT
/* Writes a merged capture, and finds its parts. Documentation/capture-format.md has the layout. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/read-buffer.h"
#include "base/util.h"
#include "capture/merged.h"

static bool read_at(int fd, void *data, size_t bytes, uint64_t offset)
{
	return TEMP_FAILURE_RETRY(pread(fd, data, bytes, (off_t)offset)) == (ssize_t)bytes;
}

static bool is_intact(const struct part_header *header, uint64_t id)
{
	return header->id == id && header->checksum == header_checksum(header);
}

/* Moves *@offset on to the next intact header. Returns 1, 0 if there is none, or a negative errno. */
static int search_header(int fd, uint64_t id, uint64_t *offset, struct part_header *header)
{
	struct read_buffer input;
	int result = 0;

	if (lseek(fd, (off_t)*offset, SEEK_SET) < 0)
		return gputap_fail(-errno, "cannot read: %m");
	read_buffer_init(&input, fd);
	while (!result) {
		result = read_buffer_fill(&input, sizeof(*header));
		if (result || read_buffer_available(&input) < sizeof(*header))
			break;
		if (!memcmp(read_buffer_peek(&input), &id, sizeof(id))) {
			memcpy(header, read_buffer_peek(&input), sizeof(*header));
			result = is_intact(header, id);
		}
		read_buffer_consume(&input, !result);
	}
	*offset += input.offset;
	read_buffer_free(&input);
	return result;
}

static int add_damage(struct vector *parts, uint64_t offset)
{
	struct capture_part part = {};

	snprintf(part.name, sizeof(part.name), "the part at byte %" PRIu64, offset);
	return vector_push(parts, &part);
}

static int list_parts(int fd, uint64_t id, uint64_t file_bytes, struct vector *parts)
{
	uint64_t offset = sizeof(struct file_header);
	struct capture_part part = {};
	struct part_header header;
	int result;

	do {
		if (!read_at(fd, &header, sizeof(header), offset) || !is_intact(&header, id)) {
			result = add_damage(parts, offset);
			if (!result)
				result = search_header(fd, id, &offset, &header);
			if (result <= 0)
				return result;
		}
		part.offset = offset + sizeof(header);
		part.bytes = MIN(le64toh(header.bytes), file_bytes - MIN(file_bytes, part.offset));
		memcpy(part.name, header.name, sizeof(part.name) - 1);
		offset = part.offset + part.bytes;
		result = vector_push(parts, &part);
	} while (!result && !header.is_last);
	return !result && offset < file_bytes ? add_damage(parts, offset) : result;
}

int merged_list_parts(int fd, struct vector *parts)
{
	struct file_header file;
	struct part_header first;
	struct stat status;
	int err = 0;

	if (fstat(fd, &status) || !read_at(fd, &file, sizeof(file), 0))
		return 0;
	if (file.checksum != header_checksum(&file)) {
		if (!read_at(fd, &first, sizeof(first), sizeof(file)) ||
		    !is_intact(&first, first.id))
			return 0;
		file.id = first.id;
		err = add_damage(parts, 0);
	} else if (!header_is_merged(&file) || le32toh(file.version) > CAPTURE_VERSION) {
		return 0;
	}
	if (!err)
		err = list_parts(fd, file.id, status.st_size, parts);
	return err ?: 1;
}

struct merged_writer {
	gputap_sink_fn sink;
	void *context;
	uint64_t id; /* in the file's byte order */
};

static int copy_part(const struct merged_writer *writer, int fd, const struct capture_part *part)
{
	struct read_buffer input;
	int err = 0;

	if (lseek(fd, (off_t)part->offset, SEEK_SET) < 0)
		return gputap_fail(-errno, "cannot read: %m");
	read_buffer_init(&input, fd);
	input.limit = part->bytes;
	while (!err && input.offset < part->bytes) {
		err = read_buffer_fill(&input, 1);
		if (!err && !read_buffer_available(&input))
			err = gputap_fail(-ESTALE,
					  "it became shorter while it was read; try again");
		if (!err)
			err = writer->sink(writer->context, read_buffer_peek(&input),
					   read_buffer_available(&input));
		read_buffer_consume(&input, read_buffer_available(&input));
	}
	read_buffer_free(&input);
	return err;
}

static int write_part(const struct merged_writer *writer, int fd, const struct capture_part *part,
		      bool is_last)
{
	struct part_header header = { .id = writer->id,
				      .bytes = htole64(part->bytes),
				      .is_last = htole64(is_last) };
	int err;

	memcpy(header.name, part->name, sizeof(header.name));
	header.checksum = header_checksum(&header);
	err = writer->sink(writer->context, &header, sizeof(header));
	return err ?: copy_part(writer, fd, part);
}

/* A capture that is not merged is one part, with the size that it has now. */
static int list_input(int fd, const char *path, struct vector *parts)
{
	struct capture_part whole = {};
	struct stat status;
	int result;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode))
		return gputap_fail(-ESPIPE, "only regular files can be merged");
	result = merged_list_parts(fd, parts);
	if (result)
		return MIN(result, 0);
	whole.bytes = status.st_size;
	snprintf(whole.name, sizeof(whole.name), "%s", basename(path));
	return vector_push(parts, &whole);
}

static int write_input(const struct merged_writer *writer, const char *path, bool is_last)
{
	/* Without O_NONBLOCK, the open of a FIFO would wait for its writer. */
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	struct vector parts = {};
	size_t i;
	int err;

	if (fd < 0)
		return gputap_fail(-errno, "cannot open: %m");
	err = list_input(fd, path, &parts);
	for (i = 0; !err && i < vector_count(&parts); i++)
		err = write_part(writer, fd, vector_at(&parts, i),
				 is_last && i + 1 == vector_count(&parts));
	vector_free(&parts);
	close(fd);
	return err;
}

int gputap_merge(const char *const *paths, size_t count, gputap_sink_fn sink, void *context)
{
	struct file_header header = { .version = htole32(CAPTURE_VERSION),
				      .flags = htole32(FILE_MERGED) };
	struct merged_writer writer = { .sink = sink, .context = context };
	size_t i;
	int err;

	if (!paths || !count || !sink)
		return gputap_fail_null();
	random_bytes(&writer.id, sizeof(writer.id));
	memcpy(header.magic, CAPTURE_MAGIC, sizeof(header.magic));
	header.id = writer.id;
	header.checksum = header_checksum(&header);
	err = sink(context, &header, sizeof(header));
	for (i = 0; !err && i < count; i++) {
		if (!paths[i])
			return gputap_fail_null();
		err = write_input(&writer, paths[i], i + 1 == count);
		if (err)
			gputap_set_error("%s: %s", paths[i], gputap_last_error());
	}
	return err;
}
