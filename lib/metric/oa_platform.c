// SPDX-License-Identifier: MIT
/* Which file of metric sets is for a GPU, and what its sets take for granted. */
#include "metric/oa.h"

/* Meteor and Arrow Lake have one file for GPUs of up to this many EUs, and one for the larger. */
#define SMALL_EUS 64

/* The first row that holds an id counts. Rows with no name are parts for which no set exists. */
static const struct {
	uint16_t first, last;
	uint16_t version;
	const char *name;
	const char *larger;
} platforms[] = {
	{ 0x0402, 0x042e, 750, "hsw", NULL },	      { 0x0a02, 0x0a2e, 750, "hsw", NULL },
	{ 0x0c02, 0x0c2e, 750, "hsw", NULL },	      { 0x0d02, 0x0d2e, 750, "hsw", NULL },
	{ 0x1602, 0x163e, 800, "bdw", NULL },	      { 0x22b0, 0x22b3, 800, "chv", NULL },
	{ 0x1913, 0x1915, 900, NULL, NULL },	      { 0x1917, 0x1917, 900, NULL, NULL },
	{ 0x1912, 0x1921, 900, "sklgt2", NULL },      { 0x1923, 0x192d, 900, "sklgt3", NULL },
	{ 0x1932, 0x193d, 900, "sklgt4", NULL },      { 0x0a84, 0x0a84, 900, "bxt", NULL },
	{ 0x1a84, 0x1a85, 900, "bxt", NULL },	      { 0x5a84, 0x5a85, 900, "bxt", NULL },
	{ 0x3184, 0x3185, 900, "glk", NULL },	      { 0x5913, 0x5915, 900, NULL, NULL },
	{ 0x5912, 0x5921, 900, "kblgt2", NULL },      { 0x87c0, 0x87c0, 900, "kblgt2", NULL },
	{ 0x5923, 0x5927, 900, "kblgt3", NULL },      { 0x3e93, 0x3e93, 900, NULL, NULL },
	{ 0x3e99, 0x3e99, 900, NULL, NULL },	      { 0x3e91, 0x3e9b, 900, "cflgt2", NULL },
	{ 0x3ea0, 0x3ea0, 900, "cflgt2", NULL },      { 0x3ea3, 0x3ea3, 900, "cflgt2", NULL },
	{ 0x3ea9, 0x3ea9, 900, "cflgt2", NULL },      { 0x87ca, 0x87ca, 900, "cflgt2", NULL },
	{ 0x9b41, 0x9b41, 900, "cflgt2", NULL },      { 0x9bc2, 0x9bf6, 900, "cflgt2", NULL },
	{ 0x3ea2, 0x3ea2, 900, "cflgt3", NULL },      { 0x3ea5, 0x3ea8, 900, "cflgt3", NULL },
	{ 0x8a50, 0x8a71, 1100, "icl", NULL },	      { 0x4541, 0x4571, 1100, "ehl", NULL },
	{ 0x4e51, 0x4e71, 1100, "ehl", NULL },	      { 0x9a60, 0x9a70, 1200, "tglgt1", NULL },
	{ 0x9a40, 0x9af8, 1200, "tglgt2", NULL },     { 0x4c80, 0x4c9a, 1200, "rkl", NULL },
	{ 0x4626, 0x46df, 1200, "adl", NULL },	      { 0xa720, 0xa7af, 1200, "adl", NULL },
	{ 0x4905, 0x4909, 1210, "dg1", NULL },	      { 0x5693, 0x5695, 1255, "acmgt1", NULL },
	{ 0x56a5, 0x56b1, 1255, "acmgt1", NULL },     { 0x56ba, 0x56bd, 1255, "acmgt1", NULL },
	{ 0x56c1, 0x56c1, 1255, "acmgt1", NULL },     { 0x5696, 0x5697, 1255, "acmgt2", NULL },
	{ 0x56a3, 0x56b3, 1255, "acmgt2", NULL },     { 0x5690, 0x56c2, 1255, "acmgt3", NULL },
	{ 0x0b69, 0x0b6e, 1260, "pvc", NULL },	      { 0x0bd0, 0x0be5, 1260, "pvc", NULL },
	{ 0x7d41, 0x7d41, 1270, "arlgt1", "arlgt2" }, { 0x7d51, 0x7d51, 1274, "arlgt1", "arlgt2" },
	{ 0x7d67, 0x7d67, 1270, "arlgt1", "arlgt2" }, { 0x7dd1, 0x7dd1, 1274, "arlgt1", "arlgt2" },
	{ 0xb640, 0xb640, 1270, "arlgt1", "arlgt2" }, { 0x7d40, 0x7dd5, 1270, "mtlgt2", "mtlgt3" },
	{ 0xe200, 0xe22f, 2001, "bmg", NULL },	      { 0x6420, 0x64bf, 2004, "lnl", NULL },
	{ 0xb080, 0xb0bf, 3000, "ptl", NULL },	      { 0xfd80, 0xfd81, 3003, "ptl", NULL },
};

static enum gputap_oa_format usual_format(uint32_t version)
{
	if (version >= 2000)
		return GPUTAP_OA_PEC64U64;
	if (version >= 1255)
		return GPUTAP_OA_A24U40_A14U32_B8_C8;
	return version >= 800 ? GPUTAP_OA_A32U40_A4U32_B8_C8 : GPUTAP_OA_A45_B8_C8;
}

static uint32_t count_threads(const char *name, uint32_t version)
{
	if (version >= 1255)
		return 8;
	return !strcmp(name, "bxt") || !strcmp(name, "glk") ? 6 : 7;
}

bool oa_platform_find(const struct gputap_oa_device *device, struct oa_platform *platform)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(platforms); i++)
		if (device->pci_id >= platforms[i].first && device->pci_id <= platforms[i].last)
			break;
	if (i == ARRAY_SIZE(platforms) || !platforms[i].name)
		return false;

	*platform = (struct oa_platform){
		.name = platforms[i].name,
		.version = platforms[i].version,
		.threads = count_threads(platforms[i].name, platforms[i].version),
		.format = usual_format(platforms[i].version),
	};
	if (platforms[i].larger && oa_count_eus(device) > SMALL_EUS)
		platform->name = platforms[i].larger;
	return true;
}
