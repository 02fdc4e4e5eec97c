// SPDX-License-Identifier: GPL-2.0
/*
 * A stand-in for amdgpu's PMUs, on QEMU's test devices: the first poses as a Vega20, and the second
 * as an Arcturus on DRM card 10. As in the real driver, a card has four counters, and a counter is
 * zeroed whenever perf takes its event off, while the event keeps its last reading.
 */
#include <drm/drm_device.h>
#include <drm/drm_drv.h>
#include <drm/drm_file.h>
#include <drm/drm_gem.h>
#include <drm/drm_ioctl.h>
#include <linux/module.h>
#include <linux/pci.h>
#include <linux/perf_event.h>

#define COUNTERS 4
#define ARCTURUS_CARD 10
#define VEGA20_FIRST_LINK 0x46
#define ARCTURUS_FIRST_LINK 0x4b

static unsigned long total;
module_param(total, ulong, 0644);
MODULE_PARM_DESC(total, "Unless 0, what every counter holds");

struct card {
	struct drm_device drm;
	struct card_pmu {
		struct pmu pmu;
		struct card *card;
	} pmus[2];
	unsigned int pmu_count;
	unsigned int first_link;
	unsigned long taken; /* a bit for each counter */
	u64 zeroed_ns[COUNTERS];
};

static struct card *card_of(const struct perf_event *event)
{
	return container_of(event->pmu, struct card_pmu, pmu)->card;
}

/* Link n counts n + 1 events of each kind in a microsecond. */
static u64 read_counter(const struct perf_event *event)
{
	const struct card *card = card_of(event);
	u64 link = (event->attr.config >> 8 & 0xff) - card->first_link;

	return READ_ONCE(total) ?:
		       (ktime_get_ns() - card->zeroed_ns[event->hw.idx]) / 1000 * (link + 1);
}

static int event_init(struct perf_event *event)
{
	return event->attr.type == event->pmu->type ? 0 : -ENOENT;
}

static void event_read(struct perf_event *event)
{
	u64 count = read_counter(event);

	local64_add(count - local64_xchg(&event->hw.prev_count, count), &event->count);
}

static void event_start(struct perf_event *event, int flags)
{
	event->hw.state = 0;
}

