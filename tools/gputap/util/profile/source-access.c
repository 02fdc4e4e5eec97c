// SPDX-License-Identifier: MIT
/*
 * Whoever made a capture chose the paths in its debug data, and Intel's compiler stores neither a
 * checksum nor a size by which to know the files again. So a path proves nothing. A file is shown
 * only if it lies in a folder that the user chose, is named as source code is, and could be read
 * without gputap's privileges, both by the user and by the owners of the captures.
 */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdbool.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "util/alloc.h"
#include "util/privacy.h"
#include "util/profile/source-access.h"

#define MAX_SOURCE_BYTES (64 << 20)
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)

static bool has_source_extension(const char *path)
{
	static const char *const extensions[] = {
		"c",	"cc",  "cp",  "cpp", "cxx",   "c++",  "cppm", "ixx",  "h",    "hh",  "hp",
		"hpp",	"hxx", "h++", "inc", "inl",   "ipp",  "tcc",  "tpp",  "txx",  "def", "i",
		"ii",	"cl",  "clh", "ocl", "clcpp", "cm",   "sycl", "cu",   "cuh",  "hip", "ispc",
		"isph", "okl", "f",   "for", "ftn",   "fpp",  "f77",  "f90",  "f95",  "f03", "f08",
		"fi",	"py",  "jl",  "rs",  "ll",    "mlir", "glsl", "hlsl", "comp",
	};
	const char *dot = strrchr(basename(path), '.');
	size_t i;

	for (i = 0; dot && i < ARRAY_SIZE(extensions); i++)
		if (!strcasecmp(dot + 1, extensions[i]))
			return true;
	return false;
}

static bool is_in_group(uid_t user, gid_t group)
{
	const struct passwd *account = getpwuid(user);
	gid_t *groups = xalloc(calloc(NGROUPS_MAX, sizeof(*groups)));
	int count = NGROUPS_MAX, i;
	bool found = false;

	if (account && getgrouplist(account->pw_name, account->pw_gid, groups, &count) >= 0)
		for (i = 0; i < count; i++)
			found |= groups[i] == group;
	free(groups);
	return found;
}

/* Whether the mode lets @user read a file, or enter a folder. */
static bool mode_admits(uid_t user, const struct stat *file)
{
	const mode_t bits = file->st_mode & (S_ISDIR(file->st_mode) ? 0111 : 0444);

	/* The kernel has judged the user who runs gputap. */
	if (user == 0 || user == getuid())
		return true;
	if (user == file->st_uid)
		return bits & S_IRWXU;
	return bits & (is_in_group(user, file->st_gid) ? S_IRWXG : S_IRWXO);
}

/* Returns NULL, or who may not read @file. */
static char *check_other_users(const struct stat *file)
{
	const char *sudo_uid = getuid() ? NULL : getenv("SUDO_UID");
	const uid_t *owner;

	if (sudo_uid && !mode_admits(strtoul(sudo_uid, NULL, 10), file))
		return xstrdup("the user who ran sudo may not read it");
	vector_for_each(owner, privacy_input_owners())
		if (!mode_admits(*owner, file))
			return xasprintf(
				"user %u owns the capture and may not read it; if you trust the capture, use a copy of your own",
				*owner);
	return NULL;
}

/* Opens one name in @folder, as a folder or else as the file. Returns as source_access_open(). */
static int open_step(int folder, const char *name, bool is_folder, char **refusal)
{
	struct stat file;
	int fd = -1;

	/* faccessat() judges by the real user, without the capabilities of gputap's file. */
	if (!faccessat(folder, name, is_folder ? X_OK : R_OK, 0))
		fd = openat(folder, name,
			    OPEN_FLAGS | (is_folder ? O_PATH | O_DIRECTORY : O_RDONLY));
	if (fd < 0 || fstat(fd, &file))
		*refusal = xasprintf("it cannot be read: %m");
	else if (!is_folder && !S_ISREG(file.st_mode))
		*refusal = xstrdup("it is not a regular file");
	else if (!is_folder && file.st_size > MAX_SOURCE_BYTES)
		*refusal = xasprintf("it is larger than %d MiB", MAX_SOURCE_BYTES >> 20);
	else
		*refusal = check_other_users(&file);
	if (!*refusal)
		return fd;
	if (fd >= 0)
		close(fd);
	return -1;
}

/*
 * Takes each step from the root, as any folder on the way can close the file to a user. Follows no
 * link, so that one that was put in since realpath() cannot lead elsewhere.
 */
static int open_stepwise(const char *real_path, char **refusal)
{
	char *names = xstrdup(real_path + 1), *rest = names;
	int fd = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (fd < 0)
		*refusal = xasprintf("it cannot be read: %m");
	while (fd >= 0 && rest) {
		const char *name = strsep(&rest, "/");
		const int parent = fd;

		fd = open_step(parent, name, rest, refusal);
		close(parent);
	}
	free(names);
	return fd;
}

/* The part of @path after @folder, or NULL if it lies elsewhere. Both are real paths. */
static const char *path_within(const char *path, const char *folder)
{
	const size_t length = strcmp(folder, "/") != 0 ? strlen(folder) : 0;

	return !strncmp(path, folder, length) && path[length] == '/' ? path + length + 1 : NULL;
}

int source_access_open(const char *real_path, const char *source_dir, char **refusal)
{
	const char *inner = NULL;
	char folder[PATH_MAX];

	if (source_dir && realpath(source_dir, folder))
		inner = path_within(real_path, folder);
	/* Services and containers start in "/", which is nobody's choice of a project. */
	if (!inner && realpath(".", folder) && strcmp(folder, "/") != 0)
		inner = path_within(real_path, folder);

	if (!has_source_extension(real_path))
		*refusal = xstrdup("it is not named as source code is, such as .cpp, .h or .cl");
	else if (!inner)
		*refusal = xasprintf(
			"it lies outside the working folder%s; if it is yours to show, name its folder with --source-dir",
			source_dir ? " and --source-dir" : "");
	else if (*inner == '.' || strstr(inner, "/."))
		*refusal = xstrdup(
			"it is hidden, or in a hidden folder; name such a folder with --source-dir");
	else
		return open_stepwise(real_path, refusal);
	return -1;
}
