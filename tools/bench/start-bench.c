// SPDX-License-Identifier: MIT
/*
 * Usage: start-bench EMPTY_LIBRARY SHIM PROGRAM [ARGUMENT]...
 *
 * Prints the median CPU time of a program alone, and with each library preloaded. The empty one
 * shows what any preload costs. The three take turns, so other load weighs on them alike.
 */
#include <err.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define RUNS 501

enum {
	ALONE,
	EMPTY,
	SHIM,
	WAYS
};

static long run_us(char **command, char *variable)
{
	struct rusage usage;
	int status;
	pid_t pid;

	if (posix_spawn(&pid, command[0], NULL, NULL, command, (char *[]){ variable, NULL }) ||
	    wait4(pid, &status, 0, &usage) < 0 || status)
		errx(EXIT_FAILURE, "%s has failed", command[0]);
	return (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * 1000000 + usage.ru_utime.tv_usec +
	       usage.ru_stime.tv_usec;
}

static int compare_times(const void *left, const void *right)
{
	const long a = *(const long *)left, b = *(const long *)right;

	return (a > b) - (a < b);
}

int main(int argc, char **argv)
{
	static long times[WAYS][RUNS];
	char *variables[WAYS] = {};
	long median[WAYS];
	int way, run;

	if (argc < 4)
		errx(EXIT_FAILURE, "usage: start-bench EMPTY_LIBRARY SHIM PROGRAM [ARGUMENT]...");
	for (way = EMPTY; way < WAYS; way++)
		if (asprintf(&variables[way], "LD_PRELOAD=%s", argv[way]) < 0)
			errx(EXIT_FAILURE, "out of memory");
	for (run = 0; run < RUNS; run++)
		for (way = 0; way < WAYS; way++)
			times[way][run] = run_us(argv + 3, variables[way]);
	for (way = 0; way < WAYS; way++) {
		qsort(times[way], RUNS, sizeof(long), compare_times);
		median[way] = times[way][RUNS / 2];
		free(variables[way]);
	}
	printf("%s: %ld us alone, %ld us with an empty library, %ld us with the shim: %+ld us, %ld%%\n",
	       argv[3], median[ALONE], median[EMPTY], median[SHIM], median[SHIM] - median[ALONE],
	       100 * median[SHIM] / median[ALONE]);
	return EXIT_SUCCESS;
}
