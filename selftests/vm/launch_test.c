// SPDX-License-Identifier: MIT
/* Tests the model's semaphores, launches and ledger, with batches and kernels written by hand. */
#include <errno.h>
#include <stdlib.h>

#include "guest.h"
#include "kselftest_harness.h"
#include "queue.h"
#include "stall_stream.h"

#define TEST_SECONDS 90

/* Offsets in a queue's memory. The batch is at 0. */
#define DATA 0x10000
#define HEAP 0x20000
#define OTHER_HEAP 0x30000
/* From the heap. */
#define START 0x1c0

#define MI_SEMAPHORE_POLL(comparison) (0x1cU << 23 | 1 << 15 | (comparison) << 12 | 2)
#define MI_STORE_DWORD (0x20U << 23 | 2)
#define STATE_BASE_ADDRESS 0x61010014
#define COMPUTE_WALKER 0x72080026
#define COMMAND_WORDS(header) (((header)&0xff) + 2)

enum post_sync {
	NO_POST_SYNC = 0,
	POST_SYNC_STORE = 1,
	POST_SYNC_TIMESTAMPS = 3,
};

#define POST_SYNC_VALUE 0x1122334455667788ULL

/* The encodings are iga64's. */
static const uint32_t nop[4] = { 0x60 };
static const uint32_t end_thread[4] = { 0x8000c431, 0x4, 0x3020700c };
static const uint32_t loop_kernel[] = {
	0x3c8c8701, 0x00100000, /* sync.nop {Compacted,$7.dst} */
	0x20002940, 0x0c000b0a, /* LOOP: add {Compacted,M@1} */
	0x04100027, 0x4000,	0,	    -8U, /* (f0.0) while LOOP */
	0x80000001, 0x14200,	0xe0000000, 0, /* sync.bar */
	0x60,	    0,		0,	    0, /* nop */
	0x8000c431, 0x4,	0x3020700c, 0, /* send.gtwy {EOT} */
};

/* The counts are those of test-machine.md. */
static const struct {
	uint32_t offset;
	enum model_count reason;
	uint8_t active, stalled;
} loop_samples[] = {
	{ 0, MODEL_SBID, 1, 24 },  { 8, MODEL_DIST, 10, 10 },  { 16, MODEL_CONTROL, 10, 20 },
	{ 32, MODEL_SYNC, 1, 12 }, { 48, MODEL_ACTIVE, 1, 0 }, { 64, MODEL_SEND, 1, 4 },
};

static struct model_record records[RING_RECORDS];

static uint32_t *emit_address(uint32_t *batch, uint32_t offset)
{
	*batch++ = (uint32_t)(QUEUE_ADDRESS + offset);
	*batch++ = (QUEUE_ADDRESS + offset) >> 32;
	return batch;
}

static uint32_t *emit_blank(uint32_t *batch, uint32_t header)
{
	memset(batch, 0, COMMAND_WORDS(header) * sizeof(*batch));
	batch[0] = header;
	return batch + COMMAND_WORDS(header);
}

static uint32_t *emit_instruction_base(uint32_t *batch, uint32_t heap)
{
	uint32_t *end = emit_blank(batch, STATE_BASE_ADDRESS);

	emit_address(batch + 10, heap | 1);
	return end;
}

static uint32_t *emit_launch(uint32_t *batch, uint32_t start, uint32_t groups,
			     enum post_sync post_sync)
{
	uint32_t *end = emit_blank(batch, COMPUTE_WALKER);

	batch[7] = 1;
	batch[8] = groups;
	batch[9] = 1;
	batch[19] = start;
	batch[27] = post_sync;
	emit_address(batch + 28, DATA);
	batch[30] = (uint32_t)POST_SYNC_VALUE;
	batch[31] = POST_SYNC_VALUE >> 32;
	return end;
}

/* A kernel of that many instructions, with no loop and no wait. */
static void write_straight_kernel(uint8_t *code, size_t instructions)
{
	for (; instructions > 1; instructions--, code += sizeof(nop))
		memcpy(code, nop, sizeof(nop));
	memcpy(code, end_thread, sizeof(end_thread));
}

static int submit(struct queue *queue, uint32_t *end)
{
	*end = MI_BATCH_BUFFER_END;
	return queue_submit(queue, 0);
}

static bool run_batch(struct queue *queue, uint32_t *end)
{
	return !submit(queue, end) && !queue_wait(queue);
}

static uint64_t produced(void)
{
	uint64_t total;

	return model_get_produced(0, &total) ? UINT64_MAX : total;
}

