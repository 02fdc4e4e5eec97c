// SPDX-License-Identifier: MIT
/*
 * How long each engine has worked and the GT has slept, which is what the drivers' PMUs show. The
 * contexts that run on an engine get equal shares of its time, as with very short time slices.
 */
#include "model.h"

/* The GuC's clock. It runs at the crystal's frequency, twice that of the timestamp. */
#define GUC_CLOCK 0xa500
#define GUC_CLOCK_HIGH 0xa504
#define SLEEP_TIME 0x138108
#define SLEEP_UNIT_NS 1280

/* The GuC's table, with an entry for each engine, and what describes it. */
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

static struct work {
	int contexts;
	uint64_t since, ticks; /* the start of the present spell; the sum of the earlier ones */
	uint64_t share; /* what a context would have got, had it always run */
	uint32_t changes;
} works[MAX_ENGINES];

static uint32_t metadata, table, changes;
static int running_contexts;
static bool forced_awake;
static uint64_t slept_ns, settled_ns;
static uint64_t shared_until; /* in ticks */

static void settle_sleep(void)
{
	uint64_t now = now_ns();

	if (settled_ns && !forced_awake && !running_contexts)
		slept_ns += now - settled_ns;
	settled_ns = now;
}

/* To the driver, a count of 0 changes means no data, and a start at 0 an idle engine. */
static void publish(const struct engine *engine)
{
	struct work *work = &works[engine - platform->engines];
	uint32_t entry = table + ENTRY_BYTES * (ENTRIES_PER_CLASS * engine->guc_class +
						__builtin_ctz(engine->guc_mask));

	memory_store(GGTT, entry + ENTRY_SINCE, work->contexts ? (uint32_t)work->since ?: 1 : 0);
	memory_write(GGTT, entry + ENTRY_TICKS, &work->ticks, sizeof(work->ticks));
	memory_store(GGTT, entry + ENTRY_CHANGES, WHOLE_ENGINE | (work->changes++ % 0xffff + 1));
	memory_store(GGTT, metadata + METADATA_CHANGES, ++changes);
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

	settle_sleep();
	running_contexts += contexts;
	if (work->contexts)
		work->ticks += now - work->since;
	work->since = now;
	work->contexts += contexts;
	if (table)
		publish(engine);
}

void activity_set_forced_awake(bool on)
{
	settle_sleep();
	forced_awake = on;
}

/* The addresses are in the GGTT, or 0 to stop. */
void activity_publish_at(uint32_t new_metadata, uint32_t new_table)
{
	size_t i;

	metadata = new_metadata;
	table = new_table;
	if (!table)
		return;
	memory_store(GGTT, metadata + METADATA_HZ, MODEL_TIMESTAMP_HZ);
	for (i = 0; i < platform->nr_engines; i++)
		publish(&platform->engines[i]);
}

static bool activity_read(uint32_t reg, uint32_t *value)
{
	switch (reg) {
	case GUC_CLOCK:
		*value = 2 * activity_settle();
		return true;
	case GUC_CLOCK_HIGH:
		*value = 2 * now_ticks() >> 32;
		return true;
	case SLEEP_TIME:
		settle_sleep();
		*value = slept_ns / SLEEP_UNIT_NS;
		return true;
	default:
		return false;
	}
}

const struct unit activity_unit = { .read = activity_read };
