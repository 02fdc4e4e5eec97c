/* SPDX-License-Identifier: MIT */
/* What the tests of the machine share. */
#ifndef SELFTESTS_VM_GUEST_H
#define SELFTESTS_VM_GUEST_H

#include <spawn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NS_PER_S 1000000000ULL
#define WAIT_MS 10000

static inline uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

static inline bool write_file(const char *path, const char *text)
{
	FILE *file = fopen(path, "w");
	bool written;

	if (!file)
		return false;
	written = fputs(text, file) >= 0;
	return !fclose(file) && written;
}

static inline bool run(char *const *argv)
{
	int status;
	pid_t pid;

	return !posix_spawnp(&pid, argv[0], NULL, NULL, argv, environ) &&
	       waitpid(pid, &status, 0) == pid && !status;
}

/* A system sleep that turns back once the devices are suspended. */
static inline bool suspend_devices(void)
{
	bool slept = write_file("/sys/module/suspend/parameters/pm_test_delay", "0") &&
		     write_file("/sys/power/pm_test", "devices") &&
		     write_file("/sys/power/state", "mem");

	return write_file("/sys/power/pm_test", "none") && slept;
}

#endif
