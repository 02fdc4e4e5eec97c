// SPDX-License-Identifier: MIT
/* The recorder's API, in a guest with two GPUs and gputap.ko. The model says what was sampled. */
#include <fcntl.h>
#include <gputap-capture.h>
#include <sys/mman.h>

#include "common/guest.h"
#include "common/harness.h"
#include "common/unit.h"

#define GPU0 "0000:00:02.0"
#define GPU1 "0000:00:03.0"
#define HOUR_NS (3600 * NS_PER_S)

enum callback {
	OPENED,
	BEGIN,
	STAGE,
	COMMIT,
	READING,
	INTERVAL,
	CALLBACKS,
};

/* A recorder, its options, and what its callbacks have seen. */
struct client {
	struct gputap_recorder_event events[2];
	const struct gputap_recorder_event *event_pointers[2];
	struct gputap_recorder_consumer consumer;
	struct gputap_recorder_opts opts;
	struct gputap_recorder *recorder;
	const struct gputap_recorder_info *info;
	int output;

	int results[CALLBACKS]; /* what each callback returns */
	unsigned int calls[CALLBACKS];
	void (*in_opened)(struct client *client);
	int nested_result;
	unsigned int notices[GPUTAP_NOTICE_UNNAMED_CODE + 1];
	struct gputap_notice notice; /* the latest, other than GPUTAP_NOTICE_SAMPLING */
	char notice_text[1024];
	uint64_t staged_records, records;
	uint64_t reading_to_ns;
	unsigned int breaks_between_readings;
};

static int count_call(struct client *client, enum callback callback)
{
	client->calls[callback]++;
	return client->results[callback];
}

static void on_notice(void *context, const struct gputap_notice *notice)
{
	struct client *client = context;

	client->notices[notice->kind]++;
	if (notice->kind == GPUTAP_NOTICE_SAMPLING)
		return;
	client->notice = *notice;
	snprintf(client->notice_text, sizeof(client->notice_text), "%s", notice->text);
}

static int on_opened(void *context)
{
	struct client *client = context;

	if (client->in_opened)
		client->in_opened(client);
	return count_call(client, OPENED);
}

static int on_interval(void *client, uint64_t now __attribute__((unused)))
{
	return count_call(client, INTERVAL);
}

static int on_begin(void *client,
		    const struct gputap_recorder_source *source __attribute__((unused)))
{
	return count_call(client, BEGIN);
}

static int on_stage(void *context,
		    const struct gputap_recorder_source *source __attribute__((unused)),
		    const struct gputap_batch *batch)
{
	struct client *client = context;

	client->staged_records = batch->records;
	return count_call(client, STAGE);
}

static int on_commit(void *context,
		     const struct gputap_recorder_source *source __attribute__((unused)))
{
	struct client *client = context;

	client->records += client->staged_records;
	return count_call(client, COMMIT);
}

static int on_reading(void *context, const struct gputap_recorder_source *source,
		      const struct gputap_counter_info *counter,
		      const struct gputap_reading *reading __attribute__((unused)),
		      uint64_t from_ns, uint64_t to_ns)
{
	struct client *client = context;

	if (counter != source->counters[0])
		return 0;
	if (client->reading_to_ns && from_ns != client->reading_to_ns)
		client->breaks_between_readings++;
	client->reading_to_ns = to_ns;
	return count_call(client, READING);
}

static void client_init(struct client *client, const char *devices)
{
	*client = (struct client){
		.consumer = { .size = sizeof(client->consumer),
			      .context = client,
			      .begin = on_begin,
			      .stage = on_stage,
			      .commit = on_commit,
			      .reading = on_reading },
		.opts = { .size = sizeof(client->opts),
			  .events = client->event_pointers,
			  .devices = devices,
			  .consumer = &client->consumer,
			  .context = client,
			  .notice = on_notice,
			  .opened = on_opened,
			  .interval = on_interval },
		.output = must(or_errno(memfd_create("capture", MFD_CLOEXEC))),
	};
}

static struct gputap_recorder_event *add_event(struct client *client, const char *name)
{
	struct gputap_recorder_event *event = &client->events[client->opts.event_count];

	*event = (struct gputap_recorder_event){ .size = sizeof(*event), .name = name };
	client->event_pointers[client->opts.event_count++] = event;
	return event;
}

static int client_open(struct client *client)
{
	int err = gputap_recorder_open(&client->opts, &client->recorder);

	client->info = gputap_recorder_info(client->recorder);
	return err;
}

