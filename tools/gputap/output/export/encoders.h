/* SPDX-License-Identifier: MIT */
/* The exports that are made of a profile, and not of a capture's records. */
#ifndef GPUTAP_OUTPUT_EXPORT_ENCODERS_H
#define GPUTAP_OUTPUT_EXPORT_ENCODERS_H

#include <gputap-capture.h>

#include "output/export/message-file.h"

/* @profile must have stacks. */
void encode_pprof(struct gputap_profile *profile, struct message_file *file);
/* @profile must have a timeline, with GPUTAP_PROFILE_KERNEL_STACKS. */
void encode_perfetto(struct gputap_profile *profile, struct message_file *file);

#endif /* GPUTAP_OUTPUT_EXPORT_ENCODERS_H */
