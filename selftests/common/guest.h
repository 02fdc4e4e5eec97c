/* SPDX-License-Identifier: MIT */
/* The guest's files, clocks and processes. */
#ifndef SELFTESTS_COMMON_GUEST_H
#define SELFTESTS_COMMON_GUEST_H

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <unistd.h>

#define KIB 1024ULL
#define MIB (1024 * KIB)
#define NS_PER_MS 1000000ULL
#define NS_PER_S 1000000000ULL
#define PAGE_BYTES 4096ULL
#define PATH_BYTES 256
#define NOBODY 65534

#define PARAMETERS "/sys/module/gputap/parameters/"
#define CGROUP "/sys/fs/cgroup/gputap-test"

/* The timeout for an expected event. Only a failing test waits this long. */
#define WAIT_MS 30000
/* How long to watch for an event that must not happen. It spans many drains and driver polls. */
#define QUIET_MS 150

static inline int or_errno(long ret)
{
	return ret < 0 ? -errno : (int)ret;
}

/* Passes a result on, but aborts on a negative errno. For steps that are not under test. */
#define must(call) must_at(call, #call, __FILE__, __LINE__)
int must_at(int ret, const char *call, const char *file, int line);

/* Whether the condition came true in time. */
#define eventually(condition)                                        \
	({                                                           \
		uint64_t deadline_ = now_ns() + WAIT_MS * NS_PER_MS; \
		bool met_;                                           \
		for (;; usleep(5000)) {                              \
			met_ = (condition);                          \
			if (met_ || now_ns() > deadline_)            \
				break;                               \
		}                                                    \
		met_;                                                \
	})

uint64_t now_ns(void);
void sleep_ms(unsigned int ms);

/* These return 0 or a negative errno. */
int write_text(const char *path, const char *text);
int write_number(const char *path, long long number);

/* The number on the first line that begins with key. Aborts if there is none. */
long long read_field(const char *path, const char *key);
long long read_process_field(pid_t pid, const char *file, const char *key);
long long sum_fields(const char *path, const char *key);
int count_lines_with(const char *path, const char *text);

/* The events of poll(), or 0 after the timeout. */
int poll_events(int fd, int timeout_ms);
/* Whether the eventfd fires in that time. Clears it. */
bool fires(int event, int timeout_ms);
int open_fds(void);
/* Counts the open files whose link in /proc is @target. */
int count_open(const char *target);
/* The system calls that @fn makes, in a child. */
int count_syscalls(void (*fn)(void *context), void *context);

/* Zeroed, and shared with the children to come. */
void *shared_memory(size_t bytes);

/* As fork(), but the child dies with its parent. */
pid_t fork_child(void);
/* The exit status, or 128 plus the fatal signal. */
int reap(pid_t pid);
/* Whether the child lived until this SIGKILL. */
bool kill_child(pid_t pid);
/* Waits for a child to call raise(SIGSTOP). Returns false if it exited instead. */
bool await_stop(pid_t pid);

/* Runs a program to its end, with the result of reap(). */
int run_program(char *const *argv);
/* Where the build put a file of selftests/. */
void built_path(char path[PATH_BYTES], const char *name);

/* Suspends and resumes the system, down to a level of /sys/power/pm_test. */
int system_sleep(const char *level);

/* Takes the user and group id, and no further group. Keeps one capability, unless it is -1. */
void become(uid_t id, int capability);

/* These make CGROUP, with the memory controller. */
void make_cgroup(void);
void freeze_in_cgroup(pid_t pid);

#endif