/* An enabled stream of an idle GPU, and a queue that has its instruction base at HEAP. */
FIXTURE(gpu)
{
	int stream;
	struct queue queue;
	uint32_t *batch;
	uint8_t *code;
	volatile uint64_t *data;
	struct model_sampled *ledger;
	size_t lines;
};

FIXTURE_SETUP(gpu)
{
	ASSERT_EQ(0, model_reset(0));
	ASSERT_EQ(0, model_set_rate(0, 0));
	self->stream = open_stream(0);
	ASSERT_LE(0, self->stream);
	ASSERT_EQ(0, queue_open(&self->queue, 0, QUEUE_COMPUTE));
	self->batch = (uint32_t *)self->queue.memory;
	self->code = self->queue.memory + HEAP + START;
	self->data = (uint64_t *)(self->queue.memory + DATA);
	ASSERT_TRUE(run_batch(&self->queue, emit_instruction_base(self->batch, HEAP)));
}

FIXTURE_TEARDOWN(gpu)
{
	free(self->ledger);
	queue_close(&self->queue);
	close(self->stream);
	EXPECT_EQ(0, model_reset(0));
}

/* Whether a semaphore with the operand 5 passes while the memory holds the value. */
static bool passes(struct queue *queue, uint32_t comparison, uint32_t value, uint32_t release)
{
	volatile uint32_t *data = (uint32_t *)(queue->memory + DATA);
	uint32_t *batch = (uint32_t *)queue->memory;
	bool passed;

	data[0] = value;
	data[1] = 0;
	data[2] = 0;
	*batch++ = MI_STORE_DWORD;
	batch = emit_address(batch, DATA + 4);
	*batch++ = 1;
	*batch++ = MI_SEMAPHORE_POLL(comparison);
	*batch++ = 5;
	batch = emit_address(batch, DATA);
	*batch++ = MI_STORE_DWORD;
	batch = emit_address(batch, DATA + 8);
	*batch++ = 1;
	if (submit(queue, batch))
		abort();
	while (!data[1])
		usleep(1000);
	/* The model answers only between its turns, so by then it has run as far as it can. */
	produced();
	passed = data[2];
	data[0] = release;
	if (queue_wait(queue) || !data[2])
		abort();
	return passed;
}

TEST_F_TIMEOUT(gpu, a_semaphore_honours_all_six_comparisons, TEST_SECONDS)
{
	/* For >, >=, <, <=, == and !=. The last value is greater only if it is unsigned. */
	static const uint32_t values[] = { 4, 5, 0x80000000 };
	static const char expected[][4] = { "001", "011", "100", "110", "010", "101" };
	uint32_t comparison, release;
	char seen[4] = "";
	size_t i;

	for (comparison = 0; comparison < ARRAY_SIZE(expected); comparison++) {
		release = values[strcspn(expected[comparison], "1")];
		for (i = 0; i < ARRAY_SIZE(values); i++)
			seen[i] = passes(&self->queue, comparison, values[i], release) ? '1' : '0';
		EXPECT_STREQ(expected[comparison], seen);
	}
}

TEST_F(gpu, a_launch_writes_what_its_post_sync_asks_for)
{
	uint64_t before, after;

	write_straight_kernel(self->code, 100);
	ASSERT_TRUE(run_batch(&self->queue, emit_launch(self->batch, START, 1, NO_POST_SYNC)));
	EXPECT_EQ(0, self->data[0]);
	ASSERT_TRUE(run_batch(&self->queue, emit_launch(self->batch, START, 1, POST_SYNC_STORE)));
	EXPECT_EQ(POST_SYNC_VALUE, self->data[0]);
	EXPECT_EQ(0, self->data[1]);

	ASSERT_EQ(0, model_get_timestamp(0, &before));
	ASSERT_TRUE(
		run_batch(&self->queue, emit_launch(self->batch, START, 1, POST_SYNC_TIMESTAMPS)));
	ASSERT_EQ(0, model_get_timestamp(0, &after));
	EXPECT_LT(before, self->data[0]);
	EXPECT_EQ(self->data[0], self->data[1]);
	EXPECT_LT(self->data[1], self->data[2]);
	EXPECT_EQ(self->data[2], self->data[3]);
	EXPECT_LT(self->data[3], after);
}

