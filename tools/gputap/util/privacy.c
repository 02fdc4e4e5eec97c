// SPDX-License-Identifier: MIT
/* Works out who may read all the inputs, and closes the output to everyone else. */
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "util/message.h"
#include "util/privacy.h"

#define ACL_ATTRIBUTE "system.posix_acl_access"
/* From a mode's bits for others to those for the group. */
#define GROUP_SHIFT 3

static struct {
	mode_t mode; /* the bits that all of them have */
	gid_t group;
	bool any;
	bool groups_differ;
	struct vector owners;
} inputs = { .mode = ACCESSPERMS };

/* The most that standard output may have; 0 if it is left alone. */
static mode_t output_mode;

mode_t privacy_allowed_mode(int fd, mode_t mode)
{
	const mode_t everyone = inputs.mode & inputs.mode >> GROUP_SHIFT & S_IRWXO;
	struct stat file;

	/* The bits for the group hold only if they mean the same people in all the files. */
	if (!inputs.groups_differ && !fstat(fd, &file) && file.st_gid == inputs.group &&
	    fgetxattr(fd, ACL_ATTRIBUTE, NULL, 0) <= 0)
		return mode & (S_IRWXU | inputs.mode);
	return mode & (S_IRWXU | everyone << GROUP_SHIFT | everyone);
}

static void restrict_output(void)
{
	struct stat file;
	mode_t mode;

	if (!output_mode || fstat(STDOUT_FILENO, &file) || !S_ISREG(file.st_mode))
		return;
	mode = privacy_allowed_mode(STDOUT_FILENO, file.st_mode & (output_mode | S_IRWXU));
	/* The shell made the file, so it is changed only if that keeps somebody from reading it. */
	if (!(file.st_mode & ~mode & (S_IRGRP | S_IROTH)))
		return;
	if (fchmod(STDOUT_FILENO, mode)) {
		print_warning(
			"others can read the file on standard output, and its mode cannot be changed: %m; write private data to a file of your own");
		output_mode = 0;
	} else if (file.st_size) {
		/* It may be a log that others expect to read. */
		print_notice(
			"the file on standard output gets private data, so its mode is now %04o",
			mode);
	}
}

/* A pipe does not tell where its data is from, and a mode does not tell whom an ACL shuts out. */
static void add_file(const struct stat *file, bool has_acl)
{
	inputs.mode &= S_ISREG(file->st_mode) && !has_acl ? file->st_mode : 0;
	inputs.groups_differ |= inputs.any && inputs.group != file->st_gid;
	inputs.group = file->st_gid;
	inputs.any = true;
	restrict_output();
}

static void add_owner(uid_t owner)
{
	const uid_t *known;

	vector_for_each(known, &inputs.owners)
		if (*known == owner)
			return;
	xalloc_check(vector_push(&inputs.owners, &owner));
}

void privacy_add_input(const char *path)
{
	const bool is_dash = !strcmp(path, "-");
	struct stat file;
	ssize_t acl_bytes;

	/* A file that is not there gives no data, and its reader says so. */
	if (is_dash ? fstat(STDIN_FILENO, &file) : stat(path, &file))
		return;
	acl_bytes = is_dash ? fgetxattr(STDIN_FILENO, ACL_ATTRIBUTE, NULL, 0) :
			      getxattr(path, ACL_ATTRIBUTE, NULL, 0);
	add_owner(file.st_uid);
	add_file(&file, acl_bytes > 0);
}

void privacy_add_quoted_file(int fd)
{
	struct stat file = {};

	/* If this fails, the file counts as private. */
	fstat(fd, &file);
	add_file(&file, fgetxattr(fd, ACL_ATTRIBUTE, NULL, 0) > 0);
}

const struct vector *privacy_input_owners(void)
{
	return &inputs.owners;
}

void privacy_guard_standard_output(mode_t mode)
{
	output_mode = mode;
	restrict_output();
}
