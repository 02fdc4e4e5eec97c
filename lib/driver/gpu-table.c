// SPDX-License-Identifier: MIT
/*
 * The table of Intel GPUs by PCI device id. To add a GPU, add a row here.
 *
 * Sampling under xe needs no row, as the driver's own answers decide. A row names the file of metric
 * sets, which a user must otherwise name, and improves the error messages.
 */
#include <strings.h>

#include "base/util.h"
#include "driver/driver.h"

#define GENERIC_NAME "Intel GPU"
#define METEOR_OR_ARROW "Meteor or Arrow Lake"

/* These agree with Intel's Metrics Discovery library, whose authors write the equations. */
static const struct gpu_parts before_xe_hp = { 7, 0, 4, 0, 0, 0 };
static const struct gpu_parts atom = { 6, 0, 4, 0, 0, 0 };
static const struct gpu_parts xe_hp = { 8, 4, 4, 0, 0, 0 };
static const struct gpu_parts xe_hpc = { 8, 8, 4, 0, 0, 0 };
static const struct gpu_parts xe2 = { 8, 4, 4, 0, 1, 2 };
static const struct gpu_parts xe3 = { 10, 6, 4, 0, 1, 2 };
static const struct gpu_parts small_xe3 = { 10, 6, 4, 2, 1, 2 };
static const struct gpu_parts nova_lake_s = { 10, 2, 2, 2, 1, 1 };
static const struct gpu_parts nova_lake_u = { 10, 4, 4, 2, 1, 2 };
static const struct gpu_parts nova_lake_p = { 10, 6, 4, 0, 2, 2 };
static const struct gpu_parts crescent_island = { 8, 8, 4, 0, 1, 2 };