TEST_F(gpu, records_and_ledger_follow_the_instructions)
{
	const size_t count = ARRAY_SIZE(loop_samples), groups = 3;
	size_t done, i, index;
	ssize_t got;

	memcpy(self->code, loop_kernel, sizeof(loop_kernel));
	ASSERT_TRUE(run_batch(&self->queue, emit_launch(self->batch, START, groups, NO_POST_SYNC)));
	ASSERT_EQ(groups * count * MODEL_XECORES, produced());
	for (done = 0; done < groups * count * MODEL_XECORES; done += got) {
		got = read_records(self->stream, records);
		ASSERT_LT(0, got);
		for (i = 0; i < (size_t)got; i++) {
			struct model_entry entry = { 0 };

			index = records[i].seq % count;
			entry.ip = (START + loop_samples[index].offset) / 8;
			entry.counts[loop_samples[index].reason] = loop_samples[index].stalled;
			entry.counts[MODEL_ACTIVE] = loop_samples[index].active;
			ASSERT_TRUE(carries(&records[i], &entry));
		}
	}

	ASSERT_EQ(0, model_get_sampled(0, MODEL_ALL_PROCESSES, &self->ledger, &self->lines));
	ASSERT_EQ(count, self->lines);
	for (i = 0; i < count; i++) {
		EXPECT_EQ(0, self->ledger[i].kernel);
		EXPECT_EQ(START, self->ledger[i].start);
		EXPECT_EQ(loop_samples[i].offset, self->ledger[i].offset);
		EXPECT_EQ(groups * MODEL_XECORES *
				  (loop_samples[i].active + loop_samples[i].stalled),
			  self->ledger[i].samples);
	}
}

TEST_F(gpu, passes_are_capped)
{
	static const struct {
		uint32_t instructions, groups, passes;
	} cases[] = { { 9, 0, 0 }, { 9, 100000, 4 }, { 200, 4, 2 }, { 600, 4, 1 } };
	uint64_t before;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		before = produced();
		write_straight_kernel(self->code, cases[i].instructions);
		ASSERT_TRUE(run_batch(&self->queue, emit_launch(self->batch, START, cases[i].groups,
								NO_POST_SYNC)));
		EXPECT_EQ(cases[i].passes * cases[i].instructions * MODEL_XECORES,
			  produced() - before);
	}
}

TEST_F(gpu, each_context_has_its_own_instruction_base)
{
	struct queue other;

	ASSERT_EQ(0, queue_open(&other, 0, QUEUE_COMPUTE));
	ASSERT_TRUE(run_batch(&other, emit_instruction_base((uint32_t *)other.memory, OTHER_HEAP)));
	write_straight_kernel(self->code, 2);
	write_straight_kernel(other.memory + OTHER_HEAP + START, 5);
	ASSERT_TRUE(run_batch(&self->queue, emit_launch(self->batch, START, 1, NO_POST_SYNC)));
	EXPECT_EQ(2 * MODEL_XECORES, produced());
	ASSERT_TRUE(
		run_batch(&other, emit_launch((uint32_t *)other.memory, START, 1, NO_POST_SYNC)));
	EXPECT_EQ(7 * MODEL_XECORES, produced());
	queue_close(&other);
}

TEST_F(gpu, the_ledger_tells_kernels_apart_by_start_and_by_code)
{
	uint32_t *batch = self->batch;

	write_straight_kernel(self->code, 1);
	write_straight_kernel(self->code - 64, 1);
	batch = emit_launch(batch, START, 1, NO_POST_SYNC);
	batch = emit_launch(batch, START - 64, 1, NO_POST_SYNC);
	ASSERT_TRUE(run_batch(&self->queue, emit_launch(batch, START, 1, NO_POST_SYNC)));
	self->code[9]++; /* the send's source register */
	ASSERT_TRUE(run_batch(&self->queue, emit_launch(self->batch, START, 1, NO_POST_SYNC)));

	ASSERT_EQ(0, model_get_sampled(0, MODEL_ALL_PROCESSES, &self->ledger, &self->lines));
	ASSERT_EQ(3, self->lines);
	EXPECT_EQ(START, self->ledger[0].start);
	EXPECT_EQ(START - 64, self->ledger[1].start);
	EXPECT_EQ(START, self->ledger[2].start);
	EXPECT_EQ(2, self->ledger[2].kernel);
	EXPECT_EQ(2 * self->ledger[2].samples, self->ledger[0].samples);

	free(self->ledger);
	self->ledger = NULL;
	ASSERT_EQ(0, model_reset(0));
	ASSERT_EQ(0, model_get_sampled(0, MODEL_ALL_PROCESSES, &self->ledger, &self->lines));
	EXPECT_EQ(0, self->lines);
}

