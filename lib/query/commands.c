// SPDX-License-Identifier: MIT
/*
 * The GPU commands of a query, for Broadwell and later. Addresses are the process's GPU addresses.
 */
#include <string.h>

#include "query/query.h"

#define PIPE_CONTROL 0x7a000004
#define PIPE_CONTROL_STALL (1u << 20)
#define MI_STORE_DATA_IMM 0x10000002
#define MI_LOAD_REGISTER_IMM 0x11000001
#define MI_STORE_REGISTER_MEM 0x12000002
#define MI_REPORT_PERF_COUNT 0x14000002

#define OAG_TAIL 0xdb04
#define OAG_BUFFER 0xdb08
#define OAG_TRIGGER 0xdb1c
#define OAG_B0 0xda94 /* B1 to C7 follow */
#define OAG_A36 0xdb20
#define OAG_A37 0xdb28
#define BC_COUNTERS 16

/* Offsets in a report of 256 bytes. */
#define REPORT_A36 160
#define REPORT_A37 184
#define REPORT_B0 192

#define END_TAG 1

/* Appends commands to @buffer, or only counts their words if it is NULL. */
struct emitter {
	uint32_t *buffer;
	size_t words;
};

static void emit(struct emitter *e, const uint32_t *words, size_t count)
{
	if (e->buffer)
		memcpy(e->buffer + e->words, words, count * sizeof(*words));
	e->words += count;
}

static void emit_stall(struct emitter *e)
{
	emit(e, (uint32_t[6]){ PIPE_CONTROL, PIPE_CONTROL_STALL }, 6);
}

static void emit_write(struct emitter *e, uint32_t command, uint64_t address, uint32_t value)
{
	emit(e, (uint32_t[]){ command, address, address >> 32, value }, 4);
}

static void emit_store(struct emitter *e, uint32_t reg, uint64_t address)
{
	emit(e, (uint32_t[]){ MI_STORE_REGISTER_MEM, reg, address, address >> 32 }, 4);
}

/*
 * How many counters must be read from registers. From graphics version 12, a report covers one
 * context and lacks the B and C counters; from 12.55 also A36 and A37. Xe2's format needs none.
 */
uint32_t query_count_global_counters(uint32_t version)
{
	if (version < 1200 || version >= 2000)
		return 0;
	return version >= 1255 ? QUERY_GLOBAL_COUNTERS : BC_COUNTERS;
}

static uint32_t global_counter_register(uint32_t index)
{
	if (index < BC_COUNTERS)
		return OAG_B0 + 4 * index;
	return index == BC_COUNTERS ? OAG_A36 : OAG_A37;
}

void query_complete_report(const struct query_plan *plan, const struct query_snapshot *snapshot,
			   unsigned char *report)
{
	if (plan->global_count)
		memcpy(report + REPORT_B0, snapshot->global_counters,
		       BC_COUNTERS * sizeof(uint32_t));
	if (plan->global_count > BC_COUNTERS) {
		memcpy(report + REPORT_A36, &snapshot->global_counters[BC_COUNTERS],
		       sizeof(uint32_t));
		memcpy(report + REPORT_A37, &snapshot->global_counters[BC_COUNTERS + 1],
		       sizeof(uint32_t));
	}
}

static void emit_registers(struct emitter *e, const struct query_plan *plan, uint64_t snapshot)
{
	uint32_t i;

	for (i = 0; i < plan->global_count; i++)
		emit_store(e, global_counter_register(i),
			   snapshot + offsetof(struct query_snapshot, global_counters) + 4 * i);
	for (i = 0; i < plan->register_count; i++)
		emit_store(e, plan->registers[i],
			   snapshot + offsetof(struct query_snapshot, registers) + 4 * i);
}

static void emit_report(struct emitter *e, const struct query_plan *plan, uint64_t snapshot,
			uint32_t id)
{
	if (!plan->trigger) {
		emit_write(e, MI_REPORT_PERF_COUNT,
			   snapshot + offsetof(struct query_snapshot, report), id);
		return;
	}
	emit_store(e, OAG_BUFFER, snapshot + offsetof(struct query_snapshot, buffer));
	emit_store(e, OAG_TAIL, snapshot + offsetof(struct query_snapshot, tail));
	emit(e, (uint32_t[]){ MI_LOAD_REGISTER_IMM, OAG_TRIGGER, id }, 3);
	/* Pad with MI_NOOP, because a batch buffer's length is a multiple of 8 bytes. */
	emit(e, (uint32_t[]){ 0 }, 1);
}

size_t query_emit(const struct query_plan *plan, enum gputap_query_edge edge, uint64_t address,
		  uint32_t id, uint32_t *buffer)
{
	const uint64_t snapshot = address + edge * sizeof(struct query_snapshot);
	struct emitter e = { .buffer = buffer };

	emit_stall(&e);
	if (edge == GPUTAP_QUERY_BEGIN) {
		emit_registers(&e, plan, snapshot);
		emit_report(&e, plan, snapshot, id);
	} else {
		emit_report(&e, plan, snapshot, id);
		emit_registers(&e, plan, snapshot);
		emit_write(&e, MI_STORE_DATA_IMM, address + offsetof(struct query_memory, end_tag),
			   END_TAG);
	}
	return e.words * sizeof(uint32_t);
}
