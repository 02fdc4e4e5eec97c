// SPDX-License-Identifier: MIT
/*
 * Usage: scale-bench JOB COUNT ZEBIN
 *
 * Writes the captures of one of the `jobs` below into the current folder, for scale-bench.sh. ZEBIN
 * is a small binary with debug data, as the runtime loaded it.
 */
#include <elf.h>
#include <string.h>

#include "../records.h"
#include "../writing.h"

#define SLICE_NS 100000000ULL
#define DEVICE "0000:03:00.0"
#define INSTRUCTION_BYTES 16
#define IP_BYTES 8
#define HEAP_BASE 0x800000000000ULL
#define EM_INTEL_GT 205
#define RANK_IPS 10000
#define SLICE_IPS 20
/* The low 6 bits of three counts, in the first and the second word of an Xe2 record. */
#define FIRST_COUNTS (0x3f3fULL << 29)
#define SBID_COUNT (0x3fULL << 13)

struct module {
	char *data;
	size_t bytes;
	uint64_t address, code_bytes; /* of all its kernels */
	const struct gputap_kernel *kernel; /* the last one */
};

/* A capture of one process on one GPU. */
struct capture {
	FILE *file;
	struct gputap_writer *writer;
	struct gputap_stream_info stream;
	uint64_t position, module_count;
};

static uint64_t now_ns, random_state = 1;

/* Keeps @data. */
static struct module open_module(char *data, size_t bytes)
{
	struct module module = { .data = data, .bytes = bytes };
	const struct gputap_kernel *kernel;
	struct gputap_binary *binary;
	size_t i;

	exit_on_error(gputap_binary_open(data, bytes, &binary));
	for (i = 0; (kernel = gputap_binary_kernel(binary, i)); i++) {
		module.address = module.address ?: kernel->address;
		module.code_bytes = kernel->address + kernel->bytes - module.address;
		module.kernel = kernel;
	}
	if (!module.address)
		errx(EXIT_FAILURE, "the binary has no loaded kernel");
	return module;
}

static struct module read_module(const char *path)
{
	static char data[1 << 20];

	return open_module(data, read_file(path, data, sizeof(data)));
}

/* A binary with no debug data, and @count copies of @kernel under names of their own. */
static struct module repeat_kernel(const struct gputap_kernel *kernel, size_t count)
{
	const size_t name_bytes = 32;
	const size_t names_at = sizeof(Elf64_Ehdr) + (count + 2) * sizeof(Elf64_Shdr);
	const size_t code_at = names_at + (count + 2) * name_bytes;
	const size_t bytes = code_at + count * kernel->bytes;
	Elf64_Ehdr *header = calloc(1, bytes);
	char *data = (char *)header;
	Elf64_Shdr *sections;
	size_t i;

	if (!header)
		err(EXIT_FAILURE, "cannot make a binary");
	*header = (Elf64_Ehdr){
		.e_ident = { ELFMAG0, 'E', 'L', 'F', ELFCLASS64, ELFDATA2LSB, EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = EM_INTEL_GT,
		.e_shoff = sizeof(*header),
		.e_shentsize = sizeof(*sections),
		.e_shnum = count + 2,
		.e_shstrndx = 1,
	};
	sections = (Elf64_Shdr *)(header + 1);
	snprintf(data + names_at + 1, name_bytes, ".strtab");
	sections[1] = (Elf64_Shdr){ .sh_name = 1,
				    .sh_type = SHT_STRTAB,
				    .sh_offset = names_at,
				    .sh_size = code_at - names_at };
	for (i = 0; i < count; i++) {
		Elf64_Shdr *section = &sections[i + 2];

		*section = (Elf64_Shdr){ .sh_name = (i + 2) * name_bytes,
					 .sh_type = SHT_PROGBITS,
					 .sh_addr = HEAP_BASE + i * kernel->bytes,
					 .sh_offset = code_at + i * kernel->bytes,
					 .sh_size = kernel->bytes };
		snprintf(data + names_at + section->sh_name, name_bytes, ".text.kernel%u",
			 (unsigned int)i);
		memcpy(data + section->sh_offset, kernel->code, kernel->bytes);
	}
	return open_module(data, bytes);
}

/* An event with no time happens now, in the capture's process. */
static void add_event(const struct capture *capture, struct gputap_event event)
{
	event.size = sizeof(event);
	event.process = event.kind != GPUTAP_EVENT_WATCHED;
	event.from_ns = event.from_ns ?: now_ns;
	event.to_ns = now_ns;
	event.device = capture->stream.device;
	exit_on_error(gputap_writer_add_event(capture->writer, &event));
}

static struct capture begin_capture(size_t number, size_t host_number)
{
	char path[32], host[32];
	struct gputap_writer_opts opts = { .size = sizeof(opts),
					   .sink = write_to_file,
					   .host = host };
	struct capture capture = { .stream = { .size = sizeof(capture.stream),
					       .device = { DEVICE },
					       .unit = GPUTAP_UNIT_STALL,
					       .layout = GPUTAP_LAYOUT_XE2,
					       .record_bytes = GPUTAP_STALL_RECORD_BYTES,
					       .mode = GPUTAP_MODE_RING,
					       .period_cycles = 1004 } };

