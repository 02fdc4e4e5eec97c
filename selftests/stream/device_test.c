// SPDX-License-Identifier: MIT
/* Devices, their names, and the sources, groups and metrics that they list and activate. */
#include <glob.h>

#include "calls.h"
#include "common/harness.h"
#include "common/reader.h"

#define ROOM 256

/* Nothing here samples, so it has no mode. */
FIXTURE(device)
{
	struct reader reader;
	struct gputap_source *stall;
};

FIXTURE_SETUP(device)
{
	reader_init(&self->reader, 0, GPUTAP_MODE_AUTO);
	ASSERT_EQ(0, reader_find(&self->reader));
	must(gputap_device_find_source(self->reader.device, "stall", &self->stall));
}

FIXTURE_TEARDOWN_PARENT(device)
{
	units_restore();
}

static void expect_name(struct __test_metadata *_metadata, const char *name, const char *address)
{
	struct gputap_device *device;

	ASSERT_EQ(0, gputap_device_open(name, &device));
	EXPECT_STREQ(address, gputap_device_info(device)->address.text);
	gputap_device_close(device);
}

TEST_F(device, names_are_addresses_or_nodes)
{
	char node[MODEL_NAME_BYTES], card[PATH_BYTES];
	int fds = open_fds();
	glob_t cards;

	expect_name(_metadata, "0000:00:03.0", "0000:00:03.0");
	expect_name(_metadata, "00:03.0", "0000:00:03.0");
	expect_name(_metadata, "0:2.0", "0000:00:02.0");

	/* The nodes' numbers depend on the unbinds that earlier tests made. */
	must(model_get_render_node(1, node));
	expect_name(_metadata, node, "0000:00:03.0");
	expect_name(_metadata, basename(node), "0000:00:03.0");
	ASSERT_EQ(0, glob("/sys/bus/pci/devices/0000:00:03.0/drm/card*", 0, NULL, &cards));
	snprintf(card, sizeof(card), "/dev/dri/%s", basename(cards.gl_pathv[0]));
	globfree(&cards);
	expect_name(_metadata, card, "0000:00:03.0");
	expect_name(_metadata, basename(card), "0000:00:03.0");
	EXPECT_EQ(fds, open_fds());
}

TEST_F(device, the_error_for_a_bad_name_quotes_it)
{
	static const char *const rubbish[] = {
		"",	   "gpu%s%n",	 "card99",	    "/dev/null",      "/dev/dri",
		"00:02",   "00:02.0x",	 "00:22.0",	    "0:0000:00:02.0", "00:02.8",
		"100:2.0", "0000:00:.0", "100000000:0:2.0",
	};
	struct gputap_device *device = NULL;
	char quoted[PATH_BYTES];
	int fds = open_fds();
	size_t i;

	for (i = 0; i < ARRAY_SIZE(rubbish); i++) {
		EXPECT_EQ(-ENODEV, gputap_device_open(rubbish[i], &device));
		snprintf(quoted, sizeof(quoted), "'%s' is neither", rubbish[i]);
		EXPECT_MESSAGE(quoted);
	}
	/* Upper case is an address too. This one is Intel's, but a bridge. */
	EXPECT_EQ(-ENODEV, gputap_device_open("00:1F.0", &device));
	EXPECT_MESSAGE("no Intel GPU at 0000:00:1f.0");
	EXPECT_EQ(-EINVAL, gputap_device_open(NULL, &device));
	EXPECT_EQ(NULL, device);
	EXPECT_EQ(fds, open_fds());
}

TEST_F(device, info_agrees_with_sysfs)
{
	const struct gputap_device_info *info = gputap_device_info(self->reader.device);
	char text[MODEL_NAME_BYTES];

	must(model_get_render_node(0, text));
	EXPECT_STREQ(text, info->node);
	snprintf(text, sizeof(text), "%#06x\n", info->pci_id);
	EXPECT_EQ(1, count_lines_with("/sys/bus/pci/devices/0000:00:02.0/device", text));
	EXPECT_STREQ("xe", info->driver);
	EXPECT_STREQ("Lunar Lake", info->name);
	EXPECT_EQ(1, info->tiles);
}

