// SPDX-License-Identifier: MIT
/*
 * The global OA unit, which writes periodic reports into a ring. Like the stall unit it needs no
 * timer: it writes the reports that are due before each access, each as of its scheduled time.
 */
#include "model.h"

#define TIMER 0x2b28
#define TIMER_ENABLE BIT(1)
#define TIMER_EXPONENT(value) ((value) >> 2 & 0x1f)
#define CONTROL 0xdaf4
#define CONTROL_ENABLE BIT(0)
#define CONTROL_SELECT(value) ((value) >> 2 & 7)
#define CONTROL_WIDE BIT(8)
#define CONTROL_WITH_BC BIT(9)
#define DEBUG 0xdaf8
#define DEBUG_LARGE_BUFFER BIT(12)
#define DEBUG_NO_TRIGGER BIT(14)
#define STATUS 0xdafc
#define STATUS_REPORT_LOST BIT(0)
#define STATUS_OVERFLOW BIT(1)
#define HEAD 0xdb00
#define TAIL 0xdb04
#define BUFFER 0xdb08
#define BUFFER_ADDRESS (~63U)
#define BUFFER_BYTES(value) (128U << 10 << ((value) >> 3 & 7))
#define TRIGGER 0xdb1c
#define FIRST_B_COUNTER 0xda94 /* C follows B */
#define BC_COUNTERS 16

/* A report's id. Every report claims a valid context, at the highest clock ratio. */
#define ID(reason) ((reason) | BIT(16) | MAX_FREQUENCY)
#define REASON_TIMER BIT(19)
#define REASON_TRIGGER BIT(25)

static struct {
	uint32_t timer, control, debug, status, head, tail, buffer;
} regs;

static uint32_t status_seen; /* by the driver, at its last read */
static uint32_t report_bytes;
static uint64_t present; /* all reports up to this tick are made */
static uint64_t last_due, produced;
static bool paused;

/* A loss that a test has ordered. */
static uint32_t reports_to_lose, loss_flag;

static uint64_t period(void)
{
	return 2ULL << TIMER_EXPONENT(regs.timer);
}

static void encode(struct oa_report *report, uint64_t ticks, uint32_t reason, uint32_t context)
{
	struct oa_format format = {
		.select = CONTROL_SELECT(regs.control),
		.wide = regs.control & CONTROL_WIDE,
		.with_bc = regs.control & CONTROL_WITH_BC,
	};
	struct oa_snapshot snapshot = {
		.id = ID(reason),
		.context = context,
		.timestamp = timestamp_at(ticks),
		.cycles = oa_cycles_at(ticks),
	};
	unsigned int i;

	for (i = 0; i < MODEL_OA_COUNTERS; i++)
		snapshot.counters[i] = oa_counter_at(i, ticks);
	platform->oa_encode(report, format, &snapshot);
}

/* The ring ends with the last whole report. */
static uint32_t ring_reports(void)
{
	return BUFFER_BYTES(regs.buffer) * (regs.debug & DEBUG_LARGE_BUFFER ? 8 : 1) / report_bytes;
}

/* Head and tail are addresses in the GGTT. */
static uint32_t slot_of(uint32_t address)
{
	return (address - (regs.buffer & BUFFER_ADDRESS)) / report_bytes;
}

static uint32_t address_of(uint64_t slot)
{
	return (regs.buffer & BUFFER_ADDRESS) + slot % ring_reports() * report_bytes;
}

static uint32_t unread_reports(void)
{
	return (slot_of(regs.tail) + ring_reports() - slot_of(regs.head)) % ring_reports();
}

/* Fills the slots before the tail, the last of them with the report that was last due. */
static void write_newest(uint32_t count)
{
	uint32_t end = slot_of(regs.tail) + ring_reports();
	struct oa_report report;

	for (; count; count--) {
		encode(&report, last_due - (count - 1) * period(), REASON_TIMER, 0);
		memory_write(GGTT, address_of(end - count), report.words, report.bytes);
	}
}

/* The tail runs over the head. */
static void advance_tail(uint64_t count)
{
	if (unread_reports() + count >= ring_reports())
		regs.status |= STATUS_OVERFLOW;
	regs.tail = address_of(slot_of(regs.tail) + count);
}

/* Reports that later ones would overwrite are not even made. */
static void append(uint64_t count)
{
	last_due += count * period();
	advance_tail(count);
	write_newest(count < ring_reports() ? count : ring_reports());
}

