/* SPDX-License-Identifier: MIT */
/* The text of this folder's files and of D3, which output/page/html.c builds into the command. */
#ifndef GPUTAP_PAGE_TEXT_H
#define GPUTAP_PAGE_TEXT_H

extern const char page_frame[], page_style[], page_script[], page_d3[];

#endif
