// SPDX-License-Identifier: MIT
/* Guards an input against being overwritten, finds the shim, and warns of what a capture lacks. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/files.h"
#include "util/message.h"
#include "util/output-file.h"
#include "util/privacy.h"
#include "util/quantity.h"

#define PRIVATE_FOLDER_FROM_COMMAND "../lib/gputap"

const char *input_name(const char *path)
{
	return strcmp(path, "-") != 0 ? path : "standard input";
}

static bool is_file(const struct stat *file, const char *path, int dash_fd)
{
	struct stat other;

	return !(strcmp(path, "-") != 0 ? stat(path, &other) : fstat(dash_fd, &other)) &&
	       other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/* Whether keeping an existing @path as FILE.old would replace @file. */
static bool is_old_file(const struct stat *file, const char *path)
{
	char *real = strcmp(path, "-") != 0 ? realpath(path, NULL) : NULL;
	char *old = real ? xasprintf("%s.old", real) : NULL;
	bool same = old && is_file(file, old, -1);

	free(old);
	free(real);
	return same;
}

int check_output_spares_input(const char *path, const char *input)
{
	struct stat file;
	int err = strcmp(input, "-") != 0 ? stat(input, &file) : fstat(STDIN_FILENO, &file);

	if (!err && S_ISREG(file.st_mode) &&
	    (is_file(&file, path, STDOUT_FILENO) || is_old_file(&file, path))) {
		print_error("writing %s would replace the input, %s; choose another output", path,
			    input_name(input));
		return -EINVAL;
	}
	return 0;
}

int open_output_of(struct output_file *output, const char *path, const char *input)
{
	const int err = check_output_spares_input(path, input);

	if (err)
		return err;
	privacy_add_input(input);
	return output_file_open(output, path, OUTPUT_MODE_SHARED);
}

int open_output_of_all(struct output_file *output, const char *path, char **inputs, size_t count)
{
	size_t i;

	for (i = 1; i < count; i++) {
		const int err = check_output_spares_input(path, inputs[i]);

		if (err)
			return err;
	}
	return open_output_of(output, path, count ? inputs[0] : DEFAULT_CAPTURE);
}

char *private_file_path(const char *name)
{
	char folder[PATH_MAX] = "", *path, *real_path;

	if (readlink("/proc/self/exe", folder, sizeof(folder) - 1) > 0)
		*strrchr(folder, '/') = '\0';
	path = xasprintf("%s/" PRIVATE_FOLDER_FROM_COMMAND "/%s", folder, name);
	real_path = realpath(path, NULL);
	if (!real_path)
		return path;
	free(path);
	return real_path;
}

char *shim_path(void)
{
	return private_file_path("libgputap-shim.so");
}

void warn_damage(const char *path, const char *damage)
{
	if (damage)
		print_warning(
			"%s is truncated or damaged: %s. Only its intact parts are used; if the recorder has ended, copy the file again or record anew",
			input_name(path), damage);
}

void warn_gap(const struct gputap_gap *gap)
{
	print_warning("a gap: %s%s%s went unsampled for %s (%s); record again to cover that time",
		      gap->device.text, *gap->host ? " on " : "", gap->host,
		      format_time(gap->to_ns - gap->from_ns).text, gap->cause);
}
