// SPDX-License-Identifier: MIT
/*
 * The global OA units, which write periodic reports into their rings. Like the stall unit they need
 * no timer: they write the reports that are due before each access, each as of its scheduled time.
 */
#include "model.h"

enum oa_register {
	TIMER,
	CONTROL,
	DEBUG,
	STATUS,
	HEAD,
	TAIL,
	BUFFER,
	TRIGGER,
	REGISTERS
};

#define TIMER_ENABLE BIT(1)
#define TIMER_EXPONENT(value) ((value) >> 2 & 0x1f)
#define CONTROL_ENABLE BIT(0)
#define CONTROL_SELECT(value) ((value) >> 2 & 7)
#define CONTROL_MEDIA_SELECT(value) ((value) >> 1 & 7)
#define CONTROL_WIDE BIT(8)
#define CONTROL_WITH_BC BIT(9)
#define DEBUG_LARGE_BUFFER BIT(12)
#define DEBUG_NO_TRIGGER BIT(14)
#define STATUS_REPORT_LOST BIT(0)
#define STATUS_OVERFLOW BIT(1)
#define BUFFER_ADDRESS (~63U)
#define BUFFER_BYTES(value) (128U << 10 << ((value) >> 3 & 7))

/* Of the main unit. */
#define FIRST_B_COUNTER 0xda94 /* C follows B */
#define BC_COUNTERS 16
#define A36_COUNTER 0xdb20 /* these two on Meteor Lake */
#define A37_COUNTER 0xdb28

/* Of a media unit: they choose what its counters count. */
#define SELECTS 0x200
#define SELECTS_BYTES 0x40

/* A report's id. Every report claims a valid context, at the highest clock ratio. */
#define ID(reason, frequency) ((reason) | BIT(16) | (frequency))
#define REASON_TIMER BIT(19)
#define REASON_TRIGGER BIT(25)

/* From a unit's base. */
static const uint32_t offsets[GTS][REGISTERS] = {
	[MAIN_GT] = { 0x2b28, 0xdaf4, 0xdaf8, 0xdafc, 0xdb00, 0xdb04, 0xdb08, 0xdb1c },
	[MEDIA_GT] = { 0x1bc, 0x194, 0x198, 0x19c, 0x1a0, 0x1a4, 0x1a8, 0x1d0 },
};

static struct oa {
	const enum gt gt;
	const uint32_t base;
	uint32_t regs[REGISTERS];
	struct oa_counters counters;
	uint32_t status_seen; /* by the driver, at its last read */
	uint32_t report_bytes;
	uint64_t last_due, produced;
	bool paused;
	uint32_t reports_to_lose, loss_flag; /* a loss that a test has ordered */
} units[MODEL_OA_UNITS] = {
	[MODEL_OA_MAIN] = { .gt = MAIN_GT },
	[MODEL_OA_SAG] = { .gt = MEDIA_GT, .base = 0x393000 },
	[MODEL_OA_SCMI0] = { .gt = MEDIA_GT, .base = 0x394000 },
	[MODEL_OA_SCMI1] = { .gt = MEDIA_GT, .base = 0x394800 },
};

#define for_each_unit(oa) for ((oa) = units; (oa) < units + MODEL_OA_UNITS; (oa)++)

static struct oa *chosen = units;
static uint64_t present; /* all reports up to this tick are made */

/* In ticks of the engines' timestamp. */
static uint64_t period(const struct oa *oa)
{
	return 2ULL << TIMER_EXPONENT(oa->regs[TIMER]) >> platform->oa_clock_shift;
}

static void encode(const struct oa *oa, struct oa_report *report, uint64_t ticks, uint32_t reason,
		   uint32_t context)
{
	const uint32_t control = oa->regs[CONTROL];
	const bool media = oa->gt == MEDIA_GT;
	struct oa_format format = {
		.select = media ? CONTROL_MEDIA_SELECT(control) : CONTROL_SELECT(control),
		.wide = control & CONTROL_WIDE,
		.with_bc = control & CONTROL_WITH_BC,
	};
	struct oa_snapshot snapshot = {
		.id = ID(reason, media ? MEDIA_MAX_FREQUENCY : MAX_FREQUENCY),
		.context = context,
		.timestamp = oa_timestamp_at(ticks),
		.cycles = oa_cycles_at(&oa->counters, ticks),
	};
	unsigned int i;

	for (i = 0; i < MODEL_OA_COUNTERS; i++)
		snapshot.counters[i] = oa_counter_at(&oa->counters, i, ticks);
	if (media)
		oa_encode_media(report, format, &snapshot);
	else
		platform->oa_encode(report, format, &snapshot);
}

