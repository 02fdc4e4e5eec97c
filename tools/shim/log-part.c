// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/uio.h>
#include <unistd.h>

#include "log-part.h"
#include "trace/clean.h"
#include "trace/variables.h"

#define BLOCK_BYTES (LOG_BLOCK_COUNTERS * sizeof(uint64_t))
#define SPARE_BYTES (64 << 20)
#define SHORTEST_POLL_NS 100000
#define LONGEST_POLL_NS NSEC_PER_MSEC

struct mapping {
	void *start;
	size_t bytes;
};

static bool is_open(const struct own_file *file, struct stat *status)
{
	return file->inode && !fstat(file->fd, status) && status->st_dev == file->device &&
	       status->st_ino == file->inode;
}

static void close_file(struct own_file *file)
{
	struct stat status;

	if (is_open(file, &status))
		close(file->fd);
	file->inode = 0;
}

/* Takes @fd over, which may be negative. A daemon must not find the log in place of its stdout. */
static bool adopt(struct own_file *file, int fd)
{
	const int low = fd;
	struct stat status;

	if (low >= 0 && low <= STDERR_FILENO) {
		fd = fcntl(low, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
		close(low);
	}
	if (fd < 0 || fstat(fd, &status))
		return false;
	*file = (struct own_file){ fd, status.st_dev, status.st_ino };
	return true;
}

static bool reach_folder(struct log_part *part)
{
	struct stat status;

	return is_open(&part->folder, &status) || adopt(&part->folder, log_open_own_folder());
}

/* False also if somebody has removed or cut the file. */
static bool reach_file(struct log_part *part)
{
	struct stat status;
	int fd;

	if (!is_open(&part->file, &status)) {
		if (!reach_folder(part))
			return false;
		fd = log_open_file(part->folder.fd, log_name_of_part(part->id, LOG_SUFFIX).text,
				   O_RDWR, geteuid(), &status);
		if (!adopt(&part->file, fd))
			return false;
	}
	part->was_cut = (uint64_t)status.st_size < part->bytes;
	return status.st_nlink && !part->was_cut;
}

/* A write beyond `ulimit -f` would kill the program. */
static bool write_at(int fd, const struct iovec *pieces, int count, uint64_t offset)
{
	struct rlimit limit;
	size_t bytes = 0;
	int i;

	for (i = 0; i < count; i++)
		bytes += pieces[i].iov_len;
	if (getrlimit(RLIMIT_FSIZE, &limit) || offset + bytes > limit.rlim_cur)
		return false;
	return pwritev(fd, pieces, count, (off_t)offset) == (ssize_t)bytes;
}

/* A child that had the mapping would keep the lock, and so the log, alive. NULL is a failure. */
static void *map_file(int fd, uint64_t offset, size_t bytes)
{
	void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset);

	if (start == MAP_FAILED)
		return NULL;
	madvise(start, bytes, MADV_DONTFORK);
	return start;
}

static int create_file(const struct log_part *part, const char *name)
{
	return openat(part->folder.fd, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC,
		      S_IRUSR | S_IWUSR);
}

static bool write_header(struct log_part *part)
{
	struct log_header header = { .begin_ns = gputap_clock_ns(), .bytes = sizeof(header) };
	const char *tokens = getenv(TOKENS_VARIABLE) ?: "";
	struct process_info self = { .identity.own_pid = getpid() };

	process_read(PROCESS_SELF, &self);
	memcpy(header.magic, LOG_MAGIC, sizeof(header.magic));
	read_boot_id(header.boot_id);
	header.identity = self.identity;
	memcpy(header.command, self.command, sizeof(header.command));
	tokens += strlen(tokens) - MIN(strlen(tokens), sizeof(header.tokens) - 1);
	memcpy(header.tokens, tokens, strlen(tokens));

	part->bytes = sizeof(header);
	if (!write_at(part->file.fd, &(struct iovec){ &header, sizeof(header) }, 1, 0))
		return false;
	part->header = map_file(part->file.fd, 0, sizeof(header));
	return part->header;
}

static bool publish(struct log_part *part)
{
	const struct log_name new_name = log_name_of_part(part->id, LOG_NEW_SUFFIX);
	const int folder_fd = part->folder.fd;

	if (!adopt(&part->file, create_file(part, new_name.text)))
		return false;
	if (log_lock_part(part->file.fd) && write_header(part) &&
	    !renameat(folder_fd, new_name.text, folder_fd,
		      log_name_of_part(part->id, LOG_SUFFIX).text))
		return true;
	unlinkat(folder_fd, new_name.text, 0);
	return false;
}

bool log_part_create(struct log_part *part, struct log_id id)
{
	*part = (struct log_part){ .id = id };
	if (!reach_folder(part))
		return false;
	/* This comes first, so that a log from before an exec() ends before the next begins. */
	log_clean_folder(part->folder.fd, geteuid());
	if (!id.time_ns)
		part->id = (struct log_id){ .time_ns = gputap_clock_ns(), .own_pid = getpid() };
	if (publish(part))
		return true;
	log_part_close(part);
	return false;
}

