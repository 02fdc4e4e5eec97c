// SPDX-License-Identifier: MIT
/* The steps that wait for other processes: for a test's script, or for the other ranks of MPI. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "app.h"

/* Of MPICH's stable ABI, whose headers the host lacks. */
#define MPI_LIBRARY "libmpich.so.12"
#define MPI_COMM_WORLD 0x44000000

/* Each wake-up is dear on an emulated CPU. */
#define POLL_US 50000

static void *mpi;

static void await_file(char **arguments)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s.awaited", arguments[0]);
	check(close(creat(path, 0644)));
	while (access(arguments[0], F_OK))
		usleep(POLL_US);
}

static void start_mpi(char **arguments __attribute__((unused)))
{
	int (*init)(int *argc, char ***argv);

	mpi = dlopen(MPI_LIBRARY, RTLD_LAZY);
	if (!mpi)
		errx(1, "%s", dlerror());
	init = find_function(mpi, "MPI_Init");
	check(init(NULL, NULL));
}

/* MPI_Barrier() would spin, and leave the ranks that still work no CPU. */
static void wait_for_ranks(char **arguments __attribute__((unused)))
{
	int (*begin)(int group, int *request) = find_function(mpi, "MPI_Ibarrier");
	int (*test)(int *request, int *is_done, void *status) = find_function(mpi, "MPI_Test");
	int request, is_done, status[16];

	check(begin(MPI_COMM_WORLD, &request));
	do {
		usleep(POLL_US);
		check(test(&request, &is_done, status));
	} while (!is_done);
}

static void end_mpi(char **arguments __attribute__((unused)))
{
	int (*finalize)(void) = find_function(mpi, "MPI_Finalize");

	check(finalize());
}

const struct step meeting_steps[] = {
	{ "await", 1, await_file }, /* FILE; makes FILE.awaited, and waits until FILE exists */
	{ "mpi-start", 0, start_mpi }, { "mpi-barrier", 0, wait_for_ranks },
	{ "mpi-end", 0, end_mpi },     {},
};
