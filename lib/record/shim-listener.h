/* SPDX-License-Identifier: MIT */
/* The recorder's end of the channel to the shim, which tells of a program's code and phases. */
#ifndef GPUTAP_RECORD_SHIM_LISTENER_H
#define GPUTAP_RECORD_SHIM_LISTENER_H

#include "base/map.h"
#include "record/source-list.h"

/* A zeroed listener is not listening. Every function accepts it, and then does nothing. */
struct shim_listener {
	const struct source_list *sources;
	bool listening;
	int epoll_fd; /* has the socket and the clients */
	struct watch watch; /* of epoll_fd */
	int socket;
	uint64_t secret; /* which each message must bring */
	struct map clients; /* from a process's number to its struct shim_client */
	uint32_t process_count; /* so far; the capture numbers processes and modules from 1 */
	uint32_t module_count;
	struct vector pending_unloads; /* of struct gputap_event, for the next flush */
	uint64_t flush_due_ns;
	struct map reported_causes; /* the texts of the shims' notes so far, as keys */
	struct vector environment; /* strings, and then NULL; empty if the shim is not used */
};

/* Listens, and makes the environment. If the shim cannot be used, a notice says why. */
int shim_listen(struct shim_listener *listener, const struct source_list *sources);
/* After each wait of the poller: puts what has come into the capture. */
int shim_listener_service(struct shim_listener *listener);
/* When a service is due even if nothing comes, or NO_DEADLINE. */
uint64_t shim_listener_deadline(const struct shim_listener *listener);
/* The programs go on untraced. The environment stays. */
void shim_listener_hang_up(struct shim_listener *listener);
void shim_listener_free(struct shim_listener *listener);

#endif /* GPUTAP_RECORD_SHIM_LISTENER_H */
