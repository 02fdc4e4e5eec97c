// SPDX-License-Identifier: GPL-2.0
/*
 * The perf PMU. Each event rises at a fixed rate. Unlike the real one, the PMU stays until the
 * module is unloaded, since older kernels cannot remove a PMU whose events are open.
 */
#include <linux/module.h>
#include <linux/perf_event.h>

#include <uapi/drm/i915_drm.h>

#include "standin.h"

#define NAME_BYTES 48
#define MAX_EVENTS 128
#define GT_SHIFT 60
#define FIRST_GT_EVENT 0x100000ULL
#define SAMPLE_BUSY_TICKS 8
#define SAMPLE_TOTAL_TICKS 9

struct event {
	char name[NAME_BYTES], unit_name[NAME_BYTES + sizeof(".unit")];
	struct device_attribute file;
	struct perf_pmu_events_attr unit_file;
	u64 config;
	u64 per_second;
};

static struct event events[MAX_EVENTS];
static unsigned int event_count;
static struct attribute *event_files[2 * MAX_EVENTS + 1];
static unsigned int file_count;
static char pmu_name[NAME_BYTES]; /* "" until the PMU is registered */

static ssize_t event_show(struct device *dev, struct device_attribute *file, char *buf)
{
	return sysfs_emit(buf, "config=0x%llx\n", container_of(file, struct event, file)->config);
}

static void add_file(struct device_attribute *file, const char *name,
		     ssize_t (*show)(struct device *, struct device_attribute *, char *))
{
	sysfs_attr_init(&file->attr);
	file->attr.name = name;
	file->attr.mode = 0444;
	file->show = show;
	event_files[file_count++] = &file->attr;
}

static __printf(4, 5) void add_event(u64 config, const char *unit, u64 per_second,
				     const char *format, ...)
{
	struct event *event = &events[event_count++];
	va_list args;

	va_start(args, format);
	vsnprintf(event->name, sizeof(event->name), format, args);
	va_end(args);
	event->config = config;
	event->per_second = per_second;
	add_file(&event->file, event->name, event_show);
	if (!unit)
		return;
	strscpy(event->unit_name, event->name, sizeof(event->unit_name));
	strlcat(event->unit_name, ".unit", sizeof(event->unit_name));
	event->unit_file.event_str = unit;
	add_file(&event->unit_file.attr, event->unit_name, perf_event_sysfs_show);
}

static void add_engine(const char *prefix, u8 class, u8 instance)
{
	const u64 config = class << I915_PMU_CLASS_SHIFT | instance << I915_PMU_SAMPLE_BITS;
	const u64 percent = class == I915_ENGINE_CLASS_COMPUTE ? STANDIN_BUSY_PERCENT(instance) : 0;

	if (!standin_pf)
		add_event(config | I915_SAMPLE_BUSY, "ns", NSEC_PER_SEC / 100 * percent,
			  "%s%u-busy", prefix, instance);
	add_event(config | I915_SAMPLE_WAIT, "ns", 0, "%s%u-wait", prefix, instance);
	add_event(config | I915_SAMPLE_SEMA, "ns", 0, "%s%u-sema", prefix, instance);
	add_event(config | SAMPLE_BUSY_TICKS, NULL, STANDIN_ENGINE_HZ / 100 * percent,
		  "%s%u-busy-ticks", prefix, instance);
	add_event(config | SAMPLE_TOTAL_TICKS, NULL, STANDIN_ENGINE_HZ, "%s%u-total-active-ticks",
		  prefix, instance);
}

