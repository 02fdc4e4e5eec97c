// SPDX-License-Identifier: MIT
/* The published files: which GPU gets which, and that all in them loads and evaluates. */
#include <drm/intel/pciids.h>
#include <glob.h>
#include <math.h>

#include "common/harness.h"
#include "common/heap.h"
#include "sets.h"

#define ID(id) id
#define IDS(list) INTEL_##list##_IDS(ID)

/* The ids are the kernel's. Meteor and Arrow Lake choose by the number of EUs. */
static const struct platform {
	const char *file;
	unsigned int cores;
	uint16_t ids[64];
} platforms[] = {
	{ "hsw", 2, { IDS(HSW) } },
	{ "bdw", 3, { IDS(BDW) } },
	{ "chv", 2, { IDS(CHV) } },
	{ "sklgt2", 3, { IDS(SKL_GT2) } },
	{ "sklgt3", 6, { IDS(SKL_GT3) } },
	{ "sklgt4", 9, { IDS(SKL_GT4) } },
	{ "bxt", 3, { IDS(BXT) } },
	{ "glk", 3, { IDS(GLK) } },
	{ "kblgt2", 3, { IDS(KBL_GT2), IDS(AML_KBL_GT2) } },
	{ "kblgt3", 6, { IDS(KBL_GT3) } },
	{ "cflgt2",
	  3,
	  { IDS(CFL_S_GT2), IDS(CFL_H_GT2), IDS(CFL_U_GT2), IDS(WHL_U_GT2), IDS(AML_CFL_GT2),
	    IDS(CML_GT2), IDS(CML_U_GT2) } },
	{ "cflgt3", 6, { IDS(CFL_U_GT3), IDS(WHL_U_GT3) } },
	{ "cnl", 7, { IDS(CNL) } },
	{ "icl", 8, { IDS(ICL) } },
	{ "ehl", 4, { IDS(EHL), IDS(JSL) } },
	{ "tglgt1", 2, { IDS(TGL_GT1) } },
	{ "tglgt2", 6, { IDS(TGL_GT2) } },
	{ "rkl", 2, { IDS(RKL) } },
	{ "dg1", 6, { IDS(DG1) } },
	{ "adl", 6, { IDS(ADLS), IDS(ADLP), IDS(ADLN), IDS(RPLS), IDS(RPLU), IDS(RPLP) } },
	{ "acmgt1", 32, { IDS(DG2_G11), IDS(ATS_M75) } },
	{ "acmgt2", 32, { IDS(DG2_G12) } },
	{ "acmgt3", 32, { IDS(DG2_G10), IDS(ATS_M150) } },
	{ "mtlgt2", 4, { IDS(MTL) } },
	{ "mtlgt3", 8, { IDS(MTL) } },
	{ "arlgt1", 4, { IDS(ARL) } },
	{ "arlgt2", 8, { IDS(ARL) } },
	{ "lnl", 8, { IDS(LNL) } },
	{ "bmg", 20, { IDS(BMG) } },
	{ "pvc", 64, { IDS(PVC) } },
	{ "ptl", 12, { IDS(PTL), IDS(WCL) } },
	{},
};

static int open_from(const char *folder, uint32_t id, unsigned int cores)
{
	const struct gputap_oa_device device = make_device(id, cores);
	struct gputap_source *source;

	return gputap_source_open_oa(&device, folder, &source);
}

TEST(each_gpu_gets_its_file)
{
	static const uint16_t without[] = {
		IDS(SKL_GT1),	IDS(KBL_GT1), IDS(KBL_GT4),   IDS(CFL_S_GT1), IDS(CFL_H_GT1),
		IDS(WHL_U_GT1), IDS(CML_GT1), IDS(CML_U_GT1), IDS(IVB),	      0
	};
	const struct platform *platform;
	char path[PATH_BYTES];
	const uint16_t *id;

	for (platform = platforms; platform->file; platform++) {
		snprintf(path, sizeof(path), "/nowhere/oa-%s.xml", platform->file);
		for (id = platform->ids; *id; id++) {
			EXPECT_EQ(-ENOENT, open_from("/nowhere", *id, platform->cores));
			EXPECT_MESSAGE(path);
		}
	}
	EXPECT_MESSAGE("make metrics");
	for (id = without; *id; id++)
		EXPECT_EQ(-EOPNOTSUPP, open_from("/", *id, 2));
}

