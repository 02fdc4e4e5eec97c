// SPDX-License-Identifier: MIT
/* The kernels of a zebin, or of an archive of them. */
#include <gelf.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "symbol/symbol.h"

#define EM_INTEL_GT 205
#define CODE_PREFIX ".text."
#define COMPAT_NOTES ".note.intelgt.compat"
#define NOTE_IP_VERSION 6

void binary_degrade(struct gputap_binary *binary, const char *problem, const char *detail)
{
	if (!*binary->problem)
		snprintf(binary->problem, sizeof(binary->problem), "%s%s%s", problem,
			 detail ? ": " : "", detail ?: "");
}

const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header)
{
	size_t names;

	if (!gelf_getshdr(section, header) || elf_getshdrstrndx(elf, &names))
		return "";
	return elf_strptr(elf, names, header->sh_name) ?: "";
}

/* The notes are 4 bytes apart whatever alignment the section claims, which misleads libelf. */
static uint32_t read_version(Elf_Scn *section)
{
	const Elf_Data *data = elf_rawdata(section, NULL);
	uint32_t version = 0;
	Elf64_Nhdr note;
	size_t at;

	for (at = 0; data && data->d_buf && at + sizeof(note) <= data->d_size;
	     at += roundup((size_t)note.n_descsz, 4)) {
		memcpy(&note, (char *)data->d_buf + at, sizeof(note));
		at += sizeof(note) + roundup((size_t)note.n_namesz, 4);
		if (note.n_type == NOTE_IP_VERSION && at + sizeof(version) <= data->d_size)
			memcpy(&version, (char *)data->d_buf + at, sizeof(version));
	}
	return (version >> 22) * 100 + (version >> 14 & 0xff);
}

/* What is needed of an object's sections to make kernels of its symbols. */
struct survey {
	Elf *elf;
	bool loaded;
	uint32_t version;
	Elf_Scn *symbols;
	size_t count;
	size_t *places; /* for each section of code its place among those plus 1, else 0 */
};

static int take_survey(struct survey *survey)
{
	Elf_Scn *section = NULL;
	size_t code = 0;
	GElf_Shdr header;

	if (elf_getshdrnum(survey->elf, &survey->count))
		survey->count = 0;
	survey->places = calloc(survey->count + 1, sizeof(*survey->places));
	if (!survey->places)
		return gputap_fail_memory();

	while (survey->count && (section = elf_nextscn(survey->elf, section))) {
		const char *name = section_name(survey->elf, section, &header);

		if (!strncmp(name, CODE_PREFIX, strlen(CODE_PREFIX)))
			survey->places[elf_ndxscn(section)] = ++code;
		else if (!strcmp(name, COMPAT_NOTES))
			survey->version = read_version(section);
		else if (*name && header.sh_type == SHT_SYMTAB)
			survey->symbols = section;
	}
	return 0;
}

/* A kernel is the function that its section is named after. The rest are labels within it. */
static int add_kernel(struct gputap_binary *binary, struct survey *survey, const GElf_Sym *symbol,
		      const char *name)
{
	struct kernel kernel = { .binary = binary };
	Elf_Scn *section;
	GElf_Shdr header;
	Elf_Data *code;

	if (GELF_ST_TYPE(symbol->st_info) != STT_FUNC || !symbol->st_size || !name ||
	    symbol->st_shndx >= survey->count || !survey->places[symbol->st_shndx])
		return 0;
	section = elf_getscn(survey->elf, symbol->st_shndx);
	if (strcmp(section_name(survey->elf, section, &header) + strlen(CODE_PREFIX), name) != 0)
		return 0;
	code = elf_rawdata(section, NULL);
	if (!code || !code->d_buf || code->d_size < symbol->st_size) {
		binary_degrade(binary, "the code of a kernel is cut", name);
		return 0;
	}

	kernel.public = (struct gputap_kernel){
		.size = sizeof(kernel.public),
		.name = name,
		.address = symbol->st_value,
		.bytes = symbol->st_size,
		.code = code->d_buf,
		.graphics_version = survey->version,
		.loaded = survey->loaded,
		.why_no_lines = GPUTAP_NO_LINES_NO_DEBUG_DATA,
	};
	kernel.code_hash = XXH3_64bits(code->d_buf, symbol->st_size);
	kernel.section = survey->places[symbol->st_shndx] - 1;
	survey->places[symbol->st_shndx] = 0;
	return buffer_append(&binary->kernels, &kernel, sizeof(kernel));
}

static int add_kernels(struct gputap_binary *binary, struct survey *survey)
{
	Elf_Data *table = survey->symbols ? elf_getdata(survey->symbols, NULL) : NULL;
	GElf_Shdr header;
	GElf_Sym symbol;
	int i, err = 0;

	if (!table || !gelf_getshdr(survey->symbols, &header)) {
		binary_degrade(binary, "it has no symbol table, or is cut", NULL);
		return 0;
	}
	for (i = 0; !err && gelf_getsym(table, i, &symbol); i++)
		err = add_kernel(binary, survey, &symbol,
				 elf_strptr(survey->elf, header.sh_link, symbol.st_name));
	return err;
}

