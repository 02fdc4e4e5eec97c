// SPDX-License-Identifier: MIT
/* Turns a counter's reading into a total. */
#include "output/totals.h"

struct total totals_of_counter(const struct gputap_counter_info *counter,
			       const struct gputap_reading *reading)
{
	struct total total = { .name = counter->name,
			       .unit = counter->unit,
			       .type = GPUTAP_VALUE_DOUBLE };
	double value;

	if (gputap_reading_convert(reading, counter->conversion, counter->scale, &value)) {
		total.state = TOTAL_NOT_COUNTED;
		return total;
	}
	total.value.f64 = value;
	if (reading->running_ns < reading->enabled_ns)
		total.running = 100 * (double)reading->running_ns / (double)reading->enabled_ns;

	/* A plain count stays whole, and exact past the 53 bits of a double. */
	if (counter->conversion == GPUTAP_CONVERT_TOTAL && counter->scale == 1 && value < 0x1p64) {
		total.type = GPUTAP_VALUE_U64;
		total.value.u64 = total.running ? (uint64_t)(value + 0.5) : reading->value;
	}
	return total;
}
