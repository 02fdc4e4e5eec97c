/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stream: one unit's ring and drainer, and the readers (its members) that share them.
 *
 * Lock order: a reader's lock, the GPU's device lock, a stream's setup_lock, the list of streams,
 * the drainer's lock, the ring's lock. mmap() takes none of them, and poll() only the last.
 */
#ifndef GPUTAP_STREAM_H
#define GPUTAP_STREAM_H

#include <linux/kref.h>
#include <linux/uidgid.h>

#include "drainer.h"
#include "ring.h"

/**
 * struct gputap_stream - one unit's samples, shared
 * @ref: one for each open file that is or was a member; the last one frees the ring
 * @ring: the samples
 * @drainer: the thread that fills @ring
 * @device: the GPU; holds no reference, so it is only compared, while the stream is listed
 * @file: the driver's stream file; likewise only compared, until the drainer is ending
 * @publisher_euid: this user may join with no privilege; invalid if the publisher was privileged
 * @setup_lock: serialises setting the drainer up and ending it
 * @node: in the list of streams, for as long as the drainer can hold the driver's file. The lock
 *        of that list guards this field and those below.
 * @id: rises from stream to stream, in the order of the list
 * @members: a struct gputap_member for each reader; the stream ends when the last leaves
 * @member_count: their number
 * @joinable: the stream is published, and its last member has not left
 */
struct gputap_stream {
	struct kref ref;
	struct gputap_ring ring;
	struct gputap_drainer drainer;
	const struct device *device;
	const struct file *file;
	kuid_t publisher_euid;
	struct mutex setup_lock; /* see above */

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

/*
 * These two add @member to the stream. They return a reference, which stays valid after
 * gputap_stream_leave() until gputap_stream_put().
 */
struct gputap_stream *gputap_stream_attach(const struct gputap_ioc_attach *args,
					   struct gputap_member *member);
struct gputap_stream *gputap_stream_join(const struct gputap_ioc_join *args,
					 struct gputap_member *member);
int gputap_stream_publish(struct gputap_stream *stream);
void gputap_stream_leave(struct gputap_stream *stream, struct gputap_member *member);
void gputap_stream_put(struct gputap_stream *stream);

#endif /* GPUTAP_STREAM_H */
