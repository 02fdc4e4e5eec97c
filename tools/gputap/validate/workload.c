// SPDX-License-Identifier: MIT
/* Starts the workload with the shim, asks how far it has got, and ends it. */
#include <extras.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/util.h"
#include "util/alloc.h"
#include "util/files.h"
#include "util/message.h"
#include "util/quantity.h"
#include "validate/workload.h"

/* It has to compile its kernel, and the compiler may lie on a slow file system. */
#define START_TIMEOUT_NS (600 * NSEC_PER_SEC)
/* A launch takes milliseconds, and the drivers end one that hangs within 20 s. */
#define ANSWER_TIMEOUT_NS (60 * NSEC_PER_SEC)
#define EXIT_TIMEOUT_NS (30 * NSEC_PER_SEC)
#define LONGEST_POLL_MS 1000

#define INSTALL_ADVICE                                                                           \
	"install Intel's OpenCL runtime and its loader (on Debian and Ubuntu, intel-opencl-icd " \
	"and ocl-icd-libopencl1; elsewhere, intel-opencl and ocl-icd)"

int workload_init(struct workload *workload, char *const *environment)
{
	*workload = (struct workload){ .environment = environment, .socket = -1 };
	return child_init(&workload->child);
}

static void close_socket(struct workload *workload)
{
	if (workload_runs(workload))
		close(workload->socket);
	workload->socket = -1;
	workload->owes_answer = false;
}

/* Takes over @problem. */
static int give_up(struct workload *workload, char *problem)
{
	workload->problem = problem;
	close_socket(workload);
	return -ECHILD;
}

static char *describe_problem(const struct workload_status *status)
{
	switch (status->problem) {
	case WORKLOAD_NO_LOADER:
		return xstrdup("the workload finds no OpenCL; " INSTALL_ADVICE);
	case WORKLOAD_NO_DEVICE:
		return xstrdup(
			"Intel's OpenCL runtime does not list this GPU; check that you may open its render node and that ZE_AFFINITY_MASK does not hide it, or " INSTALL_ADVICE
			" in a release that knows the GPU");
	default:
		return xasprintf("the workload's call of %.*s gave OpenCL's error %d",
				 (int)sizeof(status->call), status->call, status->error);
	}
}

static int take_answer(struct workload *workload)
{
	struct workload_status status;

	if (recv(workload->socket, &status, sizeof(status), 0) != sizeof(status))
		return give_up(workload, xstrdup("the workload has crashed, or was killed"));
	workload->status = status;
	workload->owes_answer = false;
	return status.problem ? give_up(workload, describe_problem(&status)) : 0;
}

/* Serves whatever happens first, or returns at @end_ns. */
static int serve(struct workload *workload, struct gputap_recorder *recorder, uint64_t end_ns)
{
	enum {
		SIGNALS,
		SOCKET,
		RECORDER
	};
	struct pollfd files[] = {
		[SIGNALS] = { .fd = workload->child.signal_fd, .events = POLLIN },
		[SOCKET] = { .fd = workload->socket, .events = POLLIN },
		[RECORDER] = { .fd = recorder ? gputap_recorder_fd(recorder) : -1,
			       .events = POLLIN },
	};
	const uint64_t now_ns = gputap_clock_ns();
	const uint64_t left_ms = (end_ns - MIN(end_ns, now_ns)) / NSEC_PER_MSEC + 1;
	int ret;

	poll(files, ARRAY_SIZE(files), (int)MIN(left_ms, LONGEST_POLL_MS));
	/* Ctrl-C also reaches the workload, whose end is then no fault. */
	if (files[SIGNALS].revents || files[SOCKET].revents)
		workload->interrupted |= child_take_signals(&workload->child);
	if (workload->interrupted)
		return -EINTR;
	ret = files[SOCKET].revents ? take_answer(workload) : 0;
	if (ret || !files[RECORDER].revents)
		return ret;
	ret = gputap_recorder_dispatch(recorder, 0);
	return MIN(ret, 0);
}

int workload_wait(struct workload *workload, struct gputap_recorder *recorder, uint64_t end_ns)
{
	int err = 0;

	while (!err && gputap_clock_ns() < end_ns)
		err = serve(workload, recorder, end_ns);
	return err;
}

static int await_answer(struct workload *workload, struct gputap_recorder *recorder,
			uint64_t timeout_ns)
{
	const uint64_t end_ns = gputap_clock_ns() + timeout_ns;
	int err = 0;

	workload->owes_answer = true;
	while (!err && workload->owes_answer) {
		if (gputap_clock_ns() > end_ns)
			return give_up(workload, xasprintf("the workload ended no launch in %s",
							   format_time(timeout_ns).text));
		err = serve(workload, recorder, end_ns);
	}
	return err;
}

int workload_ask(struct workload *workload, struct gputap_recorder *recorder)
{
	/* An earlier wait may have been cut short. If the workload has gone, the wait finds that. */
	if (!workload->owes_answer)
		send(workload->socket, "?", 1, MSG_NOSIGNAL);
	return await_answer(workload, recorder, ANSWER_TIMEOUT_NS);
}

/* Returns whether the process runs, and else has printed why not. */
static bool spawn(struct workload *workload, const char *address, int socket)
{
	char *shim = shim_path(), *program = private_file_path("gputap-workload"), number[16];
	char *command[] = { program, (char *)address, number, NULL };
	struct vector environment = {};

	snprintf(number, sizeof(number), "%d", socket);
	if (environment_with_shim(&environment, workload->environment, shim, NULL, 0))
		print_error("%s", gputap_last_error());
	else
		child_start(&workload->child, command, vector_items(&environment));
	workload->pid = workload->child.pid;
	vector_free_each(&environment);
	free(program);
	free(shim);
	return workload->pid;
}

void workload_start(struct workload *workload, const char *address)
{
	bool spawned;
	int ends[2];

	if (!HAVE_OPENCL) {
		give_up(workload, xstrdup(WITHOUT_OPENCL));
		return;
	}
	if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends)) {
		give_up(workload,
			xasprintf("cannot make a socket for the workload (errno %d)", errno));
		return;
	}
	workload->socket = ends[0];
	fcntl(workload->socket, F_SETFD, FD_CLOEXEC);
	spawned = spawn(workload, address, ends[1]);
	close(ends[1]);
	if (spawned)
		await_answer(workload, NULL, START_TIMEOUT_NS);
	else
		give_up(workload, xstrdup("the workload cannot be run; install gputap again"));
}

static void await_exit(struct workload *workload)
{
	struct pollfd signals = { .fd = workload->child.signal_fd, .events = POLLIN };
	const uint64_t end_ns = gputap_clock_ns() + EXIT_TIMEOUT_NS;

	while (workload->child.pid && gputap_clock_ns() < end_ns) {
		poll(&signals, 1, LONGEST_POLL_MS);
		workload->interrupted |= child_take_signals(&workload->child);
	}
}

/* A process that hangs in the driver may outlive even SIGKILL, so no wait is without a limit. */
void workload_stop(struct workload *workload)
{
	const bool ran = workload_runs(workload);

	close_socket(workload);
	if (ran)
		await_exit(workload);
	if (workload->child.pid) {
		kill(workload->child.pid, SIGKILL);
		await_exit(workload);
	}
	free(workload->problem);
	workload->problem = NULL;
	workload->pid = 0;
	workload->child.pid = 0;
	workload->status = (struct workload_status){};
}
