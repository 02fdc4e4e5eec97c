// SPDX-License-Identifier: MIT
/*
 * Who the recorder says was busy, on stock xe. Workers hold an engine for a time that they measure
 * themselves. The recorder runs only when a test dispatches it, so a test decides what happens
 * between two of its readings.
 */
#include <gputap-capture.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "common/guest.h"
#include "common/harness.h"
#include "vm/queue.h"

#define GPU0 "0000:00:02.0"
#define PARANOID "/proc/sys/kernel/perf_event_paranoid"
#define PERF_FILE "anon_inode:[perf_event]"
#define MAX_PROCESSES 16
#define SPIN_MS 40

#define MI_STORE_DWORD (0x20U << 23 | 2)
#define STARTED 0x100
#define RELEASED 0x104

enum order {
	SPIN,
	SPIN_AND_EXIT,
	HAND_TO_CHILD,
};

/* In shared memory. */
struct worker {
	pid_t pid;
	enum order order;
	uint64_t least_ns, most_ns; /* of its last spin */
};

/* What the events have said since the last forget(). */
struct seen {
	pid_t pids[MAX_PROCESSES];
	uint64_t busy_ns[MAX_PROCESSES];
	uint64_t unnamed_ns, last_ns, watched_until_ns;
	unsigned int events, watched, breaks;
};

static void spin(struct worker *worker, struct queue *queue)
{
	uint32_t *words = (uint32_t *)queue->memory;
	const uint64_t submit_ns = now_ns();
	uint64_t start_ns;

	words[0] = MI_STORE_DWORD;
	words[1] = (uint32_t)(QUEUE_ADDRESS + STARTED);
	words[2] = QUEUE_ADDRESS >> 32;
	words[3] = 1;
	*queue_emit_wait(words + 4, RELEASED) = MI_BATCH_BUFFER_END;
	words[STARTED / 4] = 0;
	words[RELEASED / 4] = 0;
	must(queue_submit(queue, 0));
	while (!__atomic_load_n(&words[STARTED / 4], __ATOMIC_ACQUIRE))
		sleep_ms(1);
	start_ns = now_ns();
	sleep_ms(SPIN_MS);
	worker->least_ns = now_ns() - start_ns;
	__atomic_store_n(&words[RELEASED / 4], 1, __ATOMIC_RELEASE);
	must(queue_wait(queue));
	worker->most_ns = now_ns() - submit_ns;
}

/* Root works on the render engine, and another user on the compute engine. */
static void work(struct worker *worker, unsigned int gpu, uid_t user)
{
	struct queue queue;

	closefrom(STDERR_FILENO + 1);
	/* With the recorder's command name, it would be taken for another recorder. */
	must(or_errno(prctl(PR_SET_NAME, "worker")));
	must(or_errno(setresuid(0, 0, 0)));
	must(queue_open(&queue, gpu, user == NOBODY ? QUEUE_COMPUTE : QUEUE_RENDER));
	must(or_errno(dup(queue.fd)));
	if (user) {
		become(user, -1);
		must(or_errno(prctl(PR_SET_DUMPABLE, 1)));
	}
	for (;;) {
		raise(SIGSTOP);
		if (worker->order == HAND_TO_CHILD) {
			const pid_t child = must(or_errno(fork()));

			if (!child)
				continue;
			worker->pid = child;
			_exit(0);
		}
		spin(worker, &queue);
		if (worker->order == SPIN_AND_EXIT)
			_exit(0);
	}
}

static int on_event(void *context, const struct gputap_event *event)
{
	struct seen *seen = context;

	if (event->process >= MAX_PROCESSES)
		return -E2BIG;
	if (event->kind == GPUTAP_EVENT_PROCESS)
		seen->pids[event->process] = (pid_t)event->number;
	if (event->kind != GPUTAP_EVENT_BUSY && event->kind != GPUTAP_EVENT_WATCHED)
		return 0;
	seen->events++;
	seen->last_ns = event->to_ns;
	if (event->kind == GPUTAP_EVENT_BUSY) {
		seen->busy_ns[event->process] += event->number;
		return seen->pids[event->process] ? 0 : -ESRCH;
	}
	seen->watched++;
	seen->unnamed_ns += event->number;
	seen->breaks += seen->watched_until_ns && seen->watched_until_ns != event->from_ns;
	seen->watched_until_ns = event->to_ns;
	return strcmp(event->device.text, GPU0) ? -ENODEV : 0;
}

static void forget(struct seen *seen)
{
	memset(seen->busy_ns, 0, sizeof(seen->busy_ns));
	seen->unnamed_ns = 0;
	seen->events = 0;
	seen->watched = 0;
}

static uint64_t busy_ns(const struct seen *seen, pid_t pid)
{
	uint64_t sum = 0;
	int i;

	for (i = 0; i < MAX_PROCESSES; i++)
		if (seen->pids[i] == pid || !pid)
			sum += seen->busy_ns[i];
	return sum;
}