/* Of the real driver's counters of errors, which are over a hundred, this has two. */
static void add_gt(u32 gt)
{
	const u64 config = FIRST_GT_EVENT | (u64)gt << GT_SHIFT;
	const u64 last_engine = (gt + 1) * STANDIN_COMPUTE_ENGINES - 1;
	const u64 percent = STANDIN_BUSY_PERCENT(last_engine);
	char suffix[16] = "";

	if (standin_tile_count > 1)
		snprintf(suffix, sizeof(suffix), "-gt%u", gt);
	add_event(config + 5, NULL, 0, "error%s--engine-reset", suffix);
	add_event(config + 6, NULL, 0, "error%s--eu-attention", suffix);
	add_event(config + 11, NULL, standin_vf ? 0 : STANDIN_ENGINE_HZ, "total-active-ticks%s",
		  suffix);
	if (standin_vf)
		return;

	add_event(config, "M", STANDIN_MHZ(gt), "actual-frequency%s", suffix);
	add_event(config + 1, "M", STANDIN_MAX_MHZ, "requested-frequency%s", suffix);
	if (!gt)
		add_event(config + 2, NULL, 0, "interrupts");
	add_event(config + 3, "ns", 0, "rc6-residency%s", suffix);
	add_event(config + 4, "ns", NSEC_PER_SEC, "software-gt-awake-time%s", suffix);
	add_event(config + 7, "ns", NSEC_PER_SEC / 100 * percent, "render-group-busy%s", suffix);
	add_event(config + 8, "ns", 0, "copy-group-busy%s", suffix);
	add_event(config + 12, NULL, STANDIN_ENGINE_HZ / 100 * percent, "render-group-busy-ticks%s",
		  suffix);
	add_event(config + 13, NULL, 0, "copy-group-busy-ticks%s", suffix);
}

static u64 read_total(const struct perf_event *perf)
{
	const struct event *event = &events[perf->hw.idx];

	return mul_u64_u32_div(ktime_get_ns(), event->per_second, NSEC_PER_SEC);
}

static int pmu_event_init(struct perf_event *perf)
{
	unsigned int i;

	if (perf->attr.type != perf->pmu->type)
		return -ENOENT;
	if (perf->attr.sample_period || perf->cpu)
		return -EINVAL;
	for (i = 0; i < event_count; i++) {
		if (events[i].config == perf->attr.config) {
			perf->hw.idx = i;
			return 0;
		}
	}
	return perf->attr.config < FIRST_GT_EVENT ? -ENODEV : -ENOENT;
}

static void pmu_read(struct perf_event *perf)
{
	const u64 total = read_total(perf);

	local64_add(total - local64_xchg(&perf->hw.prev_count, total), &perf->count);
}

static void pmu_start(struct perf_event *perf, int flags)
{
	local64_set(&perf->hw.prev_count, read_total(perf));
}

static void pmu_stop(struct perf_event *perf, int flags)
{
	pmu_read(perf);
}

static int pmu_add(struct perf_event *perf, int flags)
{
	pmu_start(perf, flags);
	return 0;
}

static ssize_t cpumask_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "0\n");
}
static DEVICE_ATTR_RO(cpumask);
PMU_FORMAT_ATTR(i915_eventid, "config:0-20");

static struct attribute *top_files[] = { &dev_attr_cpumask.attr, NULL };
static struct attribute *format_files[] = { &format_attr_i915_eventid.attr, NULL };
static const struct attribute_group top = { .attrs = top_files };
static const struct attribute_group format_folder = { .name = "format", .attrs = format_files };
static const struct attribute_group events_folder = { .name = "events", .attrs = event_files };
static const struct attribute_group *folders[] = { &top, &format_folder, &events_folder, NULL };

static struct pmu pmu = {
	.module = THIS_MODULE,
	.attr_groups = folders,
	.task_ctx_nr = perf_invalid_context,
	.event_init = pmu_event_init,
	.add = pmu_add,
	.del = pmu_stop,
	.start = pmu_start,
	.stop = pmu_stop,
	.read = pmu_read,
};

int standin_pmu_init(const struct device *card)
{
	u32 i;
	int ret;

	if (*pmu_name)
		return 0;
	event_count = 0;
	file_count = 0;
	for (i = 0; i < standin_tile_count; i++)
		add_gt(i);
	for (i = 0; !standin_vf && i < standin_tile_count * STANDIN_COPY_ENGINES; i++)
		add_engine("bcs", I915_ENGINE_CLASS_COPY, i);
	for (i = 0; !standin_vf && i < standin_tile_count * STANDIN_COMPUTE_ENGINES; i++)
		add_engine("ccs", I915_ENGINE_CLASS_COMPUTE, i);

	snprintf(pmu_name, sizeof(pmu_name), "i915_%s", dev_name(card));
	strreplace(pmu_name, ':', '_');
	ret = perf_pmu_register(&pmu, pmu_name, -1);
	if (ret)
		*pmu_name = '\0';
	return ret;
}

void standin_pmu_exit(void)
{
	if (*pmu_name)
		perf_pmu_unregister(&pmu);
}
