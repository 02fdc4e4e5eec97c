// SPDX-License-Identifier: MIT
/* Finds the kernels of one ELF file. Sections name them, so they need no symbol table. */
#include <stdlib.h>
#include <string.h>

#include "symbol/symbol.h"

/* The compiler's dummy kernel, which never runs. The functions that kernels share follow it. */
#define SHARED_FUNCTIONS "Intel_Symbol_Table_Void_Program"
#define COMPAT_NOTES ".note.intelgt.compat"
#define KERNEL_INFO ".ze_info"
#define NOTE_CORE_FAMILY 2
#define NOTE_IP_VERSION 6

struct function {
	struct code_section *section;
	uint64_t offset;
	const char *name;
};

struct kernel_reader {
	struct gputap_binary *binary;
	struct object *object;
	uint32_t graphics_version;
	Elf_Scn *symbols;
	struct vector shared; /* of struct function */
};

/* Takes a GFXCORE_FAMILY of Intel's runtime, and gives the first graphics version that it has. */
static uint32_t version_of_family(uint32_t family)
{
	switch (family) {
	case 0xc08:
		return 1260;
	case 0xc09:
		return 2000;
	case 0x1e00:
		return 3000;
	case 0x2300:
		return 3500;
	default:
		return 0;
	}
}

/*
 * The notes are 4 bytes apart whatever alignment the section claims, which misleads libelf.
 * oneDNN's kernels have no IP version, only a family.
 */
static uint32_t read_graphics_version(Elf_Scn *section)
{
	const Elf_Data *data = elf_rawdata(section, NULL);
	uint32_t version = 0, family = 0;
	Elf64_Nhdr note;
	size_t at;

	for (at = 0; data && data->d_buf && at + sizeof(note) <= data->d_size;
	     at += roundup((size_t)note.n_descsz, 4)) {
		memcpy(&note, (char *)data->d_buf + at, sizeof(note));
		at += sizeof(note) + roundup((size_t)note.n_namesz, 4);
		if (at + sizeof(uint32_t) > data->d_size)
			break;
		if (note.n_type == NOTE_IP_VERSION)
			memcpy(&version, (char *)data->d_buf + at, sizeof(version));
		else if (note.n_type == NOTE_CORE_FAMILY)
			memcpy(&family, (char *)data->d_buf + at, sizeof(family));
	}
	if (!version)
		return version_of_family(family);
	return (version >> 22) * 100 + (version >> 14 & 0xff);
}

static void read_code_section(struct kernel_reader *reader, Elf_Scn *section,
			      const GElf_Shdr *header, const char *name)
{
	const Elf_Data *data = elf_rawdata(section, NULL);

	if (!header->sh_size)
		return;
	if (!data || !data->d_buf) {
		binary_note_problem(reader->binary, "the code of a kernel is cut", name);
		return;
	}
	reader->object->sections[elf_ndxscn(section)] = (struct code_section){
		.name = name,
		.code = data->d_buf,
		.address = reader->object->loaded ? header->sh_addr : 0,
		.bytes = data->d_size,
	};
}

static void find_info(struct object *object, Elf_Scn *section)
{
	const Elf_Data *data = elf_rawdata(section, NULL);

	object->info = data ? data->d_buf : NULL;
	object->info_bytes = data ? data->d_size : 0;
}

static int read_sections(struct kernel_reader *reader)
{
	struct object *object = reader->object;
	size_t count, file_bytes = 0, i;
	GElf_Shdr header;

	if (elf_getshdrnum(object->elf, &count) || !count) {
		binary_note_problem(reader->binary, "it has no sections, or is cut", NULL);
		return 0;
	}
	object->sections = calloc(count, sizeof(*object->sections));
	if (!object->sections)
		return gputap_fail_memory();
	object->section_count = count;

	elf_rawfile(object->elf, &file_bytes);
	for (i = 1; i < count; i++) {
		Elf_Scn *section = elf_getscn(object->elf, i);
		const char *name = section_name(object->elf, section, &header);

		if (!*name || (header.sh_type != SHT_NOBITS &&
			       (header.sh_offset > file_bytes ||
				header.sh_size > file_bytes - header.sh_offset)))
			binary_note_problem(reader->binary,
					    "it is cut, or its sections are damaged", NULL);
		else if (!strncmp(name, CODE_PREFIX, strlen(CODE_PREFIX)))
			read_code_section(reader, section, &header, name + strlen(CODE_PREFIX));
		else if (!strcmp(name, COMPAT_NOTES))
			reader->graphics_version = read_graphics_version(section);
		else if (!strcmp(name, KERNEL_INFO))
			find_info(object, section);
		else if (header.sh_type == SHT_SYMTAB)
			reader->symbols = section;
	}
	return 0;
}

static bool holds_shared_functions(const struct code_section *section)
{
	return !strcmp(section->name, SHARED_FUNCTIONS);
}