static void client_close(struct client *client)
{
	gputap_recorder_close(client->recorder);
	client->recorder = NULL;
}

/* Starts the open recorder, and dispatches until it samples or fails. */
static int start_opened(struct client *client)
{
	int ret = gputap_recorder_start(client->recorder, client->output);

	while (ret >= 0 && client->info->state < GPUTAP_RECORDER_RUNNING)
		ret = gputap_recorder_dispatch(client->recorder, -1);
	return ret < 0 ? ret : 0;
}

static int start(struct client *client)
{
	must(client_open(client));
	return start_opened(client);
}

static int dispatch_to_the_end(struct client *client)
{
	int ret;

	do {
		ret = gputap_recorder_dispatch(client->recorder, -1);
	} while (ret > 0);
	return ret;
}

static int stop(struct client *client)
{
	gputap_recorder_stop(client->recorder);
	return dispatch_to_the_end(client);
}

/* Whether the condition came true in time. */
#define dispatch_until(client, condition) \
	eventually((must(gputap_recorder_dispatch((client)->recorder, 0)), (condition)))

static const struct gputap_recorder_source *source_at(const struct client *client, size_t index)
{
	return gputap_recorder_source(client->recorder, index);
}

/* Only the counts of the result are valid. */
static struct gputap_profile_info read_capture(const struct client *client)
{
	char path[PATH_BYTES];
	const char *paths[] = { path };
	struct gputap_profile_info info;
	struct gputap_profile *profile;

	snprintf(path, sizeof(path), "/proc/self/fd/%d", client->output);
	must(gputap_profile_load(NULL, paths, 1, &profile));
	info = *gputap_profile_info(profile);
	gputap_profile_destroy(profile);
	return info;
}

#define EXPECT_NOTICE(client, text)                          \
	EXPECT_NE(NULL, strstr((client)->notice_text, text)) \
	{                                                    \
		TH_LOG("notice: %s", (client)->notice_text); \
	}

FIXTURE(recorder)
{
	struct client a, b;
};

FIXTURE_SETUP(recorder)
{
	units_idle();
	client_init(&self->a, GPU0);
	client_init(&self->b, NULL);
}

FIXTURE_TEARDOWN(recorder)
{
	client_close(&self->a);
	client_close(&self->b);
	units_restore();
}

TEST_F(recorder, capture_consumer_and_sources_count_every_record)
{
	struct client *client = &self->b;

	ASSERT_EQ(0, start(client));
	must(model_burst(0, 100));
	must(model_burst(1, 7));
	ASSERT_EQ(0, stop(client));

	EXPECT_EQ(107 * CORES, client->records);
	EXPECT_STREQ(GPU0, source_at(client, 0)->address.text);
	EXPECT_EQ(100 * CORES, source_at(client, 0)->records);
	EXPECT_EQ(7 * CORES, source_at(client, 1)->records);
	EXPECT_EQ(NULL, source_at(client, 2));
	EXPECT_EQ(107 * CORES, read_capture(client).records);
	EXPECT_EQ(0, read_capture(client).truncated_count);
	EXPECT_EQ(lseek(client->output, 0, SEEK_END), (off_t)client->info->written_bytes);
	EXPECT_EQ(1, client->calls[OPENED]);
	EXPECT_EQ(2, client->calls[BEGIN]);
	EXPECT_EQ(2, client->notices[GPUTAP_NOTICE_SAMPLING]);
	EXPECT_STREQ("", client->notice_text);
}

TEST_F(recorder, no_options_record_the_stalls_of_every_gpu)
{
	struct client *client = &self->b;

	ASSERT_EQ(0, gputap_recorder_open(NULL, &client->recorder));
	client->info = gputap_recorder_info(client->recorder);
	ASSERT_EQ(0, start_opened(client));
	must(model_burst(0, 1));
	must(model_burst(1, 2));
	ASSERT_EQ(0, stop(client));
	EXPECT_EQ(3 * CORES, read_capture(client).records);
}