	snprintf(path, sizeof(path), "%06zu.data", number);
	snprintf(host, sizeof(host), "node%zu", host_number);
	opts.context = capture.file = fopen(path, "we");
	if (!capture.file)
		err(EXIT_FAILURE, "%s", path);
	exit_on_error(gputap_writer_open(&opts, &capture.writer));
	memcpy(capture.stream.uuid, &number, sizeof(number));
	exit_on_error(gputap_writer_add_stream(capture.writer, &capture.stream));
	add_event(&capture, (struct gputap_event){ .kind = GPUTAP_EVENT_PROCESS,
						   .number = 1000 + number,
						   .text = "job" });
	add_event(&capture, (struct gputap_event){ .kind = GPUTAP_EVENT_LOG_BEGIN });
	return capture;
}

static void end_capture(const struct capture *capture)
{
	add_event(capture, (struct gputap_event){ .kind = GPUTAP_EVENT_LOG_END });
	exit_on_error(gputap_writer_finish(capture->writer));
	gputap_writer_close(capture->writer);
	if (fclose(capture->file))
		err(EXIT_FAILURE, "cannot write a capture");
}

/* Loads @module so that its code begins @offset bytes into the heap, and launches it. */
static void load(struct capture *capture, const struct module *module, uint64_t offset)
{
	struct gputap_event event = { .kind = GPUTAP_EVENT_LOAD,
				      .number = ++capture->module_count,
				      .heap_base = module->address - offset };

	exit_on_error(gputap_writer_add_binary(capture->writer, module->data, module->bytes,
					       event.binary));
	add_event(capture, event);
	add_event(capture, (struct gputap_event){ .kind = GPUTAP_EVENT_FIRST_LAUNCH,
						  .number = event.number });
}

/* A slice with a record for each of @count IPs, @step bytes apart. Each has three stall reasons. */
static void sample(struct capture *capture, uint64_t offset, uint64_t step, size_t count)
{
	uint64_t *records = calloc(count, GPUTAP_STALL_RECORD_BYTES);
	const struct gputap_batch batch = { .size = sizeof(batch),
					    .stream = &capture->stream,
					    .data = records,
					    .records = count,
					    .position = capture->position,
					    .prev_time_ns = now_ns,
					    .time_ns = now_ns + SLICE_NS };
	size_t i;

	if (!records)
		err(EXIT_FAILURE, "cannot make a slice");
	for (i = 0; i < count; i++) {
		const uint64_t random = next_random(&random_state);

		records[i * RECORD_WORDS] = (offset + i * step) / IP_BYTES |
					    (random & FIRST_COUNTS);
		records[i * RECORD_WORDS + 1] = random & SBID_COUNT;
	}
	exit_on_error(gputap_writer_stage(capture->writer, &batch));
	exit_on_error(gputap_writer_commit(capture->writer));
	free(records);
	capture->position += count;
	now_ns += SLICE_NS;
	add_event(capture, (struct gputap_event){ .kind = GPUTAP_EVENT_WATCHED,
						  .from_ns = batch.prev_time_ns });
	add_event(capture, (struct gputap_event){ .kind = GPUTAP_EVENT_BUSY,
						  .from_ns = batch.prev_time_ns,
						  .number = SLICE_NS });
}

/* Each rank has a host of its own, and samples at the same 10,000 instructions. */
static void write_ranks(const struct module *small, size_t count)
{
	const struct module module =
		repeat_kernel(small->kernel,
			      (size_t)RANK_IPS * INSTRUCTION_BYTES / small->kernel->bytes + 1);
	const uint64_t start_ns = now_ns;
	size_t i;

	for (i = 0; i < count; i++) {
		struct capture capture;

		now_ns = start_ns;
		capture = begin_capture(i, i);
		load(&capture, &module, 0);
		sample(&capture, 0, INSTRUCTION_BYTES, RANK_IPS);
		end_capture(&capture);
	}
}

/* One process loads a module, runs it for a slice and unloads it, again and again. */
static void write_reloads(const struct module *module, size_t count)
{
	struct capture capture = begin_capture(0, 0);

	while (count--) {
		load(&capture, module, 0);
		sample(&capture, 0, INSTRUCTION_BYTES, SLICE_IPS);
		add_event(&capture, (struct gputap_event){ .kind = GPUTAP_EVENT_UNLOAD,
							   .number = capture.module_count });
	}
	end_capture(&capture);
}

/* The runs follow each other on one host. Each loads 100 modules, and runs each for a slice. */
static void write_runs(const struct module *module, size_t count)
{
	size_t i, j;

	for (i = 0; i < count; i++) {
		struct capture capture = begin_capture(i, 0);

		for (j = 0; j < 100; j++) {
			load(&capture, module, j * module->code_bytes);
			sample(&capture, j * module->code_bytes, INSTRUCTION_BYTES, SLICE_IPS);
		}
		end_capture(&capture);
	}
}

/* One module has all the kernels, and each has samples at four instructions. */
static void write_kernels(const struct module *small, size_t count)
{
	const struct module module = repeat_kernel(small->kernel, count);
	struct capture capture = begin_capture(0, 0);

	load(&capture, &module, 0);
	sample(&capture, 0, small->kernel->bytes / 4, 4 * count);
	end_capture(&capture);
}

/* As a JIT does, one process keeps adding modules with new code. Each runs for a slice. */
static void write_modules(const struct module *module, size_t count)
{
	char *code = memmem(module->data, module->bytes, module->kernel->code,
			    module->kernel->bytes);
	struct capture capture = begin_capture(0, 0);
	uint32_t i;

	for (i = 0; i < count; i++) {
		/* The last bytes of the first instruction are a constant. */
		memcpy(code + INSTRUCTION_BYTES - sizeof(i), &i, sizeof(i));
		load(&capture, module, i * module->code_bytes);
		sample(&capture, i * module->code_bytes + module->kernel->address - module->address,
		       INSTRUCTION_BYTES, SLICE_IPS);
	}
	end_capture(&capture);
}

static const struct {
	const char *name;
	void (*write)(const struct module *module, size_t count);
} jobs[] = {
	{ "ranks", write_ranks },     { "reloads", write_reloads }, { "runs", write_runs },
	{ "kernels", write_kernels }, { "modules", write_modules },
};

int main(int argc, char **argv)
{
	struct module module;
	size_t i;

	for (i = 0; argc == 4 && i < sizeof(jobs) / sizeof(*jobs); i++) {
		if (strcmp(argv[1], jobs[i].name) != 0)
			continue;
		module = read_module(argv[3]);
		now_ns = gputap_clock_ns() / SLICE_NS * SLICE_NS;
		jobs[i].write(&module, strtoul(argv[2], NULL, 10));
		return EXIT_SUCCESS;
	}
	errx(EXIT_FAILURE, "usage: scale-bench ranks|reloads|runs|kernels|modules COUNT ZEBIN");
}
