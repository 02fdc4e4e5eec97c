/* SPDX-License-Identifier: MIT */
/* Metric sets with no device: from the published files, or from a test's own text. */
#ifndef SELFTESTS_METRIC_SETS_H
#define SELFTESTS_METRIC_SETS_H

#include <gputap.h>

#include "common/guest.h"

#define TIGER_LAKE 0x9a49
#define LUNAR_LAKE 0x64a0
#define TICK_HZ 19200000ULL
#define ROOM 2048

#define SET(name, body) "<set symbol_name='" name "'>\n" body "</set>\n"
#define COUNTER(name, type, equation) \
	"<counter symbol_name='" name "' data_type='" type "' equation='" equation "'/>\n"
#define METRICS(body) "<metrics>\n" body "</metrics>\n"

/* With that many cores of 16 EUs, in one row. */
struct gputap_oa_device make_device(uint32_t pci_id, unsigned int cores);
/* These abort if the source does not open. The text's file is named /proc/self/fd/N. */
struct gputap_source *open_published(uint32_t pci_id);
struct gputap_source *open_text(const struct gputap_oa_device *device, const char *text);
int find_set(struct gputap_source *source, const char *name, struct gputap_group **group);
struct gputap_metric *metric_of(struct gputap_source *source, const char *set, const char *name);

#endif
