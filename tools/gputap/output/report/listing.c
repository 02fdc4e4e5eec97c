// SPDX-License-Identifier: MIT
/*
 * Prints a kernel: its hottest instructions, and then all in order of offset, with a heading
 * wherever the source line changes. For a writer, each instruction is a row.
 */
#include <inttypes.h>
#include <string.h>

#include "base/map.h"
#include "base/util.h"
#include "output/captions.h"
#include "output/report/causes.h"
#include "output/recording.h"
#include "output/report/listing.h"
#include "output/report/properties.h"
#include "util/alloc.h"
#include "util/attribution.h"
#include "util/message.h"
#include "util/profile/source.h"
#include "util/quantity.h"
#include "util/stalls.h"
#include "util/text.h"

/* An IP counts in units of this size, so an instruction begins at a multiple of it. */
#define SLOT_BYTES 8
/* As wide as the share and the leading stall. */
#define MARGIN_WIDTH 26
/* A listing opens with at most this many instructions, of at least that share. */
#define HOT_INSTRUCTIONS 5
#define HOT_PERCENT 1

struct listing_key {
	uint64_t identity; /* of its kernel */
	uint64_t is_in_doubt;
};

struct sampled_instruction {
	uint64_t offset; /* first, for vector_count_below() */
	const struct gputap_breakdown_row *row;
};

struct source_file {
	uint32_t highest_line;
	struct source source;
};

/* The listing of one kernel. Its contended samples have one of their own. */
struct listing {
	struct gputap_profile *profile;
	const struct profile_request *request;
	const struct vector
		*sampled; /* struct sampled_instruction, by offset; NULL if there is none */
	const struct gputap_kernel *kernel;
	const struct gputap_breakdown_row *total;
	struct map files; /* from a path to a struct source_file */
	struct gputap_frame last_line, last_call; /* those of the latest heading */
	struct advice advice;
};

/* The samples of the instruction at @offset, or NULL if it has none. */
static const struct gputap_breakdown_row *row_at(const struct listing *listing, uint64_t offset)
{
	const struct vector *list = listing->sampled;
	const struct sampled_instruction *found =
		list ? vector_at(list, vector_count_below(list, offset)) : NULL;

	return found && found->offset == offset ? found->row : NULL;
}

static size_t locate(const struct listing *listing, uint64_t offset, struct gputap_frame *frames)
{
	return gputap_profile_locate(listing->profile, listing->kernel, offset, frames);
}

static const struct gputap_instruction *instruction_at(const struct listing *listing,
						       uint64_t offset)
{
	return profile_instruction(listing->profile, listing->kernel, offset);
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

static double share_of(const struct listing *listing, const struct gputap_breakdown_row *row)
{
	return percent(weight_of(row->cycles, row->samples),
		       weight_of(listing->total->cycles, listing->total->samples));
}

static void print_samples(struct listing *listing, const struct gputap_breakdown_row *row,
			  enum gputap_cause cause)
{
	const enum gputap_stall leader = leading_stall(row->stalls.count);
	const uint64_t count = row->stalls.count[leader];

	printf("%5.1f%%  ", share_of(listing, row));
	if (!count) {
		printf("%-18s", "none");
		return;
	}
	printf("%-10s %5.1f%% ", gputap_stall_name(leader), percent(count, row->samples));
	if (!is_in_doubt(row))
		advice_add(&listing->advice, leader, cause);
}

/* Ends a line with the offset, the source line and the text of an instruction that lies elsewhere. */
static void print_reference(const struct listing *listing, const struct gputap_instruction *other)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];

	printf("0x%04" PRIx64, other->offset);
	if (locate(listing, other->offset, frames))
		print_line_name(" at ", frames);
	fputs(": ", stdout);
	print_escaped(stdout, other->text);
	putchar('\n');
}

/* A scoreboard stall is counted at the instruction that waits, so name the slow ones it waits for. */
static void print_awaited(const struct listing *listing, const struct gputap_instruction *waiter)
{
	size_t i;

	for (i = 0; i < waiter->awaited_count; i++) {
		const struct gputap_instruction *cause = waiter->awaited[i];

		printf("%*s    %swaits for $%" PRIu32 " of ", MARGIN_WIDTH - 1,
		       gputap_cause_name(cause->kind), i ? "or " : "", cause->token);
		print_reference(listing, cause);
		if (cause->address_from) {
			printf("%*s    whose address comes from ", MARGIN_WIDTH - 1, "");
			print_reference(listing, cause->address_from);
		}
	}
	if (waiter->awaits_more)
		printf("%*s    or for more\n", MARGIN_WIDTH - 1, "");
}

