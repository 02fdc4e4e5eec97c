// SPDX-License-Identifier: MIT
/* An output file that replaces the old one only when there is something to show for it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/output-file.h"
#include "util/privacy.h"

/* The temporary file, to be removed if a signal or exit() ends the process. */
static char *_Atomic unpublished;

static void remove_unpublished(void)
{
	const char *path = unpublished;

	if (path)
		unlink(path);
}

static void on_fatal_signal(int number)
{
	remove_unpublished();
	raise(number);
}

static void on_refused_write(int number)
{
	(void)number;
}

/* A handler, unlike SIG_IGN, ends at exec. So a recorded program gets the user's dispositions. */
static void handle(int number, void (*handler)(int), int flags)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = flags }, old;

	if (!sigaction(number, NULL, &old) && old.sa_handler == SIG_DFL)
		sigaction(number, &action, NULL);
}

static const char *cure(int err)
{
	switch (-err) {
	case ENOSPC:
	case EDQUOT:
		return "; free some space, or write to another disk";
	case EFBIG:
		return "; raise the limit (ulimit -f), or write to another file system";
	case EPIPE:
		return "; the program that read it has ended, so check it or write to a file";
	case EACCES:
	case EPERM:
	case EROFS:
		return "; choose a folder that you may write to";
	case ENOENT:
		return "; make its folder first";
	case EISDIR:
		return "; name a file";
	default:
		return "";
	}
}

int output_file_failed(const struct output_file *output, int err)
{
	print_error("cannot write %s: %s%s", output->name, strerror(-err), cure(err));
	return err;
}

static int open_temporary(struct output_file *output, mode_t mode)
{
	const char *slash = strrchr(output->path, '/');
	int folder = slash ? (int)(slash + 1 - output->path) : 0;
	char *name = xasprintf("%.*s.gputap-XXXXXX", folder, output->path);
	mode_t mask = umask(0);
	int err;

	umask(mask);
	output->earlier = output_claim_look(output->path);
	atexit(remove_unpublished);
	handle(SIGHUP, on_fatal_signal, SA_RESETHAND);
	handle(SIGINT, on_fatal_signal, SA_RESETHAND);
	handle(SIGTERM, on_fatal_signal, SA_RESETHAND);

	output->fd = mkostemp(name, O_CLOEXEC);
	if (output->fd < 0) {
		err = -errno;
		free(name);
		return err;
	}
	output->temporary = name;
	unpublished = name;
	/* It is private already, so a file system that has no modes may refuse this. */
	fchmod(output->fd, privacy_allowed_mode(output->fd, mode & ~mask));
	return 0;
}

static bool is_standard_output(const struct stat *file)
{
	struct stat own;

	return !fstat(STDOUT_FILENO, &own) && own.st_dev == file->st_dev &&
	       own.st_ino == file->st_ino;
}

static int open_target(struct output_file *output, const char *path, mode_t mode)
{
	bool dash = !strcmp(path, "-"), standard;
	struct stat file;

	if (dash) {
		output->name = "standard output";
	} else if (stat(path, &file)) {
		if (errno != ENOENT || !*path)
			return -errno;
		output->path = xstrdup(path);
		return open_temporary(output, mode);
	}

	standard = dash || is_standard_output(&file);
	if (!standard && S_ISREG(file.st_mode)) {
		/* A link stays, and the file that it names is replaced. */
		output->path = realpath(path, NULL);
		return output->path ? open_temporary(output, mode) : -errno;
	}
	output->fd = standard ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) :
				open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	if (output->fd < 0)
		return -errno;
	if (standard)
		privacy_guard_standard_output(mode);
	return 0;
}

static int open_output(struct output_file *output, const char *path, mode_t mode, bool text)
{
	int err;

	*output = (struct output_file){ .fd = -1, .name = *path ? path : "a file with no name" };
	output->text = text;
	handle(SIGPIPE, on_refused_write, SA_RESTART);
	handle(SIGXFSZ, on_refused_write, SA_RESTART);

	err = open_target(output, path, mode);
	if (err) {
		output_file_failed(output, err);
	} else if (!text && isatty(output->fd)) {
		print_error("%s is a terminal, and the data is binary; redirect it, or name a file",
			    output->name);
		err = -EINVAL;
	}
	if (err)
		output_file_close(output);
	return err;
}

int output_file_open(struct output_file *output, const char *path, mode_t mode)
{
	return open_output(output, path, mode, false);
}

int output_file_open_text(struct output_file *output, const char *path)
{
	return open_output(output, path, OUTPUT_MODE_SHARED, true);
}

int output_file_write(void *context, const void *data, size_t bytes)
{
	const struct output_file *output = context;
	size_t done = 0;

	while (done < bytes) {
		ssize_t written = write(output->fd, (const char *)data + done, bytes - done);

		if (written < 0)
			return output_file_failed(output, -errno);
		done += written;
	}
	return 0;
}

static void forget_temporary(struct output_file *output)
{
	unpublished = NULL;
	free(output->temporary);
	output->temporary = NULL;
}

int output_file_publish(struct output_file *output)
{
	char *given;
	int err;

	if (!output->temporary)
		return 0;
	given = xstrdup(output->path);
	err = output_claim(output->temporary, &output->path, &output->earlier);
	if (!err)
		forget_temporary(output);
	if (strcmp(given, output->path) != 0) {
		snprintf(output->own_name, sizeof(output->own_name), "%s", output->path);
		output->name = output->own_name;
	}
	free(given);
	return err;
}

/* Another program, or a gputap that could not see the claim, may have taken the name meanwhile. */
static int check_still_named(const struct output_file *output)
{
	struct stat own, named;

	if (!output->path || output->temporary || output->fd < 0 || fstat(output->fd, &own))
		return 0;
	if (!stat(output->path, &named) && named.st_ino == own.st_ino)
		return 0;
	if (own.st_nlink) {
		print_warning("%s was renamed while it was being written; look for it as %s.old",
			      output->name, output->name);
		return 0;
	}
	print_error("%s was removed or replaced while it was being written, so its data is lost",
		    output->name);
	return -ENOENT;
}

/* A network file system may report a failed write only now. */
static int close_fd(struct output_file *output)
{
	int fd = output->fd;

	output->fd = -1;
	return fd >= 0 && close(fd) ? output_file_failed(output, -errno) : 0;
}

int output_file_close(struct output_file *output)
{
	const int name_err = check_still_named(output);
	const int err = close_fd(output);

	if (output->temporary)
		unlink(output->temporary);
	forget_temporary(output);
	free(output->path);
	output->path = NULL;
	return err ? err : name_err;
}

int output_file_finish(struct output_file *output)
{
	int err = close_fd(output) ?: output_file_publish(output);

	output_file_close(output);
	return err;
}