/* The ring ends with the last whole report. */
static uint32_t ring_reports(const struct oa *oa)
{
	return BUFFER_BYTES(oa->regs[BUFFER]) * (oa->regs[DEBUG] & DEBUG_LARGE_BUFFER ? 8 : 1) /
	       oa->report_bytes;
}

/* Head and tail are addresses in the GGTT. */
static uint32_t slot_of(const struct oa *oa, enum oa_register pointer)
{
	return (oa->regs[pointer] - (oa->regs[BUFFER] & BUFFER_ADDRESS)) / oa->report_bytes;
}

static uint32_t address_of(const struct oa *oa, uint64_t slot)
{
	return (oa->regs[BUFFER] & BUFFER_ADDRESS) + slot % ring_reports(oa) * oa->report_bytes;
}

static uint32_t unread_reports(const struct oa *oa)
{
	return (slot_of(oa, TAIL) + ring_reports(oa) - slot_of(oa, HEAD)) % ring_reports(oa);
}

/* Fills the slots before the tail, the last of them with the report that was last due. */
static void write_newest(const struct oa *oa, uint32_t count)
{
	uint32_t end = slot_of(oa, TAIL) + ring_reports(oa);
	struct oa_report report;

	for (; count; count--) {
		encode(oa, &report, oa->last_due - (count - 1) * period(oa), REASON_TIMER, 0);
		memory_write(GGTT, address_of(oa, end - count), report.words, report.bytes);
	}
}

/* The tail runs over the head. */
static void advance_tail(struct oa *oa, uint64_t count)
{
	if (unread_reports(oa) + count >= ring_reports(oa))
		oa->regs[STATUS] |= STATUS_OVERFLOW;
	oa->regs[TAIL] = address_of(oa, slot_of(oa, TAIL) + count);
}

/* Reports that later ones would overwrite are not even made. */
static void append(struct oa *oa, uint64_t count)
{
	oa->last_due += count * period(oa);
	advance_tail(oa, count);
	write_newest(oa, count < ring_reports(oa) ? count : ring_reports(oa));
}

/* Returns how many of the reports that are due it lost. */
static uint64_t lose(struct oa *oa, uint64_t due)
{
	uint64_t count = due < oa->reports_to_lose ? due : oa->reports_to_lose;

	oa->last_due += count * period(oa);
	oa->reports_to_lose -= count;
	if (count && !oa->reports_to_lose) {
		oa->regs[STATUS] |= oa->loss_flag;
		if (oa->loss_flag == STATUS_OVERFLOW)
			write_newest(oa, unread_reports(oa));
	}
	return count;
}

static void catch_up(struct oa *oa)
{
	uint64_t due;

	if (!(oa->regs[CONTROL] & CONTROL_ENABLE) || !(oa->regs[TIMER] & TIMER_ENABLE))
		return;
	due = (present - oa->last_due) / period(oa);
	if (oa->paused) {
		oa->last_due += due * period(oa);
		return;
	}
	oa->produced += due;
	append(oa, due - lose(oa, due));
}

static bool oa_advance(void)
{
	struct oa *oa;

	present = now_ticks();
	for_each_unit(oa)
		catch_up(oa);
	return false;
}

static void trigger(struct oa *oa, uint32_t marker)
{
	struct oa_report report;

	if (!(oa->regs[CONTROL] & CONTROL_ENABLE) || (oa->regs[DEBUG] & DEBUG_NO_TRIGGER) ||
	    oa->paused)
		return;
	oa_advance();
	encode(oa, &report, present, REASON_TRIGGER, marker);
	memory_write(GGTT, oa->regs[TAIL], report.words, report.bytes);
	advance_tail(oa, 1);
}

void oa_count_command(void)
{
	oa_counters_add_command(&units[MODEL_OA_MAIN].counters);
}

void oa_choose_unit(uint32_t unit)
{
	if (unit < MODEL_OA_UNITS)
		chosen = &units[unit];
}

void oa_set_rate(uint32_t counter, uint32_t per_tick)
{
	oa_counters_set_rate(&chosen->counters, present, counter, per_tick);
}

void oa_set_idle(bool idle)
{
	oa_counters_set_idle(&chosen->counters, present, idle);
}

void oa_set_paused(bool on)
{
	chosen->paused = on;
}

void oa_lose(uint32_t reports, bool as_overflow)
{
	chosen->reports_to_lose = reports;
	chosen->loss_flag = as_overflow ? STATUS_OVERFLOW : STATUS_REPORT_LOST;
}

