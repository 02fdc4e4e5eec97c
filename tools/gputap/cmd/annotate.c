// SPDX-License-Identifier: MIT
/* gputap annotate: a kernel's instructions in order, with their source and their samples. */
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/util.h"
#include "cmd/commands.h"
#include "util/alloc.h"
#include "util/disassembly.h"
#include "util/message.h"
#include "util/profile.h"
#include "util/quantity.h"
#include "util/text.h"

#define SLOT_BYTES 8
#define MARGIN "                          "

static const char help[] =
	"usage: gputap annotate [OPTION]... KERNEL [FILE]...\n\n"
	"Show where a kernel stalls: its source, and its instructions if iga64 is\n"
	"installed. KERNEL is a name or a pattern, as for --kernel.\n\n"
	"      --source-dir DIR where the source files are now\n" PROFILE_HELP DEVICE_HELP
	"  -h, --help           show this help\n";

struct file {
	const char *path;
	uint32_t highest_line;
	struct source source;
};

struct listing {
	struct profile_request *request;
	const struct gputap_kernel *kernel;
	struct gputap_stall_row *slots; /* each holds its samples in place of an IP */
	uint64_t samples;
	struct disassembly code;
	struct file *files;
	size_t file_count;
	struct gputap_frame shown[2]; /* the latest line, and the outermost call that led there */
	uint32_t leaders; /* a bit for each stall reason that was shown */
};

static struct file *file_of(struct listing *l, const char *path)
{
	size_t i;

	for (i = 0; i < l->file_count; i++)
		if (!compare_texts(l->files[i].path, path))
			return &l->files[i];
	l->files = cli_grow(l->files, l->file_count, sizeof(*l->files));
	l->files[i] = (struct file){ .path = path };
	return &l->files[l->file_count++];
}

static void read_sources(struct listing *l, uint64_t recorded_ns)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	struct file *file;
	uint64_t offset;

	for (offset = 0; offset < l->kernel->bytes; offset += SLOT_BYTES) {
		if (!shown_frames(l->request, l->kernel, offset, frames))
			continue;
		file = file_of(l, frames[0].file);
		file->highest_line = MAX(file->highest_line, frames[0].line);
	}
	for (file = l->files; file < l->files + l->file_count; file++) {
		source_read(&file->source, l->request, file->path, file->highest_line, recorded_ns);
		if (file->source.problem)
			print_warning("%s", file->source.problem);
	}
}

static void print_place(const char *before, const struct gputap_frame *frame)
{
	fputs(before, stdout);
	print_escaped(stdout, basename(frame->file));
	printf(":%" PRIu32, frame->line);
}

/* The outermost of the calls that were inlined, leaving out a header's wrapper round the kernel. */
static struct gputap_frame outermost_call(const struct listing *l,
					  const struct gputap_frame *frames, size_t count)
{
	while (--count)
		if (frames[count].file && (l->request->innermost ||
					   !gputap_kernel_user_frame(l->kernel, &frames[count], 1)))
			return frames[count];
	return (struct gputap_frame){};
}

static bool same_line(const struct gputap_frame *a, const struct gputap_frame *b)
{
	return a->line == b->line && !compare_texts(a->file, b->file);
}

static void print_source(struct listing *l, uint64_t offset)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES], call;
	const size_t count = shown_frames(l->request, l->kernel, offset, frames);
	const char *text;

	if (!count) {
		/* Else the instruction would seem to be of the line above it. */
		if (l->shown[0].file)
			puts("\n[no line]");
		l->shown[0] = (struct gputap_frame){};
		return;
	}
	call = outermost_call(l, frames, count);
	if (same_line(&frames[0], &l->shown[0]) && same_line(&call, &l->shown[1]))
		return;
	l->shown[0] = frames[0];
	l->shown[1] = call;

	print_place("\n", &frames[0]);
	if (call.file)
		print_place(", inlined at ", &call);
	text = source_line(&file_of(l, frames[0].file)->source, frames[0].line);
	fputs(*text ? ":  " : "", stdout);
	print_escaped(stdout, text + strspn(text, " "));
	putchar('\n');
}

static void print_instruction(struct listing *l, uint64_t offset, const char *text)
{
	const struct gputap_stall_row *slot = &l->slots[offset / SLOT_BYTES];
	const enum gputap_stall leader = leading_stall(slot->count);

	print_source(l, offset);
	if (!slot->ip)
		fputs(MARGIN, stdout);
	else if (!slot->count[leader])
		printf("%5.1f%%  %-18s", percent(slot->ip, l->samples), "none");
	else
		printf("%5.1f%%  %-10s %5.1f%% ", percent(slot->ip, l->samples),
		       gputap_stall_name(leader), percent(slot->count[leader], slot->ip));
	l->leaders |= (uint32_t) !!slot->count[leader] << leader;
	printf(" 0x%04" PRIx64 "%s", offset, *text ? "  " : "");
	print_escaped(stdout, text);
	putchar('\n');
}

