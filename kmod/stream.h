/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stream's life: who may join it, and what ends it.
 *
 * Lock order: a reader's lock, the GPU's device lock, a stream's life_lock, the list of streams,
 * the pump's lock, the ring's lock. mmap() takes none of them, and poll() only the last.
 */
#ifndef GPUTAP_STREAM_H
#define GPUTAP_STREAM_H

#include <linux/kref.h>
#include <linux/uidgid.h>

#include "pump.h"
#include "ring.h"

/**
 * struct gputap_stream - one unit's samples, shared
 * @ref: one for each open file that is or was a member; the ring lives as long
 * @ring: the samples
 * @pump: their writer
 * @device: the GPU; only compared, and only while the stream is listed
 * @file: the driver's stream; only compared, and only until the pump is ending
 * @peer_euid: this user may join with no privilege; invalid if the publisher had some
 * @life_lock: serialises setting the pump up and ending it
 * @node: listed for as long as the pump can hold the driver's file. It and what follows are under
 *        the lock of that list.
 * @id: rises from stream to stream, in the order of the list
 * @members: of struct gputap_member; the stream ends when the last leaves
 * @member_count: their number
 * @joinable: published, and not on its way out
 */
struct gputap_stream {
	struct kref ref;
	struct gputap_ring ring;
	struct gputap_pump pump;
	const struct device *device;
	const struct file *file;
	kuid_t peer_euid;
	struct mutex life_lock; /* see above */

	struct list_head node;
	u64 id;
	struct list_head members;
	unsigned int member_count;
	bool joinable;
};

/**
 * struct gputap_member - a reader, as its stream knows it
 * @node: in the stream's members
 * @pid: the process that attached or joined
 */
struct gputap_member {
	struct list_head node;
	struct pid *pid;
};

int gputap_streams_init(void);
void gputap_streams_exit(void);
int gputap_streams_list(struct gputap_ioc_list *args, s32 *pids);

/* These two make @member a member, and return a reference that outlasts its leaving. */
struct gputap_stream *gputap_stream_attach(const struct gputap_ioc_attach *args,
					   struct gputap_member *member);
struct gputap_stream *gputap_stream_join(const struct gputap_ioc_join *args,
					 struct gputap_member *member);
int gputap_stream_publish(struct gputap_stream *stream);
void gputap_stream_leave(struct gputap_stream *stream, struct gputap_member *member);
void gputap_stream_put(struct gputap_stream *stream);

#endif /* GPUTAP_STREAM_H */
