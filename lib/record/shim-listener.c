// SPDX-License-Identifier: MIT
/*
 * Turns the shim's messages into events of the capture.
 *
 * A stall record has no time of its own. So to tell the samples before an unload or a mark from
 * those after it, all streams are flushed there, and the slices end. An unload does not hold its
 * program up: the next load or first launch waits for that flush, so that a freed address is never
 * reused within a slice.
 */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/util.h"
#include "record/shim-listener.h"
#include "trace/channel.h"

/* So that a program with many messages does not keep the rings from being read. */
#define SERVICE_MESSAGES 256
/* At the end, all that waits is taken, but a program that goes on must not hold that up for ever. */
#define FINAL_SERVICE_MESSAGES 65536
/*
 * A flush cannot wait for a driver whose worker is held up. So while no other code needs its
 * addresses, a module stays for this long after its unload, and its last samples keep their names.
 */
#define UNLOAD_DELAY_NS (150 * NSEC_PER_MSEC)

struct loaded_module {
	uint64_t shim_number; /* within its process */
	uint32_t number; /* within the capture */
};

/* A traced process. */
struct shim_client {
	int fd;
	uint32_t process;
	struct vector modules; /* of struct loaded_module */
};

static const struct reader_context *context_of(const struct shim_listener *listener)
{
	return listener->sources->context;
}

static struct gputap_writer *writer_of(const struct shim_listener *listener)
{
	return context_of(listener)->delivery->writer;
}

/* An event with no times gets the present. */
static int write_event(struct shim_listener *listener, struct gputap_event event)
{
	event.size = sizeof(event);
	if (!event.process)
		event.process = UINT32_MAX;
	if (!event.to_ns) {
		event.to_ns = gputap_clock_ns();
		event.from_ns = event.to_ns;
	}
	return gputap_writer_add_event(writer_of(listener), &event);
}

/* Tells both the caller and the capture why some code will have no names. */
static int report_unnamed_code(struct shim_listener *listener, const char *prefix,
			       const char *cause)
{
	const struct gputap_notice notice = { .kind = GPUTAP_NOTICE_UNNAMED_CODE,
					      .is_warning = true };
	char *text;
	int err;

	if (asprintf(&text, "%s%s", prefix, cause) < 0)
		return gputap_fail_memory();
	deliver_notice(context_of(listener)->delivery, &notice, "%s", text);
	err = write_event(listener,
			  (struct gputap_event){ .kind = GPUTAP_EVENT_NOTE, .text = text });
	free(text);
	return err;
}

/* @client is NULL for the listening socket. Returns 0, or -1 with errno. */
static int watch_socket(struct shim_listener *listener, int fd, struct shim_client *client)
{
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = client };

	return epoll_ctl(listener->epoll_fd, EPOLL_CTL_ADD, fd, &event);
}

static int fail_to_listen(void)
{
	return gputap_fail(-errno, "gputap cannot listen for it: %m");
}

static int open_socket(struct shim_listener *listener, uint64_t name)
{
	struct sockaddr_un address;
	socklen_t length = channel_address(name, &address);

	listener->listening = true;
	listener->socket = -1;
	listener->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (listener->epoll_fd < 0)
		return fail_to_listen();
	listener->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (listener->socket < 0)
		return fail_to_listen();
	if (bind(listener->socket, (struct sockaddr *)&address, length))
		return fail_to_listen();
	if (listen(listener->socket, SOMAXCONN))
		return fail_to_listen();
	if (watch_socket(listener, listener->socket, NULL))
		return fail_to_listen();
	return poller_add(context_of(listener)->poller, &listener->watch, listener->epoll_fd,
			  EPOLLIN);
}

