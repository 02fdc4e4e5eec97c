// SPDX-License-Identifier: MIT
/*
 * From the shim's log to the recorder's events, with no GPU. Each program is a forked child that
 * calls the shim's log.c as the rest of the shim does.
 */
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <gputap-capture.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#include "../../tools/shim/shim.h"
#include "common/harness.h"
#include "record/logs/logs.h"

#define UNUSED __attribute__((unused))
#define HOUR_NS (3600 * NSEC_PER_SEC)
#define NOBODY 65534
#define LONG_NAME_BYTES 100000
#define LARGE_BYTES (1UL << 20)
/* More than two parts of a log hold. */
#define MANY_MARKS 70000

static const char binary[] = "the bytes of a module";

/* What the recorder has delivered. */
static struct {
	unsigned int counts[GPUTAP_EVENT_STACK + 1];
	struct gputap_event last[GPUTAP_EVENT_STACK + 1];
	unsigned int right_binaries;
	FILE *texts; /* a line for each mark, count of launches and warning */
	char *text;
	size_t text_bytes;
	uint64_t launches;
} seen;

static int on_binary(void *context UNUSED, const uint8_t id[16] UNUSED, const void *data,
		     size_t bytes)
{
	seen.right_binaries += bytes == sizeof(binary) && !memcmp(data, binary, bytes);
	return 0;
}

static int on_event(void *context UNUSED, const struct gputap_event *event)
{
	seen.counts[event->kind]++;
	seen.last[event->kind] = *event;
	if (event->kind == GPUTAP_EVENT_MARK)
		fprintf(seen.texts, "mark %s\n", event->text);
	if (event->kind != GPUTAP_EVENT_LAUNCHES)
		return 0;
	seen.launches += event->number;
	fprintf(seen.texts, "%.8s/%zu in '%s': %d of %d\n", event->text, strlen(event->text),
		event->phase, (int)event->number, (int)event->total);
	return 0;
}

static void on_notice(void *context UNUSED, const struct gputap_notice *notice)
{
	if (notice->kind == GPUTAP_NOTICE_UNNAMED_CODE || notice->kind == GPUTAP_NOTICE_NO_SHIM)
		fprintf(seen.texts, "warning: %s\n", notice->text);
}

#define COUNT(kind) seen.counts[GPUTAP_EVENT_##kind]
#define LAST(kind) seen.last[GPUTAP_EVENT_##kind]
#define EXPECT_SEEN(part)                          \
	EXPECT_NE(NULL, strstr(seen.text, part))   \
	{                                          \
		TH_LOG("seen: %.999s", seen.text); \
	}

static void require(bool condition)
{
	if (!condition) {
		fprintf(stderr, "a step of the test failed: %m; %s\n", gputap_last_error());
		abort();
	}
}

/*
 * The recorder
 */

static struct gputap_recorder *recorder;

#define START(...) start((struct gputap_recorder_opts){ __VA_ARGS__ })

/* Forgets what was seen so far. */
static void add_callbacks(struct gputap_recorder_opts *opts)
{
	static const struct gputap_recorder_consumer consumer = { .size = sizeof(consumer),
								  .binary = on_binary,
								  .event = on_event };

	free(seen.text);
	memset(&seen, 0, sizeof(seen));
	seen.texts = open_memstream(&seen.text, &seen.text_bytes);
	opts->size = sizeof(*opts);
	opts->consumer = &consumer;
	opts->notice = on_notice;
}

/* A service can start with no GPU. */
static void start(struct gputap_recorder_opts opts)
{
	const int output = memfd_create("capture", MFD_CLOEXEC);

	add_callbacks(&opts);
	opts.flags |= GPUTAP_RECORDER_SERVICE;
	require(!gputap_recorder_open(&opts, &recorder));
	require(!gputap_recorder_start(recorder, output));
	close(output);
	while (gputap_recorder_info(recorder)->state < GPUTAP_RECORDER_RUNNING)
		require(gputap_recorder_dispatch(recorder, -1) > 0);
}