static void event_stop(struct perf_event *event, int flags)
{
	if (!(event->hw.state & PERF_HES_UPTODATE))
		event_read(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int event_add(struct perf_event *event, int flags)
{
	struct card *card = card_of(event);
	int index = 0;

	while (index < COUNTERS && test_and_set_bit(index, &card->taken))
		index++;
	if (index == COUNTERS)
		return -ENOSPC;

	card->zeroed_ns[index] = ktime_get_ns();
	event->hw.idx = index;
	event->hw.state = flags & PERF_EF_START ? 0 : PERF_HES_STOPPED | PERF_HES_UPTODATE;
	return 0;
}

static void event_del(struct perf_event *event, int flags)
{
	event_stop(event, PERF_EF_UPDATE);
	clear_bit(event->hw.idx, &card_of(event)->taken);
}

#define TEXT_FILE(file, text)                                                                      \
	(&((struct perf_pmu_events_attr){ .attr = __ATTR(file, 0444, perf_event_sysfs_show, NULL), \
					  .event_str = text })                                     \
		  .attr.attr)

static struct attribute *formats[] = {
	TEXT_FILE(type, "config:56-63"),
	TEXT_FILE(event, "config:0-7"),
	TEXT_FILE(instance, "config:8-15"),
	TEXT_FILE(umask, "config:16-23"),
	NULL,
};

static struct attribute *fabric_events[] = {
	TEXT_FILE(cake0_pcsout_txdata, "event=0x7,instance=0x46,umask=0x2"),
	TEXT_FILE(cake1_pcsout_txdata, "event=0x7,instance=0x47,umask=0x2"),
	TEXT_FILE(cake0_pcsout_txmeta, "event=0x7,instance=0x46,umask=0x4"),
	TEXT_FILE(cake1_pcsout_txmeta, "event=0x7,instance=0x47,umask=0x4"),
	TEXT_FILE(cake0_ftiinstat_reqalloc, "event=0xb,instance=0x46,umask=0x4"),
	TEXT_FILE(cake1_ftiinstat_reqalloc, "event=0xb,instance=0x47,umask=0x4"),
	TEXT_FILE(cake0_ftiinstat_rspalloc, "event=0xb,instance=0x46,umask=0x8"),
	TEXT_FILE(cake1_ftiinstat_rspalloc, "event=0xb,instance=0x47,umask=0x8"),
	NULL,
};

#define LINK(n, instance)                       \
	TEXT_FILE(xgmi_link##n##_data_outbound, \
		  "event=0x7,instance=" #instance ",umask=0x2,type=0x2")

static struct attribute *vega20_events[] = { LINK(0, 0x46), LINK(1, 0x47), NULL };
static struct attribute *arcturus_events[] = {
	LINK(0, 0x4b), LINK(1, 0x4c), LINK(2, 0x4d), LINK(3, 0x4e),
	LINK(4, 0x4f), LINK(5, 0x50), NULL,
};

#define FOLDER(folder, files) (&(struct attribute_group){ .name = folder, .attrs = files })

/* The fabric's PMU has no type term. */
static const struct attribute_group *fabric_groups[] = { FOLDER("format", formats + 1),
							 FOLDER("events", fabric_events), NULL };
static const struct attribute_group *vega20_groups[] = { FOLDER("format", formats),
							 FOLDER("events", vega20_events), NULL };
static const struct attribute_group *arcturus_groups[] = { FOLDER("format", formats),
							   FOLDER("events", arcturus_events),
							   NULL };

static int add_pmu(struct card *card, const char *prefix, const struct attribute_group **groups)
{
	const char *name = devm_kasprintf(card->drm.dev, GFP_KERNEL, "%s_%d", prefix,
					  card->drm.primary->index);
	struct card_pmu *entry = &card->pmus[card->pmu_count];
	int ret;

	entry->card = card;
	entry->pmu = (struct pmu){
		.module = THIS_MODULE,
		.attr_groups = groups,
		.task_ctx_nr = perf_invalid_context,
		.event_init = event_init,
		.add = event_add,
		.del = event_del,
		.start = event_start,
		.stop = event_stop,
		.read = event_read,
	};
	ret = name ? perf_pmu_register(&entry->pmu, name, -1) : -ENOMEM;
	card->pmu_count += !ret;
	return ret;
}

static ssize_t df_cntr_avail_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	const struct card *card = dev_get_drvdata(dev);

	return sysfs_emit(buf, "%lu\n", COUNTERS - hweight_long(READ_ONCE(card->taken)));
}
static DEVICE_ATTR_RO(df_cntr_avail);

static struct attribute *card_attrs[] = { &dev_attr_df_cntr_avail.attr, NULL };
ATTRIBUTE_GROUPS(card);

DEFINE_DRM_GEM_FOPS(drm_fops);

static const struct drm_driver drm_driver = {
	.driver_features = DRIVER_GEM | DRIVER_RENDER,
	.fops = &drm_fops,
	.name = "amdgpu",
	.desc = "AMD GPU",
};

static void card_remove(struct pci_dev *pdev)
{
	struct card *card = pci_get_drvdata(pdev);

	while (card->pmu_count)
		perf_pmu_unregister(&card->pmus[--card->pmu_count].pmu);
	drm_dev_unplug(&card->drm);
}

static int card_probe(struct pci_dev *pdev, const struct pci_device_id *id)
{
	const bool arcturus = PCI_SLOT(pdev->devfn) % 2;
	struct card *card;
	int ret;

	/* Cards that are never registered use up the lower numbers. */
	do {
		card = devm_drm_dev_alloc(&pdev->dev, &drm_driver, struct card, drm);
		if (IS_ERR(card))
			return PTR_ERR(card);
	} while (arcturus && card->drm.primary->index < ARCTURUS_CARD);

	card->first_link = arcturus ? ARCTURUS_FIRST_LINK : VEGA20_FIRST_LINK;
	pci_set_drvdata(pdev, card);
	ret = drm_dev_register(&card->drm, 0);
	if (ret)
		return ret;

	ret = add_pmu(card, "amdgpu", arcturus ? arcturus_groups : vega20_groups);
	if (!ret && !arcturus)
		ret = add_pmu(card, "amdgpu_df", fabric_groups);
	if (ret)
		card_remove(pdev);
	return ret;
}

static const struct pci_device_id pci_ids[] = { { PCI_DEVICE(PCI_VENDOR_ID_REDHAT, 0x0005) }, {} };

static struct pci_driver pci_driver = {
	.name = "amdgpu",
	.id_table = pci_ids,
	.probe = card_probe,
	.remove = card_remove,
	.dev_groups = card_groups,
};
module_pci_driver(pci_driver);

MODULE_DESCRIPTION("Stand-in for the PMUs of amdgpu, for tests");
MODULE_LICENSE("GPL");
