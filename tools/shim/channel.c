// SPDX-License-Identifier: MIT
/* The program's end of the channel. It connects when there is first something to say. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim.h"

/* A recorder that is stopped holds the program up for this long, once. */
#define PATIENCE_S 5

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
	pid_t pid; /* that has tried to connect */
	int fd;
	ino_t inode; /* 0 if there is no connection */
	uint64_t secret;
	unsigned int owed; /* answers */
} channel;

/* A program may close what it did not open, and the number is then another file's. */
static bool is_connected(void)
{
	struct stat status;

	return channel.inode && !fstat(channel.fd, &status) && S_ISSOCK(status.st_mode) &&
	       status.st_ino == channel.inode;
}

static void lock_channel(void)
{
	pthread_mutex_lock(&lock);
}

static void unlock_channel(void)
{
	pthread_mutex_unlock(&lock);
}

/* The end of a connection tells that its process's modules are gone. */
static void leave_to_parent(void)
{
	if (is_connected())
		close(channel.fd);
	channel.inode = 0;
	unlock_channel();
}

static void guard_fork(void)
{
	pthread_atfork(lock_channel, unlock_channel, leave_to_parent);
}

static void connect_once(void)
{
	const struct timeval patience = { .tv_sec = PATIENCE_S };
	const char *variable = getenv(CHANNEL_VARIABLE);
	struct sockaddr_un address;
	struct stat status;
	socklen_t length;
	char *rest;

	if (channel.pid == getpid() || !variable)
		return;
	channel.pid = getpid();
	channel.owed = 0;
	length = channel_address(strtoull(variable, &rest, 16), &address);
	channel.secret = *rest ? strtoull(rest + 1, NULL, 16) : 0;

	channel.fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	if (channel.fd < 0)
		return;
	setsockopt(channel.fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience));
	if (connect(channel.fd, (struct sockaddr *)&address, length) || fstat(channel.fd, &status))
		close(channel.fd);
	else
		channel.inode = status.st_ino;
}

/* While earlier answers are overdue, it does not wait. */
static void await_answer(void)
{
	struct pollfd answer = { .fd = channel.fd, .events = POLLIN };
	char byte;

	while (channel.owed && recv(channel.fd, &byte, 1, MSG_DONTWAIT) > 0)
		channel.owed--;
	if (!channel.owed++ && TEMP_FAILURE_RETRY(poll(&answer, 1, PATIENCE_S * 1000)) > 0 &&
	    recv(channel.fd, &byte, 1, MSG_DONTWAIT) > 0)
		channel.owed--;
}

/* @file is -1, or goes along with the message. */
static void transmit(const struct channel_header *header, const char *text, int file)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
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
	pthread_once(&once, guard_fork);
	lock_channel();
	connect_once();
	if (is_connected() &&
	    TEMP_FAILURE_RETRY(sendmsg(channel.fd, &packet,
				       MSG_NOSIGNAL | (channel.owed ? MSG_DONTWAIT : 0))) > 0 &&
	    channel_has_answer(header->kind))
		await_answer();
	unlock_channel();
}

/* What the program's thread must find unchanged after a message. */
struct thread_state {
	int error;
	int cancel_state;
};

/* A thread that was cancelled in a system call here would leave with the shim's locks held. */
static struct thread_state save_thread_state(void)
{
	struct thread_state state = { .error = errno };

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state.cancel_state);
	return state;
}

static void restore_thread_state(struct thread_state state)
{
	pthread_setcancelstate(state.cancel_state, NULL);
	errno = state.error;
}

void channel_send(const struct channel_header *header, const char *text)
{
	const struct thread_state state = save_thread_state();

	transmit(header, text, -1);
	restore_thread_state(state);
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
	const struct thread_state state = save_thread_state();
	const int file = copy_to_file(data, bytes);

	if (file >= 0) {
		transmit(header, "", file);
		close(file);
	}
	restore_thread_state(state);
	return file >= 0;
}

void gputap_shim_mark(const char *phase)
{
	channel_send(&(struct channel_header){ .kind = CHANNEL_MARK }, phase ?: "");
}
