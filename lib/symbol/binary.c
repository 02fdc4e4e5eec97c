// SPDX-License-Identifier: MIT
/* Opens a zebin (the ELF file of an Intel GPU) or an archive of them, and owns what is read. */
#include <gelf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/symbol.h"

#define EM_INTEL_GT 205

void binary_note_problem(struct gputap_binary *binary, const char *problem, const char *detail)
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

/* Takes over @elf. A file that is not for an Intel GPU is skipped: an archive holds others too. */
static int add_object(struct gputap_binary *binary, Elf *elf)
{
	const size_t first = vector_count(&binary->kernels);
	struct kernel *kernels;
	struct object *object;
	GElf_Ehdr header; /* a copy, since a member of an archive is not aligned */
	size_t count;
	int err;

	if (gelf_getclass(elf) != ELFCLASS64 || !gelf_getehdr(elf, &header) ||
	    header.e_machine != EM_INTEL_GT) {
		elf_end(elf);
		return 0;
	}
	err = vector_push(&binary->objects, &(struct object){ .elf = elf });
	if (err) {
		elf_end(elf);
		return err;
	}
	object = vector_at(&binary->objects, vector_count(&binary->objects) - 1);
	object->loaded = header.e_type == ET_EXEC;

	err = kernels_read(binary, object);
	count = vector_count(&binary->kernels) - first;
	if (err || !count)
		return err;

	kernels = vector_at(&binary->kernels, first);
	err = kernels_hash(object, kernels, count);
	if (err)
		return err;
	return compile_units_pair(binary, object, kernels, count);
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
	struct gputap_binary *created;
	int err;

	if ((bytes && !data) || !binary)
		return gputap_fail_null();
	if (bytes > GPUTAP_MAX_BINARY_BYTES)
		return gputap_fail(-E2BIG, "it is larger than the limit of %d MiB",
				   GPUTAP_MAX_BINARY_BYTES >> 20);
	created = calloc(1, sizeof(*created));
	if (created)
		created->bytes = malloc(bytes + 1);
	if (!created || !created->bytes) {
		free(created);
		return gputap_fail_memory();
	}

	/* A copy, since relocations are applied in place. */
	if (bytes)
		memcpy(created->bytes, data, bytes);
	/* This terminates any name, even one whose own NUL a damaged relocation overwrote. */
	created->bytes[bytes] = '\0';
	created->length = bytes;
	elf_version(EV_CURRENT);
	err = add_objects(created, bytes);
	if (!err && !vector_count(&created->objects))
		err = gputap_fail(
			-EINVAL,
			"it is not a zebin, the ELF file of an Intel GPU, nor an archive of them; or it is cut");
	if (err) {
		gputap_binary_close(created);
		return err;
	}
	*binary = created;
	return 0;
}

int binary_of_runtime_code(uint64_t address, uint64_t bytes, struct gputap_binary **binary)
{
	struct gputap_binary *created = calloc(1, sizeof(*created));
	struct kernel kernel = { .binary = created };
	int err;

	if (!created)
		return gputap_fail_memory();

	kernel.public = (struct gputap_kernel){
		.size = sizeof(kernel.public),
		.name = "[runtime copy/fill]",
		.address = address,
		.bytes = bytes,
		.loaded = 1,
		.why_no_lines = GPUTAP_NO_LINES_RUNTIME_CODE,
	};
	err = vector_push(&created->kernels, &kernel);
	if (err) {
		gputap_binary_close(created);
		return err;
	}
	*binary = created;
	return 0;
}

int binary_keep_text(struct gputap_binary *binary, const char **text)
{
	void *entry;
	const int result = *text ? map_add(&binary->texts, *text, strlen(*text), 0, &entry) : 0;

	if (*text && result >= 0)
		*text = map_key(entry);
	return MIN(result, 0);
}

/* Kernels of one section follow each other. */
static bool begins_section(const struct gputap_binary *binary, const struct kernel *kernel)
{
	return kernel == vector_items(&binary->kernels) || kernel[-1].section != kernel->section;
}

/* Moves the code of all kernels to @code, and detaches the rest of them from the file. */
static int detach_kernels(struct gputap_binary *binary, char *code)
{
	struct kernel *kernel;
	int err = 0;

	vector_for_each(kernel, &binary->kernels) {
		struct code_section *section = kernel->section;

		if (begins_section(binary, kernel)) {
			section->code = memcpy(code, section->code, section->bytes);
			code += section->bytes;
		}
		kernel->public.code = section->code + kernel->offset;
		gputap_kernel_properties(&kernel->public);
		if (!err)
			err = kernel_detach_lines(kernel);
		if (!err)
			err = binary_keep_text(binary, &section->name);
		if (!err)
			err = binary_keep_text(binary, &kernel->public.name);
	}
	return err;
}

static void close_file(struct gputap_binary *binary)
{
	struct object *object;

	vector_for_each(object, &binary->objects) {
		dwarf_end(object->dwarf);
		elf_end(object->elf);
		object->dwarf = NULL;
		object->elf = NULL;
	}
	elf_end(binary->archive);
	binary->archive = NULL;
	free(binary->bytes);
}

int binary_compact(struct gputap_binary *binary)
{
	const struct kernel *kernel;
	size_t bytes = 0;
	char *code;
	int err;

	vector_for_each(kernel, &binary->kernels)
		if (begins_section(binary, kernel))
			bytes += kernel->section->bytes;
	/* Only sections that overlap have more code than the file has bytes. */
	if (bytes > binary->length)
		return 0;
	code = malloc(bytes + 1);
	if (!code)
		return gputap_fail_memory();
	err = detach_kernels(binary, code);
	close_file(binary);
	binary->bytes = code;
	binary->length = bytes;
	return err;
}

static void close_object(struct object *object)
{
	size_t i;

	for (i = 0; i < object->section_count; i++) {
		vector_free(&object->sections[i].scopes);
		vector_free(&object->sections[i].lines);
		free(object->sections[i].scope_at);
	}
	free(object->sections);
	map_free(&object->properties, NULL);
}

void gputap_binary_close(struct gputap_binary *binary)
{
	struct object *object;

	if (!binary)
		return;

	close_file(binary);
	vector_for_each(object, &binary->objects)
		close_object(object);
	map_free(&binary->texts, NULL);
	map_free(&binary->paths, NULL);
	vector_free(&binary->kernels);
	vector_free(&binary->objects);
	free(binary);
}

const struct gputap_kernel *gputap_binary_kernel(const struct gputap_binary *binary, size_t index)
{
	const struct kernel *kernel = vector_at(&binary->kernels, index);

	return kernel ? &kernel->public : NULL;
}

const void *gputap_binary_data(const struct gputap_binary *binary, size_t *bytes)
{
	*bytes = binary->length;
	return binary->bytes;
}

const char *gputap_binary_problem(const struct gputap_binary *binary)
{
	return *binary->problem ? binary->problem : NULL;
}
