/* SPDX-License-Identifier: MIT */
/* Other tools' formats, in and out. Include gputap-capture.h for it. */
#ifndef GPUTAP_CONVERT_H
#define GPUTAP_CONVERT_H

#include <gputap/binary.h>
#include <gputap/capture.h>

#ifdef __cplusplus
extern "C" {
#endif

struct gputap_exporter;

/*
 * Importing
 */

enum gputap_import_format {
	GPUTAP_IMPORT_STALL_RAW = 1, /* bare records */
	GPUTAP_IMPORT_LEVEL_ZERO = 2, /* records in chunks, each with a gputap_chunk_header */
	GPUTAP_IMPORT_XE_PERF = 3, /* OA recordings of IGT */
	GPUTAP_IMPORT_I915_PERF = 4,
};

/* Takes what the user should know of a conversion that goes on. The text may come from a file. */
typedef void (*gputap_warn_fn)(void *context, const char *message);

struct gputap_import_opts {
	size_t size;
	gputap_sink_fn sink; /* required */
	void *context;
	uint32_t format; /* enum gputap_import_format; required */
	uint32_t layout; /* enum gputap_layout; required for stall records */
	uint32_t flags; /* GPUTAP_WRITER_* */
	uint32_t reserved;
	const char *metrics_dir; /* for OA, as in gputap_device_opts */
	gputap_warn_fn warn; /* may be NULL */
	struct gputap_binary *const
		*binaries; /* of the stall records' code, to be kept with them */
	size_t binary_count;
};

/*
 * Read @fd to its end and write a whole capture of it. @records, unless NULL, receives their
 * number. After a failure, discard what the sink was given. An OA recording that is damaged after
 * its header gives a warning, and what precedes the damage as a capture that reads as truncated.
 */
int gputap_import(const struct gputap_import_opts *opts, int fd, uint64_t *records);

/*
 * Exporting OA reports
 */

enum gputap_export_format {
	GPUTAP_EXPORT_XE_PERF = 1,
	GPUTAP_EXPORT_I915_PERF = 2,
};

struct gputap_export_opts {
	size_t size;
	gputap_sink_fn sink; /* required */
	gputap_warn_fn warn; /* may be NULL */
	void *context;
	uint32_t format; /* enum gputap_export_format; required */
	uint32_t reserved;
};

/* After any failure, discard what the sink was given. */
int gputap_exporter_open(const struct gputap_export_opts *opts, struct gputap_exporter **exporter);
/*
 * Write @item, the current one of @reader, which is a raw OA slice. -EXDEV if its GPU, tile or
 * metric set is not that of the first. -EOPNOTSUPP if the format cannot hold its reports.
 */
int gputap_exporter_add(struct gputap_exporter *exporter, struct gputap_reader *reader,
			const struct gputap_item *item);
/* -ENODATA if there was no report: IGT cannot read such a file. */
int gputap_exporter_finish(struct gputap_exporter *exporter);
void gputap_exporter_close(struct gputap_exporter *exporter);

#ifdef __cplusplus
}
#endif

#endif /* GPUTAP_CONVERT_H */
