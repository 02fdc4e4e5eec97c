/* SPDX-License-Identifier: MIT */
/* The parts of the page's data. Each file of this folder writes one, and page/data.js reads them. */
#ifndef GPUTAP_OUTPUT_PAGE_PARTS_H
#define GPUTAP_OUTPUT_PAGE_PARTS_H

#include "base/map.h"
#include "output/json.h"
#include "output/report/report.h"

struct page {
	const struct report *report;
	json_t *data;
	struct map kernels; /* see kernels.c */
	struct map sources; /* see sources.c */
};

/* Call these in this order. The last two write and free what page_kernel() and page_source() noted. */
void page_add_header(struct page *page);
void page_add_tree(struct page *page);
void page_add_timeline(struct page *page);
void page_add_launches(struct page *page);
void page_add_kernels(struct page *page);
void page_add_sources(struct page *page);

/* The index in "kernels" of the node of a kernel, or of another process. */
size_t page_kernel(struct page *page, const struct gputap_node *node);
/* Notes that @line of @path has samples, and returns the index of the file in "files". */
size_t page_source(struct page *page, const char *path, uint32_t line);
/* Appends @scope to "scopes", and returns its index. */
size_t page_add_scope(struct page *page, const struct gputap_scope *scope);

#endif /* GPUTAP_OUTPUT_PAGE_PARTS_H */
