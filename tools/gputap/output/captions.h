/* SPDX-License-Identifier: MIT */
/* The words for the parts of a profile. Each char * is unescaped text to free(). */
#ifndef GPUTAP_OUTPUT_CAPTIONS_H
#define GPUTAP_OUTPUT_CAPTIONS_H

#include <gputap-capture.h>

struct module_name {
	char text[9];
};

/* The short hash of a module, as every view shows it; "" for 0, which is no module's. */
struct module_name module_name(uint32_t module);
/* A name, "file.cl:12" or "0x210". A root also says if its samples are in doubt. */
char *node_caption(const struct gputap_node *node);
/* Changes @text, and returns it. A folded stack has no escape for its separator. */
char *without_semicolons(char *text);
/* The host and device, the tile unless it is the first, and the set of a media unit. */
char *series_place(const struct gputap_series *series);
/* For a phase this is its name, which is "" where one ends. */
char *annotation_caption(const struct gputap_annotation *annotation);

#endif /* GPUTAP_OUTPUT_CAPTIONS_H */
