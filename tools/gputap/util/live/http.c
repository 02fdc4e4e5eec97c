// SPDX-License-Identifier: MIT
/* Serves the latest page at /metrics with libevent, and limits the number of clients. */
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
#include "util/live/http.h"
#include "util/message.h"

#define MAX_REQUEST_BYTES 8192
#define TIMEOUT_SECONDS 30
/* Below the usual limit of 1,024 files, since the recorder needs some too. */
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

static void release_page(const void *text __attribute__((unused)),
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
	release_page(NULL, 0, old);
}

static void add_page(struct http *http, struct evbuffer *body)
{
	struct page *page;

	pthread_mutex_lock(&http->lock);
	page = http->page;
	page->users++;
	pthread_mutex_unlock(&http->lock);
	if (evbuffer_add_reference(body, page->text, page->bytes, release_page, page))
		exit_out_of_memory();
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

struct client_count {
	int listen_fd;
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

	if (event_get_fd(event) == count->listen_fd)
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
	struct client_count count = { .listen_fd = ((struct http *)context)->listen_fd };
	struct bufferevent *client = xalloc(bufferevent_socket_new(base, -1, 0));

	event_base_foreach_event(base, visit_client, &count);
	count.hang_up = count.readers > MAX_CLIENTS || count.writers > MAX_CLIENTS;
	if (count.hang_up)
		event_base_foreach_event(base, visit_client, &count);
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
	/* Otherwise libevent would answer an unknown method with a 5xx. */
	evhttp_set_allowed_methods(http->server, UINT16_MAX);
	evhttp_set_bevcb(http->server, accept_client, http);
	evhttp_set_gencb(http->server, answer, http);
	xalloc(evhttp_accept_socket_with_handle(http->server, fd));
	return http;
}

static void *run_loop(void *base)
{
	event_base_dispatch(base);
	return NULL;
}

static int start_thread(struct http *http)
{
	http->stop_fd = eventfd(0, EFD_CLOEXEC);
	if (http->stop_fd < 0)
		return -errno;
	http->stop = xalloc(event_new(http->base, http->stop_fd, EV_READ, leave_loop, http->base));
	if (event_add(http->stop, NULL))
		return -errno;
	return -pthread_create(&http->thread, NULL, run_loop, http->base);
}

int http_start(struct http *http)
{
	int err = start_thread(http);

	http->running = !err;
	if (err)
		print_error("cannot start the server: %s", strerror(-err));
	return err;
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
	release_page(NULL, 0, http->page);
	free(http);
}
