/* SPDX-License-Identifier: MIT */
/* The exports that are made of a raw capture's records. */
#ifndef GPUTAP_OUTPUT_EXPORT_RECORDS_H
#define GPUTAP_OUTPUT_EXPORT_RECORDS_H

#include <stdint.h>

struct record_choice {
	const char *input;
	const char *path;
	const char *devices; /* a list for pci_list_has(); NULL: all */
	const char *set; /* the name of a metric set; NULL: any */
	uint32_t tile; /* GPUTAP_TILE_UNKNOWN: all */
	uint32_t unit; /* 0: any */
	uint32_t format; /* enum gputap_export_format, or 0 for bare records */
};

/* Returns an exit status. */
int export_records(const struct record_choice *choice);

#endif /* GPUTAP_OUTPUT_EXPORT_RECORDS_H */
