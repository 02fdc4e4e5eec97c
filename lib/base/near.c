// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/near.h"
#include "base/util.h"

/* A name also matches if it contains the wanted text, provided that this is at least so long. */
#define MIN_PART_BYTES 3

/* Letter case and punctuation do not count, so that gpu-busy finds GpuBusy and GPU_BUSY. */
static size_t normalize(const char *name, char normalized[NEAR_NAME_BYTES + 1])
{
	size_t length = 0;

	for (; *name && length < NEAR_NAME_BYTES; name++)
		if (isalnum((unsigned char)*name))
			normalized[length++] = tolower((unsigned char)*name);
	normalized[length] = '\0';
	return length;
}

/* Levenshtein's distance, one row at a time. */
static size_t count_edits(const char *a, const char *b, size_t b_length)
{
	size_t row[NEAR_NAME_BYTES + 1], i, j;

	for (j = 0; j <= b_length; j++)
		row[j] = j;
	for (i = 0; a[i]; i++) {
		size_t diagonal = row[0]++;

		for (j = 1; j <= b_length; j++) {
			size_t changed = diagonal + (a[i] != b[j - 1]);

			diagonal = row[j];
			row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[b_length];
}

void near_offer(struct near_names *near, const char *name)
{
	char wanted[NEAR_NAME_BYTES + 1], offered[NEAR_NAME_BYTES + 1];
	size_t length = normalize(near->wanted, wanted), distance, at;

	normalize(name, offered);
	distance = count_edits(offered, wanted, length);
	if (distance > (length + 2) / 3 && (length < MIN_PART_BYTES || !strstr(offered, wanted)))
		return;

	at = near->count;
	near->count = MIN(at + 1, NEAR_NAMES);
	for (; at && near->distances[at - 1] > distance; at--) {
		if (at < NEAR_NAMES) {
			near->names[at] = near->names[at - 1];
			near->distances[at] = near->distances[at - 1];
		}
	}
	if (at < NEAR_NAMES) {
		near->names[at] = name;
		near->distances[at] = distance;
	}
}

const char *near_advice(struct near_names *near, const char *otherwise)
{
	char *end = near->text;
	size_t i;

	for (i = 0; i < near->count; i++) {
		const char *joint = i + 1 < near->count ? ", " : " or ";

		end += sprintf(end, "%s%.*s%s", i ? joint : "; did you mean ", NEAR_NAME_BYTES,
			       near->names[i], i + 1 < near->count ? "" : "?");
	}
	return near->count ? near->text : otherwise;
}
