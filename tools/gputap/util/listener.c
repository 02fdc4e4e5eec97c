// SPDX-License-Identifier: MIT
/*
 * Takes the shim's messages. A stall record has no time of its own, so an unload or a mark is a cut:
 * the streams are flushed, and the slices end. An unload does not hold its program up; the next load
 * or first launch waits for the cut, so that a freed address is never reused within a slice.
 */
#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "../../shim/channel.h"
#include "util/alloc.h"
#include "util/listener.h"
#include "util/message.h"

/* So that a chatty program does not keep the rings from being read. */
#define TURN_MESSAGES 256
/*
 * A flush cannot wait for a driver whose worker is held up. So while no other code needs its
 * addresses, a module stays for this long after its unload, and its last samples keep their names.
 */
#define UNLOAD_DELAY_NS (150 * 1000 * 1000ULL)

struct module {
	uint64_t shim_number; /* within its process */
	uint32_t number; /* within the capture */
};

struct connection {
	struct connection *next;
	int fd;
	uint32_t process;
	struct module *modules;
	size_t module_count;
};

static int add_event(struct listener *listener, struct gputap_event event)
{
	event.size = sizeof(event);
	event.process = event.process ?: UINT32_MAX;
	event.to_ns = event.to_ns ?: io_now();
	event.from_ns = event.from_ns ?: event.to_ns;
	return run_check(&listener->session->run,
			 gputap_writer_add_event(listener->writer, &event));
}

static int add_note(struct listener *listener, const char *text)
{
	print_warning("%s", text);
	return add_event(listener,
			 (struct gputap_event){ .kind = GPUTAP_EVENT_NOTE, .text = text });
}

static int watch(struct listener *listener, int fd, struct connection *connection)
{
	return epoll_ctl(listener->fd, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){ EPOLLIN, { .ptr = connection } });
}

static char *start_listening(struct listener *listener, uint64_t name)
{
	struct sockaddr_un address;
	socklen_t length = channel_address(name, &address);

	listener->fd = epoll_create1(EPOLL_CLOEXEC);
	listener->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (listener->fd < 0 || listener->socket < 0 ||
	    bind(listener->socket, (struct sockaddr *)&address, length) ||
	    listen(listener->socket, SOMAXCONN) || watch(listener, listener->socket, NULL))
		return xasprintf("the shim was not loaded, as gputap cannot listen for it: %m");
	return NULL;
}

int listener_open(struct listener *listener, struct session *session, struct gputap_writer *writer)
{
	uint64_t random[2] = {};
	char *problem;
	int err = 0;

	*listener = (struct listener){ .session = session, .writer = writer };
	listener->causes = xalloc(json_object());
	TEMP_FAILURE_RETRY(getrandom(random, sizeof(random), 0));
	listener->secret = random[1];
	problem = start_listening(listener, random[0]);
	if (!problem)
		listener->environment = listener_environment(session->run.options->environment,
							     random[0], random[1], &problem);
	if (problem)
		err = add_note(listener, problem);
	else
		io_watch(&session->run.io, WATCH_CONSUMER, listener->fd);
	session->environment = listener->environment;
	free(problem);
	return err;
}

/* Gives @event the times of the cut, unless it is NULL. */
static int cut(struct listener *listener, struct gputap_event *event)
{
	struct session *session = listener->session;
	const uint64_t from_ns = io_now();
	uint64_t to_ns;
	size_t i;
	int err = 0;

	for (i = 0; !err && i < session->tap_count; i++)
		err = tap_catch_up(&session->taps[i]);
	to_ns = io_now() + 1;
	for (i = 0; !err && i < listener->unload_count; i++) {
		listener->unloads[i].from_ns = from_ns;
		listener->unloads[i].to_ns = to_ns;
		err = add_event(listener, listener->unloads[i]);
	}
	listener->unload_count = 0;
	if (event) {
		event->from_ns = from_ns;
		event->to_ns = to_ns;
	}
	return err;
}

/* NULL for a module whose load failed. */
static struct module *find_module(const struct connection *c, uint64_t shim_number)
{
	size_t i = c->module_count;

