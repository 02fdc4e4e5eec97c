// SPDX-License-Identifier: MIT
/* The behaviour of queries that can be tested without running a batch. */
#include <fcntl.h>
#include <linux/gputap.h>
#include <sys/ioctl.h>

#include "bench.h"
#include "common/harness.h"
#include "common/heap.h"

#define RENDER GPUTAP_ENGINE_RENDER
#define BEGIN GPUTAP_QUERY_BEGIN
#define END GPUTAP_QUERY_END
#define WORDS 256

static const struct gputap_register allowed[] = { { 0xe458, 1 }, { 0xd920, 2 } };
static const struct gputap_register forbidden[] = { { 0x2030, 0 } };

FIXTURE(rules)
{
	struct bench bench;
	struct gputap_queries *queries;
	struct gputap_query *query;
};

FIXTURE_VARIANT(rules)
{
	unsigned int gpu;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(rules, xe) { 0 };
FIXTURE_VARIANT_ADD(rules, i915) { 1 };
/* clang-format on */

FIXTURE_SETUP(rules)
{
	bench_open(&self->bench, variant->gpu, GPUTAP_QUERY_REPORT, false);
	self->queries = self->bench.queries;
	self->query = bench_query(&self->bench, 0);
}

FIXTURE_TEARDOWN(rules)
{
	bench_close(&self->bench);
}

TEST_F(rules, enable_is_counted)
{
	gputap_queries_shutdown(self->queries);
	EXPECT_EQ(0, gputap_queries_references(self->queries));
	EXPECT_EQ(0, open_streams());
	ASSERT_EQ(0, gputap_queries_enable(self->queries, RENDER));
	ASSERT_EQ(0, gputap_queries_enable(self->queries, RENDER));
	EXPECT_EQ(-EBUSY, gputap_queries_enable(self->queries, GPUTAP_ENGINE_COMPUTE));
	EXPECT_EQ(2, gputap_queries_references(self->queries));
	EXPECT_EQ(1, open_streams());
	gputap_queries_shutdown(self->queries);
	EXPECT_EQ(1, open_streams());
	gputap_queries_shutdown(self->queries);
	EXPECT_EQ(0, open_streams());
}

TEST_F(rules, queries_and_streamers_exclude_each_other)
{
	struct gputap_group *group = bench_set(&self->bench, "RenderBasic");
	const struct gputap_streamer_opts opts = { .size = sizeof(opts), .ring_bytes = 1 };
	struct gputap_streamer *streamer;
	struct bench other;

	bench_open(&other, variant->gpu, GPUTAP_QUERY_REPORT, false);
	must(gputap_device_activate(self->bench.device, 1, &group));
	must(gputap_streamer_open(self->bench.device, group, &opts, &streamer));
	EXPECT_EQ(-EBUSY, gputap_queries_enable(self->queries, RENDER));
	EXPECT_EQ(-EBUSY, gputap_queries_enable(other.queries, RENDER));
	EXPECT_MESSAGE("in use by a stream");
	EXPECT_EQ(0, gputap_queries_references(other.queries));
	must(gputap_streamer_close(streamer));

	ASSERT_EQ(0, gputap_queries_enable(other.queries, RENDER));
	EXPECT_EQ(-EBUSY, gputap_streamer_open(self->bench.device, group, &opts, &streamer));
	bench_close(&other);

	ASSERT_EQ(0, gputap_queries_enable(self->queries, RENDER));
	must(gputap_queries_assign(self->queries, 1, group) ?:
		     gputap_queries_select(self->queries, 1));
	EXPECT_EQ(-EBUSY, gputap_streamer_open(self->bench.device, group, &opts, &streamer));
	EXPECT_EQ(-EBUSY, gputap_device_activate(self->bench.device, 0, NULL));
}

TEST_F(rules, lists_and_slots)
{
	const size_t loaded = bench_loaded_sets(&self->bench);
	const uint32_t offsets[17] = { 0x2358 };

	EXPECT_EQ(-EAGAIN, gputap_queries_select(self->queries, 1));
	EXPECT_EQ(-EAGAIN, gputap_queries_select(self->queries, 4));
	EXPECT_EQ(-EAGAIN, gputap_queries_configure(self->queries, allowed, 2));
	ASSERT_EQ(0, gputap_queries_enable(self->queries, RENDER));

	EXPECT_EQ(-EINVAL, gputap_queries_select(self->queries, 4));
	EXPECT_EQ(-ENOENT, gputap_queries_select(self->queries, 3));
	EXPECT_EQ(-ENOENT, gputap_queries_select(self->queries, GPUTAP_SLOT_DYNAMIC));
	EXPECT_EQ(-EINVAL, gputap_queries_assign(self->queries, GPUTAP_SLOT_DYNAMIC,
						 bench_set(&self->bench, "RenderBasic")));
	EXPECT_EQ(-EINVAL, gputap_queries_configure(self->queries, allowed, 0));
	EXPECT_EQ(-EINVAL, gputap_queries_configure(self->queries, NULL, 1));
	EXPECT_EQ(-EINVAL, gputap_queries_configure(self->queries, forbidden, 1));
	EXPECT_MESSAGE("driver refuses the registers");
	EXPECT_EQ(0, gputap_queries_configure(self->queries, allowed, 2));
	EXPECT_EQ(0, gputap_queries_select(self->queries, GPUTAP_SLOT_DYNAMIC));
	EXPECT_EQ(loaded, bench_loaded_sets(&self->bench));

	EXPECT_EQ(-EINVAL, gputap_queries_read_registers(self->queries, offsets, 0));
	EXPECT_EQ(-EINVAL, gputap_queries_read_registers(self->queries, offsets, 17));
	EXPECT_EQ(-EINVAL, gputap_queries_read_registers(self->queries, (uint32_t[]){ 0x2359 }, 1));
	EXPECT_EQ(0, gputap_queries_read_registers(self->queries, offsets, 16));
}

static void select_first(void *queries)
{
	must(gputap_queries_select(queries, 1));
}

static void configure(void *queries)
{
	must(gputap_queries_configure(queries, allowed, 2));
}

TEST_F(rules, an_already_loaded_configuration_is_not_loaded_again)
{
	ASSERT_EQ(0, gputap_queries_enable(self->queries, RENDER));
	must(gputap_queries_assign(self->queries, 1, bench_set(&self->bench, "RenderBasic")));
	configure(self->queries);
	EXPECT_EQ(0, count_syscalls(configure, self->queries));
	EXPECT_LT(0, count_syscalls(select_first, self->queries));

	select_first(self->queries);
	EXPECT_EQ(-EINVAL, gputap_queries_configure(self->queries, forbidden, 1));
	EXPECT_EQ(0, count_syscalls(select_first, self->queries));
	EXPECT_LT(0, count_syscalls(configure, self->queries));
}

/* The descriptor of this process's only OA stream file. */
static int find_stream_file(void)
{
	char path[PATH_BYTES], target[PATH_BYTES];
	int fd;

	for (fd = open_fds() + 1; fd > 0; fd--) {
		snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
		memset(target, 0, sizeof(target));
		if (readlink(path, target, sizeof(target) - 1) > 0 &&
		    (strstr(target, "[xe_oa]") || strstr(target, "[i915_perf]")))
			return fd;
	}
	return -ENOENT;
}

/* The drivers let anyone open such a stream. */
TEST_F(rules, the_module_gives_a_stream_for_queries_no_ring)
{
	const int module = must(or_errno(open("/dev/gputap", O_RDWR)));
	struct gputap_ioc_attach args = {
		.drm_fd = self->bench.queue.fd,
		.data_bytes = 2 * MIB,
		.read_max = MIB,
		.interval_ns = 5 * NS_PER_MS,
		.batch_count = GPUTAP_MIN_BATCHES,
		.desc = { .unit = GPUTAP_DESC_UNIT_OA, .record_bytes = 256 },
	};

	ASSERT_EQ(0, gputap_queries_enable(self->queries, RENDER));
	args.stream_fd = must(find_stream_file());
	EXPECT_EQ(-ENODATA, or_errno(ioctl(module, GPUTAP_IOC_ATTACH, &args)));
}

static unsigned int allocations;

#ifdef __SANITIZE_ADDRESS__
/* AddressSanitizer calls this for each allocation. */
void __sanitizer_malloc_hook(const void *memory __attribute__((unused)),
			     size_t bytes __attribute__((unused)))
{
	allocations++;
}
#else
/* These take the place of glibc's functions, for the library too. */
typeof(malloc) __libc_malloc;
typeof(calloc) __libc_calloc;
typeof(realloc) __libc_realloc;

void *malloc(size_t bytes)
{
	allocations++;
	return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes)
{
	allocations++;
	return __libc_calloc(count, bytes);
}

void *realloc(void *memory, size_t bytes)
{
	allocations++;
	return __libc_realloc(memory, bytes);
}
#endif

static void write_query(void *bench)
{
	bench_add(bench, 0, 0);
}

TEST_F(rules, writing_commands_allocates_nothing_and_makes_no_system_call)
{
	ASSERT_EQ(0, gputap_queries_enable(self->queries, RENDER));
	EXPECT_LT(0, allocations);
	allocations = 0;
	write_query(&self->bench);
	EXPECT_EQ(0, allocations);
	EXPECT_EQ(0, count_syscalls(write_query, &self->bench));
}

TEST_F(rules, sizes_are_exact_and_a_bad_buffer_is_untouched)
{
	uint32_t buffer[WORDS], blank[WORDS];
	struct gputap_query_pool *pool;
	enum gputap_query_edge edge;
	size_t size = sizeof(buffer), needed;

	memset(blank, 0xaa, sizeof(blank));
	EXPECT_EQ(-EAGAIN, gputap_query_commands(self->query, BEGIN, &size, buffer));
	ASSERT_EQ(0, gputap_queries_enable(self->queries, RENDER));
	EXPECT_EQ(-EINVAL, gputap_query_commands(self->query, END, &size, buffer));

	for (edge = BEGIN; edge <= END; edge++) {
		memcpy(buffer, blank, sizeof(blank));
		needed = 0;
		ASSERT_EQ(0, gputap_query_commands(self->query, edge, &needed, NULL));
		size = needed - 1;
		EXPECT_EQ(-ENOSPC, gputap_query_commands(self->query, edge, &size, buffer));
		EXPECT_EQ(-EINVAL,
			  gputap_query_commands(self->query, edge, &size, (char *)buffer + 2));
		EXPECT_EQ(0, memcmp(buffer, blank, sizeof(blank)));

		size = sizeof(buffer);
		ASSERT_EQ(0, gputap_query_commands(self->query, edge, &size, buffer));
		EXPECT_EQ(needed, size);
		EXPECT_NE(blank[0], buffer[size / 4 - 1]);
		EXPECT_EQ(blank[0], buffer[size / 4]);
	}
	EXPECT_EQ(3, gputap_queries_take_report_id(self->queries) % 4096);
	EXPECT_EQ(-EINVAL, gputap_query_pool_create(self->queries, self->bench.queue.memory,
						    QUEUE_ADDRESS + 32, 4096, &pool));
	EXPECT_EQ(-ENOSPC, gputap_query_pool_create(self->queries, self->bench.queue.memory,
						    QUEUE_ADDRESS, 64, &pool));
}

/* A letter for each command; the registers that Tiger Lake adds count as one with ours. */
static void expect_order(struct __test_metadata *_metadata, struct gputap_query *query,
			 enum gputap_query_edge edge, const char *expected)
{
	uint32_t buffer[WORDS], *word;
	size_t size = sizeof(buffer), count = 0;
	char order[WORDS] = "";

	ASSERT_EQ(0, gputap_query_commands(query, edge, &size, buffer));
	for (word = buffer; word < buffer + size / 4; word += (*word & 0xff) + 2) {
		char letter = '?';

		if (word[0] == 0x7a000004 && word[1] == 0x00100000)
			letter = 'S';
		else if (word[0] == 0x12000002)
			letter = 'r';
		else if (word[0] == 0x14000002 && !(word[1] % 64))
			letter = 'R';
		else if (word[0] == 0x10000002 && word[3])
			letter = 'T';
		if (!count || letter != 'r' || order[count - 1] != 'r')
			order[count++] = letter;
	}
	EXPECT_STREQ(expected, order);
}

TEST_F(rules, commands_come_in_order_with_the_end_tag_last)
{
	ASSERT_EQ(0, gputap_queries_enable(self->queries, RENDER));
	must(gputap_queries_read_registers(self->queries, (uint32_t[]){ 0x2358 }, 1));
	expect_order(_metadata, self->query, BEGIN, "SrR");
	expect_order(_metadata, self->query, END, "SRrT");
}

TEST_F(rules, the_result_takes_two_calls)
{
	struct gputap_query_result result = { .size = 1 };
	const size_t count = (QUEUE_BYTES - POOL_OFFSET) / gputap_query_memory_bytes();
	size_t size = 0;

	EXPECT_NE(NULL, bench_query(&self->bench, count - 1));
	EXPECT_EQ(NULL, bench_query(&self->bench, count));
	ASSERT_EQ(0, gputap_queries_enable(self->queries, RENDER));
	bench_add(&self->bench, 0, 1);

	EXPECT_EQ(0, gputap_query_result(self->query, &size, NULL));
	EXPECT_EQ(sizeof(result), size);
	size = 8;
	EXPECT_EQ(-EINVAL, gputap_query_result(self->query, &size, NULL));
	EXPECT_EQ(sizeof(result), size);
	size = 8;
	EXPECT_EQ(-EAGAIN, gputap_query_result(self->query, &size, &result));
	EXPECT_EQ(sizeof(result), size);
	bench_run(&self->bench);
	size--;
	EXPECT_EQ(-ENOSPC, gputap_query_result(self->query, &size, &result));
	EXPECT_EQ(1, result.size);
	EXPECT_EQ(0, gputap_query_result(self->query, &size, &result));
}

TEST_F(rules, a_foreign_fd_or_queue_and_a_method_that_the_driver_lacks_are_named)
{
	struct gputap_queries_opts opts = { .size = sizeof(opts),
					    .drm_fd = STDIN_FILENO,
					    .queue = 999 };
	struct gputap_queries *queries;

	EXPECT_EQ(-EINVAL, gputap_queries_create(self->bench.device, &opts, &queries));
	EXPECT_MESSAGE("not a DRM node");
	opts.drm_fd = self->bench.queue.fd;
	ASSERT_EQ(0, gputap_queries_create(self->bench.device, &opts, &queries));
	EXPECT_EQ(-ENOENT, gputap_queries_enable(queries, RENDER));
	EXPECT_MESSAGE("no exec queue or context 999");
	gputap_queries_destroy(queries);
	opts.method = GPUTAP_QUERY_TRIGGER;
	EXPECT_EQ(variant->gpu ? -EOPNOTSUPP : 0,
		  gputap_queries_create(self->bench.device, &opts, &queries));
}

TEST_HARNESS_MAIN
