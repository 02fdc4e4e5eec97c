/* SPDX-License-Identifier: MIT */
/*
 * An HTTP server for one page of metrics. It is a process of its own with no capabilities. So no
 * client delays sampling, and none talks to a process that has the right to sample.
 */
#ifndef GPUTAP_HTTP_H
#define GPUTAP_HTTP_H

#include <sys/types.h>

#define HTTP_DEFAULT_HOST "127.0.0.1"
#define HTTP_DEFAULT_PORT "9477"

struct http {
	pid_t pid;
	int page_fd; /* the socket that takes pages to the server */
};

/* Opens a listening socket at @address, the value of --listen. Returns an exit status. */
int http_listen(const char *address, int *fd);
/* The URL of the socket @fd, such as "http://127.0.0.1:9477"; to free(). */
char *http_origin(int fd);

/* The server takes over @listen_fd, and answers once it has a page. These two print their errors. */
int http_start(struct http *http, int listen_fd);
int http_publish(const struct http *http, const char *text);
void http_stop(const struct http *http);

#endif /* GPUTAP_HTTP_H */
