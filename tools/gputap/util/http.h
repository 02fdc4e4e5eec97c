/* SPDX-License-Identifier: MIT */
/* An HTTP server for one page of metrics. It has a thread of its own, so no client holds up a tap. */
#ifndef GPUTAP_HTTP_H
#define GPUTAP_HTTP_H

#include <stddef.h>

#define HTTP_DEFAULT_HOST "127.0.0.1"
#define HTTP_DEFAULT_PORT "9477"

struct http;

/* http-listen.c. Take the port of @address. Prints its error, and returns an exit status. */
int http_listen(const char *address, int *fd);
/* Such as "http://127.0.0.1:9477", to free(). */
char *http_origin(int fd);

/* It takes over the listening socket. */
struct http *http_open(int fd);
/* Make @text the page, and free it in due course. */
void http_publish(struct http *http, char *text, size_t bytes);
/* Begin to answer, once there is a page. Prints its error. */
int http_start(struct http *http);
void http_close(struct http *http);

#endif /* GPUTAP_HTTP_H */
