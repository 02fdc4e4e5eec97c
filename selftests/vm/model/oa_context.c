// SPDX-License-Identifier: MIT
/*
 * The OA counters of one context, which MI_REPORT_PERF_COUNT reports. They follow its commands and
 * not the time. As on the hardware, B and C are not among them.
 */
#include "model.h"

#define RENDER_CONTROL 0x2960
#define COMPUTE_CONTROL 0x15114
#define CONTROL_ENABLE BIT(0)
#define CONTROL_SELECT(value) ((value) >> 1 & 7)
#define CONTROL_WIDE BIT(8)
#define CONTROL_WITH_BC BIT(9)

#define WRAP (1ULL << 40)

/* Returns true if the register is the context's own. */
bool oa_context_write(struct oa_context *oa, const struct engine *engine, uint32_t reg,
		      uint32_t value)
{
	if (reg != (engine->class == CLASS_COMPUTE ? COMPUTE_CONTROL : RENDER_CONTROL))
		return false;
	*oa = (struct oa_context){ .control = value };
	return true;
}

void oa_context_count(struct oa_context *oa, const struct engine *engine)
{
	if (engine->class != CLASS_RENDER && engine->class != CLASS_COMPUTE)
		return;
	oa->commands++;
	oa_count_command();
}

/* Writes nothing unless a stream has enabled the counters. */
void oa_context_report(const struct oa_context *oa, uint32_t id, uint64_t space, uint64_t address)
{
	uint64_t since_wrap = oa->commands - MODEL_CONTEXT_WRAP_COMMANDS;
	struct oa_format format = {
		.select = CONTROL_SELECT(oa->control),
		.wide = oa->control & CONTROL_WIDE,
		.with_bc = oa->control & CONTROL_WITH_BC,
		.of_context = true,
	};
	struct oa_snapshot snapshot = {
		.id = id,
		.timestamp = oa_timestamp_at(now_ticks()),
		.cycles = WRAP + since_wrap * MODEL_COMMAND_CYCLES,
	};
	struct oa_report report;
	unsigned int i;

	if (!(oa->control & CONTROL_ENABLE))
		return;
	for (i = 0; i < platform->oa_first_b; i++)
		snapshot.counters[i] = WRAP + since_wrap * MODEL_COMMAND_COUNT(i);
	platform->oa_encode(&report, format, &snapshot);
	memory_write(space, address, report.words, report.bytes);
}
