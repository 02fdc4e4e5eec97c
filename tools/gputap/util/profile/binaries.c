// SPDX-License-Identifier: MIT
/* Opens GPU binaries by their path. */
#include <errno.h>
#include <fcntl.h>
#include <gputap-capture.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/message.h"
#include "util/privacy.h"
#include "util/profile/binaries.h"

/* Returns NULL, or why the file gives no binary. */
static const char *read_binary(int fd, struct gputap_binary **binary)
{
	struct stat status;
	void *data;
	int err;

	if (fstat(fd, &status))
		return strerror(errno);
	if (!S_ISREG(status.st_mode) || !status.st_size)
		return "it is empty, or no regular file";
	data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		return strerror(errno);
	err = gputap_binary_open(data, status.st_size, binary);
	munmap(data, status.st_size);
	return err ? gputap_last_error() : NULL;
}

int binaries_add(struct vector *binaries, const char *path)
{
	const int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	struct gputap_binary *binary = NULL;
	const char *problem = fd < 0 ? strerror(errno) : read_binary(fd, &binary);
	const struct gputap_kernel *kernel;

	if (fd >= 0)
		close(fd);
	if (problem) {
		print_error("--binary %s: %s", path, problem);
		return EXIT_FAILURE;
	}
	privacy_add_input(path);
	kernel = gputap_binary_kernel(binary, 0);
	if (kernel && !kernel->loaded)
		print_notice(
			"%s was never loaded, so its kernels all begin at IP 0; it also lends its lines to the same code elsewhere",
			path);
	xalloc_check(vector_push(binaries, &binary));
	return 0;
}

void binaries_free(struct vector *binaries)
{
	struct gputap_binary **binary;

	vector_for_each(binary, binaries)
		gputap_binary_close(*binary);
	vector_free(binaries);
}