	while (i--)
		if (c->modules[i].shim_number == shim_number)
			return &c->modules[i];
	return NULL;
}

static void unload(struct listener *listener, struct connection *c, struct module *module)
{
	if (!listener->unload_count)
		listener->cut_due_ns = io_now() + UNLOAD_DELAY_NS;
	listener->unloads = xalloc(reallocarray(listener->unloads, listener->unload_count + 1,
						sizeof(*listener->unloads)));
	listener->unloads[listener->unload_count++] = (struct gputap_event){
		.kind = GPUTAP_EVENT_UNLOAD,
		.process = c->process,
		.number = module->number,
	};
	*module = c->modules[--c->module_count];
}

/* A runtime may name a device as this machine does not; its code then counts for any. */
static struct gputap_address known_device(char *text)
{
	struct gputap_address address = {};
	struct selection all = {};
	uint32_t i;

	text[sizeof(address.text) - 1] = '\0';
	if (*text)
		selection_list(&all);
	for (i = 0; i < all.count; i++)
		if (!strcmp(all.addresses[i].text, text))
			address = all.addresses[i];
	free(all.addresses);
	return address;
}

/* Returns 1 if the file cannot be read. */
static int store_binary(struct listener *listener, int file, uint8_t id[16])
{
	struct stat status;
	void *data;
	int result = 1;

	if (fstat(file, &status) || !S_ISREG(status.st_mode) || !status.st_size ||
	    status.st_size > GPUTAP_MAX_BINARY_BYTES)
		return 1;
	data = malloc(status.st_size);
	if (data && pread(file, data, status.st_size, 0) == status.st_size)
		result = run_check(&listener->session->run,
				   gputap_writer_add_binary(listener->writer, data, status.st_size,
							    id));
	free(data);
	return result;
}

/* @file has the binary, unless the code is the runtime's own. */
static int load(struct listener *listener, struct connection *c, struct channel_header *header,
		int file)
{
	struct gputap_event event = {
		.kind = GPUTAP_EVENT_LOAD,
		.process = c->process,
		.number = ++listener->modules,
		.device = known_device(header->device),
		.heap_base = header->heap_base,
	};
	int err = 0;

	if (header->kind == CHANNEL_RUNTIME_CODE) {
		event.kind = GPUTAP_EVENT_RUNTIME_CODE;
		event.address = header->address;
		event.bytes = (uint32_t)header->bytes;
	} else {
		err = store_binary(listener, file, event.binary);
	}
	if (err > 0)
		return add_note(
			listener,
			"a module's binary is not in the capture: it is over 512 MiB, or memory or files ran out");
	if (!err && listener->unload_count)
		err = cut(listener, &event);
	c->modules = xalloc(reallocarray(c->modules, c->module_count + 1, sizeof(*c->modules)));
	c->modules[c->module_count++] = (struct module){ header->number, event.number };
	return err ?: add_event(listener, event);
}

/* Code of another address space may have lain at the same IPs, so an unload that waits goes first. */
static int add_first_launch(struct listener *listener, const struct connection *c,
			    const struct module *module)
{
	struct gputap_event event = {
		.kind = GPUTAP_EVENT_FIRST_LAUNCH,
		.process = c->process,
		.number = module->number,
	};
	int err = listener->unload_count ? cut(listener, &event) : 0;

	return err ?: add_event(listener, event);
}

/* Many processes of a job have the same cause, which is said once. */
static int add_shim_note(struct listener *listener, const char *cause)
{
	char *text;
	int err;

	if (json_object_get(listener->causes, cause))
		return 0;
	if (json_object_set_new_nocheck(listener->causes, cause, json_true()))
		xalloc(NULL);
	text = xasprintf("some GPU code gets no names: %s", cause);
	err = add_note(listener, text);
	free(text);
	return err;
}

static int take_message(struct listener *listener, struct connection *c,
			struct channel_message *message, int file)
{
	struct gputap_event event = { .process = c->process, .text = message->text };
	struct module *module;

