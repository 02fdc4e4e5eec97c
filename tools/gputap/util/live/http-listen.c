// SPDX-License-Identifier: MIT
/* From --listen to a listening socket. */
#include <errno.h>
#include <netdb.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/live/http.h"
#include "util/message.h"

static const char *remedy(int error)
{
	if (error == EADDRINUSE)
		return "; 'ss -ltp' names the program that has it, or choose another with --listen";
	if (error == EACCES)
		return "; choose a port from 1024 on";
	return error == EADDRNOTAVAIL ? "; name an address of this machine" : "";
}

static int bind_and_listen(int fd, const struct addrinfo *info)
{
	const int on = 1;

	if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)))
		return -errno;
	if (bind(fd, info->ai_addr, info->ai_addrlen))
		return -errno;
	return listen(fd, SOMAXCONN) ? -errno : 0;
}

/* Returns the socket, or a negative errno. */
static int listen_on(const struct addrinfo *info)
{
	int fd = socket(info->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), err;

	if (fd < 0)
		return -errno;
	err = bind_and_listen(fd, info);
	if (err) {
		close(fd);
		return err;
	}
	return fd;
}

static int listen_at(const char *host, const char *port, int *fd)
{
	const struct addrinfo hints = { .ai_flags = AI_PASSIVE | AI_NUMERICSERV,
					.ai_socktype = SOCK_STREAM };
	struct addrinfo *list;
	int result = getaddrinfo(*host ? host : NULL, port, &hints, &list);

	if (result) {
		print_error("cannot listen on '%s': %s", host, gai_strerror(result));
		return EXIT_FAILURE;
	}
	*fd = listen_on(list);
	freeaddrinfo(list);
	if (*fd < 0)
		print_error("cannot listen on port %s of %s: %s%s", port,
			    *host ? host : "this machine", strerror(-*fd), remedy(-*fd));
	return *fd < 0 ? EXIT_FAILURE : 0;
}

static bool is_port(const char *text)
{
	return *text && !text[strspn(text, "0123456789")] && strtoul(text, NULL, 10) <= UINT16_MAX;
}

int http_listen(const char *address, int *fd)
{
	const char *colon = strrchr(address, ':'), *port = colon ? colon + 1 : address;
	const bool bracket = *address == '[';
	char *host;
	int status;

	if (!is_port(port) ||
	    (bracket ? !colon || colon[-1] != ']' : strchr(address, ':') != colon))
		return usage_error(
			"--listen takes PORT, HOST:PORT, [IPV6]:PORT or :PORT, with a port up to 65535, and not '%s'",
			address);
	host = xalloc(colon ? strndup(address + bracket, colon - address - 2 * bracket) :
			      strdup(HTTP_DEFAULT_HOST));
	status = listen_at(host, port, fd);
	free(host);
	return status;
}

char *http_origin(int fd)
{
	char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
	struct sockaddr_storage address = {};
	socklen_t bytes = sizeof(address);

	if (!getsockname(fd, (struct sockaddr *)&address, &bytes))
		getnameinfo((struct sockaddr *)&address, bytes, host, sizeof(host), port,
			    sizeof(port), NI_NUMERICHOST | NI_NUMERICSERV);
	return xasprintf(address.ss_family == AF_INET6 ? "http://[%s]:%s" : "http://%s:%s", host,
			 port);
}
