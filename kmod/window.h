/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a driver's stream file into the ring, from a kernel thread. */
#ifndef GPUTAP_WINDOW_H
#define GPUTAP_WINDOW_H

#include <linux/types.h>

struct file;
struct gputap_ring;

/**
 * struct gputap_window - the ring's data, at a user address that no user can reach
 * @mm: the address space; NULL while there is none
 * @data: where the ring's data begins in @mm
 */
struct gputap_window {
	struct mm_struct *mm;
	char __user *data;
};

/* From any task that can sleep. Closing suits a window that failed to open, or never did. */
int gputap_window_open(struct gputap_window *window);
void gputap_window_close(struct gputap_window *window);

/* From the one kernel thread that reads. It leaves even if entering failed. */
int gputap_window_enter(struct gputap_window *window, struct gputap_ring *ring);
ssize_t gputap_window_read(struct file *stream, char __user *to, size_t bytes);
void gputap_window_leave(struct gputap_window *window);

#endif /* GPUTAP_WINDOW_H */
