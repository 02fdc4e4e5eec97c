// SPDX-License-Identifier: MIT
#include <inttypes.h>
#include <string.h>

#include "output/report/places.h"
#include "util/alloc.h"
#include "util/text.h"

/* The longest name that Linux allows a host. */
#define NAME_BYTES 64

void append_word(char **line, const char *separator, const char *word)
{
	char *safe = text_escape(word), *old = *line;
	int length = (int)strlen(safe);
	bool cut = length > NAME_BYTES;

	if (cut)
		length = NAME_BYTES - 3;
	/* Do not cut within a UTF-8 character. */
	while (cut && (safe[length] & 0xc0) == 0x80)
		length--;
	*line = xasprintf("%s%s%.*s%s", old, *old && *safe ? separator : "", length, safe,
			  cut ? "..." : "");
	free(old);
	free(safe);
}

void append_word_free(char **line, const char *separator, char *word)
{
	append_word(line, separator, word);
	free(word);
}

struct places places_of(const struct gputap_breakdown *breakdown, size_t row_count)
{
	const struct gputap_breakdown_row *first = gputap_breakdown_row(breakdown, 0), *row;
	struct places places = {};
	uint32_t tile = GPUTAP_TILE_UNKNOWN;
	size_t i;

	for (i = 0; i < row_count; i++) {
		row = gputap_breakdown_row(breakdown, i);
		places.hosts_differ |= strcmp(row->host, first->host) != 0;
		places.devices_differ |= strcmp(row->device, first->device) != 0;
		/* A row that has only launches often has no tile. */
		if (row->tile == GPUTAP_TILE_UNKNOWN)
			continue;
		places.tiles_differ |= tile != GPUTAP_TILE_UNKNOWN && row->tile != tile;
		tile = row->tile;
	}
	return places;
}

char *place_name(const struct places *places, const struct gputap_breakdown_row *row)
{
	char *name = xstrdup("");

	if (places->hosts_differ)
		append_word(&name, " ", row->host);
	if (places->devices_differ)
		append_word(&name, " ", row->device);
	if (places->tiles_differ && row->tile != GPUTAP_TILE_UNKNOWN)
		append_word_free(&name, " ", xasprintf("tile %" PRIu32, row->tile));
	if (!*name)
		append_word(&name, "", "unknown");
	return name;
}