static void expect_group_of(struct __test_metadata *_metadata, struct gputap_source *source,
			    struct gputap_group *group)
{
	struct gputap_metric *metrics[ROOM];
	uint32_t count = ROOM;

	EXPECT_EQ(source, gputap_group_source(group));
	ASSERT_EQ(0, gputap_group_metrics(group, &count, metrics));
	EXPECT_LT(0, count);
	while (count--)
		EXPECT_EQ(source, gputap_metric_source(metrics[count]));
}

/* Expects the device's groups to be those of its sources, in order. Counts the stall source's. */
static int walk(struct __test_metadata *_metadata, struct gputap_device *device)
{
	struct gputap_group *all[ROOM], *groups[ROOM];
	uint32_t source_count = ROOM, total = ROOM, seen = 0, count, i, j;
	struct gputap_source *sources[ROOM];
	int stall_groups = -1;

	ASSERT_EQ(0, gputap_device_sources(device, &source_count, sources));
	ASSERT_EQ(0, gputap_device_groups(device, &total, all));
	for (i = 0; i < source_count; i++) {
		const struct gputap_source_info *info = gputap_source_info(sources[i]);

		count = ROOM;
		if (gputap_source_groups(sources[i], &count, groups))
			count = 0;
		EXPECT_FALSE(info->status && count);
		ASSERT_GE(total, seen + count);
		for (j = 0; j < count; j++) {
			EXPECT_EQ(all[seen++], groups[j]);
			expect_group_of(_metadata, sources[i], groups[j]);
		}
		if (!strcmp(info->name, "stall"))
			stall_groups = (int)count;
	}
	EXPECT_EQ(total, seen);
	return stall_groups;
}

TEST_F(device, groups_and_metrics_name_their_source)
{
	EXPECT_EQ(1, walk(_metadata, self->reader.device));
	expect_group_of(_metadata, self->stall, self->reader.group);
}

TEST_F(device, order_of_groups_is_stable)
{
	struct gputap_group *first[ROOM], *second[ROOM];
	uint32_t count = ROOM, again = ROOM;
	struct reader other;

	reader_init(&other, 0, GPUTAP_MODE_AUTO);
	ASSERT_EQ(0, reader_find(&other));
	ASSERT_EQ(0, gputap_device_groups(self->reader.device, &count, first));
	ASSERT_EQ(0, gputap_device_groups(other.device, &again, second));
	ASSERT_EQ(count, again);
	while (count--)
		EXPECT_STREQ(gputap_group_info(first[count])->name,
			     gputap_group_info(second[count])->name);
}

TEST_F(device, unavailable_source_adds_no_group)
{
	struct gputap_device *device;
	struct gputap_source *source;
	struct gputap_group *group;

	unit_share_node(0, false);
	become(NOBODY, -1);
	ASSERT_EQ(0, gputap_device_open("0000:00:02.0", &device));
	EXPECT_EQ(0, walk(_metadata, device));
	EXPECT_EQ(-EACCES, gputap_device_find_source(device, "stall", &source));
	EXPECT_MESSAGE("/dev/dri/renderD");
	EXPECT_EQ(-ENOENT, gputap_device_find_group(device, "EuStallSampling", GPUTAP_SAMPLING_TIME,
						    &group));
	EXPECT_MESSAGE("no permission");
}

