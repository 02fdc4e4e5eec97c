/* SPDX-License-Identifier: MIT */
/* gputap list gathers one JSON object. Its text is made from that, so the two cannot differ. */
#ifndef GPUTAP_LIST_TEXT_H
#define GPUTAP_LIST_TEXT_H

#include <jansson.h>

void list_print_text(const json_t *machine);

#endif /* GPUTAP_LIST_TEXT_H */
