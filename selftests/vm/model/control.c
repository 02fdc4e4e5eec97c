// SPDX-License-Identifier: MIT
/* The controls that tests use and real hardware lacks. abi.h lists them. */
#include "model.h"

#define ENTRY_WORDS (sizeof(struct model_entry) / 4)

static union {
	struct model_entry entries[MODEL_MAX_ENTRIES];
	uint32_t words[MODEL_MAX_ENTRIES * ENTRY_WORDS];
} new_table;
static size_t new_table_words;
static uint32_t high_half;

static uint32_t latch(uint64_t value)
{
	high_half = value >> 32;
	return value;
}

uint32_t control_read(uint32_t number)
{
	struct stall_status status = stall_get_status();

	switch (number) {
	case MODEL_CTL_RATE:
		return status.rate;
	case MODEL_CTL_PRODUCED:
		return latch(status.produced);
	case MODEL_CTL_DROPPED:
		return latch(status.dropped);
	case MODEL_CTL_HIGH:
		return high_half;
	case MODEL_CTL_ENABLED:
		return status.enabled;
	case MODEL_CTL_UNREAD:
		return status.unread;
	case MODEL_CTL_PERIOD:
		return status.period_cycles;
	case MODEL_CTL_TIMESTAMP:
		return latch(timestamp_at(now_ticks()));
	case MODEL_CTL_OA_PRODUCED:
		return latch(oa_get_status().produced);
	case MODEL_CTL_OA_ENABLED:
		return oa_get_status().enabled;
	case MODEL_CTL_OA_EXPONENT:
		return oa_get_status().exponent;
	case MODEL_CTL_KIND:
		return platform->device_id;
	case MODEL_CTL_XECORES:
		return platform->xecores;
	case MODEL_CTL_LEDGER:
		return ledger_read_word();
	default:
		return 0;
	}
}

static void write_stall_control(uint32_t number, uint32_t value)
{
	switch (number) {
	case MODEL_CTL_RATE:
		stall_set_rate(value);
		break;
	case MODEL_CTL_BURST:
		stall_emit(value);
		break;
	case MODEL_CTL_OVERFLOW:
		stall_flag_overflow();
		break;
	case MODEL_CTL_HIDE_RESETS:
		stall_hide_resets();
		break;
	case MODEL_CTL_OMIT_SIGNATURES:
		stall_omit_signatures();
		break;
	case MODEL_CTL_TABLE_BEGIN:
		new_table_words = 0;
		break;
	case MODEL_CTL_TABLE_DATA:
		if (new_table_words < ARRAY_SIZE(new_table.words))
			new_table.words[new_table_words++] = value;
		break;
	case MODEL_CTL_TABLE_COMMIT:
		if (new_table_words >= ENTRY_WORDS)
			stall_set_table(new_table.entries, new_table_words / ENTRY_WORDS);
		break;
	default:
		break;
	}
}

void control_write(uint32_t number, uint32_t value)
{
	switch (number) {
	case MODEL_CTL_RESET:
		stall_set_defaults();
		oa_set_defaults();
		launch_set_pace(0);
		launch_set_duration(0);
		ledger_reset();
		break;
	case MODEL_CTL_LEDGER:
		ledger_take_snapshot(value);
		break;
	case MODEL_CTL_PACE:
		launch_set_pace(value);
		break;
	case MODEL_CTL_DURATION:
		launch_set_duration(value);
		break;
	case MODEL_CTL_HIGH:
		high_half = value;
		break;
	case MODEL_CTL_TIMESTAMP:
		timestamp_set((uint64_t)high_half << 32 | value);
		break;
	case MODEL_CTL_OA_UNIT:
		oa_choose_unit(value);
		break;
	case MODEL_CTL_OA_RATE:
		oa_set_rate(high_half, value);
		break;
	case MODEL_CTL_OA_IDLE:
		oa_set_idle(value);
		break;
	case MODEL_CTL_OA_PAUSED:
		oa_set_paused(value);
		break;
	case MODEL_CTL_OA_DROP:
	case MODEL_CTL_OA_OVERFLOW:
		oa_lose(value, number == MODEL_CTL_OA_OVERFLOW);
		break;
	default:
		write_stall_control(number, value);
	}
}
