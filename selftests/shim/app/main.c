// SPDX-License-Identifier: MIT
/*
 * Usage: APP [load ZEBIN | {run|sample} KERNEL OFFSET TIMES | unload | mark NAME | die]...
 *
 * The runtime's simulation executes nothing. So each launch also has the GPU model sample that
 * offset of the kernel once on each XeCore, at the address that the runtime tells. "sample"
 * leaves the launches out, since OpenCL frees no code that has one under way.
 */
#include <gputap.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "app.h"
#include "symbol/file.h"
#include "vm/control.h"

static void run(const char *kernel, uint64_t offset, unsigned int times, bool launch)
{
	const uint64_t address = api_launch(kernel, launch ? times : 0) + offset;

	printf("%s at %#x\n", kernel, (uint32_t)(address - offset));
	fflush(stdout);
	check(model_set_table(
		0, &(struct model_entry){ .ip = (uint32_t)address >> 3, .counts = { 1 } }, 1));
	check(model_burst(0, times));
}

int main(int argc __attribute__((unused)), char **argv)
{
	static struct file zebin;

	api_start();
	while (*++argv) {
		if (!strcmp(*argv, "load")) {
			read_file(&zebin, "", *++argv);
			api_load(zebin.data, zebin.bytes);
		} else if (!strcmp(*argv, "run") || !strcmp(*argv, "sample")) {
			run(argv[1], strtoull(argv[2], NULL, 0), strtoul(argv[3], NULL, 0),
			    **argv == 'r');
			argv += 3;
		} else if (!strcmp(*argv, "unload")) {
			api_unload();
		} else if (!strcmp(*argv, "mark")) {
			gputap_mark(*++argv);
		} else {
			raise(SIGKILL);
		}
	}
	return 0;
}