static void run_to_end(void)
{
	int result;

	do
		result = gputap_recorder_dispatch(recorder, -1);
	while (result > 0);
	require(!result);
	gputap_recorder_close(recorder);
	recorder = NULL;
	fclose(seen.texts);
}

static void stop(void)
{
	gputap_recorder_stop(recorder);
	run_to_end();
}

/* A recorder has no history without a GPU, so this drives only its part that reads logs. */
static void read_history_with(uint32_t flags)
{
	struct gputap_recorder_opts opts = { .flags = flags, .history_ns = HOUR_NS };
	struct record_options options = {};
	struct delivery delivery = { .options = &options };
	struct process_table processes = { .delivery = &delivery };
	struct poller poller;
	struct reader_context context = {
		.options = &options, .delivery = &delivery, .poller = &poller, .history_since_ns = 1
	};
	const struct source_list sources = { .context = &context };
	struct program_logs logs;

	add_callbacks(&opts);
	require(!record_options_copy(&options, &opts) && !poller_open(&poller));
	require(!program_logs_open(&logs, &sources, &processes));
	require(!program_logs_begin(&logs, gputap_clock_ns()));
	context.stopping = true;
	require(!program_logs_service(&logs));
	program_logs_free(&logs);
	process_table_free(&processes);
	poller_close(&poller);
	record_options_free(&options);
	fclose(seen.texts);
}

static void read_history(void)
{
	read_history_with(0);
}

/*
 * The programs
 */

static pid_t program;
/* Below and above these, a program may close its files. */
enum {
	TO_PROGRAM = 100,
	FROM_PROGRAM
};

/* In a program: lets await_program() return, and goes on at resume_program(). */
static void pause_program(void)
{
	char byte = 0;

	require(write(FROM_PROGRAM, &byte, 1) == 1);
	require(read(TO_PROGRAM, &byte, 1) == 1);
}