/* An offset that has samples is printed even if no known instruction begins there. */
static void print_instruction(struct listing *listing, uint64_t offset)
{
	const struct gputap_instruction *instruction = instruction_at(listing, offset);
	const struct gputap_breakdown_row *row = row_at(listing, offset);

	if (!instruction && !row)
		return;
	print_heading(listing, offset);
	if (row)
		print_samples(listing, row, instruction ? instruction->waits_for : 0);
	else
		printf("%*s", MARGIN_WIDTH, "");
	printf(" 0x%04" PRIx64 "%s", offset, instruction ? "  " : "");
	print_escaped(stdout, instruction ? instruction->text : "");
	putchar('\n');
	if (instruction && row && !is_in_doubt(row) && row->stalls.count[GPUTAP_STALL_SBID])
		print_awaited(listing, instruction);
}

static void begin_part(struct listing *listing, const char *title)
{
	printf("\n%s:\n Share  Leading stall      Offset\n", title);
	listing->last_line = (struct gputap_frame){};
}

static int compare_shares(const void *left, const void *right)
{
	const struct gputap_breakdown_row *a = left, *b = right;

	return ORDER(weight_of(b->cycles, b->samples), weight_of(a->cycles, a->samples)) ?:
		       ORDER(a->offset, b->offset);
}

static void print_hot_instructions(struct listing *listing)
{
	const struct gputap_breakdown_row *row;
	struct vector hot = {};
	uint64_t offset;

	for (offset = 0; offset < listing->kernel->bytes; offset += SLOT_BYTES) {
		row = row_at(listing, offset);
		if (row && share_of(listing, row) >= HOT_PERCENT)
			xalloc_check(vector_append(&hot, row, 1, sizeof(*row)));
	}
	vector_sort(&hot, compare_shares);
	vector_truncate(&hot, MIN(vector_count(&hot), HOT_INSTRUCTIONS));
	if (vector_count(&hot))
		begin_part(listing, "Hot instructions");
	vector_for_each(row, &hot)
		print_instruction(listing, row->offset);
	vector_free(&hot);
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
	uint64_t offset;

	read_sources(listing);

	fputs(is_in_doubt(total) ? "[contended] " : "", stdout);
	print_escaped(stdout, total->kernel);
	if (total->has_namesake)
		printf(" [%s]", module_name(total->code->module).text);
	printf(": %s samples, %.1f%% of all\n", format_count(total->samples).text,
	       percent(weight_of(total->cycles, total->samples),
		       weight_of(info->all_kernels_cycles, info->all_kernels_samples)));
	print_kernel_properties(total);
	print_hot_instructions(listing);
	begin_part(listing, "All instructions");
	for (offset = 0; offset < listing->kernel->bytes; offset += SLOT_BYTES)
		print_instruction(listing, offset);
	advice_print(&listing->advice);

	map_free(&listing->files, free_file);
}

/* What a writer gets of one instruction. All zeros gives the names of the columns. */
struct instruction_row {
	struct gputap_breakdown_row samples;
	struct module_name module;
	struct gputap_instruction instruction;
	char *awaited;
};

static struct fields describe_instruction(const struct instruction_row *row)
{
	const struct gputap_breakdown_row *samples = &row->samples;
	struct fields fields = {};

	fields_add(&fields, "kernel", value_text(samples->kernel));
	fields_add(&fields, "module", value_text(row->module.text));
	fields_add(&fields, "contended", value_flag(is_in_doubt(samples)));
	fields_add(&fields, "offset", value_address(samples->offset));
	fields_add(&fields, "file", value_text(samples->file));
	fields_add(&fields, "line", value_if(samples->file, value_count(samples->line)));
	fields_add(&fields, "instruction", value_text(row->instruction.text));
	describe_samples(&fields, samples);
	fields_add(&fields, "kind", value_text(gputap_cause_name(row->instruction.kind)));
	fields_add(&fields, "cause", value_text(gputap_cause_name(row->instruction.waits_for)));
	fields_add(&fields, "awaited", value_text(row->awaited));
	describe_address_source(&fields, row->instruction.address_from);
	return fields;
}