/* @ends has, for each section, the end of the last function that was seen in it. */
static int read_function(struct kernel_reader *reader, const GElf_Sym *symbol, const char *name,
			 uint64_t *ends)
{
	struct function function = { .name = name };

	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_size ||
	    symbol->st_shndx >= reader->object->section_count)
		return 0;
	function.section = &reader->object->sections[symbol->st_shndx];
	if (!function.section->name)
		return 0;

	function.offset = symbol->st_value - function.section->address;
	if (!name || function.offset > function.section->bytes ||
	    symbol->st_size > function.section->bytes - function.offset) {
		binary_note_problem(reader->binary, "a symbol is damaged", name);
		return 0;
	}
	ends[symbol->st_shndx] = MAX(ends[symbol->st_shndx], function.offset + symbol->st_size);

	if (!holds_shared_functions(function.section) || !strcmp(name, SHARED_FUNCTIONS))
		return 0;
	return vector_push(&reader->shared, &function);
}

/* Padding is zeros, but an instruction can end in zeros too. So trim only past the last symbol. */
static void drop_padding(struct code_section *section, uint64_t last_function_end)
{
	uint64_t end = section->bytes;

	if (!last_function_end)
		return;
	while (end > last_function_end && !section->code[end - 1])
		end--;
	if (end > last_function_end)
		end = MIN(roundup(end, SLOT_BYTES), section->bytes);
	section->bytes = end;
}

static int read_symbols(struct kernel_reader *reader)
{
	Elf_Data *table = elf_getdata(reader->symbols, NULL);
	struct object *object = reader->object;
	GElf_Shdr header;
	GElf_Sym symbol;
	uint64_t *ends;
	int err = 0;
	size_t i;

	if (!table || !gelf_getshdr(reader->symbols, &header)) {
		binary_note_problem(reader->binary, "its symbol table is damaged", NULL);
		return 0;
	}
	ends = calloc(object->section_count, sizeof(*ends));
	if (!ends)
		return gputap_fail_memory();

	for (i = 0; !err && gelf_getsym(table, (int)i, &symbol); i++)
		err = read_function(reader, &symbol,
				    elf_strptr(object->elf, header.sh_link, symbol.st_name), ends);
	for (i = 0; i < object->section_count; i++)
		drop_padding(&object->sections[i], ends[i]);
	free(ends);
	return err;
}

static int add_kernel(struct kernel_reader *reader, const struct function *function, uint64_t end)
{
	struct kernel kernel = {
		.binary = reader->binary,
		.section = function->section,
		.offset = function->offset,
		.object_index = vector_count(&reader->binary->objects) - 1,
	};

	kernel.public = (struct gputap_kernel){
		.size = sizeof(kernel.public),
		.name = function->name,
		.address = reader->object->loaded ? kernel.section->address + kernel.offset : 0,
		.bytes = end - kernel.offset,
		.code = kernel.section->code + kernel.offset,
		.graphics_version = reader->graphics_version,
		.loaded = reader->object->loaded,
		.why_no_lines = GPUTAP_NO_LINES_NO_DEBUG_DATA,
	};
	return vector_push(&reader->binary->kernels, &kernel);
}

static int add_kernels(struct kernel_reader *reader)
{
	int err = 0;
	size_t i;

	for (i = 0; !err && i < reader->object->section_count; i++) {
		struct code_section *section = &reader->object->sections[i];
		const struct function whole = { .section = section, .name = section->name };

		if (section->name && !holds_shared_functions(section))
			err = add_kernel(reader, &whole, section->bytes);
	}
	return err;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	if (a->section != b->section)
		return ORDER(a->section, b->section);
	if (a->offset != b->offset)
		return ORDER(a->offset, b->offset);
	return strcmp(a->name, b->name);
}

/*
 * A shared function extends to the next one, since subroutines with no symbol may follow it. Of
 * several names for one address, the last in sort order is kept.
 */
static int add_shared_functions(struct kernel_reader *reader)
{
	const size_t count = vector_count(&reader->shared);
	const struct function *functions = vector_items(&reader->shared);
	int err = 0;
	size_t i;

	vector_sort(&reader->shared, compare_functions);
	for (i = 0; !err && i < count; i++) {
		uint64_t end = functions[i].section->bytes;

		if (i + 1 < count && functions[i + 1].section == functions[i].section)
			end = functions[i + 1].offset;
		if (end > functions[i].offset)
			err = add_kernel(reader, &functions[i], end);
	}
	return err;
}

int kernels_read(struct gputap_binary *binary, struct object *object)
{
	struct kernel_reader reader = { .binary = binary, .object = object };
	int err = read_sections(&reader);

	if (!err && reader.symbols)
		err = read_symbols(&reader);
	if (!err)
		err = add_kernels(&reader);
	if (!err)
		err = add_shared_functions(&reader);
	vector_free(&reader.shared);
	return err;
}