/* Returns how many of the reports that are due it lost. */
static uint64_t lose(uint64_t due)
{
	uint64_t count = due < reports_to_lose ? due : reports_to_lose;

	last_due += count * period();
	reports_to_lose -= count;
	if (count && !reports_to_lose) {
		regs.status |= loss_flag;
		if (loss_flag == STATUS_OVERFLOW)
			write_newest(unread_reports());
	}
	return count;
}

static bool oa_advance(void)
{
	uint64_t due;

	present = now_ticks();
	if (!(regs.control & CONTROL_ENABLE) || !(regs.timer & TIMER_ENABLE))
		return false;
	due = (present - last_due) / period();
	if (paused) {
		last_due += due * period();
		return false;
	}
	produced += due;
	append(due - lose(due));
	return false;
}

static void trigger(uint32_t marker)
{
	struct oa_report report;

	if (!(regs.control & CONTROL_ENABLE) || (regs.debug & DEBUG_NO_TRIGGER) || paused)
		return;
	oa_advance();
	encode(&report, present, REASON_TRIGGER, marker);
	memory_write(GGTT, regs.tail, report.words, report.bytes);
	advance_tail(1);
}

void oa_set_rate(uint32_t counter, uint32_t per_tick)
{
	oa_counters_set_rate(present, counter, per_tick);
}

void oa_set_idle(bool idle)
{
	oa_counters_set_idle(present, idle);
}

void oa_set_paused(bool on)
{
	paused = on;
}

void oa_lose(uint32_t reports, bool as_overflow)
{
	reports_to_lose = reports;
	loss_flag = as_overflow ? STATUS_OVERFLOW : STATUS_REPORT_LOST;
}

void oa_set_defaults(void)
{
	uint32_t i;

	for (i = 0; i < MODEL_OA_COUNTERS; i++)
		oa_set_rate(i, MODEL_OA_DEFAULT_RATE(i));
	oa_set_idle(false);
	paused = false;
	reports_to_lose = 0;
}

struct oa_status oa_get_status(void)
{
	return (struct oa_status){
		.produced = produced,
		.exponent = TIMER_EXPONENT(regs.timer),
		.enabled = regs.control & CONTROL_ENABLE,
	};
}

static void set_control(uint32_t value)
{
	bool starts = value & ~regs.control & CONTROL_ENABLE;
	struct oa_report report;

	regs.control = value;
	encode(&report, present, REASON_TIMER, 0);
	report_bytes = report.bytes;
	if (!starts)
		return;
	oa_counters_restart(present);
	regs.status = 0;
	last_due = present;
	produced = 0;
	reports_to_lose = 0;
}

static uint32_t *find_register(uint32_t reg)
{
	switch (reg) {
	case TIMER:
		return &regs.timer;
	case CONTROL:
		return &regs.control;
	case DEBUG:
		return &regs.debug;
	case STATUS:
		return &regs.status;
	case HEAD:
		return &regs.head;
	case TAIL:
		return &regs.tail;
	case BUFFER:
		return &regs.buffer;
	default:
		return NULL;
	}
}

static bool oa_read(uint32_t reg, uint32_t *value)
{
	const uint32_t *stored = find_register(reg);
	uint32_t counter = (reg - FIRST_B_COUNTER) / 4;

	if (counter < BC_COUNTERS) {
		*value = oa_counter_at(platform->oa_first_b + counter, now_ticks());
		return true;
	}
	if (!stored)
		return false;
	if (reg == STATUS)
		status_seen = regs.status;
	*value = *stored;
	return true;
}

static bool oa_write(uint32_t reg, uint32_t value)
{
	uint32_t *stored = find_register(reg);

	if (reg == TRIGGER)
		trigger(value);
	if (!stored)
		return false;
	if (reg == CONTROL)
		set_control(value);
	else if (reg == DEBUG)
		regs.debug = masked_write(regs.debug, value);
	else if (reg == STATUS)
		/* The driver's read and write lie far apart here. A flag set in between stays. */
		regs.status &= value | ~status_seen;
	else
		*stored = value;
	return true;
}

/* The pointers stay: both drivers go on polling the tail, and index their buffer with it. */
static void oa_reset(void)
{
	regs.timer = 0;
	regs.control = 0;
	regs.debug = 0;
	regs.status = 0;
}

const struct unit oa_unit = {
	.read = oa_read,
	.write = oa_write,
	.reset = oa_reset,
	.advance = oa_advance,
};