FIXTURE(watch)
{
	struct gputap_recorder_consumer consumer;
	struct gputap_recorder_opts opts;
	struct gputap_recorder *recorder;
	struct seen seen;
	struct worker *workers;
	size_t worker_count;
	long long paranoid;
	char node[MODEL_NAME_BYTES];
	mode_t node_mode;
};

typedef FIXTURE_DATA(watch) watch_t;

FIXTURE_SETUP(watch)
{
	struct stat node;

	self->consumer = (struct gputap_recorder_consumer){ .size = sizeof(self->consumer),
							    .context = &self->seen,
							    .event = on_event };
	self->opts = (struct gputap_recorder_opts){ .size = sizeof(self->opts),
						    .devices = GPU0,
						    .flags = GPUTAP_RECORDER_NO_CAPTURE,
						    .ring_bytes = 16 * MIB,
						    .consumer = &self->consumer };
	self->workers = shared_memory(MAX_PROCESSES * sizeof(*self->workers));
	self->paranoid = read_field(PARANOID, "");
	must(model_get_render_node(0, self->node));
	must(or_errno(stat(self->node, &node)));
	self->node_mode = node.st_mode;
	must(or_errno(prctl(PR_SET_CHILD_SUBREAPER, 1)));
	must(model_set_rate(0, 800));
}

FIXTURE_TEARDOWN(watch)
{
	must(or_errno(setresuid(0, 0, 0)));
	gputap_recorder_close(self->recorder);
	while (self->worker_count--)
		if (self->workers[self->worker_count].order != SPIN_AND_EXIT)
			kill_child(self->workers[self->worker_count].pid);
	must(write_number(PARANOID, self->paranoid));
	must(or_errno(chmod(self->node, self->node_mode)));
	must(model_reset(0));
}

static struct worker *hire(watch_t *self, unsigned int gpu, uid_t user)
{
	struct worker *worker = &self->workers[self->worker_count++];
	const pid_t pid = fork_child();

	if (!pid)
		work(worker, gpu, user);
	worker->pid = pid;
	must(await_stop(pid) ? 0 : -ECHILD);
	return worker;
}

static void give(struct worker *worker, enum order order)
{
	const pid_t pid = worker->pid;

	worker->order = order;
	must(or_errno(kill(pid, SIGCONT)));
	if (order != SPIN)
		must(reap(pid) ? -ECHILD : 0);
	if (order != SPIN_AND_EXIT)
		must(await_stop(worker->pid) ? 0 : -ECHILD);
}

/* Keeps root as the saved user, for the teardown. */
static void keep_only_perfmon(watch_t *self, int paranoid)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	must(write_number(PARANOID, paranoid));
	must(or_errno(chmod(self->node, 0666)));
	must(or_errno(setresgid(NOBODY, NOBODY, 0)));
	must(or_errno(setresuid(NOBODY, NOBODY, 0)));
	must(or_errno(syscall(SYS_capget, &header, sets)));
	sets[CAP_TO_INDEX(CAP_PERFMON)].effective = CAP_TO_MASK(CAP_PERFMON);
	must(or_errno(syscall(SYS_capset, &header, sets)));
}

static void hide_debugfs(void)
{
	must(or_errno(unshare(CLONE_NEWNS)));
	must(or_errno(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL)));
	must(or_errno(mount("none", "/sys/kernel/debug", "tmpfs", 0, NULL)));
}

static void start(watch_t *self)
{
	must(gputap_recorder_open(&self->opts, &self->recorder));
	must(gputap_recorder_start(self->recorder, -1));
	while (gputap_recorder_info(self->recorder)->state != GPUTAP_RECORDER_RUNNING)
		must(gputap_recorder_dispatch(self->recorder, -1));
}

/* Lets the recorder run until it has told of the time up to now. */
static bool catch_up(watch_t *self)
{
	const uint64_t until_ns = now_ns();

	return eventually(must(gputap_recorder_dispatch(self->recorder, 100)) &&
			  self->seen.last_ns > until_ns);
}

static void stop(watch_t *self)
{
	gputap_recorder_stop(self->recorder);
	while (must(gputap_recorder_dispatch(self->recorder, -1)))
		;
}

/* The margins are for the recorder's measure of the GPU's clock. */
#define EXPECT_SPIN(worker, ns)                           \
	do {                                              \
		EXPECT_LE((worker)->least_ns / 2, ns);    \
		EXPECT_GE((worker)->most_ns * 3 / 2, ns); \
	} while (0)

static void check_root_names_everyone(struct __test_metadata *_metadata, watch_t *self)
{
	struct worker *early = hire(self, 0, 0), *elsewhere = hire(self, 1, 0), *late;
	struct seen *seen = &self->seen;

	give(early, SPIN);
	start(self);
	ASSERT_TRUE(catch_up(self));
	EXPECT_EQ(0, busy_ns(seen, 0));

	late = hire(self, 0, NOBODY);
	give(early, SPIN);
	give(late, SPIN);
	give(elsewhere, SPIN);
	ASSERT_TRUE(catch_up(self));
	EXPECT_SPIN(early, busy_ns(seen, early->pid));
	EXPECT_SPIN(late, busy_ns(seen, late->pid));
	EXPECT_EQ(busy_ns(seen, 0), busy_ns(seen, early->pid) + busy_ns(seen, late->pid));
	EXPECT_EQ(0, seen->unnamed_ns);
	EXPECT_EQ(0, seen->breaks);
}