TEST_F(device, lists_give_the_total_or_the_first_items)
{
	struct gputap_address addresses[3] = { [1] = { "kept" }, [2] = { "kept" } };
	struct gputap_metric *some[4] = {}, *all[ROOM] = {};
	struct gputap_group *group = self->reader.group, *groups[ROOM] = {};
	uint32_t count = 0, total = 0;

	ASSERT_EQ(0, gputap_device_list(&count, NULL));
	EXPECT_EQ(2, count);
	count = 1;
	ASSERT_EQ(0, gputap_device_list(&count, addresses));
	EXPECT_EQ(1, count);
	EXPECT_STREQ("kept", addresses[1].text);
	count = 3;
	ASSERT_EQ(0, gputap_device_list(&count, addresses));
	EXPECT_EQ(2, count);
	EXPECT_STREQ("0000:00:02.0", addresses[0].text);
	EXPECT_STREQ("0000:00:03.0", addresses[1].text);
	EXPECT_STREQ("kept", addresses[2].text);

	ASSERT_EQ(0, gputap_device_groups(self->reader.device, &total, groups));
	EXPECT_EQ(NULL, groups[0]);
	count = ROOM;
	ASSERT_EQ(0, gputap_device_groups(self->reader.device, &count, groups));
	EXPECT_EQ(total, count);
	EXPECT_EQ(-EINVAL, gputap_device_groups(self->reader.device, &count, NULL));
	EXPECT_EQ(-EINVAL, gputap_device_groups(self->reader.device, NULL, groups));

	count = 3;
	ASSERT_EQ(0, gputap_group_metrics(group, &count, some));
	EXPECT_EQ(3, count);
	EXPECT_EQ(NULL, some[3]);
	ASSERT_EQ(0, gputap_device_activate(self->reader.device, 1, &group));
	count = ROOM;
	ASSERT_EQ(0, gputap_group_metrics(group, &count, all));
	EXPECT_EQ(11, count);
	EXPECT_EQ(NULL, all[11]);
	EXPECT_EQ(0, memcmp(some, all, sizeof(some) - sizeof(void *)));
}

/* Either of the two would make the driver refuse a stream. */
TEST_F(device, listing_needs_no_privilege_and_no_free_unit)
{
	int stream = must(unit_open_stream(0));
	struct reader user;

	must(unit_enable(stream));
	unit_share_node(0, true);
	become(NOBODY, -1);
	reader_init(&user, 0, GPUTAP_MODE_AUTO);
	ASSERT_EQ(0, reader_find(&user));
	EXPECT_EQ(1, walk(_metadata, user.device));
}

TEST_F(device, stall_source_has_one_group_and_the_drivers_periods)
{
	const struct gputap_source_info *info = gputap_source_info(self->stall);
	struct gputap_group *groups[2];
	uint32_t count = 2, i;

	ASSERT_EQ(0, gputap_source_groups(self->stall, &count, groups));
	ASSERT_EQ(1, count);
	EXPECT_STREQ("EuStallSampling", gputap_group_info(groups[0])->name);
	EXPECT_EQ(GPUTAP_SAMPLING_TIME, gputap_group_info(groups[0])->sampling);
	EXPECT_EQ(11, gputap_group_info(groups[0])->metric_count);
	EXPECT_EQ(GPUTAP_LAYOUT_XE2, info->layout);
	EXPECT_STREQ("", info->problem);
	ASSERT_EQ(7, info->period_count);
	for (i = 0; i < info->period_count; i++)
		EXPECT_EQ(251 * (i + 1), info->period_cycles[i]);
}

TEST_F(device, group_is_found_by_exact_name_and_sampling)
{
	static const char *const near[] = { "eustallsampling", "EuStall", "EuStallSampling ", "" };
	struct gputap_device *device = self->reader.device;
	struct gputap_group *found = NULL, *listed;
	uint32_t count = 1;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(near); i++) {
		EXPECT_EQ(-ENOENT,
			  gputap_device_find_group(device, near[i], GPUTAP_SAMPLING_TIME, &found));
		EXPECT_MESSAGE(near[i]);
	}
	EXPECT_EQ(-ENOENT, gputap_device_find_group(device, "EuStallSampling",
						    GPUTAP_SAMPLING_EVENT, &found));
	EXPECT_EQ(NULL, found);

	/* It is the very handle that is listed, so all works alike on both. */
	ASSERT_EQ(0, gputap_device_find_group(device, "EuStallSampling", GPUTAP_SAMPLING_TIME,
					      &found));
	ASSERT_EQ(0, gputap_source_groups(self->stall, &count, &listed));
	EXPECT_EQ(listed, found);
}

