// SPDX-License-Identifier: MIT
/* A file is opened when a log first names it, since it may be gone by the time that it is read. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "record/logs/symbols.h"
#include "trace/log.h"

#define MAX_OPEN_FILES 256
#define CHANGED "it has changed since the program loaded it"

struct file_key {
	const char *path;
	uint64_t stamp;
	uint64_t user;
};

struct symbol_file {
	int fd; /* -1 once libdw has it, or if there is a problem */
	const char *problem;
	Dwfl *session;
	Dwfl_Module *module;
	struct map places; /* from an address to a vector of struct cpu_call */
};

/*
 * A log can name any file. So that of another user gets only what anybody may read, and only from
 * files that this user cannot have made, unless the recorder was asked for stacks.
 */
static bool may_read(const struct file_origin *origin, const struct stat *status)
{
	if (origin->user == geteuid())
		return true;
	if (status->st_uid == origin->user)
		return origin->is_trusted || !origin->user;
	return (status->st_mode & S_IROTH) &&
	       (origin->is_trusted || !status->st_uid || status->st_uid == geteuid());
}

/* Returns the problem, or NULL. To open a device could have effects, so it looks first. */
static const char *open_file(struct symbol_file *file, const struct file_origin *origin,
			     const char *path)
{
	const struct file_key *key = map_key(file);
	const int handle = open(path, O_PATH | O_CLOEXEC);
	const char *problem = NULL;
	struct stat status;
	char link[32];

	if (handle < 0)
		return errno == ENOENT ? "it is gone" : "it cannot be opened";
	snprintf(link, sizeof(link), "/proc/self/fd/%d", handle);
	if (fstat(handle, &status) || !S_ISREG(status.st_mode) ||
	    log_file_stamp(&status) != key->stamp)
		problem = CHANGED;
	else if (!may_read(origin, &status))
		problem = "it is another user's; record as that user";
	else
		file->fd = open(link, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	close(handle);
	return problem || file->fd >= 0 ? problem : "it cannot be opened";
}

int symbol_files_add(struct symbol_files *files, const struct file_origin *origin, const char *path,
		     uint64_t stamp, struct symbol_file **file)
{
	const struct file_key key = { path, stamp, origin->user };
	const int added = map_add(&files->files, &key, sizeof(key), sizeof(**file), file);
	char inside[PATH_MAX];

	if (added <= 0)
		return added;
	(*file)->fd = -1;
	if (files->open_count == MAX_OPEN_FILES) {
		(*file)->problem = "the stacks pass through too many files";
		return 0;
	}
	/* The process may be in a container, or may have ended. */
	snprintf(inside, sizeof(inside), "/proc/%d/root%s", origin->pid, path);
	if (open_file(*file, origin, inside))
		(*file)->problem = open_file(*file, origin, path);
	files->open_count += !(*file)->problem;
	return 0;
}

/* Returns the problem, or NULL. */
static const char *load(struct symbol_file *file)
{
	/* This finds debug data in /usr/lib/debug, and asks no server. */
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = dwfl_build_id_find_debuginfo };
	const struct file_key *key = map_key(file);
	struct stat status;

	if (fstat(file->fd, &status) || log_file_stamp(&status) != key->stamp)
		return CHANGED;
	file->session = dwfl_begin(&callbacks);
	if (file->session)
		file->module = dwfl_report_elf(file->session, key->path, key->path, file->fd, 0,
					       true);
	if (!file->module)
		return "it cannot be read as a program or library";
	file->fd = -1;
	dwfl_report_end(file->session, NULL, NULL);
	return NULL;
}

static int keep_text(struct symbol_files *files, const char **text)
{
	void *entry;
	const int result = map_add(&files->texts, *text, strnlen(*text, GPUTAP_MAX_EVENT_TEXT), 0,
				   &entry);

	if (result < 0)
		return result;
	*text = map_key(entry);
	return 0;
}

static int add_call(struct symbol_files *files, struct cpu_call call, struct vector *calls)
{
	int err = keep_text(files, &call.function);

	if (!err)
		err = keep_text(files, &call.file);
	return err ?: vector_push(calls, &call);
}

/* Some compilers write no table of the units' addresses, which is all that libdw searches. */
static Dwarf_Die *find_unit(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = dwfl_module_addrdie(module, address, bias);

	if (unit && dwarf_haspc(unit, address - *bias) > 0)
		return unit;
	for (unit = NULL; (unit = dwfl_module_nextcu(module, unit, bias));)
		if (dwarf_haspc(unit, address - *bias) > 0)
			break;
	return unit;
}

