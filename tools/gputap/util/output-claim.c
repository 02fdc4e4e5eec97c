// SPDX-License-Identifier: MIT
/*
 * Tells a file of an earlier run, which may be replaced, from one of this run. Two signs are used,
 * because NFS may lack extended attributes, and Lustre may lack locks across hosts:
 *
 * - A writer holds a read lock on its file until it exits, which is after its program has.
 * - A rank of a parallel job notes its number in an attribute, and leaves other ranks' files alone.
 *   That also protects a rank that has ended before another begins.
 *
 * Looking at a name and taking it are one step, under a lock file that is made with O_EXCL.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/util.h"
#include "util/output-name.h"
#include "util/message.h"
#include "util/output-claim.h"

#define RANK_ATTRIBUTE "user.gputap.rank"
#define MAX_RANK_DIGITS 10
/* Past the end of any file, since a lock keeps writers out on SMB. */
#define LOCKED_BYTE ((off_t)1 << 62)
/* The wait for the lock file is short, since nobody reads the GPUs meanwhile. */
#define LOCK_TRIES 50
#define LOCK_PAUSE_US 1000
/* A lock file of this age was left by a process that was killed. */
#define STALE_LOCK_SECONDS 60
#define NAME_IS_TAKEN 1

/* This process's rank as its launcher gives it, or NULL. */
static const char *own_rank(void)
{
	static const char *const variables[] = { "PMIX_RANK", "PMI_RANK", "OMPI_COMM_WORLD_RANK",
						 "PALS_RANKID", "SLURM_PROCID" };
	size_t i;

	for (i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *rank = getenv(variables[i]) ?: "";
		const size_t digits = strspn(rank, "0123456789");

		if (digits && digits <= MAX_RANK_DIGITS && !rank[digits])
			return rank;
	}
	return NULL;
}

static bool is_of_another_rank(const char *path)
{
	char rank[MAX_RANK_DIGITS + 1] = "";

	return own_rank() && getxattr(path, RANK_ATTRIBUTE, rank, MAX_RANK_DIGITS) > 0 &&
	       strcmp(rank, own_rank()) != 0;
}

/* Returns the open file, or -1. */
static int lock_command(const char *path, int command, struct flock *lock)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);

	lock->l_start = LOCKED_BYTE;
	lock->l_len = 1;
	if (fd < 0 || !fcntl(fd, command, lock))
		return fd;
	close(fd);
	return -1;
}

/* The file stays open, and so locked, until the process exits. */
static void mark_in_use(const char *path)
{
	lock_command(path, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK });
}

static bool is_in_use(const char *path)
{
	struct flock lock = { .l_type = F_WRLCK };
	const int fd = lock_command(path, F_OFD_GETLK, &lock);

	if (fd < 0)
		return false;
	close(fd);
	return lock.l_type != F_UNLCK;
}

struct earlier_file output_claim_look(const char *path)
{
	struct stat file;

	if (stat(path, &file))
		return (struct earlier_file){};
	return (struct earlier_file){ .inode = file.st_ino, .in_use = is_in_use(path) };
}

static int create_new(const char *path)
{
	const int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd < 0)
		return -errno;
	close(fd);
	return 0;
}

/* Compares two times of the file system, whose clock may differ from this host's. */
static bool is_stale(const char *lock, const char *temporary)
{
	struct stat theirs, ours;

	return !lstat(lock, &theirs) && !stat(temporary, &ours) &&
	       theirs.st_mtime + STALE_LOCK_SECONDS < ours.st_mtime;
}

static int take_lock_file(const char *lock, const char *temporary)
{
	int tries = LOCK_TRIES, err;

	while ((err = create_new(lock)) == -EEXIST && --tries) {
		if (is_stale(lock, temporary))
			unlink(lock);
		usleep(LOCK_PAUSE_US);
	}
	return err;
}

static int cannot_name(const char *path, int err)
{
	print_error("cannot write %s: %s; choose another name", path, strerror(-err));
	return err;
}

static int keep_as_old(const char *path)
{
	char *old = xasprintf("%s.old", path);
	const int err = rename(path, old) ? -errno : 0;

	if (err)
		print_error("cannot keep %s as %s: %s; move one of them away", path, old,
			    strerror(-err));
	free(old);
	return err;
}

/* The caller holds the lock file. */
static int replace(const char *temporary, const char *path, const struct earlier_file *earlier)
{
	const struct earlier_file now = output_claim_look(path);
	int err;

	if (now.inode && is_of_another_rank(path))
		return NAME_IS_TAKEN;
	if (now.inode && (now.in_use || earlier->in_use || now.inode != earlier->inode)) {
		/* Its writer may end first. The run lasts until its last writer has ended. */
		mark_in_use(path);
		return NAME_IS_TAKEN;
	}
	err = now.inode ? keep_as_old(path) : 0;
	if (err)
		return err;
	return rename(temporary, path) ? cannot_name(path, -errno) : 0;
}

/* Returns 0, NAME_IS_TAKEN or a negative errno. */
static int try_name(const char *temporary, const char *path, const struct earlier_file *earlier)
{
	const char *base = basename(path);
	char *lock = xasprintf("%.*s.gputap-%.200s.lock", (int)(base - path), path, base);
	int ret = take_lock_file(lock, temporary);

	if (!ret) {
		ret = replace(temporary, path, earlier);
		unlink(lock);
	} else {
		ret = ret == -EEXIST ? NAME_IS_TAKEN : cannot_name(path, ret);
	}
	free(lock);
	return ret;
}

/* Puts a dot and @tag before the extension, so that "*.data" still matches. Takes over @tag. */
static char *tagged_name(const char *path, char *tag)
{
	const char *base = basename(path), *dot = strrchr(base, '.');
	const char *extension = dot && dot != base ? dot : strchr(base, '\0');
	char *name = xasprintf("%.*s.%s%s", (int)(extension - path), path, tag, extension);

	free(tag);
	return name;
}

/* A rank has the same name in each run, so that a new run replaces the files of the last. */
static int try_name_of_rank(const char *temporary, const char *path, char **name)
{
	struct earlier_file earlier;

	*name = tagged_name(path, xasprintf("rank%s", own_rank()));
	earlier = output_claim_look(*name);
	return try_name(temporary, *name, &earlier);
}

/* Containers can have the same host name and the same PID, so a number may have to follow. */
static int take_new_name(const char *temporary, const char *path, char **name)
{
	char *process = output_name_expand("%h.%p", NULL);
	unsigned int number = 1;
	int err;

	do {
		free(*name);
		*name = tagged_name(path, number == 1 ? xstrdup(process) :
							xasprintf("%s.%u", process, number));
		err = create_new(*name);
	} while (err == -EEXIST && ++number);
	free(process);
	if (!err && rename(temporary, *name)) {
		err = -errno;
		unlink(*name);
	}
	return err ? cannot_name(*name, err) : 0;
}

int output_claim(const char *temporary, char **path, const struct earlier_file *earlier)
{
	const char *rank = own_rank();
	char *name = NULL;
	int ret;

	mark_in_use(temporary);
	if (rank)
		setxattr(temporary, RANK_ATTRIBUTE, rank, strlen(rank), 0);
	ret = try_name(temporary, *path, earlier);
	if (ret == NAME_IS_TAKEN && rank)
		ret = try_name_of_rank(temporary, *path, &name);
	if (ret == NAME_IS_TAKEN)
		ret = take_new_name(temporary, *path, &name);
	if (!ret && name) {
		print_notice("%s is taken by another gputap, so this one writes %s", *path, name);
		free(*path);
		*path = name;
	} else {
		free(name);
	}
	return ret;
}