TEST_F(recorder, the_unit_is_held_only_while_it_samples)
{
	struct client *client = &self->a;

	ASSERT_EQ(0, client_open(client));
	EXPECT_EQ(GPUTAP_RECORDER_IDLE, client->info->state);
	EXPECT_TRUE(unit_free(0));

	ASSERT_EQ(0, start_opened(client));
	EXPECT_EQ(GPUTAP_RECORDER_RUNNING, client->info->state);
	EXPECT_TRUE(unit_enabled(0));
	EXPECT_FALSE(unit_enabled(1));
	EXPECT_EQ(GPUTAP_MODE_RING, source_at(client, 0)->streamer->mode);

	ASSERT_EQ(0, stop(client));
	EXPECT_EQ(GPUTAP_RECORDER_STOPPED, client->info->state);
	EXPECT_EQ(NULL, source_at(client, 0)->streamer);
	EXPECT_TRUE(eventually(unit_free(0)));
	EXPECT_EQ(0, gputap_recorder_dispatch(client->recorder, -1));
}

TEST_F(recorder, options_are_copied_and_reach_the_hardware)
{
	struct client *client = &self->a;
	char name[] = "stall";

	add_event(client, name)->period_cycles = 502;
	client->opts.flags = GPUTAP_RECORDER_DIRECT;
	ASSERT_EQ(0, client_open(client));
	memset(name, 'x', strlen(name));
	memset(client->events, 0, sizeof(client->events));
	memset(&client->consumer, 0, sizeof(client->consumer));
	memset(&client->opts, 0, sizeof(client->opts));

	ASSERT_EQ(0, start_opened(client));
	EXPECT_EQ(502, unit_period(0));
	EXPECT_STREQ("stall", source_at(client, 0)->event->name);
	EXPECT_EQ(GPUTAP_MODE_DIRECT, source_at(client, 0)->streamer->mode);
	must(model_burst(0, 3));
	ASSERT_EQ(0, stop(client));
	EXPECT_EQ(3 * CORES, client->records);
}

TEST_F(recorder, its_file_is_readable_only_when_there_is_work)
{
	struct client *client = &self->a;
	int fd;

	ASSERT_EQ(0, start(client));
	fd = gputap_recorder_fd(client->recorder);
	EXPECT_TRUE(dispatch_until(client, !poll_events(fd, QUIET_MS)));

	must(model_burst(0, 1));
	while (client->records < CORES) {
		ASSERT_NE(0, poll_events(fd, WAIT_MS));
		ASSERT_EQ(1, gputap_recorder_dispatch(client->recorder, 0));
	}
	EXPECT_TRUE(dispatch_until(client, !poll_events(fd, QUIET_MS)));

	gputap_recorder_stop(client->recorder);
	do {
		ASSERT_NE(0, poll_events(fd, WAIT_MS));
	} while (must(gputap_recorder_dispatch(client->recorder, 0)));
}

TEST_F(recorder, a_duration_ends_it)
{
	struct client *client = &self->a;

	client->opts.duration_ns = 50 * NS_PER_MS;
	ASSERT_EQ(0, start(client));
	ASSERT_EQ(0, dispatch_to_the_end(client));
	EXPECT_GE(client->info->end_ns, client->info->start_ns + 50 * NS_PER_MS);
	EXPECT_EQ(0, read_capture(client).truncated_count);
}

TEST_F(recorder, a_delay_leaves_the_unit_free)
{
	struct client *client = &self->a;
	const uint64_t before_ns = now_ns();

	client->opts.delay_ns = HOUR_NS;
	ASSERT_EQ(0, start(client));
	EXPECT_GE(client->info->start_ns, before_ns + HOUR_NS);
	EXPECT_TRUE(eventually(unit_free(0)));
	ASSERT_EQ(0, stop(client));
	EXPECT_EQ(0, client->calls[BEGIN]);
}

TEST_F(recorder, an_unbind_is_a_gap_and_the_source_comes_back)
{
	struct client *client = &self->a;
	uint64_t unbound_ns;

	ASSERT_EQ(0, start(client));
	must(model_burst(0, 5));
	ASSERT_TRUE(dispatch_until(client, client->records == 5 * CORES));
	must(unit_unbind(0));
	ASSERT_TRUE(dispatch_until(client, client->notices[GPUTAP_NOTICE_GAP_BEGAN]));
	unbound_ns = now_ns();
	EXPECT_EQ(source_at(client, 0), client->notice.source);
	EXPECT_EQ(1, client->notice.is_warning);
	EXPECT_EQ(0, client->notice.to_ns);
	EXPECT_NE(NULL, source_at(client, 0)->gap_cause);

	must(unit_bind(0));
	ASSERT_TRUE(dispatch_until(client, client->notices[GPUTAP_NOTICE_GAP_ENDED]));
	EXPECT_NOTICE(client, GPU0 " is back");
	EXPECT_LT(client->notice.from_ns, unbound_ns);
	EXPECT_GT(client->notice.to_ns, unbound_ns);
	EXPECT_EQ(NULL, source_at(client, 0)->gap_cause);
	must(model_burst(0, 2));
	ASSERT_EQ(0, stop(client));

	EXPECT_EQ(1, source_at(client, 0)->gaps);
	EXPECT_EQ(7 * CORES, source_at(client, 0)->records);
	EXPECT_EQ(2, client->calls[BEGIN]);
	EXPECT_EQ(7 * CORES, read_capture(client).records);
	EXPECT_EQ(1, read_capture(client).gap_count);
}

