/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A stream: one unit's ring and drainer, and the readers (its members) that share them.
 *
 * Lock order: a reader's lock, a client's lock, the GPU's device lock, a stream's open_lock or
 * end_lock, the registry's lock, the drainer's lock, the ring's lock. mmap() and poll() take only
 * the last. A suspend takes end_lock and those after it, so none of these is held across an access
 * to user memory, or an allocation that a cgroup could throttle.
 */
#ifndef GPUTAP_STREAM_H
#define GPUTAP_STREAM_H

#include <linux/kref.h>
#include <linux/uidgid.h>

#include "drainer.h"
#include "ring.h"

/**
 * struct gputap_stream - one unit's samples, shared
 * @ring: the samples
 * @drainer: the thread that fills @ring
 * @device: the GPU; holds no reference, so it is only compared
 * @publisher_euid: this user may join with no privilege; invalid if the publisher was privileged
 * @open_lock: held while the stream file is opened or checked; an unbind waits for it
 * @end_lock: serialises starting the drainer's thread and ending it
 * @ref: one for each entry of @members; the last one frees the ring
 * @node: in the registry. The registry's lock guards this field and those below.
 * @id: rises from stream to stream, in the order of the registry
 * @members: a struct gputap_member for each open file that is a member, or was one
 * @member_count: those that have not left; the stream ends when the last does
 * @joinable: the stream is published, and its last member has not left
 */
struct gputap_stream {
	struct gputap_ring ring;
	struct gputap_drainer drainer;
	const struct device *device;
	kuid_t publisher_euid;
	struct mutex open_lock; /* see above */
	struct mutex end_lock; /* see above */

	struct kref ref;
	struct list_head node;
	u64 id;
	struct list_head members;
	unsigned int member_count;
	bool joinable;
};

struct gputap_stream *gputap_stream_create(const struct gputap_ioc_attach *args,
					   const struct gputap_driver *driver,
					   const struct device *gpu);
void gputap_stream_free(struct gputap_stream *stream);

int gputap_stream_open_file(struct gputap_stream *stream, struct file *drm, u64 argument,
			    int *driver_error);
int gputap_stream_check_file(struct gputap_stream *stream, struct file *file);
int gputap_stream_set_up(struct gputap_stream *stream);
void gputap_stream_end(struct gputap_stream *stream, u32 state, int error);

bool gputap_stream_admits(const struct gputap_stream *stream, const struct device *open_gpu);

#endif /* GPUTAP_STREAM_H */
