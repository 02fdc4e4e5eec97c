// SPDX-License-Identifier: MIT
/*
 * A program's log, from its file to the events of a capture. The input is the entries. Whatever they
 * are, the recording must go on, and its capture must be whole.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz.h"
#include "record/logs/log.h"
#include "record/logs/stacks.h"

/* A load with a hash of zeros is given that of this binary. */
static const char binary[] = "a module";
static const struct log_id id = { .time_ns = 1, .own_pid = 1 };
static char path[] = "/tmp/gputap-fuzz-XXXXXX";
static struct log_folder folder = { .watch = -1 };
static uint8_t hash[LOG_HASH_BYTES];

static int create(struct log_name name)
{
	return openat(folder.fd, name.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
}

static void remove_folder(void)
{
	unlinkat(folder.fd, log_name_of_part(id, LOG_SUFFIX).text, 0);
	unlinkat(folder.fd, log_name_of_binary(id, hash).text, 0);
	rmdir(path);
}

static void make_folder(void)
{
	int fd;

	require(mkdtemp(path));
	folder.fd = open(path, O_RDONLY | O_CLOEXEC);
	folder.owner = geteuid();
	log_hash(binary, sizeof(binary), hash);
	fd = create(log_name_of_binary(id, hash));
	require(write(fd, binary, sizeof(binary)) == sizeof(binary));
	close(fd);
	atexit(remove_folder);
}

static void write_log(const uint8_t *data, size_t bytes)
{
	struct log_header header = { .identity.own_pid = 1, .begin_ns = 1 };
	const int fd = create(log_name_of_part(id, LOG_SUFFIX));
	static const uint8_t zeros[LOG_HASH_BYTES];
	struct log_entry entry;
	size_t at;

	memcpy(header.magic, LOG_MAGIC, sizeof(header.magic));
	read_boot_id(header.boot_id);
	header.bytes = sizeof(header) + bytes;
	header.end = bytes / 8 % (LOG_END_ABANDONED + 1);
	require(write(fd, &header, sizeof(header)) == sizeof(header));
	require(write(fd, data, bytes) == (ssize_t)bytes);
	for (at = 0; at + sizeof(entry) <= bytes; at += log_entry_bytes(&entry)) {
		const off_t place =
			(off_t)(sizeof(header) + at + offsetof(struct log_entry, module.binary));

		memcpy(&entry, data + at, sizeof(entry));
		if (!memcmp(entry.module.binary, zeros, sizeof(zeros)))
			require(pwrite(fd, hash, sizeof(hash), place) == sizeof(hash));
	}
	close(fd);
}

static int to_file(void *fd, const void *data, size_t bytes)
{
	return write(*(int *)fd, data, bytes) == (ssize_t)bytes ? 0 : -EIO;
}

/* Entries up to the time 100 are from before the recording, and those up to 200 are its history. */
static void follow_log(struct delivery *delivery)
{
	struct reader_context recorder = { .options = delivery->options, .delivery = delivery };
	const struct source_list sources = { .context = &recorder };
	struct cpu_stacks stacks = {};
	struct log_context context = { .delivery = delivery,
				       .stacks = &stacks,
				       .timing.sources = &sources,
				       .since_ns = 100,
				       .looked_ns = 200 };
	struct followed_log log = { .context = &context, .folder = &folder, .process = 1 };
	int result;

	require(!log_reader_open(&log.part.reader, folder.fd, folder.owner, id));
	do {
		forget_error();
		result = followed_log_read(&log, 5);
	} while (!result && followed_log_is_open(&log));
	require(!result || (result == LOG_IS_BAD && !succeeded(-EBADMSG)));
	if (result)
		require(!followed_log_give_up(&log));
	require(!timing_service(&context.timing, NO_DEADLINE));
	require(!stacks_deliver(&context));
	log_context_free(&context);
	cpu_stacks_free(&stacks);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	static const struct record_options options;
	struct memory_file capture = memory_file("", 0);
	const struct gputap_writer_opts opts = { .size = sizeof(opts),
						 .sink = to_file,
						 .context = &capture.fd };
	struct delivery delivery = { .options = &options };
	const struct gputap_item *item;
	struct gputap_reader *reader;
	int result;

	if (!folder.fd)
		make_folder();
	write_log(data, bytes);
	require(!gputap_writer_open(&opts, &delivery.writer));
	follow_log(&delivery);
	require(!delivery_finish_capture(&delivery));
	delivery_close(&delivery);

	require(!gputap_reader_open(capture.path, &reader));
	do
		result = gputap_reader_next(reader, &item);
	while (result > 0);
	require(!result && !gputap_reader_damage(reader));
	gputap_reader_close(reader);
	close(capture.fd);
	return 0;
}