TEST_F(recorder, history_has_what_came_before_the_start)
{
	struct client *client = &self->b;

	ASSERT_EQ(0, start(&self->a));
	must(model_burst(0, 10));
	ASSERT_TRUE(dispatch_until(&self->a, self->a.records == 10 * CORES));

	client->opts.devices = GPU0;
	client->opts.history_ns = HOUR_NS;
	ASSERT_EQ(0, start(client));
	ASSERT_EQ(0, stop(client));
	EXPECT_EQ(10 * CORES, read_capture(client).records);
	EXPECT_EQ(1, client->notices[GPUTAP_NOTICE_SHORT_HISTORY]);
	EXPECT_NOTICE(client, "the stream had not yet begun");
	EXPECT_LT(source_at(client, 0)->history_from_ns, self->a.info->start_ns);
}

TEST_F(recorder, history_starts_no_stream)
{
	self->a.opts.history_ns = HOUR_NS;
	EXPECT_EQ(-ENOENT, start(&self->a));
	EXPECT_MESSAGE("no stream runs");
	EXPECT_EQ(GPUTAP_RECORDER_FAILED, self->a.info->state);
}

TEST_F(recorder, a_busy_gpu_is_skipped_unless_it_is_named)
{
	const int busy = must(unit_open_stream(0));

	EXPECT_EQ(-EBUSY, start(&self->a));
	EXPECT_MESSAGE("cannot sample " GPU0);

	ASSERT_EQ(0, start(&self->b));
	EXPECT_EQ(1, self->b.notices[GPUTAP_NOTICE_SKIPPED]);
	EXPECT_NOTICE(&self->b, "skipping " GPU0);
	EXPECT_STREQ(GPU1, source_at(&self->b, 0)->address.text);
	EXPECT_EQ(NULL, source_at(&self->b, 1));
	close(busy);
}

TEST_F(recorder, it_fails_if_no_gpu_can_be_sampled)
{
	const int busy[] = { must(unit_open_stream(0)), must(unit_open_stream(1)) };

	EXPECT_EQ(-ENODEV, start(&self->b));
	EXPECT_MESSAGE("none of the 2 GPUs can be sampled for 'stall'");
	self->a.opts.flags = GPUTAP_RECORDER_BEST_EFFORT;
	EXPECT_EQ(-ENODEV, start(&self->a));
	EXPECT_MESSAGE("nothing can be sampled");
	close(busy[0]);
	close(busy[1]);
}

TEST_F(recorder, best_effort_retries_a_busy_gpu)
{
	const int busy = must(unit_open_stream(0));
	struct client *client = &self->b;

	client->opts.flags = GPUTAP_RECORDER_BEST_EFFORT | GPUTAP_RECORDER_RETRY_BACKOFF;
	ASSERT_EQ(0, start(client));
	EXPECT_NOTICE(client, GPU0 " is not being sampled");
	close(busy);
	ASSERT_TRUE(dispatch_until(client, client->notices[GPUTAP_NOTICE_GAP_ENDED]));
	must(model_burst(0, 4));
	ASSERT_EQ(0, stop(client));
	EXPECT_EQ(4 * CORES, source_at(client, 0)->records);
}

TEST_F(recorder, counters_give_one_reading_for_each_interval_and_leave_no_time_out)
{
	struct client *client = &self->a;

	add_event(client, "counters");
	client->opts.interval_ns = 20 * NS_PER_MS;
	ASSERT_EQ(0, start(client));
	EXPECT_EQ(GPUTAP_SOURCE_COUNTERS, source_at(client, 0)->kind);
	ASSERT_TRUE(dispatch_until(client, client->calls[INTERVAL] >= 3));
	ASSERT_EQ(0, stop(client));
	EXPECT_EQ(client->calls[INTERVAL] + 1, client->calls[READING]);
	EXPECT_EQ(0, client->breaks_between_readings);
	EXPECT_GE(client->reading_to_ns, client->info->end_ns);
	EXPECT_NE(0, read_capture(client).counter_count);
}