/* Takes over @elf. What is not for an Intel GPU is passed over, as an archive holds such too. */
static int add_object(struct gputap_binary *binary, Elf *elf)
{
	const size_t first = buffer_count(&binary->kernels, struct kernel);
	struct survey survey = { .elf = elf };
	struct object object = { .elf = elf };
	GElf_Ehdr header; /* a copy, since a member of an archive is not aligned */
	size_t count;
	int err;

	if (gelf_getclass(elf) != ELFCLASS64 || !gelf_getehdr(elf, &header) ||
	    header.e_machine != EM_INTEL_GT) {
		elf_end(elf);
		return 0;
	}
	survey.loaded = header.e_type != ET_REL;
	err = buffer_reserve(&binary->objects, binary->objects.bytes + sizeof(object)) ?:
		      take_survey(&survey);
	err = err ?: add_kernels(binary, &survey);
	free(survey.places);
	if (err) {
		elf_end(elf);
		return err;
	}
	count = buffer_count(&binary->kernels, struct kernel) - first;
	if (count)
		units_attach(binary, &object, (struct kernel *)binary->kernels.data + first, count);
	return buffer_append(&binary->objects, &object, sizeof(object));
}

static int add_objects(struct gputap_binary *binary, size_t bytes)
{
	Elf *top = elf_memory(binary->bytes, bytes), *member;
	Elf_Cmd command = ELF_C_READ_MMAP;
	int err = 0;

	if (elf_kind(top) != ELF_K_AR)
		return add_object(binary, top);

	binary->archive = top;
	while (!err && (member = elf_begin(-1, command, top))) {
		command = elf_next(member);
		err = add_object(binary, member);
	}
	return err;
}

int gputap_binary_open(const void *data, size_t bytes, struct gputap_binary **binary)
{
	struct gputap_binary *made;
	int err;

	if ((bytes && !data) || !binary)
		return gputap_fail_null();
	if (bytes > GPUTAP_MAX_BINARY_BYTES)
		return gputap_fail(-E2BIG, "it is larger than the limit of %d MiB",
				   GPUTAP_MAX_BINARY_BYTES >> 20);
	made = calloc(1, sizeof(*made));
	if (made)
		made->bytes = malloc(bytes + 1);
	if (!made || !made->bytes) {
		free(made);
		return gputap_fail_memory();
	}

	/* A copy, since relocations are applied in place. */
	if (bytes)
		memcpy(made->bytes, data, bytes);
	made->length = bytes;
	elf_version(EV_CURRENT);
	err = add_objects(made, bytes);
	if (!err && !made->objects.bytes)
		err = gputap_fail(
			-EINVAL,
			"it is not a zebin, the ELF file of an Intel GPU, nor an archive of them; or it is cut");
	if (err) {
		gputap_binary_close(made);
		return err;
	}
	*binary = made;
	return 0;
}

int binary_of_runtime_code(uint64_t address, uint64_t bytes, struct gputap_binary **binary)
{
	struct gputap_binary *made = calloc(1, sizeof(*made));
	struct kernel kernel = { .binary = made };
	int err;

	if (!made)
		return gputap_fail_memory();

	kernel.public = (struct gputap_kernel){
		.size = sizeof(kernel.public),
		.name = "[runtime copy/fill]",
		.address = address,
		.bytes = bytes,
		.loaded = 1,
		.why_no_lines = GPUTAP_NO_LINES_RUNTIME_CODE,
	};
	err = buffer_append(&made->kernels, &kernel, sizeof(kernel));
	if (err) {
		gputap_binary_close(made);
		return err;
	}
	*binary = made;
	return 0;
}

void gputap_binary_close(struct gputap_binary *binary)
{
	struct object *objects;
	struct kernel *kernels;
	size_t i;

	if (!binary)
		return;

	kernels = binary->kernels.data;
	for (i = 0; i < buffer_count(&binary->kernels, *kernels); i++) {
		buffer_free(&kernels[i].scopes);
		free(kernels[i].scope_at);
	}
	objects = binary->objects.data;
	for (i = 0; i < buffer_count(&binary->objects, *objects); i++) {
		dwarf_end(objects[i].dwarf);
		elf_end(objects[i].elf);
	}
	elf_end(binary->archive);
	tdestroy(binary->paths, free);
	buffer_free(&binary->kernels);
	buffer_free(&binary->objects);
	free(binary->bytes);
	free(binary);
}

const struct gputap_kernel *gputap_binary_kernel(const struct gputap_binary *binary, size_t index)
{
	const struct kernel *kernels = binary->kernels.data;

	return index < buffer_count(&binary->kernels, *kernels) ? &kernels[index].public : NULL;
}

const char *gputap_binary_problem(const struct gputap_binary *binary)
{
	return *binary->problem ? binary->problem : NULL;
}