static const char *function_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));

	return name ?: dwarf_diename(die);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr(die, name, &attribute), &number) ? 0 : number;
}

/* Moves @call to the line at which the function of @inlined was called. */
static void go_to_call_site(Dwarf_Die *unit, Dwarf_Die *inlined, struct cpu_call *call)
{
	const char *source = NULL;
	Dwarf_Files *sources;

	if (!dwarf_getsrcfiles(unit, &sources, NULL))
		source = dwarf_filesrc(sources, number_of(inlined, DW_AT_call_file), NULL, NULL);
	call->file = source ?: call->file;
	call->line = source ? number_of(inlined, DW_AT_call_line) : 0;
}

/* Adds the functions that are inlined at @address, and completes @call for the one that is not. */
static int add_inlined(struct symbol_files *files, Dwarf_Die *unit, uint64_t address,
		       struct cpu_call *call, struct vector *calls)
{
	Dwarf_Line *line = dwarf_getsrc_die(unit, address);
	const char *source = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
	Dwarf_Die *innermost = NULL, *scopes = NULL;
	int number, count = 0, i, err = 0;

	if (source && !dwarf_lineno(line, &number) && number > 0) {
		call->file = source;
		call->line = number;
	}
	if (dwarf_getscopes(unit, address, &innermost) > 0)
		count = dwarf_getscopes_die(innermost, &scopes);
	for (i = 0; !err && i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
		const char *name = function_name(&scopes[i]);

		if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
			continue;
		if (name)
			err = add_call(files, (struct cpu_call){ name, call->file, call->line },
				       calls);
		go_to_call_site(unit, &scopes[i], call);
	}
	/* A symbol has endings such as ".isra.0", but only it has the scope of a static C++ function. */
	if (!err && i < count && strncmp(call->function, "_Z", 2) != 0)
		call->function = function_name(&scopes[i]) ?: call->function;
	free(innermost);
	free(scopes);
	return err;
}

/* A symbol with no size is only the nearest one before the address, as in a stripped file. */
static const char *symbol_at(Dwfl_Module *module, uint64_t address)
{
	GElf_Off offset;
	GElf_Sym symbol;
	const char *name = dwfl_module_addrinfo(module, address, &offset, &symbol, NULL, NULL,
						NULL);

	return name && *name && offset < symbol.st_size ? name : NULL;
}

static int resolve(struct symbol_files *files, const struct symbol_file *file, uint64_t address,
		   struct vector *calls)
{
	const struct file_key *key = map_key(file);
	char place[NAME_MAX + sizeof("+0x") + 2 * sizeof(address)];
	struct cpu_call call = { .function = place, .file = key->path };
	Dwarf_Die *unit = NULL;
	Dwarf_Addr bias;
	int err = 0;

	snprintf(place, sizeof(place), "%.*s+0x%" PRIx64, NAME_MAX, basename(key->path), address);
	if (file->module) {
		call.function = symbol_at(file->module, address) ?: place;
		unit = find_unit(file->module, address, &bias);
	}
	if (unit)
		err = add_inlined(files, unit, address - bias, &call, calls);
	return err ?: add_call(files, call, calls);
}

int symbol_file_find(struct symbol_files *files, struct symbol_file *file, uint64_t address,
		     struct vector *calls)
{
	struct vector *found;
	int result = map_add(&file->places, &address, sizeof(address), sizeof(*found), &found);

	if (!file->module && !file->problem)
		file->problem = load(file);
	if (result > 0)
		result = resolve(files, file, address, found);
	if (result)
		return result;
	return vector_append(calls, vector_items(found), vector_count(found),
			     sizeof(struct cpu_call));
}

const char *symbol_file_problem(const struct symbol_file *file)
{
	return file->problem;
}

static void free_place(void *calls)
{
	vector_free(calls);
}

static void free_file(void *value)
{
	struct symbol_file *file = value;

	if (file->fd >= 0)
		close(file->fd);
	dwfl_end(file->session);
	map_free(&file->places, free_place);
}

void symbol_files_free(struct symbol_files *files)
{
	map_free(&files->files, free_file);
	map_free(&files->texts, NULL);
	files->open_count = 0;
}