/* The first row whose range holds the id is used, so an exception comes before its wider range. */
static const struct {
	uint16_t first_id, last_id;
	struct gpu_family family;
} gpus[] = {
	{ 0x0402, 0x042e, { GENERIC_NAME, STALL_NONE, 750, "hsw", NULL, NULL } },
	{ 0x0a02, 0x0a2e, { GENERIC_NAME, STALL_NONE, 750, "hsw", NULL, NULL } },
	{ 0x0c02, 0x0c2e, { GENERIC_NAME, STALL_NONE, 750, "hsw", NULL, NULL } },
	{ 0x0d02, 0x0d2e, { GENERIC_NAME, STALL_NONE, 750, "hsw", NULL, NULL } },
	{ 0x1602, 0x163e, { GENERIC_NAME, STALL_NONE, 800, "bdw", NULL, NULL } },
	{ 0x22b0, 0x22b3, { GENERIC_NAME, STALL_NONE, 800, "chv", NULL, NULL } },
	{ 0x1913, 0x1915, { GENERIC_NAME, STALL_NONE, 900, NULL, NULL, NULL } },
	{ 0x1917, 0x1917, { GENERIC_NAME, STALL_NONE, 900, NULL, NULL, NULL } },
	{ 0x1912, 0x1921, { GENERIC_NAME, STALL_NONE, 900, "sklgt2", NULL, NULL } },
	{ 0x1923, 0x192d, { GENERIC_NAME, STALL_NONE, 900, "sklgt3", NULL, NULL } },
	{ 0x1932, 0x193d, { GENERIC_NAME, STALL_NONE, 900, "sklgt4", NULL, NULL } },
	{ 0x0a84, 0x0a84, { GENERIC_NAME, STALL_NONE, 900, "bxt", NULL, &atom } },
	{ 0x1a84, 0x1a85, { GENERIC_NAME, STALL_NONE, 900, "bxt", NULL, &atom } },
	{ 0x5a84, 0x5a85, { GENERIC_NAME, STALL_NONE, 900, "bxt", NULL, &atom } },
	{ 0x3184, 0x3185, { GENERIC_NAME, STALL_NONE, 900, "glk", NULL, &atom } },
	{ 0x5913, 0x5915, { GENERIC_NAME, STALL_NONE, 900, NULL, NULL, NULL } },
	{ 0x5912, 0x5921, { GENERIC_NAME, STALL_NONE, 900, "kblgt2", NULL, NULL } },
	{ 0x87c0, 0x87c0, { GENERIC_NAME, STALL_NONE, 900, "kblgt2", NULL, NULL } },
	{ 0x5923, 0x5927, { GENERIC_NAME, STALL_NONE, 900, "kblgt3", NULL, NULL } },
	{ 0x3e93, 0x3e93, { GENERIC_NAME, STALL_NONE, 900, NULL, NULL, NULL } },
	{ 0x3e99, 0x3e99, { GENERIC_NAME, STALL_NONE, 900, NULL, NULL, NULL } },
	{ 0x3e91, 0x3e9b, { GENERIC_NAME, STALL_NONE, 900, "cflgt2", NULL, NULL } },
	{ 0x3ea0, 0x3ea0, { GENERIC_NAME, STALL_NONE, 900, "cflgt2", NULL, NULL } },
	{ 0x3ea3, 0x3ea3, { GENERIC_NAME, STALL_NONE, 900, "cflgt2", NULL, NULL } },
	{ 0x3ea9, 0x3ea9, { GENERIC_NAME, STALL_NONE, 900, "cflgt2", NULL, NULL } },
	{ 0x87ca, 0x87ca, { GENERIC_NAME, STALL_NONE, 900, "cflgt2", NULL, NULL } },
	{ 0x9b41, 0x9b41, { GENERIC_NAME, STALL_NONE, 900, "cflgt2", NULL, NULL } },
	{ 0x9bc2, 0x9bf6, { GENERIC_NAME, STALL_NONE, 900, "cflgt2", NULL, NULL } },
	{ 0x3ea2, 0x3ea2, { GENERIC_NAME, STALL_NONE, 900, "cflgt3", NULL, NULL } },
	{ 0x3ea5, 0x3ea8, { GENERIC_NAME, STALL_NONE, 900, "cflgt3", NULL, NULL } },
	{ 0x5a40, 0x5a5c, { GENERIC_NAME, STALL_NONE, 1000, "cnl", NULL, NULL } },
	{ 0x8a50, 0x8a71, { GENERIC_NAME, STALL_NONE, 1100, "icl", NULL, NULL } },
	{ 0x4541, 0x4571, { GENERIC_NAME, STALL_NONE, 1100, "ehl", NULL, NULL } },
	{ 0x4e51, 0x4e71, { GENERIC_NAME, STALL_NONE, 1100, "ehl", NULL, NULL } },
	{ 0x9a60, 0x9a70, { "Tiger Lake", STALL_NONE, 1200, "tglgt1", NULL, NULL } },
	{ 0x9a40, 0x9af8, { "Tiger Lake", STALL_NONE, 1200, "tglgt2", NULL, NULL } },
	{ 0x4c80, 0x4c9a, { "Rocket Lake", STALL_NONE, 1200, "rkl", NULL, NULL } },
	{ 0x4626, 0x46df, { "Alder Lake", STALL_NONE, 1200, "adl", NULL, NULL } },
	{ 0xa720, 0xa7af, { "Raptor Lake", STALL_NONE, 1200, "adl", NULL, NULL } },
	{ 0x4905, 0x4909, { "DG1", STALL_NONE, 1210, "dg1", NULL, NULL } },
	{ 0x5693, 0x5695, { "Alchemist", STALL_NONE, 1255, "acmgt1", NULL, NULL } },
	{ 0x56a5, 0x56b1, { "Alchemist", STALL_NONE, 1255, "acmgt1", NULL, NULL } },
	{ 0x56ba, 0x56bd, { "Alchemist", STALL_NONE, 1255, "acmgt1", NULL, NULL } },
	{ 0x56c1, 0x56c1, { "Alchemist", STALL_NONE, 1255, "acmgt1", NULL, NULL } },
	{ 0x5696, 0x5697, { "Alchemist", STALL_NONE, 1255, "acmgt2", NULL, NULL } },
	{ 0x56a3, 0x56b3, { "Alchemist", STALL_NONE, 1255, "acmgt2", NULL, NULL } },
	{ 0x5690, 0x56c2, { "Alchemist", STALL_NONE, 1255, "acmgt3", NULL, NULL } },
	{ 0x0b69, 0x0b6e, { "Ponte Vecchio", STALL_I915_PRELIM, 1260, "pvc", NULL, &xe_hpc } },
	{ 0x0bd0, 0x0be5, { "Ponte Vecchio", STALL_I915_PRELIM, 1260, "pvc", NULL, &xe_hpc } },
	{ 0x7d41, 0x7d41, { METEOR_OR_ARROW, STALL_NONE, 1270, "arlgt1", "arlgt2", NULL } },
	{ 0x7d51, 0x7d51, { METEOR_OR_ARROW, STALL_NONE, 1274, "arlgt1", "arlgt2", NULL } },
	{ 0x7d67, 0x7d67, { METEOR_OR_ARROW, STALL_NONE, 1270, "arlgt1", "arlgt2", NULL } },
	{ 0x7dd1, 0x7dd1, { METEOR_OR_ARROW, STALL_NONE, 1274, "arlgt1", "arlgt2", NULL } },
	{ 0xb640, 0xb640, { GENERIC_NAME, STALL_NONE, 1270, "arlgt1", "arlgt2", NULL } },
	{ 0x7d40, 0x7dd5, { METEOR_OR_ARROW, STALL_NONE, 1270, "mtlgt2", "mtlgt3", NULL } },
	{ 0xe200, 0xe22f, { "Battlemage", STALL_XE, 2001, "bmg", NULL, NULL } },
	{ 0x6420, 0x64bf, { "Lunar Lake", STALL_XE, 2004, "lnl", NULL, NULL } },
	{ 0xfd80, 0xfd81, { "Wildcat Lake", STALL_XE, 3003, "ptl", NULL, &small_xe3 } },
	{ 0xb090, 0xb0af, { "Panther Lake", STALL_XE, 3000, "ptl", NULL, &small_xe3 } },
	{ 0xb080, 0xb0bf, { "Panther Lake", STALL_XE, 3000, "ptl", NULL, NULL } },
	/* Ids for which no metric sets are published. Most of these ranges enclose rows above. */
	{ 0x4600, 0x46ff, { "Alder Lake", STALL_NONE, 1200, NULL, NULL, NULL } },
	{ 0x4c80, 0x4c9f, { "Rocket Lake", STALL_NONE, 1200, NULL, NULL, NULL } },
	{ 0x5690, 0x56ff, { "Alchemist", STALL_NONE, 1255, NULL, NULL, NULL } },
	{ 0x674c, 0x6750, { "Crescent Island", STALL_XE, 3511, NULL, NULL, &crescent_island } },
	{ 0x7d40, 0x7dff, { METEOR_OR_ARROW, STALL_NONE, 1270, NULL, NULL, NULL } },
	{ 0x9a40, 0x9aff, { "Tiger Lake", STALL_NONE, 1200, NULL, NULL, NULL } },
	{ 0xa720, 0xa7ff, { "Raptor Lake", STALL_NONE, 1200, NULL, NULL, NULL } },
	{ 0xd740, 0xd740, { "Nova Lake", STALL_XE, 3004, NULL, NULL, &nova_lake_s } },
	{ 0xd743, 0xd743, { "Nova Lake", STALL_XE, 3004, NULL, NULL, &nova_lake_s } },
	{ 0xd740, 0xd74f, { "Nova Lake", STALL_XE, 3004, NULL, NULL, &nova_lake_u } },
	{ 0xd750, 0xd75f, { "Nova Lake", STALL_XE, 3510, NULL, NULL, &nova_lake_p } },
};

const struct gpu_family *gpu_family_find(uint32_t pci_id)
{
	static const struct gpu_family unknown = { .name = GENERIC_NAME, .stall = STALL_NONE };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(gpus); i++)
		if (pci_id >= gpus[i].first_id && pci_id <= gpus[i].last_id)
			return &gpus[i].family;
	return &unknown;
}

static bool is_named(const char *file, const char *name)
{
	return file && !strcasecmp(file, name);
}

const struct gpu_family *gpu_family_of_file(const char *name)
{
	size_t i = ARRAY_SIZE(gpus);

	/* From the end, since a family's widest row comes after its exceptions. */
	while (i--)
		if (is_named(gpus[i].family.metric_file, name) ||
		    is_named(gpus[i].family.large_metric_file, name))
			return &gpus[i].family;
	return NULL;
}

const struct gpu_parts *gpu_family_parts(const struct gpu_family *family, uint32_t version)
{
	if (family->parts)
		return family->parts;
	if (version >= 3000)
		return &xe3;
	if (version >= 2000)
		return &xe2;
	return version >= 1255 ? &xe_hp : &before_xe_hp;
}
