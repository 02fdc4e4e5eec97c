/* SPDX-License-Identifier: MIT */
/* GPU binaries: their kernels, and the source of each instruction. */
#ifndef GPUTAP_SYMBOL_SYMBOL_H
#define GPUTAP_SYMBOL_SYMBOL_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <gputap-capture.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/map.h"
#include "base/util.h"
#include "base/vector.h"

/* The size of a compacted instruction. An IP counts slots of this size. */
#define SLOT_BYTES 8
#define CODE_PREFIX ".text."

/*
 * A section ".text.NAME". It holds the kernel NAME and the functions that only it calls, or else
 * the functions that all kernels share.
 */
struct code_section {
	const char *name; /* without ".text."; NULL for a section that holds no code */
	const char *code;
	uint64_t address; /* 0 unless it is loaded */
	uint64_t bytes; /* without the padding at its end */

	/*
	 * The DWARF compile unit (CU) that describes it, and the address that its start has there.
	 */
	bool has_cu;
	Dwarf_Die cu;
	Dwarf_Addr cu_address;

	/* Made at the first lookup. */
	struct vector scopes, lines; /* see locate.c */
	uint32_t *scope_at; /* for each slot, its innermost scope plus 1 */
	const char *sycl_headers; /* a path that begins with the folder of SYCL's headers */
	size_t sycl_folder_bytes; /* the length of that beginning; 0 if the CU uses none */
};

struct kernel {
	struct gputap_kernel public;
	struct gputap_binary *binary;
	struct code_section *section; /* NULL for the runtime's own code */
	uint64_t offset; /* in the section: 0, except for a shared function */
	size_t object_index; /* in the binary */
};

/* One ELF file, of the several that an archive has. */
struct object {
	Elf *elf;
	Dwarf *dwarf;
	bool loaded;
	struct code_section *sections; /* one for each ELF section, by its index */
	size_t section_count;
	const char
		*info; /* the section .ze_info; NULL if there is none, and once it has been read */
	size_t info_bytes;
	struct map
		properties; /* from the name of a kernel to its struct gputap_kernel_properties */
};

struct gputap_binary {
	/* The file, with its debug data relocated; doing that twice is harmless. Or only its code. */
	char *bytes;
	size_t length;
	Elf *archive;
	struct map texts; /* after binary_compact(), a set of the names that were in the file */
	struct vector objects; /* struct object */
	struct vector kernels; /* struct kernel */
	struct map paths; /* from the address of a name in a line table to the path to show */
	char problem[GPUTAP_MESSAGE_BYTES];
};

static inline struct kernel *to_kernel(const struct gputap_kernel *kernel)
{
	return container_of(kernel, struct kernel, public);
}

/* Kernels call such a function, and no program launches it. */
static inline bool is_shared_function(const struct gputap_kernel *kernel)
{
	return to_kernel(kernel)->offset;
}

/*
 * binary.c. A binary with one loaded kernel, "[runtime copy/fill]", which stands for all the code
 * that the runtime itself keeps in @bytes from @address. It has no code and no lines, and every
 * such kernel has the same identity. Close it with gputap_binary_close().
 */
int binary_of_runtime_code(uint64_t address, uint64_t bytes, struct gputap_binary **binary);

/*
 * Reads now what would be read on demand, and frees the file and the state of libelf and libdw, which
 * take most of the memory. Call it before any kernel is handed out. gputap_binary_data() is then of no
 * use. After a failure, the binary can only be closed.
 */
int binary_compact(struct gputap_binary *binary);
/* Replaces *@text, unless it is NULL, with a copy in `texts`. */
int binary_keep_text(struct gputap_binary *binary, const char **text);

/* Sets what gputap_binary_problem() returns, unless a problem was noted before. */
void binary_note_problem(struct gputap_binary *binary, const char *problem, const char *detail);

/* "" if it has none, or @header cannot be read. */
const char *section_name(Elf *elf, Elf_Scn *section, GElf_Shdr *header);

/* kernels.c. Fill in the sections of @object, and append its kernels to those of @binary. */
int kernels_read(struct gputap_binary *binary, struct object *object);

/* code-hash.c. Set identity and module in each of @count kernels, which are all of @object. */
int kernels_hash(struct object *object, struct kernel *kernels, size_t count);

/* A place in .debug_info that holds an address in a section of code. */
struct code_reference {
	uint64_t offset; /* first, for vector_count_below() */
	const char *section; /* its name, without ".text." */
};

struct debug_relocations {
	bool applied; /* so every section of code begins at address 0 in the debug data */
	const char *damaged; /* NULL, or the name of a damaged section of relocations */
	struct vector references; /* by rising offset; the caller frees it */
};

/* debug-relocate.c. Relocate the debug sections in place. @result must be zeroed. */
int debug_relocate(const struct object *object, struct debug_relocations *result);

/* compile-units.c. Find the compile unit of each kernel's section, and set has_lines. */
int compile_units_pair(struct gputap_binary *binary, struct object *object, struct kernel *kernels,
		       size_t count);

enum key_form {
	KEY_FULL,
	KEY_SHORT /* leaves out the parts that compilers spell in several ways */
};

/*
 * name-key.c. The symbol of a SYCL or OpenMP kernel, and the name and line that debug data has for
 * it, give equal keys. *@key is to free(), or NULL for a name of another kind.
 */
int key_of_symbol(const char *name, enum key_form form, char **key);
int key_of_function(const char *name, unsigned long line, enum key_form form, char **key);

/* locate.c. These give NULL and 0 if the DIE lacks the attribute. */
Dwarf_Word die_number(Dwarf_Die *die, unsigned int name);
const char *function_linkage_name(Dwarf_Die *function);
/* For binary_compact(): makes the lookups in @kernel independent of the debug data. */
int kernel_detach_lines(struct kernel *kernel);
/* Whether one of @count rows, which libdw has sorted, gives a line to an address of the kernel. */
bool kernel_has_line(const struct kernel *kernel, Dwarf_Lines *rows, size_t count);

/*
 * source-path.c. The path to show for a file of the line table. It lives as long as the binary.
 * NULL if @raw is, or if memory runs out, which is noted as a problem.
 */
const char *source_path(struct kernel *kernel, const char *raw);
/* Set sycl_headers and sycl_folder_bytes of the kernel's section. */
void find_sycl_headers(struct kernel *kernel, Dwarf_Files *files, size_t count);

#endif /* GPUTAP_SYMBOL_SYMBOL_H */
