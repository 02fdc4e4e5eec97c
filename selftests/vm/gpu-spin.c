// SPDX-License-Identifier: MIT
/* Keeps a GPU's render or video engine busy for at least a given time, with one batch that waits. */
#include <err.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "queue.h"

/* xe ends a job after 5 s. */
#define MAX_MS 3000
#define MI_STORE_DWORD (0x20U << 23 | 2)
#define STARTED 0x100
#define RELEASED 0x104

static const char usage[] = "usage: gpu-spin [-g GPU] [-v] MS";

static unsigned int parse(const char *text, unsigned int max)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || value > max)
		errx(2, "'%s' is not a number from 0 to %u", text, max);
	return value;
}

static void check(int error, const char *what)
{
	if (error)
		errx(1, "cannot %s: %s", what, strerror(-error));
}

int main(int argc, char **argv)
{
	enum queue_engine engine = QUEUE_RENDER;
	unsigned int gpu = 0, ms;
	uint32_t *batch, *words;
	struct queue queue;
	int option;

	while ((option = getopt(argc, argv, "g:v")) != -1) {
		if (option == 'g')
			gpu = parse(optarg, MODEL_MAX_GPUS - 1);
		else if (option == 'v')
			engine = QUEUE_VIDEO;
		else
			errx(2, "%s", usage);
	}
	if (optind != argc - 1)
		errx(2, "%s", usage);
	ms = parse(argv[optind], MAX_MS);
	check(queue_open(&queue, gpu, engine), "open a queue");

	words = (uint32_t *)queue.memory;
	batch = words;
	*batch++ = MI_STORE_DWORD;
	*batch++ = (uint32_t)(QUEUE_ADDRESS + STARTED);
	*batch++ = QUEUE_ADDRESS >> 32;
	*batch++ = 1;
	*queue_emit_wait(batch, RELEASED) = MI_BATCH_BUFFER_END;
	check(queue_submit(&queue, 0), "submit the batch");

	while (!__atomic_load_n(&words[STARTED / 4], __ATOMIC_ACQUIRE))
		usleep(1000);
	usleep(ms * 1000);
	__atomic_store_n(&words[RELEASED / 4], 1, __ATOMIC_RELEASE);
	check(queue_wait(&queue), "wait for the batch");
	queue_close(&queue);
	return 0;
}
