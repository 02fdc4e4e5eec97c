/* SPDX-License-Identifier: MIT */
/*
 * An exec queue of xe or a context of i915, with memory for batches, through plain ioctls. Errors
 * are negative errnos.
 */
#ifndef SELFTESTS_VM_QUEUE_H
#define SELFTESTS_VM_QUEUE_H

#include "control.h"

/* Above 4 GiB, so that both halves of an address count. */
#define QUEUE_ADDRESS 0x123400000ULL
#define QUEUE_BYTES (1U << 20)

#define MI_NOOP 0U
#define MI_BATCH_BUFFER_END (0x0aU << 23)

enum queue_engine {
	QUEUE_RENDER,
	QUEUE_COMPUTE, /* only with xe */
	QUEUE_VIDEO, /* of a media GT */
};

struct queue {
	enum model_kind kind;
	enum queue_engine engine;
	int fd; /* the render node */
	uint32_t id; /* of the exec queue or the context */
	uint32_t buffer, fence;
	uint8_t *memory; /* the GPU has it at QUEUE_ADDRESS */
};

/* On the first engine of that kind. */
int queue_open(struct queue *queue, unsigned int gpu, enum queue_engine engine);
void queue_close(struct queue *queue);

/* Starts the batch at that offset in the memory. */
int queue_submit(struct queue *queue, uint32_t offset);

/* Waits until the last batch has ended. */
int queue_wait(const struct queue *queue);

/* Writes a command that waits until the dword at that offset is 1. Returns where the next goes. */
uint32_t *queue_emit_wait(uint32_t *batch, uint32_t offset);

#endif
