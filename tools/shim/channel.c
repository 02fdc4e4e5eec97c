// SPDX-License-Identifier: MIT
/* The program's end of the channel. It connects when there is first something to say. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim.h"

/* A recorder that is stopped holds the program up for this long, once. */
#define TIMEOUT_S 5

static struct shim_lock lock = SHIM_LOCK_INITIALIZER;
static struct channel {
	int fd;
	ino_t inode; /* 0 if there is no connection */
	uint64_t secret;
	unsigned int owed_answers;
	bool is_late; /* the recorder has let the time-out pass, and has not caught up since */
	bool has_lost_messages; /* and the recorder has yet to hear of that */
} channel;

/* A program may close what it did not open, and the number is then another file's. */
static bool is_connected(void)
{
	struct stat status;

	return channel.inode && !fstat(channel.fd, &status) && S_ISSOCK(status.st_mode) &&
	       status.st_ino == channel.inode;
}

/* The recorder takes the end of a connection for the unload of all its modules. */
static void disconnect(void)
{
	if (is_connected())
		close(channel.fd);
	channel.inode = 0;
	channel.owed_answers = 0;
}

static void reset_in_child(void)
{
	disconnect();
	channel = (struct channel){};
	lock = (struct shim_lock)SHIM_LOCK_INITIALIZER;
}

static __attribute__((constructor)) void watch_forks(void)
{
	pthread_atfork(NULL, NULL, reset_in_child);
}

bool channel_has_recorder(void)
{
	return getenv(CHANNEL_VARIABLE);
}

static bool connect_to_recorder(void)
{
	const char *variable = getenv(CHANNEL_VARIABLE);
	struct sockaddr_un address;
	struct stat status;
	socklen_t length;
	char *rest;

	if (!variable)
		return false;
	length = channel_address(strtoull(variable, &rest, 16), &address);
	channel.secret = *rest ? strtoull(rest + 1, NULL, 16) : 0;

	channel.fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (channel.fd < 0)
		return false;
	if (connect(channel.fd, (struct sockaddr *)&address, length) ||
	    fstat(channel.fd, &status)) {
		close(channel.fd);
		return false;
	}
	channel.inode = status.st_ino;
	return true;
}

/* Signals are blocked, so nothing ends the wait early. */
static bool wait_for(short event)
{
	struct pollfd file = { .fd = channel.fd, .events = event };

	if (!channel.is_late && TEMP_FAILURE_RETRY(poll(&file, 1, TIMEOUT_S * 1000)) <= 0)
		channel.is_late = true;
	return !channel.is_late;
}

static void take_answers(void)
{
	char byte;

	while (channel.owed_answers && recv(channel.fd, &byte, 1, 0) > 0)
		if (!--channel.owed_answers)
			channel.is_late = false;
}

/* @file is -1, or goes along with the message. */
static bool send_message(const struct channel_header *header, const char *text, int file)
{
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(file))];
	} control = { { .cmsg_len = CMSG_LEN(sizeof(file)),
			.cmsg_level = SOL_SOCKET,
			.cmsg_type = SCM_RIGHTS } };
	/* The parts of a struct channel_message, which is too large for a small thread's stack. */
	struct iovec parts[] = {
		{ &channel.secret, sizeof(channel.secret) },
		{ (void *)header, sizeof(*header) },
		{ (void *)text, strnlen(text, CHANNEL_TEXT_BYTES - 1) },
	};
	const struct msghdr packet = {
		.msg_iov = parts,
		.msg_iovlen = sizeof(parts) / sizeof(*parts),
		.msg_control = file < 0 ? NULL : &control,
		.msg_controllen = file < 0 ? 0 : sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), &file, sizeof(file));
	while (sendmsg(channel.fd, &packet, MSG_NOSIGNAL) < 0)
		if (errno != EAGAIN || !wait_for(POLLOUT))
			return false;
	return true;
}

static bool ensure_connection(void)
{
	if (is_connected())
		return true;
	channel.has_lost_messages |= !!channel.inode;
	disconnect();
	if (!connect_to_recorder())
		return false;
	if (channel.has_lost_messages)
		channel.has_lost_messages = !send_message(
			&(struct channel_header){ .kind = CHANNEL_NOTE },
			"a program lost its connection to the recorder for a time: it closed the socket or ran out of files, or the recorder was stopped",
			-1);
	return true;
}

/* A lost message may be an unload. To hang up is safe: it leaves no module that could be stale. */
static void transmit(const struct channel_header *header, const char *text, int file)
{
	if (!ensure_connection() || !send_message(header, text, file)) {
		disconnect();
		channel.has_lost_messages = true;
		return;
	}
	take_answers();
	if (!channel_has_answer(header->kind))
		return;
	channel.owed_answers++;
	if (wait_for(POLLIN))
		take_answers();
}

void channel_send(const struct channel_header *header, const char *text)
{
	shim_lock(&lock);
	transmit(header, text, -1);
	shim_unlock(&lock);
}

/* Returns -1 on failure. A memfd counts as a file, so `ulimit -f` would kill the program for it. */
static int copy_to_file(const void *data, size_t bytes)
{
	struct rlimit limit;
	int file;

	if (getrlimit(RLIMIT_FSIZE, &limit) || bytes > limit.rlim_cur)
		return -1;
	file = memfd_create("gputap-binary", MFD_CLOEXEC);
	if (file >= 0 && write(file, data, bytes) != (ssize_t)bytes) {
		close(file);
		return -1;
	}
	return file;
}

bool channel_send_binary(const struct channel_header *header, const void *data, size_t bytes)
{
	int file;

	shim_lock(&lock);
	file = copy_to_file(data, bytes);
	if (file >= 0) {
		transmit(header, "", file);
		close(file);
	}
	shim_unlock(&lock);
	return file >= 0;
}

void gputap_shim_mark(const char *phase)
{
	channel_send(&(struct channel_header){ .kind = CHANNEL_MARK }, phase ?: "");
}
