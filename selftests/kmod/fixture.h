/* SPDX-License-Identifier: MIT */
/*
 * The fixture of every test: both units are idle before it. Afterwards, even after a crash, the
 * guest is put back as it was, and the module must have let go of everything.
 */
#ifndef SELFTESTS_KMOD_FIXTURE_H
#define SELFTESTS_KMOD_FIXTURE_H

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>

#include "client.h"
#include "common/harness.h"
#include "footprint.h"
#include "module.h"

/* The records of a burst. */
#define BURST(per_core) ((uint64_t)(per_core)*CORES)

/* The client got exactly so many records, numbered from 0 with no gap. */
#define EXPECT_COMPLETE(who, count)                 \
	do {                                        \
		struct client *c_ = (who);          \
		EXPECT_EQ(count, client_drain(c_)); \
		EXPECT_EQ(0, c_->tally.gaps);       \
		EXPECT_EQ(0, c_->tally.bad);        \
		EXPECT_EQ(0, c_->lost);             \
	} while (0)

/* The stream has ended in this way, and says so to poll(). */
#define EXPECT_ENDED(who, end_state, end_error)                            \
	do {                                                               \
		struct client *e_ = (who);                                 \
		EXPECT_TRUE(eventually(poll_events(e_->fd, 0) & POLLHUP)); \
		EXPECT_EQ(end_state, client_state(e_));                    \
		EXPECT_EQ(end_error, e_->header->error);                   \
	} while (0)

/* Publishes a stream and starts its first reader. */
static inline void begin(struct client *client, unsigned int unit, struct shape shape)
{
	must(client_publish(client, unit, shape));
	must(client_start(client, 0));
}

static inline void join_and_start(struct client *client, unsigned int unit)
{
	must(client_join(client, unit));
	must(client_start(client, 0));
}

/* A child that has begun a stream, and is stopped. */
static inline pid_t fork_publisher(unsigned int unit, struct shape shape)
{
	pid_t child = fork_child();
	struct client client;

	if (!child) {
		begin(&client, unit, shape);
		raise(SIGSTOP);
		_exit(0);
	}
	must(await_stop(child) ? 0 : -ECHILD);
	return child;
}

FIXTURE(ring)
{
	long long paranoid;
};

FIXTURE_SETUP(ring)
{
	self->paranoid = read_field(driver->paranoid, "");
	units_idle();
}

FIXTURE_TEARDOWN_PARENT(ring)
{
	if (access(PARAMETERS, F_OK))
		must(module_load());
	EXPECT_TRUE(eventually(module_idle()));
	EXPECT_TRUE(eventually(!rmdir(CGROUP) || errno == ENOENT));

	EXPECT_EQ(0, write_text(PARAMETERS "donor", "/bin/true"));
	EXPECT_EQ(0, write_number(PARAMETERS "group", -1));
	EXPECT_EQ(0, write_number(PARAMETERS "max_ring_mib", 1024));
	EXPECT_EQ(0, write_number(PARAMETERS "max_total_mib", 4096));
	EXPECT_EQ(0, write_number(driver->paranoid, self->paranoid));
	units_restore();
}

#endif
