// SPDX-License-Identifier: MIT
/*
 * Usage: mark-bench MARKS
 * Run it with the shim. It prints the mean CPU time of a gputap_mark() in ns, and the elapsed in ms.
 */
#include <dlfcn.h>
#include <err.h>
#include <gputap.h>
#include <stdio.h>
#include <stdlib.h>

#include "measure.h"

int main(int argc, char **argv)
{
	const uint64_t marks = argc == 2 ? strtoull(argv[1], NULL, 10) : 0;
	uint64_t start_ns, i;
	double cpu_ns;

	if (!marks || !dlsym(RTLD_DEFAULT, "gputap_shim_mark"))
		errx(EXIT_FAILURE, "give a number of marks, and preload the shim");
	gputap_mark("the first makes the log");
	start_ns = gputap_clock_ns();
	cpu_ns = thread_ns();
	for (i = 0; i < marks; i++)
		gputap_mark(i % 2 ? "exchange" : "solve");
	printf("%.0f %.0f\n", (thread_ns() - cpu_ns) / (double)marks,
	       (double)(gputap_clock_ns() - start_ns) / 1e6 / (double)marks);
	return EXIT_SUCCESS;
}
