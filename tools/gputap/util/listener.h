/* SPDX-License-Identifier: MIT */
/* The recorder's end of the shim. A function that fails has printed the cause. */
#ifndef GPUTAP_LISTENER_H
#define GPUTAP_LISTENER_H

#include <gputap-capture.h>
#include <jansson.h>

#include "util/session.h"

struct connection;

/* Zero it to begin. */
struct listener {
	struct session *session;
	struct gputap_writer *writer;
	int fd; /* readable when there is something to take */
	int socket;
	uint64_t secret;
	struct connection *connections;
	uint32_t processes, modules;
	struct gputap_event *unloads; /* that wait for the next cut */
	size_t unload_count;
	uint64_t cut_due_ns;
	json_t *causes; /* the shims' notes so far, as keys */
	char **environment; /* for the command */
};

/* Listen, and give the session the command's environment. With no shim, a note says why. */
int listener_open(struct listener *listener, struct session *session, struct gputap_writer *writer);
/* Put what has come into the capture. */
int listener_take(struct listener *listener);
/* When to call listener_take() even if nothing has come; IO_NEVER if there is no need. */
uint64_t listener_deadline(const struct listener *listener);
/* The programs go on unobserved. */
void listener_close(struct listener *listener);

/* listener-environment.c. NULL, with a text to free() in @problem, if the shim cannot be used. */
char **listener_environment(char *const *user, uint64_t name, uint64_t secret, char **problem);
void listener_free_environment(char **environment);

#endif /* GPUTAP_LISTENER_H */