TEST_F(recorder, an_oa_event_keeps_the_metrics_that_it_names)
{
	const char *const metrics[] = { "GpuTime", "GpuCoreClocks" };
	struct client *client = &self->a;
	struct gputap_recorder_event *event = add_event(client, "oa:ComputeBasic");

	event->metrics = metrics;
	event->metric_count = 2;
	ASSERT_EQ(0, start(client));
	EXPECT_STREQ("oa:ComputeBasic on " GPU0, source_at(client, 0)->name);
	EXPECT_EQ(2, gputap_group_info(source_at(client, 0)->group)->metric_count);
	ASSERT_TRUE(dispatch_until(client, client->records));
	ASSERT_EQ(0, stop(client));
	EXPECT_EQ(client->records, read_capture(client).oa.records);
}

TEST_F(recorder, what_the_machine_lacks_is_refused_by_open)
{
	const char *const metric = "NoSuchMetric";
	struct client *client = &self->a;
	struct gputap_recorder_event *event = add_event(client, "oa:NoSuchSet");

	EXPECT_EQ(-ENOENT, client_open(client));
	EXPECT_MESSAGE("NoSuchSet");
	event->name = "no-such-counter";
	EXPECT_EQ(-ENOENT, client_open(client));
	EXPECT_MESSAGE("no-such-counter");
	event->name = "no_such_pmu/event=1/";
	EXPECT_EQ(-ENOENT, client_open(client));
	EXPECT_MESSAGE("cannot count no_such_pmu");
	event->name = "oa:ComputeBasic";
	event->metrics = &metric;
	event->metric_count = 1;
	EXPECT_EQ(-ENOENT, client_open(client));
	EXPECT_MESSAGE("NoSuchMetric");

	self->b.opts.devices = GPU0 ",83:00.0";
	EXPECT_EQ(-ENODEV, client_open(&self->b));
	EXPECT_MESSAGE("0000:83:00.0");
}

TEST_F(recorder, two_sets_on_one_unit_are_refused)
{
	add_event(&self->a, "oa:ComputeBasic");
	add_event(&self->a, "oa:RenderBasic");
	EXPECT_EQ(-ENOTUNIQ, client_open(&self->a));
	EXPECT_MESSAGE("need the same unit");
}

TEST_F(recorder, calls_out_of_order_are_refused_and_do_no_harm)
{
	struct client *client = &self->a;

	ASSERT_EQ(0, client_open(client));
	EXPECT_EQ(-EINVAL, gputap_recorder_dispatch(client->recorder, 0));
	EXPECT_MESSAGE("has not been started");
	ASSERT_EQ(0, start_opened(client));
	EXPECT_EQ(-EINVAL, gputap_recorder_start(client->recorder, client->output));
	EXPECT_MESSAGE("started before");
	EXPECT_EQ(-EINVAL, gputap_recorder_write(client->recorder, "text", 4));
	EXPECT_MESSAGE("no capture");
	ASSERT_EQ(0, stop(client));
	EXPECT_EQ(0, read_capture(client).truncated_count);
}

TEST_F(recorder, only_a_recorder_with_no_capture_needs_no_output)
{
	self->a.output = -1;
	EXPECT_EQ(-EBADF, start(&self->a));

	self->b.output = -1;
	self->b.opts.flags = GPUTAP_RECORDER_NO_CAPTURE;
	ASSERT_EQ(0, start(&self->b));
	EXPECT_EQ(-EINVAL, gputap_recorder_write(self->b.recorder, "text", 4));
	must(model_burst(1, 6));
	ASSERT_EQ(0, stop(&self->b));
	EXPECT_EQ(6 * CORES, self->b.records);
}

TEST_F(recorder, a_full_disk_fails_before_any_source_opens)
{
	struct client *client = &self->a;

	client->output = must(or_errno(open("/dev/full", O_WRONLY | O_CLOEXEC)));
	EXPECT_EQ(-ENOSPC, start(client));
	EXPECT_MESSAGE("cannot write the output");
	EXPECT_EQ(-ENOSPC, client->info->output_error);
	EXPECT_EQ(NULL, source_at(client, 0)->stream);
	EXPECT_EQ(0, dispatch_to_the_end(client));
}

