// SPDX-License-Identifier: MIT
/* What the import and the export of IGT's recordings share. */
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "convert/igt.h"
#include "base/error.h"
#include "base/util.h"

#define MAX_EUS 16
/* From this graphics version on, no driver lists slices. */
#define FIRST_FLAT_VERSION 1255

const struct igt_dialect igt_xe = {
	.name = "xe-perf",
	.driver = GPUTAP_OA_DRIVER_XE,
	.version_type = 4,
	.formats = {
		[GPUTAP_OA_A32U40_A4U32_B8_C8] = 4,
		[GPUTAP_OA_A24U40_A14U32_B8_C8] = 6,
		[GPUTAP_OA_MPEC8U32_B8_C8] = 10,
		[GPUTAP_OA_PEC64U64] = 11,
	},
};

const struct igt_dialect igt_i915 = {
	.name = "i915-perf",
	.driver = GPUTAP_OA_DRIVER_I915,
	.version_type = 65536,
	.formats = {
		[GPUTAP_OA_A45_B8_C8] = 5,
		[GPUTAP_OA_A32U40_A4U32_B8_C8] = 10,
		[GPUTAP_OA_A24U40_A14U32_B8_C8] = 12,
		[GPUTAP_OA_MPEC8U32_B8_C8] = 14,
	},
};

unsigned int igt_timestamp_shift(const struct gputap_oa_info *oa)
{
	/* Alchemist, Meteor Lake and Arrow Lake. */
	return oa->graphics_version == 1255 || oa->graphics_version / 10 == 127;
}

static int fail_topology(void)
{
	return gputap_fail(
		-EINVAL,
		"its topology record is damaged, or has more than %d cores or %d EUs in a core",
		GPUTAP_MAX_CORES, MAX_EUS);
}

/* Bit @bit of the mask at @offset: 1 or 0, or -1 if it lies beyond the @bytes of @masks. */
static int bit_at(const unsigned char *masks, size_t bytes, size_t offset, unsigned int bit)
{
	return offset + bit / 8 < bytes ? masks[offset + bit / 8] >> bit % 8 & 1 : -1;
}

/* The EU mask of a core: 0 if the core is absent, or -1 if the record is damaged. */
static int core_eus(const struct igt_topology *topology, const unsigned char *masks, size_t bytes,
		    size_t core)
{
	size_t slice = core / le16toh(topology->cores);
	size_t cores_at = le16toh(topology->core_offset) + slice * le16toh(topology->core_stride);
	size_t eus_at = le16toh(topology->eu_offset) + core * le16toh(topology->eu_stride);
	int present = bit_at(masks, bytes, 0, slice), mask = 0;
	unsigned int eu;

	if (present > 0)
		present = bit_at(masks, bytes, cores_at, core % le16toh(topology->cores));
	if (present <= 0)
		return present;
	/* IGT counts every bit of the stride, whatever number of EUs the record states. */
	for (eu = 0; eu < 8U * le16toh(topology->eu_stride); eu++) {
		int bit = bit_at(masks, bytes, eus_at, eu);

		if (bit < 0 || (bit && eu >= MAX_EUS))
			return -1;
		if (bit)
			mask |= 1 << eu;
	}
	return mask;
}

int igt_parse_topology(const unsigned char *payload, size_t bytes, struct gputap_oa_device *device)
{
	struct igt_topology topology;
	size_t count, core;
	bool any = false;

	memcpy(&topology, payload, sizeof(topology));
	count = (size_t)le16toh(topology.slices) * le16toh(topology.cores);
	if (count > UINT16_MAX)
		return fail_topology();
	device->cores_per_slice = le16toh(topology.slices) > 1 ? le16toh(topology.cores) : 0;
	for (core = 0; core < count; core++) {
		int eus = core_eus(&topology, payload + sizeof(topology), bytes - sizeof(topology),
				   core);

		if (eus < 0 || (eus && core >= GPUTAP_MAX_CORES))
			return fail_topology();
		if (eus)
			device->core_eus[core] = eus;
		any |= eus;
	}
	return any ? 0 : gputap_fail(-EINVAL, "its topology record has no EU");
}

int igt_make_topology(const struct gputap_oa_device *device, struct vector *payload)
{
	unsigned int used = 1, eus = 1, cores, slices, core_offset, stride, eu_offset, core;
	unsigned char *masks;
	size_t bytes;
	int err;

	for (core = 0; core < GPUTAP_MAX_CORES; core++) {
		if (device->core_eus[core])
			used = core + 1;
		eus |= device->core_eus[core];
	}
	/* IGT's recorders put all cores into one slice where the driver lists no slices. */
	cores = MIN(device->cores_per_slice ?: used, GPUTAP_MAX_CORES);
	if (device->graphics_version >= FIRST_FLAT_VERSION)
		cores = used;
	slices = howmany(used, cores);
	core_offset = howmany(slices, 8);
	stride = howmany(cores, 8);
	eu_offset = core_offset + slices * stride;
	bytes = roundup(sizeof(struct igt_topology) + eu_offset + slices * cores * (MAX_EUS / 8),
			8);
	err = vector_resize(payload, bytes, 1);
	if (err)
		return err;

	memset(vector_items(payload), 0, bytes);
	*(struct igt_topology *)vector_items(payload) = (struct igt_topology){
		.slices = htole16(slices),
		.cores = htole16(cores),
		.eus = htole16(32 - __builtin_clz(eus)),
		.core_offset = htole16(core_offset),
		.core_stride = htole16(stride),
		.eu_offset = htole16(eu_offset),
		.eu_stride = htole16(MAX_EUS / 8),
	};
	masks = (unsigned char *)vector_items(payload) + sizeof(struct igt_topology);
	for (core = 0; core < used; core++) {
		uint16_t mask = htole16(device->core_eus[core]);

		if (!mask)
			continue;
		setbit(masks, core / cores);
		setbit(masks + core_offset + core / cores * stride, core % cores);
		memcpy(masks + eu_offset + core * sizeof(mask), &mask, sizeof(mask));
	}
	return 0;
}

void igt_warn(gputap_warn_fn warn, void *context, const char *format, ...)
{
	char message[GPUTAP_MESSAGE_BYTES];
	va_list args;

	if (!warn)
		return;
	va_start(args, format);
	vsnprintf(message, sizeof(message), format, args);
	va_end(args);
	warn(context, message);
}
