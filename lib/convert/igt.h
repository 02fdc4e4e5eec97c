/* SPDX-License-Identifier: MIT */
/*
 * The file format of xe-perf and i915-perf, the OA recorders of IGT (igt-gpu-tools). The two
 * formats differ only in the numbers of their record types and report formats.
 */
#ifndef GPUTAP_CONVERT_IGT_H
#define GPUTAP_CONVERT_IGT_H

#include <gputap-capture.h>
#include <stdbool.h>

#include "base/read-buffer.h"
#include "base/vector.h"
#include "capture/format.h"

#define IGT_FILE_VERSION 1

/*
 * The kinds of record. Up to IGT_BUFFER_LOST these are also the type numbers in a file. From
 * IGT_VERSION on, the type numbers count up from the dialect's version_type.
 */
enum igt_kind {
	IGT_UNKNOWN,
	IGT_SAMPLE,
	IGT_REPORT_LOST,
	IGT_BUFFER_LOST,
	IGT_VERSION,
	IGT_DEVICE,
	IGT_TOPOLOGY,
	IGT_CORRELATION,
};

/* The numbers in which the formats of the two drivers differ. */
struct igt_dialect {
	const char *name;
	enum gputap_oa_driver driver;
	uint32_t version_type;
	uint32_t formats[GPUTAP_OA_PEC64U64 + 1]; /* by enum gputap_oa_format; 0 if it has none */
};

extern const struct igt_dialect igt_xe, igt_i915;

/* The records as they are in a file, little-endian. */

struct igt_header {
	uint32_t type;
	uint16_t pad;
	uint16_t size; /* this header included */
};

struct igt_version {
	uint32_t version;
	uint32_t pad;
};

struct igt_device {
	uint64_t timestamp_hz;
	uint32_t pci_id;
	uint32_t revision;
	uint32_t min_hz;
	uint32_t max_hz;
	uint32_t engine_class;
	uint32_t engine_instance;
	uint32_t format;
	char set[256];
	char uuid[40];
	uint32_t pad;
};

/* Bit masks of slices, cores and EUs follow this. The offsets count from the first mask. */
struct igt_topology {
	uint16_t flags;
	uint16_t slices;
	uint16_t cores; /* of a slice */
	uint16_t eus; /* of a core */
	uint16_t core_offset;
	uint16_t core_stride;
	uint16_t eu_offset;
	uint16_t eu_stride;
};

/* A correlation: one moment, on both the CPU's and the GPU's clock. */
struct igt_correlation {
	uint64_t cpu_ns;
	uint64_t gpu_ticks; /* of the command streamer */
};

_Static_assert(sizeof(struct igt_device) == 336, "device record");

/*
 * igt.c
 */
/* 1 where OA timestamps tick twice as fast as the command streamer, else 0. */
unsigned int igt_timestamp_shift(const struct gputap_oa_info *oa);
/* Fill in the cores of @device from the payload of a topology record, and the reverse. */
int igt_parse_topology(const unsigned char *payload, size_t bytes, struct gputap_oa_device *device);
int igt_make_topology(const struct gputap_oa_device *device, struct vector *payload);
/* Call @warn, unless it is NULL. */
void igt_warn(gputap_warn_fn warn, void *context, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

/*
 * igt-input.c: the records of a file, with their sizes checked
 */
struct igt_input {
	const struct igt_dialect *dialect;
	struct read_buffer buffer; /* its cursor is at the next record */
	uint32_t report_bytes; /* the size that a sample must have; 0 until the format is known */
	char damage[DAMAGE_BYTES]; /* why no record could be read; "" at the end of the file */
};

struct igt_record {
	enum igt_kind kind;
	uint32_t type;
	size_t size; /* its header included */
	const unsigned char *payload; /* valid until the input is read again */
};

/* 1 and the next record, which it consumes; 0 at the end or at damage; or a negative errno. */
int igt_next(struct igt_input *input, struct igt_record *record);
/*
 * Looks for a correlation from *@ahead bytes after the cursor, and moves *@ahead past it. Consumes
 * nothing. Returns 1, 0 if there is none in the 64 MiB after the cursor, or a negative errno.
 */
int igt_find_correlation(struct igt_input *input, size_t *ahead, struct igt_correlation *found);
/* In the host's byte order. */
struct igt_correlation igt_correlation_of(const struct igt_record *record);

/*
 * igt-setup.c: reads the header records, and finds the metric group for the file's reports
 */
struct igt_setup {
	struct gputap_source *source; /* the caller closes it, also after a failure */
	struct gputap_group *group;
};

int igt_read_setup(struct igt_input *input, const struct gputap_import_opts *opts,
		   struct igt_setup *setup);

/* igt-import.c: as gputap_import() */
int igt_import(const struct gputap_import_opts *opts, int fd, uint64_t *records);

#endif /* GPUTAP_CONVERT_IGT_H */
