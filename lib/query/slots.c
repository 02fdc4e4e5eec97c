// SPDX-License-Identifier: MIT
/* The slots of queries. Each holds a register configuration, and one of them is loaded. */
#include <stdlib.h>
#include <string.h>

#include "query/query.h"

#define EU_PERF_CONTROL0 0xe458
#define REGISTER_SPACE_BYTES (8u << 20)

static int check_group(const struct gputap_queries *queries, const struct gputap_group *group)
{
	const struct gputap_oa_info *oa = gputap_group_oa_info(group);

	if (!oa || group->source->device != queries->device || oa->format != queries->format ||
	    !(group->info.sampling & GPUTAP_SAMPLING_EVENT))
		return gputap_fail(
			-EINVAL,
			"queries take an OA group of their own device handle that is sampled by event, and not for a media unit; %s is none",
			group->info.name);
	return 0;
}

static int assign_slot(struct gputap_queries *queries, uint32_t slot, struct gputap_group *group)
{
	if (group) {
		int err = check_group(queries, group);

		if (err)
			return err;
		err = group_hold(group);
		if (err)
			return err;
	}
	if (queries->groups[slot])
		group_release(queries->groups[slot]);
	queries->groups[slot] = group;
	return 0;
}

static void set_loaded(struct gputap_queries *queries, struct gputap_group *group)
{
	queries->dynamic_loaded = !group;
	memset(queries->loaded_uuid, 0, sizeof(queries->loaded_uuid));
	if (group)
		memcpy(queries->loaded_uuid, gputap_group_oa_info(group)->uuid,
		       sizeof(queries->loaded_uuid));
	source_set_active(queries->device->sources[DEVICE_OA], group);
}

/*
 * The drivers refuse a stream with no registers. Without a group, use a configuration that only
 * writes one register's reset value.
 */
const struct oa_config *slots_first_config(struct gputap_queries *queries)
{
	static const struct oa_register reset_value = { EU_PERF_CONTROL0, 0 };
	static const struct oa_config blank = {
		.temporary = true,
		.counts[OA_REGISTERS_FLEX] = 1,
		.registers = &reset_value,
	};
	struct gputap_group *group = queries->opts.group;

	if (!group)
		return &blank;
	if (assign_slot(queries, 1, group))
		return NULL;
	set_loaded(queries, group);
	return oa_group_config(group);
}

void slots_clear(struct gputap_queries *queries)
{
	uint32_t slot;

	set_loaded(queries, NULL);
	queries->dynamic_loaded = false;
	for (slot = 0; slot < QUERY_SLOTS; slot++)
		assign_slot(queries, slot, NULL);
	free((void *)queries->dynamic.registers);
	queries->dynamic = (struct oa_config){};
	queries->plan.register_count = 0;
}

static bool is_loaded(const struct gputap_queries *queries, const struct oa_config *config,
		      uint32_t count)
{
	return queries->dynamic_loaded &&
	       !memcmp(config->counts, queries->dynamic.counts, sizeof(config->counts)) &&
	       !memcmp(config->registers, queries->dynamic.registers,
		       count * sizeof(*config->registers));
}

int gputap_queries_configure(struct gputap_queries *queries,
			     const struct gputap_register *registers, uint32_t count)
{
	struct oa_config config;
	int err;

	if (!queries || !registers || !count)
		return gputap_fail(-EINVAL, "a configuration needs at least one register");
	if (count > OA_MAX_REGISTERS)
		return gputap_fail(-E2BIG, "%u registers are more than the limit of %d", count,
				   OA_MAX_REGISTERS);
	err = gpu_config_from_registers(&queries->gpu, registers, count, &config);
	if (err)
		return err;

	pthread_mutex_lock(&queries->lock);
	err = queries_check_enabled(queries);
	if (!err && !is_loaded(queries, &config, count))
		err = gpu_config_switch(&queries->gpu, queries->stream, &config);
	free((void *)(err ? config.registers : queries->dynamic.registers));
	if (!err) {
		queries->dynamic = config;
		set_loaded(queries, NULL);
	}
	pthread_mutex_unlock(&queries->lock);
	return err;
}

int gputap_queries_read_registers(struct gputap_queries *queries, const uint32_t *offsets,
				  uint32_t count)
{
	uint32_t i;
	int err;

	if (!queries || !offsets || !count || count > GPUTAP_QUERY_REGISTERS)
		return gputap_fail(-EINVAL, "a query reads 1 to %d extra registers",
				   GPUTAP_QUERY_REGISTERS);
	for (i = 0; i < count; i++)
		if (offsets[i] % sizeof(uint32_t) || offsets[i] >= REGISTER_SPACE_BYTES)
			return gputap_fail(-EINVAL, "0x%x is not the offset of a register",
					   offsets[i]);

	pthread_mutex_lock(&queries->lock);
	err = queries_check_enabled(queries);
	if (!err) {
		memcpy(queries->plan.registers, offsets, count * sizeof(*offsets));
		queries->plan.register_count = count;
	}
	pthread_mutex_unlock(&queries->lock);
	return err;
}

static int check_slot(const struct gputap_queries *queries, uint32_t slot, uint32_t first)
{
	if (queries->references && (slot < first || slot >= QUERY_SLOTS))
		return gputap_fail(-EINVAL, "slot %u is not one of %u to %d", slot, first,
				   QUERY_SLOTS - 1);
	return queries_check_enabled(queries);
}

int gputap_queries_assign(struct gputap_queries *queries, uint32_t slot, struct gputap_group *group)
{
	int err;

	if (!queries)
		return gputap_fail_null();
	pthread_mutex_lock(&queries->lock);
	err = check_slot(queries, slot, 1);
	if (!err)
		err = assign_slot(queries, slot, group);
	pthread_mutex_unlock(&queries->lock);
	return err;
}

static int load_slot(struct gputap_queries *queries, uint32_t slot)
{
	struct gputap_group *group = queries->groups[slot];
	const struct oa_config *config = group ? oa_group_config(group) : &queries->dynamic;
	bool loaded = queries->dynamic_loaded;
	int err;

	if (slot == GPUTAP_SLOT_DYNAMIC ? !config->registers : !group)
		return gputap_fail(-ENOENT, "slot %u is empty", slot);
	if (group)
		loaded = !memcmp(gputap_group_oa_info(group)->uuid, queries->loaded_uuid,
				 sizeof(queries->loaded_uuid));

	err = loaded ? 0 : gpu_config_switch(&queries->gpu, queries->stream, config);
	if (!err)
		set_loaded(queries, group);
	return err;
}

int gputap_queries_select(struct gputap_queries *queries, uint32_t slot)
{
	int err;

	if (!queries)
		return gputap_fail_null();
	pthread_mutex_lock(&queries->lock);
	err = check_slot(queries, slot, GPUTAP_SLOT_DYNAMIC);
	if (!err)
		err = load_slot(queries, slot);
	pthread_mutex_unlock(&queries->lock);
	return err;
}
