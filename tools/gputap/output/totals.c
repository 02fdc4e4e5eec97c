// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/util.h"
#include "output/totals-format.h"
#include "util/alloc.h"
#include "util/loss.h"
#include "util/message.h"
#include "util/quantity.h"

static const struct totals_printer *const printers[] = {
	[TOTALS_TABLE] = &totals_table,
	[TOTALS_CSV] = &totals_csv,
	[TOTALS_JSON] = &totals_json,
};

int totals_parse_format(const char *text, enum totals_format *format)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(printers); i++) {
		if (!strcasecmp(text, printers[i]->name)) {
			*format = i;
			return 0;
		}
	}
	return usage_error("unknown format '%s'; use table, csv or json", text);
}

static bool differ(const char *a, const char *b)
{
	return strcmp(a ?: "", b ?: "") != 0;
}

unsigned int totals_columns(const struct totals_place *a, const struct totals_place *b)
{
	return (differ(a->host, b->host) ? TOTALS_HOST : 0) |
	       (differ(a->device, b->device) ? TOTALS_DEVICE : 0) |
	       (a->tile != b->tile ? TOTALS_TILE : 0) | (differ(a->set, b->set) ? TOTALS_SET : 0);
}

enum total_state total_state(const struct total *total)
{
	if (total->state == TOTAL_MEASURED && total->type == GPUTAP_VALUE_DOUBLE &&
	    !isfinite(total->value.f64))
		return TOTAL_NOT_MEASURED;
	return total->state;
}

double total_real(const struct total *total)
{
	return total->type == GPUTAP_VALUE_DOUBLE ? total->value.f64 : (double)total->value.u64;
}

const char *total_state_name(enum total_state state)
{
	static const char *const names[] = {
		[TOTAL_MEASURED] = "measured",
		[TOTAL_NOT_MEASURED] = "not measured",
		[TOTAL_NOT_COUNTED] = "not counted",
		[TOTAL_IDLE] = "idle",
		[TOTAL_LOST] = "lost",
	};

	return names[state];
}

char *totals_place_name(const struct totals *totals, const struct totals_place *place)
{
	bool device = differ(place->device, ""), host = differ(place->host, "");
	char tile[24] = "";

	if ((totals->columns & TOTALS_TILE) && place->tile != GPUTAP_TILE_UNKNOWN)
		snprintf(tile, sizeof(tile), ", tile %" PRIu32, place->tile);
	return xasprintf("%s%s%s%s%s%s", differ(place->set, "") ? place->set : "Totals",
			 device ? " on " : "", device ? place->device : "", host ? " of " : "",
			 host ? place->host : "", tile);
}

void totals_begin(struct totals *totals)
{
	if (printers[totals->format]->begin)
		printers[totals->format]->begin(totals);
}

static void warn_shared(struct totals *totals, const struct total *total)
{
	if (!total->running || totals->warned_shared)
		return;
	totals->warned_shared = true;
	print_warning(
		"counters such as %s shared their hardware, and so are estimated from the time that they ran; count fewer at once for exact values",
		total->name);
}

void totals_print(struct totals *totals, const struct totals_place *place,
		  const struct total *values, size_t count)
{
	size_t i;

	printers[totals->format]->block(totals, place, values, count);
	totals->blocks++;
	totals->rows += count;
	fflush(totals->file);
	for (i = 0; i < count; i++)
		warn_shared(totals, &values[i]);
}

void totals_warn_loss(const struct totals_summary *summary)
{
	warn_loss(&(struct loss){ .unit = GPUTAP_UNIT_OA,
				  .counts = { .lost_records = summary->lost_records,
					      .unmerged_records = summary->unmerged_records,
					      .hardware_overflows = summary->hardware_overflows,
					      .lost_buffers = summary->lost_buffers } });
}

void totals_end(struct totals *totals, const struct totals_summary *summary)
{
	if (printers[totals->format]->end)
		printers[totals->format]->end(totals, summary);
	fflush(totals->file);
	totals_warn_loss(summary);
}
