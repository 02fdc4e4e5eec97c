// SPDX-License-Identifier: MIT
/* Finds the file of metric sets for a GPU, and the properties of the GPU that those sets assume. */
#include "metric/oa.h"

/* Meteor and Arrow Lake have one file for GPUs of up to this many EUs, and one for the larger. */
#define SMALL_EUS 64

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
	const struct gpu_family *family = gpu_family_find(device->pci_id);

	if (!family->metric_file)
		return false;

	*platform = (struct oa_platform){
		.name = family->metric_file,
		.version = family->graphics_version,
		.threads = count_threads(family->metric_file, family->graphics_version),
		.format = usual_format(family->graphics_version),
	};
	if (family->large_metric_file && oa_count_eus(device) > SMALL_EUS)
		platform->name = family->large_metric_file;
	return true;
}
