// SPDX-License-Identifier: MIT
/* Which sets a GPU takes: those of a file that the user names, and none for another GPU or unit. */
#include "common/harness.h"
#include "sets.h"

#define PANTHER_LAKE 0xb080
#define NOVA_LAKE 0xd750
#define METEOR_LAKE 0x7d55
#define UNKNOWN 0x1234

#define MEDIA "oa_format='128B_MPEC8_NOA16'"
#define REGISTER(address) "<register address='" address "' value='1'/>"
/* A file with the one set S, whose metric is the number of threads in an EU. */
#define FILE_OF(attributes, registers)                                                 \
	METRICS("<set symbol_name='S' " attributes                                     \
		">" COUNTER("X", "uint64",                                             \
			    "$EuThreadsCount") "<register_config type='OA'>" registers \
					       "</register_config></set>")

static struct gputap_source *open_on(uint32_t pci_id, const char *text)
{
	struct gputap_oa_device device = make_device(pci_id, 8);

	device.media_timestamp_hz = TICK_HZ;
	return open_text(&device, text);
}

/* Returns the value of the file's metric, or the error of finding its set. */
static int try_set(uint32_t pci_id, const char *text)
{
	const struct gputap_oa_deltas deltas = { .pairs = 1 };
	struct gputap_source *source = open_on(pci_id, text);
	union gputap_value value = {};
	struct gputap_group *group;
	const int err = find_set(source, "S", &group);

	if (!err)
		must(gputap_group_evaluate(group, &deltas, &value));
	gputap_source_close(source);
	return err ?: (int)value.u64;
}

TEST(a_gpu_with_no_file_of_its_own_takes_a_named_one)
{
	const struct gputap_oa_device device = make_device(UNKNOWN, 8);
	struct gputap_source *source;

	EXPECT_EQ(-EOPNOTSUPP, gputap_source_open_oa(&device, NULL, &source));
	EXPECT_MESSAGE("--metrics FILE");
	EXPECT_EQ(-ENOENT, gputap_source_open_oa(&device, "/nowhere.xml", &source));
	EXPECT_MESSAGE("/nowhere.xml: No such file");

	EXPECT_EQ(10, try_set(NOVA_LAKE, FILE_OF("", "")));
	EXPECT_EQ(10, try_set(NOVA_LAKE, FILE_OF("chipset='LNL'", "")));
	/* With no driver to ask, the file tells what an unknown GPU is like. */
	EXPECT_EQ(6, try_set(UNKNOWN, FILE_OF("chipset='BXT'", "")));
	EXPECT_EQ(10, try_set(UNKNOWN, FILE_OF("chipset='NEW' oa_format='576B_PEC64LL'", "")));
}

TEST(a_set_of_another_gpu_is_refused)
{
	struct gputap_source *source = open_on(LUNAR_LAKE, FILE_OF("chipset='BMG'", ""));
	uint32_t count = 0;

	EXPECT_EQ(-EOPNOTSUPP, gputap_source_groups(source, &count, NULL));
	EXPECT_MESSAGE(
		"it is for the chipset BMG, not for this GPU (Lunar Lake, 0x64a0); name oa-lnl.xml");
	gputap_source_close(source);

	EXPECT_EQ(8, try_set(LUNAR_LAKE, FILE_OF("chipset='LNL'", "")));
	EXPECT_EQ(-EOPNOTSUPP, try_set(NOVA_LAKE, FILE_OF("chipset='TGLGT2'", "")));
	EXPECT_EQ(-EOPNOTSUPP, try_set(TIGER_LAKE, FILE_OF("oa_format='576B_PEC64LL'", "")));
	EXPECT_MESSAGE("it is for a GPU whose reports are PEC64u64");
}

TEST(a_media_set_serves_its_whole_generation)
{
	static const char text[] = FILE_OF("chipset='ARLGT2' " MEDIA, REGISTER("0x393200"));

	EXPECT_EQ(8, try_set(METEOR_LAKE, text));
	EXPECT_EQ(-EOPNOTSUPP, try_set(PANTHER_LAKE, text));
}

TEST(a_set_programs_one_unit_and_has_its_format)
{
	EXPECT_EQ(-EINVAL, try_set(PANTHER_LAKE, FILE_OF("", REGISTER("0x394200"))));
	EXPECT_MESSAGE(
		"video slice 0, but its report format is the main unit's; give it oa_format");
	EXPECT_EQ(10, try_set(PANTHER_LAKE, FILE_OF(MEDIA, REGISTER("0x394200"))));
	EXPECT_EQ(-EINVAL, try_set(PANTHER_LAKE, FILE_OF(MEDIA, REGISTER("0xd900"))));
	EXPECT_MESSAGE("its registers program none");
	EXPECT_EQ(-EINVAL,
		  try_set(PANTHER_LAKE, FILE_OF(MEDIA, REGISTER("0x393200") REGISTER("0x394a00"))));
	EXPECT_MESSAGE("both the first media unit and the media unit of video slice 1");
}

TEST_HARNESS_MAIN
