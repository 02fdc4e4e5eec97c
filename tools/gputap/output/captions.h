/* SPDX-License-Identifier: MIT */
/* The words for the nodes, series and annotations of a profile. Each is unescaped text to free(). */
#ifndef GPUTAP_OUTPUT_CAPTIONS_H
#define GPUTAP_OUTPUT_CAPTIONS_H

#include <gputap-capture.h>

/* A name, "file.cl:12" or "0x210". */
char *node_caption(const struct gputap_node *node);
/* The host and device, and the tile unless it is the first. */
char *series_place(const struct gputap_series *series);
/* For a phase this is its name, which is "" where one ends. */
char *annotation_caption(const struct gputap_annotation *annotation);

#endif /* GPUTAP_OUTPUT_CAPTIONS_H */