/* Reads all that waits in a pipe. Returns the number of bytes. */
static size_t empty_pipe(int fd)
{
	static char bytes[64 * KIB];
	size_t total = 0;

	while (poll_events(fd, 0))
		total += must(or_errno(read(fd, bytes, sizeof(bytes))));
	return total;
}

TEST_F(recorder, a_stuck_output_pauses_the_sources_and_loses_nothing)
{
	static const char text[8 * MIB];
	struct client *client = &self->a;
	size_t received = 0;
	int ends[2], fd;

	must(or_errno(pipe2(ends, O_CLOEXEC)));
	client->output = ends[1];
	client->opts.flags = GPUTAP_RECORDER_NO_CAPTURE;
	ASSERT_EQ(0, start(client));
	fd = gputap_recorder_fd(client->recorder);
	ASSERT_EQ(0, gputap_recorder_write(client->recorder, text, MIB));
	ASSERT_TRUE(dispatch_until(client, !poll_events(fd, QUIET_MS)));
	ASSERT_EQ(0, gputap_recorder_write(client->recorder, text, sizeof(text)));

	must(model_burst(0, 9));
	EXPECT_TRUE(dispatch_until(client, !poll_events(fd, QUIET_MS)));
	EXPECT_EQ(0, client->records);
	EXPECT_EQ(9 * MIB, client->info->written_bytes + client->info->queued_bytes);

	gputap_recorder_stop(client->recorder);
	do {
		received += empty_pipe(ends[0]);
	} while (must(gputap_recorder_dispatch(client->recorder, -1)));
	EXPECT_EQ(9 * MIB, received + empty_pipe(ends[0]));
	EXPECT_EQ(9 * CORES, client->records);
}

TEST_F(recorder, the_backlog_of_one_gpu_does_not_starve_another)
{
	const uint64_t per_core = 2048, bursts = 4;
	struct client *witness = &self->a, *client = &self->b;
	uint64_t i;

	/* What a second reader has got is in the rings, where it waits for the first. */
	witness->opts.devices = NULL;
	ASSERT_EQ(0, start(client));
	ASSERT_EQ(0, start(witness));
	must(model_burst(1, 1));
	for (i = 1; i <= bursts; i++) {
		must(model_burst(0, per_core));
		ASSERT_TRUE(
			dispatch_until(witness, witness->records == (i * per_core + 1) * CORES));
	}

	ASSERT_TRUE(dispatch_until(client, source_at(client, 1)->records == CORES));
	EXPECT_GT(bursts * per_core * CORES, source_at(client, 0)->records);
	ASSERT_EQ(0, stop(client));
	EXPECT_EQ(witness->records, read_capture(client).records);
}

TEST_F(recorder, close_leaves_nothing_open_even_if_a_write_is_stuck)
{
	struct client *client = &self->a;
	int ends[2], files;

	must(or_errno(pipe2(ends, O_CLOEXEC)));
	must(or_errno(fcntl(ends[1], F_SETPIPE_SZ, PAGE_BYTES)));
	files = open_fds();
	client->output = ends[1];
	client->opts.flags = GPUTAP_RECORDER_RAW;
	client->opts.shim_path = "/dev/null";
	ASSERT_EQ(0, start(client));
	must(model_burst(0, 8000));
	ASSERT_TRUE(dispatch_until(client, client->info->queued_bytes > 2 * PAGE_BYTES));
	client_close(client);
	EXPECT_EQ(files, open_fds());
	EXPECT_TRUE(eventually(unit_free(0)));
}

TEST_F(recorder, a_callbacks_error_ends_it_and_releases_the_unit)
{
	struct client *client = &self->a;
	enum callback callback;
	int ret;

	for (callback = 0; callback < CALLBACKS; callback++) {
		client_init(client, GPU0);
		add_event(client, "stall");
		add_event(client, "counters");
		client->results[callback] = -EDOM;
		ret = start(client);
		if (!ret) {
			must(model_burst(0, 1));
			ret = dispatch_to_the_end(client);
		}
		EXPECT_EQ(-EDOM, ret);
		EXPECT_MESSAGE("a callback ended the recording");
		EXPECT_EQ(GPUTAP_RECORDER_FAILED, client->info->state);
		EXPECT_TRUE(eventually(unit_free(0)));
		EXPECT_EQ(0, dispatch_to_the_end(client));
		EXPECT_EQ(1, client->calls[callback]);
		EXPECT_EQ(1, read_capture(client).truncated_count);
		client_close(client);
	}
}

