/* SPDX-License-Identifier: GPL-2.0 */
/* Wakes a thread when a driver's stream file becomes readable, as poll() would. */
#ifndef GPUTAP_WAKEUP_H
#define GPUTAP_WAKEUP_H

#include <linux/poll.h>
#include <linux/wait.h>

/**
 * struct gputap_wakeup - a thread's place on the poll queue of a file
 * @table: through which the driver names its queue
 * @queue: that queue; NULL if the thread is on none
 * @entry: the place on it
 * @thread: the thread to wake
 * @pending: set at each wake-up, before @thread is woken; @thread clears it
 */
struct gputap_wakeup {
	poll_table table;
	wait_queue_head_t *queue;
	wait_queue_entry_t entry;
	struct task_struct *thread;
	bool pending;
};

/* Put @thread on the poll queue of @file, unless it is there. Detach before @thread is freed. */
void gputap_wakeup_attach(struct gputap_wakeup *wakeup, struct file *file,
			  struct task_struct *thread);
/* Call before the file is closed, which frees the queue. Does nothing for a zeroed @wakeup. */
void gputap_wakeup_detach(struct gputap_wakeup *wakeup);

#endif /* GPUTAP_WAKEUP_H */
