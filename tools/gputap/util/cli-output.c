// SPDX-License-Identifier: MIT
/* An output file that replaces the old one only when there is something to show for it. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/cli.h"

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

int cli_output_failed(const struct cli_output *output, int err)
{
	cli_error("cannot write %s: %s%s", output->name, strerror(-err), cure(err));
	return err;
}

static int open_temporary(struct cli_output *output, mode_t mode)
{
	const char *slash = strrchr(output->path, '/');
	int folder = slash ? (int)(slash + 1 - output->path) : 0;
	char *name = cli_format("%.*s.gputap-XXXXXX", folder, output->path);
	mode_t mask = umask(0);
	int err;

	umask(mask);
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
	fchmod(output->fd, mode & ~mask);
	return 0;
}

static bool is_standard_output(const struct stat *file)
{
	struct stat own;

	return !fstat(STDOUT_FILENO, &own) && own.st_dev == file->st_dev &&
	       own.st_ino == file->st_ino;
}

static int open_target(struct cli_output *output, const char *path, mode_t mode)
{
	bool dash = !strcmp(path, "-"), standard;
	struct stat file;

	if (dash) {
		output->name = "standard output";
	} else if (stat(path, &file)) {
		if (errno != ENOENT || !*path)
			return -errno;
		output->path = cli_need(strdup(path));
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
	return output->fd < 0 ? -errno : 0;
}

static int open_output(struct cli_output *output, const char *path, mode_t mode, bool text)
{
	int err;

	*output = (struct cli_output){ .fd = -1, .name = *path ? path : "a file with no name" };
	output->text = text;
	handle(SIGPIPE, on_refused_write, SA_RESTART);
	handle(SIGXFSZ, on_refused_write, SA_RESTART);

	err = open_target(output, path, mode);
	if (err) {
		cli_output_failed(output, err);
	} else if (!text && isatty(output->fd)) {
		cli_error("%s is a terminal, and the data is binary; redirect it, or name a file",
			  output->name);
		err = -EINVAL;
	}
	if (err)
		cli_output_close(output);
	return err;
}

int cli_output_open(struct cli_output *output, const char *path, mode_t mode)
{
	return open_output(output, path, mode, false);
}

int cli_output_open_text(struct cli_output *output, const char *path)
{
	return open_output(output, path, CLI_MODE_SHARED, true);
}

int cli_output_write(void *context, const void *data, size_t bytes)
{
	const struct cli_output *output = context;
	size_t done = 0;

	while (done < bytes) {
		ssize_t written = write(output->fd, (const char *)data + done, bytes - done);

		if (written < 0)
			return cli_output_failed(output, -errno);
		done += written;
	}
	return 0;
}

static void forget_temporary(struct cli_output *output)
{
	unpublished = NULL;
	free(output->temporary);
	output->temporary = NULL;
}

int cli_output_publish(struct cli_output *output)
{
	char *old;
	int err = 0;

	if (!output->temporary)
		return 0;
	old = cli_format("%s.old", output->path);
	if (!access(output->path, F_OK) && rename(output->path, old)) {
		err = -errno;
		cli_error("cannot keep %s as %s: %s; move one of them away", output->name, old,
			  strerror(-err));
	} else if (rename(output->temporary, output->path)) {
		err = cli_output_failed(output, -errno);
	} else {
		forget_temporary(output);
	}
	free(old);
	return err;
}

/* A network file system may report a failed write only now. */
static int close_fd(struct cli_output *output)
{
	int fd = output->fd;

	output->fd = -1;
	return fd >= 0 && close(fd) ? cli_output_failed(output, -errno) : 0;
}

int cli_output_close(struct cli_output *output)
{
	int err = close_fd(output);

	if (output->temporary)
		unlink(output->temporary);
	forget_temporary(output);
	free(output->path);
	output->path = NULL;
	return err;
}

int cli_output_finish(struct cli_output *output)
{
	int err = close_fd(output) ?: cli_output_publish(output);

	cli_output_close(output);
	return err;
}
