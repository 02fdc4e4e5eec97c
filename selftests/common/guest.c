// SPDX-License-Identifier: MIT
#include <fcntl.h>
#include <glob.h>
#include <grp.h>
#include <linux/capability.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "guest.h"

#define LINE_BYTES 512

int must_at(int ret, const char *call, const char *file, int line)
{
	if (ret >= 0)
		return ret;
	fprintf(stderr, "# %s:%d: %s: %s\n", file, line, call, strerror(-ret));
	abort();
}

uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * NS_PER_S + now.tv_nsec;
}

void sleep_ms(unsigned int ms)
{
	usleep(ms * 1000);
}

int write_text(const char *path, const char *text)
{
	int fd = or_errno(open(path, O_WRONLY | O_CLOEXEC)), ret;

	if (fd < 0)
		return fd;
	ret = or_errno(write(fd, text, strlen(text)));
	close(fd);
	return ret < 0 ? ret : 0;
}

int write_number(const char *path, long long number)
{
	char text[32];

	snprintf(text, sizeof(text), "%lld", number);
	return write_text(path, text);
}

static FILE *open_text(const char *path)
{
	FILE *file = fopen(path, "re");

	must_at(file ? 0 : -errno, path, __FILE__, __LINE__);
	return file;
}

long long read_field(const char *path, const char *key)
{
	FILE *file = open_text(path);
	char line[LINE_BYTES] = "";
	bool found = false;

	while (!found && fgets(line, sizeof(line), file))
		found = !strncmp(line, key, strlen(key));
	fclose(file);
	must_at(found ? 0 : -ENOENT, key, path, 0);
	return strtoll(line + strlen(key), NULL, 10);
}

long long read_process_field(pid_t pid, const char *file, const char *key)
{
	char path[PATH_BYTES];

	snprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	return read_field(path, key);
}

long long sum_fields(const char *path, const char *key)
{
	FILE *file = open_text(path);
	char line[LINE_BYTES];
	const char *found;
	long long sum = 0;

	while (fgets(line, sizeof(line), file)) {
		found = strstr(line, key);
		if (found)
			sum += strtoll(found + strlen(key), NULL, 10);
	}
	fclose(file);
	return sum;
}

int count_lines_with(const char *path, const char *text)
{
	FILE *file = open_text(path);
	char line[LINE_BYTES];
	int count = 0;

	while (fgets(line, sizeof(line), file))
		count += !!strstr(line, text);
	fclose(file);
	return count;
}

int poll_events(int fd, int timeout_ms)
{
	struct pollfd wanted = { .fd = fd, .events = POLLIN };

	must(or_errno(poll(&wanted, 1, timeout_ms)));
	return wanted.revents;
}

bool fires(int event, int timeout_ms)
{
	eventfd_t count;

	return poll_events(event, timeout_ms) && !eventfd_read(event, &count);
}

int open_fds(void)
{
	glob_t fds;
	int count;

	must(glob("/proc/self/fd/*", GLOB_NOSORT, NULL, &fds) ? -EIO : 0);
	count = (int)fds.gl_pathc;
	globfree(&fds);
	return count;
}

void *shared_memory(size_t bytes)
{
	void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	must(memory == MAP_FAILED ? -errno : 0);
	return memory;
}

pid_t fork_child(void)
{
	pid_t pid = must(or_errno(fork()));

	if (!pid)
		prctl(PR_SET_PDEATHSIG, SIGKILL);
	return pid;
}

int reap(pid_t pid)
{
	int status;

	must(or_errno(waitpid(pid, &status, 0)));
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool kill_child(pid_t pid)
{
	kill(pid, SIGKILL);
	return reap(pid) == 128 + SIGKILL;
}

bool await_stop(pid_t pid)
{
	int status;

	must(or_errno(waitpid(pid, &status, WUNTRACED)));
	return WIFSTOPPED(status);
}

int run_program(char *const *argv)
{
	pid_t pid = fork_child();

	if (!pid) {
		execvp(argv[0], argv);
		_exit(127);
	}
	return reap(pid);
}

void built_path(char path[PATH_BYTES], const char *name)
{
	snprintf(path, PATH_BYTES, "%s/selftests/%s", getenv("O") ?: "build", name);
}

int system_sleep(const char *level)
{
	const char *delay_path = "/sys/module/suspend/parameters/pm_test_delay";
	long long delay = read_field(delay_path, "");
	int ret;

	must(write_number(delay_path, 0));
	must(write_text("/sys/power/pm_test", level));
	ret = write_text("/sys/power/state", "mem");
	must(write_text("/sys/power/pm_test", "none"));
	must(write_number(delay_path, delay));
	return ret;
}

void become(uid_t id, int capability)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};

	if (capability >= 0) {
		sets[CAP_TO_INDEX(capability)].permitted = CAP_TO_MASK(capability);
		sets[CAP_TO_INDEX(capability)].effective = CAP_TO_MASK(capability);
	}
	must(or_errno(prctl(PR_SET_KEEPCAPS, 1)));
	must(or_errno(setgroups(0, NULL)));
	must(or_errno(setresgid(id, id, id)));
	must(or_errno(setresuid(id, id, id)));
	must(or_errno(syscall(SYS_capset, &header, sets)));
	/* A change of user clears this. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
}

void make_cgroup(void)
{
	must(write_text("/sys/fs/cgroup/cgroup.subtree_control", "+memory"));
	must(or_errno(mkdir(CGROUP, 0755)));
}

void freeze_in_cgroup(pid_t pid)
{
	make_cgroup();
	must(write_number(CGROUP "/cgroup.procs", pid));
	must(write_text(CGROUP "/cgroup.freeze", "1"));
	must(eventually(read_field(CGROUP "/cgroup.events", "frozen")) ? 0 : -ETIMEDOUT);
}