TEST(panther_lake_has_sets_and_its_rates_are_in_bytes)
{
	struct gputap_source *source = open_published(0xb080);
	struct gputap_metric *rate = metric_of(source, "RenderBasic", "GPU_MEMORY_BYTE_READ_RATE");

	EXPECT_STREQ("GB/s", gputap_metric_info(rate)->unit);
	gputap_source_close(source);
}

static const struct platform *platform_of(const char *path)
{
	const struct platform *platform;
	char name[PATH_BYTES];

	for (platform = platforms; platform->file; platform++) {
		snprintf(name, sizeof(name), "oa-%s.xml", platform->file);
		if (!strcmp(name, basename(path)))
			return platform;
	}
	return NULL;
}

/* Returns the number of its metrics. A set evaluates its unavailable counters too. */
static uint32_t evaluate(struct __test_metadata *_metadata, struct gputap_group *group)
{
	struct gputap_oa_deltas deltas = { .pairs = 1 };
	struct gputap_metric *metrics[ROOM];
	union gputap_value values[ROOM];
	uint32_t count = ROOM, i;

	for (i = 0; i < GPUTAP_OA_DELTAS; i++)
		deltas.delta[i] = TICK_HZ + 1009 * i;
	must(gputap_group_metrics(group, &count, metrics));
	EXPECT_EQ(0, gputap_group_evaluate(group, &deltas, values));
	for (i = 0; i < count; i++) {
		const struct gputap_metric_info *info = gputap_metric_info(metrics[i]);

		if (info->value_type == GPUTAP_VALUE_DOUBLE)
			EXPECT_TRUE(isfinite(values[i].f64));
		if (!strcmp(info->name, "GpuTime"))
			EXPECT_EQ(NS_PER_S, values[i].u64);
	}
	return count;
}

TEST(every_set_loads_and_every_counter_evaluates)
{
	unsigned int sets = 0, listed = 0, counters = 0;
	struct gputap_group *groups[ROOM];
	char pattern[PATH_BYTES];
	glob_t files;
	char **path;

	snprintf(pattern, sizeof(pattern), "%s/oa-*.xml", getenv("GPUTAP_METRICS"));
	ASSERT_EQ(0, glob(pattern, 0, NULL, &files));
	for (path = files.gl_pathv; *path; path++) {
		const struct platform *platform = platform_of(*path);
		uint32_t count = ROOM, faults = 0, metrics = 0, i;
		struct gputap_oa_device device;
		struct gputap_source *source;

		/* A file that is newer than the table goes to a GPU with no row, by its name. */
		device = platform ? make_device(platform->ids[0], platform->cores) :
				    make_device(0x1234, 12);
		device.media_timestamp_hz = TICK_HZ;
		ASSERT_EQ(0, gputap_source_open_oa(&device, platform ? NULL : *path, &source));
		ASSERT_EQ(0, gputap_source_groups(source, &count, groups));
		ASSERT_EQ(0, gputap_source_faults(source, &faults, NULL));
		EXPECT_EQ(0, faults);
		EXPECT_EQ(count_lines_with(*path, "<set "), count);
		for (i = 0; i < count; i++)
			metrics += evaluate(_metadata, groups[i]);
		EXPECT_GE(metrics, count_lines_with(*path, "<counter ") -
					   count_lines_with(*path, " availability="));
		sets += count;
		listed += metrics;
		counters += count_lines_with(*path, "<counter ");
		gputap_source_close(source);
	}
	TH_LOG("%zu files, %u sets, %u counters, %u of them available", files.gl_pathc, sets,
	       counters, listed);
	EXPECT_GE(sets, 3000);
}

TEST(opening_one_set_keeps_only_that_set)
{
	struct gputap_group *groups[ROOM], *last;
	size_t before = heap_bytes(), all;
	struct gputap_source *source = open_published(0x56a0);
	uint32_t count = ROOM;
	char name[PATH_BYTES];

	ASSERT_EQ(0, gputap_source_groups(source, &count, groups));
	snprintf(name, sizeof(name), "%s", gputap_group_info(groups[count - 1])->name);
	all = heap_bytes() - before;
	EXPECT_LT(all, 32 * MIB);
	gputap_source_close(source);

	before = heap_bytes();
	source = open_published(0x56a0);
	ASSERT_EQ(0, find_set(source, name, &last));
	EXPECT_LT(heap_bytes() - before, all / 20);

	/* The handle stays, in its place, when the rest is loaded. */
	ASSERT_EQ(0, gputap_source_groups(source, &count, groups));
	EXPECT_EQ(last, groups[count - 1]);
	gputap_source_close(source);
}

TEST_HARNESS_MAIN
