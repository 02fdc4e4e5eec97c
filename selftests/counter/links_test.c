// SPDX-License-Identifier: MIT
/* amdgpu's counters, through the real perf_event_open(), on the stand-in. */
#include <gputap.h>
#include <math.h>

#include "common/guest.h"
#include "common/harness.h"

#define TOTAL "/sys/module/amdgpu/parameters/total"
#define VEGA20 "0000:00:16.0"
#define LINKS 6
#define PERF_FD "anon_inode:[perf_event]"

FIXTURE(links)
{
	struct gputap_device *arcturus;
	struct gputap_counter *links[LINKS];
};

FIXTURE_SETUP(links)
{
	char name[PATH_BYTES];
	int i;

	must(write_number(TOTAL, 0));
	ASSERT_EQ(0, gputap_device_open("card10", &self->arcturus));
	for (i = 0; i < LINKS; i++) {
		snprintf(name, sizeof(name), "xgmi_link%d_data_outbound", i);
		ASSERT_EQ(0, gputap_counter_create(self->arcturus, name, &self->links[i]));
	}
}

FIXTURE_TEARDOWN(links)
{
	int i;

	for (i = 0; i < LINKS; i++)
		gputap_counter_destroy(self->links[i]);
	gputap_device_close(self->arcturus);
}

static struct gputap_reading take(struct gputap_counter *counter)
{
	struct gputap_reading reading;

	must(gputap_counter_read(counter, &reading));
	return reading;
}

static uint32_t free_counters(struct gputap_device *device)
{
	uint32_t count;

	must(gputap_device_free_counters(device, &count));
	return count;
}

/* The stand-in's link n sends n + 1 beats of 32 bytes in a microsecond. */
static void expect_rate(struct __test_metadata *_metadata, struct gputap_counter *counter,
			const struct gputap_reading *reading, int link)
{
	const struct gputap_counter_info *info = gputap_counter_info(counter);
	double rate;

	ASSERT_EQ(0, gputap_reading_convert(reading, info->conversion, info->scale, &rate));
	EXPECT_STREQ("B/s", info->unit);
	TH_LOG("link %d: %.0f B/s, running %.0f%%", link, rate,
	       100.0 * reading->running_ns / reading->enabled_ns);
	EXPECT_TRUE(fabs(rate / (32e6 * (link + 1)) - 1) < 0.05);
}

TEST_F(links, groups_follow_the_pmus_of_the_drm_card)
{
	const struct gputap_counter_info *infos[16];
	struct gputap_counter *counter;
	struct gputap_device *vega;
	uint32_t count = 16;

	ASSERT_EQ(0, gputap_device_counters(self->arcturus, GPUTAP_COUNTERS_XGMI_DATA_OUT, &count,
					    infos));
	EXPECT_EQ(LINKS, count);
	EXPECT_STREQ("amdgpu_10/xgmi_link5_data_outbound/", infos[5]->event);
	EXPECT_EQ(-EOPNOTSUPP,
		  gputap_device_counters(self->arcturus, GPUTAP_COUNTERS_XGMI, &count, infos));

	ASSERT_EQ(0, gputap_device_open(VEGA20, &vega));
	count = 16;
	ASSERT_EQ(0, gputap_device_counters(vega, GPUTAP_COUNTERS_XGMI, &count, infos));
	EXPECT_EQ(8, count);
	EXPECT_STREQ("cake0_ftiinstat_reqalloc", infos[0]->name);
	EXPECT_STREQ("cake1_pcsout_txmeta", infos[7]->name);
	EXPECT_EQ(-ENOENT, gputap_counter_create(vega, "xgmi_link2_data_outbound", &counter));
	EXPECT_MESSAGE("did you mean xgmi_link0_data_outbound");
	gputap_device_close(vega);
}

TEST_F(links, a_counter_is_created_started_read_and_stopped)
{
	struct gputap_counter *counter = self->links[0];
	struct gputap_reading reading;

	EXPECT_EQ(-EBADF, gputap_counter_stop(counter));
	EXPECT_EQ(-EBADF, gputap_counter_read(counter, &reading));
	EXPECT_EQ(0, count_open(PERF_FD));
	EXPECT_EQ(4, free_counters(self->arcturus));

	EXPECT_EQ(0, gputap_counter_start(counter) ?: gputap_counter_start(counter));
	EXPECT_EQ(1, count_open(PERF_FD));
	EXPECT_EQ(3, free_counters(self->arcturus));
	EXPECT_EQ(0, gputap_counter_stop(counter) ?: gputap_counter_stop(counter));
	EXPECT_EQ(4, free_counters(self->arcturus));
	EXPECT_EQ(0, gputap_counter_start(counter));

	gputap_counter_destroy(counter);
	self->links[0] = NULL;
	EXPECT_EQ(0, count_open(PERF_FD));
	EXPECT_EQ(4, free_counters(self->arcturus));
}

