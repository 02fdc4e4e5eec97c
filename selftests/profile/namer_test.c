// SPDX-License-Identifier: MIT
/* Naming samples live. The IP and its line are from selftests/data/zebin/expected.csv. */
#include "capture/record.h"
#include "common/harness.h"
#include "common/heap.h"
#include "symbol/file.h"

#define MIX_IP 0x1ff7c042
#define SECOND 1000000000ULL

FIXTURE(namer)
{
	struct gputap_namer *namer;
	struct gputap_breakdown *breakdown;
};

FIXTURE_SETUP(namer)
{
	static struct file zebin;

	read_file(&zebin, ZEBINS, "pair-bmg-loaded.zebin");
	ASSERT_EQ(0, gputap_namer_create(0, &self->namer));
	ASSERT_EQ(0, gputap_namer_add_binary(self->namer, (uint8_t[16]){ 1 }, zebin.data,
					     zebin.bytes));
}

FIXTURE_TEARDOWN(namer)
{
	gputap_breakdown_destroy(self->breakdown);
	gputap_namer_destroy(self->namer);
}

/* The PID and the module of a process are its number. Busy times last for a second. */
static void tell(FIXTURE_DATA(namer) * self, uint32_t kind, uint32_t process, uint64_t seconds)
{
	const bool lasts = kind == GPUTAP_EVENT_BUSY || kind == GPUTAP_EVENT_WATCHED;

	must(gputap_namer_add_event(self->namer,
				    &(struct gputap_event){ .size = sizeof(struct gputap_event),
							    .text = "app",
							    .kind = kind,
							    .process = process,
							    .from_ns = seconds * SECOND,
							    .to_ns = (seconds + lasts) * SECOND,
							    .number = process,
							    .device = make_stream(0).device,
							    .binary = { 1 } }));
}

static void run_for_a_second(FIXTURE_DATA(namer) * self, uint32_t process, uint64_t seconds)
{
	tell(self, GPUTAP_EVENT_PROCESS, process, seconds);
	tell(self, GPUTAP_EVENT_LOG_BEGIN, process, seconds);
	tell(self, GPUTAP_EVENT_LOAD, process, seconds);
	tell(self, GPUTAP_EVENT_BUSY, process, seconds);
	tell(self, GPUTAP_EVENT_WATCHED, 0, seconds);
}

static const struct gputap_breakdown_row *resolve(FIXTURE_DATA(namer) * self, uint64_t seconds)
{
	const struct gputap_stall_row rows[] = { { .ip = MIX_IP, .count = { 9 } },
						 { .ip = 0x10, .count = { 1 } } };
	const struct gputap_stream_info stream = make_stream(0);

	gputap_breakdown_destroy(self->breakdown);
	must(gputap_namer_resolve(self->namer, &stream, seconds * SECOND, (seconds + 1) * SECOND,
				  rows, ARRAY_SIZE(rows), GPUTAP_BY_LINE, &self->breakdown));
	return gputap_breakdown_row(self->breakdown, 0);
}

static void forget(FIXTURE_DATA(namer) * self, uint64_t seconds)
{
	gputap_breakdown_destroy(self->breakdown);
	self->breakdown = NULL;
	must(gputap_namer_forget(self->namer, seconds * SECOND));
}

TEST_F(namer, a_row_has_its_line_process_and_attribution)
{
	const struct gputap_breakdown_row *row;

	run_for_a_second(self, 7, 10);
	row = resolve(self, 10);
	EXPECT_STREQ("reduce", row->kernel);
	EXPECT_EQ(8, row->line);
	EXPECT_EQ(9, row->samples);
	EXPECT_EQ(7, row->process->pid);
	EXPECT_EQ(GPUTAP_ATTRIBUTION_CERTAIN, row->attribution);

	tell(self, GPUTAP_EVENT_PROCESS, 8, 20);
	tell(self, GPUTAP_EVENT_BUSY, 8, 20);
	tell(self, GPUTAP_EVENT_WATCHED, 0, 20);
	row = resolve(self, 20);
	EXPECT_EQ(NULL, row->kernel);
	EXPECT_EQ(10, row->samples);
	EXPECT_EQ(8, row->process->pid);
	EXPECT_EQ(GPUTAP_ATTRIBUTION_OTHER, row->attribution);
}

static void print_busy(void *file, const struct gputap_busy_process *busy)
{
	fprintf(file, "%u:%.0f:%u ", busy->process ? busy->process->pid : 0, busy->load * SECOND,
		busy->has_log);
}

/* tell() makes a process busy for as many nanoseconds as its number says. */
TEST_F(namer, busy_processes_come_by_load_and_say_if_they_have_a_log)
{
	const struct gputap_address device = make_stream(0).device;
	char text[64] = "";
	FILE *file = fmemopen(text, sizeof(text), "w");

	run_for_a_second(self, 5, 3);
	run_for_a_second(self, 7, 10);
	tell(self, GPUTAP_EVENT_PROCESS, 8, 10);
	tell(self, GPUTAP_EVENT_BUSY, 8, 10);
	/* This one was never introduced, as if it had been forgotten. */
	tell(self, GPUTAP_EVENT_BUSY, 2, 10);
	EXPECT_EQ(0, gputap_namer_busy(self->namer, &device, 10 * SECOND, 11 * SECOND, print_busy,
				       file));
	fclose(file);
	EXPECT_STREQ("8:8:0 7:7:1 0:2:0 ", text);
}

TEST_F(namer, only_what_has_ended_is_forgotten)
{
	run_for_a_second(self, 7, 10);
	forget(self, 50);
	EXPECT_STREQ("reduce", resolve(self, 50)->kernel);
	tell(self, GPUTAP_EVENT_LOG_END, 7, 60);
	EXPECT_STREQ("reduce", resolve(self, 50)->kernel);
	forget(self, 70);
	EXPECT_EQ(NULL, resolve(self, 50)->kernel);

	run_for_a_second(self, 8, 80);
	EXPECT_STREQ("reduce", resolve(self, 80)->kernel);
}

TEST_F(namer, memory_is_bounded_while_processes_come_and_go)
{
	size_t bytes = 0;
	uint32_t process;

	for (process = 1; process <= 20000; process++) {
		run_for_a_second(self, process, 3ULL * process);
		tell(self, GPUTAP_EVENT_LOG_END, process, 3ULL * process + 1);
		if (process % 500)
			continue;
		ASSERT_EQ(process, resolve(self, 3ULL * process)->process->pid);
		forget(self, 3ULL * process);
		if (process == 10000)
			bytes = heap_bytes();
	}
	EXPECT_GE(bytes + bytes / 10, heap_bytes());
}

TEST_F(namer, bad_arguments_are_refused)
{
	struct gputap_event event = { .size = sizeof(event), .kind = GPUTAP_EVENT_LOAD };
	const struct gputap_stream_info stream = make_stream(0);
	struct gputap_namer *other;

	EXPECT_EQ(-EINVAL, gputap_namer_create(GPUTAP_PROFILE_STACKS, &other));
	EXPECT_EQ(-EINVAL, gputap_namer_add_event(self->namer, &event));
	EXPECT_EQ(-EINVAL, gputap_namer_resolve(self->namer, &stream, 2, 1, NULL, 0, GPUTAP_BY_IP,
						&self->breakdown));
	EXPECT_EQ(-EINVAL, gputap_namer_resolve(self->namer, &stream, 1, 2, NULL, 0,
						GPUTAP_BY_PHASE, &self->breakdown));
}

TEST_HARNESS_MAIN
