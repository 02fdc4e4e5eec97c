// SPDX-License-Identifier: MIT
/*
 * Seeded random calls from several threads on a few shared files. The files have fixed numbers, and
 * dup2() closes one by putting a new one in its place, so a close can overtake any call.
 */
#include <pthread.h>
#include <sys/eventfd.h>

#include "fixture.h"

#define CALLS 100000
#define THREADS 4
#define FILES 12
#define FIRST_FILE 500
#define MAPPINGS 2
#define MIN_SUCCESSES 10

/* The units take turns at being joined, or no stream would ever lose its last member. */
#define TURN_CALLS 1500

struct thread {
	pthread_t id;
	unsigned int seed;
	int fd; /* of this call */
	int event;
	struct {
		void *address;
		size_t bytes;
	} mappings[MAPPINGS];
};

enum kind {
	INFO,
	LIST,
	OPEN,
	ATTACH,
	PUBLISH,
	JOIN,
	PARAMS,
	NOTIFY,
	START,
	FLUSH,
	STOP,
	LEAVE,
	PROTOCOL,
	ENABLE,
	DISABLE,
	READ,
	UNKNOWN,
	MMAP,
	POLL,
	CLOSE,
	KINDS
};

static const struct {
	const char *name;
	unsigned int weight; /* of 1,000; the calls that sleep are rare */
} kinds[KINDS] = {
	[INFO] = { "INFO", 30 },
	[LIST] = { "LIST", 40 },
	[OPEN] = { "OPEN", 3 },
	[ATTACH] = { "ATTACH", 4 },
	[PUBLISH] = { "PUBLISH", 40 },
	[JOIN] = { "JOIN", 205 },
	[PARAMS] = { "PARAMS", 60 },
	[NOTIFY] = { "NOTIFY", 120 },
	[START] = { "START", 70 },
	[FLUSH] = { "FLUSH", 5 },
	[STOP] = { "STOP", 5 },
	[LEAVE] = { "LEAVE", 15 },
	[PROTOCOL] = { "DRIVER_PROTOCOL", 40 },
	[ENABLE] = { "ENABLE", 20 },
	[DISABLE] = { "DISABLE", 8 },
	[READ] = { "read", 145 },
	[UNKNOWN] = { "unknown", 20 },
	[MMAP] = { "mmap", 50 },
	[POLL] = { "poll", 70 },
	[CLOSE] = { "close", 50 },
};

static struct gputap_ioc_attach attaches[UNITS];
static struct gputap_ioc_join joins[UNITS];
static unsigned int calls, successes[KINDS], surprises;

static unsigned int pick(struct thread *thread, unsigned int choices)
{
	return rand_r(&thread->seed) % choices;
}

static unsigned int unit_in_turn(void)
{
	return __atomic_load_n(&calls, __ATOMIC_RELAXED) / TURN_CALLS % UNITS;
}

/* Every error that the manual names for a healthy driver. */
static bool is_documented(int error)
{
	const int errors[] = { EBADFD,	 EINVAL, EFAULT, ENOTTY, ENOENT,      EAGAIN, EBADF, EBUSY,
			       EALREADY, EEXIST, E2BIG,	 EPERM,	 EMEDIUMTYPE, EPIPE,  EIO };
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(errors); i++)
		if (error == errors[i])
			return true;
	return false;
}

static int count(enum kind kind, int ret)
{
	if (kind != POLL)
		__atomic_add_fetch(&calls, 1, __ATOMIC_RELAXED);
	if (!ret) {
		__atomic_add_fetch(&successes[kind], 1, __ATOMIC_RELAXED);
	} else if (!is_documented(-ret)) {
		fprintf(stderr, "# %s gave %d\n", kinds[kind].name, ret);
		__atomic_add_fetch(&surprises, 1, __ATOMIC_RELAXED);
	}
	return ret;
}

/* One call in eight has a bit flipped in the first bytes of its argument, or a bad address. */
static int call(struct thread *thread, unsigned long command, void *arg, size_t bytes)
{
	unsigned int chance = pick(thread, 32);

	if (!chance)
		arg = (void *)thread->mappings + (1ULL << 47);
	else if (chance < 4 && bytes)
		((uint8_t *)arg)[pick(thread, bytes)] ^= 1 << pick(thread, 8);
	return tap_call(thread->fd, command, arg);
}

