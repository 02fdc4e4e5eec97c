// SPDX-License-Identifier: MIT
/* The layouts of OA reports. The format is in the control register of the unit that reports. */
#include <string.h>

#include "model.h"

#define CACHE_LINE_BYTES 64
#define BC_COUNTERS 16

#define GEN12_A_COUNTERS 36
#define GEN12_WIDE_COUNTERS 32
#define XE_LPG_A36_WORD 40
#define XE_LPG_A37_WORD 46
#define MEDIA_A_COUNTERS 8

enum gen12_select {
	A12_B8_C8 = 2,
	A32U40_A4U32_B8_C8 = 5,
};

enum media_select {
	MPEC8U64_B8_C8 = 1,
};

enum xe2_select {
	PEC64 = 1,
	PEC36_G1 = 3,
	PEC36_G2 = 4,
};

/* The model runs on little-endian hosts only, so the low bytes come first. */
static void put(struct oa_report *report, uint64_t value, size_t bytes)
{
	memcpy((uint8_t *)report->words + report->bytes, &value, bytes);
	report->bytes += bytes;
}

static void put_header(struct oa_report *report, const struct oa_snapshot *snapshot, size_t bytes)
{
	report->bytes = 0;
	put(report, snapshot->id, bytes);
	put(report, snapshot->timestamp, bytes);
	put(report, snapshot->context, bytes);
	put(report, snapshot->cycles, bytes);
}

static void put_counters(struct oa_report *report, const struct oa_snapshot *snapshot,
			 unsigned int first, unsigned int count, size_t bytes)
{
	unsigned int i;

	for (i = first; i < first + count; i++)
		put(report, snapshot->counters[i], bytes);
}

void oa_encode_gen12(struct oa_report *report, struct oa_format format,
		     const struct oa_snapshot *snapshot)
{
	unsigned int i;

	put_header(report, snapshot, 4);
	if (format.select != A32U40_A4U32_B8_C8) {
		put_counters(report, snapshot, 0,
			     format.select == A12_B8_C8 ? 12 + BC_COUNTERS : 12, 4);
		return;
	}
	put_counters(report, snapshot, MODEL_TGL_A(0), GEN12_A_COUNTERS, 4);
	for (i = 0; i < GEN12_WIDE_COUNTERS; i++)
		put(report, snapshot->counters[MODEL_TGL_A(i)] >> 32, 1);
	put_counters(report, snapshot, platform->oa_first_b, BC_COUNTERS, 4);
}

/* The main unit has two more A counters, in place of the high bytes of A0 to A3 and A24 to A27. */
void oa_encode_xe_lpg(struct oa_report *report, struct oa_format format,
		      const struct oa_snapshot *snapshot)
{
	oa_encode_gen12(report, format, snapshot);
	if (format.of_context)
		return;
	report->words[XE_LPG_A36_WORD] = snapshot->counters[MODEL_MTL_A(36)];
	report->words[XE_LPG_A37_WORD] = snapshot->counters[MODEL_MTL_A(37)];
}

static void pad(struct oa_report *report)
{
	while (report->bytes % CACHE_LINE_BYTES)
		put(report, 0, 4);
}

void oa_encode_media(struct oa_report *report, struct oa_format format,
		     const struct oa_snapshot *snapshot)
{
	put_header(report, snapshot, 8);
	put_counters(report, snapshot, MODEL_MEDIA_A(0), MEDIA_A_COUNTERS,
		     format.select == MPEC8U64_B8_C8 ? 8 : 4);
	put_counters(report, snapshot, MODEL_MEDIA_B(0), BC_COUNTERS, 4);
	pad(report);
}

static unsigned int pec_counters(unsigned int select)
{
	if (select == PEC64)
		return 64;
	return select == PEC36_G1 || select == PEC36_G2 ? 36 : 32;
}

void oa_encode_xe2(struct oa_report *report, struct oa_format format,
		   const struct oa_snapshot *snapshot)
{
	put_header(report, snapshot, 8);
	put_counters(report, snapshot, MODEL_LNL_PEC(0), pec_counters(format.select),
		     format.wide ? 8 : 4);
	if (format.with_bc)
		put_counters(report, snapshot, MODEL_LNL_B(0), BC_COUNTERS, 4);
	pad(report);
}