/* The value of HELD_UNITS_VARIABLE, to free(). NULL if memory runs out. */
static char *list_held_units(const struct source_list *sources)
{
	const struct source_reader *reader;
	char unit[HELD_UNIT_BYTES], *text;
	size_t bytes;
	FILE *list = open_memstream(&text, &bytes);

	if (!list)
		return NULL;
	source_list_for_each(reader, sources) {
		if (!reader->info.stream || reader->info.stream->mode != GPUTAP_MODE_DIRECT)
			continue;
		format_held_unit(unit, reader->info.address.text,
				 reader->info.kind == GPUTAP_SOURCE_OA);
		fputs(unit, list);
	}
	return fclose(list) ? NULL : text;
}

static int make_environment(struct shim_listener *listener, uint64_t socket_name)
{
	const struct gputap_recorder_opts *opts = &context_of(listener)->options->given;
	char channel[sizeof("ffffffffffffffff:ffffffffffffffff")];
	char *held_units = list_held_units(listener->sources);
	const struct variable variables[] = {
		{ CHANNEL_VARIABLE, channel, false },
		{ HELD_UNITS_VARIABLE, held_units, true },
		{ "OPENCL_LAYERS", NULL, true },
		{ "ZE_ENABLE_TRACING_LAYER", "1", false },
	};
	int err;

	if (!held_units)
		return gputap_fail_memory();
	snprintf(channel, sizeof(channel), "%" PRIx64 ":%" PRIx64, socket_name, listener->secret);
	err = environment_with_shim(&listener->environment, opts->environment ?: environ,
				    opts->shim_path, variables, ARRAY_SIZE(variables));
	free(held_units);
	return err;
}

int shim_listen(struct shim_listener *listener, const struct source_list *sources)
{
	uint64_t name;
	int err;

	*listener = (struct shim_listener){ .sources = sources };
	random_bytes(&name, sizeof(name));
	random_bytes(&listener->secret, sizeof(listener->secret));
	err = open_socket(listener, name);
	if (!err)
		err = make_environment(listener, name);
	if (!err)
		return 0;
	shim_listener_hang_up(listener);
	return report_unnamed_code(listener, "the shim was not loaded, as ", gputap_last_error());
}

/*
 * Delivers all that was sampled up to now, and writes the pending unloads. @event, unless NULL,
 * gets the times before and after that.
 */
static int flush_sources(struct shim_listener *listener, struct gputap_event *event)
{
	const uint64_t from_ns = gputap_clock_ns();
	struct source_reader *reader;
	struct gputap_event *unload;
	uint64_t to_ns;
	int err;

	source_list_for_each(reader, listener->sources) {
		err = source_reader_catch_up(reader);
		if (err)
			return err;
	}
	to_ns = gputap_clock_ns() + 1;
	vector_for_each(unload, &listener->pending_unloads) {
		unload->from_ns = from_ns;
		unload->to_ns = to_ns;
		err = write_event(listener, *unload);
		if (err)
			return err;
	}
	vector_truncate(&listener->pending_unloads, 0);
	if (event) {
		event->from_ns = from_ns;
		event->to_ns = to_ns;
	}
	return 0;
}

static int write_after_flush(struct shim_listener *listener, struct gputap_event event)
{
	int err = flush_sources(listener, &event);

	return err ? err : write_event(listener, event);
}

/* For code that may lie where an unloaded module lay, even one of another process. */
static int write_after_unloads(struct shim_listener *listener, struct gputap_event event)
{
	if (vector_count(&listener->pending_unloads))
		return write_after_flush(listener, event);
	return write_event(listener, event);
}

/* NULL for a module whose load failed. The latest loads are the likeliest, and are tried first. */
static struct loaded_module *find_module(const struct shim_client *client, uint64_t shim_number)
{
	struct loaded_module *modules = vector_items(&client->modules);
	size_t i = vector_count(&client->modules);

	while (i--)
		if (modules[i].shim_number == shim_number)
			return &modules[i];
	return NULL;
}

static int unload_module(struct shim_listener *listener, struct shim_client *client,
			 struct loaded_module *module)
{
	const struct gputap_event event = {
		.kind = GPUTAP_EVENT_UNLOAD,
		.process = client->process,
		.number = module->number,
	};
	const struct loaded_module *modules = vector_items(&client->modules);
	const size_t last = vector_count(&client->modules) - 1;

