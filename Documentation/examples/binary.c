// SPDX-License-Identifier: MIT
/*
 * Prints the source of the instruction at a byte offset in a kernel, innermost inlined call first.
 * Usage: binary ZEBIN KERNEL OFFSET
 */
#include <err.h>
#include <fcntl.h>
#include <gputap-capture.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void check(int result)
{
	if (result < 0)
		errx(1, "%s", gputap_last_error());
}

static struct gputap_binary *open_binary(const char *path)
{
	struct gputap_binary *binary;
	struct stat status;
	void *data;
	int fd;

	fd = open(path, O_RDONLY);
	if (fd < 0 || fstat(fd, &status))
		err(1, "%s", path);
	data = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	if (data == MAP_FAILED)
		err(1, "%s", path);

	/* The library makes its own copy of the bytes. */
	check(gputap_binary_open(data, status.st_size, &binary));
	munmap(data, status.st_size);
	close(fd);
	return binary;
}

static const struct gputap_kernel *find_kernel(const struct gputap_binary *binary, const char *name)
{
	const struct gputap_kernel *kernel;
	size_t i;

	for (i = 0; (kernel = gputap_binary_kernel(binary, i)); i++)
		if (!strcmp(kernel->name, name))
			return kernel;
	errx(1, "the binary has no kernel '%s'", name);
}

int main(int argc, char **argv)
{
	struct gputap_frame frames[GPUTAP_MAX_FRAMES];
	const struct gputap_kernel *kernel;
	struct gputap_binary *binary;
	size_t count, i;

	if (argc != 4)
		errx(2, "usage: binary ZEBIN KERNEL OFFSET");
	binary = open_binary(argv[1]);
	kernel = find_kernel(binary, argv[2]);

	count = gputap_kernel_locate(kernel, strtoull(argv[3], NULL, 0), frames);
	if (!count)
		errx(1, "that instruction has no source line");
	for (i = 0; i < count; i++)
		if (frames[i].file)
			printf("%s:%u in %s\n", frames[i].file, frames[i].line, frames[i].function);
		else
			printf("called from %s\n", frames[i].function);
	gputap_binary_close(binary);
	return 0;
}