void oa_set_defaults(void)
{
	struct oa *oa;
	uint32_t i;

	for_each_unit(oa) {
		oa->counters.clock_hz = oa->gt == MEDIA_GT ? MODEL_MEDIA_HZ : MODEL_GPU_HZ;
		for (i = 0; i < MODEL_OA_COUNTERS; i++)
			oa_counters_set_rate(&oa->counters, present, i,
					     MODEL_OA_UNIT_RATE(oa - units, i));
		oa_counters_set_idle(&oa->counters, present, false);
		oa->paused = false;
		oa->reports_to_lose = 0;
	}
	chosen = &units[MODEL_OA_MAIN];
}

struct oa_status oa_get_status(void)
{
	return (struct oa_status){
		.produced = chosen->produced,
		.exponent = TIMER_EXPONENT(chosen->regs[TIMER]),
		.enabled = chosen->regs[CONTROL] & CONTROL_ENABLE,
	};
}

static void set_control(struct oa *oa, uint32_t value)
{
	bool starts = value & ~oa->regs[CONTROL] & CONTROL_ENABLE;
	struct oa_report report;

	oa->regs[CONTROL] = value;
	encode(oa, &report, present, REASON_TIMER, 0);
	oa->report_bytes = report.bytes;
	if (!starts)
		return;
	oa_counters_restart(&oa->counters, present);
	oa->regs[STATUS] = 0;
	oa->last_due = present;
	oa->produced = 0;
	oa->reports_to_lose = 0;
}

/*
 * A media unit counts only once its own selects are written, so that a test sees a metric set that
 * was opened on the wrong unit. The drivers set the timer for each new stream, before its selects.
 * Unlike the hardware, the unit then forgets those of the stream before.
 */
static void set_timer(struct oa *oa, uint32_t value)
{
	oa->regs[TIMER] = value;
	oa_counters_set_selected(&oa->counters, present, oa->gt == MAIN_GT);
}

static void unit_write(struct oa *oa, enum oa_register name, uint32_t value)
{
	if (name == TRIGGER)
		trigger(oa, value);
	else if (name == TIMER)
		set_timer(oa, value);
	else if (name == CONTROL)
		set_control(oa, value);
	else if (name == DEBUG)
		oa->regs[DEBUG] = masked_write(oa->regs[DEBUG], value);
	else if (name == STATUS)
		/* The driver's read and write lie far apart here. A flag set in between stays. */
		oa->regs[STATUS] &= value | ~oa->status_seen;
	else
		oa->regs[name] = value;
}

/* Returns the unit that has the register, or NULL. */
static struct oa *find_register(uint32_t reg, enum oa_register *name)
{
	struct oa *oa;

	for_each_unit(oa)
		for (*name = 0; *name < REGISTERS; (*name)++)
			if (reg == oa->base + offsets[oa->gt][*name])
				return oa;
	return NULL;
}

/* Returns the number of the counter that a register shows, or -1. */
static int find_counter(uint32_t reg)
{
	uint32_t b = (reg - FIRST_B_COUNTER) / 4;

	if (b < BC_COUNTERS)
		return (int)(platform->oa_first_b + b);
	if (reg == A36_COUNTER || reg == A37_COUNTER)
		return MODEL_MTL_A(reg == A36_COUNTER ? 36 : 37);
	return -1;
}

static bool oa_read(uint32_t reg, uint32_t *value)
{
	enum oa_register name;
	struct oa *oa = find_register(reg, &name);
	int counter = find_counter(reg);

	if (counter >= 0) {
		*value = oa_counter_at(&units[MODEL_OA_MAIN].counters, counter, now_ticks());
		return true;
	}
	if (!oa)
		return false;
	if (name == STATUS)
		oa->status_seen = oa->regs[STATUS];
	*value = oa->regs[name];
	return true;
}

static bool oa_write(uint32_t reg, uint32_t value)
{
	enum oa_register name;
	struct oa *oa = find_register(reg, &name);

	if (oa) {
		unit_write(oa, name, value);
		return true;
	}
	for_each_unit(oa)
		if (oa->gt == MEDIA_GT && reg - (oa->base + SELECTS) < SELECTS_BYTES)
			oa_counters_set_selected(&oa->counters, present, true);
	return false;
}

/* The pointers stay: both drivers go on polling the tail, and index their buffer with it. */
static void oa_reset(enum gt gt)
{
	struct oa *oa;

	for_each_unit(oa) {
		if (oa->gt != gt)
			continue;
		set_timer(oa, 0);
		oa->regs[CONTROL] = 0;
		oa->regs[DEBUG] = 0;
		oa->regs[STATUS] = 0;
	}
}

const struct unit oa_unit = {
	.read = oa_read,
	.write = oa_write,
	.reset = oa_reset,
	.advance = oa_advance,
};
