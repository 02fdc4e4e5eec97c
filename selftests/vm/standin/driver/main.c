// SPDX-License-Identifier: GPL-2.0
/* The module, its PCI and DRM device, and their files in sysfs and /proc/sys. */
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/sysctl.h>

#include <drm/drm_drv.h>
#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>
#include <uapi/drm/i915_drm.h>

#include "standin.h"

#define PONTE_VECCHIO 0x0bd5

struct tile standin_tiles[STANDIN_TILES];
unsigned int standin_tile_count = STANDIN_TILES;
bool standin_prelim = true;
bool standin_has_unit = true;
bool standin_pf;
bool standin_vf;
int standin_paranoid = 1;
int standin_max_rate = 100000;

module_param_named(tiles, standin_tile_count, uint, 0);
MODULE_PARM_DESC(tiles, "Number of tiles: 1 or 2 (default)");
module_param_named(prelim, standin_prelim, bool, 0);
MODULE_PARM_DESC(prelim, "0 poses as mainline i915, which lacks the PRELIM interfaces");
module_param_named(stall_unit, standin_has_unit, bool, 0);
MODULE_PARM_DESC(stall_unit, "0 poses as a GPU with no EU stall unit");
module_param_named(pf, standin_pf, bool, 0);
MODULE_PARM_DESC(pf,
		 "1 poses as an SR-IOV physical function, as the real driver's max_vfs makes it");
module_param_named(vf, standin_vf, bool, 0);
MODULE_PARM_DESC(vf, "1 poses as an SR-IOV virtual function, as a guest sees it");

static struct ctl_table_header *sysctl_header;
static struct kobject *gt_parent, *gt_folders[STANDIN_TILES];

static const struct ctl_table sysctls[] = {
	{
		.procname = "perf_stream_paranoid",
		.data = &standin_paranoid,
		.maxlen = sizeof(standin_paranoid),
		.mode = 0644,
		.proc_handler = proc_dointvec_minmax,
		.extra1 = SYSCTL_ZERO,
		.extra2 = SYSCTL_ONE,
	},
	{
		.procname = "oa_max_sample_rate",
		.data = &standin_max_rate,
		.maxlen = sizeof(standin_max_rate),
		.mode = 0644,
		.proc_handler = proc_dointvec_minmax,
		.extra1 = SYSCTL_ZERO,
	},
};

static ssize_t prelim_uapi_version_show(struct device *dev, struct device_attribute *attr,
					char *buf)
{
	return sysfs_emit(buf, "2.1\n");
}
static DEVICE_ATTR_RO(prelim_uapi_version);

#define DEFINE_FREQUENCY(name, mhz)                                                              \
	static ssize_t name##_show(struct device *dev, struct device_attribute *attr, char *buf) \
	{                                                                                        \
		return sysfs_emit(buf, "%d\n", mhz);                                             \
	}                                                                                        \
	static DEVICE_ATTR_RO(name)

DEFINE_FREQUENCY(gt_RP0_freq_mhz, STANDIN_MAX_MHZ);
DEFINE_FREQUENCY(gt_RPn_freq_mhz, STANDIN_MIN_MHZ);

static const struct attribute *const frequency_files[] = {
	&dev_attr_gt_RP0_freq_mhz.attr,
	&dev_attr_gt_RPn_freq_mhz.attr,
	NULL,
};

