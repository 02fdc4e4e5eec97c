// SPDX-License-Identifier: MIT
/* Prints a kernel in order of offset, with a heading wherever the source line changes. */
#include <inttypes.h>
#include <string.h>

#include "base/map.h"
#include "base/util.h"
#include "output/captions.h"
#include "output/report/listing.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/message.h"
#include "util/profile/disassembly.h"
#include "util/profile/source.h"
#include "util/quantity.h"
#include "util/stalls.h"
#include "util/text.h"

/* An IP counts in units of this size, so an instruction begins at a multiple of it. */
#define SLOT_BYTES 8
/* As wide as the share and the leading stall. */
#define MARGIN "                          "

struct instruction_key {
	uint64_t identity; /* of its kernel */
	uint64_t is_in_doubt;
	uint64_t offset;
};

struct source_file {
	uint32_t highest_line;
	struct source source;
};

/* The listing of one kernel. Its contended samples have one of their own. */
struct listing {
	const struct gputap_profile *profile;
	const struct profile_request *request;
	const struct map *rows; /* from a struct instruction_key to its breakdown row's address */
	const struct gputap_kernel *kernel;
	const struct gputap_breakdown_row *total;
	struct vector code; /* struct instruction */
	struct map files; /* from a path to a struct source_file */
	struct gputap_frame last_line, last_call; /* those of the latest heading */
	uint32_t leaders; /* a bit for each stall reason that was shown */
};

/* The samples of the instruction at @offset, or NULL if it has none. */
static const struct gputap_breakdown_row *row_at(const struct listing *listing, uint64_t offset)
{
	const struct instruction_key key = { listing->kernel->identity, is_in_doubt(listing->total),
					     offset };
	const struct gputap_breakdown_row *const *row = map_find(listing->rows, &key, sizeof(key));

	return row && (*row)->samples ? *row : NULL;
}

static size_t locate(const struct listing *listing, uint64_t offset, struct gputap_frame *frames)
{
	return gputap_profile_locate(listing->profile, listing->kernel, offset, frames);
}

static struct source_file *find_file(struct listing *listing, const char *path)
{
	struct source_file *file;

	xalloc_check(map_add(&listing->files, path, strlen(path), sizeof(*file), &file));
	return file;
}

static void read_sources(struct listing *listing)
{
	const uint64_t recorded_ns = gputap_profile_info(listing->profile)->start_ns;
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	struct source_file *file;
	uint64_t offset;

	for (offset = 0; offset < listing->kernel->bytes; offset += SLOT_BYTES) {
		if (!locate(listing, offset, frames))
			continue;
		file = find_file(listing, frames[0].file);
		file->highest_line = MAX(file->highest_line, frames[0].line);
	}
	map_for_each(file, &listing->files)
		source_read(&file->source, listing->request->source_dir, map_key(file),
			    file->highest_line, recorded_ns);
}

static void print_line_name(const char *prefix, const struct gputap_frame *frame)
{
	fputs(prefix, stdout);
	print_escaped(stdout, basename(frame->file));
	printf(":%" PRIu32, frame->line);
}

/* The outermost inlined call, leaving out a wrapper that a system header puts around the kernel. */
static struct gputap_frame outermost_call(const struct listing *listing,
					  const struct gputap_frame *frames, size_t count)
{
	const bool with_headers = listing->request->flags & GPUTAP_PROFILE_INNERMOST;

	while (--count) {
		const struct gputap_frame *frame = &frames[count];

		if (frame->file &&
		    (with_headers || gputap_kernel_user_frame(listing->kernel, frame, 1) == 0))
			return *frame;
	}
	return (struct gputap_frame){};
}

static bool same_line(const struct gputap_frame *a, const struct gputap_frame *b)
{
	return a->line == b->line && !strcmp(a->file ?: "", b->file ?: "");
}

/* Prints the source line of @offset, unless it is that of the instruction before. */
static void print_heading(struct listing *listing, uint64_t offset)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES], call;
	const size_t count = locate(listing, offset, frames);
	const char *text;

	if (!count) {
		/* Without this, the instruction would seem to belong to the line above it. */
		if (listing->last_line.file)
			puts("\n[no line]");
		listing->last_line = (struct gputap_frame){};
		return;
	}
	call = outermost_call(listing, frames, count);
	if (same_line(&frames[0], &listing->last_line) && same_line(&call, &listing->last_call))
		return;
	listing->last_line = frames[0];
	listing->last_call = call;

	print_line_name("\n", &frames[0]);
	if (call.file)
		print_line_name(", inlined at ", &call);
	text = source_line(&find_file(listing, frames[0].file)->source, frames[0].line);
	fputs(*text ? ":  " : "", stdout);
	print_escaped(stdout, text + strspn(text, " "));
	putchar('\n');
}