static int replace_file(struct thread *thread)
{
	int fd = tap_open();

	must(or_errno(fcntl(fd, F_SETFL, O_NONBLOCK)));
	must(or_errno(dup2(fd, thread->fd)));
	return close(fd);
}

static int attach(struct thread *thread)
{
	unsigned int unit = unit_in_turn();
	struct gputap_ioc_attach args = attaches[unit];
	int stream_fd = unit_open_stream_on(unit, args.drm_fd), ret;

	if (stream_fd >= 0)
		count(CLOSE, replace_file(thread));
	args.stream_fd = stream_fd;
	args.data_bytes <<= pick(thread, 3);
	args.batch_count = GPUTAP_MIN_BATCHES << pick(thread, 4);
	ret = call(thread, GPUTAP_IOC_ATTACH, &args, sizeof(args));
	if (stream_fd >= 0)
		close(stream_fd);
	if (!ret && pick(thread, 4))
		count(PUBLISH, call(thread, GPUTAP_IOC_PUBLISH, NULL, 0));
	return ret;
}

static int open_stream(struct thread *thread)
{
	const unsigned int unit = unit_in_turn();
	struct gputap_ioc_open args = { .attach = attaches[unit] };
	struct open_ioctl request;
	int ret;

	driver->prepare_open(unit, &request);
	args.request = request.request;
	args.argument = (uintptr_t)request.argument;
	args.attach.stream_fd = -1;
	count(CLOSE, replace_file(thread));
	/* The drivers only read what the argument points to, so a flip in its address is safe. */
	ret = call(thread, GPUTAP_IOC_OPEN, &args, sizeof(args));
	if (!ret && pick(thread, 4))
		count(PUBLISH, call(thread, GPUTAP_IOC_PUBLISH, NULL, 0));
	return ret;
}

static int read_some(struct thread *thread)
{
	char data[40 * RECORD];
	void *to = pick(thread, 16) ? data : NULL;

	return read(thread->fd, to, pick(thread, sizeof(data))) < 0 ? -errno : 0;
}

/* The mapping stays for a while, and can be the last to hold its file. */
static int map(struct thread *thread)
{
	const off_t offsets[] = { GPUTAP_MMAP_RING, GPUTAP_MMAP_READER, PAGE_BYTES };
	bool wild = !pick(thread, 4);
	off_t offset = offsets[pick(thread, wild ? 3 : 2)];
	size_t bytes = PAGE_BYTES * (offset || wild ? 1 + pick(thread, 24) : 1);
	int protection = PROT_READ | (offset ? 0 : PROT_WRITE) | (wild ? pick(thread, 8) : 0);
	int flags = wild && !pick(thread, 4) ? MAP_PRIVATE : MAP_SHARED;
	unsigned int slot = pick(thread, MAPPINGS);
	uint64_t *words, word;

	if (thread->mappings[slot].bytes)
		munmap(thread->mappings[slot].address, thread->mappings[slot].bytes);
	words = mmap(NULL, bytes, protection, flags, thread->fd, offset);
	thread->mappings[slot].address = words;
	thread->mappings[slot].bytes = words == MAP_FAILED ? 0 : bytes;
	if (words == MAP_FAILED)
		return -errno;

	word = __atomic_load_n(&words[pick(thread, bytes / sizeof(word))], __ATOMIC_RELAXED);
	if (protection & PROT_WRITE)
		words[0] = word ^ (uint64_t)rand_r(&thread->seed) << pick(thread, 40);
	return 0;
}

static int list(struct thread *thread)
{
	int32_t pids[GPUTAP_MAX_READERS];
	struct gputap_ioc_list args = { .pids = (uintptr_t)pids };

	args.pid_count = pick(thread, 2) ? pick(thread, 4) : UINT32_MAX;
	args.pad = !pick(thread, 16);
	/* A flip in the address would let the kernel write over this program. */
	return call(thread, GPUTAP_IOC_LIST, &args, sizeof(args.id));
}