TEST_F(gpu, the_ledger_tells_processes_apart)
{
	uint64_t samples[3];
	struct queue other;
	uint32_t *batch, i;

	write_straight_kernel(self->code, 1);
	ASSERT_TRUE(run_batch(&self->queue, emit_launch(self->batch, START, 1, NO_POST_SYNC)));
	ASSERT_EQ(0, queue_open(&other, 0, QUEUE_COMPUTE));
	write_straight_kernel(other.memory + HEAP + START, 1);
	batch = emit_instruction_base((uint32_t *)other.memory, HEAP);
	ASSERT_TRUE(run_batch(&other, emit_launch(batch, START, 3, NO_POST_SYNC)));
	queue_close(&other);

	for (i = 0; i < 3; i++) {
		free(self->ledger);
		ASSERT_EQ(0, model_get_sampled(0, i < 2 ? i : MODEL_ALL_PROCESSES, &self->ledger,
					       &self->lines));
		ASSERT_EQ(1, self->lines);
		samples[i] = self->ledger[0].samples;
	}
	EXPECT_EQ(3 * samples[0], samples[1]);
	EXPECT_EQ(4 * samples[0], samples[2]);
}

TEST_F(gpu, a_paced_launch_takes_its_time)
{
	const uint64_t start_ns = now_ns();

	write_straight_kernel(self->code, 10);
	ASSERT_EQ(0, model_set_pace(0, NS_PER_S / 50));
	ASSERT_TRUE(run_batch(&self->queue, emit_launch(self->batch, START, 1, NO_POST_SYNC)));
	EXPECT_LE(NS_PER_S / 5, now_ns() - start_ns);
	EXPECT_EQ(10 * MODEL_XECORES, produced());
}

TEST_F(gpu, a_launch_with_no_stream_or_no_code_completes_and_counts_nothing)
{
	ASSERT_TRUE(run_batch(&self->queue, emit_launch(self->batch, START, 1, POST_SYNC_STORE)));
	EXPECT_EQ(POST_SYNC_VALUE, self->data[0]);
	close(self->stream);
	self->stream = -1;
	write_straight_kernel(self->code, 2);
	ASSERT_TRUE(run_batch(&self->queue, emit_launch(self->batch, START, 1, NO_POST_SYNC)));
	ASSERT_EQ(0, model_get_sampled(0, MODEL_ALL_PROCESSES, &self->ledger, &self->lines));
	EXPECT_EQ(0, self->lines);
}

/* The kernel has more instructions than a ring has records. */
#define LONG_KERNEL (MODEL_XECORE_RECORDS + 1000)

static bool fills_the_rings(void)
{
	uint64_t deadline = now_ns() + WAIT_MS * (NS_PER_S / 1000);

	while (produced() < RING_RECORDS && now_ns() < deadline)
		usleep(1000);
	return produced() == RING_RECORDS;
}

TEST_F_TIMEOUT(gpu, a_launch_waits_for_the_reader, TEST_SECONDS)
{
	uint64_t done, dropped;
	ssize_t got;

	write_straight_kernel(self->code, LONG_KERNEL);
	ASSERT_EQ(0, submit(&self->queue, emit_launch(self->batch, START, 1, POST_SYNC_STORE)));
	ASSERT_TRUE(fills_the_rings());
	EXPECT_EQ(0, self->data[0]);
	for (done = 0; done < (uint64_t)LONG_KERNEL * MODEL_XECORES; done += got) {
		got = read_records(self->stream, records);
		ASSERT_LT(0, got);
	}
	ASSERT_EQ(0, queue_wait(&self->queue));
	EXPECT_EQ(POST_SYNC_VALUE, self->data[0]);
	ASSERT_EQ(0, model_get_dropped(0, &dropped));
	EXPECT_EQ(0, dropped);
}

TEST_F_TIMEOUT(gpu, a_launch_overflows_if_nobody_reads, TEST_SECONDS)
{
	uint64_t dropped;

	write_straight_kernel(self->code, LONG_KERNEL);
	ASSERT_TRUE(run_batch(&self->queue, emit_launch(self->batch, START, 1, POST_SYNC_STORE)));
	EXPECT_EQ(POST_SYNC_VALUE, self->data[0]);
	ASSERT_EQ(0, model_get_dropped(0, &dropped));
	EXPECT_EQ((LONG_KERNEL - MODEL_XECORE_RECORDS) * MODEL_XECORES, dropped);
	EXPECT_EQ(-EIO, read_records(self->stream, records));
	/* The ledger has only what was written. */
	ASSERT_EQ(0, model_get_sampled(0, MODEL_ALL_PROCESSES, &self->ledger, &self->lines));
	EXPECT_EQ(MODEL_XECORE_RECORDS, self->lines);
}

TEST_HARNESS_MAIN