	switch (message->header.kind) {
	case CHANNEL_LOAD:
	case CHANNEL_RUNTIME_CODE:
		return load(listener, c, &message->header, file);
	case CHANNEL_FIRST_LAUNCH:
		module = find_module(c, message->header.number);
		return module ? add_first_launch(listener, c, module) : 0;
	case CHANNEL_UNLOAD:
		module = find_module(c, message->header.number);
		if (module)
			unload(listener, c, module);
		return 0;
	case CHANNEL_MARK:
		event.kind = GPUTAP_EVENT_MARK;
		return cut(listener, &event) ?: add_event(listener, event);
	case CHANNEL_LAUNCHES:
		event.kind = GPUTAP_EVENT_LAUNCHES;
		event.number = message->header.number & INT64_MAX;
		return add_event(listener, event);
	default:
		return add_shim_note(listener, message->text);
	}
}

static void hang_up(struct listener *listener, struct connection *c)
{
	struct connection **link = &listener->connections;

	while (*link != c)
		link = &(*link)->next;
	*link = c->next;
	close(c->fd);
	free(c->modules);
	free(c);
}

static int receive(struct listener *listener, struct connection *c)
{
	struct channel_message message = {};
	int file = -1, err = 0;
	union {
		struct cmsghdr header;
		char bytes[CMSG_LEN(sizeof(file))];
	} control = {};
	struct iovec body = { &message, sizeof(message) - 1 };
	struct msghdr packet = { .msg_iov = &body,
				 .msg_iovlen = 1,
				 .msg_control = &control,
				 .msg_controllen = sizeof(control.bytes) };
	ssize_t bytes = recvmsg(c->fd, &packet, MSG_CMSG_CLOEXEC);

	if (bytes > 0 && control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == sizeof(control.bytes))
		memcpy(&file, CMSG_DATA(&control.header), sizeof(file));
	if (bytes > 0 && message.secret == listener->secret) {
		err = take_message(listener, c, &message, file);
		if (channel_has_answer(message.header.kind))
			send(c->fd, "", 1, MSG_NOSIGNAL);
	} else if (bytes >= 0 || (errno != EAGAIN && errno != ECONNRESET)) {
		while (c->module_count)
			unload(listener, c, c->modules);
		hang_up(listener, c);
	}
	if (file >= 0)
		close(file);
	return err;
}

static int welcome(struct listener *listener)
{
	int fd = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct connection *c;

	if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED))
		return 0;
	if (fd < 0) {
		close(listener->socket);
		listener->socket = -1;
		return add_note(
			listener,
			"the recorder ran out of files, so it knows nothing of later processes; raise 'ulimit -n'");
	}
	c = xalloc(malloc(sizeof(*c)));
	*c = (struct connection){ .next = listener->connections,
				  .fd = fd,
				  .process = ++listener->processes };
	listener->connections = c;
	if (watch(listener, fd, c))
		hang_up(listener, c);
	return 0;
}

int listener_take(struct listener *listener)
{
	struct epoll_event ready;
	int count = 0, err = 0;
	bool stopping;

	if (!listener->environment)
		return 0;
	stopping = listener->session->run.stopping;
	while (!err && count++ < TURN_MESSAGES * (stopping ? TURN_MESSAGES : 1) &&
	       epoll_wait(listener->fd, &ready, 1, 0) > 0)
		err = ready.data.ptr ? receive(listener, ready.data.ptr) : welcome(listener);
	/* At the end, what was loaded may as well stay. */
	if (err || stopping || io_now() < listener_deadline(listener))
		return err;
	return cut(listener, NULL);
}

uint64_t listener_deadline(const struct listener *listener)
{
	return listener->unload_count ? listener->cut_due_ns : IO_NEVER;
}

void listener_close(struct listener *listener)
{
	if (!listener->session)
		return;
	while (listener->connections)
		hang_up(listener, listener->connections);
	close(listener->socket);
	close(listener->fd);
	free(listener->unloads);
	json_decref(listener->causes);
	listener_free_environment(listener->environment);
	*listener = (struct listener){};
}