	*module = modules[last];
	vector_truncate(&client->modules, last);
	if (!vector_count(&listener->pending_unloads))
		listener->flush_due_ns = gputap_clock_ns() + UNLOAD_DELAY_NS;
	return vector_push(&listener->pending_unloads, &event);
}

/* A runtime may name a device that this machine does not show. The code then counts for any. */
static struct gputap_address known_device(char *text)
{
	struct gputap_address known = {};
	const struct gputap_address *address;
	struct device_choice all;

	text[sizeof(known.text) - 1] = '\0';
	if (!*text || devices_choose(NULL, false, &all))
		return known;
	vector_for_each(address, &all.addresses)
		if (!strcmp(address->text, text))
			known = *address;
	vector_free(&all.addresses);
	return known;
}

/* Returns 0, the writer's negative errno, or 1 if the file cannot be read. */
static int store_binary(struct shim_listener *listener, int file, uint8_t id[16])
{
	struct stat status;
	void *data;
	int result = 1;

	if (fstat(file, &status))
		return 1;
	if (!S_ISREG(status.st_mode) || !status.st_size || status.st_size > GPUTAP_MAX_BINARY_BYTES)
		return 1;
	data = malloc(status.st_size);
	if (data && pread(file, data, status.st_size, 0) == status.st_size)
		result = gputap_writer_add_binary(writer_of(listener), data, status.st_size, id);
	free(data);
	return result;
}

/* @file has the binary, unless the code is the runtime's own. */
static int load_module(struct shim_listener *listener, struct shim_client *client,
		       struct channel_header *header, int file)
{
	const struct loaded_module module = { header->number, ++listener->module_count };
	struct gputap_event event = {
		.kind = GPUTAP_EVENT_LOAD,
		.process = client->process,
		.number = module.number,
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
		return report_unnamed_code(listener, "a module's binary is not in the capture: ",
					   "it is over 512 MiB, or memory or files ran out");
	if (err)
		return err;
	err = vector_push(&client->modules, &module);
	if (err)
		return err;
	return write_after_unloads(listener, event);
}

/* Many processes of a job have the same cause, which is reported once. */
static int take_note(struct shim_listener *listener, const char *cause)
{
	void *unused;
	int added = map_add(&listener->reported_causes, cause, strlen(cause), 0, &unused);

	if (added <= 0)
		return added;
	return report_unnamed_code(listener, "some GPU code gets no names: ", cause);
}

static int take_message(struct shim_listener *listener, struct shim_client *client,
			struct channel_message *message, int file)
{
	struct gputap_event event = { .process = client->process };
	struct loaded_module *module;

	switch (message->header.kind) {
	case CHANNEL_LOAD:
	case CHANNEL_RUNTIME_CODE:
		return load_module(listener, client, &message->header, file);
	case CHANNEL_FIRST_LAUNCH:
		module = find_module(client, message->header.number);
		if (!module)
			return 0;
		event.kind = GPUTAP_EVENT_FIRST_LAUNCH;
		event.number = module->number;
		return write_after_unloads(listener, event);
	case CHANNEL_UNLOAD:
		module = find_module(client, message->header.number);
		return module ? unload_module(listener, client, module) : 0;
	case CHANNEL_MARK:
		event.kind = GPUTAP_EVENT_MARK;
		event.text = message->text;
		return write_after_flush(listener, event);
	case CHANNEL_LAUNCHES:
		event.kind = GPUTAP_EVENT_LAUNCHES;
		event.text = message->text;
		event.number = message->header.number & INT64_MAX;
		return write_event(listener, event);
	default:
		return take_note(listener, message->text);
	}
}

static void close_client(void *value)
{
	struct shim_client *client = value;

	close(client->fd);
	vector_free(&client->modules);
}

/* The process has ended, or is not one of ours. Its modules count as unloaded. */
static int drop_client(struct shim_listener *listener, struct shim_client *client)
{
	int err = 0;

	while (!err && vector_count(&client->modules))
		err = unload_module(listener, client, vector_items(&client->modules));
	/* Closing would not do that while a child of the caller has a copy of the file. */
	epoll_ctl(listener->epoll_fd, EPOLL_CTL_DEL, client->fd, NULL);
	close_client(client);
	map_remove(&listener->clients, client);
	return err;
}

static int receive_message(struct shim_listener *listener, struct shim_client *client)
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
	ssize_t bytes = recvmsg(client->fd, &packet, MSG_CMSG_CLOEXEC);