TEST_F(recorder, a_callbacks_positive_result_is_no_error)
{
	struct client *client = &self->a;
	enum callback callback;

	for (callback = 0; callback < CALLBACKS; callback++)
		client->results[callback] = 1;
	ASSERT_EQ(0, start(client));
	must(model_burst(0, 2));
	ASSERT_EQ(0, stop(client));
	EXPECT_EQ(2 * CORES, read_capture(client).records);
}

static void stop_and_dispatch(struct client *client)
{
	gputap_recorder_stop(client->recorder);
	client->nested_result = gputap_recorder_dispatch(client->recorder, 0);
}

TEST_F(recorder, a_callback_can_stop_it_but_not_dispatch_it)
{
	struct client *client = &self->a;

	client->in_opened = stop_and_dispatch;
	ASSERT_EQ(0, start(client));
	EXPECT_EQ(-EDEADLK, client->nested_result);
	EXPECT_EQ(0, dispatch_to_the_end(client));
	EXPECT_EQ(0, read_capture(client).truncated_count);
}

static bool has_string(char *const *strings, const char *wanted)
{
	while (*strings && strcmp(*strings, wanted) != 0)
		strings++;
	return *strings;
}

/* No program is run, so any file can stand for the shim. */
TEST_F(recorder, the_environment_has_the_shim_after_the_callers_libraries)
{
	char *const environment[] = { "LD_PRELOAD=libm.so.6", "OTHER=1", NULL };
	struct client *client = &self->a;

	client->opts.shim_path = "/dev/null";
	client->opts.environment = environment;
	ASSERT_EQ(0, start(client));
	ASSERT_NE(NULL, client->info->environment);
	EXPECT_TRUE(has_string(client->info->environment, "LD_PRELOAD=libm.so.6:/dev/null"));
	EXPECT_TRUE(has_string(client->info->environment, "OTHER=1"));
}

TEST_F(recorder, a_missing_shim_is_a_notice_and_no_error)
{
	struct client *client = &self->a;

	client->opts.shim_path = "/absent.so";
	ASSERT_EQ(0, start(client));
	EXPECT_EQ(NULL, client->info->environment);
	EXPECT_EQ(1, client->notices[GPUTAP_NOTICE_UNNAMED_CODE]);
	EXPECT_NOTICE(client, "/absent.so is missing");
	EXPECT_EQ(0, stop(client));
}

TEST(devices_are_the_union_of_the_names)
{
	struct gputap_address addresses[3] = {};
	uint32_t count = 0;

	ASSERT_EQ(0, gputap_recorder_devices(NULL, &count, NULL));
	EXPECT_EQ(2, count);
	count = 1;
	ASSERT_EQ(0, gputap_recorder_devices("all", &count, addresses));
	EXPECT_EQ(1, count);
	EXPECT_STREQ("", addresses[1].text);

	count = 3;
	ASSERT_EQ(0, gputap_recorder_devices("0:3.0, " GPU0 "," GPU1, &count, addresses));
	EXPECT_EQ(2, count);
	EXPECT_STREQ(GPU1, addresses[0].text);
	EXPECT_STREQ(GPU0, addresses[1].text);
	EXPECT_EQ(-ENODEV, gputap_recorder_devices("rubbish", &count, addresses));
	EXPECT_MESSAGE("'rubbish' is neither");
}

TEST_F(recorder, try_gives_the_mode_or_the_cause)
{
	const struct gputap_recorder_event *stall = add_event(&self->a, "stall");
	const struct gputap_recorder_event *counters = add_event(&self->a, "counters");
	const struct gputap_address address = { GPU0 };
	int busy;

	EXPECT_EQ(GPUTAP_MODE_RING, gputap_recorder_try(&address, stall, NULL));
	EXPECT_EQ(0, gputap_recorder_try(&address, counters, NULL));
	ASSERT_TRUE(eventually(unit_free(0)));
	busy = must(unit_open_stream(0));
	EXPECT_EQ(-EBUSY, gputap_recorder_try(&address, stall, NULL));
	EXPECT_NE(0, strncmp(gputap_last_error(), GPU0, strlen(GPU0)));
	close(busy);
}

TEST_HARNESS_MAIN
