/* SPDX-License-Identifier: MIT */
/* An HTTP server for one page of metrics. It has its own thread, so no client delays sampling. */
#ifndef GPUTAP_HTTP_H
#define GPUTAP_HTTP_H

#include <stddef.h>

#define HTTP_DEFAULT_HOST "127.0.0.1"
#define HTTP_DEFAULT_PORT "9477"

struct http;

/* Opens a listening socket at @address, the value of --listen. Returns an exit status. */
int http_listen(const char *address, int *fd);
/* The URL of the socket @fd, such as "http://127.0.0.1:9477"; to free(). */
char *http_origin(int fd);

/* The server takes over the listening socket @fd. */
struct http *http_open(int fd);
/* Makes @text the page. The server frees it once it is replaced and no reply uses it. */
void http_publish(struct http *http, char *text, size_t bytes);
/* Begins to answer. A page must have been published. Prints its error. */
int http_start(struct http *http);
void http_close(struct http *http);

#endif /* GPUTAP_HTTP_H */
