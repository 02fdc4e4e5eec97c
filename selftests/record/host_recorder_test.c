// SPDX-License-Identifier: MIT
/* What the recorder refuses before it looks for a GPU. In each case one input is wrong. */
#include <errno.h>
#include <gputap-capture.h>

#include "common/harness.h"

#define NS_PER_MS 1000000ULL

#define EXPECT_REFUSED(opts, error, text)                              \
	do {                                                           \
		struct gputap_recorder *result = NULL;                 \
		EXPECT_EQ(error, gputap_recorder_open(opts, &result)); \
		EXPECT_MESSAGE(text);                                  \
		EXPECT_EQ(NULL, result);                               \
	} while (0)

#define OPTS(...) \
	(&(struct gputap_recorder_opts){ .size = sizeof(struct gputap_recorder_opts), __VA_ARGS__ })

FIXTURE(one_event)
{
	struct gputap_recorder_event event;
	const struct gputap_recorder_event *events[1];
	struct gputap_recorder_opts opts;
};

FIXTURE_SETUP(one_event)
{
	self->event = (struct gputap_recorder_event){ .size = sizeof(self->event),
						      .name = "stall" };
	self->events[0] = &self->event;
	self->opts = *OPTS(.events = self->events, .event_count = 1);
}

FIXTURE_TEARDOWN(one_event)
{
}

TEST(null_arguments_are_refused_or_ignored)
{
	const struct gputap_recorder_event event = { .size = sizeof(event), .name = "stall" };
	const struct gputap_address address = { "0000:00:02.0" };
	uint32_t count = 1;

	EXPECT_EQ(-EINVAL, gputap_recorder_open(NULL, NULL));
	EXPECT_MESSAGE("gputap_recorder_open: a required argument is null");
	EXPECT_EQ(-EINVAL, gputap_recorder_start(NULL, 1));
	EXPECT_EQ(-EINVAL, gputap_recorder_fd(NULL));
	EXPECT_EQ(-EINVAL, gputap_recorder_dispatch(NULL, 0));
	EXPECT_EQ(-EINVAL, gputap_recorder_write(NULL, "", 0));
	EXPECT_EQ(-EINVAL, gputap_recorder_devices(NULL, NULL, NULL));
	EXPECT_EQ(-EINVAL, gputap_recorder_devices(NULL, &count, NULL));
	EXPECT_EQ(-EINVAL, gputap_recorder_try(NULL, &event, NULL));
	EXPECT_EQ(-EINVAL, gputap_recorder_try(&address, NULL, NULL));
	EXPECT_EQ(NULL, gputap_recorder_info(NULL));
	EXPECT_EQ(NULL, gputap_recorder_source(NULL, 0));
	gputap_recorder_stop(NULL);
	gputap_recorder_close(NULL);
}

TEST_F(one_event, a_structure_without_its_size_is_refused)
{
	const struct gputap_recorder_consumer consumer = {};

	EXPECT_REFUSED(&(struct gputap_recorder_opts){}, -EINVAL,
		       "gputap_recorder_opts has size 0");
	EXPECT_REFUSED(OPTS(.consumer = &consumer), -EINVAL, "gputap_recorder_consumer has size 0");
	self->event.size = 0;
	EXPECT_REFUSED(&self->opts, -EINVAL, "gputap_recorder_event has size 0");
}

TEST(a_field_or_flag_of_a_later_release_is_refused)
{
	const struct {
		struct gputap_recorder_opts opts;
		uint64_t later;
	} grown = { .opts.size = sizeof(grown), .later = 1 };

	EXPECT_REFUSED(&grown.opts, -E2BIG, "sets a field");
	EXPECT_REFUSED(OPTS(.flags = 1u << 31), -EINVAL, "unknown recorder flags 0x80000000");
}

TEST(times_out_of_range_are_refused)
{
	const uint64_t too_long = (1ULL << 62) + 1;

	EXPECT_REFUSED(OPTS(.slice_ns = too_long), -EINVAL, "at most 2^62 ns");
	EXPECT_REFUSED(OPTS(.duration_ns = too_long), -EINVAL, "at most 2^62 ns");
	EXPECT_REFUSED(OPTS(.delay_ns = too_long), -EINVAL, "at most 2^62 ns");
	EXPECT_REFUSED(OPTS(.history_ns = too_long), -EINVAL, "at most 2^62 ns");
	EXPECT_REFUSED(OPTS(.interval_ns = too_long), -EINVAL, "at most 2^62 ns");
	EXPECT_REFUSED(OPTS(.interval_ns = 10 * NS_PER_MS - 1), -EINVAL, "at least 10000000");
}

TEST_F(one_event, history_is_refused_where_there_is_none)
{
	EXPECT_REFUSED(OPTS(.history_ns = 1, .flags = GPUTAP_RECORDER_DIRECT), -EINVAL,
		       "history_ns cannot go with");
	EXPECT_REFUSED(OPTS(.history_ns = 1, .delay_ns = 1), -EINVAL, "history_ns cannot go with");
	self->opts.history_ns = 1;
	self->event.name = "counters";
	EXPECT_REFUSED(&self->opts, -EINVAL, "history_ns cannot go with");
}

TEST(the_shim_is_refused_without_a_capture)
{
	EXPECT_REFUSED(OPTS(.shim_path = "/shim.so", .flags = GPUTAP_RECORDER_NO_CAPTURE), -EINVAL,
		       "shim_path needs a capture");
}

TEST_F(one_event, a_bad_array_of_events_is_refused)
{
	const struct gputap_recorder_event *too_many[65];
	size_t i;

	for (i = 0; i < 65; i++)
		too_many[i] = &self->event;
	EXPECT_REFUSED(OPTS(.events = too_many, .event_count = 65), -EINVAL, "at most 64 events");
	EXPECT_REFUSED(OPTS(.event_count = 1), -EINVAL, "an array of");
	self->events[0] = NULL;
	EXPECT_REFUSED(&self->opts, -EINVAL, "an event needs a name");
}

TEST_F(one_event, a_bad_event_is_refused)
{
	const struct gputap_address address = { "0000:00:02.0" };
	const char *const metrics[] = { "GpuTime", NULL };

	self->event.name = NULL;
	EXPECT_REFUSED(&self->opts, -EINVAL, "an event needs a name");
	EXPECT_EQ(-EINVAL, gputap_recorder_try(&address, &self->event, NULL));
	EXPECT_MESSAGE("an event needs a name");

	self->event.name = "oa:RenderBasic";
	self->event.metric_count = 2;
	EXPECT_REFUSED(&self->opts, -EINVAL, "metric 0 of 'oa:RenderBasic' is null");
	self->event.metrics = metrics;
	EXPECT_REFUSED(&self->opts, -EINVAL, "metric 1 of 'oa:RenderBasic' is null");

	self->event.name = "oa";
	self->event.metric_count = 1;
	EXPECT_REFUSED(&self->opts, -EINVAL, "'oa' has no metrics to choose from");
}

TEST(an_empty_list_of_devices_is_refused)
{
	uint32_t count = 0;

	EXPECT_REFUSED(OPTS(.devices = " ,"), -EINVAL, "the list of devices is empty");
	EXPECT_EQ(-EINVAL, gputap_recorder_devices("", &count, NULL));
}

TEST_HARNESS_MAIN