TEST_F(watch, root_names_everyone)
{
	check_root_names_everyone(_metadata, self);
}

TEST_F(watch, root_names_everyone_without_debugfs)
{
	hide_debugfs();
	check_root_names_everyone(_metadata, self);
}

TEST_F(watch, a_client_that_ends_keeps_its_last_work_up_to_the_stop)
{
	struct worker *worker = hire(self, 0, 0);

	start(self);
	ASSERT_TRUE(catch_up(self));
	give(worker, SPIN_AND_EXIT);
	stop(self);
	EXPECT_SPIN(worker, busy_ns(&self->seen, worker->pid));
	EXPECT_EQ(busy_ns(&self->seen, 0), busy_ns(&self->seen, worker->pid));
	EXPECT_EQ(0, self->seen.unnamed_ns);
	EXPECT_EQ(0, count_open(PERF_FILE));
}

TEST_F(watch, a_client_that_came_and_went_is_not_taken_for_one_that_ended)
{
	struct worker *known = hire(self, 0, 0), *visitor;

	start(self);
	visitor = hire(self, 0, 0);
	give(visitor, SPIN_AND_EXIT);
	give(known, SPIN_AND_EXIT);
	ASSERT_TRUE(catch_up(self));
	EXPECT_LE(visitor->least_ns / 2, self->seen.unnamed_ns);
	EXPECT_LE(known->least_ns / 2, busy_ns(&self->seen, known->pid));
}

TEST_F(watch, a_client_is_followed_into_a_child)
{
	struct worker *worker = hire(self, 0, 0);

	give(worker, SPIN);
	start(self);
	give(worker, HAND_TO_CHILD);
	give(worker, SPIN);
	ASSERT_TRUE(catch_up(self));
	EXPECT_SPIN(worker, busy_ns(&self->seen, worker->pid));
	EXPECT_EQ(busy_ns(&self->seen, 0), busy_ns(&self->seen, worker->pid));
	EXPECT_EQ(0, self->seen.unnamed_ns);
}

TEST_F(watch, with_perfmon_other_users_are_unnamed)
{
	struct worker *own = hire(self, 0, NOBODY), *stranger = hire(self, 0, 0);
	struct seen *seen = &self->seen;

	keep_only_perfmon(self, 2);
	start(self);
	give(own, SPIN);
	ASSERT_TRUE(catch_up(self));
	EXPECT_SPIN(own, busy_ns(seen, own->pid));
	EXPECT_LT(0, seen->watched);
	EXPECT_EQ(0, seen->unnamed_ns);

	forget(seen);
	must(or_errno(seteuid(0)));
	give(stranger, SPIN);
	keep_only_perfmon(self, 2);
	ASSERT_TRUE(catch_up(self));
	EXPECT_SPIN(stranger, seen->unnamed_ns);
	EXPECT_EQ(0, busy_ns(seen, 0));

	/* Nothing shows that the stranger was idle, so the last work may be either's. */
	forget(seen);
	give(own, SPIN_AND_EXIT);
	ASSERT_TRUE(catch_up(self));
	EXPECT_SPIN(own, busy_ns(seen, own->pid));
	EXPECT_SPIN(own, seen->unnamed_ns);
}

TEST_F(watch, with_no_sight_of_others_nothing_is_called_watched)
{
	struct worker *own = hire(self, 0, NOBODY);

	keep_only_perfmon(self, 3);
	start(self);
	give(own, SPIN);
	stop(self);
	EXPECT_SPIN(own, busy_ns(&self->seen, own->pid));
	EXPECT_EQ(0, self->seen.watched);
}

TEST_F(watch, nothing_is_read_while_no_records_come)
{
	struct worker *worker = hire(self, 0, 0);
	int i;

	must(model_set_rate(0, 0));
	start(self);
	give(worker, SPIN);
	for (i = 0; i < 3; i++)
		must(gputap_recorder_dispatch(self->recorder, QUIET_MS));
	EXPECT_EQ(0, self->seen.events);
	must(model_burst(0, 1));
	ASSERT_TRUE(catch_up(self));
	EXPECT_SPIN(worker, busy_ns(&self->seen, worker->pid));
}

/* An open counter keeps the GPU awake. */
TEST_F(watch, counters_are_open_only_beside_a_stream_whose_events_are_wanted)
{
	start(self);
	EXPECT_EQ(4, count_open(PERF_FILE));
	gputap_recorder_close(self->recorder);

	self->opts.delay_ns = 3600 * NS_PER_S;
	start(self);
	EXPECT_EQ(0, count_open(PERF_FILE));
	gputap_recorder_close(self->recorder);

	self->opts.delay_ns = 0;
	self->consumer.event = NULL;
	start(self);
	EXPECT_EQ(0, count_open(PERF_FILE));
}

TEST_HARNESS_MAIN
