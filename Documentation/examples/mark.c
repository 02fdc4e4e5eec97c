// SPDX-License-Identifier: MIT
/*
 * Names the phases of a program, so that "gputap report --phase solve" shows only one of them.
 * Usage: gputap record -- ./mark
 */
#include <gputap.h>
#include <stdio.h>

/* Put your GPU work here, and wait for it to finish, as with clFinish(), before you return. */
static void run_on_gpu(const char *work)
{
	puts(work);
}

int main(void)
{
	gputap_mark("setup");
	run_on_gpu("setting up");

	/* A new phase ends the one before it. */
	gputap_mark("solve");
	run_on_gpu("solving");

	gputap_mark(NULL);
	return 0;
}