TEST_F(device, predefined_group_cannot_be_changed)
{
	struct gputap_group *group = self->reader.group;
	struct gputap_metric *metric;
	uint32_t count = 1;

	EXPECT_EQ(1, gputap_group_info(group)->predefined);
	ASSERT_EQ(0, gputap_group_metrics(group, &count, &metric));
	EXPECT_EQ(-EOPNOTSUPP, gputap_group_add_metric(group, metric));
	EXPECT_EQ(-EOPNOTSUPP, gputap_group_remove_metric(group, metric));
	EXPECT_EQ(-EOPNOTSUPP, gputap_group_destroy(group));
	EXPECT_MESSAGE("predefined");
	EXPECT_EQ(11, gputap_group_info(group)->metric_count);
	EXPECT_EQ(1, walk(_metadata, self->reader.device));
}

TEST_F(device, stall_source_has_no_user_groups)
{
	struct gputap_group *group = NULL;

	EXPECT_EQ(-EOPNOTSUPP,
		  gputap_source_create_group(self->stall, "Mine", GPUTAP_SAMPLING_TIME, &group));
	EXPECT_MESSAGE("user groups");
	EXPECT_EQ(NULL, group);
	EXPECT_EQ(1, walk(_metadata, self->reader.device));
}

TEST_F(device, group_with_no_device_cannot_be_activated)
{
	struct gputap_group *group;

	ASSERT_EQ(0, gputap_group_from_layout(GPUTAP_LAYOUT_XE2, &group));
	EXPECT_EQ(-EINVAL, gputap_device_activate(self->reader.device, 1, &group));
	EXPECT_EQ(-EAGAIN, gputap_streamer_open(self->reader.device, group, NULL, &self->reader.s));
}

READER_FIXTURE(activation)

TEST_F(activation, list_is_replaced_and_a_kept_group_undisturbed)
{
	struct reader *reader = &self->reader, other;

	ASSERT_EQ(0, reader_activate(reader));
	/* A list that is refused replaces nothing, and another handle has a list of its own. */
	reader_init(&other, 0, variant->mode);
	ASSERT_EQ(0, reader_find(&other));
	EXPECT_EQ(-EINVAL, gputap_device_activate(reader->device, 1, &other.group));
	EXPECT_EQ(-EAGAIN, reader_open(&other));
	ASSERT_EQ(0, reader_open(reader));

	reader_sample(reader, 2);
	EXPECT_EQ(0, gputap_device_activate(reader->device, 1, &reader->group));
	reader_sample(reader, 2);
	reader_drain(reader);
	EXPECT_WHOLE(reader, 4 * CORES);

	ASSERT_EQ(0, reader_close(reader));
	EXPECT_EQ(0, gputap_device_activate(reader->device, 0, NULL));
	EXPECT_EQ(-EAGAIN, reader_open(reader));
}

TEST_F(activation, hardware_is_programmed_on_first_use)
{
	struct reader *reader = &self->reader;
	unsigned int calls;

	ASSERT_EQ(0, reader_find(reader));
	calls = calls_made();
	ASSERT_EQ(0, reader_activate(reader));
	EXPECT_EQ(calls, calls_made());
	EXPECT_FALSE(unit_enabled(0));
	EXPECT_TRUE(unit_free(0));
	ASSERT_EQ(0, reader_open(reader));
	EXPECT_TRUE(unit_enabled(0));
}

TEST_F(activation, group_in_use_stays_active)
{
	struct reader *reader = &self->reader;

	ASSERT_EQ(0, reader_open(reader));
	EXPECT_EQ(-EBUSY, gputap_device_activate(reader->device, 0, NULL));
	EXPECT_MESSAGE("EuStallSampling");
	EXPECT_TRUE(reader_works(reader));
	ASSERT_EQ(0, reader_close(reader));
	ASSERT_EQ(0, reader_open(reader));
	ASSERT_EQ(0, reader_close(reader));
	EXPECT_EQ(0, gputap_device_activate(reader->device, 0, NULL));
}

TEST_HARNESS_MAIN
