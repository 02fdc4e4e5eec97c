// SPDX-License-Identifier: MIT
/*
 * Hashes a kernel's instructions, so that equal code can be recognised in another build. Two things
 * are left out: the addresses that the runtime patches in when it loads the kernel, and the
 * compiler's own hash of its input and options, which -g changes.
 */
#include <endian.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "symbol/encoding.h"
#include "symbol/relocation.h"
#include "symbol/symbol.h"

/* Further fields of an instruction's two 64-bit words. */
#define FIRST_DESTINATION_INDIRECT (1ULL << 35)
#define FIRST_SOURCE_IMMEDIATE (1ULL << 46)
#define FIRST_DESTINATION_GENERAL (1ULL << 50) /* clear for an architecture register */
#define FIRST_DESTINATION_NUMBER (0xffULL << 56) /* the architecture register 0 is null */
#define SECOND_CONDITION (0xfULL << 28)
#define OPCODE_MOV 0x61

#define IMMEDIATE_BYTES 4

/*
 * "mov null, IMMEDIATE" that sets no flag. It has no effect, so the compiler keeps its hash there.
 */
static bool is_move_to_null(uint64_t first, uint64_t second)
{
	const uint64_t fields = FIRST_OPCODE | FIRST_DESTINATION_INDIRECT | FIRST_SOURCE_IMMEDIATE |
				FIRST_DESTINATION_GENERAL | FIRST_DESTINATION_NUMBER;

	return (first & fields) == (OPCODE_MOV | FIRST_SOURCE_IMMEDIATE) &&
	       !(second & SECOND_CONDITION);
}

static void clear_compiler_hash(char *code, size_t bytes)
{
	size_t at = 0;

	while (at + INSTRUCTION_BYTES <= bytes) {
		const uint64_t first = read_word(code + at);

		if (first & FIRST_COMPACTED) {
			at += SLOT_BYTES;
			continue;
		}
		if (is_move_to_null(first, read_word(code + at + SLOT_BYTES)))
			memset(code + at + INSTRUCTION_BYTES - IMMEDIATE_BYTES, 0, IMMEDIATE_BYTES);
		at += INSTRUCTION_BYTES;
	}
}

/* Puts a hash of each symbol's name in place of its address. @copies are by section index. */
static void replace_addresses(const struct object *object, char **copies)
{
	struct relocation_reader reader;
	struct relocation relocation;
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(object->elf, section))) {
		if (!gelf_getshdr(section, &header) ||
		    (header.sh_type != SHT_REL && header.sh_type != SHT_RELA) ||
		    header.sh_info >= object->section_count || !copies[header.sh_info])
			continue;
		relocation_reader_init(&reader, object->elf, section,
				       object->sections[header.sh_info].bytes);
		while (relocation_next(&reader, &relocation))
			relocation_write(&relocation, copies[header.sh_info],
					 XXH3_64bits(relocation.name, strlen(relocation.name)) +
						 relocation.addend);
	}
}

static int copy_sections(const struct object *object, char **copies)
{
	size_t i;

	for (i = 0; i < object->section_count; i++) {
		const struct code_section *section = &object->sections[i];

		if (!section->name)
			continue;
		copies[i] = malloc(section->bytes);
		if (!copies[i])
			return gputap_fail_memory();
		memcpy(copies[i], section->code, section->bytes);
		clear_compiler_hash(copies[i], section->bytes);
	}
	return 0;
}

static void hash_copies(const struct object *object, char *const *copies, struct kernel *kernels,
			size_t count)
{
	uint64_t module = 0;
	size_t i;

	for (i = 0; i < count; i++) {
		struct gputap_kernel *kernel = &kernels[i].public;
		const char *code = copies[kernels[i].section - object->sections] +
				   kernels[i].offset;

		kernel->identity =
			XXH3_64bits_withSeed(code, kernel->bytes,
					     XXH3_64bits(kernel->name, strlen(kernel->name)));
		/* A sum, as the order of the kernels differs from build to build. */
		module += kernel->identity;
	}
	for (i = 0; i < count; i++)
		kernels[i].public.module = module >> 32;
}

int kernels_hash(struct object *object, struct kernel *kernels, size_t count)
{
	char **copies = calloc(object->section_count, sizeof(*copies));
	size_t i;
	int err;

	if (!copies)
		return gputap_fail_memory();

	err = copy_sections(object, copies);
	if (!err) {
		replace_addresses(object, copies);
		hash_copies(object, copies, kernels, count);
	}
	for (i = 0; i < object->section_count; i++)
		free(copies[i]);
	free(copies);
	return err;
}