TEST_F(links, a_read_gives_the_increase_and_a_decrease_means_a_restart)
{
	static const uint64_t totals[] = { 100, 250, 250, 40 }, rises[] = { 100, 150, 0, 40 };
	int i;

	/* The stand-in cannot hold a counter at 0, so all is 1 higher. */
	must(write_number(TOTAL, 1));
	ASSERT_EQ(0, gputap_counter_start(self->links[0]));
	for (i = 0; i < 4; i++) {
		must(write_number(TOTAL, totals[i] + (i < 3)));
		EXPECT_EQ(rises[i], take(self->links[0]).value);
	}
}

TEST_F(links, the_rate_holds_for_each_read_and_after_a_stop)
{
	struct gputap_counter *counter = self->links[2];
	struct gputap_reading reading;
	uint64_t begin_ns;
	int i;

	/* Each run is longer than the last, so the restarted total passes the old one. */
	for (i = 1; i <= 3; i++) {
		begin_ns = now_ns();
		ASSERT_EQ(0, gputap_counter_start(counter));
		sleep_ms(200 * i);
		ASSERT_EQ(0, gputap_counter_stop(counter));
		begin_ns = now_ns() - begin_ns;
		sleep_ms(50);
		reading = take(counter);
		expect_rate(_metadata, counter, &reading, 2);
		EXPECT_EQ(reading.enabled_ns, reading.running_ns);
		EXPECT_LE(reading.enabled_ns, begin_ns);
	}
}

TEST_F(links, six_links_on_four_counters_give_their_true_rates)
{
	struct gputap_reading reading;
	double value;
	int i;

	for (i = 0; i < LINKS; i++)
		ASSERT_EQ(0, gputap_counter_start(self->links[i]));
	sleep_ms(1500);
	for (i = 0; i < LINKS; i++) {
		reading = take(self->links[i]);
		expect_rate(_metadata, self->links[i], &reading, i);
		EXPECT_LT(reading.running_ns, reading.enabled_ns);
	}

	ASSERT_EQ(0, gputap_counter_stop(self->links[0]));
	take(self->links[0]);
	reading = take(self->links[0]);
	EXPECT_EQ(-ENODATA, gputap_reading_convert(&reading, GPUTAP_CONVERT_RATE, 32, &value));
}

TEST_F(links, the_kernel_decides_on_privilege)
{
	pid_t child = fork_child();

	if (!child) {
		become(NOBODY, -1);
		_exit(gputap_counter_start(self->links[0]) != -EACCES ||
		      !strstr(gputap_last_error(), "perf_event_paranoid") ||
		      gputap_counter_stop(self->links[0]) != -EBADF);
	}
	EXPECT_EQ(0, reap(child));
}

static void read_once(void *counter)
{
	take(counter);
}

TEST(a_read_of_any_kind_is_one_system_call)
{
	static const char *const cases[][2] = {
		{ "0000:00:02.0", "rcs0-busy" },
		{ "0000:00:02.0", "actual-frequency" },
		{ "0000:00:03.0", "rcs0-busy" },
		{ VEGA20, "cake1_pcsout_txdata" },
	};
	struct gputap_counter *counter;
	struct gputap_device *device;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(cases); i++) {
		must(gputap_device_open(cases[i][0], &device));
		ASSERT_EQ(0, gputap_counter_create(device, cases[i][1], &counter));
		gputap_device_close(device);
		ASSERT_EQ(0, gputap_counter_start(counter));
		EXPECT_EQ(1, count_syscalls(read_once, counter));
		gputap_counter_destroy(counter);
	}
}

int main(int argc, char **argv)
{
	char module[PATH_BYTES];
	pid_t harness;
	int status;

	built_path(module, "vm/amdgpu/amdgpu.ko");
	if (run_program((char *[]){ "/usr/sbin/insmod", module, NULL }))
		return EXIT_FAILURE;
	/* The harness ends its process. */
	harness = fork_child();
	if (!harness)
		return test_harness_run(argc, argv);
	status = reap(harness);
	return run_program((char *[]){ "/usr/sbin/rmmod", "amdgpu", NULL }) ?: status;
}
