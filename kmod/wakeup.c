// SPDX-License-Identifier: GPL-2.0
/* A lasting entry on the poll queue of a driver's stream file. */
#include <linux/sched.h>

#include "wakeup.h"

/* The driver's worker calls this, with the queue's spinlock held. */
static int wakeup_wake(wait_queue_entry_t *entry, unsigned int mode, int flags, void *key)
{
	struct gputap_wakeup *wakeup = container_of(entry, struct gputap_wakeup, entry);

	/* wake_up_process() orders this store. Pairs with the thread's set_current_state(). */
	WRITE_ONCE(wakeup->pending, true);
	return wake_up_process(wakeup->thread);
}

/* The driver's poll() calls this with its queue. Each driver has one for a stream. */
static void wakeup_enqueue(struct file *file, wait_queue_head_t *queue, poll_table *table)
{
	struct gputap_wakeup *wakeup = container_of(table, struct gputap_wakeup, table);

	if (wakeup->queue)
		return;
	wakeup->queue = queue;
	add_wait_queue(queue, &wakeup->entry);
}

void gputap_wakeup_attach(struct gputap_wakeup *wakeup, struct file *file,
			  struct task_struct *thread)
{
	if (wakeup->queue)
		return;
	wakeup->thread = thread;
	init_waitqueue_func_entry(&wakeup->entry, wakeup_wake);
	init_poll_funcptr(&wakeup->table, wakeup_enqueue);
	vfs_poll(file, &wakeup->table);
}

void gputap_wakeup_detach(struct gputap_wakeup *wakeup)
{
	if (wakeup->queue)
		remove_wait_queue(wakeup->queue, &wakeup->entry);
	wakeup->queue = NULL;
}