/* A scoreboard stall lands on the instruction that waits, and not on the slow one. */
static void print_awaited(struct listing *l, size_t index)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	uint32_t tokens;

	for (tokens = l->code.items[index].awaits; tokens; tokens &= tokens - 1) {
		const struct instruction *setter = find_setter(&l->code, index,
							       __builtin_ctz(tokens));

		if (!setter)
			continue;
		printf(MARGIN "   waits for $%d of 0x%04" PRIx64, __builtin_ctz(tokens),
		       setter->offset);
		if (shown_frames(l->request, l->kernel, setter->offset, frames))
			print_place(" at ", frames);
		fputs(": ", stdout);
		print_escaped(stdout, setter->text);
		putchar('\n');
	}
}

/* A sample at no instruction's start cannot be this kernel's, and still gets a row. */
static void print_code(struct listing *l)
{
	uint64_t offset;
	size_t next = 0;

	for (offset = 0; offset < l->kernel->bytes; offset += SLOT_BYTES) {
		const struct gputap_stall_row *slot = &l->slots[offset / SLOT_BYTES];

		if (next < l->code.count && l->code.items[next].offset == offset) {
			print_instruction(l, offset, l->code.items[next].text);
			if (slot->count[GPUTAP_STALL_SBID])
				print_awaited(l, next);
			next++;
		} else if (slot->ip) {
			print_instruction(l, offset, "");
		}
	}
}

static void list_kernel(struct gputap_profile *profile, struct profile_request *request,
			const struct gputap_kernel *kernel)
{
	const struct gputap_profile_info *info = gputap_profile_info(profile);
	struct listing l = { .request = request, .kernel = kernel };
	const struct gputap_profile_row *row;
	size_t i, stall;

	l.slots = xalloc(calloc(kernel->bytes / SLOT_BYTES + 1, sizeof(*l.slots)));
	for (i = 0; (row = gputap_profile_row(profile, i)); i++) {
		struct gputap_stall_row *slot;

		if (row->kernel != kernel)
			continue;
		slot = &l.slots[row->offset / SLOT_BYTES];
		l.samples += row->samples;
		slot->ip += row->samples;
		for (stall = 0; stall < GPUTAP_STALL_COUNTS; stall++)
			slot->count[stall] += row->stalls.count[stall];
	}
	disassemble(&l.code, kernel);
	read_sources(&l, info->start_ns);

	print_escaped(stdout, shown_name(request, kernel->name));
	printf(": %s samples, %.1f%% of all\n\n Share  Leading stall      Offset\n",
	       format_count(l.samples).text, percent(l.samples, info->samples));
	print_code(&l);
	print_advice(l.leaders);

	while (l.file_count)
		source_free(&l.files[--l.file_count].source);
	free(l.files);
	free(l.slots);
	disassembly_free(&l.code);
}

/* Each build of a kernel once, the hottest first. Returns their number. */
static size_t find_kernels(struct gputap_profile *profile, struct profile_request *request,
			   const struct gputap_kernel ***kernels)
{
	const struct gputap_profile_row *row;
	size_t count = 0, i, j;

	for (i = 0; (row = gputap_profile_row(profile, i)); i++) {
		if (!row->kernel || is_runtime_code(row->kernel) || !request_wants(request, row))
			continue;
		for (j = 0; j < count && (*kernels)[j] != row->kernel; j++)
			;
		if (j < count)
			continue;
		*kernels = cli_grow(*kernels, count, sizeof(void *));
		(*kernels)[count++] = row->kernel;
	}
	return count;
}

static int annotate(struct profile_request *request, char **paths, size_t path_count)
{
	struct gputap_profile *profile = profile_open(request, paths, path_count);
	const struct gputap_kernel **kernels = NULL;
	size_t count, i;

	if (!profile)
		return EXIT_FAILURE;
	count = find_kernels(profile, request, &kernels);
	for (i = 0; i < count; i++) {
		if (i)
			putchar('\n');
		list_kernel(profile, request, kernels[i]);
	}
	if (count)
		profile_warn_stalls(profile, request);
	profile_explain_unknown(profile, request, true, true);
	if (!count)
		print_error(
			"no kernel '%s' has samples and code to show; 'gputap report --by kernel' lists the kernels, and '*PART*' matches a part",
			request->kernel);
	free(kernels);
	gputap_profile_destroy(profile);
	return count ? EXIT_SUCCESS : EXIT_FAILURE;
}

int cmd_annotate(int argc, char **argv)
{
	static const struct option known[] = {
		{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR },
		{ "device", required_argument, NULL, 'D' },
		{ "help", no_argument, NULL, 'h' },
		PROFILE_OPTIONS,
		{},
	};
	struct profile_request request = {};
	int option = 0, status = 0;

	while (!status && option != 'h' &&
	       (option = getopt_long(argc, argv, ":D:h", known, NULL)) != -1)
		status = option == 'h' ? 0 : profile_option(&request, option, argv);
	if (!request.kernel && optind < argc)
		request.kernel = argv[optind++];

	if (option == 'h')
		fputs(help, stdout);
	else if (!status && !request.kernel)
		status = usage_error("name a kernel; 'gputap report --by kernel' shows them");
	else if (!status)
		status = annotate(&request, argv + optind, argc - optind);
	profile_request_free(&request);
	return status;
}