static const struct drm_ioctl_desc ioctls[] = {
	DRM_IOCTL_DEF_DRV(I915_GETPARAM, standin_getparam_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(I915_PERF_OPEN, standin_open_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(I915_PERF_ADD_CONFIG, standin_add_config_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(I915_PERF_REMOVE_CONFIG, standin_remove_config_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(I915_REG_READ, standin_reg_read_ioctl, DRM_RENDER_ALLOW),
	DRM_IOCTL_DEF_DRV(I915_QUERY, standin_query_ioctl, DRM_RENDER_ALLOW),
};

DEFINE_DRM_GEM_FOPS(drm_fops);

static const struct drm_driver drm_driver = {
	.driver_features = DRIVER_GEM | DRIVER_RENDER,
	.ioctls = ioctls,
	.num_ioctls = ARRAY_SIZE(ioctls),
	.fops = &drm_fops,
	.name = "i915",
	.desc = "Intel Graphics",
	.major = 1,
	.minor = 6,
};

/* Each tile is a GT, whose folder stays empty here. */
static int add_gt_folders(struct kobject *card)
{
	char name[16];
	u32 i;

	gt_parent = kobject_create_and_add("gt", card);
	if (!gt_parent)
		return -ENOMEM;
	for (i = 0; i < standin_tile_count; i++) {
		snprintf(name, sizeof(name), "gt%u", i);
		gt_folders[i] = kobject_create_and_add(name, gt_parent);
		if (!gt_folders[i])
			return -ENOMEM;
	}
	return 0;
}

static void remove_gt_folders(void)
{
	u32 i;

	for (i = 0; i < STANDIN_TILES; i++) {
		kobject_put(gt_folders[i]);
		gt_folders[i] = NULL;
	}
	kobject_put(gt_parent);
	gt_parent = NULL;
}

/* The real driver's streams know nothing of an unbind, so these only fall silent. */
static void standin_remove(struct pci_dev *pdev)
{
	struct drm_device *drm = pci_get_drvdata(pdev);
	struct tile *tile;

	standin_configs_exit();
	remove_gt_folders();
	drm_dev_unplug(drm);
	for (tile = standin_tiles; tile < standin_tiles + STANDIN_TILES; tile++) {
		guard(mutex)(&tile->lock);
		unit_advance(tile);
		tile->unit = NULL;
	}
	drm_dev_put(drm);
}

static int standin_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	struct drm_device *drm = drm_dev_alloc(&drm_driver, &pdev->dev);
	int ret;

	if (IS_ERR(drm))
		return PTR_ERR(drm);
	pci_set_drvdata(pdev, drm);
	ret = drm_dev_register(drm, 0);
	if (ret) {
		drm_dev_put(drm);
		return ret;
	}

	/* These go with the card's folder. */
	if (!standin_vf)
		ret = sysfs_create_files(&drm->primary->kdev->kobj, frequency_files);
	if (!ret && standin_prelim)
		ret = device_create_file(drm->primary->kdev, &dev_attr_prelim_uapi_version);

	if (!ret)
		ret = add_gt_folders(&drm->primary->kdev->kobj);
	if (!ret && standin_has_oa())
		ret = standin_configs_init(&drm->primary->kdev->kobj);
	if (!ret && standin_prelim)
		ret = standin_pmu_init(&pdev->dev);
	if (ret)
		standin_remove(pdev);
	return ret;
}

static const struct pci_device_id pci_ids[] = { { PCI_DEVICE(PCI_VENDOR_ID_INTEL, PONTE_VECCHIO),
						  .class = PCI_BASE_CLASS_DISPLAY << 16,
						  .class_mask = 0xff0000 },
						{} };

static struct pci_driver pci_driver = {
	.name = "i915",
	.id_table = pci_ids,
	.probe = standin_probe,
	.remove = standin_remove,
};

static int __init standin_init(void)
{
	int ret;

	if (standin_tile_count < 1 || standin_tile_count > STANDIN_TILES)
		return -EINVAL;
	sysctl_header = register_sysctl("dev/i915", sysctls);
	if (!sysctl_header)
		return -ENOMEM;
	standin_controls_init();
	ret = pci_register_driver(&pci_driver);
	if (ret) {
		standin_controls_exit();
		unregister_sysctl_table(sysctl_header);
	}
	return ret;
}
module_init(standin_init);

static void __exit standin_exit(void)
{
	pci_unregister_driver(&pci_driver);
	standin_pmu_exit();
	standin_controls_exit();
	unregister_sysctl_table(sysctl_header);
}
module_exit(standin_exit);

MODULE_DESCRIPTION("Stand-in for the i915 driver of Ponte Vecchio, for tests");
MODULE_LICENSE("GPL");