/* Serves the recorder, if any, until the program pauses or ends. */
static void await_program(void)
{
	struct pollfd files[] = { { .fd = FROM_PROGRAM, .events = POLLIN },
				  { .fd = recorder ? gputap_recorder_fd(recorder) : -1,
				    .events = POLLIN } };
	int status;
	char byte;

	while (poll(files, 2, -1) > 0 && !files[0].revents)
		require(gputap_recorder_dispatch(recorder, 0) > 0);
	if (read(FROM_PROGRAM, &byte, 1))
		return;
	require(waitpid(program, &status, 0) == program);
	require(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
}

static void resume_program(void)
{
	require(write(TO_PROGRAM, "", 1) == 1);
	await_program();
}

/* Every program is killed at its end, so that no exit handler can help. */
static void run_program(void (*steps)(void))
{
	int down[2], up[2], i;

	require(!pipe(down) && !pipe(up));
	program = fork();
	dup2(down[!!program], TO_PROGRAM);
	dup2(up[!program], FROM_PROGRAM);
	for (i = 0; i < 2; i++) {
		close(down[i]);
		close(up[i]);
	}
	if (!program) {
		steps();
		raise(SIGKILL);
	}
	await_program();
}

static bool load(uint64_t number)
{
	const struct log_module module = { .number = number, .heap_base = 1 << 20, .tile_mask = 2 };
	const bool stored = log_load(module, binary, sizeof(binary));

	log_module_event(LOG_FIRST_LAUNCH, module);
	return stored;
}

static void launch(uint64_t module, const char *kernel, int times)
{
	*log_launch_counter(&(struct counted){ module, "", .name = kernel }).value += times;
}

static void load_and_launch(void)
{
	load(1);
	launch(1, "gather", 3);
}

/*
 * The folder
 */

static char folder[] = "/tmp/gputap-logs-XXXXXX";

/* The number of files in the folders of logs that match. The first one's path goes to @path. */
static size_t find_files(const char *pattern, char path[PATH_MAX])
{
	glob_t found;
	size_t count;

	snprintf(path, PATH_MAX, "%s/gputap-*/%s", folder, pattern);
	count = glob(path, 0, NULL, &found) ? 0 : found.gl_pathc;
	if (count)
		snprintf(path, PATH_MAX, "%s", found.gl_pathv[0]);
	globfree(&found);
	return count;
}

static void patch(const char *path, off_t offset, const void *data, size_t bytes)
{
	const int fd = open(path, O_WRONLY | O_CLOEXEC);

	require(pwrite(fd, data, bytes, offset) == (ssize_t)bytes);
	close(fd);
}

static int remove_file(const char *path, const struct stat *status UNUSED, int type UNUSED,
		       struct FTW *walk UNUSED)
{
	return remove(path);
}

FIXTURE(logs)
{
	char path[PATH_MAX];
};

FIXTURE_SETUP(logs)
{
	require(mkdtemp(folder) && !chmod(folder, 01777));
	setenv("GPUTAP_LOGS", folder, 1);
}

FIXTURE_TEARDOWN(logs)
{
	nftw(folder, remove_file, 8, FTW_DEPTH | FTW_PHYS);
}

/*
 * The tests
 */

static void work_in_phases(void)
{
	static char long_name[LONG_NAME_BYTES + 1];

	load_and_launch();
	gputap_shim_mark("solve");
	launch(1, "gather", 5);
	launch(1, "never", 0);
	launch(1, memset(long_name, 'x', LONG_NAME_BYTES), 7);
}

TEST_F(logs, a_killed_program_loses_nothing)
{
	START();
	run_program(work_in_phases);
	stop();
	EXPECT_STREQ("mark solve\n"
		     "gather/6 in '': 3 of 3\n"
		     "gather/6 in 'solve': 5 of 5\n"
		     "xxxxxxxx/100000 in 'solve': 7 of 7\n",
		     seen.text);
	EXPECT_EQ(1, seen.right_binaries);
	EXPECT_EQ(program, LAST(PROCESS).number);
	EXPECT_EQ(2, LAST(LOAD).tile_mask);
	EXPECT_EQ(1 << 20, LAST(LOAD).heap_base);
	EXPECT_EQ(LAST(LOAD).number, LAST(FIRST_LAUNCH).number);
	EXPECT_EQ(LAST(LOAD).number, LAST(LAUNCHES).module);
	EXPECT_EQ(1, COUNT(LOG_BEGIN));
	EXPECT_EQ(1, COUNT(LOG_END));
}

static void work_before_and_after(void)
{
	load(1);
	log_module_event(LOG_UNLOAD, (struct log_module){ .number = 1 });
	gputap_shim_mark("setup");
	gputap_shim_mark("solve");
	load(2);
	launch(2, "gather", 10);
	pause_program();
	launch(2, "gather", 4);
	pause_program();
}

TEST_F(logs, a_late_recorder_gets_what_holds_and_counts_from_its_start)
{
	struct gputap_event launches, process;

	run_program(work_before_and_after);
	START(.pid = program);
	resume_program();
	stop();
	EXPECT_STREQ("mark solve\ngather/6 in 'solve': 4 of 14\n", seen.text);
	EXPECT_EQ(1, COUNT(LOAD));
	EXPECT_EQ(0, COUNT(UNLOAD) + COUNT(LOG_END));
	launches = LAST(LAUNCHES);
	process = LAST(PROCESS);

	/* Once it has ended, only the history has it, under the same identities. */
	resume_program();
	START();
	stop();
	EXPECT_EQ(0, COUNT(PROCESS));
	read_history();
	EXPECT_STREQ("mark setup\nmark solve\ngather/6 in 'solve': 14 of 14\n", seen.text);
	EXPECT_EQ(2, COUNT(LOAD));
	EXPECT_EQ(1, COUNT(UNLOAD));
	EXPECT_EQ(0, memcmp(launches.id, LAST(LAUNCHES).id, sizeof(launches.id)));
	EXPECT_EQ(0, memcmp(process.id, LAST(PROCESS).id, sizeof(process.id)));
}

TEST_F(logs, a_killed_program_ends_before_the_next_begins)
{
	uint64_t between_ns;

	run_program(load_and_launch);
	run_program(work_before_and_after);
	between_ns = gputap_clock_ns();
	read_history();
	EXPECT_EQ(1, COUNT(LOG_END));
	EXPECT_LT(LAST(LOG_END).to_ns, between_ns);
	EXPECT_LT(LAST(LOG_END).to_ns, LAST(LOG_BEGIN).to_ns);
	resume_program();
	resume_program();
}

static void close_all_files(void)
{
	int fd;

	load(1);
	for (fd = STDERR_FILENO + 1; fd < TO_PROGRAM; fd++)
		dup2(STDIN_FILENO, fd);
	pause_program();
	gputap_shim_mark("after");
	launch(1, "gather", 2);
	pause_program();
}

TEST_F(logs, closing_its_files_is_no_unload)
{
	START();
	run_program(close_all_files);
	resume_program();
	stop();
	EXPECT_STREQ("mark after\ngather/6 in 'after': 2 of 2\n", seen.text);
	EXPECT_EQ(0, COUNT(UNLOAD) + COUNT(LOG_END));
	resume_program();
}

/* The child lives until the test ends, and so closes the pipe. */
static void leave_a_child(void)
{
	int started[2], status;
	char byte;

	load_and_launch();
	/* This one runs no fork handlers. */
	if (!syscall(SYS_fork)) {
		gputap_shim_mark("child");
		log_note("a cause");
		load_and_launch();
		_exit(0);
	}
	require(wait(&status) > 0 && !status);
	require(!pipe(started));
	if (fork()) {
		require(read(started[0], &byte, 1) == 1);
		return;
	}
	close(FROM_PROGRAM);
	require(write(started[1], "", 1) == 1 && !read(TO_PROGRAM, &byte, 1));
}

TEST_F(logs, a_log_ends_with_its_process_though_a_child_lives)
{
	START();
	run_program(leave_a_child);
	while (!COUNT(LOG_END))
		ASSERT_EQ(1, gputap_recorder_dispatch(recorder, -1));
	stop();
	EXPECT_EQ(3, seen.launches);
}

static void launch_in_many_shapes(void)
{
	struct counted counted = { 1, "", .name = "gather" };

	load(1);
	while (counted.shape.items[0]++ < 20000)
		++*log_launch_counter(&counted).value;
}

TEST_F(logs, shapes_without_end_share_a_counter_and_lose_no_launch)
{
	START(.flags = GPUTAP_RECORDER_NO_CAPTURE);
	run_program(launch_in_many_shapes);
	stop();
	EXPECT_EQ(20000, seen.launches);
	EXPECT_EQ(16384 + 1, COUNT(LAUNCHES));
	EXPECT_EQ(0, LAST(LAUNCHES).shape.items[0]);
}

static void time_launch(uint32_t counter, int64_t ns)
{
	const uint64_t now_ns = gputap_clock_ns();

	log_times(&(struct log_time){ now_ns, now_ns + ns, .counter = counter }, 1);
}

/* The first time comes in the part after that of its counter, and the last two parts after. */
static void time_across_parts(void)
{
	const uint32_t copy =
		log_launch_counter(&(struct counted){ 0, "", "[copy]", .is_copy = true }).number;
	const uint32_t kernel =
		log_launch_counter(&(struct counted){ 0, "", .name = "gather" }).number;
	int i;

	for (i = 0; i < MANY_MARKS; i++) {
		log_note("a cause");
		if (i == MANY_MARKS / 2)
			time_launch(copy, 1);
	}
	time_launch(kernel, 1);
	time_launch(kernel, -1);
}

TEST_F(logs, a_time_needs_a_recent_counter_and_must_not_run_backwards)
{
	START();
	run_program(time_across_parts);
	stop();
	EXPECT_EQ(1, COUNT(COPY_TASK));
	EXPECT_EQ(0, COUNT(KERNEL_TASK));
	EXPECT_EQ(1, COUNT(UNTIMED));
	EXPECT_SEEN("the time of a launch is invalid");
}

static void time_into_the_future(void)
{
	const struct counted kernel = { 0, "", .name = "gather" };

	time_launch(log_launch_counter(&kernel).number, INT64_MAX / 2);
}

/* The sum of a few such times would overflow, and so keep the whole capture from being reported. */
TEST_F(logs, a_launch_must_have_ended_when_it_is_logged)
{
	START();
	run_program(time_into_the_future);
	stop();
	EXPECT_EQ(0, COUNT(KERNEL_TASK));
	EXPECT_SEEN("the time of a launch is invalid");
}

static void mark_many_times(void)
{
	int i;

	load(1);
	for (i = 0; i < MANY_MARKS; i++) {
		gputap_shim_mark("again");
		if (i % 100 == 99)
			launch(1, "gather", 1);
	}
	pause_program();
}

TEST_F(logs, a_long_log_goes_on_in_parts_that_each_stand_alone)
{
	START(.flags = GPUTAP_RECORDER_NO_CAPTURE);
	run_program(mark_many_times);
	stop();
	EXPECT_EQ(3, find_files("*.log", self->path));
	EXPECT_EQ(MANY_MARKS, COUNT(MARK));
	EXPECT_EQ(MANY_MARKS / 100, seen.launches);
	EXPECT_EQ(1, COUNT(LOG_BEGIN));
	EXPECT_EQ(1, COUNT(LOAD));

	while (find_files("*-0000000[01].*", self->path))
		ASSERT_EQ(0, unlink(self->path));
	START();
	stop();
	EXPECT_STREQ("mark again\n", seen.text);
	EXPECT_EQ(1, seen.right_binaries);
	EXPECT_EQ(1, COUNT(FIRST_LAUNCH));
	resume_program();
}

/* If each mark waited, this would outlast the test. */
static void mark_with_no_answer(void)
{
	const uint64_t start_ns = gputap_clock_ns();
	int i;

	for (i = 0; i < 1000; i++)
		gputap_shim_mark("again");
	require(gputap_clock_ns() - start_ns >= 2 * NSEC_PER_SEC);
}

TEST_F(logs, a_stopped_recorder_holds_a_program_up_once_and_loses_nothing)
{
	struct gputap_recorder *stopped;

	START();
	stopped = recorder;
	recorder = NULL;
	run_program(mark_with_no_answer);
	recorder = stopped;
	stop();
	EXPECT_EQ(1000, COUNT(MARK));
}

TEST_F(logs, a_process_with_no_log_is_named_and_ends_the_recording)
{
	run_program(pause_program);
	START(.pid = program);
	require(write(TO_PROGRAM, "", 1) == 1);
	run_to_end();
	await_program();
	EXPECT_SEEN("has no log");
	EXPECT_EQ(-ESRCH, gputap_recorder_open(
				  &(struct gputap_recorder_opts){
					  .size = sizeof(struct gputap_recorder_opts),
					  .flags = GPUTAP_RECORDER_SERVICE,
					  .pid = program },
				  &recorder));
}

TEST_F(logs, files_are_private_stored_once_and_removed_when_old)
{
	const struct timespec long_ago[2] = { { .tv_sec = time(NULL) - 3700 },
					      { .tv_sec = time(NULL) - 3700 } };
	struct stat status;

	umask(0);
	run_program(load_and_launch);
	run_program(load_and_launch);
	ASSERT_EQ(5, find_files("*", self->path));
	ASSERT_EQ(2, find_files("*.????*", self->path));
	ASSERT_EQ(0, stat(self->path, &status));
	EXPECT_EQ(3, status.st_nlink);
	EXPECT_EQ(S_IFREG | 0600, status.st_mode);
	ASSERT_EQ(2, find_files("*.log", self->path));
	ASSERT_EQ(0, stat(self->path, &status));
	EXPECT_EQ(S_IFREG | 0600, status.st_mode);

	ASSERT_EQ(0, utimensat(AT_FDCWD, self->path, long_ago, 0));
	read_history();
	EXPECT_EQ(3, find_files("*", self->path));
	ASSERT_EQ(1, find_files("*.log", self->path));
	ASSERT_EQ(0, utimensat(AT_FDCWD, self->path, long_ago, 0));
	read_history();
	EXPECT_EQ(0, find_files("*", self->path));
}

TEST_F(logs, the_oldest_logs_go_when_the_folder_is_too_large)
{
	char oldest[PATH_MAX];

	run_program(load_and_launch);
	find_files("*.log", oldest);
	ASSERT_EQ(0, truncate(oldest, 256 << 20));
	run_program(load_and_launch);
	EXPECT_EQ(0, access(oldest, F_OK));
	run_program(load_and_launch);
	EXPECT_EQ(-1, access(oldest, F_OK));
	EXPECT_EQ(2, find_files("*.log", self->path));
}

static void load_large_binaries(void)
{
	static uint64_t large[LARGE_BYTES / sizeof(uint64_t)];
	uint64_t number;

	for (number = 1; number <= 10; number++) {
		large[0] = gputap_clock_ns();
		log_load((struct log_module){ .number = number }, large, sizeof(large));
	}
}

static uint64_t disk_bytes; /* 0 for no limit */

/* Stands in for a small tmpfs, which a test on the host may not mount. Only binaries take room. */
int fstatvfs(int fd UNUSED, struct statvfs *disk)
{
	char path[PATH_MAX];
	const uint64_t used = find_files("*.????*", path) * LARGE_BYTES;

	*disk = (struct statvfs){ .f_frsize = 1,
				  .f_blocks = disk_bytes,
				  .f_bavail = disk_bytes - MIN(used, disk_bytes) };
	return 0;
}

/* As with /dev/shm in a container, where the programs need room of their own. */
TEST_F(logs, a_small_file_system_is_not_filled)
{
	disk_bytes = 8 * LARGE_BYTES;
	run_program(load_large_binaries);
	EXPECT_EQ(4, find_files("*.????*", self->path));
	/* That log makes room for later ones, once it is not the latest. */
	run_program(load_and_launch);
	run_program(load_and_launch);
	EXPECT_EQ(1, find_files("*.????*", self->path));
}

static void work_with_no_log(void)
{
	require(!load(1));
	gputap_shim_mark("solve");
	launch(1, "gather", 1);
}

TEST_F(logs, a_folder_that_others_can_enter_is_not_used)
{
	run_program(load_and_launch);
	find_files(".", self->path);
	ASSERT_EQ(0, chmod(self->path, 0755));
	run_program(work_with_no_log);
	EXPECT_EQ(1, find_files("*.log", self->path));
	read_history();
	EXPECT_EQ(0, COUNT(PROCESS));
	EXPECT_SEEN("others have access to it; set GPUTAP_LOGS");

	setenv("GPUTAP_LOGS", "/proc", 1);
	run_program(work_with_no_log);
}

static void work_under_a_strict_umask(void)
{
	umask(0177);
	load_and_launch();
}

TEST_F(logs, a_umask_does_not_close_the_folder_to_its_owner)
{
	struct stat status;

	run_program(work_under_a_strict_umask);
	ASSERT_EQ(1, find_files(".", self->path));
	ASSERT_EQ(0, stat(self->path, &status));
	EXPECT_EQ(S_IFDIR | 0700, status.st_mode);
}

TEST_F(logs, many_logs_do_not_use_up_the_files_of_a_recorder)
{
	const struct rlimit limit = { 128, 128 };
	char copy[PATH_MAX + 32];
	int i, live, spare;

	for (i = 0; i < 150; i++)
		run_program(load_and_launch);
	ASSERT_EQ(150, find_files("*.log", self->path));
	ASSERT_EQ(0, setrlimit(RLIMIT_NOFILE, &limit));
	read_history();
	EXPECT_EQ(150 * 3, seen.launches);

	/* With this lock, each link passes for the log of a running program. */
	live = open(self->path, O_RDWR | O_CLOEXEC);
	patch(self->path, offsetof(struct log_header, end), &(uint64_t){ 0 }, sizeof(uint64_t));
	ASSERT_TRUE(log_lock_part(live));
	for (i = 1; i <= 150; i++) {
		snprintf(copy, sizeof(copy), "%s/gputap-%u/%s", folder, getuid(),
			 log_name_of_part((struct log_id){ .time_ns = i }, LOG_SUFFIX).text);
		ASSERT_EQ(0, link(self->path, copy));
	}
	START();
	for (spare = 0; spare < 8 && dup(live) >= 0; spare++)
		continue;
	stop();
	EXPECT_EQ(8, spare);
	EXPECT_SEEN("Too many open files; raise 'ulimit -n'");
}

static void work_under_a_size_limit(void)
{
	const struct rlimit limit = { 1000, 1000 };
	int i;

	require(!setrlimit(RLIMIT_FSIZE, &limit));
	load(1);
	for (i = 0; i < 100; i++)
		gputap_shim_mark("again");
	launch(1, "gather", 1);
}

TEST_F(logs, a_log_that_cannot_grow_ends_with_a_warning)
{
	START();
	run_program(work_under_a_size_limit);
	stop();
	EXPECT_SEEN("could not go on with its log");
	EXPECT_EQ(COUNT(LOG_BEGIN), COUNT(LOG_END));
}

static void cut(const char *path)
{
	require(!truncate(path, sizeof(struct log_header) + sizeof(struct log_entry)));
}

static void inflate(const char *path)
{
	require(!truncate(path, 1LL << 40));
}

static void replace_by_link(const char *path)
{
	require(!chdir(folder) && !rename(path, "target") && !symlink("../target", path));
}

static void replace_by_fifo(const char *path)
{
	require(!unlink(path) && !mkfifo(path, 0600));
}

static void overwrite_start(const char *path)
{
	patch(path, 0, "junk", 4);
}

static void forge_time(const char *path)
{
	patch(path, sizeof(struct log_header) + offsetof(struct log_entry, time_ns),
	      &(uint64_t){ INT64_MAX }, sizeof(uint64_t));
}

TEST_F(logs, a_bad_file_gives_a_warning_and_spares_other_logs)
{
	static const struct {
		const char *file;
		void (*damage)(const char *path);
		const char *warning;
	} cases[] = {
		{ "*.log", cut, "it is cut short" },
		{ "*.log", inflate, "it is too large" },
		{ "*.log", replace_by_link, "it is a link, or no regular file" },
		{ "*.log", replace_by_fifo, "it is a link, or no regular file" },
		{ "*.log", overwrite_start, "it is not a log of this release" },
		{ "*.log", forge_time, "its entry at byte 216 is invalid" },
		{ "*.????*", replace_by_link, "a binary is a link" },
		{ "*.????*", replace_by_fifo, "a binary is a link" },
	};
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		run_program(load_and_launch);
		run_program(load_and_launch);
		find_files(cases[i].file, self->path);
		cases[i].damage(self->path);
		read_history();
		EXPECT_SEEN(cases[i].warning);
		EXPECT_EQ(3, seen.launches);
		while (find_files("*", self->path))
			ASSERT_EQ(0, unlink(self->path));
	}

	run_program(load_and_launch);
	find_files("*.????*", self->path);
	overwrite_start(self->path);
	read_history();
	EXPECT_SEEN("a binary has been changed");
	EXPECT_EQ(0, COUNT(LOAD));
}

static void work_as_a_user(void)
{
	require(getuid() || !setuid(NOBODY));
	load_and_launch();
}

TEST_F(logs, a_log_cannot_claim_the_process_of_another_user)
{
	struct process_info init;

	run_program(work_as_a_user);
	read_history();
	EXPECT_EQ(3, seen.launches);
	/* A recording of a command leaves other users' logs alone. */
	read_history_with(GPUTAP_RECORDER_OWN_LOGS);
	EXPECT_EQ(getuid() ? 3 : 0, seen.launches);

	ASSERT_TRUE(process_read(1, &init));
	find_files("*.log", self->path);
	patch(self->path, offsetof(struct log_header, identity), &init.identity,
	      sizeof(init.identity));
	read_history();
	EXPECT_SEEN("it claims process 1, which is another user's");
	EXPECT_EQ(0, COUNT(PROCESS) + COUNT(LOAD));
}

TEST_HARNESS_MAIN
