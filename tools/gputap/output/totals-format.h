/* SPDX-License-Identifier: MIT */
/* What each format of totals implements. Only totals*.c use this. */
#ifndef GPUTAP_TOTALS_FORMAT_H
#define GPUTAP_TOTALS_FORMAT_H

#include "output/totals.h"

struct totals_printer {
	const char *name;
	void (*begin)(const struct totals *totals); /* may be NULL, as may end */
	void (*block)(const struct totals *totals, const struct totals_place *place,
		      const struct total *values, size_t count);
	void (*end)(const struct totals *totals, const struct totals_summary *summary);
};

extern const struct totals_printer totals_table, totals_csv, totals_json;

const char *total_state_name(enum total_state state);
/* The parts of @place that are known, such as "RenderBasic on 0000:03:00.0", to free(). */
char *totals_place_name(const struct totals *totals, const struct totals_place *place);

#endif /* GPUTAP_TOTALS_FORMAT_H */
