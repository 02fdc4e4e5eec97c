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
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "app.h"
#include "vm/control.h"

unsigned int gpu;
static const struct step *api_steps = level_zero_steps;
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

static void die(char **arguments __attribute__((unused)))
{
	raise(SIGKILL);
}

static const struct step common_steps[] = {
	{ "level-zero", 0, use_level_zero },
	{ "opencl", 0, use_opencl },
	{ "gpu", 1, use_gpu }, /* INDEX */
	{ "loader", 2, use_loader }, /* PATH local|global|deep, for the next one that is opened */
	{ "mark", 1, mark }, /* PHASE */
	{ "shell", 1, run_shell }, /* COMMAND */
	{ "drain", 0, drain },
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
		if (!step || i + step->arguments >= argc)
			errx(2, "the step '%s' is unknown, or lacks an argument", argv[i]);
		step->run(argv + i + 1);
	}
	puts("done");
	return 0;
}
