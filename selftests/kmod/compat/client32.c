// SPDX-License-Identifier: MIT
/*
 * A 32-bit client that makes every call. It joins the stream of unit 0, whose history must have the
 * hash in its argument, and publishes one on unit 1.
 */
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "kmod/client.h"

#define check(condition) must_at((condition) ? 0 : -EINVAL, #condition, __FILE__, __LINE__)

static void join(uint64_t hash)
{
	int32_t pids[2] = {};
	struct gputap_ioc_list list = { .pids = (uintptr_t)pids, .pid_count = 2 };
	struct client client;

	must(client_join(&client, 0));
	must(client_start(&client, GPUTAP_START_HISTORY));
	check(client_drain(&client) && client.tally.hash == hash);
	must(tap_call(client.fd, GPUTAP_IOC_LIST, &list));
	check(list.pid_count == 2 && pids[0] == getppid() && pids[1] == getpid());
	check(list.head.record == client.tally.records);
	client_close(&client);
}

static void publish(void)
{
	int fd = must(or_errno(eventfd(0, 0)));
	struct client client;

	must(client_publish(&client, 1, tiny));
	check(tap_info().total_bytes == 2 * TINY_RING_BYTES);
	must(client_notify(&client, RECORD, fd));
	must(client_start(&client, 0));
	check(client_feed(&client, 10));
	must(client_flush(&client));
	check(poll_events(fd, 0) == POLLIN && poll_events(client.fd, 0) == POLLIN);
	must(client_stop(&client));

	check(client_drain(&client) == 10ULL * CORES);
	check(client.at.record == client.tally.records && !client.tally.gaps && !client.tally.bad);
	check(!poll_events(client.fd, 0));
	must(client_leave(&client));
	check(client_state(&client) == GPUTAP_STATE_CLOSED);
}

int main(int argc, char **argv)
{
	check(argc == 2 && sizeof(void *) == sizeof(uint32_t));
	join(strtoull(argv[1], NULL, 10));
	publish();
	return 0;
}