	if (bytes > 0 && control.header.cmsg_type == SCM_RIGHTS &&
	    control.header.cmsg_len == sizeof(control.bytes))
		memcpy(&file, CMSG_DATA(&control.header), sizeof(file));
	if (bytes > 0 && message.secret == listener->secret) {
		err = take_message(listener, client, &message, file);
		if (channel_has_answer(message.header.kind))
			send(client->fd, "", 1, MSG_NOSIGNAL);
	} else if (bytes >= 0 || (errno != EAGAIN && errno != ECONNRESET)) {
		err = drop_client(listener, client);
	}
	if (file >= 0)
		close(file);
	return err;
}

static int accept_client(struct shim_listener *listener)
{
	int fd = accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC), ret;
	struct shim_client *client;
	uint32_t process;

	if (fd < 0 && (errno == EAGAIN || errno == ECONNABORTED))
		return 0;
	if (fd < 0) {
		epoll_ctl(listener->epoll_fd, EPOLL_CTL_DEL, listener->socket, NULL);
		close(listener->socket);
		listener->socket = -1;
		return report_unnamed_code(
			listener, "the recorder ran out of files, ",
			"so it knows nothing of later processes; raise 'ulimit -n'");
	}
	process = ++listener->process_count;
	ret = map_add(&listener->clients, &process, sizeof(process), sizeof(*client), &client);
	if (ret < 0) {
		close(fd);
		return ret;
	}
	*client = (struct shim_client){ .fd = fd, .process = process };
	return watch_socket(listener, fd, client) ? drop_client(listener, client) : 0;
}

static int take_messages(struct shim_listener *listener, int limit)
{
	struct epoll_event ready;
	int err = 0;

	while (!err && limit-- && epoll_wait(listener->epoll_fd, &ready, 1, 0) > 0) {
		if (ready.data.ptr)
			err = receive_message(listener, ready.data.ptr);
		else
			err = accept_client(listener);
	}
	return err;
}

int shim_listener_service(struct shim_listener *listener)
{
	int err;

	if (!listener->listening)
		return 0;
	/* Pending unloads need no flush at the end: their modules may as well stay loaded. */
	if (context_of(listener)->stopping)
		return take_messages(listener, FINAL_SERVICE_MESSAGES);
	if (poller_is_ready(context_of(listener)->poller, &listener->watch)) {
		err = take_messages(listener, SERVICE_MESSAGES);
		if (err)
			return err;
	}
	if (gputap_clock_ns() < shim_listener_deadline(listener))
		return 0;
	return flush_sources(listener, NULL);
}

uint64_t shim_listener_deadline(const struct shim_listener *listener)
{
	if (!vector_count(&listener->pending_unloads) || context_of(listener)->stopping)
		return NO_DEADLINE;
	return listener->flush_due_ns;
}

void shim_listener_hang_up(struct shim_listener *listener)
{
	if (!listener->listening)
		return;
	listener->listening = false;
	poller_remove(context_of(listener)->poller, &listener->watch);
	map_free(&listener->clients, close_client);
	if (listener->socket >= 0)
		close(listener->socket);
	if (listener->epoll_fd >= 0)
		close(listener->epoll_fd);
	vector_free(&listener->pending_unloads);
	map_free(&listener->reported_causes, NULL);
}

void shim_listener_free(struct shim_listener *listener)
{
	shim_listener_hang_up(listener);
	vector_free_each(&listener->environment);
}