static void write_instruction(const struct listing *listing, uint64_t offset, struct writer *writer)
{
	const struct gputap_instruction *instruction = instruction_at(listing, offset);
	const struct gputap_breakdown_row *sampled = row_at(listing, offset);
	struct instruction_row row = { .samples = *listing->total,
				       .module = module_name(listing->kernel->module) };
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	struct fields fields;

	if (!instruction && !sampled)
		return;
	row.samples.offset = offset;
	row.samples.samples = sampled ? sampled->samples : 0;
	row.samples.stalls = sampled ? sampled->stalls : (struct gputap_stall_row){};
	if (locate(listing, offset, frames)) {
		row.samples.file = frames[0].file;
		row.samples.line = frames[0].line;
	}
	if (instruction)
		row.instruction = *instruction;
	row.awaited = awaited_offsets(instruction);
	fields = describe_instruction(&row);
	writer_row(writer, &fields);
	free(row.awaited);
}

static void write_kernel(const struct listing *listing, struct writer *writer)
{
	uint64_t offset;

	for (offset = 0; offset < listing->kernel->bytes; offset += SLOT_BYTES)
		write_instruction(listing, offset, writer);
}

static void begin_document(struct writer *writer, const struct gputap_profile *profile)
{
	const struct recording recording = recording_of(gputap_profile_info(profile),
							GPUTAP_UNIT_STALL);
	const struct fields columns = describe_instruction(&(struct instruction_row){});

	writer_begin_object(writer, "instructions");
	write_recording(writer, &recording);
	writer_begin_rows(writer, &columns);
}

static struct listing_key key_of(const struct gputap_breakdown_row *row)
{
	return (struct listing_key){ row->code ? row->code->identity : 0, is_in_doubt(row) };
}

static int compare_offsets(const void *left, const void *right)
{
	const struct sampled_instruction *a = left, *b = right;

	return ORDER(a->offset, b->offset);
}

/* Makes @index lead from each struct listing_key to that listing's `sampled`. */
static void index_rows(struct map *index, const struct gputap_breakdown *instructions)
{
	const struct gputap_breakdown_row *row;
	struct vector *list;
	size_t i;

	for (i = 0; (row = gputap_breakdown_row(instructions, i)); i++) {
		const struct sampled_instruction sampled = { row->offset, row };
		const struct listing_key key = key_of(row);

		if (!row->samples)
			continue;
		xalloc_check(map_add(index, &key, sizeof(key), sizeof(*list), &list));
		xalloc_check(vector_push(list, &sampled));
	}
	map_for_each(list, index)
		vector_sort(list, compare_offsets);
}

static void free_list(void *list)
{
	vector_free(list);
}

size_t listing_print(struct gputap_profile *profile, const struct profile_request *request,
		     struct writer *writer)
{
	struct gputap_breakdown *instructions = profile_break_down(profile, GPUTAP_BY_BUILD_OFFSET);
	struct gputap_breakdown *builds = profile_break_down(profile, GPUTAP_BY_BUILD);
	const struct gputap_breakdown_row *build;
	size_t printed = 0, i;
	struct map rows = {};

	index_rows(&rows, instructions);
	if (writer)
		begin_document(writer, profile);
	for (i = 0; (build = gputap_breakdown_row(builds, i)); i++) {
		const struct listing_key key = key_of(build);
		struct listing listing = { .profile = profile,
					   .request = request,
					   .sampled = map_find(&rows, &key, sizeof(key)),
					   .kernel = build->code,
					   .total = build };

		/* Of the runtime's own kernels, a capture has no instructions. */
		if (!build->code || !build->code->code)
			continue;
		if (printed++ && !writer)
			putchar('\n');
		if (writer)
			write_kernel(&listing, writer);
		else
			print_kernel(&listing);
	}
	if (writer)
		writer_end_rows(writer);
	map_free(&rows, free_list);
	gputap_breakdown_destroy(builds);
	gputap_breakdown_destroy(instructions);
	return printed;
}
