/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a driver's stream file into the ring, from a kernel thread. */
#ifndef GPUTAP_USER_MAP_H
#define GPUTAP_USER_MAP_H

#include <linux/types.h>

struct file;
struct gputap_ring;

/**
 * struct gputap_user_map - the ring's data, in an address space that no process runs in
 * @mm: the address space; NULL while there is none
 * @data: where the ring's data begins in @mm
 */
struct gputap_user_map {
	struct mm_struct *mm;
	char __user *data;
};

/* For the kernel thread that reads, in this order. It must leave even if entering failed. */
int gputap_user_map_enter(struct gputap_user_map *user_map);
int gputap_user_map_add_ring(struct gputap_user_map *user_map, struct gputap_ring *ring);
ssize_t gputap_user_map_read(struct file *stream, char __user *to, size_t bytes);
void gputap_user_map_leave(struct gputap_user_map *user_map);

/* Drop the address space, if there is one, once the thread has left. Any task may call this. */
void gputap_user_map_free(struct gputap_user_map *user_map);

#endif /* GPUTAP_USER_MAP_H */
