// SPDX-License-Identifier: MIT
/*
 * How long each engine has worked and each GT has slept, which is what the drivers' PMUs show. The
 * contexts that run on an engine get equal shares of its time, as with very short time slices.
 */
#include "model.h"

/* The GuC's clock. It runs at the crystal's frequency, twice that of the timestamp. */
#define GUC_CLOCK 0xa500
#define GUC_CLOCK_HIGH 0xa504
#define SLEEP_TIME 0x138108
#define MEDIA_SLEEP_TIME 0x138048
#define SLEEP_UNIT_NS 1280

/* The GuC's table for xe, with an entry for each engine, and what describes it. */
enum {
	METADATA_HZ = 0,
	METADATA_CHANGES = 8,
};
enum {
	ENTRY_CHANGES = 0,
	ENTRY_SINCE = 4,
	ENTRY_TICKS = 8,
	ENTRY_BYTES = 16,
};
#define ENTRIES_PER_CLASS 32
#define WHOLE_ENGINE (0x8000U << 16) /* this function's share, beside ENTRY_CHANGES */

/* An entry of its table for i915. */
struct usage {
	uint32_t context, since, reserved, ticks, more_reserved[4];
};
#define NO_CONTEXT UINT32_MAX

static struct work {
	int contexts;
	uint64_t since, ticks; /* the start of the present spell; the sum of the earlier ones */
	uint64_t share; /* what a context would have got, had it always run */
	uint32_t changes;
} works[MAX_ENGINES];

static struct gt_activity {
	uint32_t metadata, xe_table, i915_table; /* in the GGTT, or 0 */
	uint32_t changes;
	int running_contexts;
	bool forced_awake;
	uint64_t slept_ns, settled_ns;
} gts[GTS];

static uint64_t shared_until; /* in ticks */

static void settle_sleep(struct gt_activity *gt)
{
	uint64_t now = now_ns();

	if (gt->settled_ns && !gt->forced_awake && !gt->running_contexts)
		gt->slept_ns += now - gt->settled_ns;
	gt->settled_ns = now;
}

/* To both drivers, a start at 0 means an idle engine. */
static uint32_t busy_since(const struct work *work)
{
	return work->contexts ? (uint32_t)work->since ?: 1 : 0;
}

/* A count of 0 changes means no data. */
static void publish_for_xe(struct gt_activity *gt, struct work *work, unsigned int index)
{
	uint32_t entry = gt->xe_table + ENTRY_BYTES * index;

	memory_store(GGTT, entry + ENTRY_SINCE, busy_since(work));
	memory_write(GGTT, entry + ENTRY_TICKS, &work->ticks, sizeof(work->ticks));
	memory_store(GGTT, entry + ENTRY_CHANGES, WHOLE_ENGINE | (work->changes++ % 0xffff + 1));
	memory_store(GGTT, gt->metadata + METADATA_CHANGES, ++gt->changes);
}

static void publish_for_i915(const struct gt_activity *gt, const struct work *work,
			     unsigned int index)
{
	struct usage usage = {
		.context = work->contexts ? 0 : NO_CONTEXT,
		.since = busy_since(work),
		.ticks = work->ticks,
	};

	memory_write(GGTT, gt->i915_table + sizeof(usage) * index, &usage, sizeof(usage));
}

static void publish(const struct engine *engine)
{
	unsigned int index = ENTRIES_PER_CLASS * engine->guc_class +
			     __builtin_ctz(engine->guc_mask);
	struct work *work = &works[engine - platform->engines];
	struct gt_activity *gt = &gts[engine->gt];

	if (gt->xe_table)
		publish_for_xe(gt, work, index);
	if (gt->i915_table)
		publish_for_i915(gt, work, index);
}

static void publish_all(enum gt gt)
{
	size_t i;

	for (i = 0; i < platform->nr_engines; i++)
		if (platform->engines[i].gt == gt)
			publish(&platform->engines[i]);
}

/*
 * Shares out the engines' time up to the present, which it returns in ticks. So the contexts'
 * images never lag behind an engine's total that the driver has read.
 */
uint64_t activity_settle(void)
{
	uint64_t now = now_ticks();
	size_t i;

	for (i = 0; i < platform->nr_engines; i++)
		if (works[i].contexts)
			works[i].share += (now - shared_until) / works[i].contexts;
	shared_until = now;
	contexts_save_run_times();
	return now;
}

uint64_t activity_share(const struct engine *engine)
{
	return works[engine - platform->engines].share;
}

/* So many more contexts run on the engine, or fewer. */
void activity_count(const struct engine *engine, int contexts)
{
	struct work *work = &works[engine - platform->engines];
	uint64_t now = activity_settle();

	settle_sleep(&gts[engine->gt]);
	gts[engine->gt].running_contexts += contexts;
	if (work->contexts)
		work->ticks += now - work->since;
	work->since = now;
	work->contexts += contexts;
	publish(engine);
}

void activity_set_forced_awake(enum gt gt, bool on)
{
	settle_sleep(&gts[gt]);
	gts[gt].forced_awake = on;
}

/* The addresses are in the GGTT, or 0 to stop. */
void activity_publish_for_xe(enum gt gt, uint32_t metadata, uint32_t table)
{
	gts[gt].metadata = metadata;
	gts[gt].xe_table = table;
	if (!table)
		return;
	memory_store(GGTT, metadata + METADATA_HZ, MODEL_TIMESTAMP_HZ);
	publish_all(gt);
}

void activity_publish_for_i915(enum gt gt, uint32_t table)
{
	gts[gt].i915_table = table;
	if (table)
		publish_all(gt);
}

static uint32_t sleep_time(enum gt gt)
{
	settle_sleep(&gts[gt]);
	return gts[gt].slept_ns / SLEEP_UNIT_NS;
}

static bool activity_read(uint32_t reg, uint32_t *value)
{
	register_split(&reg); /* the GuCs share their clock */
	switch (reg) {
	case GUC_CLOCK:
		*value = 2 * activity_settle();
		return true;
	case GUC_CLOCK_HIGH:
		*value = 2 * now_ticks() >> 32;
		return true;
	case SLEEP_TIME:
		*value = sleep_time(MAIN_GT);
		return true;
	case MEDIA_SLEEP_TIME:
		*value = sleep_time(MEDIA_GT);
		return true;
	default:
		return false;
	}
}

const struct unit activity_unit = { .read = activity_read };
