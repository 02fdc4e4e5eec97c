// SPDX-License-Identifier: MIT
/* The program's end of the channel. It connects when there is first something to say. */
#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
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

static void transmit(struct channel_message *message, int file)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	union {
		struct cmsghdr header;
		char bytes[CMSG_SPACE(sizeof(file))];
	} control = { { .cmsg_len = CMSG_LEN(sizeof(file)),
			.cmsg_level = SOL_SOCKET,
			.cmsg_type = SCM_RIGHTS } };
	struct iovec body = { message,
			      offsetof(struct channel_message, text) + strlen(message->text) };
	const struct msghdr packet = {
		.msg_iov = &body,
		.msg_iovlen = 1,
		.msg_control = file < 0 ? NULL : &control,
		.msg_controllen = file < 0 ? 0 : sizeof(control),
	};

	memcpy(CMSG_DATA(&control.header), &file, sizeof(file));
	pthread_once(&once, guard_fork);
	lock_channel();
	connect_once();
	message->secret = channel.secret;
	if (is_connected() &&
	    TEMP_FAILURE_RETRY(sendmsg(channel.fd, &packet,
				       MSG_NOSIGNAL | (channel.owed ? MSG_DONTWAIT : 0))) > 0 &&
	    (file >= 0 || message->kind == CHANNEL_MARK))
		await_answer();
	unlock_channel();
}

void shim_send(enum channel_kind kind, uint64_t number, const char *text)
{
	struct channel_message message = { .kind = kind, .number = number };
	const int error = errno;

	snprintf(message.text, sizeof(message.text), "%s", text);
	transmit(&message, -1);
	errno = error;
}

void shim_send_binary(enum channel_kind kind, const void *module, const struct pci_address *device,
		      const void *data, size_t bytes)
{
	struct channel_message message = { .kind = kind, .number = (uintptr_t)module };
	const int error = errno, file = memfd_create("gputap-binary", MFD_CLOEXEC);

	if (device)
		snprintf(message.device, sizeof(message.device), "%04x:%02x:%02x.%x",
			 device->domain & 0xfffff, device->bus & 0xff, device->device & 0x1f,
			 device->function & 7);
	if (file >= 0 && write(file, data, bytes) == (ssize_t)bytes)
		transmit(&message, file);
	else
		shim_send(CHANNEL_NOTE, 0,
			  "a program had no memory or file to spare for a copy of a module");
	if (file >= 0)
		close(file);
	errno = error;
}

void gputap_shim_mark(const char *phase)
{
	shim_send(CHANNEL_MARK, 0, phase ?: "");
}
