// SPDX-License-Identifier: MIT
#include <errno.h>
#include <event2/buffer.h>
#include <event2/bufferevent.h>
#include <event2/event.h>
#include <event2/http.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/http.h"
#include "util/message.h"

#define MAX_REQUEST_BYTES 8192
#define TIMEOUT_SECONDS 30
/* Below the usual limit of 1,024 files, which the taps need some of. */
#define MAX_CLIENTS 512
#define HTTP_METHOD_NOT_ALLOWED 405

/* Replies share a page, so a slow client costs no copy. */
struct page {
	atomic_uint users;
	char *text;
	size_t bytes;
};

struct http {
	int listen_fd;
	int stop_fd;
	struct event_base *base;
	struct evhttp *server;
	struct event *stop;
	pthread_t thread;
	bool running;
	pthread_mutex_t lock; /* guards `page` */
	struct page *page;
};

static void drop_page(const void *text __attribute__((unused)),
		      size_t bytes __attribute__((unused)), void *context)
{
	struct page *page = context;

	if (page && !--page->users) {
		free(page->text);
		free(page);
	}
}

void http_publish(struct http *http, char *text, size_t bytes)
{
	struct page *page = xalloc(malloc(sizeof(*page))), *old;

	*page = (struct page){ 1, text, bytes };
	pthread_mutex_lock(&http->lock);
	old = http->page;
	http->page = page;
	pthread_mutex_unlock(&http->lock);
	drop_page(NULL, 0, old);
}

static void add_page(struct http *http, struct evbuffer *body)
{
	struct page *page;

	pthread_mutex_lock(&http->lock);
	page = http->page;
	page->users++;
	pthread_mutex_unlock(&http->lock);
	if (evbuffer_add_reference(body, page->text, page->bytes, drop_page, page))
		xalloc(NULL);
}

static void answer(struct evhttp_request *request, void *http)
{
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
			add_page(http, evhttp_request_get_output_buffer(request));
		evhttp_send_reply(request, HTTP_OK, NULL, NULL);
	}
}

struct census {
	int listen_fd;
	unsigned int readers, writers;
	bool hang_up;
};

/* A client that is being answered is waited for in both directions, and any other in one. */
static int visit_client(const struct event_base *base __attribute__((unused)),
			const struct event *event, void *context)
{
	struct census *census = context;

	if (event_get_fd(event) == census->listen_fd)
		return 0;
	census->readers += !!(event_get_events(event) & EV_READ);
	census->writers += !!(event_get_events(event) & EV_WRITE);
	if (census->hang_up)
		shutdown(event_get_fd(event), SHUT_RDWR);
	return 0;
}

/* To refuse the newcomer would let idle clients keep a scrape out. So the others go. */
static struct bufferevent *admit_client(struct event_base *base, void *context)
{
	struct census census = { .listen_fd = ((struct http *)context)->listen_fd };
	struct bufferevent *client = xalloc(bufferevent_socket_new(base, -1, 0));

	event_base_foreach_event(base, visit_client, &census);
	census.hang_up = census.readers > MAX_CLIENTS || census.writers > MAX_CLIENTS;
	if (census.hang_up)
		event_base_foreach_event(base, visit_client, &census);
	bufferevent_setwatermark(client, EV_READ, 0, 2 * MAX_REQUEST_BYTES);
	return client;
}

static void leave_loop(int fd __attribute__((unused)), short what __attribute__((unused)),
		       void *base)
{
	event_base_loopbreak(base);
}

struct http *http_open(int fd)
{
	struct http *http = xalloc(malloc(sizeof(*http)));

	*http = (struct http){ .listen_fd = fd, .stop_fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER };
	http->base = xalloc(event_base_new());
	http->server = xalloc(evhttp_new(http->base));
	evhttp_set_max_headers_size(http->server, MAX_REQUEST_BYTES);
	evhttp_set_max_body_size(http->server, MAX_REQUEST_BYTES);
	evhttp_set_timeout(http->server, TIMEOUT_SECONDS);
	/* Or the library would answer an unknown method with a 5xx. */
	evhttp_set_allowed_methods(http->server, UINT16_MAX);
	evhttp_set_bevcb(http->server, admit_client, http);
	evhttp_set_gencb(http->server, answer, http);
	xalloc(evhttp_accept_socket_with_handle(http->server, fd));
	return http;
}

static void *run_loop(void *base)
{
	event_base_dispatch(base);
	return NULL;
}

int http_start(struct http *http)
{
	int error;

	http->stop_fd = eventfd(0, EFD_CLOEXEC);
	http->stop = xalloc(event_new(http->base, http->stop_fd, EV_READ, leave_loop, http->base));
	if (http->stop_fd < 0 || event_add(http->stop, NULL))
		error = errno;
	else
		error = pthread_create(&http->thread, NULL, run_loop, http->base);
	http->running = !error;
	if (error)
		print_error("cannot start the server: %s", strerror(error));
	return -error;
}

void http_close(struct http *http)
{
	if (http->running) {
		eventfd_write(http->stop_fd, 1);
		pthread_join(http->thread, NULL);
	}
	if (http->stop)
		event_free(http->stop);
	if (http->stop_fd >= 0)
		close(http->stop_fd);
	evhttp_free(http->server);
	event_base_free(http->base);
	drop_page(NULL, 0, http->page);
	free(http);
}
