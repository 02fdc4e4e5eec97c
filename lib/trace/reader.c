// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <gputap-capture.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/error.h"
#include "trace/reader.h"

/* PID_MAX_LIMIT of the kernel. */
#define MAX_PID (1 << 22)

#define fail_invalid(...) gputap_fail(-EBADMSG, __VA_ARGS__)
#define fail_cut() fail_invalid("it is cut short")
#define terminate(text) ((text)[sizeof(text) - 1] = '\0')

static int read_at(int fd, void *data, size_t bytes, uint64_t offset)
{
	const ssize_t got = pread(fd, data, bytes, (off_t)offset);

	if (got < 0)
		return gputap_fail(-errno, "it cannot be read: %m");
	return (size_t)got < bytes ? fail_cut() : 0;
}

static int fail_to_open(int err, const char *what)
{
	if (err == -EPERM)
		return gputap_fail(err, "%s is a link, or no regular file of the folder's owner",
				   what);
	return gputap_fail(err, "%s cannot be opened: %s%s", what, strerror(-err),
			   err == -EMFILE ? "; raise 'ulimit -n'" : "");
}

static int read_header(struct log_reader *reader)
{
	struct log_header *header = &reader->header;
	const int err = read_at(reader->input.fd, header, sizeof(*header), 0);
	uint8_t boot_id[BOOT_ID_BYTES];

	if (err)
		return err;
	if (memcmp(header->magic, LOG_MAGIC, sizeof(header->magic)) != 0)
		return fail_invalid("it is not a log of this release");
	read_boot_id(boot_id);
	if (memcmp(header->boot_id, boot_id, sizeof(boot_id)) != 0)
		return gputap_fail(-ESTALE, "it is of another boot");
	if (!header->identity.own_pid || header->identity.own_pid > MAX_PID ||
	    header->identity.start_ticks > process_ticks_now() || !header->begin_ns ||
	    header->begin_ns > gputap_clock_ns())
		return fail_invalid("its header is invalid");
	terminate(header->command);
	terminate(header->tokens);
	reader->last_ns = header->begin_ns;
	return read_buffer_fill(&reader->input, sizeof(*header));
}

/* Any user can make logs, so they leave an eighth of the descriptors for the recorder's own work. */
static bool is_reserved(int fd)
{
	struct rlimit limit;

	return !getrlimit(RLIMIT_NOFILE, &limit) &&
	       (rlim_t)fd >= limit.rlim_cur - limit.rlim_cur / 8;
}

static int open_part(struct log_reader *reader, int folder_fd)
{
	struct stat status;
	const int fd = log_open_file(folder_fd, log_name_of_part(reader->id, LOG_SUFFIX).text,
				     O_RDONLY, reader->owner, &status);
	int err;

	if (fd < 0)
		return fail_to_open(fd, "it");
	reader->is_open = true;
	read_buffer_init(&reader->input, fd);
	if (is_reserved(fd))
		return fail_to_open(-EMFILE, "it");
	if (status.st_size > LOG_MAX_PART_BYTES)
		return fail_invalid("it is too large");
	err = read_header(reader);
	if (err)
		return err;
	if (read_buffer_available(&reader->input) < sizeof(reader->header))
		return fail_cut();
	read_buffer_consume(&reader->input, sizeof(reader->header));
	return log_reader_refresh(reader);
}

int log_reader_open(struct log_reader *reader, int folder_fd, uid_t owner, struct log_id id)
{
	int err;

	*reader = (struct log_reader){ .id = id, .owner = owner };
	err = open_part(reader, folder_fd);
	if (err)
		log_reader_close(reader);
	return err;
}

void log_reader_close(struct log_reader *reader)
{
	if (!reader->is_open)
		return;
	close(reader->input.fd);
	read_buffer_free(&reader->input);
	vector_free(&reader->text);
	reader->is_open = false;
}

int log_reader_refresh(struct log_reader *reader)
{
	struct log_header *header = &reader->header, now;
	int err;

	reader->is_locked = log_part_is_locked(reader->input.fd);
	reader->refreshed_ns = gputap_clock_ns();
	err = read_at(reader->input.fd, &now, sizeof(now), 0);
	if (err)
		return err;
	if (now.end > LOG_END_ABANDONED || now.end_ns > gputap_clock_ns())
		return fail_invalid("its header is invalid");
	header->bytes = now.bytes;
	header->end = now.end;
	/* The read may have passed end_ns just before the program wrote the two. */
	header->end_ns = now.end_ns ?: reader->refreshed_ns;
	return 0;
}

bool log_reader_has_ended(const struct log_reader *reader)
{
	return !reader->is_locked || reader->header.end == LOG_END_CONTINUED ||
	       reader->header.end == LOG_END_ABANDONED;
}

