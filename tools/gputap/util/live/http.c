// SPDX-License-Identifier: MIT
/* Serves the latest page at /metrics with libevent, and limits the number of clients. */
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <linux/capability.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/live/http.h"
#include "util/message.h"

#define MAX_REQUEST_BYTES 8192
#define TIMEOUT_SECONDS 30
/* Well below the usual limit of 1,024 files. */
#define MAX_CLIENTS 512
#define HTTP_METHOD_NOT_ALLOWED 405

/* Replies share a page, so a slow client costs no copy. */
struct page {
	unsigned int users;
	char *text;
	size_t bytes;
};

struct server {
	int listen_fd;
	int page_fd;
	struct event_base *base;
	struct evhttp *http;
	struct page *page; /* NULL until the first has come */
};

static void release_page(const void *text __attribute__((unused)),
			 size_t bytes __attribute__((unused)), void *context)
{
	struct page *page = context;

	if (page && !--page->users) {
		free(page->text);
		free(page);
	}
}

static void add_page(struct page *page, struct evbuffer *body)
{
	page->users++;
	if (evbuffer_add_reference(body, page->text, page->bytes, release_page, page))
		exit_out_of_memory();
}

static void answer(struct evhttp_request *request, void *context)
{
	const struct server *server = context;
	const char *path = evhttp_uri_get_path(evhttp_request_get_evhttp_uri(request));
	const enum evhttp_cmd_type method = evhttp_request_get_command(request);
	struct evkeyvalq *headers = evhttp_request_get_output_headers(request);

	if (method != EVHTTP_REQ_GET && method != EVHTTP_REQ_HEAD) {
		evhttp_add_header(headers, "Allow", "GET, HEAD");
		evhttp_send_reply(request, HTTP_METHOD_NOT_ALLOWED, NULL, NULL);
	} else if (!path || strcmp(path, "/metrics") != 0) {
		evhttp_send_error(request, HTTP_NOTFOUND, "Not Found; try /metrics");
	} else {
		evhttp_add_header(headers, "Content-Type",
				  "text/plain; version=0.0.4; charset=utf-8");
		if (method == EVHTTP_REQ_GET)
			add_page(server->page, evhttp_request_get_output_buffer(request));
		evhttp_send_reply(request, HTTP_OK, NULL, NULL);
	}
}

struct client_count {
	const struct server *server;
	unsigned int readers, writers; /* the events that wait to read, and to write */
	bool hang_up; /* also disconnect each client */
};

/*
 * A client that is being answered has an event for each direction, and any other has one. Counting
 * the directions apart keeps a client from being counted twice.
 */
static int visit_client(const struct event_base *base __attribute__((unused)),
			const struct event *event, void *context)
{
	struct client_count *count = context;

	if (event_get_fd(event) == count->server->listen_fd ||
	    event_get_fd(event) == count->server->page_fd)
		return 0;
	count->readers += !!(event_get_events(event) & EV_READ);
	count->writers += !!(event_get_events(event) & EV_WRITE);
	if (count->hang_up)
		shutdown(event_get_fd(event), SHUT_RDWR);
	return 0;
}

/* At the limit, the old clients are dropped, so that idle ones cannot keep a scrape out. */
static struct bufferevent *accept_client(struct event_base *base, void *context)
{
	struct client_count count = { .server = context };
	struct bufferevent *client = xalloc(bufferevent_socket_new(base, -1, 0));

	event_base_foreach_event(base, visit_client, &count);
	count.hang_up = count.readers > MAX_CLIENTS || count.writers > MAX_CLIENTS;
	if (count.hang_up)
		event_base_foreach_event(base, visit_client, &count);
	bufferevent_setwatermark(client, EV_READ, 0, 2 * MAX_REQUEST_BYTES);
	return client;
}

/* Each page ends with a null byte. */
static void receive_pages(struct bufferevent *pages, void *context)
{
	struct server *server = context;
	size_t bytes;
	char *text;

	while ((text = evbuffer_readln(bufferevent_get_input(pages), &bytes, EVBUFFER_EOL_NUL))) {
		if (!server->page)
			xalloc(evhttp_accept_socket_with_handle(server->http, server->listen_fd));
		release_page(NULL, 0, server->page);
		server->page = xalloc(malloc(sizeof(*server->page)));
		*server->page = (struct page){ 1, text, bytes };
	}
}

static void end_with_parent(struct bufferevent *pages __attribute__((unused)),
			    short what __attribute__((unused)),
			    void *context __attribute__((unused)))
{
	_exit(EXIT_SUCCESS);
}

static int drop_capabilities(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};

	return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) || syscall(SYS_capset, &header, none);
}

static _Noreturn void run_server(int listen_fd, int page_fd)
{
	struct server server = { .listen_fd = listen_fd, .page_fd = page_fd };
	struct bufferevent *pages;

	if (drop_capabilities()) {
		print_error("the HTTP server cannot drop its capabilities: %s", strerror(errno));
		_exit(EXIT_FAILURE);
	}
	/* These can reach the whole process group. The parent decides when the service ends. */
	signal(SIGHUP, SIG_IGN);
	signal(SIGINT, SIG_IGN);
	signal(SIGTERM, SIG_IGN);
	/* A client may hang up before it has its answer. */
	signal(SIGPIPE, SIG_IGN);

	server.base = xalloc(event_base_new());
	server.http = xalloc(evhttp_new(server.base));
	evhttp_set_max_headers_size(server.http, MAX_REQUEST_BYTES);
	evhttp_set_max_body_size(server.http, MAX_REQUEST_BYTES);
	evhttp_set_timeout(server.http, TIMEOUT_SECONDS);
	/* Otherwise libevent would answer an unknown method with a 5xx. */
	evhttp_set_allowed_methods(server.http, UINT16_MAX);
	evhttp_set_bevcb(server.http, accept_client, &server);
	evhttp_set_gencb(server.http, answer, &server);

	pages = xalloc(bufferevent_socket_new(server.base, page_fd, 0));
	bufferevent_setcb(pages, receive_pages, NULL, end_with_parent, &server);
	bufferevent_enable(pages, EV_READ);
	event_base_dispatch(server.base);
	_exit(EXIT_FAILURE);
}

static int fail_to_start(void)
{
	const int err = -errno;

	print_error("cannot start the HTTP server: %s", strerror(-err));
	return err;
}

int http_start(struct http *http, int listen_fd)
{
	int ends[2], err = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
		err = fail_to_start();
		close(listen_fd);
		return err;
	}
	*http = (struct http){ .pid = fork(), .page_fd = ends[0] };
	if (http->pid < 0)
		err = fail_to_start();
	if (http->pid <= 0)
		close(ends[0]);
	if (!http->pid)
		run_server(listen_fd, ends[1]);
	close(ends[1]);
	close(listen_fd);
	return err;
}

int http_publish(const struct http *http, const char *text)
{
	const char *end = text + strlen(text) + 1;

	while (text < end) {
		ssize_t sent =
			TEMP_FAILURE_RETRY(send(http->page_fd, text, end - text, MSG_NOSIGNAL));

		if (sent < 0) {
			print_error("the HTTP server has ended");
			return -EPIPE;
		}
		text += sent;
	}
	return 0;
}

void http_stop(const struct http *http)
{
	close(http->page_fd);
	TEMP_FAILURE_RETRY(waitpid(http->pid, NULL, 0));
}
