/* SPDX-License-Identifier: MIT */
/* The view of gputap annotate: a kernel's instructions, with their source and their samples. */
#ifndef GPUTAP_OUTPUT_REPORT_LISTING_H
#define GPUTAP_OUTPUT_REPORT_LISTING_H

#include "output/writer.h"
#include "util/profile/request.h"

/*
 * Prints each build of each kernel of @profile, the hottest first: as text, or to @writer if that is
 * not NULL. Returns how many there were. The caller ends the writer's object.
 */
size_t listing_print(struct gputap_profile *profile, const struct profile_request *request,
		     struct writer *writer);

#endif /* GPUTAP_OUTPUT_REPORT_LISTING_H */