static void print_samples(struct listing *listing, const struct gputap_breakdown_row *row)
{
	const enum gputap_stall leader = leading_stall(row->stalls.count);
	const uint64_t count = row->stalls.count[leader];

	printf("%5.1f%%  ", percent(weight_of(row->cycles, row->samples),
				    weight_of(listing->total->cycles, listing->total->samples)));
	if (!count) {
		printf("%-18s", "none");
		return;
	}
	printf("%-10s %5.1f%% ", gputap_stall_name(leader), percent(count, row->samples));
	if (!is_in_doubt(row))
		listing->leaders |= 1u << leader;
}

static void print_instruction(struct listing *listing, uint64_t offset, const char *text)
{
	const struct gputap_breakdown_row *row = row_at(listing, offset);

	print_heading(listing, offset);
	if (row)
		print_samples(listing, row);
	else
		fputs(MARGIN, stdout);
	printf(" 0x%04" PRIx64 "%s", offset, *text ? "  " : "");
	print_escaped(stdout, text);
	putchar('\n');
}

/* A scoreboard stall is counted at the instruction that waits, so name the slow ones it waits for. */
static void print_awaited(const struct listing *listing, size_t index)
{
	const struct instruction *waiter = vector_at(&listing->code, index);
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	uint32_t tokens;

	for (tokens = waiter->awaits; tokens; tokens &= tokens - 1) {
		const int token = __builtin_ctz(tokens);
		const struct instruction *setter = find_setter(&listing->code, index, token);

		if (!setter)
			continue;
		printf(MARGIN "   waits for $%d of 0x%04" PRIx64, token, setter->offset);
		if (locate(listing, setter->offset, frames))
			print_line_name(" at ", frames);
		fputs(": ", stdout);
		print_escaped(stdout, setter->text);
		putchar('\n');
	}
}

/* An offset that has samples gets a row even if no known instruction begins there. */
static void print_code(struct listing *listing)
{
	uint64_t offset;
	size_t next = 0;

	for (offset = 0; offset < listing->kernel->bytes; offset += SLOT_BYTES) {
		const struct instruction *instruction = vector_at(&listing->code, next);
		const struct gputap_breakdown_row *row = row_at(listing, offset);

		if (instruction && instruction->offset == offset) {
			print_instruction(listing, offset, instruction->text);
			if (row && !is_in_doubt(row) && row->stalls.count[GPUTAP_STALL_SBID])
				print_awaited(listing, next);
			next++;
		} else if (row) {
			print_instruction(listing, offset, "");
		}
	}
}

static void free_file(void *value)
{
	struct source_file *file = value;

	source_free(&file->source);
}

static void print_kernel(struct listing *listing)
{
	const struct gputap_profile_info *info = gputap_profile_info(listing->profile);
	const struct gputap_breakdown_row *total = listing->total;

	disassemble(&listing->code, listing->kernel);
	read_sources(listing);

	fputs(is_in_doubt(total) ? "[contended] " : "", stdout);
	print_escaped(stdout, total->kernel);
	if (total->has_namesake)
		printf(" [%s]", module_name(total->code->module).text);
	printf(": %s samples, %.1f%% of all\n\n Share  Leading stall      Offset\n",
	       format_count(total->samples).text,
	       percent(weight_of(total->cycles, total->samples),
		       weight_of(info->all_kernels_cycles, info->all_kernels_samples)));
	print_code(listing);
	print_advice(listing->leaders);

	map_free(&listing->files, free_file);
	disassembly_free(&listing->code);
}

static void index_rows(struct map *index, const struct gputap_breakdown *instructions)
{
	const struct gputap_breakdown_row *row, **entry;
	size_t i;

	for (i = 0; (row = gputap_breakdown_row(instructions, i)); i++) {
		const struct instruction_key key = { row->code ? row->code->identity : 0,
						     is_in_doubt(row), row->offset };

		xalloc_check(map_add(index, &key, sizeof(key), sizeof(void *), &entry));
		*entry = row;
	}
}

size_t listing_print(struct gputap_profile *profile, const struct profile_request *request)
{
	struct gputap_breakdown *instructions = profile_break_down(profile, GPUTAP_BY_BUILD_OFFSET);
	struct gputap_breakdown *builds = profile_break_down(profile, GPUTAP_BY_BUILD);
	const struct gputap_breakdown_row *build;
	size_t printed = 0, i;
	struct map rows = {};

	index_rows(&rows, instructions);
	for (i = 0; (build = gputap_breakdown_row(builds, i)); i++) {
		struct listing listing = { .profile = profile,
					   .request = request,
					   .rows = &rows,
					   .kernel = build->code,
					   .total = build };

		/* Of the runtime's own kernels, a capture has no instructions. */
		if (!build->code || !build->code->code)
			continue;
		if (printed++)
			putchar('\n');
		print_kernel(&listing);
	}
	map_free(&rows, NULL);
	gputap_breakdown_destroy(builds);
	gputap_breakdown_destroy(instructions);
	return printed;
}