static int perform(struct thread *thread, enum kind kind)
{
	struct gputap_ioc_notify notify = { .watermark = pick(thread, 20000),
					    .eventfd = pick(thread, 4) ? thread->event : -1 };
	struct gputap_ioc_cut cut = { .flags = kind == START && pick(thread, 2) };
	struct gputap_ioc_driver_protocol protocol = { .wait_records = pick(thread, 300),
						       .stride = 1 };
	struct gputap_ioc_join join = joins[unit_in_turn()];
	struct gputap_ring_params output;

	switch (kind) {
	case INFO:
		return call(thread, GPUTAP_IOC_INFO, &output, 0);
	case LIST:
		return list(thread);
	case OPEN:
		return open_stream(thread);
	case ATTACH:
		return attach(thread);
	case PUBLISH:
		return call(thread, GPUTAP_IOC_PUBLISH, NULL, 0);
	case JOIN:
		return call(thread, GPUTAP_IOC_JOIN, &join, sizeof(join));
	case PARAMS:
		return call(thread, GPUTAP_IOC_PARAMS, &output, 0);
	case NOTIFY:
		return call(thread, GPUTAP_IOC_NOTIFY, &notify, sizeof(notify));
	case START:
		return call(thread, GPUTAP_IOC_START, &cut, sizeof(cut));
	case FLUSH:
		return call(thread, GPUTAP_IOC_FLUSH, &cut, sizeof(cut));
	case STOP:
		return call(thread, GPUTAP_IOC_STOP, &cut, sizeof(cut));
	case LEAVE:
		return call(thread, GPUTAP_IOC_LEAVE, NULL, 0);
	case PROTOCOL:
		return call(thread, GPUTAP_IOC_DRIVER_PROTOCOL, &protocol, sizeof(protocol));
	case ENABLE:
		return call(thread, STREAM_ENABLE, NULL, 0);
	case DISABLE:
		return call(thread, STREAM_DISABLE, NULL, 0);
	case READ:
		return read_some(thread);
	case UNKNOWN:
		return call(thread, GPUTAP_IOC_LEAVE + 3 + pick(thread, 100), &output, 0);
	case MMAP:
		return map(thread);
	case POLL:
		return poll_events(thread->fd, 0) & POLLIN ? 0 : -EAGAIN;
	default:
		return replace_file(thread);
	}
}

static void *run(void *data)
{
	struct thread *thread = data;
	unsigned int ticket, i;
	enum kind kind;

	thread->event = must(or_errno(eventfd(0, 0)));
	while (__atomic_load_n(&calls, __ATOMIC_RELAXED) < CALLS) {
		ticket = pick(thread, 1000);
		for (kind = 0; kind < CLOSE && ticket >= kinds[kind].weight; kind++)
			ticket -= kinds[kind].weight;
		thread->fd = FIRST_FILE + (int)pick(thread, FILES);
		count(kind, perform(thread, kind));
	}
	for (i = 0; i < MAPPINGS; i++)
		munmap(thread->mappings[i].address, thread->mappings[i].bytes);
	close(thread->event);
	return NULL;
}

static void prepare_unit(unsigned int unit)
{
	const struct shape shape = { .data_bytes = 32 * KIB, .read_max = 16 * KIB };

	must(unit_streams(unit) ? 0 : -EIO);
	must(attach_args(&attaches[unit], unit, shape));
	close(attaches[unit].stream_fd);
	joins[unit] = join_args(unit);
	must(driver->set_rate(unit, 4000));
}

TEST_F(ring, random_calls_leave_no_warning_and_no_leak)
{
	struct thread threads[THREADS] = {};
	struct footprint before;
	int i;

	for (i = 0; i < UNITS; i++)
		prepare_unit(i);
	before = footprint_take();
	for (i = 0; i < FILES; i++)
		replace_file(&(struct thread){ .fd = FIRST_FILE + i });

	for (i = 0; i < THREADS; i++) {
		threads[i].seed = i + 1;
		ASSERT_EQ(0, pthread_create(&threads[i].id, NULL, run, &threads[i]));
	}
	for (i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_join(threads[i].id, NULL));
	for (i = 0; i < FILES; i++)
		close(FIRST_FILE + i);

	for (i = 0; i < KINDS; i++) {
		TH_LOG("%s succeeded %u times", kinds[i].name, successes[i]);
		EXPECT_TRUE(i == UNKNOWN ? !successes[i] : successes[i] >= MIN_SUCCESSES);
	}
	EXPECT_EQ(0, surprises);
	EXPECT_TRUE(footprint_returns(&before));
	for (i = 0; i < UNITS; i++)
		EXPECT_TRUE(unit_streams(i));
}

TEST_HARNESS_MAIN
