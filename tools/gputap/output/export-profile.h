/* SPDX-License-Identifier: MIT */
/* The exports that are made of a profile, and not of a capture's records. */
#ifndef GPUTAP_EXPORT_PROFILE_H
#define GPUTAP_EXPORT_PROFILE_H

#include "output/protobuf.h"
#include "util/timeline.h"

enum profile_export {
	EXPORT_PPROF = 1,
	EXPORT_PERFETTO,
};

/* Returns an exit status. */
int export_profile(enum profile_export format, struct profile_request *request, char **paths,
		   size_t count, const char *output_path);

void encode_pprof(struct message *out, const struct stacks *stacks,
		  const struct gputap_profile_info *info);
void encode_perfetto(struct message *out, const struct timeline *timeline);

#endif /* GPUTAP_EXPORT_PROFILE_H */
