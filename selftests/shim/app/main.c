// SPDX-License-Identifier: MIT
/*
 * Usage: APP STEP...
 *
 * Runs the steps in order. The tables at the end of each file list them. "level-zero" and "opencl"
 * choose the API of the steps that follow.
 */
#include <dlfcn.h>
#include <fcntl.h>
#include <gputap.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/select.h>
#include <sys/wait.h>
#include <unistd.h>

#include "app.h"
#include "vm/control.h"

unsigned int gpu;
static const struct step *api_steps = level_zero_steps;
static int steps_left = -1; /* in a child; negative: no limit */
static char **loop_start;
static const char *loader_path;
static int loader_flags = RTLD_LAZY;

struct file map_file(const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC);
	const off_t bytes = lseek(fd, 0, SEEK_END);
	const void *data = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, fd, 0);

	if (data == MAP_FAILED)
		errx(1, "cannot read %s", path);
	close(fd);
	return (struct file){ data, bytes };
}

void *open_loader(const char *name)
{
	void *loader = dlopen(loader_path ?: name, loader_flags);

	if (!loader)
		errx(1, "%s", dlerror());
	loader_path = NULL;
	return loader;
}

void *find_function(void *loader, const char *name)
{
	void *function = dlsym(loader, name);

	if (!function)
		errx(1, "%s", dlerror());
	return function;
}

static void use_level_zero(char **arguments __attribute__((unused)))
{
	api_steps = level_zero_steps;
}

static void use_opencl(char **arguments __attribute__((unused)))
{
	api_steps = opencl_steps;
}

static void use_gpu(char **arguments)
{
	gpu = strtoul(arguments[0], NULL, 10) % MAX_GPUS;
}

static void use_loader(char **arguments)
{
	loader_path = arguments[0];
	if (!strcmp(arguments[1], "global"))
		loader_flags = RTLD_NOW | RTLD_GLOBAL;
	else if (!strcmp(arguments[1], "deep"))
		loader_flags = RTLD_LAZY | RTLD_DEEPBIND;
}

static void mark(char **arguments)
{
	gputap_mark(arguments[0]);
}

static void print_variable(char **arguments)
{
	puts(getenv(arguments[0]) ?: "unset");
}

static void unset_variable(char **arguments)
{
	unsetenv(arguments[0]);
}

static void run_shell(char **arguments)
{
	fflush(stdout);
	check(system(arguments[0])); /* NOLINT(cert-env33-c) */
}

/*
 * A flush waits for the driver only for a time, which an emulated machine can exceed. This waits
 * until the driver has the samples, for the steps that must come after them.
 */
static void drain(char **arguments __attribute__((unused)))
{
	uint32_t unread;
	bool enabled;

	do {
		usleep(1000);
		check(model_get_enabled(gpu, &enabled));
		check(model_get_unread(gpu, &unread));
	} while (enabled && unread);
}

/* The child takes the next step and exits. Then the parent takes that step too. */
static void fork_for_next_step(char **arguments __attribute__((unused)))
{
	int status = 0;

	fflush(stdout);
	if (fork() == 0)
		steps_left = 1;
	else
		check(wait(&status) < 0 || status);
}

static void exit_at_signal(int number __attribute__((unused)))
{
	exit(0); /* NOLINT(bugprone-signal-handler,cert-sig30-c): programs do this. */
}

static void mark_until_signal(char **arguments __attribute__((unused)))
{
	signal(SIGALRM, exit_at_signal);
	alarm(1);
	for (;;)
		gputap_mark("again");
}

/* As closefrom() would, but this spares the runtime's files. */
static void close_logs(char **arguments __attribute__((unused)))
{
	char link[32], path[PATH_MAX];
	int fd, closed = 0;

	for (fd = STDERR_FILENO + 1; fd < FD_SETSIZE; fd++) {
		memset(path, 0, sizeof(path));
		snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
		if (readlink(link, path, sizeof(path) - 1) > 0 && strstr(path, "/shm/gputap-"))
			closed += !close(fd);
	}
	check(!closed);
}

/* The parent exits, and the child takes the further steps in new network and PID namespaces. */
static void become_daemon(char **arguments __attribute__((unused)))
{
	check(unshare(CLONE_NEWNET | CLONE_NEWPID));
	check(daemon(true, true));
}

static void mark_often(char **arguments)
{
	unsigned long times = strtoul(arguments[0], NULL, 10);

	while (times--)
		gputap_mark("again");
}

static void die(char **arguments __attribute__((unused)))
{
	raise(SIGKILL);
}

static void begin_loop(char **arguments)
{
	loop_start = arguments;
}

static const struct step common_steps[] = {
	{ "loop", 0, begin_loop }, /* the steps after it are repeated until the program is killed */
	{ "level-zero", 0, use_level_zero },
	{ "opencl", 0, use_opencl },
	{ "gpu", 1, use_gpu }, /* INDEX */
	{ "loader", 2, use_loader }, /* PATH local|global|deep, for the next one that is opened */
	{ "mark", 1, mark }, /* PHASE */
	{ "from", 1, choose_route }, /* prepare|solve|DEPTH|LIBRARY: who calls the later steps */
	{ "getenv", 1, print_variable }, /* NAME */
	{ "unsetenv", 1, unset_variable }, /* NAME */
	{ "shell", 1, run_shell }, /* COMMAND */
	{ "drain", 0, drain },
	{ "fork", 0, fork_for_next_step },
	{ "mark-often", 1, mark_often }, /* TIMES */
	{ "mark-until-signal", 0, mark_until_signal },
	{ "close-logs", 0, close_logs },
	{ "daemon", 0, become_daemon },
	{ "die", 0, die },
	{},
};

static const struct step *find_step(const struct step *steps, const char *name)
{
	for (; steps->name; steps++)
		if (!strcmp(steps->name, name))
			return steps;
	return NULL;
}

int main(int argc, char **argv)
{
	const struct step *step;
	int i;

	for (i = 1; i < argc; i += 1 + step->arguments) {
		step = find_step(common_steps, argv[i]) ?: find_step(api_steps, argv[i]);
		if (!step && api_steps == level_zero_steps)
			step = find_step(list_steps, argv[i]) ?: find_step(event_steps, argv[i]);
		if (!step)
			step = find_step(meeting_steps, argv[i]);
		if (!step || i + step->arguments >= argc)
			errx(2, "the step '%s' is unknown, or lacks an argument", argv[i]);
		if (steps_left-- == 0)
			_exit(0);
		run_step(step, argv + i + 1);
		if (loop_start && i + 1 + step->arguments == argc) {
			i = (int)(loop_start - argv) - 1 - step->arguments;
			/* This leaves the guest's CPUs to the program under test. */
			usleep(100000);
		}
	}
	puts("done");
	return 0;
}
