/* SPDX-License-Identifier: MIT */
/* The two ways in which drivers tell how long a client has run. */
#ifndef GPUTAP_DRIVER_CLIENTS_USAGE_H
#define GPUTAP_DRIVER_CLIENTS_USAGE_H

#include <gputap.h>
#include <stdbool.h>
#include <sys/types.h>

/* A tick is one of the GPU's clock on xe, and a nanosecond on i915, as in the driver's PMU. */
struct client_usage {
	uint64_t id; /* later clients have higher ones */
	uint64_t busy_ticks; /* since it was opened, on all engines together */
	uint64_t clock_ticks; /* the present time on xe; 0 on i915 */
	pid_t pid; /* 0 if it is unknown */
};

/* Returns 0 to go on, or a negative errno. */
typedef int (*client_usage_fn)(const struct client_usage *usage, void *context);

/* Reads the text of /proc/PID/fdinfo/FD. False unless it has the times of a client of that GPU. */
bool usage_parse_fdinfo(const char *text, const struct gputap_address *address,
			struct client_usage *usage);
bool usage_read_fdinfo(pid_t pid, int fd, const struct gputap_address *address,
		       struct client_usage *usage);

/*
 * Intel's out-of-tree i915 has a @folder in sysfs in place of fdinfo. Its PIDs are those of the
 * first PID namespace, and are left out unless @with_pids.
 */
int usage_walk_sysfs(const char *folder, bool with_pids, client_usage_fn fn, void *context);

#endif /* GPUTAP_DRIVER_CLIENTS_USAGE_H */