bool log_part_append(struct log_part *part, struct log_entry *entry, const void *text)
{
	static const uint64_t zeros;
	const size_t bytes = log_entry_bytes(entry);
	const struct iovec pieces[] = {
		{ entry, sizeof(*entry) },
		{ (void *)text, entry->text_bytes },
		{ (void *)&zeros, bytes - sizeof(*entry) - entry->text_bytes },
	};

	if (part->bytes + bytes > LOG_MAX_PART_BYTES || !reach_file(part))
		return false;
	entry->time_ns = gputap_clock_ns();
	if (!write_at(part->file.fd, pieces, ARRAY_SIZE(pieces), part->bytes))
		return false;
	part->bytes += bytes;
	part->header->bytes = part->bytes;
	return true;
}

/* Returns 0 or an errno. */
static int link_file(const struct log_part *part, struct log_name from, struct log_name to)
{
	return linkat(part->folder.fd, from.text, part->folder.fd, to.text, 0) ? errno : 0;
}

/* A program that finds /dev/shm full can get SIGBUS from its own shared memory. */
static bool leaves_room(const struct log_part *part, size_t bytes)
{
	struct statvfs disk;

	if (fstatvfs(part->folder.fd, &disk) || !disk.f_blocks)
		return true;
	return (uint64_t)disk.f_bavail * disk.f_frsize >=
	       bytes + MIN((uint64_t)disk.f_blocks * disk.f_frsize / 2, SPARE_BYTES);
}

static bool write_binary(const struct log_part *part, const char *name, const void *data,
			 size_t bytes)
{
	const int fd = create_file(part, name);
	bool written;

	if (fd < 0)
		return false;
	written = write_at(fd, &(struct iovec){ (void *)data, bytes }, 1, 0);
	close(fd);
	if (!written)
		unlinkat(part->folder.fd, name, 0);
	return written;
}

/* The shared name appears only once the file is whole. */
bool log_part_store_binary(struct log_part *part, const uint8_t hash[LOG_HASH_BYTES],
			   const void *data, size_t bytes)
{
	const struct log_name own = log_name_of_binary(part->id, hash);
	const struct log_name shared = log_name_of_shared_binary(hash);

	if (!reach_folder(part))
		return false;
	if (!faccessat(part->folder.fd, own.text, F_OK, AT_EACCESS))
		return true;
	if (link_file(part, shared, own)) {
		if (!leaves_room(part, bytes) || !write_binary(part, own.text, data, bytes))
			return false;
		link_file(part, own, shared);
	}
	part->binary_bytes += bytes;
	return true;
}

void log_part_keep_binary(struct log_part *part, struct log_id from,
			  const uint8_t hash[LOG_HASH_BYTES])
{
	const struct log_name own = log_name_of_binary(part->id, hash);

	if (link_file(part, log_name_of_binary(from, hash), own) == ENOENT)
		link_file(part, log_name_of_shared_binary(hash), own);
}

/* Changes the file's times, which the recorders see through inotify. */
static void wake_recorders(const struct log_part *part)
{
	futimens(part->file.fd, NULL);
}

bool log_part_wait(struct log_part *part)
{
	const uint64_t written_ns = gputap_clock_ns();
	struct timespec pause = { .tv_nsec = SHORTEST_POLL_NS };

	if (!reach_folder(part) || !log_programs_are_held(part->folder.fd, written_ns))
		return true;
	/* A recorder may have read the entry before written_ns, and released only up to then. */
	wake_recorders(part);
	do {
		if (gputap_clock_ns() - written_ns > LOG_WAIT_NS)
			return false;
		nanosleep(&pause, NULL);
		pause.tv_nsec = MIN(2 * pause.tv_nsec, (long)LONGEST_POLL_NS);
	} while (log_programs_are_held(part->folder.fd, written_ns));
	return true;
}

/* The zeros are written, so the pages exist before anything counts in them. */
_Atomic uint64_t *log_part_add_block(struct log_part *part)
{
	static const uint64_t zeros[LOG_BLOCK_COUNTERS];
	struct log_entry entry = { .kind = LOG_BLOCK, .text_bytes = BLOCK_BYTES };
	const uint64_t offset = part->bytes + sizeof(entry), lead = offset % getpagesize();
	struct mapping block = { .bytes = lead + BLOCK_BYTES };

	if (!log_part_append(part, &entry, zeros))
		return NULL;
	block.start = map_file(part->file.fd, offset - lead, block.bytes);
	if (!block.start)
		return NULL;
	if (vector_push(&part->blocks, &block)) {
		munmap(block.start, block.bytes);
		return NULL;
	}
	return (_Atomic uint64_t *)((char *)block.start + lead);
}

void log_part_set_end(struct log_part *part, enum log_end end)
{
	struct stat status;

	if (!part->header)
		return;
	reach_file(part);
	if (!part->was_cut) {
		part->header->end_ns = gputap_clock_ns();
		__atomic_store_n(&part->header->end, end, __ATOMIC_RELEASE);
	}
	if (is_open(&part->file, &status))
		wake_recorders(part);
}

/* A thread may still hold a pointer to a counter, so plain memory takes the place of the file. */
void log_part_close(struct log_part *part)
{
	const struct mapping *block;

	if (part->header)
		munmap(part->header, sizeof(*part->header));
	vector_for_each(block, &part->blocks)
		(void)!mmap(block->start, block->bytes, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
	vector_free(&part->blocks);
	log_part_forget(part);
}

void log_part_forget(struct log_part *part)
{
	close_file(&part->file);
	close_file(&part->folder);
	*part = (struct log_part){};
}
