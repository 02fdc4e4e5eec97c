// SPDX-License-Identifier: MIT
/* Opens /dev/gputap, and asks it what needs no privilege: its limits and its running streams. */
#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/util.h"
#include "module/module.h"

#define DEVICE_PATH "/dev/gputap"
#define NEEDED_FEATURES (GPUTAP_FEATURE_OPEN | GPUTAP_FEATURE_DRIVER_PROTOCOL)
/* Between the instances of one tile's media units; see struct gputap_stream_desc. */
#define MEDIA_INSTANCE_STEP 256

/* The library passes these constants to the module unconverted. */
#define SAME(name) _Static_assert(GPUTAP_##name == GPUTAP_DESC_##name, #name " is as in the uapi")

SAME(UNIT_STALL);
SAME(UNIT_OA);
SAME(LAYOUT_PVC);
SAME(LAYOUT_XE2);
SAME(LAYOUT_XE3P);
SAME(OA_A45_B8_C8);
SAME(OA_A32U40_A4U32_B8_C8);
SAME(OA_A24U40_A14U32_B8_C8);
SAME(OA_MPEC8U32_B8_C8);
SAME(OA_PEC64U64);
_Static_assert(sizeof(struct gputap_address) == GPUTAP_DEVICE_NAME_BYTES, "addresses fit the uapi");

static int open_device(void)
{
	const int fd = open(DEVICE_PATH, O_RDWR | O_CLOEXEC);
	const int err = -errno;

	if (fd >= 0)
		return fd;
	if (err == -ENOENT && !access("/sys/module/gputap", F_OK))
		return gputap_fail(err, "gputap.ko is loaded, but there is no " DEVICE_PATH
					"; in a container, pass that device in");
	/* ENODEV and ENXIO mean a device node with no module behind it, as in a container. */
	if (err == -ENOENT || err == -ENODEV || err == -ENXIO)
		return gputap_fail(
			-ENOENT,
			"the gputap module is not loaded (there is no " DEVICE_PATH
			"); run 'sudo modprobe gputap', or in the source 'make kmod' and 'sudo insmod build/kmod/gputap.ko'");
	return gputap_fail(err,
			   "cannot open " DEVICE_PATH ": %s; check its mode, or use direct mode",
			   strerror(-err));
}

static int open_and_query(struct gputap_ioc_info *info)
{
	int fd = open_device(), err = 0;

	if (fd < 0)
		return fd;
	if (ioctl(fd, GPUTAP_IOC_INFO, info))
		err = gputap_fail(-errno, DEVICE_PATH " is not gputap's: %s", strerror(errno));
	else if (~info->features & NEEDED_FEATURES)
		err = gputap_fail(
			-EPROTONOSUPPORT,
			"the loaded gputap module is of an older release; end its readers, and run 'sudo rmmod gputap' and 'sudo modprobe gputap'");
	if (!err)
		return fd;
	close(fd);
	return err;
}

int module_open(void)
{
	struct gputap_ioc_info unused;

	return open_and_query(&unused);
}

int gputap_module_query(struct gputap_module_info *info)
{
	struct gputap_module_info copy;
	struct gputap_ioc_info limits;
	int fd, err;

	if (!info)
		return gputap_fail_null();
	err = gputap_copy_sized(&copy, sizeof(copy), info, "gputap_module_info");
	if (err)
		return err;

	fd = open_and_query(&limits);
	if (fd < 0)
		return fd;
	close(fd);

	copy.max_ring_bytes = limits.max_ring_bytes;
	copy.max_total_bytes = limits.max_total_bytes;
	copy.total_bytes = limits.total_bytes;
	memcpy(info, &copy, MIN(copy.size, sizeof(copy)));
	return 0;
}

static uint32_t oa_instance(uint32_t tile, enum oa_unit_kind kind)
{
	if (kind == OA_UNIT_MAIN)
		return 2 * tile;
	return 2 * tile + 1 + (kind - OA_UNIT_MEDIA_GT) * MEDIA_INSTANCE_STEP;
}

uint32_t module_instance(const struct sampler *sampler)
{
	return sampler->unit == GPUTAP_UNIT_OA ? oa_instance(sampler->tile, sampler->oa->kind) :
						 sampler->tile;
}

static bool has_valid_instance(const struct gputap_stream_desc *desc)
{
	const uint32_t media_kind = OA_UNIT_MEDIA_GT + desc->instance / MEDIA_INSTANCE_STEP;

	if (desc->unit != GPUTAP_DESC_UNIT_OA)
		return desc->instance == desc->tile;
	if (desc->layout != GPUTAP_DESC_OA_MPEC8U32_B8_C8)
		return desc->instance == oa_instance(desc->tile, OA_UNIT_MAIN);
	return media_kind < OA_UNIT_KINDS && desc->instance == oa_instance(desc->tile, media_kind);
}

/* The module passes on the publisher's description unchecked, so it cannot be trusted. */
bool module_desc_is_valid(const struct gputap_stream_desc *desc)
{
	if (desc->tile >= GPUTAP_MAX_TILES || !desc->period || !has_valid_instance(desc))
		return false;
	if (desc->unit == GPUTAP_DESC_UNIT_OA)
		return desc->clock_hz && desc->record_bytes == gputap_oa_report_bytes(desc->layout);
	return desc->unit == GPUTAP_DESC_UNIT_STALL && gputap_layout_name(desc->layout);
}

static bool is_to_be_shown(const struct gpu *gpu, const struct gputap_ioc_list *list)
{
	const struct gputap_stream_desc *desc = &list->params.desc;

	if (strcmp(list->params.device, gpu->address.text) != 0)
		return false;
	return list->pid_count ? module_desc_is_valid(desc) : desc->tile < GPUTAP_MAX_TILES;
}

int module_for_each_stream(const struct gpu *gpu,
			   int (*fn)(const struct gputap_ioc_list *list, const int32_t *pids,
				     void *context),
			   void *context)
{
	int32_t pids[GPUTAP_MAX_READERS];
	struct gputap_ioc_list list = { .pids = (uintptr_t)pids, .drm_fd = gpu->fd };
	int fd = module_open(), result = 0;

	if (fd < 0)
		return fd == -ENOENT ? 0 : fd;
	while (!result) {
		list.pid_count = ARRAY_SIZE(pids);
		if (ioctl(fd, GPUTAP_IOC_LIST, &list)) {
			if (errno != ENOENT)
				result = gputap_fail(-errno, "cannot list the streams: %s",
						     strerror(errno));
			break;
		}
		if (is_to_be_shown(gpu, &list))
			result = fn(&list, pids, context);
	}
	close(fd);
	return result;
}

static int is_on_unit(const struct gputap_ioc_list *list,
		      const int32_t *pids __attribute__((unused)), void *context)
{
	const struct sampler *sampler = context;

	return list->params.desc.unit == sampler->unit &&
	       list->params.desc.instance == module_instance(sampler);
}

bool module_holds_unit(const struct gpu *gpu, const struct sampler *sampler)
{
	return module_for_each_stream(gpu, is_on_unit, (void *)sampler) > 0;
}
