// SPDX-License-Identifier: MIT
/* Opens a zebin, or an archive of them, and owns all that is read from it. */
#include <gelf.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "symbol/symbol.h"

#define EM_INTEL_GT 205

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

/* Takes over @elf. What is not for an Intel GPU is passed over, as an archive holds such too. */
static int add_object(struct gputap_binary *binary, Elf *elf)
{
	const size_t first = buffer_count(&binary->kernels, struct kernel);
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
	err = buffer_append(&binary->objects,
			    &(struct object){ .elf = elf, .loaded = header.e_type == ET_EXEC },
			    sizeof(*object));
	if (err) {
		elf_end(elf);
		return err;
	}
	object = (struct object *)binary->objects.data + buffer_count(&binary->objects, *object) -
		 1;

	err = kernels_read(binary, object);
	count = buffer_count(&binary->kernels, struct kernel) - first;
	if (err || !count)
		return err;

	kernels = (struct kernel *)binary->kernels.data + first;
	err = kernels_hash(object, kernels, count);
	if (err)
		return err;
	return units_pair(binary, object, kernels, count);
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
	made->bytes[bytes] = '\0'; /* ends any name, even one that a damaged relocation overwrote */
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

static void close_object(struct object *object)
{
	size_t i;

	for (i = 0; i < object->section_count; i++) {
		buffer_free(&object->sections[i].scopes);
		free(object->sections[i].scope_at);
	}
	free(object->sections);
	dwarf_end(object->dwarf);
	elf_end(object->elf);
}

void gputap_binary_close(struct gputap_binary *binary)
{
	size_t i;

	if (!binary)
		return;

	for (i = 0; i < buffer_count(&binary->objects, struct object); i++)
		close_object((struct object *)binary->objects.data + i);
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