static bool has_valid_text_size(const struct log_entry *entry)
{
	switch (entry->kind) {
	case LOG_LOAD:
	case LOG_RUNTIME_CODE:
	case LOG_FIRST_LAUNCH:
	case LOG_UNLOAD:
		return !entry->text_bytes;
	case LOG_MARK:
	case LOG_NOTE:
	case LOG_UNTIMED:
	case LOG_STACK_PROBLEM:
		return entry->text_bytes <= LOG_MAX_TEXT_BYTES;
	case LOG_STACK:
		return entry->text_bytes <= LOG_MAX_STACK_BYTES;
	case LOG_BLOCK:
		return entry->text_bytes == LOG_BLOCK_COUNTERS * sizeof(uint64_t);
	case LOG_COUNTER:
		return entry->text_bytes <= LOG_MAX_KERNEL_NAME_BYTES;
	case LOG_TIMES:
		return entry->text_bytes <= LOG_MAX_TIMES * sizeof(struct log_time) &&
		       !(entry->text_bytes % sizeof(struct log_time));
	default:
		return false;
	}
}

static int check_entry(const struct log_reader *reader)
{
	const struct log_entry *entry = &reader->entry;

	if (!has_valid_text_size(entry) || entry->time_ns < reader->last_ns ||
	    entry->time_ns > gputap_clock_ns() ||
	    (entry->kind == LOG_RUNTIME_CODE && entry->module.bytes > UINT32_MAX))
		return fail_invalid("its entry at byte %llu is invalid",
				    (unsigned long long)reader->input.offset);
	if (reader->input.offset + log_entry_bytes(entry) > LOG_MAX_PART_BYTES)
		return fail_invalid("it is too large");
	return 0;
}

/* Returns 1 if so many @bytes are there. The rest of an entry that is being written comes later. */
static int look_ahead(struct log_reader *reader, size_t bytes)
{
	int err;

	reader->input.at_eof = false;
	err = read_buffer_fill(&reader->input, bytes);
	if (err)
		return err;
	if (read_buffer_available(&reader->input) >= bytes)
		return 1;
	return reader->input.offset < reader->header.bytes ? fail_cut() : 0;
}

int log_reader_next(struct log_reader *reader)
{
	struct log_entry *entry = &reader->entry;
	int result = look_ahead(reader, sizeof(*entry));
	char *text;

	if (result <= 0)
		return result;
	memcpy(entry, read_buffer_peek(&reader->input), sizeof(*entry));
	terminate(entry->module.device);
	result = check_entry(reader);
	if (result)
		return result;
	result = look_ahead(reader, log_entry_bytes(entry));
	if (result <= 0)
		return result;

	result = vector_resize(&reader->text, entry->text_bytes + 1, 1);
	if (result)
		return result;
	text = vector_items(&reader->text);
	memcpy(text, read_buffer_peek(&reader->input) + sizeof(*entry), entry->text_bytes);
	text[entry->text_bytes] = '\0';
	reader->text_offset = reader->input.offset + sizeof(*entry);
	reader->last_ns = entry->time_ns;
	read_buffer_consume(&reader->input, log_entry_bytes(entry));
	return 1;
}

/*
 * The kernel may copy byte by byte while the program counts, and so give the halves of two values.
 * A value that two reads agree on, but for its lowest byte, has no such fault.
 */
static int settle_counter(int fd, uint64_t offset, uint64_t before, uint64_t *value)
{
	int tries = 8, err = 0;

	while (!err && before >> 8 != *value >> 8 && tries--) {
		before = *value;
		err = read_at(fd, value, sizeof(*value), offset);
	}
	return err;
}

int log_reader_counters(const struct log_reader *reader, uint64_t offset, uint64_t *values,
			size_t count)
{
	uint64_t before[LOG_BLOCK_COUNTERS];
	const int fd = reader->input.fd;
	size_t i;
	int err;

	err = read_at(fd, before, count * sizeof(*before), offset);
	if (!err)
		err = read_at(fd, values, count * sizeof(*values), offset);
	for (i = 0; !err && i < count; i++) {
		err = settle_counter(fd, offset + i * sizeof(*values), before[i], &values[i]);
		if (!err && values[i] > INT64_MAX)
			err = fail_invalid("a count of launches is invalid");
	}
	return err;
}

static int read_binary(int fd, const uint8_t hash[LOG_HASH_BYTES], void *data, size_t bytes)
{
	uint8_t found[LOG_HASH_BYTES];
	const int err = read_at(fd, data, bytes, 0);

	if (err)
		return err;
	log_hash(data, bytes, found);
	return memcmp(found, hash, sizeof(found)) ? fail_invalid("a binary has been changed") : 0;
}

int log_reader_binary(const struct log_reader *reader, int folder_fd,
		      const uint8_t hash[LOG_HASH_BYTES], void **data, size_t *bytes)
{
	struct stat status;
	const int fd = log_open_file(folder_fd, log_name_of_binary(reader->id, hash).text, O_RDONLY,
				     reader->owner, &status);
	int err;

	if (fd < 0)
		return fail_to_open(fd, "a binary");
	*bytes = status.st_size;
	*data = NULL;
	if (!*bytes || *bytes > GPUTAP_MAX_BINARY_BYTES) {
		err = gputap_fail(-E2BIG, "a binary is empty or over 512 MiB");
	} else {
		*data = malloc(*bytes);
		err = *data ? read_binary(fd, hash, *data, *bytes) : gputap_fail_memory();
	}
	if (err)
		free(*data);
	close(fd);
	return err;
}
