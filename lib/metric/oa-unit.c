// SPDX-License-Identifier: MIT
/*
 * Finds the OA unit of a metric set. A file does not name it, and a driver runs any set on any unit.
 * Only the addresses of the registers tell which unit will count.
 */
#include "metric/oa.h"

static const char *const unit_names[OA_UNIT_KINDS] = {
	[OA_UNIT_MEDIA_GT] = "the first media unit",
	[OA_UNIT_MEDIA_SLICE_0] = "the media unit of video slice 0",
	[OA_UNIT_MEDIA_SLICE_1] = "the media unit of video slice 1",
};

/* A media set can also have registers that are of no unit, such as those of the multiplexer. */
static int find_programmed_unit(const struct oa_config *config, enum oa_unit_kind *unit)
{
	uint32_t i;

	*unit = OA_UNIT_MAIN;
	for (i = 0; i < oa_config_register_count(config); i++) {
		const enum oa_unit_kind kind = oa_register_unit(config->registers[i].address);

		if (kind == OA_UNIT_MAIN)
			continue;
		if (*unit != OA_UNIT_MAIN && kind != *unit)
			return gputap_fail(
				-EINVAL,
				"its registers program both %s and %s; make a set for each",
				unit_names[*unit], unit_names[kind]);
		*unit = kind;
	}
	return 0;
}

static bool has_unit(const struct oa_caps *caps, enum oa_unit_kind kind)
{
	uint32_t i;

	for (i = 0; i < caps->unit_count; i++)
		if (caps->units[i].kind == kind)
			return true;
	return false;
}

static int check_gpu_has(const struct oa_source *oa, enum oa_unit_kind kind)
{
	const struct gputap_oa_device *device = &oa->caps.device;

	if (!device->media_timestamp_hz)
		return gputap_fail(
			-EOPNOTSUPP,
			"it is for a media unit, and the driver offers none on this GPU; 'gputap list oa' shows the sets that can run");
	/* A source with no device only calculates, which needs no unit. */
	if (!oa->source.device || has_unit(&oa->caps, kind))
		return 0;
	if (device->graphics_version >= 2000 && !has_unit(&oa->caps, OA_UNIT_MEDIA_SLICE_0))
		return gputap_fail(
			-EOPNOTSUPP,
			"its registers program %s, and this kernel offers only the first media unit; boot Linux 6.17 or later",
			unit_names[kind]);
	return gputap_fail(
		-EOPNOTSUPP,
		"its registers program %s, which this GPU lacks; 'gputap list oa' shows the sets that can run",
		unit_names[kind]);
}

int oa_unit_choose(const struct oa_source *oa, struct oa_config *config)
{
	const char *media_format = oa_format_attribute(GPUTAP_OA_MPEC8U32_B8_C8);
	const bool is_media = config->format == GPUTAP_OA_MPEC8U32_B8_C8;
	const int err = find_programmed_unit(config, &config->unit);

	if (err)
		return err;
	if (!is_media && config->unit != OA_UNIT_MAIN)
		return gputap_fail(
			-EINVAL,
			"its registers program %s, but its report format is the main unit's; give it oa_format=\"%s\"",
			unit_names[config->unit], media_format);
	if (!is_media)
		return 0;

	if (config->unit == OA_UNIT_MAIN && oa_config_register_count(config))
		return gputap_fail(
			-EINVAL,
			"its report format is a media unit's, but its registers program none; remove oa_format=\"%s\"",
			media_format);
	/* A set that a capture has saved has no registers. */
	if (config->unit == OA_UNIT_MAIN)
		config->unit = OA_UNIT_MEDIA_GT;
	return check_gpu_has(oa, config->unit);
}
