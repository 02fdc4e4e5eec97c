// SPDX-License-Identifier: MIT
/* The text of a PMU's files, and the terms of an event. With no PMU, only config=N is a term. */
#include "driver/pmu.h"
#include "fuzz.h"

static void check_format(const struct pmu_format *format, uint64_t value)
{
	const int width = __builtin_popcountll(format->mask);
	uint64_t bits;

	require(format->field < PMU_FIELDS && width);
	if (!pmu_format_place(format, value, &bits))
		require(width < 64 && value >> width);
	else
		require(!(bits & ~format->mask) &&
			__builtin_popcountll(bits) == __builtin_popcountll(value));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t bytes)
{
	char *copy = as_text(data, bytes), *rest = copy;
	const char *text = pmu_trim(strsep(&rest, "\n"));
	struct pmu_format format;
	struct pmu_event event;
	uint64_t value = 1;
	int cpu;

	if (rest)
		pmu_parse_number(pmu_trim(rest), &value);
	if (pmu_parse_format(text, &format) || pmu_parse_field(text, &format))
		check_format(&format, value);
	require(!pmu_parse_first_cpu(text, &cpu) || cpu >= 0);
	forget_error();
	succeeded(pmu_encode(&(struct pmu){ .name = "absent" }, text, &event));
	free(copy);
	return 0;
}
