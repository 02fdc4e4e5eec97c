/* SPDX-License-Identifier: GPL-2.0 */
/* The list of all streams, and their members. */
#ifndef GPUTAP_REGISTRY_H
#define GPUTAP_REGISTRY_H

#include "stream.h"

/**
 * struct gputap_member - a reader, as its stream knows it
 * @mappings: how many mappings the reader has; it can read the stream while any is left
 * @node: in the stream's members. The registry's lock guards this field and those below.
 * @pid: the process that attached or joined
 * @left: the reader has left the stream
 */
struct gputap_member {
	atomic_t mappings;
	struct list_head node;
	struct pid *pid;
	bool left;
};

int gputap_registry_init(void);
void gputap_registry_exit(void);
int gputap_registry_list(struct gputap_ioc_list *args, s32 *pids);

/*
 * These three add @member to a stream. It must later leave, and then be released; the stream's
 * memory stays until then.
 */
struct gputap_stream *gputap_registry_open(struct gputap_ioc_open *args,
					   struct gputap_member *member);
struct gputap_stream *gputap_registry_attach(const struct gputap_ioc_attach *args,
					     struct gputap_member *member);
struct gputap_stream *gputap_registry_join(const struct gputap_ioc_join *args,
					   struct gputap_member *member);
int gputap_registry_publish(struct gputap_stream *stream);
void gputap_registry_leave(struct gputap_stream *stream, struct gputap_member *member);
void gputap_registry_release(struct gputap_stream *stream, struct gputap_member *member);

#endif /* GPUTAP_REGISTRY_H */
