// SPDX-License-Identifier: MIT
#include <string.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/rows.h"
#include "util/text.h"

int rows_parse_key(const char *text, enum row_key *key)
{
	static const char *const names[] = {
		[BY_IP] = "ip", [BY_KERNEL] = "kernel", [BY_LINE] = "line"
	};

	for (*key = 0; *key < ARRAY_SIZE(names); ++*key)
		if (!strcasecmp(text, names[*key]))
			return 0;
	return usage_error("--by takes ip, kernel or line, not '%s'", text);
}

static struct row make_row(const struct gputap_profile_row *from, struct profile_request *request,
			   enum row_key key)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	struct row row = {
		.host = from->host,
		.device = from->device,
		.tile = from->tile,
		.measured = from->measured,
		.samples = from->samples,
		.stalls = from->stalls,
		.kernel = from->ambiguous ? AMBIGUOUS_NAME : NULL,
		.has_ip = key == BY_IP || !from->kernel,
	};

	if (!from->kernel)
		return row;
	row.symbol = from->kernel->name;
	row.kernel = shown_name(request, row.symbol);
	if (key != BY_KERNEL && shown_frames(request, from->kernel, from->offset, frames)) {
		row.file = frames[0].file;
		row.line = frames[0].line;
	}
	if (!is_runtime_code(from->kernel))
		row.has_offset = key == BY_IP || (key == BY_LINE && !row.file);
	row.offset = row.has_offset ? from->offset : 0;
	row.stalls.ip = row.has_ip ? row.stalls.ip : 0;
	return row;
}

static int compare_keys(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int result = compare_texts(a->host, b->host) ?: compare_texts(a->device, b->device);

	result = result ?: ORDER(a->tile, b->tile) ?: ORDER(a->stalls.ip, b->stalls.ip);
	result = result ?: compare_texts(a->symbol ?: a->kernel, b->symbol ?: b->kernel);
	result = result ?: compare_texts(a->file, b->file) ?: ORDER(a->line, b->line);
	return result ?: ORDER(a->offset, b->offset);
}

static int compare_samples(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	return ORDER(b->samples, a->samples) ?: compare_keys(a, b);
}

static void join(struct rows *rows)
{
	size_t kept = 0, i, slot;

	qsort(rows->items, rows->count, sizeof(*rows->items), compare_keys);
	for (i = 0; i < rows->count; i++) {
		const struct row *row = &rows->items[i];
		struct row *last = &rows->items[kept - !!kept];

		if (!kept || compare_keys(last, row)) {
			rows->items[kept++] = *row;
			continue;
		}
		last->measured |= row->measured;
		last->samples += row->samples;
		for (slot = 0; slot < GPUTAP_STALL_SLOTS; slot++)
			last->stalls.count[slot] += row->stalls.count[slot];
	}
	rows->count = kept;
	qsort(rows->items, rows->count, sizeof(*rows->items), compare_samples);
}

void rows_make(struct rows *rows, const struct gputap_profile *profile,
	       struct profile_request *request, enum row_key key)
{
	const struct gputap_profile_row *row;
	bool any_kernel = false;
	size_t i;

	*rows = (struct rows){ xalloc(calloc(gputap_profile_info(profile)->row_count + 1,
					     sizeof(*rows->items))),
			       0, 0 };
	for (i = 0; (row = gputap_profile_row(profile, i)); i++) {
		if (!request_wants(request, row))
			continue;
		rows->items[rows->count++] = make_row(row, request, key);
		rows->samples += row->samples;
		any_kernel |= !!row->kernel;
	}
	if (any_kernel)
		join(rows);
}
